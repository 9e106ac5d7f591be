"""What a harvest reads: a client's session, an export, or any text, cut into passages."""

import hashlib
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from threadbook.base.errors import ThreadbookError, Unreadable
from threadbook.base.text import decode
from threadbook.extras.inbox.privacy import hidden
from threadbook.extras.transcripts.reader import format_of, messages
from threadbook.extras.transcripts.streams import Warn

MAX_TEXT_BYTES = 16 << 20
LEAST_QUOTE = 10  # letters and digits; a Chinese or Japanese one counts twice

_DATA = (".jsonl", ".ndjson", ".json", ".zst", ".zip")
_TEXT = (".md", ".markdown", ".txt")
_QUOTED = re.compile(r"(?m)^ {0,3}(?:> ?)+")
_CONTROL = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_UNSAID = frozenset("*_`\\'’‘ʼ\"“”„«»\u00ad\u200b")


class Passage(NamedTuple):
    speaker: str  # empty in plain text
    text: str  # with no credential in it

    @property
    def mark(self) -> str:
        return hashlib.sha256(ascii(tuple(self)).encode()).hexdigest()[:16]


def files_at(path: Path) -> list[Path]:
    if path.is_dir():
        found = (it for it in path.rglob("*") if it.suffix.lower() in (*_DATA, *_TEXT) and it.is_file())
        return sorted(it for it in found if it.stem.lower() != "readme")
    if not path.is_file():
        raise ThreadbookError(
            f"there is no file {path}", "Name a session, an export, a text, or their folder."
        )
    return [path]


def passages_in(path: Path, warn: Warn) -> Iterator[Passage]:
    """What people and the assistant said. Tools' calls and output are not read."""
    try:
        if path.suffix.lower() in _DATA or (path.suffix.lower() not in _TEXT and format_of(path)):
            for message in messages(path, warn=lambda fault: warn(f"{path.name}: {fault}")):
                if message.role != "tool":
                    yield Passage(message.role, cleaned(message.text))
        else:
            with path.open("rb") as file:
                yield passage_of(file.read(MAX_TEXT_BYTES + 1))
    except Unreadable as error:
        raise ThreadbookError(f"{path}: {error.message}", error.hint) from None


def passage_of(data: bytes) -> Passage:
    """Imported transcripts and chunks of a chat keep each message as a quotation."""
    if len(data) > MAX_TEXT_BYTES:
        raise Unreadable(f"a text may have {MAX_TEXT_BYTES:,} bytes, and this has more", "Split it.")
    return Passage("", _QUOTED.sub("", cleaned(decode(data))))


def cleaned(text: str) -> str:
    return hidden(_CONTROL.sub("", text.replace("\r\n", "\n").replace("\r", "\n")))


def find_quote(quote: str, text: str) -> str | None:
    """The words as `text` has them, whatever their case, spacing, emphasis or style of quotes."""
    sought = "".join(map(_plain, quote.strip().strip(".…")))
    if sum(1 + (letter > "\u2e7f") for letter in sought if letter.isalnum()) < LEAST_QUOTE:
        return None
    letters = list(map(_plain, text))
    if (start := "".join(letters).find(sought)) < 0:
        return None
    offsets = [at for at, plain in enumerate(letters) for _ in plain]
    end = offsets[start + len(sought) - 1] + 1
    return text[offsets[start] : end + (text[end : end + 1] == ".")]


def _plain(letter: str) -> str:
    if letter.isspace() or letter in _UNSAID:
        return ""
    return "-" if letter in "‐‑–—" else unicodedata.normalize("NFKD", letter).casefold()
