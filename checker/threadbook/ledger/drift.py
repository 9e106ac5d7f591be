"""What became of the things that records name: which have moved, and which are gone.

A reference is stale if it does not resolve now, and did resolve in a commit that wrote its line. The cheap
question comes first, so history is read only for a book in which something does not resolve.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

from threadbook.base.errors import Unreadable
from threadbook.base.markdown.document import Link
from threadbook.base.patterns import lazy_pattern
from threadbook.base.text import canonical, to_bytes
from threadbook.book.contents import Book
from threadbook.book.kinds import fold
from threadbook.book.links import Links
from threadbook.book.reference_paths import PathSet, fixed_part, full_paths
from threadbook.book.references import REFERENCE_TABLE, Reference, references_in, references_of
from threadbook.book.snapshot import paths_to_compare
from threadbook.git.code_search import CodeHistory, CodeSearch, without_overlays
from threadbook.git.history import History, Memo, is_complete_clone
from threadbook.git.line_history import LineHistory
from threadbook.git.log import CommitChanges
from threadbook.git.moves import Moves, PathOutcome
from threadbook.git.objects import Objects
from threadbook.git.repository import GitError
from threadbook.git.snapshots import Revision
from threadbook.ledger.chains import Chains

_MANY_RECORDS = 300  # with more, asking history whether anything was ever lost costs less than reading them
_SAMPLES = lazy_pattern(r"(?:^|/)(?:examples?|samples?|testdata|_*fixtures?_*|vendor|node_modules)/")


class StaleReference(NamedTuple):
    """A reference to something that has moved or is gone."""

    reference: Reference
    old: str  # the path from the top of the repository, or the identifier or script
    new: str | None  # the path now, or None if it is gone
    commit: str | None  # that moved or removed it; None if that change is not committed

    @property
    def note(self) -> str:
        """What a reader is told, such as `moved to src/charge.py`."""
        if self.new:
            return f"moved to {self.new}"
        return f"removed in {self.commit[:7]}" if self.commit else "removed, not yet committed"


def marked(text: str, stale: Iterable[StaleReference]) -> str:
    """Return a record's text, or any excerpt of it, with a note in brackets after each stale reference."""
    notes = {(found.reference.kind, found.reference.target): found.note for found in stale}
    if not notes:
        return text
    insertions = {
        (reference.line, reference.mark_column, note)
        for reference in references_in(text)
        if (note := notes.get((reference.kind, reference.target))) and not reference.is_historical
    }
    lines = text.split("\n")
    for number, column, note in sorted(insertions, reverse=True):
        line = lines[number - 1]
        lines[number - 1] = f"{line[:column]} [{note}]{line[column:]}"
    return "\n".join(lines)


def _place(stale: StaleReference) -> tuple[int, int]:
    return stale.reference.line, stale.reference.column


class ReferenceTracker:
    """Finds the stale references of a book. Without git's whole history it finds none."""

    def __init__(self, book: Book, objects: Objects | None, known: Iterable[CommitChanges] = ()) -> None:
        """`known` may hold commits that were read already: see `History`."""
        self.book = book
        self.objects = objects
        self._known = known
        self._memo = Memo(book.file_cache, "reference-history")
        self._stale: dict[str, list[StaleReference]] = {}
        self._fates: dict[tuple[str, int], PathOutcome] = {}

    def stale(self, paths: Iterable[str]) -> dict[str, list[StaleReference]]:
        """Return the stale references of each of these files that has any. One call for all is fastest."""
        paths = list(paths)
        if unknown := [path for path in paths if path not in self._stale]:
            found = self._judge(self._references_of(unknown))
            self._stale |= {path: found.get(path, []) for path in unknown}
        return {path: self._stale[path] for path in paths if self._stale[path]}

    def stale_in_lines(self, lines: Mapping[str, Container[int]]) -> dict[str, list[StaleReference]]:
        """Like `stale`, for only some lines of each file, which is faster for an excerpt of a long one."""
        chosen = {
            path: [one for one in references_of(self.book, path) if one.line in numbers or one.is_historical]
            for path, numbers in lines.items()
        }
        return self._judge(chosen)

    def mark(self, path: str, text: str) -> str:
        """Return a text from the record at `path` with its stale references marked."""
        return marked(text, self.stale([path]).get(path, ()))

    def current_records(self) -> list[str]:
        """Return the records that claim to be true now: those that may be edited, and guidance in force."""
        book, chains = self.book, Chains(self._links)
        editable = {kind for kind in book.config.kinds.values() if kind.category != "append-only"}
        guidance = {kind for kind in book.config.kinds.values() if kind.gives_guidance}
        return [
            path
            for path, kind in book.records.items()
            if kind in editable or (kind in guidance and chains.in_force(path))
            if book.stats[path].mode == "file"  # a symlink would repeat the findings of its target
        ]

    def reportable(self, since: str | None = None) -> dict[str, list[StaleReference]]:
        """Return the stale references that need action: all, or those made stale `since` a commit."""
        if not self._tips or (not since and self._has_nothing_stale):
            return {}
        found = self._made_stale_since(since) if since else self.stale(self.current_records())
        if not since and (file_cache := self.book.file_cache):
            self._memo.drop_unused()
            file_cache.keep(REFERENCE_TABLE, [file.blob + path for path, file in self.book.stats.items()])
        reportable = {
            path: [stale for stale in in_record if self._needs_action(path, stale)]
            for path, in_record in found.items()
        }
        return {path: in_record for path, in_record in reportable.items() if in_record}

    def _needs_action(self, record: str, stale: StaleReference) -> bool:
        """Return whether a stale reference is a finding.

        A move in protected text is not, since nobody may edit it. Nor is a removal in a dated line.
        """
        if stale.new is None:
            return not stale.reference.is_dated
        line = stale.reference.line
        return not (self._is_committed(record, line) or self._is_frozen(record, line))

    def _is_frozen(self, path: str, line: int) -> bool:
        """Return whether a line is in a section that the record's status freezes, or once froze."""
        from threadbook.book.frozen import frozen_section, has_freezing_status  # `context` never needs it

        names = self.book.kinds[path].frozen_sections
        record = self.book.readable(path) if names else None
        if not (
            self.objects and record and any(line in frozen_section(record, name).lines for name in names)
        ):
            return False
        history = self._history
        commits = [
            history.ids[commit] for commit, blob in history.versions(path) if blob and commit in history.rank
        ]
        earlier = (self.book.at(Revision(self.objects, commit)).readable(path) for commit in commits)
        return has_freezing_status(record) or any(map(has_freezing_status, filter(None, earlier)))

    def _is_committed(self, path: str, line: int) -> bool:
        """Return whether a line is in an append-only record, and a commit has it."""
        if not (self.book.config.protects(path) and self.objects and self._tips):
            return False
        committed = filter(None, (Revision(self.objects, tip).stat(path) for tip in self._tips))
        return any(
            file == self.book.snapshot.stat(path)
            or line <= len(canonical(self.objects.read(file.blob)).splitlines())
            for file in committed
        )

    def targets(self, record: str, reference: Reference) -> list[str]:
        """Return the paths in the repository that a link or a path may mean, the likeliest first."""
        return full_paths(self.book.config, record, reference, reference.target.rstrip("/"))

    def paths_meant(self, record: str, reference: Reference) -> list[str]:
        """Return the paths, of today or else of the past, that a reference fits: whole, or at their end."""
        targets = self.targets(record, reference)
        is_partial = reference.kind == "path" and not reference.text.startswith(("/", "./"))
        ending = reference.target.rstrip("/") if is_partial else None
        if exact := [target for target in targets if target in self._today]:
            return exact[:1]
        lost = self._lost.resembling(targets, ending) if targets and self._has_history else []
        if exact := [target for target in targets if target in lost]:
            return exact[:1]
        return targets and (self._today.resembling(targets, ending) or lost)

    def path_today(self, old: str) -> str | None:
        """Return where the file or folder once at `old` is now, or None if it is gone or never was."""
        old = old.rstrip("/")
        if old in self._today:
            return old
        if not self._has_history or old not in self._lost:
            return None
        history = self._history
        files = [old] if old in self._lost.files else self._lost_under(old)
        commits = {commit for path in files for commit, blob in history.versions(path) if blob}
        newest = max(commits & history.rank.keys(), key=history.rank.__getitem__, default=None)
        return None if newest is None else self._outcome(old, newest).path

    # Deciding

    def _references_of(self, paths: list[str]) -> dict[str, list[Reference]]:
        book = self.book
        if self.objects and book.file_cache:
            cached = book.file_cache.table(REFERENCE_TABLE)
            files = ((book.snapshot.stat(path), path) for path in paths)
            self.objects.prefetch(
                [file.blob for file, path in files if file and file.blob + path not in cached]
            )
        return {path: references_of(book, path) for path in paths}

    def _judge(self, references: Mapping[str, list[Reference]]) -> dict[str, list[StaleReference]]:
        """Return those of each record's references that are stale."""
        unresolved = [
            (path, reference)
            for path, in_record in references.items()
            for reference in self._not_called_removed(path, in_record)
            if reference.kind in ("name", "script") or not self._resolves(path, reference)
        ]
        if not unresolved or self._has_nothing_stale or not self._has_history:
            return {}
        terms = {reference.target for _, reference in unresolved if reference.kind in ("name", "script")}
        missing = frozenset(self._code.missing(terms) if terms else ())
        found = []
        for path, reference in unresolved:
            if reference.kind in ("link", "path"):
                stale = self._stale_path(path, reference)
            else:
                stale = self._stale_term(path, reference, missing) if reference.target in missing else None
            if stale:
                found.append((path, stale))
        removed = {stale.old for _, stale in found if stale.reference.kind in ("name", "script")}
        in_untracked = removed - self._code.missing_from_untracked(removed) if removed else set()
        ignored = self._ignored({stale.old for _, stale in found if stale.reference.kind in ("link", "path")})
        # `UserCard.tsx` is read both as a path and as an identifier, and is stale only once.
        as_path = {(path, *_place(stale)) for path, stale in found if stale.reference.kind == "path"}
        by_record = defaultdict(list)
        for path, stale in found:
            is_repeat = stale.reference.kind == "name" and (path, *_place(stale)) in as_path
            is_there = stale.old in (ignored if stale.reference.kind in ("link", "path") else in_untracked)
            if not (is_repeat or is_there):
                by_record[path].append(stale)
        return dict(by_record)

    def _not_called_removed(self, record: str, references: list[Reference]) -> Iterator[Reference]:
        """Return the references that the text does not call removed.

        In an append-only record, one line that says so covers every line that names the same thing.
        """
        historical = [reference for reference in references if reference.is_historical]
        explained = {reference.target for reference in historical if self.book.config.protects(record)}
        return (
            reference
            for reference in references
            if not (reference.is_historical or reference.target in explained)
        )

    def _resolves(self, record: str, reference: Reference) -> bool:
        """Return whether a path exists as it is written, or is one that git could not tell about."""
        config, fixed = self.book.config, fixed_part(reference)
        targets = full_paths(self.book.config, record, reference, fixed)
        if not (fixed and targets) or any(target == "." or target in self._today for target in targets):
            return True
        for target in targets:
            if fold(target) in config.folders or f"{target}/".startswith(f"{config.folder}scratch/"):
                return True
            while target := target.rpartition("/")[0]:
                if target in self._today.files:  # a symlink or a submodule
                    return True
        is_in_book = reference.kind == "link" and config.claims(targets[0])
        return bool(is_in_book and self._links.resolve(record, Link(reference.target, 0, False)))

    def _candidates(self, record: str, reference: Reference) -> tuple[list[str], list[str]]:
        """Return the lost paths that a reference names in full, and those that only resemble it."""
        fixed = fixed_part(reference)
        targets = full_paths(self.book.config, record, reference, fixed)
        first_part, slash, _ = fixed.partition("/")
        is_whole = reference.text.startswith(("/", "./")) or (slash and first_part in self._today.folders)
        ending = None if is_whole or reference.kind == "link" else fixed
        lost = self._lost.resembling(targets, ending)
        if reference.target == fixed + "/":
            lost = [path for path in lost if path in self._lost.folders]
        if not slash:  # in another letter case, a word such as `Next.js` is more likely a product
            lost = [path for path in lost if path in targets or path.endswith("/" + fixed)]
        exact = [target for target in targets if target in lost]
        elsewhere = self._today.resembling(targets, ending) if lost else []
        similar = [path for path in lost if not (elsewhere or _SAMPLES.search(path))]
        return exact, similar

    def _stale_path(self, record: str, reference: Reference) -> StaleReference | None:
        """Return what became of a path that does not resolve, or None if it never did for its line."""
        exact, similar = self._candidates(record, reference)
        if not (exact or similar):
            return None
        history, writers = self._history, self._writers(record, reference)
        # A line committed with a move was written before it, but one committed with a removal describes it.
        before_first = (history.tips if writers[-1] is None else history.parents[writers[-1]])[:1]
        for commit in (*(writer for writer in writers if writer is not None), *before_first):
            existing = [path for path in exact if self._existed(path, commit)][:1]
            existing = existing or [path for path in similar if self._existed(path, commit)]
            if existing:
                break
        else:
            return None
        outcomes = [self._outcome(path, commit) for path in existing]
        if len(existing) > 1 and any(outcome.path for outcome in outcomes):
            return None  # the words do not say which file they mean
        old, (new, changed_in) = existing[0], outcomes[0]
        came_with_change = commit not in writers
        if new == old or (new is None and came_with_change):
            return None
        if new and self._names_too(record, reference, new, anywhere=came_with_change):
            return None
        return StaleReference(reference, old, new, None if changed_in is None else history.ids[changed_in])

    def _stale_term(
        self, record: str, reference: Reference, missing: frozenset[str]
    ) -> StaleReference | None:
        """Return the removal of an identifier or a script, or None if no code defined it for its line."""
        term = reference.target
        history = self._history
        writers = [writer for writer in self._writers(record, reference) if writer is not None]
        for commit in dict.fromkeys(writers[:1] + writers[-1:]):
            definers = self._code_history.definers(commit, term, missing)
            if definers and term not in self._file_stems:
                removal = self._code_history.removal(term, definers)
                return StaleReference(
                    reference, term, None, None if removal is None else history.ids[removal]
                )
        return None

    def _names_too(self, record: str, reference: Reference, new: str, *, anywhere: bool) -> bool:
        """Return whether the same line, or the record, has the new path too, and so tells of the move."""
        return any(
            new in self.targets(record, other)
            for other in references_of(self.book, record)
            if other.kind == reference.kind and (anywhere or other.line == reference.line)
        )

    def _made_stale_since(self, commit: str) -> dict[str, list[StaleReference]]:
        """Return what is stale because of the changes since a commit. Other references are not judged."""
        assert self.objects
        start = Revision(self.objects, commit)
        snapshot, claims = self.book.snapshot, self.book.config.claims
        changed = set(paths_to_compare(start, snapshot))
        old_files = {path: file.blob for path in changed if (file := start.stat(path))}
        # A line can be new and already stale only if it was committed, or is being merged, since then.
        edited = set() if self._tips == (commit,) else changed
        if not edited and all(
            claims(path) and not self._code.is_code(path) and snapshot.stat(path) for path in old_files
        ):
            return {}
        deleted = PathSet({path for path in old_files if path not in self._today.files})
        references = self._references_of(self.current_records())
        terms = {
            reference.target
            for in_record in references.values()
            for reference in in_record
            if reference.kind in ("name", "script")
        }
        if not (any(references.values()) and self._has_history):
            return {}
        lost_terms = self._code.terms_in_files(old_files, terms)

        def is_affected(record: str, reference: Reference) -> bool:
            if reference.kind in ("name", "script"):
                return reference.target in lost_terms
            fixed = fixed_part(reference)
            targets = (
                full_paths(self.book.config, record, reference, fixed) if deleted.files and fixed else []
            )
            return bool(targets and deleted.resembling(targets, fixed))

        chosen = {}
        for path, in_record in references.items():
            old_text = self._text_at(start, path) if path in edited and in_record else None
            lines = self.book.text(path).split("\n") if old_text is not None and in_record else []
            chosen[path] = [
                reference
                for reference in in_record
                if reference.is_historical
                or is_affected(path, reference)
                or (old_text is not None and lines[reference.line - 1].strip() not in old_text)
            ]
        return self._judge(chosen)

    def _text_at(self, revision: Revision, path: str) -> str:
        with suppress(Unreadable):
            return self.book.at(revision).text(path)
        return ""

    # The evidence

    def _writers(self, record: str, reference: Reference) -> list[int | None]:
        """Return the commits that wrote a reference's line, newest first. None is an uncommitted edit."""
        return self._lines.writers(self.book, record, reference.line, reference.text)

    def _existed(self, path: str, commit: int) -> bool:
        return any(self._history.blob_at(commit, file) for file in (path, *self._lost_under(path)))

    def _outcome(self, path: str, since: int) -> PathOutcome:
        """Return what became of the file or the folder that the commit `since` had at `path`."""
        if (path, since) not in self._fates:
            files = self._lost_under(path)
            is_folder = not self._history.blob_at(since, path)
            outcome = (
                self._moves.of_folder(path, files, since) if is_folder else self._moves.of_file(path, since)
            )
            self._fates[path, since] = outcome
        return self._fates[path, since]

    def _lost_under(self, folder: str) -> list[str]:
        """Return the files that some commit had in a folder, and that the snapshot lacks."""
        files = self._lost_files
        return files[bisect_left(files, folder + "/") : bisect_left(files, folder + "0")]  # `0` follows `/`

    def _ignored(self, paths: Collection[str]) -> set[str]:
        """Return the paths that git now ignores. Such a file is generated or private, and may well exist."""
        assert self.objects
        names = (path + "/" * (path in self._lost.folders) for path in sorted(paths))
        feed = b"".join(to_bytes(f"./{name}\0") for name in names)
        repository = self.objects.repository.with_pathspec_magic()
        with suppress(GitError):  # git fails if it ignores none
            words = (
                repository.names("check-ignore", "--no-index", "-v", "-z", "--stdin", feed=feed)
                if feed
                else []
            )
            return {
                name.removeprefix("./").rstrip("/")
                for source, pattern, name in zip(words[::4], words[2::4], words[3::4], strict=True)
                if source in self._today.files and pattern[0] != "!"  # not a person's own list
            }
        return set()

    @cached_property
    def _today(self) -> PathSet:
        return PathSet(self.book.snapshot.paths())

    @cached_property
    def _tips(self) -> tuple[str, ...]:
        """The commits that the snapshot is based on."""
        snapshot, _ = without_overlays(self.book.snapshot)
        if isinstance(snapshot, Revision):
            return (snapshot.commit,)
        return self.objects.repository.next_parents if self.objects else ()

    @cached_property
    def _has_history(self) -> bool:
        return bool(self.objects and self._tips and is_complete_clone(self.objects.repository))

    @cached_property
    def _has_nothing_stale(self) -> bool:
        """True if the history has lost nothing. Only in a large book is that worth asking first."""
        return len(self.book.records) > _MANY_RECORDS and not self._has_lost_anything

    @property
    def _has_lost_anything(self) -> bool:
        """Whether a file was ever deleted, or code changed. Edits of records keep the cached answer."""
        if not (self.objects and self._tips):
            return False
        tip = Revision(self.objects, self._tips[0])
        changed = paths_to_compare(tip, self.book.snapshot)
        only_edits = all(path in self.book.kinds for path in changed)
        question = ("nothing lost", self._tips, self._code.kinds_key)
        if (only_edits and self._memo.get(*question)) or not self._has_history:
            return False
        has_lost = bool(self._lost_files or self._code_history.changed_paths)
        if not has_lost and only_edits and all(map(tip.stat, changed)):
            self._memo.put((True,), *question)  # a new file may only be back, and so lacking at the tip
        return has_lost

    @cached_property
    def _history(self) -> History:
        assert self.objects
        return History(self.objects.repository, self._tips, self._known)

    @cached_property
    def _lost_files(self) -> list[str]:
        """The files that some commit has had, and that the snapshot lacks, sorted."""
        return sorted(path for path in self._history.paths if path not in self._today.files)

    @cached_property
    def _lost(self) -> PathSet:
        return PathSet(set(self._lost_files))

    @cached_property
    def _file_stems(self) -> set[str]:
        """The names of today's files and folders, without extensions. A module is named by its file."""
        paths = (*self._today.files, *self._today.folders)
        return {path.rpartition("/")[2].partition(".")[0] for path in paths}

    @cached_property
    def _links(self) -> Links:
        return Links(self.book)

    @cached_property
    def _code(self) -> CodeSearch:
        assert self.objects
        return CodeSearch(self.objects, self.book, self._tips[0])

    @cached_property
    def _code_history(self) -> CodeHistory:
        return CodeHistory(self._code, self._history, self._memo)

    @cached_property
    def _moves(self) -> Moves:
        assert self.objects
        return Moves(self.objects, self._history, self.book.snapshot, self._memo)

    @cached_property
    def _lines(self) -> LineHistory:
        assert self.objects
        return LineHistory(self.objects, self._history, self._memo, self._lost_files)
