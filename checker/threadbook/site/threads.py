"""When each thread was opened, worked on, paused and closed."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from threadbook.book.facts import is_placeholder
from threadbook.book.records import Record
from threadbook.site.edits import edits_of
from threadbook.site.stops import Stops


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
        if len(edit.stops) == 1 and stops.timeline:
            touched[edit.path].add(edit.stops[0])
            for beat in _beats(edit.new):
                written.setdefault((edit.path, beat), edit.stops[0])
        if edit.old is None or _status(edit.new) != _status(edit.old) or edit.path not in phases:
            phases[edit.path][edit.stops[0]] = _status(edit.new)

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
