"""What a push must keep of the old tip (8.4). See tests/support/scripted_history.py."""

from rule_helpers import spy
from scripted_history import ScriptedHistory, script_cases
from threadbook.git.repository import Repository

TRUNK = "root config=trunk a=1,2"


@script_cases(
    ("with no trunk", "old a=1,2 | new a=1,*", "rewritten a @new"),
    ("on the trunk", "old config=trunk a=1,2 | main a=1,*", "rewritten a @main"),
)
def test_a_push_that_is_not_forced_is_checked_by_its_commits_alone(tmp_path, script, verdict):
    assert ScriptedHistory(tmp_path, script).verdict(before="old") == verdict


@script_cases(
    ("a branch revises its own lines", f"{TRUNK} | main | old a=1,2,3 | new < main a=1,2,4", ""),
    ("a branch drops the trunk's lines", f"{TRUNK} | main a=1,2,3 | old | new < root", "rewritten a"),
    ("the push names another trunk", f"{TRUNK} | old b=3 | main < root config=release", "removed b"),
    ("the trunk drops an edit", f"{TRUNK} | old a=x,2 | main < root", ""),
)
def test_a_forced_push_with_a_trunk(tmp_path, script, verdict):
    assert ScriptedHistory(tmp_path, script).verdict(before="old") == verdict


def test_a_branch_that_ci_checks_out_by_its_id_may_revise_its_own_work(tmp_path):
    history = ScriptedHistory(tmp_path, "main config=trunk | old a=1 | new < main a=2")
    (tmp_path / ".git/HEAD").write_text(history.ids["new"])
    assert history.verdict(before="old") == ""


def test_the_first_push_of_a_branch_has_no_old_tip(tmp_path):
    history = ScriptedHistory(tmp_path, "main config=trunk a=1 | new a=2")
    assert history.verdict(before="0" * 40) == "rewritten a @new"


@script_cases(
    ("a file that it did not protect", "root config=loose | old a=1 | new < root config=plain", ""),
    ("a file from before the book", "root config=- | old a=1 | new < root config=plain", "removed a"),
    ("blank lines of the log", "root config=diary | old a=1,,2 | new < root a=1,2", ""),
    (
        "blank lines of a former log with a loss",
        "root config=diary a=1,,2,,3 | cut a=1,,2 | old config=plain | new < cut config=plain a=1,2",
        "",
    ),
    ("an attachment that has grown", "root | old a=\0 | new < root a=\0,1", ""),
    ("an empty file, and one that is back beside its name", "root | old a= b=1 | new < root b=2 c=1", ""),
)
def test_what_the_old_tip_held(tmp_path, script, verdict):
    assert ScriptedHistory(tmp_path, script).verdict(before="old") == verdict


@script_cases(
    ("the branch renamed the file", "root a=1,2 | old a=- b=1,2,3 | new < root a=- b=1,2,4,3", ""),
    ("both sides added it, and it was renamed", "root | old a=1,2 | one < root a=3 | new a=- b=3,1,2", ""),
    ("both sides renamed it", "root a=1 | old a=- b=1,2 | main < root a=- c=1,3 | new c=1,3,2", ""),
    (
        "the branch renamed and redacted it",
        "root a=1,2 | old a=- b=*,2,3 Redacts:a | new < root a=- b=*,2,4,3 Redacts:a",
        "redacted b @new",
    ),
    (
        "the old history is a second parent",
        "root a=1 | old a=1,2 | fresh < config=plain | join < fresh root a=1 | new a=1,3,2",
        "",
    ),
)
def test_other_text_may_come_before_the_lines_of_the_old_tip(tmp_path, script, verdict):
    assert ScriptedHistory(tmp_path, script).verdict(before="old") == verdict


@script_cases(
    (
        "both sides renamed the file",
        "root a=1 | old a=- b=1,2 | new < root a=- c=3,1,2",
        "removed a @new, removed b",
    ),
    ("the branch deleted an empty file", "root b= | old b=- a=1,2 | new < root a=2,1", "rewritten a"),
    ("the branch deleted another file", "root b=9 | old b=- a=1,2 | new < root a=2,1", "rewritten a"),
    (
        "a line is put in by steps",
        "root | old a=1,2 | one < root a=1 | two a=1,9 | new a=1,9,2",
        "rewritten a",
    ),
    (
        "another history's file comes first",
        "old config=trunk a=1 | fresh < config=trunk a=2 | main < fresh old a=2,1",
        "rewritten a",
    ),
)
def test_the_order_of_the_old_tip_holds(tmp_path, script, verdict):
    assert ScriptedHistory(tmp_path, script).verdict(before="old") == verdict


def test_a_dropped_file_costs_no_process_of_its_own(tmp_path):
    history = ScriptedHistory(tmp_path, "root | old a=1 b=2 | new < root")
    with spy(Repository, "run") as run:
        assert history.verdict(before="old") == "removed a, removed b"
    assert not any("raw/a.txt" in call.args for call in run.call_args_list)
