"""Working out what files would hold after a tool has run, and asking the guard."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from threadbook.base.text import canonical, encode_like, encoding_of
from threadbook.book.contents import Book
from threadbook.book.snapshot import to_text
from threadbook.extras.clients.calls import Change
from threadbook.extras.clients.patches import patched
from threadbook.extras.hooks.guard import why_denied
from threadbook.extras.hooks.protected_settings import is_watched
from threadbook.git.standing import standing_book
from threadbook.git.workspace import Place

_QUOTES = str.maketrans("‘’“”", "''\"\"")


class _Unclear(Exception):
    """What the file would hold cannot be told, and matters. The message is for the model."""


def why_changes_denied(folder: str, changes: Sequence[Change], agent: str | None) -> str | None:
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

    def apply(self, change: Change) -> None:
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

    def _transfer(self, change: Change) -> None:
        source, target = _located(change.source), _located(change.path)
        if source == target:
            return
        sources = self._under(source)
        for location in sources:
            if self._matters(to := target / location.relative_to(source)) or self._matters(location):
                self.files[to] = self._read(location) or b""
        if not sources and self._matters(target):  # an earlier command of the line makes it
            self.files[target] = self._written(target, Change("put", change.path))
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

    def _written(self, location: Path, change: Change) -> bytes:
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
