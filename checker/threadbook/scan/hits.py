"""What the scanners share: hits and their positions."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from typing import NamedTuple

REDACTION_MARKER = r"\[REDACTED:[\w -]+\]"


class Hit(NamedTuple):
    """One credential or personal detail. `data[start:end]` is the text that a redaction replaces."""

    kind: str
    label: str
    line: int
    start: int
    end: int
    digest: str
    """SHA-256 of the value, with its escapes decoded."""
    allowed: bool = False
    """An allowlist pragma covers it."""
    baseline_hashes: tuple[str, ...] = ()
    """How a detect-secrets baseline may list it. Only the first is sure to be a hash of the whole value."""
    inside: str = ""
    """The file within an archive, a document or a mail. `line` counts in its text, and the offsets are 0."""
    value: bytes = b""
    """What `digest` is made from, to find its other copies. Never print or store it."""

    def __repr__(self) -> str:
        """Leave out the value, so that no traceback or log shows it."""
        return f"Hit({self.kind!r}, line={self.line}, start={self.start}, end={self.end})"


class Span(NamedTuple):
    """A possible hit. Of two that overlap, the lower rank wins, and then the longer."""

    start: int
    end: int
    rank: int
    value: bytes


def without_overlaps(spans: Iterable[Span]) -> list[Span]:
    """Return the spans that win where they overlap, in the order of the text."""
    by_rank: dict[int, list[Span]] = {}
    for span in spans:
        by_rank.setdefault(span.rank, []).append(span)
    kept: list[Span] = []
    for rank in sorted(by_rank):
        starts = [span.start for span in kept]
        added: list[Span] = []
        for span in sorted(by_rank[rank], key=lambda span: (span.start, -span.end)):
            before = bisect_left(starts, span.end)
            if (before and kept[before - 1].end > span.start) or (added and added[-1].end > span.start):
                continue
            added.append(span)
        kept = sorted(kept + added)
    return kept


def with_more_hits(data: bytes, hits: list[Hit], more: Iterable[Hit]) -> list[Hit]:
    """Add the hits of another reading of `data`, and number their lines. Hits that overlap become one."""
    if not (added := list(more)):
        return hits
    kept = merge_hits([*hits, *added])
    lines = line_numbers(data, (hit.start for hit in kept))
    return [hit._replace(line=line) for hit, line in zip(kept, lines, strict=True)]


def merge_hits(hits: Iterable[Hit]) -> list[Hit]:
    """Sort hits, and join those that overlap into one, of the kind of the first."""
    kept: list[Hit] = []
    for hit in sorted(hits, key=lambda hit: hit.start):
        if not kept or kept[-1].end <= hit.start:
            kept.append(hit)
        elif kept[-1].end < hit.end:
            kept[-1] = kept[-1]._replace(end=hit.end)
    return kept


def line_numbers(data: bytes, offsets: Iterable[int]) -> Iterator[int]:
    """Yield the line of each of the ascending `offsets`, in one pass over `data`."""
    line, counted = 1, 0
    for offset in offsets:
        line += data.count(b"\n", counted, offset)
        counted = offset
        yield line


def line_end(data: bytes, offset: int) -> int:
    """Return the offset of the first line end from `offset` on, or else the end of `data`."""
    end = data.find(b"\n", offset)
    return len(data) if end < 0 else end
