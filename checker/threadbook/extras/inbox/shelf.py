"""scratch/inbox/: a file for each proposal that waits, and a folder for each verdict."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from threadbook.base.errors import ThreadbookError
from threadbook.base.files import move_over, replace_file, writing
from threadbook.book.config import Config
from threadbook.extras.inbox.store import EDIT, Proposal, loads
from threadbook.git.scratch import find_scratch, scratch_folder
from threadbook.git.workspace import Place

State = Literal["waiting", "approved", "rejected"]

FOLDER = "inbox"

_ID = re.compile(r"[0-9a-f]{8}")


class Shelf:
    def __init__(self, place: Place, config: Config) -> None:
        self._place, self._config = place, config
        self.folder = find_scratch(place, config) / FOLDER
        self.faults: list[str] = []  # of the files that could not be read

    def made(self) -> Path:
        return scratch_folder(self._place, self._config, FOLDER)

    def all(self, state: State = "waiting") -> list[Proposal]:
        """The oldest first."""
        found = []
        for file in self._files(state):
            try:
                found.append((file.stat().st_mtime_ns, self._read(file)))
            except FileNotFoundError:
                continue  # it was decided just now
            except ThreadbookError as error:
                self.faults.append(f"{error.message}. {error.hint}")
        return [proposal for _, proposal in sorted(found, key=lambda it: (it[0], it[1].id))]

    def find(self, given: str, state: State = "waiting") -> Proposal:
        """By its id, or a start of it that no other has."""

        def fitting(state: State) -> list[Path]:
            return [it for it in self._files(state) if given and it.stem.startswith(given.lower())]

        if len(found := fitting(state)) == 1:
            return self._read(found[0])
        if found:
            ids = " or ".join(it.stem for it in found[:5])
            raise ThreadbookError(f"`{given}` may mean {ids}", "Give more of the id.")
        hint = (
            "`threadbook inbox` lists those that wait, and `threadbook inbox list --rejected` the rejected."
        )
        if other := next((it for it in ("waiting", "approved", "rejected") if fitting(it)), None):
            raise ThreadbookError(f"the proposal {given} is {other}", hint)
        raise ThreadbookError(f"there is no proposal `{given}`", hint)

    def has(self, id: str, state: State) -> bool:
        return self._path(id, state).is_file()

    def put(self, proposal: Proposal) -> None:
        self.made()
        replace_file(self._path(proposal.id, "waiting"), proposal.dumps())

    def move(self, proposal: Proposal, old: State, new: State) -> None:
        file = self._path(proposal.id, old)
        if proposal.type == EDIT and new == "approved":  # git has it now, and it may be needed again
            file.unlink()
        else:
            move_over(file, self._path(proposal.id, new))

    def withdraw(self, proposal: Proposal) -> None:
        self._path(proposal.id, "waiting").unlink(missing_ok=True)

    def marks(self) -> set[str]:
        """Of the passages that a model has read."""
        file = self.folder / "read"
        return set(file.read_bytes().decode(errors="replace").split()) if file.is_file() else set()

    def add_marks(self, marks: Iterable[str]) -> None:
        with writing(file := self.made() / "read"), file.open("ab") as opened:
            opened.write("".join(f"\n{mark}" for mark in marks).encode())

    def _path(self, id: str, state: State) -> Path:
        return self.folder / ("" if state == "waiting" else state) / f"{id}.json"

    def _files(self, state: State) -> list[Path]:
        return sorted(it for it in self._path("", state).parent.glob("*.json") if _ID.fullmatch(it.stem))

    def _read(self, file: Path) -> Proposal:
        try:
            return loads(file.read_bytes(), file.stem)
        except ValueError as error:
            raise ThreadbookError(f"{file} cannot be read: {error}", "Mend it or delete it.") from None
