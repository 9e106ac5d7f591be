"""Dates as people spell them. What does not parse, or could mean two days, stays text."""

import re
import unicodedata
from datetime import date

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_MONTH = rf"(?P<m>{'|'.join(_MONTHS)})[a-z]*\.?"
_DAY = r"(?P<d>\d{1,2})(?:st|nd|rd|th|\.)?"
_SPELLINGS = (
    r"(?P<y>\d{4})[-/._年] ?(?P<m>\d{1,2})[-/._月] ?(?P<d>\d{1,2})",
    rf"{_DAY}[ -](?:of )?{_MONTH},?[ -](?P<y>\d{{4}})",
    rf"{_MONTH} {_DAY},? (?P<y>\d{{4}})",
    r"(?P<d>\d{1,2})\.(?P<m>\d{1,2})\.(?P<y>\d{4})",
    r"(?P<d>1[3-9]|[23]\d)[/-](?P<m>\d{1,2})[/-](?P<y>\d{4})",
    r"(?P<m>\d{1,2})[/-](?P<d>1[3-9]|[23]\d)[/-](?P<y>\d{4})",
    r"(?P<y>(?:19|20)\d\d)(?P<m>\d\d)(?P<d>\d\d)",
)


def find_date(text: str) -> str:
    """The date in `text` as YYYY-MM-DD, or nothing."""
    if not text.isascii():
        text = re.sub("[‐-―−]", "-", unicodedata.normalize("NFKC", text))
    for spelling in _SPELLINGS:
        if found := re.search(rf"(?<!\d){spelling}(?!\d)", text, re.IGNORECASE):
            month = int(found["m"]) if found["m"].isdigit() else _MONTHS.index(found["m"].casefold()) + 1
            try:
                return date(int(found["y"]), month, int(found["d"])).isoformat()
            except ValueError:
                continue
    return ""
