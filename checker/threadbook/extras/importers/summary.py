"""An import's outcome, for a person."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from threadbook.checks.finding import count
from threadbook.extras.importers.formats import FORMATS
from threadbook.extras.importers.report import Outcome, counted

_ACTIONS = {"new": "New", "updated": "Updated", "superseded": "Superseded by a newer version"}


def lines(outcome: Outcome) -> Iterator[str]:
    if not outcome.originals:
        yield f"Nothing new in {outcome.source}: the book already holds all of it."
        yield from _listed("Left out", [(reason, file) for file, reason in outcome.left_out.items()])
        yield from outcome.remarks
        return
    verb = "Would import" if outcome.dry_run else "Imported"
    yield f"{verb} {outcome.source}, {FORMATS[outcome.format].ABOUT}."
    yield f"  Originals: {count(len(outcome.originals), 'file')} in {outcome.raw_folder}"
    for action, name in _ACTIONS.items():
        if what := counted(record for record in outcome.records if record.action == action):
            yield f"  {name}: {what}"
    if outcome.supersessions > 0:
        yield f"  Supersedes links: {outcome.supersessions:,}"
    if outcome.dry_run and outcome.records:
        yield "\nRecords:"
        yield from (f"  {record.origin} -> {record.path}" for record in outcome.records)
    kept = [(it.reason, f"{it.file}:{it.lines}" if it.lines else it.file) for it in outcome.raw_only]
    yield from _listed("Kept only in raw/", kept)
    yield from _listed("Left out", [(reason, file) for file, reason in outcome.left_out.items()])
    yield from _listed("Links that lead to nothing in the book, now plain text", outcome.dead_links)
    if outcome.remarks:
        yield "\nTo look at:"
        yield from (f"  {remark}" for remark in outcome.remarks)
    if rules := Counter(finding.rule for finding in outcome.warnings):
        yield "\nNew warnings of `threadbook check`: " + ", ".join(f"{n} {rule}" for rule, n in rules.items())
    yield "\nCommits:"
    yield from (f"  {commit[:7] + ' ' if commit else ''}{subject}" for subject, commit in outcome.commits)
    if outcome.dry_run:
        yield "\nNothing was written."


def _listed(title: str, pairs: list[tuple[str, str]]) -> Iterator[str]:
    groups = defaultdict(list)
    for group, name in pairs:
        groups[group].append(name)
    if groups:
        yield f"\n{title}:"
    for group, names in groups.items():
        yield f"  {group}:"
        yield from (f"    {name}" for name in names)
