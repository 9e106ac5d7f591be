"""Redacted lines that came back, and lines that only look as if they did."""

import pytest

from fake_secrets import fake
from repo import WHY
from rule_helpers import CONFIG, check_repo, messages_of, spy
from threadbook.checks.append_only import undone_redactions
from threadbook.checks.append_only.texts import TextVersions
from threadbook.checks.engine import findings_of, open_context
from threadbook.git import objects
from threadbook.git.repository import Repository
from threadbook.git.timeline import Scope, Timeline
from threadbook.git.workspace import Workspace

RULE = "history-redacted"
A, B, C, DRAFT = "raw/a.md", "raw/b.md", "raw/c.md", "drafts/a.md"
ADA, BO, MARK, FOG = "by Ada\n", "by Bo\n", "by [REDACTED:name]\n", "fog\n"
HALF, WHOLE = "[REDACTED:name] met Bo at noon\n", "[REDACTED:name] met [REDACTED:name] at noon\n"


@pytest.fixture
def repo(repo):
    repo.write({CONFIG: ""})
    return repo


def named(*paths):
    return f"Hide the name{WHY}\n\nRedacts: {', '.join(paths)}"


def play(repo, steps):
    """A step is the files of a commit, or those and the paths of its trailer."""
    return [
        repo.commit_files(step) if isinstance(step, dict) else repo.commit_files(step[0], named(*step[1:]))
        for step in steps
    ]


def back(repo, **scope):
    return [
        f"{finding.path}:{finding.line}"
        for finding in check_repo(repo, RULE, **scope)
        if "came back" in finding.message
    ]


REDACTED = [{A: ADA}, ({A: MARK}, A)]
RETURNED = [*REDACTED, {A: MARK + ADA}]

# By title: the commits, and where a line is back.
HISTORIES = {
    "one of two redacted files is renamed": (
        [{A: ADA, B: BO}, ({A: MARK, B: MARK}, A, B), {A: None, C: MARK + ADA}],
        [f"{C}:2"],
    ),
    "only protected texts are looked at": (
        [*REDACTED, {A: None, B: MARK, DRAFT: MARK + ADA, C: "\0\n" + MARK + ADA}],
        [],
    ),
    "the marker must be that line's": ([*REDACTED, {A: None, B: MARK, C: HALF + ADA}], []),
    "a line with a marker is not its own redacted form": (
        [{A: HALF}, ({A: WHOLE}, A), {A: None, B: WHOLE, C: HALF}],
        [],
    ),
    "a copy that was left standing": ([{A: ADA * 2}, ({A: MARK + ADA}, A)], []),
    "the last redaction says how many may stand": (
        [{A: ADA * 2}, ({A: MARK + ADA}, A), ({A: MARK * 2}, A), {A: MARK * 2 + ADA}],
        [f"{A}:3"],
    ),
    "a trailer for another file": ([{A: ADA, B: BO}, ({A: ADA + MARK, B: MARK}, B)], []),
    "a cut is no redaction": ([{A: FOG + ADA}, ({A: FOG}, A), {A: FOG + ADA + MARK}], []),
    "a rebased redaction of a line that no file had": ([{A: FOG}, ({A: FOG + MARK}, A)], []),
    "a rebased redaction after another like it": (
        [{A: ADA + MARK}, ({A: ADA + MARK * 2}, A)],
        [f"{A}:1"],
    ),
    "a rebased redaction that is made good": (
        [{A: ADA * 2}, ({A: ADA * 2 + MARK}, A), ({A: ADA + MARK * 2}, A)],
        [],
    ),
    "a rebased redaction of two copies leaves the one beside the append": (
        [{A: ADA + FOG + ADA + FOG}, ({A: MARK + FOG + ADA + FOG + MARK}, A)],
        [f"{A}:3"],
    ),
}


@pytest.mark.parametrize("title", HISTORIES)
def test_a_history(repo, title):
    steps, expected = HISTORIES[title]
    play(repo, steps)
    assert back(repo) == expected


def test_a_merge_with_a_trailer_does_not_redact_what_it_brings(repo):
    play(repo, [{A: ADA}, {A: ADA + MARK}])
    repo.git("reset", repo.git("commit-tree", "-m", named(A), "-p", "HEAD~", "-p", "HEAD", "HEAD^{tree}"))
    assert back(repo) == []


@pytest.mark.parametrize(
    ("steps", "staged", "message", "expected"),
    [
        ([], MARK + ADA, None, []),
        ([{A: ADA}], ADA + MARK, named(A), [f"{A}:1"]),
        (RETURNED, MARK + ADA + HALF, None, []),
        ([{DRAFT: ADA}, ({DRAFT: MARK}, DRAFT)], MARK + ADA, None, []),
    ],
    ids=["the first commit", "a rebase that goes on", "neither form is new", "a draft was redacted"],
)
def test_a_staged_change(repo, steps, staged, message, expected):
    play(repo, steps)
    repo.stage({A: staged})
    assert back(repo, staged=True, message=message) == expected


def test_several_lines_are_one_finding_at_the_first(repo):
    line, workspace = "Ada met Bo at noon\n", "Ada met Bo at [REDACTED:time of day]\n"
    play(repo, [{A: ADA + line}, ({A: MARK + HALF}, A), {A: MARK + HALF + workspace + line + ADA}])
    [finding] = check_repo(repo, RULE)
    assert messages_of([finding]) == ["redacted text came back, beside its redacted form (in 2 lines)"]
    assert (finding.line, finding.quotes) == (4, ())
    assert "check --fix" in finding.hint


def test_only_the_line_with_a_credential_is_left_to_the_rule_for_those(repo):
    key = f"with {fake('github')}\n"
    marks = MARK * 2 + "with [REDACTED:token]\n"
    play(repo, [{A: ADA + BO + key}, ({A: marks}, A), {A: marks + ADA + key + BO}])
    [finding] = check_repo(repo, RULE)
    assert finding.line == 4
    assert finding.message.endswith("(in 2 lines)")


def test_the_commits_that_redacted_are_read_again_by_the_next_check(repo):
    commits = play(repo, [*RETURNED, {}])
    with Workspace(repo.path) as workspace, spy(Timeline, "message") as messages:
        context = open_context(workspace, Scope())
        findings_of(context, [RULE])
    assert context.uncacheable_commits - {None} == {commits[1]}
    assert commits[3] not in [call.args[1] for call in messages.call_args_list]
    assert context.append_only.undone_redactions.lines_by_path == {A: [(2, len(MARK), MARK.strip().encode())]}


def test_messages_are_asked_for_in_batches(repo, monkeypatch):
    commits = play(repo, [{A: FOG * times} for times in range(1, 5)])
    monkeypatch.setattr(objects, "_BATCH", 2)
    with spy(objects.Objects, "_send") as requests:
        check_repo(repo, RULE)
    assert commits[1:3] in [call.args[2] for call in requests.call_args_list]


def test_a_staged_change_with_no_marker_in_a_protected_text_needs_no_history(repo):
    play(repo, REDACTED)
    repo.stage({B: ADA, DRAFT: MARK + ADA})
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},raw/module")
    with spy(TextVersions, "lines") as lines, spy(Repository, "run") as runs:
        assert back(repo, staged=True) == []
    assert not lines.called
    assert not any("--grep=redacts" in call.args for call in runs.call_args_list)


def test_many_lines_are_not_compared_each_with_each(repo, monkeypatch):
    play(repo, REDACTED)
    repo.stage({A: MARK + FOG * 5 + ADA})
    monkeypatch.setattr(undone_redactions, "_MAX_LINE_PAIRS", 2)
    with spy(undone_redactions, "is_redaction") as compared:
        assert back(repo, staged=True) == [f"{A}:7"]
    assert compared.call_count == 1
