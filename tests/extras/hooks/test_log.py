"""Nothing blocks a client, and nothing fails unseen."""

import json
import os
import re
import shutil
import sys

import pytest

from kit import PROJECT
from threadbook.extras.hooks import log as hook_log

READ = {"tool_name": "Read", "tool_input": {"file_path": "state.md"}}


def command_of(book, file, event):
    settings = json.loads(book.read(file))
    return settings["hooks"][event][0]["hooks"][0]["command"]


def test_every_decision_can_be_queried(own, capsys):
    own.running("ls")
    own.running("git commit -n", session_id="two")
    own.hook("tool", "codex", **READ)
    assert [row["decision"] for row in own.log(capsys)] == ["pass", "deny", "pass"]
    assert [row["session"] for row in own.log(capsys, "--decision", "deny")] == ["two"]
    assert [row["tool"] for row in own.log(capsys, "--client", "Codex", "--session", "o")] == ["Read"]
    assert [row["client"] for row in own.log(capsys, "-n", "1")] == ["codex"]
    assert own.log(capsys, "--since", "2999-01-01") == own.log(capsys, "--tool", "' OR 1 --") == []
    own.tb("hook", "log")
    assert "deny     tool Bash: `-n`" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("data", "said"),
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
def test_bad_input_passes_and_is_logged_as_an_error(shared, capsys, data, said):
    (message,) = shared.send(data).values()
    assert said in message
    assert said in shared.log(capsys, "-n", "1")[0]["reason"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_input_as_powershell_pipes_it_is_read(shared, encoding):
    payload = shared.payload("tool", tool_name="Bash", tool_input={"command": "git commit -n"})
    assert "permissionDecision" in shared.send(json.dumps(payload).encode(encoding))["hookSpecificOutput"]


def test_a_damaged_log_and_cache_are_made_anew(own, capsys):
    own.running("ls")
    own.write({"scratch/hooks/log.sqlite": "x" * 5000, ".git/threadbook/brief": "junk"})
    assert own.running("git commit -n")
    assert [row["decision"] for row in own.log(capsys)] == ["fault", "deny"]


def test_without_a_log_the_guard_holds_and_the_error_is_logged_later(own, capsys):
    own.write({"scratch": "a file"})
    reply = own.send(own.payload("tool", tool_name="Bash", tool_input={"command": "git commit -n"}))
    assert reply["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert "log cannot be written" in reply["systemMessage"]
    (own.path / "scratch").unlink()
    assert "log cannot be written" in own.log(capsys)[0]["reason"]


def test_the_log_keeps_its_newest_rows(tmp_path, monkeypatch):
    monkeypatch.setattr(hook_log, "MAX_ROWS", 10)
    log = hook_log.HookLog(str(tmp_path))
    for number in range(1000):
        log.add({"reason": str(number)})
    assert [row["reason"] for row in log.rows({}, "", 50)] == list(map(str, range(990, 1000)))
    log.close()


def test_the_settings_run_the_hook_from_a_subfolder_with_nothing_slow_loaded(wired):
    wired.append({"threadbook.yml": "policies: {a: {pattern: 'npm publish', path: '**/*.env', deny: No}}\n"})
    wired.env = {"PATH": os.path.dirname(shutil.which("git")) + os.pathsep + os.defpath}  # noqa: PTH120
    line = command_of(wired, ".codex/hooks.json", "PreToolUse")

    def ask(command):
        payload = wired.payload("tool", "codex", tool_name="Bash", tool_input={"command": command})
        return wired.run("sh", "-c", line, cwd="people", input=json.dumps(payload))

    assert "deny" in ask("git commit -n").stdout
    ask("ls")  # a config that has only just changed is not remembered
    wired.env["PYTHONPROFILEIMPORTTIME"] = "1"
    done = ask("npm test > build/test.log")
    loaded = {row.rpartition("|")[2].strip() for row in done.stderr.partition("| site\n")[2].splitlines()}
    assert done.stdout == "{}\n"
    assert "threadbook.extras.hooks.main" in loaded
    assert not loaded & {"click", "dataclasses", "typing", "pathlib", "yaml", "subprocess"}


def test_a_missing_or_broken_threadbook_blocks_nothing(wired, capsys):
    line = command_of(wired, ".claude/settings.json", "PreToolUse")
    for checker in ("nowhere", shutil.which("false"), shutil.which("echo")):
        wired.env = {"THREADBOOK": checker}
        assert "missing or broken" in json.loads(wired.run("sh", "-c", line).stdout)["systemMessage"]
    assert len(wired.log(capsys, "--decision", "fault")) == 3
    shutil.rmtree(wired.path / ".threadbook")
    assert wired.run("sh", "-c", line).stdout == "{}\n"


def test_a_hook_installs_nothing(wired, tmp_path):
    (wired.path / ".git/threadbook/python").unlink()
    (tmp_path / "bin").mkdir()
    for name in ("sh", "git", "date", "mkdir"):
        (tmp_path / "bin" / name).symlink_to(shutil.which(name))
    (tmp_path / "bin/python3").symlink_to(os.path.realpath(sys.executable))
    wired.env = {"PATH": str(tmp_path / "bin"), "XDG_CACHE_HOME": str(tmp_path / "cache")}
    done = wired.run("sh", ".threadbook/run", "hook", "gemini", input="{}")
    assert ".threadbook/run doctor" in json.loads(done.stdout)["systemMessage"]
    assert not (tmp_path / "cache").exists()


def test_a_misspelt_client_is_no_usage_error(shared):
    assert "no hooks for `clod`" in json.loads(shared.threadbook("hook", "clod").stdout)["systemMessage"]


@pytest.mark.parametrize("platform", ["pass", "del signal.alarm"])
def test_a_hook_that_hangs_gives_up_and_says_so(own, platform):
    script = f"""
import signal, time
from threadbook.extras.hooks import main
{platform}
main.DEADLINE = 1
main._HookRun.decide = lambda *_: [time.sleep(0.05) for _ in range(1000)]
main.run_hook("claude")
"""
    done = own.run(sys.executable, "-c", script, input="{}")
    assert "no answer after 1 seconds" in done.stdout + done.stderr


def test_the_manual_s_path_to_the_log_holds_in_a_second_worktree(own):
    path = re.search("(?m)^sqlite3 (.*) 'SELECT", (PROJECT / "docs/optional/clients.md").read_text("utf-8"))[
        1
    ]
    own.git("worktree", "add", "-q", "../other")
    other = type(own)(own.path.parent / "other")
    other.running("ls")
    assert {book.run("sh", "-c", f"head -c 6 {path}").stdout for book in (own, other)} == {"SQLite"}
