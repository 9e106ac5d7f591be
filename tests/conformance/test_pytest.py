"""The plugin and the fixture, each under a pytest process of its own."""

import re
import sys

import pytest

from repo import PROJECT, WHY
from threadbook.checks.registry import all_rules

OWN_TEST = {"pytest.ini": "[pytest]\nfilterwarnings = error\n", "test_own.py": "def test_own():\n    pass\n"}


def pytest_in(repo, *args):
    """The outcome of each test, and the output. The plugin comes by its entry point, and no other does."""
    repo.env["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    argv = ("-m", "pytest", "-p", "threadbook", "-p", "no:cacheprovider", "-v", *args)
    done = repo.run(sys.executable, *argv, check=False)
    outcomes = dict(re.findall(r"^(\S+::\S+) (?:<- .* )?([A-Z]+)", done.stdout, re.MULTILINE))
    return outcomes, done


def other_than_passed(outcomes):
    return {name: outcome for name, outcome in outcomes.items() if outcome != "PASSED"}


def test_without_the_flag_nothing_is_added_or_loaded(book):
    loaded = "sorted(name for name in sys.modules if name.startswith(('threadbook', 'jsonschema', 'yaml')))"
    test = f"import sys\ndef test_own():\n    assert {loaded} == ['threadbook', 'threadbook.pytest_plugin']\n"
    book.write({"test_own.py": test})
    assert pytest_in(book)[0] == {"test_own.py::test_own": "PASSED"}


def test_each_rule_is_a_test_beside_the_users_own(book):
    book.write(OWN_TEST | {"threadbook.yml": "rules: {commit-reason: off}\n"})
    book.commit("Ask for no reasons")
    book.write({"entries/count.md": "# Tree count\n\nNone.\n"})
    outcomes, done = pytest_in(book, "--threadbook", "--strict-markers")
    assert list(outcomes) == ["test_own.py::test_own", *(f"threadbook::{name}" for name in all_rules())]
    assert other_than_passed(outcomes) == {"threadbook::history-rewritten": "FAILED"}
    assert "entries/count.md:3" in done.stdout and "--fix" in done.stdout
    assert "warning[commit-pending]" in done.stdout
    assert done.returncode == 1


@pytest.mark.slow
def test_a_folder_a_base_strictness_and_a_choice_of_rules(repo):
    book = {"notes/state.md": "Quiet.\n", "notes/rules.md": "Be brief.\n", "notes/AGENTS.md": "Read on.\n"}
    repo.write(OWN_TEST | book | {"notes/threadbook.yml": "rules: {commit-scope: off}\n"})
    repo.commit("Start the notes" + WHY)
    repo.append({"notes/state.md": "Windy.\n"})
    base = repo.commit("wip" + WHY)
    repo.append({"notes/state.md": "Still.\n"})
    repo.commit("Note the calm")
    flags = ("--threadbook-dir=notes", f"--threadbook-base={base}", "--threadbook-strict")
    outcomes, _ = pytest_in(repo, *flags, "-m", "threadbook", "-k", "commit-")
    assert len(outcomes) == 6
    assert other_than_passed(outcomes) == {
        "threadbook[notes]::commit-reason": "FAILED",
        "threadbook[notes]::commit-scope": "SKIPPED",
    }


def test_no_book_is_one_failure_and_no_pass(repo):
    outcomes, done = pytest_in(repo, "--threadbook")
    assert sorted(outcomes.values()) == ["FAILED"] + ["SKIPPED"] * (len(all_rules()) - 1)
    assert "there is no book in" in done.stdout


MORE_TESTS = """
import pytest

def test_books_are_apart_and_a_wrong_claim_fails(make_book):
    one, other = make_book("audit.yml"), make_book("audit.yml")
    one.remove("rules.md")
    one.assert_findings("error layout-missing rules.md", "warning commit-pending")
    with pytest.raises(AssertionError, match="unexpected: error layout-missing rules.md"):
        one.assert_findings()
    with pytest.raises(AssertionError, match="missing: error layout-missing"):
        other.assert_findings("error layout-missing")
    with pytest.raises(AssertionError, match="does not hold"):
        other.replace("state.md", "no such words", "")
    with pytest.raises(ValueError, match="outside"):
        other.write("../stray.md", "")

def test_a_shipped_domain_in_a_folder(make_book):
    book = make_book("fiction", example=True, book_dir="novel")
    assert book.check(strict=True)
    book.append("novel/state.md", "Rain.")
    assert book.read("novel/state.md").endswith("Rain.")
    book.commit("wip\\n\\nNo time.")
    book.assert_findings("error commit-subject @HEAD", "warning session-unlogged", base="start")
"""


@pytest.mark.slow
def test_the_fixture_runs_the_example_of_the_docs(repo, tmp_path):
    page = (PROJECT / "docs/reference/conformance.md").read_text("utf-8")
    files = dict(re.findall(r"```\w+\n# (audit\.yml|conftest\.py|test_audit\.py)\n(.*?)```", page, re.DOTALL))
    repo.write(files | {"test_more.py": MORE_TESTS})
    (tmp_path / "gitconfig").write_text("[commit]\ngpgSign = true\n")  # and no identity
    repo.env["GIT_CONFIG_GLOBAL"] = str(tmp_path / "gitconfig")
    outcomes, done = pytest_in(repo, f"--basetemp={tmp_path / 'books'}")
    assert list(outcomes.values()) == ["PASSED"] * 3, done.stdout
    assert len(list(tmp_path.glob("books/original[0-9]"))) == 2
