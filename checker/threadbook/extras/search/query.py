"""What is asked, and what comes back."""

import json
import sqlite3
from typing import NamedTuple

from threadbook.extras.search.terms import tag_key


class Query(NamedTuple):
    text: str
    kinds: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    since: str | None = None
    until: str | None = None
    scratch: bool = False
    limit: int = 10
    semantic: bool | None = None  # None: if a model is at hand


class Lead(NamedTuple):
    """One channel's case for a unit."""

    score: float
    passage: int | None  # the place to show


class Result(NamedTuple):
    path: str
    line: int
    title: str
    kind: str
    date: str | None
    snippet: str
    channels: list[str]  # the strongest first
    score: float
    superseded: bool
    superseded_by: list[str]
    not_in_force: str | None  # waiting, rejected, retired or superseded
    in_force_instead: list[str]


def allowed_units(index: sqlite3.Connection, query: Query) -> str:
    """Put the units that the filters let through in a table. Returns a condition on `units.id`."""
    has_scratch = index.execute("SELECT 1 FROM files WHERE scratch LIMIT 1").fetchone()
    if not (query.kinds or query.tags or query.since or query.until or (has_scratch and not query.scratch)):
        return ""
    index.execute("DROP TABLE IF EXISTS temp.allowed")
    index.execute("CREATE TEMP TABLE allowed (id INTEGER PRIMARY KEY)")
    tags = list(map(tag_key, query.tags))
    index.execute(
        """INSERT INTO allowed SELECT units.id FROM units JOIN files ON files.id = units.file
        WHERE (:scratch OR NOT scratch)
        AND (:kinds = '[]' OR EXISTS (SELECT 1 FROM json_each(:kinds)
          WHERE instr(kinds, char(10) || value || char(10))))
        AND NOT EXISTS (SELECT 1 FROM json_each(:tags)
          WHERE NOT instr(tags, char(10) || value || char(10)) AND NOT instr(tags, char(10) || value || '/'))
        AND (:since IS NULL OR date >= :since) AND (:until IS NULL OR (date <= :until AND date != ''))""",
        query._asdict() | {"kinds": json.dumps(query.kinds), "tags": json.dumps(tags), "text": ""},
    )
    return "IN allowed"
