"""Finding the book that a command is about, and opening its snapshots."""

import os
from collections import ChainMap
from collections.abc import Collection
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from types import TracebackType
from typing import Any, Self

from threadbook.base.cache import Cache
from threadbook.base.errors import ThreadbookError
from threadbook.base.text import to_text
from threadbook.book.config import CONFIG_NAME, Config, ConfigError, load_config, looks_like_book
from threadbook.book.contents import Book
from threadbook.book.file_cache import FileCache
from threadbook.book.pending_files import marked_original, original_of, possible_copies
from threadbook.book.secrets import BookSecrets
from threadbook.book.snapshot import Folder, Overlay, Snapshot, on_disk
from threadbook.git.objects import Objects
from threadbook.git.placeholder import add_placeholder_if_ignored
from threadbook.git.removed_secrets import removed_secrets
from threadbook.git.repository import Repository
from threadbook.git.snapshots import Index, Revision, WorkingTree, start_listing


class Workspace:
    """The book that a command works on: its folder, and its repository if it has one.

    `top` is the top of the working tree, or the book's folder if there is no repository. Paths in a book are
    relative to `top`, and `root` is the path of `folder`: empty, or ending in a slash.

    Use it as a context manager, so that its git processes end and its cache is saved.
    """

    def __init__(self, start: Path) -> None:
        if not start.is_dir():
            raise ThreadbookError(f"{start} is not a folder", "Name the folder of a book.")
        self.on_close = ExitStack()  # work that follows a command, such as backing up scratch/
        self.start = start.resolve()
        self.repository = Repository.find(self.start)
        self.objects = Objects(self.repository) if self.repository else None
        self.cache = Cache(self.repository.common_dir) if self.repository else None
        self.file_cache: FileCache | None = None
        if self.cache and self.objects:
            self.file_cache = FileCache(
                self.cache, ChainMap[str, Any](self.objects.unstored, self.objects.unfetched)
            )
        self.secrets = BookSecrets(self.working_book, self.close, partial(removed_secrets, self.objects))
        try:
            self.folder = self._nearest_book()
        except BaseException:
            self.close()
            raise
        self.top = self.repository.top if self.repository else self.folder
        self.root = self._prefix(self.folder, self.top)
        self.secrets.use()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self.close()

    def close(self) -> None:
        self.on_close.close()
        self.secrets.closing(self.file_cache)
        if self.objects:
            self.objects.close()
            self.objects.repository.stop_early_commands()
        if self.file_cache:
            self.file_cache.save()

    def require_repository(self) -> Repository:
        """Return the repository, for work that cannot be done without one."""
        return self.require_objects().repository

    def require_objects(self) -> Objects:
        """Return the reader of git's objects, for work that cannot be done without a repository."""
        if self.objects is None:
            message = f"this needs a git repository, and {self.folder} is not in one"
            raise ThreadbookError(message, "Run `git init` there, and commit the book.")
        return self.objects

    def disk(self, path: str) -> Path:
        """Return the location on disk of a path in the book."""
        return on_disk(self.top, path)

    def path_of(self, given: str | Path) -> str:
        """Resolve a path that a user typed: from the current folder, the top, or the book's folder."""
        for base in (self.start, self.top, self.folder):
            location = Path(
                os.path.normpath(on_disk(base, given) if isinstance(given, str) else base / given)
            )
            location = location.parent.resolve() / location.name
            if os.path.lexists(location) and location.is_relative_to(self.top):
                return self._prefix(location, self.top).rstrip("/")
        raise ThreadbookError(f"there is no {given} in this repository", "Check the spelling of the path.")

    def start_listing(self, *, staged: bool = False) -> None:
        """Let git list the files on another core, while a command that writes nothing loads its code."""
        if self.repository:
            start_listing(self.repository, staged=staged)

    def working_book(self, include: Collection[str] = ()) -> Book:
        """Return the book on disk, without the uncommitted conflict copies that `include` does not name."""
        if not self.objects:
            book = self._book(Folder(self.top))
            marked = {path: original for path in book.snapshot.paths() if (original := marked_original(path))}
            book = book.at(Overlay(book.snapshot, dict.fromkeys(marked))) if marked else book
            book.conflict_copies = marked
            return book
        tree = WorkingTree(self.objects, always=[self.root + CONFIG_NAME])
        book = self._book(tree)
        tree.prepare(book.config.claimed(tree.loose))
        book.conflict_copies = _conflict_copies(tree, book.config, include)
        tree.leave_out(book.conflict_copies)
        return book

    def staged_book(self) -> Book:
        """Return the book as the index has it."""
        if not self.objects:
            raise ThreadbookError("--staged needs a git repository, and there is none", "Run `git init`.")
        index = Index(self.objects)
        path, head = self.root + CONFIG_NAME, self.objects.repository.head
        if (
            index.stat(path)
            or (head and Revision(self.objects, head).stat(path))
            or not self.disk(path).is_file()
        ):
            return self._book(index)
        # A config that git does not hold yet, or ignores, is still the only one that there is.
        working = self.working_book()
        files = {source: working.snapshot.read(source) for source in working.config.sources}
        return Book(Overlay(index, files), working.config, self.file_cache)

    def book_at(self, revision: str) -> Book:
        """Return the book as a commit has it."""
        commit = self.repository.commit_id(revision) if self.repository else None
        if not (self.objects and commit):
            raise ThreadbookError(
                f"there is no commit `{revision}`", "`git log --oneline` lists the commits."
            )
        return self._book(Revision(self.objects, commit))

    def _book(self, snapshot: Snapshot) -> Book:
        load = self.file_cache.config if self.file_cache else load_config
        book = Book(snapshot, load(snapshot, self.root), self.file_cache)
        book.is_current = not isinstance(snapshot, Revision)
        if self.repository and not isinstance(snapshot, Revision):
            add_placeholder_if_ignored(self.repository, book.config.folder)
        return self.secrets.opened(book, past=isinstance(snapshot, Revision))

    def _nearest_book(self) -> Path:
        """Return the nearest folder at or above `start` that has a config, or else looks like a book."""
        top = self.repository.top if self.repository else None
        folders = [
            folder
            for folder in (self.start, *self.start.parents)
            if top is None or folder.is_relative_to(top)
        ]
        # The CI job has the config's name.
        candidates = [folder for folder in folders if folder.parts[-2:] != (".github", "workflows")]
        for index, folder in enumerate(candidates):
            if os.path.lexists(folder / CONFIG_NAME):
                # A nearer book whose config was just deleted is still the one that is meant.
                return next(filter(self._has_config_in_head, candidates[:index]), folder)
            if (folder / "threadbook.yaml").is_file():
                raise ThreadbookError(
                    f"{folder / 'threadbook.yaml'} is not read", f"Rename it to {CONFIG_NAME}."
                )
        for folder in folders:
            if os.access(folder, os.R_OK) and looks_like_book(entry.name for entry in folder.iterdir()):
                return folder
        if top and self.objects and (head := self.objects.repository.head):
            for folder in folders:  # a book whose files were just deleted is still one
                names = Revision(self.objects, head).listing(self._prefix(folder, top).rstrip("/"))
                if CONFIG_NAME in names or looks_like_book(names):
                    return folder
        hint = "Make one with `threadbook init`, or name its folder: `threadbook -C DIR check`."
        raise ThreadbookError(f"there is no book in {self.start} or above it", hint)

    def _has_config_in_head(self, folder: Path) -> bool:
        if not (self.objects and (head := self.objects.repository.head)):
            return False
        path = self._prefix(folder, self.objects.repository.top) + CONFIG_NAME
        return Revision(self.objects, head).stat(path) is not None

    @staticmethod
    def _prefix(folder: Path, top: Path) -> str:
        return "".join(to_text(os.fsencode(part)) + "/" for part in folder.relative_to(top).parts)


def _conflict_copies(tree: WorkingTree, config: Config, include: Collection[str]) -> dict[str, str]:
    """Return the original of each uncommitted file that a sync tool or an editor made as a copy."""
    parents = [Revision(tree.objects, commit) for commit in tree.repository.next_parents]
    changed = {*tree.unstaged, *tree.staged_since(parents[0].commit)} if parents else tree.paths()

    def is_new(path: str) -> bool:
        return tree.has(path) and path not in include and not any(parent.stat(path) for parent in parents)

    # A build may leave thousands of untracked files, so those are asked about only if their names fit.
    new = {path for path in changed if path in tree.untracked or is_new(path)}
    folders = {path[: path.rfind("/") + 1] for path in new}
    on_the_way = {folder[: end + 1] for folder in folders for end, char in enumerate(folder) if char == "/"}
    nearby = tree.paths(on_the_way.__contains__) if new else ()
    neighbours = [path for path in nearby if path[: path.rfind("/") + 1] in folders]
    return {
        path: original
        for path in possible_copies(neighbours)
        if path in new and is_new(path) and (original := original_of(tree, path)) and config.claims(original)
    }


def working_book_or_committed_config(workspace: Workspace) -> Book:
    """Return the book on disk. If its config is broken, the committed config applies instead."""
    try:
        return workspace.working_book()
    except ConfigError:
        if not (workspace.objects and workspace.objects.repository.head):
            raise
        tree = WorkingTree(workspace.objects, always=[workspace.root + CONFIG_NAME])
        return Book(tree, workspace.book_at("HEAD").config)
