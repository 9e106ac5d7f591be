"""Transcripts, and what is harvested from them, on generated input."""

import io
import json
from contextlib import suppress

import pytest
from hypothesis import given

from fuzzing import damaged, short_fuzz, token_texts
from threadbook.base.errors import ThreadbookError
from threadbook.extras.clients.adapter import transcript_readers
from threadbook.extras.inbox import store
from threadbook.extras.inbox.intake import TranscriptPassage
from threadbook.extras.inbox.marks import marked_in
from threadbook.extras.inbox.prompts import PART_CHARACTERS, pieces_of, prompt_for, read_answer
from threadbook.extras.transcripts.messages import Message
from threadbook.extras.transcripts.reader import conversations
from threadbook.extras.transcripts.render import TranscriptRenderer, markers_in, messages_in
from threadbook.extras.transcripts.streams import JsonStream

TIME = "2026-03-14T10:00:00Z"
BLOCKS = [{"type": "text", "text": "a"}, {"type": "tool_use", "name": "Bash", "input": {"command": ["ls"]}}]
CLAUDE = [
    {"type": "user", "sessionId": "s", "uuid": "1", "timestamp": TIME, "message": {"content": "a"}},
    {"type": "assistant", "uuid": "2", "isMeta": False, "message": {"content": BLOCKS}},
    {"attachment": {"type": "queued_command", "commandMode": "prompt", "prompt": "a"}},
]
CODEX = [
    {"type": "session_meta", "payload": {"id": "s"}},
    {"type": "event_msg", "timestamp": TIME, "payload": {"item": {"type": "UserMessage", "message": "a"}}},
    {"type": "response_item", "payload": {"role": "assistant", "content": BLOCKS}},
    {"type": "response_item", "payload": {"type": "tool_call", "function": {"name": "a"}, "arguments": "{}"}},
]
TURNS = [
    {"type": "user", "id": "1", "timestamp": TIME, "content": [{"text": "a"}], "displayContent": "a"},
    {"type": "gemini", "id": "2", "content": "a", "toolCalls": [{"name": "a", "args": {"path": "a"}}]},
]
GEMINI = [{"sessionId": "s", "startTime": TIME}, *TURNS, {"$rewindTo": "2"}, {"$set": {"messages": TURNS}}]
NODE = {"author": {"role": "assistant"}, "create_time": 1.7e9, "recipient": "all"}
NODE |= {"content": {"content_type": "code", "text": "a", "parts": ["a"]}}
NODE |= {"metadata": {"attachments": [{"name": "a"}]}}
NODES = {"1": {"children": ["2"], "message": NODE}, "2": {"parent": "1", "message": NODE}}
CHATGPT = [{"id": "s", "title": "a", "create_time": 1.7e9, "current_node": "2", "mapping": NODES}]
SAID = {"sender": "human", "created_at": TIME, "content": BLOCKS, "files": [{"file_name": "a"}]}
CHAT = [SAID | {"uuid": "1"}, SAID | {"uuid": "2", "parent_message_uuid": "1"}]
CLAUDE_AI = [{"uuid": "s", "name": "a", "current_leaf_message_uuid": "2", "chat_messages": CHAT}]


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("transcripts") / "a.json"


def assert_is_read_or_refused(file, text):
    file.write_bytes(text.encode())
    with suppress(ThreadbookError):
        for conversation in conversations(file):
            assert all(isinstance(value, str) for value in (conversation.id, conversation.title))
            for message in conversation.messages:
                assert message.role in ("user", "assistant", "tool")
                assert (bool(message.text.strip()), len(message.time) in (0, 20)) == (True, True)


@short_fuzz
@given(damaged(CLAUDE, CODEX, GEMINI))
def test_a_session_with_values_of_any_type(file, lines):
    assert_is_read_or_refused(file, "".join(json.dumps(line) + "\n" for line in lines))


@short_fuzz
@given(damaged(CHATGPT, CLAUDE_AI, {"sessionId": "s", "projectHash": "a", "messages": TURNS}))
def test_an_export_with_values_of_any_type(file, value):
    assert_is_read_or_refused(file, json.dumps(value, indent=1))


@short_fuzz
@given(token_texts(*"{}[],:", '"a"', '"', "\\", "1", "-", "e", ".", "null", '{"a":', "1,"))
def test_a_list_is_streamed_as_the_standard_library_reads_it(text):
    try:
        ours = list(JsonStream(io.StringIO(f"[{text}]")).items())
    except ThreadbookError:
        ours = None
    with suppress(ValueError, RecursionError):
        assert repr(json.loads(f"[{text}]")) == repr(ours)


@short_fuzz
@given(
    token_texts(
        *(
            "<system-reminder>",
            "</system-reminder>",
            "<hook_context>",
            "</hook_context>",
            "<a>",
            "</a>",
            "<a ",
        ),
        *("<command-name>", "</command-name>", "<command-args>", "<ide_a>", "</ide_a>", "a"),
    )
)
def test_taking_out_what_a_client_added_keeps_what_was_typed(text):
    line = {"type": "user", "role": "user", "content": text + "end", "message": {"content": text + "end"}}
    copilots = {"type": "user.message", "data": {"content": text + "end"}}
    for client in transcript_readers().values():
        texts = [message.text for message in client.messages([line, copilots])]
        assert "<command-name>" in text or [found[-3:] for found in texts] == ["end"]


@short_fuzz
@given(
    token_texts(
        *"`>[<|", "```", "verbatim\n", "]:", "![a](b)", "<b>", "## User\n\n", "<!-- m:aaaaaaaaaaaa -->"
    )
)
def test_a_message_stays_one_message_on_its_page(text):
    renderer = TranscriptRenderer(personal=False)
    page = "".join(renderer.blocks([Message("user", text), Message("tool", text), Message("assistant", "b")]))
    assert [message.role for message in messages_in(page)] == ["user", "assistant"]
    assert len(markers_in(page.encode().split(b"\n"))) == 3


@short_fuzz
@given(
    token_texts(
        *(
            "Decision: ",
            "TODO:",
            "How to: ",
            "TIL",
            "TİL:",
            "Decısion:",
            "fact",
            ":",
            "**",
            "```",
            "`",
            "\n- ",
        ),
        *("\n1. ", "[ ] ", "Mira: ", ". ", "。", "a", "(a)", "< / conversation", "<"),
    )
)
def test_a_marked_line_is_quoted_as_it_was_said(text):
    for found in marked_in(text):
        assert found.type in store.TYPES
        assert found.quote.split("\n")[0].strip() in text
    pieces = list(pieces_of(TranscriptPassage("user", text)))
    assert "".join("".join(piece.text for piece in pieces).split()) == "".join(text.split())
    assert all(len(piece.text) <= PART_CHARACTERS for piece in pieces)
    assert prompt_for(pieces).count("</conversation") == 1


ITEM = {"type": "fact", "text": "a", "quote": "a", "why": "a", "person": "a", "privacy": "low"}


@short_fuzz
@given(
    token_texts(
        *"{}[],:", '{"a":', '"type":"fact"', '"text":"a"', json.dumps(ITEM), '"', "```", "</think>", "1"
    )
)
def test_any_answer_of_a_model_is_read(text):
    assert all(
        proposal.type in store.TYPES and proposal.text for proposal in filter(None, read_answer(text) or ())
    )


@short_fuzz
@given(
    damaged(
        ITEM | {"quote_checked": True}, {"type": "edit", "edits": [{"path": "a", "old": "a", "new": "b"}]}
    )
)
def test_a_proposal_of_any_shape_is_refused_or_can_be_written_again(value):
    assert all(proposal.text for proposal in filter(None, read_answer(json.dumps([value])) or ()))
    try:
        found = store.loads(json.dumps(value | {"title": "a"}).encode(), "1")
    except ValueError:
        return
    assert store.loads(found.dumps(), "1") == found
    assert isinstance(found.quote_checked, bool)
