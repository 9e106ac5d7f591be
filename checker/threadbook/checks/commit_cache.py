"""Lets a check of the whole history skip the commits that already passed.

A commit's id fixes its files, its message, its parents and the configs that apply to it. So once no rule
has found anything in a commit, later checks treat it as one that changes nothing. All other commits are
checked every time.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from threadbook.base.cache import digest
from threadbook.checks.context import RuleContext
from threadbook.checks.registry import all_rules
from threadbook.git.timeline import Step, Timeline

_FIRST_CONFIG = "first"  # the key of an extra row: the config that applies to commits older than the book


@contextmanager
def skipping_passed_commits(context: RuleContext) -> Iterator[None]:
    """Wrap one run of all rules. Afterwards, the skipped commits show their changes again."""
    timeline, append_only, cache = context.timeline, context.append_only, context.book.file_cache
    if not (timeline and append_only and cache and timeline.covers_all_history):
        yield
        return
    table = _table_name(context, timeline)
    # Each row says whether the append-only replay visited the commit too, and whether it changes the book.
    passed = cache.table(table)
    unread = {commit: row[1] for commit, row in passed.items()}
    # With a trunk the replay visits only the trunk's own commits, so one that was skipped on a branch must
    # be read once it is on the trunk.
    for commit in _now_on_trunk(timeline, {commit for commit, row in passed.items() if not row[0]}):
        del unread[commit]
    # What a branch may change depends on how much of it the trunk has by now.
    for commit in filter(unread.get, _not_on_trunk(timeline)):
        del unread[commit]
    timeline.leave_unread(unread)
    first_config = (digest(timeline.first_config.settings, timeline.first_config.sources), False)
    if passed.get(_FIRST_CONFIG) != first_config:
        passed.clear()
        cache.add(table, _FIRST_CONFIG, first_config)
        timeline.leave_unread({})
    yield
    if not timeline.objects.met_pointer:  # LFS content can be fetched or pruned at any time
        for step in timeline.commits:
            commit = step.commit or ""
            if commit in timeline.unread or commit in context.uncacheable_commits:
                continue
            uneventful = append_only.was_uneventful(commit)  # None if it was not replayed
            if uneventful is not False and _is_skippable(timeline, step):
                cache.add(table, commit, (bool(uneventful), any(map(step.config.claims, step.changes[0]))))
    if len(passed) > len(timeline.listing) + 1:
        cache.keep(table, [_FIRST_CONFIG, *(commit for commit, _ in timeline.listing)])
    timeline.leave_unread({})


def _table_name(context: RuleContext, timeline: Timeline) -> str:
    """Return a name that changes with everything else that decides whether a commit passes."""
    config = context.config
    # The other rules that read commits follow the config of each commit's parent, which its id fixes.
    rules = [
        (rule.severity(config), rule.settings(config))
        for rule in all_rules().values()
        if rule.reads == "changes"
    ]
    shallow_ends = sorted(timeline.repository.shallow_ends)
    workflow = (bool(timeline.trunk), timeline.squashes)
    return "commits-" + digest(
        config.root, config.sources, timeline.excluded_commits, shallow_ends, workflow, rules
    )


def _now_on_trunk(timeline: Timeline, commits: set[str]) -> set[str]:
    """Return those of `commits` that are among the trunk's first parents."""
    if not (commits and timeline.protected):
        return set()
    listed = timeline.repository.run("rev-list", "--first-parent", timeline.protected)
    return commits.intersection(listed.decode().split())


def _not_on_trunk(timeline: Timeline) -> list[str]:
    """Return the commits that the trunk lacks, or none if the book has no trunk."""
    if not timeline.trunk or timeline.parents == (timeline.protected,):
        return []
    return timeline.repository.run("rev-list", *timeline.parents, f"^{timeline.protected}").decode().split()


def _is_skippable(timeline: Timeline, step: Step) -> bool:
    """Return False if the commit changes the config, or if one of its files was read from the disk.

    A git filter can make the bytes on disk differ from those in the commit.
    """
    changes, on_disk = step.changes[0], timeline.objects.unstored
    blobs = (file.blob for change in changes.values() for file in change if file)
    return not timeline.configs.may_change(changes) and on_disk.keys().isdisjoint(blobs)
