"""The credentials in an open book, gathered so that every output can mask their copies.

Only the files that hold one are read each time. The cache lists the others, and never a value.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

from threadbook.base import progress
from threadbook.base.cache import digest
from threadbook.base.errors import ThreadbookError
from threadbook.book.clean_windows import cached_scan
from threadbook.book.contents import MAX_RECORD_BYTES, Book
from threadbook.book.file_cache import FileCache
from threadbook.book.pending_files import is_outside_note, is_text_note, not_of_software
from threadbook.book.snapshot import chunks_of, files_at
from threadbook.book.waivers import Waivers, files_waived_for, load_waivers
from threadbook.scan.hits import Hit
from threadbook.scan.mask import KnownSecrets, use_known_secrets

_CLEAN_BLOBS = "clean-blobs"
_OUTSIDE_NOTES = "outside-notes"


class BookSecrets:
    """Finds a book's credentials when something is first masked, which may be after the book was closed."""

    def __init__(
        self,
        open_book: Callable[[], Book],
        close: Callable[[], None],
        read_removed: Callable[[Book], list[tuple[str, Hit]]],
    ) -> None:
        """`read_removed` returns the credentials in the versions that a book's files replaced."""
        self._open_book, self._close, self._read_removed = open_book, close, read_removed
        self._book: Book | None = None
        self._past: Book | None = None
        self._known: KnownSecrets | None = None
        self._is_closed = False

    def use(self) -> None:
        use_known_secrets(self._gathered)

    def opened(self, book: Book, *, past: bool = False) -> Book:
        """Take the credentials from this book from now on. Those of a `past` commit count in addition."""
        self._book, self._past = (self._book, book) if past else (book, self._past)
        self._known = None
        self.use()
        return book

    def closing(self, cache: FileCache | None) -> None:
        """Remove from the cache each file that holds a copy of a credential, before the cache is saved."""
        self._is_closed = True
        if cache and self._known and self._known.values:
            cache.drop_rows(self._known.values.find)

    def _gathered(self) -> KnownSecrets:
        if self._known is None:
            try:
                book = self._book or self._open_book()
                known = _secrets_of(book, self._past, self._read_removed(book))
            except (ThreadbookError, OSError):  # the error that says so is about to be masked
                known = KnownSecrets()
            self._known = known
            if self._is_closed:
                self._close()
        return self._known


def _secrets_of(book: Book, past: Book | None, removed: list[tuple[str, Hit]]) -> KnownSecrets:
    """Sort the book's credentials into those to mask and false alarms.

    A waiver makes a value a false alarm. So do pragmas on a password, if every occurrence has one.
    Baselines, and pragmas on a provider's key, often excuse real credentials, so those stay masked.
    """
    found = [*_hits(book), *(_hits(past) if past else ())]
    waivers: Waivers = {}
    with suppress(ThreadbookError):  # a broken file excuses nothing
        waivers = load_waivers(book.snapshot, book.config.root) if found or removed else {}
    present = {hit.digest for _, hit in found}
    found += [(path, hit) for path, hit in removed if hit.digest not in present]
    waived = {
        hit.digest for path, hit in found if files_waived_for(waivers, "secret-found", path, hit.digest)
    }
    real = [hit for _, hit in found if not (hit.digest in waived or (hit.allowed and hit.kind == "password"))]
    return KnownSecrets(real, present - {hit.digest for hit in real})


def _outside_notes(book: Book) -> list[str]:
    """Return the personal notes outside the book's folders. The list is kept until a path there changes."""
    if book.config.folder:
        return []
    own, cache = set(book.files), book.file_cache
    outside = sorted(path for path in book.snapshot.paths() if path not in own)
    key = digest("\0".join(outside))
    row = cache.table(_OUTSIDE_NOTES).get(key) if cache else None
    if row is None:
        notes = set(not_of_software(book, [path for path in outside if is_outside_note(book.config, path)]))
        row = tuple(index for index, path in enumerate(outside) if path in notes)
        if cache:
            cache.table(_OUTSIDE_NOTES).clear()
            cache.add(_OUTSIDE_NOTES, key, row)
    listed = [outside[index] for index in row]
    if folders := {path[: path.find("/") + 1] for path in listed} - {""}:
        # Listing folders gets their files' ids at once, which is several times faster than asking for each.
        book.snapshot.paths(lambda folder: folder[: folder.find("/") + 1] in folders)
    return [path for path in listed if is_text_note(book.snapshot, path)]


def _hits(book: Book) -> Iterator[tuple[str, Hit]]:
    snapshot, cache = book.snapshot, book.file_cache
    clean = cache.table(_CLEAN_BLOBS) if cache else {}
    paths = [*book.uncached_files, *_outside_notes(book)]
    files = {path: file for path, file in files_at(snapshot, paths).items() if file.mode == "file"}
    for path, file in progress.counted("Scanning files for secrets", files.items()):
        if file.blob in clean or book.cached_row(path):
            continue
        with suppress(ThreadbookError, OSError):  # the command may have moved it since
            is_stored = cache is not None and file.blob not in cache.unstored
            if not is_stored and snapshot.size(path) > MAX_RECORD_BYTES:
                continue  # every command would read it anew
            hits = cached_scan(cache, file.blob, partial(chunks_of, snapshot, path)).hits
            yield from ((path, hit) for hit in hits)
            if cache and not hits and file.blob not in cache.unstored:
                cache.add(_CLEAN_BLOBS, file.blob, ())
    if cache:
        cache.keep(_CLEAN_BLOBS, {file.blob for file in files.values()})
