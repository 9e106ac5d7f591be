"""The config that was in force at each commit."""

from collections.abc import Mapping
from typing import NamedTuple

from threadbook.base.errors import ThreadbookError
from threadbook.book.config import CONFIG_NAME, LANDMARKS, Config, load_config, looks_like_book
from threadbook.book.snapshot import Change, File
from threadbook.git.log import Logged
from threadbook.git.objects import Objects
from threadbook.git.snapshots import Revision

# Git is given literal paths, in which case counts.
_SPELT_LANDMARKS = [
    spelt
    for group in LANDMARKS
    for name in group
    for spelt in (name, name.capitalize(), name.upper(), name.upper().replace(".MD", ".md"))
]


class Standing(NamedTuple):
    is_book: bool
    config: Config | None  # the last valid one; None before the first


class PastConfigs:
    def __init__(self, objects: Objects, root: str) -> None:
        self.objects = objects
        self.root = root
        self._at: dict[str, Standing] = {}
        self._watched = {root + CONFIG_NAME}
        self._landmarks = {(root + name).lower() for group in LANDMARKS for name in group}
        self._loaded: dict[tuple[tuple[str, File | None], ...], Config] = {}

    def follow(self, logged: Logged) -> Standing:
        """Like `at`, but cheap for a commit that leaves the config alone. Parents come first."""
        if logged.commit not in self._at:
            before = self.at(logged.parents[0]) if logged.parents else Standing(False, None)
            if not self.may_change(logged.changes[0]):
                self._at[logged.commit] = before
            else:
                is_book, config = self._read(logged.commit)
                self._at[logged.commit] = Standing(is_book, config or before.config)
        return self._at[logged.commit]

    def at(self, commit: str) -> Standing:
        if commit not in self._at:
            is_book, config = self._read(commit)
            self._at[commit] = Standing(is_book, config or self._last_valid(commit))
        return self._at[commit]

    def may_change(self, changes: Mapping[str, Change]) -> bool:
        return any(
            path in self._watched or (None in change and path.lower() in self._landmarks)
            for path, change in changes.items()
        )

    def _read(self, commit: str) -> Standing:
        revision = Revision(self.objects, commit)
        names = revision.listing(self.root.rstrip("/"))
        if CONFIG_NAME not in names and not looks_like_book(names):
            return Standing(False, None)
        for files, config in self._loaded.items():
            if all(revision.stat(path) == file for path, file in files):
                return Standing(True, config)
        tried: list[str] = []
        try:
            config = load_config(revision, self.root, tried)
        except ThreadbookError:
            return Standing(True, None)
        finally:
            self._watched.update(tried)
        self._loaded[tuple((path, revision.stat(path)) for path in (config.path, *tried))] = config
        return Standing(True, config)

    def _last_valid(self, commit: str) -> Config | None:
        repository = self.objects.repository
        paths = {*self._watched, *(self.root + name for name in _SPELT_LANDMARKS)}
        changing = repository.run("rev-list", "--first-parent", commit, "--", *sorted(paths))
        rows = repository.run("rev-list", "--no-walk=unsorted", "--parents", "--stdin", feed=changing)
        parents = (parent for row in rows.decode().splitlines() for parent in row.split()[1:2])
        return next(filter(None, (self._read(parent).config for parent in parents)), None)
