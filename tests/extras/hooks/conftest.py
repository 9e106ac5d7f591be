"""Books, and clients that call their hooks."""

import json
import shutil
from contextlib import chdir

import pytest

from kit import WHY, Repo
from threadbook.base.clients import all_clients
from threadbook.cli.main import run
from threadbook.extras.hooks.main import answer_hook

CONFIG = "owners: {scribe: [people/]}\n"


class Hooked(Repo):
    def copy(self, path):
        return Hooked(shutil.copytree(self.path, path, symlinks=True))

    def payload(self, event, client="claude", **fields):
        name = next(name for name, it in all_clients()[client].events.items() if it == event)
        return {"hook_event_name": name, "session_id": "one", "cwd": str(self.path)} | fields

    def send(self, data, client="claude"):
        with chdir(self.path):
            return json.loads(
                answer_hook(client, data if isinstance(data, bytes) else json.dumps(data).encode())
            )

    def hook(self, event, client="claude", **fields):
        reply = self.send(self.payload(event, client, **fields), client)
        assert "systemMessage" not in reply, reply
        return reply

    def context(self, event="start", client="claude", **fields):
        return self.hook(event, client, **fields).get("hookSpecificOutput", {}).get("additionalContext")

    def denial(self, tool, given, client="claude", **fields):
        reply = self.hook("tool", client, tool_name=tool, tool_input=given, **fields)
        if client == "gemini":
            return reply["reason"] if reply.get("decision") == "deny" else None
        specific = reply.get("hookSpecificOutput", {})
        assert specific.get("permissionDecision") in ("deny", None)
        return specific.get("permissionDecisionReason")

    def writing(self, path, text, **fields):
        return self.denial("Write", {"file_path": str(self.path / path), "content": text}, **fields)

    def running(self, command, **fields):
        return self.denial("Bash", {"command": command}, **fields)

    def tb(self, *args, status=0):
        with chdir(self.path):
            assert run(list(args)) == status

    def log(self, capsys, *options):
        capsys.readouterr()
        self.tb("hook", "log", "--format", "json", *options)
        return json.loads(capsys.readouterr().out)["log"]


@pytest.fixture(scope="session")
def shared(tmp_path_factory):
    """For tests that change no file of it."""
    book = Hooked.create(tmp_path_factory.mktemp("hooked") / "a book")
    book.write({"threadbook.yml": CONFIG, ".gitignore": "scratch/\n", "src/press.py": "print()\n"})
    book.write({"entries/quote.md": "# Quote\r\n\r\nShe said “no”.\r\n"})
    book.start_book()
    return book


@pytest.fixture
def own(shared, tmp_path):
    ignored = shutil.ignore_patterns("scratch", "*.sample")
    return Hooked(shutil.copytree(shared.path, tmp_path / "a book", ignore=ignored))


@pytest.fixture(scope="session")
def adopted(tmp_path_factory):
    """A project with settings of its own, after `init` for every client."""
    book = Hooked.create(tmp_path_factory.mktemp("adopted") / "a book")
    book.theirs = {
        ".claude/settings.json": '{\n  "model": "opus"\n}\n',
        ".gemini/settings.json": '\ufeff{\r\n\t// ours\r\n\t"ui": {"theme": "Ayu"} // for now\r\n}\r\n',
        "opencode.jsonc": '{\n  "theme": "dark",\n}\n',
    }
    book.write(book.theirs)
    book.commit("Set up the assistants" + WHY)
    book.tb("init", "--defaults", "--clients", ",".join(all_clients()))
    return book


@pytest.fixture
def wired(adopted, tmp_path):
    return adopted.copy(tmp_path / "a book")
