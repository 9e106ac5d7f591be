"""The data of the grid that shows who knew which fact at each position of the slider."""

from collections import defaultdict
from typing import Any, NamedTuple

from threadbook.book.facts import DOESNT_KNOW, KNOWS, Fact, facts_in
from threadbook.book.records import Record
from threadbook.extras.site.history import Slider, record_changes
from threadbook.ledger.people import People

_KNOWN, _UNKNOWN = 1, 2


class _Listing(NamedTuple):
    """What a person's record says about one fact."""

    state: int  # _KNOWN and _UNKNOWN as bits: 0 is not recorded, and 3 is a conflict
    known: Fact | None = None  # the fact as it is written under their Knows

    @property
    def source(self) -> str:
        return self.known.source if self.known else ""

    def is_same_as(self, other: "_Listing") -> bool:
        return (self.state, self.source) == (other.state, other.source)


class _CellChange(NamedTuple):
    """A change in what a person's record says about one fact, and the position at which it happened."""

    position: int
    listing: _Listing


_UNLISTED = _Listing(0)


def grid(slider: Slider) -> dict[str, Any]:
    """Return the grid's people and facts, as the book has them now.

    A cell is a person's column with a list of changes, each `[position, state, teller, source]`.
    """
    people = People(slider.book)
    wordings, rows = _rows(people)
    changes = _cell_changes(slider, people, rows)
    paths = sorted(people.paths, key=lambda path: (people.name(path).casefold(), path))
    columns = {path: column for column, path in enumerate(paths)}

    def source_of(fact: Fact | None) -> list[Any]:
        if not (fact and fact.source):
            return []
        tellers = people.named(fact.teller) if fact.teller else []
        return [columns[tellers[0]] if len(tellers) == 1 else fact.teller or None, fact.source]

    cells: list[list[Any]] = [[] for _ in wordings]
    for column, path in enumerate(paths):
        for row, cell_changes in changes[path].items():
            if cell_changes:
                cells[row].append(
                    [
                        column,
                        [
                            [position, listing.state, *source_of(listing.known)]
                            for position, listing in cell_changes
                        ],
                    ]
                )
    facts = [
        {"text": text, "since": min(cell_changes[0][0] for _, cell_changes in row_cells), "cells": row_cells}
        for text, row_cells in zip(wordings, cells, strict=True)
    ]
    return {
        "people": [{"name": people.name(path), "path": path} for path in paths],
        "facts": sorted(facts, key=lambda fact: fact["since"]),
    }


def _cell_changes(
    slider: Slider, people: People, rows: dict[str, int]
) -> dict[str, dict[int, list[_CellChange]]]:
    """Return the changes of each cell, by person and row."""
    changes: dict[str, dict[int, list[_CellChange]]] = {path: defaultdict(list) for path in people.paths}

    def apply_whole_record(path: str, record: Record | None, positions: range) -> None:
        listed = _listings(record, rows)
        for row in changes[path].keys() | listed.keys():
            _record_change(changes[path][row], listed.get(row, _UNLISTED), slider, positions)

    for edit in record_changes(slider, "person"):
        if edit.old is None:
            apply_whole_record(edit.path, edit.new, edit.positions)
            continue
        old, new = _listings(edit.old, rows), _listings(edit.new, rows)
        for row in old.keys() | new.keys():
            cell_changes, was, now = changes[edit.path][row], old.get(row, _UNLISTED), new.get(row, _UNLISTED)
            if not was.is_same_as(now):
                # An edit shows only the list that changed, so what the other list said still holds.
                last = cell_changes[-1].listing if cell_changes else _UNLISTED
                state = last.state & ~was.state | now.state
                known = now.known or (last.known if state & _KNOWN else None)
                _record_change(cell_changes, _Listing(state, known), slider, edit.positions)
    for path in people.paths:  # whatever the history did, the last position shows the book as it is now
        apply_whole_record(path, slider.book.readable(path), range(slider.last, slider.last + 1))
    return changes


def _rows(people: People) -> tuple[list[str], dict[str, int]]:
    """Return each fact's text once, and the row for every handle of a fact.

    Facts with block ids come first, since an id joins different wordings of one fact.
    """
    wordings: list[str] = []
    rows: dict[str, int] = {}
    for fact in sorted((fact for _, fact, _ in people.facts()), key=lambda fact: not fact.block):
        row = next((rows[handle] for handle in fact.handles if handle in rows), len(wordings))
        if row == len(wordings):
            wordings.append(fact.text)
        for handle in fact.handles:
            rows.setdefault(handle, row)
    return wordings, rows


def _listings(record: Record | None, rows: dict[str, int]) -> dict[int, _Listing]:
    """Return what a record says about each fact, by row."""
    found: dict[int, _Listing] = {}
    for section, bit in ((KNOWS, _KNOWN), (DOESNT_KNOW, _UNKNOWN)):
        for fact in facts_in(record, section) if record else ():
            if (row := next((rows[handle] for handle in fact.handles if handle in rows), None)) is not None:
                state, known = found.get(row, _UNLISTED)
                found[row] = _Listing(state | bit, known or (fact if bit == _KNOWN else None))
    return found


def _record_change(changes: list[_CellChange], listing: _Listing, slider: Slider, positions: range) -> None:
    """Record a cell's new state. The session that a fact cites is preferred to that of its commit."""
    last = changes[-1] if changes else _CellChange(0, _UNLISTED)
    if listing.is_same_as(last.listing):
        return
    position, fact = None, listing.known
    if fact and listing.state == last.listing.state:  # only its source was corrected
        position = cited if (cited := slider.cited(fact.session)) is not None else last.position
    elif fact and not last.listing.known:
        position = (
            cited if (cited := slider.cited(fact.session)) is not None else slider.dated(fact.date, positions)
        )
    position = positions[0] if position is None else position
    while changes and changes[-1].position >= position:
        changes.pop()
    if not listing.is_same_as(changes[-1].listing if changes else _UNLISTED):
        changes.append(_CellChange(position, listing))
