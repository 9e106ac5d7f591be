"""A book in one snapshot: its files, their kinds and their parsed content, with a cache for each file."""

import json
import posixpath
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

from threadbook.base.cache import digest
from threadbook.base.errors import ThreadbookError, Unreadable
from threadbook.base.markdown.document import parse
from threadbook.base.text import decode, to_bytes
from threadbook.book.config import Config
from threadbook.book.file_cache import RESULTS, FileCache, Row
from threadbook.book.kinds import Kind, Progress
from threadbook.book.outline import (
    EXTERNAL,
    Outline,
    Session,
    named_path,
    outline_of,
    pack_outline,
    sessions_in_order,
    unpack_outline,
)
from threadbook.book.records import Record, read_record
from threadbook.book.schemas import KindSchema
from threadbook.book.snapshot import File, Snapshot, files_at, follow_symlinks, join
from threadbook.scan.hits import Hit
from threadbook.scan.secrets import find_secrets

if TYPE_CHECKING:
    from jsonschema import ValidationError


MAX_RECORD_BYTES = 16 << 20

_KEPT_CHARACTERS = 4 << 20  # of the texts last read; a parsed record takes about ten times its text
_VALID_SHAPES = "valid-shapes"


class CachedFile(NamedTuple):
    """The cached row of one file."""

    findings: tuple[Any, ...] | None  # of the rules that check each file alone; None if they have not run
    outline: bytes
    # These repeat parts of the outline, for work on every record that would else have to unpack them all.
    filled: int  # a bit for each field of the outline that is not empty
    status: str
    linked: tuple[str, ...] | None  # the path that each link spells out; None if there is a wiki link
    title: str
    date: str


class Book:
    """The files of one snapshot, read under one config. Everything is computed on first use."""

    def __init__(self, snapshot: Snapshot, config: Config, file_cache: FileCache | None = None) -> None:
        self.snapshot = snapshot
        self.config = config
        self.file_cache = file_cache
        self.is_current = False  # true on disk and in the index, where the book may drop outdated cache rows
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
    def nearby_paths(self) -> Collection[str]:
        """The paths in and above the book's folders. The rest of a large repository is not listed."""
        return self.snapshot.paths(self.config.reaches)

    @cached_property
    def files(self) -> list[str]:
        """Every file of the book, sorted, including the READMEs and dotfiles that have no kind."""
        return list(self.stats)

    @cached_property
    def stats(self) -> dict[str, File]:
        """The type and the content id of each of the `files`."""
        return files_at(self.snapshot, sorted(self.config.claimed(self.nearby_paths)))

    def files_under(self, folder: str) -> list[str]:
        """Return the files in a folder, which is given with its final slash, and below it."""
        files = self.files
        return files[
            bisect_left(files, folder) : bisect_left(files, folder[:-1] + "0")
        ]  # 0 follows the slash

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        return self.config.kinds_of(self.files)

    @cached_property
    def records(self) -> dict[str, Kind]:
        """The kind of each file that is parsed as a Markdown record."""
        return {path: kind for path, kind in self.kinds.items() if kind.holds_record(path)}

    def paths_of(self, kind_name: str) -> list[str]:
        """Return the records of a kind, and of every kind that is `like` it."""
        groups = [paths for kind, paths in self._records_by_kind.items() if kind.is_a(kind_name)]
        return sorted(chain.from_iterable(groups))

    @cached_property
    def _records_by_kind(self) -> dict[Kind, list[str]]:
        groups = defaultdict(list)
        for path, kind in self.records.items():
            groups[kind].append(path)
        return groups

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
        return self.records_with("supersedes")

    def records_with(self, *fields: str) -> list[str]:
        """Return the records in whose outline one of these fields is not empty. This unpacks none."""
        rows, wanted = self.cached_rows, sum(1 << Outline._fields.index(field) for field in fields)
        found = [path for path, row in rows.items() if row[2] & wanted]  # index 2 is `CachedFile.filled`
        uncached = filter(self.records.__contains__, self.uncached_files)
        found += [path for path in uncached if any(getattr(self.outline(path), field) for field in fields)]
        return sorted(found)

    @cached_property
    def sessions(self) -> list[Session]:
        """The sessions in the log, oldest first."""
        return sessions_in_order([self.outline(path).sessions for path in self.paths_of("log")])

    def status(self, path: str) -> str:
        """Return a record's status as it is written."""
        row = self.cached_rows.get(path)
        status: str = row[3] if row else self.outline(path).status  # index 3 is `CachedFile.status`
        return status

    def title(self, path: str) -> str:
        """Return a record's title, which is empty if it has none."""
        row = self.cached_rows.get(path)
        title: str = row[5] if row else self.outline(path).title  # index 5 is `CachedFile.title`
        return title

    def past_title(self, path: str) -> str:
        """Like `title`, for an old version of a record of which nothing else is needed."""
        key, name = self._key(path), f"{RESULTS}titles-{self._table}"
        if not (self.file_cache and self._table and key) or key in self._rows:
            return self.outline(path).title
        table = self.file_cache.table(name)
        if key not in table:
            record = self._record_or_none(path)
            title = (record.title if record else None) or ""
            if not record or find_secrets(to_bytes(f"{path}\n{self.text(path)}")):
                return title
            self.file_cache.add(name, key, (title,))
        return str(table[key][0])

    def date(self, path: str) -> str:
        """Return the date in a record's Date field, or an empty string."""
        row = self.cached_rows.get(path)
        date: str = row[6] if row else self.outline(path).date  # index 6 is `CachedFile.date`
        return date

    def links_only_to_files(self, path: str) -> bool:
        """Return True if the cache shows that each link of the record is a URL or a file's exact path."""
        row = self.cached_rows.get(path)
        if not row or (linked := row[4]) is None:  # index 4 is `CachedFile.linked`
            return False
        return all(map(self.stats.__contains__, linked)) or all(map(self.snapshot.stat, linked))

    def progress(self, path: str) -> Progress:
        """Return whether a record's status says that it is active, paused or closed."""
        return self.kinds[path].progress(self.status(path))

    def schema(self, kind: Kind) -> KindSchema:
        if kind.name not in self._schemas:
            self._schemas[kind.name] = KindSchema(self.snapshot, kind)
        return self._schemas[kind.name]

    def schema_errors(
        self, record: Record, as_json: dict[str, Any]
    ) -> "tuple[list[ValidationError], list[ValidationError]]":
        """Return how a record breaks what its kind requires, and what the kind only expects."""
        schema = self.schema(record.kind)
        shape = schema.shape_of(as_json)
        cache, key = self.file_cache if shape else None, digest(self._table, shape)
        if cache and self._table and key in cache.table(_VALID_SHAPES):
            return [], []
        errors = schema.errors(as_json), schema.errors(as_json, advice=True)
        if cache and self._table and not any(errors):
            cache.add(_VALID_SHAPES, key, ())
        return errors

    def cached_row(self, path: str) -> Row | None:
        """Return the file's cached row, a plain tuple with the fields of `CachedFile`, if there is one."""
        key = self._key(path)
        return self._rows.get(key) if key else None

    @cached_property
    def cached_rows(self) -> dict[str, Row]:
        """The cached row of every file that had one when this was first used."""
        if not (self.file_cache and self._table):
            return {}
        keys = [blob + path for path, (_, blob) in self.stats.items()]
        if self.is_current:
            self.file_cache.keep(self._table, keys)
        unstored = {*self.file_cache.unstored}
        return {
            path: row
            for (path, (mode, blob)), row in zip(self.stats.items(), map(self._rows.get, keys), strict=True)
            if row and mode == "file" and blob not in unstored
        }

    @cached_property
    def uncached_files(self) -> list[str]:
        """The files that `cached_rows` lacks. Only these can hold a credential."""
        rows = self.cached_rows
        return [path for path in self.files if path not in rows]

    def credentials_in(self, path: str, text: str) -> list[Hit]:
        """Return the credentials in a text from this file. Nothing of a text that has one may be cached."""
        return [] if self.cached_row(path) else find_secrets(to_bytes(text))

    def reread_cache(self) -> None:
        """Let `cached_rows` and `uncached_files` see the rows that were added since."""
        for name in ("cached_rows", "uncached_files"):
            vars(self).pop(name, None)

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
        filled = sum(1 << index for index, value in enumerate(outline) if value)
        linked = _linked_paths(path, outline)
        row = CachedFile(
            findings, pack_outline(outline), filled, outline.status, linked, outline.title, outline.date
        )
        self.file_cache.add(self._table, key, tuple(row))

    def cached_result(self, purpose: str, path: str, compute: Callable[[], Row], part: str = "") -> Row:
        """Return plain data that depends only on one file and the config, from the cache if possible.

        `part` tells several results for one file and purpose apart.
        """
        key = self._key(path)
        if not (self.file_cache and key and key in self._rows):
            return compute()
        key += part
        name = f"{RESULTS}{purpose}-{self._table}"
        table = self.file_cache.table(name)
        if key not in table:
            if len(table) > 2 * len(self.files):  # most rows are outdated
                table.clear()
            self.file_cache.add(name, key, compute())
        return table[key]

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


def _linked_paths(source: str, outline: Outline) -> tuple[str, ...] | None:
    if any(link.wiki or link.target.startswith("/") for link in outline.links):
        return None
    local = (link for link in outline.links if link.target[:1] not in "#" and not EXTERNAL.match(link.target))
    return tuple({join(posixpath.dirname(source), named_path(link)) or "": None for link in local})


@contextmanager
def _naming_file(path: str) -> Iterator[None]:
    """Give an `Unreadable` error the path of its file."""
    try:
        yield
    except Unreadable as error:
        error.path = path
        raise
