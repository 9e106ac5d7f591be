"""Running the cases against a checker, and scoring the results by clause."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any, Literal

from threadbook.conformance.cases import Case, Step
from threadbook.conformance.steps import Checker, Judge, NoAnswer, Stage, Unsupported
from threadbook.git.sandbox import Sandbox

FORMAT = 1
MAX_SHOWN = 20  # failed cases in the text; JSON has them all


@dataclass(frozen=True)
class Result:
    case: Case
    outcome: Literal["passed", "failed", "skipped"]
    notes: tuple[str, ...] = ()
    call: str | None = None  # the arguments of the check that failed
    folder: Path | None = None  # where it ran


class Runner:
    """Cases share nothing that they change, so several may run at once."""

    def __init__(self, folder: Path, checker: Checker) -> None:
        """`folder` is empty, and the caller's to delete."""
        self.folder = folder.resolve()
        self.checker = checker
        self.sandbox = Sandbox(self.folder)
        self._start = Stage(self.sandbox, self.folder / "start")
        self._start.top.mkdir(parents=True)
        self._start.play({"git": ["init"], "seed": ".", "commit": True, "tag": "start"})

    def run(self, case: Case) -> Result:
        stage = Stage(self.sandbox, Path(tempfile.mkdtemp(prefix=f"{case.clause.number}-", dir=self.folder)))
        start = case.steps[0].get("start", "book")
        if start == "book":
            shutil.copytree(self._start.top, stage.top)
        else:
            stage.top.mkdir()
            stage.play({"git": ["init"] if start == "repository" else []})
        judge = Judge(case, stage)
        for number, step in enumerate(case.steps, 1):
            try:
                stage.play(step)
            except Unsupported as reason:
                return Result(case, "skipped", (str(reason),))
            if "expect" in step or "refuses" in step:
                args, folder = _arguments(step, stage), stage.top / step.get("in", "")
                try:
                    faults = judge.faults(step, self.checker(args, folder, self.sandbox.env))
                except NoAnswer as reason:
                    faults = [str(reason)]
                if faults:
                    notes = tuple(f"step {number}: {fault}" for fault in faults)
                    return Result(case, "failed", notes, " ".join(args), folder)
        return Result(case, "passed")


def _arguments(step: Step, stage: Stage) -> list[str]:
    args = ["check", "--format", "json", *stage.fill(step.get("check", "")).split()]
    if "message" in step:
        stage.write("../message", step["message"])
        args += ["--message-file", str(stage.room / "message")]
    return args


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
