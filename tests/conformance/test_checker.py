"""The checker against every shipped case, and the cases against a checker that lacks a rule.

A case leaves the wording and the ids free, but users' waivers name those ids. So each case's reports are
also held to their record in __snapshots__/. After a change that is meant, or for a new case, run this file
with `--snapshot-update` (and `-k`), and read the diff.
"""

import re
from itertools import groupby

import pytest

from threadbook.checks import registry
from threadbook.checks import reports as text
from threadbook.checks.terminal import Paint
from threadbook.cli import check
from threadbook.conformance.cases import all_cases


@pytest.fixture
def printed(monkeypatch):
    """Each report that the test causes, as a person would see it."""
    reports, audit = [], check.audit

    def recording(context):
        report = audit(context)
        lines = "\n".join(filter(None, text.render_text(report, Paint(None), everything=True)))
        # Commit ids depend on the messages that a version of git writes.
        reports.append(re.sub(r"\b[0-9a-f]{40}\b|(?:(?<=commit )|(?<=--before ))[0-9a-f]{7,}", "ID", lines))
        return report

    monkeypatch.setattr(check, "audit", recording)
    return reports


@pytest.mark.parametrize("case", all_cases(), ids=lambda case: f"{case.clause.number} {case.title}")
def test_case(runner, printed, snapshot, case):
    result = runner.run(case)
    if result.outcome == "skipped":
        pytest.skip(result.notes[0])
    assert result.outcome == "passed", "\n".join((*result.notes, f"{result.call} in {result.folder}"))
    if printed:
        record = "\n---\n".join(report for report, _ in groupby(printed))
        assert record == snapshot, "If this is meant, add --snapshot-update."


@pytest.mark.parametrize("name", registry.all_rules())
def test_switching_a_rule_off_fails_its_clause(runner, monkeypatch, name):
    silent = registry.all_rules()[name]._replace(function=lambda context, **options: ())
    monkeypatch.setitem(registry.all_rules(), name, silent)
    case = next(case for case in all_cases() if case.clause.title == name and name in case.rules)
    result = runner.run(case)
    assert result.outcome == "failed"
    assert "missing: " in result.notes[0] and name in result.notes[0]
