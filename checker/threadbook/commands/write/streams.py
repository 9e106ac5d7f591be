"""Reading and comparing versions of a file that may be too large to keep in memory, or to keep twice."""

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

Stream = Callable[[], Iterable[bytes]]  # each call starts again from the first chunk


def stream_of(data: bytes) -> Stream:
    return lambda: (data[start : start + CHUNK] for start in range(0, len(data), CHUNK))


def stream_of_lines(lines: Lines) -> Stream:
    """Return a stream of the lines, each with a line feed after it."""
    return lambda: (b"\n".join((*lines[start : start + 8000], b"")) for start in range(0, len(lines), 8000))


def first_chunk(stream: Stream) -> bytes:
    """Return the first chunk, which is enough to tell the encoding and the line endings."""
    return next(iter(stream()), b"")


def join_chunks(pieces: Iterable[bytes]) -> bytes:
    whole = io.BytesIO()  # unlike `join`, it does not hold the pieces beside the result
    whole.writelines(pieces)
    return whole.getvalue()


def same_bytes(first: Stream, second: Stream) -> bool:
    return first_chunk(first)[:8000] == first_chunk(second)[:8000] and _digest(first()) == _digest(second())


def same_text(first: Stream, second: Stream) -> bool:
    """Return whether two versions are equal apart from their encoding and line endings."""
    return _digest(canonical_chunks(first())) == _digest(canonical_chunks(second()))


def _digest(chunks: Iterable[bytes]) -> bytes:
    digest = hashlib.sha256()
    for chunk in chunks:
        digest.update(chunk)
    return digest.digest()


def lines_in(stream: Stream, *in_memory: Iterable[bytes]) -> Lines:
    """Return the lines, as `lines_of` does. To save memory, a line that is `in_memory` already is reused."""
    known = {line: line for line in chain(*in_memory)}
    lines = [known.get(line, line) for line in each_line(stream())]
    while lines and not lines[-1].strip():
        lines.pop()
    return tuple(lines)


def hits_in(stream: Stream, find: Callable[[bytes], list[Hit]]) -> list[Hit]:
    """Return what `find` finds in the stream, which is scanned one window at a time."""
    return [hit for window in windows(stream()) for hit in window.own_hits(find)]


def checked_out(objects: Objects, path: str, blob: str) -> Stream:
    """Return the blob as git would check it out.

    Git's filters keep a whole file in memory, so a large blob bypasses them if it has none that matter.
    """
    stored, repository = partial(objects.chunks, blob), objects.repository
    if objects.read_if_small(blob) is None:
        values = repository.names("check-attr", "-z", "filter", "working-tree-encoding", "--", path)[2::3]
        if set(values) <= {"unspecified", "unset", "lfs"}:
            return stored
    try:
        return stream_of(repository.run("cat-file", "--filters", f"--path={path}", blob))
    except GitError as error:  # it is not committed yet, or LFS lacks the content so its pointer is used
        if "out of memory" in error.message.lower():
            raise MemoryError from None
        return stored


@contextmanager
def reporting_memory_errors() -> Iterator[None]:
    """Turn running out of memory into an `Unreadable` error for the file at hand."""
    try:
        yield
    except MemoryError:
        hint = "It is as it was. Run the command again with more memory."
        raise Unreadable("it is too large for the memory at hand", hint) from None
