"""Finding matches by words, facts and links, and combining them into one ranked list."""

import json
import re
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Mapping
from datetime import date, timedelta

from threadbook.base.words import forms_of
from threadbook.book.dates import find_date
from threadbook.extras.search.query import (
    Lead,
    Query,
    Result,
    allowed_units,
    match_any,
    match_neighbours,
    match_word,
    words_of,
)

MOST_UNITS = 300
MOST_PASSAGES = 500

# Chosen on the first five conversations of benchmarks/retrieval.py.
TEXT_WEIGHTS = {"unit": 1.0, "passage": 1.0, "neighbour": 0.7, "near": 0.5, "names": 2.0}

OF_KNOWLEDGE = frozenset(
    ("know", "knows", "knew", "known", "told", "aware", "unaware", "learnt", "learned", "doesn", "not")
)
_DENIED = re.compile(r"\b(?:not|never|unaware)\b|n['’]t\b", re.IGNORECASE)
_FOLLOWED = 3  # of the best results, whose links are followed
_REPORTED_WITHIN = timedelta(days=7)

SNIPPET_CHARACTERS = 200

# Chosen on the first five conversations of benchmarks/retrieval.py.
WEIGHTS = {"meaning": 1.5, "day": 0.4}

Meaning = Callable[[str], dict[int, Lead]]  # from the condition on units


def by_text(index: sqlite3.Connection, words: list[str], allowed: str) -> dict[int, Lead]:
    """Scores are at most 1. A unit ranks by all it holds, and by its best passage with its neighbours."""
    if not words:
        return {}
    units = dict(
        index.execute(
            f"SELECT rowid, -bm25(unit_words, ?, 1.0) AS score FROM unit_words WHERE unit_words MATCH ?"
            f" {allowed and 'AND +rowid ' + allowed} ORDER BY score DESC, rowid LIMIT ?",
            [TEXT_WEIGHTS["names"], match_any(words), MOST_UNITS],
        )
    )
    # Where very many units match, scoring every passage would be slow, so only the best units' are.
    among = list(units) if len(units) == MOST_UNITS else None
    found = best_passages(index, "passage_words", match_any(words), allowed, among)
    near = best_passages(index, "passage_words", match_neighbours(words), allowed)
    alone = {key: found.get(key, 0) + TEXT_WEIGHTS["near"] * near.get(key, 0) for key in found | near}
    places: dict[int, Lead] = defaultdict(lambda: Lead(0, None))
    for (unit, passage), score in alone.items():
        around = max(alone.get((unit, passage + step), 0) for step in (-1, 1))
        if (score := score + TEXT_WEIGHTS["neighbour"] * around) > places[unit].score:
            places[unit] = Lead(score, passage)

    top_unit = max(units.values(), default=0) or 1
    top_place = max((lead.score for lead in places.values()), default=0) or 1
    share = TEXT_WEIGHTS["unit"] / (TEXT_WEIGHTS["unit"] + TEXT_WEIGHTS["passage"])
    return {
        unit: Lead(
            share * units.get(unit, 0) / top_unit + (1 - share) * places[unit].score / top_place,
            places[unit].passage,
        )
        for unit in sorted({*units, *places})
    }


def best_passages(
    index: sqlite3.Connection, table: str, match: str, allowed: str, among: list[int] | None = None
) -> dict[tuple[int, int], float]:
    """By unit and passage."""
    if not match:
        return {}
    within = allowed and f"AND (SELECT unit FROM passages WHERE id = {table}.rowid) {allowed}"
    if among:
        within = f"AND +rowid IN (SELECT id FROM passages WHERE unit IN ({', '.join(map(str, among))}))"
    rows = index.execute(
        f"""SELECT unit, id, score FROM passages JOIN (
          SELECT rowid AS found, -bm25({table}) AS score FROM {table} WHERE {table} MATCH ? {within}
          ORDER BY score DESC, rowid LIMIT ?) ON id = found ORDER BY score DESC, id""",
        [match, MOST_PASSAGES],
    )
    return {(unit, passage): score for unit, passage, score in rows}


def by_facts(index: sqlite3.Connection, text: str, words: list[str], allowed: str) -> dict[int, Lead]:
    """People with a fact that has most of the query's words. Asking who knows puts them first."""
    asks = not OF_KNOWLEDGE.isdisjoint(words)
    about = list(dict.fromkeys(word for word in words if word not in OF_KNOWLEDGE))[:20]
    found = best_passages(index, "fact_words", match_any(about), allowed)
    holding = [
        {
            row[0]
            for row in index.execute(
                "SELECT rowid FROM fact_words WHERE fact_words MATCH ?", [match_word(it)]
            )
        }
        for it in (about if found else ())
    ]
    leads: dict[int, Lead] = {}
    for unit, passage in list(found)[:100]:
        knows, names = index.execute(
            "SELECT knows, lower(names) FROM passages JOIN units ON units.id = unit WHERE passages.id = ?",
            [passage],
        ).fetchone()
        own = re.findall(r"\w+", names)
        share = sum(passage in held or word in own for word, held in zip(about, holding, strict=True)) / len(
            about
        )
        weight = 0.5 if not asks else 2.0 if bool(knows) != bool(_DENIED.search(text)) else 1.0
        if share > 0.5 and share * weight > leads.get(unit, Lead(0, None)).score:
            leads[unit] = Lead(share * weight, passage)
    return leads


def by_links(index: sqlite3.Connection, scores: dict[int, float], allowed: str) -> dict[int, Lead]:
    """What the best results link to, or are linked from. A record with many links says little by each."""
    leads: dict[int, Lead] = {}
    for unit in sorted(scores, key=lambda it: (-scores[it], it))[:_FOLLOWED]:
        linked = index.execute(
            f"""WITH own AS (SELECT file FROM units WHERE id = ?)
            SELECT min(id) FROM units WHERE file IN (
              SELECT target FROM links WHERE source IN own AND NOT instead
              UNION SELECT source FROM links WHERE target IN own AND NOT instead)
            {allowed and "AND id " + allowed} GROUP BY file""",
            [unit],
        ).fetchall()
        for (other,) in linked:
            score = 0.15 * scores[unit] / len(linked) ** 0.5
            leads[other] = Lead(max(score, leads.get(other, Lead(0, None)).score), None)
    return leads


def of_days(index: sqlite3.Connection, text: str, units: list[int]) -> dict[int, float]:
    """How well each unit's date fits the day or the month that the query names: 0 to 1."""
    text = text[:500]
    month = re.search(r"\b([A-Za-z]{3,9}),? (\d{4})\b", text)
    if day := find_date(text):
        first = last = date.fromisoformat(day)
    elif month and (day := find_date(f"1 {month[1]} {month[2]}")):
        first = date.fromisoformat(day)
        last = first + timedelta(days=30)
    else:
        return {}
    if last.year > 9000:
        return {}
    rows = index.execute(
        "SELECT id, date FROM units WHERE id IN (SELECT value FROM json_each(?))", [json.dumps(units)]
    )
    # What happened on a day is often written down a few days later.
    late = (last + _REPORTED_WITHIN).isoformat()
    return {unit: 1.0 if dated <= last.isoformat() else 0.6 for unit, dated in rows if day <= dated <= late}


def rank(index: sqlite3.Connection, query: Query, meaning: Meaning | None) -> list[Result]:
    words, allowed = words_of(query.text), allowed_units(index, query)
    facts = by_facts(index, query.text, words, allowed)
    if facts:  # or every heading that says "Knows" would match
        words = [word for word in words if word not in OF_KNOWLEDGE]
    channels = {"text": by_text(index, words, allowed), "facts": facts}
    if meaning and words:
        nearest = meaning(allowed)
        # Measured from a little under the best, so that a query's own level does not count.
        floor = max((lead.score for lead in nearest.values()), default=0) - 0.3
        channels["meaning"] = {
            unit: lead._replace(score=WEIGHTS["meaning"] * (lead.score - floor))
            for unit, lead in nearest.items()
            if lead.score > floor
        }
    channels["links"] = by_links(index, _summed(channels), allowed)
    scores = _summed(channels)
    for unit, fit in of_days(index, query.text, list(scores)).items():
        scores[unit] += WEIGHTS["day"] * fit
    instead = _below_those_in_force(index, scores, channels["links"], allowed)

    least = min(sorted(scores.values(), reverse=True)[: query.limit], default=0)
    best = [unit for unit, score in scores.items() if round(score, 4) >= round(least, 4)]  # with all ties
    results = [_result(index, unit, scores[unit], channels, words, instead.get(unit, [])) for unit in best]
    return sorted(results, key=lambda it: (-it.score, it.path, it.line))[: query.limit]


def _summed(channels: Mapping[str, Mapping[int, Lead]]) -> dict[int, float]:
    scores: dict[int, float] = {}
    for leads in channels.values():
        for unit, lead in leads.items():
            scores[unit] = scores.get(unit, 0) + lead.score
    return scores


def _below_those_in_force(
    index: sqlite3.Connection, scores: dict[int, float], linked: dict[int, Lead], allowed: str
) -> dict[int, list[str]]:
    """What is in force in a match's place is the answer, even with none of the words. Returns those paths."""
    rows = index.execute(
        f"""SELECT old.id, new.id, newer.path, {f"new.id {allowed}" if allowed else 1} FROM files
        JOIN units AS old ON old.file = files.id
        LEFT JOIN links ON target = files.id AND instead
        LEFT JOIN files AS newer ON newer.id = source LEFT JOIN units AS new ON new.file = source
        WHERE files.not_in_force NOTNULL ORDER BY newer.path"""
    )
    had, instead = dict(scores), dict[int, list[str]]()
    for old, new, path, is_allowed in rows:
        if old in had:
            scores[old] = had[old] * 0.7
            instead.setdefault(old, []).extend([path] if path else [])
            if new is not None and is_allowed and scores.get(new, 0) < had[old]:
                linked[new] = Lead(had[old] - had.get(new, 0), None)
                scores[new] = had[old]
    return instead


def _result(
    index: sqlite3.Connection,
    unit: int,
    score: float,
    channels: Mapping[str, Mapping[int, Lead]],
    words: list[str],
    instead: list[str],
) -> Result:
    leads = sorted(
        ((name, it[unit]) for name, it in channels.items() if unit in it), key=lambda it: -it[1].score
    )
    shown = next((lead.passage for _, lead in leads if lead.passage), None) or _first_match(
        index, unit, words
    )
    path, kinds, not_in_force, title, date, line, text, knows = index.execute(
        """SELECT path, kinds, not_in_force, title, date, line, text, knows FROM passages
        JOIN units ON units.id = unit JOIN files ON files.id = file WHERE passages.id = ?""",
        [shown],
    ).fetchone()
    below, snippet = _snippet(text, words)
    if knows is not None:
        snippet = ("Knows: " if knows else "Doesn't know: ") + re.sub(r"^(?:[-*+]|\d+[.)])\s+", "", snippet)
    names = [name for name, _ in leads]
    kind = kinds.split("\n")[1]
    return Result(
        path,
        line + below,
        title,
        kind,
        date or None,
        snippet,
        names,
        round(score, 4),
        not_in_force == "superseded",
        instead if not_in_force == "superseded" else [],
        not_in_force,
        instead,
    )


def _first_match(index: sqlite3.Connection, unit: int, words: list[str]) -> int:
    """Or else its first passage that is neither a heading nor a short label."""
    first, last = index.execute("SELECT min(id), max(id) FROM passages WHERE unit = ?", [unit]).fetchone()
    row = index.execute(
        """SELECT rowid FROM passage_words WHERE passage_words MATCH ? AND rowid BETWEEN ? AND ?
        AND (SELECT unit FROM passages WHERE id = passage_words.rowid) = ? LIMIT 1""",
        [match_any(words), first, last, unit],
    ).fetchone()
    opening = (
        "SELECT id FROM passages WHERE unit = ? ORDER BY text LIKE '#%' OR text GLOB '[A-Z]*: *', id LIMIT 1"
    )
    return int((row or index.execute(opening, [unit]).fetchone())[0])


def _snippet(text: str, words: list[str]) -> tuple[int, str]:
    """The stretch with the most of the query's words, and how many lines down its first one is."""
    stems = {form[: max(4, len(form) - 3)] for word in words[:30] for form in forms_of(word)}
    pattern = "|".join((r"\b" if it.isascii() else "") + re.escape(it) for it in sorted(stems))
    hits = [(it.start(), it[0].lower()) for it in re.finditer(pattern, text, re.IGNORECASE)] or [(0, "")]
    reach = SNIPPET_CHARACTERS * 3 // 4
    first = max(hits, key=lambda hit: len({word for at, word in hits if 0 <= at - hit[0] < reach}))[0]
    start = max(0, min(first - SNIPPET_CHARACTERS // 5, len(text) - SNIPPET_CHARACTERS))
    start = start and (text.find(" ", start, first) + 1 or start)
    stop = start + SNIPPET_CHARACTERS
    piece = " ".join(text[start:stop].split())
    return text.count("\n", 0, first), ("…" if start else "") + piece + ("…" if stop < len(text) else "")
