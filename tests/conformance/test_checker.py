"""The checker against every shipped case, and the cases against a checker that lacks a rule."""

from dataclasses import replace

import pytest

from threadbook.conformance.suite import all_cases
from threadbook.rules import registry


@pytest.mark.parametrize("case", all_cases(), ids=lambda case: f"{case.clause.number} {case.title}")
def test_case(runner, case):
    result = runner.run(case)
    if result.outcome == "skipped":
        pytest.skip(result.notes[0])
    assert result.outcome == "passed", "\n".join((*result.notes, f"{result.call} in {result.folder}"))


@pytest.mark.parametrize("name", registry.all_rules())
def test_switching_a_rule_off_fails_its_clause(runner, monkeypatch, name):
    silent = replace(registry.all_rules()[name], check=lambda subject: ())
    monkeypatch.setitem(registry._RULES, name, silent)
    case = next(case for case in all_cases() if case.clause.title == name and name in case.rules)
    result = runner.run(case)
    assert result.outcome == "failed"
    assert "missing: " in result.notes[0] and name in result.notes[0]
