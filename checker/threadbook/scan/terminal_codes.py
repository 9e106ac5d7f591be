"""Scanning pasted terminal output as it looked on the screen, without its colour and cursor codes.

`grep --color` puts such codes before, after and inside a key, and `jq` between a label and its value. But a
code may also be all that separates two things, such as the old and the new word of a diff, or a value and
the next prompt. So what is found with the codes in place counts first.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator

from threadbook.base.patterns import lazy_pattern
from threadbook.scan.hits import Hit, line_end, with_more_hits

# The escape character is also written as JSON, Python, a shell and `cat -v` show it.
TERMINAL_CODE = lazy_pattern(
    rb"(?:\x1b|(?<!\\)\\++(?:u001[bB]|x1[bB]|033)|\^\[)(?:\[[\d;?]{0,40}+[A-Za-z]|\(B)"
)
# This finds the lines that have one far faster, since it begins with a fixed character.
_BRACKET_OF_CODE = lazy_pattern(rb"\[(?:(?<=\x1b\[)|(?<=(?:001[bB]|\\x1[bB]|\\033)\[)|(?<=\^\[\[))")
_LONGEST_GAP = 8192  # grep may colour only the first and the last line of a private key

Scan = Callable[[bytes], list[Hit]]


def with_terminal_hits(scan: Scan, data: bytes, hits: list[Hit]) -> list[Hit]:
    """Add to the sorted `hits` in `data` those that `scan` finds once the codes are left out."""
    added: list[Hit] = []
    replaced: set[Hit] = set()
    for hit in _hits_without_codes(scan, data):
        first = bisect_right(hits, hit.start, key=lambda other: other.end)
        overlapping = hits[first : bisect_left(hits, hit.end, key=lambda other: other.start)]
        if overlapping:  # a password in a URL, for one, may have taken in the codes around it
            is_better = all(_has_code(data, other) for other in overlapping)
        else:  # only a key's own format can tell that several pieces belong together
            is_better = not _has_code(data, hit) or hit.kind == "private-key" or bool(scan(hit.value))
        if is_better:
            added.append(hit)
            replaced.update(overlapping)
    return with_more_hits(data, [hit for hit in hits if hit not in replaced], added)


def _has_code(data: bytes, hit: Hit) -> bool:
    return bool(TERMINAL_CODE.search(data, hit.start, hit.end))


def _hits_without_codes(scan: Scan, data: bytes) -> Iterator[Hit]:
    """Yield the hits of `scan` near codes, with those left out. Their offsets count in `data`."""
    for start, end in _stretches_with_codes(data):
        pieces, shown_at, stored_at = [], [0], [start]
        for code in TERMINAL_CODE.finditer(data, start, end):
            pieces.append(data[stored_at[-1] : code.start()])
            shown_at.append(shown_at[-1] + len(pieces[-1]))
            stored_at.append(code.end())
        for hit in scan(b"".join([*pieces, data[stored_at[-1] : end]])) if pieces else ():
            first, last = (_stored(offset, shown_at, stored_at) for offset in (hit.start, hit.end - 1))
            yield hit._replace(start=first, end=last + 1)


def _stored(offset: int, shown_at: list[int], stored_at: list[int]) -> int:
    """Return where a shown byte is stored, given where each piece between two codes begins."""
    piece = bisect_right(shown_at, offset) - 1
    return stored_at[piece] + offset - shown_at[piece]


def _stretches_with_codes(data: bytes) -> Iterator[tuple[int, int]]:
    """Yield the start and the end of each run of whole lines in which codes follow one another closely."""
    end = 0
    while bracket := _BRACKET_OF_CODE.search(data, end):
        start = data.rfind(b"\n", 0, bracket.start()) + 1
        while bracket:
            end = line_end(data, bracket.start())
            bracket = _BRACKET_OF_CODE.search(data, end, end + _LONGEST_GAP)
        yield start, end
