"""The page: its data, style and script in one file, and where that may be written."""

import hashlib
import html
import json
import os
from base64 import b64encode
from collections.abc import Mapping
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import Any, NamedTuple

from threadbook.base.errors import ThreadbookError, Unreadable
from threadbook.base.files import replace_file
from threadbook.base.markdown.document import parse_body
from threadbook.base.wording import count
from threadbook.base.yaml_loader import load_yaml
from threadbook.book.config import Config
from threadbook.book.contents import Book
from threadbook.book.kinds import fold
from threadbook.book.snapshot import Overlay
from threadbook.checks.context import Subject
from threadbook.checks.engine import audit, open_subject
from threadbook.commands.context.status import overview
from threadbook.extras.site.grid import grid
from threadbook.extras.site.history import Stops, masked_book, masked_data
from threadbook.extras.site.records import records
from threadbook.extras.site.views import budgets_over_time, revisions, threads
from threadbook.git.setup import ignored
from threadbook.git.timeline import Scope
from threadbook.git.workspace import Place

MARK = b'<meta name="generator" content="threadbook site">'

_STYLES = ("base", "grid", "views")
_SCRIPTS = (
    "dom",
    "grid",
    "telling",
    "threads",
    "revisions",
    "budgets",
    "findings",
    "prose",
    "records",
    "app",
)

MOST_FINDINGS = 2000

NAME = "site.html"


def render(data: Mapping[str, Any]) -> bytes:
    style = "".join(_asset(f"{name}.css") for name in _STYLES)
    script = '"use strict";\n' + "".join(_asset(f"{name}.js") for name in _SCRIPTS)
    page = Template(_asset("page.html")).substitute(
        title=html.escape(data["title"]),
        style=style,
        style_hash=_hash(style),
        script=script,
        script_hash=_hash(script),
        # With no `<` in it, no text can end the element that holds it.
        data=json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c"),
    )
    return page.encode(errors="replace")


def _asset(name: str) -> str:
    return (files("threadbook.extras.site") / "assets" / name).read_text("utf-8")


def _hash(text: str) -> str:
    return "sha256-" + b64encode(hashlib.sha256(text.encode()).digest()).decode()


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


class Page(NamedTuple):
    file: Path
    notes: list[str]


def write_site(place: Place, output: Path | None = None) -> Page:
    book = place.working_book()
    default = f"{book.config.folder}scratch/{NAME}"
    file = Path(os.path.realpath(place.disk(default) if output is None else place.start / output))
    path = file.relative_to(place.top).as_posix() if file.is_relative_to(place.top) else None
    _refuse_harm(file, path, book.config)
    if (
        path and book.config.claims(path) and book.snapshot.stat(path)
    ):  # an earlier page is no part of the book
        book = book.at(Overlay(book.snapshot, {path: None}))
    data, notes = content(open_subject(place, Scope(), book)), []
    if place.repository and path == default and not ignored(place.repository, [default]):
        if os.path.lexists(rules := file.with_name(".gitignore")):
            notes.append(f"Git does not ignore {default}. Add `{NAME}` to the .gitignore beside it.")
        else:
            replace_file(rules, f"/.gitignore\n/{NAME}\n".encode())
    replace_file(file, render(data))
    if cut := sum("cut" in record for record in data["records"]):
        notes.append(f"There was no room for the whole text of {count(cut, 'record')}.")
    return Page(file, notes)


def _refuse_harm(file: Path, path: str | None, config: Config) -> None:
    elsewhere = "Name another file with -o, such as `-o book.html`."
    in_scratch = path and fold(path).startswith(fold(config.folder) + "scratch/")
    if file.exists() and not file.is_file():
        raise ThreadbookError(f"{file} is {'a folder' if file.is_dir() else 'no ordinary file'}", elsewhere)
    if path and (config.kind_of(path) or (config.claims(path) and not in_scratch)):
        hint = "Name a file outside the book's folders, or leave out -o to write into scratch/."
        raise ThreadbookError(f"{path} is a place for the book's own files", hint)
    if file.exists():
        with file.open("rb") as old:
            if (start := old.read(512)) and MARK not in start:
                message = f"{file} exists, and is not a page that this command wrote"
                raise ThreadbookError(message, f"{elsewhere} Or delete that one first.")
