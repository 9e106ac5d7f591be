"""From a CI host's event to the commits that are checked. tests/template/ci/ runs the jobs themselves."""

import json

import pytest

from repo import WHY, Repo
from threadbook.base.errors import ThreadbookError
from threadbook.git.ci_event import CiEvent, choose_scope, read_event
from threadbook.git.timeline import Scope
from threadbook.git.workspace import Workspace

A, B, ZEROS = "a" * 40, "b" * 40, "0" * 40
PUSH = {"ref": "refs/heads/rows", "before": A, "after": B, "repository": {"default_branch": "main"}}
REQUEST = {"base": {"ref": "main", "sha": A}, "head": {"sha": B}}
BRANCH = {"COMMIT_BRANCH": "rows", "COMMIT_BEFORE_SHA": A, "DEFAULT_BRANCH": "main"}
MERGE = {"MERGE_REQUEST_TARGET_BRANCH_NAME": "main", "MERGE_REQUEST_DIFF_BASE_SHA": A}
PUSHED, NEW = (CiEvent("push", "push", "rows", start, default="main") for start in (A, ""))
QUEUED = CiEvent("queue", "merge queue", "main", A)


def github(folder, name, data):
    (folder / "event").write_text(json.dumps(data))
    return read_event({"GITHUB_EVENT_NAME": name, "GITHUB_EVENT_PATH": str(folder / "event")})


@pytest.mark.parametrize(
    ("name", "data", "event"),
    [
        ("push", PUSH, PUSHED),
        ("push", PUSH | {"before": ZEROS}, NEW),
        ("push", PUSH | {"after": ZEROS}, CiEvent("other", "deleted branch")),
        ("push", PUSH | {"ref": "refs/tags/v1"}, CiEvent("other", "tag")),
        ("push", PUSH | {"ref": f"refs/heads/gh-readonly-queue/main/pr-7-{A}"}, QUEUED),
        ("merge_group", {"merge_group": {"base_ref": "refs/heads/main", "base_sha": A}}, QUEUED),
        ("pull_request", {"pull_request": REQUEST}, CiEvent("request", "pull request", "main", A, B)),
        ("schedule", {}, CiEvent("other", "schedule")),
    ],
)
def test_an_event_of_github(tmp_path, name, data, event):
    assert github(tmp_path, name, data) == event


@pytest.mark.parametrize(
    ("variables", "event"),
    [
        (BRANCH, PUSHED),
        (BRANCH | {"COMMIT_BEFORE_SHA": ZEROS}, NEW),
        (BRANCH | {"PIPELINE_SOURCE": "parent_pipeline"}, PUSHED),
        (
            {"COMMIT_BRANCH": "rows", "PIPELINE_SOURCE": "parent_pipeline"},
            CiEvent("other", "parent_pipeline"),
        ),
        (BRANCH | {"PIPELINE_SOURCE": "web"}, CiEvent("other", "web")),
        ({"COMMIT_TAG": "v1"}, CiEvent("other", "tag")),
        ({"PIPELINE_SOURCE": "api"}, CiEvent("other", "api")),
        (MERGE, CiEvent("request", "merge request", "main", A)),
        (MERGE | {"MERGE_REQUEST_DIFF_BASE_SHA": ""}, CiEvent("request", "merge request", "main")),
        (MERGE | {"MERGE_REQUEST_TARGET_BRANCH_SHA": B}, CiEvent("request", "merge request", "main", B)),
        (MERGE | {"MERGE_REQUEST_EVENT_TYPE": "merge_train"}, CiEvent("queue", "merge train", "main", A)),
    ],
)
def test_an_event_of_gitlab(variables, event):
    assert read_event({"GITLAB_CI": "true"} | {f"CI_{k}": v for k, v in variables.items()}) == event


def test_an_event_that_cannot_be_read_is_refused(tmp_path):
    with pytest.raises(ThreadbookError, match="this is neither"):
        read_event({})
    with pytest.raises(ThreadbookError, match="cannot read the event"):
        github(tmp_path, "push", {})
    with pytest.raises(ThreadbookError, match="`HEAD` where the id"):
        github(tmp_path, "push", PUSH | {"before": "HEAD"})
    with pytest.raises(ThreadbookError, match="`` where the id"):
        github(tmp_path, "merge_group", {"merge_group": {"base_ref": "main", "base_sha": ""}})


def chosen(book, kind, *fields, **named):
    with Workspace(book.path) as workspace:
        scope, line = choose_scope(CiEvent(kind, kind, *fields, **named), workspace.objects, "")
    flag = f"--before {scope.before}" if scope.before else f"--base {scope.base}"
    assert line.endswith(f"with {flag}." if scope.before or scope.base else "the whole history.")
    return line.removeprefix("Event: ").partition(".")[0], scope


def test_the_range_of_a_push(book):
    start, lost = book.git("rev-parse", "HEAD"), book.commit("Try a row" + WHY)
    book.git("reset", "start")
    head = book.commit("Walk the rows" + WHY)
    book.git("update-ref", "refs/remotes/origin/main", start)

    def push(branch, before=""):
        return chosen(book, "push", branch, before, default="main")

    assert push("rows", start) == ("push", Scope(before=start, branch_at=("rows", head)))
    assert push("rows", lost) == ("forced push", Scope(before=lost, branch_at=("rows", head)))
    assert push("rows") == ("new branch", Scope(base=start))
    assert push("main") == ("first push", Scope(branch_at=("main", head)))
    with pytest.raises(ThreadbookError, match=r"cannot fetch, so lost text would not be seen\n"):
        push("rows", A)

    book.write({"threadbook.yml": "history: {trunk: next}\n"})
    head = book.commit("Review in pull requests" + WHY)
    book.git("update-ref", "refs/remotes/origin/main", head)
    book.git("update-ref", "refs/remotes/origin/next", start)
    assert push("rows", lost) == ("push beside the trunk next", Scope(base=start))
    assert push("next") == ("first push", Scope(branch_at=("next", head)))
    book.git("update-ref", "-d", "refs/remotes/origin/next")
    assert push("rows") == ("new branch", Scope(base=head))


def test_a_commit_is_fetched_only_for_a_push_whose_old_tip_the_clone_lacks(book, tmp_path):
    start = book.head
    book.git("clone", "--template=", ".", "../host")
    lost = Repo(tmp_path / "host").commit("Try a row" + WHY)
    book.git("remote", "add", "origin", "../host")
    assert chosen(book, "push", "main", start)[1].before == start
    for kind, base in (("request", ""), ("request", lost), ("queue", lost)):
        with pytest.raises(ThreadbookError, match=f"lacks {base or 'refs/remotes/origin/main'}, which"):
            chosen(book, kind, "main", base)
    assert not (book.path / ".git/FETCH_HEAD").exists()
    assert chosen(book, "push", "main", lost)[1].before == lost


def test_the_range_of_a_request_or_a_queue(book):
    start, newer = book.git("rev-parse", "HEAD"), book.commit("Mow the grass" + WHY)
    book.git("update-ref", "refs/remotes/origin/main", newer)
    book.git("switch", "-c", "rows", "start")
    proposed = book.commit("Walk the rows" + WHY)
    assert chosen(book, "request", "main", start, proposed)[1] == Scope(base=start, branch_at=("main", start))
    assert chosen(book, "request", "main", newer, proposed)[1].base == newer
    assert chosen(book, "request", "main", start)[1].base == start
    assert chosen(book, "request", "main")[1] == Scope(base=newer, branch_at=("main", newer))
    assert chosen(book, "queue", "main", start)[1] == Scope(base=start, branch_at=("main", proposed))
    assert chosen(book, "other")[1] == Scope()

    book.git("switch", "main")
    with pytest.raises(ThreadbookError, match="does not hold the pull request"):
        chosen(book, "request", "main", start, proposed)
    book.git("merge", "rows")
    assert chosen(book, "request", "main", start, proposed)[1].base == newer


def test_a_checkout_without_its_history_is_refused(repo):
    with pytest.raises(ThreadbookError, match="found no commit"):
        repo.write({"threadbook.yml": ""})
        chosen(repo, "other")
    repo.write({".git/shallow": repo.commit("Start the book" + WHY) + "\n"})
    with pytest.raises(ThreadbookError, match="is shallow"):
        chosen(repo, "other")
