"""Git LFS: the file that a pointer stands for, if this clone has it. Nothing is fetched."""

import re
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from threadbook.git.repository import Repository

POINTER_SIZES = range(120, 151)  # bytes

_OPENING = b"version https://git-lfs.github.com/spec/v1\n"


class Pointer(NamedTuple):
    sha256: str
    size: int


def pointer_in(data: bytes) -> Pointer | None:
    if not data.startswith(_OPENING):
        return None
    match = re.fullmatch(rb"oid sha256:([0-9a-f]{64})\nsize (\d{1,18})\n", data[len(_OPENING) :])
    return Pointer(match[1].decode(), int(match[2])) if match else None


class Store:
    def __init__(self, repository: Repository) -> None:
        self.repository = repository

    def file_of(self, pointer: Pointer) -> Path | None:
        file = self._folder / pointer.sha256[:2] / pointer.sha256[2:4] / pointer.sha256
        return file if file.is_file() and file.stat().st_size == pointer.size else None

    @cached_property
    def is_used(self) -> bool:
        return self._folder.parent.is_dir()

    @cached_property
    def _folder(self) -> Path:
        return self.repository.common_dir / (self.repository.setting("lfs.storage") or "lfs") / "objects"
