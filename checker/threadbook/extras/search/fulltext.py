"""The text channel: BM25 over whole units and over their passages."""

import sqlite3
from collections import defaultdict

from threadbook.extras.search.query import Lead
from threadbook.extras.search.terms import match_any, match_neighbours

MOST_UNITS = 300
MOST_PASSAGES = 500

# Chosen on the first five conversations of benchmarks/retrieval.py.
WEIGHTS = {"unit": 1.0, "passage": 1.0, "neighbour": 0.7, "near": 0.5, "names": 2.0}


def by_text(index: sqlite3.Connection, words: list[str], allowed: str) -> dict[int, Lead]:
    """Scores are at most 1. A unit ranks by all it holds, and by its best passage with its neighbours."""
    if not words:
        return {}
    units = dict(
        index.execute(
            f"SELECT rowid, -bm25(unit_words, ?, 1.0) AS score FROM unit_words WHERE unit_words MATCH ?"
            f" {allowed and 'AND +rowid ' + allowed} ORDER BY score DESC, rowid LIMIT ?",
            [WEIGHTS["names"], match_any(words), MOST_UNITS],
        )
    )
    # Where very many units match, scoring every passage would be slow, so only the best units' are.
    among = list(units) if len(units) == MOST_UNITS else None
    found = best_passages(index, "passage_words", match_any(words), allowed, among)
    near = best_passages(index, "passage_words", match_neighbours(words), allowed)
    alone = {key: found.get(key, 0) + WEIGHTS["near"] * near.get(key, 0) for key in found | near}
    places: dict[int, Lead] = defaultdict(lambda: Lead(0, None))
    for (unit, passage), score in alone.items():
        around = max(alone.get((unit, passage + step), 0) for step in (-1, 1))
        if (score := score + WEIGHTS["neighbour"] * around) > places[unit].score:
            places[unit] = Lead(score, passage)

    top_unit = max(units.values(), default=0) or 1
    top_place = max((lead.score for lead in places.values()), default=0) or 1
    share = WEIGHTS["unit"] / (WEIGHTS["unit"] + WEIGHTS["passage"])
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
