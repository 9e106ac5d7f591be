"""Working out in memory what a tool's changes would make of the files, so that the guard can check them."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from threadbook.base.text import canonical, encode_like, encoding_of, to_text
from threadbook.book.contents import Book
from threadbook.extras.clients.patches import apply_hunks
from threadbook.extras.clients.tool_calls import FileChange
from threadbook.extras.hooks.protected_settings import controls_checks
from threadbook.extras.hooks.writes import why_denied
from threadbook.git.workspace import Workspace, working_book_or_committed_config
from threadbook.ledger.statuses import needs_acceptance

_QUOTES = str.maketrans("‘’“”", "''\"\"")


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
            destination = target / location.relative_to(source)
            if self._is_guarded(destination) or self._is_guarded(location):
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
