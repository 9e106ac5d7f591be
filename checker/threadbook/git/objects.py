"""Git's objects, read through two long-lived processes."""

import hashlib
import subprocess
from collections import OrderedDict
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import IO, NamedTuple

from threadbook.git.repository import GitError, Repository

_RECENT_BYTES = 8 << 20
_SMALL_BYTES = 128 << 10
_BATCH = 60  # requests at a time: they fit the smallest pipe, so that writing them never blocks


class _Cut(NamedTuple):
    """A blob that is the first `size` bytes of the blob `whole`, up to the end of a line."""

    whole: str
    size: int


class Objects:
    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self.unstored: dict[str, Callable[[], bytes]] = {}  # blobs that exist only in the working tree
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        self._recent: OrderedDict[str, bytes] = OrderedDict()
        self._recent_bytes = 0
        self._sizes: dict[str, int] = {}
        self._queue: list[str] = []
        self._places: dict[str, int] = {}
        self._cuts: dict[str, _Cut] = {}

    def close(self) -> None:
        while self._processes:
            process = self._processes.popitem()[1]
            process.kill()
            with suppress(OSError), process:
                pass

    def read(self, name: str) -> bytes:
        if name in self._recent:
            return self._recent[name]
        if name in self.unstored:
            return self.unstored[name]()
        if (cut := self._cuts.get(name)) and cut.whole != name:
            return self.read(cut.whole)[: cut.size]
        names = [name, *self._following(name)]
        output = self._send("--batch", names)
        # Every answer is read before any fault is raised, or the next request would get a stale one.
        first, *others = (_next_object(output) for _ in names)
        for other, data in (*zip(names[1:], others, strict=True), (name, first)):
            if data is not None and len(data) <= _RECENT_BYTES:
                self._recent[other] = data
                self._recent_bytes += len(data)
        while self._recent_bytes > 4 * _RECENT_BYTES:
            self._recent_bytes -= len(self._recent.popitem(last=False)[1])
        if first is None:
            raise self._missing(name)
        return first

    def expect(self, names: Sequence[str], *, small: bool = False) -> None:
        """These are about to be read in this order, so each request may bring the next ones too."""
        if len(names) > _BATCH:
            if not small:
                self._learn_sizes(names)
            self._queue = [it for it in dict.fromkeys(names) if self._sizes.get(it, 0) <= _SMALL_BYTES]
            self._places = {name: place for place, name in enumerate(self._queue)}

    def size(self, name: str) -> int:
        if name in self._recent or name in self.unstored:
            return len(self.read(name))
        if name not in self._sizes:
            header = self._send("--batch-check", [name]).readline().split()
            if len(header) != 3:
                raise self._missing(name)
            self._sizes[name] = int(header[2])
        return self._sizes[name]

    def trace_growth(self, versions: Sequence[str]) -> None:
        """Prove the versions of one file, oldest first, to be starts of a later one, without reading them.

        A log that grows in every commit has versions of quadratic size. Their ids say the same as their
        bytes: hash the newest one's first `size` bytes and compare.
        """
        whole, data = "", b""
        self._learn_sizes(versions)
        for blob in reversed(versions):
            if blob in self._cuts or blob in self.unstored:
                continue
            size = self.size(blob)
            if not (0 < size < len(data) and data[size - 1] == ord("\n") and _is_start(blob, data, size)):
                whole, data = blob, self.read(blob)
            self._cuts[blob] = _Cut(whole, size)

    def whole_of(self, blob: str) -> str:
        """A blob that is known to begin with all the lines of this one; failing that, itself."""
        cut = self._cuts.get(blob)
        return cut.whole if cut else blob

    def known_to_grow(self, old: str, new: str) -> bool:
        one, other = self._cuts.get(old), self._cuts.get(new)
        return bool(one and other and one.whole == other.whole and one.size <= other.size)

    def _learn_sizes(self, names: Sequence[str]) -> None:
        unknown = [
            name for name in dict.fromkeys(names) if name not in self._sizes and name not in self.unstored
        ]
        if len(unknown) > _BATCH:
            listed = self.repository.run(
                "cat-file", "--batch-check", "--buffer", feed="\n".join(unknown).encode()
            )
            self._sizes |= {
                row[0]: int(row[2]) for row in map(str.split, listed.decode().splitlines()) if row[2:]
            }

    def _following(self, name: str) -> list[str]:
        place = self._places.pop(name, None)
        ahead = [] if place is None else self._queue[place + 1 : place + _BATCH]
        return [it for it in ahead if it not in self._recent and it not in self.unstored]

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
        hint = "In a partial clone, run `git fetch --refetch --no-filter`. Otherwise run `git fsck`."
        return GitError(f"git does not have the object {name}, or it is damaged", hint)


def _next_object(output: IO[bytes]) -> bytes | None:
    header = output.readline().split()
    data = output.read(int(header[2])) if len(header) == 3 else None
    return data if data is not None and output.read(1) == b"\n" else None


def _is_start(blob: str, data: bytes, size: int) -> bool:
    digest = hashlib.new("sha1" if len(blob) == 40 else "sha256", b"blob %d\0" % size, usedforsecurity=False)
    digest.update(memoryview(data)[:size])
    return digest.hexdigest() == blob
