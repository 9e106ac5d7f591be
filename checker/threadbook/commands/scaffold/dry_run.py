"""The book as it would be with some files written, so that it can be checked before any of them is."""

from collections.abc import Mapping

from threadbook.book.config import load_config
from threadbook.book.contents import Book
from threadbook.book.snapshot import Overlay, Snapshot
from threadbook.git.snapshots import Revision, WorkingTree
from threadbook.git.workspace import Workspace


def as_committed(workspace: Workspace, files: Mapping[str, bytes | None]) -> Book:
    """Return the book of the last commit with these files changed. None deletes a file."""
    objects, head = workspace.require_objects(), workspace.require_repository().head
    base: Snapshot
    if head:
        base = Revision(objects, head)
    else:  # before the first commit, start from no files at all
        tree = WorkingTree(objects)
        base = Overlay(tree, dict.fromkeys(tree.paths()))
    return _open_book(workspace, Overlay(base, files))


def as_on_disk(workspace: Workspace, files: Mapping[str, bytes]) -> Book:
    """Return the book of the working tree with these files changed."""
    return _open_book(workspace, Overlay(WorkingTree(workspace.require_objects()), files))


def _open_book(workspace: Workspace, snapshot: Snapshot) -> Book:
    return Book(snapshot, load_config(snapshot, workspace.root))
