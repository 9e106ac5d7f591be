"""The task runner, which users know as the heartbeat.

One run is one turn: a client does an approved task in a separate worktree, and the result is either saved on
the user's branch or set aside in scratch/heartbeat/.
"""

import os
import secrets
import shutil
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import mkdtemp
from threading import Event

from threadbook.base.errors import ThreadbookError
from threadbook.base.files import replace_file
from threadbook.base.wording import abbreviated_list, count
from threadbook.book.config import Config
from threadbook.book.snapshot import on_disk
from threadbook.checks.engine import audit, open_context
from threadbook.commands.write.guard import refuse_unowned
from threadbook.commands.write.transaction import needs_approval
from threadbook.extras.backends.choice import Backend
from threadbook.extras.clients.adapter import headless_clients
from threadbook.extras.tasks import worktree
from threadbook.extras.tasks.checklist import Checklist, Task
from threadbook.extras.tasks.manager import (
    MAX_FAILURES,
    RUNNER_AGENT,
    TURN_MARK,
    Approval,
    RunningTurn,
    TaskManager,
    checklist_at,
    mark_closed,
    now,
    open_manager,
    open_register,
    take_runner_lock,
)
from threadbook.extras.tasks.processes import kill_marked, supervised
from threadbook.extras.tasks.work import TurnSteps
from threadbook.git import commit
from threadbook.git.repository import GitError
from threadbook.git.scratch import find_scratch, scratch_folder
from threadbook.git.timeline import Scope
from threadbook.git.workspace import Workspace
from threadbook.scan.mask import mask

_FOLDER = "heartbeat"

_CRON_DEFAULT_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/snap/bin"
_MAX_ATTEMPTS = 3  # how often the work is verified again because the branch has moved


@dataclass
class RunResult:
    """What one run did. Its fields are the keys of the JSON output."""

    outcome: str  # done, failed, parked, waiting, idle or busy
    id: str | None = None
    title: str | None = None
    reason: str | None = None
    commits: list[str] = field(default_factory=list)
    kept: str | None = None
    notes: list[str] = field(default_factory=list)


def run_next_task(workspace: Workspace, client: Backend, timeout: float) -> RunResult:
    """Do the first approved task that is free, after cleaning up any turn that was killed."""
    if workspace.repository is None or workspace.repository.head is None:
        raise ThreadbookError("the heartbeat needs a git repository with a commit", "Run `threadbook init`.")
    with open_register(workspace):
        lock = take_runner_lock(workspace)
    if lock is None:
        return RunResult("busy", reason="another heartbeat is running")
    try:
        with open_manager(workspace) as manager:
            notes = _recover_killed_turn(manager)
        with open_manager(workspace) as manager:
            turn = _next_turn(manager, client)
        result = turn if isinstance(turn, RunResult) else turn.run(client, timeout)
        result.notes += notes
        return result
    finally:
        lock.release()


def _recover_killed_turn(manager: TaskManager) -> list[str]:
    """Clean up after a runner that never finished its turn. Return notes for the user."""
    running, workspace, config = manager.register.running, manager.workspace, manager.book.config
    tree = _turn_worktree(workspace, config)
    if running is None:
        if tree.folder.exists():  # the register was deleted
            unknown = RunningTurn("unknown", "", now(), manager.checkout, "unknown")
            _clean_up(tree, config, unknown, ["A turn was left behind."], saved=False)
        return []
    kill_marked(TURN_MARK, running.mark)
    saved = bool(running.tip and worktree.is_merged(tree.main_repository, running.tip))
    if running.tip and not saved:
        _unstage_tasks_file(workspace, manager.checklist.path, running.tip)
    reason = "the heartbeat was killed"
    kept = _clean_up(tree, config, running, [reason], saved=saved)
    manager.register.running = None
    if saved:
        # The task may still be open in an unsaved copy of the checklist.
        if (task := manager.checklist.open.get(running.task)) and manager.approval(task):
            replace_file(workspace.disk(manager.checklist.path), manager.checklist.closing(task).data)
        mark_closed(manager.register, running.task, RUNNER_AGENT, running.checkout)
        return []
    if approval := manager.register.approvals.get(running.task):
        _count_failure(approval, reason, kept)
    return [f"The turn on {running.task} that began at {running.since} was killed. Its edits are in {kept}"]


def _next_turn(manager: TaskManager, client: Backend) -> "_Turn | RunResult":
    """Start a turn on the first task that can be done, or return the reason why there is none."""
    approvals, checklist = manager.register.approvals, manager.checklist
    git = manager.workspace.require_repository()
    assert git.head
    for name, approval in list(approvals.items()):
        if manager.is_here(approval) and name not in checklist.open:  # ticked or deleted by hand
            del approvals[name]
    idle = RunResult("idle", reason=_idle_reason(manager))
    for task in checklist.open.values():
        if manager.status(task) != "approved":
            continue
        approval = approvals[task.id]
        logs = [*manager.book.paths_of("log"), checklist.path]
        blocking = _blocking_paths(manager.workspace, [*approval.waits_for, *logs], checklist.path)
        if operation := commit.operation_in_progress(git):
            return RunResult("waiting", task.id, task.title, f"a {operation} is under way")
        if blocking:
            idle = RunResult("waiting", task.id, task.title, _waiting_for(blocking))
            continue
        _check_preconditions(manager, client, approval)
        manager.register.running = RunningTurn(
            task.id, secrets.token_hex(16), now(), manager.checkout, git.head
        )
        return _Turn(manager, task, approval, manager.register.running)
    return idle


def _idle_reason(manager: TaskManager) -> str:
    explanations = {
        "parked": f"is parked after {MAX_FAILURES} failed turns",
        "edited": "changed after its approval",
    }
    stuck = [
        f"{task.id} “{task.title}” {explanations[status]}, until you run `threadbook task approve {task.id}`"
        for task in manager.checklist.open.values()
        if (status := manager.status(task)) in explanations
    ]
    return "; ".join(["no approved task is free on this branch", *stuck])


def _check_preconditions(manager: TaskManager, client: Backend, approval: Approval) -> None:
    """Raise for a problem that would fail any task, so that it costs no failure and no model call."""
    workspace = manager.workspace
    commit.refuse_unless_ready(workspace.require_repository())
    if needs_approval(workspace, manager.book.config):
        message = "this book has `authority: human`, and the heartbeat would save what no person has read"
        raise ThreadbookError(message, "Do the task in a session, or take that setting out and commit.")
    refuse_unowned(manager.book.config, RUNNER_AGENT, [manager.checklist.path])
    if not manager.book.snapshot.stat(manager.checklist.path):
        raise ThreadbookError(f"git ignores {manager.checklist.path}", "Take it out of .gitignore.")
    if client.name in headless_clients() and not shutil.which(client.name, path=_search_path(approval)):
        hint = "Set PATH in the crontab, or approve the task again in a terminal that finds the client."
        raise ThreadbookError(f"`{client.name}` is not on the PATH", hint)
    if errors := audit(open_context(workspace, Scope(), workspace.book_at("HEAD"))).errors:
        message = f"the book as it is committed has {count(len(errors), 'error')}, so no turn could be saved"
        raise ThreadbookError(message, "Fix what `threadbook check` names, and save.")


class _Turn:
    """One attempt at one task."""

    def __init__(self, manager: TaskManager, task: Task, approval: Approval, running: RunningTurn) -> None:
        self.workspace = manager.workspace
        self.task = task
        self.approval = approval
        self.running = running
        self.tree = _turn_worktree(manager.workspace, manager.book.config)
        folder = self.tree.folder / manager.workspace.folder.relative_to(manager.workspace.top)
        self.work = TurnSteps(self.tree, folder, manager.book.config, manager.checklist.path, task)
        self.blocking: list[str] = []

    def run(self, client: Backend, timeout: float) -> RunResult:
        """Do the task within `timeout` seconds, clean up, and return the result."""
        result = RunResult("failed", self.task.id, self.task.title)
        scratch_folder(self.workspace, self.work.config, _FOLDER)
        settings = {
            "PATH": _search_path(self.approval),
            "THREADBOOK_AGENT": RUNNER_AGENT,
            "THREADBOOK_CHECKOUT": str(self.workspace.top),
        }
        self.tree.main_repository.env["PATH"] = settings["PATH"]  # for git-lfs
        with supervised(TURN_MARK, self.running.mark, timeout, settings) as timed_out:
            try:
                self.tree.create(self.running.base)
                result.commits = self._do_task(client, timed_out)
                result.outcome = "waiting" if self.blocking else "done"
                result.reason = _waiting_for(self.blocking) if self.blocking else None
            except Exception as error:
                if not (timed_out.is_set() or isinstance(error, ThreadbookError | OSError)):
                    raise
                reason = f"it took more than {timeout:g} seconds" if timed_out.is_set() else str(error)
                result.reason = mask(reason, personal=False)
        self._finish(result)
        return result

    def _do_task(self, client: Backend, timed_out: Event) -> list[str]:
        """Have the client do the task, then verify and save it. Return the commits that the branch gained.

        If the user commits meanwhile, the edits are applied to the new HEAD and verified again.
        """
        base, git = self.running.base, self.tree.main_repository
        edits = self.approval.ready and git.commit_id(self.approval.ready)
        if edits is None:
            self.work.run_client(client, self.approval.reason)
            edits = self.tree.commit_files(base)
        self.running.edits = edits
        self._store_progress()  # before the worktree is reset
        self.work.check_edits(edits)
        for _ in range(_MAX_ATTEMPTS):
            with open_manager(self.workspace) as manager:
                self._refuse_unless_approved(manager)
                base = git.head or base
            self.tree.apply_edits(edits, base)
            self.work.verify()
            self.tree.apply_edits(edits, base)  # discards what the command wrote
            tip = self.work.save(edits)
            if timed_out.is_set():  # a check whose processes were killed proves nothing
                raise TimeoutError
            self.running.base, self.running.tip = base, tip
            self._store_progress()
            with open_manager(self.workspace) as manager:
                self._refuse_unless_approved(manager)
                if git.head != base:
                    continue
                changed = worktree.changed_by(git, tip, base)
                self.blocking = _blocking_paths(self.workspace, changed, manager.checklist.path)
                if self.blocking:
                    return []
                _move_branch(
                    self.workspace, manager.checklist, manager.checklist.open[self.task.id], base, tip
                )
                mark_closed(manager.register, self.task.id, RUNNER_AGENT, manager.checkout)
                return git.run("rev-list", "--reverse", f"{base}..{tip}").decode().split()
        raise ThreadbookError("the branch kept moving while the work was verified")

    def _store_progress(self) -> None:
        """Write the turn's state to the register, so that the next run can clean up if this one is killed."""
        with open_register(self.workspace) as register:
            register.running = self.running

    def _refuse_unless_approved(self, manager: TaskManager) -> None:
        task = manager.checklist.open.get(self.task.id)
        if manager.branch != self.approval.branch:
            raise ThreadbookError("the checkout went to another branch during the turn")
        if task is None or task.fingerprint != self.task.fingerprint or not manager.approval(task):
            raise ThreadbookError("the task was edited, closed or revoked during the turn")

    def _finish(self, result: RunResult) -> None:
        """Remove the worktree, and record a failure or a wait in the task's approval."""
        log = [f"{result.outcome}: {self.task.title}", *filter(None, [result.reason]), *self.work.log]
        saved = result.outcome == "done"
        kept = _clean_up(self.tree, self.work.config, self.running, log, saved=saved)
        result.kept = str(kept)
        with open_register(self.workspace) as register:
            register.running = None
            approval = register.approvals.get(self.task.id)
            if approval is None or approval.fingerprint != self.task.fingerprint:
                return
            if self.blocking:
                approval.ready, approval.waits_for = self.running.edits, self.blocking
                approval.reason, approval.kept = result.reason, result.kept
            else:
                _count_failure(approval, result.reason, kept)
                result.outcome = "parked" if approval.failures >= MAX_FAILURES else "failed"


def _turn_worktree(workspace: Workspace, config: Config) -> worktree.DetachedWorktree:
    """Return the turn's worktree. It is inside the project, so clients trust it, and hidden from tools."""
    return worktree.DetachedWorktree(
        workspace.require_repository(), find_scratch(workspace, config) / _FOLDER / ".turn"
    )


def _blocking_paths(workspace: Workspace, paths: list[str], tasks_path: str) -> list[str]:
    """Return those of `paths` in which the user has unsaved work. In tasks.md, only staged work counts."""
    git = workspace.require_repository()
    unsaved = worktree.unsaved_paths(git)
    if not git.names("diff-index", "-z", "--cached", "--name-only", "HEAD", "--", tasks_path):
        unsaved.discard(tasks_path)
    return [path for path in paths if path in unsaved]


def _move_branch(workspace: Workspace, checklist: Checklist, task: Task, base: str, tip: str) -> None:
    """Fast-forward the user's branch to `tip`. Unsaved edits of tasks.md are kept, and stay unsaved."""
    git, path = workspace.require_repository(), checklist.path
    if path not in worktree.unsaved_paths(git):
        worktree.fast_forward(git, tip)
        return
    old, new = checklist_at(workspace, base, path), checklist_at(workspace, tip, path)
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
    if workspace.disk(path).read_bytes() == checklist.data:
        replace_file(workspace.disk(path), merged.data)


def _unstage_tasks_file(workspace: Workspace, path: str, tip: str) -> None:
    """Undo the staging of tasks.md by a runner that was killed just before it moved the branch."""
    git = workspace.require_repository()
    staged = commit.blob_of(commit.index_entries(git, [path])[path])
    if staged and staged == git.try_run("rev-parse", f"{tip}:{path}"):
        git.run("reset", "--quiet", "HEAD", "--", path)


def _clean_up(
    tree: worktree.DetachedWorktree, config: Config, running: RunningTurn, log: list[str], *, saved: bool
) -> Path:
    """Remove the worktree, and return a folder that holds the log and everything that was not saved."""
    tree.folder.parent.mkdir(parents=True, exist_ok=True)
    name = f"{running.since.replace(':', '')}-{running.task[:40]}-"
    kept = Path(mkdtemp(prefix=name, dir=tree.folder.parent))
    replace_file(kept / "turn.log", mask("\n\n".join(log), personal=False).encode(errors="replace") + b"\n")
    if tree.folder.exists():
        try:
            _keep_leftovers(tree, config, running, kept, saved=saved)
        except (ThreadbookError, OSError):  # git cannot tell what is new, so everything is kept
            tree.folder.rename(kept / ".files")
            with suppress(OSError):  # otherwise git would take it for the next turn's worktree
                (kept / ".files" / ".git").unlink()
    tree.remove()
    return kept


def _keep_leftovers(
    tree: worktree.DetachedWorktree, config: Config, running: RunningTurn, kept: Path, *, saved: bool
) -> None:
    """Move into `kept` a failed turn's edits and ignored files, or a saved turn's scratch notes."""
    notes = on_disk(tree.folder, config.folder + "scratch")
    if not saved:
        patch = worktree.patch_of(tree.main_repository, running.edits or tree.commit_files(running.base))
        if b"\nnew file mode 160000\n" in patch:
            raise GitError("a patch cannot hold a repository")
        if patch:
            replace_file(kept / "edits.patch", patch)
        for path in tree.ignored_paths():
            if on_disk(tree.folder, path).exists():
                on_disk(kept / ".ignored", path).parent.mkdir(parents=True, exist_ok=True)
                shutil.move(on_disk(tree.folder, path), on_disk(kept / ".ignored", path))
    elif notes.is_dir():
        shutil.move(notes, kept / "scratch")


def _count_failure(approval: Approval, reason: str | None, kept: Path) -> None:
    approval.failures += 1
    approval.reason, approval.kept = reason, str(kept)
    approval.ready, approval.waits_for = None, []


def _waiting_for(paths: list[str]) -> str:
    return f"there is unsaved work in {abbreviated_list(paths)}"


def _search_path(approval: Approval) -> str:
    """Return the turn's PATH: what the crontab adds, then the approver's PATH, then cron's default."""
    current = os.get_exec_path()
    folders = [
        *(folder for folder in current if folder not in _CRON_DEFAULT_PATH.split(":")),
        *approval.path.split(os.pathsep),
        *current,
    ]
    return os.pathsep.join(dict.fromkeys(filter(os.path.isabs, folders)))
