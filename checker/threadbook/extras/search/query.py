"""Queries, results, and how text is normalised for the index."""

import json
import re
import sqlite3
import unicodedata
from typing import NamedTuple

from threadbook.base.words import STOP_WORDS, forms_of

_MAX_TERMS = 64

# Scripts with no spaces between words: Thai, kana and Chinese characters. Korean attaches its endings.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff\U00020000-\U0002ffff"
_UNSPACED_RUN = f"[{_UNSPACED}]+"


class Query(NamedTuple):
    """What to search for, and the filters to apply."""

    text: str
    kinds: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    since: str | None = None
    until: str | None = None
    scratch: bool = False
    limit: int = 10
    semantic: bool | None = None  # None: if a model is installed


class ChannelScore(NamedTuple):
    """The score that one channel (text, facts, links or meaning) gives a unit."""

    score: float
    passage: int | None  # the passage to show


class SearchResult(NamedTuple):
    """One search result. Its fields are the keys of the JSON output."""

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


def normalize_for_index(text: str) -> str:
    """Return text in the form that is indexed.

    A run of a script without spaces becomes its overlapping pairs of characters, followed by its last
    character: `東京都` becomes `東京 京都 都`.
    """
    if text.isascii():
        return text
    text = unicodedata.normalize("NFKC", text).replace("ß", "ss")
    return re.sub(_UNSPACED_RUN, lambda run: f" {' '.join(_pairs(run[0]))} {run[0][-1]} ", text)


def tag_key(tag: str) -> str:
    """Return the form in which tags are compared."""
    return unicodedata.normalize("NFC", tag.lstrip("#").casefold())


def _pairs(run: str) -> list[str]:
    return [run[start : start + 2] for start in range(len(run) - 1)]


def query_words(query: str) -> list[str]:
    """Return a query's words in order. Stop words are left out, unless there are no others."""
    text = unicodedata.normalize("NFKC", query).lower().replace("ß", "ss")
    if not text.isascii():
        text = re.sub(_UNSPACED_RUN, lambda run: f" {' '.join(_pairs(run[0]) or [run[0]])} ", text)
    kept = (char if char.isalnum() or unicodedata.category(char)[0] == "M" else " " for char in text[:20_000])
    words = "".join(kept).split()
    return ([word for word in words if word not in STOP_WORDS] or words)[: _MAX_TERMS * 4]


def match_word(word: str) -> str:
    """Return an FTS5 expression for a word. It is quoted, so user input is never an operator."""
    if len(word) == 1 and not word.isascii() and re.match(_UNSPACED_RUN, word):
        return f'"{word}"*'
    return "(" + " OR ".join(f'"{form}"' for form in forms_of(word)) + ")"


def match_any(words: list[str]) -> str:
    """Return an FTS5 expression that matches any of the words."""
    return " OR ".join(map(match_word, list(dict.fromkeys(words))[:_MAX_TERMS]))


def match_neighbours(words: list[str]) -> str:
    """Return an FTS5 expression that matches where adjacent query words are near each other."""
    pairs = dict.fromkeys(zip(words, words[1:], strict=False))  # noqa: RUF007
    return " OR ".join(
        f'NEAR("{one}" "{other}", 2)' for one, other in list(pairs)[:_MAX_TERMS] if one != other
    )


def allowed_units(index: sqlite3.Connection, query: Query) -> str:
    """Put the units that pass the query's filters in a temporary table.

    Returns the SQL condition to put after a unit's id, or "" if nothing is filtered out.
    """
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
