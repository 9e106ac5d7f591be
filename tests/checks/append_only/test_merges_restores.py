"""How losses pass through merges, and what ends them (5.4). See tests/support/scripted_history.py."""

import pytest

from runner import run_uncached
from scripted_history import ScriptedHistory, script_cases, text_of
from threadbook.checks.engine import open_context
from threadbook.git.timeline import Scope
from threadbook.git.workspace import Workspace

EDIT = "root a=1,2 | edit a=x,2"
APPENDS = "root a=1 | one a=1,2 | two < root a=1,3"


@script_cases(
    (
        "the first parent never had the file",
        "root | add a=1 | drop a=- | other < root | merge < other drop",
        "removed a @drop",
    ),
    (
        "the merge gives its name to another file",
        "root a=1 b=2 | drop a=- | side | merge < drop side a=2 b=-",
        "removed a @drop",
    ),
    ("the histories are unrelated", f"{EDIT} | other < b=5 | merge < edit other b=5", "rewritten a @edit"),
    (
        "both sides append to the edited text",
        f"{EDIT} | one a=x,2,3 | two < edit a=x,2,4 | merge < one two a=x,2,5,4,3",
        "rewritten a @edit",
    ),
    (
        "both sides have undone its restore",
        f"{EDIT} | back a=1,2 | undo < edit back | side a=x,2,3 | merge < undo side a=x,2,3",
        "rewritten a @edit, rewritten a @undo",
    ),
    (
        "only a third branch has restored it",
        "root | add a=1 | drop a=- | back a=1 | other < root | merge < drop other | last < back merge a=-",
        "removed a @drop",
    ),
)
def test_a_loss_outlasts_a_merge(tmp_path, script, verdict):
    assert ScriptedHistory(tmp_path, script).verdict() == verdict


@script_cases(
    ("the merge itself", f"{EDIT} | side | merge < edit side a=1,2", "restored a @edit"),
    (
        "one side, with a redaction",
        f"{EDIT} | back a=1,* Redacts:a | other < edit | merge < other back a=1,*",
        "restored a @edit",
    ),
    (
        "one side, of two losses, while the other appends",
        f"{EDIT} | cut a=x | back a=1,* Redacts:a | other < cut a=x,3 | merge < other back a=1,*,3",
        "restored a @cut, restored a @edit",
    ),
    (
        "one side, under a new name",
        "root a=1 | drop a=- | back b=1 | other < drop | merge < other back b=1",
        "restored a @drop",
    ),
    (
        "one side, which then lost other text",
        f"{EDIT} | back a=1,* Redacts:a | cut a=1 | other < edit | merge < other cut a=1",
        "restored a @edit, rewritten a @cut",
    ),
    (
        "the merge appends what was cut",
        "root a=1,2 | cut a=1 | side | merge < cut side a=1,2",
        "restored a @cut",
    ),
)
def test_a_merge_brings_a_restore(tmp_path, script, verdict):
    assert ScriptedHistory(tmp_path, script).verdict() == verdict


def test_a_merge_may_restore_what_the_base_had_lost(tmp_path):
    history = ScriptedHistory(tmp_path, f"{EDIT} | side | merge < edit side a=1,2")
    assert history.verdict(base="edit") == "restored a @edit"


@script_cases(
    (
        "the other side's lines may come first",
        "root a=1,2 | grow a=1,2,3 | edit a=x,2,3 | other < root a=1,2,4"
        "| merge < edit other a=x,2,4,3 | back a=1,2,4,3",
        "restored a @edit",
    ),
    (
        "the order holds if the other side added none",
        "root a=1 | grow a=1,2,3 | cut a=1 | other < root | merge < cut other a=1,3 | more a=1,3,2",
        "rewritten a @cut",
    ),
    (
        "the order holds in a file that both sides added",
        "root | add a=1,2 | cut a=1 | other < root a=3 | merge < cut other a=1,3 | more a=1,3,2",
        "rewritten a @cut",
    ),
    (
        "what the other side redacted with no trailer stays hidden",
        f"{EDIT} | side < root a=1,2,n3 | hide a=1,2,n* | merge < edit hide a=x,2,n* | back a=1,2,n*",
        "restored a @edit",
    ),
    (
        "what the other side redacted after a loss stays hidden",
        f"{EDIT} | side < root a=1,2,n3,4 | cut a=1,2,n3 | hide a=1,2,n* Redacts:a"
        "| merge < edit hide a=x,2,n* | back a=1,2,n*,4",
        "restored a @cut, restored a @edit",
    ),
    (
        "a late trailer will do for the merge's redaction",
        f"{APPENDS} | merge < one two a=1,2,* | late Redacts:a",
        "",
    ),
)
def test_a_restore_after_a_merge(tmp_path, script, verdict):
    assert ScriptedHistory(tmp_path, script).verdict() == verdict


@pytest.mark.parametrize(
    "script",
    [
        f"{APPENDS} | merge < one two a=1 | back a=1,2",
        "root a=1 | one a=1,2 | two < root a=1,4 | merge < one two a=1,2,3 | back a=1,2,4",
        f"{APPENDS} | merge < one two a=0,1,2,3 | back a=1,2",
        f"{APPENDS} | merge < two one a=1,3,* | back a=1,2",
        f"{APPENDS} | merge < one two a=1,* | late Redacts:a",
        f"{EDIT} | side < root a=1,2,3 | merge < edit side | back a=1,2",
        f"{EDIT} | one a=x,2,4 | two < edit a=x,2,3 | merge < one two | back a=1,2,4",
        f"{EDIT} | one a=x,2,3 | two < edit a=x,2,4 | merge < one two a=x,2,4 | back a=1,2,4",
        f"{EDIT} | side < root a=1,2,3 | cut a=1,2 | merge < edit cut | back a=1,2",
        f"{EDIT} | back a=1,2 | side < edit a=x,2,3 | merge < back side",
        f"{EDIT} | back a=1,2 | side < edit a=x,2,3 | cut a=x,2 | merge < back cut",
        "root a=1 | add a=1,3 | one | two < add | three < root | merge < one two three a=1",
    ],
)
def test_no_loss_ends_while_line_3_is_missing(tmp_path, script):
    assert "rewritten a" in ScriptedHistory(tmp_path, script).verdict()


@pytest.mark.parametrize(
    ("script", "text"),
    [
        ("root a=1 | one a=1,2 | two < root a=1,3,4 | merge < one two a=1,4", "1,4,2,3"),
        (f"{APPENDS} | merge < one two a=->", "1,2,3"),
        ("root | one a=\ufeff1 | two < root a=2 | merge < one two a=->", "\ufeff1,2"),
        (f"{EDIT} | one a=x,2,3 | two < edit a=x,2,4 | merge < one two a=-", "1,2,3,4"),
        ("root a=1,uma | one a=1,* Redacts:a | two < root a=1,uma,3 | merge < one two a=-", "1,*,3"),
        (f"{EDIT} | side < root a=1,2,3 | merge < edit side", "1,2,3"),
    ],
)
@pytest.mark.slow
def test_fix_brings_back_the_text_of_both_sides(tmp_path, script, text):
    history = ScriptedHistory(tmp_path, script)
    run_uncached(tmp_path, "check", "--fix")
    assert (tmp_path / "raw/a.txt").read_text("utf-8") == text_of(text)
    assert all(finding.severity == "warning" for finding in history.findings())


def test_a_restore_that_a_merge_brings_is_no_new_work(tmp_path):
    ScriptedHistory(tmp_path, f"{EDIT} | back a=1,* Redacts:a | other < edit | staged < other back a=1,*")
    with Workspace(tmp_path) as workspace:
        assert open_context(workspace, Scope()).append_only.restores_file(None, "raw/a.txt")


def test_a_merge_that_leaves_an_old_loss_alone_need_not_be_read_again(tmp_path):
    history = ScriptedHistory(tmp_path, f"{EDIT} | grow a=x,2,3 | side b=5 | merge < grow side b=5")
    with Workspace(tmp_path) as workspace:
        assert open_context(workspace, Scope()).append_only.was_uneventful(history.ids["merge"])


@pytest.mark.parametrize(
    ("script", "half"),
    [
        ("root a=1,2 | cut a=2 | drop a=- | back < root a=1,2,3 | join < back cut"
         " | merge < drop join a=1,2,3", "2,3"),
        ("root a=1,2 | grow a=1,2,3 | drop a=- | side < root a=1,2,4 | join < side grow a=1,2,4,3"
         " | merge < join drop", "1,2,3"),
        ("root a=1,2 | drop a=- | new a=3 | other < root a=- | merge < other new a=3", "1,2"),
        ("root | one a=1,2 | two < root a=3 | join < two one a=3,1,2 | cut < one a=2"
         " | merge < cut join a=3,1,2 | drop a=-", "1,2"),
    ],
)  # fmt: skip
def test_an_old_version_is_no_restore_while_it_lacks_what_a_merge_brought(tmp_path, script, half):
    history = ScriptedHistory(tmp_path, f"{script} | staged a={half}")
    assert any(finding.severity == "error" for finding in history.findings())


def test_a_line_and_its_redaction_are_required_as_one(tmp_path):
    script = "root a=1,ada | edit a=x,ada | side < root a=1,* Redacts:a | merge < edit side a=x,*"
    history = ScriptedHistory(tmp_path, f"{script} | staged a=1,*")
    assert all(finding.severity == "warning" for finding in history.findings())


def test_a_marked_line_of_its_own_is_required_like_any_other(tmp_path):
    script = "root a=1,2 | drop a=- | new a=see_*_soon | other < root a=- | merge < other new a=see_*_soon"
    assert ScriptedHistory(tmp_path, f"{script} | staged a=1,2").verdict() == "rewritten a"


def test_the_lines_that_a_merge_dropped_may_come_back_in_their_place(tmp_path):
    script = "root a=1 | one a=1,2 | two < root a=1,3,4 | merge < one two a=1,4 | back a=1,2,3,4"
    assert ScriptedHistory(tmp_path, script).verdict() == "restored a @merge"


def test_a_trailer_may_name_a_path_of_any_depth(tmp_path):
    assert (
        ScriptedHistory(tmp_path, f"root a=1 | hide a=* Redacts:{'d/' * 2000}a").verdict()
        == "rewritten a @hide"
    )
