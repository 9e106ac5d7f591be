"""Working out what a tool would write, and whether an agent may write it."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from threadbook.base.errors import ThreadbookError
from threadbook.base.text import canonical, encode_like, encoding_of, to_text
from threadbook.base.wording import some
from threadbook.book.config import Config, load_config
from threadbook.book.contents import Book
from threadbook.book.line_diff import Owed, lines_of
from threadbook.book.snapshot import Overlay, follow
from threadbook.book.versions import is_earlier_version, is_revisable
from threadbook.checks.context import Subject
from threadbook.checks.engine import check_edit, open_subject
from threadbook.checks.rules.policy import loosenings
from threadbook.commands.write.transaction import Files, needs_approval
from threadbook.extras.clients.adapter import FileChange
from threadbook.extras.clients.patches import patched
from threadbook.extras.hooks.protected_settings import is_watched, unwirings
from threadbook.git import setup
from threadbook.git.timeline import Scope, Timeline
from threadbook.git.workspace import Place, standing_book
from threadbook.scan.mask import mask

ASK_A_PERSON = "That is for a person to decide: tell the user what you would change and why, and go on."

_MOST_REASONS = 3
_WRITE_A_DRAFT = (
    "Only a person revises a published text in place. Start a draft with "
    "`threadbook new KIND TITLE --supersedes ENTRY`, and make the change there."
)

_QUOTES = str.maketrans("‘’“”", "''\"\"")


def why_denied(place: Place, files: Files, agent: str | None = None, book: Book | None = None) -> str | None:
    """Why the write must not happen and what to do instead, or None if it may.

    `files` holds the whole new content of each path from the top of the repository; None deletes one.
    Only what the write itself brings counts, so a book that has errors can still be mended.
    `book` is the working tree, if the caller has it open.
    """
    if unwiring := next(unwirings(place, files), None):
        return f"{unwiring} {ASK_A_PERSON}"
    before = book or standing_book(place)
    if place.repository:
        untracked = [path for path in files if not before.snapshot.stat(path)]
        ignored = setup.ignored(place.repository, untracked) if untracked else set()
        files = {path: data for path, data in files.items() if path not in ignored}
    if not files:
        return None
    write = _Write(place, before, files, agent)
    for check in (_unowned, _weakening, _revising, _rewriting, _leaking, _oversized):
        if reasons := list(dict.fromkeys(check(write))):
            return mask("\n".join(reasons[:_MOST_REASONS]), personal=False)
    if needs_approval(place, before.config):
        from threadbook.extras.inbox.edits import propose_instead

        return propose_instead(place, before.config, files, agent or "an agent")
    return None


@dataclass
class _Write:
    place: Place
    before: Book
    files: Files
    agent: str | None

    @property
    def config(self) -> Config:
        return self.before.config

    @cached_property
    def after(self) -> Book:
        return Book(Overlay(self.before.snapshot, self.files), self.config)


def _unowned(write: _Write) -> Iterator[str]:
    config, name = write.config, (write.agent or "").casefold()
    for path in write.files if name in config.owners else ():
        if (kind := config.kind_of(path)) and not kind.is_a("log") and not config.owns(name, path):
            own = some(list(config.owners[name])) or "nothing"
            yield (
                f"{path} is not {write.agent}'s to write: `owners` gives this agent {own}. "
                "Leave the change to the file's owner, and describe it in your answer or in the session log."
            )


def _weakening(write: _Write) -> Iterator[str]:
    config, snapshot = write.config, write.after.snapshot
    if config.path in write.files and write.files[config.path] is None:
        yield f"Without {config.path} the book loses its settings. {ASK_A_PERSON}"
    try:
        is_touched = any(path in config.sources or path == config.path for path in write.files)
        has_deleted = None in write.files.values()
        new = load_config(snapshot, config.root) if is_touched or has_deleted else config
        for path, _, message in loosenings(write.before, Book(snapshot, new)):
            yield f"This would weaken {path}: {message}. {ASK_A_PERSON}"
    except ThreadbookError as error:
        if any(error.message.startswith(path) for path in write.files) or is_touched:
            yield f"This would break the book's settings: {error.message}. {error.hint}"


def _revising(write: _Write) -> Iterator[str]:
    """The checker accepts an edit whose earlier version is kept, so an agent may write neither half."""
    place, config, before = write.place, write.config, write.before.snapshot
    for path, data in write.files.items():
        if data is None or not (is_earlier_version(config, path) or is_revisable(config, path)):
            continue
        if is_earlier_version(config, path):
            if not before.stat(path):
                yield f"{path} would be the earlier version of a published text. {_WRITE_A_DRAFT}"
            continue
        timeline = Timeline(place.objects, write.before, Scope()) if place.objects else None
        protected = timeline.revision(timeline.protected) if timeline and timeline.protected else None
        if protected and protected.stat(path) and config.severity("history-rewritten", "error") == "error":
            texts = (lines_of(snapshot.read(path)) for snapshot in (protected, before) if snapshot.stat(path))
            if not any(Owed(text).met_by(lines_of(data), redacted=True) for text in texts):
                yield f"{path} is append-only, and this would change its committed text. {_WRITE_A_DRAFT}"


def _rewriting(write: _Write) -> Iterator[str]:
    place, repository = write.place, write.place.repository
    if not (repository and repository.head):
        return
    committed = place.book_at("HEAD").config if write.config.sources else write.config
    if not any(config.protects(path) for config in (write.config, committed) for path in write.files):
        return

    after = open_subject(place, Scope(base=repository.head), write.after)
    rules = ("history-rewritten", "history-removed")
    for finding in check_edit(after, write.before, rules=rules, paths=write.files).errors:
        kind = write.config.kind_of(finding.path or "")
        instead = "Leave the committed text as it is, and add a correction at the end of the file."
        if finding.rule == "history-removed":
            instead = "Leave it in place. `git mv` can give the file another name in its folder."
        if kind and kind.is_a("entry"):
            instead += " For a new version, write a new entry with a `Supersedes:` link to this one."
        what = "remove it" if finding.rule == "history-removed" else "change its committed text"
        yield f"{finding.path} is append-only, and this would {what}. {instead}"


def _leaking(write: _Write) -> Iterator[str]:
    for finding in check_edit(
        Subject(write.after, only=write.files), write.before, rules=("secret",), paths=write.files
    ).errors:
        yield (
            f"Line {finding.line} of {finding.path} would hold a secret ({finding.message}), and history "
            "keeps it for ever. Leave the value out, and say where it is kept instead."
        )


def _oversized(write: _Write) -> Iterator[str]:
    def size(book: Book, path: str) -> int:
        return len(canonical(book.snapshot.read(path))) if book.snapshot.stat(path) else 0

    grown = {path for path in write.files if size(write.after, path) > size(write.before, path)}
    errors = check_edit(Subject(write.after), rules=("size",)).errors if grown else ()
    added = check_edit(Subject(write.after), write.before, rules=("size",)).errors if errors else ()
    for finding in errors:
        if finding in added or follow(write.after.snapshot, finding.path or "") in grown:
            yield f"{finding.path} would pass its size limit: {finding.message}. {finding.hint}"


class _Unclear(Exception):
    """What the file would hold cannot be told, and matters. The message is for the model."""


def why_changes_denied(folder: str, changes: Sequence[FileChange], agent: str | None) -> str | None:
    """The changes have whole paths."""
    with Place(Path(folder)) as place:
        outcome = _Outcome(place, standing_book(place))
        try:
            for change in changes:
                outcome.apply(change)
        except _Unclear as unclear:
            return str(unclear)
        files = {path: data for it, data in outcome.files.items() if (path := outcome.path_of(it))}
        return why_denied(place, files, agent, outcome.book)


@dataclass
class _Outcome:
    place: Place
    book: Book
    files: dict[Path, bytes | None] = field(default_factory=dict)

    def apply(self, change: FileChange) -> None:
        if change.action == "delete":
            self.files |= dict.fromkeys(self._under(_located(change.path)))
        elif change.action in ("copy", "move"):
            self._transfer(change)
        elif self._matters(location := Path(os.path.realpath(change.path))):
            self.files[location] = self._written(location, change)

    def path_of(self, location: Path) -> str | None:
        """As git spells it: on some disks, another letter case names the same file."""
        top = self.place.top
        parts, depth = location.parts, len(top.parts)
        if not location.is_relative_to(top) and not _is_same(Path(*parts[:depth]), top):
            return None
        path = "/".join(to_text(os.fsencode(part)) for part in parts[depth:])
        if self.book.snapshot.stat(path) is None and os.path.isfile(location):
            twins = (it for it in self.book.snapshot.paths() if it.casefold() == path.casefold())
            return next((it for it in twins if _is_same(self.place.disk(it), location)), path)
        return path

    def _matters(self, location: Path) -> bool:
        path = self.path_of(location)
        return path is not None and (self.book.config.claims(path) or self._is_setting(path))

    def _is_setting(self, path: str) -> bool:
        config = self.book.config
        kind = config.kind_of(path)
        is_schema = any(it.schema == "/" + path for it in config.kinds.values())
        return bool(kind and kind.is_a("config")) or is_schema or is_watched(config.root, path)

    def _transfer(self, change: FileChange) -> None:
        source, target = _located(change.source), _located(change.path)
        if source == target:
            return
        sources = self._under(source)
        for location in sources:
            if self._matters(to := target / location.relative_to(source)) or self._matters(location):
                self.files[to] = self._read(location) or b""
        if not sources and self._matters(target):  # an earlier command of the line makes it
            self.files[target] = self._written(target, FileChange("put", change.path))
        if change.action == "move":
            self.files |= dict.fromkeys(sources)

    def _under(self, location: Path) -> list[Path]:
        """The file, or those in the folder that git or the guard would miss."""
        # Unlike those of `Path`, these tests do not fail on a name that is too long.
        if os.path.islink(location) or not os.path.isdir(location):
            return [location] if os.path.islink(location) or self._read(location) is not None else []
        if (path := self.path_of(location)) is None:
            return [it for it in location.rglob("*") if it.is_file()]
        inside = path and path + "/"
        if is_watched(self.book.config.root, inside + "commit-msg"):
            return [location / "commit-msg"]
        known = [self.place.disk(it) for it in self.book.snapshot.paths() if it.startswith(inside)]
        return [
            it
            for it in {*known, *self.files}
            if it.is_relative_to(location) and self.files.get(it, b"") is not None
        ]

    def _read(self, location: Path) -> bytes | None:
        if location in self.files:
            return self.files[location]
        return location.read_bytes() if os.path.isfile(location) else None

    def _written(self, location: Path, change: FileChange) -> bytes:
        path, old = self.path_of(location) or "", self._read(location) or b""
        if change.action in ("replace", "patch"):
            text = canonical(old).decode("utf-8", "surrogateescape")
            new = patched(text, change.parts) if change.action == "patch" else _replaced(text, change.parts)
            if new is None:  # some clients would guess at a place
                raise _Unclear(
                    f"The text to replace is not in {path} as you gave it, so the edit cannot be checked. "
                    "Read the file again, and quote it exactly."
                )
            return encode_like(_encoded(new), old)
        if change.text is not None:
            is_utf8 = encoding_of(old)[1] == "utf-8"
            kept = (old if is_utf8 else canonical(old)) if change.action == "append" else b""
            return kept + _encoded(change.text)
        if self._is_setting(path):
            raise _Unclear(
                f"{path} holds settings that guard the book, and what this command would make of it cannot "
                "be checked. Make the change with your tool for editing files."
            )
        return b"" if change.action == "put" and self.book.config.protects(path) else old


def _replaced(text: str, parts: Sequence[tuple[str, str, bool]]) -> str | None:
    for old, new, everywhere in parts:
        old, new = old.replace("\r\n", "\n"), new.replace("\r\n", "\n")
        if not old:
            text = new
            continue
        # Clients overlook the style of quotes. Turning them keeps every offset.
        among, sought = (text, old) if old in text else (text.translate(_QUOTES), old.translate(_QUOTES))
        starts = [match.start() for match in re.finditer(re.escape(sought), among)]
        if not starts:
            return None
        pieces, end = [], 0
        for start in starts if everywhere else starts[:1]:
            pieces += [text[end:start], new.replace(old, text[start : (end := start + len(old))], 1)]
        text = "".join(pieces) + text[end:]
    return text


def _encoded(text: str) -> bytes:
    try:
        return text.encode("utf-8", "surrogateescape")
    except UnicodeError:
        return text.encode("utf-8", "replace")


def _located(path: str) -> Path:
    """With symlinks followed up to its last name."""
    given = Path(path)
    return Path(os.path.normpath(Path(os.path.realpath(given.parent)) / given.name))


def _is_same(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:
        return False
