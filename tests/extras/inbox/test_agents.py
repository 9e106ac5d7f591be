"""Proposals from agents: over MCP, through the hooks, and from the command line."""

import json
import subprocess

import anyio
import pytest

from fake_secrets import fake
from kit import BOOK, WHY
from threadbook.extras.hooks.main import answer_hook
from transcript_samples import claude, jsonl

LEASE = "The lease ends in June"


@pytest.fixture
def reserved(inbox):
    inbox.use("authority: human")
    return inbox


def hook(book, event, client="claude", **fields):
    payload = {"hook_event_name": event, "session_id": "one", "cwd": str(book.path)} | fields
    reply = json.loads(answer_hook(client, json.dumps(payload).encode()))
    assert "systemMessage" not in reply, reply
    return reply.get("hookSpecificOutput", {}).get("permissionDecisionReason")


def edit(book, path, old, new):
    given = {"file_path": str(book.path / path), "old_string": old, "new_string": new}
    return hook(book, "PreToolUse", tool_name="Edit", tool_input=given)


def shell(book, command):
    return hook(book, "PreToolUse", tool_name="Bash", tool_input={"command": command})


def test_mcp_proposes_and_never_approves(reserved):
    from mcp import Client

    from threadbook.extras.mcp.server import build_server

    fact = {"type": "fact", "text": "The trees are by the north gate", "source": "raw/count.md"}
    calls = [
        ("propose", fact | {"quote": "212, by the north gate"}),
        ("propose", fact | {"quote": "212, by the south gate"}),
        ("propose", fact | {"quote": "212, by the north gate", "source": "../talk.md"}),
        ("propose", {"type": "fact", "text": LEASE, "quote": "I told her the lease ends", "person": "Mira"}),
        ("new", {"kind": "person", "title": "Wen"}),
        ("tell", {"person": "Wen", "fact": LEASE}),
    ]

    async def drive():
        async with Client(build_server(reserved.path, None)) as client:
            names = [it.name for it in (await client.list_tools()).tools]
            return names, [await client.call_tool(*it) for it in calls]

    (reserved.path.parent / "talk.md").write_text("212, by the north gate")
    names, results = anyio.run(drive)

    assert not [it for it in names if any(word in it for word in ("approv", "review", "promote"))]
    assert [it.is_error for it in results] == [False, True, True, False, False, True]
    assert "people/wen.md waits as proposal" in results[5].content[0].text
    assert reserved.git("status", "--porcelain") == ""
    waiting = {it["id"]: it for it in reserved.waiting()}
    checked, unchecked, made = (waiting[results[n].structured_content["proposal"]] for n in (0, 3, 4))
    assert (checked["second_look"], made["paths"]) == ([], ["people/wen.md"])
    assert "could not be checked" in reserved.not_approved(unchecked["id"])
    assert f"- {LEASE} (2026-04-02" in reserved.approve(unchecked["id"], "--confirm")


def test_a_hooked_write_becomes_a_proposal_and_other_writes_pass(reserved):
    assert "waits as proposal" in edit(reserved, "state.md", "early", "late")
    assert "cannot be determined" in shell(reserved, "python report.py > state.md")
    assert "a secret" in edit(reserved, "state.md", "early", fake("github"))
    assert "would weaken" in edit(reserved, "threadbook.yml", "human", "shared")
    assert shell(reserved, "echo 1 > code.py; echo 2 > README.md; echo 3 > scratch/x.md") is None

    (proposal,) = reserved.waiting()
    assert "-Blossom is early.\n+Blossom is late." in proposal["diff"]
    assert reserved.approve(proposal["id"]) == BOOK["state.md"].replace("early", "late")
    assert reserved.faults() == []


def test_an_edit_whose_file_has_changed_is_merged_with_a_second_look_or_refused(reserved):
    ids = []
    for old, new in (("early", "late"), ("# State", "# Now"), ("early", "over")):
        ids.append(edit(reserved, "state.md", old, new).split("proposal ")[1][:8])
    reserved.approve(ids[0])

    assert "has changed since, and the two changes are merged" in reserved.not_approved(ids[1])
    assert reserved.approve(ids[1], "--confirm").startswith(
        "# Now\n\n## Current Situation\n\nBlossom is late"
    )
    assert "in the same place" in reserved.not_approved(ids[2], "--confirm")
    text = reserved.read("state.md").replace("late", "gone")
    assert reserved.approve(ids[2], "--edit", text) == text


def test_a_rejected_edit_does_not_come_back_once_the_file_has_moved_on(reserved):
    edit(reserved, "state.md", "early", "late")
    reserved.decide(reserved.waiting()[0]["id"], "--reject")
    reserved.append({"state.md": "\nMore.\n"})
    assert "a person has rejected this change" in edit(
        reserved, "state.md", "Blossom is early.", "The blossom was late!"
    )
    assert reserved.waiting() == []


@pytest.mark.parametrize(
    "command",
    [
        ("tell", "Mira", LEASE),
        ("rename", "Frost", "Late frost"),
        ("save", "-m", "Walk the north rows", "--why", "To see the blossom"),
    ],
)
def test_a_command_that_an_agent_runs_becomes_a_proposal(reserved, monkeypatch, command):
    with monkeypatch.context() as patch:
        patch.setenv("CODEX_THREAD_ID", "1")
        id = reserved.data(*command)["proposal"]
        assert "only a person may run" in reserved.not_approved(id)
    assert reserved.git("status", "--porcelain") == ""
    assert reserved.decide(id, "--approve")["commits"]
    assert [it for it in reserved.faults() if not it.startswith("knowledge-source")] == []


def test_an_agents_publish_is_approved_as_the_entry_and_then_the_rest(reserved, monkeypatch):
    reserved.write({"drafts/hail.md": "# Hail\n\nIt fell.\n"})
    reserved.append({"threads/frost.md": "\nSee [Hail](../drafts/hail.md).\n"})
    reserved.commit("Draft the report on the hail" + WHY)
    with monkeypatch.context() as patch:
        patch.setenv("THREADBOOK_AGENT", "scribe")
        id = reserved.data("publish", "Hail")["proposal"]
    assert len(reserved.decide(id, "--approve")["commits"]) == 2
    assert (reserved.faults(), list(reserved.path.glob("drafts/*"))) == ([], [])


def test_an_agents_save_shows_all_that_it_would_commit(reserved):
    reserved.write({"entries/hail.md": "# Hail\n\nIt fell.\n", "threadbook.yml": "{}\n"})
    reserved.append({"threads/frost.md": "\nOver.\n"})
    reserved.data("save", "-m", "Note the hail", "--why", "It did harm", "--agent", "scribe")

    (proposal,) = reserved.waiting()
    assert all(line in proposal["diff"] for line in ("+It fell.", "+Over.", "-authority: human"))
    assert "holds the book's settings" in reserved.not_approved(proposal["id"])
    assert len(reserved.decide(proposal["id"], "--approve", "--confirm")["commits"]) == 3
    assert reserved.faults() == []


def test_a_person_writes_as_ever_and_lifting_the_authority_is_reported(reserved, monkeypatch):
    assert reserved.data("tell", "Mira", LEASE)["change"] == "moved"
    reserved.commit("Tell Mira of the lease" + WHY)
    reserved.write({"threadbook.yml": "{}\n"})
    assert "policy-loosened threadbook.yml" in reserved.faults()
    (reserved.path / "entries/count.md").unlink()
    monkeypatch.setenv("THREADBOOK_AGENT", "scribe")
    assert "only a person may run this" in reserved.refusal("check", "--fix")


def test_compaction_starts_a_harvest_only_if_that_is_on(inbox, tmp_path, monkeypatch):
    started, start = [], subprocess.Popen

    def noting(command, **options):
        process = start(command, **options)
        started.extend([process] * ("harvest" in command))
        return process

    monkeypatch.setattr(subprocess, "Popen", noting)
    rows = claude(["TODO: mow the verge", "Fine."])
    (file := tmp_path / "t.jsonl").write_text(rows if isinstance(rows, str) else jsonl(rows))
    hook(inbox, "PreCompact", transcript_path=str(file))
    inbox.use("harvest: at-compaction")
    hook(inbox, "SessionEnd", transcript_path=str(file))
    hook(inbox, "PreCompress", "gemini", transcript_path=str(file))  # it comes at every turn
    assert not started

    hook(inbox, "PreCompact", transcript_path=str(file))

    assert [it.wait(120) for it in started] == [0]
    assert [it["text"] for it in inbox.waiting()] == ["mow the verge"]
    assert "1 new proposal" in inbox.read("scratch/inbox/harvest.log")


def test_a_person_who_waits_as_a_proposal_is_not_to_be_made_again(reserved):
    id = reserved.data("new", "person", "Wen Li", "--agent", "scribe")["proposal"]
    said = reserved.refusal("tell", "Wen", LEASE, "--agent", "scribe")
    assert f"people/wen-li.md waits as proposal {id}" in said and "threadbook new" not in said
    assert "threadbook new" in reserved.refusal("tell", "Tomás", LEASE, "--agent", "scribe")
