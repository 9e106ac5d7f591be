"""What an import did, with every line of the source accounted for."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from threadbook.checks.finding import Finding, count, some
from threadbook.extras.importers.pages import Page, lines_of
from threadbook.extras.importers.pieces import Reading
from threadbook.extras.importers.planner import Planner

_PLURALS = {"person": "people", "entry": "entries"}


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
