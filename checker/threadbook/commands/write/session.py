"""Choosing paths for new records and an id for the session, so that parallel work does not collide."""

import hashlib
import json
import random
import re
import secrets
import unicodedata
from collections.abc import Container, Iterable, Sequence
from pathlib import Path
from string import Template

from threadbook.base.errors import ThreadbookError
from threadbook.base.files import replace_file
from threadbook.base.markdown.names import key_of
from threadbook.base.markdown.splice import Splice, escape_inline
from threadbook.base.text import to_bytes
from threadbook.book.config import Config
from threadbook.book.contents import Book
from threadbook.book.facts import fact_key
from threadbook.book.kinds import Kind, fold
from threadbook.book.links import Links
from threadbook.book.outline import Session
from threadbook.book.snapshot import follow_symlinks, join
from threadbook.commands.write.edits import disk_bytes
from threadbook.git.commit import current_branch
from threadbook.git.snapshots import Revision
from threadbook.git.workspace import Workspace
from threadbook.ledger.people import People

MAX_SLUG_BYTES = 60

_EXISTS_HINT = "Edit that file, or choose another title."
_RESERVED = re.compile(
    r"readme|con|prn|aux|nul|(?:com|lpt)\d"
)  # a README has no kind; the rest are Windows devices


def slug_of(title: str) -> str:
    """Return the title as a file name. Latin letters lose their accents, and other scripts are kept."""
    letters = (unicodedata.normalize("NFD", letter) for letter in key_of(title))
    bare = "".join(letter[0] if letter[0].isascii() else letter for letter in letters)
    slug = unicodedata.normalize("NFC", bare).replace("_", "-")
    if len(slug.encode()) > MAX_SLUG_BYTES:
        slug = slug.encode()[:MAX_SLUG_BYTES].decode(errors="ignore")
        slug = slug.rpartition("-")[0] or slug
    return f"{slug}-1" if _RESERVED.fullmatch(slug) else slug or "untitled"


def random_suffix(seed: str = "") -> str:
    """Return four random characters. The same `seed` always gives the same ones.

    A letter comes first, so it never reads as a number, and there are no vowels, so it spells no word.
    """
    letters = "bcdfghjkmnpqrstvwxz"
    choice = random.Random(ascii(seed)).choice if seed else secrets.choice
    return choice(letters) + "".join(choice(letters + "23456789") for _ in range(3))


def is_shared(workspace: Workspace, config: Config) -> bool:
    """Return whether somebody else may be writing to this book: another agent, branch, worktree or clone."""
    repository = workspace.repository
    if config.trunk or config.owners:
        return True
    if repository is None:
        return False
    branches = (repository.try_run("for-each-ref", "--count=2", "refs/heads") or "").splitlines()
    return (
        len(branches) > 1
        or (repository.common_dir / "worktrees").is_dir()
        or bool(repository.try_run("remote"))
    )


def choose_path(workspace: Workspace, book: Book, kind: Kind, title: str, date: str, seed: str = "") -> str:
    """Return a free path for a new record, or raise if the record exists already.

    Two people or threads with one name are the same, so a second is refused. Two entries may share a title,
    so theirs gets a number or, in a shared book, a random suffix. The same `seed` gives the same suffix.
    """
    pattern, slug = kind.settings.get("new") or "", slug_of(title)
    may_repeat = "slug" in pattern and (kind.category == "append-only" or "$date" in pattern)
    # Other titles give the same slug if this one has no letters, or is cut short.
    is_lossy = not 0 < len(key_of(title).encode()) <= MAX_SLUG_BYTES
    if not may_repeat and (existing_record := _record_with_title(book, kind, title)):
        known_as = (
            "" if book.outline(existing_record).title.casefold() == title.casefold() else f", as “{title}”"
        )
        raise ThreadbookError(f"{existing_record} is there already{known_as}", _EXISTS_HINT)
    if (may_repeat or is_lossy) and is_shared(workspace, book.config):
        slug += f"-{random_suffix(seed)}"
    path = new_path(book.config, kind, slug, date)
    taken = TakenPaths(workspace, book.snapshot.paths())
    existing = next((other for other in book.kinds if fold(other) == fold(path)), path)
    if fold(path) in taken and not may_repeat and not ("slug" in pattern and book.outline(existing).title):
        raise ThreadbookError(f"{existing} is there already", _EXISTS_HINT)
    return free_path(path, taken)


def _record_with_title(book: Book, kind: Kind, title: str) -> str | None:
    """Return the record of this kind that has this title or alias. A new file would take over its links."""
    for path in Links(book).titled(title):
        other, outline = book.kinds[path], book.outline(path)
        is_same_kind = other is kind or (other.is_a("person") and kind.is_a("person"))
        aliases = filter(None, map(key_of, outline.aliases))
        if is_same_kind and (fact_key(outline.title) == fact_key(title) or key_of(title) in aliases):
            return path
    return None


def new_path(config: Config, kind: Kind, slug: str, date: str) -> str:
    """Return the path that the kind's `new` setting gives to a record."""
    pattern = kind.settings.get("new")
    if not pattern:
        hint = f"Write the file yourself, or give `kinds.{kind.name}.new` a path in {config.path}."
        raise ThreadbookError(f"the kind `{kind.name}` has no place for new records", hint)
    path = join(config.folder, Template(pattern).safe_substitute(slug=slug, date=date, title=slug))
    found = config.kind_of(path) if path else None
    if path is None or found is None or not found.is_a(kind.name):
        hint = f"In {config.path}, make `kinds.{kind.name}.new` match that kind's `glob`."
        raise ThreadbookError(f"`{pattern}` is not where a {kind.name} is stored", hint)
    return path


def free_path(path: str, taken: Container[str]) -> str:
    """Return `path`, with a number added if it is taken. `taken` holds case-folded paths."""
    name, dot, ending = path.rpartition(".") if "." in path.rpartition("/")[2] else (path, "", "")
    number = 1
    while fold(path) in taken:
        number += 1
        path = f"{name}-{number}{dot}{ending}"
    return path


class TakenPaths:
    """The paths that are in use, on disk or in git, in any letter case."""

    def __init__(self, workspace: Workspace, paths: Iterable[str]) -> None:
        self.workspace = workspace
        self.folded = {fold(path) for path in paths}

    def __contains__(self, folded: object) -> bool:
        return folded in self.folded or (isinstance(folded, str) and self.workspace.disk(folded).exists())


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
