"""The cases, and the specification that they cite."""

import json
import re

import pytest
from jsonschema import Draft202012Validator

from repo import PROJECT
from threadbook.base.yaml_loader import load_yaml
from threadbook.checks.registry import all_rules
from threadbook.conformance.cases import FOLDER, Expected, all_cases, common, leaks, mismatches, read, secret
from threadbook.scan.secrets import find_secrets

FILES = sorted(FOLDER.rglob("*.yml"))


def schema(name):
    loaded = json.loads((PROJECT / "schemas" / name).read_text("utf-8"))
    Draft202012Validator.check_schema(loaded)
    return loaded


def clauses():
    """The number and title of each clause, in order. A rule's clause also has its default severity."""
    specification, rules = (
        (PROJECT / f"docs/reference/{name}.md").read_text("utf-8") for name in ("specification", "rules")
    )
    found = re.findall(r"(?m)^\*\*(\d+\.\d+) (.+?)\.\*\*()", specification)
    found += re.findall(r"(?m)^\| (\d+\.\d+) \| \[(.+?)\]\S+ \| (error|warning) \|", rules)
    return sorted(found, key=lambda clause: [int(part) for part in clause[0].split(".")])


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.name)
def test_a_file_is_plain_yaml_with_no_key_twice_and_no_secret(file):
    assert load_yaml(file.read_text("utf-8")).value == read(file)
    assert find_secrets(file.read_bytes()) == []


@pytest.mark.parametrize("file", sorted(FOLDER.glob("cases/*.yml")), ids=lambda file: file.name)
def test_a_file_of_cases_fits_the_schema(file):
    Draft202012Validator(schema("cases.json")).validate(read(file))


@pytest.mark.parametrize(
    "steps",
    [
        [{"commit": True}],
        [{"expct": []}],
        [{"expect": ["size-bytes"]}],
        [{"expect": [], "refuses": "book"}],
        [{"check": "--staged"}, {"expect": []}],
        [{"expect": []}, {"start": "folder"}],
    ],
)
def test_the_schema_refuses_a_case_that_would_not_check_what_it_says(steps):
    group = {"clause": "1.1", "title": "Finding the book", "cases": {"a fair title": steps}}
    assert not Draft202012Validator(schema("cases.json")).is_valid([group])


def test_there_are_enough_cases_and_each_has_its_own_title_and_steps():
    cases = all_cases()
    assert len(cases) >= 220
    assert len({case.title.casefold() for case in cases}) == len(cases)
    assert len({json.dumps(case.steps, sort_keys=True) for case in cases}) == len(cases)


def test_every_clause_has_cases_and_every_cited_clause_exists():
    cited = dict.fromkeys((case.clause.number, case.clause.title) for case in all_cases())
    assert list(cited) == [(number, title) for number, title, _ in clauses()]


def test_the_specification_and_the_config_name_every_rule_and_its_default():
    defaults = {name: rule.default for name, rule in all_rules().items()}
    assert {title: default for _, title, default in clauses() if default} == defaults
    assert schema("config.json")["properties"]["rules"]["properties"].keys() == defaults.keys()
    assert set(common()["incidental"]).union(*(case.rules for case in all_cases())) == defaults.keys()


@pytest.mark.parametrize("name", all_rules())
def test_a_rule_has_cases_that_it_fires_on_and_cases_that_it_passes(name):
    fires = {name in case.rules for case in all_cases() if case.clause.title == name}
    assert fires == {True, False}


@pytest.mark.parametrize("name", common()["secrets"])
def test_a_recipe_is_used_and_a_part_of_its_secret_is_a_leak(name):
    assert any(f"${{secret:{name}}}" in json.dumps(case.steps) for case in all_cases())
    assert leaks(name, f"cut short: {secret(name)[:48]}")
    assert not leaks(name, f"masked: {secret(name)[:4]}…{secret(name)[-4:]}")


def test_a_secret_is_drawn_as_the_docs_say():
    # `printf 'aws 2 0' | sha256sum` begins with 3d, and that is 29 modulo 32.
    assert secret("aws")[4] == "5"


def test_an_expected_finding_may_have_spaces_in_its_path():
    parsed = Expected.parse("error secret-in-history raw/a b.txt:3 @HEAD~1")
    assert (parsed.rule, parsed.path, parsed.line) == ("secret-in-history", "raw/a b.txt", 3)
    assert parsed.revision == "HEAD~1"


def test_a_loose_expectation_leaves_the_exact_one_its_finding():
    found = [
        {"severity": "error", "rule": "a-b", "path": path, "line": None, "commit": None, "message": "m"}
        for path in ("x", "y")
    ]
    assert list(mismatches(["error a-b", "error a-b x"], found, str)) == []
    assert list(mismatches(["error a-b x", "error a-b x"], found, str)) == [
        "missing: error a-b x",
        "unexpected: error a-b y (m)",
    ]
