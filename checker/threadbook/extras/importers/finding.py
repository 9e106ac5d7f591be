"""Telling transcripts from notes, and finding them in a folder."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from threadbook.base.errors import ThreadbookError, Unreadable
from threadbook.extras.transcripts.reader import EXPORTS, format_of
from threadbook.extras.transcripts.store import is_page

_DATA = (".jsonl", ".ndjson", ".json", ".zst", ".zip")
_NOTES = (".md", ".markdown", ".mdx", ".mdc", ".txt")
_EXPORT = re.compile(r"conversations(-\d+)?\.json", re.IGNORECASE)
_NOT_SESSIONS = (".git", "node_modules", "subagents")
_BESIDE_SESSIONS = ("memory", "tool-results", "tool-outputs", "plans")  # where clients keep text of their own


def holds_transcripts(path: Path) -> bool:
    """A file of data, an unpacked export, or a folder with sessions and no notes."""
    if not path.is_dir():
        return (
            path.is_file() and path.suffix.lower() not in _NOTES and (_is_data(path) or bool(_format(path)))
        )
    if any(_EXPORT.fullmatch(it.name) for it in path.iterdir()):
        return True
    if any(it.suffix.lower() in _NOTES and not is_page(it) for it in _files(path, _BESIDE_SESSIONS)):
        return False
    return any(_is_data(it) and _format(it) for it in _files(path))


def is_export(path: Path) -> bool:
    """Whether this is an account's conversations: the export's archive, or that file from it."""
    return path.suffix.lower() in (".zip", ".json") and path.is_file() and _format(path) in EXPORTS


def transcripts_in(path: Path, wanted: str | None, exclude: Sequence[str]) -> list[Path]:
    from pathspec import GitIgnoreSpec

    if path.is_file():
        return [path]
    if not path.is_dir():
        raise ThreadbookError(
            f"there is no file or folder {path}", "Name a session, an export, or their folder."
        )
    left_out = GitIgnoreSpec.from_lines(exclude)
    found = [
        file
        for file in _files(path)
        if _is_data(file) and not left_out.match_file(file.relative_to(path)) and _is_wanted(file, wanted)
    ]
    if not found:
        raise ThreadbookError(f"there is no transcript to import in {path}", "Check --from and --exclude.")
    return found


def _is_wanted(file: Path, wanted: str | None) -> bool:
    """One that is named like a transcript and has no known format is kept, so that it gets its warning."""
    if found := _format(file):
        return wanted in (None, found)
    return ".jsonl" in file.name.lower() or file.name.lower().startswith(("conversations", "session-"))


def _is_data(path: Path) -> bool:
    return path.suffix.lower() in _DATA


def _format(path: Path) -> str | None:
    try:
        return format_of(path)
    except (Unreadable, OSError):
        return None


def _files(top: Path, skip: Sequence[str] = ()) -> Iterator[Path]:
    for folder, folders, names in os.walk(top):
        folders[:] = sorted(it for it in folders if it not in _NOT_SESSIONS and it not in skip)
        yield from filter(Path.is_file, (Path(folder, name) for name in sorted(names)))
