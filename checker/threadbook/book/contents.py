"""A book in one snapshot: its files, their kinds and their parsed content, with a cache for each file."""

import json
import marshal
from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any, NamedTuple

from threadbook.base.cache import Cache, digest
from threadbook.base.errors import ThreadbookError, Unreadable
from threadbook.base.markdown.document import parse
from threadbook.base.text import decode, to_bytes
from threadbook.book.config import Config
from threadbook.book.kinds import Kind, Progress
from threadbook.book.outline import (
    Outline,
    Session,
    outline_of,
    pack_outline,
    sessions_in_order,
    unpack_outline,
)
from threadbook.book.records import Record, read_record
from threadbook.book.schemas import KindSchema
from threadbook.book.snapshot import Snapshot, follow_symlinks
from threadbook.scan.secrets import find_secrets

Row = tuple[Any, ...]

MAX_RECORD_BYTES = 16 << 20

_KEPT_CHARACTERS = 4 << 20  # of the texts last read; a parsed record takes about ten times its text


class FileCache:
    """Cached results for single files, in named tables. Only a file with no credential in it gets a row."""

    def __init__(self, cache: Cache, unstored: Container[str]) -> None:
        self.cache = cache
        self.unstored = (
            unstored  # blob ids of files on disk only, whose bytes a filter such as LFS may change
        )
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
        """Drop all rows but `keys`, once enough outdated ones have piled up."""
        table = self.table(name)
        if len(table) > len(keys) * 5 // 4 + 200:
            for key in table.keys() - keys:
                del table[key]

    def drop_rows(self, holds_secret: Callable[[bytes], object]) -> None:
        """Drop the rows that quote a secret. A file with an unlabelled copy of a password looks clean."""
        for name, table in self._tables.items():
            if holds_secret(marshal.dumps(table)):
                for key in [key for key, row in table.items() if holds_secret(marshal.dumps((key, row)))]:
                    del table[key]
                    self._changed.add(name)

    def save(self) -> None:
        while self._changed:
            name = self._changed.pop()
            self.cache.store(name, self._tables[name])


class CachedFile(NamedTuple):
    """The cached row of one file."""

    findings: tuple[Any, ...] | None  # of the rules that check each file alone; None if they have not run
    outline: bytes
    supersedes: bool


class Book:
    """The files of one snapshot, read under one config. Everything is computed on first use."""

    def __init__(self, snapshot: Snapshot, config: Config, file_cache: FileCache | None = None) -> None:
        self.snapshot = snapshot
        self.config = config
        self.file_cache = file_cache
        # The original of each conflict copy that is on disk, but left out of the snapshot.
        self.conflict_copies: dict[str, str] = {}
        self._texts: dict[str, str] = {}
        self._characters = 0
        self._records: dict[str, Record] = {}
        self._outlines: dict[str, Outline] = {}
        self._schemas: dict[str, KindSchema] = {}

    def at(self, snapshot: Snapshot) -> "Book":
        """Return the same book in another snapshot."""
        other = Book(snapshot, self.config, self.file_cache)
        other.conflict_copies = self.conflict_copies
        return other

    @cached_property
    def files(self) -> list[str]:
        """Every file of the book, sorted, including the READMEs and dotfiles that have no kind."""
        claimed = filter(self.config.claims, self.snapshot.paths())
        return sorted(filter(self.snapshot.stat, claimed))

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        kind_of = self.config.kind_of
        return {path: kind for path in self.files if (kind := kind_of(path))}

    @cached_property
    def records(self) -> dict[str, Kind]:
        """The kind of each file that is parsed as a Markdown record."""
        return {path: kind for path, kind in self.kinds.items() if kind.holds_record(path)}

    def paths_of(self, kind_name: str) -> list[str]:
        """Return the records of a kind, and of every kind that is `like` it."""
        wanted = {kind for kind in self.config.kinds.values() if kind.is_a(kind_name)}
        return [path for path, kind in self.records.items() if kind in wanted]

    def text(self, path: str) -> str:
        """Return the decoded text of a file. Raise `Unreadable` if it is too large, or is not text."""
        if path not in self._texts:
            with _naming_file(path):
                source = follow_symlinks(self.snapshot, path)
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
        """Return the parsed record. Raise `Unreadable` if it cannot be read."""
        if path not in self._records:
            kind = self.config.kind_of(path)
            assert kind
            with _naming_file(path):
                record = read_record(path, kind, parse(self.text(path)), self.schema(kind).vocabulary)
            self._records[path] = record
        return self._records[path]

    def readable(self, path: str) -> Record | None:
        """Return the parsed record, or None if it cannot be read."""
        try:
            return self.record(path)
        except Unreadable:
            return None

    def outline(self, path: str) -> Outline:
        """Return the outline of a record, from the cache if possible. Any other file has an empty one."""
        if path not in self._outlines:
            if row := self.cached_row(path):
                self._outlines[path] = unpack_outline(row[1])
            elif (record := self._record_or_none(path)) is None:
                self._outlines[path] = Outline()
            else:
                self._outlines[path] = outline_of(record)
                if self._table and not find_secrets(self.text(path).encode()):
                    self.cache_file(path, None)
        return self._outlines[path]

    @cached_property
    def superseding(self) -> list[str]:
        """The entries and drafts that have a `Supersedes` line."""
        # Index 2 is `CachedFile.supersedes`, which saves unpacking each outline.
        rows, paths = self.cached_rows, sorted({*self.paths_of("entry"), *self.paths_of("draft")})
        return [path for path in paths if (rows[path][2] if path in rows else self.outline(path).supersedes)]

    @cached_property
    def sessions(self) -> list[Session]:
        """The sessions in the log, oldest first."""
        return sessions_in_order([self.outline(path).sessions for path in self.paths_of("log")])

    def progress(self, path: str) -> Progress:
        """Return whether a record's status says that it is active, paused or closed."""
        return self.kinds[path].progress(self.outline(path).status)

    def schema(self, kind: Kind) -> KindSchema:
        if kind.name not in self._schemas:
            self._schemas[kind.name] = KindSchema(self.snapshot, kind)
        return self._schemas[kind.name]

    def cached_row(self, path: str) -> Row | None:
        """Return the file's cached row, a plain tuple with the fields of `CachedFile`, if there is one."""
        key = self._key(path)
        return self._rows.get(key) if key else None

    @cached_property
    def cached_rows(self) -> dict[str, Row]:
        """The cached row of every file that had one when this was first used."""
        keys = {path: key for path in self.files if (key := self._key(path))}
        if self.file_cache and self._table:
            self.file_cache.keep(self._table, set(keys.values()))
        rows = self._rows
        return {path: rows[key] for path, key in keys.items() if key in rows}

    def cache_file(self, path: str, findings: tuple[Any, ...] | None) -> None:
        """Cache the outline and the findings of a file that holds no credential.

        Nothing is cached if its name, or a finding that quotes the config, holds one.
        """
        key = self._key(path)
        if not (self.file_cache and self._table and key) or find_secrets(to_bytes(f"{path}\n{findings}")):
            return
        if path not in self._outlines:
            record = self._record_or_none(path)
            self._outlines[path] = outline_of(record) if record else Outline()
        outline = self._outlines[path]
        row = CachedFile(findings, pack_outline(outline), bool(outline.supersedes))
        self.file_cache.add(self._table, key, tuple(row))

    def _key(self, path: str) -> str | None:
        file = self.snapshot.stat(path)
        is_stored = (
            self.file_cache and file and file.mode == "file" and file.blob not in self.file_cache.unstored
        )
        return file.blob + path if file and is_stored else None

    def _record_or_none(self, path: str) -> Record | None:
        kind = self.config.kind_of(path) if self.snapshot.stat(path) else None
        return self.readable(path) if kind and kind.holds_record(path) else None

    @cached_property
    def _rows(self) -> dict[str, Row]:
        return self.file_cache.table(self._table) if self.file_cache and self._table else {}

    @cached_property
    def _table(self) -> str | None:
        """The name of the cache table: a hash of the settings and schemas that files are read under."""
        if self.file_cache is None or not self.file_cache.cache.is_on:
            return None
        with_own_schema = [kind for kind in self.config.kinds.values() if (kind.schema or "").startswith("/")]
        try:
            schemas = [self.schema(kind).documents for kind in with_own_schema]
        except ThreadbookError:
            return None
        return "files-" + digest(
            self.config.root, self.config.sources, json.dumps([self.config.settings, schemas])
        )


@contextmanager
def _naming_file(path: str) -> Iterator[None]:
    """Give an `Unreadable` error the path of its file."""
    try:
        yield
    except Unreadable as error:
        error.path = path
        raise
