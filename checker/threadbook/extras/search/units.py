"""Splitting a file into what the index holds: units, and their passages."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from unicodedata import normalize

from threadbook.book.outline import Outline

PASSAGE_CHARACTERS = 700

_STARTS_BLOCK = re.compile(r"\s*(?:#{1,6}\s|[-*+]\s|\d+[.)]\s|\||\**[\w .'-]{1,30}\**:\**\s)")
_TAG = re.compile(r"(?<!\S)#([^\W\d][\w/-]*)")
_LINK_TARGET = re.compile(r"(?<=\])\([^\s()]*\)")


class IndexedPassage(NamedTuple):
    """A paragraph, list item or table row, or a part of a long one."""

    line: int
    text: str
    knows: bool | None = None  # for a fact under Knows or Doesn't Know


class Unit(NamedTuple):
    """What one search result represents: a file, or one session of the log."""

    title: str
    names: str  # its title and its aliases
    date: str
    passages: tuple[IndexedPassage, ...]


def units_of(text: str, outline: Outline, name: str, date: str) -> Iterator[Unit]:
    """Yield a unit for each session in a file, and one for the text outside sessions."""
    lines = _LINK_TARGET.sub("", text).split("\n")
    for session in outline.sessions:
        title = f"Session {session.id}: {session.title}" if session.id else session.title
        yield Unit(title, title, session.date, tuple(_passages(lines, range(session.line, session.stop), {})))
    facts = {fact.line: True for fact in outline.knows} | {fact.line: False for fact in outline.doesnt_know}
    before_sessions = range(1, outline.sessions[0].line if outline.sessions else len(lines) + 1)
    title = outline.title or name
    if passages := tuple(_passages(lines, before_sessions, facts)):
        yield Unit(title, "\n".join((title, *outline.aliases)), date, passages)


def tags_in(prose: Sequence[str]) -> set[str]:
    """Return the inline `#tags` in lines of prose."""
    return {tag for line in prose if "#" in line for tag in _TAG.findall(normalize("NFC", line))}


def _passages(lines: list[str], line_numbers: range, facts: dict[int, bool]) -> Iterator[IndexedPassage]:
    """Yield each paragraph, list item, table row or speaker's turn."""
    first, block = 0, list[str]()
    for number in (*line_numbers, line_numbers.stop):
        line = lines[number - 1].strip() if number in line_numbers and number <= len(lines) else ""
        if block and (not line or number in facts or _STARTS_BLOCK.match(line) or block[0].startswith("#")):
            yield from _split_block(first, "\n".join(block), facts.get(first))
            block = []
        if line:
            first = first if block else number
            block.append(line)


def _split_block(line: int, text: str, knows: bool | None) -> Iterator[IndexedPassage]:
    """Split a long block into passages, between sentences if possible, and otherwise between words."""
    start = 0
    while start < len(text):
        stop = start + PASSAGE_CHARACTERS
        if stop < len(text):
            earliest = start + PASSAGE_CHARACTERS // 3
            breaks = (
                max(text.rfind(mark, earliest, stop) for mark in marks)
                for marks in ((". ", "。", "\n"), (" ",))
            )
            stop = next((end + 1 for end in breaks if end > 0), stop)
        piece = text[start:stop]
        if re.search(r"\w", piece):
            yield IndexedPassage(line, piece.rstrip(), knows)
        line, start = line + piece.count("\n"), stop
