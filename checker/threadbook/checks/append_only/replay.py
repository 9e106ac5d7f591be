"""Judging passages in order, with the debts that each commit hands to its children."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import product

from threadbook.book.line_diff import Lines, Owed, edits_between, gains_only_blocks, shared_lead, without
from threadbook.book.snapshot import Change, File
from threadbook.book.versions import is_earlier_version, is_named_after, is_revisable
from threadbook.checks.append_only.merges import MergeJudge
from threadbook.checks.append_only.missing_text import (
    Debt,
    Debts,
    Event,
    Fault,
    Outcome,
    Passage,
    counted_alike,
    new_debt,
)
from threadbook.checks.append_only.texts import Texts, is_log
from threadbook.git.timeline import Timeline


class Replay:
    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline
        self.texts = Texts(timeline.objects, timeline.base_config)
        self.outcome = Outcome()
        self.debts: dict[str | None, Debts] = {}
        self.idle: dict[str | None, bool] = {}  # for each commit judged: an empty one would have done as well

    def run(self, passages: Iterable[Passage]) -> None:
        for passage in passages:
            step = passage.step
            if not (any(step.changes) or any(map(self.debts.get, step.parents))):
                self.debts[step.commit], self.idle[step.commit] = {}, True
                continue
            seen = self.outcome.events
            debts = self.debts[step.commit] = self.judge(passage)
            self.idle[step.commit] = (
                seen == self.outcome.events
                and all(self.debts.get(parent, {}) == debts for parent in step.parents)
                and not any(debt.fault.unnamed_redaction for owed in debts.values() for debt in owed)
            )

    def judge(self, passage: Passage) -> Debts:
        inherited = [self.debts.get(parent, {}) for parent in passage.step.parents]
        if len(inherited) > 1:
            debts = MergeJudge(self.timeline, self.texts, self.outcome, passage, inherited).judge()
        else:
            debts = _StepJudge(self, passage, inherited[0] if inherited else {}).judge()
        return self.less_revisions(passage, debts)

    def less_revisions(self, passage: Passage, debts: Debts) -> Debts:
        return RevisionJudge(self.timeline, self.texts, self.outcome, passage).remaining(debts)


class _StepJudge:
    """A passage with one parent: each protected file must begin with all that it held."""

    def __init__(self, replay: Replay, passage: Passage, inherited: Debts) -> None:
        self.timeline, self.texts, self.outcome = replay.timeline, replay.texts, replay.outcome
        self.passage = passage
        self.step = passage.step
        self.changes = self.step.changes[0]
        self.inherited = inherited
        self.inherited = counted_alike(
            inherited, self.log, lambda it: self.texts.lines(self.held(it), log=False)
        )
        self.updates: Debts = {}

    def judge(self) -> Debts:
        arrivals = self.texts.arrivals(self.changes, self.step.config)
        for path in self.texts.longest_first(self.changes, arrivals):
            change = self.changes[path]
            if path not in self.inherited and not (change.old and self.guarded(path)):
                continue
            debts = self.inherited.get(path, ())
            if (
                change.old
                and not change.new
                and (target := self.renamed_to(path, change.old, debts, arrivals))
            ):
                self.follow(path, target, Change(change.old, arrivals.pop(target)), debts)
            else:
                self.updates[path] = self.judge_file(path, path, change, debts)
        for path, debts in self.inherited.items():
            if path not in self.changes:
                self.settle_untouched(path, debts, arrivals)
        if all(debts == self.inherited.get(path, ()) for path, debts in self.updates.items()):
            return self.inherited
        return {path: debts for path, debts in (self.inherited | self.updates).items() if debts}

    def guarded(self, path: str) -> bool:
        return self.texts.guardian(self.step.judges[0], path) is not None

    def log(self, path: str) -> bool:
        config = self.texts.guardian(self.step.judges[0], path) or self.step.config
        return is_log(config, path) or any(debt.log for debt in self.inherited.get(path, ()))

    def renamed_to(
        self, path: str, old: File, debts: tuple[Debt, ...], arrivals: dict[str, File]
    ) -> str | None:
        log = self.log(path)
        if arrivals and not debts and not self.texts.lines(old, log=log):
            return None  # every file begins with an empty one
        for target, new in self.texts.likeliest(path, old, arrivals):
            if self.texts.grew(old, new, log=log):
                return target
            if debts or self.passage.redacts(path) or self.passage.redacts(target):
                before, lines = self.texts.lines(old, log=log), self.texts.lines(new, log=log)
                settles = any(debt.caught_up(before).settled_by(lines) for debt in debts)
                if settles or Owed(before).met_by(lines, redacted=True):
                    return target
        return None

    def follow(self, path: str, target: str, change: Change, debts: tuple[Debt, ...]) -> None:
        """Debts go with a renamed file. They stay behind if the new name has its own, since no text can
        begin with both, or if it counts blank lines in another way."""
        debts, log = self.judge_file(path, target, change, debts), self.log(path)
        if target in self.inherited or log != self.log(target):
            lines = self.texts.lines(change.new, log=log)
            self.updates[path] = tuple(debt.caught_up(lines).moved_on((), ()) for debt in debts)
        else:
            self.updates[path], self.updates[target] = (), debts

    def settle_untouched(self, path: str, debts: tuple[Debt, ...], arrivals: dict[str, File]) -> None:
        """A file may come back under another name, and a trailer may come a commit late."""
        emptied = ((index, debt) for index, debt in enumerate(debts) if not debt.seen)
        for (index, debt), (target, new) in product(emptied, arrivals.items()):
            if debt.settled_by(self.texts.lines(new, log=self.log(path))) and (
                debt.fault.removed or not self.held(path)
            ):
                self.outcome.settle(debts[index:], self.step.commit, target)
                self.updates[path] = debts[:index]
                del arrivals[target]
                return
        if any(debt.fault.unnamed_redaction for debt in debts) and self.passage.redacts(path):
            file = self.held(path)
            self.updates[path] = self.judge_file(path, path, Change(file, file), debts)

    def held(self, path: str) -> File | None:
        return self.timeline.revision(self.step.parents[0]).stat(path)

    def judge_file(self, source: str, path: str, change: Change, debts: tuple[Debt, ...]) -> tuple[Debt, ...]:
        log = self.log(source)
        grew = self.texts.grew(*change, log=log)
        if grew and not any(debt.appendable or debt.fault.unnamed_redaction for debt in debts):
            return debts
        old, new = (self.texts.lines(file, log=log) for file in change)
        named = self.passage.redacts(source) or self.passage.redacts(path)
        debts = tuple(debt.caught_up(old) for debt in debts)

        for index, debt in enumerate(debts):
            if debt.settled_by(new, redacted=named):
                self.outcome.settle(debts[index:], self.step.commit, path)
                if not debt.settled_by(new):
                    self.note_redaction(path, Change(File("file", debt.origin), change.new))
                added = without(new[len(debt.owed.lead) :], debt.owed.rest)
                return tuple(earlier.moved_on(new, added) for earlier in debts[:index])
        if grew:
            return tuple(_after_growth(debt, old, new, change.new) for debt in debts)
        if not old:
            return debts  # an empty file holds nothing to lose
        if not self.guarded(source) or (log and self.joins_sessions(old, new)):
            return tuple(debt.moved_on(new, without(new, old)) for debt in debts)
        if named and (
            Owed(old).met_by(new, redacted=True) or (log and self.joins_sessions(old, new, redacted=True))
        ):
            self.note_redaction(path, change)
            appended = edits_between(old, new)[1]
            return tuple(replace(debt.moved_on(new, appended), redacted=True) for debt in debts)
        return self.after_fault(path, change, old, new, debts, log)

    def joins_sessions(self, old: Lines, new: Lines, *, redacted: bool = False) -> bool:
        joins = self.passage.joins
        return bool(joins) and gains_only_blocks(old, new, keep_first=joins == "squash", redacted=redacted)

    def after_fault(
        self, path: str, change: Change, old: Lines, new: Lines, debts: tuple[Debt, ...], log: bool
    ) -> tuple[Debt, ...]:
        assert change.old
        edits, appended = edits_between(old, new)
        fault = Fault(
            path, self.step.commit, self.step.judges[0], change.old, change.new, tuple(edits), log=log
        )
        owing = (Owed(old), *(debt.owed for debt in debts))
        fault.unnamed_redaction = any(owed.met_by(new, redacted=True) for owed in owing)
        if not change.new:
            moved = (other for other, it in self.changes.items() if it == (None, change.old))
            fault.moved_to = next(moved, None)
        self.outcome.faults.append(fault)

        for index, debt in enumerate(debts):
            lacking = debt.owed.lacking(new, redacted=debt.redacted)
            if lacking and change.new:
                # Half a restore: the old text is back, and what was appended since is the one loss left.
                fault.edits = tuple(edits_between((*new, *lacking), new)[0])
                earlier = (it.moved_on(new, ()) for it in debts[:index])
                return (*earlier, new_debt(fault, Owed(new, lacking), change.new.blob, new))
        own = new_debt(fault, Owed(old, without(appended, ())), change.old.blob, new)
        return (*(debt.moved_on(new, appended) for debt in debts), own)

    def note_redaction(self, path: str, change: Change) -> None:
        assert change.old
        self.outcome.redactions.append(
            Event(path, self.step.commit, self.step.judges[0], change.old, change.new)
        )


class RevisionJudge:
    """Ends the losses whose text one step keeps as earlier versions, whichever step lost it."""

    def __init__(self, timeline: Timeline, texts: Texts, outcome: Outcome, passage: Passage) -> None:
        self.timeline, self.texts, self.outcome = timeline, texts, outcome
        self.passage = passage
        self.step = passage.step

    def remaining(self, debts: Debts) -> Debts:
        kept = {debt.fault for owed in debts.values() for debt in owed if self._is_kept(debt.fault)}
        if not kept:
            return debts
        # A revision that keeps its text at once is no fault. One that was mended later stays on record.
        self.outcome.faults[:] = [
            fault for fault in self.outcome.faults if fault not in kept or fault.commit != self.step.commit
        ]
        left = {path: tuple(debt for debt in owed if debt.fault not in kept) for path, owed in debts.items()}
        return {path: owed for path, owed in left.items() if owed}

    def _is_kept(self, fault: Fault) -> bool:
        if not is_revisable(fault.judge, fault.path):
            return False
        config = self.step.config
        added = {
            path: file
            for changes in self.step.changes
            for path, file in self.texts.arrivals(changes, config).items()
            if is_earlier_version(config, path)
        }
        is_new = fault.commit == self.step.commit
        if not (added or is_new or fault.unnamed_redaction):
            return False
        lost = [file for file in (fault.old, *fault.other_parents) if not self._held_by(added, file)]
        if not lost:
            return True
        versions = self._all_versions(fault.path) | added
        redactions = []
        for file in lost:
            if self._held_by(versions, file):
                continue
            path = self._held_by(versions, file, redacted=True)
            if path is None:
                return False
            if path in added or not is_new:
                redactions.append(Event(path, self.step.commit, fault.judge, file, versions[path]))
        is_declared = self.passage.redacts
        if not all(is_declared(event.path) or is_declared(fault.path) for event in redactions):
            fault.unnamed_redaction = True
            return False
        self.outcome.redactions += redactions
        return True

    def _all_versions(self, path: str) -> dict[str, File]:
        commit = self.step.commit
        snapshot = self.timeline.revision(commit) if commit else self.timeline.book.snapshot
        named = (other for other in sorted(snapshot.paths()) if is_named_after(self.step.config, other, path))
        return {other: file for other in named if (file := snapshot.stat(other))}

    def _held_by(self, versions: dict[str, File], lost: File, *, redacted: bool = False) -> str | None:
        """The version that begins with all of the lost text."""
        if not redacted:
            return next((path for path in versions if self.texts.grew(lost, versions[path], log=False)), None)
        owed = Owed(self.texts.lines(lost, log=False))
        texts = ((path, self.texts.lines(file, log=False)) for path, file in versions.items())
        return next((path for path, lines in texts if owed.met_by(lines, redacted=True)), None)


def _after_growth(debt: Debt, old: Lines, new: Lines, file: File | None) -> Debt:
    """Lines that bring owed text back pay the debt down. Other new lines are owed from now on."""
    lacking = debt.owed.lacking(new)
    if lacking is not None and file:
        return replace(debt, owed=Owed(new, lacking), origin=file.blob, seen=len(new), appendable=True)
    return debt.moved_on(new, new[max(len(old), shared_lead(debt.owed.lead, new)) :])
