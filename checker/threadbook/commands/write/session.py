"""The session that is under way: its id, and its block in the log."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

from threadbook.base.errors import ThreadbookError
from threadbook.base.files import replace_file
from threadbook.base.markdown.splice import Splice, as_inline_text
from threadbook.book.contents import Book
from threadbook.book.sessions import Session
from threadbook.book.snapshot import follow, join, to_bytes
from threadbook.commands.write.edits import disk_bytes
from threadbook.commands.write.naming import is_shared, random_suffix
from threadbook.git.commit import current_branch
from threadbook.git.snapshots import Revision
from threadbook.git.workspace import Place
from threadbook.ledger.people import People


class CurrentSession:
    """Where others may be saving, the id has a random suffix, and is kept until the session is saved."""

    def __init__(self, place: Place, book: Book, agent: str | None, title: str = "") -> None:
        self.place = place
        self.book = book
        self.agent = agent
        logged = book.sessions
        self.begun = self._begun_by_hand(logged, title)
        number = max((session.number for session in logged), default=0) + 1
        if self.begun:
            self.id = self.begun.id
        elif remembered := self._remembered({session.id for session in logged}):
            self.id = remembered
        elif agent or is_shared(place, book.config):
            self.id = f"{number}-{random_suffix()}"
        else:
            self.id = str(number)

    def remember(self) -> None:
        if self._note and "-" in self.id:
            replace_file(self._note, json.dumps(self._unsaved() | {self.id: self._branch}).encode())

    def forget(self) -> None:
        unsaved = self._unsaved()
        if self._note and unsaved.pop(self.id, None) is not None:
            replace_file(self._note, json.dumps(unsaved).encode())

    def log_path(self, date: str) -> str:
        """With a trunk, a file of its own, since hosts ignore the merge driver that the log needs."""
        config = self.book.config
        kind = config.kinds.get("log")
        if self.begun:
            return self.begun.path
        single = [it for it in kind.patterns if "*" not in it] if kind else []
        several = [it for it in kind.patterns if "*" in it] if kind else []
        if several and (config.trunk or not single):
            folder = several[0].partition("*")[0].rpartition("/")[0]
            path = join(config.folder, f"{folder or '.'}/{date}-{self.id}.md")
        else:
            wanted = [config.glob(it) for it in single]
            there = [
                path for path in self.book.paths_of("log") if any(it.matches(path.lower()) for it in wanted)
            ]
            path = there[0] if there else join(config.folder, single[0].lstrip("/")) if single else None
        if path is None or config.kind_of(path) is not kind or kind is None:
            hint = f"In {config.path}, give the kind `log` a glob such as session-log.md."
            raise ThreadbookError("the book has no place for a session log", hint)
        return path

    def logged(self, path: str, date: str, title: str, lines: Sequence[tuple[str, str]]) -> dict[str, bytes]:
        """The log with the session's block. Each line holds the id: a union merge drops repeated ones."""
        there = self.book.snapshot.stat(path) is not None
        path = follow(self.book.snapshot, path) if there else path
        start = b"" if self.id in path.rpartition("/")[2] else b"# Session log\n"
        splice = Splice(disk_bytes(self.place, self.book, path) if there else start)
        if not self.begun:
            splice.append_block(f"## {date} Session {self.id}: {as_inline_text(title)}")
        splice.append_block(*(f"- {label} (session {self.id}): {text}" for label, text in lines))
        return {path: splice.data}

    def _begun_by_hand(self, logged: list[Session], title: str) -> Session | None:
        """A block that was written as rules.md says, and is not committed yet."""
        objects = self.place.objects
        head = objects.repository.head if objects else None
        may_be_anothers = self.agent and self.book.config.owners
        if may_be_anothers or not (logged and logged[-1].id and objects and head):
            return None
        last, then = logged[-1], Revision(objects, head)
        if then.stat(last.path) == self.book.snapshot.stat(last.path):
            return None
        committed = Book(then, self.book.config).sessions
        # One that `save` wrote is over, and `check --fix` brought it back, unless that save was cut off.
        is_over = f"- Why (session {last.id}): " in self.book.text(last.path) and last.title != title
        return None if is_over or any(it.id == last.id for it in committed) else last

    @property
    def _note(self) -> Path | None:
        repository = self.place.repository
        name = hashlib.sha256(to_bytes(f"{self.place.root}\0{(self.agent or '').casefold()}")).hexdigest()
        return repository.git_dir / "threadbook" / "sessions" / name[:16] if repository else None

    @property
    def _branch(self) -> str:
        return (current_branch(self.place.repository) if self.place.repository else None) or ""

    def _unsaved(self) -> dict[str, str]:
        """The ids that have been given out and not saved, each with its branch."""
        try:
            return dict(json.loads(self._note.read_bytes())) if self._note else {}
        except (OSError, ValueError, TypeError, RecursionError):
            return {}

    def _remembered(self, logged: set[str]) -> str | None:
        """The id that the facts cite, since unsaved work follows a switch of branches. Else this branch's."""
        unsaved = {session: branch for session, branch in self._unsaved().items() if session not in logged}
        if not unsaved:
            return None
        cited, branch = {fact.session for _, fact, _ in People(self.book).facts()}, self._branch
        found = [it for it in unsaved if it in cited] or [it for it in unsaved if unsaved[it] == branch]
        return found[0] if found else None
