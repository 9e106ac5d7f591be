"""The config that a book had at each commit, and whether there was a book yet."""

from collections.abc import Mapping
from typing import NamedTuple

from threadbook.base.errors import ThreadbookError
from threadbook.book.config import BOOK_MARKER_FILES, CONFIG_NAME, Config, load_config, looks_like_book
from threadbook.book.file_cache import FileCache
from threadbook.book.snapshot import Change, File
from threadbook.git.history import Memo
from threadbook.git.log import (
    CommitChanges,
)
from threadbook.git.objects import Objects
from threadbook.git.snapshots import Revision

# Git matches these paths case-sensitively.
_MARKER_FILE_SPELLINGS = [
    spelling
    for group in BOOK_MARKER_FILES
    for name in group
    for spelling in (name, name.capitalize(), name.upper(), name.upper().replace(".MD", ".md"))
]


class ConfigState(NamedTuple):
    """Whether a commit has a book, and the config in force there."""

    is_book: bool
    config: Config | None  # the last valid one; None before the first


class PastConfigs:
    """Reads the book's config at past commits. A broken config is replaced with the last valid one."""

    def __init__(self, objects: Objects, root: str, cache: FileCache | None = None) -> None:
        self.objects = objects
        self._load = cache.config if cache else load_config
        self._memo = Memo(cache, "config-changes")
        self.root = root
        self._at: dict[str, ConfigState] = {}
        self._watched = {root + CONFIG_NAME}
        self._marker_files = {(root + name).lower() for group in BOOK_MARKER_FILES for name in group}
        self._loaded: dict[tuple[tuple[str, File | None], ...], Config] = {}

    def follow(self, logged: CommitChanges) -> ConfigState:
        """Like `at`, but cheap for a commit that leaves the config alone. Parents come first."""
        if logged.commit not in self._at:
            before = self.at(logged.parents[0]) if logged.parents else ConfigState(False, None)
            if not self.may_change(logged.changes[0]):
                self._at[logged.commit] = before
            else:
                is_book, config = self._read(logged.commit)
                self._at[logged.commit] = ConfigState(is_book, config or before.config)
        return self._at[logged.commit]

    def at(self, commit: str) -> ConfigState:
        """Return the state of the config at a commit."""
        if commit not in self._at:
            is_book, config = self._read(commit)
            self._at[commit] = ConfigState(is_book, config or self._last_valid(commit))
        return self._at[commit]

    def may_change(self, changes: Mapping[str, Change]) -> bool:
        """Whether the changes touch the config, or add or delete a file by which a book is recognised."""
        return any(
            path in self._watched or (None in change and path.lower() in self._marker_files)
            for path, change in changes.items()
        )

    def _read(self, commit: str) -> ConfigState:
        revision = Revision(self.objects, commit)
        names = revision.listing(self.root.rstrip("/"))
        if CONFIG_NAME not in names and not looks_like_book(names):
            return ConfigState(False, None)
        for files, config in self._loaded.items():
            if all(revision.stat(path) == file for path, file in files):
                return ConfigState(True, config)
        tried: list[str] = []
        try:
            config = self._load(revision, self.root, tried)
        except ThreadbookError:
            return ConfigState(True, None)
        finally:
            self._watched.update(tried)
        self._loaded[tuple((path, revision.stat(path)) for path in (config.path, *tried))] = config
        return ConfigState(True, config)

    def _last_valid(self, commit: str) -> Config | None:
        repository = self.objects.repository
        paths = sorted({*self._watched, *(self.root + name for name in _MARKER_FILE_SPELLINGS)})
        question = (commit, paths, sorted(repository.shallow_ends))
        if (parents := self._memo.get(*question)) is None:
            changing = repository.run("rev-list", "--first-parent", commit, "--", *paths)
            rows = repository.run("rev-list", "--no-walk=unsorted", "--parents", "--stdin", feed=changing)
            found = tuple(parent for row in rows.decode().splitlines() for parent in row.split()[1:2])
            parents = self._memo.put(found, *question)
        return next(filter(None, (self._read(parent).config for parent in parents)), None)
