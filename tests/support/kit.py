"""Real repositories and real processes for tests."""

import json
import os
import subprocess
import sys
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
WHY = "\n\nThe orchard's next season depends on it."

BOOK = {
    "AGENTS.md": "Read state.md, rules.md and the end of session-log.md first.\n",
    "state.md": "# State\n\n## Current Situation\n\nBlossom is early.\n\n"
    "## Active Threads\n\n- [Frost](threads/frost.md)\n",
    "rules.md": "# Rules\n\n## Constitution\n\n- Never edit an entry.\n",
    "identity.md": "# Identity\n\nThe orchard's clerk.\n",
    "session-log.md": "# Session log\n\n## 2026-03-01 Session 1: counting\n\nCounted the trees.\n",
    "people/mira.md": "# Mira\n\n## Role\n\nGrower\n\n## Knows\n\n- The well is dry\n\n"
    "## Doesn't Know\n\n- The lease ends in June\n",
    "threads/frost.md": "# Frost\n\nStatus: active\n",
    "entries/count.md": "# Tree count\n\nThere are 212 pear trees.\nNine are cankered.\n",
    "raw/count.md": "user: how many trees?\nassistant: 212, by the north gate.\n",
}


class Repo:
    def __init__(self, path):
        self.path = Path(path)
        self.env = {}

    @classmethod
    def create(cls, path):
        path.mkdir(parents=True)
        repo = cls(path)
        repo.git("init", "-q")
        return repo

    def start_book(self):
        self.write(BOOK)
        self.commit("Start the orchard book" + WHY)
        self.git("tag", "start")

    def run(self, *argv, check=True, cwd=".", input=None):
        done = subprocess.run(
            [str(arg) for arg in argv],
            cwd=self.path / cwd,
            env=os.environ | self.env,
            input=input or "",
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=240,
        )
        assert "Traceback (most recent" not in done.stdout + done.stderr, done.stderr
        assert not (check and done.returncode), f"{argv}: {done.stdout}{done.stderr}"
        return done

    def git(self, *args, **options):
        return self.run("git", *args, **options).stdout.strip()

    def threadbook(self, *args, **options):
        return self.run(sys.executable, "-m", "threadbook", *args, **options)

    def write(self, files, mode="wb"):
        for name, content in files.items():
            path = self.path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open(mode) as file:
                file.write(content if isinstance(content, bytes) else content.encode())

    def append(self, files):
        self.write(files, "ab")

    def read(self, name):
        return (self.path / name).read_bytes().decode()

    def commit(self, message):
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def findings(self, *flags, **options):
        done = self.threadbook("check", "--format", "json", *flags, check=False, **options)
        assert done.returncode in (0, 1), done.stderr
        return json.loads(done.stdout)["findings"]

    def errors(self, *flags, **options):
        found = self.findings(*flags, **options)
        return [f"{f['rule']} {f['path']}" for f in found if f["severity"] == "error"]
