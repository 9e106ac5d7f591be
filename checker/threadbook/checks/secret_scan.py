"""Scanning a book's files for credentials during a check, and applying pragmas and baselines."""

from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from typing import TYPE_CHECKING

from threadbook.base import progress
from threadbook.base.errors import Unreadable
from threadbook.base.wording import abbreviated_list
from threadbook.book.clean_windows import cached_scan
from threadbook.book.config import BASELINE_NAME, ConfigError
from threadbook.book.contents import Book
from threadbook.book.file_cache import Row
from threadbook.book.snapshot import Snapshot, chunks_of
from threadbook.git.objects import Objects
from threadbook.git.timeline import Timeline
from threadbook.scan.files import FileScan
from threadbook.scan.hits import Hit

if TYPE_CHECKING:
    from threadbook.scan.allowlist import Baseline

MAX_BASELINE_BYTES = 16 << 20

_CLEAN_OLD_BLOBS = "clean-old-blobs"
_MAX_OLD_BLOBS = 50_000


def read_baselines(snapshot: Snapshot, root: str) -> dict[str, "Baseline"]:
    """Read detect-secrets' baselines at the top and beside the config. The key is each one's folder."""
    baselines = {}
    for folder in dict.fromkeys(("", root)):
        file = snapshot.stat(folder + BASELINE_NAME)
        if file and file.mode == "file":
            from threadbook.scan.allowlist import Baseline  # slow to import, and most books have none

            try:
                if snapshot.size(folder + BASELINE_NAME) > MAX_BASELINE_BYTES:
                    raise Unreadable(f"it is larger than {MAX_BASELINE_BYTES:,} bytes", "Make it smaller.")
                baselines[folder] = Baseline.parse(snapshot.read(folder + BASELINE_NAME))
            except Unreadable as error:
                raise ConfigError(folder + BASELINE_NAME, error.line, error.message, error.hint) from None
    return baselines


class Scanner:
    """Scans each blob at most once, however many rules and commits ask about it."""

    def __init__(self, book: Book, timeline: Timeline | None) -> None:
        self.book = book
        self.timeline = timeline
        self._scans: dict[str, FileScan] = {}
        self._trusted: set[str] = set()

    def scan(self, path: str, snapshot: Snapshot | None = None) -> FileScan:
        snapshot = snapshot or self.book.snapshot
        file = snapshot.stat(path)
        if file is None or file.mode != "file":
            return FileScan([], [])
        if file.blob not in self._scans:
            self._scans[file.blob] = cached_scan(
                self.book.file_cache, file.blob, partial(chunks_of, snapshot, path)
            )
        return self._scans[file.blob]

    def in_file(self, path: str, snapshot: Snapshot | None = None) -> list[Hit]:
        """Return the credentials in a file of `snapshot`, by default the book that is being checked."""
        file = (snapshot or self.book.snapshot).stat(path)
        return [] if file and file.blob in self._trusted else self.scan(path, snapshot).hits

    def in_blob(self, objects: Objects, blob: str) -> list[Hit]:
        if blob in self._trusted or blob in self._clean_old_blobs:
            return []
        if blob not in self._scans:
            self._scans[blob] = cached_scan(self.book.file_cache, blob, partial(objects.chunks, blob))
        hits, cache = self._scans[blob].hits, self.book.file_cache
        # A commit with a finding is read by every check. The first check reads all commits, and stores none.
        if cache and self.timeline and self.timeline.unread and not hits and blob not in cache.unstored:
            if len(self._clean_old_blobs) >= _MAX_OLD_BLOBS:
                self._clean_old_blobs.clear()
            cache.add(_CLEAN_OLD_BLOBS, blob, ())
        return hits

    @cached_property
    def _clean_old_blobs(self) -> dict[str, Row]:
        return self.book.file_cache.table(_CLEAN_OLD_BLOBS) if self.book.file_cache else {}

    def scan_old_versions(self) -> None:
        """Scan ahead of time what the checked commits wrote, and the book no longer has."""
        if self.timeline is None:
            return
        objects, snapshot = self.timeline.objects, self.book.snapshot
        current = {file.blob for file in map(snapshot.stat, self.book.files) if file}
        old = [blob for blob in self.written_blobs() if blob not in current]
        objects.prefetch(old)
        for blob in progress.counted("Scanning old versions for secrets", old):
            self.in_blob(objects, blob)

    def written_blobs(self) -> Iterator[str]:
        """Yield the longest version of each file of the book that a checked commit wrote."""
        assert self.timeline
        for step in self.timeline.commits:
            for path, (_, file) in step.changes[0].items():
                if file and file.mode == "file" and step.config.claims(path):
                    yield self.timeline.objects.longest_version(file.blob)

    def has_seen(self, blob: str) -> bool:
        return blob in self._scans or blob in self._trusted or blob in self._clean_old_blobs

    def trust_cached(self) -> None:
        """Skip the files that are in the cache from now on. A file with a credential is never cached."""
        stats = self.book.stats
        self._trusted.update([stats[path].blob for path in self.book.cached_rows])

    def unscanned_notes(self, paths: Iterable[str]) -> Iterator[str]:
        """Yield a sentence, with the reason, for each of these files that could not be read in full."""
        for path in paths:
            if skipped := self.scan(path).skipped:
                extent = "Not fully" if any(part.name for part in skipped) else "Not"
                reasons = abbreviated_list([f"{part.name or 'it'} {part.reason}" for part in skipped])
                yield f"{extent} scanned for secrets: {path} ({reasons}). Check it yourself before you push."

    def not_allowed(self, path: str, hits: list[Hit]) -> list[Hit]:
        """Return the hits that neither a pragma nor a baseline covers."""
        for folder, baseline in self._baselines.items():
            if hits and path.startswith(folder):
                baseline_commit = self._baseline_commit(folder + BASELINE_NAME)
                original = partial(self.in_file, path, baseline_commit) if baseline_commit else None
                hits = baseline.unlisted(path.removeprefix(folder), hits, original)
        return [hit for hit in hits if not hit.allowed]

    @cached_property
    def _baselines(self) -> dict[str, "Baseline"]:
        return read_baselines(self.book.snapshot, self.book.config.root)

    def _baseline_commit(self, path: str) -> Snapshot | None:
        """Return the commit that last changed the baseline, or None if it has uncommitted changes."""
        head = self.timeline.repository.head if self.timeline else None
        if not (self.timeline and head):
            return None
        if self.timeline.revision(head).stat(path) != self.book.snapshot.stat(path):
            return None
        commit = self.timeline.repository.try_run("rev-list", "-1", head, "--", path)
        return self.timeline.revision(commit) if commit else None
