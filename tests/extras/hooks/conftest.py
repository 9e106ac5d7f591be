"""Books whose hooks a test calls as a client would."""

import json
import shutil
from contextlib import chdir

import pytest

from repo import WHY, Repo
from threadbook.base.clients import all_clients
from threadbook.extras.hooks.main import answer_hook

CONFIG = "owners: {scribe: [people/]}\n"


class HookRepo(Repo):
    def payload(self, event, client="claude", **fields):
        name = next(name for name, meaning in all_clients()[client].events.items() if meaning == event)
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

    def denial(self, tool, tool_input, client="claude", **fields):
        """Return why the hook denies a tool call, or None if it lets the call pass."""
        reply = self.hook("tool", client, tool_name=tool, tool_input=tool_input, **fields)
        if client == "gemini":
            return reply["reason"] if reply.get("decision") == "deny" else None
        specific = reply.get("hookSpecificOutput", {})
        assert specific.get("permissionDecision") in ("deny", None)
        return specific.get("permissionDecisionReason")

    def write_denial(self, path, text, **fields):
        return self.denial("Write", {"file_path": str(self.path / path), "content": text}, **fields)

    def shell_denial(self, command, **fields):
        return self.denial("Bash", {"command": command}, **fields)

    def hook_log(self, *options):
        return self.cli_json("hook", "log", *options)["log"]


@pytest.fixture(scope="session")
def shared_book(tmp_path_factory):
    """A book for the tests that change none of its files."""
    book = HookRepo.create(tmp_path_factory.mktemp("hooks") / "a book")
    book.write({"threadbook.yml": CONFIG, ".gitignore": "scratch/\n", "src/press.py": "print()\n"})
    book.write({"entries/quote.md": "# Quote\r\n\r\nShe said “no”.\r\n"})
    book.start_book()
    return book


@pytest.fixture
def own_book(shared_book, tmp_path):
    """A copy of `shared_book`, without what hooks have left in its scratch folder."""
    ignored = shutil.ignore_patterns("scratch")
    return HookRepo(shutil.copytree(shared_book.path, tmp_path / "a book", ignore=ignored))


@pytest.fixture(scope="session")
def adopted(tmp_path_factory):
    """A project that had client settings of its own (`theirs`), after `init` for every client."""
    book = HookRepo.create(tmp_path_factory.mktemp("adopted") / "a book")
    book.theirs = {
        ".claude/settings.json": '{\n  "model": "opus"\n}\n',
        ".gemini/settings.json": '\ufeff{\r\n\t// ours\r\n\t"ui": {"theme": "Ayu"} // for now\r\n}\r\n',
        "opencode.jsonc": '{\n  "theme": "dark",\n}\n',
    }
    book.commit_files(book.theirs, "Set up the assistants" + WHY)
    book.cli("init", "--defaults", "--clients", ",".join(all_clients()))
    return book


@pytest.fixture
def with_clients(adopted, tmp_path):
    """A copy of `adopted` that a test may change."""
    return adopted.copy(tmp_path / "a book")
