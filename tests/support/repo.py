"""A real git repository for a test, and the small sample book that most tests start from."""

import io
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from platforms import skip_unless_possible
from runner import run_cli
from threadbook.git.repository import Repository
from threadbook.git.workspace import Workspace

PROJECT = Path(__file__).resolve().parents[2]
WHY = "\n\nThe orchard's next season depends on it."  # the body that a commit message needs
DAY = "2026-04-02"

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

_DATED_COMMANDS = ("new", "tell", "publish", "save")
_HINT_PLACEHOLDERS = {
    "WHAT": "Put the count right",
    "WHY": "The record was wrong.",
    "…": "The grower wants it so",
}


class Repo:
    """A folder, usually a repository, with its files, git and Threadbook at hand.

    `env` holds variables for every program that is run in it. A `cwd` is relative to `path`.
    """

    def __init__(self, path):
        self.path = Path(path)
        self.env = {}

    @classmethod
    def create(cls, path):
        path.mkdir(parents=True)
        repo = cls(path)
        repo.git("init", "-q")
        return repo

    def copy(self, path):
        copy = type(self)(shutil.copytree(self.path, path, symlinks=True))
        copy.env = dict(self.env)
        return copy

    def partial_clone(self, path, *flags):
        """Clone as from a host, so that `--filter` and `--depth` take effect."""
        self.git("config", "uploadpack.allowFilter", "true")
        self.git("clone", *flags, self.path.as_uri(), path)
        return Repo(path)

    def start_book(self):
        self.commit_files(BOOK, "Start the orchard book" + WHY)
        self.git("tag", "start")

    # Files

    def read(self, name):
        return (self.path / name).read_bytes().decode()

    def exists(self, name):
        return (self.path / name).exists()

    def write(self, files, mode="wb"):
        """Write each text or bytes under its name. None deletes the file."""
        for name in [name for name, content in files.items() if content is None]:
            (self.path / name).unlink()
        for name, content in files.items():
            if content is not None:
                skip_unless_possible(str(name))
                path = self.path / name
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open(mode) as file:
                    file.write(content if isinstance(content, bytes) else content.encode())

    def append(self, files):
        self.write(files, "ab")

    def edit(self, name, old, new):
        text = self.read(name)
        assert old in text, text
        self.write({name: text.replace(old, new, 1)})

    def write_script(self, name, body, shebang="#!/bin/sh"):
        self.write({name: f"{shebang}\n{body}\n"})
        (self.path / name).chmod(0o755)
        return self.path / name

    def write_hook(self, name, body):
        self.write_script(f".git/hooks/{name}", body)

    def files(self, under=".", *, with_git=False):
        """Return the bytes of each file in a folder, by its path from there."""
        top, found = self.path / under, {}
        for folder, subfolders, names in os.walk(top):
            if not with_git:
                subfolders[:] = [name for name in subfolders if name != ".git"]
            for path in (Path(folder, name) for name in names if with_git or name != ".git"):
                if path.is_file():
                    found[path.relative_to(top).as_posix()] = path.read_bytes()
        return found

    def transcripts(self, folder="raw"):
        return sorted(self.path.glob(f"{folder}/transcripts/**/*.md"))

    # Git and other programs

    def run(self, *argv, check=True, cwd=".", input=None):
        if os.name == "nt" and argv[0] in ("sh", "bash"):
            pytest.skip("it needs a POSIX shell and its paths")
        done = subprocess.run(
            [str(arg) for arg in argv],
            cwd=self.path / cwd,
            env=os.environ | self.env if self.env else None,
            input=(input or "").encode(errors="replace"),  # as text, it would get CRLF on Windows
            capture_output=True,
            timeout=240,
        )
        done.stdout, done.stderr = (
            io.TextIOWrapper(io.BytesIO(output), "utf-8", "replace").read()
            for output in (done.stdout, done.stderr)
        )
        assert "Traceback (most recent" not in done.stdout + done.stderr, done.stderr
        assert not (check and done.returncode), f"{argv}: {done.stdout}{done.stderr}"
        return done

    def git(self, *args, **options):
        return self.run("git", *args, **options).stdout.strip()

    def git_error(self, *args, cwd="."):
        """Run a git command that must fail, and return what it printed."""
        done = self.run("git", *args, check=False, cwd=cwd)
        assert done.returncode, done.stdout + done.stderr
        return done.stdout + done.stderr

    @property
    def head(self):
        return self.git("rev-parse", "HEAD")

    def stage(self, files):
        self.write(files)
        self.git("add", "-A")

    def commit(self, message, *flags):
        """Commit everything, and return the commit's id."""
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message, *flags)
        return self.head

    def commit_without_hooks(self, subject):
        return self.commit(subject + WHY, "--no-verify")

    def commit_files(self, files, message="Walk the rows" + WHY):
        self.write(files)
        return self.commit(message)

    def configure(self, settings):
        """Commit this text as threadbook.yml."""
        self.commit_files({"threadbook.yml": settings + "\n"}, "Choose the book's settings" + WHY)

    def state(self):
        """Return the files, the commits and the index, to see that a command changed none of them."""
        return self.files(), self.git("log", "--all", "--format=%H"), self.git("ls-files", "--stage")

    # Threadbook's commands

    def cli(self, *args, status=0, cwd="."):
        """Run a command in this process, and return its `Result`. `status=None` accepts any exit status.

        A command that writes a date gets DAY, unless it is given another.
        """
        if args and args[0] in _DATED_COMMANDS and "--date" not in args:
            args = (args[0], "--date", DAY, *args[1:])
        result = run_cli(self.path / cwd, *args, env=self.env)
        assert status in (None, result.status), f"{args}: {result.output}"
        return result

    def spawn(self, *args, **options):
        """Run a command in a process of its own. Prefer `cli`, unless the process is what is tested."""
        return self.run(sys.executable, "-m", "threadbook", *args, **options)

    def cli_json(self, *args, **options):
        end = args.index("--") if "--" in args else len(args)
        return json.loads(self.cli(*args[:end], "--format", "json", *args[end:], **options).stdout)

    def cli_error(self, *args, **options):
        """Run a command that must fail with status 2, and return its error message."""
        result = self.cli(*args, status=2, **options)
        assert result.stdout == ""
        return result.stderr

    def refusal(self, *args, **options):
        """Like `cli_error`, for a command that must also have changed no file."""
        before = self.files()
        message = self.cli_error(*args, **options)
        assert self.files() == before
        return message

    def follow_hint(self, text, words, *more_args, cwd="."):
        """Run the first command in backquotes that contains these words, and return what it printed."""
        commands = [quoted for quoted in re.findall(r"`((?:git|threadbook) [^`]+)`", text) if words in quoted]
        assert commands, text
        program, *args = (_HINT_PLACEHOLDERS.get(word, word) for word in shlex.split(commands[0]))
        if program == "threadbook":
            return self.cli(*args, *more_args, cwd=cwd).output
        done = self.run(program, *args, *more_args, cwd=cwd)
        return done.stdout + done.stderr

    def new(self, *args, **options):
        return self.cli_json("new", *args, **options)["path"]

    def new_entry(self, *args, **options):
        """Make an entry and add some text, since `save` holds back an empty one."""
        path = self.new("entry", *args, **options)
        self.append({path: "\nForty crates.\n"})
        return path

    def save(self, what="Walk the north rows", *flags, **options):
        return self.cli_json("save", "-m", what, "--why", WHY.strip(), *flags, **options)

    def context_paths(self, *args):
        """Return the paths whose text `context` loads, in order."""
        records = self.cli_json("context", *args)["records"]
        return list(dict.fromkeys(row["path"] for row in records if row["loaded"] in ("whole", "cut")))

    # What `check` finds

    def findings(self, *flags, **options):
        return self.cli("check", "--format", "json", *flags, status=None, **options).findings

    def finding(self, rule, *flags):
        return next(finding for finding in self.findings(*flags) if finding["rule"] == rule)

    def errors(self, *flags, **options):
        """Return `RULE PATH` for each error."""
        return _summaries(
            finding for finding in self.findings(*flags, **options) if finding["severity"] == "error"
        )

    def problems(self, *flags, ignore=(), **options):
        """Return `RULE PATH` for each error and warning, except those of the ignored rules."""
        return _summaries(
            finding for finding in self.findings(*flags, **options) if finding["rule"] not in ignore
        )

    def lasting_problems(self, *flags, **options):
        """Return the `problems`, except those that only say that the work is not committed yet."""
        is_dirty = self.exists(".git") and self.git("status", "--porcelain")
        unsaved = ("commit-pending", "session-unlogged") if is_dirty else ()
        return self.problems(*flags, ignore=("history-incomplete", *unsaved), **options)

    # Threadbook's own objects

    @property
    def repository(self):
        """The `Repository`, as a command that starts now would find it."""
        return Repository.find(self.path)

    def outline(self, path):
        with Workspace(self.path) as workspace:
            return workspace.working_book().outline(path)


def _summaries(findings):
    return [f"{finding['rule']} {finding['path']}" for finding in findings]
