"""Checking a book as it would be with some files written, before any of them is."""

from collections.abc import Mapping

from threadbook.book.config import load_config
from threadbook.book.contents import Book
from threadbook.book.snapshot import Overlay, Snapshot
from threadbook.checks.finding import Finding
from threadbook.git.snapshots import Revision, WorkingTree
from threadbook.git.workspace import Place


def as_committed(place: Place, files: Mapping[str, bytes | None]) -> Book:
    """The book of the last commit, with these files."""
    assert place.repository
    assert place.objects
    head = place.repository.head
    under: Snapshot = Revision(place.objects, head) if head else _nothing(place)
    return _book(place, Overlay(under, files))


def as_on_disk(place: Place, files: Mapping[str, bytes]) -> Book:
    assert place.objects
    return _book(place, Overlay(WorkingTree(place.objects), files))


def in_a_line(finding: Finding) -> str:
    where = ":".join(str(part) for part in (finding.path, finding.line) if part)
    return f"  {where or 'the book'}: {finding.message} [{finding.rule}]"


def _book(place: Place, snapshot: Snapshot) -> Book:
    return Book(snapshot, load_config(snapshot, place.root))


def _nothing(place: Place) -> Snapshot:
    assert place.objects
    tree = WorkingTree(place.objects)
    return Overlay(tree, dict.fromkeys(tree.paths()))
