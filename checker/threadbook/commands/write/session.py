"""The session that is under way, and names for sessions and records that parallel work will not also take."""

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
from threadbook.base.markdown.splice import Splice, as_inline_text
from threadbook.base.text import to_bytes
from threadbook.book.config import Config
from threadbook.book.contents import Book
from threadbook.book.facts import fact_key
from threadbook.book.kinds import Kind, fold
from threadbook.book.links import Links
from threadbook.book.outline import Session
from threadbook.book.snapshot import follow, join
from threadbook.commands.write.edits import disk_bytes
from threadbook.git.commit import current_branch
from threadbook.git.snapshots import Revision
from threadbook.git.workspace import Place
from threadbook.ledger.people import People

MAX_SLUG_BYTES = 60

_EDIT_THAT = "Edit that file, or choose another title."
_RESERVED = re.compile(r"readme|con|prn|aux|nul|(?:com|lpt)\d")  # no kind; Windows' devices


def slug_of(title: str) -> str:
    """The title as a file name. Latin letters lose their accents, and other scripts stay."""
    letters = (unicodedata.normalize("NFD", letter) for letter in key_of(title))
    bare = "".join(it[0] if it[0].isascii() else it for it in letters)
    slug = unicodedata.normalize("NFC", bare).replace("_", "-")
    if len(slug.encode()) > MAX_SLUG_BYTES:
        slug = slug.encode()[:MAX_SLUG_BYTES].decode(errors="ignore")
        slug = slug.rpartition("-")[0] or slug
    return f"{slug}-1" if _RESERVED.fullmatch(slug) else slug or "untitled"


def random_suffix(seed: str = "") -> str:
    """A letter first, so that it never reads as a number. No vowels, so that it spells no word."""
    letters = "bcdfghjkmnpqrstvwxz"
    choice = random.Random(ascii(seed)).choice if seed else secrets.choice
    return choice(letters) + "".join(choice(letters + "23456789") for _ in range(3))


def is_shared(place: Place, config: Config) -> bool:
    """Whether somebody else may be writing to this book: another agent, branch, worktree or clone."""
    repository = place.repository
    if config.trunk or config.owners:
        return True
    if repository is None:
        return False
    branches = (repository.ask("for-each-ref", "--count=2", "refs/heads") or "").splitlines()
    return (
        len(branches) > 1 or (repository.common_dir / "worktrees").is_dir() or bool(repository.ask("remote"))
    )


def place_for(place: Place, book: Book, kind: Kind, title: str, date: str, seed: str = "") -> str:
    """Two people or threads of one name are the same. Two entries are not, so theirs never collide.

    With one `seed`, a name has the same suffix each time.
    """
    pattern, slug = kind.settings.get("new") or "", slug_of(title)
    repeats = "slug" in pattern and (kind.category == "append-only" or "$date" in pattern)
    stands_for_others = not 0 < len(key_of(title).encode()) <= MAX_SLUG_BYTES  # no letters, or cut short
    if not repeats and (namesake := _namesake(book, kind, title)):
        known_as = "" if book.outline(namesake).title.casefold() == title.casefold() else f", as “{title}”"
        raise ThreadbookError(f"{namesake} is there already{known_as}", _EDIT_THAT)
    if (repeats or stands_for_others) and is_shared(place, book.config):
        slug += f"-{random_suffix(seed)}"
    path = new_path(book.config, kind, slug, date)
    taken = Taken(place, book.snapshot.paths())
    there = next((it for it in book.kinds if fold(it) == fold(path)), path)
    if fold(path) in taken and not repeats and not ("slug" in pattern and book.outline(there).title):
        raise ThreadbookError(f"{there} is there already", _EDIT_THAT)
    return free_path(path, taken)


def _namesake(book: Book, kind: Kind, title: str) -> str | None:
    """A record that answers to this title. With an alias, a new file would take over its old links."""
    for path in Links(book).titled(title):
        other, outline = book.kinds[path], book.outline(path)
        is_kin = other is kind or (other.is_a("person") and kind.is_a("person"))
        aliases = filter(None, map(key_of, outline.aliases))
        if is_kin and (fact_key(outline.title) == fact_key(title) or key_of(title) in aliases):
            return path
    return None


def new_path(config: Config, kind: Kind, slug: str, date: str) -> str:
    """Where the kind's `new` puts a record."""
    pattern = kind.settings.get("new")
    if not pattern:
        hint = f"Write the file yourself, or give `kinds.{kind.name}.new` a path in {config.path}."
        raise ThreadbookError(f"the kind `{kind.name}` has no place for new records", hint)
    path = join(config.folder, Template(pattern).safe_substitute(slug=slug, date=date, title=slug))
    found = config.kind_of(path) if path else None
    if path is None or found is None or not found.is_a(kind.name):
        hint = f"In {config.path}, make `kinds.{kind.name}.new` match that kind's `glob`."
        raise ThreadbookError(f"`{pattern}` is not where a {kind.name} lies", hint)
    return path


def free_path(path: str, taken: Container[str]) -> str:
    """`path`, or else `path` with a number. `taken` holds folded paths."""
    name, dot, ending = path.rpartition(".") if "." in path.rpartition("/")[2] else (path, "", "")
    number = 1
    while fold(path) in taken:
        number += 1
        path = f"{name}-{number}{dot}{ending}"
    return path


class Taken:
    """The paths that are in use, on disk or in git, in any letter case."""

    def __init__(self, place: Place, paths: Iterable[str]) -> None:
        self.place = place
        self.folded = {fold(path) for path in paths}

    def __contains__(self, folded: object) -> bool:
        return folded in self.folded or (isinstance(folded, str) and self.place.disk(folded).exists())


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
