"""The files that a record names as its evidence, and whether they have changed since it named them.

A file is compared with its version in the last commit that gave the record a line about it. So a finding
that links `counts.csv` rests on the counts of that day, until an addendum names the file again.
"""

import hashlib
import posixpath
from collections.abc import Iterator, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cached_property
from typing import NamedTuple

from threadbook.base.errors import Unreadable
from threadbook.base.text import canonical
from threadbook.book.contents import Book
from threadbook.book.kinds import as_names, fold
from threadbook.book.links import Links
from threadbook.book.outline import named_path
from threadbook.book.reference_paths import full_paths
from threadbook.book.references import references_of
from threadbook.book.snapshot import File, Snapshot, follow_symlinks
from threadbook.git.log import FirstCommit, commits_changing, first_commits
from threadbook.git.objects import Objects, pointer_in
from threadbook.git.repository import GitError
from threadbook.git.snapshots import Revision, WorkingTree
from threadbook.ledger.drift import ReferenceTracker


class ChangedFile(NamedTuple):
    """A file that differs from the version that a record rests on."""

    path: str
    line: int  # of the record
    since: str  # the commit that has that version
    now: File | None


def evidence_lines(book: Book, path: str) -> set[int] | None:
    """Return the lines of the sections that hold a record's evidence, or None if all of it may."""
    kind = book.kinds[path]
    keys = set(map(kind.key, as_names(kind.settings["evidence"].get("sections"))))
    if not (keys and (record := book.readable(path))):
        return None
    lines = {line for section in record.sections if section.key in keys for line in section.body}
    return lines | {mention.line for key in keys for mention in record.fields.get(key, ())}


class EvidenceFiles:
    """Compares the files that records name with the history of HEAD."""

    def __init__(self, links: Links, objects: Objects) -> None:
        self.links = links
        self.book = links.book
        self.objects = objects
        self.repository = objects.repository
        # The files and folders, present or not, on which the answers so far depend.
        self.paths_used: set[str] = set()
        self._drift = ReferenceTracker(self.book, objects)
        self._revisions: dict[str, Revision] = {}

    def changed(self, record: str) -> Iterator[ChangedFile]:
        """Yield a changed file for each file or folder that the record names. Missing history yields none."""
        with suppress(GitError):  # a partial clone lacks old versions
            if record not in self._first_commits:
                return
            first = self._first_commits[record].commit
            named = self._named(self.book, record, first)
            versions = self._versions(record, first) if named else []
            for target, lines in named.items():
                since = self._last_named(record, target, versions)
                if since and since not in self.repository.shallow_ends:
                    yield from self._first_change(record, target, since, lines[-1])

    def _named(self, book: Book, record: str, first: str) -> dict[str, list[int]]:
        """Return the lines on which a version of the record names each file or folder."""
        wiki_links = [link for link in book.outline(record).links if link.wiki]
        found = [(self.links.resolve(record, link), link.line) for link in wiki_links]
        possible = [path or named_path(link) for link, (path, _) in zip(wiki_links, found, strict=True)]
        for reference in references_of(book, record):
            if reference.kind not in ("link", "path") or reference.in_when:
                continue
            name = reference.target.lstrip("/")
            paths = list(full_paths(book.config, record, reference, reference.target))
            possible += paths[:1]
            paths += [f"{path}.dvc" for path in paths]  # DVC commits a checksum in place of the data
            if reference.kind == "path" and len(same_name := self._by_file_name.get(name, [])) == 1:
                paths += same_name
            found.append((next((path for path in paths if self._exists(path, first)), None), reference.line))
        self.paths_used.update(path for path in possible if self._is_evidence(record, path))
        named: dict[str, list[int]] = {}
        files = [(path, line) for path, line in found if path and self._is_evidence(record, path)]
        lines = evidence_lines(book, record) if files else None
        for path, line in sorted(files):
            if lines is None or line in lines:
                named.setdefault(path, []).append(line)
        return named

    def _exists(self, path: str, first: str) -> bool:
        """Return whether a path exists today, or existed at the record's `first` commit."""
        then = self._at(first)
        return bool(self.book.snapshot.stat(path) or then.stat(path) or then.listing(path))

    def _is_evidence(self, record: str, path: str) -> bool:
        """Return False for a record, a setting or an ignored name, none of which is compared by its bytes."""
        kind = self.book.config.kind_of(path)
        if path.lower().endswith(".md") and self.book.config.claims(path):
            return False
        if kind and (kind.holds_record(path) or kind.is_a("config")):
            return False
        ignored = as_names(self.book.kinds[record].settings["evidence"].get("ignore"))
        return not any(fnmatchcase(fold(posixpath.basename(path)), fold(pattern)) for pattern in ignored)

    def _versions(self, record: str, first: str) -> list[tuple[str | None, Book]]:
        """Return each version of the record with its commit, newest first. None is for an uncommitted one."""
        current = self.book.snapshot.stat(record)
        if self._at(first).stat(record) == current:
            return [(first, self.book)]
        commits = commits_changing(self.repository, record)
        versions: list[tuple[str | None, Book]] = [(None, self.book)]
        versions += [
            (commit, self.book.at(self._at(commit))) for commit in commits if self._at(commit).stat(record)
        ]
        return [*versions[:-1], (first, versions[-1][1])]  # the oldest may have had another name

    def _last_named(self, record: str, target: str, versions: list[tuple[str | None, Book]]) -> str | None:
        """Return the last commit that added a mention of the target, or None if that is not committed yet."""
        first = self._first_commits[record].commit
        counts = [len(self._named(book, record, first).get(target, ())) for _, book in versions[1:]]
        counts.insert(0, len(self._named(self.book, record, first)[target]))
        for (commit, _), count, earlier_count in zip(versions, counts, counts[1:], strict=False):
            if count > earlier_count:
                return commit
        return first

    def _first_change(self, record: str, target: str, since: str, line: int) -> Iterator[ChangedFile]:
        """Yield the target if it has changed or, for a folder, the first of its old files that has."""
        then, now = self._at(since), self.book.snapshot
        if not (then.stat(target) or then.listing(target)):  # the data was committed after the record
            later = self.repository.run("rev-list", "--reverse", f"{since}..HEAD", "--", target).split()
            if not later:
                return
            then = self._at(since := later[0].decode())
        for path in [target] if then.stat(target) else _files_under(then, target):
            old, new = self._file_at(then, path), self._file_at(now, path)
            if old is None or old == new or not self._is_evidence(record, path):
                continue
            moved_to = None if new else self._copy_of(old) or self._drift.path_today(path)
            if moved_to:
                self.paths_used.add(moved_to)
                new = self._file_at(now, moved_to)
            if not (new and self._is_same_content(old, new)):
                yield ChangedFile(moved_to or path, line, since, new)
                return

    def _file_at(self, snapshot: Snapshot, path: str) -> File | None:
        """Return the file that a path leads to. A symlink out of git, as in git-annex, is the file itself."""
        source = path
        with suppress(Unreadable):
            source = follow_symlinks(snapshot, path)
        if source != path:
            self.paths_used.add(source)
        return snapshot.stat(source)

    def _copy_of(self, file: File) -> str | None:
        """Return a path that has exactly this content today."""
        snapshot = self.book.snapshot
        if isinstance(snapshot, WorkingTree):
            snapshot.prepare(snapshot.paths())
        return next((path for path in snapshot.paths() if snapshot.stat(path) == file), None)

    def _is_same_content(self, old: File, new: File) -> bool:
        """Return whether two blobs differ only in their line ends, or in being stored in Git LFS."""
        if old == new or (old.mode, new.mode) != ("file", "file"):
            return old == new
        one, other = (self.objects.read_if_small(file.blob) for file in (old, new))
        if one is not None and other is not None and canonical(one) == canonical(other):
            return True
        pointers = [pointer_in(data or b"") for data in (one, other)]
        blobs = [(file.blob, pointer) for file, pointer in zip((old, new), pointers, strict=True)]
        if len({pointer.size if pointer else self.objects.size(blob) for blob, pointer in blobs}) > 1:
            return False
        return len({pointer.sha256 if pointer else self._sha256(blob) for blob, pointer in blobs}) == 1

    def _sha256(self, blob: str) -> str:
        digest = hashlib.sha256()
        for chunk in self.objects.chunks(blob):
            digest.update(chunk)
        return digest.hexdigest()

    def _at(self, commit: str) -> Revision:
        return self._revisions.setdefault(commit, Revision(self.objects, commit))

    @cached_property
    def _first_commits(self) -> Mapping[str, FirstCommit]:
        return first_commits(self.repository, self.repository.head, self.book.config)

    @cached_property
    def _by_file_name(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self.book.snapshot.paths():
            found.setdefault(path.rpartition("/")[2], []).append(path)
        return found


def _files_under(revision: Revision, folder: str) -> Iterator[str]:
    for name, (mode, _) in revision.listing(folder).items():
        yield from _files_under(revision, f"{folder}/{name}") if mode == "40000" else [f"{folder}/{name}"]
