"""A checker as a program that is started once for each check."""

import contextlib
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import IO, NamedTuple

from threadbook.base.errors import ThreadbookError

MAX_OUTPUT = 8 << 20  # bytes of each stream that are read
MAX_TIMEOUTS = 3  # in a row; after that the checker is not started again


class Answer(NamedTuple):
    status: int
    stdout: bytes
    stderr: bytes


class NoAnswer(Exception):
    """The checker did not finish."""


Checker = Callable[[Sequence[str], Path, Mapping[str, str]], Answer]


class Command:
    def __init__(self, line: str | None, timeout: float) -> None:
        """`line` is split as a shell would, but no shell runs it. None stands for this Threadbook."""
        self.argv = [sys.executable, "-P", "-m", "threadbook"] if line is None else _located(line)
        self.timeout = timeout
        self._timeouts = 0
        self._running: set[subprocess.Popen[bytes]] = set()

    def __call__(self, args: Sequence[str], folder: Path, env: Mapping[str, str]) -> Answer:
        if self._timeouts >= MAX_TIMEOUTS:
            raise NoAnswer(f"not tried, since the checker timed out {MAX_TIMEOUTS} times in a row")
        # Files, since a child of the checker could hold a pipe open for ever.
        with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
            try:
                process = subprocess.Popen(
                    [*self.argv, *args],
                    cwd=folder,
                    env=env,
                    stdin=subprocess.DEVNULL,
                    stdout=stdout,
                    stderr=stderr,
                    start_new_session=True,
                )
            except OSError as error:
                message = f"the checker {self.argv[0]} cannot be started: {error.strerror}"
                raise ThreadbookError(message, "Put a script's interpreter before it in --checker.") from None
            self._running.add(process)
            try:
                status = process.wait(self.timeout)
            except subprocess.TimeoutExpired:
                _end(process)
                self._timeouts += 1
                raise NoAnswer(f"the checker gave no answer in {self.timeout:g} seconds") from None
            finally:
                self._running.discard(process)
            self._timeouts = 0
            return Answer(status, _start_of(stdout), _start_of(stderr))

    def stop(self) -> None:
        """End the checks that are under way. In sessions of their own, they do not get Ctrl-C."""
        self._timeouts = MAX_TIMEOUTS
        for process in list(self._running):
            _end(process)


def _end(process: "subprocess.Popen[bytes]") -> None:
    with contextlib.suppress(ProcessLookupError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)
    process.wait()


def _start_of(file: IO[bytes]) -> bytes:
    file.seek(0)
    return file.read(MAX_OUTPUT)


def _located(line: str) -> list[str]:
    """The words of `line`, with files named in full, since each case runs in a folder of its own."""
    hint = "Give the command that comes before `check`, as in --checker 'node ./checker.js'."
    try:
        words = shlex.split(line.replace("\\", "/") if sys.platform == "win32" else line)
    except ValueError as error:
        raise ThreadbookError(f"--checker cannot be split into words: {str(error).lower()}", hint) from None
    if not words:
        raise ThreadbookError("--checker is empty", hint)
    program = shutil.which(os.path.expanduser(words[0]))  # noqa: PTH111
    if program is None:
        raise ThreadbookError(f"the checker `{words[0]}` is not found, or is not executable", hint)
    files = (
        str(Path(word).absolute()) if ("." in word or "/" in word) and os.path.lexists(word) else word
        for word in words[1:]
    )
    return [str(Path(program).absolute()), *files]
