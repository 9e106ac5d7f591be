"""Telling transcripts from notes, and finding the transcript files under a path."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from threadbook.base.errors import ThreadbookError, Unreadable
from threadbook.book.snapshot import on_disk
from threadbook.extras.importers.files import TEXT_SUFFIXES, exclusions, walk
from threadbook.extras.transcripts.reader import EXPORTS, format_of
from threadbook.extras.transcripts.store import is_page
from threadbook.extras.transcripts.streams import DATA_SUFFIXES

_EXPORT = re.compile(r"conversations(-\d+)?\.json", re.IGNORECASE)
_NOT_SESSIONS = (".git", "node_modules", "subagents")
_BESIDE_SESSIONS = ("memory", "tool-results", "tool-outputs", "plans")  # clients' own text files


def holds_transcripts(path: Path) -> bool:
    """Return whether `path` is a transcript file, an unpacked export, or a folder of sessions only."""
    if not path.is_dir():
        return (
            path.is_file()
            and path.suffix.lower() not in (*TEXT_SUFFIXES, ".docx")
            and (_is_data(path) or bool(_transcript_format(path)))
        )
    if any(_EXPORT.fullmatch(entry.name) for entry in path.iterdir()):
        return True
    if any(
        file.suffix.lower() in TEXT_SUFFIXES and not is_page(file)
        for file in _session_files(path, _BESIDE_SESSIONS)
    ):
        return False
    return any(_is_data(file) and _transcript_format(file) for file in _session_files(path))


def is_export(path: Path) -> bool:
    """Return whether `path` is an account's export: the archive, or the conversations file from it."""
    return path.suffix.lower() in (".zip", ".json") and path.is_file() and _transcript_format(path) in EXPORTS


def is_session(path: Path) -> bool:
    """Return whether `path` is one session of a client."""
    return path.suffix.lower() == ".jsonl" and path.is_file() and bool(_transcript_format(path))


def transcripts_in(
    path: Path, wanted_format: str | None, exclude: Sequence[str]
) -> tuple[list[Path], dict[str, str]]:
    """Return the transcript files at `path`, and why each other file is left out. Raise if there are none."""
    if path.is_file():
        return [path], {}
    if not path.is_dir():
        raise ThreadbookError(
            f"there is no file or folder {path}", "Name a session, an export, or their folder."
        )
    excluded = exclusions(exclude)
    found = []
    left_out: dict[str, str] = {}
    for name in sorted(walk(path, left_out)):
        file, folders = on_disk(path, name), name.split("/")[:-1]
        is_searched = file.is_file() and not set(folders).intersection(_NOT_SESSIONS)
        if excluded.match_file(name):
            left_out[name] = "excluded"
        elif is_searched and _is_data(file) and _is_wanted(file, wanted_format):
            found.append(file)
        elif "subagents" in folders:
            left_out[name] = "a subagent's session"
        elif "memory" in folders:
            left_out[name] = "a memory: name its folder to import it as notes"
        else:
            left_out[name] = f"not a transcript{f' of the format {wanted_format}' if wanted_format else ''}"
    if not found:
        raise ThreadbookError(f"there is no transcript to import in {path}", "Check --from and --exclude.")
    return found, left_out


def _is_wanted(file: Path, wanted_format: str | None) -> bool:
    """Return whether to import a file. One that is only named like a transcript is kept, to get a warning."""
    if found := _transcript_format(file):
        return wanted_format in (None, found)
    return ".jsonl" in file.name.lower() or file.name.lower().startswith(("conversations", "session-"))


def _is_data(path: Path) -> bool:
    return path.suffix.lower() in DATA_SUFFIXES


def _transcript_format(path: Path) -> str | None:
    try:
        return format_of(path)
    except (Unreadable, OSError):
        return None


def _session_files(top: Path, skip: Sequence[str] = ()) -> Iterator[Path]:
    for folder, folders, names in os.walk(top):
        folders[:] = sorted(name for name in folders if name not in _NOT_SESSIONS and name not in skip)
        yield from filter(Path.is_file, (Path(folder, name) for name in sorted(names)))
