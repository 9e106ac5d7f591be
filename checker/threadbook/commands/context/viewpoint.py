"""`context --as`: what one person knows. They get only their own record, and what is marked as known to them.

Minutes without `Known to:` are known to those under their `Present:`. A chapter is not, since its narrator
tells more than anyone in the room sees.

With `--until`, each record is shown as it was at that point of the story. It must have been open to the
person then, and still be today.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial

from threadbook.base.errors import ThreadbookError
from threadbook.base.markdown.comments import without_comments
from threadbook.base.markdown.document import parse_body
from threadbook.base.markdown.names import key_of
from threadbook.base.patterns import lazy_pattern
from threadbook.base.text import to_bytes
from threadbook.book.blocks import Blocks
from threadbook.book.contents import Book
from threadbook.book.facts import (
    DOESNT_KNOW,
    KNOWS,
    Fact,
    ListedFact,
    facts_in,
    listed_facts,
    read_fact,
    undecorated,
    without_provenance,
)
from threadbook.book.line_diff import is_redaction
from threadbook.book.links import Links, stem
from threadbook.book.records import Record
from threadbook.book.restrictions import AUTHOR_ONLY, LABEL, SECRET, Restriction, restrictions_of
from threadbook.book.scenes import Scene
from threadbook.book.snapshot import Overlay
from threadbook.book.traits import TRAITS, Trait, read_trait
from threadbook.book.visibility import (
    KNOWN_TO,
    UNKNOWN_TO,
    bookkeeping_lines,
    directive_value,
    directives_of,
    is_addendum,
)
from threadbook.commands.context.budget import Piece, constitution_lines, parts_of
from threadbook.commands.context.spoiler_filter import (
    SpoilerFilter,
    WithheldFacts,
    correction_lines,
    possibly_unknown_facts,
    text_above,
    visible_record,
    without_blocks,
)
from threadbook.git.snapshots import Revision
from threadbook.ledger.audience import (
    admission,
    audience_of,
    effective_restrictions,
    partly_present,
    present_people,
)
from threadbook.ledger.order import Order
from threadbook.ledger.people import FactSet
from threadbook.ledger.story import Story, StoryPoint
from threadbook.ledger.story_cutoff import StoryCutoff, Version

_DENIAL = lazy_pattern(r"(?:^|_)(?:(?:doesnt|dont|not|not_yet|never)_know|unaware|unknown|hidden_from)")


class PastVersions:
    """The records as they were at a cutoff in the story."""

    def __init__(self, cutoff: StoryCutoff) -> None:
        self.cutoff = cutoff
        self.today = cutoff.book

    def as_one_book(self, versions: dict[str, Version]) -> Book:
        """Return a book that holds these versions of today's records, so that links between them resolve."""
        files = {version.path: to_bytes(self.text(path, version)) for path, version in versions.items()}
        base = self.cutoff.book_before_later or self.cutoff.book_when_saved or self.today
        return self.today.at(Overlay(base.snapshot, files))

    def of_record(self, path: str, *, says_since_when: bool) -> Version | None:
        """Return the version of a record to show, or None if it is not known to have existed.

        If its `Known to:` `says_since_when`, the author has placed it in the story, so a later version will
        do.
        """
        cutoff = self.cutoff
        if self.today.kinds[path].is_a("entry"):
            return Version(self.today, path)
        if says_since_when:
            return cutoff.version_of(path) or (None if cutoff.book_when_saved else Version(self.today, path))
        return cutoff.version_in(cutoff.book_before_later, path) if cutoff.book_before_later else None

    def renamed(self, text: str) -> str:
        """Return a newer text with each person and place under the name that it had then."""
        names = self._names
        if not names:
            return text
        choices = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
        return re.sub(rf"(?<!\w)(?:{choices})(?!\w)", lambda name: names[name[0]], text)

    @cached_property
    def _names(self) -> dict[str, str]:
        """The old name for each new one. After `Dov Harrow` became `Corwin Harrow`, `Corwin` gives `Dov`."""
        paths = (*self.today.paths_of("person"), *self.today.paths_of("place"))
        titles = {
            self.today.title(path): version.book.past_title(version.path)
            for path in paths
            if (version := self.cutoff.version_of(path))
        }
        old_words = {word for title in titles.values() for word in title.split()}
        names: dict[str, str] = {}
        for new, old in titles.items():
            if new and old and new != old:
                words = (word for word in new.split() if word not in old_words and word != "The")
                old_part = " ".join(word for word in old.split() if word not in new.split()) or old
                names |= {word: old_part for word in words if word.istitle() and len(word) > 2} | {new: old}
        return names

    def text(self, path: str, version: Version) -> str:
        """Return the text of a version of the record at `path`."""
        if self.today.kinds[path].is_a("entry"):
            return self._without_later_additions(path)
        # What has been redacted since stays redacted.
        redacted = [line for line in self.today.text(path).split("\n") if "[REDACTED:" in line]
        return "\n".join(
            next((new for new in redacted if is_redaction(to_bytes(old), to_bytes(new))), old)
            for old in version.book.text(version.path).split("\n")
        )

    def _without_later_additions(self, path: str) -> str:
        """Return an entry without what was appended to it later. A revised text replaces the first one."""
        text = self.today.text(path)
        for book in self._books_with(path):
            if path in book.records and book.readable(path) and text.startswith(book.text(path)):
                return book.text(path)
        document = self.today.record(path).document
        stop = next((heading.line - 1 for heading in document.headings[1:] if is_addendum(heading)), None)
        return self.renamed("\n".join(document.lines[:stop]))

    def _books_with(self, path: str) -> Iterable[Book]:
        """Yield the past versions of the book that may have the entry as it first was."""
        order = self.cutoff.order
        if self.cutoff.book_before_later:
            yield self.cutoff.book_before_later
        # It may have been written later, though it comes earlier in the story. The caller cuts off addenda.
        if order.objects and (first := order.first_commits.get(path)):
            book = self.today.at(Revision(order.objects, first.commit))
            record = book.readable(path) if path in book.records else None
            if record and not any(map(is_addendum, record.document.headings[1:])):
                yield book


class Viewpoint:
    """Decides which facts, records and lines one person is given."""

    def __init__(self, links: Links, order: Order, person: str, cutoff: StoryCutoff | None) -> None:
        self.links = links
        self.book = links.book
        self.story = cutoff.story if cutoff else Story(order)
        self.people = self.story.people
        self.order = order
        self.person = person
        self.cutoff = cutoff
        self.past = PastVersions(cutoff) if cutoff and cutoff.book_before_later is not self.book else None
        record = visible_record(self.book, person)
        if record is None:
            raise ThreadbookError(f"{person} cannot be read", "`threadbook check` says why.")
        self.record = record
        self.known = list(self._known())

        # By today's path, the version of each record that is shown. Their links resolve in `shown_book`.
        self.versions = self._versions()
        self.shown_book = self.past.as_one_book(self.versions) if self.past else self.book
        self.withheld = WithheldFacts(self.people, self._unknown())
        # The records that they are given: from today's path to the path that is shown.
        self.allowed = {
            path: version.path
            for path, version in self.versions.items()
            if self._is_given(path, version.path)
        }
        self.filter_today = SpoilerFilter(links, self.withheld, self.allowed)
        self.filter_then = (
            SpoilerFilter(Links(self.shown_book), self.withheld, self.allowed.values())
            if self.past
            else self.filter_today
        )

    def pieces(self, relevant: dict[str, str]) -> list[Piece]:
        """Return the records that are marked as known to them, with the `relevant` ones first."""
        name, allowed, kinds = self.name, self.allowed, self.book.kinds
        entries = [path for path in allowed if kinds[path].is_a("entry")]
        others = sorted(
            allowed.keys() - entries, key=lambda path: (not kinds[path].is_a("state"), allowed[path])
        )
        paths = sorted((*others, *self.order.by_time(entries)[::-1]), key=lambda path: path not in relevant)
        return [
            Piece(
                allowed[path],
                self._title(self.shown_book, allowed[path]),
                f"known to {name}",
                partial(self._text, path),
            )
            for path in paths
        ]

    def constitution(self, rules: Record) -> str:
        """Return the constitution without the author's notes. Raise if it reveals a withheld fact."""
        today = self._rules(self.book, rules.path, set())
        text = today
        if self.past and (version := self.versions.get(rules.path)):
            text = self._rules(self.shown_book, version.path, self.hidden_today(rules.path))
        if not self.withheld.are_in(text):
            return text
        if self.withheld.are_in(today):
            message = f"the constitution in {rules.path} states a fact that {self.name} does not know"
            raise ThreadbookError(message, "Word the rule so that it does not give the fact away.")
        return "\n".join(without_blocks(text, self.withheld.are_in))  # the rule has been reworded since

    def _rules(self, book: Book, path: str, hidden: set[str]) -> str:
        record = visible_record(book, path)
        if record is None:
            return ""
        lines = constitution_lines(record) - self.hidden_lines(book, record, hidden)
        return re.sub(
            r"\n{3,}", "\n\n", "\n".join(record.document.lines[number - 1] for number in sorted(lines))
        )

    # What they know, and what they do not.

    def _known(self) -> Iterator[ListedFact]:
        """Yield the facts under their Knows that nothing else denies, restricts or places later."""
        unknown = FactSet(self.book.outline(self.person).doesnt_know)
        # `(known to Tomas)` after a fact that they know keeps nothing from them.
        hiding = [
            restriction
            for restriction in self._restrictions(self.book, self.person)
            if restriction.key in (AUTHOR_ONLY, SECRET)
            or (
                restriction.key == UNKNOWN_TO
                and self.person in self.people.mentioned(key_of(" ".join(restriction.words)))
            )
        ]
        for listed in listed_facts(self.record, KNOWS):
            fact = listed.fact
            if not (
                unknown.find(fact)
                or any(restriction.start <= fact.line < restriction.stop for restriction in hiding)
                or _DENIAL.search(key_of(text_above(self.record, fact)))
            ) and self.was_known_then(self.record, listed):
                yield listed

    def _unknown(self) -> Iterator[Fact]:
        """Yield the facts to withhold, in every wording that the book has or had for them."""
        known = FactSet(listed.fact for listed in self.known)
        denied = list(self.book.outline(self.person).doesnt_know)
        doubtful = [
            *facts_in(self.record, KNOWS),
            *facts_in(self.record, DOESNT_KNOW),
            *possibly_unknown_facts(self.book.record(self.person), self.book),
        ]
        if self.past:
            doubtful += self.own_version.book.outline(self.own_version.path).doesnt_know
        known_then = FactSet(self.with_old_names(listed.fact) for listed in self.known)
        denied += (fact for fact in doubtful if not (known.find(fact) or known_then.find(fact)))
        joined = FactSet(denied)  # a block id joins other wordings
        for fact in (*denied, *filter(joined.find, self.people.wordings)):
            yield self.with_old_names(fact)

    def with_old_names(self, fact: Fact) -> Fact:
        """Return the fact with one more reading, in which people and places have their names of that time."""
        renamed = self.past.renamed(fact.text) if self.past else fact.text
        return (
            fact if renamed == fact.text else fact._replace(readings=(*fact.readings, read_fact(renamed).key))
        )

    def was_known_then(self, record: Record, listed: ListedFact) -> bool:
        """Return whether they had learnt a listed fact by the cutoff. Without a cutoff, they had."""
        if self.cutoff is None:
            return True
        fact, source = self.with_old_names(listed.fact), listed.markdown
        in_the_fact = {link.target for link in parse_body(without_provenance(source, fact)).links}
        links = (link for link in parse_body(source).links if link.target not in in_the_fact)
        cited = list(filter(None, (self.links.resolve(record.path, link) for link in links)))
        return self.cutoff.had_learnt(self.person, fact, cited, text_above(record, fact))

    def _is_hidden(self, text: str) -> bool:
        """Return whether a text states a withheld fact, or names a later chapter."""
        return self.withheld.are_in(text) or bool(self.cutoff and not self.cutoff.cites_nothing_later(text))

    # Which records they are given.

    def _admits(self, words: Sequence[str]) -> bool:
        """Return whether a `Known to:` list admits them, and did so by the cutoff."""
        item = admission(self.people, self.person, words)
        if item is None or self.cutoff is None or not item.source:
            return item is not None
        return self.cutoff.had_learnt(self.person, item)

    def _is_open(self, book: Book, path: str) -> bool:
        """Return whether a record's `Known to:` or `Present:` admits them, and no label closes all of it."""
        record = visible_record(book, path)
        if record is None:
            return False
        known_to = directive_value(record, directives_of(record), KNOWN_TO)
        is_admitted = self._admits(known_to) if known_to else any(map(self._was_in, self._scenes(book, path)))
        restrictions = (restriction for restriction in self._restrictions(book, path) if not restriction.stop)
        return is_admitted and all(map(self._admits, map(audience_of, restrictions)))

    def _scenes(self, book: Book, path: str) -> tuple[Scene, ...]:
        """Return the scenes of an entry whose `Present:` decides who sees it, since it has no `Known to:`."""
        outline, kind = book.outline(path), book.config.kind_of(path)
        has_list = any(scene.present for scene in outline.scenes)
        is_minutes = kind and kind.is_a("entry") and not kind.holds_prose
        return outline.scenes if has_list and is_minutes and not outline.known_to else ()

    def _was_in(self, scene: Scene) -> bool:
        """Return whether they were there for all of a scene, and it does not tell another's thoughts."""
        is_own_view = not scene.pov or present_people(self.people, (scene.pov,))[0] == (self.person,)
        is_listed = self.person in present_people(self.people, scene.present)[0]
        return is_own_view and is_listed and self.person not in partly_present(self.people, scene.present)

    def _says_since_when(self, path: str) -> bool:
        """Return whether a record's `Known to:` says since when the person has known it."""
        item = admission(self.people, self.person, self.book.outline(path).known_to)
        return bool(item and item.source)

    @cached_property
    def _open_today(self) -> set[str]:
        found, cutoff = set(), self.cutoff
        for path, kind in self.book.kinds.items():
            if kind.is_a("person") or kind.is_a("log"):
                continue
            if not (
                self.book.outline(path).known_to or any(map(self._was_in, self._scenes(self.book, path)))
            ):
                continue
            # A mutable record tells how things are now, which is after any entry.
            if cutoff and kind.category != "static" and not (kind.is_a("entry") and cutoff.includes(path)):
                continue
            if self.order.chains.in_force(path) and self._is_open(self.book, path):
                found.add(path)
        return found

    def _versions(self) -> dict[str, Version]:
        if self.past is None:
            return {path: Version(self.book, path) for path in self._open_today}
        found = {
            path: self.past.of_record(path, says_since_when=self._says_since_when(path))
            for path in self._open_today
        }
        for path in (*self.book.paths_of("rules"), self.person):
            found[path] = self.past.cutoff.version_of(path)
        return {
            path: version
            for path, version in found.items()
            if version and version.book.readable(version.path)
        }

    def _is_given(self, path: str, old_path: str) -> bool:
        """Return whether a record is open to them today, was so then, and has a name that reveals nothing."""
        if path not in self._open_today:
            return False
        if self.past and not (self._says_since_when(path) or self._is_open(self.shown_book, old_path)):
            return False
        return not (
            self.withheld.are_in(self._title(self.shown_book, old_path)) or self.withheld.are_in(old_path)
        )

    # Which lines of a record they are given.

    def _restrictions(self, book: Book, path: str) -> list[Restriction]:
        """Return the restrictions in a record that apply."""
        listed = book.outline(path).restrictions
        kind = book.config.kind_of(path)
        is_in_outline = listed or book.outline(path).known_to or (kind and kind.is_a("person"))
        if not is_in_outline and (record := book.readable(path)):
            listed = tuple(restrictions_of(record, directives_of(record)))
        found = effective_restrictions(self.people, listed)
        if not (kind and (kind.is_a("person") or kind.is_a("rules"))):
            return found
        # In a person's record, `#secret` and `a spy, known only to Tomas` describe their own secret.
        # In the rules, `Spoilers: never` is a rule. So in those files only plain labels restrict.
        lines = book.record(path).document.lines
        return [
            restriction
            for restriction in found
            if (
                restriction.key != SECRET
                or "[!" in lines[restriction.line - 1]
                or lines[restriction.line - 1].startswith("#")
            )
            and (restriction.key != KNOWN_TO or restriction.form == LABEL or restriction.own_lines)
        ]

    def hidden_lines(self, book: Book, record: Record, hidden_since: set[str]) -> set[int]:
        """Return the lines to leave out: the labels themselves, the footnotes, and all that is restricted.

        `hidden_since` are the keys of the lines that the author has hidden since this version was written.
        """
        document = record.document
        labels = {number for lines in Blocks(document).footnotes for number in lines}
        hidden = (
            {number for number, line in enumerate(document.lines, 1) if key_of(line) in hidden_since}
            if hidden_since
            else set()
        )
        for restriction in self._restrictions(book, record.path):
            labels.update(range(restriction.line, restriction.line + restriction.own_lines))
            if not self._admits(audience_of(restriction)):
                hidden.update(range(restriction.start, restriction.stop))
        for item in document.items:
            if item.line in hidden:
                hidden.update(range(item.line, item.last_line + 1))
        for section in reversed(record.sections):
            texts = {number for number in section.body if document.lines[number - 1].strip()} - labels
            if section.line in hidden or (texts and texts <= hidden):
                hidden.update(range(section.line, section.body.stop))
        return hidden | labels

    def hidden_today(self, path: str) -> set[str]:
        """Return the keys of the lines that today's version restricts or comments out, and shows nowhere."""
        record = visible_record(self.book, path)
        if record is None or self.past is None:
            return set()
        hidden = self.hidden_lines(self.book, record, set())
        shown = {key_of(line) for number, line in enumerate(record.document.lines, 1) if number not in hidden}
        return set(map(key_of, self.book.record(path).document.lines)) - shown - {""}

    def _lines_that_reveal(self, record: Record) -> set[int]:
        """Return each heading or item that states a withheld fact, with all the lines under it."""
        sections = (
            range(section.line, section.body.stop)
            for section in record.sections
            if self.withheld.are_in(section.heading)
        )
        parents = (item for item in record.document.items if item.last_line > item.line)
        items = (range(item.line, item.last_line + 1) for item in parents if self.withheld.are_in(item.text))
        return {number for lines in (*sections, *items) for number in lines}

    def _text(self, path: str) -> list[str]:
        """Return the parts of a record, with all that they must not see removed."""
        record = visible_record(self.shown_book, self.allowed[path])
        assert record
        body = range(record.document.body_line, len(record.document.lines) + 1)
        skip = self.hidden_lines(self.shown_book, record, self.hidden_today(path))
        skip |= bookkeeping_lines(record) | self._lines_that_reveal(record) | correction_lines(record)
        skip.update(field.line for field in record.fields.get("supersedes", ()))
        for scene in self._scenes(self.shown_book, record.path):
            if not self._was_in(scene):
                skip.update(range(scene.start, scene.stop))
        traits = self.traits_section(path)
        if self.book.outline(path).traits or self.shown_book.outline(record.path).traits:
            sections = (section for section in record.sections if section.key == TRAITS)
            skip.update(number for section in sections for number in (section.line, *section.body))
        is_hidden = self.withheld.are_in if record.kind.is_a("entry") else self._is_hidden
        parts = parts_of(record, body, skip)
        for restriction in self._restrictions(self.shown_book, record.path):
            if restriction.source and restriction.words and restriction.form == LABEL:
                label = re.compile(rf"[ \t]*[(\[]?{re.escape(restriction.source)}[)\]]?")
                parts = [label.sub("", part) for part in parts]
        return [*(self.filter_then.filter_text(record.path, part, is_hidden) for part in parts), traits]

    def traits_section(self, path: str, without_asides: Callable[[str], str] = str) -> str:
        """Return a record's traits as a section, each with the last value that the person can know of."""
        today, then = visible_record(self.book, path), self.versions.get(path) if self.past else None
        if today is None or not self.book.outline(path).traits:
            return ""
        hidden = self.hidden_lines(self.book, today, set())
        old_lines = then.book.outline(then.path).traits if then else ()
        values: dict[str, Trait] = {}
        for key, history in self.story.trait_history(path).items():
            for trait, point in history:
                if trait.fact.line in hidden or self.withheld.are_in(f"{trait.name}: {trait.value}"):
                    continue
                if self.withheld.one_mentions_both(self.links.title(path), trait.value):
                    continue
                if point or trait.fact.source:
                    is_past = self.cutoff is None or self.cutoff.has_happened(path, trait.fact)
                    if is_past and not self._was_absent(point):
                        values[key] = trait
                elif then is None:
                    values[key] = trait
                else:  # a value that cites nothing may have been changed in place since
                    old_values = (read_trait(line) for line in old_lines if not line.source)
                    values |= {old.key: old for old in old_values if old and old.key == key}
        lines = (without_asides(f"{trait.name}: {trait.value}") for trait in values.values())
        items = [f"- {line}" for line in lines if line and not self._is_hidden(line)]
        text = "\n".join(("## Traits", "", *items)) if items else ""
        return self.past.renamed(text) if self.past else text

    def _was_absent(self, point: StoryPoint | None) -> bool:
        """Return whether each scene of a chapter says who is present, and none names the person."""
        scenes = self.story.scenes[point.path] if point and point.path else []
        return bool(scenes) and all(
            scene.present is not None and self.person not in scene.present for scene in scenes
        )

    def _title(self, book: Book, path: str) -> str:
        return undecorated(without_comments(book.outline(path).title)) or stem(path)

    # What they are called.

    @cached_property
    def own_version(self) -> Version:
        version = self.versions.get(self.person) if self.past else None
        return Version(self.shown_book, version.path) if version else Version(self.book, self.person)

    @cached_property
    def name(self) -> str:
        """What they are called: their title or, if that reveals a withheld fact, their file name or `You`."""
        names = (self._title(*self.own_version), stem(self.own_version.path))
        return next((name for name in names if not self.withheld.are_in(name)), "You")
