"""Reading JSON from files of any size, even compressed ones, one line or one item at a time."""

import codecs
import io
import json
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

from threadbook.base.errors import Unreadable
from threadbook.base.text import encoding_of
from threadbook.extras.transcripts.messages import JsonObject, as_object

Warn = Callable[[str], None]

MAX_RECORD = 64_000_000  # characters in one line, or in one conversation of an export
DATA_SUFFIXES = (".jsonl", ".ndjson", ".json", ".zst", ".zip")
_ZSTD = b"\x28\xb5\x2f\xfd"
_ZIP = b"PK\x03\x04"
_EXPORTED = re.compile(r"(?:^|/)conversations(?:-\d+)?\.json$", re.IGNORECASE)
_DECODER = json.JSONDecoder(strict=False)
_NON_SPACE = re.compile(r"\S")


def archive_members(path: Path) -> list[str | None]:
    """Return the conversation files in an export's zip archive. For any other file, return `[None]`."""
    if not _starts_with(path, _ZIP):
        return [None]
    with _unpacking(), ZipFile(path) as archive:
        return [name for name in sorted(archive.namelist()) if _EXPORTED.search(name)]


def other_members(path: Path) -> list[str]:
    """Return the files in an export's zip archive that hold no conversations, after the archive's name."""
    if not _starts_with(path, _ZIP):
        return []
    with suppress(Unreadable), _unpacking(), ZipFile(path) as archive:  # reading it reports any damage
        names = (name for name in archive.namelist() if not (name.endswith("/") or _EXPORTED.search(name)))
        return [f"{path.name}/{name}" for name in names]
    return []


@contextmanager
def open_text(path: Path, part: str | None = None) -> Iterator[IO[str]]:
    """Open a file, or a member of an archive, as text. Invalid bytes become U+FFFD."""
    with _open_bytes(path, part) as start:
        mark, encoding = encoding_of(start.read(4))
    with _open_bytes(path, part) as data:
        data.read(len(mark))
        yield io.TextIOWrapper(data, encoding, errors="replace")


def first_invalid_line(path: Path, part: str | None) -> int | None:
    """Return the first line with invalid bytes. A character cut off at the end of the file does not count."""
    with _open_bytes(path, part) as data:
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
def _open_bytes(path: Path, part: str | None) -> Iterator[IO[bytes]]:
    if part is not None:
        with _unpacking(), ZipFile(path) as archive, archive.open(part) as file:
            yield file
    elif _starts_with(path, _ZSTD):
        try:
            zstandard = import_module("zstandard")  # an optional dependency
        except ImportError:
            hint = "Run `pip install zstandard`, or unpack the file with `zstd -d`."
            raise Unreadable("it is compressed with Zstandard", hint) from None
        with _unpacking(zstandard.ZstdError), path.open("rb") as packed:
            yield zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True)
    else:
        with path.open("rb") as file:
            yield file


@contextmanager
def _unpacking(*errors: type[Exception]) -> Iterator[None]:
    """Turn the errors of decompression, and any others given, into `Unreadable`."""
    errors += (BadZipFile, zlib.error, EOFError, RuntimeError)  # RuntimeError means that it needs a password
    try:
        yield
    except errors as error:
        raise Unreadable(f"it cannot be unpacked: {error}", "Download or copy it again.") from None


def _starts_with(path: Path, magic: bytes) -> bool:
    with path.open("rb") as file:
        return file.read(len(magic)) == magic


def json_lines(file: IO[str], warn: Warn) -> Iterator[tuple[int, JsonObject]]:
    """Yield each line's number and object. A partial last line is skipped: it may be being written."""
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
            elif line.strip():
                warn(f"line {number}, the last, is incomplete and was left out")
            continue
        if isinstance(value, dict):
            yield number, value
        else:
            damaged, first = damaged + 1, first or number
    if damaged:
        others = f", like {damaged - 1:,} more" if damaged > 1 else ""
        warn(f"line {first} is not JSON and was left out{others}")


class JsonStream:
    """Reads one large JSON value piece by piece.

    The standard decoder parses each piece. Streaming parsers fail on half a surrogate pair, which a client
    leaves wherever it cuts a string through an emoji.
    """

    def __init__(self, file: IO[str]) -> None:
        self._file = file
        self._text = ""
        self._position = 0

    def peek(self) -> str:
        """Skip whitespace, and return the next character without consuming it, or nothing at the end."""
        while not (match := _NON_SPACE.search(self._text, self._position)):
            self._position = len(self._text)
            if not self._read_more():
                return ""
        self._position = match.start()
        return match[0]

    def value(self) -> Any:
        """Consume and return the next value."""
        self.peek()
        while True:
            try:
                value, end = _DECODER.raw_decode(self._text, self._position)
            except (ValueError, RecursionError):
                if not self._read_more():
                    raise _damaged() from None
                continue
            # A number at the end of the buffer may be cut short: `1` of `12`, or `1` of `1e+5`.
            may_continue = isinstance(value, int | float) and len(self._text) - end < 3
            if not (may_continue and self._read_more()):
                self._position = end
                return value

    def items(self) -> Iterator[Any]:
        """Consume an array, yielding its items."""
        return (self.value() for _ in self._each_member("[", "]"))

    def keys(self) -> Iterator[Any]:
        """Consume an object, yielding its keys. After each key, the caller must consume its value."""
        for _ in self._each_member("{", "}"):
            key = self.value()
            self._expect(":")
            yield key

    def _each_member(self, opening: str, closing: str) -> Iterator[None]:
        self._expect(opening)
        while self.peek() != closing:
            yield
            if self.peek() != closing:
                self._expect(",")
        self._expect(closing)

    def _expect(self, character: str) -> None:
        if self.peek() != character:
            raise _damaged()
        self._position += 1

    def _read_more(self) -> bool:
        """Read more text, at least doubling the buffer if it can. Return False at the end of the file."""
        buffered = len(self._text) - self._position
        if buffered >= MAX_RECORD:
            message = f"its JSON is damaged, or one conversation has over {MAX_RECORD:,} characters"
            raise Unreadable(message, "Export it again, or take that conversation out of a copy.")
        if more := self._file.read(min(max(buffered, 1 << 18), MAX_RECORD - buffered)):
            self._text, self._position = self._text[self._position :] + more, 0
        return bool(more)


def object_as_lines(document: JsonStream) -> Iterator[JsonObject]:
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
