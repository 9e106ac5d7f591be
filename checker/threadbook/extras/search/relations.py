"""The ledger channel: who knows a fact, what links to the best answers, and which days a query names."""

import json
import re
import sqlite3
from datetime import date, timedelta

from threadbook.book.dates import find_date
from threadbook.extras.search.fulltext import best_passages
from threadbook.extras.search.query import Lead
from threadbook.extras.search.terms import match_any, match_word

OF_KNOWLEDGE = frozenset(
    ("know", "knows", "knew", "known", "told", "aware", "unaware", "learnt", "learned", "doesn", "not")
)
_DENIED = re.compile(r"\b(?:not|never|unaware)\b|n['’]t\b", re.IGNORECASE)
_FOLLOWED = 3  # of the best results, whose links are followed
_REPORTED_WITHIN = timedelta(days=7)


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
