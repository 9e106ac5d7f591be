"""Eight agents, each a process of its own, write and save at once."""

import json
import os
import re
import subprocess
import sys

import pytest

from repo import DAY, WHY, Repo

pytestmark = pytest.mark.slow

AGENTS = [f"picker{number}" for number in range(1, 9)]
AGENT = """
import json, sys
from threadbook.cli.main import run
import threadbook.commands.write.new, threadbook.commands.write.save, threadbook.commands.write.tell
print("ready", flush=True)
from pathlib import Path

def fill_in(pattern):
    for entry in Path().glob(pattern):
        entry.write_text(entry.read_text() + "\\nForty crates.\\n")
    return 0

sys.exit(max(fill_in(step) if isinstance(step, str) else run(step) for step in json.load(sys.stdin)))
"""


def work_of(agent):
    return [
        ["new", "entry", f"Tally of {agent}", "--date", DAY],
        f"entries/*-tally-of-{agent}*",
        ["new", "person", f"Buyer {agent}"],
        ["tell", f"Buyer {agent}", "The well is dry", "--from", "Mira", "--in", f"Tally of {agent}"],
        ["save", "-m", "Count the crates", "--why", "The buyer asked.", "--next", "Rest", "--date", DAY],
    ]


def at_once(folders, more=lambda agent: []):
    """All are started and have loaded their code before any gets its commands."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    agents = {
        name: subprocess.Popen(
            [sys.executable, "-c", AGENT], cwd=folder, env=os.environ | {"THREADBOOK_AGENT": name}, **pipes
        )
        for name, folder in zip(AGENTS, folders, strict=True)
    }
    assert [agent.stdout.readline() for agent in agents.values()] == ["ready\n"] * 8
    for name, agent in agents.items():
        with agent.stdin:
            json.dump([*more(name), *work_of(name)], agent.stdin)
    for agent in agents.values():
        with agent:
            output = agent.stdout.read()
        assert agent.returncode == 0, output


def assert_nothing_is_lost(book):
    files = {name: data.decode() for name, data in book.files().items()}
    log = "".join(text for name, text in files.items() if name.startswith("session"))
    blocks = dict(re.findall(r"(?m)^## \S+ Session (\S+): Count the crates\n((?:\n|- .*\n)*)", log))
    assert len(blocks) == 8
    for agent in AGENTS:
        (entry,) = [name for name in files if name.startswith(f"entries/{DAY}-tally-of-{agent}")]
        (fact,) = book.outline(f"people/buyer-{agent}.md").knows
        lines = re.findall(r"- (\w+) \(session (\S+)\): (.*)", blocks[fact.session])
        assert [line[:2] for line in lines] == [
            (label, fact.session) for label in ("Why", "Agent", "Entries", "Changed", "Next")
        ]
        assert lines[1][2] == agent and entry in lines[2][2]
    assert book.git("status", "--porcelain") == ""


def test_in_one_checkout(configured):
    owners = {
        agent: [f"{folder}/*{agent}*" for folder in ("entries", "people", "threads")] for agent in AGENTS
    }
    owners[AGENTS[0]].append("state.md")
    book = configured(json.dumps({"owners": owners, "rules": {"thread-unindexed": "off"}}))
    book.git("tag", "before")
    at_once([book.path] * 8, lambda agent: [["new", "thread", f"Row of {agent}"]])
    assert_nothing_is_lost(book)
    assert book.findings("--base", "before") == []
    for commit in book.git("log", "--name-only", "--format=%x00%(trailers:key=Agent)", "before..").split(
        "\0"
    )[1:]:
        _, agent, *paths = commit.split()
        assert all(agent in path or path in ("session-log.md", "state.md") for path in paths)
    assert len(list(book.path.glob("threads/row-of-*"))) == 8 and "picker1" in book.read("state.md")


def branched(original_orchard, folder, settings):
    book = original_orchard.copy(folder / "a book")
    book.write({"threadbook.yml": settings})
    book.commit("Settle how the book is kept" + WHY)
    book.git("tag", "before")
    for agent in AGENTS:
        book.git("worktree", "add", "-q", folder / agent)
    return book, [folder / agent for agent in AGENTS]


@pytest.fixture(scope="module")
def without_trunk(original_orchard, tmp_path_factory):
    book, worktrees = branched(original_orchard, tmp_path_factory.mktemp("solo"), "format: 1\n")
    at_once(worktrees)
    return book


@pytest.fixture(scope="module")
def with_trunk(original_orchard, tmp_path_factory):
    book, worktrees = branched(original_orchard, tmp_path_factory.mktemp("team"), "history: {trunk: main}\n")
    at_once(worktrees, lambda agent: [["new", "thread", f"Row of {agent}"]])
    return book


def clone(source, path, *flags):
    source.git("clone", "-q", *flags, source.path, path)
    return Repo(path)


@pytest.mark.parametrize("way", ["merge", "rebase", "squash"])
def test_worktrees_come_together(without_trunk, tmp_path, way):
    book = clone(without_trunk, tmp_path / "joined")
    for agent in AGENTS:
        if way == "rebase":
            book.git("rebase", "-q", "main", f"origin/{agent}")
            book.git("switch", "-qC", "main")
        elif way == "merge":
            book.git("merge", "-q", "--no-ff", f"origin/{agent}")
        else:
            book.git("merge", "-q", "--squash", f"origin/{agent}")
            book.git("commit", "-qm", f"Count the crates of {agent}{WHY}")
    assert_nothing_is_lost(book)
    # With no trunk, a squash is one commit like any other, and this one mixes an entry with a person.
    assert {(finding["rule"], finding["severity"]) for finding in book.findings()} == (
        {("commit-mixed", "warning")} if way == "squash" else set()
    )


@pytest.mark.parametrize("way", ["merge", "rebase", "squash"])
def test_a_host_brings_them_to_the_trunk(with_trunk, tmp_path, way):
    """A bare repository has no working tree, and so no merge driver. `merge-tree` fails on a conflict."""
    host = clone(with_trunk, tmp_path / "host.git", "--bare")
    tip = host.git("rev-parse", "main")
    for agent in AGENTS:
        for commit in (
            host.git("rev-list", "--reverse", f"before..{agent}").split() if way == "rebase" else [agent]
        ):
            ours = tip
            if way == "rebase":  # on the commit's own parent, so that only its change is merged
                ours = host.git("commit-tree", "-m", "base", "-p", f"{commit}^", f"{tip}^{{tree}}")
            tree = host.git("merge-tree", "--write-tree", ours, commit)
            message = host.git("log", "-1", "--format=%B", commit)
            tip = host.git(
                "commit-tree", "-m", message, "-p", tip, *(["-p", commit] * (way == "merge")), tree
            )
    host.git("update-ref", "refs/heads/main", tip)
    book = clone(host, tmp_path / "after")
    assert_nothing_is_lost(book)
    assert book.errors("--before", "before") == book.errors() == []
    assert book.lasting_problems().count("thread-unindexed threads/row-of-picker8.md") == 1
    book.cli("check", "--fix")
    assert book.save("List the new threads")["session"].startswith("3-")
    assert {finding["rule"] for finding in book.findings()} <= (
        {"commit-mixed"} if way == "squash" else set()
    )
