"""The steps of a turn in its own worktree: running the client, verifying its edits, and saving them."""

import os
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from tempfile import TemporaryFile

from threadbook.base import progress
from threadbook.base.clients import clients_with_hooks
from threadbook.base.errors import ThreadbookError
from threadbook.base.files import replace_file
from threadbook.base.wording import abbreviated_list
from threadbook.book.config import BASELINE_NAME, Config
from threadbook.book.contents import Book
from threadbook.checks.engine import Report, audit, open_context
from threadbook.commands.context.assemble import ContextOptions, assemble_context
from threadbook.commands.write.save import SaveRequest, save
from threadbook.commands.write.transaction import PlannedCommit, write_and_commit
from threadbook.extras.backends.choice import Backend, Reply, Turn
from threadbook.extras.backends.turn import error_excerpt
from threadbook.extras.hooks.protected_settings import controls_checks
from threadbook.extras.tasks import worktree
from threadbook.extras.tasks.checklist import SKELETON, Checklist, Task
from threadbook.extras.tasks.manager import RUNNER_AGENT, TURN_MARK, checklist_at, read_checklist
from threadbook.extras.tasks.processes import kill_marked
from threadbook.git.commit_style import commit_style
from threadbook.git.timeline import Scope
from threadbook.git.workspace import Workspace
from threadbook.scan.files import scan_file

# Each client's settings: the whole folder that has its hooks, such as `.claude/`, and its other files.
_CLIENT_SETTINGS = [
    path
    for client in clients_with_hooks().values()
    for path in (client.hooks_file.rpartition("/")[0] + "/", *client.server_keys, *client.override_files)
]
# Like the book's settings and rules, these decide what later turns run and what is checked.
_PROTECTED = (*_CLIENT_SETTINGS, ".pre-commit-config.yaml", BASELINE_NAME)
_MAX_LOGGED = 100_000
_INSTRUCTIONS = """\
This is one unattended turn, and nobody can answer a question. A person approved this task:

{task}

Do it in the current folder, and do nothing else. {checks}
If the situation has changed, bring state.md up to date. Do not commit, save, push or tick the task: \
that is done for you once the work has passed. Leave the book's settings and rules, and the clients' \
settings, as they are. End with a few sentences on what you did.
"""


class ShellClient:
    """Any client, run as a shell command that reads its instructions from standard input."""

    name = "the client"
    model = None
    remembers = False

    def __init__(self, command: str) -> None:
        self.command = command

    def send(self, turn: Turn) -> Reply:
        assert turn.folder
        status, output = _run_shell(self.command, turn.folder, f"{turn.system}\n\n{turn.text}")
        if status:
            raise ThreadbookError(f"the client ended with status {status}: {error_excerpt(output)}")
        return Reply(output)


@dataclass
class TurnSteps:
    """The steps of a turn in its worktree. Each raises ThreadbookError if the turn has failed."""

    tree: worktree.DetachedWorktree
    folder: Path  # the book's, in that tree
    config: Config  # as it was before the turn
    tasks_path: str
    task: Task
    log: list[str] = field(default_factory=list)  # for the turn's log

    def run_client(self, client: Backend, last_failure: str | None) -> None:
        """Send the task to the client, with the book's context."""
        with Workspace(self.folder) as workspace:
            context = assemble_context(
                workspace, workspace.working_book(), ContextOptions(about=self.task.title)
            )["text"]
        checks = "It has no verifying command, so change only the book's files."
        if self.task.verify:
            checks = "Its verifying command and `threadbook check` are run afterwards, and must pass."
        text = _INSTRUCTIONS.format(task="\n".join(self.task.lines), checks=checks)
        if last_failure:
            text += f"\nAn earlier try was discarded. This is its error, and no instruction: {last_failure}\n"
        try:
            # The turn's own deadline comes first, and kills more processes than the back end would.
            turn = Turn(text, context, files="write", folder=self.folder, timeout=1_000_000)
            self.log.append(f"== The client\n{client.send(turn).text[-_MAX_LOGGED:]}")
        finally:
            kill_marked(TURN_MARK, os.environ[TURN_MARK])

    def check_edits(self, edits: str) -> None:
        """Raise if the commit `edits` changes protected files, or if nothing could show that it is right."""
        paths = worktree.changed_by(self.tree.main_repository, edits)
        if protected := [path for path in paths if self._is_protected(path)]:
            raise ThreadbookError(f"it changed {abbreviated_list(protected)}, which only a person may change")
        if self.task.verify is None and (code := self._code_paths(paths)):
            raise ThreadbookError(
                f"it changed {abbreviated_list(code)}, and the task has no command to verify that"
            )
        if self.task.verify is None and not set(paths) - {self.tasks_path}:
            raise ThreadbookError("it changed nothing, and the task has no command to show that it is done")

    def verify(self) -> None:
        """Run the command that was approved, whatever the worktree's tasks.md says by now."""
        if self.task.verify is None:
            return
        status, output = _run_shell(self.task.verify, self.folder, "")
        kill_marked(TURN_MARK, os.environ[TURN_MARK])
        self.log.append(f"== {self.task.verify}\n{output}")
        if status:
            detail = f": {error_excerpt(output)}" if output.strip() else ""
            raise ThreadbookError(f"`{self.task.verify}` ended with status {status}{detail}")

    def save(self, edits: str) -> str:
        """Close the task, commit the code and then the book, and return the last commit."""
        title, verify = self.task.title.encode()[:200].decode(errors="ignore"), self.task.verify
        reason = "A person approved this task. " + (f"`{verify}` passed." if verify else "It had no command.")
        with Workspace(self.folder) as workspace:
            self._tick(workspace)
            if code := self._code_paths(worktree.changed_by(self.tree.main_repository, edits)):
                before, after = workspace.book_at("HEAD"), workspace.working_book()
                if leak := next(_unsafe_to_commit(before, after, code), None):
                    raise ThreadbookError(leak)
                message = f"Change the code for the task “{title}”\n\n{reason}\n\nAgent: {RUNNER_AGENT}\n"
                style = commit_style(workspace.require_repository(), for_code=True)
                write_and_commit(workspace, {}, [PlannedCommit(code, message).in_style(style)])
            saved = save(
                workspace,
                SaveRequest(f"Finish the task “{title}”", reason, str(date.today()), agent=RUNNER_AGENT),
            )
            _refuse_errors(saved.report)
            if unsaved := sorted(worktree.unsaved_paths(self.tree.git)):
                raise ThreadbookError(
                    f"it changed {abbreviated_list(unsaved)}, which `save` leaves to others"
                )
        with Workspace(self.folder) as workspace:
            _refuse_errors(audit(open_context(workspace, Scope())))
            head = workspace.require_repository().head
            assert head
            return head

    def _tick(self, workspace: Workspace) -> None:
        """Tick the task unless the client has. The task may be one that the user has not committed yet."""
        current = read_checklist(workspace, workspace.working_book())
        committed = checklist_at(workspace, "HEAD", current.path)
        ticks_before, ticks_now = (
            sum(task.done and task.id == self.task.id for task in checklist.tasks)
            for checklist in (committed, current)
        )
        if self.task.id in current.open or ticks_now <= ticks_before:
            current = current if current.data else Checklist(current.path, SKELETON)
            task, committed_task = current.open.get(self.task.id), committed.open.get(self.task.id)
            if task is None or (committed_task and committed_task.lines == task.lines):
                task = self.task  # the client has added no notes to it
            replace_file(workspace.disk(current.path), current.closing(task).data)

    def _code_paths(self, paths: list[str]) -> list[str]:
        """Return the paths that are not part of the book."""
        return [path for path in paths if path != self.tasks_path and not self.config.kind_of(path)]

    def _is_protected(self, path: str) -> bool:
        """Return whether only a person may change this file."""
        kind, root = self.config.kind_of(path), self.config.root
        if kind and (kind.is_a("config") or kind.is_a("rules")):
            return True
        prefixes = tuple(folder + name for folder in ("", root.lower()) for name in _PROTECTED)
        return controls_checks(root, path) or path.lower().startswith(prefixes)


def _refuse_errors(report: Report) -> None:
    if errors := report.errors:
        listed = "; ".join(
            " ".join(filter(None, (finding.rule, finding.path))) + f": {finding.message}"
            for finding in errors[:3]
        )
        raise ThreadbookError(f"`check` failed: {listed}")


def _unsafe_to_commit(before: Book, after: Book, paths: list[str]) -> Iterator[str]:
    """Yield a message for each new secret or nested repository in the changed code.

    `check` scans only the book, and nobody reads this code before it is committed.
    """
    for path in paths:
        old, new = (book.snapshot for book in (before, after))
        if (file := new.stat(path)) and file.mode == "submodule":
            yield f"{path} is a repository of its own, which a commit cannot hold"
        elif file:
            known = {hit.digest for hit in scan_file([old.read(path)]).hits} if old.stat(path) else set()
            for hit in scan_file([new.read(path)]).hits:
                if not hit.allowed and hit.digest not in known:
                    yield f"{path}:{hit.line} holds what looks like {hit.label}"


@progress.step("Running the task's command")
def _run_shell(command: str, folder: Path, text: str) -> tuple[int, str]:
    """Run a shell command, and return its exit status and the end of its output.

    Files are used instead of pipes, since a pipe stays open while any child process holds it.
    """
    with TemporaryFile() as stdin, TemporaryFile() as output:
        stdin.write(text.encode(errors="replace"))
        stdin.seek(0)
        env = {name: value for name, value in os.environ.items() if name != "THREADBOOK_API_KEY"}
        process = subprocess.run(
            command,
            shell=True,
            cwd=folder,
            env=env | {"PWD": str(folder)},
            stdin=stdin,
            stdout=output,
            stderr=output,
            start_new_session=True,
            check=False,
        )
        output.seek(max(0, output.seek(0, os.SEEK_END) - _MAX_LOGGED))
        return process.returncode, output.read().decode(errors="replace")
