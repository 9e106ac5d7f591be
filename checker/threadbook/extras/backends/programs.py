"""Running a client's program without a terminal, for one turn. Its adapter supplies the command line."""

import os
import re
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, NamedTuple
from uuid import uuid4

from platformdirs import user_cache_path

from threadbook.base import progress
from threadbook.base.errors import ThreadbookError
from threadbook.extras.backends.turn import MAX_REPLY_BYTES, NoAnswer, Reply, Turn, error_excerpt

_SESSION_ID = re.compile(r"\w[\w-]{0,99}", re.ASCII)


class ProgramOutput(NamedTuple):
    status: int
    stdout: str
    stderr: str


class HeadlessRun:
    """What an adapter needs to run its client's program for one turn."""

    def __init__(self, name: str, model: str | None, turn: Turn) -> None:
        if turn.session is not None and not _SESSION_ID.fullmatch(turn.session):
            raise ThreadbookError(f"{turn.session!r} is not a session's id", "Start a new session.")
        self._name = name
        self._turn = turn
        self.model_options = ["--model", model] if model else []
        self.session = turn.session or str(uuid4())  # the id to resume, or one to give a new session
        self.folder = self.book_folder if turn.files == "write" else _empty_folder(f"{name}-{turn.files}")

    @property
    def book_folder(self) -> Path:
        assert self._turn.folder, "access to files needs a folder"
        return self._turn.folder

    def execute(self, command: Sequence[str], variables: Mapping[str, str]) -> ProgramOutput:
        """Run the command in `folder`, with these extra environment variables and the turn as its input."""
        return _run_program(command, _prompt(self._turn), self._turn.timeout, self.folder, variables)

    def reply(self, output: ProgramOutput, text: str, session: str, error: str) -> Reply:
        """Return the reply, or raise if the program failed, reported an error or gave an empty answer."""
        if output.status or error:
            cause = error_excerpt(error or output.stderr or output.stdout)
        elif not text.strip():
            cause = "its answer is empty"
        else:
            return Reply(text, session if _SESSION_ID.fullmatch(session) else None)
        hint = f"See that `{self._name}` is up to date and logged in, and answers when run by itself."
        raise ThreadbookError(f"{self._name} failed: {cause}", hint)


def _prompt(turn: Turn) -> str:
    """Return the text to send. A new session also gets the system text and the history."""
    earlier = [] if turn.session else [turn.system, *(f"{role}: {text}" for role, text in turn.history)]
    text = "\n\n".join(filter(None, [*earlier, turn.text]))
    # A client would run a text that starts with / or ! as a command.
    return f"Message: {text}" if text.lstrip().startswith(("/", "!")) else text


def _empty_folder(name: str) -> Path:
    """Return an empty folder for a client to start in.

    It is the same on every turn, since clients find a session by its folder. It is not under /tmp, where
    other users could plant settings.
    """
    folder = user_cache_path("threadbook") / "empty" / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@progress.step("Waiting for the model")
def _run_program(
    command: Sequence[str], text: str, timeout: float, folder: Path, variables: Mapping[str, str]
) -> ProgramOutput:
    """Run a command with `text` on standard input, where no shell or option parser sees it."""
    program = _find_program(command[0])
    environment = {**os.environ, **variables, "PWD": str(folder)}
    environment.pop("THREADBOOK_API_KEY", None)
    # Files and not pipes, since a pipe stays open for as long as any server that the client started.
    with TemporaryFile() as stdin, TemporaryFile() as stdout, TemporaryFile() as stderr:
        stdin.write(text.encode(errors="replace"))
        stdin.seek(0)
        try:
            process = subprocess.Popen(
                [program, *command[1:]],
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                cwd=folder,
                env=environment,
                start_new_session=True,
            )
        except OSError as error:
            raise ThreadbookError(f"cannot run {program}: {error.strerror}", "Install it again.") from None
        try:
            return ProgramOutput(process.wait(timeout), _read_tail(stdout), _read_tail(stderr))
        except subprocess.TimeoutExpired:
            raise NoAnswer(command[0], timeout) from None
        finally:
            if process.poll() is None:
                _kill_tree(process)


def _find_program(name: str) -> str:
    """Look for a program in the absolute folders of PATH.

    On Windows, `shutil.which` would also try the current folder, which is the book's and is not trusted.
    """
    extensions = os.environ.get("PATHEXT", ".EXE;.CMD").split(";") if sys.platform == "win32" else [""]
    for folder in map(Path, os.get_exec_path()):
        for program in (folder / (name + extension) for extension in extensions):
            if folder.is_absolute() and os.access(program, os.X_OK) and program.is_file():
                return str(program)
    raise ThreadbookError(
        f"`{name}` is not on the PATH", "Install it and log in, or choose another --backend."
    )


def _kill_tree(process: "subprocess.Popen[bytes]") -> None:
    """Kill a process and its children, since npm's launchers leave the work to a child."""
    with suppress(OSError):
        if sys.platform == "win32":
            subprocess.run(
                [_find_program("taskkill"), "/F", "/T", "/PID", str(process.pid)], capture_output=True
            )
        else:
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()


def _read_tail(file: IO[bytes]) -> str:
    size = file.seek(0, os.SEEK_END)
    file.seek(max(0, size - MAX_REPLY_BYTES))
    return file.read().decode(errors="replace")
