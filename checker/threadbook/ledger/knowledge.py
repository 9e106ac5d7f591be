"""The `knows` command's answer: who knows a fact, who doesn't, who believes otherwise, and who told whom."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache, cached_property
from typing import Any

from threadbook.base.errors import ThreadbookError, Unreadable
from threadbook.base.markdown.comments import COMMENT_SIGN
from threadbook.base.text import decode, to_bytes
from threadbook.book.contents import Book
from threadbook.book.facts import KNOWS, Fact, fact_key, facts_in, session_key
from threadbook.book.links import Links, stem
from threadbook.book.outline import Outline
from threadbook.book.snapshot import File, Overlay
from threadbook.git.log import CommitChanges
from threadbook.git.timeline import Scope, Step, Timeline
from threadbook.git.workspace import Workspace
from threadbook.ledger.lookup import near_facts, same_belief, same_fact
from threadbook.ledger.order import Order
from threadbook.ledger.people import FactSet, People, truth_of
from threadbook.ledger.story_cutoff import StoryCutoff, find_entry

_OTHER_FACTS = "- (nothing)"


def look_up_fact(workspace: Workspace, fact: str, at: str | None, until: str | None = None) -> dict[str, Any]:
    """Return who knows or believes a fact or, if the book does not have it, the facts that are similar."""
    book = workspace.working_book() if at is None else workspace.book_at(at)
    people, links, repository = People(book), Links(book), workspace.repository
    if at is None:  # a past version cannot be fixed
        _refuse_unreadable(people)
    tip = (repository.commit_id(at) if at else repository.head) if repository else None
    order = Order(links, workspace.objects, tip)
    cutoff = StoryCutoff(links, order, find_entry(workspace, order, until)) if until else None
    book_fact = same_fact(people, fact) or same_belief(people, fact)
    if book_fact is None:
        near = near_facts([*people.wordings, *people.beliefs], fact, loosely=True)
        return {"fact": None, "knows": [], "doesnt_know": [], "unrecorded": [], "believes": [], "near": near}
    history = None
    if workspace.objects:
        timeline = Timeline(workspace.objects, book, Scope())
        commits = timeline.history_of([tip] if at and tip else timeline.parents)
        steps = [*timeline.commits_changing(commits, "person")][::-1]
        history = _LearningHistory(timeline, steps if at else [*steps, timeline.pending])
    answer = _who_knows(people, book_fact, cutoff, history)
    believes = list(_who_believes(people, book_fact, cutoff))
    believers = {row["path"] for row in believes}
    unrecorded = [row for row in answer["unrecorded"] if row["path"] not in believers]
    return answer | {"unrecorded": unrecorded, "believes": believes, "near": []}


def _who_believes(people: People, fact: Fact, cutoff: StoryCutoff | None) -> Iterator[dict[str, Any]]:
    """Yield a row for each belief that is the fact, or that the fact is the truth behind."""
    wanted = FactSet([fact], people)
    for path in people.paths:
        for belief in people.book.outline(path).believes:
            is_about_fact = wanted.find(belief) or (belief.truth and wanted.find(truth_of(belief)))
            if not is_about_fact or (cutoff and belief.source and not cutoff.has_happened(path, belief)):
                continue
            truth = people.truth_known(path, belief)
            yield {
                "person": people.name(path),
                "path": path,
                "line": belief.line,
                "belief": belief.text,
                "from": _teller_name(people, belief),
                "entry": belief.entry or None,
                "truth": belief.truth or None,
                "ended": bool(truth and (cutoff is None or cutoff.has_happened(path, truth))),
            }


def _teller_name(people: People, fact: Fact) -> str | None:
    tellers = people.named(fact.teller) if fact.teller else []
    return people.name(tellers[0]) if len(tellers) == 1 else fact.teller or None


def _refuse_unreadable(people: People) -> None:
    """Raise if a person's record cannot be read, since they would seem to know nothing."""
    for path in people.paths:
        try:
            if people.book.outline(path) == Outline():
                people.book.record(path)
        except Unreadable as error:
            raise ThreadbookError(error.about(path), error.hint) from None


def _who_knows(
    people: People, fact: Fact, cutoff: StoryCutoff | None, history: "_LearningHistory | None"
) -> dict[str, Any]:
    """Sort the people by whether they know the fact. Those who do come in the order of learning it."""
    knows, doesnt_know, unrecorded = [], [], []
    told_by: dict[str, str] = {}
    for path in people.paths:
        row = {"person": people.name(path), "path": path}
        known, unknown = people.knows(path, fact), next(iter(people.doesnt_know(path, fact)), None)
        if known and cutoff and not cutoff.has_happened(path, known):
            doesnt_know.append(row | {"line": known.line, "learns_in": known.entry or None})
            continue
        if known and unknown and not unknown.is_same(fact):
            unknown = None  # that line has another name in it
        if known:
            rank, commit = history.when_learnt(path, known) if history else (0, None)
            message = history.timeline.message(commit) if history and commit else None
            trailers = list(map(session_key, message.trailers("Session"))) if message else []
            tellers = people.named(known.teller) if known.teller else []
            details = {
                "line": known.line,
                "from": _teller_name(people, known),
                "date": known.date or None,
                "session": known.session or (trailers[0] if len(set(trailers)) == 1 else None),
                "entry": known.entry or None,
                "commit": commit,
            }
            knows.append((rank, row | details))
            told_by[path] = tellers[0] if len(tellers) == 1 else ""
        if unknown:
            doesnt_know.append(row | {"line": unknown.line})
        if not (known or unknown):
            unrecorded.append(row)

    def when(item: tuple[int, dict[str, Any]]) -> tuple[int, int, str]:
        """Within one commit, a teller comes before those whom they told."""
        rank, row = item
        return rank, _distance_from_source(told_by, row["path"]), row["date"] or ""

    in_order = [row for _, row in sorted(knows, key=when)]
    return {"fact": fact.text, "knows": in_order, "doesnt_know": doesnt_know, "unrecorded": unrecorded}


def _distance_from_source(told_by: dict[str, str], path: str) -> int:
    """Return the length of the chain of tellers from this person back to the first who knew."""
    chain = [path]
    while (teller := told_by.get(chain[-1])) and teller not in chain:
        chain.append(teller)
    return len(chain)


def _is_other_fact(line: str, words: tuple[str, ...]) -> bool:
    """Return whether a line is a plain list item that has none of these words."""
    if not line.startswith("- ") or COMMENT_SIGN.search(line):
        return False
    key = fact_key(line)
    return not any(word in key for word in words)


class _LearningHistory:
    """Finds the commit in which a person learnt a fact. `steps` changed the people, oldest first."""

    def __init__(self, timeline: Timeline, steps: Sequence[Step | CommitChanges]) -> None:
        self.timeline, self.steps, self.book = timeline, steps, timeline.book
        self._is_other_fact = cache(_is_other_fact)
        self._ranks: dict[str, list[int]] = defaultdict(list)  # of the steps that changed each file
        self._versions: dict[
            tuple[str | None, str], File
        ] = {}  # by commit and path; this spares reading trees
        for rank, step in enumerate(steps):
            for path, change in step.changes[0].items():
                self._ranks[path].append(rank)
                for commit, file in ((step.commit, change.new), (next(iter(step.parents), None), change.old)):
                    if file and file.mode == "file":
                        self._versions[commit, path] = file

    def when_learnt(self, path: str, fact: Fact) -> tuple[int, str | None]:
        """Return the position and the commit of the last step that added the fact to the person's record.

        The commit is None if the fact is not committed yet.
        """
        outline = self.book.outline(path)
        names = {stem(path), outline.title, *outline.aliases} - {""}
        objects = self.timeline.objects

        @cache
        def is_known_in(text: str) -> bool:
            book = Book(Overlay(self.book.snapshot, {path: to_bytes(text)}), self.book.config)
            record = book.readable(path)
            return bool(record and FactSet(facts_in(record, KNOWS)).find(fact))

        @cache
        def knew(commit: str) -> bool:
            if (file := self._versions.get((commit, path))) and (data := objects.read_if_small(file.blob)):
                with suppress(Unreadable):
                    return is_known_in(self._without_other_facts(decode(data), fact))
            old_book = Book(self.timeline.revision(commit), self.book.config)
            if not old_book.snapshot.stat(path):
                people = People(old_book)  # under another name, if at all
                return any(people.knows(old, fact) for name in names for old in people.named(name))
            try:
                return is_known_in(self._without_other_facts(old_book.text(path), fact))
            except Unreadable:
                return False

        # Their file may have had a name that no alias records, so a second pass looks at everyone's.
        for paths in ([path], self._person_files):
            for rank in sorted({rank for changed in paths for rank in self._ranks[changed]}, reverse=True):
                step = self.steps[rank]
                if not any(map(knew, step.parents)) and (step.commit is None or knew(step.commit)):
                    return rank, step.commit
        return 0, self.steps[0].commit if self.steps else None

    @cached_property
    def _person_files(self) -> list[str]:
        kinds = {path: self.book.config.kind_of(path) for path in self._ranks}
        return [path for path, kind in kinds.items() if kind and kind.is_a("person")]

    def _without_other_facts(self, text: str, fact: Fact) -> str:
        """Replace each run of plain list items that cannot be the fact with one placeholder.

        Most versions of a record are then the same text, which is parsed only once.
        """
        handles = filter(None, (*fact.handles, fact.untagged))
        words = tuple(max(re.findall(r"\w+", handle), key=len, default="") for handle in handles)
        lines, kept = text.split("\n"), [""]
        for line, following in zip(lines, [*lines[1:], ""], strict=True):
            if not (following[:2] in ("- ", "") and self._is_other_fact(line, words)):
                kept.append(line)
            elif kept[-1] != _OTHER_FACTS:
                kept.append(_OTHER_FACTS)
        return "\n".join(kept[1:])
