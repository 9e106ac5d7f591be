"""Losses through histories of several steps: what ends one, and what must not."""

import pytest

from rule_helpers import CONFIG
from runner import run_uncached
from threadbook.checks.engine import findings_of, open_context
from threadbook.git.timeline import Scope
from threadbook.git.workspace import Workspace

RULES = ("history-rewritten", "history-removed", "history-restored", "history-redacted")
A, B, C, LOG = "raw/a.md", "raw/b.md", "raw/c.md", "session-log.md"
TEXT, EDITED, HIDDEN = "rain\nby Ada\n", "hail\nby Ada\n", "rain\nby [REDACTED:name]\n"
SESSIONS = "# Log\n\n## One\n\nby Ada\n\n## Three\n\nPicked.\n"
JOINED = SESSIONS.replace("## Three", "## Two\n\nPruned.\n\n## Three")
UNGUARDED = {CONFIG: "kinds: {raw: {category: mutable}}\n"}


@pytest.fixture
def repo(repo):
    repo.write({CONFIG: ""})
    return repo


def verdict(repo, **scope):
    with Workspace(repo.path) as workspace:
        found = findings_of(open_context(workspace, Scope(**scope)), RULES)
    return [f"{finding.rule.removeprefix('history-')} {finding.path}" for finding in found]


def play(repo, steps):
    """A step is the files of a commit (None deletes one), with the path of its trailer under `Redacts`."""
    for step in steps:
        files = {path: text for path, text in step.items() if path != "Redacts"}
        trailer = f"\n\nRedacts: {step['Redacts']}" if "Redacts" in step else ""
        repo.commit_files(files, "Walk the rows" + trailer)


# By title: the commits, and the findings.
HISTORIES = {
    "a deleted draft does not take the place of a renamed file": (
        [{A: "rain\n", "drafts/a.md": TEXT}, {A: None, "drafts/a.md": None, B: TEXT}],
        [],
    ),
    "a loss stays with its file when that is copied": (
        [{A: TEXT}, {A: EDITED}, {A: EDITED + "fog\n", B: EDITED + "fog\n"}, {A: TEXT + "fog\n"}],
        [f"restored {A}"],
    ),
    "a loss follows a rename": ([{A: TEXT}, {A: EDITED}, {A: None, B: EDITED}, {B: TEXT}], [f"restored {A}"]),
    "a rename that restores": ([{A: TEXT}, {A: EDITED}, {A: None, B: TEXT}], [f"restored {A}"]),
    "a rename that redacts may name the old path": ([{A: TEXT}, {A: None, B: HIDDEN, "Redacts": A}], []),
    "or the new one": ([{A: TEXT}, {A: None, B: HIDDEN, "Redacts": B}], []),
    "a rename that takes a name pays off that name's loss": (
        [{A: TEXT, B: TEXT}, {A: None}, {B: None, A: TEXT}],
        [f"restored {A}"],
    ),
    "a rename that takes a name does not drop its own loss": (
        [{A: "fog\n", B: TEXT}, {A: None, B: EDITED}, {B: None, A: EDITED}],
        [f"rewritten {B}", f"removed {A}"],
    ),
    "nor does a restore of that name": (
        [{A: "fog\n", B: TEXT}, {A: None, B: EDITED}, {B: None, A: EDITED}, {A: "fog\n" + EDITED}],
        [f"rewritten {B}", f"restored {A}"],
    ),
    "an empty file that goes does not take the place of one that is back": (
        [{A: TEXT, B: ""}, {A: None}, {B: None, C: TEXT}],
        [f"restored {A}"],
    ),
    "another new file is no restore": ([{A: TEXT}, {A: None}, {B: EDITED}], [f"removed {A}"]),
    "one file does not bring back two": (
        [{A: TEXT, B: TEXT}, {A: None, B: None}, {C: TEXT}],
        [f"removed {B}", f"restored {A}"],
    ),
    "a copy does not restore a file that is there and empty": (
        [{A: TEXT}, {A: ""}, {B: TEXT}],
        [f"rewritten {A}"],
    ),
    "a file that was emptied and deleted is back under a new name": (
        [{A: TEXT}, {A: ""}, {A: None}, {B: TEXT}],
        [f"restored {A}"],
    ),
    "a new name owes all that the old one gained": (
        [{A: TEXT}, {A: None}, {A: "fog\n"}, {A: "fog\ndew\n"}, {B: TEXT + "fog\n"}],
        [f"removed {A}"],
    ),
    "a raw file is back as the log": ([{A: SESSIONS}, {A: None}, {LOG: SESSIONS}], [f"restored {A}"]),
    "a cut is restored line by line": (
        [{A: "a\nb\nc\n"}, {A: "a\n"}, {A: "a\nb\n"}, {A: "a\nb\nc\n"}],
        [f"restored {A}"],
    ),
    "half a restore is completed line by line": (
        [{A: "a\n"}, {A: "x\n"}, {A: "x\nb\nc\n"}, {A: "a\n"}, {A: "a\nb\n"}, {A: "a\nb\nc\n"}],
        [f"restored {A}"],
    ),
    "a restore need not undo a later redaction": (
        [{A: TEXT}, {A: EDITED}, {A: HIDDEN.replace("rain", "hail"), "Redacts": A}, {A: HIDDEN}],
        [f"restored {A}"],
    ),
    "a late trailer ends a restore that redacted": (
        [{A: TEXT}, {A: EDITED}, {A: HIDDEN}, {"Redacts": A}],
        [f"restored {A}"],
    ),
    "a late trailer counts while the file grows": (
        [{A: TEXT}, {A: HIDDEN}, {A: HIDDEN + "fog\n", "Redacts": A}],
        [],
    ),
    "a loss outlasts the file's protection, and later edits are free": (
        [{A: TEXT}, {A: EDITED}, UNGUARDED, {A: "fog\n"}],
        [f"rewritten {A}"],
    ),
    "the parent's config says which file is the log": (
        [{LOG: SESSIONS}, {CONFIG: "kinds: {log: {glob: log.md}}\n", LOG: SESSIONS.replace("\n\n", "\n")}],
        [],
    ),
}


@pytest.mark.parametrize("title", HISTORIES)
def test_a_history(repo, title):
    steps, expected = HISTORIES[title]
    play(repo, steps)
    assert verdict(repo) == expected


@pytest.mark.parametrize("meanwhile", [[], [UNGUARDED]])
def test_a_restore_that_redacts_is_shown_as_both(repo, meanwhile):
    play(repo, [{A: TEXT}, {A: EDITED}, *meanwhile])
    repo.write({A: HIDDEN})
    assert verdict(repo) == [f"restored {A}", f"redacted {A}"]


def test_a_log_that_was_edited_and_then_filed_away_can_be_fixed(repo):
    edited = SESSIONS.replace("Ada", "Bo") + "\nDone.\n"
    play(repo, [{LOG: SESSIONS}, {LOG: SESSIONS.replace("Ada", "Bo")}, {LOG: edited}, {LOG: None, A: edited}])
    run_uncached(repo.path, "check", "--fix")
    assert repo.read(LOG).split() == [*SESSIONS.split(), "Done."]
    assert repo.read(A) == edited
    assert verdict(repo) == [f"restored {LOG}"]


def test_a_file_that_became_a_link_is_back_under_a_new_name(repo):
    play(repo, [{A: TEXT}])
    repo.write({A: None})
    (repo.path / A).symlink_to("b.md")
    play(repo, [{}, {B: TEXT}])
    assert verdict(repo) == [f"restored {A}"]


def test_a_restore_of_what_the_base_had_lost_is_no_loss(repo):
    play(repo, [{A: TEXT}, {A: EDITED}, {A: TEXT}])
    assert verdict(repo, base="HEAD~") == [f"restored {A}"]


def test_a_merge_that_changes_nothing_carries_a_loss(repo):
    play(repo, [{A: TEXT}, {B: "fog\n"}, {B: None}])
    merge = repo.git("commit-tree", "-m", "Join", "-p", "HEAD~2", "-p", "HEAD", "HEAD^{tree}")
    repo.git("reset", merge)
    assert verdict(repo) == [f"removed {B}"]


def test_a_merge_that_changes_nothing_of_one_parent_must_keep_the_other(repo):
    play(repo, [{A: TEXT}, {A: TEXT + "fog\n"}])
    merge = repo.git("commit-tree", "-m", "Join", "-p", "HEAD~", "-p", "HEAD", "HEAD~^{tree}")
    repo.git("reset", "--hard", merge)
    assert verdict(repo) == [f"rewritten {A}"]


def test_a_trailer_does_not_excuse_deleting_what_a_merge_redacted(repo):
    first = repo.commit_files({A: "by Ada\n"})
    second = repo.commit_files({A: "fog\n"})
    other = repo.git("commit-tree", "-m", "Start elsewhere", second + "^{tree}")
    repo.commit_files({A: "by [REDACTED:name]\nfog\n"})
    repo.git("reset", repo.git("commit-tree", "-m", "Join", "-p", first, "-p", other, "HEAD^{tree}"))
    play(repo, [{A: None}, {"Redacts": A}])
    assert verdict(repo) == [f"rewritten {A}", f"removed {A}"]


@pytest.mark.parametrize("name", ["Ada", "[REDACTED:name]"])
def test_on_a_trunk_only_the_log_may_gain_sessions_between_its_own(repo, name):
    joined = JOINED.replace("Ada", name)
    start = {CONFIG: "history: {trunk: main}\n", A: SESSIONS, LOG: SESSIONS}
    play(repo, [start, {A: joined, LOG: joined} | ({} if name == "Ada" else {"Redacts": f"{A}, {LOG}"})])
    assert verdict(repo) == [f"rewritten {A}"]
