"""Holding a checker's answer against what a step expects."""

import json
from collections.abc import Iterator
from functools import cache
from typing import Any

from jsonschema import Draft202012Validator

from threadbook.base.package_data import schemas_dir
from threadbook.conformance.cases import Case, Step, common
from threadbook.conformance.command import Answer
from threadbook.conformance.expected import mismatches
from threadbook.conformance.recipes import leaks
from threadbook.conformance.steps import Stage

Found = dict[str, Any]


class Judge:
    """For the checks of one case, in order."""

    def __init__(self, case: Case, stage: Stage) -> None:
        self.stage = stage
        self.unwatched = set(common()["incidental"]) - {case.clause.title} - case.rules
        self.last_ids: list[str] = []

    def faults(self, step: Step, answer: Answer) -> list[str]:
        output = (answer.stdout + answer.stderr).decode("utf-8", "replace")
        if leaked := sorted(name for name in self.stage.secrets if leaks(name, output)):
            return [f"the output shows the secret `{name}`" for name in leaked]
        if "refuses" in step:
            if answer.status != 2:
                return [f"expected exit status 2, but {_ending(answer)}"]
            if step["refuses"].casefold() not in answer.stderr.decode("utf-8", "replace").casefold():
                return [f"the refusal on stderr does not name `{step['refuses']}`{_excerpt(answer.stderr)}"]
            return []
        if answer.status not in (0, 1):
            return [f"expected a report, but {_ending(answer)}"]
        try:
            report = json.loads(answer.stdout.decode())
        except (ValueError, RecursionError):
            if not answer.stdout.strip():
                return [f"stdout is empty, and {_ending(answer)}"]
            return [f"stdout is not JSON{_excerpt(answer.stdout)}"]
        if error := next(_report_schema().iter_errors(report), None):
            return [f"the report breaks report.json at {error.json_path}: {error.message[:200]}"]
        return [*self._findings(step, report["findings"]), *_totals(step, report, answer.status)]

    def _findings(self, step: Step, findings: list[Found]) -> Iterator[str]:
        watched = [it for it in findings if it["severity"] == "error" or it["rule"] not in self.unwatched]
        self.stage.ids |= {it["rule"]: it["id"] for it in reversed(findings)}
        yield from mismatches(step["expect"], watched, self.stage.commit_id)
        if "names" in step and not any(step["names"] in f"{it['message']} {it['hint']}" for it in watched):
            yield f"no message or hint names `{step['names']}`"
        ids = sorted(it["id"] for it in watched)
        if len(set(ids)) < len(ids):
            yield "two findings have the same id"
        if "ids" in step and (ids == self.last_ids) != (step["ids"] == "same"):
            how = "the same as" if step["ids"] == "same" else "other than"
            yield f"the ids should be {how} in the check before"
        self.last_ids = ids


def _totals(step: Step, report: Any, status: int) -> Iterator[str]:
    severities = [it["severity"] for it in report["findings"]]
    counts = {"errors": severities.count("error"), "warnings": severities.count("warning")}
    for key, count in (counts | step.get("summary", {})).items():
        if report["summary"][key] != count:
            yield f"summary.{key} is {report['summary'][key]}, and should be {count}"
    fails = bool(severities if "--strict" in step.get("check", "").split() else counts["errors"])
    if status != fails:
        yield f"the exit status is {status}, and its report calls for {fails:d}"


def _ending(answer: Answer) -> str:
    how = f"was ended by signal {-answer.status}" if answer.status < 0 else f"exited with {answer.status}"
    return f"the checker {how}{_excerpt(answer.stderr)}"


def _excerpt(output: bytes) -> str:
    text = " ".join(output.decode("utf-8", "replace").split())
    return text and ": " + (text if len(text) <= 300 else f"{text[:150]} … {text[-150:]}")


@cache
def _report_schema() -> Draft202012Validator:
    return Draft202012Validator(json.loads((schemas_dir() / "report.json").read_text("utf-8")))
