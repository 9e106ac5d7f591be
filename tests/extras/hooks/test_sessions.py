"""Starts, compactions, stops and ends."""

import json

import pytest

from fake_secrets import fake
from kit import WHY
from threadbook.extras.clients.adapters import adapter_of
from threadbook.extras.hooks import checkpoint


def talk(file, *texts):
    with file.open("a") as lines:
        for role, text in zip(("user", "assistant"), texts, strict=False):
            message = {"role": role, "content": text}
            print(
                json.dumps({"type": role, "uuid": text, "sessionId": "one", "message": message}), file=lines
            )
    return str(file)


def kept(book):
    files = (book.path / "scratch").glob("[ct]*/[!.]*")
    return {file.relative_to(book.path / "scratch").as_posix(): file.stat().st_mtime_ns for file in files}


def test_a_full_book_fits_the_cap_with_its_tasks_and_checkpoint(own, tmp_path):
    own.write({"threadbook.yml": "kinds: {tasks: {glob: tasks.md}}\n"})
    own.write({"tasks.md": "# Tasks\n\n- [x] Mow\n" + "".join(f"- [ ] Prune row {n}\n" for n in range(200))})
    own.write({f"threads/t{n}.md": f"# T{n}\n\nStatus: active\n\n" + "Größe " * 150 for n in range(20)})
    own.hook("compact", transcript_path=talk(tmp_path / "t.jsonl", "Which row?", "Row nine. " * 900))

    text = own.context(source="compact")

    assert 8_000 < len(text.encode()) <= 9_500
    for part in ("Never edit an entry", "Blossom is early", "Prune row 0\n", "Last request: Which row?"):
        assert part in text
    assert "Mow" not in text
    assert len(own.context(client="gemini").encode()) > 9_500


def test_a_constitution_past_the_cap_is_an_error_and_not_cut(own):
    own.append({"rules.md": "- Count again.\n" * 700})
    reply = own.send(own.payload("start"))
    assert "Claude Code takes 9,500 bytes" in reply["systemMessage"]
    assert "Read the files that AGENTS.md names" in reply["hookSpecificOutput"]["additionalContext"]


def test_a_transcript_is_kept_once_and_no_line_is_lost(own, tmp_path):
    file, key = tmp_path / "t.jsonl", fake("github")
    own.hook("compact", transcript_path=talk(file, f"Use {key}", "No."))
    first = kept(own)
    own.hook("end", transcript_path=str(file))
    assert kept(own) == first
    assert sorted(first) == ["checkpoints/claude-one.md", "transcripts/claude-one.jsonl"]
    assert key not in own.read("scratch/checkpoints/claude-one.md")

    own.hook("end", transcript_path=talk(file, "And now?"))
    assert own.read("scratch/transcripts/claude-one.jsonl") == (whole := file.read_text())
    file.unlink()
    own.hook("end", transcript_path=talk(file, "Anew."))
    copies = {own.read(f"scratch/{name}") for name in kept(own) if name.endswith(".jsonl")}
    assert copies == {whole, file.read_text()}


def test_only_the_end_of_a_long_transcript_is_parsed(own, tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoint, "_MAX_PARSED_BYTES", 400)
    for number in range(9):
        path = talk(tmp_path / "t.jsonl", f"Row {number}?", f"It has {number}.")
    own.hook("end", transcript_path=path, session_id="../../odd")
    assert "Last answer: It has 8." in own.context()
    assert len(kept(own)) == 2


def test_an_empty_session_leaves_the_last_checkpoint(own, tmp_path):
    own.hook("end", transcript_path=talk(tmp_path / "t.jsonl", "Count."))
    own.hook("end", "codex", session_id="two", transcript_path=None)
    assert "Last request: Count." in own.context(session_id="three")


@pytest.mark.parametrize("has_moved", [False, True])
def test_worktrees_share_scratch_and_keep_their_own_checkpoints(own, tmp_path, has_moved):
    own.git("rm", "-q", ".gitignore")
    own.commit("Ignore nothing" + WHY)
    own.git("worktree", "add", "-q", tmp_path / "other")
    other = type(own)(tmp_path / "other")
    caller = own if has_moved else other
    caller.hook("end", cwd=str(other.path / "people"), transcript_path=talk(tmp_path / "t.jsonl", "Graft."))
    assert len(kept(own)) == 2
    assert not (other.path / "scratch").exists()
    assert own.git("status", "--porcelain") == ""
    assert "Graft." in other.context(session_id="two")
    assert "Graft." not in own.context(session_id="two")


def test_gemini_gets_the_context_again_once_it_has_compacted(own, tmp_path):
    path = talk(file := tmp_path / "t.jsonl", "Count.")
    assert own.context("prompt", "gemini", transcript_path=path) is None
    talk(file, "A summary.", adapter_of("gemini").compaction_marker.decode())
    assert "=== state.md ===" in own.context("prompt", "gemini", transcript_path=path)
    assert own.context("prompt", "gemini", transcript_path=talk(file, "Go on.")) is None


def test_unsaved_work_gets_one_reminder(own):
    own.append({"src/press.py": "print()\n"})
    assert own.hook("stop") == {}
    own.write({"threads/hail.md": "# Hail\n"})
    assert "unsaved work: threads/hail.md." in own.hook("stop")["reason"]
    assert own.hook("stop") == {}
    assert own.hook("stop", "gemini", session_id="two")["decision"] == "deny"
    own.commit("Note the hail" + WHY)
    assert own.hook("stop") == {}
    own.append({"state.md": "More.\n"})
    assert own.hook("stop")["decision"] == "block"


def test_a_heartbeat_s_turn_gets_no_reminder(own, monkeypatch):
    monkeypatch.setenv("THREADBOOK_TURN", "1")
    own.append({"state.md": "More.\n"})
    assert own.hook("stop") == {}


def test_open_tasks_come_in_a_domain_with_no_such_kind(own):
    own.write({"tasks.md": "# Tasks\n\n- [ ] Oil the press\n"})
    assert "Oil the press" in own.context()


def test_guests_get_their_own_dialect_and_no_reminder(own):
    own.append({"state.md": "More.\n"})
    cursor = {"hook_event_name": "preToolUse", "cursor_version": "2", "tool_name": "Shell"}
    assert own.send(cursor | {"tool_input": {"command": "ls"}}) == {"permission": "allow"}
    assert own.send(cursor | {"tool_input": {"command": "git commit -n"}})["permission"] == "deny"
    assert own.send(cursor | {"hook_event_name": "stop"}) == {}
    copilot = {"timestamp": "2026-05-06T10:00:00Z"}
    assert own.hook("tool", tool_name="Edit", tool_input={"path": "a", "old_str": "b"}, **copilot) == {}
    assert "Blossom" in own.hook("start", **copilot)["additionalContext"]
    assert own.hook("stop", **copilot) == {}
    assert own.send({"sessionId": "s", "toolName": "bash", "toolArgs": "{}"}) == {}
