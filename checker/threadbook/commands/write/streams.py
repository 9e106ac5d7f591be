"""Versions of a file that may be too large to hold, or to hold twice."""

import hashlib
import io
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain

from threadbook.base.errors import Unreadable
from threadbook.base.text import canonical_chunks, each_line
from threadbook.book.line_diff import Lines
from threadbook.book.snapshot import CHUNK
from threadbook.git.objects import Objects
from threadbook.git.repository import GitError
from threadbook.scan.files import windows
from threadbook.scan.hits import Hit

Stream = Callable[[], Iterable[bytes]]  # gives the bytes anew at each call


def stream_of(data: bytes) -> Stream:
    return lambda: (data[start : start + CHUNK] for start in range(0, len(data), CHUNK))


def stream_of_lines(lines: Lines) -> Stream:
    return lambda: (b"\n".join((*lines[at : at + 8000], b"")) for at in range(0, len(lines), 8000))


def opening(stream: Stream) -> bytes:
    """Enough to tell the encoding and the line ends."""
    return next(iter(stream()), b"")


def gathered(pieces: Iterable[bytes]) -> bytes:
    whole = io.BytesIO()  # unlike `join`, it needs the room only once
    whole.writelines(pieces)
    return whole.getvalue()


def same_bytes(one: Stream, other: Stream) -> bool:
    return opening(one)[:8000] == opening(other)[:8000] and _digest(one()) == _digest(other())


def same_text(one: Stream, other: Stream) -> bool:
    return _digest(canonical_chunks(one())) == _digest(canonical_chunks(other()))


def _digest(chunks: Iterable[bytes]) -> bytes:
    digest = hashlib.sha256()
    for chunk in chunks:
        digest.update(chunk)
    return digest.digest()


def lines_in(stream: Stream, *held: Iterable[bytes]) -> Lines:
    """As `lines_of`. A line that is among the `held` ones takes no new room."""
    known = {line: line for line in chain(*held)}
    lines = [known.get(line, line) for line in each_line(stream())]
    while lines and not lines[-1].strip():
        lines.pop()
    return tuple(lines)


def hits_in(stream: Stream, find: Callable[[bytes], list[Hit]]) -> list[Hit]:
    return [hit for window in windows(stream()) for hit in window.own_hits(find)]


def checked_out(objects: Objects, path: str, blob: str) -> Stream:
    """What git would put on disk. Its filters hold a file whole, so a large one avoids them if it can."""
    stored, repository = partial(objects.chunks, blob), objects.repository
    if objects.if_small(blob) is None:
        values = repository.names("check-attr", "-z", "filter", "working-tree-encoding", "--", path)[2::3]
        if set(values) <= {"unspecified", "unset", "lfs"}:
            return stored
    try:
        return stream_of(repository.run("cat-file", "--filters", f"--path={path}", blob))
    except GitError as error:  # it is not committed yet, or LFS lacks the content and its pointer must do
        if "out of memory" in error.message.lower():
            raise MemoryError from None
        return stored


@contextmanager
def within_memory() -> Iterator[None]:
    try:
        yield
    except MemoryError:
        hint = "It is as it was. Run the command again with more memory."
        raise Unreadable("it is too large for the memory at hand", hint) from None
