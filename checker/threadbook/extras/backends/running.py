"""Runs a client's program for one turn."""

import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, NamedTuple

from threadbook.base.errors import ThreadbookError
from threadbook.extras.backends.turn import MAX_REPLY_BYTES, NoAnswer, Turn


class Output(NamedTuple):
    status: int
    out: str
    err: str


def empty_folder(name: str) -> Path:
    """Always the same, since clients find a session by its folder. Not under /tmp, where others can write."""
    from platformdirs import user_cache_path

    folder = user_cache_path("threadbook") / "empty" / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def run(command: Sequence[str], text: str, turn: Turn, folder: Path, settings: Mapping[str, str]) -> Output:
    """The text goes to standard input, where no shell or option parser sees it and no length is too much."""
    program = _find(command[0])
    environment = {**os.environ, **settings, "PWD": str(folder)}
    environment.pop("THREADBOOK_API_KEY", None)
    # Files, since a pipe stays open for as long as any server that the client started.
    with TemporaryFile() as given, TemporaryFile() as out, TemporaryFile() as err:
        given.write(text.encode(errors="replace"))
        given.seek(0)
        try:
            process = subprocess.Popen(
                [program, *command[1:]],
                stdin=given,
                stdout=out,
                stderr=err,
                cwd=folder,
                env=environment,
                start_new_session=True,
            )
        except OSError as error:
            raise ThreadbookError(f"cannot run {program}: {error.strerror}", "Install it again.") from None
        try:
            return Output(process.wait(turn.timeout), _end_of(out), _end_of(err))
        except subprocess.TimeoutExpired:
            raise NoAnswer(command[0], turn.timeout) from None
        finally:
            if process.poll() is None:
                _end(process)


def _find(name: str) -> str:
    """Only in PATH's absolute folders. `shutil.which` would try the current one, the book's, on Windows."""
    endings = os.environ.get("PATHEXT", ".EXE;.CMD").split(";") if sys.platform == "win32" else [""]
    for folder in map(Path, os.get_exec_path()):
        for program in (folder / (name + ending) for ending in endings):
            if folder.is_absolute() and os.access(program, os.X_OK) and program.is_file():
                return str(program)
    raise ThreadbookError(
        f"`{name}` is not on the PATH", "Install it and log in, or choose another --backend."
    )


def _end(process: "subprocess.Popen[bytes]") -> None:
    """With its children: npm's launchers leave the work to one."""
    with suppress(OSError):
        if sys.platform == "win32":
            subprocess.run([_find("taskkill"), "/F", "/T", "/PID", str(process.pid)], capture_output=True)
        else:
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()
    process.wait()


def _end_of(file: IO[bytes]) -> str:
    file.seek(max(0, file.seek(0, os.SEEK_END) - MAX_REPLY_BYTES))
    return file.read().decode(errors="replace")
