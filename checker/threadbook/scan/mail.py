"""The parts of a mail message that cannot be read as they stand."""

import codecs
import email
from collections.abc import Iterator
from contextlib import suppress
from email.errors import HeaderParseError
from email.header import decode_header, make_header
from functools import partial
from typing import IO

from threadbook.scan.markup import html_text


def messages_in(file: IO[bytes], limit: int) -> Iterator[tuple[str, bytes]]:
    """A title and the bytes of each message in an mbox, or of a single one. Each ends soon after `limit`."""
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


def encoded_parts(data: bytes) -> Iterator[tuple[str, bytes]]:
    """A name and the content of each part in base64, quoted-printable or HTML, and of an encoded subject."""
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
    try:
        return str(make_header(decode_header(header)))
    except (HeaderParseError, LookupError, ValueError):
        return header
