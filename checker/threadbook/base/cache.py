"""A cache of results, kept in git's own directory, where no pull request can plant entries.

A cache never changes an answer. An entry that is damaged or was made by other code counts as missing, and a
write that fails is ignored.
"""

import hashlib
import marshal
import os
import sys
import zlib
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from threadbook.base.package_data import schemas_dir

MAX_FILES = 80

_LIBRARIES = (
    "detect_secrets",
    "jsonschema",
    "pyromark",
    "referencing",
    "spellchecker",
    "tiktoken",
    "yaml",
)


def digest(*parts: object) -> str:
    """Return a short hash of plain values, for use in a cache key."""
    return hashlib.sha256(repr(parts).encode("utf-8", "backslashreplace")).hexdigest()[:32]


def plain_tuples(rows: Iterable[tuple[object, ...]]) -> tuple[tuple[object, ...], ...]:
    """Return named tuples as plain ones, which are all that the cache can store."""
    return tuple(tuple(row) for row in rows)


@cache
def code_version() -> bytes:
    """Return a hash that changes whenever the package, its schemas, Python or a parsing library does."""
    stamps: list[object] = [sys.version]
    folders = [str(Path(__file__).resolve().parents[1]), str(schemas_dir())]
    for folder in folders:
        with os.scandir(folder) as entries:
            for entry in sorted(entries, key=lambda entry: entry.name):
                if not entry.is_dir():
                    status = entry.stat()  # some installers give every file the same mtime
                    stamps.append((entry.path, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
                elif not entry.name.startswith("_"):
                    folders.append(entry.path)
    for name in _LIBRARIES:
        spec = PathFinder.find_spec(name)
        stamps.append(Path(spec.origin).stat().st_mtime_ns if spec and spec.origin else None)
    return digest(stamps).encode()


class Cache:
    """Named entries of plain data. Each file holds the code version, its name, a checksum and the data."""

    def __init__(self, common_dir: Path) -> None:
        self.folder = common_dir / "threadbook" / "cache"
        self.is_on = not os.environ.get("THREADBOOK_NO_CACHE")

    def load(self, name: str) -> Any:
        """Return the stored value, or None if there is no valid one."""
        try:
            data = memoryview((self.folder / name).read_bytes() if self.is_on else b"")
            stamp = code_version() + name.encode()
            body = data[len(stamp) + 4 :]
            return marshal.loads(body) if data[: len(stamp) + 4] == stamp + _checksum(body) else None
        except (OSError, ValueError, EOFError):
            return None

    def size(self, name: str) -> int:
        """Return the bytes that an entry takes, or 0 if there is none."""
        try:
            return (self.folder / name).stat().st_size
        except OSError:
            return 0

    def store(self, name: str, value: Any) -> None:
        """Store plain data, which must hold no secret. The oldest entries are deleted to make room."""
        if not self.is_on:
            return
        temp_file = self.folder / f"{name}.{os.getpid()}"
        with suppress(OSError):
            body = marshal.dumps(value)
            self.folder.mkdir(parents=True, exist_ok=True)
            is_new = not (self.folder / name).exists()
            try:
                temp_file.write_bytes(code_version() + name.encode() + _checksum(body) + body)
                temp_file.replace(self.folder / name)
            finally:
                temp_file.unlink(missing_ok=True)
            if is_new:
                for old in sorted(self.folder.iterdir(), key=lambda file: file.stat().st_mtime_ns)[
                    :-MAX_FILES
                ]:
                    old.unlink()

    def discard(self) -> None:
        """Delete every entry, and store nothing more."""
        self.is_on = False
        self.delete("")

    def delete(self, prefix: str) -> None:
        """Delete the entries whose names begin with `prefix`."""
        with suppress(OSError):
            for file in self.folder.glob(f"{prefix}*"):
                file.unlink(missing_ok=True)


def _checksum(body: bytes | memoryview) -> bytes:
    return zlib.crc32(body).to_bytes(4)
