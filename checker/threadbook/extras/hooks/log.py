"""Every decision and fault of the hooks, in SQLite, and what a session's hooks must remember.

A hook writes here on every tool call, so this module imports nothing that is slow to load.
"""

from __future__ import annotations

import os
import sqlite3
import time

from threadbook.base.errors import ThreadbookError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any

    from threadbook.book.config import Config
    from threadbook.git.workspace import Place

FOLDER = "hooks"  # in scratch/
NAME = "log.sqlite"
SPOOL = "threadbook/hook-faults"  # in git's common directory: faults from when the log was out of reach
MOST_ROWS = 50_000
COLUMNS = ("time", "client", "session", "event", "tool", "decision", "subject", "reason")

_TABLES = """
CREATE TABLE IF NOT EXISTS log (
  id INTEGER PRIMARY KEY, time TEXT NOT NULL, client TEXT NOT NULL, session TEXT NOT NULL,
  event TEXT NOT NULL, tool TEXT NOT NULL, decision TEXT NOT NULL, subject TEXT NOT NULL, reason TEXT NOT NULL
);
CREATE TABLE IF NOT EXISTS marks (session TEXT, name TEXT, value INTEGER, PRIMARY KEY (session, name));
"""
_MOST_CHARACTERS = 2_000

LogError = sqlite3.Error


def now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())


class HookLog:
    """Raises `LogError` and `OSError`."""

    def __init__(self, folder: str) -> None:
        self.path = os.path.join(folder, NAME)
        self._connection: Any = None

    def close(self) -> None:
        if self._connection:
            self._connection.close()
            self._connection = None

    def add(self, row: Mapping[str, str]) -> None:
        """The row holds no secret. Columns that it lacks are empty."""
        values = [_storable(row.get(name, "")) for name in COLUMNS]
        number = self._run("INSERT INTO log VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", values).lastrowid
        if number % 1000 == 0:
            self._run("DELETE FROM log WHERE id <= ?", [number - MOST_ROWS])
            self._run("DELETE FROM marks WHERE session NOT IN (SELECT session FROM log)")

    def rows(self, wanted: Mapping[str, Sequence[str]], since: str, limit: int) -> list[dict[str, str]]:
        """The newest that have one of the wanted values in each column, oldest first."""
        tests, values = ["time >= ?"], [since]
        for name in COLUMNS:
            if choices := wanted.get(name):
                test = "substr(session, 1, length(?{0})) = ?{0}" if name == "session" else name + " LIKE ?{0}"
                numbers = range(len(values) + 1, len(values) + 1 + len(choices))
                tests.append("(" + " OR ".join(map(test.format, numbers)) + ")")
                values += map(_storable, choices)
        query = (
            f"SELECT {', '.join(COLUMNS)} FROM log WHERE {' AND '.join(tests)} ORDER BY time DESC, id DESC"
        )
        found = self._run(f"{query} LIMIT {min(limit, 1 << 62):d}", values).fetchall()
        return [dict(zip(COLUMNS, row, strict=True)) for row in reversed(found)]

    def swap_mark(self, session: str, name: str, value: int) -> int:
        """Sets a number for the session, and returns what it was: 0 at first."""
        key = [_storable(session), name]
        row = self._run("SELECT value FROM marks WHERE session = ? AND name = ?", key).fetchall()
        old: int = row[0][0] if row else 0
        if old != value:
            self._run("INSERT OR REPLACE INTO marks VALUES (?, ?, ?)", [*key, value])
        return old

    def take_spool(self, git_dir: str) -> None:
        """Each line there is a time, a client and a reason, with tabs between."""
        spool = os.path.join(git_dir, SPOOL)
        taken = f"{spool}.{os.getpid()}"
        if not os.path.exists(spool):
            return
        self._run("SELECT 1 FROM log LIMIT 1")  # a log that cannot be opened leaves them there
        try:
            os.replace(spool, taken)
        except FileNotFoundError:
            return
        with open(taken, encoding="utf-8", errors="replace") as file:
            for line in file:
                row = dict(zip(("time", "client", "reason"), line.strip().split("\t", 2), strict=False))
                self.add(row | {"decision": "fault"})
        os.unlink(taken)

    def _run(self, statement: str, values: Sequence[object] = ()) -> Any:
        try:
            return self._opened().execute(statement, values)
        except sqlite3.OperationalError as error:
            if "no such table" not in str(error):
                raise
            self._opened().executescript(_TABLES)
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorname not in ("SQLITE_NOTADB", "SQLITE_CORRUPT"):
                raise
            self.close()
            os.replace(self.path, self.path + ".damaged")
            reason = f"the log was damaged, and is set aside as {NAME}.damaged"
            self.add({"time": now(), "decision": "fault", "reason": reason})
        return self._opened().execute(statement, values)

    def _opened(self) -> Any:
        if self._connection is None:
            os.makedirs(folder := os.path.dirname(self.path), exist_ok=True)
            if not os.path.exists(ignore := os.path.join(folder, ".gitignore")):
                with open(ignore, "wb") as file:
                    file.write(b"*\n")
            self._connection = sqlite3.connect(self.path, timeout=2, isolation_level=None)
            self._connection.execute(
                "PRAGMA synchronous = OFF"
            )  # a killed hook does no harm; a power cut may
        return self._connection


def logged_hooks(
    place: Place, config: Config, wanted: Mapping[str, Sequence[str]], since: str, limit: int
) -> list[dict[str, str]]:
    """Return rows of a book's hook log, including spooled errors. Reading never creates an empty log."""
    from threadbook.git.scratch import find_scratch  # slow to import, and no hook needs it

    log = HookLog(str(find_scratch(place, config) / FOLDER))
    try:
        if place.repository:
            log.take_spool(str(place.repository.common_dir))
        return log.rows(wanted, since, limit) if os.path.exists(log.path) else []
    except (LogError, OSError) as error:
        hint = "Fix its folder's permissions, or delete the file: a new one is made."
        raise ThreadbookError(f"the hook log {log.path} cannot be used: {error}", hint) from None
    finally:
        log.close()


def spool_fault(git_dir: str, client: str, reason: str) -> None:
    spool = os.path.join(git_dir, SPOOL)
    os.makedirs(os.path.dirname(spool), exist_ok=True)
    with open(spool, "a", encoding="utf-8", errors="replace") as file:
        file.write("\t".join(" ".join(part.split()) for part in (now(), client, reason)) + "\n")


def _storable(text: str) -> str:
    return text[:_MOST_CHARACTERS].encode(errors="replace").decode()
