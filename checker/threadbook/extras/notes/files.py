"""Changing a note that people and several agents write at once."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

from threadbook.base.errors import ThreadbookError, Unreadable
from threadbook.base.files import replace_file
from threadbook.base.lock import holding
from threadbook.base.markdown.splice import Splice
from threadbook.base.text import decode

MAX_NOTE_BYTES = 1 << 20
LOCK_SECONDS = 60


def locked(folder: Path) -> AbstractContextManager[None]:
    return holding(folder / ".lock", LOCK_SECONDS, f"another command is writing in {folder}", "Try again.")


def read_note(file: Path) -> str:
    try:
        return decode(file.read_bytes())
    except Unreadable as error:
        raise ThreadbookError(f"{file}: {error.message}", error.hint) from None


def change(file: Path, start: str, edit: Callable[[Splice], None]) -> None:
    """`start` is the text of a new file. One that is there keeps its encoding and line ends."""
    if file.is_file():
        read_note(file)
    splice = Splice(file.read_bytes() if file.is_file() else start.encode(errors="replace"))
    edit(splice)
    replace_file(file, splice.data)


def note_lines(text: str) -> list[str]:
    data = text.encode(errors="replace")
    if not text.strip():
        raise ThreadbookError("the note is empty", "Give it some words.")
    if len(data) > MAX_NOTE_BYTES:
        raise ThreadbookError(f"a note may have {MAX_NOTE_BYTES:,} bytes, and this has more", "Split it.")
    return data.decode().replace("\0", "").replace("\r\n", "\n").replace("\r", "\n").strip("\n").split("\n")
