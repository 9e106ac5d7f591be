"""The units of a context: a record or a session, in parts that can be cut apart."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from threadbook.book.records import Record
from threadbook.scan.mask import mask

CONSTITUTION = "constitution"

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
    wanted: bool = True  # False: past a `last`, or nobody's concern now, so only named
    session: str | None = None

    @cached_property
    def parts(self) -> list[str]:
        """The first goes in, or none does. Empty if the record cannot be read."""
        return [safe(part) for part in self.read() if part.strip()]


def constitution_lines(record: Record) -> set[int]:
    sections = [section for section in record.sections if section.key == CONSTITUTION]
    if not sections and record.title and record.kind.key(record.title) == CONSTITUTION:
        return set(range(1, len(record.document.lines) + 1))
    headings = record.document.headings
    lines: set[int] = set()
    for section in sections:
        # All that is under its heading, even a subsection with a name that ends a section elsewhere.
        level = next((it.level for it in headings if it.line == section.line), 6)
        after = (it.line for it in headings if it.line > section.line and it.level <= level)
        lines.update(range(section.line, next(after, len(record.document.lines) + 1)))
    return lines


def parts_of(
    record: Record, lines: range | None = None, skip: set[int] | frozenset[int] = frozenset()
) -> list[str]:
    """The text, cut before each heading. Comments and done tasks cost tokens and tell a session nothing."""
    document = record.document
    lines = lines or range(1, len(document.lines) + 1)
    left_out = {*skip, *(line for block in document.comments for line in block)}
    if record.kind.is_a("tasks"):
        left_out.update(
            n for item in document.items if item.checked for n in range(item.line, item.last_line + 1)
        )
    starts = {heading.line: heading for heading in document.headings if heading.line in lines}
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
