"""The progress line, on a real pseudo-terminal. Slow work lasts until the test has seen the line."""

import os
import re
import select
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

from threadbook.git.commit import commit_may_prompt

termios = pytest.importorskip("termios")

PRELUDE = """
import os, sys, time
from threadbook.base import progress
progress.DELAY, progress._INTERVAL = 0, 0.005
def work():
    while not os.path.exists(os.environ["RELEASE"]):
        time.sleep(0.005)
    os.remove(os.environ["RELEASE"])
"""
COMMAND = PRELUDE + "from threadbook.__main__ import main; main()"
SLOW_HOOK = '#!/bin/sh\nuntil [ -e "$RELEASE" ]; do sleep 0.05; done\n'
SAVE = ("save", "-m", "Note the frost", "--why", "The pears are at risk.")


class Terminal:
    """Runs Python code with a new controlling terminal."""

    def __init__(self, release, code, *args, cwd=None, columns=80, stdout=None, **env):
        self.master, slave = os.openpty()
        termios.tcsetwinsize(slave, (24, columns))
        self.release_file, self.output = release, b""

        def attach():
            os.login_tty(slave)
            signal.signal(signal.SIGINT, signal.SIG_DFL)  # a background job passes on that it ignores Ctrl-C
            if stdout:
                os.dup2(stdout.fileno(), 1)

        env = os.environ | {"TERM": "xterm", "RELEASE": str(release)} | env
        self.process = subprocess.Popen(
            [sys.executable, "-c", code, *args], cwd=cwd, env=env, preexec_fn=attach
        )
        os.close(slave)

    def read(self):
        assert select.select([self.master], [], [], 120)[0], self.output
        with suppress(OSError):  # Linux ends a terminal with EIO
            chunk = os.read(self.master, 4096)
            self.output += chunk
            return chunk

    def until(self, words):
        start = len(self.output)
        while words.encode() not in self.output[start:]:
            assert self.read(), self.output

    def release(self):
        self.release_file.touch()

    def screen(self):
        """Waits for the end, and returns the lines that a user would then see."""
        while self.read():
            pass
        self.process.wait()
        lines = []
        for row in self.output.decode().split("\n"):
            visible = ""
            for part in row.split("\r"):
                visible = part + visible[len(part) :]
            lines.append(visible.rstrip())
        return lines


@pytest.fixture
def start(tmp_path):
    started = []

    def run(*args, **options):
        started.append(Terminal(tmp_path / "release", *args, **options))
        return started[-1]

    yield run
    for terminal in started:
        terminal.process.kill()
        terminal.process.wait()
        os.close(terminal.master)


def script(*lines):
    return PRELUDE + "with progress.shown():\n" + "".join(f"    {line}\n" for line in lines)


def with_hook(book, text):
    hook = book.path / ".git/hooks/pre-commit"
    hook.write_text(text)
    hook.chmod(0o755)
    book.write({"threads/frost.md": "# Frost\n\nStatus: paused\n\nIt came early.\n"})


def test_the_line_moves_counts_and_leaves_nothing(start):
    terminal = start(
        script(
            "work()",
            "for number in progress.counted('Pressing apples', range(1500)):",
            "    if number == 1200: work(); print('pressed')",
            "with progress.step('Bottling'): work(); print('bottled', file=sys.stderr); work()",
        )
    )
    terminal.until("| Working (")
    terminal.until("- Working (")
    for words in ("Pressing apples: 1,200 of 1,500 (", "Bottling (", "bottled"):
        terminal.release()
        terminal.until(words)
    terminal.until("Bottling (")
    terminal.release()
    assert terminal.screen() == ["pressed", "bottled", ""]


@pytest.mark.parametrize("output", ["click.echo('cider')", "click.echo(b'cider')"])
def test_click_prints_text_and_bytes(start, output):
    terminal = start(script("import click", "work()", output, "time.sleep(0.05)"))
    terminal.until("Working")
    terminal.release()
    assert terminal.screen() == ["cider", ""]


def test_a_narrow_window_never_wraps(start):
    terminal = start(script("with progress.step('Pressing all the apples'): work()"), columns=16)
    terminal.until("Pressing")
    terminal.release()
    assert terminal.screen() == [""]
    assert max(map(len, terminal.output.split(b"\r"))) < 16


def test_a_prompt_has_the_terminal_to_itself(start):
    terminal = start(
        script(
            "with progress.step('Pressing'):",
            "    work()",
            "    with progress.paused(): os.write(1, b'Sweet? '); time.sleep(0.05); input('(y/n) ')",
            "    work()",
        )
    )
    terminal.until("Pressing")
    terminal.release()
    terminal.until("(y/n) ")
    os.write(terminal.master, b"y\n")
    terminal.until("Pressing")
    terminal.release()
    assert terminal.screen() == ["Sweet? (y/n) y", ""]


@pytest.mark.parametrize(
    ("setup", "term"),
    [
        ("", "dumb"),
        ("progress.DELAY = 3600", "xterm"),
        ("os.dup2(os.open(os.devnull, os.O_WRONLY), 2)", "xterm"),
        ("import tty; tty.setcbreak(0)", "xterm"),  # as a pager does
        ("if os.fork(): os.wait(); os._exit(0)\nos.setpgid(0, 0)", "xterm"),  # a background job
    ],
)
def test_where_nothing_is_drawn(start, setup, term):
    code = f"{PRELUDE}{setup}\nwith progress.shown(): time.sleep(0.1); print('cider')"
    terminal = start(code, TERM=term)
    terminal.screen()
    assert terminal.output == b"cider\r\n"


def test_an_unfinished_line_is_not_overwritten(start):
    terminal = start(script("print('Sweet?', end='')", "time.sleep(0.1)"))
    assert terminal.screen() == ["Sweet?"]


def test_a_slow_commit_leaves_the_json_alone(start, book, tmp_path):
    with_hook(book, SLOW_HOOK)
    with (tmp_path / "out").open("wb") as stdout:
        terminal = start(COMMAND, *SAVE, "--format", "json", cwd=book.path, stdout=stdout)
    terminal.until("Committing (")
    terminal.release()
    assert terminal.screen()[-1] == ""
    assert terminal.process.returncode == 0
    assert re.fullmatch(rb"\{[^\r]*\}\n", (tmp_path / "out").read_bytes())


def test_ctrl_c_erases_the_line(start, book):
    with_hook(book, SLOW_HOOK)
    terminal = start(COMMAND, *SAVE, cwd=book.path)
    terminal.until("Committing (")
    os.write(terminal.master, b"\x03")
    assert not re.search(r"\(\d+ s\)", "".join(terminal.screen()))
    assert terminal.process.returncode == 130


def test_a_hook_may_ask_and_an_error_starts_on_a_clean_line(start, book):
    with_hook(
        book, "#!/bin/sh\nexec <>/dev/tty\nprintf Sure >&0; sleep 0.2; printf '? ' >&0; read _; exit 1\n"
    )
    terminal = start(COMMAND, *SAVE, cwd=book.path, NO_COLOR="1")
    terminal.until("? ")
    os.write(terminal.master, b"no\n")
    *_, question, error, _help, last = terminal.screen()
    assert (question, error[:25], last) == ("Sure? no", "error: git would not make", "")


def test_when_git_may_prompt(repo):
    repository = repo.repository
    assert not commit_may_prompt(repository)
    repo.git("config", "commit.gpgsign", "yes")
    assert commit_may_prompt(repository)
    repo.git("config", "url.git@example.org:.insteadOf", "https://example.org/")
    assert repository.fetch_may_prompt("https://example.org/orchard")
    assert not repository.fetch_may_prompt("https://example.com/orchard")
