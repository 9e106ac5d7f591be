"""A point in the story: what comes up to an entry, and what comes after. In doubt, it comes after."""

from collections import defaultdict
from functools import cached_property

from threadbook.book.contents import Book
from threadbook.book.facts import Fact, session_key
from threadbook.book.links import Links
from threadbook.book.sessions import sessions_of
from threadbook.git.messages import parse_commit
from threadbook.git.snapshots import Revision
from threadbook.ledger.order import Order
from threadbook.ledger.people import People


class Until:
    def __init__(self, links: Links, order: Order, entry: str) -> None:
        self.links = links
        self.book = links.book
        self.order = order
        self.entry = self._first(entry)
        self.sessions = sessions_of(self.book)

    def holds(self, path: str) -> bool:
        """Whether an entry or a draft is this one, or comes before it in the story."""
        first = self._first(path)
        if first == self.entry or self.book.kinds[self.entry].is_a("draft"):
            return first == self.entry or not self.book.kinds[first].is_a("draft")
        if self.book.kinds[first].is_a("draft"):
            return False
        if first in self._places and self.entry in self._places:
            return self._places[first] < self._places[self.entry]
        return self.order.by_time([first, self.entry])[0] == first

    def had_learnt(self, person: str, fact: Fact) -> bool:
        """By the entry that the fact cites, else its session, else its date, else the book as it was then."""
        if cited := self._cited(person, fact):
            return all(map(self.holds, cited))
        if fact.session:
            theirs = [n for n, session in enumerate(self.sessions) if session.answers_to(fact.session)]
            entries = [path for n in theirs for path in self._written.get(n, ())]
            if entries:
                return all(map(self.holds, entries))
            ours = [n for n, paths in self._written.items() if self.entry in paths]
            if ours or not theirs:
                return bool(ours and theirs) and max(theirs) < min(ours)
        dates = [it.date for it in self.sessions if fact.session and it.answers_to(fact.session)]
        learnt, day = fact.date or max(dates, default=""), self.order.date(self.entry)
        if learnt and day and learnt != day:
            return learnt < day
        if fact.entry and not (fact.session or fact.date):
            return False
        then = self._then
        if then is None:
            return not fact.source or self.book.kinds[self.entry].is_a("draft")
        outline = self.book.outline(person)
        names = (person.rpartition("/")[2], outline.title, *outline.aliases)
        if not then.knows(next((path for name in names for path in then.named(name)), person), fact):
            # Added with no provenance after the entry: nothing says that they knew it then.
            return False
        return not fact.session or any(it.answers_to(fact.session) for it in sessions_of(then.book))

    def _first(self, path: str) -> str:
        """A revision, and the draft of one, stand where the first version did."""
        chains = self.order.chains
        if self.book.kinds[path].is_a("draft"):
            named = (chains.target(path, link) for link in self.book.outline(path).supersedes)
            path = next((it for it in named if it in self.book.kinds and it), path)
        return self.order.by_time(it for it in chains.ancestors(path) if it in self.book.kinds)[0]

    def _cited(self, person: str, fact: Fact) -> list[str]:
        on_its_lines = [
            it for it in self.book.outline(person).links if fact.line <= it.line <= fact.last_line
        ]
        paths = [self.links.resolve(person, link) or "" for link in on_its_lines] if fact.source else []
        if fact.entry and not paths:
            paths = [*self.links.named(fact.entry, person), *self.order.numbered(fact.entry, self._places)][
                :1
            ]
        kinds = self.book.kinds
        return [it for it in paths if it in kinds and (kinds[it].is_a("entry") or kinds[it].is_a("draft"))]

    @cached_property
    def _places(self) -> dict[str, int]:
        reading = self.order.reading(self.book.kinds[self.entry].name)
        return {first: n for n, path in enumerate(reading) for first in self.order.chains.ancestors(path)}

    @cached_property
    def _written(self) -> dict[int, list[str]]:
        """By its place in the log, the entries of this kind that a session first wrote."""
        firsts = [path for path in self._places if path in self.book.kinds and self._first(path) == path]
        found = defaultdict(list)
        for path in firsts:
            named = [session_key(it) for it in (self.book.outline(path).session, *self._trailers(path)) if it]
            numbers = [n for n, it in enumerate(self.sessions) if any(map(it.answers_to, named[:1]))]
            for number in numbers[:1] or self._linking.get(path, [])[:1]:
                found[number].append(path)
        return dict(found)

    @cached_property
    def _linking(self) -> dict[str | None, list[int]]:
        found = defaultdict(list)
        for number, session in enumerate(self.sessions):
            for link in self.book.outline(session.path).links:
                if session.line <= link.line < session.stop:
                    found[self.links.resolve(session.path, link)].append(number)
        return dict(found)

    def _trailers(self, path: str) -> list[str]:
        objects, arrival = self.order.objects, self.order.arrived.get(path)
        named = (
            parse_commit(objects.read(arrival.commit))[0].trailers("Session") if objects and arrival else []
        )
        return named if len(set(named)) == 1 else []  # a squash names several

    @cached_property
    def _then(self) -> People | None:
        """The people as they stood when the entry was committed."""
        objects, arrival = self.order.objects, self.order.arrived.get(self.entry)
        return (
            People(Book(Revision(objects, arrival.commit), self.book.config)) if objects and arrival else None
        )
