"""A book with tasks, and a stand-in for Claude Code that runs a shell script."""

import os

import pytest

from repo import WHY, Repo

STAND_IN = """\
#!/bin/sh
cat > "{out}/prompt"
echo "$@" > "{out}/arguments"
echo call >> "{out}/calls"
OUT="{out}"
{script}
echo '{{"result": "It is done."}}'
"""


class TaskRepo(Repo):
    """`out` is the folder where the stand-in records its calls."""

    def task(self, *args, status=0):
        return self.cli_json("task", *args, status=status)

    def statuses(self):
        return {row["title"]: row["status"] for row in self.task("list", "--all")["tasks"]}

    def approved(self, title="Count the plums", verify="test -f plums.txt", commit=True):
        self.task("add", title, *(["--verify", verify] if verify else []))
        if commit:
            self.commit("List what the orchard needs" + WHY)
        return self.task("approve", title)

    def client(self, script):
        """Set what the stand-in does when it is called."""
        program = self.out / "bin/claude"
        program.write_text(STAND_IN.format(out=self.out, script=script))
        program.chmod(0o755)

    def run_tasks(self, *flags, status=0):
        return self.task("run", "--backend", "claude", *flags, status=status)

    @property
    def calls(self):
        file = self.out / "calls"
        return file.read_text().count("call") if file.exists() else 0

    def worktree(self):
        self.git("worktree", "add", "-q", "../other")
        return TaskRepo(self.path.parent / "other")


@pytest.fixture
def tasks(book, tmp_path, monkeypatch):
    tasks = TaskRepo(book.path)
    tasks.out = tmp_path / "out"
    (tasks.out / "bin").mkdir(parents=True)
    tasks.client("")  # so that no test can reach a real client
    monkeypatch.setenv("PATH", str(tasks.out / "bin"), prepend=os.pathsep)
    return tasks
