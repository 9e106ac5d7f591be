"""Writing files safely: each is replaced in one step, and processes take turns under a lock."""

import errno
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from threadbook.base.errors import ThreadbookError

Content = bytes | Iterable[bytes]  # whole, or in chunks


def replace_file(path: Path, data: Content, *, executable: bool = False) -> None:
    """Replace the file at `path` in one step. It keeps its permissions; a symlink there is replaced."""
    temp_file = temp_path_for(path, os.getpid())
    try:
        with reporting_write_errors(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            write_temp_file(temp_file, path, data, executable=executable)
            temp_file.replace(path)
    finally:
        with suppress(OSError):
            temp_file.unlink()


def temp_path_for(path: Path, process: int) -> Path:
    """Return the temporary path at which the process with this id prepares a new version of `path`."""
    return path.with_name(f".threadbook-{process}.tmp")


def write_temp_file(temp_file: Path, path: Path, data: Content, *, executable: bool = False) -> None:
    """Write and flush a temporary file that is ready to be renamed to `path`."""
    with temp_file.open("wb") as file:
        model = path if path.is_file() and not path.is_symlink() else temp_file
        # Set the permissions first, since the content may be private.
        temp_file.chmod(stat.S_IMODE(model.stat().st_mode) | (0o111 if executable else 0))
        file.writelines((data,) if isinstance(data, bytes) else data)
        file.flush()
        os.fsync(file.fileno())


def move_file(source: Path, path: Path) -> None:
    """Move `source` to `path`, replacing what is there. On one disk this needs no free space."""
    with reporting_write_errors(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            source.replace(path)
        except OSError as error:
            if error.errno != errno.EXDEV:  # a worktree may be on another disk than its repository
                raise
            if source.is_symlink():
                path.unlink(missing_ok=True)
                path.symlink_to(source.readlink())
            else:
                replace_file(path, source.read_bytes(), executable=bool(source.stat().st_mode & 0o100))
            source.unlink()


@contextmanager
def reporting_write_errors(path: Path) -> Iterator[None]:
    """Turn an OSError in the block into an error that names `path`."""
    try:
        yield
    except OSError as error:
        hint = "The file is as it was. Fix the cause and run the command again."
        raise ThreadbookError(f"cannot write {path}: {error.strerror or error}", hint) from None


@contextmanager
def file_lock(path: Path, seconds: float, message: str, hint: str) -> Iterator[None]:
    """Hold a lock file. Raise an error of `message` and `hint` if it is not free within `seconds`."""
    from filelock import FileLock, Timeout  # slow to import, and only commands that write need it

    from threadbook.base import progress  # a client's hook must not pay for it

    lock = FileLock(path, timeout=seconds)
    try:
        with progress.step("Waiting for another Threadbook command"):
            lock.acquire()
    except Timeout:
        raise ThreadbookError(message, hint) from None
    try:
        yield
    finally:
        lock.release()
