"""ASCII text inside UTF-16 that has no byte order mark, where every other byte is NUL."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from typing import Any

from threadbook.scan.hits import Hit, line_numbers
from threadbook.scan.prefilter import compile_fast


@cache
def _runs() -> Any:
    # Both byte orders read like this from a run's first letter to its last.
    return compile_fast(r"(?:[\t\n\r -~]\x00){8,}[\t\n\r -~]?")


def with_wide_text(scan: Callable[[bytes], list[Hit]], data: bytes) -> list[Hit]:
    """The hits of `scan` in `data` as it is, and in each run of UTF-16 in it."""
    hits = scan(data)
    if b"\0" not in data:
        return hits
    kept: list[Hit] = []
    for hit in sorted([*hits, *_wide_hits(scan, data)], key=lambda hit: hit.start):
        if not kept or kept[-1].end <= hit.start:
            kept.append(hit)
    lines = line_numbers(data, (hit.start for hit in kept))
    return [replace(hit, line=line) for hit, line in zip(kept, lines, strict=True)]


def _wide_hits(scan: Callable[[bytes], list[Hit]], data: bytes) -> Iterator[Hit]:
    for run in _runs().finditer(data):
        start, end = run.span()
        for hit in scan(data[start:end:2]):
            yield replace(hit, start=start + 2 * hit.start, end=start + 2 * hit.end - 1)


def encode_as(marker: bytes, replaced: bytes) -> bytes:
    """`marker` with NULs between its letters if `replaced` has them, so that the file stays UTF-16."""
    if len(replaced) > 1 and not replaced[1::2].strip(b"\0"):
        return b"\0".join(bytes([letter]) for letter in marker)
    return marker
