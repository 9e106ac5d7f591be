"""When each thread was opened, worked on, paused and closed."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from threadbook.book.dates import find_date
from threadbook.book.facts import is_placeholder
from threadbook.book.records import Record
from threadbook.extras.site.edits import edits_of
from threadbook.extras.site.history import Stops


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
