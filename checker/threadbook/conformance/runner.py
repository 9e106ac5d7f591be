"""Building each case's repository, and asking a checker about it."""

import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from threadbook.conformance.cases import Case, Step
from threadbook.conformance.command import Checker, NoAnswer
from threadbook.conformance.judge import Judge
from threadbook.conformance.steps import Stage, Unsupported
from threadbook.git.sandbox import Sandbox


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
