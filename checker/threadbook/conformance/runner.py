"""Runs the cases against a checker, and scores the results by clause."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any, Literal

from threadbook.conformance.cases import Case, Step
from threadbook.conformance.steps import CaseRepository, Checker, CheckerTimeout, OutputVerifier, Unsupported
from threadbook.git.sandbox import Sandbox

FORMAT = 1
MAX_SHOWN = 20  # failed cases in the text; JSON has them all


@dataclass(frozen=True)
class CaseResult:
    case: Case
    outcome: Literal["passed", "failed", "skipped"]
    notes: tuple[str, ...] = ()
    call: str | None = None  # the arguments of the check that failed
    folder: Path | None = None  # where it ran


class Runner:
    """Runs cases. Each has a repository of its own, so several may run at once."""

    def __init__(self, folder: Path, checker: Checker) -> None:
        """`folder` must be empty, and the caller deletes it afterwards."""
        self.folder = folder.resolve()
        self.checker = checker
        self.sandbox = Sandbox(self.folder)
        self._start = CaseRepository(self.sandbox, self.folder / "start")
        self._start.top.mkdir(parents=True)
        self._start.apply({"git": ["init"], "seed": ".", "commit": True, "tag": "start"})

    def run(self, case: Case) -> CaseResult:
        """Run a case up to its first failing step."""
        repository = CaseRepository(
            self.sandbox, Path(tempfile.mkdtemp(prefix=f"{case.clause.number}-", dir=self.folder))
        )
        start = case.steps[0].get("start", "book")
        if start == "book":
            shutil.copytree(self._start.top, repository.top)
        else:
            repository.top.mkdir()
            repository.apply({"git": ["init"] if start == "repository" else []})
        verifier = OutputVerifier(case, repository)
        for number, step in enumerate(case.steps, 1):
            try:
                repository.apply(step)
            except Unsupported as reason:
                return CaseResult(case, "skipped", (str(reason),))
            if "expect" in step or "refuses" in step:
                args, folder = _arguments(step, repository), repository.top / step.get("in", "")
                try:
                    problems = verifier.problems(step, self.checker(args, folder, self.sandbox.env))
                except CheckerTimeout as reason:
                    problems = [str(reason)]
                if problems:
                    notes = tuple(f"step {number}: {problem}" for problem in problems)
                    return CaseResult(case, "failed", notes, " ".join(args), folder)
        return CaseResult(case, "passed")


def _arguments(step: Step, repository: CaseRepository) -> list[str]:
    args = ["check", "--format", "json", *repository.fill(step.get("check", "")).split()]
    if "message" in step:
        repository.write("../message", step["message"])
        args += ["--message-file", str(repository.folder / "message")]
    return args


def _counts(results: Sequence[CaseResult]) -> dict[str, int]:
    outcomes = [result.outcome for result in results]
    return {outcome: outcomes.count(outcome) for outcome in ("passed", "failed", "skipped")}


def as_json(results: Sequence[CaseResult], *, kept: bool) -> dict[str, Any]:
    """Return the score by clause. `kept` says that the folders of failed cases still exist."""
    clauses = []
    for clause, group in groupby(results, lambda result: result.case.clause):
        of_clause = list(group)
        cases = [
            {
                "title": result.case.title,
                "outcome": result.outcome,
                "notes": list(result.notes),
                "call": result.call,
                "folder": str(result.folder) if kept and result.folder else None,
            }
            for result in of_clause
        ]
        clauses.append({"clause": clause.number, "title": clause.title, **_counts(of_clause), "cases": cases})
    return {"format": FORMAT, "clauses": clauses, "summary": _counts(results)}


def as_text(score: dict[str, Any]) -> Iterator[str]:
    """Yield the lines of the text report for a score from `as_json`."""
    clauses = score["clauses"]
    not_passed = [
        (clause, case) for clause in clauses for case in clause["cases"] if case["outcome"] != "passed"
    ]
    not_passed.sort(key=lambda pair: pair[1]["outcome"])
    for clause, case in not_passed[:MAX_SHOWN]:
        yield f"{case['outcome']} {clause['clause']}: {case['title']}"
        yield from (f"  {key}: {case[key]}" for key in ("call", "folder") if case[key])
        yield from (f"  {note}" for note in case["notes"])
        yield ""
    if len(not_passed) > MAX_SHOWN:
        yield from (
            f"And {len(not_passed) - MAX_SHOWN} more: narrow the run with --clause, or use --format json.",
            "",
        )
    width = max(len(clause["title"]) for clause in clauses)
    for clause in clauses:
        score_text = f"{clause['passed']}/{len(clause['cases'])}"
        mark = "  FAILED" if clause["failed"] else ""
        yield f"{clause['clause']:6}{clause['title']:{width}} {score_text:>6}{mark}"
    summary = score["summary"]
    met = sum(not (clause["failed"] or clause["skipped"]) for clause in clauses)
    skipped = f", {summary['skipped']} skipped" if summary["skipped"] else ""
    yield ""
    yield f"Cases: {summary['passed']} of {sum(summary.values())} passed{skipped}."
    yield f"Clauses: {met} of {len(clauses)} met."
