"""Scans a whole file of any size: its own text, and that of the files inside it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from threadbook.base.text import canonical_chunks, is_binary
from threadbook.scan.containers import Skipped, read_texts
from threadbook.scan.hits import Hit
from threadbook.scan.secrets import find_secrets
from threadbook.scan.tables import heading_of

STRIDE = 2 << 20
OVERLAP = 64 << 10  # to either side; no credential, with the words around it, is longer


class Window(NamedTuple):
    """Offsets and lines count in the file's canonical text."""

    data: bytes
    offset: int
    line: int  # that of its first byte
    own: range  # the offsets that this window, and no other, answers for
    binary: bool  # whether the file is
    heading: bytes = b""  # of a file that is one table; without it a later row means nothing

    def hits(self, find: Callable[[bytes], list[Hit]]) -> list[Hit]:
        """All that `find` sees here, in the overlaps too."""
        if not self.offset:
            return find(self.data)
        # The heading takes the place of the first line, which is cut off and lies in the overlap.
        cut = self.data.find(b"\n", 0, OVERLAP // 2) + 1 if self.heading else 0
        heading = self.heading if cut else b""
        hits = [hit for hit in find(heading + self.data[cut:]) if hit.start >= len(heading)]
        shift, lines = self.offset + cut - len(heading), self.line - 1
        return [replace(it, start=it.start + shift, end=it.end + shift, line=it.line + lines) for it in hits]

    def own_hits(self, find: Callable[[bytes], list[Hit]]) -> list[Hit]:
        return [hit for hit in self.hits(find) if hit.start in self.own]


def windows(chunks: Iterable[bytes]) -> Iterator[Window]:
    """At least one. Where they lie does not depend on how the bytes arrive."""
    data, offset, line, start, binary = b"", 0, 1, 0, False
    heading = b""
    for chunk in canonical_chunks(chunks):
        data += chunk
        binary = binary if offset else is_binary(data)
        while (stop := start - offset + STRIDE) + OVERLAP < len(data):
            heading = heading if offset else heading_of(data)
            yield Window(data[: stop + OVERLAP], offset, line, range(start, offset + stop), binary, heading)
            passed, start = stop - OVERLAP, offset + stop
            data, offset, line = data[passed:], offset + passed, line + data.count(b"\n", 0, passed)
    yield Window(data, offset, line, range(start, offset + len(data) + 1), binary, heading)


class FileScan(NamedTuple):
    hits: list[Hit]  # those in the file's own text come first, in order
    skipped: list[Skipped]
    binary: bool = False


def scan_file(chunks: Iterable[bytes]) -> FileScan:
    own: list[Hit] = []
    inner: list[Hit] = []
    binary = False

    def scan(name: str, text: Iterable[bytes]) -> None:
        nonlocal binary
        for window in windows(text):
            hits = window.own_hits(find_secrets)
            if name:
                inner.extend(replace(hit, inside=name, start=0, end=0) for hit in hits)
            else:
                own.extend(hits)
                binary = window.binary

    skipped = read_texts(chunks, scan)
    if binary:  # an archive with no compression shows each value twice, and the inner hit names the file
        named = {hit.digest for hit in inner}
        own = [hit for hit in own if hit.digest not in named]
    return FileScan(own + inner, skipped, binary)
