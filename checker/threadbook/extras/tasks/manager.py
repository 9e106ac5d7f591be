"""Operations on tasks, and the register that stores their claims, approvals and failures."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout

from threadbook.base.errors import ThreadbookError, Unreadable
from threadbook.base.files import file_lock, replace_file
from threadbook.base.markdown.splice import one_line
from threadbook.base.rows import read_row
from threadbook.base.text import to_bytes
from threadbook.base.wording import shell_join
from threadbook.book.contents import Book
from threadbook.book.snapshot import follow_symlinks
from threadbook.commands.write.guard import refuse_unowned, validate_text, write_checked
from threadbook.commands.write.transaction import (
    LOCK_SECONDS,
    active_agent,
    named_agent,
    needs_approval,
    write_lock,
)
from threadbook.extras.tasks.checklist import Checklist, Task, lines_for
from threadbook.git.commit import current_branch
from threadbook.git.workspace import Workspace

RUNNER_AGENT = "heartbeat"  # the task runner's name as an agent
TURN_MARK = "THREADBOOK_TURN"  # set for every process that a turn starts
MAX_FAILURES = 3


@dataclass
class Claim:
    """An agent's or a person's claim on a task. The fields are stored in register.json."""

    agent: str
    since: str
    checkout: str
    closed: bool = False  # other worktrees see the task as open until they merge


@dataclass
class Approval:
    """A person's approval for the runner to do a task. The fields are stored in register.json."""

    fingerprint: str
    checkout: str
    branch: str
    path: str  # the approver's PATH, which cron lacks
    failures: int = 0
    reason: str | None = None  # why the last turn saved nothing
    kept: str | None = None  # the folder with that turn's edits
    ready: str | None = None  # a commit with verified edits that wait for the user's unsaved work
    waits_for: list[str] = field(default_factory=list)


@dataclass
class RunningTurn:
    """The turn that is in progress. If no runner holds the lock, the turn was killed."""

    task: str
    mark: str  # in the environment of each of its processes
    since: str
    checkout: str
    base: str
    edits: str | None = None  # a commit of the client's changes
    tip: str | None = None  # the commit that the branch is about to move to


@dataclass
class Register:
    """The content of register.json, which all worktrees share. Keys are task ids."""

    claims: dict[str, Claim] = field(default_factory=dict)
    approvals: dict[str, Approval] = field(default_factory=dict)
    running: RunningTurn | None = None


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


@contextmanager
def open_register(workspace: Workspace) -> Iterator[Register]:
    """Lock and read the register. Changes to it are written on exit, unless there was an error."""
    if workspace.repository is None:
        yield Register()
        return
    file = _register_folder(workspace) / "register.json"
    message = f"another `threadbook task` has been busy for {LOCK_SECONDS} seconds"
    hint = "Wait for it or end it, and run this one again."
    with file_lock(file.with_suffix(".lock"), LOCK_SECONDS, message, hint):
        register = _read_register(file)
        before = asdict(register)
        yield register
        if asdict(register) != before:
            replace_file(file, json.dumps(asdict(register), indent=1).encode())


def take_runner_lock(workspace: Workspace) -> BaseFileLock | None:
    """Take the runner's lock, or return None if a runner holds it. It is freed if its process dies.

    Call this with the register open, so that a brief probe of the lock is never mistaken for a runner.
    """
    lock = FileLock(_register_folder(workspace) / "heartbeat.lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        return None
    return lock


def _is_runner_active(workspace: Workspace) -> bool:
    """Return whether a runner holds the lock."""
    if lock := take_runner_lock(workspace):
        lock.release()
    return lock is None


def _register_folder(workspace: Workspace) -> Path:
    book = sha256(to_bytes(workspace.root)).hexdigest()[:12]
    return workspace.require_repository().common_dir / "threadbook" / "tasks" / book


def _read_register(file: Path) -> Register:
    try:
        stored = json.loads(file.read_bytes())
        return Register(
            {name: read_row(Claim, row) for name, row in stored["claims"].items()},
            {name: read_row(Approval, row) for name, row in stored["approvals"].items()},
            None if stored["running"] is None else read_row(RunningTurn, stored["running"]),
        )
    except FileNotFoundError:
        return Register()
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        hint = "Delete it. No task is lost, but each must be claimed and approved again."
        raise ThreadbookError(f"{file} is damaged", hint) from None


def read_checklist(workspace: Workspace, book: Book) -> Checklist:
    """Read the book's tasks.md from the disk."""
    path = book.config.tasks_path()
    if not book.snapshot.stat(path):
        path = book.config.tasks_path(book.snapshot.paths())
    try:
        path = follow_symlinks(book.snapshot, path) if workspace.disk(path).is_symlink() else path
    except Unreadable as error:
        raise ThreadbookError(f"{path}: {error.message}", error.hint) from None
    return Checklist(path, workspace.disk(path).read_bytes() if workspace.disk(path).exists() else b"")


def checklist_at(workspace: Workspace, revision: str, path: str) -> Checklist:
    """Read tasks.md as it was at a revision."""
    snapshot = workspace.book_at(revision).snapshot
    return Checklist(path, snapshot.read(path) if snapshot.stat(path) else b"")


@contextmanager
def open_manager(workspace: Workspace) -> Iterator["TaskManager"]:
    """Yield a `TaskManager`, while no other command in any worktree can change a task."""
    with write_lock(workspace), open_register(workspace) as register:
        yield TaskManager(workspace, register)


class TaskManager:
    """The tasks in tasks.md together with their claims and approvals."""

    def __init__(self, workspace: Workspace, register: Register) -> None:
        self.workspace = workspace
        self.register = register
        self.book = workspace.working_book()
        self.checklist = read_checklist(workspace, self.book)
        self.checkout = str(workspace.top)
        self.branch = current_branch(workspace.repository) if workspace.repository else None
        self.running = register.running if register.running and _is_runner_active(workspace) else None

    def add(self, text: str, verify: str | None, agent: str | None) -> Task:
        """Add an open task, and forget the approval of any earlier task with its id."""
        validate_text("the task", text, 1_000)
        _validate_command(verify)
        lines = lines_for(text, verify)
        parsed = Checklist(self.checklist.path, "\n".join(lines).encode()).tasks
        if not parsed:
            raise ThreadbookError("the task is empty", "Give it some words.")
        if duplicate := self.checklist.open.get(parsed[0].id):
            raise ThreadbookError(
                f"“{duplicate.title}” is open already, as {duplicate.id}", "Use other words for this one."
            )
        self._write(self.checklist.adding(lines), agent)
        self.register.approvals.pop(parsed[0].id, None)
        if (claim := self.register.claims.get(parsed[0].id)) and claim.closed:
            del self.register.claims[parsed[0].id]
        return self.checklist.open[parsed[0].id]

    def claim(self, name: str | None, agent: str | None) -> Task:
        """Claim the named task or, with no name, the first that is free."""
        self._require_git("claims")
        tasks = self.checklist.open.values()
        free = (task for task in tasks if self.status(task) != "parked" and not self.holder(task))
        task = next(free, None) if name is None else self.find(name)
        if task is None:
            raise ThreadbookError("no task is free", "`threadbook task list` shows who holds each.")
        self._refuse_if_claimed(task)  # even for its holder: two sessions may use one name
        self.register.claims[task.id] = Claim(self._agent_name(agent), now(), self.checkout)
        return task

    def release(self, name: str, agent: str | None, force: bool) -> Task:
        """Remove a task's claim. Another agent's claim needs `force`."""
        task = self.find(name)
        if self.holder(task) is None:
            raise ThreadbookError(f"nobody holds “{task.title}”", "There is nothing to release.")
        self._refuse_if_claimed(task, self._agent_name(agent), force)
        self.register.claims.pop(task.id, None)
        return task

    def close(self, name: str, agent: str | None, force: bool) -> Task:
        """Tick a task, and record that for other worktrees."""
        task = self.find(name)
        if TURN_MARK in os.environ:  # the turn may yet fail, so only its own copy of the file changes
            self._write(self.checklist.closing(task), agent)
        else:
            self._refuse_if_claimed(task, self._agent_name(agent), force)
            self._write(self.checklist.closing(task), agent)
            mark_closed(self.register, task.id, self._agent_name(agent), self.checkout)
        same = (other for other in reversed(self.checklist.tasks) if other.fingerprint == task.fingerprint)
        return next((other for other in same if other.done), task)

    def approve(self, name: str, verify: str | None = None, seen: str | None = None) -> Task:
        """Approve a task for the runner, and reset its failures.

        `seen` is the fingerprint of the task as the person read it.
        """
        _refuse_agents(self.workspace)
        self._require_git("approvals")
        if self.branch is None:
            hint = "An approval holds for one branch. Switch to the one that the heartbeat works on."
            raise ThreadbookError("HEAD is on no branch", hint)
        task = self.find(name)
        if seen not in (None, task.fingerprint):
            raise ThreadbookError(f"“{task.title}” was edited while you read it", "Run the command again.")
        if verify is not None:
            _validate_command(verify)
            self._write(self.checklist.verifying(task, verify), None)
            task = self.find(task.id)
        if task.verify_problem:
            hint = (
                "Write one line under it, such as ``- Verify: `make test && make lint` ``, or give --verify."
            )
            raise ThreadbookError(f"{self.checklist.path}:{task.line}: {task.verify_problem}", hint)
        path = os.environ.get("PATH", "")
        self.register.approvals[task.id] = Approval(task.fingerprint, self.checkout, self.branch, path)
        return task

    def revoke(self, name: str) -> Task:
        task = self.find(name)
        if self.register.approvals.pop(task.id, None) is None:
            raise ThreadbookError(f"“{task.title}” is not approved", "There is nothing to revoke.")
        return task

    def find(self, name: str) -> Task:
        return self.checklist.find(name)

    def holder(self, task: Task) -> Claim | None:
        """Return the claim on a task, or None. A running turn counts as a claim."""
        if self.running and self.running.task == task.id:
            return Claim(RUNNER_AGENT, self.running.since, self.running.checkout)
        claim = self.register.claims.get(task.id)
        return None if claim and claim.closed and claim.checkout == self.checkout else claim

    def is_here(self, approval: Approval) -> bool:
        """Return whether an approval was given in this checkout and on this branch.

        Another branch may be a stranger's, with different code behind the same command.
        """
        return (approval.checkout, approval.branch) == (self.checkout, self.branch)

    def approval(self, task: Task) -> Approval | None:
        """Return the task's approval, if it was given here and the task has not been edited since."""
        found = self.register.approvals.get(task.id)
        return found if found and self.is_here(found) and found.fingerprint == task.fingerprint else None

    def status(self, task: Task) -> str:
        """Return the status that `task list` shows."""
        holder, approval = self.holder(task), self.approval(task)
        if task.done or (holder and holder.closed):
            return "done" if task.done else "done-elsewhere"
        if holder:
            return "claimed"
        if approval:
            return "parked" if approval.failures >= MAX_FAILURES else "approved"
        stale = self.register.approvals.get(task.id)
        return "edited" if stale and stale.fingerprint != task.fingerprint else "open"

    def describe(self, task: Task) -> dict[str, Any]:
        """Return a task as JSON data."""
        holder, approval = (None, None) if task.done else (self.holder(task), self.approval(task))
        return {
            "id": task.id,
            "title": task.title,
            "status": self.status(task),
            "verify": task.verify,
            "approved": approval is not None,
            "claim": holder and {"agent": holder.agent, "since": holder.since, "checkout": holder.checkout},
            "failures": approval.failures if approval else 0,
            "reason": approval and approval.reason,
            "kept": approval and approval.kept,
            "path": self.checklist.path,
            "line": task.line,
            "text": "\n".join(task.lines),
        }

    def _refuse_if_claimed(self, task: Task, except_by: str | None = None, force: bool = False) -> None:
        """Raise if a turn is working on the task or, without `force`, if anyone but `except_by` holds it."""
        holder = self.holder(task)
        if self.running and self.running.task == task.id:
            hint = f"Wait for its turn to end. After `threadbook task revoke {task.id}` it saves nothing."
            raise ThreadbookError(f"the heartbeat is working on “{task.title}”", hint)
        if holder and not force and holder.agent.casefold() != (except_by or "").casefold():
            verb = "closed" if holder.closed else "claimed"
            agent_hint = f"If that is you, give {shell_join(['--agent', holder.agent])}."
            hint_start = agent_hint if except_by else "Take another."
            raise ThreadbookError(
                f"{holder.agent} {verb} “{task.title}” at {holder.since}, in {holder.checkout}",
                f"{hint_start} If that work was given up: threadbook task release --force {task.id}",
            )

    def _agent_name(self, agent: str | None) -> str:
        if agent:
            validate_text("--agent", agent, 200)
        repository = self.workspace.repository
        return one_line(agent or (repository and repository.setting("user.name")) or "") or "somebody"

    def _require_git(self, what: str) -> None:
        if self.workspace.repository is None:
            raise ThreadbookError(
                f"{what} are kept in a git repository, and there is none", "Run `git init`."
            )

    def _write(self, checklist: Checklist, agent: str | None) -> None:
        refuse_unowned(self.book.config, agent, [checklist.path])
        write_checked(self.workspace, self.book, {checklist.path: checklist.data}, ("file", "schema", "size"))
        self.checklist = checklist


def mark_closed(register: Register, task: str, agent: str, checkout: str) -> None:
    """Record that a task is closed, and drop its approval: reopening it needs a new one."""
    register.approvals.pop(task, None)
    register.claims[task] = Claim(agent, now(), checkout, closed=True)


def _refuse_agents(workspace: Workspace) -> None:
    """Raise if an agent is running the command. Hooks deny it too, but they may not be installed."""
    agent = RUNNER_AGENT if TURN_MARK in os.environ else named_agent()
    if agent := agent or (active_agent() if needs_approval(workspace) else None):
        hint = f"Give the user the command. If you are the user, run it in a terminal outside {agent}."
        raise ThreadbookError(f"only a person may approve a task, and {agent} is running this", hint)


def _validate_command(command: str | None) -> None:
    if command is not None:
        validate_text("--verify", command, 1_000)
        if not command.isprintable():
            raise ThreadbookError(
                "--verify is not one line of text", "Join commands with &&, or name a script."
            )
