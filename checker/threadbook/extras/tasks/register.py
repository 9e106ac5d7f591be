"""Claims, approvals and failures. They lie in git's own directory, which all worktrees share and which
no commit can write to."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from threadbook.base.errors import ThreadbookError
from threadbook.base.files import replace_file
from threadbook.base.lock import holding
from threadbook.base.rows import read_row
from threadbook.book.snapshot import to_bytes
from threadbook.commands.write.transaction import LOCK_SECONDS
from threadbook.git.workspace import Place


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
    assert place.repository
    book = sha256(to_bytes(place.root)).hexdigest()[:12]
    return place.repository.common_dir / "threadbook" / "tasks" / book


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
