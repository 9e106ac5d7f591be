"""The number that a chapter's title or a file's name gives."""

import re

from threadbook.book.facts import CHAPTER

CITATION = re.compile(CHAPTER, re.IGNORECASE)

_UNITS = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_WORDS = {word: n for n, word in enumerate([*_UNITS.split(), "seventeen", "eighteen", "nineteen"], 1)}
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_WORDS |= {word: 20 + 10 * n for n, word in enumerate(_TENS)}
_ROMAN = {"i": 1, "v": 5, "x": 10, "l": 50}
_LEADING = re.compile(r"第\s*(\d{1,9})|(\d{1,3})(?:[.:)] | [-–—] |$)")
_SERIAL = re.compile(r"adr[ -]*(\d{1,9})", re.IGNORECASE)
_IN_NAME = re.compile(r"(?:ch(?:apter)?[-_ ]?)?(\d{1,4})(?:[-_ .](?!\d\d[-_.]\d\d)|$)", re.IGNORECASE)


def chapter_number(title: str) -> float | None:
    """Of `Chapter 3`, `Chapter Three`, `Chapter III` or `Chapter 3.5`."""
    found = CITATION.match(title)
    if found is None:
        return None
    said = found["number"].casefold()
    if said[0].isdecimal():
        return float(said)
    if (words := re.split("[ -]", said))[0] in _WORDS:
        return sum(_WORDS.get(word, 0) for word in words)
    values = [_ROMAN.get(letter, 1) for letter in said]
    return sum(-it if it < after else it for it, after in zip(values, [*values[1:], 0], strict=True))


def serial_number(title: str, name: str) -> float | None:
    """Of `3. Title`, `ADR-3` or `003-name`."""
    found = _LEADING.match(title) or _SERIAL.match(title) or _IN_NAME.match(name)
    return int(found[found.lastindex or 0]) if found else None
