"""How full each budget was, over the sessions."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from threadbook.base.errors import Unreadable
from threadbook.book.contents import Book
from threadbook.book.imports import load
from threadbook.book.snapshot import Blend
from threadbook.checks.context import Subject
from threadbook.commands.context.status import budgets
from threadbook.extras.site.history import Stops

MOST_POINTS = 120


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
