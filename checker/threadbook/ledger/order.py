"""The order in which entries were written, and the order in which they are read.

Take these entries, in the order of writing:

    a.md    Chapter 1
    b.md    Chapter 3
    c.md    Interlude
    d.md    Chapter 2
    e.md    The Thaw        Supersedes: a.md
    f.md    Prologue
    g.md    A Letter        Order: 2

They are read as f, e, g, d, b, c. The prologue comes first. e replaces a, and inherits its number. `Order: 2`
puts g before the chapter that has that number. c has no number, so it follows the highest one that was
written before it. Without any numbers, the order of writing decides.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import nullcontext
from functools import cached_property

from threadbook.base.markdown.names import key_of
from threadbook.base.patterns import lazy_pattern
from threadbook.book.dates import find_date
from threadbook.book.facts import CHAPTER
from threadbook.book.links import Links, stem
from threadbook.book.versions import current_versions
from threadbook.git.history import suppress_unfetched
from threadbook.git.log import FirstCommit, author_date, first_commits
from threadbook.git.objects import Objects
from threadbook.ledger.chains import Chains, natural_key

CITATION = lazy_pattern(CHAPTER, re.IGNORECASE)

_UNITS = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_NUMBER_WORDS = {word: n for n, word in enumerate([*_UNITS.split(), "seventeen", "eighteen", "nineteen"], 1)}
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_NUMBER_WORDS |= {word: 20 + 10 * n for n, word in enumerate(_TENS)}
_ROMAN = {"i": 1, "v": 5, "x": 10, "l": 50}
_LEADING_NUMBER = lazy_pattern(r"第\s*(\d{1,9})|(\d{1,3})(?:[.:)] | [-–—] |$)")
_ADR_NUMBER = lazy_pattern(r"adr[ -]*(\d{1,9})", re.IGNORECASE)
_NUMBER_IN_FILE_NAME = lazy_pattern(
    r"(?:ch(?:apter)?[-_ ]?)?(\d{1,4})(?:[-_ .](?!\d\d[-_.]\d\d)|$)", re.IGNORECASE
)

_FIXED_POSITIONS = {"prologue": -math.inf, "epilogue": math.inf}


def chapter_number(title: str) -> float | None:
    """Return the number in a title such as `Chapter 3`, `Chapter Three`, `Chapter III` or `Chapter 3.5`."""
    found = CITATION.match(title)
    if found is None:
        return None
    written = found["number"].casefold()
    if written[0].isdecimal():
        return float(written)
    if (words := re.split("[ -]", written))[0] in _NUMBER_WORDS:
        return sum(_NUMBER_WORDS.get(word, 0) for word in words)
    values = [_ROMAN.get(letter, 1) for letter in written]
    return sum(
        -value if value < following else value
        for value, following in zip(values, [*values[1:], 0], strict=True)
    )


def serial_number(title: str, name: str) -> float | None:
    """Return the number in a title such as `3. Title` or `ADR-3`, or in a file name such as `003-name`."""
    found = _LEADING_NUMBER.match(title) or _ADR_NUMBER.match(title) or _NUMBER_IN_FILE_NAME.match(name)
    return int(found[found.lastindex or 0]) if found else None


class Order:
    """Sorts the entries of a book, whose history ends at the commit `tip`."""

    def __init__(
        self, links: Links, objects: Objects | None, tip: str | None, *, needs_history: bool = True
    ) -> None:
        """Without `needs_history`, a partial clone that lacks the history sorts by dates and names alone."""
        self.book = links.book
        self.chains = Chains(links)
        self.objects = objects
        self.tip = tip
        self.needs_history = needs_history
        self._times: dict[str, tuple[str, float]] = {}
        self._numbers: dict[str, dict[str, float | None]] = {}

    @cached_property
    def first_commits(self) -> dict[str, FirstCommit]:
        """The first commit of each file. An earlier version counts from when its text was first published."""
        found = {}
        if self.objects:
            with nullcontext() if self.needs_history else suppress_unfetched(self.objects.repository):
                found = first_commits(self.objects.repository, self.tip, self.book.config)
        for version, current in current_versions(self.book).items():
            if current in found:
                found[version] = min(found[current], found.get(version, found[current]))
        return found

    def date(self, path: str) -> str:
        """Return the date in the record's field or file name, or else the date of its first commit."""
        stated = self.book.date(path) or find_date(stem(path))
        if not stated and self.objects and path in self.first_commits:
            return author_date(self.objects, self.first_commits[path].commit)
        return stated

    def rank(self, path: str) -> float:
        """Return the position in history of the file's first commit, or infinity if it has none."""
        first = self.first_commits.get(path)
        return first.rank if first else math.inf

    def written_at(self, path: str) -> tuple[str, float]:
        """Return a sort key for when a record was written: its date, and then its first commit."""
        if (time := self._times.get(path)) is None:
            time = self._times[path] = self.date(path) or "9999", self.rank(path)
        return time

    def by_time(self, paths: Iterable[str]) -> list[str]:
        """Sort records oldest first. Within a day they go by first commit, and uncommitted ones come last."""
        times = {path: self.written_at(path) for path in paths}
        # Sorting by name takes longer than all the rest, so only the records that tie are sorted by it.
        counts = Counter(times.values())
        tied = sorted((path for path, time in times.items() if counts[time] > 1), key=natural_key)
        return sorted(dict.fromkeys((*tied, *times)), key=times.__getitem__)

    def reading_order(self, kind: str, drafts: Iterable[str] = ()) -> list[str]:
        """Return the records of a kind that are in force, and any `drafts`, in the order of reading."""
        chains = self._chains_by_first_version(kind) | {path: [path] for path in drafts}
        numbers = {
            path: number for path, chain in chains.items() if (number := self._number(chain)) is not None
        }
        # The halves of a split chapter share a number. If unrelated entries share the lowest one, each part
        # of the book starts counting again, and the numbers say nothing about the whole.
        lowest = min((number for number in numbers.values() if number >= 1), default=None)
        if len({chains[path][-1] for path, number in numbers.items() if number == lowest}) > 1:
            numbers = {}

        orders = {}  # the `Order:` of each entry, which a revision inherits
        for path, chain in chains.items():
            if order := next(filter(None, (self.book.outline(version).order for version in chain)), None):
                orders[path] = float(order)
        # If titles have numbers or most entries have an `Order:`, it is compared with those numbers.
        # Otherwise it is a position in the list: `Order: 2` makes the entry the second.
        is_scale = bool(numbers) or 2 * len(orders) > len(chains)
        scale = numbers or (orders if is_scale else {})

        positions, highest = {}, 0.0
        for path in chains:
            highest = max(highest, scale.get(path, 0))
            positions[path] = scale.get(path, _FIXED_POSITIONS.get(self._first_word(path), highest))
        if is_scale:  # an entry with an `Order:` comes before the one that has that number
            return sorted(chains, key=lambda path: (orders.get(path, positions[path]), path not in orders))
        result = sorted((path for path in chains if path not in orders), key=positions.__getitem__)
        index = -1
        for path in sorted(orders, key=orders.__getitem__):
            index = max(index + 1, math.ceil(orders[path]) - 1)
            result.insert(index, path)
        return result

    def _chains_by_first_version(self, kind: str) -> dict[str, list[str]]:
        """Map each record in force to its ancestors, sorted by when the oldest of those was written."""
        in_force = [path for path in self.book.paths_of(kind) if self.chains.in_force(path)]
        chains = {path: self.chains.ancestors(path) for path in in_force}
        written = self.by_time({version for chain in chains.values() for version in chain})
        position = {path: index for index, path in enumerate(written)}
        in_force.sort(key=lambda path: (min(position[version] for version in chains[path]), position[path]))
        return {path: chains[path] for path in in_force}

    def numbered(self, name: str, kind: str) -> list[str]:
        """Return what `chapter 3` means: the entries with that number or, if titles have none, the third."""
        citation, number = CITATION.fullmatch(name.strip()), chapter_number(name.strip())
        if citation is None or number is None:
            return []
        word = "scene" if citation["word"].lower() == "scene" else "chapter"
        kind = word if word in self.book.config.kinds else kind
        if kind not in self._numbers:
            numbers = {path: self._number(self.chains.ancestors(path)) for path in self.reading_order(kind)}
            if all(value is None for value in numbers.values()):
                counted = [path for path in numbers if self._first_word(path) not in _FIXED_POSITIONS]
                numbers = {path: count for count, path in enumerate(counted, 1)}
            self._numbers[kind] = numbers
        return [path for path, value in self._numbers[kind].items() if value == number]

    def _first_word(self, path: str) -> str:
        return key_of(self.book.outline(path).title).partition("_")[0]

    def _number(self, chain: list[str]) -> float | None:
        """Return the number of an entry, given with its ancestors.

        The newest chapter number counts, since a revision may renumber a chapter. Of serial numbers the
        lowest counts, since they only say when each version was written.
        """
        titles = [self.book.outline(path).title for path in chain]
        chapters = (number for title in titles if (number := chapter_number(title)) is not None)
        serials = (serial_number(title, stem(path)) for title, path in zip(titles, chain, strict=True))
        return next(chapters, min((number for number in serials if number is not None), default=None))
