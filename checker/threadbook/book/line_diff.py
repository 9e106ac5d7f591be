"""Comparing two versions of an append-only file, line by line."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from threadbook.base.text import canonical, is_binary

Lines = tuple[bytes, ...]

MARKER = re.compile(rb"\[REDACTED:[\w -]+\]")
MAX_DIFFED = 4000  # lines; past this, all between the first and the last difference counts as changed

_KEY_BEGINS = re.compile(rb"-{4,5} ?BEGIN [A-Z0-9 ]*PRIVATE KEY|PuTTY-User-Key-File-")
_KEY_ENDS = re.compile(rb"-{4,5} ?END [A-Z0-9 ]*PRIVATE KEY|Private-MAC: ")
_KEY_BODY = re.compile(rb"[\s>#*\"']*(?:[A-Za-z0-9+/=]*|[A-Z][\w-]+: .*)[\s\"',\\+]*")
_SENTENCE = re.compile(rb"[:!?]\s|[.!?]\s*$")


def lines_of(data: bytes, *, skip_blank: bool = False) -> Lines:
    """The lines that count: encoding, line ends and blank lines at the end never do."""
    if is_binary(data):
        return (data,)
    lines = canonical(data).split(b"\n")
    while lines and not lines[-1].strip():
        lines.pop()
    return tuple(line for line in lines if line.strip()) if skip_blank else tuple(lines)


def shared_lead(one: Sequence[bytes], other: Sequence[bytes]) -> int:
    """How many lines the two begin with alike."""
    shorter = min(len(one), len(other))
    if one[:shorter] == other[:shorter]:
        return shorter
    return next(i for i in range(shorter) if one[i] != other[i])


def without(lines: Iterable[bytes], others: Iterable[bytes]) -> Lines:
    """`lines` in order, less one for each of `others`. Blank lines are dropped."""
    left = Counter(others)
    kept = []
    for line in lines:
        left[line] -= 1
        if left[line] < 0 and line.strip():
            kept.append(line)
    return tuple(kept)


def is_redaction(old: bytes, new: bytes) -> bool:
    """Whether `new` is `old` with one or more parts replaced by markers."""
    first, *others = MARKER.split(new)
    if not others or not old.startswith(first):
        return False
    if not b"".join((first, *others)).strip():
        # A whole line may go only where the line is the value itself: a key, a number, a name.
        return len(old.split()) == 1 or (0 < len(old.strip()) <= 64 and not _SENTENCE.search(old))
    position = len(first)
    for piece in others[:-1]:
        found = old.find(piece, position + 1)
        if found < 0:
            return False
        position = found + len(piece)
    return old.endswith(others[-1]) and len(old) - len(others[-1]) > position


def redacted_lead(old: Lines, new: Lines) -> int | None:
    """If `new` begins with all of `old`, but for redactions, how many lines that takes in `new`."""
    i = j = shared_lead(old, new)
    while i < len(old):
        if j == len(new):
            return None
        step = 1 if old[i] == new[j] else _redacted_span(old, i, new[j])
        if not step:
            return None
        i, j = i + step, j + 1
    return j


def _redacted_span(old: Lines, start: int, new: bytes) -> int:
    """How many old lines `new` is the redaction of: none, one, or those of a key block."""
    if MARKER.search(new) and _KEY_BEGINS.search(old[start]):
        stop = _end_of_key(old, start)
        if is_redaction(b"".join(b"".join(old[start:stop]).split()), b"".join(new.split())):
            return stop - start
    return int(is_redaction(old[start], new))


def _end_of_key(lines: Lines, start: int) -> int:
    for i in range(start, len(lines)):
        if _KEY_ENDS.search(lines[i]):
            return i + 1
        if i > start and not _KEY_BODY.fullmatch(lines[i]):
            break
    stop = start + 1  # a block that was cut off ends with its last line of base64
    while stop < len(lines) and len(lines[stop]) > 15 and _KEY_BODY.fullmatch(lines[stop]):
        stop += 1
    return stop


@dataclass(frozen=True)
class Owed:
    """Text that a file must hold: `lead` at its start, and the lines of `rest` anywhere after that."""

    lead: Lines
    rest: Lines = ()

    def lacking(self, lines: Lines, *, redacted: bool = False) -> Lines | None:
        """The lines of `rest` that are not there, or None if not even `lead` is."""
        taken = len(self.lead) if lines[: len(self.lead)] == self.lead else None
        if taken is None and redacted:
            taken = redacted_lead(self.lead, lines)
        if taken is None:
            return None
        missing = without(self.rest, lines[taken:])
        return _unredacted(missing, without(lines[taken:], self.rest)) if redacted else missing

    def met_by(self, lines: Lines, *, redacted: bool = False) -> bool:
        return self.lacking(lines, redacted=redacted) == ()


def _unredacted(missing: Lines, spare: Lines) -> Lines:
    marked = [line for line in spare if MARKER.search(line)]
    left = []
    i = 0
    while i < len(missing):
        span, line = max(((_redacted_span(missing, i, line), line) for line in marked), default=(0, b""))
        if span:
            marked.remove(line)
        else:
            left.append(missing[i])
        i += span or 1
    return tuple(left)


@dataclass(frozen=True)
class Edit:
    """Lines `start` to `start + len(lost)` of the old text, counted from 0, gave way to `put`."""

    start: int
    lost: Lines
    put: Lines


def edits_between(old: Lines, new: Lines) -> tuple[list[Edit], Lines]:
    """What was changed within `old`, and what was plainly appended after its last line."""
    lead = shared_lead(old, new)
    if lead == len(old):
        return [], new[lead:]
    tail = shared_lead(old[lead:][::-1], new[lead:][::-1])
    before, after = old[lead : len(old) - tail], new[lead : len(new) - tail]
    if len(before) > MAX_DIFFED or len(after) > MAX_DIFFED:
        return _one_edit(lead, old[lead:], new[lead:])
    edits = [
        Edit(lead + i, before[i:i_stop], after[j:j_stop])
        for tag, i, i_stop, j, j_stop in SequenceMatcher(None, before, after).get_opcodes()
        if tag != "equal"
    ]
    return (edits[:-1], edits[-1].put) if edits[-1].start == len(old) else (edits, ())


def _one_edit(start: int, old: Lines, new: Lines) -> tuple[list[Edit], Lines]:
    end = new.index(old[-1]) + 1 if old[-1] in new else len(new)
    tail = shared_lead(old[::-1], new[:end][::-1])
    return [Edit(start, old[: len(old) - tail], new[: end - tail])], new[end:]


def gains_only_blocks(old: Lines, new: Lines, *, keep_first: bool, redacted: bool = False) -> bool:
    """Whether `new` is `old` with whole blocks, each under a heading, put between its own."""

    def span(i: int, j: int) -> int:
        return 1 if old[i] == new[j] else _redacted_span(old, i, new[j]) if redacted else 0

    first = next((i for i, line in enumerate(old) if line.startswith(b"## ")), 0)
    i = j = 0
    while i < len(old):
        place = next((k for k in range(j, len(new)) if span(i, k)), None)
        if place is None:
            return False
        between_blocks = old[i].startswith(b"#") and new[j].startswith(b"#")
        if place > j and (not between_blocks or (keep_first and i <= first)):
            return False
        i, j = i + span(i, place), place + 1
    return True
