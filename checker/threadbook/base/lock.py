"""Taking turns with other processes. The system frees a lock when its holder dies."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from threadbook.base.errors import ThreadbookError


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
