"""A user at a book: runs commands in this process, and does what their hints say."""

import io
import json
import re
import shlex
import shutil
from contextlib import chdir, redirect_stderr, redirect_stdout

from kit import Repo
from threadbook.cli.main import run

_BLANKS = {"WHAT": "Put the count right", "WHY": "The record was wrong.", "…": "The grower wants it so"}


class Hands(Repo):
    def copy(self, path):
        return Hands(shutil.copytree(self.path, path, symlinks=True))

    def attempt(self, *args, cwd="."):
        output = io.StringIO()
        with chdir(self.path / cwd), redirect_stdout(output), redirect_stderr(output):
            status = run([str(arg) for arg in args])
        assert "error: unexpected" not in output.getvalue(), output.getvalue()
        return status, output.getvalue()

    def do(self, *args, status=0, cwd="."):
        """All that the command printed."""
        code, said = self.attempt(*args, cwd=cwd)
        assert code == status, said
        return said

    def findings(self, *flags, cwd="."):
        return json.loads(self.attempt("check", "--format", "json", *flags, cwd=cwd)[1])["findings"]

    def finding(self, rule, *flags):
        return next(it for it in self.findings(*flags) if it["rule"] == rule)

    def save(self, cwd="."):
        return self.do("save", "-m", _BLANKS["WHAT"], "--why", _BLANKS["WHY"], cwd=cwd)

    def edit(self, name, old, new):
        assert old in self.read(name)
        self.write({name: self.read(name).replace(old, new, 1)})

    def follow(self, said, words, *more, cwd="."):
        """Run the first command in backquotes that holds these words. Returns what it printed."""
        commands = [it for it in re.findall(r"`((?:git|threadbook) [^`]+)`", said) if words in it]
        assert commands, said
        program, *args = (_BLANKS.get(word, word) for word in shlex.split(commands[0]))
        if program == "threadbook":
            return self.do(*args, *more, cwd=cwd)
        done = self.run(program, *args, *more, cwd=cwd)
        return done.stdout + done.stderr

    def refused(self, *args, cwd="."):
        """What a git command that fails prints."""
        done = self.run("git", *args, check=False, cwd=cwd)
        assert done.returncode, done.stdout + done.stderr
        return done.stdout + done.stderr

    def files(self, under="."):
        """The bytes of each file in a folder, but for git's own."""
        top = self.path / under
        found = {it.relative_to(top): it for it in top.rglob("*") if it.is_file()}
        return {name.as_posix(): it.read_bytes() for name, it in found.items() if ".git" not in name.parts}
