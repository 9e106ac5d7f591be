"""The review on a real terminal."""

import os
import select
import subprocess
import sys
import time

import pytest

termios = pytest.importorskip("termios")

EDITOR = (
    "import pathlib, sys; f = pathlib.Path(sys.argv[1]); f.write_text(f.read_text().replace('May', 'April'))"
)


class Terminal:
    def __init__(self, folder, **env):
        self.master, slave = os.openpty()
        command = [sys.executable, "-m", "threadbook", "inbox", "review"]
        env = os.environ | {"NO_COLOR": "1"} | env
        self.process = subprocess.Popen(command, cwd=folder, stdin=slave, stdout=slave, stderr=slave, env=env)
        self.slave, self.unread = slave, b""

    def until(self, words):
        while words.encode() not in self.unread:
            assert select.select([self.master], [], [], 120)[0], self.unread
            self.unread += os.read(self.master, 4096)
        seen, _, self.unread = self.unread.partition(words.encode())
        return seen.decode()

    def press(self, key, after="[q]uit"):
        """Returns what was on the screen. Keys count only once the terminal waits for one."""
        seen = self.until(after)
        while termios.tcgetattr(self.slave)[3] & termios.ICANON:
            assert self.process.poll() is None
            time.sleep(0.01)
        os.write(self.master, key.encode())
        return seen

    def close(self):
        try:
            return self.process.wait(120)
        finally:
            self.process.kill()
            os.close(self.master)
            os.close(self.slave)


def test_each_key(inbox, tmp_path):
    found = inbox.harvest(
        "Decision: graft in May\nTIL: wasps are harmless\nFact: the fans came\n"
        "Fact: the rent is confidential\nFact: There are 215 pear trees\nFact: it is 4012 8888 8888 "
        + "1881\nTODO: mow\nTODO: rake"
    )["proposals"]
    (tmp_path / "editor.py").write_text(EDITOR)
    terminal = Terminal(inbox.path, VISUAL=f'"{sys.executable}" "{tmp_path / "editor.py"}"')

    assert "1 of 8" in terminal.press("e")
    assert "Graft in April" in terminal.press("A")
    terminal.press("r")
    for where in ("nowhere", "Frost"):
        terminal.press("d")
        terminal.until("To: ")
        os.write(terminal.master, f"{where}\n".encode())
    assert "threads/frost.md" in terminal.press("a")
    for answer in "ny":
        assert "privacy medium" in terminal.press("a")
        terminal.press(answer, "[n]o")
    assert "There are 212 pear trees" in terminal.press("u")
    terminal.press("a")
    assert "[a]pprove" not in terminal.press("s")
    terminal.press("q")
    terminal.until("3 still waiting.")

    assert terminal.close() == 0
    assert inbox.git("log", "--format=%s", "start..").split("\n") == [
        "Add the fact “There are 215 pear trees”",
        "Add the fact “The rent is confidential”",
        "Add the fact “The fans came”",
        "Add the decision “Graft in April”",
    ]
    assert "Supersedes: [Tree count]" in inbox.git("show")
    assert [proposal["id"] for proposal in inbox.cli_json("inbox", "list", "--rejected")["proposals"]] == [
        found[1]["id"]
    ]
    assert inbox.problems() == []


@pytest.mark.slow
def test_control_c_decides_nothing(inbox):
    inbox.propose("TODO: mow")
    terminal = Terminal(inbox.path)
    terminal.press("\x03")
    assert terminal.close() == 130
    assert len(inbox.waiting()) == 1
