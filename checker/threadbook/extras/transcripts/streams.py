"""JSON from files of any size, one line or one item at a time."""

import codecs
import io
import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import IO, Any

from threadbook.base.errors import Unreadable
from threadbook.base.text import encoding_of
from threadbook.extras.transcripts.messages import JsonObject, as_object

Warn = Callable[[str], None]

MAX_RECORD = 64_000_000  # characters in one line, or in one conversation of an export
_ZSTD = b"\x28\xb5\x2f\xfd"
_ZIP = b"PK\x03\x04"
_EXPORTED = re.compile(r"(?:^|/)conversations(?:-\d+)?\.json$", re.IGNORECASE)
_DECODER = json.JSONDecoder(strict=False)
_WORD = re.compile(r"\S")


def parts_of(path: Path) -> list[str | None]:
    """The conversation files in an export's archive. Any other file has one part, with no name."""
    if not _starts(path, _ZIP):
        return [None]
    from zipfile import ZipFile

    with _unpacking(), ZipFile(path) as archive:
        return [name for name in sorted(archive.namelist()) if _EXPORTED.search(name)]


@contextmanager
def opened(path: Path, part: str | None = None) -> Iterator[IO[str]]:
    with _bytes(path, part) as start:
        mark, encoding = encoding_of(start.read(4))
    with _bytes(path, part) as data:
        data.read(len(mark))
        yield io.TextIOWrapper(data, encoding, errors="replace")


def first_invalid_line(path: Path, part: str | None) -> int | None:
    """Where `opened` first replaces a byte. A torn end does not count."""
    with _bytes(path, part) as data:
        chunk, number = data.read(1 << 16), 1
        encoding = encoding_of(chunk)[1]
        decoder = codecs.getincrementaldecoder(encoding)()
        while chunk:
            try:
                number += decoder.decode(chunk).count("\n")
            except UnicodeDecodeError as error:
                return number + error.object[: error.start].decode(encoding).count("\n")
            chunk = data.read(1 << 16)
    return None


@contextmanager
def _bytes(path: Path, part: str | None) -> Iterator[IO[bytes]]:
    if part is not None:
        from zipfile import ZipFile

        with _unpacking(), ZipFile(path) as archive, archive.open(part) as file:
            yield file
    elif _starts(path, _ZSTD):
        try:
            zstandard = import_module("zstandard")
        except ImportError:
            hint = "Run `pip install zstandard`, or unpack the file with `zstd -d`."
            raise Unreadable("it is compressed with Zstandard", hint) from None
        with _unpacking(zstandard.ZstdError), path.open("rb") as packed:
            yield zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True)
    else:
        with path.open("rb") as file:
            yield file


@contextmanager
def _unpacking(*faults: type[Exception]) -> Iterator[None]:
    import zlib
    from zipfile import BadZipFile

    faults += (BadZipFile, zlib.error, EOFError, RuntimeError)  # the last for a password

    try:
        yield
    except faults as error:
        raise Unreadable(f"it cannot be unpacked: {error}", "Download or copy it again.") from None


def _starts(path: Path, magic: bytes) -> bool:
    with path.open("rb") as file:
        return file.read(len(magic)) == magic


def lines(file: IO[str], warn: Warn) -> Iterator[JsonObject]:
    """The objects of a JSON Lines file. A torn last line is passed over: its client may be writing it."""
    number, damaged, first = 0, 0, 0
    while line := file.readline(MAX_RECORD):
        number += 1
        if len(line) >= MAX_RECORD:
            message = f"line {number} has over {MAX_RECORD:,} characters"
            raise Unreadable(message, "Take that line out of a copy, and import the copy.")
        try:
            value = _DECODER.decode(line)
        except (ValueError, RecursionError):
            if line.endswith("\n") and line.strip():
                damaged, first = damaged + 1, first or number
            continue
        if isinstance(value, dict):
            yield value
    if damaged:
        others = f", like {damaged - 1:,} more" if damaged > 1 else ""
        warn(f"line {first} is not JSON and was left out{others}")


class Document:
    """One JSON value, entered piece by piece.

    The standard decoder reads each piece. Streaming parsers stop at half a surrogate pair, which a
    client leaves wherever it cut a string through an emoji.
    """

    def __init__(self, file: IO[str]) -> None:
        self._file = file
        self._text = ""
        self._at = 0

    def peek(self) -> str:
        """The next character that is no space, or nothing at the end."""
        while not (found := _WORD.search(self._text, self._at)):
            self._at = len(self._text)
            if not self._more():
                return ""
        self._at = found.start()
        return found[0]

    def value(self) -> Any:
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._at)
            except (ValueError, RecursionError):
                if not self._more():
                    raise _damaged() from None
                continue
            may_go_on = isinstance(value, int | float) and len(self._text) - end < 3
            if not (may_go_on and self._more()):
                self._at = end
                return value

    def items(self) -> Iterator[Any]:
        return (self.value() for _ in self._between("[", "]"))

    def keys(self) -> Iterator[Any]:
        """After each, the caller reads its value."""
        for _ in self._between("{", "}"):
            key = self.value()
            self._take(":")
            yield key

    def _between(self, opening: str, closing: str) -> Iterator[None]:
        self._take(opening)
        while self.peek() != closing:
            yield
            if self.peek() != closing:
                self._take(",")
        self._take(closing)

    def _take(self, character: str) -> None:
        if self.peek() != character:
            raise _damaged()
        self._at += 1

    def _more(self) -> bool:
        held = len(self._text) - self._at
        if held >= MAX_RECORD:
            message = f"its JSON is damaged, or one conversation has over {MAX_RECORD:,} characters"
            raise Unreadable(message, "Export it again, or take that conversation out of a copy.")
        if more := self._file.read(min(max(held, 1 << 18), MAX_RECORD - held)):
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)


def object_as_lines(document: Document) -> Iterator[JsonObject]:
    """Yield a session that was saved as one object as if it were JSON Lines.

    `{"id": 1, "messages": [A, B], "end": 2}` gives `{"id": 1}`, A, B, and then `{"id": 1, "end": 2}`.
    """
    header: dict[str, object] = {}
    for key in document.keys():  # noqa: SIM118
        if key == "messages" and document.peek() == "[":
            yield header
            yield from map(as_object, document.items())
        else:
            header[str(key)] = document.value()
    yield header


def _damaged() -> Unreadable:
    return Unreadable("its JSON is damaged or cut short", "Export or copy it again.")
