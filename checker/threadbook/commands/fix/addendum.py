"""Writing the end of a restored file: the lines that were appended since, and an addendum for the edit."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from threadbook.base.errors import Unreadable
from threadbook.base.markdown.document import Heading, parse
from threadbook.base.markdown.splice import escape_inline
from threadbook.base.wording import abbreviated_list
from threadbook.book.line_diff import MARKER, LineEdit, Lines, lines_of, lines_without

_MAX_CUT_LINES = 20  # lines


def worth_keeping(edits: Iterable[LineEdit], restored: Lines, *, with_cuts: bool) -> list[LineEdit]:
    """Return the edits without the lines that are `restored` anyway or only changed trailing spaces."""
    coming_back, kept = Counter(restored), []
    for edit in edits:
        lost_stripped, lost = Counter(line.rstrip() for line in edit.removed), set(edit.removed)
        put: list[bytes] = []
        for line in edit.added:
            if coming_back[line]:
                coming_back[line] -= 1
            elif line.strip() and line not in lost and lost_stripped[line.rstrip()]:
                lost_stripped[line.rstrip()] -= 1
            elif put or line.strip():
                put.append(line)
        while put and not put[-1].strip():
            put.pop()
        cut = []
        # A line that only lost its spaces is blanked, so that the others keep their numbers.
        for line in edit.removed:
            cut.append(line if lost_stripped[line.rstrip()] else b"")
            lost_stripped[line.rstrip()] -= bool(cut[-1])
        has_cut = any(MARKER.sub(b"", line).strip() for line in cut)  # a key that was cut has its marker
        if put or (with_cuts and has_cut):
            kept.append(replace(edit, removed=tuple(cut), added=tuple(put)))
    return kept


def spaced(lines: Lines, versions: Sequence[Lines]) -> Iterator[bytes]:
    """Yield these lines, each after a blank one if some version of the file has it so."""
    text, wanted = [line for version in versions for line in version], set(lines)
    first = {text[number]: number for number in reversed(range(len(text))) if text[number] in wanted}
    position = 0
    for line in lines:
        near = text[position : position + 4]
        position = position + near.index(line) if line in near else first.get(line, 0)
        yield from (b"", line) if position and not text[position - 1].strip() else (line,)
        position += 1


def addendum(old: Lines, edits: Iterable[LineEdit], day: str, fields: Lines = (), *, log: bool) -> Lines:
    """Return an addendum with each edit as a diff. In a code block, nothing is read as a field or a fact.

    `fields` are lines that must take effect, such as a new status, so they follow the block.
    """
    lines: list[bytes] = []
    sessions: list[bytes] = []
    headings = _headings(old)
    for edit in edits:
        put, lost = list(edit.added), lines_without(edit.removed, ())
        if log:  # new sessions only move to the end
            starts = [number for number, line in enumerate(put) if line.startswith(b"## ")]
            reworded = sum(line.startswith(b"## ") for line in lost)
            if len(starts) > reworded:
                start = starts[reworded]
                put, sessions = list(lines_of(b"\n".join(put[:start]))), [*sessions, b"", *put[start:]]
                sessions += () if lost else _rest_of_session(old, edit.start, after=sessions[-1])
        if put or lost:
            lines += [
                b"",
                _describe_edit(edit, headings, has_new_text=bool(put)).encode(),
                b"",
                *_diff(lost, put),
            ]
    lines += [line for field in fields for line in (b"", field)]
    heading = (b"", b"%s Addendum %s" % (b"###" if log else b"##", day.encode())) if lines else ()
    return (*heading, *lines, *sessions)


def _headings(lines: Lines) -> list[Heading]:
    text = b"\n".join(lines).decode(errors="replace")
    try:
        return parse(text).headings
    except Unreadable:
        return []


def _describe_edit(edit: LineEdit, headings: list[Heading], *, has_new_text: bool) -> str:
    """Return a sentence such as `Under “Context”, lines 7 to 9 were cut.`, with the old text's numbers."""
    numbers = [number for number, line in enumerate(edit.removed, edit.start + 1) if line.strip()]
    first, last = (numbers[0], numbers[-1]) if numbers else (edit.start, edit.start)
    if not numbers:
        what = f"this was put in before line {edit.start + 1}"
    else:
        what = f"line {first} was" if first == last else f"lines {first} to {last} were"
        what += " changed" if has_new_text else " cut"
    above = [heading for heading in headings if heading.line <= first][-1:]
    spanned = [*above, *(heading for heading in headings if first < heading.line <= last)]
    names = [f"“{escape_inline(heading.text)}”" for heading in spanned]
    return f"Under {abbreviated_list(names)}, {what}." if names else f"At the top, {what}."


def _diff(lost: Lines, put: Sequence[bytes]) -> Lines:
    """Return a diff block. A long cut is shown by its two ends, since the file has all of it above."""
    cut = [b"- " + line for line in lost]
    if len(cut) > _MAX_CUT_LINES:
        cut[3:-3] = [b"  (%d more lines)" % (len(cut) - 6)]
    return (b"```diff", *cut, *((b"+ " + line) if line.strip() else b"+" for line in put), b"```")


def _rest_of_session(log: Lines, start: int, after: bytes) -> Lines:
    """Return the lines from `start` to the end of their session.

    A union merge keeps only once the lines with which two sessions both end, and so puts one session inside
    the other. The one that moves out needs these lines again.
    """
    if not any(line.startswith(b"## ") for line in log[:start]):
        return ()
    stop = next((number for number in range(start, len(log)) if log[number].startswith(b"## ")), len(log))
    rest = lines_of(b"\n".join(log[start:stop]))
    return (b"", *rest) if rest and rest[0] and after.startswith(b"#") else rest
