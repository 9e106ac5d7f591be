"""Who knows a fact, who doesn't, and who told whom."""

from functools import cache
from typing import Any

from threadbook.base.errors import ThreadbookError, Unreadable
from threadbook.book.contents import Book
from threadbook.book.facts import Fact, session_key
from threadbook.book.links import stem
from threadbook.book.outline import Outline
from threadbook.git.timeline import Scope, Step, Timeline
from threadbook.git.workspace import Place
from threadbook.ledger.lookup import near_facts, same_fact
from threadbook.ledger.people import FactSet, People


def look_up(place: Place, fact: str, at: str | None) -> dict[str, Any]:
    """Who knows it or, if the book does not have it, the near matches."""
    people = People(place.working_book() if at is None else place.book_at(at))
    if at is None:  # a past version cannot be mended
        _refuse_unreadable(people)
    listed = same_fact(people, fact)
    if listed is None:
        near = near_facts((it for _, it, _ in people.facts()), fact, loosely=True)
        return {"fact": None, "knows": [], "doesnt_know": [], "unrecorded": [], "near": near}
    if place.objects is None:
        return who_knows(people, listed, None, []) | {"near": []}
    timeline = Timeline(place.objects, people.book, Scope())
    tip = place.objects.repository.commit_id(at) if at else None
    steps = timeline.read([tip]) if tip else [*timeline.read(timeline.parents), timeline.pending]
    return who_knows(people, listed, timeline, steps) | {"near": []}


def _refuse_unreadable(people: People) -> None:
    """Such a record would pass for that of someone who knows nothing."""
    for path in people.paths:
        try:
            if people.book.outline(path) == Outline():
                people.book.record(path)
        except Unreadable as error:
            raise ThreadbookError(error.about(path), error.hint) from None


def who_knows(people: People, fact: Fact, timeline: Timeline | None, steps: list[Step]) -> dict[str, Any]:
    """`steps` lead up to the book that `people` are of, oldest first. Those who know come in that order."""
    knows, doesnt, unrecorded = [], [], []
    told_by: dict[str, str] = {}
    for path in people.paths:
        row = {"person": people.name(path), "path": path}
        known, unknown = people.knows(path, fact), FactSet(people.book.outline(path).doesnt_know).find(fact)
        if known:
            rank, commit = _learnt(timeline, steps, people.book, path, fact) if timeline else (0, None)
            message = timeline.message(commit) if timeline and commit else None
            trailers = [session_key(it) for it in message.trailers("Session")] if message else []
            tellers = people.named(known.teller) if known.teller else []
            details = {
                "line": known.line,
                "from": people.name(tellers[0]) if len(tellers) == 1 else known.teller or None,
                "date": known.date or None,
                "session": known.session or (trailers[0] if len(set(trailers)) == 1 else None),
                "entry": known.entry or None,
                "commit": commit,
            }
            knows.append((rank, path, known.date, row | details))
            told_by[path] = tellers[0] if len(tellers) == 1 else ""
        if unknown:
            doesnt.append(row | {"line": unknown.line})
        if not (known or unknown):
            unrecorded.append(row)
    knows.sort(key=lambda it: (it[0], _removes(told_by, it[1]), it[2]))
    in_order = [row for *_, row in knows]
    return {"fact": fact.text, "knows": in_order, "doesnt_know": doesnt, "unrecorded": unrecorded}


def _removes(told_by: dict[str, str], path: str) -> int:
    """How many tellers lie between them and the first who knew."""
    chain = [path]
    while (teller := told_by.get(chain[-1])) and teller not in chain:
        chain.append(teller)
    return len(chain)


def _learnt(
    timeline: Timeline, steps: list[Step], book: Book, path: str, fact: Fact
) -> tuple[int, str | None]:
    """The newest step before which they did not know it, and its commit: None if it is not committed."""
    outline = book.outline(path)
    names = {stem(path), outline.title, *outline.aliases} - {""}

    @cache
    def knew(commit: str) -> bool:
        then = Book(timeline.revision(commit), book.config)
        if then.snapshot.stat(path):
            return FactSet(then.outline(path).knows).find(fact) is not None
        people = People(then)  # under another name, if at all
        return any(people.knows(old, fact) for name in names for old in people.named(name))

    def is_anyones(changed: str) -> bool:
        kind = book.config.kind_of(changed)
        return bool(kind and kind.is_a("person"))

    # Their file may have had a name that nothing remembers.
    for is_theirs in (path.__eq__, is_anyones):
        for rank, step in reversed(list(enumerate(steps))):
            if (
                any(map(is_theirs, step.changes[0]))
                and not any(map(knew, step.parents))
                and (step.commit is None or knew(step.commit))
            ):
                return rank, step.commit
    return 0, steps[0].commit if steps else None
