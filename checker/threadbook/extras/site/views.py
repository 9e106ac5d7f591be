"""The data of the views Who knows what, Threads, Revisions and Budgets."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from math import ceil
from typing import Any, NamedTuple

from threadbook.base.errors import Unreadable
from threadbook.book.contents import Book
from threadbook.book.dates import find_date
from threadbook.book.facts import DOESNT_KNOW, KNOWS, Fact, facts_in, is_placeholder
from threadbook.book.imports import load_with_imports
from threadbook.book.links import Links
from threadbook.book.records import Record
from threadbook.book.snapshot import MixedSnapshot
from threadbook.checks.context import RuleContext
from threadbook.commands.context.status import budgets
from threadbook.extras.site.history import Slider, record_changes
from threadbook.ledger.chains import Chains
from threadbook.ledger.order import Order
from threadbook.ledger.people import People

_MAX_POINTS = 120

_KNOWN, _UNKNOWN = 1, 2


def threads(slider: Slider, overview: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield each thread with its history.

    A phase is `[position, status, progress]`. `beats` are the events in the thread's Timeline,
    each as `[position, text]`.
    """
    touched: dict[str, set[int]] = defaultdict(set)
    phases: dict[str, dict[int, str]] = defaultdict(dict)
    first_written: dict[tuple[str, str], int] = {}
    questions = defaultdict(list)
    for question in overview["questions"]:
        questions[question["path"]].append(question["text"])
    for edit in record_changes(slider, "thread"):
        if edit.is_merge:
            continue
        path, positions, status = edit.path, edit.positions, _status(edit.new)
        # If one commit holds several sessions, only an event's date tells which it belongs to.
        events = {}
        for event in _timeline_events(edit.new):
            position = positions[0] if len(positions) == 1 else slider.dated(find_date(event), positions)
            if position is not None:
                events[event] = position
                first_written.setdefault((path, event), position)
        touched[path].update(positions if len(positions) == 1 else events.values())
        is_active = edit.new.progress == "active"
        if path not in phases:
            phases[path][min(events.values(), default=positions[0])] = status if is_active else ""
            if is_active:
                continue
        if edit.old is None or status != _status(edit.old):
            phases[path][max(events.values(), default=positions[-1])] = status

    for thread in overview["threads"]:
        path = thread["path"]
        record, thread_phases = slider.book.record(path), sorted(phases[path].items())
        if not thread_phases or thread_phases[-1][1] != thread["status"]:
            thread_phases = sorted((phases[path] | {slider.last: thread["status"]}).items())
        yield thread | {
            "kind": record.kind.name,
            "phases": [
                [position, status, record.kind.progress(status)] for position, status in thread_phases
            ],
            "touched": sorted(touched[path]),
            "beats": [[first_written.get((path, event)), event] for event in _timeline_events(record)],
            "questions": questions[path],
        }


def _status(record: Record) -> str:
    mention = record.mention("status")
    return str(mention.value) if mention else ""


def _timeline_events(record: Record) -> list[str]:
    """Return the items of a thread's Timeline, or its lines if it has no list."""
    lines = [
        line.text
        for section in record.sections
        if section.key == "timeline"
        for line in record.prose(section)
    ]
    items = [item.text for item in record.items("timeline")]
    return [event for event in items or lines if not is_placeholder(event)]


def budgets_over_time(
    context: RuleContext, slider: Slider, current: Sequence[Mapping[str, Any]]
) -> list[dict[str, Any]]:
    """Return the current budgets, each with its past points as `[position, used, limit]`."""
    book, timeline = context.book, context.timeline
    files = {path for name in ("bootstrap", "state", "rules", "identity") for path in book.paths_of(name)}
    files |= {row["name"] for row in current if row["name"] in book.kinds}
    for path in list(files):
        with suppress(Unreadable):
            files.update(load_with_imports(book, path).imports)

    last_steps = {
        positions[-1]: step
        for step, positions in slider.placed
        if step.commit and positions[-1] < slider.last
    }
    stride = ceil(len(last_steps) / _MAX_POINTS) or 1
    points: dict[tuple[str, str], list[list[int]]] = {(row["name"], row["unit"]): [] for row in current}
    for position in sorted(last_steps)[::stride]:
        step = last_steps[position]
        assert timeline and step.commit
        past_context = RuleContext(
            Book(MixedSnapshot(None, timeline.revision(step.commit), files), step.config)
        )
        past_context.tokenizer = context.tokenizer
        for row in budgets(past_context):
            points.get((row["name"], row["unit"]), []).append([position, row["used"], row["limit"]])
    return [
        {**row, "points": [*points[row["name"], row["unit"]], [slider.last, row["used"], row["limit"]]]}
        for row in current
    ]


def revisions(slider: Slider, links: Links) -> dict[str, Any]:
    """Return the entries and their supersession chains. `heads` and `earlier` index into `entries`."""
    book, timeline = slider.book, slider.timeline
    order = Order(links, timeline.objects, timeline.repository.head) if timeline else Order(links, None, None)
    chains, paths = order.chains, book.paths_of("entry")
    numbers = {path: number for number, path in enumerate(paths)}
    added: dict[str, int | None] = {}
    for step, positions in slider.placed:
        for path in step.changes[0]:
            added.setdefault(path, positions[0] if len(positions) == 1 else None)

    groups = []
    shown: set[str] = set()
    for kind in dict.fromkeys(book.kinds[path] for path in paths):
        heads = [path for path in order.reading_order(kind.name) if book.kinds[path] is kind]
        shown.update(entry for head in heads for entry in _with_replaced(chains, head))
        groups.append((kind, heads))
    # Last come entries that nothing in force has replaced: proposed, rejected or retired ones, and cycles.
    for kind, heads in groups:
        for path in sorted(paths, key=lambda entry: entry in chains.superseded_by):
            if book.kinds[path] is kind and path not in shown:
                heads.append(path)
                shown.update(_with_replaced(chains, path))
    groups.sort(key=lambda group: (-len(group[1]), group[0].name))
    return {
        "groups": [
            {"kind": kind.name, "heads": [numbers[head] for head in heads]} for kind, heads in groups if heads
        ],
        "entries": [
            {
                "path": path,
                "date": order.date(path),
                "status": book.outline(path).status,
                "stop": added.get(path),
                "force": chains.force(path),
                "earlier": [numbers[older] for older in _replaced_entries(chains, path) if older in numbers],
            }
            for path in paths
        ],
    }


def _replaced_entries(chains: Chains, path: str) -> list[str]:
    """Return the entries that `path` replaces."""
    return [old for old in chains.supersedes.get(path, ()) if path in chains.superseded_by.get(old, ())]


def _with_replaced(chains: Chains, path: str) -> list[str]:
    """Return `path` with all that it replaces, directly or indirectly."""
    return chains.ancestors(path) if _replaced_entries(chains, path) else [path]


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
