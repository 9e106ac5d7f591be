"""The data of the view Who knows what: facts, beliefs and traits, by session and by chapter."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from threadbook.book.facts import BELIEVED, BELIEVES, DOESNT_KNOW, KNOWS, Fact, facts_in
from threadbook.book.records import Record
from threadbook.book.traits import TRAITS
from threadbook.extras.site.history import Slider, record_changes
from threadbook.ledger.chains import natural_key
from threadbook.ledger.drift import StaleReference, marked
from threadbook.ledger.order import CITATION
from threadbook.ledger.people import People
from threadbook.ledger.story import Story, StoryPoint

# A cell's state is a sum of these, and 0 is not recorded. grid.js has the same numbers.
_KNOWN, _UNKNOWN, _BELIEVED, _ONCE_BELIEVED = 1, 2, 4, 8
_SECTIONS = {KNOWS: _KNOWN, DOESNT_KNOW: _UNKNOWN, BELIEVES: _BELIEVED, BELIEVED: _ONCE_BELIEVED}


class _Listing(NamedTuple):
    """What a person's record says about one fact."""

    state: int
    fact: Fact | None = None  # as it is written under their Knows, or among their beliefs

    @property
    def source(self) -> str:
        return self.fact.source if self.fact else ""

    def is_same_as(self, other: "_Listing") -> bool:
        return (self.state, self.source) == (other.state, other.source)


class _CellChange(NamedTuple):
    """A change in what a person's record says about one fact, and the position at which it happened."""

    position: int
    listing: _Listing


_UNLISTED = _Listing(0)

_Cells = dict[str, dict[int, list[_CellChange]]]  # the changes of each cell, by person and row


class _Chapters:
    """The positions of the slider by chapter: the start, the end of each chapter in story time, and later."""

    def __init__(self, story: Story, slider: Slider) -> None:
        self.story = story
        self.paths = story.chapters_in_time
        self.later = len(self.paths) + 1  # for what happens in a chapter that is not written yet
        self._positions = {path: position for position, path in enumerate(self.paths, 1)}
        added: dict[str, int] = {}
        for step, sessions in slider.placed:
            for path in step.changes[0]:
                added.setdefault(path, sessions[0])
        # For each session that wrote chapters, the position of the last of them.
        self._by_session: dict[int, int] = {}
        for path, position in self._positions.items():
            if written := [added[old] for old in story.order.chains.ancestors(path) if old in added]:
                self._by_session[min(written)] = position

    def of_point(self, point: StoryPoint) -> int:
        """Return the position of a cited chapter or, if it is not written, of the next one that is."""
        if point.path in self._positions:
            return self._positions[point.path]
        ends = ((self.story.end_of(path), position) for path, position in self._positions.items())
        return next((position for end, position in ends if end and end.rank > point.last), self.later)

    def of_fact(self, record: str, fact: Fact, session: int) -> int:
        """Return the position of a line of a record, which was written in the session at position `session`.

        The chapter that it cites decides. If its bracket cites none, it belongs to the chapter that was
        written in that session or next. With no bracket, it holds from the start.
        """
        if point := self.story.point_of(record, fact):
            return self.of_point(point)
        if not (fact.source and self._by_session):
            return 0
        following = [written for written in self._by_session if written >= session]
        return self._by_session[min(following)] if following else self.later

    def points(self, *, with_later: bool) -> Iterator[dict[str, Any]]:
        """Yield what the slider says at each position. `Chapter 2: Thaw` has a name and a title."""
        yield {"id": "start", "name": "The start", "title": "Before the story begins"}
        for path in self.paths:
            whole, end = self.story.links.title(path), self.story.end_of(path)
            name = _short_name(whole)
            is_draft = self.story.book.kinds[path].is_a("draft")
            detail = " · ".join(filter(None, (end.time if end else "", "draft" if is_draft else "")))
            title = whole.removeprefix(name).lstrip(" :.,-–—")
            yield {"id": path, "name": name, "title": title, "detail": detail, "path": path}
        if with_later:
            yield {"id": "later", "name": "Later", "title": "After the chapters that are written"}


def _short_name(title: str) -> str:
    """Return `Chapter 2` for `Chapter 2: Thaw`, and the whole title if it has no number."""
    return numbered[0] if (numbered := CITATION.match(title)) else title


def grid(slider: Slider, story: Story, stale: Mapping[str, list[StaleReference]]) -> dict[str, Any]:
    """Return the grid's people, facts and traits, as the book has them now.

    `facts` change by session. If the book has a story, `chapters` has the same facts as they change in it.
    """
    people, chapters = story.people, _Chapters(story, slider)
    paths = sorted(people.paths, key=lambda path: (natural_key(people.name(path).casefold()), path))
    wordings, rows = _rows(people)
    stale_in_people = [found for path in paths for found in stale.get(path, [])]
    wordings = [marked(text, stale_in_people) for text in wordings]
    by_session = _cell_changes(slider, people, rows)
    traits = list(_traits(slider, chapters))
    data: dict[str, Any] = {
        "people": [{"name": people.name(path), "path": path} for path in paths],
        "facts": _facts(people, paths, wordings, by_session),
        "traits": traits,
    }
    if chapters.paths:
        by_chapter = {path: _changes_by_chapter(chapters, path, rows, by_session[path]) for path in paths}
        used = {
            change.position for cells in by_chapter.values() for cell in cells.values() for change in cell
        }
        used |= {
            value["chapter"] for owner in traits for trait in owner["traits"] for value in trait["values"]
        }
        data["chapters"] = {
            "points": list(chapters.points(with_later=chapters.later in used)),
            "facts": _facts(people, paths, wordings, by_chapter),
        }
    return data


def _facts(people: People, paths: list[str], wordings: list[str], changes: _Cells) -> list[dict[str, Any]]:
    """Return the rows, earliest first. A cell is a person's column with a list of changes.

    A change is `[position, state, teller, source]`, followed by the truth if it is a false belief.
    """
    columns = {path: column for column, path in enumerate(paths)}

    def details(fact: Fact | None) -> list[Any]:
        if not (fact and (fact.source or fact.truth)):
            return []
        tellers = people.named(fact.teller) if fact.teller else []
        teller = columns[tellers[0]] if len(tellers) == 1 else fact.teller or None
        return [teller, fact.source, *filter(None, [fact.truth])]

    cells: list[list[Any]] = [[] for _ in wordings]
    for column, path in enumerate(paths):
        for row, cell in changes[path].items():
            if cell:
                listed = [[position, listing.state, *details(listing.fact)] for position, listing in cell]
                cells[row].append([column, listed])
    facts = [
        {"text": text, "since": min(cell[0][0] for _, cell in row_cells), "cells": row_cells}
        for text, row_cells in zip(wordings, cells, strict=True)
    ]
    return sorted(facts, key=lambda fact: fact["since"])


def _changes_by_chapter(
    chapters: _Chapters, person: str, rows: dict[str, int], by_session: dict[int, list[_CellChange]]
) -> dict[int, list[_CellChange]]:
    """Return how one person's cells change in the story. They lack a fact until they learn it."""
    people, outline = chapters.story.people, chapters.story.book.outline(person)

    def position_of(fact: Fact, states: int) -> int:
        written = (change.position for change in by_session[rows[fact.key]] if change.listing.state & states)
        return chapters.of_fact(person, fact, next(written, 0))

    cells: dict[int, list[_CellChange]] = defaultdict(list)

    def change(fact: Fact, position: int, listing: _Listing) -> None:
        _set_from(cells[rows[fact.key]], position, listing)

    unknown = {rows[fact.key] for fact in outline.doesnt_know}
    for fact in (*outline.doesnt_know, *outline.knows):
        change(fact, 0, _Listing(_UNKNOWN))
    for belief in outline.believes:
        start = position_of(belief, _BELIEVED | _ONCE_BELIEVED)
        change(belief, start, _Listing(_BELIEVED, belief))
        if truth := people.truth_known(person, belief):
            change(belief, max(start, position_of(truth, _KNOWN)), _Listing(_ONCE_BELIEVED, belief))
    for fact in outline.knows:
        state = _KNOWN | _UNKNOWN if rows[fact.key] in unknown else _KNOWN
        change(fact, position_of(fact, _KNOWN), _Listing(state, fact))
    return cells


def _traits(slider: Slider, chapters: _Chapters) -> Iterator[dict[str, Any]]:
    """Yield each record's traits, with their values in the story's order and the position of each."""
    story = chapters.story
    first_written: dict[tuple[str, str], int] = {}
    for kind in {story.book.kinds[path].lineage[-1] for path in story.with_traits}:
        for edit in record_changes(slider, kind):
            for fact in facts_in(edit.new, TRAITS):
                first_written.setdefault((edit.path, fact.key), edit.positions[0])

    def value_of(path: str, text: str, fact: Fact, point: StoryPoint | None) -> dict[str, Any]:
        cited = slider.cited(fact.session)
        session = first_written.get((path, fact.key), slider.last) if cited is None else cited
        chapter = chapters.of_point(point) if point else 0
        return {
            "text": text,
            "session": session,
            "chapter": chapter,
            "since": _short_name(point.title) if point else "",
        }

    def people_first(path: str) -> tuple[bool, list[str]]:
        return path not in story.people.paths, natural_key(story.links.title(path).casefold())

    for path in sorted(story.with_traits, key=people_first):
        traits = [
            {
                "name": history[0][0].name,
                "values": [value_of(path, trait.value, trait.fact, point) for trait, point in history],
            }
            for history in story.trait_history(path).values()
        ]
        if traits:
            yield {"path": path, "traits": traits}


def _cell_changes(slider: Slider, people: People, rows: dict[str, int]) -> _Cells:
    """Return how each cell changes from session to session."""
    changes: _Cells = {path: defaultdict(list) for path in people.paths}

    def apply_whole_record(path: str, record: Record | None, positions: range) -> None:
        listed = _listings(people, record, rows)
        for row in changes[path].keys() | listed.keys():
            _record_change(changes[path][row], listed.get(row, _UNLISTED), slider, positions)

    for edit in record_changes(slider, "person"):
        if edit.old is None:
            apply_whole_record(edit.path, edit.new, edit.positions)
            continue
        old, new = _listings(people, edit.old, rows), _listings(people, edit.new, rows)
        for row in old.keys() | new.keys():
            cell_changes, was, now = changes[edit.path][row], old.get(row, _UNLISTED), new.get(row, _UNLISTED)
            if not was.is_same_as(now):
                # An edit shows only the list that changed, so what the other list said still holds.
                last = cell_changes[-1].listing if cell_changes else _UNLISTED
                state = last.state & ~was.state | now.state
                fact = now.fact or (last.fact if state & ~_UNKNOWN else None)
                _record_change(cell_changes, _Listing(state, fact), slider, edit.positions)
    for path in people.paths:  # whatever the history did, the last position shows the book as it is now
        apply_whole_record(path, slider.book.readable(path), range(slider.last, slider.last + 1))
        _end_beliefs(people, path, rows, changes[path])
    return changes


def _end_beliefs(
    people: People, person: str, rows: dict[str, int], cells: dict[int, list[_CellChange]]
) -> None:
    """End each belief when its truth was learnt, even if the record still has it under Believes."""
    for belief in people.book.outline(person).believes:
        truth, cell = people.truth_known(person, belief), cells[rows[belief.key]]
        if truth and cell[-1].listing.state == _BELIEVED:
            learnt = max(cell[-1].position, cells[rows[truth.key]][-1].position)
            _set_from(cell, learnt, _Listing(_ONCE_BELIEVED, belief))


def _set_from(changes: list[_CellChange], position: int, listing: _Listing) -> None:
    """Give a cell this state from a position on, in place of any later changes."""
    while changes and changes[-1].position >= position:
        changes.pop()
    if not listing.is_same_as(changes[-1].listing if changes else _UNLISTED):
        changes.append(_CellChange(position, listing))


def _keys_of(people: People, fact: Fact) -> tuple[str, ...]:
    """Return the keys by which a fact is found. The last one stays the same when someone in it is renamed."""
    return (*fact.handles, people.identity(fact))


def _rows(people: People) -> tuple[list[str], dict[str, int]]:
    """Return each fact's text once, and the row for every key of a fact.

    Facts with block ids come first, since an id joins different wordings of one fact.
    """
    wordings: list[str] = []
    rows: dict[str, int] = {}
    beliefs = (belief for path in people.paths for belief in people.book.outline(path).believes)
    for fact in sorted((*(fact for _, fact, _ in people.facts()), *beliefs), key=lambda fact: not fact.block):
        row = next((rows[key] for key in _keys_of(people, fact) if key in rows), len(wordings))
        if row == len(wordings):
            wordings.append(fact.text)
        for key in _keys_of(people, fact):
            rows.setdefault(key, row)
    return wordings, rows


def _listings(people: People, record: Record | None, rows: dict[str, int]) -> dict[int, _Listing]:
    """Return what a record says about each fact, by row."""
    found: dict[int, _Listing] = {}
    for section, bit in _SECTIONS.items():
        for fact in facts_in(record, section) if record else ():
            row = next((rows[key] for key in _keys_of(people, fact) if key in rows), None)
            if row is not None:
                state, first = found.get(row, _UNLISTED)
                found[row] = _Listing(state | bit, first or (None if bit == _UNKNOWN else fact))
    return found


def _record_change(changes: list[_CellChange], listing: _Listing, slider: Slider, positions: range) -> None:
    """Record a cell's new state. The session that a fact cites is preferred to that of its commit."""
    last = changes[-1] if changes else _CellChange(0, _UNLISTED)
    if listing.is_same_as(last.listing):
        return
    position, fact = None, listing.fact
    cited = slider.cited(fact.session) if fact else None
    if fact and listing.state == last.listing.state:  # only its source was corrected
        position = last.position if cited is None else cited
    elif fact and not last.listing.fact:
        position = slider.dated(fact.date, positions) if cited is None else cited
    _set_from(changes, positions[0] if position is None else position, listing)
