"""What can be done with a task, and the claims, approvals and failures that are stored for it."""

import json
import os
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout

from threadbook.base.errors import ThreadbookError, Unreadable
from threadbook.base.files import holding, replace_file
from threadbook.base.markdown.splice import one_line
from threadbook.base.rows import read_row
from threadbook.base.text import to_bytes
from threadbook.book.contents import Book
from threadbook.book.snapshot import follow
from threadbook.commands.write.guard import accept_words, refuse_unowned, write_checked
from threadbook.commands.write.transaction import (
    LOCK_SECONDS,
    agent_at_work,
    exclusive,
    named_agent,
    needs_approval,
)
from threadbook.extras.tasks.checklist import Checklist, Task, lines_for
from threadbook.git.commit import current_branch
from threadbook.git.workspace import Place

HEARTBEAT = "heartbeat"  # its name as an agent
TURN_MARK = "THREADBOOK_TURN"  # set for all that a turn starts
MOST_FAILURES = 3


@dataclass
class Claim:
    agent: str
    since: str
    checkout: str
    closed: bool = False  # other worktrees still have the task open, until they merge


@dataclass
class Approval:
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
class Running:
    """A turn under way. If no heartbeat has the lock, it was killed."""

    task: str
    mark: str  # in the environment of each of its processes
    since: str
    checkout: str
    base: str
    edits: str | None = None  # a commit of all that the client changed
    tip: str | None = None  # what the branch is about to move to


@dataclass
class Register:
    claims: dict[str, Claim] = field(default_factory=dict)
    approvals: dict[str, Approval] = field(default_factory=dict)
    running: Running | None = None


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


@contextmanager
def open_register(place: Place) -> Iterator[Register]:
    """Under a lock. What was changed in it is written on the way out, unless that is by an error."""
    if place.repository is None:
        yield Register()
        return
    file = _folder(place) / "register.json"
    message = f"another `threadbook task` has been busy for {LOCK_SECONDS} seconds"
    hint = "Wait for it or end it, and run this one again."
    with holding(file.with_suffix(".lock"), LOCK_SECONDS, message, hint):
        register = _read(file)
        before = asdict(register)
        yield register
        if asdict(register) != before:
            replace_file(file, json.dumps(asdict(register), indent=1).encode())


def take_pulse(place: Place) -> BaseFileLock | None:
    """The heartbeat's lock, or None if one has it. The system frees it when its process dies.

    Call it with the register open, so that a look at the lock is never taken for a heartbeat.
    """
    lock = FileLock(_folder(place) / "heartbeat.lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        return None
    return lock


def is_beating(place: Place) -> bool:
    if lock := take_pulse(place):
        lock.release()
    return lock is None


def _folder(place: Place) -> Path:
    book = sha256(to_bytes(place.root)).hexdigest()[:12]
    return place.require_repository().common_dir / "threadbook" / "tasks" / book


def _read(file: Path) -> Register:
    try:
        held = json.loads(file.read_bytes())
        return Register(
            {name: read_row(Claim, it) for name, it in held["claims"].items()},
            {name: read_row(Approval, it) for name, it in held["approvals"].items()},
            None if held["running"] is None else read_row(Running, held["running"]),
        )
    except FileNotFoundError:
        return Register()
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        hint = "Delete it. No task is lost, but each must be claimed and approved again."
        raise ThreadbookError(f"{file} is damaged", hint) from None


def read_checklist(place: Place, book: Book) -> Checklist:
    """From the disk. It is the file of the kind `tasks`, or else tasks.md in the book's folder."""
    path = book.config.tasks_path()
    if not book.snapshot.stat(path):
        path = book.config.tasks_path(book.snapshot.paths())
    try:
        path = follow(book.snapshot, path) if place.disk(path).is_symlink() else path
    except Unreadable as error:
        raise ThreadbookError(f"{path}: {error.message}", error.hint) from None
    return Checklist(path, place.disk(path).read_bytes() if place.disk(path).exists() else b"")


def checklist_at(place: Place, revision: str, path: str) -> Checklist:
    snapshot = place.book_at(revision).snapshot
    return Checklist(path, snapshot.read(path) if snapshot.stat(path) else b"")


@contextmanager
def open_board(place: Place) -> Iterator["Board"]:
    """No other command changes a task meanwhile, in any worktree."""
    with exclusive(place), open_register(place) as register:
        yield Board(place, register)


class Board:
    def __init__(self, place: Place, register: Register) -> None:
        self.place = place
        self.register = register
        self.book = place.working_book()
        self.checklist = read_checklist(place, self.book)
        self.checkout = str(place.top)
        self.branch = current_branch(place.repository) if place.repository else None
        self.running = register.running if register.running and is_beating(place) else None

    def add(self, text: str, verify: str | None, agent: str | None) -> Task:
        accept_words("the task", text, 1_000)
        _accept_command(verify)
        lines = lines_for(text, verify)
        alone = Checklist(self.checklist.path, "\n".join(lines).encode()).tasks
        if not alone:
            raise ThreadbookError("the task is empty", "Give it some words.")
        if twin := self.checklist.open.get(alone[0].id):
            raise ThreadbookError(f"“{twin.title}” is open already, as {twin.id}", "Word this one otherwise.")
        self._write(self.checklist.adding(lines), agent)
        self.register.approvals.pop(alone[0].id, None)
        if (claim := self.register.claims.get(alone[0].id)) and claim.closed:
            del self.register.claims[alone[0].id]
        return self.checklist.open[alone[0].id]

    def claim(self, name: str | None, agent: str | None) -> Task:
        """With no name, the first task that is free."""
        self._need_git("claims")
        free = (it for it in self.checklist.open.values() if self.status(it) != "parked")
        task = next((it for it in free if not self.holder(it)), None) if name is None else self.find(name)
        if task is None:
            raise ThreadbookError("no task is free", "`threadbook task list` shows who holds each.")
        self._refuse_held(task)  # its holder too: two sessions may go by one name
        self.register.claims[task.id] = Claim(self._name(agent), now(), self.checkout)
        return task

    def release(self, name: str, agent: str | None, force: bool) -> Task:
        task = self.find(name)
        if self.holder(task) is None:
            raise ThreadbookError(f"nobody holds “{task.title}”", "There is nothing to release.")
        self._refuse_held(task, self._name(agent), force)
        self.register.claims.pop(task.id, None)
        return task

    def close(self, name: str, agent: str | None, force: bool) -> Task:
        task = self.find(name)
        if TURN_MARK in os.environ:  # the turn may yet fail, so only its own copy of the file changes
            self._write(self.checklist.closing(task), agent)
        else:
            self._refuse_held(task, self._name(agent), force)
            self._write(self.checklist.closing(task), agent)
            mark_closed(self.register, task.id, self._name(agent), self.checkout)
        same = (it for it in reversed(self.checklist.tasks) if it.fingerprint == task.fingerprint)
        return next((it for it in same if it.done), task)

    def approve(self, name: str, verify: str | None = None, seen: str | None = None) -> Task:
        """`seen` is the fingerprint of the task as the person read it. Its failures are forgotten."""
        _refuse_agents(self.place)
        self._need_git("approvals")
        if self.branch is None:
            hint = "An approval holds for one branch. Switch to the one that the heartbeat works on."
            raise ThreadbookError("HEAD is on no branch", hint)
        task = self.find(name)
        if seen not in (None, task.fingerprint):
            raise ThreadbookError(f"“{task.title}” was edited while you read it", "Run the command again.")
        if verify is not None:
            _accept_command(verify)
            self._write(self.checklist.verifying(task, verify), None)
            task = self.find(task.id)
        if task.doubt:
            hint = (
                "Write one line under it, such as ``- Verify: `make test && make lint` ``, or give --verify."
            )
            raise ThreadbookError(f"{self.checklist.path}:{task.line}: {task.doubt}", hint)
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
        if self.running and self.running.task == task.id:
            return Claim(HEARTBEAT, self.running.since, self.running.checkout)
        claim = self.register.claims.get(task.id)
        return None if claim and claim.closed and claim.checkout == self.checkout else claim

    def is_here(self, approval: Approval) -> bool:
        """Another branch may be a stranger's, with other code behind the same command."""
        return (approval.checkout, approval.branch) == (self.checkout, self.branch)

    def approval(self, task: Task) -> Approval | None:
        """Only one that holds for the task as it reads now, in this checkout and on this branch."""
        found = self.register.approvals.get(task.id)
        return found if found and self.is_here(found) and found.fingerprint == task.fingerprint else None

    def status(self, task: Task) -> str:
        holder, approval = self.holder(task), self.approval(task)
        if task.done or (holder and holder.closed):
            return "done" if task.done else "done-elsewhere"
        if holder:
            return "claimed"
        if approval:
            return "parked" if approval.failures >= MOST_FAILURES else "approved"
        given = self.register.approvals.get(task.id)
        return "edited" if given and given.fingerprint != task.fingerprint else "open"

    def describe(self, task: Task) -> dict[str, Any]:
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

    def _refuse_held(self, task: Task, but_by: str | None = None, force: bool = False) -> None:
        holder = self.holder(task)
        if self.running and self.running.task == task.id:
            hint = f"Wait for its turn to end. After `threadbook task revoke {task.id}` it saves nothing."
            raise ThreadbookError(f"the heartbeat is working on “{task.title}”", hint)
        if holder and not force and holder.agent.casefold() != (but_by or "").casefold():
            did = "closed" if holder.closed else "claimed"
            as_them = f"If that is you, give {shlex.join(['--agent', holder.agent])}."
            first = as_them if but_by else "Take another."
            raise ThreadbookError(
                f"{holder.agent} {did} “{task.title}” at {holder.since}, in {holder.checkout}",
                f"{first} If that work was given up: threadbook task release --force {task.id}",
            )

    def _name(self, agent: str | None) -> str:
        if agent:
            accept_words("--agent", agent, 200)
        repository = self.place.repository
        return one_line(agent or (repository and repository.setting("user.name")) or "") or "somebody"

    def _need_git(self, what: str) -> None:
        if self.place.repository is None:
            raise ThreadbookError(
                f"{what} are kept in a git repository, and there is none", "Run `git init`."
            )

    def _write(self, checklist: Checklist, agent: str | None) -> None:
        refuse_unowned(self.book.config, agent, [checklist.path])
        write_checked(self.place, self.book, {checklist.path: checklist.data}, ("file", "schema", "size"))
        self.checklist = checklist


def mark_closed(register: Register, task: str, agent: str, checkout: str) -> None:
    """An approval is for one doing: a task that is unticked needs a new one."""
    register.approvals.pop(task, None)
    register.claims[task] = Claim(agent, now(), checkout, closed=True)


def _refuse_agents(place: Place) -> None:
    """Clients' hooks deny the command too. This holds where there are no hooks."""
    agent = HEARTBEAT if TURN_MARK in os.environ else named_agent()
    if agent := agent or (agent_at_work() if needs_approval(place) else None):
        hint = f"Give the user the command. If you are the user, run it in a terminal outside {agent}."
        raise ThreadbookError(f"only a person may approve a task, and {agent} is at work", hint)


def _accept_command(command: str | None) -> None:
    if command is not None:
        accept_words("--verify", command, 1_000)
        if not command.isprintable():
            raise ThreadbookError(
                "--verify is not one line of text", "Join commands with &&, or name a script."
            )
