"""Proposals from agents: over MCP, through the hooks, and from the command line."""

import json
import subprocess

import anyio
import pytest

from fake_secrets import fake
from repo import BOOK, WHY
from threadbook.extras.hooks.main import answer_hook
from transcript_samples import claude, jsonl

LEASE = "The lease ends in June"


@pytest.fixture
def human_authority(inbox):
    inbox.configure("authority: human")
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


def test_mcp_proposes_and_never_approves(human_authority):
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
        async with Client(build_server(human_authority.path, None)) as client:
            names = [tool.name for tool in (await client.list_tools()).tools]
            return names, [await client.call_tool(*call) for call in calls]

    (human_authority.path.parent / "talk.md").write_text("212, by the north gate")
    names, results = anyio.run(drive)

    assert not [name for name in names if any(word in name for word in ("approv", "review", "promote"))]
    assert [result.is_error for result in results] == [False, True, True, False, False, True]
    assert "people/wen.md waits as proposal" in results[5].content[0].text
    assert human_authority.git("status", "--porcelain") == ""
    waiting = {proposal["id"]: proposal for proposal in human_authority.waiting()}
    checked, unchecked, made = (waiting[results[n].structured_content["proposal"]] for n in (0, 3, 4))
    assert (checked["second_look"], made["paths"]) == ([], ["people/wen.md"])
    assert "could not be checked" in human_authority.not_approved(unchecked["id"])
    assert f"- {LEASE} (2026-04-02" in human_authority.approve(unchecked["id"], "--confirm")


def test_a_hooked_write_becomes_a_proposal_and_other_writes_pass(human_authority):
    assert "waits as proposal" in edit(human_authority, "state.md", "early", "late")
    assert "cannot be determined" in shell(human_authority, "python report.py > state.md")
    assert "a secret" in edit(human_authority, "state.md", "early", fake("github"))
    assert "would weaken" in edit(human_authority, "threadbook.yml", "human", "shared")
    assert shell(human_authority, "echo 1 > code.py; echo 2 > README.md; echo 3 > scratch/x.md") is None

    (proposal,) = human_authority.waiting()
    assert "-Blossom is early.\n+Blossom is late." in proposal["diff"]
    assert human_authority.approve(proposal["id"]) == BOOK["state.md"].replace("early", "late")
    assert human_authority.problems() == []


def test_an_edit_whose_file_has_changed_is_merged_with_a_second_look_or_refused(human_authority):
    ids = []
    for old, new in (("early", "late"), ("# State", "# Now"), ("early", "over")):
        ids.append(edit(human_authority, "state.md", old, new).split("proposal ")[1][:8])
    human_authority.approve(ids[0])

    assert "has changed since, and the two changes are merged" in human_authority.not_approved(ids[1])
    assert human_authority.approve(ids[1], "--confirm").startswith(
        "# Now\n\n## Current Situation\n\nBlossom is late"
    )
    assert "in the same place" in human_authority.not_approved(ids[2], "--confirm")
    text = human_authority.read("state.md").replace("late", "gone")
    assert human_authority.approve(ids[2], "--edit", text) == text


def test_a_rejected_edit_does_not_come_back_once_the_file_has_moved_on(human_authority):
    edit(human_authority, "state.md", "early", "late")
    human_authority.decide(human_authority.waiting()[0]["id"], "--reject")
    human_authority.append({"state.md": "\nMore.\n"})
    assert "a person has rejected this change" in edit(
        human_authority, "state.md", "Blossom is early.", "The blossom was late!"
    )
    assert human_authority.waiting() == []


@pytest.mark.parametrize(
    "command",
    [
        ("tell", "Mira", LEASE),
        ("rename", "Frost", "Late frost"),
        ("save", "-m", "Walk the north rows", "--why", "To see the blossom"),
    ],
)
def test_a_command_that_an_agent_runs_becomes_a_proposal(human_authority, monkeypatch, command):
    with monkeypatch.context() as patch:
        patch.setenv("CODEX_THREAD_ID", "1")
        id = human_authority.cli_json(*command)["proposal"]
        assert "only a person may run" in human_authority.not_approved(id)
    assert human_authority.git("status", "--porcelain") == ""
    assert human_authority.decide(id, "--approve")["commits"]
    assert [
        problem for problem in human_authority.problems() if not problem.startswith("knowledge-source")
    ] == []


def test_an_agents_publish_is_approved_as_the_entry_and_then_the_rest(human_authority, monkeypatch):
    human_authority.write({"drafts/hail.md": "# Hail\n\nIt fell.\n"})
    human_authority.append({"threads/frost.md": "\nSee [Hail](../drafts/hail.md).\n"})
    human_authority.commit("Draft the report on the hail" + WHY)
    with monkeypatch.context() as patch:
        patch.setenv("THREADBOOK_AGENT", "scribe")
        id = human_authority.cli_json("publish", "Hail")["proposal"]
    assert len(human_authority.decide(id, "--approve")["commits"]) == 2
    assert (human_authority.problems(), list(human_authority.path.glob("drafts/*"))) == ([], [])


def test_an_agents_save_shows_all_that_it_would_commit(human_authority):
    human_authority.write({"entries/hail.md": "# Hail\n\nIt fell.\n", "threadbook.yml": "{}\n"})
    human_authority.append({"threads/frost.md": "\nOver.\n"})
    human_authority.cli_json("save", "-m", "Note the hail", "--why", "It did harm", "--agent", "scribe")

    (proposal,) = human_authority.waiting()
    assert all(line in proposal["diff"] for line in ("+It fell.", "+Over.", "-authority: human"))
    assert "holds the book's settings" in human_authority.not_approved(proposal["id"])
    assert len(human_authority.decide(proposal["id"], "--approve", "--confirm")["commits"]) == 3
    assert human_authority.problems() == []


def test_a_person_writes_as_ever_and_lifting_the_authority_is_reported(human_authority, monkeypatch):
    assert human_authority.cli_json("tell", "Mira", LEASE)["change"] == "moved"
    human_authority.commit("Tell Mira of the lease" + WHY)
    human_authority.write({"threadbook.yml": "{}\n"})
    assert "policy-loosened threadbook.yml" in human_authority.problems()
    (human_authority.path / "entries/count.md").unlink()
    monkeypatch.setenv("THREADBOOK_AGENT", "scribe")
    assert "only a person may run this" in human_authority.cli_error("check", "--fix")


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
    inbox.configure("harvest: at-compaction")
    hook(inbox, "SessionEnd", transcript_path=str(file))
    hook(inbox, "PreCompress", "gemini", transcript_path=str(file))  # it comes at every turn
    assert not started

    hook(inbox, "PreCompact", transcript_path=str(file))

    assert [process.wait(120) for process in started] == [0]
    assert [proposal["text"] for proposal in inbox.waiting()] == ["mow the verge"]
    assert "1 new proposal" in inbox.read("scratch/inbox/harvest.log")


def test_a_person_who_waits_as_a_proposal_is_not_to_be_made_again(human_authority):
    id = human_authority.cli_json("new", "person", "Wen Li", "--agent", "scribe")["proposal"]
    output = human_authority.cli_error("tell", "Wen", LEASE, "--agent", "scribe")
    assert f"people/wen-li.md waits as proposal {id}" in output and "threadbook new" not in output
    assert "threadbook new" in human_authority.cli_error("tell", "Tomás", LEASE, "--agent", "scribe")
