"""Reading the files of the folder that is imported."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from threadbook.base.errors import ThreadbookError, Unreadable
from threadbook.base.text import decode, to_text
from threadbook.book.dates import locate_date
from threadbook.book.kinds import Kind
from threadbook.book.snapshot import Folder, on_disk
from threadbook.extras.importers.files import HIDDEN, folder_reason, is_page, relative_path
from threadbook.extras.importers.links import html_targets, is_picture
from threadbook.extras.importers.pages import SourcePage
from threadbook.extras.importers.sessions import is_export, is_session
from threadbook.git.repository import Repository

MAX_FILES = 5000
MAX_BYTES = 200 << 20
MAX_PAGE_BYTES = 2 << 20
MAX_FILE_BYTES = 25 << 20

_NARROW_HINT = "Name a folder further down, or leave some files out with `--exclude PATTERN`."


@dataclass
class NotesSource:
    """The files to import, by their path from the imported folder, with forward slashes."""

    label: str  # the folder's name in commits and messages, never its location on this machine
    files: dict[str, bytes]
    left_out: dict[str, str] = field(default_factory=dict)  # the reason, by path
    day_first: bool | None = None  # how to read 03/04/2026, if the user has said
    kinds: Mapping[str, Kind] = field(default_factory=dict)  # what the names of files and folders mean

    @cached_property
    def pages(self) -> list[SourcePage]:
        return [self.parse_page(path) for path in sorted(self.files) if is_page(path)]

    @cached_property
    def journal_folders(self) -> set[tuple[str, ...]]:
        """The folders in which several pages, and at least half, have a name that starts with a date.

        A folder in which a page speaks of superseding is left out, since it holds versions of documents.
        """
        by_folder = defaultdict(list)
        for page in self.pages:
            by_folder[tuple(page.folders)].append(page)
        found = set()
        for folder, pages in by_folder.items():
            dated = [page for page in pages if (date := locate_date(page.dated_name)) and not date.start]
            has_versions = any(re.search("(?i)super[sc]ede", page.text) for page in dated)
            if len(dated) > 1 and 2 * len(dated) >= len(pages) and not has_versions:
                found.add(folder)
        return found

    def parse_page(self, path: str) -> SourcePage:
        try:
            return SourcePage(path, decode(self.files[path]), self.day_first)
        except Unreadable as error:
            where = f"{self.label}/{path}" + (f":{error.line}" if error.line else "")
            hint = f"{error.hint} Or leave it out with `--exclude`."
            raise ThreadbookError(f"{where}: {error.message}", hint) from None


def read_source(folder: Path, label: str, paths: list[str], *, is_one_file: bool) -> NotesSource:
    """Read these files of a folder, noting those that are left out and why."""
    left_out = {} if is_one_file else {path: reason for path in paths if (reason := folder_reason(path))}
    paths = [path for path in paths if path not in left_out]
    ignored = set() if is_one_file else _ignored(folder, paths)
    exported = _chat_export_files(folder, paths)
    files: dict[str, bytes] = {}
    total = 0
    for path in sorted(paths, key=lambda path: not is_page(path)):
        location = on_disk(folder, path)
        if path in exported:
            left_out[path] = "a conversation, or part of a chat export: import that by itself"
        elif path in ignored:
            left_out[path] = "git ignores it"
        elif not location.is_file() or not location.resolve().is_relative_to(folder):
            left_out[path] = "not a file, or a link out of the folder"
        else:
            try:
                files[path] = _read_file(location, path)
            except Unreadable as error:
                left_out[path] = f"{error.message}. {error.hint}".removesuffix(".")
            except OSError as error:
                left_out[path] = f"it cannot be read: {error.strerror}"
            total += len(files.get(path, b""))
            if path in files and (total > MAX_BYTES or len(files) > MAX_FILES):
                limits = f"more than {MAX_FILES:,} files or {MAX_BYTES >> 20} MiB"
                if is_page(path) or path.endswith(".docx"):
                    raise ThreadbookError(f"{label} holds {limits}", _NARROW_HINT)
                others = [other for other in paths if not is_page(other) and other not in left_out]
                left_out |= dict.fromkeys(others, f"not a note, and with these there would be {limits}")
                files = {other: data for other, data in files.items() if is_page(other)}
                break
    return NotesSource(label, files, left_out)


def _read_file(location: Path, path: str) -> bytes:
    """Return a file's bytes. Raise `Unreadable` if it is too large, or is a note that is not text."""
    limit = MAX_PAGE_BYTES if is_page(path) else MAX_BYTES if path.endswith(".docx") else MAX_FILE_BYTES
    if location.stat().st_size > limit:
        raise Unreadable(f"it is larger than {limit >> 20} MiB", "Make it smaller, and import again.")
    data = location.read_bytes()
    if is_page(path):
        decode(data)
    return data


def _chat_export_files(folder: Path, paths: list[str]) -> set[str]:
    """Return each session and export, and the HTML copies and attachments of an unpacked export."""
    found = {path for path in paths if is_session(on_disk(folder, path))}
    for export in (path for path in paths if is_export(on_disk(folder, path))):
        found.add(export)
        if export.lower().endswith(".zip"):
            continue
        if export_folder := export.rpartition("/")[0]:
            found.update(path for path in paths if path.startswith(f"{export_folder}/") and not is_page(path))
        else:  # pictures in the top folder may belong to the notes
            found.update(path for path in paths if "/" not in path and path.endswith((".json", ".html")))
    return found


def add_pictures(source: NotesSource, folder: Path, project: Path, excluded: Collection[Path]) -> None:
    """Add to the source the pictures that its notes embed from elsewhere in their project."""
    for page in source.pages:
        for target in (*(link.target for link in page.document.links), *html_targets(page.text)):
            name = unquote(re.split("[#?]", target)[0])
            if not is_picture(name) or "\0" in name:
                continue
            base = project if name.startswith("/") else on_disk(folder, page.path).parent
            location = Path(os.path.normpath(on_disk(base, name.lstrip("/"))))
            if not os.path.isfile(location) or not location.resolve().is_relative_to(project):  # noqa: PTH113
                continue
            path = relative_path(location, folder)
            is_wanted = source.left_out.get(path, HIDDEN) == HIDDEN and location not in excluded
            if is_wanted and path not in source.files:
                if location.stat().st_size + sum(map(len, source.files.values())) > MAX_BYTES:
                    raise ThreadbookError(
                        f"{source.label} and its pictures exceed {MAX_BYTES >> 20} MiB", _NARROW_HINT
                    )
                source.files[path] = location.read_bytes()
                source.left_out.pop(path, None)


def _ignored(folder: Path, paths: list[str]) -> set[str]:
    """Return the paths that git ignores. If that is all the notes, only the folder's .gitignore counts."""
    if repository := Repository.find(folder):
        base = to_text(os.fsencode(folder.relative_to(repository.top).as_posix()))
        listed = repository.names("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", base)
        ignored = {path.removeprefix(base + "/") for path in listed}
        if any(is_page(path) and path not in ignored for path in paths):
            return ignored
    if not (folder / ".gitignore").is_file():
        return set()
    ignored = set(paths).difference(Folder(folder).paths())
    return ignored if any(is_page(path) and path not in ignored for path in paths) else set()
