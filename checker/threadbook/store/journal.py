"""What a command is about to change, written down first, so that the next one can undo it after a kill."""

import hashlib
import json
import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from threadbook.store.files import replace_file


class Journal:
    """A folder with a copy of each file as it was. It counts once `plan.json` is there."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.plan = folder / "plan.json"

    def begin(self, files: Mapping[Path, bytes | None], facts: Mapping[str, Any]) -> None:
        self.end()
        self.folder.mkdir(parents=True)
        rows = []
        for number, (path, data) in enumerate(files.items()):
            if was_there := path.is_symlink() or path.is_file():
                copy = shutil.copy2(path, self.folder / str(number), follow_symlinks=False)
                _flush(Path(copy))
            new_folders = [str(folder) for folder in path.parents if not folder.exists()]
            digest = None if data is None else hashlib.sha256(data).hexdigest()
            rows.append({"path": str(path), "was_there": was_there, "digest": digest, "made": new_folders})
        replace_file(self.plan, json.dumps({"files": rows, **facts}).encode())

    def read(self) -> dict[str, Any] | None:
        try:
            plan: dict[str, Any] = json.loads(self.plan.read_bytes())
        except (FileNotFoundError, ValueError):
            return None
        return plan

    def put_back(self, plan: Mapping[str, Any]) -> None:
        """Undo each write, except where somebody has changed the file since. Safe to run twice."""
        # Old text comes back before new files go, so that a second kill leaves it in both.
        for number, row in sorted(enumerate(plan["files"]), key=lambda it: (not it[1]["was_there"], -it[0])):
            path, copy = Path(row["path"]), self.folder / str(number)
            if _digest(path) == row["digest"]:
                if not row["was_there"]:
                    path.unlink(missing_ok=True)
                elif os.path.lexists(copy):
                    path.parent.mkdir(parents=True, exist_ok=True)
                    shutil.move(copy, path)  # a rename needs no room on a full disk
            for draft in path.parent.glob(f".threadbook-{plan['process']}.tmp"):
                draft.unlink()
            for folder in row["made"]:
                with suppress(OSError):
                    Path(folder).rmdir()

    def end(self) -> None:
        self.plan.unlink(missing_ok=True)
        shutil.rmtree(self.folder, ignore_errors=True)


def _digest(path: Path) -> str | None:
    if path.is_symlink() or not path.is_file():
        return "not a file" if os.path.lexists(path) else None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _flush(path: Path) -> None:
    if not path.is_symlink():
        with suppress(PermissionError), path.open("r+b") as file:
            os.fsync(file.fileno())
