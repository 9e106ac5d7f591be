"""A file cut into what the index holds: units, and their passages."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from unicodedata import normalize

from threadbook.book.outline import Outline

PASSAGE_CHARACTERS = 700

_STARTS_BLOCK = re.compile(r"\s*(?:#{1,6}\s|[-*+]\s|\d+[.)]\s|\||\**[\w .'-]{1,30}\**:\**\s)")
_TAG = re.compile(r"(?<!\S)#([^\W\d][\w/-]*)")
_LINK_TARGET = re.compile(r"(?<=\])\([^\s()]*\)")


class Passage(NamedTuple):
    line: int
    text: str
    knows: bool | None = None  # for a fact under Knows or Doesn't Know


class Unit(NamedTuple):
    title: str
    names: str  # its title and all else that names it
    date: str
    passages: tuple[Passage, ...]


def units_of(text: str, outline: Outline, name: str, date: str) -> Iterator[Unit]:
    """One unit, but in the log one for each session."""
    lines = _LINK_TARGET.sub("", text).split("\n")
    for session in outline.sessions:
        title = f"Session {session.id}: {session.title}" if session.id else session.title
        yield Unit(title, title, session.date, tuple(_passages(lines, range(session.line, session.stop), {})))
    facts = {it.line: True for it in outline.knows} | {it.line: False for it in outline.doesnt_know}
    rest = range(1, outline.sessions[0].line if outline.sessions else len(lines) + 1)
    title = outline.title or name
    if passages := tuple(_passages(lines, rest, facts)):
        yield Unit(title, "\n".join((title, *outline.aliases)), date, passages)


def tags_in(prose: Sequence[str]) -> set[str]:
    return {tag for line in prose if "#" in line for tag in _TAG.findall(normalize("NFC", line))}


def _passages(lines: list[str], within: range, facts: dict[int, bool]) -> Iterator[Passage]:
    """Each paragraph, list item, row or speaker's turn. A long one is cut between sentences."""
    first, block = 0, list[str]()
    for number in (*within, within.stop):
        line = lines[number - 1].strip() if number in within and number <= len(lines) else ""
        if block and (not line or number in facts or _STARTS_BLOCK.match(line) or block[0].startswith("#")):
            yield from _cut(first, "\n".join(block), facts.get(first))
            block = []
        if line:
            first = first if block else number
            block.append(line)


def _cut(line: int, text: str, knows: bool | None) -> Iterator[Passage]:
    start = 0
    while start < len(text):
        stop = start + PASSAGE_CHARACTERS
        if stop < len(text):
            middle = start + PASSAGE_CHARACTERS // 3
            ends = (
                max(text.rfind(mark, middle, stop) for mark in marks)
                for marks in ((". ", "。", "\n"), (" ",))
            )
            stop = next((end + 1 for end in ends if end > 0), stop)
        piece = text[start:stop]
        if re.search(r"\w", piece):
            yield Passage(line, piece.rstrip(), knows)
        line, start = line + piece.count("\n"), stop
