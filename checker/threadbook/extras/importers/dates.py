"""Dates as people write them in headings, fields and file names."""

import re
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

_MONTHS = "january february march april may june july august september october november december"
_NAMES = {name[:size]: n for n, name in enumerate(_MONTHS.split(), 1) for size in (3, 4, 9)}
_MONTH = rf"(?P<m>{'|'.join(sorted(_NAMES, key=len, reverse=True))})\.?"
_DAY = r"(?P<d>\d{1,2})(?:st|nd|rd|th|\.)?"
_YEAR = r"(?P<y>(?:19|20)\d\d)"
_WIDE = str.maketrans("０１２３４５６７８９－／．‐‑–−", "0123456789-/.----")  # each keeps its offset
_TIME = r"(?:[-T_ ](?P<t>[0-2]\d:?[0-5]\d(?::?[0-5]\d)?)Z?)?"
_SURE = [
    re.compile(rf"(?<![^\W_]){pattern}(?!\d)", re.IGNORECASE)
    for pattern in (
        rf"{_YEAR}(?:[-/._]|[年년] ?)(?P<m>\d\d?)(?:[-/._]|[月월] ?)(?P<d>\d\d?)[日일]?{_TIME}",
        rf"{_YEAR}[-/]{_MONTH}[-/]{_DAY}",
        rf"{_YEAR}(?P<m>[01]\d)(?P<d>[0-3]\d){_TIME}",
        rf"{_MONTH}\s+(?:the\s+)?{_DAY},?\s+{_YEAR}",
        rf"{_DAY}[-/\s]+(?:of\s+)?{_MONTH},?[-/\s]+{_YEAR}",
        rf"(?P<d>\d\d?)\.\s?(?P<m>\d\d?)\.\s?{_YEAR}",
    )
]
_EITHER_WAY = re.compile(rf"(?<![\w/-])(\d\d?)[-/](\d\d?)[-/]{_YEAR}(?!\d)")


class Stamp(NamedTuple):
    """`day` is YYYY-MM-DD, or empty where the text could mean two days."""

    day: str
    time: str
    start: int
    end: int


def day_comes_first(text: str) -> bool | None:
    """What the dates that can be read only one way, such as 29/06/2025, say of the others in a text."""
    found = _EITHER_WAY.findall(text.translate(_WIDE))
    votes = {int(a) > 12 for a, b, _ in found if (int(a) > 12) != (int(b) > 12)}
    return votes.pop() if len(votes) == 1 else None


def find_date(text: str, day_first: bool | None = None) -> Stamp | None:
    return min(_stamps(text.translate(_WIDE), day_first), key=lambda stamp: stamp.start, default=None)


def _stamps(text: str, day_first: bool | None) -> Iterator[Stamp]:
    for pattern in _SURE:
        for match in pattern.finditer(text):
            month = _NAMES.get(match["m"].lower(), match["m"])
            if day := _iso(match["y"], month, match["d"]):
                yield Stamp(day, (match.groupdict().get("t") or "").replace(":", ""), *match.span())
    for match in _EITHER_WAY.finditer(text):
        one, other, year = match.groups()
        readings = {True: _iso(year, other, one), False: _iso(year, one, other)}
        days = set(filter(None, readings.values()))
        if len(days) == 1:
            yield Stamp(days.pop(), "", *match.span())
        elif days:
            yield Stamp("" if day_first is None else readings[day_first], "", *match.span())


def _iso(year: str, month: str | int, day: str) -> str:
    try:
        return date(int(year), int(month), int(day)).isoformat()
    except ValueError:
        return ""
