"""Which steps are checked, and whose trailers count (5.5, 5.6). See tests/support/scripted_history.py."""

import pytest

from scripted_history import ScriptedHistory, script_cases


@script_cases(
    ("the file begins with a blank line", "root a=,1,2 | moved a=- b=,1,2 | hide b=,1,* Redacts:a", ""),
    ("it was redacted as it moved", "root a=1,2 | moved a=- b=*,2 Redacts:a | hide b=*,* Redacts:a", ""),
    (
        "two files have moved",
        "root a=1,2 b=3,4 | moved a=- b=- c=1,2 d=3,4 | hide c=1,* d=3,* Redacts:a Redacts:b",
        "",
    ),
    (
        "it was a draft",
        "root drafts/a.md=1,2 | moved drafts/a.md=- a=1,2 | hide a=1,* Redacts:drafts/a.md",
        "",
    ),
    (
        "another file only begins alike",
        "root a=1,2 b=1,n3 | moved a=- c=1,2 | hide b=1,n* Redacts:a",
        "rewritten b @hide",
    ),
    (
        "a copy, of a file that was still there",
        "root a=1 b=1,2 | grow a=1,2 | hide b=1,* Redacts:a | moved a=- c=1,2",
        "rewritten b @hide",
    ),
    (
        "no file can have that name",
        "root a=1,2 | hide a=1,* Redacts:raw/\0 Redacts:../a",
        "rewritten a @hide",
    ),
)
def test_a_trailer_names_a_file_as_it_was_called(tmp_path, script, verdict):
    assert ScriptedHistory(tmp_path, script).verdict() == verdict


def test_a_trailer_may_give_a_name_that_the_file_had_only_on_the_branch(tmp_path):
    script = "main config=trunk a=1,2 | moved a=- b=1,2 | hide b=1,* Redacts:b | again b=- c=1,*"
    assert ScriptedHistory(tmp_path, script).verdict(base="main") == "redacted c @hide"


@script_cases(
    ("a loss far down the trunk", "root config=trunk a=1 | edit a=2 | more | main", "rewritten a @edit"),
    (
        "a merge of two first sessions",
        "root config=trunk log=title | one log=title,#1 | two < root log=title,#2"
        "| main < one two log=title,#2,#1",
        "",
    ),
    (
        "with no trunk, a merge does not speak for its branch",
        "root a=1 | edit a=2 | merge < root edit a=2",
        "rewritten a @edit",
    ),
)
def test_the_walk_along_a_trunk(tmp_path, script, verdict):
    assert ScriptedHistory(tmp_path, script).verdict() == verdict


@pytest.mark.parametrize("trunk", ["root config=loose-trunk | main config=trunk a=1", "main config=- a=1"])
def test_a_branch_is_checked_by_the_config_where_it_forked_or_else_by_the_first(tmp_path, trunk):
    assert ScriptedHistory(tmp_path, f"{trunk} | side config=trunk a=2").verdict() == "rewritten a @side"


def test_only_a_squash_may_stage_a_session_between_the_trunks(tmp_path):
    history = ScriptedHistory(tmp_path, "main config=trunk log=#1,#3 | staged log=#1,#2,#3")
    assert history.verdict(staged=True) == "rewritten log"
    (tmp_path / ".git/SQUASH_MSG").touch()
    assert history.verdict(staged=True) == ""
