"""Dates as people spell them. What does not parse, or could mean two days, stays text."""

import re
import unicodedata
from contextlib import suppress
from datetime import date

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_ENDINGS = "uary|ruary|ch|il|e|y|ust|t|tember|ober|ember|uar|ruar|i|embre|obre"
_MONTH = rf"(?<![a-z])(?P<m>{'|'.join(_MONTHS)})(?:{_ENDINGS})?\.?"
_DAY = r"(?P<d>\d{1,2})(?:st|nd|rd|th|\.)?"
_SPELLINGS = (
    r"(?P<y>\d{4})[-/._年년] ?(?P<m>\d{1,2})[-/._月월] ?(?P<d>\d{1,2})",
    rf"{_DAY}[ /-]?(?:of )?{_MONTH},?[ /-]?(?P<y>\d{{4}})",
    rf"{_MONTH} (?:the )?{_DAY}(?:, ?| )(?P<y>\d{{4}})",
    rf"(?P<y>\d{{4}})[/-]{_MONTH}[/-]{_DAY}",
    r"(?P<d>\d{1,2})\. ?(?P<m>\d{1,2})\. ?(?P<y>\d{4})",
    r"(?P<d>\d{1,2})[/-](?P<m>(?P=d))[/-](?P<y>\d{4})",
    r"(?P<d>1[3-9]|[23]\d)[/-](?P<m>\d{1,2})[/-](?P<y>\d{4})",
    r"(?P<m>\d{1,2})[/-](?P<d>1[3-9]|[23]\d)[/-](?P<y>\d{4})",
    r"(?P<y>(?:19|20)\d\d)(?P<m>\d\d)(?P<d>\d\d)",
)


def find_date(text: str) -> str:
    """The first date in `text` as YYYY-MM-DD, or nothing."""
    if not text.isascii():
        text = re.sub("[‐-―−]", "-", unicodedata.normalize("NFKC", text))
    if not re.search(r"\d{4}", text):
        return ""
    text, first = " ".join(text.casefold().split()), (len(text), "")
    for spelling in _SPELLINGS:
        for found in re.finditer(rf"(?<!\d){spelling}(?!\d)", text):
            month = int(found["m"]) if found["m"].isdigit() else _MONTHS.index(found["m"]) + 1
            with suppress(ValueError):
                day = date(int(found["y"]), month, int(found["d"])).isoformat()
                if found.start() == 0:
                    return day
                # Of two spellings that share digits, the one that is listed first counts.
                if found.end() <= first[0] or not first[1]:
                    first = (found.start(), day)
                break
    return first[1]
