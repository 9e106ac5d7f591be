"""`task run`, with a stand-in client."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from shutil import which

import psutil
import pytest

from repo import WHY
from threadbook.extras.tasks import worktree

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a shell script")

WORK = 'echo 40 > plums.txt; echo "Plums are counted." >> state.md'
# One child leaves the session, and one drops the environment too.
SPAWN = """\
python -Sc 'import os; os.setsid(); os.execvp("sleep", ["sleep", "200"])' & echo $! >> "$OUT/pids"
env -i sleep 200 & echo $! >> "$OUT/pids"
echo $$ >> "$OUT/pids"; touch "$OUT/started"; wait"""
HOME = 'cd "$THREADBOOK_CHECKOUT"'


def eventually(condition):
    for _ in range(2400):
        if condition():
            return True
        time.sleep(0.05)
    return False


def survivors(tasks):
    found = []
    for pid in (tasks.out / "pids").read_text().split():
        with suppress(psutil.NoSuchProcess):
            found += [pid] * (psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE)
    return found


def patch(result):
    return Path(result["kept"], "edits.patch").read_text()


def test_a_turn_saves_its_own_work_and_none_of_the_users(tasks):
    tasks.task("add", "Sell the farm")
    tasks.approved(verify="test -f plums.txt && touch litter")
    tasks.append({"people/mira.md": "- A thought\n", "tasks.md": "\nA remark.\n", "mine.py": "x = 1\n"})
    tasks.git("add", "mine.py")
    tasks.client(
        WORK + "; printf '# Plums\\n\\nForty.\\n' > entries/plums.md; git add -A; git commit -qm wip\n"
        "sed -i.bak '/Sell/a\\\n- [ ] Net the plums\n' tasks.md; rm tasks.md.bak"
    )
    result = tasks.run_tasks()
    assert (result["outcome"], len(result["commits"])) == ("done", 3)
    assert tasks.git("log", "-3", "--reverse", "--format=%s", "--name-only").split("\n") == [
        *("Change the code for the task “Count the plums”", "", "plums.txt"),
        *("Add the entry “Plums”", "", "entries/plums.md"),
        *("Finish the task “Count the plums”", "", "session-log.md", "state.md", "tasks.md"),
    ]
    assert tasks.run("git", "status", "-s").stdout == "A  mine.py\n M people/mira.md\n M tasks.md\n"
    assert "A remark." in tasks.read("tasks.md") and "A remark." not in tasks.git("show", "HEAD:tasks.md")
    assert tasks.statuses() == {"Sell the farm": "open", "Net the plums": "open", "Count the plums": "done"}
    prompt = (tasks.out / "prompt").read_text()
    assert "Never edit an entry." in prompt and "- [ ] Count the plums" in prompt
    assert len(tasks.git("worktree", "list").splitlines()) == 1
    tasks.edit("tasks.md", "[x]", "[ ]")
    assert (tasks.run_tasks()["outcome"], tasks.calls) == ("idle", 1)


def test_failures_are_put_aside_then_parked_then_tried_again(tasks):
    tasks.write({".gitignore": "*.tmp\n"})
    tasks.approved()
    before = tasks.git("rev-parse", "HEAD")
    tasks.client("test ! -e half.md -a ! -e own.tmp || exit 9; echo Half done > half.md; echo Mine > own.tmp")
    results = [tasks.run_tasks(status=1) for _ in range(3)]
    assert [result["outcome"] for result in results] == ["failed", "failed", "parked"]
    assert {result["reason"] for result in results} == {"`test -f plums.txt` ended with status 1"}
    assert "ended with status 1" in (tasks.out / "prompt").read_text()
    assert (tasks.git("status", "-s"), tasks.git("rev-parse", "HEAD")) == ("", before)
    idle = tasks.run_tasks()
    assert (idle["outcome"], tasks.calls) == ("idle", 3)
    assert "“Count the plums” is parked" in idle["reason"] and "task approve" in idle["reason"]
    assert Path(results[0]["kept"], ".ignored/own.tmp").read_text() == "Mine\n"
    tasks.git("apply", Path(results[0]["kept"], "edits.patch"))
    assert tasks.read("half.md") == "Half done\n"
    assert tasks.task("approve", "plums")["status"] == "approved"


@pytest.mark.parametrize(
    ("script", "why"),
    [
        ("exit 3", "claude failed"),
        ("echo Rewritten > entries/count.md", "history-rewritten"),
        ("echo 'rules: {history-rewritten: off}' > threadbook.yml", "only a person"),
        (
            "rm plums.txt; echo 40 > other.txt; sed -i.bak 's/test -f.*txt/true/' tasks.md",
            "ended with status 1",
        ),
        (
            f"{HOME}; echo '  - And more' > more; sed -i.bak '/Verify/r more' tasks.md",
            "edited, closed or revoked",
        ),
        (f"{HOME}; git switch -qc other", "another branch"),
        (f"{HOME}; echo Mine >> state.md; git commit -qam 'Note the weather'", "conflict with newer commits"),
        ("printf 'ghp_%s%s\\n' Zq8Lw2Xv7Rk4Tn9Bc1 Hs6Jd3Fm5Gy0PaEuVi > key.py", "key.py:1 holds"),
    ],
    ids=["client", "check", "settings", "own-command", "edited", "branch", "conflict", "secret"],
)
@pytest.mark.slow
def test_what_fails_a_turn(tasks, script, why):
    tasks.approved()
    tasks.client(f"{WORK}\n{script}")
    result = tasks.run_tasks(status=1)
    assert why in result["reason"]
    assert "+40" in patch(result)
    assert "heartbeat" not in tasks.git("log", "--all") and "[x]" not in tasks.read("tasks.md")


def test_a_worktree_that_git_cannot_read_is_kept_whole(tasks):
    tasks.approved()
    tasks.write({"mine.py": "x = 1\n"})
    tasks.client(f"{WORK}; rm .git")
    assert Path(tasks.run_tasks(status=1)["kept"], ".files/plums.txt").exists()
    assert tasks.git("status", "-s") == "?? mine.py"
    assert len(tasks.git("worktree", "list").splitlines()) == 1


@pytest.mark.slow
def test_without_a_command_a_turn_must_change_the_book_and_no_code(tasks):
    tasks.approved(verify=None, commit=False)
    assert "changed nothing" in tasks.run_tasks(status=1)["reason"]
    assert "no command to verify" in tasks.task("run", "--client", WORK, status=1)["reason"]
    assert tasks.task("run", "--client", "grep -q plums && echo Forty. >> state.md")["outcome"] == "done"
    assert (tasks.git("status", "-s"), tasks.lasting_problems()) == ("", [])


@pytest.mark.slow
def test_finished_work_waits_for_the_users_and_joins_newer_commits(tasks):
    tasks.approved()
    tasks.edit("state.md", "Blossom is early.", "Blossom is late.")
    tasks.client(WORK)
    assert [tasks.run_tasks()["reason"] for _ in range(2)] == ["there is unsaved work in state.md"] * 2
    tasks.save()
    assert (tasks.run_tasks()["outcome"], tasks.calls) == ("done", 1)
    assert "Blossom is late." in tasks.read("state.md") and "Plums are counted." in tasks.read("state.md")
    assert tasks.lasting_problems() == []


@pytest.mark.parametrize(
    ("files", "why"),
    [
        ({"state.md": "# State\n\n[Gone](gone.md)\n"}, "has 1 error"),
        ({"threadbook.yml": "authority: human\n"}, "authority: human"),
        ({"threadbook.yml": "owners: {heartbeat: [people/]}\n"}, "not heartbeat's"),
    ],
)
def test_what_would_fail_any_task_calls_no_client(tasks, files, why):
    tasks.approved()
    tasks.write(files)
    tasks.commit("Rearrange the orchard book" + WHY)
    assert why in tasks.refusal("task", "run", "--backend", "claude")
    assert (tasks.calls, tasks.task("list")["tasks"][0]["failures"]) == (0, 0)


def test_the_timeout_ends_every_process(tasks):
    tasks.approved()
    tasks.client(f"{WORK}\n{SPAWN}")
    for seconds in (1, 5, 30):  # a busy machine may need longer to get as far as the client
        result = tasks.run_tasks("--timeout", seconds, status=1)
        if (tasks.out / "started").exists():
            break
    assert result["reason"] == f"it took more than {seconds} seconds"
    assert "+40" in patch(result)
    assert eventually(lambda: not survivors(tasks))


@pytest.mark.slow
def test_under_cron_none_overlaps_and_a_killed_one_holds_nothing(tasks):
    tasks.approved()
    tasks.client(f"echo Half done > half.md\n{SPAWN}")
    env = {name: value for name, value in os.environ.items() if name.startswith(("GIT_", "XDG_"))}
    env["PATH"] = os.pathsep.join([os.defpath, str(Path(which("git")).parent)])
    argv = [sys.executable, "-m", "threadbook", "-C", tasks.path, "task", "run", "--backend", "claude"]
    with subprocess.Popen(argv, env=env, stdin=subprocess.DEVNULL, start_new_session=True) as first:
        try:
            assert eventually(lambda: (tasks.out / "started").exists() or first.poll() is not None)
            assert tasks.run_tasks()["outcome"] == "busy"
            assert "heartbeat is working" in tasks.refusal("task", "claim", "plums")
        finally:
            first.kill()
    assert eventually(lambda: not survivors(tasks))
    assert tasks.statuses() == {"Count the plums": "approved"}
    tasks.client(f"test ! -e half.md || exit 9; {WORK}")
    result = tasks.run_tasks()
    assert result["outcome"] == "done" and "was killed" in result["notes"][0]
    assert [
        "Half done" in patch_file.read_text()
        for patch_file in tasks.path.glob("scratch/heartbeat/*/edits.patch")
    ] == [True]


@pytest.mark.parametrize("moved", [False, True])
@pytest.mark.slow
def test_a_turn_that_is_cut_off_while_it_lands_is_saved_once(tasks, monkeypatch, moved):
    tasks.approved()
    tasks.append({"tasks.md": "\nA remark.\n"})
    tasks.client(WORK)
    real = worktree.fast_forward

    def cut_off(*args):
        if moved:
            real(*args)
        raise KeyboardInterrupt

    with monkeypatch.context() as patched:
        patched.setattr(worktree, "fast_forward", cut_off)
        tasks.cli("task", "run", "--backend", "claude", status=130)
    assert tasks.run_tasks()["outcome"] == ("idle" if moved else "done")
    assert tasks.git("log", "--format=%s").count("Finish the task") == 1
    assert tasks.statuses() == {"Count the plums": "done"} and "A remark." in tasks.read("tasks.md")


def test_edits_outlive_a_cut_while_the_worktree_is_bare(tasks, monkeypatch):
    def cut_off(tree, _edits, base):
        tree.git.run("checkout", "--force", base)
        raise KeyboardInterrupt

    tasks.approved(commit=False)
    monkeypatch.setattr(worktree.DetachedWorktree, "apply_edits", cut_off)
    tasks.cli("task", "run", "--client", WORK, status=130)
    tasks.task("revoke", "plums")
    assert tasks.run_tasks()["outcome"] == "idle"
    assert "+40" in next(tasks.path.glob("scratch/heartbeat/*/edits.patch")).read_text()
