import io
import json
import os
import pty
import subprocess
import sys

import pytest

from fake_secrets import fake
from kit import WHY


def history(desk, *flags):
    return [message["text"] for message in desk.data("chat", "--history", *flags)["messages"]]


def test_a_server_gets_the_context_the_history_and_after_a_rotation_the_recent_chunks(desk, server):
    assert desk.call("chat", "Pears?") == (0, "Heard Pears?\n", "")
    answer = desk.data("chat", "Plums?", "--rotate-at", 5)
    desk.data("chat", "Figs?", "--recent", 14)

    _, second, third = ([message["content"] for message in seen["messages"]] for seen in server.seen)
    assert second[1:] == ["Pears?", "Heard Pears?", "Plums?"]
    assert third[1:] == ["Figs?"]
    assert "Blossom is early." in third[0]
    assert third[0].endswith("assistant: Heard Plums?")
    assert "user: Pears?" not in third[0]
    assert (answer["reply"], answer["tokens"], answer["tokenizer"]) == ("Heard Plums?", 0, "estimate")
    assert desk.git("ls-files", "raw/transcripts") == answer["chunk"]
    assert "chat-main/0002-" in desk.data("chat", "--rotate")["chunk"]
    assert history(desk)[::2] == ["Pears?", "Plums?", "Figs?"]
    assert desk.faults() == []


def test_a_clients_session_lasts_until_a_rotation_a_change_in_the_book_or_its_loss(desk, calls):
    def send(*args):
        desk.data("chat", "--backend", "claude", *args)
        return calls()[-1]

    first, second, third = send("Pears?"), send("Plums?", "--rotate-at", 5), send("Figs?")
    assert (second["session"], second["text"]) == (first["session"], "Plums?")
    assert third["session"] != first["session"]
    assert "assistant: Heard Plums?" in third["text"]
    desk.append({"identity.md": "\nShe keeps bees.\n"})
    assert "She keeps bees." in send("Bees?")["text"]
    assert "assistant: Heard Bees?" in send("pruned")["text"]
    assert [call["resumes"] for call in calls()] == [False, True, False, False, True, False]


def test_an_unanswered_message_is_kept_once_and_goes_along(desk, server):
    server.before = lambda: (503, {"error": "Busy"})
    for _ in range(2):
        assert "Your message is kept" in desk.refusal("chat", "Pears?")
    server.before = lambda: None
    assert desk.data("chat", "Plums?")["reply"] == "Heard Pears?\n\nPlums?"
    assert history(desk)[:2] == ["Pears?", "Plums?"]


def test_a_refused_commit_costs_neither_the_reply_nor_the_history(desk, server):
    desk.write({".git/hooks/pre-commit": "#!/bin/sh\nexit 1\n"})
    (desk.path / ".git/hooks/pre-commit").chmod(0o755)
    answer = desk.data("chat", "Pears?", "--rotate-at", 1)
    assert (answer["reply"], answer["chunk"], len(answer["warnings"])) == ("Heard Pears?", None, 1)
    assert history(desk) == ["Pears?", "Heard Pears?"]


def test_a_person_gets_nothing_of_the_book_or_of_other_conversations(desk, calls):
    desk.write({"people/tomas.md": "# Tomas\n\n## Knows\n\n- The gate sticks\n\n## Doesn't Know\n"})
    for flags in ([], ["--as", "Tomas"], ["--as", "Mira", "--name", "other"]):
        desk.data("chat", "--backend", "claude", "--rotate-at", 1, *flags, "A confidence")
    desk.data("chat", "--backend", "claude", "--rotate-at", 1, "--as", "mira", "Good morning")
    desk.data("chat", "--backend", "claude", "--as", "people/mira.md", "Well?")

    args, text = calls()[-1]["args"], calls()[-1]["text"]
    assert "The well is dry" in text
    assert "user: Good morning" in text
    assert not [secret for secret in ("confidence", "lease", "Blossom", "gate sticks") if secret in text]
    assert (args[args.index("--tools") + 1], "--safe-mode" in args, "--add-dir" in args) == ("", True, False)
    assert "files are off" in desk.refusal("chat", "--as", "Mira", "--files", "read", "Well?")


@pytest.mark.parametrize(("setting", "folder"), [("keep", "raw"), ("ignore", "scratch")])
def test_no_secret_is_written_or_printed(desk, server, setting, folder):
    desk.use(f"transcripts: {setting}")
    key = fake("github")
    assert desk.data("chat", key)["reply"] == "Heard [REDACTED:github-token]"
    assert key not in desk.read("scratch/chat/chat-main/turns.json")
    desk.data("chat", "--rotate")
    (page,) = desk.pages(folder)
    assert "> [REDACTED:github-token]" in page.read_text()
    assert desk.git("status", "--porcelain") == ""


def test_a_book_chooses_no_back_end_and_no_file_of_the_machine(desk, server, monkeypatch, tmp_path):
    desk.data("chat", "Pears?", "--rotate-at", 1)
    (page,) = desk.pages()
    desk.write({"../private.md": "## User\n\n> A private matter\n"})
    page.with_name("0002-0123456789ab.md").symlink_to(tmp_path / "private.md")
    desk.data("chat", "Plums?")
    assert "private" not in json.dumps(server.seen)

    (desk.path / "scratch/chat/chat-other").symlink_to(tmp_path)
    assert "symlink" in desk.refusal("chat", "--name", "other", "Figs?")
    monkeypatch.delenv("THREADBOOK_BACKEND")
    desk.write({"threadbook.yml": f"chat: {{backend: openai, model: small, url: '{server.url}'}}\n"})
    desk.commit("Name a back end" + WHY)
    assert "`chat`" in desk.refusal("chat", "Figs?")
    assert len(server.seen) == 2


def test_bad_input_is_refused_before_anything_is_sent(desk, server, monkeypatch):
    assert "cannot name a conversation" in desk.refusal("chat", "--name", "../x", "Hello")
    assert "no person named" in desk.refusal("chat", "--as", "Nobody", "Hello")
    assert "is empty" in desk.refusal("chat", " ")
    for data, words in ((b"\xff\0", "standard input"), ("ä".encode() * 500_001, "over 1,000,000 bytes")):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
        assert words in desk.refusal("chat")
    desk.write({"scratch/chat/chat-main/turns.json": "{"})
    assert "turns.json is damaged" in desk.refusal("chat", "Hello")
    assert (server.seen, desk.read("scratch/chat/chat-main/turns.json")) == ([], "{")


def test_standard_input_is_one_message(desk, server, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("Äpfel?\r\nPears?\r\n".encode("utf-16"))))
    assert desk.data("chat")["reply"] == "Heard Äpfel?\nPears?"


def test_a_terminal_goes_on_after_a_failure(desk, server):
    answers = [None, (500, {})]
    server.before = answers.pop
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"/help\n/rotat\nPears?\n\nPlums\\\nand figs?\n/rotate\n/quit\n")
    command = [sys.executable, "-m", "threadbook", "chat"]
    done = subprocess.run(command, stdin=terminal, capture_output=True, text=True, timeout=240, check=True)
    os.close(keyboard), os.close(terminal)
    assert "status 500" in done.stderr
    assert done.stderr.count("/rotate writes a chunk") == 3 and "no command /rotat." in done.stderr
    assert len(server.seen) == 2
    assert "Heard Pears?\n\nPlums\nand figs?\n" in done.stdout
    assert len(desk.pages()) == 1


@pytest.mark.parametrize("backend", ["openai", "ollama"])
def test_an_answer_that_was_cut_off_gets_a_warning(desk, server, monkeypatch, backend):
    def answer(text, why):
        said = {"message": {"content": text}}
        body = (
            said | {"done_reason": why}
            if backend == "ollama"
            else {"choices": [said | {"finish_reason": why}]}
        )
        server.before = lambda: (200, body)

    monkeypatch.setenv("THREADBOOK_BACKEND", backend)
    answer("Pears.", "stop")
    assert desk.call("chat", "Which?") == (0, "Pears.\n", "")
    answer("[] Pears and", "length")
    status, out, err = desk.call("chat", "Which?")
    assert (status, out) == (0, "[] Pears and\n") and "warning: the answer was cut off" in err
    assert "cut off" in desk.data("inbox", "harvest", "state.md")["warnings"][0]
    answer("", "length")
    assert "cut off before its answer began" in desk.refusal("chat", "Which?")
