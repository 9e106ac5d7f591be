"""The result of the append-only rule for one check, also after a forced push."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from itertools import product

from threadbook.book.line_diff import Lines, Owed, edits_between, gains_only_blocks, shared_lead, without
from threadbook.book.snapshot import Change, File, compare
from threadbook.checks.append_only.missing_text import Debt, Debts, Event, Fault, Outcome, new_debt
from threadbook.checks.append_only.replay import Replay
from threadbook.checks.append_only.steps import first_parents, single, whole_branch
from threadbook.checks.append_only.texts import Texts, is_log
from threadbook.checks.append_only.undone_redactions import Returns
from threadbook.git.timeline import Step, Timeline


def old_tip(timeline: Timeline) -> str | None:
    """The commit whose text `--before` demands, unless the walk from it already covers that."""
    if timeline.scope.before is None or timeline.base is None:
        return None
    tip = timeline.base
    if timeline.trunk and _is_on_branch(timeline):
        # A branch may revise its own work by force. Only what it had from the trunk is protected.
        shared = timeline.repository.merge_bases(timeline.trunk, tip)
        return next(
            (it for it in shared if timeline.repository.merge_bases(it, *timeline.parents) != [it]), None
        )
    # The walk along a trunk's first parents passes by a tip that a merge has made its second.
    is_walked = tip in timeline.forks and (not timeline.trunk or tip in timeline.trunk_line)
    return None if is_walked else tip


def _is_on_branch(timeline: Timeline) -> bool:
    """A branch with no commits of its own differs from the trunk only by its name."""
    if timeline.protected != timeline.repository.head:
        return True
    trunk = (timeline.base_config or timeline.pending.judges[0]).trunk
    return timeline.repository.branch() not in (None, trunk)


def _parting(timeline: Timeline, tip: str) -> str | None:
    """Where HEAD's first parents join the history of `tip`. Text from after that may be in a new order."""
    repository = timeline.repository
    if repository.head is None:
        return None
    own = repository.run("rev-list", "--first-parent", "--parents", repository.head, f"^{tip}").splitlines()
    joins = own[-1].decode().split()[1:] if own else [repository.head]
    return next(iter(joins or repository.merge_bases(tip, *timeline.parents)), None)


def _gone(timeline: Timeline, fork: str, tip: str) -> list[File | None]:
    changes = compare(timeline.revision(fork), timeline.revision(tip), timeline.book.config.protects)
    return [old for old, new in changes.values() if not new]


def _other_starts(
    replay: Replay, fork: str, gone: list[File | None], path: str, held: Lines, log: bool
) -> Iterator[Lines]:
    """For a path that is new since the fork: the texts that a rebase may have put the tip's lines after."""
    timeline, texts = replay.timeline, replay.texts
    for lines in (texts.lines(old, log=log) for old in gone):
        if lines and Owed(lines).met_by(held, redacted=True):
            yield lines  # the branch renamed this file
    listed = timeline.repository.ask("rev-list", *timeline.parents, f"^{fork}", "--", path) or ""
    for commit in listed.split()[-1:]:
        lines = texts.lines(timeline.revision(commit).stat(path), log=log)
        if without(lines, held) and without(held, lines):
            yield lines  # the other side gave the same name to a file of its own


def judge_forced(replay: Replay, tip: str) -> Debts:
    """What the snapshot lacks of `tip`. A rebase may have put other text before that of the tip's branch."""
    timeline, texts = replay.timeline, replay.texts
    judge = timeline.configs.at(tip).config or timeline.first_config
    fork = _parting(timeline, tip)
    changes = timeline.changes_since(tip)
    arrivals = texts.arrivals(changes, timeline.book.config)
    gone = cache(partial(_gone, timeline, tip=tip))
    debts: Debts = {}
    for path in texts.longest_first(changes, arrivals):
        old, new = changes[path]
        standing = replay.debts.get(tip, {}).get(path, ())
        log = is_log(judge, path) or any(debt.log for debt in standing)
        if old is None or not judge.protects(path) or texts.grew(old, new, log=log):
            continue
        held = texts.lines(old, log=log)
        forked = texts.lines(timeline.revision(fork).stat(path), log=log) if fork else ()
        split = shared_lead(forked, held) if forked else len(held)
        owed = Owed(held[:split], without(held[split:], ()))
        earlier = [debt.caught_up(held).owed for debt in standing]
        accepted = [
            owed,
            *earlier,
            *(Owed(it.lead[: len(forked)], it.lead[len(forked) :] + it.rest) for it in earlier if forked),
        ]
        if fork and (new or arrivals) and not forked:
            for start in _other_starts(replay, fork, gone(fork), path, held, log):
                split = shared_lead(start, held)
                accepted.append(Owed(held[:split], without(held[split:], ())))
        # If the push committed other text under that name, the old text can only come back beside it.
        for target, file in [(path, new), *texts.likeliest(path, old, arrivals)]:
            lines = texts.lines(file, log=log)
            if any(it.met_by(lines, redacted=True) for it in accepted):
                if not any(it.met_by(lines) for it in accepted):
                    replay.outcome.redactions.append(Event(path, None, judge, old, file))
                arrivals.pop(target, None)
                break
        else:
            lines = texts.lines(new, log=log)
            fault = Fault(path, None, judge, old, new, tuple(edits_between(held, lines)[0]), forced=True)
            fault.log = log
            replay.outcome.faults.append(fault)
            debts[path] = (new_debt(fault, owed, old.blob, lines),)
    return debts


@dataclass
class _Walk:
    outcome: Outcome
    debts: Debts  # those that the snapshot being checked has not settled
    idle: dict[str | None, bool]
    needs_more: bool = False  # it met a loss, which only the whole history can explain


class Custody:
    """Walks only the commits in question. If one of them loses text, that may be a restore of what an
    older commit lost, so then the whole history is walked."""

    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline

    @cached_property
    def open(self) -> list[tuple[str, Debt]]:
        """The debts that stand, each with the path that its file has now."""
        debts = self._walk.debts.items()
        return [
            (path, debt)
            for path, owed in sorted(debts)
            for debt in owed
            if self._in_question(debt.fault.commit)
        ]

    @cached_property
    def restored(self) -> list[Fault]:
        outcome = self._walk.outcome
        standing = {debt.fault for debts in self._walk.debts.values() for debt in debts}
        return [
            fault
            for fault, commit in outcome.settled.items()
            if fault not in standing and not fault.unnamed_redaction and self._in_question(commit)
        ]

    @cached_property
    def redactions(self) -> list[Event]:
        """Those in pending changes or since `--base`."""
        events = self._walk.outcome.redactions
        return [e for e in events if e.commit is None or (self.timeline.base and self._in_question(e.commit))]

    @cached_property
    def returns(self) -> Returns:
        return Returns(self.timeline, self._own_walk.outcome.redactions)

    def brings_back(self, commit: str | None, path: str) -> bool:
        """Whether a step restores a file, where it seems to add one."""
        return (commit, path) in self._full_walk.outcome.restores

    def was_restored(self, commit: str | None, path: str) -> bool:
        """As `brings_back`, as far as the commits in question show it."""
        return (commit, path) in self._walk.outcome.restores

    def was_idle(self, commit: str) -> bool | None:
        """Whether an empty commit would have done as well. None if the walk does not pass it."""
        return self._own_walk.idle.get(commit)

    def _in_question(self, commit: str | None) -> bool:
        return commit is None or commit in self._commits

    @cached_property
    def _commits(self) -> frozenset[str | None]:
        return frozenset(step.commit for step in self.timeline.commits)

    @cached_property
    def _walk(self) -> _Walk:
        return self._full_walk if self._own_walk.needs_more else self._own_walk

    @cached_property
    def _own_walk(self) -> _Walk:
        walk = self._run(self.timeline.commits)
        if (
            walk.outcome.faults and self.timeline.cut_off
        ):  # its faults go, or a large text would be held twice
            return _Walk(Outcome(redactions=walk.outcome.redactions), {}, walk.idle, needs_more=True)
        return walk

    @cached_property
    def _full_walk(self) -> _Walk:
        timeline = self.timeline
        if not timeline.cut_off:
            return self._own_walk
        return self._run(timeline.read([*timeline.parents, *filter(None, [self._old_tip])]))

    @cached_property
    def _old_tip(self) -> str | None:
        return old_tip(self.timeline)

    @cached_property
    def _branch(self) -> list[Step]:
        """With a trunk: the commits that it lacks."""
        fork = self.timeline.protected
        return (
            []
            if self.timeline.parents == (fork,)
            else self.timeline.read(self.timeline.parents, [fork or ""])
        )

    def _run(self, steps: Sequence[Step]) -> _Walk:
        timeline = self.timeline
        replay = Replay(timeline)
        if timeline.trunk and timeline.protected:
            replay.run(first_parents(timeline, steps, timeline.protected))
            self._run_branch(replay, timeline.protected)
            if self._old_tip:
                replay.run(
                    p
                    for p in first_parents(timeline, steps, self._old_tip)
                    if p.step.commit not in replay.debts
                )
        else:
            replay.run(single(timeline, step) for step in (*steps, timeline.pending))
        debts = replay.debts[None]
        if self._old_tip:
            forced = judge_forced(replay, self._old_tip)
            forced = replay.less_revisions(single(timeline, timeline.pending), forced)
            for path, lost in forced.items():
                if not any(self._in_question(debt.fault.commit) for debt in debts.get(path, ())):
                    debts = debts | {path: lost}
        return _Walk(replay.outcome, debts, replay.idle)

    def _run_branch(self, replay: Replay, fork: str) -> None:
        """Judge the branch as one step, then name the commits in it that did what was found."""
        outcome = replay.outcome
        whole = whole_branch(self.timeline, fork, self._branch)
        replay.run([whole])
        for event in (*outcome.faults, *outcome.redactions):
            # On the trunk, a merge that is under way answers for all that it brings.
            if event.commit is None and fork != self.timeline.repository.head:
                event.commit = self._last_to_cut(replay.texts, whole.step.changes[0], event)
        for commit, path in list(outcome.restores):
            if commit is None:
                outcome.restores.update((step.commit, path) for step in self._branch)

        # A commit of the branch may have lost trunk text that a later one put back.
        trunk_text = self.timeline.revision(fork)
        explained = {event.path for event in outcome.redactions} | set(replay.debts[None])
        for step in self._branch:
            changes = {p: c for p, c in step.changes[0].items() if not c.old or c.old == trunk_text.stat(p)}
            if len(step.parents) == 1 and any(change.old for change in changes.values()):
                aside = Replay(self.timeline)
                aside.debts[fork] = replay.debts.get(fork, {})
                aside.judge(single(self.timeline, replace(step, parents=(fork,), changes=(changes,))))
                for fault in aside.outcome.faults:
                    if fault.path not in explained and self.timeline.book.snapshot.stat(fault.path):
                        outcome.settled[fault] = fault.commit
                        outcome.restores.update(
                            (it.commit, fault.path) for it in (*self._branch, self.timeline.pending)
                        )

    def _last_to_cut(self, texts: Texts, whole: Mapping[str, Change], event: Event) -> str | None:
        """The newest step of the branch to take text from the file, under any name that it had there."""
        steps = (self.timeline.pending, *reversed(self._branch))
        if event.path not in whole:  # the branch only gave the trailer for a redaction on the trunk
            return next((it.commit for it in steps if single(self.timeline, it).redacts(event.path)), None)
        log, names = is_log(event.judge, event.path), {event.path}
        is_renamed = whole[event.path].old is None
        if is_renamed:
            names |= {name for name, change in whole.items() if change == (event.old, None)}
        if is_renamed or event.new is None:
            owed = Owed(texts.lines(event.old, log=log))
            arrivals = (it for step in steps for it in texts.arrivals(step.changes[0], step.config).items())
            names |= {name for name, new in arrivals if owed.met_by(texts.lines(new, log=log), redacted=True)}
        for step, path in product(steps, names):
            if is_renamed and _only_moves(texts, step, path, log):
                continue
            sides = [changes.get(path) for changes in step.changes]
            holding = [change for change in sides if change is None or change.old]
            if holding and all(change and not texts.grew(*change, log=log) for change in holding):
                return step.commit
            if sides[1:] and self._cuts_what_it_brings(texts, event, step, path):
                return step.commit
        return next((step.commit for step in steps if len(step.parents) > 1), None)

    def _cuts_what_it_brings(self, texts: Texts, event: Event, merge: Step, path: str) -> bool:
        """Whether a merge of the trunk's text did the harm, and no earlier change to the branch's version."""
        brought = next((it for side in merge.changes if (it := side.get(path)) and it.old == event.old), None)
        if not (brought and isinstance(event, Fault)) or event.unnamed_redaction:
            return False
        timeline, log = self.timeline, is_log(event.judge, event.path)
        bases = timeline.repository.merge_bases(*merge.parents)
        base = texts.lines(timeline.revision(bases[0]).stat(path), log=log) if bases else ()
        theirs, result = (texts.lines(file, log=log) for file in brought)
        if not Owed((), without(theirs, base)).met_by(result, redacted=True):
            return True
        held = (texts.lines(timeline.revision(it).stat(path), log=log) for it in merge.parents)
        return all(
            Owed(base).met_by(lines, redacted=True)
            or (log and gains_only_blocks(base, lines, keep_first=False, redacted=True))
            for lines in held
        )


def _only_moves(texts: Texts, step: Step, path: str, log: bool) -> bool:
    old, new = step.changes[0].get(path, (None, None))
    arrivals = texts.arrivals(step.changes[0], step.config).values()
    return old is not None and new is None and any(texts.grew(old, it, log=log) for it in arrivals)
