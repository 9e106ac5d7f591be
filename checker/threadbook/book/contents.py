"""A book in one snapshot: its files, their kinds, and what each says."""

import json
import marshal
from collections.abc import Callable, Container
from functools import cached_property
from typing import Any, NamedTuple

from threadbook.base.cache import Cache, digest
from threadbook.base.errors import ThreadbookError, Unreadable
from threadbook.base.markdown.document import parse
from threadbook.base.text import decode, to_bytes
from threadbook.book.config import Config
from threadbook.book.kinds import Kind, Progress
from threadbook.book.outline import Outline, Session, in_order, outline_of, packed, plain_targets, unpacked
from threadbook.book.records import Record, read_record
from threadbook.book.schemas import KindSchema
from threadbook.book.snapshot import Snapshot, follow
from threadbook.scan.secrets import find_secrets

Row = tuple[Any, ...]

MAX_RECORD_BYTES = 16 << 20

_KEPT_CHARACTERS = 4 << 20  # of the texts last read; a parsed record takes about ten times its text


class Memory:
    """Rows are keyed by blob id and path. Only a file with no credential in it ever gets one."""

    def __init__(self, cache: Cache, unstored: Container[str]) -> None:
        self.cache = cache
        self.unstored = unstored  # on disk only, where a filter such as LFS may stand between id and bytes
        self._tables: dict[str, dict[str, Row]] = {}
        self._changed: set[str] = set()

    def table(self, name: str) -> dict[str, Row]:
        if name not in self._tables:
            loaded = self.cache.load(name)
            self._tables[name] = loaded if isinstance(loaded, dict) else {}
        return self._tables[name]

    def add(self, name: str, key: str, row: Row) -> None:
        self.table(name)[key] = row
        self._changed.add(name)

    def keep(self, name: str, keys: set[str]) -> None:
        """Once old versions outnumber these, they go."""
        table = self.table(name)
        if len(table) > len(keys) * 5 // 4 + 200:
            for key in table.keys() - keys:
                del table[key]

    def drop_rows(self, holds_secret: Callable[[bytes], object]) -> None:
        """A file with only a bare copy of a password looks clean, and its row may quote the copy."""
        for name, table in self._tables.items():
            if holds_secret(marshal.dumps(table)):
                for key in [key for key, row in table.items() if holds_secret(marshal.dumps((key, row)))]:
                    del table[key]
                    self._changed.add(name)

    def save(self) -> None:
        while self._changed:
            name = self._changed.pop()
            self.cache.store(name, self._tables[name])


class Known(NamedTuple):
    """What is remembered of a file."""

    findings: tuple[Any, ...] | None  # of the rules that judge each file alone; None if they have not run
    outline: bytes
    targets: tuple[str, ...] | None  # the paths that its links spell out; None if any needs a search
    supersedes: bool


class Book:
    def __init__(self, snapshot: Snapshot, config: Config, memory: Memory | None = None) -> None:
        self.snapshot = snapshot
        self.config = config
        self.memory = memory
        self.conflict_copies: dict[
            str, str
        ] = {}  # on disk, but left out of the snapshot; with their originals
        self._texts: dict[str, str] = {}
        self._characters = 0
        self._records: dict[str, Record] = {}
        self._outlines: dict[str, Outline] = {}
        self._schemas: dict[str, KindSchema] = {}

    def at(self, snapshot: Snapshot) -> "Book":
        """The same book in another snapshot."""
        other = Book(snapshot, self.config, self.memory)
        other.conflict_copies = self.conflict_copies
        return other

    @cached_property
    def files(self) -> list[str]:
        """Every file of the book in order, with the READMEs and dotfiles that have no kind."""
        claimed = filter(self.config.claims, self.snapshot.paths())
        return sorted(filter(self.snapshot.stat, claimed))

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        kind_of = self.config.kind_of
        return {path: kind for path in self.files if (kind := kind_of(path))}

    @cached_property
    def records(self) -> dict[str, Kind]:
        return {path: kind for path, kind in self.kinds.items() if kind.holds_record(path)}

    def paths_of(self, kind_name: str) -> list[str]:
        """The records of a kind, and of every kind that is like it."""
        wanted = {kind for kind in self.config.kinds.values() if kind.is_a(kind_name)}
        return [path for path, kind in self.records.items() if kind in wanted]

    def text(self, path: str) -> str:
        """Raises `Unreadable`."""
        if path not in self._texts:
            source = follow(self.snapshot, path)
            if (size := self.snapshot.size(source)) > MAX_RECORD_BYTES:
                message = f"it has {size:,} bytes, and a record may have {MAX_RECORD_BYTES:,}"
                raise Unreadable(message, "Split it, or keep it in raw/, which has no such limit.")
            text = decode(self.snapshot.read(source))
            if self._characters > _KEPT_CHARACTERS:
                self._texts, self._records, self._characters = {}, {}, 0
            self._texts[path] = text
            self._characters += len(text)
        return self._texts[path]

    def record(self, path: str) -> Record:
        """Raises `Unreadable`."""
        if path not in self._records:
            kind = self.config.kind_of(path)
            assert kind
            record = read_record(path, kind, parse(self.text(path)), self.schema(kind).vocabulary)
            self._records[path] = record
        return self._records[path]

    def readable(self, path: str) -> Record | None:
        try:
            return self.record(path)
        except Unreadable:
            return None

    def outline(self, path: str) -> Outline:
        """Empty for a file that is no record, or cannot be read."""
        if path not in self._outlines:
            if row := self.recall(path):
                self._outlines[path] = unpacked(row[1])
            elif (record := self._if_record(path)) is None:
                self._outlines[path] = Outline()
            else:
                self._outlines[path] = outline_of(record)
                if self._table and not find_secrets(self.text(path).encode()):
                    self.remember(path, None)
        return self._outlines[path]

    @cached_property
    def superseding(self) -> list[str]:
        """The entries and drafts that have a `Supersedes` line."""
        rows, paths = self.recalled, sorted({*self.paths_of("entry"), *self.paths_of("draft")})
        return [path for path in paths if (rows[path][3] if path in rows else self.outline(path).supersedes)]

    @cached_property
    def sessions(self) -> list[Session]:
        """Those that the log holds, oldest first."""
        return in_order([self.outline(path).sessions for path in self.paths_of("log")])

    def progress(self, path: str) -> Progress:
        return self.kinds[path].progress(self.outline(path).status)

    def schema(self, kind: Kind) -> KindSchema:
        if kind.name not in self._schemas:
            self._schemas[kind.name] = KindSchema(self.snapshot, kind)
        return self._schemas[kind.name]

    def recall(self, path: str) -> Row | None:
        """The fields of `Known`, if an earlier run left them."""
        key = self._key(path)
        return self._rows.get(key) if key else None

    @cached_property
    def recalled(self) -> dict[str, Row]:
        """The same for every file at once, as things stood when first asked."""
        keys = {path: key for path in self.files if (key := self._key(path))}
        if self.memory and self._table:
            self.memory.keep(self._table, set(keys.values()))
        rows = self._rows
        return {path: rows[key] for path, key in keys.items() if key in rows}

    def remember(self, path: str, findings: tuple[Any, ...] | None) -> None:
        """For a file that holds no credential. Its name, or a finding that quotes the config, still may."""
        key = self._key(path)
        if not (self.memory and self._table and key) or find_secrets(to_bytes(f"{path}\n{findings}")):
            return
        if path not in self._outlines:
            record = self._if_record(path)
            self._outlines[path] = outline_of(record) if record else Outline()
        outline = self._outlines[path]
        known = Known(findings, packed(outline), plain_targets(path, outline), bool(outline.supersedes))
        self.memory.add(self._table, key, tuple(known))

    def _key(self, path: str) -> str | None:
        file = self.snapshot.stat(path)
        is_stored = self.memory and file and file.mode == "file" and file.blob not in self.memory.unstored
        return file.blob + path if file and is_stored else None

    def _if_record(self, path: str) -> Record | None:
        kind = self.config.kind_of(path) if self.snapshot.stat(path) else None
        return self.readable(path) if kind and kind.holds_record(path) else None

    @cached_property
    def _rows(self) -> dict[str, Row]:
        return self.memory.table(self._table) if self.memory and self._table else {}

    @cached_property
    def _table(self) -> str | None:
        """A name for all that decides what a file means: the settings, and the book's own schemas."""
        if self.memory is None or not self.memory.cache.is_on:
            return None
        own = [kind for kind in self.config.kinds.values() if (kind.schema or "").startswith("/")]
        try:
            schemas = [self.schema(kind).documents for kind in own]
        except ThreadbookError:
            return None
        return "files-" + digest(
            self.config.root, self.config.sources, json.dumps([self.config.settings, schemas])
        )
