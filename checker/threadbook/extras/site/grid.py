"""Who knew what at each stop."""

from collections import defaultdict
from typing import Any, NamedTuple

from threadbook.book.facts import DOESNT_KNOW, KNOWS, Fact, facts_in
from threadbook.book.records import Record
from threadbook.extras.site.history import Stops, edits_of
from threadbook.ledger.people import People

_KNOWN, _UNKNOWN = 1, 2


class _Listing(NamedTuple):
    state: int  # a sum of the two above: 0 is not recorded, and 3 is a conflict
    known: Fact | None = None  # as their Knows words it

    @property
    def source(self) -> str:
        return self.known.source if self.known else ""

    def says_as(self, other: "_Listing") -> bool:
        return (self.state, self.source) == (other.state, other.source)


class _Turn(NamedTuple):
    stop: int
    listing: _Listing


_UNLISTED = _Listing(0)


def grid(stops: Stops) -> dict[str, Any]:
    """Today's people and facts. A cell is a person and their turns: `[stop, state, teller, source]`."""
    people = People(stops.book)
    wordings, rows = _rows(people)
    turns = _turns(stops, people, rows)
    paths = sorted(people.paths, key=lambda path: (people.name(path).casefold(), path))
    columns = {path: column for column, path in enumerate(paths)}

    def told(fact: Fact | None) -> list[Any]:
        if not (fact and fact.source):
            return []
        tellers = people.named(fact.teller) if fact.teller else []
        return [columns[tellers[0]] if len(tellers) == 1 else fact.teller or None, fact.source]

    cells: list[list[Any]] = [[] for _ in wordings]
    for column, path in enumerate(paths):
        for row, line in turns[path].items():
            if line:
                cells[row].append([column, [[stop, it.state, *told(it.known)] for stop, it in line]])
    facts = [
        {"text": text, "since": min(line[0][0] for _, line in own), "cells": own}
        for text, own in zip(wordings, cells, strict=True)
    ]
    return {
        "people": [{"name": people.name(path), "path": path} for path in paths],
        "facts": sorted(facts, key=lambda it: it["since"]),
    }


def _turns(stops: Stops, people: People, rows: dict[str, int]) -> dict[str, dict[int, list[_Turn]]]:
    """By person and row."""
    turns: dict[str, dict[int, list[_Turn]]] = {path: defaultdict(list) for path in people.paths}

    def take_whole(path: str, record: Record | None, among: range) -> None:
        listed = _listed(record, rows)
        for row in turns[path].keys() | listed.keys():
            _turn(turns[path][row], listed.get(row, _UNLISTED), stops, among)

    for edit in edits_of(stops, "person"):
        if edit.old is None:
            take_whole(edit.path, edit.new, edit.stops)
            continue
        old, new = _listed(edit.old, rows), _listed(edit.new, rows)
        for row in old.keys() | new.keys():
            line, was, now = turns[edit.path][row], old.get(row, _UNLISTED), new.get(row, _UNLISTED)
            if not was.says_as(now):
                # An edit shows only the list that changed, so what the other list said still holds.
                last = line[-1].listing if line else _UNLISTED
                state = last.state & ~was.state | now.state
                known = now.known or (last.known if state & _KNOWN else None)
                _turn(line, _Listing(state, known), stops, edit.stops)
    for path in people.paths:  # whatever the history did, the last stop is the book as it stands
        take_whole(path, stops.book.readable(path), range(stops.last, stops.last + 1))
    return turns


def _rows(people: People) -> tuple[list[str], dict[str, int]]:
    """Each fact once, and its row by every handle. Block ids come first, since they join wordings."""
    wordings: list[str] = []
    rows: dict[str, int] = {}
    for fact in sorted((fact for _, fact, _ in people.facts()), key=lambda it: not it.block):
        row = next((rows[it] for it in fact.handles if it in rows), len(wordings))
        if row == len(wordings):
            wordings.append(fact.text)
        for handle in fact.handles:
            rows.setdefault(handle, row)
    return wordings, rows


def _listed(record: Record | None, rows: dict[str, int]) -> dict[int, _Listing]:
    found: dict[int, _Listing] = {}
    for section, bit in ((KNOWS, _KNOWN), (DOESNT_KNOW, _UNKNOWN)):
        for fact in facts_in(record, section) if record else ():
            if (row := next((rows[it] for it in fact.handles if it in rows), None)) is not None:
                state, known = found.get(row, _UNLISTED)
                found[row] = _Listing(state | bit, known or (fact if bit == _KNOWN else None))
    return found


def _turn(line: list[_Turn], listing: _Listing, stops: Stops, among: range) -> None:
    """Note what a record says from now on. The session that a fact cites outweighs that of its commit."""
    last = line[-1] if line else _Turn(0, _UNLISTED)
    if listing.says_as(last.listing):
        return
    stop, fact = None, listing.known
    if fact and listing.state == last.listing.state:  # only its provenance was mended
        stop = cited if (cited := stops.cited(fact.session)) is not None else last.stop
    elif fact and not last.listing.known:
        stop = cited if (cited := stops.cited(fact.session)) is not None else stops.dated(fact.date, among)
    stop = among[0] if stop is None else stop
    while line and line[-1].stop >= stop:
        line.pop()
    if not listing.says_as(line[-1].listing if line else _UNLISTED):
        line.append(_Turn(stop, listing))
