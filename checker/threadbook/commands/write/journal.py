"""What a command is about to change, written down first, so that the next one can undo or finish it."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

from threadbook.base.files import draft_beside, move_over, replace_file, write_draft, writing

Plan = Mapping[str, Any]


class Journal:
    """A folder with each file as it was (`N.old`) and as it will be (`N.new`, gone once it is in place).

    It counts once `plan.json` is there. Its paths are relative, so it moves with the repository.
    """

    def __init__(self, folder: Path, locate: Callable[[str], Path]) -> None:
        self.folder = folder
        self.locate = locate
        self.plan = folder / "plan.json"

    def begin(self, files: Mapping[str, bytes | None], executable: Collection[str], facts: Plan) -> Plan:
        """Writes keep their order and deletions come last, so that text is never in neither place."""
        self.end()
        self.folder.mkdir(parents=True)
        rows = []
        for number, (path, data) in enumerate(sorted(files.items(), key=lambda it: it[1] is None)):
            location = self.locate(path)
            with writing(location):
                if location.is_symlink() or location.is_file():
                    _flush(Path(shutil.copy2(location, self._old(number), follow_symlinks=False)))
                model = self._new(number) if data is None else location
                write_draft(self._new(number), model, data or b"", executable=path in executable)
            made = [str(it) for it in PurePosixPath(path).parents if not self.locate(str(it)).exists()]
            digest = None if data is None else hashlib.sha256(data).hexdigest()
            rows.append({"path": path, "old": _digest(location), "new": digest, "made": made})
        return self.note(files, {"files": rows, **facts})

    def note(self, paths: Collection[str], facts: Plan) -> Plan:
        """By itself this copies nothing, and only lets `sweep` find half-written drafts."""
        plan = {"process": os.getpid(), "paths": list(paths), **facts}
        replace_file(self.plan, json.dumps(plan).encode())
        return plan

    def read(self) -> Plan | None:
        try:
            plan = json.loads(self.plan.read_bytes())
        except (FileNotFoundError, ValueError):
            return None
        return plan if isinstance(plan, dict) and "paths" in plan else None

    def apply(self, plan: Plan) -> None:
        """Make the writes that are not made yet, except where somebody has changed the file since."""
        complete = True
        for number, row, location in self._rows(plan):
            if not self._new(number).exists():
                complete = complete and _digest(location) == row["new"]
            elif _digest(location) != row["old"]:
                complete = False
            elif row["new"]:
                move_over(self._new(number), location)
            elif complete:  # or else its text may not have reached its new place
                with writing(location):
                    location.unlink(missing_ok=True)
                self._new(number).unlink()

    def put_back(self, plan: Plan) -> None:
        """Undo each write, except where somebody has changed the file since. Safe to run twice."""
        # Old text comes back before new files go, so that a second kill leaves it in both.
        for number, row, location in sorted(self._rows(plan), key=lambda it: (not it[1]["old"], -it[0])):
            if _digest(location) == row["new"] != row["old"]:
                if row["old"] is None:
                    location.unlink()
                elif os.path.lexists(self._old(number)):
                    move_over(self._old(number), location)
        for folder in sorted({it for row in plan["files"] for it in row["made"]}, reverse=True):
            with suppress(OSError):
                self.locate(folder).rmdir()

    def is_applied(self, plan: Plan) -> bool:
        return all(_digest(location) == row["new"] for _, row, location in self._rows(plan))

    def written(self, plan: Plan) -> list[str]:
        """The files that were written and have not been put back, by anyone."""
        return [
            row["path"]
            for number, row, location in self._rows(plan)
            if (now := _digest(location)) != row["old"]
            and (now == row["new"] or not self._new(number).exists())
        ]

    def is_built_on(self, plan: Plan) -> bool:
        """Whether somebody has changed a file after it was written."""
        written = set(self.written(plan))
        return any(row["path"] in written and _digest(at) != row["new"] for _, row, at in self._rows(plan))

    def sweep(self, plan: Plan) -> None:
        for draft in {draft_beside(self.locate(path), plan["process"]) for path in plan["paths"]}:
            with suppress(OSError):
                draft.unlink()

    def end(self) -> None:
        self.plan.unlink(missing_ok=True)
        shutil.rmtree(self.folder, ignore_errors=True)

    def _rows(self, plan: Plan) -> Iterator[tuple[int, Plan, Path]]:
        return ((number, row, self.locate(row["path"])) for number, row in enumerate(plan["files"]))

    def _old(self, number: int) -> Path:
        return self.folder / f"{number}.old"

    def _new(self, number: int) -> Path:
        return self.folder / f"{number}.new"


def _digest(path: Path) -> str | None:
    if path.is_symlink() or not path.is_file():
        return "not a file" if os.path.lexists(path) else None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _flush(path: Path) -> None:
    if not path.is_symlink():
        with suppress(PermissionError), path.open("r+b") as file:
            os.fsync(file.fileno())
