import os
import re
import threading
from pathlib import Path

import pytest

from threadbook.base.errors import ThreadbookError
from threadbook.extras.backends import servers
from threadbook.extras.backends.choice import Turn, choose

CLIENTS = ("claude", "codex", "gemini")


@pytest.mark.parametrize("name", CLIENTS)
def test_a_client_resumes_its_session_and_gets_text_only_on_its_input(calls, name, monkeypatch):
    monkeypatch.setenv("THREADBOOK_API_KEY", "for-a-server")
    backend, text = choose(name, "small"), "--yolo $(date) Äpfel"
    first = backend.send(Turn(text, system="The book"))
    second = backend.send(Turn("/clear", system="The book", session=first.session))
    assert (first.text, second.session) == (f"Heard {text}", first.session)
    assert [(call["text"], call["resumes"], call["key"]) for call in calls()] == [
        (f"The book\n\n{text}", False, None),
        ("Message: /clear", True, None),
    ]
    assert "yolo" not in str(calls()[0]["args"])


@pytest.mark.parametrize("name", CLIENTS)
def test_a_client_starts_in_the_book_only_to_write(calls, name, tmp_path):
    for files in ("off", "read", "write"):
        choose(name).send(Turn("Hello", files=files, folder=tmp_path))
    assert [Path(call["cwd"]).is_relative_to(tmp_path) for call in calls()] == [False, False, True]
    assert str(tmp_path) not in str(calls()[0]["args"])


def test_codex_starts_none_of_the_users_servers(calls):
    Path(os.environ["CODEX_HOME"], "config.toml").write_text('[mcp_servers.files]\ncommand = "x"\n')
    choose("codex").send(Turn("Hello"))
    assert "mcp_servers.files.enabled=false" in calls()[0]["args"]


@pytest.mark.parametrize("name", CLIENTS)
def test_a_clients_failure_is_no_reply(calls, name):
    with pytest.raises(ThreadbookError, match=f"{name} failed: Not logged in"):
        choose(name).send(Turn("fail"))
    with pytest.raises(ThreadbookError, match="not a session's id"):
        choose(name).send(Turn("Hello", session="--yolo"))


def test_a_client_that_hangs_is_ended(calls):
    with pytest.raises(ThreadbookError, match=r"no answer in 0\.5 seconds"):
        choose("claude").send(Turn("hang", timeout=0.5))
    for call in calls():
        with pytest.raises(ProcessLookupError):
            os.kill(call["pid"], 0)


def test_a_program_in_the_current_folder_is_not_run(calls, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path / "bin")
    monkeypatch.setenv("PATH", ".")
    with pytest.raises(ThreadbookError, match="not on the PATH"):
        choose("claude").send(Turn("Hello"))


@pytest.mark.parametrize(
    ("name", "given", "path"),
    [
        ("openai", "", "/v1/chat/completions"),
        ("openai", "/v1/", "/v1/chat/completions"),
        ("openai", "/v1beta/openai", "/v1beta/openai/chat/completions"),
        ("openai", "/own/chat/completions", "/own/chat/completions"),
        ("ollama", "", "/api/chat"),
        ("ollama", "/v1", "/api/chat"),
    ],
)
def test_a_server_gets_the_whole_history_and_only_its_own_key(server, monkeypatch, name, given, path):
    monkeypatch.setenv("THREADBOOK_API_KEY", "for-openai")
    turn = Turn("Plums?", "The book", history=[("user", "Pears?"), ("assistant", "212")])
    assert choose(name, "small", server.url + given).send(turn).text == "Heard Plums?"
    (seen,) = server.seen
    assert [message["content"] for message in seen["messages"]] == ["The book", "Pears?", "212", "Plums?"]
    assert (seen["path"], seen["key"]) == (path, "Bearer for-openai" if name == "openai" else None)


def test_ollamas_window_holds_the_turn(server):
    choose("ollama", "small", server.url).send(Turn("pear " * 20_000))
    assert server.seen[0]["options"]["num_ctx"] > 24_000


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ((401, {"error": {"message": "Bad key open-sesame"}}), r"status 401: Bad key \[key\]"),
        ((302, {}), "status 302"),
        ((200, {"choices": []}), "sent no answer"),
        ((200, "<html>"), "sent no answer"),
    ],
)
def test_a_servers_refusal_is_named_and_no_redirect_is_followed(server, monkeypatch, answer, words):
    monkeypatch.setenv("THREADBOOK_API_KEY", "open-sesame")
    server.before = lambda: answer
    with pytest.raises(ThreadbookError, match=words):
        choose().send(Turn("Hello"))


def test_a_silent_server_times_out(server):
    done = threading.Event()
    server.before = lambda: done.wait() and None
    with pytest.raises(ThreadbookError, match="gave no answer"):
        choose().send(Turn("Hello", timeout=0.1))
    done.set()


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ((), "no back end is chosen"),
        (("sh",), "no back end named"),
        (("claude", "--yolo"), "not the name of a model"),
        (("ollama",), "needs a model"),
        (("openai", "small"), "plain http or https"),
        (("openai", "small", "file:///a-file"), "plain http or https"),
    ],
)
def test_a_bad_choice_is_refused(given, words):
    with pytest.raises(ThreadbookError, match=words):
        choose(*given)


def test_a_server_on_this_machine_gets_no_proxy_and_any_other_does(server, monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", server.url.removeprefix("http://"))  # the server is its own proxy
    choose().send(Turn("Hello"))
    monkeypatch.setattr(servers, "_LOOPBACK", re.compile("no host"))
    choose().send(Turn("Hello"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    choose().send(Turn("Hello"))
    path = "/v1/chat/completions"
    assert [request["path"] for request in server.seen] == [path, server.url + path, path]


def test_a_server_that_hangs_up_is_named(server):
    def fail():
        raise ConnectionError

    server.before = fail
    with pytest.raises(ThreadbookError, match=f"cannot reach {server.url}"):
        choose().send(Turn("Hello"))
