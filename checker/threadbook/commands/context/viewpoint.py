"""Only what one person knows. Nothing is given unless it is theirs, or marked as known to them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial

from threadbook.base.errors import ThreadbookError
from threadbook.base.markdown.comments import without_comments
from threadbook.base.markdown.document import parse_body
from threadbook.base.markdown.names import key_of
from threadbook.base.text import to_bytes
from threadbook.book.blocks import Blocks
from threadbook.book.contents import Book
from threadbook.book.facts import (
    DOESNT_KNOW,
    KNOWS,
    Fact,
    Listed,
    facts_in,
    listed_in,
    read_fact,
    undecorated,
    without_provenance,
)
from threadbook.book.line_diff import is_redaction
from threadbook.book.links import Links, stem
from threadbook.book.records import Record
from threadbook.book.restrictions import AUTHOR_ONLY, LABEL, SECRET, Restriction, restrictions_of
from threadbook.book.snapshot import Overlay
from threadbook.book.visibility import KNOWN_TO, UNKNOWN_TO, head_lines, is_addendum, marks_of, standing
from threadbook.commands.context.budget import Piece, constitution_lines, parts_of
from threadbook.commands.context.spoiler_filter import (
    Clearing,
    Withheld,
    captions,
    corrections,
    said_not_to_know,
    visible,
    without_blocks,
)
from threadbook.git.snapshots import Revision
from threadbook.ledger.audience import admission, audience_of, in_effect
from threadbook.ledger.order import Order
from threadbook.ledger.people import FactSet, People
from threadbook.ledger.story_cutoff import Until, Version

_DENIAL = re.compile(r"(?:^|_)(?:(?:doesnt|dont|not|not_yet|never)_know|unaware|unknown|hidden_from)")


class Past:
    def __init__(self, until: Until) -> None:
        self.until = until
        self.today = until.book

    def gathered(self, versions: dict[str, Version]) -> Book:
        """One book that holds these versions of today's records, so that links between them resolve."""
        files = {version.path: to_bytes(self._text(path, version)) for path, version in versions.items()}
        return self.today.at(Overlay((self.until.earlier or self.until.saved or self.today).snapshot, files))

    def of_record(self, path: str, *, is_placed: bool) -> Version | None:
        """None if it is not known to have existed. `is_placed` says that the author dates it in the story."""
        until = self.until
        if self.today.kinds[path].is_a("entry"):
            return Version(self.today, path)
        if is_placed:
            return until.version_of(path) or (None if until.saved else Version(self.today, path))
        return until.version_in(until.earlier, path) if until.earlier else None

    def renamed(self, text: str) -> str:
        """Words that were written since, with each person and place under the name that it had then."""
        names = self._names
        if not names:
            return text
        choices = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
        return re.sub(rf"(?<!\w)(?:{choices})(?!\w)", lambda name: names[name[0]], text)

    @cached_property
    def _names(self) -> dict[str, str]:
        """After `Dov Harrow` became `Corwin Harrow`, both `Corwin Harrow` and `Corwin` give the old name."""
        paths = (*self.today.paths_of("person"), *self.today.paths_of("place"))
        titles = {
            self.today.outline(path).title: version.book.outline(version.path).title
            for path in paths
            if (version := self.until.version_of(path))
        }
        old_words = {word for title in titles.values() for word in title.split()}
        names: dict[str, str] = {}
        for new, old in titles.items():
            if new and old and new != old:
                words = (word for word in new.split() if word not in old_words and word != "The")
                lost = " ".join(word for word in old.split() if word not in new.split()) or old
                names |= {word: lost for word in words if word.istitle() and len(word) > 2} | {new: old}
        return names

    def _text(self, path: str, version: Version) -> str:
        if self.today.kinds[path].is_a("entry"):
            return self._before_additions(path)
        # What has been redacted since stays redacted.
        redacted = [line for line in self.today.text(path).split("\n") if "[REDACTED:" in line]
        return "\n".join(
            next((new for new in redacted if is_redaction(to_bytes(old), to_bytes(new))), old)
            for old in version.book.text(version.path).split("\n")
        )

    def _before_additions(self, path: str) -> str:
        """An entry without what was added to it later. A revised text stands in the place of the first."""
        text = self.today.text(path)
        for book in self._books_with(path):
            if path in book.records and book.readable(path) and text.startswith(book.text(path)):
                return book.text(path)
        document = self.today.record(path).document
        stop = next((heading.line - 1 for heading in document.headings[1:] if is_addendum(heading)), None)
        return self.renamed("\n".join(document.lines[:stop]))

    def _books_with(self, path: str) -> Iterable[Book]:
        order = self.until.order
        if self.until.earlier:
            yield self.until.earlier
        # It was written later, though it comes earlier in the story. Any addendum is cut off below.
        if order.objects and (arrival := order.arrived.get(path)):
            book = self.today.at(Revision(order.objects, arrival.commit))
            record = book.readable(path) if path in book.records else None
            if record and not any(map(is_addendum, record.document.headings[1:])):
                yield book


class Viewpoint:
    def __init__(self, links: Links, order: Order, person: str, until: Until | None) -> None:
        self.links = links
        self.book = links.book
        self.people = People(self.book)
        self.order = order
        self.person = person
        self.until = until
        self.past = Past(until) if until and until.earlier is not self.book else None
        record = visible(self.book, person)
        if record is None:
            raise ThreadbookError(f"{person} cannot be read", "`threadbook check` says why.")
        self.record = record
        self.known = list(self._known())

        # By today's path, the version of each record that is shown. Links resolve in the book `shown`.
        self.versions = self._versions()
        self.shown = self.past.gathered(self.versions) if self.past else self.book
        self.withheld = Withheld(self.people, self._unknown())
        self.allowed = {
            path: version.path
            for path, version in self.versions.items()
            if self._is_given(path, version.path)
        }
        self.today = Clearing(links, self.withheld, self.allowed)
        self.clearing = (
            Clearing(Links(self.shown), self.withheld, self.allowed.values()) if self.past else self.today
        )

    def pieces(self, first: dict[str, str]) -> list[Piece]:
        """The records that are marked for them. `first` names some to put before the others."""
        name, allowed, kinds = self.name, self.allowed, self.book.kinds
        entries = [path for path in allowed if kinds[path].is_a("entry")]
        others = sorted(
            allowed.keys() - entries, key=lambda path: (not kinds[path].is_a("state"), allowed[path])
        )
        paths = sorted((*others, *self.order.by_time(entries)[::-1]), key=lambda path: path not in first)
        return [
            Piece(
                allowed[path],
                self._title(self.shown, allowed[path]),
                f"known to {name}",
                partial(self._text, path),
            )
            for path in paths
        ]

    def constitution(self, rules: Record) -> str:
        """Less the author's notes. A rule that gives a fact away can neither be cut nor be shown."""
        today = self._rules(self.book, rules.path, set())
        text = today
        if self.past and (version := self.versions.get(rules.path)):
            text = self._rules(self.shown, version.path, self.hidden_today(rules.path))
        if not self.withheld.are_in(text):
            return text
        if self.withheld.are_in(today):
            message = f"the constitution in {rules.path} states a fact that {self.name} does not know"
            raise ThreadbookError(message, "Word the rule so that it does not give the fact away.")
        return "\n".join(without_blocks(text, self.withheld.are_in))  # the rule has been reworded since

    def _rules(self, book: Book, path: str, hidden: set[str]) -> str:
        record = visible(book, path)
        if record is None:
            return ""
        lines = constitution_lines(record) - self.barred(book, record, hidden)
        return re.sub(
            r"\n{3,}", "\n\n", "\n".join(record.document.lines[number - 1] for number in sorted(lines))
        )

    # What they know, and what they do not.

    def _known(self) -> Iterator[Listed]:
        unknown = FactSet(self.book.outline(self.person).doesnt_know)
        # `(known to Tomas)` after a fact that they know keeps nothing from them.
        barring = [
            restriction
            for restriction in self._restrictions(self.book, self.person)
            if restriction.key in (AUTHOR_ONLY, SECRET)
            or (
                restriction.key == UNKNOWN_TO
                and self.person in self.people.mentioned(key_of(" ".join(restriction.words)))
            )
        ]
        for listed in listed_in(self.record, KNOWS):
            fact = listed.fact
            if not (
                unknown.find(fact)
                or any(restriction.start <= fact.line < restriction.stop for restriction in barring)
                or _DENIAL.search(key_of(captions(self.record, fact)))
            ) and self.in_time(self.record, listed):
                yield listed

    def _unknown(self) -> Iterator[Fact]:
        """The facts to withhold, in every wording that the book has or had for them."""
        known = FactSet(listed.fact for listed in self.known)
        denied = list(self.book.outline(self.person).doesnt_know)
        doubtful = [
            *facts_in(self.record, KNOWS),
            *facts_in(self.record, DOESNT_KNOW),
            *said_not_to_know(self.book.record(self.person), self.book),
        ]
        if self.past:
            doubtful += self.own_version.book.outline(self.own_version.path).doesnt_know
        known_then = FactSet(self.as_then(listed.fact) for listed in self.known)
        denied += (fact for fact in doubtful if not (known.find(fact) or known_then.find(fact)))
        joined = FactSet(denied)  # a block id joins other wordings
        for fact in (*denied, *(fact for _, fact, _ in self.people.facts() if joined.find(fact))):
            yield self.as_then(fact)

    def as_then(self, fact: Fact) -> Fact:
        """With one more reading: under the names of that time."""
        renamed = self.past.renamed(fact.text) if self.past else fact.text
        return (
            fact if renamed == fact.text else fact._replace(readings=(*fact.readings, read_fact(renamed).key))
        )

    def in_time(self, record: Record, listed: Listed) -> bool:
        if self.until is None:
            return True
        fact, source = self.as_then(listed.fact), listed.markdown
        own = {link.target for link in parse_body(without_provenance(source, fact)).links}
        links = (link for link in parse_body(source).links if link.target not in own)
        cited = list(filter(None, (self.links.resolve(record.path, link) for link in links)))
        return self.until.had_learnt(self.person, fact, cited, captions(record, fact))

    def _is_hidden(self, text: str) -> bool:
        """Whether it states a withheld fact, or names a later chapter."""
        return self.withheld.are_in(text) or bool(self.until and not self.until.allows(text))

    # Which records they are given.

    def _admits(self, words: Sequence[str]) -> bool:
        place = admission(self.people, self.person, words)
        if place is None or self.until is None or not place.source:
            return place is not None
        return self.until.had_learnt(self.person, place)

    def _is_open(self, book: Book, path: str) -> bool:
        """Whether its `Known to:` admits them, and nothing else keeps the whole record from them."""
        record = visible(book, path)
        return (
            record is not None
            and self._admits(standing(record, marks_of(record), KNOWN_TO))
            and all(self._admits(audience_of(one)) for one in self._restrictions(book, path) if not one.stop)
        )

    def _is_placed(self, path: str) -> bool:
        """Whether its `Known to:` says since when, so that it does not matter when that was written."""
        place = admission(self.people, self.person, self.book.outline(path).known_to)
        return bool(place and place.source)

    @cached_property
    def _open_today(self) -> set[str]:
        found, until = set(), self.until
        for path, kind in self.book.kinds.items():
            if kind.is_a("person") or kind.is_a("log") or not self.book.outline(path).known_to:
                continue
            # A mutable record tells how things stand now, which is after any entry.
            if until and kind.category != "static" and not (kind.is_a("entry") and until.holds(path)):
                continue
            if self.order.chains.in_force(path) and self._is_open(self.book, path):
                found.add(path)
        return found

    def _versions(self) -> dict[str, Version]:
        if self.past is None:
            return {path: Version(self.book, path) for path in self._open_today}
        found = {
            path: self.past.of_record(path, is_placed=self._is_placed(path)) for path in self._open_today
        }
        for path in (*self.book.paths_of("rules"), self.person):
            found[path] = self.past.until.version_of(path)
        return {
            path: version
            for path, version in found.items()
            if version and version.book.readable(version.path)
        }

    def _is_given(self, path: str, then: str) -> bool:
        """It must be open to them today, and have been so then."""
        if path not in self._open_today:
            return False
        if self.past and not (self._is_placed(path) or self._is_open(self.shown, then)):
            return False
        return not (self.withheld.are_in(self._title(self.shown, then)) or self.withheld.are_in(then))

    # Which lines of a record they are given.

    def _restrictions(self, book: Book, path: str) -> list[Restriction]:
        listed = book.outline(path).restrictions
        if not listed and (record := book.readable(path)):
            listed = tuple(restrictions_of(record, marks_of(record)))
        found = in_effect(self.people, listed)
        kind = book.config.kind_of(path)
        if not (kind and (kind.is_a("person") or kind.is_a("rules"))):
            return found
        # `#secret` and `a spy, known only to Tomas` tell of a secret that is their own,
        # and `Spoilers: never` is a rule.
        lines = book.record(path).document.lines
        return [
            one
            for one in found
            if (one.key != SECRET or "[!" in lines[one.line - 1] or lines[one.line - 1].startswith("#"))
            and (one.key != KNOWN_TO or one.form == LABEL or one.own_lines)
        ]

    def barred(self, book: Book, record: Record, hidden: set[str]) -> set[int]:
        """The labels themselves, the footnotes, and all that is kept from them.

        `hidden` are the keys of lines that the author has hidden since this version was written.
        """
        document = record.document
        labels = {number for lines in Blocks(document).footnotes for number in lines}
        barred = (
            {n for n, line in enumerate(document.lines, 1) if key_of(line) in hidden} if hidden else set()
        )
        for restriction in self._restrictions(book, record.path):
            labels.update(range(restriction.line, restriction.line + restriction.own_lines))
            if not self._admits(audience_of(restriction)):
                barred.update(range(restriction.start, restriction.stop))
        for item in document.items:
            if item.line in barred:
                barred.update(range(item.line, item.last_line + 1))
        for section in reversed(record.sections):
            texts = {number for number in section.body if document.lines[number - 1].strip()} - labels
            if section.line in barred or (texts and texts <= barred):
                barred.update(range(section.line, section.body.stop))
        return barred | labels

    def hidden_today(self, path: str) -> set[str]:
        """The keys of the lines that today's version restricts or has in a comment, and shows nowhere."""
        record = visible(self.book, path)
        if record is None or self.past is None:
            return set()
        barred = self.barred(self.book, record, set())
        shown = {key_of(line) for number, line in enumerate(record.document.lines, 1) if number not in barred}
        return set(map(key_of, self.book.record(path).document.lines)) - shown - {""}

    def _giving_away(self, record: Record) -> set[int]:
        """All that stands under a heading or an item which states a withheld fact."""
        sections = (
            range(one.line, one.body.stop) for one in record.sections if self.withheld.are_in(one.heading)
        )
        parents = (item for item in record.document.items if item.last_line > item.line)
        items = (range(item.line, item.last_line + 1) for item in parents if self.withheld.are_in(item.text))
        return {number for lines in (*sections, *items) for number in lines}

    def _text(self, path: str) -> list[str]:
        record = visible(self.shown, self.allowed[path])
        assert record
        body = range(record.document.body_line, len(record.document.lines) + 1)
        skip = self.barred(self.shown, record, self.hidden_today(path))
        skip |= head_lines(record) | self._giving_away(record) | corrections(record)
        skip.update(field.line for field in record.fields.get("supersedes", ()))
        is_hidden = self.withheld.are_in if record.kind.is_a("entry") else self._is_hidden
        parts = parts_of(record, body, skip)
        for restriction in self._restrictions(self.shown, record.path):
            if restriction.source and restriction.words and restriction.form == LABEL:
                label = re.compile(rf"[ \t]*[(\[]?{re.escape(restriction.source)}[)\]]?")
                parts = [label.sub("", part) for part in parts]
        return [self.clearing.cleared(record.path, part, is_hidden) for part in parts]

    def _title(self, book: Book, path: str) -> str:
        return undecorated(without_comments(book.outline(path).title)) or stem(path)

    # What they are called.

    @cached_property
    def own_version(self) -> Version:
        version = self.versions.get(self.person) if self.past else None
        return Version(self.shown, version.path) if version else Version(self.book, self.person)

    @cached_property
    def name(self) -> str:
        names = (self._title(*self.own_version), stem(self.own_version.path))
        return next((name for name in names if not self.withheld.are_in(name)), "You")
