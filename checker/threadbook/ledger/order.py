"""The two orders of entries, as written and as read, and the numbers that titles give."""

import math
import re
from collections.abc import Iterable
from functools import cached_property

from threadbook.base.markdown.names import key_of
from threadbook.book.dates import find_date
from threadbook.book.facts import CHAPTER
from threadbook.book.links import Links, stem
from threadbook.book.versions import current_versions
from threadbook.git.log import Arrival, arrivals, day_of
from threadbook.git.objects import Objects
from threadbook.ledger.chains import Chains

CITATION = re.compile(CHAPTER, re.IGNORECASE)

_UNITS = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_WORDS = {word: n for n, word in enumerate([*_UNITS.split(), "seventeen", "eighteen", "nineteen"], 1)}
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_ROMAN = {"i": 1, "v": 5, "x": 10, "l": 50}
_LEADING = re.compile(r"第\s*(\d{1,9})|(\d{1,3})(?:[.:)] | [-–—] |$)")
_SERIAL = re.compile(r"adr[ -]*(\d{1,9})", re.IGNORECASE)
_IN_NAME = re.compile(r"(?:ch(?:apter)?[-_ ]?)?(\d{1,4})(?:[-_ .](?!\d\d[-_.]\d\d)|$)", re.IGNORECASE)

_ENDS = {"prologue": -math.inf, "epilogue": math.inf}


_WORDS |= {word: 20 + 10 * n for n, word in enumerate(_TENS)}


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


class Order:
    def __init__(self, links: Links, objects: Objects | None, tip: str | None) -> None:
        self.book = links.book
        self.chains = Chains(links)
        self.objects = objects
        self.tip = tip
        self._times: dict[str, tuple[str, float, list[str]]] = {}
        self._numbers: dict[str, dict[str, float | None]] = {}

    @cached_property
    def arrived(self) -> dict[str, Arrival]:
        """An earlier version counts from when its text was first published, not from the revision."""
        found = arrivals(self.objects, self.tip, self.book.config.root) if self.objects else {}
        for version, current in current_versions(self.book).items():
            if current in found:
                found[version] = min(found[current], found.get(version, found[current]))
        return found

    def date(self, path: str) -> str:
        """The day that it gives, in a field or its name, or else that of its first commit."""
        given = self.book.outline(path).date or find_date(stem(path))
        if not given and self.objects and path in self.arrived:
            return day_of(self.objects, self.arrived[path].commit)
        return given

    def moment(self, path: str) -> tuple[str, float]:
        arrival = self.arrived.get(path)
        return self.date(path) or "9999", arrival.rank if arrival else math.inf

    def by_time(self, paths: Iterable[str]) -> list[str]:
        """Oldest first. Within a day, by first commit; what is not committed comes last."""

        def when(path: str) -> tuple[str, float, list[str]]:
            if path not in self._times:
                natural = [part.zfill(12) if part.isdigit() else part for part in re.split(r"(\d+)", path)]
                self._times[path] = (*self.moment(path), natural)
            return self._times[path]

        return sorted(paths, key=when)

    def reading(self, kind: str, drafts: Iterable[str] = ()) -> list[str]:
        """The records of a kind that stand, each in the place of the first that it supersedes."""
        standing = [path for path in self.book.paths_of(kind) if self.chains.in_force(path)]
        lines = {path: self.chains.ancestors(path) for path in standing}
        written = self.by_time({it for line in lines.values() for it in line})
        rank = {path: n for n, path in enumerate(written)}
        standing.sort(key=lambda path: (min(rank[it] for it in lines[path]), rank[path]))
        lines = {path: lines[path] for path in standing} | {path: [path] for path in drafts}

        numbers = {path: n for path, line in lines.items() if (n := self._number(line)) is not None}
        # The halves of a split chapter share a number. If others share the first, each part starts again.
        first = min((n for n in numbers.values() if n >= 1), default=None)
        if len({lines[path][-1] for path, n in numbers.items() if n == first}) > 1:
            numbers = {}
        asked = {
            path: [it for old in line if (it := self.book.outline(old).order)] for path, line in lines.items()
        }
        orders = {path: float(said[0]) for path, said in asked.items() if said}
        is_scale = bool(numbers) or 2 * len(orders) > len(lines)
        places, highest = {}, 0.0
        for path in lines:
            name = key_of(self.book.outline(path).title).partition("_")[0]
            number = numbers.get(path, orders.get(path) if is_scale and not numbers else None)
            highest = max(highest, number or 0)
            places[path] = _ENDS.get(name, highest) if number is None else number
        if is_scale:  # an `Order` takes that number's place, before whichever had it
            return sorted(lines, key=lambda path: (orders.get(path, places[path]), path not in orders))
        found, at = sorted((path for path in lines if path not in orders), key=places.__getitem__), -1
        for path in sorted(orders, key=orders.__getitem__):
            found.insert(at := max(at + 1, math.ceil(orders[path]) - 1), path)
        return found

    def numbered(self, name: str, kind: str) -> list[str]:
        """What `chapter 3` means: the one of that number or, where titles have none, the third."""
        found, number = CITATION.fullmatch(name.strip()), chapter_number(name.strip())
        if found is None or number is None:
            return []
        word = "scene" if found["word"].lower() == "scene" else "chapter"
        kind = word if word in self.book.config.kinds else kind
        if kind not in self._numbers:
            titled = {it: self._number(self.chains.ancestors(it)) for it in self.reading(kind)}
            body = [it for it in titled if key_of(self.book.outline(it).title).partition("_")[0] not in _ENDS]
            has_numbers = any(n is not None for n in titled.values())
            self._numbers[kind] = titled if has_numbers else {it: n for n, it in enumerate(body, 1)}
        return [path for path, its in self._numbers[kind].items() if its == number]

    def _number(self, line: list[str]) -> float | None:
        """A revision may renumber a chapter. A serial number only says when it was written."""
        titles = [self.book.outline(path).title for path in line]
        chapters = (n for title in titles if (n := chapter_number(title)) is not None)
        serials = (serial_number(title, stem(path)) for title, path in zip(titles, line, strict=True))
        return next(chapters, min((n for n in serials if n is not None), default=None))
