"""Reads the chapters of a book for the prose rules. Each is read again only if it or a name has changed."""

import re
from collections.abc import Iterable
from functools import cached_property, lru_cache
from typing import NamedTuple

from threadbook.base.cache import digest
from threadbook.base.patterns import lazy_pattern
from threadbook.book.facts import Fact
from threadbook.book.prose_text import prose_lines
from threadbook.ledger.story import Story, StoryScene
from threadbook.prose.cast import Character
from threadbook.prose.language import is_english
from threadbook.prose.names import Names
from threadbook.prose.reading import Reading, read_scene
from threadbook.prose.speeches import FactIndex
from threadbook.prose.spelling import Speller, is_in_dictionary
from threadbook.prose.statements import FactPattern, wordings_of

_READINGS, _STATEMENTS, _WORDS = "prose", "prose-statements", "prose-words"  # tables of the cache
_PERSONAL_PRONOUN = lazy_pattern(r"\b(?:i|me|my|you|your|he|him|his|she|her)\b", re.IGNORECASE)


Wording = tuple[str, str | None]  # a fact's text and, if that has a pronoun, whose record lists it


class Statement(NamedTuple):
    """A spoken sentence that states a fact. `speaker` is the path of their record, if they are known."""

    line: int
    speaker: str | None
    fact: Fact
    text: str
    scene: StoryScene


class ProseReader:
    """What the chapters of a story say. Lines count from the start of the file."""

    def __init__(self, story: Story) -> None:
        self.story = story
        self.book = story.book
        self._readings: dict[str, list[Reading] | None] = {}
        self._stamps: dict[str, str] = {}  # of the chapters whose readings are cached
        self._patterns: dict[Wording, list[FactPattern]] = {}

    @cached_property
    def paths(self) -> dict[str, str]:
        """The record of each person, place and object, by its title."""
        places = {self.story.links.title(path): path for path in self.book.paths_of("place")}
        return places | {person.name: person.path for person in self.story.cast}

    @cached_property
    def _recorded(self) -> tuple[list[Character], dict[str, tuple[str, ...]]]:
        characters = [Character(person.name, person.aliases, person.pronouns) for person in self.story.cast]
        places = self.book.paths_of("place")
        return characters, {self.story.links.title(path): self.book.outline(path).aliases for path in places}

    @cached_property
    def names(self) -> Names:
        return Names(*self._recorded)

    def is_english(self, path: str) -> bool:
        self.scenes(path)
        return self._readings[path] is not None

    def scenes(self, path: str) -> list[tuple[StoryScene, Reading]]:
        """Return each scene of a chapter with what it holds. A chapter in another language has none."""
        if path not in self._readings:
            self._readings[path] = self._cached(path)
        return list(zip(self.story.scenes[path], self._readings[path] or [], strict=False))

    def _cached(self, path: str) -> list[Reading] | None:
        cache, file = self.book.file_cache, self.book.snapshot.stat(path)
        if not (cache and file and self._has_no_credential(path)):
            return self._read(path)
        places = [
            (scene.lines, scene.field_lines, self._people_in(scene)) for scene in self.story.scenes[path]
        ]
        content = file.blob if self.book.cached_row(path) else self.book.text(path)
        stamp = self._stamps[path] = digest(content, self._names_digest, places)
        old_stamp, packed = cache.table(_READINGS).get(path, (None, None))
        if old_stamp == stamp:
            return None if packed is None else list(map(Reading.unpacked, packed))
        readings = self._read(path)
        cache.add(_READINGS, path, (stamp, readings and [reading.packed() for reading in readings]))
        cache.keep(_READINGS, self.story.chapters)
        return readings

    def _has_no_credential(self, path: str) -> bool:
        """Return whether words of a record may be cached. An uncommitted one has no row that says so."""
        book = self.book
        return bool(
            book.cached_row(path) or (book.readable(path) and not book.credentials_in(path, book.text(path)))
        )

    @cached_property
    def _names_digest(self) -> str:
        return digest(self._recorded)

    def _people_in(self, scene: StoryScene) -> tuple[str | None, list[str]]:
        name = self.story.people.name
        return name(scene.pov) if scene.pov else None, list(map(name, scene.present or ()))

    def _read(self, path: str) -> list[Reading] | None:
        record = self.book.readable(path)
        if record is None:
            return []
        lines = prose_lines(record)
        if not is_english("\n".join(lines)):
            return None
        readings = []
        for scene in self.story.scenes[path]:
            text = "\n".join(
                "" if number in scene.field_lines else lines[number - 1] for number in scene.lines
            )
            reading = read_scene(text, self.names, self._speller, *self._people_in(scene))
            readings.append(reading.moved_down(scene.lines.start - 1))
        return readings

    @cached_property
    def _speller(self) -> Speller:
        return Speller(self.names, self._is_word)

    def _is_word(self, word: str) -> bool:
        """Look a word up in the dictionary, unless the cache has the answer."""
        cache, key = self.book.file_cache, digest(word)
        if cache is None:
            return is_in_dictionary(word)
        if key not in cache.table(_WORDS):
            cache.add(_WORDS, key, (is_in_dictionary(word),))
        return bool(cache.table(_WORDS)[key][0])

    def statements(self, path: str, facts: Iterable[Fact]) -> list[Statement]:
        """Return the sentences of a chapter that state one of these facts, whoever speaks them."""
        by_wording = {wording_of(fact): fact for fact in facts}
        return [
            Statement(line, self.paths.get(speaker or ""), by_wording[wording], text, scene)
            for scene, line, speaker, text, wording in self.stated(path, frozenset(by_wording))
        ]

    def stated(
        self, path: str, wordings: frozenset[Wording]
    ) -> list[tuple[StoryScene, int, str, str, Wording]]:
        """Return the scene, the line, the speaker's name, the sentence and the wording of each statement.

        The cache remembers which wordings were looked for, so a new fact costs a search for that one alone.
        """
        scenes, cache = self.scenes(path), self.book.file_cache
        stamp = self._stamps.get(path)
        row = cache.table(_STATEMENTS).get(path) if cache and stamp else None
        _, searched, found = row if row and row[0] == stamp else (stamp, frozenset(), [])
        if new := wordings - searched:
            by_pattern = {pattern: wording for wording in new for pattern in self._patterns_of(wording)}
            index = FactIndex(self.names, by_pattern)
            found = [hit for hit in found if hit[-1] in wordings] + [
                (number, said.line, said.speaker or "", said.text, by_pattern[said.pattern])
                for number, (_, reading) in enumerate(scenes)
                for said in index.statements(reading.speeches, reading.genders)
            ]
            if cache and stamp and self._are_people_cached:
                cache.add(_STATEMENTS, path, (stamp, wordings, found))
                cache.keep(_STATEMENTS, self.story.chapters)
        in_order = sorted(found, key=lambda hit: (*hit[:-1], hit[-1][0], hit[-1][1] or ""))
        return [(scenes[hit[0]][0], *hit[1:]) for hit in in_order if hit[-1] in wordings]

    @cached_property
    def _are_people_cached(self) -> bool:
        """Whether no person's record holds a credential, so that their facts may be cached."""
        return all(map(self._has_no_credential, self.story.people.paths))

    def _patterns_of(self, wording: Wording) -> list[FactPattern]:
        if wording not in self._patterns:
            text, owner = wording
            texts = map(self.names.with_titles, wordings_of(text))
            self._patterns[wording] = [FactPattern(text, self.names.cast, owner) for text in texts]
        return self._patterns[wording]


def wording_of(fact: Fact, owner: str | None = None) -> Wording:
    """Return what to look for. `owner` is the name of the person whose record lists the fact."""
    return fact.text, owner if _has_pronoun(fact.text) else None


@lru_cache(maxsize=4096)
def _has_pronoun(text: str) -> bool:
    return bool(_PERSONAL_PRONOUN.search(text))
