"""An import's files in commits that each pass the checker: originals, entries, static files, the rest."""

import textwrap

from threadbook.checks.finding import count
from threadbook.commands.write.transaction import PlannedCommit
from threadbook.extras.importers.draft import Draft
from threadbook.extras.importers.formats import FORMATS
from threadbook.extras.importers.planner import Planner
from threadbook.extras.importers.report import Outcome, counted

_ORIGINALS, _ENTRIES, _STATIC, _REST = range(4)
_REASONS = (
    "The imported records cite these files, which are kept as they came.",
    "Finished work keeps its dates and statuses, and is append-only from now on.",
    "Later sessions rely on these, so they have a commit of their own.",
    "The next session starts from the state and the end of the log.",
)


def plan_commits(draft: Draft, planner: Planner, outcome: Outcome) -> list[PlannedCommit]:
    rounds = {path: _round(draft, planner, path) for path in draft.files}
    # A hook checks each commit alone, so what a record links to comes no later than the record.
    waiting = list(rounds)
    while waiting:
        path = waiting.pop()
        for target in planner.targets.used.get(path, ()):
            if rounds.get(target, _ORIGINALS) > rounds[path]:
                rounds[target] = rounds[path]
                waiting.append(target)
    commits = []
    for number, reason in enumerate(_REASONS):
        if paths := [path for path in draft.files if rounds[path] == number]:
            about = f"The source is {FORMATS[outcome.format].ABOUT}."
            body = textwrap.fill(f"{about} {reason}", 72)
            message = f"{_subject(outcome, number, paths)}\n\n{body}\n\nImported-From: {outcome.source}\n"
            commits.append(PlannedCommit(paths, message))
    return commits


def _round(draft: Draft, planner: Planner, path: str) -> int:
    kind = draft.book.config.kind_of(path)
    if kind is None or kind.is_a("log") or path == planner.receipt.path:
        return _REST
    if kind.is_a("raw"):
        return _ORIGINALS
    return {"append-only": _ENTRIES, "static": _STATIC, "mutable": _REST}[kind.category]


def _subject(outcome: Outcome, number: int, paths: list[str]) -> str:
    if number == _ORIGINALS:
        return f"Keep {count(len(paths), 'original')} from {outcome.source}"
    among = set(paths)
    what = counted(record for record in outcome.records if record.path in among)
    return f"Import {what} from {outcome.source}" if what else f"Log the import of {outcome.source}"
