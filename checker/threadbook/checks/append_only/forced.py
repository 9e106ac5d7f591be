"""After a forced push: all the protected text that the old tip held must still be there."""

from collections.abc import Iterator
from functools import cache, partial

from threadbook.book.line_diff import Lines, Owed, edits_between, shared_lead, without
from threadbook.book.snapshot import File, compare
from threadbook.checks.append_only.missing_text import Debts, Event, Fault, new_debt
from threadbook.checks.append_only.replay import Replay
from threadbook.checks.append_only.texts import is_log
from threadbook.git.timeline import Timeline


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
