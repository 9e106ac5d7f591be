"""Text with the escapes of JSON strings decoded, and the way back to its offsets in the source."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from threadbook.scan.lazy import lazy_pattern

# A run of backslashes counts as one, which decodes JSON inside JSON at any depth. No span can then
# begin or end inside an escape, so replacing one leaves the JSON valid.
_ESCAPE = lazy_pattern(
    rb"""\\++(?:u([dD][89abAB][0-9a-fA-F]{2})\\++u([dD][c-fC-F][0-9a-fA-F]{2})"""
    rb"""|u([0-9a-fA-F]{4})|([nrt"'/_]))?"""
)
_MARKDOWN_ESCAPE = lazy_pattern(rb"(?<!\\)\\++_")
_QUOTE = lazy_pattern(rb"""["']""")
_CONTROLS = {b"n": b"\n", b"r": b"\r", b"t": b"\t"}


def _meaning(escape: re.Match[bytes]) -> bytes:
    if not escape.re.groups:
        return b"_"  # Markdown's
    high, low, code, letter = escape.groups()
    if letter:
        return _CONTROLS.get(letter, letter)
    if high or code:
        return bytes.fromhex((code or high + low).decode()).decode("utf-16-be", "replace").encode()
    return b"\\"


def unescape(text: bytes) -> bytes:
    """A piece of a quoted string, decoded."""
    return _ESCAPE.sub(_meaning, text)


class Excerpt:
    """`data[start:end]`, decoded. A backslash is an escape only after a quote on its line.

    Elsewhere it stands for itself, as in an unquoted password, except in Markdown's `\\_`.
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
            piece = source[copied : escape.start()] + _meaning(escape)
            pieces.append(piece)
            length += len(piece)
            copied = escape.end()
            self._decoded.append(length)
            self._source.append(start + copied)
        self.text = b"".join([*pieces, source[copied:]])

    def source_offset(self, offset: int) -> int:
        """Where in `data` the character at `offset` of `text` begins."""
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
