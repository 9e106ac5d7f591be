"""A book with tasks, and a stand-in for Claude Code that runs a shell script."""

import json
import os
import shutil

import pytest

from in_process import first_book  # noqa: F401
from kit import WHY
from writer import Writer

STAND_IN = """\
#!/bin/sh
cat > "{out}/prompt"
echo "$@" > "{out}/arguments"
echo call >> "{out}/calls"
OUT="{out}"
{script}
echo '{{"result": "It is done."}}'
"""


class Tasks(Writer):
    def task(self, *args, status=0):
        return json.loads(self.tb("task", *args, "--format", "json", status=status).out)

    def statuses(self):
        return {row["title"]: row["status"] for row in self.task("list", "--all")["tasks"]}

    def approved(self, title="Count the plums", verify="test -f plums.txt", commit=True):
        self.task("add", title, *(["--verify", verify] if verify else []))
        if commit:
            self.commit("List what the orchard needs" + WHY)
        return self.task("approve", title)

    def client(self, script):
        program = self.out / "bin/claude"
        program.write_text(STAND_IN.format(out=self.out, script=script))
        program.chmod(0o755)

    def beat(self, *flags, status=0):
        return self.task("run", "--backend", "claude", *flags, status=status)

    @property
    def calls(self):
        file = self.out / "calls"
        return file.read_text().count("call") if file.exists() else 0

    def worktree(self):
        self.git("worktree", "add", "-q", "../other")
        return Tasks(self.path.parent / "other")


@pytest.fixture
def tasks(first_book, tmp_path, monkeypatch):  # noqa: F811
    book = Tasks(shutil.copytree(first_book, tmp_path / "a book"))
    book.out = tmp_path / "out"
    (book.out / "bin").mkdir(parents=True)
    book.client("")  # so that no test can reach a real one
    monkeypatch.setenv("PATH", str(book.out / "bin"), prepend=os.pathsep)
    return book
