"""The journal of what a command is about to change, and undoing or finishing one that was killed."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

from threadbook.base.files import draft_beside, move_over, replace_file, write_draft, writing
from threadbook.git import commit as committing
from threadbook.git.repository import Repository
from threadbook.git.snapshots import Revision, WorkingTree
from threadbook.git.workspace import Place

Plan = Mapping[str, Any]

Made = list[tuple[str, int]]  # commits, each with its place in the plan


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


def journal_of(place: Place) -> Journal:
    return Journal(place.require_repository().git_dir / "threadbook" / "journal", place.disk)


def recover(place: Place) -> str | None:
    """Clear up after a command that was killed, and say what the user should know of that."""
    journal, note = journal_of(place), None
    if plan := journal.read():
        journal.sweep(plan)
        note = _settle(place, journal, plan) if "files" in plan else None
    if journal.folder.exists():
        journal.end()
    return note


def give_up(place: Place) -> bool:
    """Undo the running command. False, with nothing changed, if its commits are already in use."""
    journal = journal_of(place)
    plan = journal.read()
    made = _own_commits(place.require_repository(), plan, exactly=False) if plan else []
    if plan and made is not None:
        _undo(place, journal, plan, made, _restaged(place, plan))
    journal.end()
    return made is not None


def _settle(place: Place, journal: Journal, plan: Plan) -> str | None:
    repository, commits = place.require_repository(), plan["commits"]
    made = _own_commits(repository, plan, exactly=True)
    if (made and made[-1][1] == len(commits) - 1) or (not commits and journal.is_applied(plan)):
        return None  # only the clearing up was cut off
    said = f"An earlier command{f' (“{commits[-1][0]}”)' if commits else ''} was cut off."
    if made is not None and not committing.under_way(repository) and not journal.is_built_on(plan):
        restaged = _restaged(place, plan)
        if _all_on_disk(place, restaged):
            _undo(place, journal, plan, made, restaged)
            return f"{said} What it had done is undone."
    if journal.written(plan):
        journal.apply(plan)
    elif not made:
        return f"{said} Nothing of it is left to undo here."
    rest = "`threadbook save -m WHAT --why WHY` commits what is not committed yet."
    return f"{said} Work has gone on since, so what it wrote stays. {rest}"


def _own_commits(repository: Repository, plan: Plan, *, exactly: bool) -> Made | None:
    """The commits since the plan began. None if one is not the plan's, or somebody else may have it.

    A hook may add paths to a commit, but after a kill so may a person, which `exactly` allows for.
    """
    found = committing.commits_since(repository, plan["head"])
    if committing.current_branch(repository) != plan["branch"]:
        left_at = repository.commit_id(plan["branch"]) if plan["branch"] else plan["head"]
        return [] if found == [] and left_at == plan["head"] else None
    if found is None or (found and committing.is_shared(repository, found[0][0])):
        return None
    made, planned = [], enumerate(plan["commits"])
    for commit, paths in found:
        message = committing.message_of(repository, commit)
        for number, (subject, own) in planned:
            if subject in message and not paths.isdisjoint(own) and (not exactly or paths <= set(own)):
                made.append((commit, number))
                break
        else:
            return None
    return made


def _restaged(place: Place, plan: Plan) -> committing.Entries:
    """What the index now holds for the plan's paths, where that is new."""
    now = committing.index_entries(place.require_repository(), plan["staged"]) if plan["staged"] else {}
    start = Revision(place.require_objects(), plan["head"]) if plan["head"] else None

    def was_unstaged(path: str) -> bool:
        file = start.stat(path) if start else None
        return committing.blob_of(now[path]) == (file.blob if file else None)

    return {
        path: now[path] for path, it in plan["staged"].items() if now[path] != it and not was_unstaged(path)
    }


def _all_on_disk(place: Place, entries: committing.Entries) -> bool:
    """If not, the index or a commit holds the only copy of a version."""
    if not entries:
        return True
    objects = place.require_objects()
    tree = WorkingTree(objects)
    tree.prepare(entries)
    files = {path: tree.stat(path) for path in entries}
    objects.unstored.clear()  # these blobs are read from files that are about to change
    return all(committing.blob_of(entries[path]) == (it.blob if it else None) for path, it in files.items())


def _undo(place: Place, journal: Journal, plan: Plan, made: Made, restaged: committing.Entries) -> None:
    """In an order that leaves, at each step, a state from which the next run undoes the rest."""
    repository = place.require_repository()
    if made:
        committing.move_head(repository, plan["head"], made[-1][0])
    committing.set_entries(repository, {path: plan["staged"][path] for path in restaged})
    journal.put_back(plan)
