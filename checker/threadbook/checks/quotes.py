"""Source lines for a report, with nothing in them that must not be shown."""

from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import accumulate

from threadbook.base.text import each_line
from threadbook.checks.finding import Quote
from threadbook.scan.copies import with_copies
from threadbook.scan.files import Window, windows
from threadbook.scan.hits import Hit
from threadbook.scan.privacy import find_personal
from threadbook.scan.secrets import find_secrets

WIDTH = 120  # bytes kept on each side of the place of interest


class Source:
    """One version of a file: its bytes, or a way to read them in chunks. Quoting in order reads it once."""

    def __init__(self, content: bytes | Callable[[], Iterable[bytes]]) -> None:
        self._read = content if callable(content) else lambda: (content,)
        self._ahead: Iterator[Window] = iter(())
        self._page: _Page | None = None

    def number_of(self, index: int, *, skip_blank: bool) -> int:
        """The line number of the line at `index`, where blank lines may not have been counted."""
        if not skip_blank:
            return index + 1
        number = 0
        filled = (number for number, line in enumerate(each_line(self._read()), 1) if line.strip())
        for place, number in enumerate(filled):
            if place == index:
                return number
        return number + 1

    def find(self, text: bytes, near: int) -> int | None:
        """The number of a line that reads `text`, at index `near` or later if there is one."""
        first = None
        for index, line in enumerate(each_line(self._read())):
            if line == text:
                if index >= near:
                    return index + 1
                first = first or index + 1
        return first

    def quote(self, line: int | None, sign: str = "", around: int | None = None) -> tuple[Quote, ...]:
        """The line, or the part of a long one that is around an offset. Empty if there is none to show."""
        if line is None or line < 1:
            return ()
        if self._page is None or self._page.place_of(line, around) < self._page.window.own.start:
            self._ahead = windows(self._read())
            self._page = _Page(next(self._ahead))
        while not self._page.window.binary:
            if self._page.place_of(line, around) in self._page.window.own:
                return (Quote(line, self._page.masked(line, around), sign),)
            if (window := next(self._ahead, None)) is None:
                break
            self._page = _Page(window)
        return ()


class _Page:
    """Masking goes by the whole window: a line of a key block is no secret alone."""

    def __init__(self, window: Window) -> None:
        self.window = window

    def place_of(self, line: int, around: int | None) -> int:
        return self._start_of(line) if around is None else around

    def masked(self, line: int, around: int | None) -> str:
        first, last = self._start_of(line), self._start_of(line + 1) - 1
        start = first if around is None else max(first, around - WIDTH)
        stop = min(last, start + 2 * WIDTH)
        pieces, position = [b"..." if start > first else b""], start
        for hit in self._hits_within(start, stop):
            if hit.end > position:
                pieces += [self._bytes(position, hit.start), b"[%s]" % hit.kind.encode()]
                position = hit.end
        pieces += [self._bytes(position, stop), b"..." if max(position, stop) < last else b""]
        return b"".join(pieces).decode("utf-8", "replace")

    def _bytes(self, start: int, stop: int) -> bytes:
        return self.window.data[start - self.window.offset : stop - self.window.offset]

    def _start_of(self, line: int) -> int:
        """For a line that begins outside the window, an offset that is outside too."""
        index = line - self.window.line
        return -1 if index < 0 else self._starts[min(index, len(self._starts) - 1)]

    def _hits_within(self, start: int, stop: int) -> list[Hit]:
        near = []
        for hits in self._hits:  # each in order, with no overlaps
            first = bisect_left(hits, start + 1, key=lambda hit: hit.end)
            near += hits[first : bisect_left(hits, stop, key=lambda hit: hit.start)]
        return sorted(near, key=lambda hit: hit.start)

    @cached_property
    def _hits(self) -> tuple[list[Hit], ...]:
        """Copies from other files are masked when the report is made, since quotes are cached by file."""
        return (
            self.window.hits(lambda data: with_copies(data, find_secrets(data))),
            self.window.hits(lambda data: with_copies(data, find_personal(data))),
        )

    @cached_property
    def _starts(self) -> "array[int]":
        lengths = (len(line) + 1 for line in self.window.data.split(b"\n"))
        return array("q", accumulate(lengths, initial=self.window.offset))
