"""A commit, the index and the working tree, each as a `Snapshot`."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable
from functools import cached_property
from operator import itemgetter

from threadbook.base.errors import ThreadbookError
from threadbook.base.text import to_bytes, to_text
from threadbook.book.snapshot import (
    Chunked,
    Comparable,
    File,
    FolderTest,
    Hashing,
    Mode,
    Snapshot,
    chunks_from_disk,
    content_id,
    on_disk,
    read_from_disk,
)
from threadbook.git.objects import Objects
from threadbook.git.repository import Repository

_EMPTY_BLOBS = ("e69de29bb2d1d643", "473a0f4c3be8a936")  # how they begin under SHA-1 and SHA-256
_MODES: dict[str, Mode] = {"120000": "link", "160000": "submodule"}
_new = tuple.__new__  # twice as fast as calling a named tuple

_LIST_INDEX = ("ls-files", "-z", "--stage", "-v")
_LIST_OTHERS = ("ls-files", "-z", "--others", "--exclude-standard")
_LIST_CHANGED = ("diff-files", "-z", "--name-status", "--ignore-submodules")
_LIST_STAGED = ("diff-index", "--cached", "-z", "--name-only", "--no-renames", "--ignore-submodules=none")


def staged_paths(repository: Repository, commit: str) -> list[str]:
    """Return the paths at which the index differs from a commit."""
    return repository.names(*_LIST_STAGED, commit, "--")


def start_listing(repository: Repository, *, staged: bool) -> None:
    """Have git prepare the listings for an `Index` or a `WorkingTree`, which must be the next thing read."""
    head = repository.head  # asked first, while a core is free
    for command in (_LIST_INDEX,) if staged else (_LIST_CHANGED, _LIST_OTHERS, _LIST_INDEX):
        repository.start_early(*command)
    if head:
        repository.start_early(*_LIST_STAGED, head, "--")


def file_of(mode: str, blob: str) -> File | None:
    """Return the file with this mode and blob, or None for git's mode of a missing file."""
    return None if mode == "000000" else _new(File, (_MODES.get(mode, "file"), blob))


def _file_in(row: str) -> File | None:
    """Return the file in a row of `git ls-files --stage -v`."""
    return file_of(row[2:8], row[9 : row.index(" ", 9)])


class _GitSnapshot(Chunked):
    """A snapshot whose files are read by their blob ids."""

    objects: Objects

    def stat(self, path: str) -> File | None:
        raise NotImplementedError

    def size(self, path: str) -> int:
        return self.objects.size(self._blob(path))

    def read(self, path: str) -> bytes:
        return self.objects.read(self._blob(path))

    def chunks(self, path: str) -> Iterable[bytes]:
        return self.objects.chunks(self._blob(path))

    def _blob(self, path: str) -> str:
        file = self.stat(path)
        if file is None:
            raise KeyError(path)
        return file.blob


class Revision(_GitSnapshot, Comparable):
    """The files of a commit. Single paths are looked up in tree objects, which starts no process."""

    def __init__(self, objects: Objects, commit: str) -> None:
        self.objects = objects
        self.commit = commit
        self._trees: dict[str, dict[str, tuple[str, str]]] = {}
        self._files: dict[str, File | None] | None = None

    def paths(self, within: FolderTest | None = None) -> Collection[str]:
        if within:
            found, folders = [], [""]
            for folder in folders:
                for name, (mode, _) in self.listing(folder[:-1]).items():
                    if mode != "40000":
                        found.append(folder + name)
                    elif within(f"{folder}{name}/"):
                        folders.append(f"{folder}{name}/")
            return found
        if self._files is None:
            self._files = {}
            for row in self.objects.repository.names("ls-tree", "-r", "-z", "--full-tree", self.commit):
                entry, path = row.split("\t", 1)
                self._files[path] = file_of(entry[:6], entry.rpartition(" ")[2])
        return self._files.keys()

    def stat(self, path: str) -> File | None:
        if self._files is not None:
            return self._files.get(path)
        folder, _, name = path.rpartition("/")
        mode, blob = self.listing(folder).get(name, ("40000", ""))
        return None if mode == "40000" else file_of(mode, blob)

    def differing(self, other: Snapshot) -> Collection[str] | None:
        """Return the paths that may differ in the index or the working tree. None for other snapshots."""
        if isinstance(other, Revision) and other.commit == self.commit:
            return ()
        if not isinstance(other, _IndexSnapshot):
            return None
        return {*other.staged_since(self.commit), *other.unstaged}

    def listing(self, folder: str) -> dict[str, tuple[str, str]]:
        """Return the mode and the id of each name in a folder, which is given without a final slash."""
        names = self._tree(self._root)
        for name in folder.split("/") if folder else ():
            mode, tree = names.get(name, ("", ""))
            if mode != "40000":
                return {}
            names = self._tree(tree)
        return names

    @cached_property
    def _root(self) -> str:
        return self.objects.read(self.commit)[5 : 5 + len(self.commit)].decode()

    def _tree(self, tree: str) -> dict[str, tuple[str, str]]:
        if tree not in self._trees:
            entry = rb"(\d+) ([^\0]+)\0(.{%d})" % (len(tree) // 2)
            rows = re.findall(entry, self.objects.read(tree), re.DOTALL)
            self._trees[tree] = {to_text(name): (bits.decode(), blob.hex()) for bits, name, blob in rows}
        return self._trees[tree]


class _IndexSnapshot(_GitSnapshot):
    """The files that `git ls-files` lists. A row is parsed only when it is needed, as most never are."""

    def __init__(self, objects: Objects) -> None:
        self.objects = objects
        self.repository = objects.repository
        self.unmerged: set[str] = set()
        self.unstaged: set[str] = set()  # where it may differ from the index
        self.unwatched: dict[str, str] = {}  # `assume-unchanged` and `skip-worktree`, with git's tag
        self.files: dict[str, File | None] = {}  # the paths asked about so far, and all that differ
        self._added: set[str] = set()
        self._removed: set[str] = set()
        self._staged_since: dict[str, list[str]] = {}
        self._all_paths: Collection[str] | None = None
        # Each row is `TAG MODE BLOB STAGE\tPATH`, sorted by the bytes of its path.
        self._listed = self.repository.run(*_LIST_INDEX)
        self._rows = self._listed.split(b"\0")[:-1]
        self._width = self._listed.find(b"\t") + 1  # of all that comes before a path
        self._path_of_row = itemgetter(slice(self._width, None))
        for row in re.findall(rb"\0([^H\0][^\0]*)", b"\0" + self._listed):
            entry, path = to_text(row).split("\t", 1)
            if entry.endswith("0"):
                self.unwatched[path] = entry[0]
            else:
                self.unmerged.add(path)

    def paths(self, within: FolderTest | None = None) -> Collection[str]:
        if within:
            return self._with_changes(self._paths_within(within))
        if self._all_paths is None:
            listed = to_text(b"\0".join(map(self._path_of_row, self._rows))).split("\0")
            self._all_paths = self._with_changes(listed if self._rows else [])
        return self._all_paths

    def stat(self, path: str) -> File | None:
        if path not in self.files:
            self.files[path] = self._indexed(path)
        return self.files[path]

    def _indexed(self, path: str) -> File | None:
        name = to_bytes(path)
        index = bisect_right(self._rows, name, key=self._path_of_row) - 1  # of a conflict, the last stage
        is_listed = index >= 0 and self._path_of_row(self._rows[index]) == name
        return _file_in(to_text(self._rows[index])) if is_listed else None

    def _remove(self, path: str) -> None:
        self.files[path], self._all_paths = None, None
        self._removed.add(path)

    def _with_changes(self, listed: list[str]) -> Collection[str]:
        paths = dict.fromkeys((*listed, *sorted(self._added)))
        for path in self._removed:
            paths.pop(path, None)
        return paths.keys()

    def _paths_within(self, within: FolderTest) -> list[str]:
        """List the files in the wanted folders, and parse their rows, since they will all be needed."""
        wanted = self._rows_under(b"", range(len(self._rows)), within)
        rows = to_text(b"\0".join(wanted)).split("\0") if wanted else []
        paths = [row[self._width :] for row in rows]
        blob = slice(9, self._width - 3)
        self.files = {
            path: _new(File, (_MODES.get(row[2:8], "file"), row[blob]))
            for path, row in zip(paths, rows, strict=True)
        } | self.files
        return paths

    def _rows_under(self, folder: bytes, span: range, within: FolderTest) -> list[bytes]:
        """Return the wanted rows of a folder, which has those in `span`. Others are skipped by bisection."""
        rows = self._rows[span.start : span.stop]
        if folder and b"".join(rows).count(b"/") == len(rows) * folder.count(b"/"):  # it has no subfolder
            return rows
        found, index, name_start = [], span.start, self._width + len(folder)
        while index < span.stop:
            row = self._rows[index]
            if (slash := row.find(b"/", name_start)) < 0:
                found.append(row)
                index += 1
                continue
            name = row[self._width : slash]
            stop = bisect_left(self._rows, name + b"0", index, key=self._path_of_row)  # 0 follows the slash
            if within(to_text(name) + "/"):
                found += self._rows_under(name + b"/", range(index, stop), within)
            index = stop
        return found

    def staged_since(self, commit: str) -> list[str]:
        """Return `staged_paths`, asking git once for each commit."""
        if commit not in self._staged_since:
            self._staged_since[commit] = staged_paths(self.repository, commit)
        return self._staged_since[commit]


class Index(_IndexSnapshot):
    """The staged files: what the next commit would hold."""

    def __init__(self, objects: Objects) -> None:
        super().__init__(objects)
        if self.unmerged:
            message = f"{min(self.unmerged)} has a merge conflict, so there is no next commit to check"
            raise ThreadbookError(message, "Resolve it and `git add` it, or check without --staged.")
        if any(blob.encode() in self._listed for blob in _EMPTY_BLOBS):
            # `git add --intent-to-add` lists an empty file that the commit will not have.
            head = self.repository.head
            staged = filter(None, map(self.stat, self.staged_since(head) if head else self.paths()))
            if any(file.blob.startswith(_EMPTY_BLOBS) for file in staged):
                for path in self.repository.names("diff-files", "-z", "--name-only", "--diff-filter=A"):
                    self._remove(path)


class WorkingTree(_IndexSnapshot, Hashing):
    """The files on disk that git does not ignore.

    Only the paths in `loose`, which may differ from the index, are read from the disk.
    """

    def __init__(self, objects: Objects, always: Iterable[str] = ()) -> None:
        """`always` names files that count even if git ignores them."""
        repository = objects.repository
        self.top = repository.top
        for command in (_LIST_OTHERS, _LIST_CHANGED):
            repository.start_early(*command)
        super().__init__(objects)
        others, rows = repository.names(*_LIST_OTHERS), repository.names(*_LIST_CHANGED)
        others += [path for path in always if not self.is_tracked(path) and on_disk(self.top, path).is_file()]
        changed = dict(zip(rows[1::2], rows[::2], strict=True))
        repositories = {path[:-1] for path in others if path.endswith("/")}
        self.untracked = {path for path in others if not path.endswith("/")}
        self._added |= self.untracked
        doubtful = {*changed, *self.unwatched, *self.unmerged, *repositories}
        self.loose = self.untracked | doubtful
        self.unstaged = set(self.loose)
        for path in doubtful:
            location = on_disk(self.top, path)
            if location.is_symlink() or location.is_file():
                gone = changed.get(path) == "D"  # it is behind a folder that became a symlink
            elif path in repositories:
                gone = False
                self.loose.remove(path)
                self.files[path] = File("submodule", "")
            else:
                gone = self.unwatched.get(path, "").upper() != "S"  # a sparse checkout leaves it out
                self.loose.remove(path)
            if gone:
                self._remove(path)
                self.loose.discard(path)
            else:
                self._added.add(path)
        self._hashed: set[str] = set()

    def is_tracked(self, path: str) -> bool:
        """Return whether the index lists the path."""
        return self._indexed(path) is not None

    def has(self, path: str) -> bool:
        """Return whether the file exists. Unlike `stat`, this does not read it."""
        return path not in self._removed and (path in self._added or self.is_tracked(path))

    def prepare(self, paths: Iterable[str]) -> None:
        """Compute the blob ids of the changed ones of these files, in one process, as `git add` would."""
        regular = []
        for path in sorted(self.loose.intersection(paths) - self._hashed):
            self._hashed.add(path)
            if on_disk(self.top, path).is_symlink():
                self._set_file(path, File("link", self._link_id(path)))
            else:
                regular.append(path)
        if regular:
            feed = b"".join(_quoted(path) + b"\n" for path in regular)
            blobs = self.repository.run("hash-object", "--stdin-paths", feed=feed).decode().split()
            for path, blob in zip(regular, blobs, strict=True):
                # Without symlink support, git checks a link out as a file that holds the target.
                indexed = super().stat(path)
                self._set_file(path, indexed if indexed and indexed.blob == blob else File("file", blob))

    def leave_out(self, paths: Iterable[str]) -> None:
        """Hide these files from the snapshot. Their blobs can still be read."""
        for path in paths:
            self._remove(path)
            self._hashed.add(path)

    def stat(self, path: str) -> File | None:
        if path in self.loose and path not in self._hashed:
            self.prepare([path])
        return self.files.get(path) or super().stat(path)

    def size(self, path: str) -> int:
        return on_disk(self.top, path).lstat().st_size if path in self.loose else super().size(path)

    def read(self, path: str) -> bytes:
        return read_from_disk(on_disk(self.top, path)) if path in self.loose else super().read(path)

    def chunks(self, path: str) -> Iterable[bytes]:
        return chunks_from_disk(on_disk(self.top, path)) if path in self.loose else super().chunks(path)

    def _set_file(self, path: str, file: File) -> None:
        if file == super().stat(path):
            self.loose.remove(path)
        else:
            self.files[path] = file
            self.objects.unstored[file.blob] = self, path

    def _link_id(self, path: str) -> str:
        if self._is_sha1:
            return content_id(self.read(path))
        return self.repository.run("hash-object", "--stdin", feed=self.read(path)).decode().strip()

    @cached_property
    def _is_sha1(self) -> bool:
        return self.repository.setting("extensions.objectFormat") in (None, "sha1")


def _quoted(path: str) -> bytes:
    return b'"%s"' % re.sub(rb'["\\\x00-\x1f]', lambda match: b"\\%03o" % match[0][0], to_bytes(path))
