"""In a copy of the project: a new client takes two files, and the core runs without extras/."""

import json
import shutil

import pytest

from repo import PROJECT, WHY, Repo

pytestmark = pytest.mark.slow

TOY_DATA = {
    "title": "Toy Assistant",
    "order": 70,
    "bootstrap": "TOY.md",
    "skills": ".toy/skills",
    "variables": ["TOY_SESSION"],
    "servers": {".toy/config.json": {"key": "servers", "entry": {"run": ["sh", "-c", "<serve>"]}}},
    "hooks": {
        "file": ".toy/config.json",
        "events": {"Hello": {"kind": "start", "timeout": 5}, "Acting": {"kind": "tool", "timeout": 5}},
        "disabled_by": [{"setting": "safety.hooks", "is": False}],
        "trust_hint": "Run `toy trust`.",
    },
}
TOY_ADAPTER = """
from threadbook.extras.clients.adapter import Adapter, HeadlessClient, TranscriptReader
from threadbook.extras.clients.tool_calls import shell_tool


class Toy(Adapter, HeadlessClient, TranscriptReader):
    def parse_tool(self, name, fields):
        return shell_tool(name, fields, fields["line"])

    def format_reply(self, call, answer):
        return {"verdict": answer.decision, "text": answer.context or answer.reason}

    def send(self, turn, run):
        output = run.execute(["tail", "-n", "1"], {})
        return run.reply(output, output.stdout.upper(), run.session, "")

    def recognises(self, line):
        return "toy_says" in line

    def session_id(self, line):
        return line.get("game")

    def messages(self, lines):
        from threadbook.extras.transcripts.messages import Message

        return (Message("assistant", line["toy_says"]) for line in lines)


ADAPTER = Toy
"""


@pytest.fixture
def project(tmp_path):
    copy = Repo.create(tmp_path / "project")
    for folder in ("checker", "schemas", "template"):
        shutil.copytree(PROJECT / folder, copy.path / folder)
    for file in ("copier.yml", ".gitignore"):
        shutil.copy(PROJECT / file, copy.path)
    return copy


def init_with(project, repo, client):
    project.commit("Change the project" + WHY)
    repo.env = {"PYTHONPATH": str(project.path / "checker")}
    return repo.spawn("init", "--defaults", "--ci", "none", "--clients", client).stdout


def test_a_client_is_one_data_file_and_one_adapter(project, repo, tmp_path):
    project.write({"schemas/clients/toy.json": json.dumps(TOY_DATA)})
    project.write({"checker/threadbook/extras/clients/toy.py": TOY_ADAPTER})

    assert "Set up hooks and an MCP server for Toy Assistant" in init_with(project, repo, "toy")
    settings = json.loads(repo.read(".toy/config.json"))
    assert settings["servers"]["threadbook"]["run"][-1].endswith("sh .threadbook/run mcp")
    assert repo.read("TOY.md") == "@AGENTS.md\n"
    assert "# Save a session" in repo.read(".toy/skills/threadbook-save/SKILL.md")
    assert not repo.git("status", "--porcelain")
    report = repo.spawn("doctor").stdout
    assert "through AGENTS.md and TOY.md" in report
    assert "Run `toy trust`." in report

    def hook(event, **fields):
        command = settings["hooks"][event][0]["hooks"][0]["command"]
        payload = json.dumps({"hook_event_name": event, **fields})
        return json.loads(repo.run("sh", "-c", command, input=payload).stdout)

    assert "Constitution" in hook("Hello")["text"]
    assert hook("Acting", tool_input={"line": "ls"})["verdict"] == "pass"
    assert hook("Acting", tool_input={"line": "git commit --no-verify"})["verdict"] == "deny"
    assert (
        "hooks with which Toy Assistant" in hook("Acting", tool_input={"line": "rm .toy/config.json"})["text"]
    )
    assert "Toy Assistant has the MCP server and the hooks" in repo.spawn("doctor").stdout

    assert repo.spawn("chat", "--backend", "toy", "Any pears?").stdout == "ANY PEARS?\n"
    (tmp_path / "game.jsonl").write_text('{"game": "one", "toy_says": "Nine pears."}\n')
    repo.spawn("import", tmp_path / "game.jsonl")
    (page,) = repo.path.glob("raw/transcripts/toy-*.md")
    assert "Client: Toy Assistant" in page.read_text("utf-8")

    repo.write({".toy/config.json": json.dumps(settings | {"safety": {"hooks": False}})})
    assert "switches the hooks of Toy Assistant off" in repo.spawn("doctor", check=False).stdout

    # Its bootstrap has a bootstrap's size limit, and marks a book that has no config.
    repo.write({"TOY.md": "Read state.md.\n" * 100})
    assert "size-bytes" in repo.spawn("check", check=False).stdout
    bare = Repo.create(tmp_path / "bare")
    bare.env = repo.env
    bare.write({"TOY.md": "Read state.md.\n", "state.md": "# State\n"})
    assert "layout-missing" in bare.spawn("check", check=False).stdout


def test_the_core_runs_without_extras(project, repo):
    shutil.rmtree(project.path / "checker/threadbook/extras")
    assert "no hooks and no MCP server" in init_with(project, repo, "claude")
    assert "no hooks and no MCP server" in repo.spawn("doctor").stdout
    repo.spawn("new", "person", "Mira")
    repo.spawn("tell", "Mira", "The well is dry")
    repo.spawn("save", "-m", "Add Mira", "--why", "She runs the orchard.")
    assert repo.errors() == []
    assert "The well is dry" in repo.spawn("context", "--as", "Mira").stdout
    repo.spawn("status")
    repo.spawn("update", "--clients", "claude,gemini")
    assert repo.read("GEMINI.md") == "@AGENTS.md\n"
    usage = repo.spawn("--help").stdout
    assert "doctor" in usage
    assert "optional" not in usage

    misspelt = repo.spawn("tell", "Mria", "The pump works", check=False)
    assert (misspelt.returncode, "no person named" in misspelt.stderr) == (2, True)
    hook = repo.spawn("hook", "claude", input="{}", check=False)
    assert (hook.returncode, "There is no command `hook`" in hook.stderr) == (2, True)
    # A client calls the launcher, which turns that failure into a message and blocks nothing.
    assert "systemMessage" in json.loads(
        repo.run("sh", ".threadbook/run", "hook", "claude", input="{}").stdout
    )

    repo.append({"threadbook.yml": "authority: human\n"})
    repo.commit("Let only people write" + WHY)
    held = repo.spawn("new", "person", "Oren", "--agent", "scribe", check=False)
    assert (held.returncode, "only a person" in held.stderr) == (2, True)
