"""The data of the views Threads, Budgets and Revisions."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from threadbook.base.errors import Unreadable
from threadbook.book.contents import Book
from threadbook.book.dates import find_date
from threadbook.book.facts import is_placeholder
from threadbook.book.imports import load
from threadbook.book.links import Links
from threadbook.book.records import Record
from threadbook.book.snapshot import Blend
from threadbook.checks.context import Subject
from threadbook.commands.context.status import budgets
from threadbook.extras.site.history import Stops, edits_of
from threadbook.ledger.chains import Chains
from threadbook.ledger.order import Order

MOST_POINTS = 120


def threads(stops: Stops, overview: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """A phase is `[stop, status, progress]`, and a beat `[stop, text]`: a line of the thread's Timeline."""
    touched: dict[str, set[int]] = defaultdict(set)
    phases: dict[str, dict[int, str]] = defaultdict(dict)
    written: dict[tuple[str, str], int] = {}
    questions = defaultdict(list)
    for question in overview["questions"]:
        questions[question["path"]].append(question["text"])
    for edit in edits_of(stops, "thread"):
        if edit.merges:
            continue
        path, among, status = edit.path, edit.stops, _status(edit.new)
        # Of many sessions in one commit, only a beat's date tells which.
        beats = {
            beat: stop
            for beat in _beats(edit.new)
            if (stop := among[0] if len(among) == 1 else stops.dated(find_date(beat), among)) is not None
        }
        for beat, stop in beats.items():
            written.setdefault((path, beat), stop)
        touched[path].update(among if len(among) == 1 else beats.values())
        is_active = edit.new.progress == "active"
        if path not in phases:
            phases[path][min(beats.values(), default=among[0])] = status if is_active else ""
            if is_active:
                continue
        if edit.old is None or status != _status(edit.old):
            phases[path][max(beats.values(), default=among[-1])] = status

    for thread in overview["threads"]:
        path = thread["path"]
        record, own = stops.book.record(path), sorted(phases[path].items())
        if not own or own[-1][1] != thread["status"]:
            own = sorted((phases[path] | {stops.last: thread["status"]}).items())
        yield thread | {
            "kind": record.kind.name,
            "phases": [[stop, status, record.kind.progress(status)] for stop, status in own],
            "touched": sorted(touched[path]),
            "beats": [[written.get((path, beat)), beat] for beat in _beats(record)],
            "questions": questions[path],
        }


def _status(record: Record) -> str:
    mention = record.mention("status")
    return str(mention.value) if mention else ""


def _beats(record: Record) -> list[str]:
    lines = [line.text for it in record.sections if it.key == "timeline" for line in record.prose(it)]
    return [it for it in [item.text for item in record.items("timeline")] or lines if not is_placeholder(it)]


def budgets_over_time(
    subject: Subject, stops: Stops, today: Sequence[Mapping[str, Any]]
) -> list[dict[str, Any]]:
    """Today's budgets, each with its points: `[stop, used, limit]`."""
    book, timeline = subject.book, subject.timeline
    files = {path for name in ("bootstrap", "state", "rules", "identity") for path in book.paths_of(name)}
    files |= {row["name"] for row in today if row["name"] in book.kinds}
    for path in list(files):
        with suppress(Unreadable):
            files.update(load(book, path).imports)

    ends = {among[-1]: step for step, among in stops.placed if step.commit and among[-1] < stops.last}
    every = -(-len(ends) // MOST_POINTS) or 1
    points: dict[tuple[str, str], list[list[int]]] = {(row["name"], row["unit"]): [] for row in today}
    for stop in sorted(ends)[::every]:
        step = ends[stop]
        assert timeline and step.commit
        then = Subject(Book(Blend(None, timeline.revision(step.commit), files), step.config))
        then.tokenizer = subject.tokenizer
        for row in budgets(then):
            points.get((row["name"], row["unit"]), []).append([stop, row["used"], row["limit"]])
    return [
        {**row, "points": [*points[row["name"], row["unit"]], [stops.last, row["used"], row["limit"]]]}
        for row in today
    ]


def revisions(stops: Stops, links: Links) -> dict[str, Any]:
    """`groups` list, by their place in `entries`, those that head a chain."""
    book, timeline = stops.book, stops.timeline
    order = Order(links, timeline.objects, timeline.repository.head) if timeline else Order(links, None, None)
    chains, paths = order.chains, book.paths_of("entry")
    places = {path: place for place, path in enumerate(paths)}
    added: dict[str, int | None] = {}
    for step, among in stops.placed:
        for path in step.changes[0]:
            added.setdefault(path, among[0] if len(among) == 1 else None)

    groups = []
    shown: set[str] = set()
    for kind in dict.fromkeys(book.kinds[path] for path in paths):
        heads = [path for path in order.reading(kind.name) if book.kinds[path] is kind]
        shown.update(it for head in heads for it in _with_replaced(chains, head))
        groups.append((kind, heads))
    # What no entry in force has replaced comes last: proposals, rejected and retired entries, and circles.
    for kind, heads in groups:
        for path in sorted(paths, key=lambda it: it in chains.later):
            if book.kinds[path] is kind and path not in shown:
                heads.append(path)
                shown.update(_with_replaced(chains, path))
    groups.sort(key=lambda it: (-len(it[1]), it[0].name))
    return {
        "groups": [
            {"kind": kind.name, "heads": [places[it] for it in heads]} for kind, heads in groups if heads
        ],
        "entries": [
            {
                "path": path,
                "date": order.date(path),
                "status": book.outline(path).status,
                "stop": added.get(path),
                "force": chains.force(path),
                "earlier": [places[it] for it in _replaced_by(chains, path) if it in places],
            }
            for path in paths
        ],
    }


def _replaced_by(chains: Chains, path: str) -> list[str]:
    return [old for old in chains.earlier.get(path, ()) if path in chains.later.get(old, ())]


def _with_replaced(chains: Chains, path: str) -> list[str]:
    return chains.ancestors(path) if _replaced_by(chains, path) else [path]
