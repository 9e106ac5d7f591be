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
    """Give `path` these bytes. It keeps its permissions; a symlink in its place is replaced."""
    draft = draft_beside(path, os.getpid())
    try:
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            write_draft(draft, path, data, executable=executable)
            draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()


def draft_beside(path: Path, process: int) -> Path:
    return path.with_name(f".threadbook-{process}.tmp")


def write_draft(draft: Path, path: Path, data: Content, *, executable: bool = False) -> None:
    """A file that is ready to take the place of `path`."""
    with draft.open("wb") as file:
        model = path if path.is_file() and not path.is_symlink() else draft
        # Before the bytes, which may be private.
        draft.chmod(stat.S_IMODE(model.stat().st_mode) | (0o111 if executable else 0))
        file.writelines((data,) if isinstance(data, bytes) else data)
        file.flush()
        os.fsync(file.fileno())


def move_over(source: Path, path: Path) -> None:
    """On one disk this is a rename, which needs no room."""
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            source.replace(path)
        except OSError as error:
            if error.errno != errno.EXDEV:  # a worktree may lie on another disk than its repository
                raise
            if source.is_symlink():
                path.unlink(missing_ok=True)
                path.symlink_to(source.readlink())
            else:
                replace_file(path, source.read_bytes(), executable=bool(source.stat().st_mode & 0o100))
            source.unlink()


@contextmanager
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        hint = "The file is as it was. Mend the cause and run the command again."
        raise ThreadbookError(f"cannot write {path}: {error.strerror or error}", hint) from None


@contextmanager
def holding(path: Path, seconds: float, message: str, hint: str) -> Iterator[None]:
    """`message` and `hint` are the error if somebody else still has it after so many seconds."""
    from filelock import FileLock, Timeout

    lock = FileLock(path, timeout=seconds)
    try:
        lock.acquire()
    except Timeout:
        raise ThreadbookError(message, hint) from None
    try:
        yield
    finally:
        lock.release()
