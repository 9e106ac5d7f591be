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
    ChannelScore,
    Query,
    SearchResult,
    allowed_units,
    match_any,
    match_neighbours,
    match_word,
    query_words,
)

_MAX_UNITS = 300
_MAX_PASSAGES = 500

# Chosen on the first five conversations of benchmarks/retrieval.py.
TEXT_WEIGHTS = {"unit": 1.0, "passage": 1.0, "neighbour": 0.7, "near": 0.5, "names": 2.0}

_KNOWLEDGE_WORDS = frozenset(
    ("know", "knows", "knew", "known", "told", "aware", "unaware", "learnt", "learned", "doesn", "not")
)
_NEGATION = re.compile(r"\b(?:not|never|unaware)\b|n['’]t\b", re.IGNORECASE)
_FOLLOWED_RESULTS = 3  # links are followed from this many of the best results
_REPORTED_WITHIN = timedelta(days=7)

SNIPPET_CHARACTERS = 200

# Chosen on the first five conversations of benchmarks/retrieval.py.
WEIGHTS = {"meaning": 1.5, "day": 0.4}

MeaningScorer = Callable[[str], dict[int, ChannelScore]]  # takes the SQL condition from `allowed_units`


def rank(index: sqlite3.Connection, query: Query, meaning: MeaningScorer | None) -> list[SearchResult]:
    """Return the best results for a query, adding up the scores of all channels."""
    words, allowed = query_words(query.text), allowed_units(index, query)
    facts = _by_facts(index, query.text, words, allowed)
    if facts:  # otherwise every "Knows" heading would match
        words = [word for word in words if word not in _KNOWLEDGE_WORDS]
    channels = {"text": _by_text(index, words, allowed), "facts": facts}
    if meaning and words:
        nearest = meaning(allowed)
        # Cosines run higher for some queries than for others, so they are measured from just under the best.
        floor = max((match.score for match in nearest.values()), default=0) - 0.3
        channels["meaning"] = {
            unit: match._replace(score=WEIGHTS["meaning"] * (match.score - floor))
            for unit, match in nearest.items()
            if match.score > floor
        }
    channels["links"] = _by_links(index, _total_scores(channels), allowed)
    scores = _total_scores(channels)
    for unit, fit in _by_date(index, query.text, list(scores)).items():
        scores[unit] += WEIGHTS["day"] * fit
    replacements = _demote_replaced(index, scores, channels["links"], allowed)

    cutoff = min(sorted(scores.values(), reverse=True)[: query.limit], default=0)
    best = [unit for unit, score in scores.items() if round(score, 4) >= round(cutoff, 4)]  # with all ties
    results = [
        _make_result(index, unit, scores[unit], channels, words, replacements.get(unit, [])) for unit in best
    ]
    return sorted(results, key=lambda result: (-result.score, result.path, result.line))[: query.limit]


def _by_text(index: sqlite3.Connection, words: list[str], allowed: str) -> dict[int, ChannelScore]:
    """Score units from 0 to 1 by their words: the whole text, and the best passage with its neighbours."""
    if not words:
        return {}
    units = dict(
        index.execute(
            f"SELECT rowid, -bm25(unit_words, ?, 1.0) AS score FROM unit_words WHERE unit_words MATCH ?"
            f" {allowed and 'AND +rowid ' + allowed} ORDER BY score DESC, rowid LIMIT ?",
            [TEXT_WEIGHTS["names"], match_any(words), _MAX_UNITS],
        )
    )
    # Where very many units match, scoring every passage would be slow, so only the best units are scored.
    among = list(units) if len(units) == _MAX_UNITS else None
    found = _best_passages(index, "passage_words", match_any(words), allowed, among)
    near = _best_passages(index, "passage_words", match_neighbours(words), allowed)
    passage_scores = {
        key: found.get(key, 0) + TEXT_WEIGHTS["near"] * near.get(key, 0) for key in found | near
    }
    best_passage: dict[int, ChannelScore] = defaultdict(lambda: ChannelScore(0, None))
    for (unit, passage), score in passage_scores.items():
        neighbour_score = max(passage_scores.get((unit, passage + step), 0) for step in (-1, 1))
        if (score := score + TEXT_WEIGHTS["neighbour"] * neighbour_score) > best_passage[unit].score:
            best_passage[unit] = ChannelScore(score, passage)

    top_unit = max(units.values(), default=0) or 1
    top_passage = max((best.score for best in best_passage.values()), default=0) or 1
    unit_share = TEXT_WEIGHTS["unit"] / (TEXT_WEIGHTS["unit"] + TEXT_WEIGHTS["passage"])
    return {
        unit: ChannelScore(
            unit_share * units.get(unit, 0) / top_unit
            + (1 - unit_share) * best_passage[unit].score / top_passage,
            best_passage[unit].passage,
        )
        for unit in sorted({*units, *best_passage})
    }


def _best_passages(
    index: sqlite3.Connection, table: str, match: str, allowed: str, among: list[int] | None = None
) -> dict[tuple[int, int], float]:
    """Return the BM25 scores of the best matches in a full-text table, by unit and passage."""
    if not match:
        return {}
    condition = allowed and f"AND (SELECT unit FROM passages WHERE id = {table}.rowid) {allowed}"
    if among:
        condition = f"AND +rowid IN (SELECT id FROM passages WHERE unit IN ({', '.join(map(str, among))}))"
    rows = index.execute(
        f"""SELECT unit, id, score FROM passages JOIN (
          SELECT rowid AS found, -bm25({table}) AS score FROM {table} WHERE {table} MATCH ? {condition}
          ORDER BY score DESC, rowid LIMIT ?) ON id = found ORDER BY score DESC, id""",
        [match, _MAX_PASSAGES],
    )
    return {(unit, passage): score for unit, passage, score in rows}


def _by_facts(
    index: sqlite3.Connection, text: str, words: list[str], allowed: str
) -> dict[int, ChannelScore]:
    """Score people by a fact that has most of the query's words. Asking who knows ranks them first."""
    asks_who_knows = not _KNOWLEDGE_WORDS.isdisjoint(words)
    topic_words = list(dict.fromkeys(word for word in words if word not in _KNOWLEDGE_WORDS))[:20]
    found = _best_passages(index, "fact_words", match_any(topic_words), allowed)
    if not found:
        return {}
    select = "SELECT rowid FROM fact_words WHERE fact_words MATCH ?"
    facts_with = {word: {row[0] for row in index.execute(select, [match_word(word)])} for word in topic_words}
    scores: dict[int, ChannelScore] = {}
    for unit, passage in list(found)[:100]:
        knows, names = index.execute(
            "SELECT knows, lower(names) FROM passages JOIN units ON units.id = unit WHERE passages.id = ?",
            [passage],
        ).fetchone()
        name_words = re.findall(r"\w+", names)
        matched = [word for word in topic_words if passage in facts_with[word] or word in name_words]
        share = len(matched) / len(topic_words)
        # "Who knows" prefers facts under Knows, and "who doesn't know" those under Doesn't Know.
        is_in_wanted_list = bool(knows) != bool(_NEGATION.search(text))
        weight = (2.0 if is_in_wanted_list else 1.0) if asks_who_knows else 0.5
        if share > 0.5 and share * weight > scores.get(unit, ChannelScore(0, None)).score:
            scores[unit] = ChannelScore(share * weight, passage)
    return scores


def _by_links(index: sqlite3.Connection, scores: dict[int, float], allowed: str) -> dict[int, ChannelScore]:
    """Score the records that are linked to or from the best results. Many links make each count less."""
    linked_scores: dict[int, ChannelScore] = {}
    for unit in sorted(scores, key=lambda candidate: (-scores[candidate], candidate))[:_FOLLOWED_RESULTS]:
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
            linked_scores[other] = ChannelScore(
                max(score, linked_scores.get(other, ChannelScore(0, None)).score), None
            )
    return linked_scores


def _by_date(index: sqlite3.Connection, text: str, units: list[int]) -> dict[int, float]:
    """Score from 0 to 1 how well each unit's date fits the day or the month that the query names."""
    text = text[:500]
    month = re.search(r"\b([A-Za-z]{3,9}),? (\d{4})\b", text)
    if day := find_date(text):
        first = last = date.fromisoformat(day)
    elif month and (day := find_date(f"1 {month[1]} {month[2]}")):
        first = date.fromisoformat(day)
        last = first + timedelta(days=30)
    else:
        return {}
    if last.year > 9000:  # adding days could overflow
        return {}
    rows = index.execute(
        "SELECT id, date FROM units WHERE id IN (SELECT value FROM json_each(?))", [json.dumps(units)]
    )
    # What happened on a day is often written down a few days later.
    latest = (last + _REPORTED_WITHIN).isoformat()
    return {unit: 1.0 if dated <= last.isoformat() else 0.6 for unit, dated in rows if day <= dated <= latest}


def _total_scores(channels: Mapping[str, Mapping[int, ChannelScore]]) -> dict[int, float]:
    scores: dict[int, float] = {}
    for channel in channels.values():
        for unit, match in channel.items():
            scores[unit] = scores.get(unit, 0) + match.score
    return scores


def _demote_replaced(
    index: sqlite3.Connection, scores: dict[int, float], linked: dict[int, ChannelScore], allowed: str
) -> dict[int, list[str]]:
    """Rank matches that are not in force below their replacements, changing `scores` and `linked`.

    A replacement is found even if it has none of the query's words. Returns the paths of the replacements of
    each unit that is not in force.
    """
    rows = index.execute(
        f"""SELECT old.id, new.id, newer.path, {f"new.id {allowed}" if allowed else 1} FROM files
        JOIN units AS old ON old.file = files.id
        LEFT JOIN links ON target = files.id AND instead
        LEFT JOIN files AS newer ON newer.id = source LEFT JOIN units AS new ON new.file = source
        WHERE files.not_in_force NOTNULL ORDER BY newer.path"""
    )
    before, replacements = dict(scores), dict[int, list[str]]()
    for old, new, path, is_allowed in rows:
        if old in before:
            scores[old] = before[old] * 0.7
            replacements.setdefault(old, []).extend([path] if path else [])
            if new is not None and is_allowed and scores.get(new, 0) < before[old]:
                linked[new] = ChannelScore(before[old] - before.get(new, 0), None)
                scores[new] = before[old]
    return replacements


def _make_result(
    index: sqlite3.Connection,
    unit: int,
    score: float,
    channels: Mapping[str, Mapping[int, ChannelScore]],
    words: list[str],
    replacements: list[str],
) -> SearchResult:
    matches = sorted(
        ((name, channel[unit]) for name, channel in channels.items() if unit in channel),
        key=lambda pair: -pair[1].score,
    )
    passage = next((match.passage for _, match in matches if match.passage), None)
    passage = passage or _first_match(index, unit, words)
    path, kinds, not_in_force, title, date, line, text, knows = index.execute(
        """SELECT path, kinds, not_in_force, title, date, line, text, knows FROM passages
        JOIN units ON units.id = unit JOIN files ON files.id = file WHERE passages.id = ?""",
        [passage],
    ).fetchone()
    line_offset, snippet = _snippet(text, words)
    if knows is not None:
        snippet = ("Knows: " if knows else "Doesn't know: ") + re.sub(r"^(?:[-*+]|\d+[.)])\s+", "", snippet)
    names = [name for name, _ in matches]
    kind = kinds.split("\n")[1]
    return SearchResult(
        path,
        line + line_offset,
        title,
        kind,
        date or None,
        snippet,
        names,
        round(score, 4),
        not_in_force == "superseded",
        replacements if not_in_force == "superseded" else [],
        not_in_force,
        replacements,
    )


def _first_match(index: sqlite3.Connection, unit: int, words: list[str]) -> int:
    """Return a unit's first matching passage, or else its first that is not a heading or a label."""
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
    """Return the line offset and the text of the excerpt that has the most of the query's words."""
    stems = {form[: max(4, len(form) - 3)] for word in words[:30] for form in forms_of(word)}
    pattern = "|".join((r"\b" if stem.isascii() else "") + re.escape(stem) for stem in sorted(stems))
    hits = {match.start(): match[0].lower() for match in re.finditer(pattern, text, re.IGNORECASE)}
    window = SNIPPET_CHARACTERS * 3 // 4

    def distinct_words_from(start: int) -> int:
        return len({word for offset, word in hits.items() if start <= offset < start + window})

    first = max(hits, key=distinct_words_from, default=0)
    start = max(0, min(first - SNIPPET_CHARACTERS // 5, len(text) - SNIPPET_CHARACTERS))
    if start:  # begin at a word
        start = text.find(" ", start, first) + 1 or start
    stop = start + SNIPPET_CHARACTERS
    piece = " ".join(text[start:stop].split())
    return text.count("\n", 0, first), ("…" if start else "") + piece + ("…" if stop < len(text) else "")
