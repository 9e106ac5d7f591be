"""Comparing two versions of an append-only file, line by line."""

from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from threadbook.base.patterns import lazy_pattern
from threadbook.base.text import canonical, is_binary
from threadbook.scan.hits import REDACTION_MARKER
from threadbook.scan.terminal_codes import TERMINAL_CODE

Lines = tuple[bytes, ...]

MARKER = lazy_pattern(REDACTION_MARKER.encode())
MAX_DIFFED = 4000  # lines; past this, everything between the first and last difference counts as changed

_KEY_BEGINS = lazy_pattern(rb"-{4,5} ?BEGIN [A-Z0-9 ]*PRIVATE KEY|PuTTY-User-Key-File-")
_KEY_ENDS = lazy_pattern(rb"-{4,5} ?END [A-Z0-9 ]*PRIVATE KEY|Private-MAC: ")
_KEY_BODY = lazy_pattern(
    rb"[\s>#*\"'-]*(?:\d{1,6}(?:[:\t-]|\xe2\x86\x92))?(?:[A-Za-z0-9+/=]*|[A-Z][\w-]+: .*)[\s\"',\\+]*"
)
_SENTENCE = lazy_pattern(rb"[:!?]\s|[.!?]\s*$")


def lines_of(data: bytes, *, skip_blank: bool = False) -> Lines:
    """Return the lines to compare. Encoding, line ends and trailing blank lines make no difference."""
    if is_binary(data):
        return (data,)
    lines = canonical(data).split(b"\n")
    while lines and not lines[-1].strip():
        lines.pop()
    return tuple(line for line in lines if line.strip()) if skip_blank else tuple(lines)


def common_prefix_length(one: Sequence[bytes], other: Sequence[bytes]) -> int:
    """Return how many lines at the start of the two are equal."""
    shorter = min(len(one), len(other))
    if one[:shorter] == other[:shorter]:
        return shorter
    return next(i for i in range(shorter) if one[i] != other[i])


def lines_without(lines: Iterable[bytes], others: Iterable[bytes]) -> Lines:
    """Return `lines` in order, minus one occurrence for each of `others`, and minus blank lines."""
    left = Counter(others)
    kept = []
    for line in lines:
        left[line] -= 1
        if left[line] < 0 and line.strip():
            kept.append(line)
    return tuple(kept)


def is_redaction(old: bytes, new: bytes) -> bool:
    """Return whether `new` is `old` with one or more parts replaced by `[REDACTED:…]` markers."""
    first, *others = MARKER.split(new)
    if not others or not old.startswith(first):
        return False
    if not b"".join((first, *others)).strip():
        # A whole line may be replaced only if the line is the value itself: a key, a number, a name.
        return len(old.split()) == 1 or (0 < len(old.strip()) <= 64 and not _SENTENCE.search(old))
    position = len(first)
    for piece in others[:-1]:
        found = old.find(piece, position + 1)
        if found < 0:
            return False
        position = found + len(piece)
    return old.endswith(others[-1]) and len(old) - len(others[-1]) > position


def redacted_prefix_length(old: Lines, new: Lines) -> int | None:
    """Return how many lines of `new` match all of `old`, allowing for redactions, or None if they do not.

    The number can be less than `len(old)`, since one marker replaces a whole private key block.
    """
    i = j = common_prefix_length(old, new)
    while i < len(old):
        if j == len(new):
            return None
        step = 1 if old[i] == new[j] else _redacted_span(old, i, new[j])
        if not step:
            return None
        i, j = i + step, j + 1
    return j


def _redacted_span(old: Lines, start: int, new: bytes) -> int:
    """Return how many old lines from `start` on `new` is the redaction of: none, one, or a key block's."""
    if MARKER.search(new) and _KEY_BEGINS.search(old[start]):
        stop = _end_of_key(old, start)
        if is_redaction(b"".join(b"".join(old[start:stop]).split()), b"".join(new.split())):
            return stop - start
    return int(is_redaction(old[start], new))


def _is_key_body(line: bytes) -> bool:
    return bool(_KEY_BODY.fullmatch(TERMINAL_CODE.sub(b"", line)))


def _end_of_key(lines: Lines, start: int) -> int:
    for i in range(start, len(lines)):
        if _KEY_ENDS.search(lines[i]):
            return i + 1
        if i > start and not _is_key_body(lines[i]):
            break
    stop = start + 1  # a block that was cut off ends with its last line of base64
    while stop < len(lines) and len(lines[stop]) > 15 and _is_key_body(lines[stop]):
        stop += 1
    return stop


class RequiredText(NamedTuple):
    """Text that a file must hold: `prefix` at its start, and the lines of `anywhere` after that."""

    prefix: Lines
    anywhere: Lines = ()

    def missing_from(self, lines: Lines, *, redacted: bool = False) -> Lines | None:
        """Return the missing lines of `anywhere`, or None if `lines` does not even start with `prefix`."""
        taken = len(self.prefix) if lines[: len(self.prefix)] == self.prefix else None
        if taken is None and redacted:
            taken = redacted_prefix_length(self.prefix, lines)
        if taken is None:
            return None
        missing = lines_without(self.anywhere, lines[taken:])
        return _unredacted(missing, lines_without(lines[taken:], self.anywhere)) if redacted else missing

    def is_in(self, lines: Lines, *, redacted: bool = False) -> bool:
        """Return whether `lines` holds all the required text. With `redacted`, markers may replace parts."""
        return self.missing_from(lines, redacted=redacted) == ()


def _unredacted(missing: Lines, extra: Lines) -> Lines:
    """Return the `missing` lines that none of the `extra` lines is a redaction of."""
    marked = [line for line in extra if MARKER.search(line)]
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


class LineEdit(NamedTuple):
    """The lines `removed`, from index `start` of the old text on, were replaced by `added`."""

    start: int
    removed: Lines
    added: Lines


def edits_between(old: Lines, new: Lines) -> tuple[list[LineEdit], Lines]:
    """Return the edits within `old`, and the lines that were simply appended after it.

    From `a b c` to `a x c d`, there is one edit (`b` became `x`), and `d` was appended.
    """
    prefix = common_prefix_length(old, new)
    if prefix == len(old):
        return [], new[prefix:]
    suffix = common_prefix_length(old[prefix:][::-1], new[prefix:][::-1])
    before, after = old[prefix : len(old) - suffix], new[prefix : len(new) - suffix]
    if len(before) > MAX_DIFFED or len(after) > MAX_DIFFED:
        return _one_edit(prefix, old[prefix:], new[prefix:])
    edits = [
        LineEdit(prefix + i, before[i:i_stop], after[j:j_stop])
        for tag, i, i_stop, j, j_stop in SequenceMatcher(None, before, after).get_opcodes()
        if tag != "equal"
    ]
    return (edits[:-1], edits[-1].added) if edits[-1].start == len(old) else (edits, ())


def _one_edit(start: int, old: Lines, new: Lines) -> tuple[list[LineEdit], Lines]:
    """Treat the whole difference as one edit, for texts that are too long to compare line by line."""
    end = new.index(old[-1]) + 1 if old[-1] in new else len(new)
    tail = common_prefix_length(old[::-1], new[:end][::-1])
    return [LineEdit(start, old[: len(old) - tail], new[: end - tail])], new[end:]


def gains_only_blocks(old: Lines, new: Lines, *, keep_first: bool, redacted: bool = False) -> bool:
    """Return whether `new` is `old` with whole blocks, each under a heading, inserted between its own.

    With `keep_first`, nothing may be inserted before the first `##` block.
    """

    def span(i: int, j: int) -> int:
        return 1 if old[i] == new[j] else _redacted_span(old, i, new[j]) if redacted else 0

    first = next((i for i, line in enumerate(old) if line.startswith(b"## ")), 0)
    i = j = 0
    while i < len(old):
        position = next((k for k in range(j, len(new)) if span(i, k)), None)
        if position is None:
            return False
        between_blocks = old[i].startswith(b"#") and new[j].startswith(b"#")
        if position > j and (not between_blocks or (keep_first and i <= first)):
            return False
        i, j = i + span(i, position), position + 1
    return True
