"""The current session: an id that parallel work will not also take, and its block in the log."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

from threadbook.base.errors import ThreadbookError
from threadbook.base.files import replace_file
from threadbook.base.markdown.splice import Splice, escape_inline
from threadbook.base.text import to_bytes
from threadbook.book.contents import Book
from threadbook.book.outline import Session
from threadbook.book.snapshot import follow_symlinks, join
from threadbook.commands.write.edits import disk_bytes
from threadbook.commands.write.naming import (
    is_shared,
    random_suffix,
)
from threadbook.git.commit import current_branch
from threadbook.git.snapshots import Revision
from threadbook.git.workspace import Workspace
from threadbook.ledger.people import People


class CurrentSession:
    """The session that the next `save` will log.

    Its id is the next number in the log. If others may be saving too, it gets a random suffix, as in
    `12-k4qz`. `tell` cites the id before the session is saved, so such an id is remembered under .git.
    """

    def __init__(self, workspace: Workspace, book: Book, agent: str | None, title: str = "") -> None:
        self.workspace = workspace
        self.book = book
        self.agent = agent
        logged = book.sessions
        self.handwritten = self._handwritten_block(logged, title)
        number = max((session.number for session in logged), default=0) + 1
        if self.handwritten:
            self.id = self.handwritten.id
        elif remembered := self._remembered({session.id for session in logged}):
            self.id = remembered
        elif agent or is_shared(workspace, book.config):
            self.id = f"{number}-{random_suffix()}"
        else:
            self.id = str(number)

    def remember(self) -> None:
        """Store an id that has a suffix, so that later commands of this session use the same one."""
        if self._ids_file and "-" in self.id:
            replace_file(self._ids_file, json.dumps(self._unsaved() | {self.id: self._branch}).encode())

    def forget(self) -> None:
        """Drop the stored id, once the session is saved."""
        unsaved = self._unsaved()
        if self._ids_file and unsaved.pop(self.id, None) is not None:
            replace_file(self._ids_file, json.dumps(unsaved).encode())

    def log_path(self, date: str) -> str:
        """Return the file to log the session in.

        With a trunk, each session gets its own file, since hosts ignore the merge driver that one log needs.
        """
        if self.handwritten:
            return self.handwritten.path
        config = self.book.config
        kind = config.kinds.get("log")
        patterns = kind.patterns if kind else ()
        names = [pattern for pattern in patterns if "*" not in pattern]
        wildcards = [pattern for pattern in patterns if "*" in pattern]
        path = None
        if wildcards and (config.trunk or not names):
            folder = wildcards[0].partition("*")[0].rpartition("/")[0]
            path = join(config.folder, f"{folder or '.'}/{date}-{self.id}.md")
        elif names:
            globs = [config.glob(name) for name in names]
            logs = self.book.paths_of("log")
            existing = (log for log in logs if any(glob.matches(log.lower()) for glob in globs))
            path = next(existing, None) or join(config.folder, names[0].lstrip("/"))
        if path is None or config.kind_of(path) is not kind:
            hint = f"In {config.path}, give the kind `log` a glob such as session-log.md."
            raise ThreadbookError("the book has no place for a session log", hint)
        return path

    def append_to_log(
        self, path: str, date: str, title: str, lines: Sequence[tuple[str, str]]
    ) -> dict[str, bytes]:
        """Return the log file with the session's block added. `lines` are pairs of a label and a text.

        Each line holds the session's id, because a union merge drops lines that two branches both added.
        """
        exists = self.book.snapshot.stat(path) is not None
        path = follow_symlinks(self.book.snapshot, path) if exists else path
        start = b"" if self.id in path.rpartition("/")[2] else b"# Session log\n"
        splice = Splice(disk_bytes(self.workspace, self.book, path) if exists else start)
        if not self.handwritten:
            splice.append_block(f"## {date} Session {self.id}: {escape_inline(title)}")
        splice.append_block(*(f"- {label} (session {self.id}): {text}" for label, text in lines))
        return {path: splice.data}

    def _handwritten_block(self, logged: list[Session], title: str) -> Session | None:
        """Return the log's last block, if it was written by hand for this session and is not committed."""
        objects = self.workspace.objects
        head = objects.repository.head if objects else None
        may_be_another_agents = self.agent and self.book.config.owners
        if may_be_another_agents or not (logged and logged[-1].id and objects and head):
            return None
        last, at_head = logged[-1], Revision(objects, head)
        if at_head.stat(last.path) == self.book.snapshot.stat(last.path):
            return None
        committed = Book(at_head, self.book.config).sessions
        # An uncommitted block in the form that `save` writes is an old session that `check --fix` restored.
        # With this session's title, it is from a save that was interrupted.
        is_over = f"- Why (session {last.id}): " in self.book.text(last.path) and last.title != title
        return None if is_over or any(session.id == last.id for session in committed) else last

    @property
    def _ids_file(self) -> Path | None:
        repository = self.workspace.repository
        name = hashlib.sha256(to_bytes(f"{self.workspace.root}\0{(self.agent or '').casefold()}")).hexdigest()
        return repository.git_dir / "threadbook" / "sessions" / name[:16] if repository else None

    @property
    def _branch(self) -> str:
        return (current_branch(self.workspace.repository) if self.workspace.repository else None) or ""

    def _unsaved(self) -> dict[str, str]:
        """Return the ids that were given out and are not saved yet, each with its branch."""
        try:
            return dict(json.loads(self._ids_file.read_bytes())) if self._ids_file else {}
        except (OSError, ValueError, TypeError, RecursionError):
            return {}

    def _remembered(self, logged: set[str]) -> str | None:
        """Return the stored id that the facts cite, or else the one of this branch.

        The facts come first, because unsaved work follows the user to another branch.
        """
        unsaved = {session: branch for session, branch in self._unsaved().items() if session not in logged}
        if not unsaved:
            return None
        cited, branch = {fact.session for _, fact, _ in People(self.book).facts()}, self._branch
        found = [session for session in unsaved if session in cited]
        found = found or [session for session in unsaved if unsaved[session] == branch]
        return found[0] if found else None
