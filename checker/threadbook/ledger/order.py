"""The two orders of entries: as they were written, and as they are read."""

import re
from collections.abc import Iterable
from functools import cached_property

from threadbook.book.dates import find_date
from threadbook.book.links import Links, stem
from threadbook.git.arrivals import Arrival, arrivals, day_of
from threadbook.git.objects import Objects
from threadbook.ledger.chains import Chains
from threadbook.markdown.names import key_of

_UNITS = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_WORDS = {word: n for n, word in enumerate([*_UNITS.split(), "seventeen", "eighteen", "nineteen"], 1)}
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_WORDS |= {word: 20 + 10 * n for n, word in enumerate(_TENS)}
_IN_TITLE = re.compile(
    r"(?:(?:chapter|ch\.?|kapitel|chapitre|cap\w+lo|глава|scene|adr)[ -]*|第\s*)(\d+)|(\d{1,3})[.:)] ",
    re.IGNORECASE,
)
_IN_NAME = re.compile(r"(?:ch(?:apter)?[-_ ]?)?(\d{1,4})(?:[-_ .](?!\d\d[-_.]\d\d)|$)", re.IGNORECASE)


class Order:
    def __init__(self, links: Links, objects: Objects | None, tip: str | None) -> None:
        self.book = links.book
        self.chains = Chains(links)
        self.objects = objects
        self.tip = tip

    @cached_property
    def arrived(self) -> dict[str, Arrival]:
        return arrivals(self.objects, self.tip, self.book.config.root) if self.objects else {}

    def date(self, path: str) -> str:
        """The day that it gives, in a field or its name, or else that of its first commit."""
        given = self.book.outline(path).date or find_date(stem(path))
        if not given and self.objects and path in self.arrived:
            return day_of(self.objects, self.arrived[path].commit)
        return given

    def by_time(self, paths: Iterable[str]) -> list[str]:
        """Oldest first. Within a day, by first commit; what is not committed comes last."""

        def when(path: str) -> tuple[str, float, list[str]]:
            arrival = self.arrived.get(path)
            natural = [part.zfill(12) if part.isdigit() else part for part in re.split(r"(\d+)", path)]
            return self.date(path) or "9999", arrival.rank if arrival else float("inf"), natural

        return sorted(paths, key=when)

    def reading(self, kind: str) -> list[str]:
        """The records of a kind that stand, each in the place of the first that it supersedes."""
        paths = self.book.paths_of(kind)
        standing = [path for path in paths if not self.chains.is_superseded(path)]
        lines = {path: self.chains.ancestors(path) for path in standing}
        rank = {
            path: n for n, path in enumerate(self.by_time({it for line in lines.values() for it in line}))
        }
        standing.sort(key=lambda path: (min(rank[it] for it in lines[path]), rank[path]))

        numbers = {
            path: next((n for it in lines[path] if (n := self._number(it)) is not None), None)
            for path in standing
        }
        given = [number for number in numbers.values() if number is not None]
        if not given or len(set(given)) < len(given):  # chapters that start again in each part
            numbers = {path: n for n, path in enumerate(standing, 1)}
        places: dict[str, float] = {}
        highest = 0
        for path in standing:
            number = numbers[path]
            highest = max(highest, number or 0)
            asked = (self.book.outline(it).order for it in lines[path])
            order = next((float(it) for it in asked if re.fullmatch(r"-?\d{1,9}(\.\d+)?", it)), None)
            # An `Order` takes that place, before whichever had it.
            places[path] = order - 1e-9 if order is not None else highest if number is None else number
        return sorted(standing, key=places.__getitem__)

    def numbered(self, name: str, paths: Iterable[str]) -> list[str]:
        """Those of `paths` that a name such as `chapter 3` may mean."""
        found = _IN_TITLE.match(name)
        return [path for path in paths if found and self._number(path) == int((found[1] or found[2])[:9])]

    def _number(self, path: str) -> int | None:
        title = self.book.outline(path).title
        if found := _IN_TITLE.match(title):
            return int((found[1] or found[2])[:9])
        first, *words = key_of(re.split(r"[:.]| [-–—] ", title)[0]).split("_")
        if first == "chapter" and words and all(word in _WORDS for word in words):
            return sum(_WORDS[word] for word in words)
        found = _IN_NAME.match(stem(path))
        return int(found[1]) if found else None
