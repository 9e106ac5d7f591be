"""Compares what the chapters say with what the records say, and words a finding for each slip."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property

from threadbook.base.markdown.names import key_of
from threadbook.base.patterns import lazy_pattern
from threadbook.base.text import to_bytes
from threadbook.base.wording import shell_join
from threadbook.book.facts import Fact
from threadbook.book.waivers import finding_id
from threadbook.checks.context import RuleContext
from threadbook.checks.finding import Finding
from threadbook.checks.prose import ProseReader, Wording, wording_of
from threadbook.checks.rules.story import story_of
from threadbook.ledger.order import chapter_number
from threadbook.ledger.story import StoryScene, UnknownFact
from threadbook.prose.trait_values import SIDES, contradicts
from threadbook.prose.traits import Description

_FLASHBACK = lazy_pattern(
    r"\b(?:flashback|earlier|ago|previously|memory|dream)\b|\bbefore\W*$", re.IGNORECASE
)
_CHAPTERS_FOR_NEW_NAME = 3  # a spelling that so many chapters have is taken for somebody without a record


class Slips:
    """The findings of the four prose rules, in the chapters that a check covers."""

    def __init__(self, context: RuleContext) -> None:
        self.context = context
        self.story = context.shared(story_of)
        self.reader = ProseReader(self.story)
        self.chapters = [path for path in self.story.chapters if context.only is None or path in context.only]

    def in_other_languages(self) -> list[str]:
        return [path for path in self.chapters if not self.reader.is_english(path)]

    def _finding(
        self, rule: str, path: str, line: int, words: str, about: tuple[str, ...], message: str, hint: str
    ) -> Finding:
        """Return a finding that quotes the line around `words`.

        Its id names the chapter by its number or title, and not by its path, which `publish` changes.
        """
        title = self.context.links.title(path)
        number = chapter_number(title)
        subject = "\0".join((key_of(title) if number is None else f"{number:g}", *about))
        quotes = self.context.quote(path, line, self._offset(path, line, words))
        fixed_id = finding_id(rule, None, subject)
        return Finding(path, message, hint, subject, line, quotes=quotes, fixed_id=fixed_id)

    def _offset(self, path: str, line: int, words: str) -> int | None:
        """Return the offset in the file of these words, so that a long paragraph is cut around them."""
        lines = self.context.book.snapshot.read(path).split(b"\n", line)
        column = lines[line - 1].lower().find(to_bytes(words[:20]).lower()) if len(lines) >= line else -1
        return sum(map(len, lines[: line - 1])) + line - 1 + column + len(words) // 2 if column > 0 else None

    # prose-knowledge

    @cached_property
    def _may_lack(self) -> dict[str, dict[Wording, Fact]]:
        """The facts that each person, by name, may lack at some point of the story."""
        found = {}
        for person in self.story.cast:
            outline = self.context.book.outline(person.path)
            learnt = (fact for fact in outline.knows if fact.source or fact.text.endswith(")"))
            found[person.name] = {
                wording_of(fact, person.name): fact for fact in (*learnt, *outline.doesnt_know)
            }
        return found

    def knowledge(self) -> Iterator[Finding]:
        wordings = frozenset[Wording]().union(*self._may_lack.values())
        for path in self.chapters:
            repeats: Counter[tuple[str, ...]] = Counter()
            for scene, line, speaker, text, wording in self.reader.stated(path, wordings):
                fact = self._may_lack.get(speaker, {}).get(wording)
                lacks = self.story.lacks(self.reader.paths[speaker], scene) if fact else []
                if lack := next((lack for lack in lacks if lack.fact == fact), None):
                    about: tuple[str, ...] = (speaker, lack.fact.key, key_of(text))
                    repeats[about] += 1
                    message, hint = self._lacking(speaker, lack, path)
                    about += (str(repeats[about]),)
                    yield self._finding("prose-knowledge", path, line, text, about, message, hint)

    def _lacking(self, speaker: str, lack: UnknownFact, path: str) -> tuple[str, str]:
        """Return the message and the hint for a fact that its speaker lacks."""
        words = [speaker, lack.fact.text, "--in", self.context.links.title(path)]
        tell = shell_join(["threadbook", "tell", *words, *(["--move"] if lack.learnt else [])])
        when = f"learns it only in {lack.learnt.title}" if lack.learnt else "never learns it"
        return (
            f"{speaker} states “{lack.fact.text}”, but {when}",
            f"Reword the line, or give it to someone who knows. If {speaker} learns it here: `{tell}`",
        )

    # prose-absent

    def absences(self) -> Iterator[Finding]:
        for path in self.chapters:
            yield from self._dead_viewpoints(path)
            for scene, reading in self.reader.scenes(path):
                for speech in reading.speeches:
                    if speech.presence and speech.speaker:
                        yield from self._absent_speaker(scene, speech.speaker, speech.line, speech.presence)

    def _dead_viewpoints(self, path: str) -> Iterator[Finding]:
        for scene in self.story.scenes[path]:
            if scene.pov and (death := self._death(scene.pov, scene)):
                name = self.story.people.name(scene.pov)
                message = f"{name} is the viewpoint, but {death}"
                hint = "Change `POV:`, or give a flashback an earlier `Story time:`. For a ghost: `{waive}`"
                line = self._line_of_viewpoint(scene)
                yield self._finding("prose-absent", path, line, "", (name, "dead"), message, hint)

    def _line_of_viewpoint(self, scene: StoryScene) -> int:
        """Return the line of the scene's own `POV:`, or else that of the one at the top of its chapter."""
        lines = self.context.book.text(scene.path).split("\n")
        label = re.compile(r"\W*(?:pov|point.of.view|viewpoint)\b", re.IGNORECASE)
        numbers = (*scene.field_lines, *range(1, scene.lines.stop))
        return next((number for number in numbers if label.match(lines[number - 1])), scene.lines.start)

    def _absent_speaker(self, scene: StoryScene, name: str, line: int, presence: str) -> Iterator[Finding]:
        person = self.reader.paths[name]
        if death := self._death(person, scene):
            hint = "Give the line to someone else. In a flashback, set `Story time:`. For a ghost: `{waive}`"
            message = f"{name} speaks, but {death}"
            yield self._finding("prose-absent", scene.path, line, "", (name, "dead"), message, hint)
        elif scene.present is not None and person not in (*scene.present, scene.pov) and presence == "here":
            written = self.context.book.outline(scene.path).scenes[self.story.scenes[scene.path].index(scene)]
            if written.present_line in scene.lines or not self._is_flashback(scene):
                message = f"{name} speaks, but is missing from `Present:` (line {written.present_line})"
                hint = f"Add {name} to `Present:`, or give the line to someone who is there."
                yield self._finding("prose-absent", scene.path, line, "", (name, "missing"), message, hint)

    def _death(self, person: str, scene: StoryScene) -> str:
        """Return words such as `has been dead since Chapter 2`, or none for somebody who may be alive."""
        trait = self.story.death(person, scene)
        if trait is None or _FLASHBACK.search(scene.time) or self._has_flashback_heading(scene):
            return ""
        point = self.story.point_of(person, trait.fact)
        return f"has been dead since {point.title}" if point else "is dead"

    def _is_flashback(self, scene: StoryScene) -> bool:
        """Return whether a scene says that it is one, or comes before its chapter's first scene."""
        is_earlier = scene.rank < self.story.scenes[scene.path][0].rank
        return is_earlier or bool(_FLASHBACK.search(scene.time)) or self._has_flashback_heading(scene)

    def _has_flashback_heading(self, scene: StoryScene) -> bool:
        record = self.context.book.readable(scene.path)
        return any(
            "flashback" in heading.text.lower() and (heading.line in scene.lines or heading.level == 1)
            for heading in (record.document.headings if record else ())
        )

    # prose-trait

    def traits(self) -> Iterator[Finding]:
        for path in self.chapters if self.story.with_traits else ():
            for scene, reading in self.reader.scenes(path):
                for said in reading.descriptions:
                    yield from self._other_values(scene, said)

    def _other_values(self, scene: StoryScene, said: Description) -> Iterator[Finding]:
        record, path = self.reader.paths[said.owner], scene.path
        for key, values in self.story.traits(record, scene).items():
            differs = all(
                value and contradicts(said.feature, said.words, value.name, value.value) for value in values
            )
            trait = values[-1]
            if trait and differs and not (key == "age" and self._is_at_another_age(scene)):
                words = ("-" if key == "age" else " ").join(word for word in said.words if word not in SIDES)
                message = f"{said.owner}'s {trait.name}: “{words}” here, but “{trait.value}” in the record"
                change = [said.owner, trait.name, words, "--in", self.context.links.title(path)]
                command = shell_join(["threadbook", "set", *change])
                hint = f"Correct the prose or {record}. If it changes here: `{command}`"
                about = (said.owner, key, key_of(said.sentence))
                yield self._finding("prose-trait", path, said.line, said.words[0], about, message, hint)

    def _is_at_another_age(self, scene: StoryScene) -> bool:
        """Return whether a scene is a flashback, or is set in another year than the book's first."""
        years = [re.findall(r"\b\d{4}\b", other.time)[:1] for other in (self._first_scene, scene)]
        return self._is_flashback(scene) or years[0] != years[1] or "years" in scene.time.lower()

    @cached_property
    def _first_scene(self) -> StoryScene:
        return next(scene for scenes in self.story.scenes.values() for scene in scenes)

    # prose-name

    def misspellings(self) -> Iterator[Finding]:
        chapters_by_word, other_people = defaultdict(set), set()
        for path in self.story.chapters:
            for _, reading in self.reader.scenes(path):
                for near in reading.near_names:
                    chapters_by_word[near.word].add(key_of(self.context.links.title(path)))
                    other_people |= {near.word} if near.is_beside_meant else set()
        for path in self.chapters:
            for near in (near for _, reading in self.reader.scenes(path) for near in reading.near_names):
                if near.word in other_people or len(chapters_by_word[near.word]) >= _CHAPTERS_FOR_NEW_NAME:
                    continue
                message = f"“{near.word}” is nearly “{near.meant}”"
                message += "" if near.meant == near.owner else f", as in {near.owner}"
                record = self.reader.paths[near.owner]
                hint = (
                    f"Correct it, or add it to the `Aliases:` of {record}. If it is another name: `{{waive}}`"
                )
                yield self._finding("prose-name", path, near.line, near.word, (near.word,), message, hint)
