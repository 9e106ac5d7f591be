"""The append-only check for a commit with several parents. A "side" is the index of a parent.

Two parents may both have appended, so the result cannot begin with all of each. It must begin with the lines
that all parents begin with, and have every other line at least as often as each parent has it:

    base   ours    theirs   result
    A      A B     A C      A B C or A C B   passes
    A      A B     A C      A B              a violation: C is lost
    A      A B     A C      B A C            a violation: A must come first
    A B    A B C   A        A C              passes

As the last row shows, a merge may omit lines that one parent deleted. The commit that deleted them is the
violation, and the merge inherits its missing text.
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from threadbook.book.line_diff import (
    LineEdit,
    Lines,
    RequiredText,
    common_prefix_length,
    edits_between,
    lines_without,
)
from threadbook.book.snapshot import File
from threadbook.checks.append_only.missing_text import (
    FileEvent,
    MissingByPath,
    MissingText,
    ReplayEvents,
    ReplayStep,
    Violation,
    new_missing_text,
    recount_logs,
    with_later_lines,
)
from threadbook.checks.append_only.texts import TextVersions, is_session_log
from threadbook.git.snapshots import Revision
from threadbook.git.timeline import Timeline


class MergeCheck:
    """Checks one merge, given what is missing after each of its parents."""

    def __init__(
        self,
        timeline: Timeline,
        texts: TextVersions,
        events: ReplayEvents,
        replay_step: ReplayStep,
        inherited: list[MissingByPath],
    ) -> None:
        self.timeline, self.texts, self.events = timeline, texts, events
        self.replay_step = replay_step
        self.step = replay_step.step
        self.inherited = inherited
        self.sides = range(len(inherited))
        self.sources: dict[tuple[int, str], str] = {}  # what a parent calls a file that the merge renames
        self._bases: dict[tuple[str, ...], list[Revision]] = {}

    def run(self) -> MissingByPath:
        """Return what is missing after the merge."""
        self.inherited = [
            recount_logs(missing_texts, self.is_session_log, partial(self.all_lines, side))
            for side, missing_texts in enumerate(self.inherited)
        ]
        paths = {path for missing_texts in self.inherited for path in missing_texts}
        for side, changes in enumerate(self.step.changes):
            protected = [
                path for path, change in changes.items() if change.old and self.is_protected(side, path)
            ]
            paths.update(protected)
            self.follow_renames(side, protected)
        paths.update(target for _, target in self.sources)
        by_path = {path: self.check_file(path) for path in sorted(paths)}
        return {path: missing_texts for path, missing_texts in by_path.items() if missing_texts}

    def is_protected(self, side: int, path: str) -> bool:
        return self.texts.protecting_config(self.step.effective_configs[side], path) is not None

    def lines(self, file: File | None, path: str) -> Lines:
        return self.texts.lines(file, is_log=self.is_session_log(path))

    def all_lines(self, side: int, path: str) -> Lines:
        return self.texts.lines(self.parent_file(side, path), is_log=False)

    def is_session_log(self, path: str) -> bool:
        """Whether the file is compared as the log, without its blank lines."""
        was_log = any(
            missing.is_log for missing_texts in self.inherited for missing in missing_texts.get(path, ())
        )
        return was_log or any(
            is_session_log(config, path) for config in (*self.step.effective_configs, self.step.config)
        )

    def bases(self, *sides: int) -> list[Revision]:
        """Return the merge bases of some parents."""
        parents = tuple(self.step.parents[side] for side in sorted(sides))
        if parents not in self._bases:
            commits = self.timeline.repository.merge_bases(*parents)
            self._bases[parents] = [self.timeline.revision(commit) for commit in commits]
        return self._bases[parents]

    def base_lines(self, path: str) -> Lines:
        return next((self.lines(base.stat(path), path) for base in self.bases(*self.sides)), ())

    def parent_file(self, side: int, path: str) -> File | None:
        """Return the file that a parent has at `path`."""
        if change := self.step.changes[side].get(path):
            return change.old
        return self.result(path)

    def result(self, path: str) -> File | None:
        """Return the file that the merge has at `path`."""
        change = next((changes[path] for changes in self.step.changes if path in changes), None)
        return change.new if change else self.timeline.revision(self.step.parents[0]).stat(path)

    def follow_renames(self, side: int, protected: list[str]) -> None:
        """Note in `sources` which of a parent's protected files the merge has under another name."""
        changes = self.step.changes[side]
        added = self.texts.added_files(changes, self.step.config) if protected else {}
        moved = {path: changes[path] for path in protected if added and self.was_moved_or_deleted(side, path)}
        for path in self.texts.longest_first(moved, added):
            old = self.parent_file(side, path)
            assert old
            for target, new in self.texts.rename_candidates(path, old, added):
                if old == new or self.continues(side, path, self.lines(new, target)):
                    self.sources[side, target] = path
                    del added[target]
                    break

    def was_moved_or_deleted(self, side: int, path: str) -> bool:
        """Whether this parent's file was moved or deleted, even if another parent's file has its path."""
        old, result = self.step.changes[side][path]
        if result is None:
            return True
        is_log = self.is_session_log(path)
        if (
            is_log
            or self.texts.grew(old, result, is_log=is_log)
            or self.continues(side, path, self.lines(result, path))
        ):
            return False
        others = (self.parent_file(other, path) for other in self.sides if other != side)
        return any(file and self.texts.grew(file, result, is_log=is_log) for file in others)

    def continues(self, side: int, path: str, lines: Lines) -> bool:
        """Whether `lines` begin like a parent's file and hold all its lines, perhaps redacted."""
        own = self.lines(self.parent_file(side, path), path)
        return bool(own) and RequiredText(own[:1], lines_without(own[1:], ())).is_in(lines, redacted=True)

    def name_in_parent(self, side: int, path: str) -> str | None:
        """Return a parent's path for the merge's file at `path`, or None if its own file moved away."""
        if any(key[0] == side and source == path for key, source in self.sources.items()):
            return None
        return self.sources.get((side, path), path)

    def missing_in_parent(self, side: int, name: str, path: str) -> tuple[MissingText, ...]:
        """Return what is missing under both names. Taking a deleted file's name does not restore it."""
        return tuple(
            missing for key in dict.fromkeys((path, name)) for missing in self.inherited[side].get(key, ())
        )

    def check_file(self, path: str) -> tuple[MissingText, ...]:
        """Check one path of the merge, and return what it lacks afterwards."""
        names = [self.name_in_parent(side, path) for side in self.sides]
        missing_texts = [
            self.missing_in_parent(side, name, path) if name else () for side, name in enumerate(names)
        ]
        if all(own == missing_texts[0] for own in missing_texts) and not any(
            path in changes for changes in self.step.changes
        ):
            return missing_texts[0]
        files = [self.parent_file(side, name) if name else None for side, name in enumerate(names)]
        result = self.result(path)
        grew = [self.texts.grew(file, result, is_log=self.is_session_log(path)) for file in files]
        if all(grew) and not any(missing_texts):
            return ()

        new = self.lines(result, path)
        parent_lines = [self.lines(file, path) for file in files]
        carried: dict[Violation, MissingText] = {}
        restored = set()
        for side in self.sides:
            for index, missing in enumerate(missing_texts[side]):
                if missing.violation in carried:
                    continue
                missing = self.with_other_appends(
                    missing.with_appended(parent_lines[side]), path, side, parent_lines, new
                )
                if missing.is_restored_by(new):
                    self.events.record_restore(missing_texts[side][index:], self.step.commit, path)
                    restored.add(side)
                    break
                if self.is_restored_by_another(missing, path, missing_texts):
                    # This side's own lines are still required.
                    self.events.record_restore([missing], self.step.commit, path)
                else:
                    carried[missing.violation] = missing
        protected_sides = {
            side: grew[side]
            for side, name in enumerate(names)
            if name and side not in restored and self.is_protected(side, name)
        }
        own = self.record_violation(path, protected_sides, files, parent_lines, result, new)
        return tuple(with_later_lines([*carried.values(), *([own] if own else [])], new))

    def is_restored_by_another(
        self, missing: MissingText, path: str, missing_texts: list[tuple[MissingText, ...]]
    ) -> bool:
        """Whether another parent restored the text, and the merge kept that parent's version.

        The file itself may not show this: the text may be back under a new name, or with a redaction.
        """
        others = [
            side
            for side in self.sides
            if all(missing.violation is not own.violation for own in missing_texts[side])
        ]
        restoring_commit = self.events.restored_in.get(missing.violation)
        return restoring_commit is not None and any(
            self.timeline.repository.merge_bases(restoring_commit, self.step.parents[other])
            == [restoring_commit]
            and self.texts.grew(
                self.parent_file(other, path), self.result(path), is_log=self.is_session_log(path)
            )
            for other in others
        )

    def with_other_appends(
        self, missing: MissingText, path: str, side: int, parent_lines: list[Lines], new: Lines
    ) -> MissingText:
        """Return the missing text, extended with what the other parents appended since the merge base."""
        base = self.base_lines(path)
        theirs = [
            line
            for other in self.sides
            if other != side
            for line in edits_between(base, parent_lines[other])[1]
        ]
        dropped = lines_without(theirs, new)
        already_required = (*missing.required.anywhere, *missing.required.prefix[len(base) :])
        theirs = list(lines_without(theirs, (*dropped, *already_required)))
        if theirs and base and common_prefix_length(base, missing.required.prefix) == len(base):
            # Either side's appends may come first, so only the merge base's text has a fixed place.
            required = RequiredText(
                base, (*lines_without(missing.required.prefix[len(base) :], ()), *missing.required.anywhere)
            )
            missing = replace(missing, required=required)
        return missing.updated_to(new, theirs)

    def record_violation(
        self,
        path: str,
        protected_sides: dict[int, bool],  # by side: whether the result begins with that parent's text
        files: list[File | None],
        parent_lines: list[Lines],
        result: File | None,
        new: Lines,
    ) -> MissingText | None:
        """Record a violation if the merge loses a parent's text, and return what is missing.

        The violation shows the loss of the first parent that has one. The missing text covers all parents.
        """
        for side in (side for side, grew in protected_sides.items() if not grew):
            old, required = files[side], self.required_by(side, path, files, parent_lines, new)
            assert old
            if required.is_in(new):
                continue
            if self.replay_step.redacts(path) and required.is_in(new, redacted=True):
                self.events.redactions.append(
                    FileEvent(path, self.step.commit, self.step.effective_configs[side], old, result)
                )
                continue
            lost = required.missing_from(new)
            edits = (
                [LineEdit(parent_lines[side].index(lost[0]), lost, ())]
                if lost
                else edits_between(self.common_prefix(side, files, parent_lines), new)[0]
            )
            violation = Violation(
                path, self.step.commit, self.step.effective_configs[side], old, result, tuple(edits)
            )
            violation.is_log = self.is_session_log(path)
            others = (files[other] for other, grew in protected_sides.items() if not grew and other != side)
            violation.other_parents = tuple(filter(None, others))
            self.events.violations.append(violation)
            required_anywhere = (
                self.required_by(parent, path, files, parent_lines, None).anywhere
                for parent in (side, *protected_sides)
            )
            required = RequiredText(required.prefix, _union(required_anywhere))
            violation.lacks_trailer = required.is_in(new, redacted=True)
            return new_missing_text(violation, required, old.blob, new)
        return None

    def common_prefix(self, side: int, files: list[File | None], parent_lines: list[Lines]) -> Lines:
        """Return the lines that all the parents that have the file begin with."""
        return parent_lines[side][
            : min(
                common_prefix_length(parent_lines[side], parent_lines[other])
                for other in self.sides
                if files[other]
            )
        ]

    def required_by(
        self, side: int, path: str, files: list[File | None], parent_lines: list[Lines], new: Lines | None
    ) -> RequiredText:
        """Return what the merge must keep of one parent's file. `new` is the result, if it is known."""
        prefix = self.common_prefix(side, files, parent_lines)
        required = RequiredText(prefix, lines_without(parent_lines[side][len(prefix) :], ()))
        if new is not None and required.is_in(new):
            return required  # with no need to ask git for the merge bases
        dropped = self.dropped_by_others(side, path, parent_lines)
        if dropped and sum(map(bool, files)) == 1:
            return RequiredText((), lines_without(parent_lines[side], dropped))
        return RequiredText(prefix, lines_without(required.anywhere, dropped))

    def dropped_by_others(self, side: int, path: str, parent_lines: list[Lines]) -> Lines:
        """Return the lines that a merge base has and another parent lacks."""
        dropped: Lines = ()
        # This side may have renamed the file, so a merge base may have it under another parent's name.
        names = [self.name_in_parent(parent, path) or path for parent in (side, *self.sides)]
        for other in self.sides:
            for base in self.bases(side, other) if other != side else ():
                lines = self.lines(next(filter(None, map(base.stat, names)), None), path)
                dropped += lines_without(lines_without(lines, parent_lines[other]), dropped)
        return dropped


def _union(texts: Iterable[Iterable[bytes]]) -> Lines:
    """Return each line as often as the text that has it most."""
    lines: Lines = ()
    for text in texts:
        lines += lines_without(text, lines)
    return lines
