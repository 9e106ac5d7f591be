"""Which events a check shows, and the commits that it names. See tests/support/scripted_history.py."""

from rule_helpers import spy
from scripted_history import ScriptedHistory, script_cases
from threadbook.git.timeline import Timeline

MAIN = "main config=trunk a=1,2"
BEHIND = "root config=trunk a=1,2 | main a=1,2,3"
LOGS = "root config=trunk log=#1,n2,#3 | main log=#1,n2,#3,4"


@script_cases(
    ("a restore", "root a=1 | drop a=- | base a=1 | edit a=2", "rewritten a @edit"),
    ("a redaction", "root a=1,2 | base a=1,* Redacts:a | edit a=x,*", "rewritten a @edit"),
)
def test_what_happened_before_the_base_is_not_shown(tmp_path, script, verdict):
    assert ScriptedHistory(tmp_path, script).verdict(base="base") == verdict


def test_older_commits_are_not_read_unless_text_is_lost(tmp_path):
    history = ScriptedHistory(tmp_path, "root a=1 | base a=1,2 | more a=1,2,3")
    with spy(Timeline, "read") as read:
        assert history.verdict(base="base") == ""
    assert not read.called


def test_a_whole_history_is_not_read_again_to_tell_a_restore_from_a_new_entry(tmp_path):
    history = ScriptedHistory(tmp_path, "root e=1 state=1 | drop e=- | back e=1 state=2")
    with spy(Timeline, "read") as read:
        assert history.verdict(["commit-mixed"]) == ""
    assert not read.called


@script_cases(
    ("the trunk lost it", "root config=trunk e=1 state=1 | main e=- | back e=1 state=2", ""),
    ("the branch lost it", "main config=trunk e=1 state=1 | drop e=- | back e=1 state=2", ""),
    ("nobody lost it", "main config=trunk state=1 | add e=1 state=2", "commit-mixed e @add"),
)
def test_an_entry_that_a_branch_restores_is_no_new_work(tmp_path, script, verdict):
    assert ScriptedHistory(tmp_path, script).verdict(["commit-mixed"]) == verdict


@script_cases(
    ("a cut beside a new file", f"{MAIN} | cut a=1 b=5 | back a=1,2", "restored a @cut"),
    ("a rename and back", f"{MAIN} | moved a=- b=1,2 | back b=- a=1,2", ""),
    (
        "a merge that puts a session between",
        "root config=trunk log=#1 | main log=#1,#2 | side < root log=#1,#3 | merge < main side log=#1,#3,#2",
        "",
    ),
    (
        "a rename onto a deleted file",
        "main config=trunk a=1 b=1 | drop b=- | moved a=- b=1 | back a=1",
        "restored b @drop",
    ),
)
def test_a_loss_that_a_branch_undid(tmp_path, script, verdict):
    assert ScriptedHistory(tmp_path, script).verdict() == verdict


@script_cases(
    ("the trunk's own", "root config=trunk a=1 | main a=2 | side", "rewritten a @main"),
    ("a deletion, then other text", f"{MAIN} | drop a=- | anew a=5", "rewritten a @drop"),
    ("a cut after a redacting rename", f"{MAIN} | moved a=- b=*,2 Redacts:a | cut b=*", "removed a @cut"),
    ("a later merge leaves it alone", f"{MAIN} | edit a=x,2 | side | merge < edit side", "rewritten a @edit"),
    (
        "a later merge appends",
        f"{MAIN} | edit a=x,2 | side a=x,2,3 | merge < edit side a=x,2,3",
        "rewritten a @edit",
    ),
    (
        "another branch appends",
        f"{MAIN} | edit a=x,2 | side < main a=1,2,3 | merge < edit side a=x,2,3",
        "rewritten a @edit",
    ),
    ("a copy is cut later", f"{MAIN} | edit a=x,2 | copy b=1,2 | trim b=1", "rewritten a @edit"),
    ("a rename of what a cut left", f"{MAIN} | cut a=1 | moved a=- b=1", "removed a @moved"),
)
def test_a_loss_on_a_branch_is_charged_to_the_commit_that_made_it(tmp_path, script, verdict):
    assert ScriptedHistory(tmp_path, script).verdict() == verdict


@script_cases(
    ("it drops the trunk's line too", f"{BEHIND} | side < root a=x,2 | merge < side main", "@merge"),
    (
        "it only redacts the trunk's line",
        f"{BEHIND} | side < root a=x,2 | merge < side main a=x,2,* Redacts:a",
        "@side",
    ),
    ("the branch gave no trailer", f"{BEHIND} | side < root a=*,2 | merge < side main a=*,2,3", "@side"),
    ("the merge gives no trailer", f"{BEHIND} | side < root | merge < side main a=1,2,*", "@merge"),
    (
        "it puts a line first, after a redaction",
        f"{BEHIND} | side < root a=*,2,4 Redacts:a | merge < side main a=*,2,4,3",
        "@merge",
    ),
    (
        "the histories are unrelated",
        f"{MAIN} | side < config=trunk a=5 | merge < side main a=5,1,2",
        "@merge",
    ),
    (
        "it puts a line first, after a session that was put between",
        f"{LOGS} | side < root log=#0,#1,n*,#3,5 Redacts:log | merge < side main log=#0,#1,n*,#3,5,4",
        "@merge",
    ),
    (
        "the branch edited the log",
        f"{LOGS} | side < root log=#1,x,#3 | merge < side main log=#1,x,#3,4",
        "@side",
    ),
    (
        "the branch put a block into a file that is no log",
        "root config=trunk a=#1,#3 | main a=#1,#3,4 | side < root a=#1,#2,#3| merge < side main a=#1,#2,#3,4",
        "@side",
    ),
)
def test_a_merge_of_the_trunk_answers_only_for_its_own_harm(tmp_path, script, verdict):
    rule, _, commit = ScriptedHistory(tmp_path, script).verdict().split()
    assert (rule, commit) == ("rewritten", verdict)


@script_cases(
    (
        "before a merge",
        f"{BEHIND} | hide < root a=*,2 Redacts:a | merge < hide main a=*,2,3",
        "redacted a @hide",
    ),
    ("before a rename", f"{MAIN} | hide a=*,2 Redacts:a | moved a=- b=*,2 c=5", "redacted b @hide"),
    ("with a rename", f"{MAIN} | hide a=- b=*,2 Redacts:a | more", "redacted b @hide"),
    ("beside a copy", f"{MAIN} | hide a=*,2 c=1,2,9 Redacts:a | moved a=- b=*,2", "redacted b @hide"),
)
def test_a_redaction_on_a_branch_names_its_commit(tmp_path, script, verdict):
    assert ScriptedHistory(tmp_path, script).verdict(base="main") == verdict


def test_a_trailer_that_a_branch_gave_for_the_trunk_is_not_pending(tmp_path):
    history = ScriptedHistory(tmp_path, "root config=trunk a=1,2 | main a=1,* | late Redacts:a | more")
    assert history.verdict() == ""
