"""The `continuity` command: one chapter held against what its people know."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from threadbook.base import progress
from threadbook.base.errors import ThreadbookError, Unreadable
from threadbook.base.wording import shell_join
from threadbook.book.facts import Fact
from threadbook.book.prose_text import prose_lines
from threadbook.checks.engine import check_edit, open_context
from threadbook.checks.prose import ProseReader, Statement
from threadbook.checks.slips import Slips
from threadbook.git.timeline import Scope
from threadbook.git.workspace import Workspace
from threadbook.ledger.lookup import find_record
from threadbook.ledger.story import Story, StoryScene, UnknownFact
from threadbook.prose.hearers import hearers_of, people_in, spoken_sentences, without_names
from threadbook.prose.speakers import Dialogue, read_dialogue
from threadbook.scan.mask import mask

Data = dict[str, Any]
# From facts and lines to each fact's similarity to each line. It gives None if there is no model.
Similarities = Callable[[Sequence[str], Sequence[str]], list[list[float]] | None]

MIN_SIMILARITIES = (0.2, 0.3, 0.3)  # of the nearest line, the second and the third, for each to be listed


@progress.step("Reading the story")
def continuity(workspace: Workspace, entry: str | None, similarities: Similarities | None) -> Data:
    """Return the view of a chapter, or of the newest draft, as `--format json` prints it."""
    context = open_context(workspace, Scope())
    reader = Slips(context).reader
    if not reader.story.chapters:
        hint = "`threadbook new` starts a draft. The domain says which kinds hold prose."
        raise ThreadbookError("the book has no draft or entry that holds prose", hint)
    path = _chosen_path(workspace, reader.story, entry)
    try:
        context.book.record(path)
    except Unreadable as error:
        raise ThreadbookError(error.about(path), error.hint) from None
    chapter = _Chapter(workspace, reader, path)
    context.only = [path]
    slips = check_edit(context, rules=["prose"], paths=[path]).findings
    return {
        "path": path,
        "title": reader.story.links.title(path),
        "english": reader.is_english(path),
        "slips": [
            slip.as_json() | {"text": " ".join(quote.text.strip() for quote in slip.quotes)}
            for slip in sorted(slips, key=lambda slip: slip.line or 0)
        ],
        "cast": chapter.cast(),
        "heard": list(chapter.heard()),
        "nearest": chapter.nearest(similarities) if similarities else None,
    }


def _chosen_path(workspace: Workspace, story: Story, entry: str | None) -> str:
    book = story.book
    if entry is not None:
        named = story.chapter_named(f"chapter {entry}" if entry.isdecimal() else entry)
        path = find_record(workspace, book, named or entry, "entry", "draft")
        if path not in story.scenes:
            reason = "is not in force" if book.kinds[path].holds_prose else "is of a kind that holds no prose"
            raise ThreadbookError(f"{path} {reason}", "Name a draft, or an entry of the manuscript.")
        return path
    drafts = [path for path in story.chapters if book.kinds[path].is_a("draft")]
    return story.order.by_time(drafts)[-1] if drafts else story.chapters[-1]


class _Scene(NamedTuple):
    scene: StoryScene
    dialogue: Dialogue
    people: list[str]  # the paths of those who are in it


class _Chapter:
    """One chapter's scenes, with their dialogue and their people."""

    def __init__(self, workspace: Workspace, reader: ProseReader, path: str) -> None:
        self.workspace = workspace
        self.reader = reader
        self.story = reader.story
        self.path = path
        self.paths = {person.name: person.path for person in self.story.cast}
        self.scenes = []
        for scene, dialogue in self._dialogues():
            speakers = (quotation.speaker for quotation in dialogue.quotations if not quotation.recalled)
            found = filter(None, speakers) if scene.present else people_in(dialogue)
            listed = (scene.pov, *(scene.present or ()), *map(self.paths.get, found))
            self.scenes.append(_Scene(scene, dialogue, list(dict.fromkeys(filter(None, listed)))))

    def _dialogues(self) -> Iterator[tuple[StoryScene, Dialogue]]:
        """Yield the dialogue of each scene, with the line numbers of the file."""
        lines = prose_lines(self.story.book.record(self.path)) if self.reader.is_english(self.path) else []
        name = self.story.people.name
        for scene in self.story.scenes[self.path]:
            own = {*scene.lines} - {*scene.field_lines}
            text = "\n".join(line if number in own else "" for number, line in enumerate(lines, 1))
            pov, present = scene.pov and name(scene.pov), map(name, scene.present or ())
            yield scene, read_dialogue(text, self.reader.names.cast, pov, present)

    def cast(self) -> list[Data]:
        """Return who is in the chapter, each with the facts that they lack in any scene that they are in."""
        turns = {
            (quotation.speaker, scene.rank, quotation.paragraph)
            for scene, dialogue, _ in self.scenes
            for quotation in dialogue.quotations
        }
        spoken = Counter(self.paths.get(speaker or "") for speaker, _, _ in turns)
        rows = []
        for person in dict.fromkeys(person for scene in self.scenes for person in scene.people):
            scenes = [scene for scene, _, people in self.scenes if person in people]
            lacks = {lack.fact: lack for scene in scenes for lack in self.story.lacks(person, scene)}
            beliefs = {belief: None for scene in scenes for belief in self.story.beliefs(person, scene)}
            rows.append(
                {
                    "person": self.story.people.name(person),
                    "path": person,
                    "viewpoint": any(scene.pov == person for scene in scenes),
                    "speeches": spoken[person],
                    "must_not_know": [
                        {"fact": fact.text, "learns_in": learnt and learnt.title}
                        for fact, learnt in lacks.values()
                    ],
                    "believes": [belief.text for belief in beliefs],
                }
            )
        return rows

    def heard(self) -> Iterator[Data]:
        """Yield each fact that is said in front of someone who lacks it, with the command that records it."""
        told: list[tuple[str, Fact]] = []

        def was_told(person: str, fact: Fact) -> bool:
            return any(person == hearer and fact.is_same(other) for hearer, other in told)

        def lack_of(person: str, fact: Fact, scene: StoryScene) -> UnknownFact | None:
            if was_told(person, fact):
                return None
            return next((lack for lack in self.story.lacks(person, scene) if lack.fact.is_same(fact)), None)

        facts = {lack.fact: None for scene in self.scenes for lack in self._lacks_in(scene)}
        statements = self.reader.statements(self.path, facts)
        for statement in sorted(statements, key=lambda statement: (statement.scene.rank, statement.line)):
            scene, speaker, fact = statement.scene, statement.speaker, statement.fact
            if speaker and lack_of(speaker, fact, scene):
                continue  # that is a slip, and `tell` refuses a teller who lacks the fact
            is_teller = speaker and (was_told(speaker, fact) or self.story.people.knows(speaker, fact))
            for hearer in self._hearers(statement):
                if lack := lack_of(hearer, fact, scene):
                    told.append((hearer, lack.fact))
                    yield {
                        "line": statement.line,
                        "text": " ".join(statement.text.split()),
                        "speaker": speaker and self.story.people.name(speaker),
                        "hearer": self.story.people.name(hearer),
                        "fact": lack.fact.text,
                        "command": self._tell_command(hearer, lack, speaker if is_teller else None),
                    }

    def _lacks_in(self, scene: _Scene) -> Iterator[UnknownFact]:
        return (lack for person in scene.people for lack in self.story.lacks(person, scene.scene))

    def _hearers(self, statement: Statement) -> list[str]:
        scene = statement.scene
        dialogue = next(found.dialogue for found in self.scenes if found.scene == scene)
        in_room = [name for name, path in self.paths.items() if path in (scene.present or ())]
        viewpoint = next((name for name, path in self.paths.items() if path == scene.pov), None)
        speeches = [
            quotation
            for quotation in dialogue.quotations
            if self.paths.get(quotation.speaker or "") == statement.speaker
            and quotation.line <= statement.line
        ]
        names = hearers_of(dialogue, speeches[-1], in_room, viewpoint) if speeches else []
        return [self.paths[name] for name in names if not self.story.death(self.paths[name], scene)]

    def _tell_command(self, hearer: str, lack: UnknownFact, teller: str | None) -> str:
        fact = lack.fact
        # A secret is masked when it is printed, and the command would then name another fact.
        words = f"^{fact.block}" if fact.block and mask(fact.text) != fact.text else fact.text
        arguments = [self._as_typed(hearer, "person"), words]
        options = ["--from", self._as_typed(teller, "person")] if teller else []
        options += ["--in", self._as_typed(self.path, "entry", "draft"), *(["--move"] if lack.learnt else [])]
        looks_like_option = any(argument.startswith("-") for argument in arguments)
        ordered = [*options, "--", *arguments] if looks_like_option else [*arguments, *options]
        return shell_join(["threadbook", "tell", *ordered])

    def _as_typed(self, path: str, *kinds: str) -> str:
        """Return a record's title if `tell` would find this record by it, and else its path."""
        title = self.story.links.title(path)
        try:
            return title if find_record(self.workspace, self.story.book, title, *kinds) == path else path
        except ThreadbookError:
            return path

    def nearest(self, similarities: Similarities) -> list[Data] | None:
        """Return, for each fact that a person lacks, their lines that are nearest to it in meaning.

        A line whose speaker is not known counts for everyone in its scene.
        """
        lines: dict[tuple[str, str], list[tuple[int, str, str | None]]] = {}
        for scene, dialogue, people in self.scenes:
            sentences = list(spoken_sentences(dialogue))
            for person in people:
                own = [row for row in sentences if row.speaker is None or self.paths[row.speaker] == person]
                for lack in self.story.lacks(person, scene) if own else ():
                    lines.setdefault((person, lack.fact.text), []).extend(own)
        facts = sorted({fact for _, fact in lines})
        texts = sorted({text for rows in lines.values() for _, text, _ in rows})
        cast = self.reader.names.cast
        scores = similarities(*([without_names(text, cast) for text in group] for group in (facts, texts)))
        if scores is None:
            return None
        score_of = {fact: dict(zip(texts, row, strict=True)) for fact, row in zip(facts, scores, strict=True)}
        found: list[Data] = []
        for (person, fact), rows in lines.items():
            ranked = sorted(
                (-score_of[fact][text], line, text, speaker or "") for line, text, speaker in rows
            )
            near = [
                {"line": line, "text": text, "speaker": speaker or None, "similarity": round(-score, 2)}
                for (score, line, text, speaker), least in zip(ranked, MIN_SIMILARITIES, strict=False)
                if -score >= least
            ]
            if near:
                found.append({"person": self.story.people.name(person), "fact": fact, "lines": near})
        return sorted(found, key=lambda row: -row["lines"][0]["similarity"])
