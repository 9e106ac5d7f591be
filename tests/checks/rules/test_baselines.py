"""A baseline of detect-secrets, which is not part of the conformance suite."""

import hashlib
import json

import pytest

from fake_secrets import fake
from repo import BOOK, WHY, Repo
from rule_helpers import CONFIG, Symlink, check_files, check_repo, severities_of, spy
from runner import run_both_ways
from threadbook.base.errors import ThreadbookError
from threadbook.checks import secret_scan
from threadbook.git.repository import Repository

NAME, GATE = ".secrets.baseline", "places/gate.md"
KEY, OTHER = fake("github") + "\n", fake("github", 1) + "\n"


def baseline(path=GATE, line=1):
    """Of a GitHub token, detect-secrets records only the prefix."""
    row = {"type": "GitHub Token", "hashed_secret": hashlib.sha1(b"ghp").hexdigest(), "line_number": line}
    return json.dumps({"version": "1.5.0", "results": {path: [row]}})


def lines(repo):
    return [finding.line for finding in check_repo(repo, "secret-found")]


def test_a_baseline_excuses_only_the_token_that_it_was_written_for(book):
    def found():
        report = run_both_ways(book.path, "check", "--format=json").findings
        return [
            (finding["rule"], finding["line"])
            for finding in report
            if finding["rule"].startswith(("secret", "policy"))
        ]

    book.write({GATE: KEY, NAME: baseline()})
    assert found() == [("policy-loosened", None)]
    book.commit("Accept the sample token" + WHY)
    assert found() == []
    book.write({GATE: OTHER + KEY})
    assert found() == [("secret-found", 1)]


def test_a_baseline_holds_with_no_repository(tmp_path):
    Repo(tmp_path).write(BOOK | {GATE: KEY, NAME: baseline()})
    assert [finding["rule"] for finding in run_both_ways(tmp_path, "check", "--format=json").findings] == [
        "history-incomplete"
    ]


def test_a_baseline_that_is_not_committed_excuses_the_line_that_it_names(repo):
    repo.write(BOOK | {GATE: KEY + KEY, NAME: baseline()})
    assert lines(repo) == [2]
    repo.commit_files({})
    repo.write({GATE: KEY + OTHER, NAME: baseline(line=2)})
    assert lines(repo) == [1]


def test_a_baseline_that_is_older_than_a_file_was_not_written_for_its_token(book):
    book.commit_files({NAME: baseline()})
    book.write({GATE: KEY})
    assert lines(book) == [1]


def test_git_is_not_asked_about_the_baseline_for_each_clean_file(book):
    book.commit_files({NAME: baseline()})
    with spy(Repository, "try_run") as ask:
        assert lines(book) == []
    assert [call for call in ask.call_args_list if NAME in call.args] == []


def test_a_book_s_baseline_excuses_nothing_above_the_book(repo):
    files = BOOK | {CONFIG: "extends: ../team.yml\n", NAME: baseline("team.yml")}
    repo.write({f"book/{name}": text for name, text in files.items()} | {"team.yml": f"# {KEY}"})
    assert severities_of(check_repo(Repo(repo.path / "book"), "secret-found")) == ["error team.yml"]


def test_a_link_is_no_baseline():
    found = check_files("secret-found", {GATE: KEY, NAME: Symlink("own.json"), "own.json": baseline()})
    assert severities_of(found) == [f"error {GATE}"]


def test_a_baseline_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(secret_scan, "MAX_BASELINE_BYTES", len(baseline()))
    assert check_files("secret-found", {GATE: KEY, NAME: baseline()}) == []
    with pytest.raises(ThreadbookError, match=r"baseline.*larger than"):
        check_files("secret-found", {GATE: KEY, NAME: baseline() + "\n"})
