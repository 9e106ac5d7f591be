"""Source lines for a report, with secrets and personal data masked."""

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

WIDTH = 120  # bytes kept on each side of the finding


class QuotableFile:
    """One version of a file, given as bytes or as a function that reads its chunks.

    A large file is read one window at a time. Quoting its lines in order reads it only once.
    """

    def __init__(self, content: bytes | Callable[[], Iterable[bytes]]) -> None:
        self._read = content if callable(content) else lambda: (content,)
        self._next_windows: Iterator[Window] = iter(())
        self._current: _MaskedWindow | None = None

    def number_of(self, index: int, *, skip_blank: bool) -> int:
        """Return the line number of the line at `index`. With `skip_blank`, `index` counts no blank lines."""
        if not skip_blank:
            return index + 1
        number = 0
        non_blank = (number for number, line in enumerate(each_line(self._read()), 1) if line.strip())
        for position, number in enumerate(non_blank):
            if position == index:
                return number
        return number + 1

    def find(self, text: bytes, near: int) -> int | None:
        """Return the number of a line that equals `text`, preferring one at index `near` or later."""
        first = None
        for index, line in enumerate(each_line(self._read())):
            if line == text:
                if index >= near:
                    return index + 1
                first = first or index + 1
        return first

    def quote(self, line: int | None, sign: str = "", around: int | None = None) -> tuple[Quote, ...]:
        """Return the line, or the part of a long line `around` an offset. A binary file gives no quote."""
        if line is None or line < 1:
            return ()
        if self._current is None or self._current.offset_of(line, around) < self._current.window.own.start:
            self._next_windows = windows(self._read())
            self._current = _MaskedWindow(next(self._next_windows))
        while not self._current.window.binary:
            if self._current.offset_of(line, around) in self._current.window.own:
                return (Quote(line, self._current.masked(line, around), sign),)
            if (window := next(self._next_windows, None)) is None:
                break
            self._current = _MaskedWindow(window)
        return ()


class _MaskedWindow:
    """A window of a file. It is scanned as a whole, since one line of a key block looks like no secret."""

    def __init__(self, window: Window) -> None:
        self.window = window

    def offset_of(self, line: int, around: int | None) -> int:
        return self._start_of(line) if around is None else around

    def masked(self, line: int, around: int | None) -> str:
        """Return up to twice `WIDTH` bytes of a line, with `[kind]` in place of each secret."""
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
        """Return the offset of a line. For a line that begins outside the window, that is outside too."""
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
        """The secrets and the personal data in the window, with their copies.

        Copies of other files' secrets are masked later, in the report, since quotes are cached by file.
        """
        return (
            self.window.hits(lambda data: with_copies(data, find_secrets(data))),
            self.window.hits(lambda data: with_copies(data, find_personal(data))),
        )

    @cached_property
    def _starts(self) -> "array[int]":
        lengths = (len(line) + 1 for line in self.window.data.split(b"\n"))
        return array("q", accumulate(lengths, initial=self.window.offset))
