"""Scans a whole file for credentials: its own text, and that of the files inside it."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from threadbook.scan.containers import Skipped, read_texts
from threadbook.scan.hits import Hit
from threadbook.scan.secrets import find_secrets
from threadbook.scan.windows import windows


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
