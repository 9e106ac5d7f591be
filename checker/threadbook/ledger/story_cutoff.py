"""A point in the story: what comes up to an entry, and what comes after. In doubt, it comes after."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from threadbook.base.markdown.names import key_of
from threadbook.book.contents import Book
from threadbook.book.dates import find_date
from threadbook.book.facts import Fact, session_key
from threadbook.book.links import Links, stem
from threadbook.git.commit import parse_commit
from threadbook.git.log import read_log
from threadbook.git.objects import Objects
from threadbook.git.snapshots import Revision
from threadbook.ledger.order import CITATION, Order, chapter_number
from threadbook.ledger.people import FactSet

_AFTER = re.compile(r"\b(?:after|following|post)\b", re.IGNORECASE)
_DOUBT = re.compile(
    r"\?|\b(?:not|never|until|till|later|beyond|between|or|maybe|perhaps|sometime|eventually"
    r"|(?:suspect|guess|hint|foreshadow)\w*|sequel|finale|epilogue|climax|ending|the end(?! of)"
    r"|(?:book|bk|part|vol|volume|act|season)\.? ?(?:\d+|[ivx]+|one|two|three|four|five))\b",
    re.IGNORECASE,
)
_OUTLINE_SHARE = 0.1  # a draft that is shorter than this share of a chapter is only an outline


class Version(NamedTuple):
    book: Book
    path: str


class Until:
    """Dates, sessions and commits tell the order of writing, which an inserted chapter does not keep."""

    def __init__(self, links: Links, order: Order, entry: str) -> None:
        self.links = links
        self.book = book = links.book
        self.order = order
        self.sessions = book.sessions
        self.entry = self._revised(entry)
        kind = book.kinds[self.entry]
        self.kind = kind.settings.get("publish") or "entry" if kind.is_a("draft") else kind.name
        lines = [order.chains.ancestors(path) for path in self._reading()]
        own = next((n for n, line in enumerate(lines) if self.entry in line), -1)
        self.later = {path for line in lines[own + 1 :] for path in line}
        self.held = {path for line in lines[: own + 1] for path in line} - self.later
        self.firsts = order.by_time({order.by_time(line)[0] for line in lines})
        # The last one that was written before anything that comes later in the story.
        stop = next((n for n, path in enumerate(self.firsts) if path in self.later), len(self.firsts))
        self.anchor = self.firsts[stop - 1] if stop else None
        self.is_now = bool(self.anchor and not self.later) and (
            kind.is_a("draft") or (order.objects is not None and self.anchor not in order.arrived)
        )
        self.later_drafts = self._find_later_drafts()
        self.later |= self.later_drafts
        self.is_now = self.is_now and not self.later_drafts

    def _find_later_drafts(self) -> set[str]:
        """Return the drafts of later chapters that existed when this one was saved, or exist now.

        Work on such a draft changes the records just as a published chapter does. Outlines do not count.
        """
        is_unpublished = self.is_now or self.book.kinds[self.entry].is_a("draft")
        then = self.book if is_unpublished else self.saved or self.book
        number = chapter_number(self.links.title(self.entry))
        later_titles = {key_of(self.links.title(path)) for path in self.later}
        drafts = set()
        for path in then.paths_of("draft"):
            is_same_kind = (then.kinds[path].settings.get("publish") or "entry") == self.kind
            if path == self.entry or not is_same_kind or then.outline(path).supersedes:
                continue
            if _length(then, path) < _OUTLINE_SHARE * _length(self.book, self.entry):
                continue
            title = Links(then).title(path)
            if number is not None and (draft_number := chapter_number(title)) is not None:
                is_later = draft_number > number
            else:
                is_later = key_of(title) in later_titles or self._rank(path) > self._first_rank
            if is_later:
                drafts.add(path)
        return drafts

    def _rank(self, path: str) -> float:
        """Return the position in history of the file's first commit, or infinity if it has none."""
        arrival = self.order.arrived.get(path)
        return arrival.rank if arrival else math.inf

    @cached_property
    def _first_rank(self) -> float:
        """The position in history of the first commit that holds the entry, or the draft that it was."""
        objects, arrival = self.order.objects, self.order.arrived.get(self.entry)
        parent = objects.repository.commit_id(f"{arrival.commit}^") if objects and arrival else self.order.tip
        if objects is None or parent is None:
            return self._rank(self.entry)
        before, title = Links(self.book.at(Revision(objects, parent))), key_of(self.links.title(self.entry))
        drafts = [path for path in before.book.paths_of("draft") if key_of(before.title(path)) == title]
        return min(map(self._rank, (self.entry, *drafts)))

    def _reading(self) -> list[str]:
        """The entries in force, with this one in its place even if it is a draft or is not in force."""
        order, entry = self.order, self.entry
        reading = order.reading(self.kind)
        if any(entry in order.chains.ancestors(path) for path in reading):
            return reading
        if self.book.kinds[entry].is_a("draft") or chapter_number(self.links.title(entry)) is not None:
            return order.reading(self.kind, [entry])
        written = order.by_time((entry, *(order.chains.ancestors(path)[-1] for path in reading)))
        before = set(written[: written.index(entry)])
        later = (n for n, path in enumerate(reading) if order.chains.ancestors(path)[-1] not in before)
        reading.insert(next(later, len(reading)), entry)
        return reading

    def holds(self, path: str) -> bool:
        """Whether an entry or a draft is this one, or comes before it in the story."""
        path = self._revised(path)
        if path in self.held or path in self.later:
            return path in self.held
        is_draft = self.book.kinds[path].is_a("draft")
        if is_draft and self.book.kinds[path] is not self.book.kinds[self.entry]:
            return False
        if is_draft or (self.book.kinds[path].is_a(self.kind) and not self.order.chains.in_force(path)):
            numbers = [chapter_number(self.links.title(entry)) for entry in (path, self.entry)]
            if numbers[0] is not None and numbers[1] is not None:
                return numbers[0] <= numbers[1]
        if is_draft:
            return False
        if self.is_now or self.anchor is None:
            return self.is_now
        return self.order.moment(path) < self.order.moment(self.anchor)

    def had_learnt(self, person: str, fact: Fact, cited: Sequence[str] = (), words: str = "") -> bool:
        """By the entry that the fact cites, else its session, else its date, else the book as it was then.

        `cited` are the files that its provenance links to, and `words` the headings that it stands under.
        """
        named = self._named(person, fact, cited)
        # The title of a cited entry may hold any words, so only the rest of the bracket is examined.
        rest = "" if cited and named else fact.source.replace(fact.entry, "") if named else fact.source
        if not self.allows(f"{words} {fact.text} {rest}"):
            return False
        if named or CITATION.search(f"{words} {fact.source}"):
            return all(map(self.holds, named)) and self._is_sure(person, fact, named, rest)
        if self.is_now:
            return True
        # Once a later draft is begun, a session or a date no longer tells which chapter a fact belongs to.
        if self.later_drafts and fact.source and not self._was_listed(person, fact):
            return False
        verdict = self._by_session(fact)
        verdict = self._by_date(fact) if verdict is None else verdict
        if verdict is not None:
            return verdict
        saved = self.saved
        if fact.source and (saved is None or self.later.intersection(saved.kinds)):
            # It was learnt, and nothing says when.
            return self._was_listed(person, fact) if self.later else not fact.session
        if saved and fact.session and not any(session.answers_to(fact.session) for session in saved.sessions):
            return False
        if version := self.version_of(person):
            return FactSet(version.book.outline(version.path).knows).find(fact) is not None
        return saved is None

    def _is_sure(self, person: str, fact: Fact, named: list[str], rest: str) -> bool:
        """Return whether a citation still places the fact in time, given the `rest` of its bracket.

        `(after chapter 1)` counts from chapter 2 on. `(Book 2, chapter 1)` may mean any time, so the record
        must also have listed the fact by then.
        """
        rest = rest.replace(fact.teller, "")
        is_doubtful = bool(_DOUBT.search(rest))
        if not (is_doubtful or _AFTER.search(rest)):
            return True
        numbered = (self.order.numbered(found[0], self.kind) for found in CITATION.finditer(fact.source))
        cited = [*named, *(path for paths in numbered for path in paths)]
        if any(self.entry in self.order.chains.ancestors(path) for path in cited):
            return False
        return not is_doubtful or self._was_listed(person, fact)

    def _was_listed(self, person: str, fact: Fact) -> bool:
        """Return whether the person's record listed the fact before anything later was written."""
        version = self.version_in(self.earlier, person) if self.earlier else None
        return bool(version and FactSet(version.book.outline(version.path).knows).find(fact))

    def allows(self, text: str) -> bool:
        """Whether each chapter or scene that the text names by its number is there, and not later."""
        meant = (self.order.numbered(found[0], self.kind) for found in CITATION.finditer(text))
        return all(paths and all(map(self.holds, paths)) for paths in meant)

    def version_of(self, path: str) -> Version | None:
        """A record as it was then or, if it came in one commit with later entries, as it first was."""
        versions = (self.version_in(book, path) for book in (self.earlier, self.saved) if book)
        return next(filter(None, versions), None)

    def version_in(self, then: Book, path: str) -> Version | None:
        """The record in another version of the book, where it may have had another file name."""
        if path in then.records:
            return Version(then, path)
        kind, outline = self.book.kinds[path].lineage[-1], self.book.outline(path)
        gone = [old for old in then.paths_of(kind) if old not in self.book.kinds]
        names = set(map(key_of, (stem(path), outline.title, *outline.aliases))) - {""}
        found = [old for old in gone if names & {key_of(stem(old)), key_of(then.outline(old).title)}]
        if gone and not found:  # renamed by hand: it still has most of its lines
            lines = _own_lines(self.book, path)
            olds = {old: _own_lines(then, old) for old in gone}
            found = [old for old, had in olds.items() if 2 * len(had & lines) > len(had)]
        return Version(then, found[0]) if len(found) == 1 else None

    @cached_property
    def earlier(self) -> Book | None:
        """The newest version of the book that holds nothing from later. None if there is none."""
        objects, arrived = self.order.objects, self.order.arrived
        if self.is_now or (objects is None and not self.later):
            return self.book
        if objects is None or (self.saved and self.later.isdisjoint(self.saved.kinds)):
            return self.saved
        first = min((arrived[path] for path in self.later if path in arrived), default=None)
        commit = self._before_session(objects, first.commit) if first else self.order.tip
        return self.book.at(Revision(objects, commit)) if commit else None

    def _before_session(self, objects: Objects, commit: str) -> str | None:
        """Return the last commit before the session of `commit`: `save` commits places before drafts."""
        session, parent = self._trailer(commit), objects.repository.commit_id(f"{commit}^")
        while session and parent and self._trailer(parent) == session:
            parent = objects.repository.commit_id(f"{parent}^")
        return parent

    @cached_property
    def saved(self) -> Book | None:
        """The book as it stood when the entry's session was saved. None if no commit tells."""
        objects, arrived = self.order.objects, self.order.arrived
        arrival = arrived.get(self.anchor or next(iter(self.firsts), ""))
        if objects is None or arrival is None or self.is_now:
            return None
        commit, session, root = arrival.commit, self._trailer(arrival.commit), self.book.config.root
        if self.anchor is None:  # it stands before all that was written first
            commit = objects.repository.commit_id(f"{commit}^") or commit
        elif session and self.order.tip:  # `save` commits people after entries
            for step in read_log(objects.repository, self.order.tip, [commit], [root] if root else []):
                if step.parents == (commit,) and self._trailer(step.commit) == session:
                    commit = step.commit
        return self.book.at(Revision(objects, commit))

    def _revised(self, path: str) -> str:
        """A revision that is a draft, or is not accepted, stands where its entry does."""
        if not (
            self.book.kinds[path].is_a("draft") or self.order.chains.force(path) in ("waiting", "rejected")
        ):
            return path
        named = (self.order.chains.target(path, link) for link in self.book.outline(path).supersedes)
        return next((it for it in named if it and it in self.book.kinds), path)

    def _named(self, person: str, fact: Fact, cited: Sequence[str]) -> list[str]:
        kinds = self.book.kinds
        names = [fact.entry, *re.findall(r"\((?:in |see )?([^()]+)\)\W*$", fact.text)]
        for paths in (cited, *(self.links.named(name, person) for name in names if name)):
            if found := [it for it in paths if it in kinds and kinds[it].lineage[-1] in ("entry", "draft")]:
                return found
        return []

    def _by_session(self, fact: Fact) -> bool | None:
        theirs = [n for n, session in enumerate(self.sessions) if session.answers_to(fact.session)]
        if not theirs:
            return False if fact.session else None
        if entries := [path for n in theirs for path in self._written.get(n, ())]:
            return all(map(self.holds, entries))
        ours = [n for n, paths in self._written.items() if self.anchor in paths]
        return max(theirs) < min(ours) if ours else None

    def _by_date(self, fact: Fact) -> bool | None:
        logged = [it.date for it in self.sessions if it.answers_to(fact.session)]
        learnt = max(logged, default="") or fact.date
        days = {path: self.book.outline(path).date or find_date(stem(path)) for path in self.firsts}
        day = days.get(self.anchor or "")
        # A date from before the book may be one of the story's own calendar.
        if not (learnt and day) or learnt < min(
            filter(None, (*days.values(), *(it.date for it in self.sessions)))
        ):
            return None
        if learnt == day and any(days[path] in ("", day) for path in self.later.intersection(days)):
            return None
        return learnt <= day

    @cached_property
    def _written(self) -> dict[int, list[str]]:
        """By its place in the log, the entries of this kind that a session first wrote."""
        linking = defaultdict(list)
        for number, session in enumerate(self.sessions):
            for link in self.book.outline(session.path).links:
                if session.line <= link.line < session.stop:
                    linking[self.links.resolve(session.path, link)].append(number)
        found = defaultdict(list)
        for path in self.firsts:
            arrival = self.order.arrived.get(path)
            named = session_key(self.book.outline(path).session) or (
                self._trailer(arrival.commit) if arrival else ""
            )
            numbers = [n for n, it in enumerate(self.sessions) if it.answers_to(named)]
            for number in (numbers or linking[path])[:1]:
                found[number].append(path)
        return dict(found)

    def _trailer(self, commit: str) -> str:
        objects = self.order.objects
        named = parse_commit(objects.read(commit))[0].trailers("Session") if objects else []
        return session_key(named[0]) if len(set(named)) == 1 else ""  # a squash names several


def _own_lines(book: Book, path: str) -> set[str]:
    """Not the headings and fields, which records of one kind share."""
    record = book.readable(path)
    return {line.text for line in record.document.prose if ":" not in line.text} if record else set()


def _length(book: Book, path: str) -> int:
    return len(book.text(path)) if book.readable(path) else 0
