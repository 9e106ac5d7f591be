"""The files of the folder that is imported, and telling transcripts from notes."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from pathspec import GitIgnoreSpec

from threadbook.base.errors import ThreadbookError, Unreadable
from threadbook.base.text import decode, to_text
from threadbook.book.snapshot import Folder, on_disk
from threadbook.extras.importers.links import html_targets, is_picture
from threadbook.extras.importers.pages import Page
from threadbook.extras.transcripts.reader import EXPORTS, format_of
from threadbook.extras.transcripts.store import is_page
from threadbook.git.repository import Repository

_DATA = (".jsonl", ".ndjson", ".json", ".zst", ".zip")
_NOTES = (".md", ".markdown", ".mdx", ".mdc", ".txt")
_EXPORT = re.compile(r"conversations(-\d+)?\.json", re.IGNORECASE)
_NOT_SESSIONS = (".git", "node_modules", "subagents")
_BESIDE_SESSIONS = ("memory", "tool-results", "tool-outputs", "plans")  # where clients keep text of their own

MAX_FILES = 5000
MAX_BYTES = 200 << 20
MAX_PAGE_BYTES = 2 << 20

MARKDOWN = (".md", ".markdown", ".mdx", ".mdc")
TEXT = (*MARKDOWN, ".txt")
_CLUTTER = frozenset({".git", ".obsidian", ".trash", ".ds_store", "thumbs.db", "node_modules", "__pycache__"})
_NARROW = "Name a folder further down, or leave some files out with `--exclude PATTERN`."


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


@dataclass
class Source:
    """Paths start at the folder, and have forward slashes."""

    label: str  # what the folder is called in commits and messages: never where it lies on this machine
    files: dict[str, bytes]
    left_out: dict[str, str] = field(default_factory=dict)  # each with its reason
    day_first: bool | None = None  # how to read 03/04/2026, if the user has said

    @cached_property
    def pages(self) -> list[Page]:
        return [self._page(path) for path in sorted(self.files) if _is_page(path)]

    def _page(self, path: str) -> Page:
        data, skip = self.files[path], "Or leave it out with `--exclude`."
        if len(data) > MAX_PAGE_BYTES:
            message = f"{self.label}/{path} has {len(data):,} bytes, and a note may have {MAX_PAGE_BYTES:,}"
            raise ThreadbookError(message, f"Split it. {skip}")
        try:
            return Page(path, decode(data), self.day_first)
        except Unreadable as error:
            where = f"{self.label}/{path}" + (f":{error.line}" if error.line else "")
            raise ThreadbookError(f"{where}: {error.message}", f"{error.hint} {skip}") from None


def _is_page(path: str) -> bool:
    return path.lower().endswith(TEXT) and not path.rpartition("/")[2].startswith(".")


def read_source(
    folder: Path, label: str, exclude: Sequence[str] = (), only: str | None = None, own: Sequence[str] = ()
) -> Source:
    """`only` names the one file of the folder that is wanted, and `own` the parts of it that are the book."""
    try:
        unwanted = GitIgnoreSpec.from_lines(exclude, backend="simple")  # re2 fails on names not in UTF-8
    except ValueError as error:
        raise ThreadbookError(f"--exclude: {error}", "Write it as a line of .gitignore.") from None
    own = () if only else own
    folders = tuple(it for it in own if it.endswith("/"))
    paths = (
        [only] if only else sorted(it for it in _walk(folder) if not (it in own or it.startswith(folders)))
    )
    ignored = set() if only else _ignored(folder, paths)
    exported = _of_chat_exports(folder, paths)
    files: dict[str, bytes] = {}
    left_out = dict.fromkeys(own, "it is the book's own")
    total = 0
    for path in paths:
        location = on_disk(folder, path)
        if unwanted.match_file(path):
            left_out[path] = "excluded"
        elif path in exported:
            left_out[path] = "it belongs to a chat export: import that by itself, and choose from it"
        elif path in ignored:
            left_out[path] = "git ignores it"
        elif not location.is_file() or not (only or location.resolve().is_relative_to(folder)):
            left_out[path] = "not a file, or a link out of the folder"
        elif location.name.startswith(".") and path.endswith(".key"):
            left_out[path] = "it looks like an encryption key"  # random bytes, which no scanner can tell
        else:
            total += location.stat().st_size
            if total > MAX_BYTES or len(files) == MAX_FILES:
                message = f"{label} holds more than {MAX_FILES:,} files or {MAX_BYTES >> 20} MiB"
                raise ThreadbookError(message, _NARROW)
            files[path] = location.read_bytes()
    return Source(label, files, left_out)


def _of_chat_exports(folder: Path, paths: list[str]) -> set[str]:
    """Each export, and what an unpacked one has beside it: the conversations as HTML, and attachments."""
    found = set()
    for export in (path for path in paths if is_export(on_disk(folder, path))):
        found.add(export)
        if export.lower().endswith(".zip"):
            continue
        if home := export.rpartition("/")[0]:
            found.update(path for path in paths if path.startswith(f"{home}/") and not _is_page(path))
        else:  # the pictures here may be the notes' own
            found.update(path for path in paths if "/" not in path and path.endswith((".json", ".html")))
    return found


def add_pictures(source: Source, folder: Path, project: Path) -> None:
    """Take along the pictures that the notes show from elsewhere in their project."""
    for page in source.pages:
        for target in (*(link.target for link in page.document.links), *html_targets(page.text)):
            name = unquote(re.split("[#?]", target)[0])
            if not is_picture(name) or "\0" in name:
                continue
            base = project if name.startswith("/") else on_disk(folder, page.path).parent
            location = Path(os.path.normpath(on_disk(base, name.lstrip("/"))))
            if not os.path.isfile(location) or not location.resolve().is_relative_to(project):  # noqa: PTH113
                continue
            path = to_text(os.fsencode(os.path.relpath(location, folder))).replace(os.sep, "/")
            if path not in source.files and path not in source.left_out:
                if location.stat().st_size + sum(map(len, source.files.values())) > MAX_BYTES:
                    raise ThreadbookError(
                        f"{source.label} and its pictures pass {MAX_BYTES >> 20} MiB", _NARROW
                    )
                source.files[path] = location.read_bytes()


def _walk(folder: Path) -> Iterator[str]:
    def fail(error: OSError) -> None:
        raise error

    for top, folders, names in os.walk(folder, onerror=fail):
        folders[:] = [name for name in folders if name.lower() not in _CLUTTER]
        for name in (*names, *(name for name in folders if Path(top, name).is_symlink())):
            if name.lower() not in _CLUTTER:
                yield to_text(os.fsencode(Path(top, name).relative_to(folder).as_posix()))


def _ignored(folder: Path, paths: list[str]) -> set[str]:
    """What the owner keeps out of git. Where that is the whole folder, only its own `.gitignore` counts."""
    if repository := Repository.find(folder):
        base = to_text(os.fsencode(folder.relative_to(repository.top).as_posix()))
        listed = repository.names("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", base)
        ignored = {path.removeprefix(base + "/") for path in listed}
        if any(_is_page(path) and path not in ignored for path in paths):
            return ignored
    if not (folder / ".gitignore").is_file():
        return set()
    ignored = set(paths).difference(Folder(folder).paths())
    return ignored if any(_is_page(path) and path not in ignored for path in paths) else set()
