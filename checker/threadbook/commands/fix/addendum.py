"""The lines of a restored file: the old text, what was appended since, and then the edit."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from threadbook.base.errors import Unreadable
from threadbook.base.markdown.document import Heading, parse
from threadbook.base.markdown.splice import as_inline_text
from threadbook.base.wording import some
from threadbook.book.line_diff import MARKER, Edit, Lines, lines_of, without

_LONGEST_CUT = 20  # lines


def worth_keeping(edits: Iterable[Edit], restored: Lines, *, with_cuts: bool) -> list[Edit]:
    """The edits, less the lines that come back anyway, and those that only changed trailing spaces."""
    left, kept = Counter(restored), []
    for edit in edits:
        same, lost = Counter(line.rstrip() for line in edit.lost), set(edit.lost)
        put: list[bytes] = []
        for line in edit.put:
            if left[line]:
                left[line] -= 1
            elif line.strip() and line not in lost and same[line.rstrip()]:
                same[line.rstrip()] -= 1
            elif put or line.strip():
                put.append(line)
        while put and not put[-1].strip():
            put.pop()
        cut = []
        for (
            line
        ) in edit.lost:  # a line that only lost its spaces is blanked, so the others keep their numbers
            cut.append(line if same[line.rstrip()] else b"")
            same[line.rstrip()] -= bool(cut[-1])
        has_cut = any(MARKER.sub(b"", line).strip() for line in cut)  # a key that was cut has its marker
        if put or (with_cuts and has_cut):
            kept.append(replace(edit, lost=tuple(cut), put=tuple(put)))
    return kept


def spaced(lines: Lines, versions: Sequence[Lines]) -> Iterator[bytes]:
    """These lines, each after a blank one if some version of the file has it so."""
    text, wanted = [line for version in versions for line in version], set(lines)
    first = {text[number]: number for number in reversed(range(len(text))) if text[number] in wanted}
    at = 0
    for line in lines:
        near = text[at : at + 4]
        at = at + near.index(line) if line in near else first.get(line, 0)
        yield from (b"", line) if at and not text[at - 1].strip() else (line,)
        at += 1


def addendum(old: Lines, edits: Iterable[Edit], day: str, fields: Lines = (), *, log: bool) -> Lines:
    """Each edit as a diff in a code block, where nothing is read as a field, a fact or a session.

    `fields` are lines that are to take effect, such as a new status.
    """
    lines: list[bytes] = []
    sessions: list[bytes] = []
    headings = _headings(old)
    for edit in edits:
        put, lost = list(edit.put), without(edit.lost, ())
        if log:  # new sessions only move to the end
            starts = [n for n, line in enumerate(put) if line.startswith(b"## ")]
            for start in starts[sum(line.startswith(b"## ") for line in lost) :][:1]:
                put, sessions = list(lines_of(b"\n".join(put[:start]))), [*sessions, b"", *put[start:]]
                sessions += () if lost else _rest_of_session(old, edit.start, after=sessions[-1])
        if put or lost:
            lines += [b"", _where(edit, headings, has_new_text=bool(put)).encode(), b"", *_diff(lost, put)]
    lines += [line for field in fields for line in (b"", field)]
    heading = (b"", b"%s Addendum %s" % (b"###" if log else b"##", day.encode())) if lines else ()
    return (*heading, *lines, *sessions)


def _headings(lines: Lines) -> list[Heading]:
    text = b"\n".join(lines).decode(errors="replace")
    try:
        return parse(text).headings
    except Unreadable:
        return []


def _where(edit: Edit, headings: list[Heading], *, has_new_text: bool) -> str:
    """As in `Under “Context”, lines 7 to 9 were cut.` The numbers hold, since the old text stays."""
    numbers = [number for number, line in enumerate(edit.lost, edit.start + 1) if line.strip()]
    first, last = (numbers[0], numbers[-1]) if numbers else (edit.start, edit.start)
    if not numbers:
        what = f"this was put in before line {edit.start + 1}"
    else:
        what = f"line {first} was" if first == last else f"lines {first} to {last} were"
        what += " changed" if has_new_text else " cut"
    above = [heading for heading in headings if heading.line <= first][-1:]
    spanned = [*above, *(heading for heading in headings if first < heading.line <= last)]
    names = [f"“{as_inline_text(heading.text)}”" for heading in spanned]
    return f"Under {some(names)}, {what}." if names else f"At the top, {what}."


def _diff(lost: Lines, put: Sequence[bytes]) -> Lines:
    """A long cut is shown by its two ends: all of it stands above."""
    cut = [b"- " + line for line in lost]
    if len(cut) > _LONGEST_CUT:
        cut[3:-3] = [b"  (%d more lines)" % (len(cut) - 6)]
    return (b"```diff", *cut, *((b"+ " + line) if line.strip() else b"+" for line in put), b"```")


def _rest_of_session(log: Lines, start: int, after: bytes) -> Lines:
    """A union merge writes once the lines that end two sessions alike, and so puts one inside the other."""
    if not any(line.startswith(b"## ") for line in log[:start]):
        return ()
    stop = next((n for n in range(start, len(log)) if log[n].startswith(b"## ")), len(log))
    rest = lines_of(b"\n".join(log[start:stop]))
    return (b"", *rest) if rest and rest[0] and after.startswith(b"#") else rest
