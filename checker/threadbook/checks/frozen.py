"""Replaying history to find the frozen sections that were changed, and are not restored.

A record stays frozen from the first commit that gives it a freezing status, whatever its status or its name
becomes. Each step is compared with each of its parents. For a hypothesis:

    open      It falls by 5%.
    testing   It falls by 4%.    fine: the parent was not frozen
    open      It falls by 4%.    still frozen
    open      It falls by 1%.    a change, reported with this commit
    testing   It falls by 4%.    restored, so that nothing is reported
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from threadbook.base.cache import Cache, digest, plain_tuples
from threadbook.base.text import to_bytes
from threadbook.book.config import Config
from threadbook.book.contents import Book
from threadbook.book.frozen import FrozenSection, frozen_section, has_freezing_status
from threadbook.book.kinds import fold
from threadbook.book.records import Record
from threadbook.book.snapshot import Change
from threadbook.checks.context import RuleContext, strictest
from threadbook.checks.finding import Finding, Quote
from threadbook.git.log import list_commits, read_changes
from threadbook.git.repository import GitError
from threadbook.git.timeline import Timeline
from threadbook.scan.mask import mask
from threadbook.scan.secrets import find_secrets

# `init` and `update` copy the config's schema here, so it shows which rules a book had at a commit.
_SCHEMA_COPY = ".threadbook/config.schema.json"
_MIN_RENAME_SIMILARITY = 0.6
_MAX_QUOTE = 200  # characters


class FrozenChange(NamedTuple):
    """A step that changed a frozen section. A commit of None is the pending change."""

    section: str
    parent: str
    old_path: str
    commit: str | None
    new_path: str | None  # None if the step deleted the record


# For each frozen record, the changes that are not undone, oldest first. A deleted one keeps its last path.
FrozenRecords = dict[str, tuple[FrozenChange, ...]]


def _frozen_folders(configs: Iterable[Config]) -> list[str]:
    """Return the case-folded folders and files of the kinds that freeze sections."""
    kinds = [kind for config in configs for kind in config.kinds.values() if kind.frozen_sections]
    return sorted({glob.fixed for kind in kinds for glob in kind.globs})


class FrozenHistory:
    """The frozen records of the snapshot that a timeline leads to."""

    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline
        self.repository = timeline.repository
        self._books: dict[str | None, Book | None] = {None: timeline.book}
        self._is_complete = True  # False once a partial clone lacks a version
        configs = [timeline.book.config, *timeline.pending.effective_configs]
        self._folders = _frozen_folders(configs)

    def changes(self) -> Iterator[tuple[str, FrozenChange]]:
        """Yield each change that is not undone, with the record's current or last path."""
        timeline = self.timeline
        if not (self._folders and timeline.protected):
            return
        parents, changes = timeline.parents, timeline.pending.changes
        if timeline.trunk:  # text is protected only once the trunk has it
            parents, changes = (timeline.protected,), (timeline.changes_since(timeline.protected),)
        touched = (fold(path).startswith(tuple(self._folders)) for side in changes for path in side)
        if timeline.excluded_commits == list(timeline.parents) and not any(touched):
            return
        for path, of_record in self._after_step(None, parents, changes, self._replay(parents)).items():
            yield from ((path, change) for change in of_record)

    def record(self, commit: str | None, path: str | None) -> Record | None:
        """Return a record at a commit, or None if it is missing or unreadable."""
        if commit not in self._books:
            self._books[commit] = self.timeline.book_at(commit or "")
        book = self._books[commit]
        kind = book.config.kind_of(path) if book and path else None
        if not (book and path and kind and kind.holds_record(path)):
            return None
        try:
            return book.readable(path) if book.snapshot.stat(path) else None
        except GitError:
            self._is_complete = False
            return None

    def section(self, commit: str | None, path: str | None, name: str) -> FrozenSection:
        """Return a section of a record at a commit. It is empty if either is missing."""
        record = self.record(commit, path)
        return frozen_section(record, name) if record else FrozenSection()

    def missing(self, change: FrozenChange, commit: str | None, path: str | None) -> list[str]:
        """Return the sentences from before the change that a record at a commit lacks."""
        before = self.section(change.parent, change.old_path, change.section)
        return before.missing_from(self.section(commit, path, change.section))

    def _replay(self, tips: Sequence[str]) -> dict[str, FrozenRecords]:
        """Return the frozen records at each tip, going on from the cached tips where that is possible."""
        repository, on_trunk = self.repository, bool(self.timeline.trunk)
        cache = Cache(repository.common_dir)
        name = "frozen-" + digest(self._folders, on_trunk, sorted(repository.shallow_ends))
        known: dict[str, FrozenRecords] = {
            tip: {path: tuple(map(FrozenChange._make, rows)) for path, rows in records.items()}
            for tip, records in (cache.load(name) or {}).items()
        }
        if known.keys() >= set(tips):
            return known
        commits = list_commits(repository, tips, list(filter(repository.commit_id, known)))
        available = {*known, *(commit for commit, _ in commits)}
        if not available.issuperset([*tips, *(parent for _, parents in commits for parent in parents)]):
            commits = list_commits(repository, tips, [])
        if on_trunk:
            commits = [(commit, parents[:1]) for commit, parents in commits]
        pathspecs = [f":(icase,literal){folder}" for folder in self._folders if all(self._folders)]
        for commit, parents, changes in read_changes(repository.with_pathspec_magic(), commits, pathspecs):
            known[commit] = self._after_step(commit, parents, changes, known)
            self._books = {key: book for key, book in self._books.items() if key in (None, commit)}
        rows = {tip: {path: plain_tuples(rows) for path, rows in known[tip].items()} for tip in tips}
        if self._is_complete and not find_secrets(to_bytes(repr(rows))):
            cache.store(name, rows)
        return known

    def _after_step(
        self,
        commit: str | None,
        parents: Sequence[str],
        changes: Sequence[Mapping[str, Change]],
        known: Mapping[str, FrozenRecords],
    ) -> FrozenRecords:
        """Return the frozen records after a step, given those `known` at its parents."""
        if len(parents) == 1 and not changes[0]:
            return known[parents[0]]
        merged: FrozenRecords = {}
        for parent, changed in zip(parents, changes, strict=False):
            others = [other for other in parents if other != parent]
            for path, of_record in self._from_parent(commit, parent, changed, known[parent], others).items():
                merged[path] = tuple(dict.fromkeys((*merged.get(path, ()), *of_record)))
        return merged

    def _from_parent(
        self,
        commit: str | None,
        parent: str,
        changes: Mapping[str, Change],
        frozen: FrozenRecords,
        other_parents: Sequence[str],
    ) -> FrozenRecords:
        """Return the frozen records after a step, as seen from one of its parents."""
        result = dict(frozen)
        folders = tuple(self._folders)
        changes = {path: change for path, change in changes.items() if fold(path).startswith(folders)}
        added = [
            path for path, change in changes.items() if not change.old and self._can_freeze(commit, path)
        ]
        for path, (old_file, new_file) in sorted(changes.items(), key=lambda item: item[1].new is None):
            old = self.record(parent, path) if old_file else None
            if old is None or not (path in frozen or has_freezing_status(old)):
                continue
            new_path = path if new_file else self._renamed_to(old, commit, added)
            if new_path in added:
                added.remove(new_path)
            earlier = result.pop(path, ())
            remaining = [change for change in earlier if self.missing(change, commit, new_path)]
            restored = {change.section for change in earlier if change not in remaining}
            for name in old.kind.frozen_sections if self._had_rule(parent, commit) else ():
                change = FrozenChange(name, parent, path, commit, new_path)
                if name in restored:  # the changes that came after the undone one are undone with it
                    first = next(one for one in earlier if one.section == name and one not in remaining)
                    undone = earlier[earlier.index(first) :]
                    remaining = [one for one in remaining if one.section != name or one not in undone]
                elif self.missing(change, commit, new_path) and not self._comes_from_merge(
                    change, other_parents
                ):
                    remaining.append(change)
            result[new_path or path] = tuple(remaining)
        for path in added:  # a deleted record may come back, under any name
            for last_path, earlier in list(result.items()):
                if earlier and earlier[-1].new_path is None:
                    remaining = [change for change in earlier if self.missing(change, commit, path)]
                    if len(remaining) < len(earlier):
                        del result[last_path]
                        result[path] = tuple(remaining)
                        break
        return result

    def _can_freeze(self, commit: str | None, path: str) -> bool:
        record = self.record(commit, path)
        return bool(record and record.kind.frozen_sections)

    def _renamed_to(self, old: Record, commit: str | None, added: Sequence[str]) -> str | None:
        """Return the added record that has a deleted one's frozen text or title, or is much like it."""
        sections = {name: frozen_section(old, name) for name in old.kind.frozen_sections}
        old_words = "\n".join(old.document.lines).split()
        scores = {}
        for path in added:
            if new := self.record(commit, path):
                is_kept = any(section.sentences for section in sections.values()) and not any(
                    section.missing_from(frozen_section(new, name)) for name, section in sections.items()
                )
                similarity = SequenceMatcher(None, old_words, "\n".join(new.document.lines).split()).ratio()
                if is_kept or new.title == old.title or similarity >= _MIN_RENAME_SIMILARITY:
                    scores[path] = (is_kept, similarity)
        return max(scores, key=scores.__getitem__, default=None)

    def _comes_from_merge(self, change: FrozenChange, other_parents: Sequence[str]) -> bool:
        """Return whether a merge only brings what the other side did to text that was frozen at the fork.

        That side's own commits have been judged, and may have waivers.
        """
        ours = self.section(change.parent, change.old_path, change.section)
        for base in self.repository.merge_bases(change.parent, *other_parents) if other_parents else ():
            record = self.record(base, change.old_path)
            if record and has_freezing_status(record):
                return not ours.missing_from(frozen_section(record, change.section))
        return False

    def _had_rule(self, parent: str, commit: str | None) -> bool:
        """Return whether a step is judged: it is pending, or the book's own files knew of frozen sections."""
        book = self._books.get(parent)
        if commit is None or book is None:
            return commit is None
        files = filter(book.snapshot.stat, (*book.config.sources, book.config.root + _SCHEMA_COPY))
        return any(b"frozen:" in data or b'"frozen"' in data for data in map(book.snapshot.read, files))


def frozen_findings(
    context: RuleContext, history: FrozenHistory
) -> Iterator[tuple[str, FrozenChange, Finding]]:
    """Yield the record's current path, the change and its finding, for each change that the check covers."""
    timeline = history.timeline
    for path, change in history.changes():
        if change.commit and not any(commit == change.commit for commit, _ in timeline.listing):
            continue
        if path in context.book.records and history.record(None, path) is None:
            continue  # reported as unreadable, and compared once it can be read
        before = history.section(change.parent, change.old_path, change.section)
        after = history.section(change.commit, change.new_path, change.section)
        lost = before.missing_from(after)
        replacements = after.missing_from(before)[: len(lost)]
        configs = context.effective_configs(timeline.configs.at(change.parent).config or context.config)
        if change.new_path is None:
            message = f"this record was removed, and its {change.section} is frozen"
            hint = "`threadbook check --fix` restores it. To give it up, change its status."
        else:
            message = f"{change.section} is frozen, and was {'changed' if after.sentences else 'removed'}"
            hint = (
                "It can only be added to. `threadbook check --fix` restores it, and keeps your wording below."
            )
        # Old text may hold words that have been redacted since.
        is_redacted = history.record(None, path) and "[REDACTED:" in context.book.text(path)
        signed = [("-", sentence) for sentence in lost[:1]] + [("+", text) for text in replacements[:1]]
        finding = Finding(
            change.new_path or change.old_path,
            message,
            hint + " To accept the edit: `{waive}`",
            "\n".join((change.section, *lost, "", *replacements)),
            _line_of(history, change, after.lines),
            change.commit,
            () if is_redacted else tuple(Quote(None, mask(text)[:_MAX_QUOTE], sign) for sign, text in signed),
            rule="history-frozen",
            severity=strictest(*(config.severity("history-frozen", "error") for config in configs)),
        )
        yield path, change, finding


def _line_of(history: FrozenHistory, change: FrozenChange, lines: tuple[int, ...]) -> int | None:
    """Return the section's first line that the earlier version lacks, or else the line of its heading."""
    old, new = history.record(change.parent, change.old_path), history.record(change.commit, change.new_path)
    if not (old and new and lines):
        return None
    known = {"", *old.document.lines}
    return next((number for number in lines if new.document.lines[number - 1] not in known), lines[0])
