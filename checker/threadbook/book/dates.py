"""Finding dates in text, in the many ways that people spell them."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from datetime import date
from functools import cache
from typing import NamedTuple

from threadbook.base.patterns import lazy_pattern

_MONTH_NAMES = (
    "jan|janu|january|januar",
    "feb|febr|february|febuary|februar",
    "mar|marc|march",
    "apr|apri|april",
    "may",
    "jun|june|juni",
    "jul|july|juli",
    "aug|augu|august",
    "sep|sept|september|septembre",
    "oct|octo|october|octobre",
    "nov|nove|november|novembre",
    "dec|dece|december|decembre",
)
_MONTH_NUMBERS = {names[:3]: number for number, names in enumerate(_MONTH_NAMES, 1)}

_YEAR = r"(?P<year>\d{4})"
_MONTH = r"(?P<month>\d\d?)"
_MONTH_NAME = rf"(?<![a-z])(?P<month>{'|'.join(_MONTH_NAMES)})\.?"
_DAY = r"(?P<day>\d\d?)"
_ORDINAL_DAY = rf"{_DAY}(?:st|nd|rd|th|\.)?"
_TIME = r"(?:[-T_ ](?P<time>[0-2]\d:?[0-5]\d(?::?[0-5]\d)?)Z?)?"
_SPELLINGS = (
    rf"{_YEAR}[-/._年년]\s*{_MONTH}[-/._月월]\s*{_DAY}[日일]?{_TIME}",  # 2026-03-14, 2026年3月14日
    rf"{_YEAR}[-/]{_MONTH_NAME}[-/]{_ORDINAL_DAY}",  # 2026-Mar-14
    rf"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d){_TIME}",  # 20260314
    rf"{_MONTH_NAME}\s+(?:the\s+)?{_ORDINAL_DAY}(?:,\s*|\s+){_YEAR}",  # March 14th, 2026
    rf"{_ORDINAL_DAY}[-/\s]*+(?:of\s+)?{_MONTH_NAME},?[-/\s]*+{_YEAR}",  # 14 March 2026
    rf"{_DAY}\.\s*{_MONTH}\.\s*{_YEAR}",  # 14.03.2026
)
_PLAIN_DATE = lazy_pattern(r"(\d{4})-(\d\d)-(\d\d)(?!\d)")  # most texts begin so, and need no other pattern
_EITHER_ORDER = rf"(\d\d?)[-/](\d\d?)[-/]{_YEAR}(?!\d)"  # 14/03/2026 or 03/14/2026
_EITHER_ORDER_AS_WORD = rf"(?<![\w/-]){_EITHER_ORDER}"


class DateMatch(NamedTuple):
    """A date that was found in a text, and its offsets there."""

    day: str  # YYYY-MM-DD, or empty if the text could mean two days
    time: str  # HHMM, HHMMSS or empty
    start: int
    end: int


def find_date(text: str) -> str:
    """Return the first date in `text` as YYYY-MM-DD, or "". One that could mean two days is skipped."""
    if (plain := _PLAIN_DATE.match(text)) and (day := _iso_date(*plain.groups())):
        return day
    matches = _matches(_normalize(text), whole_words=False, day_first=None)
    return min(((match.start, match.day) for match in matches if match.day), default=(0, ""))[1]


def locate_date(text: str, day_first: bool | None = None) -> DateMatch | None:
    """Return the first date in `text` with its position, for callers that cut it out.

    A date that is part of a word, as in `v20260101`, does not count. `day_first` says how to read
    `03/04/2026`; without it, such a match has an empty `day`.
    """
    normalized = _normalize(text)
    matches = _matches(normalized, whole_words=True, day_first=day_first)
    first = min(matches, key=lambda match: match.start, default=None)
    if first is None or normalized == text:
        return first
    return first._replace(start=_original_offset(text, first.start), end=_original_offset(text, first.end))


def day_comes_first(text: str) -> bool | None:
    """Return whether `text` writes the day before the month, or None if it does not show, or does both.

    Only dates that can be read one way, such as 29/06/2025, are evidence.
    """
    found = re.findall(_EITHER_ORDER_AS_WORD, _normalize(text))
    orders = {int(first) > 12 for first, second, _ in found if (int(first) > 12) != (int(second) > 12)}
    return orders.pop() if len(orders) == 1 else None


def _normalize(text: str) -> str:
    """Turn full-width digits, typographic dashes and similar characters into plain ones."""
    return text if text.isascii() else re.sub("[‐-―−]", "-", unicodedata.normalize("NFKC", text))


def _original_offset(text: str, offset: int) -> int:
    """Map an offset in the normalized text back to `text`, whose length may differ (`…` becomes `...`)."""
    return bisect_right(range(len(text) + 1), offset, key=lambda end: len(_normalize(text[:end]))) - 1


@cache
def _patterns(whole_words: bool) -> list[re.Pattern[str]]:
    boundary = r"(?<![^\W_])" if whole_words else r"(?<!\d)"
    return [re.compile(rf"{boundary}{spelling}(?!\d)", re.IGNORECASE) for spelling in _SPELLINGS]


def _matches(text: str, *, whole_words: bool, day_first: bool | None) -> Iterator[DateMatch]:
    """Yield every date in the normalized `text` that exists in the calendar, in no particular order."""
    if not re.search(r"\d{4}", text):
        return
    for pattern in _patterns(whole_words):
        for match in pattern.finditer(text):
            month = _MONTH_NUMBERS.get(match["month"][:3].lower(), match["month"])
            if day := _iso_date(match["year"], month, match["day"]):
                time = (match.groupdict().get("time") or "").replace(":", "")
                yield DateMatch(day, time, *match.span())
    for match in re.finditer(_EITHER_ORDER_AS_WORD if whole_words else rf"(?<!\d){_EITHER_ORDER}", text):
        first, second, year = match.groups()
        readings = {True: _iso_date(year, second, first), False: _iso_date(year, first, second)}
        days = set(filter(None, readings.values()))
        if len(days) == 1:
            yield DateMatch(days.pop(), "", *match.span())
        elif days:
            yield DateMatch("" if day_first is None else readings[day_first], "", *match.span())


def _iso_date(year: str, month: str | int, day: str) -> str:
    try:
        return date(int(year), int(month), int(day)).isoformat()
    except ValueError:
        return ""
