"""Adding, claiming, approving and closing."""

import subprocess
import sys

import pytest

from repo import WHY


def test_a_task_from_adding_to_saving_in_a_domain_without_the_kind(tasks):
    added = tasks.task("add", "Count the plums", "--verify", "make count")
    assert "open already" in tasks.refusal("task", "add", "count the  plums")
    assert tasks.task("claim", "--agent", "scribe")["id"] == added["id"]
    assert "by scribe" in tasks.cli("task", "list").stdout
    for action in ("claim", "close", "release"):
        output = tasks.refusal("task", action, "plums", "--agent", "clerk")
        assert "scribe claimed" in output and ("--agent scribe" in output) == (action != "claim")
    assert "scribe claimed" in tasks.refusal("task", "claim", "plums", "--agent", "scribe")
    assert tasks.task("release", "plums", "--force")["status"] == "open"
    assert tasks.task("close", added["id"])["status"] == "done"
    assert (
        tasks.read("tasks.md")
        == "# Tasks\n\n## Open\n\n## Done\n\n- [x] Count the plums\n  - Verify: `make count`\n"
    )
    assert [commit["paths"] for commit in tasks.save()["commits"]] == [["tasks.md", "session-log.md"]]


def test_the_kind_says_where_the_file_is(tasks):
    tasks.write({"threadbook.yml": "extends: engineering\nkinds: {tasks: {glob: work/todo.md}}\n"})
    tasks.write({"work/TODO.md": "- [ ] Mow\n"})
    assert tasks.task("add", "Sow")["path"] == "work/TODO.md"


def test_bad_input_changes_nothing(tasks):
    assert "empty" in tasks.refusal("task", "add", " ")
    assert "one line" in tasks.refusal("task", "add", "Mow", "--verify", "a\nb")
    assert "no task is free" in tasks.refusal("task", "claim")
    assert "no back end" in tasks.refusal("task", "run")
    tasks.write({"tasks.md": "- [ ] Mow\n  - Verify: `a` or `b`\n"})
    assert "tasks.md:1" in tasks.refusal("task", "approve", "mow")
    assert tasks.task("approve", "mow", "--verify", "a")["verify"] == "a"
    next(tasks.path.glob(".git/threadbook/tasks/*/register.json")).write_text("[]")
    assert "is damaged" in tasks.refusal("task", "list")


@pytest.mark.slow
def test_of_processes_in_two_worktrees_one_gets_the_task(tasks):
    tasks.write({"tasks.md": "## Open\n\n- [ ] Mow\n"})
    tasks.commit("List what the orchard needs" + WHY)
    other = tasks.worktree()
    # Each has done its imports and waits for the same signal, so that they really collide.
    code = (
        "import sys, threadbook.extras.tasks.cli, threadbook.extras.tasks.manager;"
        "from threadbook.cli.main import run;"
        "print(flush=True); sys.stdin.read(); sys.exit(run(['task', 'claim', 'mow']))"
    )
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    racers = [
        subprocess.Popen([sys.executable, "-c", code], cwd=checkout.path, **pipes)
        for checkout in (tasks, other) * 2
    ]
    for racer in racers:
        racer.stdout.readline()
    for racer in racers:
        racer.stdin.close()
    assert sorted(b"Sample claimed" in racer.stderr.read() for racer in racers) == [False, True, True, True]
    assert sorted(racer.wait() for racer in racers) == [0, 2, 2, 2]
    other.task("close", "mow")
    assert tasks.statuses() == {"Mow": "done-elsewhere"}
    assert "Sample closed" in tasks.refusal("task", "claim", "mow")


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        ("test -f", "test -d", "edited"),
        ("txt`\n", "txt`\n  - And sell them\n", "edited"),
        ("the plums", "the plums <!-- and sell them -->", "edited"),
        ("the plums", "the pears", "open"),
    ],
)
def test_an_edit_ends_the_approval(tasks, old, new, status):
    tasks.approved(commit=False)
    tasks.edit("tasks.md", old, new)
    assert list(tasks.statuses().values()) == [status]
    assert (tasks.run_tasks()["outcome"], tasks.calls) == ("idle", 0)


def test_an_approval_reaches_no_other_branch_worktree_or_clone(tasks):
    tasks.approved()
    assert tasks.git("status", "--porcelain") == ""
    tasks.git("clone", "-q", ".", "../clone")
    for elsewhere in (tasks.worktree(), type(tasks)(tasks.path.parent / "clone")):
        assert elsewhere.run_tasks()["outcome"] == "idle"
    tasks.git("switch", "-qc", "a-pull-request")
    assert tasks.run_tasks()["outcome"] == "idle"
    tasks.git("switch", "-q", "main")
    assert tasks.statuses() == {"Count the plums": "approved"}
    tasks.task("claim", "plums")
    assert (tasks.run_tasks()["outcome"], tasks.calls) == ("idle", 0)


def test_an_agent_cannot_approve(tasks, monkeypatch):
    tasks.write({"tasks.md": "- [ ] Mow\n  - Approved: yes\n"})
    monkeypatch.setenv("THREADBOOK_AGENT", "scribe")
    assert "only a person" in tasks.refusal("task", "approve", "mow")
    assert tasks.statuses() == {"Mow": "open"}


def test_run_offers_only_the_back_ends_that_it_takes(tasks, monkeypatch):
    for usual in ("", "ollama", "openai", "sh"):
        monkeypatch.setenv("THREADBOOK_BACKEND", usual)
        assert "one of claude, codex, gemini, or --client" in tasks.refusal("task", "run")
