"""The units of a context: a record or a session, in parts that can be cut apart."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from threadbook.book.records import Record
from threadbook.scan.mask import mask

_CONSTITUTION = re.compile(r"(?:\d+_)*(?:\w+_)?constitution(?:_|$)")
_SCENE_BREAK = re.compile(r" {0,3}([*_-])(?: *\1){2,}\s*")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def safe(text: str) -> str:
    """With no credential, and nothing that a terminal would obey."""
    return _CONTROL.sub("\ufffd", mask(text, personal=False))


@dataclass(eq=False)
class Piece:
    path: str
    title: str
    why: str
    read: Callable[[], list[str]]
    group: int = -1  # the line of `context.load` that asks for it
    cap: int | None = None  # the most tokens that its group may take
    wanted: bool = True  # False: past a `last`, or nobody's concern now
    spare: bool = False  # not wanted, but loaded if it fits whole after all else
    session: str | None = None

    @cached_property
    def parts(self) -> list[str]:
        """The first goes in, or none does. Empty if the record cannot be read."""
        return [safe(part) for part in self.read() if part.strip()]


def constitution_lines(record: Record) -> set[int]:
    """All that is under each heading that names it. The title counts only if no other heading does."""
    headings, end = record.document.headings, len(record.document.lines) + 1
    named = [it for it in headings if _CONSTITUTION.match(record.kind.key(it.text))]
    lines: set[int] = set()
    for heading in [it for it in named if it.line != record.title_line] or named:
        after = (it.line for it in headings if it.line > heading.line and it.level <= heading.level)
        lines.update(range(heading.line, next(after, end)))
    return lines


def done_lines(record: Record) -> set[int]:
    """The ticked items, but for those with an open one under them."""
    items = record.document.items
    waiting = {item.line for item in items if item.checked is False}
    spans = (range(item.line, item.last_line + 1) for item in items if item.checked)
    return {line for span in spans if waiting.isdisjoint(span) for line in span}


def parts_of(
    record: Record, lines: range | None = None, skip: set[int] | frozenset[int] = frozenset()
) -> list[str]:
    """The text, cut before each heading and scene break. Comments cost tokens and tell a session nothing."""
    document = record.document
    lines = lines or range(1, len(document.lines) + 1)
    left_out = {*skip, *(line for block in document.comments for line in block)}
    starts = {heading.line for heading in document.headings}
    starts.update(
        number
        for number in lines
        if number > document.body_line
        and _SCENE_BREAK.fullmatch(document.lines[number - 1])
        and not (document.lines[number - 2].strip() or document.is_literal(number))
    )
    parts: list[list[str]] = [[]]
    has_words = False
    for number in lines:
        if number in left_out:
            continue
        if number in starts and has_words:  # a heading stays with what follows it
            parts.append([])
            has_words = False
        line = document.lines[number - 1]
        has_words = has_words or (
            bool(line.strip()) and number not in starts and number >= document.body_line
        )
        parts[-1].append(line)
    if not has_words and len(parts) > 1:
        parts[-2:] = [parts[-2] + parts[-1]]
    return [re.sub(r"\n{3,}", "\n\n", "\n".join(part)).strip("\n") for part in parts]
