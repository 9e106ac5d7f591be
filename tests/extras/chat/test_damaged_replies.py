"""What back ends answer, with each value in turn missing or wrong. No client is started."""

import json

import pytest

from fuzzing import each_damage
from threadbook.base.errors import ThreadbookError
from threadbook.extras.backends import programs, servers
from threadbook.extras.backends.choice import ProgramBackend
from threadbook.extras.backends.programs import ProgramOutput
from threadbook.extras.backends.turn import Turn

pytestmark = pytest.mark.slow

CODEX = [
    {"type": "thread.started", "thread_id": "t1"},
    {"type": "item.completed", "item": {"type": "agent_message", "text": "Hello"}},
    {"type": "turn.completed"},
]
PRINTED = [
    ("claude", [{"result": "Hello", "is_error": False, "errors": ["no"], "session_id": "s1"}]),
    ("codex", CODEX),
    ("gemini", [{"response": "Hello", "session_id": "s1", "error": {"message": ""}}]),
]
SENT = [
    (servers.Ollama, {"message": {"content": "Hello"}, "done_reason": "stop"}),
    (servers.OpenAI, {"choices": [{"message": {"content": "Hello"}, "finish_reason": "stop"}]}),
]


def answers_or_fails(backend):
    try:
        reply = backend.send(Turn("Hi"))
    except ThreadbookError as error:
        return bool(error.message.encode())
    return bool(reply.text.encode().strip()) and isinstance(reply.session, str | None)


@pytest.mark.parametrize(("client", "events"), PRINTED)
def test_what_a_client_prints(client, events, tmp_path, monkeypatch):
    def printing(events):
        output = ProgramOutput(0, "\n".join(map(json.dumps, events)), "")
        monkeypatch.setattr(programs, "_run_program", lambda *_: output)

    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    monkeypatch.setattr(programs, "_empty_folder", lambda _: tmp_path)
    printing(events)
    assert ProgramBackend(client).send(Turn("Hi")).text == "Hello"
    for damaged in each_damage(events):
        printing(damaged)
        assert answers_or_fails(ProgramBackend(client)), damaged


@pytest.mark.parametrize(("kind", "body"), SENT)
def test_what_a_server_sends(kind, body, server):
    backend, server.before = kind("small", server.url, ""), lambda: (200, body)
    assert backend.send(Turn("Hi")).text == "Hello"
    for damaged in (*each_damage(body), *each_damage({"error": {"message": "no"}})):
        server.before = lambda damaged=damaged: (200, damaged)
        assert answers_or_fails(backend), damaged
