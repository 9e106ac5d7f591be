"""The search index: one SQLite file for each book, and how it is brought up to date."""

import hashlib
import json
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from threadbook.base import progress
from threadbook.base.cache import code_version, digest
from threadbook.base.errors import ThreadbookError, Unreadable
from threadbook.base.markdown.document import parse, parse_body
from threadbook.base.text import canonical, is_binary
from threadbook.book.contents import MAX_RECORD_BYTES, Book
from threadbook.book.dates import find_date
from threadbook.book.links import Links, stem
from threadbook.book.outline import Outline, field_items, outline_of
from threadbook.book.records import Vocabulary, read_record
from threadbook.book.snapshot import follow_symlinks
from threadbook.book.versions import is_earlier_version
from threadbook.extras.search.query import normalize_for_index, tag_key
from threadbook.extras.search.units import Unit, tags_in, units_of
from threadbook.git.scratch import find_scratch
from threadbook.git.workspace import Workspace
from threadbook.ledger.chains import Chains
from threadbook.scan.hits import Hit
from threadbook.scan.mask import known_secrets, replace_hits, secrets_and_copies

_FTS_OPTIONS = "content='', tokenize=\"porter unicode61 remove_diacritics 2 categories 'L* N* M*'\""
_TABLES = f"""
CREATE TABLE metadata (name TEXT PRIMARY KEY, value TEXT);
CREATE TABLE files (id INTEGER PRIMARY KEY, key TEXT UNIQUE, path TEXT, stamp TEXT, kinds TEXT, tags TEXT,
  scratch INTEGER, not_in_force TEXT);
-- `instead` is 1 where the source is in force instead of the target.
CREATE TABLE links (source INTEGER, target INTEGER, instead INTEGER);
CREATE INDEX links_from ON links (source);
CREATE INDEX links_to ON links (target);
-- A unit is what one result represents: a file, or one session of the log.
CREATE TABLE units (id INTEGER PRIMARY KEY, file INTEGER, digest TEXT, title TEXT, names TEXT, date TEXT);
CREATE INDEX units_of ON units (file);
-- `knows` is 1 or 0 for a fact under Knows or Doesn't Know.
CREATE TABLE passages (id INTEGER PRIMARY KEY, unit INTEGER, line INTEGER, text TEXT,
  knows INTEGER, key INTEGER);
CREATE INDEX passages_of ON passages (unit);
CREATE INDEX passages_by_key ON passages (key);
CREATE VIRTUAL TABLE unit_words USING fts5(names, body, {_FTS_OPTIONS});
CREATE VIRTUAL TABLE passage_words USING fts5(body, {_FTS_OPTIONS});
CREATE VIRTUAL TABLE fact_words USING fts5(body, {_FTS_OPTIONS});
"""

_TEXT_SUFFIXES = (".md", ".markdown", ".txt")


@contextmanager
def open_index(path: Path | None) -> Iterator[sqlite3.Connection]:
    """Open the index at `path`, or in memory. An index written by another version is emptied first."""
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path or ":memory:", timeout=600, isolation_level=None)) as index:
        index.execute("PRAGMA secure_delete = ON")  # what was redacted in a file must not linger here
        if not _is_current(index):
            with write_transaction(index):
                if not _is_current(index):
                    _recreate_tables(index)
        yield index


@contextmanager
def write_transaction(index: sqlite3.Connection) -> Iterator[None]:
    """Hold the index's write lock. Commit at the end, or roll back on an error."""
    index.execute("BEGIN IMMEDIATE")
    try:
        yield
    except BaseException:
        with suppress(sqlite3.Error):
            index.execute("ROLLBACK")
        raise
    index.execute("COMMIT")


def get_metadata(index: sqlite3.Connection, name: str) -> str | None:
    """Return a value from the index's metadata, or None."""
    row = index.execute("SELECT value FROM metadata WHERE name = ?", [name]).fetchone()
    return row[0] if row else None


def _set_metadata(index: sqlite3.Connection, name: str, value: str | None) -> None:
    index.execute("INSERT OR REPLACE INTO metadata VALUES (?, ?)", [name, value])


def _is_current(index: sqlite3.Connection) -> bool:
    """Return whether this version of the code wrote the index."""
    has_metadata = index.execute("SELECT 1 FROM sqlite_master WHERE name = 'metadata'").fetchone()
    return bool(has_metadata) and get_metadata(index, "code") == code_version().decode()


def _recreate_tables(index: sqlite3.Connection) -> None:
    tables = "SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY sql NOT LIKE 'CREATE VIRTUAL%'"
    for (name,) in index.execute(tables).fetchall():
        index.execute(f'DROP TABLE IF EXISTS "{name}"')
    try:
        for statement in _TABLES.split(";\n"):
            index.execute(statement)
    except sqlite3.OperationalError as error:
        if "fts5" not in str(error):
            raise
        hint = "Use a Python from python.org, uv or your system's packages, which all have it."
        raise ThreadbookError("this Python's SQLite has no full-text search (FTS5)", hint) from None
    _set_metadata(index, "code", code_version().decode())


class _SourceFile(NamedTuple):
    """A file to index. Its `stamp` changes whenever its content does."""

    path: str
    stamp: str
    size: Callable[[], int]
    read: Callable[[], bytes]
    scratch: bool


def update(index: sqlite3.Connection, workspace: Workspace, *, scratch: bool) -> int:
    """Bring the index up to date with the book, and return how many files were read.

    Without `scratch`, whatever the index holds of scratch/ is left as it is.
    """
    book = workspace.working_book()
    # A new password may also appear, unlabelled, in files that did not change.
    secrets = sorted(found[:8] for found in known_secrets().values.digests)
    settings = digest(book.config.root, book.config.settings, secrets)
    sources = {
        digest(source.path, source.scratch): source
        for source in (*_book_files(book), *(_scratch_files(workspace, book) if scratch else ()))
    }
    same_settings = get_metadata(index, "settings") == settings
    if not same_settings:
        index.execute("UPDATE files SET stamp = NULL WHERE scratch")
    indexed_files = {
        key: (file, stamp)
        for file, key, stamp in index.execute(
            "SELECT id, key, stamp FROM files WHERE ? OR NOT scratch", [scratch]
        )
    }
    removed = [indexed_files[key][0] for key in indexed_files.keys() - sources.keys()]
    changed = {
        key: source
        for key, source in sources.items()
        if not same_settings or indexed_files.get(key, (0, None))[1] != source.stamp
    }
    for file in removed:
        _set_units(index, file, [])
        index.execute("DELETE FROM files WHERE id = ?", [file])
    if workspace.objects:
        workspace.objects.prefetch([source.stamp for source in changed.values() if not source.scratch])
    markers = _marker_counts(index) if changed else []
    for key, source in progress.counted("Indexing files", changed.items()):
        _index_file(index, book, key, source)
    if changed and indexed_files and (not same_settings or _marker_counts(index) != markers):
        # FTS5 keeps the words of deleted rows until it merges its segments, and these may be secret.
        for table in ("unit_words", "passage_words", "fact_words"):
            index.execute(f"INSERT INTO {table} ({table}) VALUES ('optimize')")
    if removed or any(not source.scratch for source in changed.values()):
        _rebuild_links(index, book)
    if not same_settings:
        _set_metadata(index, "settings", settings)
    if (kinds := json.dumps(list(book.config.kinds))) != get_metadata(index, "kinds"):
        _set_metadata(index, "kinds", kinds)
    if removed or changed:
        stamps = [source.stamp for source in changed.values()]
        _set_metadata(index, "edition", digest(get_metadata(index, "edition"), removed, stamps))
    return len(changed)


def _marker_counts(index: sqlite3.Connection) -> list[int]:
    """Return how many markers each passage with a redaction has."""
    rows = index.execute(
        "SELECT text FROM passages WHERE id IN (SELECT rowid FROM passage_words WHERE body MATCH 'redacted')"
    )
    return sorted(text.count("REDACTED") for (text,) in rows)


def _book_files(book: Book) -> Iterator[_SourceFile]:
    snapshot = book.snapshot
    for path, kind in book.kinds.items():
        if is_earlier_version(book.config, path):
            continue
        if path.lower().endswith(_TEXT_SUFFIXES) and not kind.is_a("config") and not kind.is_a("bootstrap"):
            try:
                real = follow_symlinks(snapshot, path)
            except Unreadable:
                continue
            if file := snapshot.stat(real):
                yield _SourceFile(
                    path, file.blob, partial(snapshot.size, real), partial(snapshot.read, real), False
                )


def _scratch_files(workspace: Workspace, book: Book) -> Iterator[_SourceFile]:
    folder = find_scratch(workspace, book.config)
    for file in sorted(folder.rglob("*")) if folder.is_dir() else ():
        if (
            file.name.lower().endswith(_TEXT_SUFFIXES)
            and file.is_file()
            and file.resolve().is_relative_to(folder.resolve())
        ):
            stat = file.stat()
            path = f"{book.config.folder}scratch/{file.relative_to(folder).as_posix()}"
            stamp = digest(stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
            yield _SourceFile(path, stamp, partial(int, stat.st_size), file.read_bytes, True)


def _index_file(index: sqlite3.Connection, book: Book, key: str, source: _SourceFile) -> None:
    """Add a file to the index, or replace what the index holds of it."""
    text = _read_masked(source)
    kind = book.config.kinds["place"] if source.scratch else book.kinds[source.path]
    try:
        document = parse(text)
    except Unreadable:
        document = parse_body("")  # the text is still indexed, without an outline
    record = read_record(
        source.path, kind, document, book.schema(kind).vocabulary if not source.scratch else Vocabulary()
    )
    outline: Outline = outline_of(record)
    tags = {*field_items(record, "tags"), *tags_in([line.text for line in document.prose])}
    masked_path = _masked(source.path.encode(errors="replace"))
    row = {
        "key": key,
        "path": masked_path,
        "stamp": source.stamp,
        "kinds": "\n".join(["", *(["scratch"] if source.scratch else kind.lineage), ""]),
        "tags": "".join(f"\n{tag_key(part)}\n" for tag in sorted(tags) for part in tag.split()),
        "scratch": source.scratch,
    }
    index.execute(
        "INSERT INTO files (key, path, stamp, kinds, tags, scratch)"
        " VALUES (:key, :path, :stamp, :kinds, :tags, :scratch)"
        " ON CONFLICT (key) DO UPDATE SET stamp = :stamp, kinds = :kinds, tags = :tags",
        row,
    )
    (file,) = index.execute("SELECT id FROM files WHERE key = ?", [key]).fetchone()
    name = stem(masked_path)
    _set_units(index, file, list(units_of(text, outline, name, outline.date or find_date(name))))


def _read_masked(source: _SourceFile) -> str:
    data = canonical(source.read()) if source.size() <= MAX_RECORD_BYTES else b""
    return "" if is_binary(data) else _masked(data)


def _masked(data: bytes) -> str:
    """Decode `data` with its secrets masked. Line numbers stay the same, even after a multi-line key."""

    def marker(hit: Hit) -> bytes:
        return b"(%s)" % hit.kind.encode() + b"\n" * data.count(b"\n", hit.start, hit.end)

    return replace_hits(data, secrets_and_copies(data), marker).decode("utf-8", "replace")


def _set_units(index: sqlite3.Connection, file: int, units: list[Unit]) -> None:
    """Replace a file's units. Unchanged ones are kept, so a growing log costs only its new session."""
    to_add = {digest(unit): unit for unit in units}
    for unit, unit_digest, names in index.execute(
        "SELECT id, digest, names FROM units WHERE file = ?", [file]
    ).fetchall():
        if to_add.pop(unit_digest, None) is None:
            _update_word_tables(index, unit, names, removing=True)
            index.execute("DELETE FROM passages WHERE unit = ?", [unit])
            index.execute("DELETE FROM units WHERE id = ?", [unit])
    for unit_digest, new_unit in to_add.items():
        columns = "units (file, digest, title, names, date)"
        unit_id = index.execute(
            f"INSERT INTO {columns} VALUES (?, ?, ?, ?, ?)",
            [file, unit_digest, new_unit.title, new_unit.names, new_unit.date],
        ).lastrowid
        rows = [(unit_id, *passage, _passage_key(passage.text)) for passage in new_unit.passages]
        index.executemany("INSERT INTO passages (unit, line, text, knows, key) VALUES (?, ?, ?, ?, ?)", rows)
        _update_word_tables(index, unit_id or 0, new_unit.names, removing=False)


def _update_word_tables(index: sqlite3.Connection, unit: int, names: str, *, removing: bool) -> None:
    """Add a unit to the full-text tables, or remove it.

    These tables store no text, so FTS5 needs a row's words again in order to delete it.
    """
    stored = index.execute("SELECT id, text, knows FROM passages WHERE unit = ? ORDER BY id", [unit])
    rows = [(passage, normalize_for_index(text), knows) for passage, text, knows in stored]
    command = "delete" if removing else None
    unit_row = (command, unit, normalize_for_index(names), "\n".join(text for _, text, _ in rows))
    index.execute("INSERT INTO unit_words (unit_words, rowid, names, body) VALUES (?, ?, ?, ?)", unit_row)
    for table, chosen in (
        ("passage_words", rows),
        ("fact_words", [row for row in rows if row[2] is not None]),  # only facts have `knows`
    ):
        values = [(command, passage, text) for passage, text, _ in chosen]
        index.executemany(f"INSERT INTO {table} ({table}, rowid, body) VALUES (?, ?, ?)", values)


def _passage_key(text: str) -> int:
    """Return a 63-bit hash of a passage. Passages with the same text share one vector."""
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8]) >> 1


@progress.step("Indexing links")
def _rebuild_links(index: sqlite3.Connection, book: Book) -> None:
    """Rebuild all links, since any new file or title can change where an old link leads."""
    by_key = dict(index.execute("SELECT key, id FROM files"))
    files = {path: by_key[key] for path in book.kinds if (key := digest(path, False)) in by_key}
    links = Links(book)
    chains, rows = Chains(links), set()
    for path, file in files.items():
        if not book.kinds[path].is_a("log"):
            targets = (links.resolve(path, link) for link in book.outline(path).links)
            rows |= {(file, files[target], False) for target in targets if target in files and target != path}
        if not chains.in_force(path):
            rows |= {
                (files[replacement], file, True)
                for replacement in chains.in_force_instead(path)
                if replacement in files
            }
    index.execute("DELETE FROM links")
    index.executemany("INSERT INTO links VALUES (?, ?, ?)", sorted(rows))
    index.execute("UPDATE files SET not_in_force = NULL WHERE not_in_force NOTNULL")
    reasons = [(chains.force(path), file) for path, file in files.items() if not chains.in_force(path)]
    index.executemany("UPDATE files SET not_in_force = ? WHERE id = ?", reasons)
