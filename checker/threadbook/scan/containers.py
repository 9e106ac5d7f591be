"""Opening archives, office documents and mail, which are recognised by their content.

Most books have none, so each library for reading them is imported only when it is needed.
"""

import codecs
import io
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain
from typing import IO, NamedTuple

from threadbook.base.patterns import lazy_pattern
from threadbook.base.text import canonical, is_binary

MAX_BYTES = 256 << 20  # of one container, and of all that is unpacked from one file
MAX_MEMBERS = 10_000
MAX_DEPTH = 5
MAX_XML_BYTES = 64 << 20  # of the office documents in one file together, with repeats written out
MAX_MESSAGE_BYTES = 40 << 20

_CHUNK = 1 << 20
_DAMAGED = "is damaged or encrypted"
_UNREADABLE = (
    (lazy_pattern(rb"\s*%PDF-\d"), "is a PDF"),
    (
        lazy_pattern(rb"(?s)\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\0|MM\0\*|....ftyp(?:hei|avif)"),
        "is an image",
    ),
    (lazy_pattern(rb"\xd0\xcf\x11\xe0"), "is an encrypted or old binary Office file"),
    (
        lazy_pattern(rb"BZh\d1AY&SY|\xfd7zXZ|7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|\x04\x22\x4d\x18"),
        "has another compression than zip or gzip",
    ),
    (lazy_pattern(rb"-----BEGIN (?:PGP MESSAGE|AGE ENCRYPTED)|age-encryption\.org/"), "is encrypted"),
)
_OFFICE_NAMESPACES = (b"//schemas.openxmlformats.org/", b"//purl.oclc.org/ooxml/", b":tc:opendocument:xmlns:")
_XML = lazy_pattern(rb"\s*<(?:\?xml|[\w:.-]+\s+xmlns)")
_MAILBOX = lazy_pattern(rb"From \S[^\n]*\n[\w-]+:")
_MAIL = lazy_pattern(
    rb"\n*+(?:[\w.-]++:[^\n]*+\n(?:[ \t][^\n]*+\n)*+)*?"
    rb"(?i:mime-version|content-type|content-transfer-encoding):"
)
# Programs add these by themselves, so they are skipped without a report.
_PROGRAM_FILES = lazy_pattern(
    rb"(?:^|/)(?:docProps/thumbnail\.|Thumbnails/|printerSettings/|word/fonts/|layout-cache$|__MACOSX/"
    rb"|\.DS_Store$|\._)"
)


class Skipped(NamedTuple):
    """A file that was not read. `name` is empty for the outermost file, and `reason` is like `is a PDF`."""

    name: str
    reason: str


def read_texts(chunks: Iterable[bytes], visit: Callable[[str, Iterable[bytes]], None]) -> list[Skipped]:
    """Call `visit` with the name and the text of each file inside this one, and return what was skipped.

    A name includes its containers: `old.zip/plan.docx/word/document.xml`. The last call is for the file
    itself, with an empty name.
    """
    reader = _ContainerReader(visit)
    reader.read("", chunks, 0)
    return list(dict.fromkeys(reader.skipped))


class _PastLimitError(Exception):
    """A limit was passed. The message is the reason for skipping the rest of the file."""


class _ContainerReader:
    """Reads one file. The limits apply to everything inside it together."""

    def __init__(self, visit: Callable[[str, Iterable[bytes]], None]) -> None:
        self._visit = visit
        self.skipped: list[Skipped] = []
        self._bytes = self._xml_bytes = self._members = 0
        self._shared_strings: list[str] = []  # of the workbook that is being read

    def read(self, name: str, chunks: Iterable[bytes], depth: int) -> None:
        rest = iter(chunks)
        first = next(rest, b"")
        chunks = chain((first,), rest)
        label = name or ("the compressed text" if depth else "")
        opening = first[:65_536]
        text = canonical(opening)
        if _is_office_xml(text):
            self._office_xml(label, chunks)
        elif (unpack := self._unpacker(opening, text)) is None:
            reason = _skip_reason(opening)
            if reason and not _PROGRAM_FILES.search(name.encode(errors="replace")):
                self.skipped.append(Skipped(name, reason))
            self._visit(label, chunks)
        elif depth == MAX_DEPTH:
            self.skipped.append(Skipped(name, f"is past the limit of {MAX_DEPTH} archives within each other"))
            self._visit(label, chunks)
        else:
            with _seekable_copy(chunks, MAX_BYTES) as copy:
                if copy.tell() > MAX_BYTES:
                    self.skipped.append(Skipped(name, f"is past the limit of {MAX_BYTES >> 20} MiB"))
                else:
                    copy.seek(0)
                    with self._skipping_on_error(name):
                        unpack(name, copy, depth + 1)
                self._visit(label, chain(_from_start(copy), chunks))

    def _unpacker(self, opening: bytes, text: bytes) -> Callable[[str, IO[bytes], int], None] | None:
        """Return the method that opens a container with these first bytes, or None for any other file."""
        if opening.startswith((b"PK\3\4", b"PK\5\6", b"PK\7\x08PK")):
            return self._zip
        if opening.startswith(b"\x1f\x8b\x08"):
            return self._gzip
        if opening.startswith((b"ustar\0", b"ustar  \0"), 257):
            return self._tar
        first_word = text[:200].lstrip(b"\n").partition(b" ")[0]
        if (first_word == b"From" and _MAILBOX.match(text)) or (b":" in first_word and _MAIL.match(text)):
            return self._mail
        return None

    @contextmanager
    def _skipping_on_error(self, name: str) -> Iterator[None]:
        try:
            yield
        except _PastLimitError as limit:
            self.skipped.append(Skipped("", str(limit)))
        except _damage_errors():
            self.skipped.append(Skipped(name, _DAMAGED))

    def _member(self, name: str, opener: Callable[[], object], depth: int) -> None:
        self._members += 1
        if self._members > MAX_MEMBERS:
            raise _PastLimitError(f"holds more than the limit of {MAX_MEMBERS:,} files")
        self._count_bytes(0)
        self.read(name, self._unpacked(name, opener), depth)

    def _count_bytes(self, more: int) -> None:
        self._bytes += more
        if self._bytes > MAX_BYTES:
            raise _PastLimitError(f"unpacks to more than the limit of {MAX_BYTES >> 20} MiB")

    def _count_xml(self, more: int) -> None:
        self._xml_bytes += more
        if self._xml_bytes > MAX_XML_BYTES:
            raise _PastLimitError(f"holds more than the limit of {MAX_XML_BYTES >> 20} MiB of XML")

    def _unpacked(self, name: str, opener: Callable[[], object]) -> Iterator[bytes]:
        """Yield a member's bytes, as far as they can be read. Its declared size is not trusted."""
        buffer = bytearray()
        with self._skipping_on_error(name):
            file = opener()
            assert isinstance(file, io.BufferedIOBase)
            while piece := file.read1(65_536):
                self._count_bytes(len(piece))
                buffer += piece
                if len(buffer) >= _CHUNK:
                    yield bytes(buffer)
                    buffer.clear()
        if buffer:
            yield bytes(buffer)

    def _zip(self, name: str, file: IO[bytes], depth: int) -> None:
        import zipfile

        # ZipFile holds its whole list of members in memory, so their headers are counted first.
        if sum(chunk.count(b"PK\1\2") for chunk in _from_start(file)) > 10 * MAX_MEMBERS:
            raise _PastLimitError(f"holds more than the limit of {MAX_MEMBERS:,} files")
        with zipfile.ZipFile(file) as archive:
            # A workbook's sheets refer to its shared strings. An embedded workbook has its own.
            members = sorted(
                archive.infolist(), key=lambda info: "sharedstrings" not in info.filename.lower()
            )
            outer_strings, self._shared_strings = self._shared_strings, []
            for member in members:
                inner = _joined(name, member.filename)
                if member.flag_bits & 1:
                    self.skipped.append(Skipped(inner, "is encrypted"))
                elif member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    # zipfile cannot limit what bzip2 or LZMA unpack in one step.
                    self.skipped.append(Skipped(inner, "has another compression than deflate"))
                elif not member.filename.endswith("/"):
                    self._member(inner, partial(archive.open, member), depth)
            self._shared_strings = outer_strings

    def _gzip(self, name: str, file: IO[bytes], depth: int) -> None:
        import gzip

        self._member(name, partial(gzip.GzipFile, fileobj=file, mode="rb"), depth)

    def _tar(self, name: str, file: IO[bytes], depth: int) -> None:
        import tarfile

        with tarfile.open(fileobj=file, mode="r:") as archive:
            for member in archive:
                opener = partial(archive.extractfile, member) if member.isfile() else io.BytesIO
                self._member(_joined(name, member.name), opener, depth)

    def _mail(self, name: str, file: IO[bytes], depth: int) -> None:
        for title, message in _messages_in(file, MAX_MESSAGE_BYTES):
            message_name = _joined(name, title)
            if len(message) > MAX_MESSAGE_BYTES:
                reason = f"is past the limit of {MAX_MESSAGE_BYTES >> 20} MiB for one message"
                self.skipped.append(Skipped(message_name, reason))
                continue
            for part, content in _encoded_parts(message):
                self._member(_joined(message_name, part), partial(io.BytesIO, content), depth)

    def _office_xml(self, name: str, chunks: Iterator[bytes]) -> None:
        """Read a part of an office document or, with no `name`, a document that is one XML file."""
        from threadbook.scan.markup import OfficeText

        with _seekable_copy(chunks, MAX_XML_BYTES - self._xml_bytes) as copy:
            document, is_whole = OfficeText(self._shared_strings, self._count_xml), False
            with self._skipping_on_error(name):
                self._count_xml(copy.tell())
                document.parse(_from_start(copy))
                is_whole = True
            self._visit(name or "the document", (document.text(),))
            # In the markup a value may be cut in two, and its first half would be a finding of its own.
            if not name or not is_whole:
                self._visit(name, chain(_from_start(copy), chunks))


def _damage_errors() -> tuple[type[Exception], ...]:
    """Return the exceptions that the standard library's readers raise on bad input."""
    import struct
    import tarfile
    import zipfile
    import zlib
    from xml.parsers.expat import ExpatError

    general = (EOFError, LookupError, OSError, OverflowError, RuntimeError, ValueError)
    return (*general, ExpatError, struct.error, tarfile.TarError, zipfile.BadZipFile, zlib.error)


@contextmanager
def _seekable_copy(chunks: Iterator[bytes], limit: int) -> Iterator[IO[bytes]]:
    """Copy the chunks into a temporary file, up to and including the one that passes the limit."""
    from tempfile import SpooledTemporaryFile

    with SpooledTemporaryFile(16 << 20) as copy:
        for chunk in chunks:
            copy.write(chunk)
            if copy.tell() > limit:
                break
        yield copy


def _from_start(file: IO[bytes]) -> Iterator[bytes]:
    file.seek(0)
    return iter(partial(file.read, _CHUNK), b"")


def _joined(outer: str, inner: str) -> str:
    return "/".join(filter(None, (outer, inner.removeprefix("./"))))


def _is_office_xml(opening: bytes) -> bool:
    is_markup = opening.lstrip().startswith(b"<")
    return (
        is_markup and any(name in opening[:8000] for name in _OFFICE_NAMESPACES) and bool(_XML.match(opening))
    )


def _skip_reason(opening: bytes) -> str | None:
    """Return why a file that starts with these bytes cannot be scanned, or None if it can."""
    binary = is_binary(opening)
    if binary or opening.lstrip().startswith((b"%PD", b"BZh", b"age")) or opening.startswith(b"-----"):
        for signature, reason in _UNREADABLE:
            if signature.match(opening):
                return reason
    if not binary:
        return None
    # The scanner searches UTF-16 with no byte order mark too, so such a file is not reported as skipped.
    is_utf16 = any(half.count(0) > 0.9 * len(half) for half in (opening[:2000:2], opening[1:2000:2]))
    return None if is_utf16 and b"\0\0\0\0" not in opening[:2000] else "is not text"


def _messages_in(file: IO[bytes], limit: int) -> Iterator[tuple[str, bytes]]:
    """Yield a title and the bytes of each message of an mbox or a single mail, cut off soon after `limit`."""
    message = bytearray(file.readline(65_536).removeprefix(codecs.BOM_UTF8).lstrip())
    is_mailbox = message.startswith(b"From ")
    number, after_blank = 1, False
    for line in iter(partial(file.readline, 65_536), b""):
        if is_mailbox and after_blank and line.startswith(b"From "):
            yield f"message {number}", bytes(message)
            message.clear()
            number += 1
        if len(message) <= limit:
            message += line
        after_blank = not line.strip()
    yield f"message {number}" if is_mailbox else "", bytes(message)


def _encoded_parts(data: bytes) -> Iterator[tuple[str, bytes]]:
    """Yield the name and content of an encoded subject, and of each encoded or HTML part."""
    import email

    from threadbook.scan.markup import html_text

    message = email.message_from_bytes(data.lstrip())
    if "=?" in (subject := str(message.get("subject", ""))):
        yield "the subject", _decoded_header(subject).encode(errors="replace")
    leaves = (part for part in message.walk() if not part.is_multipart())
    for number, part in enumerate(leaves, 1):
        is_html = part.get_content_type() == "text/html"
        encoding = str(part.get("content-transfer-encoding", "")).strip().lower()
        if encoding in ("", "7bit", "8bit") and not is_html:
            continue
        content = part.get_payload(decode=True)
        assert isinstance(content, bytes)
        if charset := part.get_content_charset():
            with suppress(LookupError, ValueError):  # the charset is unknown or wrong: keep the bytes
                content = content.decode(charset).encode()
        name = _decoded_header(part.get_filename("")) or f"part {number}"
        yield name, content
        if is_html:
            yield name, html_text(content.decode(errors="replace"))


def _decoded_header(header: str) -> str:
    from email.errors import HeaderParseError
    from email.header import decode_header, make_header

    try:
        return str(make_header(decode_header(header)))
    except (HeaderParseError, LookupError, ValueError):
        return header
