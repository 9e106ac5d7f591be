"""Sparing a check of the whole history the commits in which an earlier one found nothing to speak of.

A commit's id fixes its files, its message, its parents and the configs that judge it. So if no rule had
anything to say of it, it counts from then on as a commit that changes nothing. All others are judged anew.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from threadbook.base.cache import digest
from threadbook.checks.context import Subject
from threadbook.checks.registry import all_rules
from threadbook.git.timeline import Step, Timeline

_FIRST = "first"  # among the commits, a row for the config that judges those from before the book


@contextmanager
def skipping_quiet_commits(subject: Subject) -> Iterator[None]:
    """Around one run of all rules. Afterwards the timeline's commits have their changes again."""
    timeline, custody, memory = subject.timeline, subject.custody, subject.book.memory
    if not (timeline and custody and memory and timeline.is_whole):
        yield
        return
    name = _name(subject, timeline)
    known = memory.table(name)  # by commit: whether the append-only rule walked it too
    timeline.leave_unread(known.keys() - _route(timeline, {it for it, row in known.items() if not row[0]}))
    first = (digest(timeline.first_config.settings, timeline.first_config.sources),)
    if known.get(_FIRST) != first:
        known.clear()
        memory.add(name, _FIRST, first)
        timeline.leave_unread(())
    yield
    steps = {step.commit or "": step for step in timeline.commits}
    if not timeline.objects.met_pointer:  # what an LFS pointer stands for comes and goes
        for commit, step in steps.items():
            if commit in timeline.unread or commit in subject.eventful:
                continue
            if (idle := custody.was_idle(commit)) is not False and _may_go_unread(timeline, step):
                memory.add(name, commit, (bool(idle),))
    memory.keep(name, {_FIRST, *steps})
    timeline.leave_unread(())


def _name(subject: Subject, timeline: Timeline) -> str:
    """For all else that decides what the rules make of a commit."""
    config = subject.config
    # The other rules that read commits follow the config of each commit's parent, which its id fixes.
    rules = [
        (rule.severity(config), rule.settings(config))
        for rule in all_rules().values()
        if rule.reads == "changes"
    ]
    ends = sorted(timeline.repository.shallow_ends)
    return "commits-" + digest(
        config.root, config.sources, timeline.cut_off, ends, bool(timeline.trunk), rules
    )


def _route(timeline: Timeline, unwalked: set[str]) -> set[str]:
    """Those that have come to lie on the trunk's first parents."""
    if not (unwalked and timeline.protected):
        return set()
    listed = timeline.repository.run("rev-list", "--first-parent", timeline.protected)
    return unwalked.intersection(listed.decode().split())


def _may_go_unread(timeline: Timeline, step: Step) -> bool:
    """Not if it changes the config, or had a version read from the disk, past any filter of git's."""
    changes, on_disk = step.changes[0], timeline.objects.unstored
    blobs = (file.blob for change in changes.values() for file in change if file)
    return not timeline.configs.may_change(changes) and on_disk.keys().isdisjoint(blobs)
