"""Git's objects, read through two long-lived processes."""

import hashlib
import subprocess
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import IO, NamedTuple

from threadbook.git.repository import GitError, Repository

_RECENT_BYTES = 8 << 20
_FEW = 50  # requests that cost less than one more process


class _Cut(NamedTuple):
    """A blob that is the first `size` bytes of the blob `whole`, up to the end of a line."""

    whole: str
    size: int


class Objects:
    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self.unstored: dict[str, Callable[[], bytes]] = {}  # blobs that exist only in the working tree
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        self._recent: dict[str, bytes] = {}
        self._recent_bytes = 0
        self._sizes: dict[str, int] = {}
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
        size, output = self._request("--batch", name)
        data = output.read(size)
        if output.read(1) != b"\n":
            raise self._missing(name)
        if size <= _RECENT_BYTES:
            self._recent[name] = data
            self._recent_bytes += size
            while self._recent_bytes > 4 * _RECENT_BYTES:
                self._recent_bytes -= len(self._recent.pop(next(iter(self._recent))))
        return data

    def expect(self, names: Sequence[str]) -> None:
        """Learn the sizes of many blobs at once."""
        unknown = [name for name in names if name not in self._sizes and name not in self.unstored]
        if len(unknown) > _FEW:
            rows = self.repository.run(
                "cat-file", "--batch-check", "--buffer", feed="\n".join(unknown).encode()
            )
            self._sizes |= {
                row[0]: int(row[2]) for row in map(str.split, rows.decode().splitlines()) if row[2:]
            }

    def size(self, name: str) -> int:
        if name in self._sizes and name not in self.unstored:
            return self._sizes[name]
        if name in self._recent or name in self.unstored:
            return len(self.read(name))
        return self._request("--batch-check", name)[0]

    def trace_growth(self, versions: Sequence[str]) -> None:
        """Prove the versions of one file, oldest first, to be starts of a later one, without reading them.

        A log that grows in every commit has versions of quadratic size. Their ids say the same as their
        bytes: hash the newest one's first `size` bytes and compare.
        """
        whole, data = "", b""
        self.expect(list(dict.fromkeys(versions)))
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

    def _request(self, mode: str, name: str) -> tuple[int, IO[bytes]]:
        if mode not in self._processes:
            self._processes[mode] = self.repository.start("cat-file", mode)
        process = self._processes[mode]
        assert process.stdin
        assert process.stdout
        with suppress(OSError):
            process.stdin.write(name.encode() + b"\n")
            process.stdin.flush()
        header = process.stdout.readline().split()
        if len(header) != 3:
            raise self._missing(name)
        return int(header[2]), process.stdout

    def _missing(self, name: str) -> GitError:
        hint = "In a partial clone, run `git fetch --refetch --no-filter`. Otherwise run `git fsck`."
        return GitError(f"git does not have the object {name}, or it is damaged", hint)


def _is_start(blob: str, data: bytes, size: int) -> bool:
    digest = hashlib.new("sha1" if len(blob) == 40 else "sha256", b"blob %d\0" % size, usedforsecurity=False)
    digest.update(memoryview(data)[:size])
    return digest.hexdigest() == blob
