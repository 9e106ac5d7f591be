"""Starts, compactions, stops and ends."""

import json

import pytest

from fake_secrets import fake
from repo import WHY
from threadbook.extras.clients.adapter import adapter_of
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


def test_a_full_book_fits_the_cap_with_its_tasks_and_checkpoint(own_book, tmp_path):
    own_book.write({"threadbook.yml": "kinds: {tasks: {glob: tasks.md}}\n"})
    own_book.write(
        {"tasks.md": "# Tasks\n\n- [x] Mow\n" + "".join(f"- [ ] Prune row {n}\n" for n in range(200))}
    )
    own_book.write({f"threads/t{n}.md": f"# T{n}\n\nStatus: active\n\n" + "Größe " * 150 for n in range(20)})
    own_book.hook("compact", transcript_path=talk(tmp_path / "t.jsonl", "Which row?", "Row nine. " * 900))

    text = own_book.context(source="compact")

    assert 8_000 < len(text.encode()) <= 9_500
    for part in ("Never edit an entry", "Blossom is early", "Prune row 0\n", "Last request: Which row?"):
        assert part in text
    assert "Mow" not in text
    assert len(own_book.context(client="gemini").encode()) > 9_500


def test_a_constitution_past_the_cap_is_an_error_and_not_cut(own_book):
    own_book.append({"rules.md": "- Count again.\n" * 700})
    reply = own_book.send(own_book.payload("start"))
    assert "Claude Code takes 9,500 bytes" in reply["systemMessage"]
    assert "Read the files that AGENTS.md names" in reply["hookSpecificOutput"]["additionalContext"]


def test_a_transcript_is_kept_once_and_no_line_is_lost(own_book, tmp_path):
    file, key = tmp_path / "t.jsonl", fake("github")
    own_book.hook("compact", transcript_path=talk(file, f"Use {key}", "No."))
    first = kept(own_book)
    own_book.hook("end", transcript_path=str(file))
    assert kept(own_book) == first
    assert sorted(first) == ["checkpoints/claude-one.md", "transcripts/claude-one.jsonl"]
    assert key not in own_book.read("scratch/checkpoints/claude-one.md")

    own_book.hook("end", transcript_path=talk(file, "And now?"))
    assert own_book.read("scratch/transcripts/claude-one.jsonl") == (whole := file.read_text())
    file.unlink()
    own_book.hook("end", transcript_path=talk(file, "Anew."))
    copies = {own_book.read(f"scratch/{name}") for name in kept(own_book) if name.endswith(".jsonl")}
    assert copies == {whole, file.read_text()}


def test_only_the_end_of_a_long_transcript_is_parsed(own_book, tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoint, "_MAX_PARSED_BYTES", 400)
    for number in range(9):
        path = talk(tmp_path / "t.jsonl", f"Row {number}?", f"It has {number}.")
    own_book.hook("end", transcript_path=path, session_id="../../odd")
    assert "Last answer: It has 8." in own_book.context()
    assert len(kept(own_book)) == 2


def test_an_empty_session_leaves_the_last_checkpoint(own_book, tmp_path):
    own_book.hook("end", transcript_path=talk(tmp_path / "t.jsonl", "Count."))
    own_book.hook("end", "codex", session_id="two", transcript_path=None)
    assert "Last request: Count." in own_book.context(session_id="three")


@pytest.mark.parametrize("has_moved", [False, True])
def test_worktrees_share_scratch_and_keep_their_own_checkpoints(own_book, tmp_path, has_moved):
    own_book.git("rm", "-q", ".gitignore")
    own_book.commit("Ignore nothing" + WHY)
    own_book.git("worktree", "add", "-q", tmp_path / "other")
    other = type(own_book)(tmp_path / "other")
    caller = own_book if has_moved else other
    caller.hook("end", cwd=str(other.path / "people"), transcript_path=talk(tmp_path / "t.jsonl", "Graft."))
    assert len(kept(own_book)) == 2
    assert not (other.path / "scratch").exists()
    assert own_book.git("status", "--porcelain") == ""
    assert "Graft." in other.context(session_id="two")
    assert "Graft." not in own_book.context(session_id="two")


def test_gemini_gets_the_context_again_once_it_has_compacted(own_book, tmp_path):
    path = talk(file := tmp_path / "t.jsonl", "Count.")
    assert own_book.context("prompt", "gemini", transcript_path=path) is None
    talk(file, "A summary.", adapter_of("gemini").compaction_marker.decode())
    assert "=== state.md ===" in own_book.context("prompt", "gemini", transcript_path=path)
    assert own_book.context("prompt", "gemini", transcript_path=talk(file, "Go on.")) is None


def test_unsaved_work_gets_one_reminder(own_book):
    own_book.append({"src/press.py": "print()\n"})
    assert own_book.hook("stop") == {}
    own_book.write({"threads/hail.md": "# Hail\n"})
    assert "unsaved work: threads/hail.md." in own_book.hook("stop")["reason"]
    assert own_book.hook("stop") == {}
    assert own_book.hook("stop", "gemini", session_id="two")["decision"] == "deny"
    own_book.commit("Note the hail" + WHY)
    assert own_book.hook("stop") == {}
    own_book.append({"state.md": "More.\n"})
    assert own_book.hook("stop")["decision"] == "block"


def test_a_heartbeat_s_turn_gets_no_reminder(own_book, monkeypatch):
    monkeypatch.setenv("THREADBOOK_TURN", "1")
    own_book.append({"state.md": "More.\n"})
    assert own_book.hook("stop") == {}


def test_open_tasks_come_in_a_domain_with_no_such_kind(own_book):
    own_book.write({"tasks.md": "# Tasks\n\n- [ ] Oil the press\n"})
    assert "Oil the press" in own_book.context()


def test_a_subagent_gets_the_context_unless_it_is_remote(own_book):
    own_book.write(
        {
            "state.md": "# State\n\n## Current Situation\n\nThe press leaks.\n",
            ".gemini/agents/a.md": "---\nname: mender\n---\nMend things.\n",
            ".gemini/agents/b.md": "---\nkind: remote\nname: far\nagent_card_url: https://example.org\n---\n",
        }
    )

    def prompt_for(agent):
        given = {"agent_name": agent, "prompt": "Mend it."}
        reply = own_book.hook("tool", "gemini", tool_name="invoke_agent", tool_input=given)
        return reply.get("hookSpecificOutput", {}).get("tool_input", given)["prompt"]

    for agent in ("generalist", "mender"):
        assert "The press leaks." in prompt_for(agent)
        assert prompt_for(agent).endswith("\nMend it.")
    assert prompt_for("far") == prompt_for("unheard-of") == "Mend it."
