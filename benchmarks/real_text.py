"""Reads the text in a folder of documentation, such as `dpkg-deb --extract` leaves."""

import gzip
from collections.abc import Iterator
from contextlib import suppress
from html.parser import HTMLParser
from pathlib import Path

from threadbook.base.text import canonical, is_binary

_NOT_PROSE = {".js", ".css", ".svg", ".ps", ".eps", ".pdf"}
# Sphinx keeps a second copy of each page in `_sources`.
_SKIPPED_FOLDERS = {".git", "_sources"}


class _PageText(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self._in_code = False

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._in_code = tag in ("script", "style")
        self._separate(tag)

    def handle_endtag(self, tag: str) -> None:
        self._in_code = False
        self._separate(tag)

    def _separate(self, tag: str) -> None:
        if tag in ("p", "br", "div", "pre", "li", "dt", "dd", "td", "th"):
            self.handle_data("\n")

    def handle_data(self, data: str) -> None:
        if not self._in_code:
            self.pieces.append(data)


def _text_of(path: Path) -> bytes:
    data = path.read_bytes()
    if path.suffix == ".gz":
        with suppress(gzip.BadGzipFile):  # one package gives that ending to plain text
            data, path = gzip.decompress(data), path.with_suffix("")
    if path.suffix in _NOT_PROSE or is_binary(data):
        return b""
    data = canonical(data)
    if path.suffix not in (".html", ".htm", ".xhtml"):
        return data
    page = _PageText()
    page.feed(data.decode(errors="surrogateescape"))
    page.close()
    return "".join(page.pieces).encode(errors="surrogateescape")


def texts_in(folder: Path) -> Iterator[tuple[str, bytes]]:
    """Yield each distinct text once, with its file's name: unpacked, and without the tags of HTML."""
    seen = {b""}
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder)
        if path.is_file() and not path.is_symlink() and _SKIPPED_FOLDERS.isdisjoint(name.parts):
            text = _text_of(path)
            if text not in seen:
                seen.add(text)
                yield name.as_posix(), text
