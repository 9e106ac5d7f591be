"""Scanning pasted terminal output as it looked on the screen, without its colour and cursor codes.

`grep --color` puts such codes before, after and inside a key, and `jq` between a label and its value.
"""

from bisect import bisect_right
from collections.abc import Callable, Iterator

from threadbook.base.patterns import lazy_pattern
from threadbook.scan.hits import Hit, line_end

# The escape character is also written as JSON, Python, a shell and `cat -v` show it.
_CODE = lazy_pattern(rb"(?:\x1b|(?<!\\)\\++(?:u001[bB]|x1[bB]|033)|\^\[)(?:\[[\d;?]{0,40}+[A-Za-z]|\(B)")
# This finds the lines that have one far faster, since it begins with a fixed character.
_BRACKET_OF_CODE = lazy_pattern(rb"\[(?:(?<=\x1b\[)|(?<=(?:001[bB]|\\x1[bB]|\\033)\[)|(?<=\^\[\[))")


def hits_behind_codes(scan: Callable[[bytes], list[Hit]], data: bytes) -> Iterator[Hit]:
    """Yield the hits of `scan` in the lines that have codes, with those left out. Their `line` is not set."""
    for start, end in _lines_with_codes(data):
        pieces, shown_at, stored_at = [], [0], [start]
        for code in _CODE.finditer(data, start, end):
            pieces.append(data[stored_at[-1] : code.start()])
            shown_at.append(shown_at[-1] + len(pieces[-1]))
            stored_at.append(code.end())
        for hit in scan(b"".join([*pieces, data[stored_at[-1] : end]])) if pieces else ():
            first, last = (_moved(offset, shown_at, stored_at) for offset in (hit.start, hit.end - 1))
            yield hit._replace(start=first, end=last + 1)


def _moved(offset: int, shown_at: list[int], stored_at: list[int]) -> int:
    """Return where a shown byte is stored, given where each piece between two codes begins."""
    piece = bisect_right(shown_at, offset) - 1
    return stored_at[piece] + offset - shown_at[piece]


def _lines_with_codes(data: bytes) -> Iterator[tuple[int, int]]:
    """Yield the start and the end of each run of lines that all have a code."""
    end = 0
    while bracket := _BRACKET_OF_CODE.search(data, end):
        start, end = data.rfind(b"\n", 0, bracket.start()) + 1, line_end(data, bracket.start())
        while _BRACKET_OF_CODE.search(data, end, next_end := line_end(data, end + 1)):
            end = next_end
        yield start, end
