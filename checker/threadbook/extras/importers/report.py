"""What an import did, with every line of the source accounted for."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from threadbook.base.wording import count, some
from threadbook.checks.finding import Finding
from threadbook.extras.importers.formats import FORMATS
from threadbook.extras.importers.pages import Page, lines_of
from threadbook.extras.importers.pieces import Reading
from threadbook.extras.importers.planner import Planner

_PLURALS = {"person": "people", "entry": "entries"}

_ACTIONS = {"new": "New", "updated": "Updated", "superseded": "Superseded by a newer version"}


class Written(NamedTuple):
    path: str
    kind: str
    title: str
    action: str
    origin: str


class RawOnly(NamedTuple):
    file: str
    lines: str  # such as `3-40, 52`; empty for the whole file
    reason: str


@dataclass
class Outcome:
    source: str
    format: str
    dry_run: bool
    left_out: dict[str, str]
    raw_folder: str = ""
    originals: dict[str, str] = field(default_factory=dict)  # where each file is kept
    records: list[Written] = field(default_factory=list)
    supersessions: int = 0
    raw_only: list[RawOnly] = field(default_factory=list)
    dead_links: list[tuple[str, str]] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    warnings: list[Finding] = field(default_factory=list)
    commits: list[tuple[str, str | None]] = field(default_factory=list)  # subject and id

    def as_json(self) -> dict[str, Any]:
        return {
            "format": 1,
            "source": self.source,
            "from": self.format,
            "dry_run": self.dry_run,
            "originals": [{"file": file, "path": path} for file, path in self.originals.items()],
            "records": [record._asdict() for record in self.records],
            "supersessions": self.supersessions,
            "raw_only": [it._asdict() for it in self.raw_only],
            "left_out": [{"file": file, "reason": reason} for file, reason in self.left_out.items()],
            "dead_links": [{"file": file, "target": target} for file, target in self.dead_links],
            "remarks": self.remarks,
            "warnings": [finding.as_json() for finding in self.warnings],
            "commits": [{"subject": subject, "id": commit} for subject, commit in self.commits],
        }


def counted(records: Iterable[Written]) -> str:
    """`12 decisions, 3 people and 1 thread`."""
    kinds = Counter(record.kind for record in records).most_common()
    return some([count(number, kind, _PLURALS.get(kind, "")) for kind, number in kinds], most=12)


def describe(outcome: Outcome, planner: Planner, reading: Reading, changed: Collection[str]) -> None:
    receipt = planner.receipt
    outcome.raw_folder = receipt.folder
    outcome.originals = {file: receipt.folder + receipt.originals[file].raw for file in changed}
    reached: dict[str, set[int]] = defaultdict(set)
    for piece, step in planner.steps.items():
        reached[piece.page.path] |= piece.part.lines
        if step.action and step.spot:
            kind = step.spot.kind.name
            if step.spot.is_shared and piece.role != "person":
                kind = "session" if piece.role == "log" else f"{kind} section"
            outcome.records.append(Written(step.spot.path, kind, piece.title, step.action, piece.where))
            outcome.supersessions += len(step.supersedes) - len(step.row.supersedes if step.row else ())
    pages = {page.path: page for page in planner.source.pages}
    for file in changed:
        reason = reading.raw_only.get(file)
        if file not in pages:
            outcome.raw_only.append(RawOnly(file, "", "a picture, or another file that is no note"))
        elif file not in reached:
            outcome.raw_only.append(RawOnly(file, "", reason or _why(pages[file], None)))
        elif lines := _unreached(pages[file], reached[file]):
            outcome.raw_only.append(
                RawOnly(file, _ranges(pages[file], lines), reason or _why(pages[file], lines))
            )
    outcome.dead_links = list(planner.targets.dead)
    outcome.remarks += planner.remarks


def _unreached(page: Page, reached: set[int]) -> list[int]:
    return [n for n in range(1, len(page.lines) + 1) if n not in reached and not page.is_blank(n)]


def _why(page: Page, lines: list[int] | None) -> str:
    if not page.text.strip():
        return "empty"
    bare = page.commented.union(range(page.document.body_line), *map(lines_of, page.document.headings))
    is_bare = bare.issuperset(lines or _unreached(page, set()))
    return "only headings, comments or front matter" if is_bare else "the same text is in another record"


def _ranges(page: Page, lines: list[int]) -> str:
    runs: list[list[int]] = []
    for line in lines:
        if runs and all(map(page.is_blank, range(runs[-1][1] + 1, line))):
            runs[-1][1] = line
        else:
            runs.append([line, line])
    return ", ".join(str(first) if first == last else f"{first}-{last}" for first, last in runs)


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
