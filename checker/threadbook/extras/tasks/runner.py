"""One unattended turn: have an approved task done in a worktree, and save or set aside the result."""

import os
import secrets
import shutil
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from shutil import which
from tempfile import mkdtemp
from threading import Event

from threadbook.base.errors import ThreadbookError
from threadbook.base.files import replace_file
from threadbook.base.wording import count, some
from threadbook.book.config import Config
from threadbook.book.snapshot import on_disk
from threadbook.checks.engine import audit, open_subject
from threadbook.commands.write.guard import refuse_unowned
from threadbook.commands.write.transaction import needs_approval
from threadbook.extras.backends.choice import Backend
from threadbook.extras.tasks import worktree
from threadbook.extras.tasks.board import (
    HEARTBEAT,
    MOST_FAILURES,
    TURN_MARK,
    Approval,
    Board,
    Running,
    checklist_at,
    mark_closed,
    now,
    open_board,
    open_register,
    take_pulse,
)
from threadbook.extras.tasks.checklist import Checklist, Task
from threadbook.extras.tasks.work import Work, bounded, end_marked
from threadbook.git import commit
from threadbook.git.repository import GitError
from threadbook.git.scratch import find_scratch, scratch_folder
from threadbook.git.timeline import Scope
from threadbook.git.workspace import Place
from threadbook.scan.mask import mask

FOLDER = "heartbeat"

_CRONS_PATH = ("/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin", "/snap/bin")
_MOST_CATCH_UPS = 3


def side_tree(place: Place, config: Config) -> worktree.SideTree:
    """Inside the project, where clients trust it, and hidden, so that the user's tools pass it by."""
    return worktree.SideTree(place.require_repository(), find_scratch(place, config) / FOLDER / ".turn")


def in_the_way(place: Place, paths: list[str], tasks_path: str) -> list[str]:
    """Those in which the user has unsaved work. In tasks.md, only staged work is in the way."""
    git = place.require_repository()
    unsaved = worktree.unsaved(git)
    if not git.names("diff-index", "-z", "--cached", "--name-only", "HEAD", "--", tasks_path):
        unsaved.discard(tasks_path)
    return [path for path in paths if path in unsaved]


def land(place: Place, checklist: Checklist, task: Task, base: str, tip: str) -> None:
    """Move the branch to `tip`. Unsaved edits of tasks.md stay, and stay unsaved."""
    git, path = place.require_repository(), checklist.path
    if path not in worktree.unsaved(git):
        worktree.fast_forward(git, tip)
        return
    old, new = checklist_at(place, base, path), checklist_at(place, tip, path)
    merged = checklist.following(old, new)
    merged = merged.closing(task) if task.id in merged.open else merged
    # Git leaves a file alone whose entry in the index is already the new one.
    mode, _, blob = git.run("ls-tree", "-z", tip, "--", path).decode(errors="replace").split()[:3]
    staged = commit.index_entries(git, [path])
    commit.set_entries(git, {path: f"{mode} {blob}"})
    try:
        worktree.fast_forward(git, tip)
    except GitError:
        commit.set_entries(git, staged)
        raise
    if place.disk(path).read_bytes() == checklist.data:
        replace_file(place.disk(path), merged.data)


def unstage_landing(place: Place, path: str, tip: str) -> None:
    """After a heartbeat was killed in `land`, before the branch moved."""
    git = place.require_repository()
    staged = commit.blob_of(commit.index_entries(git, [path])[path])
    if staged and staged == git.ask("rev-parse", f"{tip}:{path}"):
        git.run("reset", "--quiet", "HEAD", "--", path)


def clear_away(
    tree: worktree.SideTree, config: Config, running: Running, log: list[str], *, saved: bool
) -> Path:
    """Remove the worktree, and return a folder that holds the log and all that was not saved."""
    tree.folder.parent.mkdir(parents=True, exist_ok=True)
    name = f"{running.since.replace(':', '')}-{running.task[:40]}-"
    kept = Path(mkdtemp(prefix=name, dir=tree.folder.parent))
    replace_file(kept / "turn.log", mask("\n\n".join(log), personal=False).encode(errors="replace") + b"\n")
    if tree.folder.exists():
        try:
            _keep(tree, config, running, kept, saved=saved)
        except (ThreadbookError, OSError):  # git cannot tell what is new, so all of it stays
            tree.folder.rename(kept / ".files")
            with suppress(OSError):  # or it would pass for the next turn's worktree
                (kept / ".files" / ".git").unlink()
    tree.remove()
    return kept


def _keep(tree: worktree.SideTree, config: Config, running: Running, kept: Path, *, saved: bool) -> None:
    notes = on_disk(tree.folder, config.folder + "scratch")
    if not saved:
        patch = worktree.patch_of(tree.home, running.edits or tree.freeze(running.base))
        if b"\nnew file mode 160000\n" in patch:
            raise GitError("a patch cannot hold a repository")
        if patch:
            replace_file(kept / "edits.patch", patch)
        for path in tree.leftovers():
            if on_disk(tree.folder, path).exists():
                on_disk(kept / ".ignored", path).parent.mkdir(parents=True, exist_ok=True)
                shutil.move(on_disk(tree.folder, path), on_disk(kept / ".ignored", path))
    elif notes.is_dir():
        shutil.move(notes, kept / "scratch")


@dataclass
class Beat:
    outcome: str  # done, failed, parked, waiting, idle or busy
    id: str | None = None
    title: str | None = None
    reason: str | None = None
    commits: list[str] = field(default_factory=list)
    kept: str | None = None
    notes: list[str] = field(default_factory=list)


def beat(place: Place, client: Backend, timeout: float) -> Beat:
    if place.repository is None or place.repository.head is None:
        raise ThreadbookError("the heartbeat needs a git repository with a commit", "Run `threadbook init`.")
    with open_register(place):
        pulse = take_pulse(place)
    if pulse is None:
        return Beat("busy", reason="another heartbeat is running")
    try:
        with open_board(place) as board:
            notes = _after_kill(board)
        with open_board(place) as board:
            turn = _next_turn(board, client)
        result = turn if isinstance(turn, Beat) else turn.take(client, timeout)
        result.notes += notes
        return result
    finally:
        pulse.release()


def _after_kill(board: Board) -> list[str]:
    """Clear up after the last heartbeat, if it never ended its turn."""
    running, place, config = board.register.running, board.place, board.book.config
    tree = side_tree(place, config)
    if running is None:
        if tree.folder.exists():  # the register was deleted
            unknown = Running("unknown", "", now(), board.checkout, "unknown")
            clear_away(tree, config, unknown, ["A turn was left behind."], saved=False)
        return []
    end_marked(TURN_MARK, running.mark)
    saved = bool(running.tip and worktree.holds(tree.home, running.tip))
    if running.tip and not saved:
        unstage_landing(place, board.checklist.path, running.tip)
    reason = "the heartbeat was killed"
    kept = clear_away(tree, config, running, [reason], saved=saved)
    board.register.running = None
    if saved:
        if (task := board.checklist.open.get(running.task)) and board.approval(task):  # in an unsaved copy
            replace_file(place.disk(board.checklist.path), board.checklist.closing(task).data)
        mark_closed(board.register, running.task, HEARTBEAT, running.checkout)
        return []
    if approval := board.register.approvals.get(running.task):
        _count_failure(approval, reason, kept)
    return [f"The turn on {running.task} that began at {running.since} was killed. Its edits are in {kept}"]


def _next_turn(board: Board, client: Backend) -> "_Turn | Beat":
    approvals, checklist, git = board.register.approvals, board.checklist, board.place.require_repository()
    assert git.head
    for name in [name for name, it in approvals.items() if board.is_here(it) and name not in checklist.open]:
        del approvals[name]  # ticked or deleted by hand
    idle = Beat("idle", reason=_why_idle(board))
    for task in checklist.open.values():
        if board.status(task) != "approved":
            continue
        approval = approvals[task.id]
        logs = [*board.book.paths_of("log"), checklist.path]
        blocking = in_the_way(board.place, [*approval.waits_for, *logs], checklist.path)
        if work := commit.under_way(git):
            return Beat("waiting", task.id, task.title, f"a {work} is under way")
        if blocking:
            idle = Beat("waiting", task.id, task.title, _waiting_for(blocking))
            continue
        _refuse_hopeless(board, client, approval)
        board.register.running = Running(task.id, secrets.token_hex(16), now(), board.checkout, git.head)
        return _Turn(board, task, approval, board.register.running)
    return idle


def _why_idle(board: Board) -> str:
    words = {
        "parked": f"is parked after {MOST_FAILURES} failed turns",
        "edited": "changed after its approval",
    }
    stuck = [
        f"{task.id} “{task.title}” {words[status]}, until you run `threadbook task approve {task.id}`"
        for task in board.checklist.open.values()
        if (status := board.status(task)) in words
    ]
    return "; ".join(["no approved task is free on this branch", *stuck])


def _refuse_hopeless(board: Board, client: Backend, approval: Approval) -> None:
    """What would fail any task is held against none, and costs no call of a model."""
    place = board.place
    commit.refuse_unless_ready(place.require_repository())
    if needs_approval(place, board.book.config):
        message = "this book has `authority: human`, and the heartbeat would save what no person has read"
        raise ThreadbookError(message, "Do the task in a session, or take that setting out and commit.")
    refuse_unowned(board.book.config, HEARTBEAT, [board.checklist.path])
    if not board.book.snapshot.stat(board.checklist.path):
        raise ThreadbookError(f"git ignores {board.checklist.path}", "Take it out of .gitignore.")
    if client.name in ("claude", "codex", "gemini") and not which(client.name, path=_path(approval)):
        hint = "Set PATH in the crontab, or approve the task again in a terminal that finds the client."
        raise ThreadbookError(f"`{client.name}` is not on the PATH", hint)
    if errors := audit(open_subject(place, Scope(), place.book_at("HEAD"))).errors:
        message = f"the book as it is committed has {count(errors, 'error')}, so no turn could be saved"
        raise ThreadbookError(message, "Mend what `threadbook check` names, and save.")


class _Turn:
    def __init__(self, board: Board, task: Task, approval: Approval, running: Running) -> None:
        self.place = board.place
        self.task = task
        self.approval = approval
        self.running = running
        self.tree = side_tree(board.place, board.book.config)
        folder = self.tree.folder / board.place.folder.relative_to(board.place.top)
        self.work = Work(self.tree, folder, board.book.config, board.checklist.path, task)
        self.blocking: list[str] = []

    def take(self, client: Backend, timeout: float) -> Beat:
        result = Beat("failed", self.task.id, self.task.title)
        scratch_folder(self.place, self.work.config, FOLDER)
        settings = {
            "PATH": _path(self.approval),
            "THREADBOOK_AGENT": HEARTBEAT,
            "THREADBOOK_CHECKOUT": str(self.place.top),
        }
        self.tree.home.env["PATH"] = settings["PATH"]  # for git-lfs
        with bounded(TURN_MARK, self.running.mark, timeout, settings) as late:
            try:
                self.tree.create(self.running.base)
                result.commits = self._work(client, late)
                result.outcome = "waiting" if self.blocking else "done"
                result.reason = _waiting_for(self.blocking) if self.blocking else None
            except Exception as error:
                if not (late.is_set() or isinstance(error, ThreadbookError | OSError)):
                    raise
                reason = f"it took more than {timeout:g} seconds" if late.is_set() else str(error)
                result.reason = mask(reason, personal=False)
        self._end(result)
        return result

    def _work(self, client: Backend, late: Event) -> list[str]:
        """The commits that the user's branch gained."""
        base, git = self.running.base, self.tree.home
        edits = self.approval.ready and git.commit_id(self.approval.ready)
        if edits is None:
            self.work.ask(client, self.approval.reason)
            edits = self.tree.freeze(base)
        self.running.edits = edits
        self._record()  # before the worktree is laid out anew
        self.work.vet(edits)
        for _ in range(_MOST_CATCH_UPS):
            with open_board(self.place) as board:
                self._refuse_unless_approved(board)
                base = git.head or base
            self.tree.lay_out(edits, base)
            self.work.verify()
            self.tree.lay_out(edits, base)  # what the command wrote is no part of the work
            tip = self.work.save(edits)
            if late.is_set():  # a check whose processes were ended proves nothing
                raise TimeoutError
            self.running.base, self.running.tip = base, tip
            self._record()
            with open_board(self.place) as board:
                self._refuse_unless_approved(board)
                if git.head != base:
                    continue
                changed = worktree.changed_by(git, tip, base)
                self.blocking = in_the_way(self.place, changed, board.checklist.path)
                if self.blocking:
                    return []
                land(self.place, board.checklist, board.checklist.open[self.task.id], base, tip)
                mark_closed(board.register, self.task.id, HEARTBEAT, board.checkout)
                return git.run("rev-list", "--reverse", f"{base}..{tip}").decode().split()
        raise ThreadbookError("the branch kept moving while the work was verified")

    def _record(self) -> None:
        """For the next heartbeat, should this one be killed."""
        with open_register(self.place) as register:
            register.running = self.running

    def _refuse_unless_approved(self, board: Board) -> None:
        task = board.checklist.open.get(self.task.id)
        if board.branch != self.approval.branch:
            raise ThreadbookError("the checkout went to another branch during the turn")
        if task is None or task.fingerprint != self.task.fingerprint or not board.approval(task):
            raise ThreadbookError("the task was edited, closed or revoked during the turn")

    def _end(self, result: Beat) -> None:
        log = [f"{result.outcome}: {self.task.title}", *filter(None, [result.reason]), *self.work.said]
        saved = result.outcome == "done"
        kept = clear_away(self.tree, self.work.config, self.running, log, saved=saved)
        result.kept = str(kept)
        with open_register(self.place) as register:
            register.running = None
            approval = register.approvals.get(self.task.id)
            if approval is None or approval.fingerprint != self.task.fingerprint:
                return
            if self.blocking:
                approval.ready, approval.waits_for = self.running.edits, self.blocking
                approval.reason, approval.kept = result.reason, result.kept
            else:
                _count_failure(approval, result.reason, kept)
                result.outcome = "parked" if approval.failures >= MOST_FAILURES else "failed"


def _count_failure(approval: Approval, reason: str | None, kept: Path) -> None:
    approval.failures += 1
    approval.reason, approval.kept = reason, str(kept)
    approval.ready, approval.waits_for = None, []


def _waiting_for(paths: list[str]) -> str:
    return f"there is unsaved work in {some(paths)}"


def _path(approval: Approval) -> str:
    """What the crontab adds, then the approver's PATH, then cron's own."""
    own = os.get_exec_path()
    folders = [*(it for it in own if it not in _CRONS_PATH), *approval.path.split(os.pathsep), *own]
    return os.pathsep.join(dict.fromkeys(filter(os.path.isabs, folders)))
