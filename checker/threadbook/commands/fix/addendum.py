"""Writing the end of a restored file: the lines that were appended since, and an addendum for the edit."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from threadbook.base.errors import Unreadable
from threadbook.base.markdown.document import Heading, parse
from threadbook.base.markdown.splice import escape_inline
from threadbook.base.wording import abbreviated_list
from threadbook.book.line_diff import MARKER, LineEdit, Lines, lines_of, lines_without

_MAX_CUT_LINES = 20  # an addendum shortens a longer cut


def edits_to_keep(edits: Iterable[LineEdit], restored: Lines, *, with_cuts: bool) -> list[LineEdit]:
    """Return the edits without the lines that are `restored` anyway or only changed trailing spaces."""
    coming_back, kept = Counter(restored), []
    for edit in edits:
        removed_stripped, removed = Counter(line.rstrip() for line in edit.removed), set(edit.removed)
        added: list[bytes] = []
        for line in edit.added:
            if coming_back[line]:
                coming_back[line] -= 1
            elif line.strip() and line not in removed and removed_stripped[line.rstrip()]:
                removed_stripped[line.rstrip()] -= 1
            elif added or line.strip():
                added.append(line)
        while added and not added[-1].strip():
            added.pop()
        cut = []
        # A line that only lost its spaces is blanked, so that the others keep their numbers.
        for line in edit.removed:
            cut.append(line if removed_stripped[line.rstrip()] else b"")
            removed_stripped[line.rstrip()] -= bool(cut[-1])
        has_cut = any(MARKER.sub(b"", line).strip() for line in cut)  # a key that was cut has its marker
        if added or (with_cuts and has_cut):
            kept.append(edit._replace(removed=tuple(cut), added=tuple(added)))
    return kept


def with_blank_lines(lines: Lines, versions: Sequence[Lines]) -> Iterator[bytes]:
    """Yield these lines, each after a blank one if some version of the file has a blank line there."""
    text, wanted = [line for version in versions for line in version], set(lines)
    first = {text[number]: number for number in reversed(range(len(text))) if text[number] in wanted}
    position = 0
    for line in lines:
        near = text[position : position + 4]
        position = position + near.index(line) if line in near else first.get(line, 0)
        yield from (b"", line) if position and not text[position - 1].strip() else (line,)
        position += 1


def addendum(old: Lines, edits: Iterable[LineEdit], day: str, fields: Lines = (), *, is_log: bool) -> Lines:
    """Return an addendum with each edit as a diff. In a code block, nothing is read as a field or a fact.

    `fields` are lines that must take effect, such as a new status, so they follow the block.
    """
    lines: list[bytes] = []
    sessions: list[bytes] = []
    headings = _headings(old)
    for edit in edits:
        added, removed = list(edit.added), lines_without(edit.removed, ())
        if is_log:  # new sessions only move to the end
            starts = [number for number, line in enumerate(added) if line.startswith(b"## ")]
            reworded = sum(line.startswith(b"## ") for line in removed)
            if len(starts) > reworded:
                start = starts[reworded]
                added, sessions = list(lines_of(b"\n".join(added[:start]))), [*sessions, b"", *added[start:]]
                sessions += () if removed else _rest_of_session(old, edit.start, after=sessions[-1])
        if added or removed:
            lines += [
                b"",
                _describe_edit(edit, headings, has_new_text=bool(added)).encode(),
                b"",
                *_diff(removed, added),
            ]
    lines += [line for field in fields for line in (b"", field)]
    heading = (b"", b"%s Addendum %s" % (b"###" if is_log else b"##", day.encode())) if lines else ()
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


def _diff(removed: Lines, added: Sequence[bytes]) -> Lines:
    """Return a diff block. A long cut is shown by its two ends, since the file has all of it above."""
    cut = [b"- " + line for line in removed]
    if len(cut) > _MAX_CUT_LINES:
        cut[3:-3] = [b"  (%d more lines)" % (len(cut) - 6)]
    return (b"```diff", *cut, *((b"+ " + line) if line.strip() else b"+" for line in added), b"```")


def _rest_of_session(log_lines: Lines, start: int, after: bytes) -> Lines:
    """Return the lines from `start` to the end of their session.

    If two sessions end with the same lines, a union merge keeps those lines once, which puts one session
    inside the other. The session that is moved to the end needs its own copy of them.
    """
    if not any(line.startswith(b"## ") for line in log_lines[:start]):
        return ()
    stop = next(
        (number for number in range(start, len(log_lines)) if log_lines[number].startswith(b"## ")),
        len(log_lines),
    )
    rest = lines_of(b"\n".join(log_lines[start:stop]))
    return (b"", *rest) if rest and rest[0] and after.startswith(b"#") else rest
