"""A record as its reader sees it, and what its author has put out of sight."""

import html
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from urllib.parse import unquote

from threadbook.base.markdown.comments import without_comments
from threadbook.base.markdown.document import Link, parse_body
from threadbook.base.markdown.names import holds_phrase, key_of
from threadbook.book.contents import Book
from threadbook.book.facts import (
    DOESNT_KNOW,
    FOOTNOTE,
    Fact,
    facts_in,
    is_placeholder,
    read_fact,
    shown_words,
    undecorated,
)
from threadbook.book.links import Links, stem
from threadbook.book.records import Record, read_record
from threadbook.book.restrictions import restrictions_of
from threadbook.book.visibility import marks_of, recorded_edits
from threadbook.ledger.people import People

WITHHELD = "(withheld)"

_LINK = re.compile(
    r"!?\[\[(?P<name>[^\[\]|]+)(?:\|(?P<shown>[^\[\]]*))?\]\]"
    r"|!?\[(?P<label>(?:[^\[\]\\]|\\.|\[[^\[\]]*\])*)\](?:\((?P<to><[^>]*>|(?:[^\s()]|\([^()]*\))*)[^)]*\)|\[[^\]]*\])"
    r"|<a\s[^<>]*>.*?(?:</a>|\Z)",
    re.DOTALL,
)
_DEFINITION = re.compile(r"^ {0,3}\[([^\[\]]+)\]:[^\n]*$", re.MULTILINE)
_SHORTCUT = re.compile(r"(?<![\[\]])\[([^\[\]^]+)\](?![(\[\]:])")
_PATH = re.compile(r"(?<![\w./%:-])[\w./%-]+\.md\b", re.IGNORECASE)
_BLOCK = re.compile(r"\n(?=\n|\s*(?:[-*+]\s|\||#+\s|\d+[.)]\s))")
_NO_NAMES = {"A", "An", "The", "That", "There", "It", "I", "He", "She", "They", "His", "Her", "Their"}
_STYLE = re.compile(r"\*+|~~")
_HTML_TAG = re.compile(r"</?\w*(?:\s[^<>]*)?/?>")
_REMARK = re.compile(r"\s*(?:\([^()]*\)|\[[^\[\]]*\]|(?:[—–\u2600-\u27bf\U0001f300-\U0001faff]|\s--?\s).*)")

_EDIT_NOTE = re.compile(r"(?:Under “.*|At the top), (?:lines? \d|this was put in)")
_QUOTED_EDIT = re.compile(r"Line \d+ was changed to:|This was put in before line \d+:")
_COMMENT_SIGN = re.compile(r"<!--|-->|%%|\{>>|<<\}")


def label_of(text: str) -> str:
    """With each link as the words that it shows."""
    return _LINK.sub(_label, text)


class Withheld:
    """The facts that a reader must not be given, however a text dresses them."""

    def __init__(self, people: People, facts: Iterable[Fact]) -> None:
        self.people = people
        wordings = [wording for fact in facts for wording in _wordings(fact)]
        self.names = {word for text in wordings for word in re.findall(r"\w+", text) if word.istitle()}
        self.names -= _NO_NAMES
        keys = set(map(key_of, wordings)) - {""}
        self.keys = keys | set(map(people.with_one_name_each, keys))

    def are_in(self, text: str) -> bool:
        if not self.keys:
            return False
        linked = {label_of(text), _LINK.sub(_target_name, text)}
        plain = {html.unescape(_STYLE.sub("", form)).replace("<br", " <") for form in linked}
        forms = {undecorated(form, as_words=as_words) for form in plain for as_words in (False, True)}
        keys = {key_of(_HTML_TAG.sub("", form)) for form in forms} | {key_of(label_of(text))}
        keys |= set(map(self.people.with_one_name_each, keys))
        return any(holds_phrase(words, fact) for words in keys for fact in self.keys)


def _wordings(fact: Fact) -> Iterator[str]:
    """`That the well is dry (she finds out in spring)` is also `the well is dry`."""
    yield from (fact.text, *fact.readings)
    for text in (fact.text, undecorated(fact.written, as_words=False)):
        shorter = re.sub(r"(?i)^(?:that |\w+(?: \w+)?: )", "", _REMARK.sub("", text))
        if len(shorter.split()) > 2:
            yield shorter


class Clearing:
    def __init__(self, links: Links, withheld: Withheld, allowed: Iterable[str]) -> None:
        self.links = links
        self.gives_away = withheld.are_in
        self.allowed = set(allowed)  # the records that may be named
        self._references: dict[str, set[str]] = {}

    def cleared(self, path: str, text: str, is_hidden: Callable[[str], bool]) -> str:
        """Less footnote marks, the names of other records, and each paragraph or item that `is_hidden`."""

        def linked(link: re.Match[str]) -> str:
            return _label(link) if self._is_open(path, link) else WITHHELD

        def named(file: re.Match[str]) -> str:
            return file[0] if self.allowed.issuperset(self.links.named(stem(file[0]))) else WITHHELD

        if path not in self._references:
            self._references[path] = {key_of(it) for it in _DEFINITION.findall(self.links.book.text(path))}
        text = _SHORTCUT.sub(lambda it: WITHHELD if key_of(it[1]) in self._references[path] else it[0], text)
        blocks = without_blocks(FOOTNOTE.sub("", _DEFINITION.sub("", text)), is_hidden)
        plain = _PATH.sub(named, "\n".join(_LINK.sub(linked, block) for block in blocks))
        return re.sub(r"\n{3,}", "\n\n", plain).strip()

    def untitled(self, path: str, fact: str) -> str:
        """A fact keeps its words, but for a link that shows the name of a record which is not open."""

        def linked(link: re.Match[str]) -> str:
            label, target = _label(link), self._target(path, link)
            is_name = target and key_of(label) in map(key_of, (self.links.title(target), stem(target)))
            is_closed = is_name and not self._is_open(path, link)
            return WITHHELD if is_closed or self.gives_away(label) else label

        return _LINK.sub(linked, fact)

    def _target(self, path: str, link: re.Match[str]) -> str | None:
        address = link["name"] or (link["to"] or "").strip("<>")
        return self.links.resolve(path, Link(address, 0, bool(link["name"]))) if address else None

    def _is_open(self, path: str, link: re.Match[str]) -> bool:
        """A person or a place may be named, since the text that names them is known."""
        target = self._target(path, link)
        kind = self.links.book.kinds.get(target or "")
        is_named = kind is not None and (kind.is_a("person") or kind.is_a("place"))
        return is_named or target in self.allowed or "://" in (link["to"] or "")


def without_blocks(text: str, is_hidden: Callable[[str], bool]) -> list[str]:
    """The other paragraphs, items and rows. Two go together if a comment stood between a fact's halves."""
    blocks = _BLOCK.split(text)
    hidden = {position for position, block in enumerate(blocks) if is_hidden(block)}
    others = [position for position, block in enumerate(blocks) if block.strip() and position not in hidden]
    for first, second in pairwise(others):
        if blocks[first].rstrip()[-1] not in ".!?|" and is_hidden(f"{blocks[first]} {blocks[second]}"):
            hidden.update((first, second))
    return [block for position, block in enumerate(blocks) if position not in hidden]


def _target_name(link: re.Match[str]) -> str:
    address = link["name"] or unquote(link["to"] or "").strip("<>")
    return stem(address.partition("#")[0].rstrip("\\")) or _label(link)


def _label(link: re.Match[str]) -> str:
    name = (link["name"] or "").partition("#")[0]  # the heading that it links to may be a hidden one
    return link["shown"] or name or link["label"] or re.sub(r"<[^>]*>|^!?\[[\[\]].*", "", link[0])


def corrections(record: Record) -> set[int]:
    """What `check --fix` wrote in an addendum. It may quote a section that is kept from them."""
    if record.kind.category != "append-only":
        return set()
    lines, found = record.document.lines, recorded_edits(record)
    has_hidden_parts = any(one.stop for one in restrictions_of(record, marks_of(record)))
    for section in record.sections:
        for number in section.body if key_of(section.heading).startswith("addendum") else ():
            if _EDIT_NOTE.match(lines[number - 1]):
                found.add(number)  # it names the section
            elif has_hidden_parts and _QUOTED_EDIT.match(lines[number - 1]):
                found.update(range(number, section.body.stop))
    return found


def has_recorded_edit(record: Record) -> bool:
    """Return whether `check --fix` has described an edit in an addendum of the record."""
    addenda = (section for section in record.sections if key_of(section.heading).startswith("addendum"))
    lines = (record.document.lines[number - 1] for section in addenda for number in section.body)
    return bool(corrections(record)) or any(map(_QUOTED_EDIT.match, lines))


def captions(record: Record, fact: Fact) -> str:
    """The subheadings, the line and the items that it stands under."""
    document = record.document
    sections = [section for section in record.sections if fact.line in section.body]
    start = max((section.line for section in sections), default=fact.line)
    lines = [line.text for line in document.prose if start < line.line < fact.line and not line.listed]
    is_item = any(item.line == fact.line for item in document.items)
    parents = (item.text for item in document.items if item.line < fact.line <= item.last_line)
    above = (line for line in reversed(document.lines[start : fact.line - 1]))
    is_quoted = document.lines[fact.line - 1].lstrip().startswith(">")
    title = next((line for line in above if "[!" in line), "") if is_quoted else ""
    return " ".join(
        (*(section.heading for section in sections), *(lines[-1:] if is_item else ()), *parents, title)
    )


def said_not_to_know(record: Record, book: Book) -> Iterator[Fact]:
    """Also what is no fact for the rules: lines beside the list under Doesn't Know, and those in comments."""
    revealed = _reread(book, record, _COMMENT_SIGN.sub("", _body(record)))
    for version in (record, revealed):
        yield from facts_in(version, DOESNT_KNOW)
    for section in (section for section in revealed.sections if section.key == DOESNT_KNOW):
        listed = {
            number for item in revealed.items(DOESNT_KNOW) for number in range(item.line, item.last_line + 1)
        }
        for number in set(section.body) - listed:
            fact = read_fact(shown_words(revealed.document.lines[number - 1].lstrip("> #")))
            if len(fact.text.split()) > 2 and not (fact.text.endswith(":") or is_placeholder(fact.text)):
                yield fact


def visible(book: Book, path: str) -> Record | None:
    """The record without its comments, which may span items and headings. Every line keeps its number."""
    record = book.readable(path)
    if record is None or not _COMMENT_SIGN.search(book.text(path)):
        return record
    return _reread(book, record, without_comments(_body(record), keep_lines=True))


def _body(record: Record) -> str:
    return "\n".join(record.document.lines[record.document.body_line - 1 :])


def _reread(book: Book, record: Record, body: str) -> Record:
    """The record with another body."""
    head = "".join(f"{line}\n" for line in record.document.lines[: record.document.body_line - 1])
    document = parse_body(head + body, len(head))
    document.front = record.document.front
    return read_record(record.path, record.kind, document, book.schema(record.kind).vocabulary)
