"""Running a pattern only where its trigger fired, also behind JSON escapes and in UTF-16."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from threadbook.base.patterns import lazy_pattern
from threadbook.scan.hits import Hit, Span, with_more_hits
from threadbook.scan.triggers import Trigger, compiled

# A run of backslashes counts as one, which decodes JSON inside JSON at any depth. No span can then
# begin or end inside an escape, so replacing one leaves the JSON valid.
_ESCAPE = lazy_pattern(
    rb"""\\++(?:u([dD][89abAB][0-9a-fA-F]{2})\\++u([dD][c-fC-F][0-9a-fA-F]{2})"""
    rb"""|u([0-9a-fA-F]{4})|([nrt"'/_]))?"""
)
_MARKDOWN_ESCAPE = lazy_pattern(rb"(?<!\\)\\++_")
_QUOTE = lazy_pattern(rb"""["']""")
_CONTROLS = {b"n": b"\n", b"r": b"\r", b"t": b"\t"}

# A window is the stretch in which matches may begin. They may look this far to either side of it.
_MARGIN = 400
# Triggers that are close together share a window, up to this width.
_WIDEST_WINDOW = 8192
# Each edge moves on to the end of its word, but no further than this, which bounds the memory used.
_LONGEST_WORD = 65_536
_WORD_END = lazy_pattern(rb"""[\s"',\x00]""")

_MARK_TEXT = bytes(ord("t") if 32 <= byte < 127 or byte in b"\t\n\r" else min(byte, 1) for byte in range(256))
# Both byte orders read like this from a run's first letter to its last.
_UTF16_RUN = lazy_pattern(rb"t\0" * 8 + rb"(?:t\0)*+t?")


def _decode_escape(escape: re.Match[bytes]) -> bytes:
    if not escape.re.groups:
        return b"_"  # Markdown's
    high, low, code, letter = escape.groups()
    if letter:
        return _CONTROLS.get(letter, letter)
    if high or code:
        return bytes.fromhex((code or high + low).decode()).decode("utf-16-be", "replace").encode()
    return b"\\"


def unescape(text: bytes) -> bytes:
    """Decode the escapes in a piece of a quoted string."""
    return _ESCAPE.sub(_decode_escape, text)


class Excerpt:
    """`data[start:end]`, decoded. A backslash is an escape only after a quote on its line.

    Elsewhere it is literal, as in an unquoted password, except in Markdown's `\\_`.
    """

    def __init__(self, data: bytes, start: int, end: int) -> None:
        self.text = source = data[start:end]
        self._decoded = [0]
        self._source = [start]
        if b"\\" not in source:
            return
        pieces = []
        copied = length = 0
        for escape in _escapes(source, mid_line=start > 0 and data[start - 1] != ord("\n")):
            piece = source[copied : escape.start()] + _decode_escape(escape)
            pieces.append(piece)
            length += len(piece)
            copied = escape.end()
            self._decoded.append(length)
            self._source.append(start + copied)
        self.text = b"".join([*pieces, source[copied:]])

    def source_offset(self, offset: int) -> int:
        """Return where in `data` the character at `offset` of `text` begins."""
        index = bisect_right(self._decoded, offset) - 1
        return self._source[index] + offset - self._decoded[index]


def _escapes(source: bytes, mid_line: bool) -> Iterator[re.Match[bytes]]:
    end = 0
    while (backslash := source.find(b"\\", end)) >= 0:
        start = source.rfind(b"\n", 0, backslash) + 1
        end = source.find(b"\n", backslash)
        if end < 0:
            end = len(source)
        if mid_line and start == 0:
            quoted = start
        else:
            quoted = quote.start() if (quote := _QUOTE.search(source, start, end)) else end
        yield from _MARKDOWN_ESCAPE.finditer(source, start, quoted)
        yield from _ESCAPE.finditer(source, quoted, end)


class Shape(NamedTuple):
    """How one kind of value is written.

    `trigger` fires on the undecoded bytes at each such value or its label, or at most 200 bytes after the
    start of the match. `pattern` sees decoded text; its last group to close is the value, which `accept` may
    reject. To keep a scan linear, nothing in `pattern` may fail after a repeat with no bound.
    """

    kind: str
    label: str
    trigger: Trigger
    pattern: str
    accept: Callable[[re.Match[bytes]], bool]
    plugin: str = ""
    """The class in detect-secrets that knows this shape, if there is one."""

    def matches(self, text: bytes) -> Iterator[re.Match[bytes]]:
        return filter(self.accept, compiled(self.pattern).finditer(text))


def value_of(match: re.Match[bytes]) -> bytes:
    """Return the value that a shape's pattern matched, which is its last group to close."""
    return match[match.lastindex or 0]


def text_before(match: re.Match[bytes], length: int) -> bytes:
    return match.string[max(0, match.start() - length) : match.start()]


def _word_end(data: bytes, offset: int) -> int:
    limit = min(offset + _LONGEST_WORD, len(data))
    end = _WORD_END.search(data, offset, limit)
    return end.start() if end else limit


def matches_near(
    data: bytes, offsets: Sequence[int], pattern: str, accept: Callable[[re.Match[bytes]], bool], rank: int
) -> Iterator[tuple[Span, bytes]]:
    """Yield each accepted value near the ascending `offsets`, with all that the pattern matched.

    One near the edge of a window may come twice.
    """
    for first, last in _windows(data, offsets):
        excerpt = Excerpt(data, max(0, first - _MARGIN), _word_end(data, last + _MARGIN) + 1)
        for match in compiled(pattern).finditer(excerpt.text):
            # A match that begins near a cut may lack the context that would have ruled it out.
            is_clear = first - _MARGIN // 2 <= excerpt.source_offset(match.start()) <= last
            if is_clear and accept(match):
                left, right = map(excerpt.source_offset, match.span(match.lastindex or 0))
                yield Span(left, right, rank, value_of(match)), match[0]


def _windows(data: bytes, offsets: Sequence[int]) -> Iterator[tuple[int, int]]:
    """Yield the first and the last offset of each window. Together they include all `offsets`."""
    first, last = offsets[0], _word_end(data, offsets[0] + 1)
    for offset in offsets:
        if offset <= last:
            continue
        if offset - last > 2 * _MARGIN or offset - first > _WIDEST_WINDOW:
            yield first, last
            first = offset
        last = _word_end(data, offset + 1)
    yield first, last


def scan_with_utf16(scan: Callable[[bytes], list[Hit]], data: bytes) -> list[Hit]:
    """Return the hits of `scan` in `data` as it is, and in each run of UTF-16 in it."""
    hits = scan(data)
    return with_more_hits(data, hits, _utf16_hits(scan, data)) if b"\0" in data else hits


def _utf16_hits(scan: Callable[[bytes], list[Hit]], data: bytes) -> Iterator[Hit]:
    for run in _UTF16_RUN.finditer(data.translate(_MARK_TEXT)):
        start, end = run.span()
        for hit in scan(data[start:end:2]):
            yield hit._replace(start=start + 2 * hit.start, end=start + 2 * hit.end - 1)


def encode_as(marker: bytes, replaced: bytes) -> bytes:
    """Return `marker`, with NULs between its letters if `replaced` has them, as UTF-16 does."""
    if len(replaced) > 1 and not replaced[1::2].strip(b"\0"):
        return b"\0".join(bytes([letter]) for letter in marker)
    return marker
