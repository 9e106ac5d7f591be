"""`context --until` without `--as`: the whole book as the story stood at one entry, for a redraft.

Each record is taken from the last version of the book that has nothing from later in the story. Lines that
cite a later chapter are taken out of it. Facts, beliefs and traits that were recorded since, but cite this
entry or an earlier one, are put in.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial
from itertools import filterfalse

from threadbook.base.markdown.document import parse
from threadbook.base.markdown.names import contains_phrase, key_of
from threadbook.base.text import to_bytes
from threadbook.book.contents import Book
from threadbook.book.facts import (
    BELIEVED,
    BELIEVES,
    DOESNT_KNOW,
    KNOWS,
    Fact,
    ListedFact,
    listed_facts,
    without_provenance,
)
from threadbook.book.links import Links
from threadbook.book.records import Record, read_record
from threadbook.book.snapshot import Overlay
from threadbook.book.summary import unfilled_lines
from threadbook.book.traits import TRAITS, traits_in
from threadbook.commands.context.budget import OlderRecords, Piece, parts_of, split_long_lists
from threadbook.commands.context.spoiler_filter import visible_record
from threadbook.commands.context.viewpoint import PastVersions
from threadbook.ledger.order import CITATION
from threadbook.ledger.people import FactSet, truth_of
from threadbook.ledger.story_cutoff import StoryCutoff, Version

_HEADINGS = {KNOWS: "Knows", DOESNT_KNOW: "Doesn't Know", BELIEVES: "Believes", TRAITS: "Traits"}


class Redraft:
    """Builds the book as it stood at a cutoff, and chooses what a session is given of it."""

    def __init__(self, cutoff: StoryCutoff) -> None:
        self.cutoff = cutoff
        self.today = cutoff.book
        self.people = cutoff.story.people
        self.past = PastVersions(cutoff)

    @cached_property
    def book(self) -> Book:
        """The book as it stood, except for the text of people's records, which `with_chapters` replaces."""
        files: dict[str, bytes | None] = dict.fromkeys(self.today.records)
        for path, version in self._versions.items():
            kind = self.today.kinds[path]
            is_unchanged = version.book.snapshot.stat(path) == self.today.snapshot.stat(path)
            is_kept = kind.is_a("draft") or (kind.is_a("person") and version.path == path)
            if is_kept or (kind.lineage[-1] in ("log", "rules") and is_unchanged):
                del files[path]
            elif version.book.readable(version.path) and self.today.readable(path):
                files[version.path] = to_bytes(self._text(path))
        return self.today.at(Overlay(self.today.snapshot, files))

    @cached_property
    def _versions(self) -> dict[str, Version]:
        return {path: version for path in self.today.records if (version := self._version(path))}

    def _text(self, path: str) -> str:
        """Return the text of today's record as the story stood."""
        text, kind = self.past.text(path, self._versions[path]), self.today.kinds[path]
        if kind.lineage[-1] in ("entry", "log", "rules"):
            return text
        return "\n".join(self._lines(path, self._parsed(path, text)))

    def _parsed(self, path: str, text: str) -> Record:
        kind = self.today.kinds[path]
        return read_record(path, kind, parse(text), self.today.schema(kind).vocabulary)

    def _person_parts(self, path: str) -> list[str]:
        version = self._versions[path]
        if not (self.today.readable(path) and version.book.readable(version.path)):
            return []
        record = self._parsed(path, self._text(path))
        return split_long_lists(parts_of(record, skip=unfilled_lines(record, frozenset())))

    def with_chapters(self, selected: list[Piece]) -> list[Piece]:
        """Return a session's pieces with the chapters so far: two before the cast, and the rest after."""
        links, people = Links(self.book), set(self.people.paths)
        selected = [
            replace(piece, read=partial(self._person_parts, piece.path)) if piece.path in people else piece
            for piece in selected
        ]
        paths = [path for path in reversed(self.cutoff.story.chapters_in_time) if path in self.book.records]
        if self.cutoff.entry not in paths:
            return selected
        chapters = [
            Piece(path, links.title(path), "up to this point in the story", partial(self._parts, path))
            for path in paths
        ]
        is_chapter = set(paths).__contains__
        for piece in selected:
            if isinstance(piece, OlderRecords):
                piece.paths = list(filterfalse(is_chapter, piece.paths))
        first = next((index for index, piece in enumerate(selected) if is_chapter(piece.path)), len(selected))
        before, after = selected[:first], [piece for piece in selected[first:] if not is_chapter(piece.path)]
        cast = [replace(piece, wanted=True, optional=False) if piece.optional else piece for piece in after]
        return [*before, *chapters[:2], *cast, *chapters[2:]]

    def _parts(self, path: str) -> list[str]:
        record = self.book.readable(path)
        return parts_of(record) if record else []

    # Which version of each record.

    def _version(self, path: str) -> Version | None:
        """Return a record as it stood, or None if it belongs to the future."""
        cutoff, kind = self.cutoff, self.today.kinds[path]
        if kind.lineage[-1] in ("entry", "draft"):
            return Version(self.today, path) if cutoff.includes(path) else None
        is_in_story = kind.is_a("person") or kind.is_a("place")
        if kind.category == "static" and not is_in_story:
            # The style and the rules tell nothing of the plot, so a flashback gets those of today.
            saved = (
                cutoff.book_when_saved
                if cutoff.anchor in cutoff.order.chains.ancestors(cutoff.entry)
                else None
            )
            return (cutoff.version_in(saved, path) if saved else None) or Version(self.today, path)
        before = cutoff.book_before_later
        if (version := cutoff.version_in(before, path) if before else None) or not is_in_story:
            return version
        # It was first saved with later chapters, or after them.
        is_from_start = before is not cutoff.book_when_saved or cutoff.anchor is None or before is None
        if self._is_named(path, self._words_so_far) or (
            is_from_start and not self._is_named(path, self._later_words)
        ):
            return cutoff.version_of(path) or Version(self.today, path)
        return None

    def _is_named(self, path: str, text: tuple[str, list[str]]) -> bool:
        words, people = text
        outline = self.today.outline(path)
        names = (key_of(name).removeprefix("the_") for name in (outline.title, *outline.aliases))
        return path in people or any(contains_phrase(words, name) for name in names)

    @cached_property
    def _words_so_far(self) -> tuple[str, list[str]]:
        return self._words_of_chapters(are_included=True)

    @cached_property
    def _later_words(self) -> tuple[str, list[str]]:
        return self._words_of_chapters(are_included=False)

    def _words_of_chapters(self, *, are_included: bool) -> tuple[str, list[str]]:
        """Return the key of the text of the included chapters, or of the later ones, and whom it names."""
        paths = (path for path in self.cutoff.story.chapters if self.cutoff.includes(path) == are_included)
        words = key_of(" ".join(self.today.text(path) for path in paths if self.today.readable(path)))
        return words, self.people.mentioned(words)

    # Which lines of each record.

    def _lines(self, path: str, record: Record) -> Iterator[str]:
        """Yield the lines of an old version of the record at `path`, as the story stood."""
        lists = self._lists(path, record)
        document, dropped = record.document, set[int]()
        for section in record.sections:
            if section.key in lists or section.key == BELIEVED or self._cites_later(section.heading):
                dropped.update((section.line, *section.body))
        later = {line.line for line in document.prose if self._cites_later(line.text)}
        later.update(
            link.line for link in document.links if self._is_later(self.cutoff.links.resolve(path, link))
        )
        for item in document.items:
            if item.line in later:
                later.update(range(item.line, item.last_line + 1))
        kept = (line for number, line in enumerate(document.lines, 1) if number not in dropped | later)
        yield from kept
        for key, items in lists.items():
            yield from (f"## {_HEADINGS[key]}", "", *(f"- {item}" for item in items), "") if items else ()

    def _cites_later(self, text: str) -> bool:
        return bool(CITATION.search(text)) and not self.cutoff.cites_nothing_later(text)

    def _is_later(self, path: str | None) -> bool:
        kind = self.today.kinds.get(path or "")
        return bool(
            path and kind and kind.lineage[-1] in ("entry", "draft") and not self.cutoff.includes(path)
        )

    def _lists(self, path: str, then: Record) -> dict[str, list[str]]:
        """Return the items of Knows, Doesn't Know, Believes and Traits as they stood."""
        today = visible_record(self.today, path)
        if today is None:
            return {}
        lists = {}
        if self.today.outline(path).traits:
            lists[TRAITS] = self._traits(path, then)
        if not today.kind.is_a("person"):
            return lists
        listed_knows = listed_facts(today, KNOWS)
        knows = [listed for listed in listed_knows if self.cutoff.has_happened(path, listed.fact)]
        known = FactSet((listed.fact for listed in knows), self.people)
        # What somebody else knew by then is a secret that the redraft must keep, wherever it is listed today.
        secrets = [
            listed
            for listed in (*listed_facts(today, DOESNT_KNOW), *listed_knows)
            if not known.find(listed.fact) and self._is_known_by_anyone(listed.fact)
        ]
        is_old = self.cutoff.book_before_later and self.cutoff.version_in(self.cutoff.book_before_later, path)
        unknown = [
            *(
                listed
                for listed in listed_facts(then, DOESNT_KNOW)
                if is_old or not self._knowers.get(self.people.identity(listed.fact))
            ),
            *secrets,
        ]
        lacked = {
            self.people.identity(listed.fact): self.past.renamed(
                without_provenance(listed.markdown, listed.fact)
            )
            for listed in reversed(unknown)
            if not known.find(listed.fact)
        }
        beliefs = [
            self._without_future_truth(listed)
            for listed in self._beliefs(path, then, today)
            if not ((truth := self.people.truth_known(path, listed.fact)) and known.find(truth))
        ]
        return lists | {
            KNOWS: [self.past.renamed(listed.markdown) for listed in knows],
            DOESNT_KNOW: [text for text in reversed(lacked.values()) if not self._cites_later(text)],
            BELIEVES: beliefs,
        }

    def _traits(self, path: str, then: Record) -> list[str]:
        """Return the old version's traits that cite nothing, and then the changes up to this point."""
        history = [value for values in self.cutoff.story.trait_history(path).values() for value in values]
        changes = {trait.fact.key for trait, point in history if point}
        lines = [fact.text for fact in traits_in(then) if not (fact.source or fact.key in changes)]
        return lines + [
            f"{trait.name}: {trait.value}" + (f" (in {point.title})" if point else "")
            for trait, point in history
            if (point or trait.fact.source) and self.cutoff.has_happened(path, trait.fact)
        ]

    def _beliefs(self, path: str, then: Record, today: Record) -> list[ListedFact]:
        """Return the old version's beliefs that cite nothing, and today's that cite nothing later."""
        point_of = partial(self.cutoff.story.point_of, path)
        cited = [
            listed
            for key in (BELIEVES, BELIEVED)
            for listed in listed_facts(today, key)
            if listed.fact.source or point_of(listed.fact)
        ]
        is_cited = FactSet(listed.fact for listed in cited).find
        plain = [
            listed
            for listed in listed_facts(then, BELIEVES)
            if not (listed.fact.source or is_cited(listed.fact) or self._cites_later(listed.fact.text))
        ]
        return [*plain, *(listed for listed in cited if self.cutoff.has_happened(path, listed.fact))]

    def _without_future_truth(self, listed: ListedFact) -> str:
        """Return a belief's Markdown, without its bracket if that gives a truth that nobody knows yet."""
        is_future = listed.fact.truth and not self._is_known_by_anyone(truth_of(listed.fact))
        return without_provenance(listed.markdown, listed.fact) if is_future else listed.markdown

    def _is_known_by_anyone(self, fact: Fact) -> bool:
        """Return whether anyone knows a fact at this point of the story."""
        knowers = self._knowers.get(self.people.identity(fact), ())
        return any(self.cutoff.has_happened(path, known) for path, known in knowers)

    @cached_property
    def _knowers(self) -> dict[str, list[tuple[str, Fact]]]:
        """By a fact's identity, each person who knows it by the end of the story, with their line."""
        found = defaultdict(list)
        for path, fact, is_known in self.people.facts():
            if is_known:
                found[self.people.identity(fact)].append((path, fact))
        return found
