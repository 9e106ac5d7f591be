"""The index: one SQLite file for each book in each checkout."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from threadbook.base.cache import code_version
from threadbook.base.errors import ThreadbookError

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
