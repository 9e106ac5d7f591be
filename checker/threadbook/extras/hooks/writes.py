"""The write guard: work out what a tool would write, and decide whether an agent may write it."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from threadbook.base.errors import ThreadbookError
from threadbook.base.text import canonical, encode_like, encoding_of, to_text
from threadbook.base.wording import abbreviated_list
from threadbook.book.config import Config, load_config
from threadbook.book.contents import Book
from threadbook.book.line_diff import RequiredText, lines_of
from threadbook.book.snapshot import Overlay, follow_symlinks
from threadbook.book.versions import is_earlier_version, is_revisable
from threadbook.checks.context import RuleContext
from threadbook.checks.engine import check_edit, open_context
from threadbook.checks.rules.policy import loosenings
from threadbook.commands.write.transaction import Files, needs_approval
from threadbook.extras.clients.patches import apply_hunks
from threadbook.extras.clients.tool_calls import FileChange
from threadbook.extras.hooks.protected_settings import controls_checks, disabled_checks
from threadbook.git import setup
from threadbook.git.timeline import Scope, Timeline
from threadbook.git.workspace import Workspace, working_book_or_committed_config
from threadbook.ledger.statuses import changes_for_a_person, needs_acceptance
from threadbook.scan.mask import mask

_ASK_A_PERSON = "That is for a person to decide: tell the user what you would change and why, and go on."

_MAX_REASONS = 3
_WRITE_A_DRAFT = (
    "Only a person revises a published text in place. Start a draft with "
    "`threadbook new KIND TITLE --supersedes ENTRY`, and make the change there."
)

_QUOTES = str.maketrans("‘’“”", "''\"\"")


def why_denied(
    workspace: Workspace, files: Files, agent: str | None = None, book: Book | None = None
) -> str | None:
    """Return why an agent must not make this write and what to do instead, or None if it may.

    `files` has the whole new content for each path from the top of the repository, and None deletes one.
    Only errors that the write adds count, so a book that has errors can still be fixed. `book` is the
    working tree, if the caller has it open.
    """
    if disabled := next(disabled_checks(workspace, files), None):
        return f"{disabled} {_ASK_A_PERSON}"
    before = book or working_book_or_committed_config(workspace)
    if workspace.repository:
        untracked = [path for path in files if not before.snapshot.stat(path)]
        ignored = setup.ignored(workspace.repository, untracked) if untracked else set()
        files = {path: data for path, data in files.items() if path not in ignored}
    if not files:
        return None
    write = _ProposedWrite(workspace, before, files, agent)
    for check in (
        _check_owner,
        _check_settings,
        _check_revisions,
        _check_append_only,
        _check_frozen,
        _check_secrets,
        _check_sizes,
        _check_statuses,
    ):
        if reasons := list(dict.fromkeys(check(write))):
            return mask("\n".join(reasons[:_MAX_REASONS]), personal=False)
    if needs_approval(workspace, before.config):
        from threadbook.extras.inbox.edits import propose_instead  # most books never load the inbox

        return propose_instead(workspace, before.config, files, agent or "an agent")
    return None


@dataclass
class _ProposedWrite:
    """The files that an agent would write, and the book before and after. Each check below takes one."""

    workspace: Workspace
    before: Book
    files: Files
    agent: str | None

    @property
    def config(self) -> Config:
        return self.before.config

    @cached_property
    def after(self) -> Book:
        return Book(Overlay(self.before.snapshot, self.files), self.config)


def _check_owner(write: _ProposedWrite) -> Iterator[str]:
    config, name = write.config, (write.agent or "").casefold()
    for path in write.files if name in config.owners else ():
        if (kind := config.kind_of(path)) and not kind.is_a("log") and not config.owns(name, path):
            owned = abbreviated_list(list(config.owners[name])) or "nothing"
            yield (
                f"{path} is not {write.agent}'s to write: `owners` gives this agent {owned}. "
                "Leave the change to the file's owner, and describe it in your answer or in the session log."
            )


def _check_settings(write: _ProposedWrite) -> Iterator[str]:
    config, snapshot = write.config, write.after.snapshot
    if config.path in write.files and write.files[config.path] is None:
        yield f"Without {config.path} the book loses its settings. {_ASK_A_PERSON}"
    try:
        is_touched = any(path in config.sources or path == config.path for path in write.files)
        has_deleted = None in write.files.values()
        new = load_config(snapshot, config.root) if is_touched or has_deleted else config
        for path, _, message in loosenings(write.before, Book(snapshot, new)):
            yield f"This would weaken {path}: {message}. {_ASK_A_PERSON}"
    except ThreadbookError as error:
        if any(error.message.startswith(path) for path in write.files) or is_touched:
            yield f"This would break the book's settings: {error.message}. {error.hint}"


def _check_revisions(write: _ProposedWrite) -> Iterator[str]:
    """Deny revising a published text in place.

    The checker accepts such an edit if the earlier version is kept, so an agent may write neither of the
    two files.
    """
    workspace, config, before = write.workspace, write.config, write.before.snapshot
    for path, data in write.files.items():
        if data is None or not (is_earlier_version(config, path) or is_revisable(config, path)):
            continue
        if is_earlier_version(config, path):
            if not before.stat(path):
                yield f"{path} would be the earlier version of a published text. {_WRITE_A_DRAFT}"
            continue
        timeline = Timeline(workspace.objects, write.before, Scope()) if workspace.objects else None
        protected = timeline.revision(timeline.protected) if timeline and timeline.protected else None
        if protected and protected.stat(path) and config.severity("history-rewritten", "error") == "error":
            texts = (lines_of(snapshot.read(path)) for snapshot in (protected, before) if snapshot.stat(path))
            if not any(RequiredText(text).is_in(lines_of(data), redacted=True) for text in texts):
                yield f"{path} is append-only, and this would change its committed text. {_WRITE_A_DRAFT}"


def _check_append_only(write: _ProposedWrite) -> Iterator[str]:
    workspace, repository = write.workspace, write.workspace.repository
    if not (repository and repository.head):
        return
    committed = workspace.book_at("HEAD").config if write.config.sources else write.config
    if not any(config.protects(path) for config in (write.config, committed) for path in write.files):
        return

    after = open_context(workspace, Scope(base=repository.head), write.after)
    rules = ("history-rewritten", "history-removed")
    for finding in check_edit(after, write.before, rules=rules, paths=write.files).errors:
        kind = write.config.kind_of(finding.path or "")
        instead = "Leave the committed text as it is, and add a correction at the end of the file."
        if finding.rule == "history-removed":
            instead = "Leave it in place. `git mv` can give the file another name in its folder."
        if kind and kind.is_a("entry"):
            instead += " For a new version, write a new entry with a `Supersedes:` link to this one."
        effect = "remove it" if finding.rule == "history-removed" else "change its committed text"
        yield f"{finding.path} is append-only, and this would {effect}. {instead}"


def _check_frozen(write: _ProposedWrite) -> Iterator[str]:
    repository = write.workspace.repository
    kinds = filter(None, map(write.config.kind_of, write.files))
    if not (repository and repository.head and any(kind.frozen_sections for kind in kinds)):
        return
    after = open_context(write.workspace, Scope(base=repository.head), write.after)
    for finding in check_edit(after, write.before, rules=("history-frozen",), paths=write.files).errors:
        yield (
            f"{finding.path} has text that can only be added to, and this write would fail the check: "
            f"{finding.message}. Keep each of its sentences, and add the correction after them or start a "
            "new record."
        )


def _check_secrets(write: _ProposedWrite) -> Iterator[str]:
    for finding in check_edit(
        RuleContext(write.after, only=write.files), write.before, rules=("secret",), paths=write.files
    ).errors:
        yield (
            f"Line {finding.line} of {finding.path} would hold a secret ({finding.message}), and history "
            "keeps it forever. Leave the value out, and say where it is kept instead."
        )


def _check_sizes(write: _ProposedWrite) -> Iterator[str]:
    def size(book: Book, path: str) -> int:
        return len(canonical(book.snapshot.read(path))) if book.snapshot.stat(path) else 0

    grown = {path for path in write.files if size(write.after, path) > size(write.before, path)}
    errors = check_edit(RuleContext(write.after), rules=("size",)).errors if grown else ()
    added = check_edit(RuleContext(write.after), write.before, rules=("size",)).errors if errors else ()
    for finding in errors:
        if finding in added or follow_symlinks(write.after.snapshot, finding.path or "") in grown:
            yield f"{finding.path} would pass its size limit: {finding.message}. {finding.hint}"


def _check_statuses(write: _ProposedWrite) -> Iterator[str]:
    changes = list(changes_for_a_person(write.before, write.after, write.files))
    # Under `authority: human`, the write becomes a proposal instead.
    for path, effect in changes if changes and not needs_approval(write.workspace, write.config) else ():
        yield (
            f"{path}: this would {effect}, and only a person may do that. Give what you propose "
            "`Status: proposed`, and tell the user the `threadbook mark` command that would decide it."
        )


class _Unpredictable(Exception):
    """The result of a change to a guarded file cannot be predicted. The message is for the model."""


def why_changes_denied(folder: str, changes: Sequence[FileChange], agent: str | None) -> str | None:
    """Apply changes with absolute paths in memory, and check the result against the book in `folder`."""
    with Workspace(Path(folder)) as workspace:
        simulation = _Simulation(workspace, working_book_or_committed_config(workspace))
        try:
            for change in changes:
                simulation.apply(change)
        except _Unpredictable as unclear:
            return str(unclear)
        files = {
            path: data
            for location, data in simulation.files.items()
            if (path := simulation.path_of(location))
        }
        return why_denied(workspace, files, agent, simulation.book)


@dataclass
class _Simulation:
    """The content that files would have after some changes, by their locations on disk."""

    workspace: Workspace
    book: Book
    files: dict[Path, bytes | None] = field(default_factory=dict)

    def apply(self, change: FileChange) -> None:
        if change.action == "delete":
            self.files |= dict.fromkeys(self._files_at(_resolve_parent(change.path)))
        elif change.action in ("copy", "move"):
            self._copy_or_move(change)
        elif change.action in ("replace", "edit") and os.path.isdir(change.path):
            for file in filter(self._is_guarded, self._files_at(Path(os.path.realpath(change.path)))):
                with suppress(_Unpredictable):  # this file does not have the text
                    self.files[file] = self._new_content(file, change)
        elif self._is_guarded(location := Path(os.path.realpath(change.path))):
            self.files[location] = self._new_content(location, change)

    def path_of(self, location: Path) -> str | None:
        """Return a file's path as git spells it, since some disks ignore letter case. None if outside."""
        top = self.workspace.top
        parts, depth = location.parts, len(top.parts)
        if not location.is_relative_to(top) and not _is_same_file(Path(*parts[:depth]), top):
            return None
        path = "/".join(to_text(os.fsencode(part)) for part in parts[depth:])
        if self.book.snapshot.stat(path) is None and os.path.isfile(location):
            twins = (known for known in self.book.snapshot.paths() if known.casefold() == path.casefold())
            return next((twin for twin in twins if _is_same_file(self.workspace.disk(twin), location)), path)
        return path

    def _is_guarded(self, location: Path) -> bool:
        path = self.path_of(location)
        return path is not None and (self.book.config.claims(path) or self._is_setting(path))

    def _is_setting(self, path: str) -> bool:
        config = self.book.config
        kind = config.kind_of(path)
        is_schema = any(other.schema == "/" + path for other in config.kinds.values())
        return bool(kind and kind.is_a("config")) or is_schema or controls_checks(config.root, path)

    def _may_decide(self, path: str) -> bool:
        """Return whether writing unknown text to a path could put an entry in force."""
        kind = self.book.config.kind_of(path)
        if not (kind and kind.is_a("entry") and kind.holds_record(path)):
            return False
        if self.book.snapshot.stat(path):
            return kind.force(self.book.status(path)) != "in force"
        return needs_acceptance(kind)

    def _copy_or_move(self, change: FileChange) -> None:
        source, target = _resolve_parent(change.source), _resolve_parent(change.path)
        if source == target:
            return
        sources = self._files_at(source)
        for location in sources:
            if self._is_guarded(destination := target / location.relative_to(source)) or self._is_guarded(
                location
            ):
                self.files[destination] = self._read(location) or b""
        if not sources and self._is_guarded(target):  # an earlier command on the same line creates it
            self.files[target] = self._new_content(target, FileChange("put", change.path))
        if change.action == "move":
            self.files |= dict.fromkeys(sources)

    def _files_at(self, location: Path) -> list[Path]:
        """Return the file itself or, for a folder, the files in it that git or the guard knows of."""
        # Unlike the methods of `Path`, these functions do not raise for a name that is too long.
        if os.path.islink(location) or not os.path.isdir(location):
            return [location] if os.path.islink(location) or self._read(location) is not None else []
        if (path := self.path_of(location)) is None:
            return [file for file in location.rglob("*") if file.is_file()]
        inside = path and path + "/"
        if controls_checks(self.book.config.root, inside + "commit-msg"):
            return [location / "commit-msg"]  # a folder of git hooks, which no snapshot lists
        known = [
            self.workspace.disk(known_path)
            for known_path in self.book.snapshot.paths()
            if known_path.startswith(inside)
        ]
        return [
            file
            for file in {*known, *self.files}
            if file.is_relative_to(location) and self.files.get(file, b"") is not None
        ]

    def _read(self, location: Path) -> bytes | None:
        if location in self.files:
            return self.files[location]
        return location.read_bytes() if os.path.isfile(location) else None

    def _new_content(self, location: Path, change: FileChange) -> bytes:
        path, old = self.path_of(location) or "", self._read(location) or b""
        if change.action in ("replace", "patch", "edit"):
            new = _edited(canonical(old).decode("utf-8", "surrogateescape"), change)
            if new is None:  # some clients would apply it to the closest match
                raise _Unpredictable(
                    f"The text to replace is not in {path} as you gave it, so the edit cannot be checked. "
                    "Read the file again, and quote it exactly."
                )
            return encode_like(_encode(new), old)
        if change.text is not None:
            is_utf8 = encoding_of(old)[1] == "utf-8"
            kept = (old if is_utf8 else canonical(old)) if change.action == "append" else b""
            return kept + _encode(change.text)
        if self._is_setting(path):
            raise _Unpredictable(
                f"{path} holds settings that guard the book, and what this command would make of it cannot "
                "be checked. Make the change with your tool for editing files."
            )
        if self._may_decide(path):
            raise _Unpredictable(
                f"What this command would make of {path} cannot be checked, and only a person may put it in "
                "force. Make the change with your tool for editing files."
            )
        # The new content is unknown. Assume that an overwrite loses append-only text, and harms nothing else.
        return b"" if change.action == "put" and self.book.config.protects(path) else old


def _edited(text: str, change: FileChange) -> str | None:
    """Return a text after a change to a part of it, or None if that part is not there."""
    if change.action == "edit":
        edited: str | None = change.parts[0](text)
        return edited
    return (apply_hunks if change.action == "patch" else _apply_replacements)(text, change.parts)


def _apply_replacements(text: str, parts: Sequence[tuple[str, str, bool]]) -> str | None:
    """Apply the edits of a replacing tool in order. Return None if one of the old texts is not there."""
    for old, new, everywhere in parts:
        old, new = old.replace("\r\n", "\n"), new.replace("\r\n", "\n")
        if not old:
            text = new
            continue
        # Clients treat curly and straight quotes alike. Straightening them changes no offset.
        haystack, needle = (text, old) if old in text else (text.translate(_QUOTES), old.translate(_QUOTES))
        starts = [match.start() for match in re.finditer(re.escape(needle), haystack)]
        if not starts:
            return None
        pieces, end = [], 0
        for start in starts if everywhere else starts[:1]:
            pieces.append(text[end:start])
            end = start + len(old)
            # If the new text repeats the old, keep the quotes that the file really has.
            pieces.append(new.replace(old, text[start:end], 1))
        text = "".join(pieces) + text[end:]
    return text


def _encode(text: str) -> bytes:
    try:
        return text.encode("utf-8", "surrogateescape")
    except UnicodeError:
        return text.encode("utf-8", "replace")


def _resolve_parent(path: str) -> Path:
    """Resolve the symlinks in a path's folders, but not one that the path itself names."""
    original = Path(path)
    return Path(os.path.normpath(Path(os.path.realpath(original.parent)) / original.name))


def _is_same_file(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other)
    except OSError:
        return False
