"""Results kept under git's own directory, where no pull request can plant them.

A cache never changes an answer: whatever is missing, damaged, or made by other code counts as not there,
and a write that fails is dropped.
"""

import hashlib
import marshal
import os
import sys
import zlib
from contextlib import suppress
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

from threadbook.base.package_data import schemas_dir

MOST_FILES = 48

_LIBRARIES = ("detect_secrets", "jsonschema", "pyromark", "re2", "referencing", "tiktoken", "yaml")


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode("utf-8", "backslashreplace")).hexdigest()[:32]


@cache
def code_version() -> bytes:
    """Changes with any file of the checker or its schemas, and with Python and the libraries that judge."""
    stamps: list[object] = [sys.version]
    folders = [str(Path(__file__).resolve().parents[1]), str(schemas_dir())]
    for folder in folders:
        with os.scandir(folder) as entries:
            for entry in sorted(entries, key=lambda it: it.name):
                if not entry.is_dir():
                    facts = entry.stat()  # some installers give every file the same mtime
                    stamps.append((entry.path, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns))
                elif not entry.name.startswith("_"):
                    folders.append(entry.path)
    for name in _LIBRARIES:
        spec = PathFinder.find_spec(name)
        stamps.append(Path(spec.origin).stat().st_mtime_ns if spec and spec.origin else None)
    return digest(stamps).encode()


class Cache:
    def __init__(self, common_dir: Path) -> None:
        self.folder = common_dir / "threadbook" / "cache"
        self.is_on = not os.environ.get("THREADBOOK_NO_CACHE")

    def load(self, name: str) -> Any:
        try:
            data = memoryview((self.folder / name).read_bytes() if self.is_on else b"")
            stamp = code_version() + name.encode()
            body = data[len(stamp) + 4 :]
            return marshal.loads(body) if data[: len(stamp) + 4] == stamp + _checksum(body) else None
        except (OSError, ValueError, EOFError):
            return None

    def store(self, name: str, value: Any) -> None:
        """`value` is plain data that holds no secret."""
        if not self.is_on:
            return
        draft = self.folder / f"{name}.{os.getpid()}"
        with suppress(OSError):
            body = marshal.dumps(value)
            self.folder.mkdir(parents=True, exist_ok=True)
            is_new = not (self.folder / name).exists()
            try:
                draft.write_bytes(code_version() + name.encode() + _checksum(body) + body)
                draft.replace(self.folder / name)
            finally:
                draft.unlink(missing_ok=True)
            if is_new:
                for old in sorted(self.folder.iterdir(), key=lambda it: it.stat().st_mtime_ns)[:-MOST_FILES]:
                    old.unlink()


def _checksum(body: bytes | memoryview) -> bytes:
    return zlib.crc32(body).to_bytes(4)
