"""Source lines for a report, with nothing in them that must not be shown."""

from functools import cached_property
from itertools import accumulate

from threadbook.rules.finding import Quote
from threadbook.scan.hits import Hit
from threadbook.scan.privacy import find_personal
from threadbook.scan.secrets import find_secrets
from threadbook.text import canonical, is_binary

WIDTH = 120  # bytes kept on each side of the place of interest


class Source:
    """One version of a file. Masking goes by the whole of it: a line of a key block is no secret alone."""

    def __init__(self, data: bytes) -> None:
        self.data = canonical(data)

    @cached_property
    def _hits(self) -> list[Hit]:
        return sorted((*find_secrets(self.data), *find_personal(self.data)), key=lambda hit: hit.start)

    @cached_property
    def _starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.data.split(b"\n"))]

    def number_of(self, index: int, *, skip_blank: bool) -> int:
        """The line number of the line at `index`, where blank lines may not have been counted."""
        if not skip_blank:
            return index + 1
        filled = [number for number, line in enumerate(self.data.split(b"\n"), 1) if line.strip()]
        return filled[index] if index < len(filled) else (filled or [0])[-1] + 1

    def find(self, text: bytes, near: int) -> int | None:
        """The number of a line that reads `text`, at index `near` or later if there is one."""
        lines = self.data.split(b"\n")
        start = near if text in lines[near:] else 0
        return lines.index(text, start) + 1 if text in lines else None

    def quote(self, line: int | None, sign: str = "", around: int | None = None) -> tuple[Quote, ...]:
        """The line, or the part of a long one that is around an offset. Empty if there is none to show."""
        if line is None or not 0 < line < len(self._starts) or is_binary(self.data):
            return ()
        first, last = self._starts[line - 1], self._starts[line] - 1
        start = first if around is None else max(first, around - WIDTH)
        stop = min(last, start + 2 * WIDTH)
        pieces, position = [b"..." if start > first else b""], start
        for hit in self._hits:
            if hit.start < stop and hit.end > position:
                pieces += [self.data[position : hit.start], b"[%s]" % hit.kind.encode()]
                position = hit.end
        pieces += [self.data[position:stop], b"..." if max(position, stop) < last else b""]
        return (Quote(line, b"".join(pieces).decode("utf-8", "replace"), sign),)
