"""`Known to:`, `When:` and `Order:`, which tell `context` and `show` what to do with a record."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

from threadbook.base.markdown.document import Heading
from threadbook.base.markdown.names import key_of
from threadbook.book.blocks import Blocks, unquoted
from threadbook.book.records import ADDENDUM, Record

KNOWN_TO, UNKNOWN_TO, WHEN, ORDER = "known_to", "unknown_to", "when", "order"

_KEYS = {"known_to": KNOWN_TO, "knownto": KNOWN_TO, "known_by": KNOWN_TO, "when": WHEN, "order": ORDER}
_KEYS |= dict.fromkeys(("known_only_to", "only_known_to", "known_only_by", "only_known_by"), KNOWN_TO)
_KEYS |= dict.fromkeys(("unknown_to", "not_known_to", "not_known_by", "hidden_from"), UNKNOWN_TO)
_LIKELY = re.compile(r"[\W\d_]{0,12}(?:(?:un|not.|only.)?known|hidden|when|order)", re.IGNORECASE)
_LABEL = re.compile(
    r"[^\w*\[\"“'‘]*(?:\*\s+)?(?P<open>[*_]{0,3})(?P<name>[^\W_][\w \u00a0-]{0,30}?)(?P<shut>[*_]{0,3})"
    r"\s*(?:::?|：|\|)(?P<value>.*)"
)
_WORD = re.compile(r"(?:\([^()]*\)|\{[^{}]*\}|\[[^\[\]]*\]\([^()]*\)|[^,;，、])+")
_NUMBER = re.compile(r"#?\s*(-?\d{1,9}(?:[.,]\d{1,9})?)(?:st|nd|rd|th|\.)?(?:\s*\(.*\))?")
_BULLET = re.compile(r"\s*(?:[-*+]|\d+[.)])\s+")
_NOT_MEANT = re.compile(r"<!--.*?(?:-->|$)|%%.*?(?:%%|$)|~~.*?~~|`")

_BOOKKEEPING = {"supersedes", "source", "sources", "session", *_KEYS}
_PLAIN_WORDS = {"source", "sources", "session", "when", "order", "date"}  # a sentence may begin with one
_REFERENCE = re.compile(r"\]\(|\[\[|\w/|\w\.\w{2,4}$|^[\d\W]+$|^\d+-\w+$")
_SENTENCE = re.compile(r"[.!?…。！？][\"”’'*_]*$")


class Mark(NamedTuple):
    key: str
    words: tuple[str, ...]
    lines: range  # its own
    section: range | None = None  # the lines that it speaks of; None for the whole record


def marks_of(record: Record) -> list[Mark]:
    """In the file's order."""
    document, found = record.document, []
    if isinstance(document.front.value, dict):
        for name, value in document.front.value.items():
            if key := _KEYS.get(key_of(name)):
                is_unclear = key != WHEN and isinstance(value, dict)
                found.append(Mark(key, ("?",) if is_unclear else words_in(*texts_in(value)), range(1, 1)))
    body = _Body(record)
    for number, line in enumerate(document.lines[document.body_line - 1 :], document.body_line):
        if _LIKELY.match(line) and (mark := body.mark_at(number)):
            found.append(mark)
    return [mark for mark in found if mark.words]


def standing(record: Record, marks: list[Mark], key: str) -> tuple[str, ...]:
    """What holds for the whole record. In one that only grows, the last word counts."""
    said = [mark for mark in marks if mark.key == key and mark.section is None]
    if key == ORDER:
        numbers = ((mark, _NUMBER.fullmatch(",".join(mark.words))) for mark in said)
        said = [mark._replace(words=(it[1].replace(",", "."),)) for mark, it in numbers if it]
    if not said:
        return ()
    mark = said[-1 if record.kind.category == "append-only" else 0]
    if key != KNOWN_TO:
        return mark.words
    since = 0 if mark is said[0] else mark.lines.start
    barred = [it for it in marks if it.key == UNKNOWN_TO and not it.section and it.lines.start >= since]
    return (*mark.words, *(f"except {word}" for it in barred for word in it.words))


def head_lines(record: Record, more: frozenset[str] = frozenset()) -> set[int]:
    """The bookkeeping in the run of fields right under the title. `more` names other fields that are such."""
    hidden: set[int] = set()
    for position, paragraph in enumerate(_paragraphs(record)):
        fields = list(_fields(record, paragraph))
        keys = [record.kind.key(name) for name, _, _ in fields]
        sure = [
            key in (_BOOKKEEPING | more) and (key not in _PLAIN_WORDS or bool(_REFERENCE.search(value)))
            for key, (_, value, _) in zip(keys, fields, strict=True)
        ]
        is_all = bool(fields) and fields[-1][2].stop == paragraph.stop
        # Fields end where a sentence begins, whatever its first word.
        while fields and not sure[len(fields) - 1] and (not is_all or _SENTENCE.search(fields[-1][1])):
            fields.pop()
            is_all = False
        if position and not any(sure):
            break
        hidden.update(
            n for key, it in zip(keys, fields, strict=False) if key in _BOOKKEEPING | more for n in it[2]
        )
        if not is_all:
            break
    return hidden


def _paragraphs(record: Record) -> Iterator[range]:
    """Those between the title and the next heading."""
    document = record.document
    first = document.headings[0] if document.headings else None
    is_title = first and (first.line == record.title_line or first.text == record.title or first.level == 1)
    start = first.last_line + 1 if first and is_title else document.body_line
    stop = next((it.line for it in document.headings if it.line >= start), len(document.lines) + 1)
    for number in range(start, stop + 1):
        if number == stop or not document.lines[number - 1].strip() or document.is_literal(number):
            if number > start:
                yield range(start, number)
            start = number + 1


def _fields(record: Record, paragraph: range) -> Iterator[tuple[str, str, range]]:
    """The fields that a paragraph begins with."""
    number = paragraph.start
    while number in paragraph and (label := _label(record.document.lines[number - 1])):
        texts, lines = value_at(record, number, label[1])
        yield label[0], ", ".join(texts), lines
        number = lines.stop


def _label(line: str) -> tuple[str, str] | None:
    """From the source, since Markdown takes the stars of a glob for emphasis."""
    found = _LABEL.fullmatch(line)
    if found is None:
        return None
    value, opener = found["value"].strip(" \t\u00a0|\\"), found["open"]
    if opener and not found["shut"]:
        value = (
            value.removeprefix(opener) if found["value"].startswith(opener) else value.removesuffix(opener)
        )
    return found["name"], value.strip()


def value_at(record: Record, number: int, said: str) -> tuple[list[str], range]:
    """What follows the label, with the lines that a comma carries on to, or else the list under it."""
    lines, parts, stop = record.document.lines, [said], number + 1
    is_audience = "known" in lines[number - 1][:24].lower()
    while stop <= len(lines) and lines[stop - 1].strip() and not _label(lines[stop - 1]):
        is_exception = key_of(lines[stop - 1]).startswith(("except_", "but_", "excluding_", "apart_from_"))
        goes_on = parts[-1].endswith((",", " but", " except", " and", " not"))
        if not (goes_on or (is_exception and is_audience)):
            break
        parts.append(" " + lines[stop - 1].strip())
        stop += 1
    texts = ["".join(parts)]
    below = stop + (stop <= len(lines) and not lines[stop - 1].strip())
    while not said and below <= len(lines) and (bullet := _BULLET.match(lines[below - 1])):
        texts.append(lines[below - 1][bullet.end() :])
        if _KEYS.get(key_of((_label(texts[-1]) or [""])[0])):
            return texts[:-1], range(number, stop)
        stop = below = below + 1
    return texts, range(number, stop)


class _Body:
    """Finds the marks below the front matter, and what each speaks of."""

    def __init__(self, record: Record) -> None:
        self.record = record
        self.document = record.document
        self.end = len(self.document.lines) + 1
        headings = self.document.headings
        has_title = bool(headings) and (
            headings[0].line == record.title_line or headings[0].text == record.title
        )
        self.headings = headings[has_title:]
        self._parents: dict[int, Heading | None] = {}  # by a heading's line
        self._ends: dict[int, int] = {}
        unclosed: list[Heading] = []
        for heading in self.headings:
            while unclosed and unclosed[-1].level >= heading.level:
                self._ends[unclosed.pop().line] = heading.line
            self._parents[heading.line] = unclosed[-1] if unclosed else None
            unclosed.append(heading)

    def mark_at(self, number: int) -> Mark | None:
        record, headings = self.record, self.headings
        position = bisect_right(headings, number, key=lambda it: it.line)
        own = headings[position - 1] if position and headings[position - 1].line == number else None
        name, said = _label(self.document.lines[number - 1]) or (own.text if own else "", "")
        key = _KEYS.get(key_of(name))
        if key is None or number == record.title_line or number in self._literal:
            return None
        following = headings[position] if position < len(headings) else None
        stop = following.line if following else self.end
        if own and not said:
            lines = range(number, stop)
            texts = [_BULLET.sub("", it, 1) for it in record.text(lines[1:]).split("\n") if it.strip("=- ")]
        else:
            texts, lines = value_at(record, number, said)
        mark = Mark(key, words_in(*texts), lines)
        above = self._parents[own.line] if own else headings[position - 1] if position else None
        if key in (KNOWN_TO, UNKNOWN_TO):
            below = record.text(range(max(lines.stop, own.last_line + 1), stop)) if own and said else ""
            if not all(map(_label, filter(str.strip, below.split("\n")))):  # the heading of a section
                return mark._replace(section=range(number, self._ends.get(number, self.end)))
            if number in self._in_callouts or (above is None and number in self._in_subitems):
                return None  # it speaks of that block alone: see `restrictions.py`
        if record.kind.category == "append-only":
            is_last = self._last_words[bisect_left(self._last_words, stop) - 1] < lines.stop
            if (is_last and (following is None or is_addendum(following))) or (above and is_addendum(above)):
                return mark
        if above is None:
            return mark if key != ORDER or own or number in self._head else None
        return mark._replace(section=range(above.line, self._ends.get(above.line, self.end)))

    @cached_property
    def _literal(self) -> set[int]:
        return {line for block in (*self.document.code, *self.document.comments) for line in block}

    @cached_property
    def _in_callouts(self) -> set[int]:
        """The lines of each callout that holds more than fields."""
        lines = self.document.lines
        return {
            number
            for callout in Blocks(self.document).callouts
            if any(unquoted(lines[n - 1]) and not _label(lines[n - 1]) for n in callout.lines[1:])
            for number in callout.lines
        }

    @cached_property
    def _in_subitems(self) -> set[int]:
        return {item.line for item in self.document.items if item.depth}

    @cached_property
    def _head(self) -> set[int]:
        return head_lines(self.record)

    @cached_property
    def _last_words(self) -> list[int]:
        """The lines that hold text, and no mark."""
        numbered = enumerate(self.document.lines, 1)
        return [0, *(n for n, it in numbered if it.strip() and not (_LIKELY.match(it) and _label(it)))]


def recorded_edits(record: Record) -> set[int]:
    """The lines of each `diff` block in an addendum, where `check --fix` quotes an edit of any section."""
    document = record.document
    first = next((heading.line for heading in document.headings[1:] if is_addendum(heading)), None)
    blocks = (block for block in document.code if first and block.start > first)
    diffs = (block for block in blocks if document.lines[block.start - 1].strip("`~ ") == "diff")
    return {number for block in diffs for number in block}


def is_addendum(heading: Heading) -> bool:
    return bool(ADDENDUM.search(key_of(heading.text)))


def texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts_in(item)
    elif value is not None:
        yield str(value)


def words_in(*texts: str) -> tuple[str, ...]:
    bare = (re.sub(r"^\[(?!\[)([^\[\]]*)\]$", r"\1", _NOT_MEANT.sub("", text).strip()) for text in texts)
    return tuple(filter(None, (word.strip(' \u00a0"“”') for text in bare for word in _WORD.findall(text))))
