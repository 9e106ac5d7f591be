"""The passwords that were taken out of a book, and are now only in its history.

A bare copy of one must still be masked, but only `check` can afford to read all of history. So this reads the
few versions from which a credential was likely removed:

- what HEAD has of each changed file;
- what a commit with a `Redacts:` trailer replaced;
- what a commit replaced when it put a marker into an editable record that still has one.

The cache holds where in a version each value is, and never the value.
"""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from threadbook.base.errors import ThreadbookError
from threadbook.base.text import canonical_chunks
from threadbook.book.contents import Book
from threadbook.book.file_cache import Row
from threadbook.book.pending_files import is_outside_note
from threadbook.book.snapshot import File, chunks_of, files_at, paths_to_compare
from threadbook.git.history import Memo
from threadbook.git.log import read_changes, rows_of_history
from threadbook.git.objects import Objects
from threadbook.git.repository import Repository
from threadbook.git.snapshots import Revision
from threadbook.scan.files import scan_file, windows
from threadbook.scan.hits import Hit
from threadbook.scan.secrets import find_secrets

_TABLE = "removed-secrets"
_UNMARKED_BLOBS = "unmarked-blobs"  # the cache's table of files that hold no marker


class OldVersion(NamedTuple):
    """An earlier version of a file, with the credentials in it that only their labels give away."""

    path: str
    blob: str
    commit: str  # a revision that has this version
    hits: list[Hit]


def removed_secrets(objects: Objects | None, book: Book) -> list[tuple[str, Hit]]:
    """Return each credential of `versions_with_secrets` with its path, or none if there is no repository."""
    versions = versions_with_secrets(objects, book) if objects else []
    return [(version.path, hit) for version in versions for hit in version.hits]


def versions_with_secrets(objects: Objects, book: Book) -> list[OldVersion]:
    """Return the replaced versions that hold such credentials. The book may still hold some of them."""
    memo, found = Memo(book.file_cache, _TABLE), []
    for versions in (_before_changes, _before_redactions):
        with suppress(ThreadbookError):  # a shallow or partial clone may lack them
            for path, blob, commit in versions(objects, book, memo) if objects.repository.head else ():
                with suppress(ThreadbookError):
                    if hits := _labelled_secrets(objects, blob, memo):
                        found.append(OldVersion(path, blob, commit, hits))
    memo.drop_unused()
    return found


def _is_scanned(book: Book, path: str) -> bool:
    return book.config.claims(path) or is_outside_note(book.config, path)


def _before_changes(objects: Objects, book: Book, memo: Memo) -> Iterator[tuple[str, str, str]]:
    """Yield the path, the blob and the commit of HEAD's version of each changed file, unless it is clean."""
    head = Revision(objects, objects.repository.head or "")
    committed = book.at(head)
    changed = [path for path in sorted(paths_to_compare(head, book.snapshot)) if _is_scanned(book, path)]
    files = files_at(book.snapshot, changed)
    for path in changed:
        if (blobs := memo.get(head.commit, path)) is None:
            old = head.stat(path)
            may_hold_secret = old and old.mode == "file" and not committed.cached_row(path)
            blobs = memo.put((old.blob,) if old and may_hold_secret else (), head.commit, path)
        for blob in blobs:
            if not (_still_holds(objects, book, path, files.get(path), blob, memo)):
                yield path, blob, head.commit


def _still_holds(objects: Objects, book: Book, path: str, file: File | None, old: str, memo: Memo) -> bool:
    """Return whether a file still begins with all lines of the blob `old`. A scan would take far longer."""
    if file is None or file.mode != "file":
        return False
    if file.blob == old:
        return True
    if (answer := memo.get(old, file.blob)) is None:
        boundary = objects.boundary_after(old, chunks_of(book.snapshot, path)) or b""
        answer = memo.put((boundary.startswith(b"\n"),), old, file.blob)
    return bool(answer[0])


def _before_redactions(objects: Objects, book: Book, memo: Memo) -> Iterator[tuple[str, str, str]]:
    """Yield the path, the blob and the commit of each version that a redacting commit replaced."""
    repository, config = objects.repository, book.config
    editable = {kind for kind in config.kinds.values() if kind.category != "append-only"}
    files = [(path, book.stats[path]) for path, kind in book.records.items() if kind in editable]
    marked = paths_with_marker(objects, book, files)
    commits = _redacting_commits(repository, config.since, ())
    commits += _redacting_commits(repository, config.since, marked) if marked else []
    unread = [(commit, ()) for commit in dict.fromkeys(commits) if memo.get(commit, config.root) is None]
    for logged in read_changes(repository, unread, [config.root] if config.root else []):
        replaced = (
            (path, old.blob) for path, (old, _) in logged.changes[0].items() if old and old.mode == "file"
        )
        memo.put(tuple(replaced), logged.commit, config.root)
    for commit in dict.fromkeys(commits):
        for path, blob in memo.get(commit, config.root) or ():
            if _is_scanned(book, path):
                yield path, blob, f"{commit}^"


def _redacting_commits(repository: Repository, since: str | None, marked: Sequence[str]) -> list[str]:
    """Return the commits that changed a marker in the `marked` files or, with none, may have a trailer."""
    head = repository.head or ""

    def read(without: list[str]) -> list[str]:
        excluded = (f"^{commit}" for commit in (*without, *filter(None, [since])))
        listing = ("rev-list", "--no-merges", "--ignore-missing", head, *excluded)
        if not marked:
            return repository.run(*listing, "-i", "--grep=^[ *]*redacts", "--").decode().split()
        editing = repository.run(*listing, "--full-history", "--", *marked)
        search = ("diff-tree", "--stdin", "-r", "--no-patch", r"-G\[REDACTED:", "--", *marked)
        return repository.run(*search, feed=editing).decode().split() if editing else []

    return list(rows_of_history(repository, f"redacting {since} {marked}", head, read))


def paths_with_marker(objects: Objects, book: Book, files: Sequence[tuple[str, File]]) -> list[str]:
    """Return the sorted paths of those `files` that hold a redaction's marker."""
    cache = book.file_cache
    unmarked = cache.table(_UNMARKED_BLOBS) if cache else {}
    unread = sorted(
        {(path, file) for path, file in files if file.blob not in unmarked and file.mode == "file"}
    )
    objects.prefetch([file.blob for _, file in unread])
    marked = set()
    for path, file in unread:
        if any(b"[REDACTED:" in chunk for chunk in canonical_chunks(objects.chunks(file.blob))):
            marked.add(path)
        elif cache and file.blob not in cache.unstored:
            cache.add(_UNMARKED_BLOBS, file.blob, ())
    if cache and unread:
        cache.keep(_UNMARKED_BLOBS, {file.blob for _, file in files})
    return sorted(marked)


def _labelled_secrets(objects: Objects, blob: str, memo: Memo) -> list[Hit]:
    """Return the credentials in a blob that the scan would not recognise without their labels."""
    places = memo.get(blob)
    if places is not None and all(end for *_, end in places):
        return _hits_at(objects, blob, places) if places else []
    by_digest = {(hit.digest, hit.allowed): hit for hit in scan_file(objects.chunks(blob)).hits}
    hits = [hit for hit in by_digest.values() if hit.kind != "private-key" and not find_secrets(hit.value)]
    places = tuple((hit.kind, hit.label, hit.allowed, hit.start, hit.start + len(hit.value)) for hit in hits)
    if hits and [hit.value for hit in _hits_at(objects, blob, places)] != [hit.value for hit in hits]:
        places = ((0,),)  # a value is escaped or packed, so only another scan can read it
    if blob not in objects.unfetched:
        memo.put(places, blob)
    return hits


def _hits_at(objects: Objects, blob: str, places: Row) -> list[Hit]:
    """Read the value at each place in a blob. A place has a kind, a label, `allowed`, a start and an end."""
    values = {
        (start, end): window.data[start - window.offset : end - window.offset]
        for window in windows(objects.chunks(blob))
        for *_, start, end in places
        if start in window.own
    }
    return [
        Hit(kind, label, 0, start, end, hashlib.sha256(value).hexdigest(), allowed, value=value)
        for kind, label, allowed, start, end in places
        if (value := values.get((start, end))) and blob not in objects.unfetched
    ]
