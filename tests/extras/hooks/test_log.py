"""Nothing blocks a client, and nothing fails unseen."""

import json
import os
import re
import shutil
import sys

import pytest

from repo import PROJECT
from threadbook.extras.hooks import log as hook_log

READ = {"tool_name": "Read", "tool_input": {"file_path": "state.md"}}


def command_of(book, file, event):
    settings = json.loads(book.read(file))
    return settings["hooks"][event][0]["hooks"][0]["command"]


def test_every_decision_can_be_queried(own_book):
    own_book.shell_denial("ls")
    own_book.shell_denial("git commit -n", session_id="two")
    own_book.hook("tool", "codex", **READ)
    assert [row["decision"] for row in own_book.hook_log()] == ["pass", "deny", "pass"]
    assert [row["session"] for row in own_book.hook_log("--decision", "deny")] == ["two"]
    assert [row["tool"] for row in own_book.hook_log("--client", "Codex", "--session", "o")] == ["Read"]
    assert [row["client"] for row in own_book.hook_log("-n", "1")] == ["codex"]
    assert own_book.hook_log("--since", "2999-01-01") == own_book.hook_log("--tool", "' OR 1 --") == []
    assert "deny     tool Bash: `-n`" in own_book.cli("hook", "log").stdout


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b"", "not JSON"),
        (b"[]", "not a JSON object"),
        (b"{}", "no `hook_event_name`"),
        (b"[" * 100_000, "not JSON"),
        (
            b'{"hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": {}}',
            "no text in `file_path`",
        ),
    ],
    ids=range(5),
)
def test_bad_input_passes_and_is_logged_as_an_error(shared_book, data, expected):
    (message,) = shared_book.send(data).values()
    assert expected in message
    assert expected in shared_book.hook_log("-n", "1")[0]["reason"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_input_as_powershell_pipes_it_is_read(shared_book, encoding):
    payload = shared_book.payload("tool", tool_name="Bash", tool_input={"command": "git commit -n"})
    assert (
        "permissionDecision" in shared_book.send(json.dumps(payload).encode(encoding))["hookSpecificOutput"]
    )


def test_a_damaged_log_and_cache_are_made_anew(own_book):
    own_book.shell_denial("ls")
    own_book.write({"scratch/hooks/log.sqlite": "x" * 5000, ".git/threadbook/hook-config": "junk"})
    assert own_book.shell_denial("git commit -n")
    assert [row["decision"] for row in own_book.hook_log()] == ["fault", "deny"]


def test_without_a_log_the_guard_holds_and_the_error_is_logged_later(own_book):
    own_book.write({"scratch": "a file"})
    reply = own_book.send(own_book.payload("tool", tool_name="Bash", tool_input={"command": "git commit -n"}))
    assert reply["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert "log cannot be written" in reply["systemMessage"]
    (own_book.path / "scratch").unlink()
    assert "log cannot be written" in own_book.hook_log()[0]["reason"]


def test_the_log_keeps_its_newest_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(hook_log, "MAX_ROWS", 10)
    log = hook_log.HookLog(str(tmp_path))
    for number in range(1000):
        log.add({"reason": str(number)})
    assert [row["reason"] for row in log.rows({}, "", 50)] == list(map(str, range(990, 1000)))
    log.close()


def test_the_settings_run_the_hook_from_a_subfolder_with_nothing_slow_loaded(with_clients):
    with_clients.append(
        {"threadbook.yml": "policies: {a: {pattern: 'npm publish', path: '**/*.env', deny: No}}\n"}
    )
    with_clients.env = {"PATH": os.path.dirname(shutil.which("git")) + os.pathsep + os.defpath}  # noqa: PTH120
    line = command_of(with_clients, ".codex/hooks.json", "PreToolUse")

    def ask(command):
        payload = with_clients.payload("tool", "codex", tool_name="Bash", tool_input={"command": command})
        return with_clients.run("sh", "-c", line, cwd="people", input=json.dumps(payload))

    assert "deny" in ask("git commit -n").stdout
    ask("ls")  # a config that has only just changed is not remembered
    with_clients.env["PYTHONPROFILEIMPORTTIME"] = "1"
    done = ask("npm test > build/test.log")
    loaded = {row.rpartition("|")[2].strip() for row in done.stderr.partition("| site\n")[2].splitlines()}
    assert done.stdout == "{}\n"
    assert "threadbook.extras.hooks.main" in loaded
    assert not loaded & {"click", "dataclasses", "typing", "pathlib", "yaml", "subprocess"}


def test_a_missing_or_broken_threadbook_blocks_nothing(with_clients):
    line = command_of(with_clients, ".claude/settings.json", "PreToolUse")
    for checker in ("nowhere", shutil.which("false"), shutil.which("echo")):
        with_clients.env = {"THREADBOOK": checker}
        assert "missing or broken" in json.loads(with_clients.run("sh", "-c", line).stdout)["systemMessage"]
    assert len(with_clients.hook_log("--decision", "fault")) == 3
    shutil.rmtree(with_clients.path / ".threadbook")
    assert with_clients.run("sh", "-c", line).stdout == "{}\n"


def test_a_hook_installs_nothing(with_clients, tmp_path):
    (with_clients.path / ".git/threadbook/python").unlink()
    (tmp_path / "bin").mkdir()
    for name in ("sh", "git", "date", "mkdir"):
        (tmp_path / "bin" / name).symlink_to(shutil.which(name))
    (tmp_path / "bin/python3").symlink_to(os.path.realpath(sys.executable))
    with_clients.env = {"PATH": str(tmp_path / "bin"), "XDG_CACHE_HOME": str(tmp_path / "cache")}
    done = with_clients.run("sh", ".threadbook/run", "hook", "gemini", input="{}")
    assert ".threadbook/run doctor" in json.loads(done.stdout)["systemMessage"]
    assert not (tmp_path / "cache").exists()


def test_a_misspelt_client_is_no_usage_error(shared_book):
    assert "no hooks for `clod`" in json.loads(shared_book.spawn("hook", "clod").stdout)["systemMessage"]


@pytest.mark.parametrize("platform", ["pass", "del signal.alarm"])
def test_a_hook_that_hangs_gives_up_and_says_so(own_book, platform):
    script = f"""
import signal, time
from threadbook.extras.hooks import main
{platform}
main.DEADLINE = 1
main._HookRun.decide = lambda *_: [time.sleep(0.05) for _ in range(1000)]
main.run_hook("claude")
"""
    done = own_book.run(sys.executable, "-c", script, input="{}")
    assert "no answer after 1 seconds" in done.stdout + done.stderr


def test_the_manual_s_path_to_the_log_holds_in_a_second_worktree(own_book):
    path = re.search("(?m)^sqlite3 (.*) 'SELECT", (PROJECT / "docs/optional/clients.md").read_text("utf-8"))[
        1
    ]
    own_book.git("worktree", "add", "-q", "../other")
    other = type(own_book)(own_book.path.parent / "other")
    other.shell_denial("ls")
    assert {book.run("sh", "-c", f"head -c 6 {path}").stdout for book in (own_book, other)} == {"SQLite"}
