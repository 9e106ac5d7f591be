"""Taking out of a text what its reader must not see."""

import html
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from urllib.parse import unquote

from threadbook.base.markdown.document import Link
from threadbook.base.markdown.names import holds_phrase, key_of
from threadbook.book.decorations import FOOTNOTE, undecorated
from threadbook.book.facts import Fact
from threadbook.book.links import Links, stem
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
