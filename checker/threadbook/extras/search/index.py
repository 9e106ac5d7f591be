"""The index: one SQLite file for each book, and bringing it up to date."""

import hashlib
import json
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from threadbook.base.cache import code_version, digest
from threadbook.base.errors import ThreadbookError, Unreadable
from threadbook.base.markdown.document import parse, parse_body
from threadbook.base.text import canonical, is_binary
from threadbook.book.contents import MAX_RECORD_BYTES, Book
from threadbook.book.dates import find_date
from threadbook.book.links import Links, stem
from threadbook.book.outline import Outline, outline_of, words_of
from threadbook.book.records import Vocabulary, read_record
from threadbook.book.snapshot import follow
from threadbook.book.versions import is_earlier_version
from threadbook.extras.search.query import indexed, tag_key
from threadbook.extras.search.units import Unit, tags_in, units_of
from threadbook.git.scratch import find_scratch
from threadbook.git.workspace import Place
from threadbook.ledger.chains import Chains
from threadbook.scan.hits import Hit
from threadbook.scan.mask import known_secrets, replace_hits, secrets_and_copies

_WORDS = "content='', tokenize=\"porter unicode61 remove_diacritics 2 categories 'L* N* M*'\""
_TABLES = f"""
CREATE TABLE notes (name TEXT PRIMARY KEY, value TEXT);
CREATE TABLE files (id INTEGER PRIMARY KEY, key TEXT UNIQUE, path TEXT, stamp TEXT, kinds TEXT, tags TEXT,
  scratch INTEGER, not_in_force TEXT);
-- `instead` is 1 where the source is in force in the place of the target.
CREATE TABLE links (source INTEGER, target INTEGER, instead INTEGER);
CREATE INDEX links_from ON links (source);
CREATE INDEX links_to ON links (target);
-- A unit is what one result stands for: a file, or one session of the log.
CREATE TABLE units (id INTEGER PRIMARY KEY, file INTEGER, digest TEXT, title TEXT, names TEXT, date TEXT);
CREATE INDEX units_of ON units (file);
-- `knows` is 1 or 0 for a fact under Knows or Doesn't Know.
CREATE TABLE passages (id INTEGER PRIMARY KEY, unit INTEGER, line INTEGER, text TEXT,
  knows INTEGER, key INTEGER);
CREATE INDEX passages_of ON passages (unit);
CREATE INDEX passages_by_key ON passages (key);
CREATE VIRTUAL TABLE unit_words USING fts5(names, body, {_WORDS});
CREATE VIRTUAL TABLE passage_words USING fts5(body, {_WORDS});
CREATE VIRTUAL TABLE fact_words USING fts5(body, {_WORDS});
"""

_TEXT = (".md", ".markdown", ".txt")


@contextmanager
def open_index(path: Path | None) -> Iterator[sqlite3.Connection]:
    """With no path, it lives in memory. One that other code made is emptied."""
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path or ":memory:", timeout=600, isolation_level=None)) as index:
        index.execute("PRAGMA secure_delete = ON")  # what was redacted in a file must not linger here
        if not _is_current(index):
            with changing(index):
                if not _is_current(index):
                    _start_anew(index)
        yield index


@contextmanager
def changing(index: sqlite3.Connection) -> Iterator[None]:
    index.execute("BEGIN IMMEDIATE")
    try:
        yield
    except BaseException:
        with suppress(sqlite3.Error):
            index.execute("ROLLBACK")
        raise
    index.execute("COMMIT")


def note(index: sqlite3.Connection, name: str) -> str | None:
    row = index.execute("SELECT value FROM notes WHERE name = ?", [name]).fetchone()
    return row[0] if row else None


def set_note(index: sqlite3.Connection, name: str, value: str | None) -> None:
    index.execute("INSERT OR REPLACE INTO notes VALUES (?, ?)", [name, value])


def _is_current(index: sqlite3.Connection) -> bool:
    has_notes = index.execute("SELECT 1 FROM sqlite_master WHERE name = 'notes'").fetchone()
    return bool(has_notes) and note(index, "code") == code_version().decode()


def _start_anew(index: sqlite3.Connection) -> None:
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
    set_note(index, "code", code_version().decode())


class _Source(NamedTuple):
    path: str
    stamp: str
    size: Callable[[], int]
    read: Callable[[], bytes]
    scratch: bool


def update(index: sqlite3.Connection, place: Place, *, scratch: bool) -> int:
    """How many files were read. Without `scratch`, what the index has of that folder stays as it is."""
    book = place.working_book()
    # A new password may have bare copies in files that did not change.
    secrets = sorted(found[:8] for found in known_secrets().values.digests)
    settings = digest(book.config.root, book.config.settings, secrets)
    sources = {
        digest(it.path, it.scratch): it
        for it in (*_of_book(book), *(_of_scratch(place, book) if scratch else ()))
    }
    fresh = note(index, "settings") == settings
    if not fresh:
        index.execute("UPDATE files SET stamp = NULL WHERE scratch")
    known = {
        key: (file, stamp)
        for file, key, stamp in index.execute(
            "SELECT id, key, stamp FROM files WHERE ? OR NOT scratch", [scratch]
        )
    }
    gone = [known[key][0] for key in known.keys() - sources.keys()]
    changed = {
        key: it for key, it in sources.items() if not fresh or known.get(key, (0, None))[1] != it.stamp
    }
    for file in gone:
        _set_units(index, file, [])
        index.execute("DELETE FROM files WHERE id = ?", [file])
    if place.objects:
        place.objects.expect([it.stamp for it in changed.values() if not it.scratch])
    for key, source in changed.items():
        _put(index, book, key, source)
    if gone or any(not source.scratch for source in changed.values()):
        _link(index, book)
    if not fresh:
        set_note(index, "settings", settings)
    if (kinds := json.dumps(list(book.config.kinds))) != note(index, "kinds"):
        set_note(index, "kinds", kinds)
    if gone or changed:
        set_note(
            index, "edition", digest(note(index, "edition"), gone, [it.stamp for it in changed.values()])
        )
    return len(changed)


def _of_book(book: Book) -> Iterator[_Source]:
    snapshot = book.snapshot
    for path, kind in book.kinds.items():
        if is_earlier_version(book.config, path):
            continue
        if path.lower().endswith(_TEXT) and not kind.is_a("config") and not kind.is_a("bootstrap"):
            try:
                real = follow(snapshot, path)
            except Unreadable:
                continue
            if file := snapshot.stat(real):
                yield _Source(
                    path, file.blob, partial(snapshot.size, real), partial(snapshot.read, real), False
                )


def _of_scratch(place: Place, book: Book) -> Iterator[_Source]:
    folder = find_scratch(place, book.config)
    for file in sorted(folder.rglob("*")) if folder.is_dir() else ():
        if (
            file.name.lower().endswith(_TEXT)
            and file.is_file()
            and file.resolve().is_relative_to(folder.resolve())
        ):
            facts = file.stat()
            path = f"{book.config.folder}scratch/{file.relative_to(folder).as_posix()}"
            stamp = digest(facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns)
            yield _Source(path, stamp, partial(int, facts.st_size), file.read_bytes, True)


def _put(index: sqlite3.Connection, book: Book, key: str, source: _Source) -> None:
    text = _text(source)
    kind = book.config.kinds["place"] if source.scratch else book.kinds[source.path]
    try:
        document = parse(text)
    except Unreadable:
        document = parse_body("")  # its words are still found
    record = read_record(
        source.path, kind, document, book.schema(kind).vocabulary if not source.scratch else Vocabulary()
    )
    outline: Outline = outline_of(record)
    tags = {*words_of(record, "tags"), *tags_in([line.text for line in document.prose])}
    shown = _masked(source.path.encode(errors="replace"))
    row = {
        "key": key,
        "path": shown,
        "stamp": source.stamp,
        "kinds": f"\n{'scratch' if source.scratch else chr(10).join(kind.lineage)}\n",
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
    _set_units(
        index, file, list(units_of(text, outline, stem(shown), outline.date or find_date(stem(shown))))
    )


def _text(source: _Source) -> str:
    data = canonical(source.read()) if source.size() <= MAX_RECORD_BYTES else b""
    return "" if is_binary(data) else _masked(data)


def _masked(data: bytes) -> str:
    """With each line where it was, even after a key block."""

    def marker(hit: Hit) -> bytes:
        return b"(%s)" % hit.kind.encode() + b"\n" * data.count(b"\n", hit.start, hit.end)

    return replace_hits(data, secrets_and_copies(data), marker).decode("utf-8", "replace")


def _set_units(index: sqlite3.Connection, file: int, units: list[Unit]) -> None:
    """Units that are as they were stay, so a log that grows costs only its new session."""
    wanted = {digest(unit): unit for unit in units}
    for unit, mark, names in index.execute(
        "SELECT id, digest, names FROM units WHERE file = ?", [file]
    ).fetchall():
        if wanted.pop(mark, None) is None:
            _words(index, unit, names, removing=True)
            index.execute("DELETE FROM passages WHERE unit = ?", [unit])
            index.execute("DELETE FROM units WHERE id = ?", [unit])
    for mark, it in wanted.items():
        columns = "units (file, digest, title, names, date)"
        added = index.execute(
            f"INSERT INTO {columns} VALUES (?, ?, ?, ?, ?)", [file, mark, it.title, it.names, it.date]
        ).lastrowid
        rows = [(added, *passage, _key(passage.text)) for passage in it.passages]
        index.executemany("INSERT INTO passages (unit, line, text, knows, key) VALUES (?, ?, ?, ?, ?)", rows)
        _words(index, added or 0, it.names, removing=False)


def _words(index: sqlite3.Connection, unit: int, names: str, *, removing: bool) -> None:
    """The word tables keep no text, so taking a row out means giving its words again."""
    stored = index.execute("SELECT id, text, knows FROM passages WHERE unit = ? ORDER BY id", [unit])
    rows = [(passage, indexed(text), knows) for passage, text, knows in stored]
    order = "delete" if removing else None
    whole = (order, unit, indexed(names), "\n".join(text for _, text, _ in rows))
    index.execute("INSERT INTO unit_words (unit_words, rowid, names, body) VALUES (?, ?, ?, ?)", whole)
    for table, chosen in (
        ("passage_words", rows),
        ("fact_words", [row for row in rows if row[2] is not None]),
    ):
        values = [(order, passage, text) for passage, text, _ in chosen]
        index.executemany(f"INSERT INTO {table} ({table}, rowid, body) VALUES (?, ?, ?)", values)


def _key(text: str) -> int:
    """The same words have the same vector, wherever they stand."""
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:8]) >> 1


def _link(index: sqlite3.Connection, book: Book) -> None:
    """All anew, since any new file or title can change where an old link leads."""
    by_key = dict(index.execute("SELECT key, id FROM files"))
    files = {path: by_key[key] for path in book.kinds if (key := digest(path, False)) in by_key}
    links = Links(book)
    chains, rows = Chains(links), set()
    for path, file in files.items():
        if not book.kinds[path].is_a("log"):
            targets = (links.resolve(path, link) for link in book.outline(path).links)
            rows |= {(file, files[it], False) for it in targets if it in files and it != path}
        if not chains.in_force(path):
            rows |= {(files[it], file, True) for it in chains.instead(path) if it in files}
    index.execute("DELETE FROM links")
    index.executemany("INSERT INTO links VALUES (?, ?, ?)", sorted(rows))
    index.execute("UPDATE files SET not_in_force = NULL WHERE not_in_force NOTNULL")
    reasons = [(chains.force(path), file) for path, file in files.items() if not chains.in_force(path)]
    index.executemany("UPDATE files SET not_in_force = ? WHERE id = ?", reasons)
