"""The channels' leads fused into one list, each with the place to show."""

import re
import sqlite3
from collections.abc import Callable, Mapping

from threadbook.extras.search.fulltext import by_text
from threadbook.extras.search.query import Lead, Query, Result, allowed_units
from threadbook.extras.search.relations import OF_KNOWLEDGE, by_facts, by_links, of_days
from threadbook.extras.search.terms import forms_of, match_any, words_of

SNIPPET_CHARACTERS = 200

# Chosen on the first five conversations of benchmarks/retrieval.py.
WEIGHTS = {"meaning": 1.5, "day": 0.4}

Meaning = Callable[[str], dict[int, Lead]]  # from the condition on units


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
