"""All that the page shows, as data."""

from contextlib import suppress
from typing import Any

from threadbook.base.errors import Unreadable
from threadbook.base.markdown.document import parse_body
from threadbook.base.yaml_loader import load_yaml
from threadbook.book.contents import Book
from threadbook.checks.context import Subject
from threadbook.checks.engine import audit
from threadbook.commands.context.status import overview
from threadbook.extras.site.budgets import budgets_over_time
from threadbook.extras.site.grid import grid
from threadbook.extras.site.history import Stops
from threadbook.extras.site.masking import masked_book, masked_data
from threadbook.extras.site.records import records
from threadbook.extras.site.revisions import revisions
from threadbook.extras.site.views import threads

MOST_FINDINGS = 2000


def content(subject: Subject) -> dict[str, Any]:
    timeline, report = subject.timeline, audit(subject).as_json()
    book = masked_book(subject.book)
    shown = subject if book is subject.book else Subject(book, timeline)
    stops, status = Stops(book, timeline), overview(shown)
    sessions = [
        {"id": it.id, "date": it.date, "title": it.title, "path": it.path, "line": it.line}
        for it in stops.sessions
    ]
    data: dict[str, Any] = masked_data(
        {
            "title": _title(book),
            "history": "none" if not timeline else "shallow" if timeline.repository.shallow_ends else "whole",
            "sessions": sessions,
            "last": stops.last,
            "grid": grid(stops),
            "threads": list(threads(stops, status)),
            "revisions": revisions(stops, shown.links),
            "budgets": budgets_over_time(subject, stops, status["budgets"]),
            "findings": report["findings"][:MOST_FINDINGS],
            "summary": {key: report["summary"][key] for key in ("errors", "warnings")},
            "records": records(shown.links),
        }
    )
    return data


def _title(book: Book) -> str:
    """Never the folder's name, which differs between clones."""
    for path in filter(book.config.is_answers_file, book.files):
        with suppress(Unreadable):
            answers = load_yaml(book.text(path)).value
            if isinstance(answers, dict) and "book_dir" in answers and answers.get("project_name"):
                return str(answers["project_name"])
    for path in book.files:
        if path.lower() == f"{book.config.root}readme.md".lower():
            with suppress(Unreadable):
                return next((it.text for it in parse_body(book.text(path)).headings), "") or "Threadbook"
    return "Threadbook"
