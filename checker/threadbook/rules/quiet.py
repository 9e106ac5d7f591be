"""Sparing a check of the whole history the commits in which an earlier one found nothing to speak of.

A commit's id fixes its files, its message, its parents and the configs that judge it. So if no rule had
anything to say of it, it counts from then on as a commit that changes nothing. All others are judged anew.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from threadbook.git.timeline import Step, Timeline
from threadbook.rules.subject import Subject
from threadbook.store.cache import digest


@contextmanager
def skipping_quiet_commits(subject: Subject) -> Iterator[None]:
    """Around one run of all rules."""
    timeline, custody, memory = subject.timeline, subject.custody, subject.book.memory
    # What an LFS pointer stands for comes and goes.
    if not (timeline and custody and memory and timeline.is_whole) or timeline.objects.lfs.is_used:
        yield
        return
    name = _name(subject, timeline)
    known = memory.table(name)  # by commit: whether the append-only rule walked it too
    timeline.unread = unread = known.keys() - _route(
        timeline, {it for it, row in known.items() if not row[0]}
    )
    yield
    if timeline.objects.unfetched:
        return
    for step in timeline.commits:
        commit = step.commit or ""
        if commit in unread or commit in subject.eventful:
            continue
        if (idle := custody.was_idle(commit)) is not False and _keeps_its_config(timeline, step):
            memory.add(name, commit, (bool(idle),))
    memory.keep(name, {step.commit or "" for step in timeline.commits})


def _name(subject: Subject, timeline: Timeline) -> str:
    """For all else that decides what the rules make of a commit."""
    config = subject.config
    scans = config.severity("secret-in-history", "error") != "off"
    ends = sorted(timeline.repository.shallow_ends)
    return "commits-" + digest(
        config.root, config.sources, timeline.cut_off, ends, bool(timeline.trunk), scans
    )


def _route(timeline: Timeline, unwalked: set[str]) -> set[str]:
    """Those that have come to lie on the trunk's first parents."""
    if not (unwalked and timeline.protected):
        return set()
    listed = timeline.repository.run("rev-list", "--first-parent", timeline.protected)
    return unwalked.intersection(listed.decode().split())


def _keeps_its_config(timeline: Timeline, step: Step) -> bool:
    """Before the book there is no config, and the one that stands in for it may change."""
    configs = timeline.configs
    if not step.parents or configs.may_change(step.changes[0]):
        return False
    return not any(step.changes) or all(configs.at(parent).config for parent in step.parents)
