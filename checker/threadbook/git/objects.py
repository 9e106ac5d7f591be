"""Reading git's objects, and the files that Git LFS pointers stand for."""

import hashlib
import io
import re
import subprocess
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import IO, NamedTuple

from threadbook.book.snapshot import CHUNK, Snapshot, chunks_from_disk, chunks_of
from threadbook.git.repository import GitError, Repository

POINTER_SIZES = range(120, 151)  # bytes

_POINTER_HEADER = b"version https://git-lfs.github.com/spec/v1\n"

LARGE = 4 << 20  # a larger blob is streamed

_RECENT_BYTES = 32 << 20
_HELD_BYTES = 64 << 20  # of one text, while its earlier versions are traced
_SMALL_BYTES = 128 << 10
_BATCH = 60  # requests at a time: they fit the smallest pipe, so that writing them never blocks


class Pointer(NamedTuple):
    """What a Git LFS pointer says about its file."""

    sha256: str
    size: int


def pointer_in(data: bytes) -> Pointer | None:
    """Return the Git LFS pointer that `data` is, or None if it is anything else."""
    if not data.startswith(_POINTER_HEADER):
        return None
    match = re.fullmatch(rb"oid sha256:([0-9a-f]{64})\nsize (\d{1,18})\n", data[len(_POINTER_HEADER) :])
    return Pointer(match[1].decode(), int(match[2])) if match else None


class LfsStore:
    """The files that Git LFS has fetched into this clone."""

    def __init__(self, repository: Repository) -> None:
        self.repository = repository

    def file_of(self, pointer: Pointer) -> Path | None:
        """Return where the pointer's file is, or None if this clone lacks it."""
        file = self._folder / pointer.sha256[:2] / pointer.sha256[2:4] / pointer.sha256
        return file if file.is_file() and file.stat().st_size == pointer.size else None

    @cached_property
    def is_used(self) -> bool:
        return self._folder.parent.is_dir()

    @cached_property
    def _folder(self) -> Path:
        return self.repository.common_dir / (self.repository.setting("lfs.storage") or "lfs") / "objects"


class _Prefix(NamedTuple):
    """A blob that is the first `size` bytes of the blob `whole`, up to the end of a line."""

    whole: str
    size: int


class Objects:
    """Reads git's objects by their ids, through long-lived `git cat-file` processes.

    A Git LFS pointer reads as the file that it stands for, if this clone has that file.
    """

    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self.lfs = LfsStore(repository)
        self.unstored: dict[str, tuple[Snapshot, str]] = {}  # blobs that git lacks, and where they are
        self.unfetched: dict[str, Pointer] = {}  # the pointers met so far whose files this clone lacks
        self.met_pointer = False
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        self._recent: OrderedDict[str, bytes] = OrderedDict()
        self._recent_bytes = 0
        self._sizes: dict[str, int] = {}
        self._queue: list[str] = []
        self._queue_positions: dict[str, int] = {}
        self._prefixes: dict[str, _Prefix] = {}

    def close(self) -> None:
        while self._processes:
            _stop_process(self._processes.popitem()[1])

    def read(self, name: str) -> bytes:
        """Return a whole object. Use `chunks` for a file that may be large."""
        if (data := self.read_if_small(name)) is not None:
            return data
        whole = io.BytesIO()  # unlike `join`, it needs the room only once
        whole.writelines(self.chunks(name))
        return whole.getvalue()

    def read_if_small(self, name: str) -> bytes | None:
        """Return an object, or None if it, or the version that it is read from, is larger than `LARGE`."""
        if name in self.unstored:
            snapshot, path = self.unstored[name]
            return snapshot.read(path) if snapshot.size(path) <= LARGE else None
        if (prefix := self._prefixes.get(name)) and prefix.whole != name:
            whole = self.read_if_small(prefix.whole)
            return whole and whole[: prefix.size]
        data = self._stored(name)
        if data is None or not (pointer := pointer_in(data)):
            return data
        self.met_pointer = True
        if file := self.lfs.file_of(pointer):
            return file.read_bytes() if pointer.size <= LARGE else None
        self.unfetched[name] = pointer
        return data

    def chunks(self, name: str) -> Iterable[bytes]:
        """Return an object in pieces, without holding a large one in memory."""
        if (data := self.read_if_small(name)) is not None:
            return (data,)
        if name in self.unstored:
            return chunks_of(*self.unstored[name])
        if (prefix := self._prefixes.get(name)) and prefix.whole != name:
            return _first_bytes(prefix.size, self.chunks(prefix.whole))
        if (pointer := self._pointer(name)) and (file := self.lfs.file_of(pointer)):
            return chunks_from_disk(file)
        return self._streamed(name)

    def prefetch(self, names: Sequence[str], *, small: bool = False) -> None:
        """Announce that these will be read in this order, so that each request fetches the next ones too.

        `small` says that all are known to be small, which saves asking for their sizes.
        """
        if len(names) > _BATCH // 3:  # fewer are not worth dropping those that were announced before
            if not small:
                self._learn_sizes(names)
            self._queue = [name for name in dict.fromkeys(names) if self._sizes.get(name, 0) <= _SMALL_BYTES]
            self._queue_positions = {name: position for position, name in enumerate(self._queue)}

    def size(self, name: str) -> int:
        """Return the size of what `read` would return."""
        if name in self.unstored:
            snapshot, path = self.unstored[name]
            return snapshot.size(path)
        if prefix := self._prefixes.get(name):
            return prefix.size
        pointer = self._pointer(name)
        return pointer.size if pointer and self.lfs.file_of(pointer) else self._stored_size(name)

    def missing_from(self, names: Sequence[str]) -> set[str]:
        """Return those of `names` that are LFS pointers to files which this clone does not have."""
        self._learn_sizes([name for name in names if name not in self._recent])
        sizes = {
            name: self.size(name) if name in self.unstored else self._stored_size(name) for name in set(names)
        }
        short = [name for name, size in sizes.items() if size in POINTER_SIZES]
        self.prefetch(short, small=True)
        pointers = {name: pointer_in(self.read_if_small(name) or b"") for name in short}
        return {name for name, pointer in pointers.items() if pointer and not self.lfs.file_of(pointer)}

    def boundary_after(self, old: str, chunks: Iterable[bytes]) -> bytes | None:
        """If the chunks begin with the blob `old`, return its last byte and the next one. Otherwise None.

        This compares hashes and never reads `old`, so it also works for a file that LFS has not fetched.
        """
        if pointer := self._pointer(old):
            name, left, digest = pointer.sha256, pointer.size, hashlib.sha256()
        else:
            name, left = old, self.size(old)
            digest = hashlib.new("sha1" if len(old) == 40 else "sha256", usedforsecurity=False)
            digest.update(b"blob %d\0" % left)
        boundary = b""
        for chunk in chunks:
            digest.update(memoryview(chunk)[:left])
            boundary += chunk[max(left - 1, 0) : left + 1]
            if left < len(chunk):
                break
            left -= len(chunk)
        return boundary if digest.hexdigest() == name else None

    def trace_growth(self, versions: Sequence[str]) -> None:
        """Note which versions of one file, oldest first, are prefixes of a later one, without reading them.

        Reading every version of a log that grows in each commit takes quadratic time. But a blob's id is a
        hash of its bytes. So if the versions have 10, 25 and 40 bytes, only the last one is read, and the
        hashes of its first 10 and 25 bytes are compared with the other two ids.
        """
        whole, data = "", None
        self._learn_sizes(versions)
        for blob in reversed(versions):
            if blob in self._prefixes or blob in self.unstored:
                continue
            size = pointer.size if (pointer := self._pointer(blob)) else self.size(blob)
            if whole and size < self._prefixes[whole].size:
                if data is None and self._prefixes[whole].size <= _HELD_BYTES:
                    data = self.read(whole)
                if (self.boundary_after(blob, (data,) if data else self.chunks(whole)) or b"").startswith(
                    b"\n"
                ):
                    self._prefixes[blob] = _Prefix(whole, size)
                    continue
            if not pointer or self.lfs.file_of(pointer):
                whole, data = blob, None
                self._prefixes[blob] = _Prefix(whole, size)

    def longest_version(self, blob: str) -> str:
        """Return a blob that is known to begin with all the lines of this one, or else the blob itself."""
        prefix = self._prefixes.get(blob)
        return prefix.whole if prefix else blob

    def known_to_grow(self, old: str, new: str) -> bool:
        """Whether `trace_growth` has shown that `new` begins with `old`."""
        one, other = self._prefixes.get(old), self._prefixes.get(new)
        return bool(one and other and one.whole == other.whole and one.size <= other.size)

    def _stored(self, name: str) -> bytes | None:
        """Return the object as git stores it, without following a pointer, or None if it is large."""
        if name in self._recent or self._sizes.get(name, 0) > LARGE:
            return self._recent.get(name)
        names = [name, *self._prefetched_with(name)]
        output = self._send("--batch", names)
        # Every answer is read before any error is raised, or the next request would get a stale one.
        for other in names:
            header = output.readline().split()
            if len(header) == 3 and int(header[2]) > LARGE:
                self._sizes[other] = int(header[2])
                _stop_process(self._processes.pop("--batch"))
                break
            data = output.read(int(header[2])) if len(header) == 3 else None
            if data is not None and output.read(1) == b"\n":
                self._recent[other] = data
                self._recent_bytes += len(data)
        found = self._recent.get(name)
        while self._recent_bytes > _RECENT_BYTES:
            self._recent_bytes -= len(self._recent.popitem(last=False)[1])
        if found is None and self._sizes.get(name, 0) <= LARGE:
            raise self._missing(name)
        return found

    def _stored_size(self, name: str) -> int:
        if name in self._recent:
            return len(self._recent[name])
        if name not in self._sizes:
            header = self._send("--batch-check", [name]).readline().split()
            if len(header) != 3:
                raise self._missing(name)
            self._sizes[name] = int(header[2])
        return self._sizes[name]

    def _pointer(self, name: str) -> Pointer | None:
        if name in self.unstored or self._stored_size(name) not in POINTER_SIZES:
            return None
        return pointer_in(self._stored(name) or b"")

    def _streamed(self, name: str) -> Iterator[bytes]:
        """Yield chunks from a separate process, so that a reader may stop early or read two at once."""
        left, process = self._stored_size(name), self.repository.start("cat-file", "--batch")
        assert process.stdin
        assert process.stdout
        try:
            process.stdin.write(f"{name}\n".encode())
            process.stdin.close()
            process.stdout.readline()
            while left:
                if not (chunk := process.stdout.read(min(left, CHUNK))):
                    raise self._missing(name)
                left -= len(chunk)
                yield chunk
        finally:
            _stop_process(process)

    def _learn_sizes(self, names: Sequence[str]) -> None:
        unknown = [
            name for name in dict.fromkeys(names) if name not in self._sizes and name not in self.unstored
        ]
        rows: list[bytes] = []
        if len(unknown) > _BATCH:
            feed = "\n".join(unknown).encode()
            rows = self.repository.run("cat-file", "--batch-check", "--buffer", feed=feed).splitlines()
        elif unknown:
            rows = list(islice(self._send("--batch-check", unknown), len(unknown)))
        self._sizes |= {row[0].decode(): int(row[2]) for row in map(bytes.split, rows) if row[2:]}

    def _prefetched_with(self, name: str) -> list[str]:
        position = self._queue_positions.pop(name, None)
        ahead = [] if position is None else self._queue[position + 1 : position + _BATCH]
        return [other for other in ahead if other not in self._recent and other not in self.unstored]

    def _send(self, mode: str, names: Sequence[str]) -> IO[bytes]:
        if mode not in self._processes:
            self._processes[mode] = self.repository.start("cat-file", mode)
        process = self._processes[mode]
        assert process.stdin
        assert process.stdout
        with suppress(OSError):
            process.stdin.write("".join(f"{name}\n" for name in names).encode())
            process.stdin.flush()
        return process.stdout

    def _missing(self, name: str) -> GitError:
        self.close()  # in a partial clone, `cat-file` ends at the first object that it lacks
        hint = "In a partial clone, run `git fetch --refetch --no-filter`. Otherwise run `git fsck`."
        return GitError(f"git does not have the object {name}, or it is damaged", hint)


def _stop_process(process: "subprocess.Popen[bytes]") -> None:
    process.kill()
    with suppress(OSError), process:
        pass


def _first_bytes(size: int, chunks: Iterable[bytes]) -> Iterator[bytes]:
    for chunk in chunks:
        yield chunk[:size]
        if (size := size - len(chunk)) <= 0:
            return
