"""The results of a run, by clause."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from threadbook.conformance.runner import Result

FORMAT = 1
MAX_SHOWN = 20  # failed cases in the text; JSON has them all


def _counts(results: Sequence[Result]) -> dict[str, int]:
    outcomes = [result.outcome for result in results]
    return {outcome: outcomes.count(outcome) for outcome in ("passed", "failed", "skipped")}


def as_json(results: Sequence[Result], *, kept: bool) -> dict[str, Any]:
    clauses = []
    for clause, group in groupby(results, lambda result: result.case.clause):
        own = list(group)
        cases = [
            {
                "title": it.case.title,
                "outcome": it.outcome,
                "notes": list(it.notes),
                "call": it.call,
                "folder": str(it.folder) if kept and it.folder else None,
            }
            for it in own
        ]
        clauses.append({"clause": clause.number, "title": clause.title, **_counts(own), "cases": cases})
    return {"format": FORMAT, "clauses": clauses, "summary": _counts(results)}


def as_text(score: dict[str, Any]) -> Iterator[str]:
    """The lines for what `as_json` gave."""
    clauses = score["clauses"]
    odd = [(clause, case) for clause in clauses for case in clause["cases"] if case["outcome"] != "passed"]
    odd.sort(key=lambda pair: pair[1]["outcome"])
    for clause, case in odd[:MAX_SHOWN]:
        yield f"{case['outcome']} {clause['clause']}: {case['title']}"
        yield from (f"  {key}: {case[key]}" for key in ("call", "folder") if case[key])
        yield from (f"  {note}" for note in case["notes"])
        yield ""
    if len(odd) > MAX_SHOWN:
        yield from (
            f"And {len(odd) - MAX_SHOWN} more: narrow the run with --clause, or use --format json.",
            "",
        )
    width = max(len(clause["title"]) for clause in clauses)
    for clause in clauses:
        tally = f"{clause['passed']}/{len(clause['cases'])}"
        mark = "  FAILED" if clause["failed"] else ""
        yield f"{clause['clause']:6}{clause['title']:{width}} {tally:>6}{mark}"
    summary = score["summary"]
    met = sum(not (clause["failed"] or clause["skipped"]) for clause in clauses)
    skipped = f", {summary['skipped']} skipped" if summary["skipped"] else ""
    yield ""
    yield f"Cases: {summary['passed']} of {sum(summary.values())} passed{skipped}."
    yield f"Clauses: {met} of {len(clauses)} met."
