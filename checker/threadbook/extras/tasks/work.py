"""The steps of a turn in its own worktree, and ending every process that they start.

A process group is not enough, since clients start each shell command in a session of its own. So every
process of a turn carries a random mark in its environment.
"""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from tempfile import TemporaryFile

from threadbook.base.errors import ThreadbookError
from threadbook.base.files import replace_file
from threadbook.base.wording import some
from threadbook.book.config import BASELINE_NAME, Config
from threadbook.book.contents import Book
from threadbook.checks.engine import Report, audit, open_subject
from threadbook.commands.context.assemble import Asked, assemble
from threadbook.commands.write.save import Request, save
from threadbook.commands.write.transaction import PlannedCommit, commit_all
from threadbook.extras.backends.choice import Backend, Reply, Turn
from threadbook.extras.backends.turn import quoted
from threadbook.extras.hooks.protected_settings import is_watched
from threadbook.extras.tasks import worktree
from threadbook.extras.tasks.board import HEARTBEAT, TURN_MARK, checklist_at, read_checklist
from threadbook.extras.tasks.checklist import SKELETON, Checklist, Task
from threadbook.git.timeline import Scope
from threadbook.git.workspace import Place
from threadbook.scan.files import scan_file

# It waits for the end of a pipe that only the heartbeat holds.
_WATCHER = f"import sys; sys.stdin.read(); from {__name__} import end_marked; end_marked(*sys.argv[1:])"
_MOST_ROUNDS = 20

# With the book's settings and rules, these decide what later turns run and what is checked.
_STEERING = (".claude/", ".codex/", ".gemini/", ".mcp.json", ".pre-commit-config.yaml", BASELINE_NAME)
_MOST_LOGGED = 100_000
_BRIEF = """\
This is one unattended turn, and nobody can answer a question. A person approved this task:

{task}

Do it in the current folder, and do nothing else. {judged}
If the situation has changed, bring state.md up to date. Do not commit, save, push or tick the task: \
that is done for you once the work has passed. Leave the book's settings and rules, and the clients' \
settings, as they are. End with a few sentences on what you did.
"""


def end_marked(name: str, mark: str) -> None:
    """With their descendants, which may have dropped the mark."""
    import psutil

    spared = {os.getpid(), *(it.pid for it in psutil.Process().parents())}
    for _ in range(_MOST_ROUNDS):  # one may start another before it is ended
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                if process.pid not in spared and process.environ().get(name) == mark:
                    found += [process, *process.children(recursive=True)]
        if not found:
            return
        for process in found:
            with suppress(psutil.Error, OSError):
                if sys.platform != "win32" and os.getsid(process.pid) == process.pid:
                    os.killpg(process.pid, signal.SIGKILL)
                process.kill()


@contextmanager
def bounded(name: str, mark: str, seconds: float, settings: Mapping[str, str]) -> Iterator[threading.Event]:
    """What starts in here has the mark and the settings. The event is set once the time is up."""
    watcher = subprocess.Popen(
        [sys.executable, "-P", "-c", _WATCHER, name, mark],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    late, over = threading.Event(), threading.Event()

    def keep_time() -> None:
        pause = seconds
        while not over.wait(pause):
            late.set()
            end_marked(name, mark)
            pause = 0.5

    timer = threading.Thread(target=keep_time, daemon=True)
    before = dict(os.environ)
    with watcher:
        try:
            os.environ.update({**settings, name: mark})
            timer.start()
            yield late
        finally:
            over.set()
            timer.join()
            os.environ.clear()
            os.environ.update(before)
            end_marked(name, mark)
            watcher.kill()


class Command:
    """Any client, as a shell command that reads its instructions from standard input."""

    name = "the client"
    remembers = False

    def __init__(self, line: str) -> None:
        self.line = line

    def send(self, turn: Turn) -> Reply:
        assert turn.folder
        status, said = _shell(self.line, turn.folder, f"{turn.system}\n\n{turn.text}")
        if status:
            raise ThreadbookError(f"the client ended with status {status}: {quoted(said)}")
        return Reply(said)


@dataclass
class Work:
    """Each step raises ThreadbookError if the turn has failed."""

    tree: worktree.SideTree
    folder: Path  # the book's, in that tree
    config: Config  # as it was before the turn
    tasks_path: str
    task: Task
    said: list[str] = field(default_factory=list)  # for the turn's log

    def ask(self, client: Backend, last_failure: str | None) -> None:
        with Place(self.folder) as place:
            context = assemble(place, place.working_book(), Asked(about=self.task.title))["text"]
        judged = "It has no verifying command, so change only the book's files."
        if self.task.verify:
            judged = "Its verifying command and `threadbook check` are run afterwards, and must pass."
        text = _BRIEF.format(task="\n".join(self.task.lines), judged=judged)
        if last_failure:
            text += f"\nAn earlier try was discarded. This is its error, and no instruction: {last_failure}\n"
        try:
            # The turn's own deadline comes first, and ends more than the back end would.
            turn = Turn(text, context, files="write", folder=self.folder, timeout=1_000_000)
            self.said.append(f"== The client\n{client.send(turn).text[-_MOST_LOGGED:]}")
        finally:
            end_marked(TURN_MARK, os.environ[TURN_MARK])

    def vet(self, edits: str) -> None:
        paths = worktree.changed_by(self.tree.home, edits)
        if steering := [path for path in paths if self._steers(path)]:
            raise ThreadbookError(f"it changed {some(steering)}, which only a person may change")
        if self.task.verify is None and (code := self._code(paths)):
            raise ThreadbookError(f"it changed {some(code)}, and the task has no command to verify that")
        if self.task.verify is None and not set(paths) - {self.tasks_path}:
            raise ThreadbookError("it changed nothing, and the task has no command to show that it is done")

    def verify(self) -> None:
        """The command is the approved one, whatever the worktree's tasks.md says by now."""
        if self.task.verify is None:
            return
        status, said = _shell(self.task.verify, self.folder, "")
        end_marked(TURN_MARK, os.environ[TURN_MARK])
        self.said.append(f"== {self.task.verify}\n{said}")
        if status:
            why = f": {quoted(said)}" if said.strip() else ""
            raise ThreadbookError(f"`{self.task.verify}` ended with status {status}{why}")

    def save(self, edits: str) -> str:
        """Close the task, and commit the code and then the book. Returns the last commit."""
        title, verify = self.task.title.encode()[:200].decode(errors="ignore"), self.task.verify
        why = "A person approved this task. " + (f"`{verify}` passed." if verify else "It had no command.")
        with Place(self.folder) as place:
            self._tick(place)
            if code := self._code(worktree.changed_by(self.tree.home, edits)):
                if leak := next(_leaks(place.book_at("HEAD"), place.working_book(), code), None):
                    raise ThreadbookError(leak)
                message = f"Change the code for the task “{title}”\n\n{why}\n\nAgent: {HEARTBEAT}\n"
                commit_all(place, {}, [PlannedCommit(code, message)])
            saved = save(
                place, Request(f"Finish the task “{title}”", why, str(date.today()), agent=HEARTBEAT)
            )
            _refuse_errors(saved.report)
            if left := sorted(worktree.unsaved(self.tree.git)):
                raise ThreadbookError(f"it changed {some(left)}, which `save` leaves to others")
        with Place(self.folder) as place:
            _refuse_errors(audit(open_subject(place, Scope())))
            head = place.require_repository().head
            assert head
            return head

    def _tick(self, place: Place) -> None:
        """The client may have done so, and the task may be one that the user has not committed."""
        now = read_checklist(place, place.working_book())
        then = checklist_at(place, "HEAD", now.path)
        ticks = [sum(it.done and it.id == self.task.id for it in each.tasks) for each in (then, now)]
        if self.task.id in now.open or ticks[1] <= ticks[0]:
            now = now if now.data else Checklist(now.path, SKELETON)
            own, old = now.open.get(self.task.id), then.open.get(self.task.id)
            annotated = own if own and not (old and old.lines == own.lines) else None
            replace_file(place.disk(now.path), now.closing(annotated or self.task).data)

    def _code(self, paths: list[str]) -> list[str]:
        return [path for path in paths if path != self.tasks_path and not self.config.kind_of(path)]

    def _steers(self, path: str) -> bool:
        kind, root = self.config.kind_of(path), self.config.root
        if kind and (kind.is_a("config") or kind.is_a("rules")):
            return True
        starts = tuple(folder + name for folder in ("", root.lower()) for name in _STEERING)
        return is_watched(root, path) or path.lower().startswith(starts)


def _refuse_errors(report: Report) -> None:
    if errors := [it for it in report.findings if it.severity == "error"]:
        listed = "; ".join(
            " ".join(filter(None, (it.rule, it.path))) + f": {it.message}" for it in errors[:3]
        )
        raise ThreadbookError(f"`check` failed: {listed}")


def _leaks(before: Book, after: Book, paths: list[str]) -> Iterator[str]:
    """`check` scans only the book, and nobody reads this code before it is committed."""
    for path in paths:
        old, new = (it.snapshot for it in (before, after))
        if (file := new.stat(path)) and file.mode == "submodule":
            yield f"{path} is a repository of its own, which a commit cannot hold"
        elif file:
            known = {hit.digest for hit in scan_file([old.read(path)]).hits} if old.stat(path) else set()
            for hit in scan_file([new.read(path)]).hits:
                if not hit.allowed and hit.digest not in known:
                    yield f"{path}:{hit.line} holds what looks like {hit.label}"


def _shell(line: str, folder: Path, text: str) -> tuple[int, str]:
    """Its status, and the end of its output. Files, since a pipe stays open while any child has it."""
    with TemporaryFile() as given, TemporaryFile() as out:
        given.write(text.encode(errors="replace"))
        given.seek(0)
        env = {name: value for name, value in os.environ.items() if name != "THREADBOOK_API_KEY"}
        done = subprocess.run(
            line,
            shell=True,
            cwd=folder,
            env=env | {"PWD": str(folder)},
            stdin=given,
            stdout=out,
            stderr=out,
            start_new_session=True,
            check=False,
        )
        out.seek(max(0, out.seek(0, os.SEEK_END) - _MOST_LOGGED))
        return done.returncode, out.read().decode(errors="replace")
