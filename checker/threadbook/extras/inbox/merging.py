"""Carrying a proposed edit over to a file that has changed since."""

from difflib import SequenceMatcher

from threadbook.base.text import canonical, encode_like, is_binary

MAX_LINES = 20_000

_Hunk = tuple[int, int, tuple[bytes, ...]]  # the old lines from and to, and what takes their place


def merged(old: bytes, now: bytes, new: bytes) -> bytes | None:
    """`now` with the change from `old` to `new`. None if both changed the same lines."""
    base, ours, theirs = (
        (canonical(it).removesuffix(b"\n") + b"\n").splitlines(True) for it in (old, now, new)
    )
    if any(map(is_binary, (old, now, new))) or max(map(len, (base, ours, theirs))) > MAX_LINES:
        return None
    hunks = sorted(dict.fromkeys([*_hunks(base, ours), *_hunks(base, theirs)]), key=lambda it: it[:2])
    lines, copied = list[bytes](), 0
    for start, stop, put in hunks:
        if start < copied:
            return None
        lines += [*base[copied:start], *put]
        copied = stop
    return encode_like(b"".join([*lines, *base[copied:]]), now)


def _hunks(base: list[bytes], other: list[bytes]) -> list[_Hunk]:
    steps = SequenceMatcher(None, base, other).get_opcodes()
    return [(start, stop, tuple(other[a:b])) for tag, start, stop, a, b in steps if tag != "equal"]
