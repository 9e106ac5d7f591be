"""Turning bytes into text, and back.

A file is UTF-8 unless a byte order mark says UTF-16 or UTF-32. The standard library reads the mark, and
nothing is guessed. The *canonical* form of a text is UTF-8 with no mark and with LF line ends.
"""

import codecs
import json
from collections.abc import Iterable, Iterator
from itertools import chain

from threadbook.base.errors import Unreadable

_SAVE_AS_UTF8 = "Open it in an editor and save it as UTF-8."


def encoding_of(data: bytes) -> tuple[bytes, str]:
    """Return the byte order mark of `data` (empty if it has none) and the codec of the bytes after it.

    This is for streaming a file, or for writing it back as it was. To read one, call `decode`.
    """
    codec = json.detect_encoding(data)
    mark = data[: len("".encode(codec))]  # a codec that reads a mark also writes one, of the same length
    if len(mark) in (2, 4):
        # Python's `utf-16` and `utf-32` write in the machine's byte order, so name the file's own.
        return mark, codec + ("-le" if mark.startswith(codecs.BOM_UTF16_LE) else "-be")
    return mark, "utf-8"


def is_binary(data: bytes) -> bool:
    """Apply git's test for binary data, a NUL in the first 8,000 bytes, unless a mark says UTF-16 or -32."""
    return b"\0" in data[:8000] and encoding_of(data)[1] == "utf-8"


def decode(data: bytes) -> str:
    """Return the text of a file, without its byte order mark and with `\\n` line ends."""
    if is_binary(data):
        raise Unreadable("it is not text, or it is UTF-16 with no byte order mark", _SAVE_AS_UTF8)
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(error.encoding).count("\n") + 1
        name = error.encoding.upper().removesuffix("-LE").removesuffix("-BE")
        raise Unreadable(f"it is not valid {name}", _SAVE_AS_UTF8, line) from None
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def canonical(data: bytes) -> bytes:
    """Return the canonical form of a text. Invalid bytes and binary data are left as they are."""
    if is_binary(data):
        return data
    mark, encoding = encoding_of(data)
    body = data[len(mark) :]
    if encoding != "utf-8":
        try:
            body = body.decode(encoding).encode()
        except UnicodeError:
            return data
    return _with_lf(body)


def canonical_chunks(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Yield `canonical` of a file that is read in chunks.

    The first chunk must have at least 8,000 bytes or be the whole file, so that binary data is recognised.
    """
    chunks = iter(chunks)
    first, second = next(chunks, b""), next(chunks, None)
    if second is None:
        yield canonical(first)
        return
    if is_binary(first):
        yield from chain((first, second), chunks)
        return
    mark, encoding = encoding_of(first)
    chunks = chain((first[len(mark) :], second), chunks)
    if encoding != "utf-8":
        chunks = map(str.encode, codecs.iterdecode(chunks, encoding, "backslashreplace"))
    pending = b""
    for chunk in chunks:
        chunk = pending + chunk
        pending = b"\r" if chunk.endswith(b"\r") else b""  # perhaps half of a line end
        yield _with_lf(chunk.removesuffix(pending))
    yield _with_lf(pending)


def each_line(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Yield the lines of the canonical text, as splitting it at each line end would give them."""
    unfinished = []
    for chunk in canonical_chunks(chunks):
        first, *others = chunk.split(b"\n")
        unfinished.append(first)
        if others:
            first, unfinished = b"".join(unfinished), [others.pop()]
            yield first
            yield from others
    last, unfinished = b"".join(unfinished), []
    yield last


def _with_lf(text: bytes) -> bytes:
    return text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text


def encode_like(text: bytes, model: bytes) -> bytes:
    """Reverse `canonical`: return `text` with the mark, the encoding and the line ends of `model`."""
    if is_binary(model):
        return text
    mark, encoding = encoding_of(model)
    sample = model if encoding == "utf-8" else model.decode(encoding, "replace").encode()
    if b"\r" in sample:
        text = text.replace(b"\n", b"\r\n" if b"\n" in sample else b"\r")
    if encoding == "utf-8":
        return mark + text
    try:
        return mark + text.decode().encode(encoding)
    except UnicodeError:
        return text


def to_bytes(text: str) -> bytes:
    """Encode as UTF-8, restoring any invalid bytes that `to_text` let through."""
    return text.encode("utf-8", "surrogateescape")


def to_text(name: bytes) -> str:
    """Decode UTF-8 whatever the locale, as git stores paths. Invalid bytes survive a round trip."""
    return name.decode("utf-8", "surrogateescape")
