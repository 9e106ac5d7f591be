"""A snapshot of a folder that is in no git repository."""

import os
from collections.abc import Collection, Iterator
from functools import cached_property
from hashlib import sha1
from pathlib import Path

from threadbook.base.errors import Unreadable
from threadbook.book.snapshot import Chunked, File, on_disk, to_text

CHUNK = 1 << 20


def read_from_disk(location: Path) -> bytes:
    """A file's bytes or a symlink's target, as git would store them."""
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
    """Leaves out what the folder's own `.gitignore` names, as git would."""

    def __init__(self, top: Path) -> None:
        self.top = top
        self._files: dict[str, File] = {}

    @cached_property
    def _paths(self) -> frozenset[str]:
        from pathspec import GitIgnoreSpec

        listed = self.top / ".gitignore"
        lines = to_text(read_from_disk(listed)).splitlines() if listed.is_file() else []
        try:
            ignored = GitIgnoreSpec.from_lines([".git", *lines], backend="simple")
        except ValueError:  # git skips a malformed pattern; here more files are checked instead
            ignored = GitIgnoreSpec.from_lines([".git"], backend="simple")
        found = set()
        folders = [""]
        while folders:
            folder = folders.pop()
            for entry in os.scandir(on_disk(self.top, folder)):
                path = folder + to_text(os.fsencode(entry.name))
                if entry.is_dir(follow_symlinks=False):
                    if not ignored.match_file(path + "/"):
                        folders.append(path + "/")
                elif (entry.is_symlink() or entry.is_file()) and not ignored.match_file(path):
                    found.add(path)
        return frozenset(found)

    def paths(self) -> Collection[str]:
        return self._paths

    def stat(self, path: str) -> File | None:
        if path not in self._paths:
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
