"""The lines of a restored file: the old text, what was appended since, and then the edit."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from threadbook.book.appending import MARKER, Edit, Lines, edits_between, is_redaction, lines_of, without

# Out of their place, these would begin a section, a session, or a block that swallows what follows.
_STRUCTURE = re.compile(rb"\s*(?:#+\s|```|~~~|-+\s*$|=+\s*$|[<=>]{7})|.*<!--")


def with_redactions(old: Lines, versions: Iterable[Lines]) -> Lines:
    """`old`, with each line that a later version redacted as that version has it."""
    for version in versions:
        if not any(b"[REDACTED:" in line for line in version):
            continue
        lines = list(old)
        for edit in edits_between(old, version)[0]:
            free = dict(enumerate(edit.lost))
            for place, line in enumerate(edit.put):
                fits = [n for n in free if is_redaction(free[n], line)] if MARKER.search(line) else []
                if fits:
                    nearest = min((abs(n - place), n) for n in fits)[1]
                    lines[edit.start + nearest] = line
                    del free[nearest]
        old = tuple(lines)
    return old


def worth_keeping(edits: Iterable[Edit], restored: Lines) -> list[Edit]:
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
        if put:
            kept.append(replace(edit, put=tuple(put)))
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


def addendum(old: Lines, edits: Iterable[Edit], day: str, *, log: bool) -> Lines:
    lines: list[bytes] = []
    sessions: list[bytes] = []
    for edit in edits:
        put, lost = list(edit.put), without(edit.lost, ())
        if log:  # new sessions only move to the end
            starts = [n for n, line in enumerate(put) if line.startswith(b"## ")]
            for start in starts[sum(line.startswith(b"## ") for line in lost) :][:1]:
                put, sessions = list(lines_of(b"\n".join(put[:start]))), [*sessions, b"", *put[start:]]
                sessions += () if lost else _rest_of_session(old, edit.start, after=sessions[-1])
        if put:
            said = "Line {} was changed to:" if lost else "This was put in before line {}:"
            quote = b"> " if any(map(_STRUCTURE.match, put)) else b""
            lines += [b"", said.format(edit.start + 1).encode(), b"", *(quote + line for line in put)]
    heading = (b"", b"%s Addendum %s" % (b"###" if log else b"##", day.encode())) if lines else ()
    return (*heading, *lines, *sessions)


def _rest_of_session(log: Lines, start: int, after: bytes) -> Lines:
    """A union merge writes once the lines that end two sessions alike, and so puts one inside the other."""
    if not any(line.startswith(b"## ") for line in log[:start]):
        return ()
    stop = next((n for n in range(start, len(log)) if log[n].startswith(b"## ")), len(log))
    rest = lines_of(b"\n".join(log[start:stop]))
    return (b"", *rest) if rest and rest[0] and after.startswith(b"#") else rest
