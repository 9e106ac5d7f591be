import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from in_process import Desk, first_book  # noqa: F401
from threadbook.commands.write.transaction import CLIENT_VARIABLES


class Inbox(Desk):
    def harvest(self, text, *flags):
        file = self.path.parent / "talk.md"
        file.write_bytes(text if isinstance(text, bytes) else text.encode())
        return self.data("inbox", "harvest", file, "--date", "2026-04-02", *flags)

    def propose(self, text):
        (proposal,) = self.harvest(text)["proposals"]
        return proposal

    def waiting(self):
        return self.data("inbox")["proposals"]

    def decide(self, id, *flags):
        return self.data("inbox", "review", id, "--date", "2026-04-02", *flags)["verdicts"][0]

    def approve(self, id, *flags):
        return self.read(self.decide(id, "--approve", *flags)["paths"][0])

    def not_approved(self, id, *flags):
        before = self.git("rev-parse", "HEAD"), self.git("status", "--porcelain")
        said = self.refusal("inbox", "review", id, "--approve", *flags)
        assert (self.git("rev-parse", "HEAD"), self.git("status", "--porcelain")) == before
        return said


@pytest.fixture
def inbox(first_book, tmp_path, capsys, monkeypatch):  # noqa: F811
    for name in CLIENT_VARIABLES:
        monkeypatch.delenv(name, raising=False)
    book = Inbox(shutil.copytree(first_book, tmp_path / "a book"))
    book.capsys = capsys
    monkeypatch.chdir(book.path)
    return book


@pytest.fixture
def model(monkeypatch):
    """An OpenAI-compatible server that gives `answer`, and keeps what it was `asked`."""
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
