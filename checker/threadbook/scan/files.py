"""Scanning a whole file of any size: its own text, and that of the files inside it."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from threadbook.base.text import canonical_chunks, is_binary
from threadbook.scan.containers import Skipped, read_texts
from threadbook.scan.hits import Hit
from threadbook.scan.secrets import find_secrets

STRIDE = 2 << 20
OVERLAP = 64 << 10  # to either side; no credential, with the words around it, is longer


class Window(NamedTuple):
    """A part of a large file that overlaps its neighbours. Offsets and lines count in the canonical text."""

    data: bytes
    offset: int
    line: int  # that of its first byte
    own: range  # the offsets whose hits this window reports, so that none is reported twice
    binary: bool  # whether the whole file is binary
    heading: bytes = b""  # the header row of a file that is one table, which gives later rows their meaning

    def hits(self, find: Callable[[bytes], list[Hit]]) -> list[Hit]:
        """Return all that `find` sees here, also in the overlaps, with positions in the whole file."""
        if not self.offset:
            return find(self.data)
        # The heading takes the place of the first line, which is cut off and is in the overlap.
        cut = self.data.find(b"\n", 0, OVERLAP // 2) + 1 if self.heading else 0
        heading = self.heading if cut else b""
        hits = [hit for hit in find(heading + self.data[cut:]) if hit.start >= len(heading)]
        shift, lines = self.offset + cut - len(heading), self.line - 1
        return [
            hit._replace(start=hit.start + shift, end=hit.end + shift, line=hit.line + lines) for hit in hits
        ]

    def own_hits(self, find: Callable[[bytes], list[Hit]]) -> list[Hit]:
        """Return the hits that start in this window's own range."""
        return [hit for hit in self.hits(find) if hit.start in self.own]


def windows(chunks: Iterable[bytes]) -> Iterator[Window]:
    """Yield at least one window. Their positions do not depend on how the bytes are chunked."""
    data, offset, line, start, binary = b"", 0, 1, 0, False
    heading = b""
    for chunk in canonical_chunks(chunks):
        data += chunk
        binary = binary if offset else is_binary(data)
        while (stop := start - offset + STRIDE) + OVERLAP < len(data):
            from threadbook.scan.tables import header_row_of  # slow to import, and most files are small

            heading = heading if offset else header_row_of(data)
            yield Window(data[: stop + OVERLAP], offset, line, range(start, offset + stop), binary, heading)
            passed, start = stop - OVERLAP, offset + stop
            data, offset, line = data[passed:], offset + passed, line + data.count(b"\n", 0, passed)
    yield Window(data, offset, line, range(start, offset + len(data) + 1), binary, heading)


class FileScan(NamedTuple):
    hits: list[Hit]  # those in the file's own text come first, in order
    skipped: list[Skipped]
    binary: bool = False


def scan_file(
    chunks: Iterable[bytes],
    own_hits: Callable[[Window, Callable[[bytes], list[Hit]]], list[Hit]] = Window.own_hits,
) -> FileScan:
    """Return the credentials in a file and in the files inside it, and what could not be read.

    `own_hits` scans one window, and may take its answer from a cache.
    """
    own: list[Hit] = []
    inner: list[Hit] = []
    binary = False

    def scan(name: str, text: Iterable[bytes]) -> None:
        nonlocal binary
        for window in windows(text):
            hits = own_hits(window, find_secrets)
            if name:
                inner.extend(hit._replace(inside=name, start=0, end=0) for hit in hits)
            else:
                own.extend(hits)
                binary = window.binary

    skipped = read_texts(chunks, scan)
    if binary:  # an archive with no compression shows each value twice, and the inner hit names the file
        named = {hit.digest for hit in inner}
        own = [hit for hit in own if hit.digest not in named]
    return FileScan(own + inner, skipped, binary)
