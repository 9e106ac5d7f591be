"""Replaying steps in order, with the missing text that each commit passes on to its children.

For a step with one parent, each changed file goes through these questions, and the first yes decides:

    from    to                 missing before
    A X     A B X              A B              Is missing text back? Then it is restored.
    A B     A B C                               Did it only grow? Then all is well.
    A B     A [REDACTED:name]                   Is it a redaction with a trailer? Then that is noted.
    A B     A X                                 Anything else is a violation.

A file that is gone is first looked for among the added files, since a rename loses nothing.
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import product

from threadbook.book.line_diff import (
    Lines,
    RequiredText,
    common_prefix_length,
    edits_between,
    gains_only_blocks,
    lines_without,
)
from threadbook.book.snapshot import Change, File
from threadbook.book.versions import is_earlier_version, is_named_after, is_revisable
from threadbook.checks.append_only.merges import MergeCheck
from threadbook.checks.append_only.missing_text import (
    FileEvent,
    MissingByPath,
    MissingText,
    ReplayEvents,
    ReplayStep,
    Violation,
    new_missing_text,
    recount_logs,
)
from threadbook.checks.append_only.texts import TextVersions, is_session_log
from threadbook.git.timeline import Timeline


class Replay:
    """Runs steps, and keeps what is missing after each commit. The commit None is the pending change."""

    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline
        self.texts = TextVersions(timeline.objects, timeline.base_config)
        self.events = ReplayEvents()
        self.missing_at: dict[str | None, MissingByPath] = {}
        self.uneventful: dict[str | None, bool] = {}  # by commit: whether it had no effect on the replay

    def run(self, replay_steps: Iterable[ReplayStep]) -> None:
        """Check the steps, which must come parents first."""
        for replay_step in replay_steps:
            step = replay_step.step
            if not (any(step.changes) or any(map(self.missing_at.get, step.parents))):
                self.missing_at[step.commit], self.uneventful[step.commit] = {}, True
                continue
            counts_before = self.events.counts
            missing_texts = self.missing_at[step.commit] = self.check_step(replay_step)
            self.uneventful[step.commit] = (
                counts_before == self.events.counts
                and all(self.missing_at.get(parent, {}) == missing_texts for parent in step.parents)
                and not any(
                    missing.violation.lacks_trailer for texts in missing_texts.values() for missing in texts
                )
            )

    def check_step(self, replay_step: ReplayStep) -> MissingByPath:
        """Record what one step does, and return what is missing after it."""
        inherited = [self.missing_at.get(parent, {}) for parent in replay_step.step.parents]
        if len(inherited) > 1:
            missing_texts = MergeCheck(self.timeline, self.texts, self.events, replay_step, inherited).run()
        else:
            missing_texts = _StepCheck(self, replay_step, inherited[0] if inherited else {}).run()
        return self.without_revisions(replay_step, missing_texts)

    def without_revisions(self, replay_step: ReplayStep, missing_texts: MissingByPath) -> MissingByPath:
        """Return what is still missing once the earlier versions that the step keeps are counted."""
        return _RevisionCheck(self.timeline, self.texts, self.events, replay_step).remaining(missing_texts)


class _StepCheck:
    """Checks a step with one parent: each protected file must begin with all that it held."""

    def __init__(self, replay: Replay, replay_step: ReplayStep, inherited: MissingByPath) -> None:
        self.timeline, self.texts, self.events = replay.timeline, replay.texts, replay.events
        self.replay_step = replay_step
        self.step = replay_step.step
        self.changes = self.step.changes[0]
        self.inherited = recount_logs(
            inherited,
            partial(self._is_log_given, inherited),
            lambda path: self.texts.lines(self.parent_file(path), is_log=False),
        )
        self.updates: MissingByPath = {}

    def run(self) -> MissingByPath:
        """Return what is missing after the step."""
        added = self.texts.added_files(self.changes, self.step.config)
        for path in self.texts.longest_first(self.changes, added):
            change = self.changes[path]
            if path not in self.inherited and not (change.old and self.is_protected(path)):
                continue
            missing_texts = self.inherited.get(path, ())
            deleted = None if change.new else change.old
            if deleted and (target := self.renamed_to(path, deleted, missing_texts, added)):
                self.follow_rename(path, target, Change(change.old, added.pop(target)), missing_texts)
            else:
                self.updates[path] = self.check_file(path, path, change, missing_texts)
        for path, missing_texts in self.inherited.items():
            if path not in self.changes:
                self.resolve_untouched(path, missing_texts, added)
        if all(missing_texts == self.inherited.get(path, ()) for path, missing_texts in self.updates.items()):
            return self.inherited
        return {
            path: missing_texts
            for path, missing_texts in (self.inherited | self.updates).items()
            if missing_texts
        }

    def is_protected(self, path: str) -> bool:
        return self.texts.protecting_config(self.step.effective_configs[0], path) is not None

    def is_session_log(self, path: str) -> bool:
        """Whether the file is compared as the log, without its blank lines."""
        return self._is_log_given(self.inherited, path)

    def _is_log_given(self, inherited: MissingByPath, path: str) -> bool:
        config = self.texts.protecting_config(self.step.effective_configs[0], path) or self.step.config
        return is_session_log(config, path) or any(missing.is_log for missing in inherited.get(path, ()))

    def renamed_to(
        self, path: str, old: File, missing_texts: tuple[MissingText, ...], added: dict[str, File]
    ) -> str | None:
        """Return the added file that continues or restores a deleted one, if there is any."""
        is_log = self.is_session_log(path)
        if added and not missing_texts and not self.texts.lines(old, is_log=is_log):
            return None  # every file begins with an empty one
        for target, new in self.texts.rename_candidates(path, old, added):
            if self.texts.grew(old, new, is_log=is_log):
                return target
            if missing_texts or self.replay_step.redacts(path) or self.replay_step.redacts(target):
                before, lines = self.texts.lines(old, is_log=is_log), self.texts.lines(new, is_log=is_log)
                restores = any(
                    missing.with_appended(before).is_restored_by(lines) for missing in missing_texts
                )
                if restores or RequiredText(before).is_in(lines, redacted=True):
                    return target
        return None

    def follow_rename(
        self, path: str, target: str, change: Change, missing_texts: tuple[MissingText, ...]
    ) -> None:
        """Check a renamed file, and move its missing text to the new name.

        The missing text stays under the old name in two cases: the new name has missing text of its own (no
        file can begin with both), or only one of the two names is the session log.
        """
        missing_texts, is_log = (
            self.check_file(path, target, change, missing_texts),
            self.is_session_log(path),
        )
        if target in self.inherited or is_log != self.is_session_log(target):
            lines = self.texts.lines(change.new, is_log=is_log)
            self.updates[path] = tuple(
                missing.with_appended(lines).updated_to((), ()) for missing in missing_texts
            )
        else:
            self.updates[path], self.updates[target] = (), missing_texts

    def resolve_untouched(
        self, path: str, missing_texts: tuple[MissingText, ...], added: dict[str, File]
    ) -> None:
        """Resolve missing text of a file that this step does not change.

        The file may come back under another name, or the trailer for its redaction may come a commit late.
        """
        emptied = ((index, missing) for index, missing in enumerate(missing_texts) if not missing.lines_seen)
        for (index, missing), (target, new) in product(emptied, added.items()):
            is_back = missing.is_restored_by(self.texts.lines(new, is_log=self.is_session_log(path)))
            if is_back and (missing.violation.removed or not self.parent_file(path)):
                self.events.record_restore(missing_texts[index:], self.step.commit, target)
                self.updates[path] = missing_texts[:index]
                del added[target]
                return
        if any(missing.violation.lacks_trailer for missing in missing_texts) and self.replay_step.redacts(
            path
        ):
            file = self.parent_file(path)
            self.updates[path] = self.check_file(path, path, Change(file, file), missing_texts)

    def parent_file(self, path: str) -> File | None:
        return self.timeline.revision(self.step.parents[0]).stat(path)

    def check_file(
        self, source: str, path: str, change: Change, missing_texts: tuple[MissingText, ...]
    ) -> tuple[MissingText, ...]:
        """Check the change of one file, which was at `source`, and return what it lacks afterwards."""
        is_log = self.is_session_log(source)
        grew = self.texts.grew(*change, is_log=is_log)
        if grew and not any(
            missing.appendable or missing.violation.lacks_trailer for missing in missing_texts
        ):
            return missing_texts  # this append cannot restore anything, so its lines are not read
        old, new = (self.texts.lines(file, is_log=is_log) for file in change)
        may_redact = self.replay_step.redacts(source) or self.replay_step.redacts(path)
        missing_texts = tuple(missing.with_appended(old) for missing in missing_texts)

        for index, missing in enumerate(missing_texts):
            if missing.is_restored_by(new, redacted=may_redact):
                self.events.record_restore(missing_texts[index:], self.step.commit, path)
                if not missing.is_restored_by(new):
                    self.record_redaction(path, Change(File("file", missing.origin), change.new))
                appended_since = lines_without(new[len(missing.required.prefix) :], missing.required.anywhere)
                return tuple(earlier.updated_to(new, appended_since) for earlier in missing_texts[:index])
        if grew:
            return tuple(_after_growth(missing, old, new, change.new) for missing in missing_texts)
        if not old:
            return missing_texts  # an empty file holds nothing to lose
        if not self.is_protected(source) or (is_log and self.only_inserts_sessions(old, new)):
            return tuple(missing.updated_to(new, lines_without(new, old)) for missing in missing_texts)
        if may_redact and (
            RequiredText(old).is_in(new, redacted=True)
            or (is_log and self.only_inserts_sessions(old, new, redacted=True))
        ):
            self.record_redaction(path, change)
            appended = edits_between(old, new)[1]
            return tuple(
                replace(missing.updated_to(new, appended), redacted=True) for missing in missing_texts
            )
        return self.record_violation(path, change, old, new, missing_texts, is_log)

    def only_inserts_sessions(self, old: Lines, new: Lines, *, redacted: bool = False) -> bool:
        """Whether this is a merge or a squash that only puts whole sessions between those of the log."""
        merge_kind = self.replay_step.merge_kind
        return bool(merge_kind) and gains_only_blocks(
            old, new, keep_first=merge_kind == "squash", redacted=redacted
        )

    def record_violation(
        self,
        path: str,
        change: Change,
        old: Lines,
        new: Lines,
        missing_texts: tuple[MissingText, ...],
        is_log: bool,
    ) -> tuple[MissingText, ...]:
        """Record that a change lost text, and return what the file lacks afterwards."""
        assert change.old
        edits, appended = edits_between(old, new)
        violation = Violation(
            path,
            self.step.commit,
            self.step.effective_configs[0],
            change.old,
            change.new,
            tuple(edits),
            is_log=is_log,
        )
        requirements = (RequiredText(old), *(missing.required for missing in missing_texts))
        violation.lacks_trailer = any(required.is_in(new, redacted=True) for required in requirements)
        if not change.new:
            moved = (
                other for other, other_change in self.changes.items() if other_change == (None, change.old)
            )
            violation.moved_to = next(moved, None)
        self.events.violations.append(violation)

        for index, missing in enumerate(missing_texts):
            still_missing = missing.required.missing_from(new, redacted=missing.redacted)
            if still_missing and change.new:
                # Half a restore: the old text is back, and what was appended since is the one loss left.
                violation.edits = tuple(edits_between((*new, *still_missing), new)[0])
                earlier = (older.updated_to(new, ()) for older in missing_texts[:index])
                return (
                    *earlier,
                    new_missing_text(violation, RequiredText(new, still_missing), change.new.blob, new),
                )
        newly_missing = new_missing_text(
            violation, RequiredText(old, lines_without(appended, ())), change.old.blob, new
        )
        return (*(missing.updated_to(new, appended) for missing in missing_texts), newly_missing)

    def record_redaction(self, path: str, change: Change) -> None:
        assert change.old
        self.events.redactions.append(
            FileEvent(path, self.step.commit, self.step.effective_configs[0], change.old, change.new)
        )


class _RevisionCheck:
    """Resolves each violation, from any step, whose lost text this step keeps as an earlier version."""

    def __init__(
        self, timeline: Timeline, texts: TextVersions, events: ReplayEvents, replay_step: ReplayStep
    ) -> None:
        self.timeline, self.texts, self.events = timeline, texts, events
        self.replay_step = replay_step
        self.step = replay_step.step

    def remaining(self, missing_texts: MissingByPath) -> MissingByPath:
        """Return the missing texts that the step does not keep."""
        kept = {
            missing.violation
            for texts in missing_texts.values()
            for missing in texts
            if self._is_kept(missing.violation)
        }
        if not kept:
            return missing_texts
        # A revision that keeps its old text at once is no violation. One fixed later stays on record.
        self.events.violations[:] = [
            violation
            for violation in self.events.violations
            if violation not in kept or violation.commit != self.step.commit
        ]
        left = {
            path: tuple(missing for missing in texts if missing.violation not in kept)
            for path, texts in missing_texts.items()
        }
        return {path: texts for path, texts in left.items() if texts}

    def _is_kept(self, violation: Violation) -> bool:
        """Whether earlier versions hold all that the violation lost. Records the redactions among them."""
        if not is_revisable(violation.parent_config, violation.path):
            return False
        config = self.step.config
        added = {
            path: file
            for changes in self.step.changes
            for path, file in self.texts.added_files(changes, config).items()
            if is_earlier_version(config, path)
        }
        is_new = violation.commit == self.step.commit
        if not (added or is_new or violation.lacks_trailer):
            return False
        lost = [
            file
            for file in (violation.old, *violation.other_parents)
            if not self._version_holding(added, file)
        ]
        if not lost:
            return True
        versions = self._all_versions(violation.path) | added
        redactions = []
        for file in lost:
            if self._version_holding(versions, file):
                continue
            path = self._version_holding(versions, file, redacted=True)
            if path is None:
                return False
            if path in added or not is_new:
                redactions.append(
                    FileEvent(path, self.step.commit, violation.parent_config, file, versions[path])
                )
        is_declared = self.replay_step.redacts
        if not all(is_declared(event.path) or is_declared(violation.path) for event in redactions):
            violation.lacks_trailer = True
            return False
        self.events.redactions += redactions
        return True

    def _all_versions(self, path: str) -> dict[str, File]:
        commit = self.step.commit
        snapshot = self.timeline.revision(commit) if commit else self.timeline.book.snapshot
        named = (other for other in sorted(snapshot.paths()) if is_named_after(self.step.config, other, path))
        return {other: file for other in named if (file := snapshot.stat(other))}

    def _version_holding(
        self, versions: dict[str, File], lost: File, *, redacted: bool = False
    ) -> str | None:
        """Return the path of the version that begins with all of the lost text."""
        if not redacted:
            return next(
                (path for path in versions if self.texts.grew(lost, versions[path], is_log=False)), None
            )
        required = RequiredText(self.texts.lines(lost, is_log=False))
        texts = ((path, self.texts.lines(file, is_log=False)) for path, file in versions.items())
        return next((path for path, lines in texts if required.is_in(lines, redacted=True)), None)


def _after_growth(missing: MissingText, old: Lines, new: Lines, file: File | None) -> MissingText:
    """Update missing text after an append, which may bring some lines back and adds others to keep."""
    still_missing = missing.required.missing_from(new)
    if still_missing is not None and file:
        return replace(
            missing,
            required=RequiredText(new, still_missing),
            origin=file.blob,
            lines_seen=len(new),
            appendable=True,
        )
    return missing.updated_to(new, new[max(len(old), common_prefix_length(missing.required.prefix, new)) :])
