"""A book with an inbox, and a model server on a free loopback port."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from repo import DAY, Repo
from threadbook.commands.write.transaction import CLIENT_VARIABLES


class InboxRepo(Repo):
    def harvest(self, text, *flags):
        file = self.path.parent / "talk.md"
        file.write_bytes(text if isinstance(text, bytes) else text.encode())
        return self.cli_json("inbox", "harvest", file, "--date", DAY, *flags)

    def propose(self, text):
        (proposal,) = self.harvest(text)["proposals"]
        return proposal

    def waiting(self):
        return self.cli_json("inbox")["proposals"]

    def decide(self, id, *flags):
        return self.cli_json("inbox", "review", id, "--date", DAY, *flags)["verdicts"][0]

    def approve(self, id, *flags):
        """Approve a proposal, and return the text of the first file that it changed."""
        return self.read(self.decide(id, "--approve", *flags)["paths"][0])

    def not_approved(self, id, *flags):
        """Return why a proposal cannot be approved."""
        before = self.head, self.git("status", "--porcelain")
        message = self.cli_error("inbox", "review", id, "--approve", *flags)
        assert (self.head, self.git("status", "--porcelain")) == before
        return message


@pytest.fixture
def inbox(book, monkeypatch):
    """The sample book, used by a person and not through a client."""
    for name in CLIENT_VARIABLES:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(book.path)
    return InboxRepo(book.path)


@pytest.fixture
def model(monkeypatch):
    """An OpenAI-compatible server that replies with `answer`, and lists what it was `asked`."""
    state = SimpleNamespace(answer=[], asked=[])

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            state.asked.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["messages"])
            text = state.answer if isinstance(state.answer, str) else json.dumps(state.answer)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": {"content": text}}]}).encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("THREADBOOK_BACKEND", "openai")
        monkeypatch.setenv("THREADBOOK_MODEL", "small")
        monkeypatch.setenv("THREADBOOK_URL", f"http://127.0.0.1:{server.server_port}/v1")
        yield state
        server.shutdown()
