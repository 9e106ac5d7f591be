"""The entry point of the append-only check: it chooses what to replay, and collects the result.

A forced push can lose text without any commit that deletes it, so the replay cannot see that. With
`--before`, the snapshot is therefore also compared with the tip that the push replaced:

    fork   old tip   now
    A      A B       A C B   passes: a rebase put C before the branch's own line
    A      A B       A C     a violation: B is lost
    A      A B       C A B   a violation: the text from before the fork must stay first
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from itertools import product

from threadbook.book.line_diff import (
    Lines,
    RequiredText,
    common_prefix_length,
    edits_between,
    gains_only_blocks,
    lines_without,
)
from threadbook.book.snapshot import Change, File, compare
from threadbook.checks.append_only.missing_text import (
    FileEvent,
    MissingByPath,
    MissingText,
    ReplayEvents,
    Violation,
    new_missing_text,
)
from threadbook.checks.append_only.replay import Replay
from threadbook.checks.append_only.steps import first_parents, single_step, whole_branch
from threadbook.checks.append_only.texts import TextVersions, is_session_log
from threadbook.checks.append_only.undone_redactions import UndoneRedactions
from threadbook.git.history import suppress_unfetched
from threadbook.git.timeline import Step, Timeline


def _replaced_tip(timeline: Timeline) -> str | None:
    """Return the commit whose text `--before` requires, unless the replay passes through it anyway."""
    if timeline.scope.before is None or timeline.base is None:
        return None
    tip = timeline.base
    if timeline.trunk and _is_on_branch(timeline):
        # A branch may revise its own work by force. Only what it had from the trunk is protected.
        shared = timeline.repository.merge_bases(timeline.trunk, tip)
        return next(
            (
                commit
                for commit in shared
                if timeline.repository.merge_bases(commit, *timeline.parents) != [commit]
            ),
            None,
        )
    # With a trunk, the replay follows first parents, so it misses a tip that is a merge's second parent.
    is_replayed = tip in timeline.forks and (not timeline.trunk or tip in timeline.trunk_line)
    return None if is_replayed else tip


def _is_on_branch(timeline: Timeline) -> bool:
    """Whether HEAD is on a branch other than the trunk, even one with no commits of its own."""
    if timeline.protected != timeline.repository.head:
        return True
    trunk = (timeline.base_config or timeline.pending.effective_configs[0]).trunk
    return timeline.repository.branch() not in (None, trunk)


def _fork_point(timeline: Timeline, tip: str) -> str | None:
    """Return where HEAD's first parents join the history of `tip`. Later text may be in a new order."""
    repository = timeline.repository
    if repository.head is None:
        return None
    own = repository.run("rev-list", "--first-parent", "--parents", repository.head, f"^{tip}").splitlines()
    first_shared = own[-1].decode().split()[1:] if own else [repository.head]
    return next(iter(first_shared or repository.merge_bases(tip, *timeline.parents)), None)


def _deleted_since(timeline: Timeline, fork: str, tip: str) -> list[File | None]:
    """Return the protected files of `fork` that `tip` no longer has."""
    changes = compare(timeline.revision(fork), timeline.revision(tip), timeline.book.config.protects)
    return [old for old, new in changes.values() if not new]


def _possible_prefixes(
    replay: Replay, fork: str, deleted: list[File | None], path: str, old_lines: Lines, is_log: bool
) -> Iterator[Lines]:
    """For a path that is new since the fork, yield the texts that a rebase may have put before its lines."""
    timeline, texts = replay.timeline, replay.texts
    for lines in (texts.lines(old, is_log=is_log) for old in deleted):
        if lines and RequiredText(lines).is_in(old_lines, redacted=True):
            yield lines  # the branch renamed this file
    listed = timeline.repository.try_run("rev-list", *timeline.parents, f"^{fork}", "--", path) or ""
    for commit in listed.split()[-1:]:
        lines = texts.lines(timeline.revision(commit).stat(path), is_log=is_log)
        if lines_without(lines, old_lines) and lines_without(old_lines, lines):
            yield lines  # the other side gave the same name to a file of its own


def _check_forced_push(replay: Replay, tip: str) -> MissingByPath:
    """Record the violations of a forced push that replaced `tip`, and return the text that is missing."""
    timeline, texts = replay.timeline, replay.texts
    parent_config = timeline.configs.at(tip).config or timeline.first_config
    fork = _fork_point(timeline, tip)
    changes = timeline.changes_since(tip)
    added = texts.added_files(changes, timeline.book.config)
    deleted_since = cache(partial(_deleted_since, timeline, tip=tip))
    missing_texts: MissingByPath = {}
    for path in texts.longest_first(changes, added):
        old, new = changes[path]
        already_missing = replay.missing_at.get(tip, {}).get(path, ())
        is_log = is_session_log(parent_config, path) or any(missing.is_log for missing in already_missing)
        if old is None or not parent_config.protects(path) or texts.grew(old, new, is_log=is_log):
            continue
        old_lines = texts.lines(old, is_log=is_log)
        fork_lines = texts.lines(timeline.revision(fork).stat(path), is_log=is_log) if fork else ()
        split = common_prefix_length(fork_lines, old_lines) if fork_lines else len(old_lines)
        required = RequiredText(old_lines[:split], lines_without(old_lines[split:], ()))
        # The push may also restore text that was already missing at the old tip.
        earlier = [missing.with_appended(old_lines).required for missing in already_missing]
        # The file passes if it holds any one of these texts.
        accepted = [
            required,
            *earlier,
            *(
                RequiredText(
                    option.prefix[: len(fork_lines)], option.prefix[len(fork_lines) :] + option.anywhere
                )
                for option in earlier
                if fork_lines
            ),
        ]
        if fork and (new or added) and not fork_lines:
            for start in _possible_prefixes(replay, fork, deleted_since(fork), path, old_lines, is_log):
                split = common_prefix_length(start, old_lines)
                accepted.append(RequiredText(old_lines[:split], lines_without(old_lines[split:], ())))
        # If the push committed other text under that name, the old text can only come back beside it.
        for target, file in [(path, new), *texts.rename_candidates(path, old, added)]:
            lines = texts.lines(file, is_log=is_log)
            if any(option.is_in(lines, redacted=True) for option in accepted):
                if not any(option.is_in(lines) for option in accepted):
                    replay.events.redactions.append(FileEvent(path, None, parent_config, old, file))
                added.pop(target, None)
                break
        else:
            lines = texts.lines(new, is_log=is_log)
            violation = Violation(
                path, None, parent_config, old, new, tuple(edits_between(old_lines, lines)[0]), forced=True
            )
            violation.is_log = is_log
            replay.events.violations.append(violation)
            missing_texts[path] = (new_missing_text(violation, required, old.blob, lines),)
    return missing_texts


@dataclass
class _ReplayResult:
    """The result of one replay."""

    events: ReplayEvents
    missing_by_path: MissingByPath  # what the snapshot being checked still lacks
    uneventful: dict[str | None, bool]
    needs_full_history: bool = False  # it found a loss, which may really restore older text


class AppendOnlyResult:
    """What the checked commits and the pending change did to protected text.

    Only those commits are replayed at first. If one of them seems to lose text, it may be restoring what an
    older commit lost, so then the whole history is replayed.
    """

    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline

    @cached_property
    def missing(self) -> list[tuple[str, MissingText]]:
        """The text that is still missing, each with the path that its file has now."""
        missing_texts = self._result.missing_by_path.items()
        return [
            (path, missing)
            for path, texts in sorted(missing_texts)
            for missing in texts
            if self._is_checked(missing.violation.commit)
        ]

    @cached_property
    def restored(self) -> list[Violation]:
        """The violations whose text one of the checked commits brought back."""
        events = self._result.events
        unresolved = {
            missing.violation
            for missing_texts in self._result.missing_by_path.values()
            for missing in missing_texts
        }
        return [
            violation
            for violation, commit in events.restored_in.items()
            if violation not in unresolved and not violation.lacks_trailer and self._is_checked(commit)
        ]

    @cached_property
    def redactions(self) -> list[FileEvent]:
        """The redactions in the pending change or since `--base`."""
        events = self._result.events.redactions
        return [
            event
            for event in events
            if event.commit is None or (self.timeline.base and self._is_checked(event.commit))
        ]

    @cached_property
    def undone_redactions(self) -> UndoneRedactions:
        """The redacted text that has come back."""
        return UndoneRedactions(self.timeline, self._range_result.events.redactions)

    def restores_file(self, commit: str | None, path: str) -> bool:
        """Whether a step that seems to add or extend a file only restores it. This replays all history."""
        return (commit, path) in self._full_result.events.restores

    def was_restored(self, commit: str | None, path: str) -> bool:
        """Like `restores_file`, but replays all history only if the checked commits seem to lose text."""
        return (commit, path) in self._result.events.restores

    def was_uneventful(self, commit: str) -> bool | None:
        """Whether a commit had no effect on the replay. None if it was not replayed."""
        return self._range_result.uneventful.get(commit)

    def _is_checked(self, commit: str | None) -> bool:
        return commit is None or commit in self._commits

    @cached_property
    def _commits(self) -> frozenset[str]:
        return frozenset(commit for commit, _ in self.timeline.listing)

    @cached_property
    def _result(self) -> _ReplayResult:
        return self._full_result if self._range_result.needs_full_history else self._range_result

    @cached_property
    def _range_result(self) -> _ReplayResult:
        result = self._run(self.timeline.commits)
        if result.events.violations and self.timeline.excluded_commits:
            # The full replay will find these violations again. Keeping them would hold a large text twice.
            return _ReplayResult(
                ReplayEvents(redactions=result.events.redactions),
                {},
                result.uneventful,
                needs_full_history=True,
            )
        return result

    @cached_property
    def _full_result(self) -> _ReplayResult:
        timeline = self.timeline
        if not timeline.excluded_commits:
            return self._range_result
        # A partial clone may lack the older versions. A staged change is then taken to restore none of them.
        with suppress_unfetched(timeline.repository if timeline.scope.staged else None):
            return self._run(timeline.read([*timeline.parents, *filter(None, [self._replaced_tip])]))
        return self._run(timeline.commits)

    @cached_property
    def _replaced_tip(self) -> str | None:
        return _replaced_tip(self.timeline)

    @cached_property
    def _branch(self) -> list[Step]:
        """With a trunk, the commits that the trunk lacks."""
        fork = self.timeline.protected
        return (
            []
            if self.timeline.parents == (fork,)
            else self.timeline.read(self.timeline.parents, [fork or ""])
        )

    def _run(self, steps: Sequence[Step]) -> _ReplayResult:
        timeline = self.timeline
        replay = Replay(timeline)
        if timeline.trunk and timeline.protected:
            replay.run(first_parents(timeline, steps, timeline.protected))
            self._run_branch(replay, timeline.protected)
            if self._replaced_tip:
                replay.run(
                    replay_step
                    for replay_step in first_parents(timeline, steps, self._replaced_tip)
                    if replay_step.step.commit not in replay.missing_at
                )
        else:
            replay.run(single_step(timeline, step) for step in (*steps, timeline.pending))
        missing_texts = replay.missing_at[None]
        if self._replaced_tip:
            forced = _check_forced_push(replay, self._replaced_tip)
            forced = replay.without_revisions(single_step(timeline, timeline.pending), forced)
            for path, lost in forced.items():
                if not any(
                    self._is_checked(missing.violation.commit) for missing in missing_texts.get(path, ())
                ):
                    missing_texts = missing_texts | {path: lost}
        return _ReplayResult(replay.events, missing_texts, replay.uneventful)

    def _run_branch(self, replay: Replay, fork: str) -> None:
        """Check the branch as one step, then find the commit behind each violation and redaction."""
        events = replay.events
        branch_step = whole_branch(self.timeline, fork, self._branch)
        replay.run([branch_step])
        for event in (*events.violations, *events.redactions):
            # On the trunk, all that a merge in progress brings counts as the pending change.
            if event.commit is None and fork != self.timeline.repository.head:
                event.commit = self._last_commit_that_removed_text(
                    replay.texts, branch_step.step.changes[0], event
                )
        for commit, path in list(events.restores):
            if commit is None:
                events.restores.update((step.commit, path) for step in self._branch)

        # A commit of the branch may have lost trunk text that a later one put back.
        trunk_text = self.timeline.revision(fork)
        explained = {event.path for event in events.redactions} | set(replay.missing_at[None])
        for step in self._branch:
            changes = {
                path: change
                for path, change in step.changes[0].items()
                if not change.old or change.old == trunk_text.stat(path)
            }
            if len(step.parents) == 1 and any(change.old for change in changes.values()):
                trial = Replay(self.timeline)
                trial.missing_at[fork] = replay.missing_at.get(fork, {})
                trial.check_step(
                    single_step(self.timeline, replace(step, parents=(fork,), changes=(changes,)))
                )
                for violation in trial.events.violations:
                    if violation.path not in explained and self.timeline.book.snapshot.stat(violation.path):
                        if not self.timeline.squashes:  # or else that commit never lands
                            events.restored_in[violation] = violation.commit
                        events.restores.update(
                            (other_step.commit, violation.path)
                            for other_step in (*self._branch, self.timeline.pending)
                        )

    def _last_commit_that_removed_text(
        self, texts: TextVersions, net_changes: Mapping[str, Change], event: FileEvent
    ) -> str | None:
        """Return the branch's newest commit that removed text from the file, under any of its names."""
        steps = (self.timeline.pending, *reversed(self._branch))
        if event.path not in net_changes:  # the branch only gave the trailer for a redaction on the trunk
            return next(
                (step.commit for step in steps if single_step(self.timeline, step).redacts(event.path)), None
            )
        is_log, names = is_session_log(event.parent_config, event.path), {event.path}
        is_renamed = net_changes[event.path].old is None
        if is_renamed:
            names |= {name for name, change in net_changes.items() if change == (event.old, None)}
        if is_renamed or event.new is None:
            required = RequiredText(texts.lines(event.old, is_log=is_log))
            added = (
                added_file
                for step in steps
                for added_file in texts.added_files(step.changes[0], step.config).items()
            )
            names |= {
                name for name, new in added if required.is_in(texts.lines(new, is_log=is_log), redacted=True)
            }
        for step, path in product(steps, names):
            if is_renamed and _only_moves(texts, step, path, is_log):
                continue
            sides = [changes.get(path) for changes in step.changes]
            holding = [change for change in sides if change is None or change.old]
            if holding and all(change and not texts.grew(*change, is_log=is_log) for change in holding):
                return step.commit
            if sides[1:] and self._merge_lost_text(texts, event, step, path):
                return step.commit
        return next((step.commit for step in steps if len(step.parents) > 1), None)

    def _merge_lost_text(self, texts: TextVersions, event: FileEvent, merge: Step, path: str) -> bool:
        """Whether it was this merge of the trunk that lost the text, and no earlier commit."""
        trunk_change = next(
            (change for side in merge.changes if (change := side.get(path)) and change.old == event.old), None
        )
        if not (trunk_change and isinstance(event, Violation)) or event.lacks_trailer:
            return False
        timeline, is_log = self.timeline, is_session_log(event.parent_config, event.path)
        bases = timeline.repository.merge_bases(*merge.parents)
        base = texts.lines(timeline.revision(bases[0]).stat(path), is_log=is_log) if bases else ()
        theirs, result = (texts.lines(file, is_log=is_log) for file in trunk_change)
        if not RequiredText((), lines_without(theirs, base)).is_in(result, redacted=True):
            return True
        parent_lines = (
            texts.lines(timeline.revision(parent).stat(path), is_log=is_log) for parent in merge.parents
        )
        return all(
            RequiredText(base).is_in(lines, redacted=True)
            or (is_log and gains_only_blocks(base, lines, keep_first=False, redacted=True))
            for lines in parent_lines
        )


def _only_moves(texts: TextVersions, step: Step, path: str, is_log: bool) -> bool:
    """Whether the step renames the file and keeps its text."""
    old, new = step.changes[0].get(path, (None, None))
    added = texts.added_files(step.changes[0], step.config).values()
    return (
        old is not None
        and new is None
        and any(texts.grew(old, added_file, is_log=is_log) for added_file in added)
    )
