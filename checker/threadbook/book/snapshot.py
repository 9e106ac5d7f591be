"""The files of a repository or a folder at one moment."""

import os
import posixpath
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cached_property
from hashlib import sha1
from itertools import filterfalse
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

from threadbook.base.errors import Unreadable
from threadbook.base.text import to_bytes, to_text

MAX_LINKS = 16

Mode = Literal["file", "link", "submodule"]

# Given a folder with its final slash, says whether anything below it is wanted.
FolderTest = Callable[[str], bool]

CHUNK = 1 << 20


class File(NamedTuple):
    """A file's type and content id, as git records them."""

    mode: Mode
    blob: str  # equal ids mean equal content


class Change(NamedTuple):
    """A file before and after. None means that it does not exist."""

    old: File | None
    new: File | None


class Snapshot(Protocol):
    """A read-only set of files. Paths are relative to the repository's root, with forward slashes."""

    def paths(self, within: FolderTest | None = None) -> Collection[str]:
        """Return all paths. With `within`, the contents of the folders that fail it may be left out."""

    def stat(self, path: str) -> File | None: ...

    def size(self, path: str) -> int: ...

    def read(self, path: str) -> bytes:
        """Return the file's bytes or, for a symlink, its target."""


class Comparable:
    """A snapshot that can quickly list the paths in which it may differ from certain others."""

    def differing(self, other: Snapshot) -> Collection[str] | None:
        """Return the paths that may differ in `other`, or None if all must be compared."""
        raise NotImplementedError


class Chunked:
    """A snapshot that can read a large file in chunks."""

    def chunks(self, path: str) -> Iterable[bytes]:
        raise NotImplementedError


class Hashing:
    """A snapshot that must hash some files to know their ids, which is faster for many at once."""

    def prepare(self, paths: Iterable[str]) -> None:
        raise NotImplementedError


def files_at(snapshot: Snapshot, paths: Collection[str]) -> dict[str, File]:
    """Return the file at each of these paths that has one."""
    if isinstance(snapshot, Hashing):
        snapshot.prepare(paths)
    return {path: file for path in paths if (file := snapshot.stat(path))}


def chunks_of(snapshot: Snapshot, path: str) -> Iterable[bytes]:
    """Return a file's bytes in chunks, for a file that may not fit in memory."""
    return snapshot.chunks(path) if isinstance(snapshot, Chunked) else (snapshot.read(path),)


class Overlay(Chunked):
    """Another snapshot with some files replaced or added, or deleted where their content is None."""

    def __init__(self, under: Snapshot, files: Mapping[str, bytes | None]) -> None:
        self.under = under
        self.files = files

    def paths(self, within: FolderTest | None = None) -> Collection[str]:
        deleted = {path for path, data in self.files.items() if data is None}
        return {*self.under.paths(within), *self.files} - deleted

    def stat(self, path: str) -> File | None:
        if path not in self.files:
            return self.under.stat(path)
        data = self.files[path]
        return None if data is None else File("file", content_id(data))

    def size(self, path: str) -> int:
        return len(self.read(path)) if path in self.files else self.under.size(path)

    def read(self, path: str) -> bytes:
        return self.files[path] or b"" if path in self.files else self.under.read(path)

    def chunks(self, path: str) -> Iterable[bytes]:
        return (self.read(path),) if path in self.files else chunks_of(self.under, path)


class MixedSnapshot(Chunked):
    """A snapshot that takes the `chosen` paths from `over`, and all others from `under`."""

    def __init__(self, under: Snapshot | None, over: Snapshot, chosen: Collection[str]) -> None:
        self.under = under
        self.over = over
        self.chosen = chosen

    def paths(self, within: FolderTest | None = None) -> Collection[str]:
        kept = set(self.under.paths(within) if self.under else ()).difference(self.chosen)
        return kept | {path for path in self.chosen if self.over.stat(path)}

    def stat(self, path: str) -> File | None:
        return self._source_of(path).stat(path) if self.under or path in self.chosen else None

    def size(self, path: str) -> int:
        return self._source_of(path).size(path)

    def read(self, path: str) -> bytes:
        return self._source_of(path).read(path)

    def chunks(self, path: str) -> Iterable[bytes]:
        return chunks_of(self._source_of(path), path)

    def _source_of(self, path: str) -> Snapshot:
        return self.under if self.under and path not in self.chosen else self.over


def content_id(data: bytes) -> str:
    """Return the id that a SHA-1 repository gives to a blob with these bytes."""
    return sha1(b"blob %d\0" % len(data) + data, usedforsecurity=False).hexdigest()


def on_disk(top: Path, path: str) -> Path:
    """Return the location of a snapshot's path under the folder `top`, whatever the locale."""
    return top / os.fsdecode(to_bytes(path))


def join(folder: str, relative: str) -> str | None:
    """Resolve `relative` against `folder`. Return None if the result is outside the repository."""
    relative = relative.replace("\\", "/")
    if relative.startswith(("/", "~")) or relative[1:3] == ":/":
        return None
    path = posixpath.normpath(posixpath.join(folder, relative))
    return None if path == ".." or path.startswith("../") else path


def stored_spelling(snapshot: Snapshot, path: str | None) -> str | None:
    """Return the path in the Unicode normalization (NFC or NFD) in which the snapshot has it."""
    if path is None or path.isascii():
        return path
    forms = (path, unicodedata.normalize("NFC", path), unicodedata.normalize("NFD", path))
    return next(filter(snapshot.stat, forms), path)


def stem(path: str) -> str:
    """Return a file's name without `.md` or `.markdown`."""
    name = path.rpartition("/")[2]
    bare, dot, ending = name.rpartition(".")
    return bare if dot and ending.lower() in ("md", "markdown") else name


def follow_symlinks(snapshot: Snapshot, path: str) -> str:
    """Return the regular file that `path` is or links to. Raise `Unreadable` if the snapshot has none."""
    hint = "Replace the link with the file itself."
    for _ in range(MAX_LINKS):
        file = snapshot.stat(path)
        if file is None:
            raise Unreadable("it is a symlink to a file that git does not have", hint)
        if file.mode == "file":
            return path
        if file.mode == "submodule":
            raise Unreadable("it is a repository of its own", "Move its files into this repository.")
        target = join(posixpath.dirname(path), to_text(snapshot.read(path)))
        if target is None:
            raise Unreadable("it is a symlink out of the repository", hint)
        path = target
    raise Unreadable("it is a symlink that leads round in a circle", hint)


def paths_to_compare(old: Snapshot | None, new: Snapshot) -> Collection[str]:
    """Return the paths at which two snapshots may differ, without listing the others if that is possible."""
    if new is old:
        return ()
    if isinstance(new, Overlay):
        return {*paths_to_compare(old, new.under), *new.files}
    if isinstance(new, MixedSnapshot) and new.under:
        return {*paths_to_compare(old, new.under), *new.chosen}
    paths = old.differing(new) if isinstance(old, Comparable) else None
    return {*(old.paths() if old else ()), *new.paths()} if paths is None else paths


def compare(old: Snapshot | None, new: Snapshot, wanted: Callable[[str], bool]) -> dict[str, Change]:
    """Return the changes between two snapshots, for the paths that `wanted` accepts."""
    changes = {}
    for path in sorted(filter(wanted, paths_to_compare(old, new))):
        change = Change(old.stat(path) if old else None, new.stat(path))
        if change.old != change.new:
            changes[path] = change
    return changes


def read_from_disk(location: Path) -> bytes:
    """Return a file's bytes or a symlink's target, as git would store them."""
    try:
        return os.fsencode(location.readlink()) if location.is_symlink() else location.read_bytes()
    except OSError as error:
        raise _unreadable(error) from None


def chunks_from_disk(location: Path) -> Iterator[bytes]:
    if location.is_symlink():
        yield read_from_disk(location)
        return
    try:
        with location.open("rb") as file:
            while chunk := file.read(CHUNK):
                yield chunk
    except OSError as error:
        raise _unreadable(error) from None


def _unreadable(error: OSError) -> Unreadable:
    return Unreadable(f"it cannot be read: {error.strerror}", "Check its permissions.")


class Folder(Chunked):
    """The files of a folder that is not a repository, except those that its top `.gitignore` names."""

    def __init__(self, top: Path) -> None:
        self.top = top
        self._files: dict[str, File] = {}
        self._listings: dict[str, frozenset[str]] = {}

    @cached_property
    def _is_ignored(self) -> Callable[[str], bool]:
        from pathspec import GitIgnoreSpec  # slow to import, and needed only without git

        listed = self.top / ".gitignore"
        lines = to_text(read_from_disk(listed)).splitlines() if listed.is_file() else []
        try:
            ignored = GitIgnoreSpec.from_lines([".git", *lines], backend="simple")
        except ValueError:  # git skips a malformed pattern; here more files are checked instead
            ignored = GitIgnoreSpec.from_lines([".git"], backend="simple")
        return ignored.match_file

    def _listing(self, folder: str) -> frozenset[str]:
        """Return the paths of the files and the folders in a folder. A folder's ends in a slash."""
        if folder not in self._listings:
            found = [
                folder + to_text(os.fsencode(entry.name)) + "/" * entry.is_dir(follow_symlinks=False)
                for entry in os.scandir(on_disk(self.top, folder))
                if entry.is_symlink() or entry.is_file() or entry.is_dir()
            ]
            self._listings[folder] = frozenset(filterfalse(self._is_ignored, found))
        return self._listings[folder]

    def paths(self, within: FolderTest | None = None) -> Collection[str]:
        found, folders = set(), [""]
        for folder in folders:
            for path in self._listing(folder):
                if not path.endswith("/"):
                    found.add(path)
                elif within is None or within(path):
                    folders.append(path)
        return found

    def stat(self, path: str) -> File | None:
        ends = [index + 1 for index, char in enumerate(path) if char == "/"]
        steps = zip((0, *ends), (*ends, len(path)), strict=True)
        if path.endswith("/") or not all(path[:end] in self._listing(path[:start]) for start, end in steps):
            return None
        if path not in self._files:
            digest = sha1(b"blob %d\0" % self.size(path), usedforsecurity=False)
            for chunk in self.chunks(path):
                digest.update(chunk)
            is_link = on_disk(self.top, path).is_symlink()
            self._files[path] = File("link" if is_link else "file", digest.hexdigest())
        return self._files[path]

    def size(self, path: str) -> int:
        return on_disk(self.top, path).lstat().st_size

    def read(self, path: str) -> bytes:
        return read_from_disk(on_disk(self.top, path))

    def chunks(self, path: str) -> Iterator[bytes]:
        return chunks_from_disk(on_disk(self.top, path))
