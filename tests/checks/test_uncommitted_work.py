"""How a check treats uncommitted work, and what it does where there is no history."""

import json
import re

import pytest

from fake_secrets import fake
from repo import BOOK, WHY, Repo
from runner import run_uncached
from threadbook.checks.engine import audit, open_context
from threadbook.commands.write.guard import book_with_files
from threadbook.git.repository import Repository
from threadbook.git.timeline import Scope
from threadbook.git.workspace import Workspace


def findings(book):
    return run_uncached(book.path, "check", "--format=json").findings


def test_an_edit_is_checked_before_it_is_written(book):
    with Workspace(book.path) as workspace:
        after = book_with_files(workspace.working_book(), {"raw/count.md": b"Nothing.\n"})
        found = audit(open_context(workspace, Scope(), after)).findings
    assert found[0].rule == "history-rewritten"
    assert re.fullmatch("[0-9a-f]{12}", found[0].id)


def test_a_flaw_that_the_commit_leaves_alone_is_marked_as_preexisting(book):
    book.write({"identity.md": "<<<<<<< HEAD\n"})
    book.commit("Leave the conflict for later" + WHY)
    with Workspace(book.path) as workspace:
        assert [
            finding.preexisting for finding in audit(open_context(workspace, Scope(staged=True))).findings
        ] == [True]


def test_a_merge_of_a_tag_has_its_commit_for_a_parent(book):
    tagged = book.commit("Walk the rows" + WHY)
    book.git("tag", "-a", "-m", "Rows", "rows")
    book.git("reset", "start")
    book.git("merge", "--no-ff", "--no-commit", "rows")
    assert Repository.find(book.path).next_parents[1] == tagged


def test_a_blank_line_in_the_state_needs_no_session(book):
    book.write({"state.md": BOOK["state.md"].replace("\n\n", "\n\n\n")})
    assert [finding["rule"] for finding in findings(book)] == ["commit-pending"]


def test_keys_in_a_message_and_in_an_old_file_are_both_reported(book):
    book.write({"places/gate.md": fake("github")})
    book.commit(f"Note the gate{WHY} {fake('npm')}")
    (book.path / "places/gate.md").unlink()
    assert [finding["path"] for finding in findings(book) if finding["rule"] == "secret-in-history"] == [
        None,
        "places/gate.md",
    ]


@pytest.mark.parametrize("flag", ["--base", "--before"])
def test_an_unknown_commit_is_refused_with_its_flag(book, flag):
    assert f"{flag} names `gone`" in run_uncached(book.path, "check", flag, "gone").stderr


def test_a_cycle_of_entries_is_found_with_no_repository(tmp_path):
    book = Repo(tmp_path)
    book.write(BOOK | {f"entries/{a}.md": f"# {a}\n\nSupersedes: [[{b}]]\n" for a, b in ("ab", "ba")})
    assert sum(finding["rule"].startswith("entry-") for finding in findings(book)) == 1


@pytest.mark.parametrize(
    ("fields", "phrase"),
    [
        ({"anyOf": [{"required": ["due"]}, {"required": ["owner"]}]}, "and needs one"),
        ({"anyOf": [{"required": ["due"]}, {"maxProperties": 0}]}, None),
        ({"required": ["due"], "properties": {"due": {"enum": ["soon"]}}}, "`Due: soon`"),
    ],
)
def test_a_missing_field_is_explained_from_the_schema(book, fields, phrase):
    schema = json.dumps({"properties": {"fields": fields}})
    book.write({"threadbook.yml": "kinds: {thread: {schema: ./own.json}}\n", "own.json": schema})
    [words] = [
        finding["message"] + finding["hint"]
        for finding in findings(book)
        if finding["rule"] == "schema-invalid"
    ]
    assert phrase in words if phrase else "needs one" not in words
