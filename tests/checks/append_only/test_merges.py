"""What a merge must keep of its parents (5.3). See tests/support/scripted_history.py."""

from rule_helpers import spy
from scripted_history import ScriptedHistory, script_cases
from threadbook.checks.append_only.texts import TextVersions
from threadbook.git.repository import Repository

APPENDS = "root a=1 | one a=1,2 | two < root a=1,3"
CLASH = "root | one a=1 | two < root a=2"


@script_cases(
    ("both sides' lines are kept", f"{APPENDS} | merge < one two a=- b=1,3,2", ""),
    ("a line is lost", "root a=1,2 | side | merge < root side a=- b=1,3", "removed a @merge"),
    ("two files of one text", "root a=1 b=1 | side | merge < root side a=- b=- c=1 d=1", ""),
    (
        "a draft of the same text goes too",
        "root a=1 drafts/a.md=1 | side | merge < root side a=- drafts/a.md=- b=1",
        "",
    ),
    (
        "an earlier loss moves along",
        "root a=1,2 | cut a=1 | side | merge < cut side a=- b=1 | back b=1,2",
        "restored a @cut",
    ),
    (
        "an earlier loss is not ended",
        "root a=1,2 | cut a=1 | side | merge < cut side a=- b=1",
        "rewritten a @cut",
    ),
    (
        "an emptied file moves",
        "root a=1 | cut a= | side | merge < cut side a=- b= | back b=1",
        "restored a @cut",
    ),
    (
        "other text is not the emptied file",
        "root a=1 | cut a= | side | merge < cut side a=- b=5 | back a=1",
        "restored a @cut",
    ),
    (
        "to a name that the parents did not protect",
        "root config=loose e=1,2 | side | merge < root side config=plain e=- a=1,*",
        "rewritten a @merge",
    ),
)
def test_a_merge_that_renames(tmp_path, script, verdict):
    assert ScriptedHistory(tmp_path, script).verdict() == verdict


def test_a_merge_may_rename_and_redact(tmp_path):
    history = ScriptedHistory(tmp_path, "root a=1,2 | side | merge < root side a=- b=*,2 Redacts:b")
    assert history.verdict(base="root") == "redacted b @merge"


@script_cases(
    ("beside a third parent", f"{CLASH} | three < root | merge < one two three b=2", ""),
    ("one is moved and the other dropped", f"{CLASH} | merge < one two a=- b=1", "removed a @merge"),
    ("no other parent has the name", "root | one a=1 | merge < one root a=2 b=1", "rewritten a @merge"),
    ("no parent had the new text", "root a=1 | side | merge < root side a=2 b=1", "rewritten a @merge"),
    (
        "a copy of a file that is still there",
        "root | one a=1,2 | two < root a=1,3,4 | merge < one two a=1,2,3,4 b=1,4,3",
        "",
    ),
    (
        "sessions must stay in the log",
        "root log=#1 | one log=#1,#2 | two < root log=#1,#3 | merge < one two a=#1,#3",
        "rewritten log @merge",
    ),
)
def test_a_file_gives_up_its_name_only_to_another_parents(tmp_path, script, verdict):
    assert ScriptedHistory(tmp_path, script).verdict() == verdict


@script_cases(
    (
        "it was a log to the parents",
        "root config=diary a=1,,2 | side | merge < root side config=plain a=1,2",
        "",
    ),
    ("one parent did not protect it", "root a=1 | side config=loose a=1,2 | merge < root side a=1,3", ""),
)
def test_the_parents_configs_apply_to_a_merge(tmp_path, script, verdict):
    assert ScriptedHistory(tmp_path, script).verdict() == verdict


@script_cases(
    ("a trailer excuses no cut", f"{APPENDS} | merge < one two Redacts:a", "rewritten a @merge"),
    ("a file of one side keeps its order", "root | one a=1,2 | merge < one root a=2,1", "rewritten a @merge"),
    (
        "what one side deleted need not lead",
        "root a=1 | drop a=- | grow < root a=1,2 | merge < drop grow a=2",
        "removed a @drop",
    ),
    ("two files of one name", f"{CLASH} | merge < one two a=-", "removed a @merge"),
)
def test_what_a_merge_must_keep(tmp_path, script, verdict):
    assert ScriptedHistory(tmp_path, script).verdict() == verdict


def test_the_shared_lines_must_lead_even_where_each_side_cut_one(tmp_path):
    history = ScriptedHistory(tmp_path, "root a=1,2,3 | one a=1,2 | two < root a=1,3 | merge < one two a=0,1")
    assert "rewritten a @merge" in history.verdict()


def test_a_file_that_only_grew_in_a_merge_is_not_split_into_lines(tmp_path):
    history = ScriptedHistory(tmp_path, "root log=#1 | side log=#1,#2 | merge < root side log=#1,#2")
    with spy(TextVersions, "lines") as lines:
        assert history.verdict() == ""
    assert not lines.called


def test_a_merge_that_keeps_all_lines_costs_no_process(tmp_path):
    history = ScriptedHistory(tmp_path, f"{APPENDS} | merge < one two a=1,3,2")
    with spy(Repository, "merge_bases") as asked:
        assert history.verdict() == ""
    assert not asked.called
