"""The append-only rule for a commit with several parents.

The lines that the parents begin with alike must lead the result, and each line must occur at least as
often as in each parent. What another parent dropped since the merge base is not owed here: the commit
that dropped it is judged instead.
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from threadbook.book.line_diff import Edit, Lines, Owed, edits_between, shared_lead, without
from threadbook.book.snapshot import File
from threadbook.checks.append_only.missing_text import (
    Debt,
    Debts,
    Event,
    Fault,
    Outcome,
    Passage,
    counted_alike,
    new_debt,
    owing_all,
)
from threadbook.checks.append_only.texts import Texts, is_log
from threadbook.git.snapshots import Revision
from threadbook.git.timeline import Timeline


class MergeJudge:
    def __init__(
        self, timeline: Timeline, texts: Texts, outcome: Outcome, passage: Passage, inherited: list[Debts]
    ) -> None:
        self.timeline, self.texts, self.outcome = timeline, texts, outcome
        self.passage = passage
        self.step = passage.step
        self.inherited = inherited
        self.sides = range(len(inherited))
        self.sources: dict[tuple[int, str], str] = {}  # what a parent calls a file that the merge renames
        self._bases: dict[tuple[str, ...], list[Revision]] = {}

    def judge(self) -> Debts:
        self.inherited = [
            counted_alike(debts, self.log, partial(self.all_lines, side))
            for side, debts in enumerate(self.inherited)
        ]
        paths = {path for debts in self.inherited for path in debts}
        for side, changes in enumerate(self.step.changes):
            guarded = [path for path, change in changes.items() if change.old and self.guarded(side, path)]
            paths.update(guarded)
            self.follow_renames(side, guarded)
        paths.update(target for _, target in self.sources)
        judged = {path: self.judge_file(path) for path in sorted(paths)}
        return {path: debts for path, debts in judged.items() if debts}

    def guarded(self, side: int, path: str) -> bool:
        return self.texts.guardian(self.step.judges[side], path) is not None

    def lines(self, file: File | None, path: str) -> Lines:
        return self.texts.lines(file, log=self.log(path))

    def all_lines(self, side: int, path: str) -> Lines:
        return self.texts.lines(self.held(side, path), log=False)

    def log(self, path: str) -> bool:
        was_log = any(debt.log for debts in self.inherited for debt in debts.get(path, ()))
        return was_log or any(is_log(config, path) for config in (*self.step.judges, self.step.config))

    def bases(self, *sides: int) -> list[Revision]:
        parents = tuple(self.step.parents[side] for side in sorted(sides))
        if parents not in self._bases:
            commits = self.timeline.repository.merge_bases(*parents)
            self._bases[parents] = [self.timeline.revision(commit) for commit in commits]
        return self._bases[parents]

    def base(self, path: str) -> Lines:
        return next((self.lines(it.stat(path), path) for it in self.bases(*self.sides)), ())

    def held(self, side: int, path: str) -> File | None:
        """A parent's version of a path, under that name."""
        if change := self.step.changes[side].get(path):
            return change.old
        return self.result(path)

    def result(self, path: str) -> File | None:
        change = next((changes[path] for changes in self.step.changes if path in changes), None)
        return change.new if change else self.timeline.revision(self.step.parents[0]).stat(path)

    def follow_renames(self, side: int, guarded: list[str]) -> None:
        changes = self.step.changes[side]
        arrivals = self.texts.arrivals(changes, self.step.config) if guarded else {}
        left = {path: changes[path] for path in guarded if arrivals and self.gives_up(side, path)}
        for path in self.texts.longest_first(left, arrivals):
            old = self.held(side, path)
            assert old
            for target, new in self.texts.likeliest(path, old, arrivals):
                if old == new or self.continues(side, path, self.lines(new, target)):
                    self.sources[side, target] = path
                    del arrivals[target]
                    break

    def gives_up(self, side: int, path: str) -> bool:
        """Whether a parent's file has left its path, perhaps to another parent's file of that name."""
        old, result = self.step.changes[side][path]
        if result is None:
            return True
        log = self.log(path)
        if (
            log
            or self.texts.grew(old, result, log=log)
            or self.continues(side, path, self.lines(result, path))
        ):
            return False
        others = (self.held(other, path) for other in self.sides if other != side)
        return any(file and self.texts.grew(file, result, log=log) for file in others)

    def continues(self, side: int, path: str, lines: Lines) -> bool:
        own = self.lines(self.held(side, path), path)
        return bool(own) and Owed(own[:1], without(own[1:], ())).met_by(lines, redacted=True)

    def name(self, side: int, path: str) -> str | None:
        """What a parent calls the file that the result has at `path`; None if that one moved away."""
        if any(key[0] == side and source == path for key, source in self.sources.items()):
            return None
        return self.sources.get((side, path), path)

    def debts_of(self, side: int, name: str, path: str) -> tuple[Debt, ...]:
        """A file that takes the name of a deleted one does not end that loss."""
        return tuple(debt for it in dict.fromkeys((path, name)) for debt in self.inherited[side].get(it, ()))

    def judge_file(self, path: str) -> tuple[Debt, ...]:
        names = [self.name(side, path) for side in self.sides]
        debts = [self.debts_of(side, name, path) if name else () for side, name in enumerate(names)]
        if all(own == debts[0] for own in debts) and not any(path in c for c in self.step.changes):
            return debts[0]
        files = [self.held(side, name) if name else None for side, name in enumerate(names)]
        result = self.result(path)
        grew = [self.texts.grew(file, result, log=self.log(path)) for file in files]
        if all(grew) and not any(debts):
            return ()

        new = self.lines(result, path)
        held = [self.lines(file, path) for file in files]
        carried: dict[Fault, Debt] = {}
        restored = set()
        for side in self.sides:
            for index, debt in enumerate(debts[side]):
                if debt.fault in carried:
                    continue
                debt = self.widened(debt.caught_up(held[side]), path, side, held, new)
                if debt.settled_by(new):
                    self.outcome.settle(debts[side][index:], self.step.commit, path)
                    restored.add(side)
                    break
                if self.is_settled_by_another(debt, path, debts):
                    # This side's own lines are still owed.
                    self.outcome.settle([debt], self.step.commit, path)
                else:
                    carried[debt.fault] = debt
        owing = {
            side: grew[side]
            for side, name in enumerate(names)
            if name and side not in restored and self.guarded(side, name)
        }
        own = self.new_fault(path, owing, files, held, result, new)
        return tuple(owing_all([*carried.values(), *([own] if own else [])], new))

    def is_settled_by_another(self, debt: Debt, path: str, debts: list[tuple[Debt, ...]]) -> bool:
        """Another parent may have settled it in a way that this file does not show: under a new name, or
        with a redaction. The result must then be that parent's work."""
        others = [s for s in self.sides if all(debt.fault is not d.fault for d in debts[s])]
        settler = self.outcome.settled.get(debt.fault)
        return settler is not None and any(
            self.timeline.repository.merge_bases(settler, self.step.parents[other]) == [settler]
            and self.texts.grew(self.held(other, path), self.result(path), log=self.log(path))
            for other in others
        )

    def widened(self, debt: Debt, path: str, side: int, held: list[Lines], new: Lines) -> Debt:
        """The debt with what the other parents appended, anywhere after the merge base's text."""
        base = self.base(path)
        theirs = [line for s in self.sides if s != side for line in edits_between(base, held[s])[1]]
        theirs = list(without(theirs, (*without(theirs, new), *debt.owed.rest, *debt.owed.lead[len(base) :])))
        if theirs and base and shared_lead(base, debt.owed.lead) == len(base):
            owed = Owed(base, (*without(debt.owed.lead[len(base) :], ()), *debt.owed.rest))
            debt = replace(debt, owed=owed)
        return debt.moved_on(new, theirs)

    def new_fault(
        self,
        path: str,
        owing: dict[int, bool],  # for each parent whose text is owed: whether the result begins with it
        files: list[File | None],
        held: list[Lines],
        result: File | None,
        new: Lines,
    ) -> Debt | None:
        """The fault shows the loss of the first parent that has one. Its debt is to them all."""
        for side in (side for side, grew in owing.items() if not grew):
            old, owed = files[side], self.owed_to(side, path, files, held, new)
            assert old
            if owed.met_by(new):
                continue
            if self.passage.redacts(path) and owed.met_by(new, redacted=True):
                self.outcome.redactions.append(
                    Event(path, self.step.commit, self.step.judges[side], old, result)
                )
                continue
            lacking = owed.lacking(new)
            edits = (
                [Edit(held[side].index(lacking[0]), lacking, ())]
                if lacking
                else edits_between(self.lead(side, files, held), new)[0]
            )
            fault = Fault(path, self.step.commit, self.step.judges[side], old, result, tuple(edits))
            fault.log = self.log(path)
            others = (files[other] for other, grew in owing.items() if not grew and other != side)
            fault.other_parents = tuple(filter(None, others))
            self.outcome.faults.append(fault)
            rests = (self.owed_to(it, path, files, held, None).rest for it in (side, *owing))
            owed = Owed(owed.lead, _united(rests))
            fault.unnamed_redaction = owed.met_by(new, redacted=True)
            return new_debt(fault, owed, old.blob, new)
        return None

    def lead(self, side: int, files: list[File | None], held: list[Lines]) -> Lines:
        return held[side][: min(shared_lead(held[side], held[s]) for s in self.sides if files[s])]

    def owed_to(
        self, side: int, path: str, files: list[File | None], held: list[Lines], new: Lines | None
    ) -> Owed:
        lead = self.lead(side, files, held)
        owed = Owed(lead, without(held[side][len(lead) :], ()))
        if new is not None and owed.met_by(new):
            return owed  # with no need to ask git for the merge bases
        dropped = self.dropped_by_others(side, path, held)
        if dropped and sum(map(bool, files)) == 1:
            return Owed((), without(held[side], dropped))
        return Owed(lead, without(owed.rest, dropped))

    def dropped_by_others(self, side: int, path: str, held: list[Lines]) -> Lines:
        """The lines that a merge base has and another parent lacks."""
        dropped: Lines = ()
        names = [self.name(it, path) or path for it in (side, *self.sides)]  # this side may have renamed it
        for other in self.sides:
            for base in self.bases(side, other) if other != side else ():
                lines = self.lines(next(filter(None, map(base.stat, names)), None), path)
                dropped += without(without(lines, held[other]), dropped)
        return dropped


def _united(texts: Iterable[Iterable[bytes]]) -> Lines:
    """Each line as often as the text that has it most."""
    lines: Lines = ()
    for text in texts:
        lines += without(text, lines)
    return lines
