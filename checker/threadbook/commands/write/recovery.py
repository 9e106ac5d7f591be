"""The journal of what a command is about to change, and recovery after a command was killed.

Take a `save` that changes state.md, adds entries/plan.md, and makes two commits. Before it touches the book,
it fills `.git/threadbook/journal/`:

    0.old, 0.new    state.md as it is, and as it will be
    1.new           entries/plan.md as it will be
    plan.json       a digest of each, HEAD, the branch, what was staged, and the commits to make

It then moves each `N.new` into place, makes the commits, and deletes the folder. If it is killed on the way,
the next command that writes finds the folder and calls `recover`:

    no plan.json yet                   the book is untouched: delete the folder
    the last commit was made           the save is complete: delete the folder
    killed in between                  move HEAD back, then restore the index, then the files
    killed in between, and the user    undoing would lose their work, so write the remaining
    has edited, committed or pushed    files, and tell them to run `save`

Recovery never overwrites a file that somebody has changed since. It may be killed too, and run again.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

from threadbook.base.files import (
    move_file,
    replace_file,
    reporting_write_errors,
    temp_path_for,
    write_temp_file,
)
from threadbook.git import commit as committing
from threadbook.git.repository import Repository
from threadbook.git.snapshots import Revision, WorkingTree
from threadbook.git.workspace import Workspace

Plan = Mapping[str, Any]

MadeCommits = list[tuple[str, int]]  # the id of each commit, and its position in the plan


class Journal:
    """A folder that holds each file as it was (`N.old`) and as it will be (`N.new`, until it is in place).

    The journal is valid once `plan.json` exists. Its paths are relative, so it moves with the repository.
    """

    def __init__(self, folder: Path, locate: Callable[[str], Path]) -> None:
        self.folder = folder
        self.locate = locate
        self.plan = folder / "plan.json"

    def begin(self, files: Mapping[str, bytes | None], executable: Collection[str], details: Plan) -> Plan:
        """Store the old and the new version of each file, and return the plan.

        Writes keep their order and deletions come last, so text that moves is always in at least one file.
        """
        self.end()
        self.folder.mkdir(parents=True)
        rows = []
        for number, (path, data) in enumerate(deletions_last(files)):
            location = self.locate(path)
            with reporting_write_errors(location):
                if location.is_symlink() or location.is_file():
                    _flush(Path(shutil.copy2(location, self._old(number), follow_symlinks=False)))
                model = self._new(number) if data is None else location
                write_temp_file(self._new(number), model, data or b"", executable=path in executable)
            parents = map(str, PurePosixPath(path).parents)
            new_folders = [folder for folder in parents if not self.locate(folder).exists()]
            digest = None if data is None else hashlib.sha256(data).hexdigest()
            rows.append({"path": path, "old": _digest(location), "new": digest, "made": new_folders})
        return self.write_plan(files, {"files": rows, **details})

    def write_plan(self, paths: Collection[str], details: Plan) -> Plan:
        """Write `plan.json`. Without `begin`, it only lets recovery find half-written temporary files."""
        plan = {"process": os.getpid(), "paths": list(paths), **details}
        replace_file(self.plan, json.dumps(plan).encode())
        return plan

    def read(self) -> Plan | None:
        """Return the plan, or None if none was written whole."""
        try:
            plan = json.loads(self.plan.read_bytes())
        except (FileNotFoundError, ValueError):
            return None
        return plan if isinstance(plan, dict) and "paths" in plan else None

    def apply(self, plan: Plan) -> None:
        """Make the writes that are still to be made, except to files that somebody has changed since."""
        complete = True
        for number, row, location in self._rows(plan):
            if not self._new(number).exists():  # it is in place already
                complete = complete and _digest(location) == row["new"]
            elif _digest(location) != row["old"]:
                complete = False
            elif row["new"]:
                move_file(self._new(number), location)
            elif complete:  # a deletion: only once the file's text is sure to be in its new place
                with reporting_write_errors(location):
                    location.unlink(missing_ok=True)
                self._new(number).unlink()

    def undo(self, plan: Plan) -> None:
        """Undo each write, except to files that somebody has changed since. It is safe to run twice."""
        # Old text comes back before new files are deleted, so a second kill leaves the text in both.
        newest_first = reversed(list(self._rows(plan)))
        for number, row, location in sorted(newest_first, key=lambda item: not item[1]["old"]):
            if _digest(location) == row["new"] != row["old"]:
                if row["old"] is None:
                    location.unlink()
                elif os.path.lexists(self._old(number)):
                    move_file(self._old(number), location)
        for folder in sorted({folder for row in plan["files"] for folder in row["made"]}, reverse=True):
            with suppress(OSError):  # it is not empty
                self.locate(folder).rmdir()

    def is_applied(self, plan: Plan) -> bool:
        return all(_digest(location) == row["new"] for _, row, location in self._rows(plan))

    def written(self, plan: Plan) -> list[str]:
        """Return the files that were written, and that nobody has restored."""
        return [
            row["path"]
            for number, row, location in self._rows(plan)
            if (now := _digest(location)) != row["old"]
            and (now == row["new"] or not self._new(number).exists())
        ]

    def is_edited_since(self, plan: Plan) -> bool:
        """Return whether somebody has changed a file after it was written."""
        written = set(self.written(plan))
        return any(
            row["path"] in written and _digest(location) != row["new"]
            for _, row, location in self._rows(plan)
        )

    def remove_temporary_files(self, plan: Plan) -> None:
        for temporary in {temp_path_for(self.locate(path), plan["process"]) for path in plan["paths"]}:
            with suppress(OSError):
                temporary.unlink()

    def end(self) -> None:
        self.plan.unlink(missing_ok=True)
        shutil.rmtree(self.folder, ignore_errors=True)

    def _rows(self, plan: Plan) -> Iterator[tuple[int, Plan, Path]]:
        return ((number, row, self.locate(row["path"])) for number, row in enumerate(plan["files"]))

    def _old(self, number: int) -> Path:
        return self.folder / f"{number}.old"

    def _new(self, number: int) -> Path:
        return self.folder / f"{number}.new"


def deletions_last(files: Mapping[str, bytes | None]) -> list[tuple[str, bytes | None]]:
    """Return each path with its data: the writes in their order, and then the deletions."""
    return sorted(files.items(), key=lambda item: item[1] is None)


def _digest(path: Path) -> str | None:
    if path.is_symlink() or not path.is_file():
        return "not a file" if os.path.lexists(path) else None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _flush(path: Path) -> None:
    if not path.is_symlink():
        with suppress(PermissionError), path.open("r+b") as file:
            os.fsync(file.fileno())


def journal_of(workspace: Workspace) -> Journal:
    return Journal(workspace.require_repository().git_dir / "threadbook" / "journal", workspace.disk)


def recover(workspace: Workspace) -> str | None:
    """Clean up after a command that was killed. Return a message for the user, if they need one."""
    journal, note = journal_of(workspace), None
    if plan := journal.read():
        journal.remove_temporary_files(plan)
        note = _finish_or_undo(workspace, journal, plan) if "files" in plan else None
    if journal.folder.exists():
        journal.end()
    return note


def roll_back(workspace: Workspace) -> bool:
    """Undo the running command. Return False, and change nothing, if its commits are already in use."""
    journal = journal_of(workspace)
    plan = journal.read()
    made = _own_commits(workspace.require_repository(), plan, exactly=False) if plan else []
    if plan and made is not None:
        _undo(workspace, journal, plan, made, _restaged(workspace, plan))
    journal.end()
    return made is not None


def _finish_or_undo(workspace: Workspace, journal: Journal, plan: Plan) -> str | None:
    """Undo the killed command if that loses nothing, or else finish its writes. Return a message."""
    repository, commits = workspace.require_repository(), plan["commits"]
    made = _own_commits(repository, plan, exactly=True)
    made_last_commit = bool(made and made[-1][1] == len(commits) - 1)
    if made_last_commit or (not commits and journal.is_applied(plan)):
        return None  # only the cleanup was interrupted
    opening = f"An earlier command{f' (“{commits[-1][0]}”)' if commits else ''} was interrupted."
    if (
        made is not None
        and not committing.operation_in_progress(repository)
        and not journal.is_edited_since(plan)
    ):
        restaged = _restaged(workspace, plan)
        if _all_on_disk(workspace, restaged):
            _undo(workspace, journal, plan, made, restaged)
            return f"{opening} What it had done is undone."
    if journal.written(plan):
        journal.apply(plan)
    elif not made:
        return f"{opening} Nothing of it is left to undo here."
    advice = "`threadbook save -m WHAT --why WHY` commits what is not committed yet."
    return f"{opening} Work has gone on since, so what it wrote stays. {advice}"


def _own_commits(repository: Repository, plan: Plan, *, exactly: bool) -> MadeCommits | None:
    """Return the commits made since the plan began, or None if one is not the plan's or may be shared.

    A hook may add paths to a commit. After a kill, extra paths may be a person's work, so `exactly` then
    accepts only commits that stay within their planned paths.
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
        for number, (subject, planned_paths) in planned:
            if (
                subject in message
                and not paths.isdisjoint(planned_paths)
                and (not exactly or paths <= set(planned_paths))
            ):
                made.append((commit, number))
                break
        else:
            return None
    return made


def _restaged(workspace: Workspace, plan: Plan) -> committing.Entries:
    """Return the index entries of the plan's paths that were staged after the plan began."""
    now = committing.index_entries(workspace.require_repository(), plan["staged"]) if plan["staged"] else {}
    start = Revision(workspace.require_objects(), plan["head"]) if plan["head"] else None

    def was_unstaged(path: str) -> bool:
        file = start.stat(path) if start else None
        return committing.blob_of(now[path]) == (file.blob if file else None)

    return {
        path: now[path]
        for path, entry in plan["staged"].items()
        if now[path] != entry and not was_unstaged(path)
    }


def _all_on_disk(workspace: Workspace, entries: committing.Entries) -> bool:
    """Return whether the disk holds each of these versions. If not, undoing could lose the only copy."""
    if not entries:
        return True
    objects = workspace.require_objects()
    tree = WorkingTree(objects)
    tree.prepare(entries)
    files = {path: tree.stat(path) for path in entries}
    objects.unstored.clear()  # these blobs are read from files that are about to change
    return all(
        committing.blob_of(entries[path]) == (file.blob if file else None) for path, file in files.items()
    )


def _undo(
    workspace: Workspace, journal: Journal, plan: Plan, made: MadeCommits, restaged: committing.Entries
) -> None:
    """Undo the commits, the index and the files, in an order that lets a later run pick up at any step."""
    repository = workspace.require_repository()
    if made:
        committing.move_head(repository, plan["head"], made[-1][0])
    committing.set_entries(repository, {path: plan["staged"][path] for path in restaged})
    journal.undo(plan)
