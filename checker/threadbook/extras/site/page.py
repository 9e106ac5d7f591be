"""Building the page as one file with its data, style and script, and deciding where it may be written."""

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

from threadbook.base import progress
from threadbook.base.errors import ThreadbookError, Unreadable
from threadbook.base.files import replace_file
from threadbook.base.markdown.document import parse_body
from threadbook.base.wording import count
from threadbook.base.yaml_loader import load_yaml
from threadbook.book.config import Config
from threadbook.book.contents import Book
from threadbook.book.kinds import fold
from threadbook.book.snapshot import Overlay
from threadbook.checks.context import RuleContext
from threadbook.checks.engine import audit, open_context
from threadbook.commands.context.status import book_status
from threadbook.commands.write.naming import slug_of
from threadbook.extras.site.grid import grid
from threadbook.extras.site.history import Slider, masked_book, masked_data
from threadbook.extras.site.person import person_data
from threadbook.extras.site.records import records
from threadbook.extras.site.views import budgets_over_time, revisions, threads
from threadbook.git.history import suppress_unfetched
from threadbook.git.setup import ignored
from threadbook.git.timeline import Scope
from threadbook.git.workspace import Workspace
from threadbook.ledger.drift import ReferenceTracker
from threadbook.ledger.order import Order
from threadbook.ledger.story import Story

_GENERATOR_TAG = b'<meta name="generator" content="threadbook site">'
_ONE_PERSON_TAG = b'<meta name="audience" content="one person">'

_STYLES = ("base", "records")
_WHOLE_BOOK_STYLES = ("grid", "views")
_FIRST_SCRIPTS = ("dom", "address", "search")
_WHOLE_BOOK_SCRIPTS = ("slider", "traits", "grid", "telling", "threads", "revisions", "budgets", "findings")
_LAST_SCRIPTS = ("prose", "records", "app")

_MAX_FINDINGS = 2000

_PAGE_FILES = "site*.html"


class WrittenSite(NamedTuple):
    """The file that was written, and notes for the user."""

    file: Path
    notes: list[str]


@progress.step("Building the page")
def write_site(
    workspace: Workspace, output: Path | None = None, person: str | None = None, until: str | None = None
) -> WrittenSite:
    """Write the page to `output`, or by default into scratch/. With `person`, it has only what they know."""
    book, notes = workspace.working_book(), []
    data = None if person is None else person_data(workspace, book, person, until)
    name = f"site-{slug_of(data['person'])}.html" if data else "site.html"
    default = f"{book.config.folder}scratch/{name}"
    file = Path(os.path.realpath(workspace.disk(default) if output is None else workspace.start / output))
    path = file.relative_to(workspace.top).as_posix() if file.is_relative_to(workspace.top) else None
    _check_destination(file, path, book.config, is_whole_book=person is None)
    if path and book.config.claims(path) and book.snapshot.stat(path):
        # A page that was written earlier is not part of the book.
        book = book.at(Overlay(book.snapshot, {path: None}))
    data = data or _whole_book_data(workspace, book)
    if workspace.repository and path == default and not ignored(workspace.repository, [default]):
        if os.path.lexists(gitignore := file.with_name(".gitignore")):
            notes.append(f"Git does not ignore {default}. Add `{_PAGE_FILES}` to the .gitignore beside it.")
        else:
            replace_file(gitignore, f"/.gitignore\n/{_PAGE_FILES}\n".encode())
    replace_file(file, render(data))
    if truncated := sum("cut" in record for record in data["records"]):
        notes.append(f"There was no room for the whole text of {count(truncated, 'record')}.")
    return WrittenSite(file, notes)


def _whole_book_data(workspace: Workspace, book: Book) -> dict[str, Any]:
    """Return the page's data. A partial clone that lacks the history gives a page of today's files."""
    with suppress_unfetched(workspace.repository):
        return page_data(open_context(workspace, Scope(), book))
    return page_data(RuleContext(book)) | {"history": "shallow"}


def _check_destination(file: Path, path: str | None, config: Config, *, is_whole_book: bool) -> None:
    """Raise if writing here would overwrite anything but an earlier page, or add a file to the book."""
    elsewhere = "Name another file with -o, such as `-o book.html`."
    in_scratch = path and fold(path).startswith(fold(config.folder) + "scratch/")
    if file.exists() and not file.is_file():
        raise ThreadbookError(f"{file} is {'a folder' if file.is_dir() else 'not a regular file'}", elsewhere)
    if path and (config.kind_of(path) or (config.claims(path) and not in_scratch)):
        hint = "Name a file outside the book's folders, or leave out -o to write into scratch/."
        raise ThreadbookError(f"{path} is reserved for the book's own files", hint)
    if file.exists():
        with file.open("rb") as old:
            if (start := old.read(512)) and _GENERATOR_TAG not in start:
                message = f"{file} exists, and is not a page that this command wrote"
                raise ThreadbookError(message, f"{elsewhere} Or delete that one first.")
        if is_whole_book and _ONE_PERSON_TAG in start:  # that file may be shared already
            message = f"{file} is one person's page, and without --as it would hold the whole book"
            raise ThreadbookError(message, f"Add --as. {elsewhere}")


def page_data(context: RuleContext) -> dict[str, Any]:
    """Return all the data that the page shows, with secrets masked."""
    timeline, report = context.timeline, audit(context).as_json()
    book = masked_book(context.book)
    masked_context = context if book is context.book else RuleContext(book, timeline)
    slider, status = Slider(book, timeline), book_status(masked_context)
    links = masked_context.links
    order = Order(links, timeline.objects, timeline.repository.head) if timeline else Order(links, None, None)
    stale = {
        path: [found for found in in_record if not found.reference.is_historical]
        for path, in_record in ReferenceTracker(book, order.objects).stale(book.records).items()
    }
    sessions = [
        {
            "id": session.id,
            "date": session.date,
            "title": session.title,
            "path": session.path,
            "line": session.line,
        }
        for session in slider.sessions
    ]
    history = "none"
    if timeline:
        history = "shallow" if timeline.repository.shallow_ends else "whole"
    data: dict[str, Any] = masked_data(
        {
            "title": _title(book),
            "history": history,
            "sessions": sessions,
            "last": slider.last,
            "grid": grid(slider, Story(order), stale),
            "threads": list(threads(slider, status, stale)),
            "revisions": revisions(slider, order),
            "budgets": budgets_over_time(context, slider, status["budgets"]),
            "findings": report["findings"][:_MAX_FINDINGS],
            "summary": {key: report["summary"][key] for key in ("errors", "warnings")},
            "records": records(links, order, stale),
        }
    )
    return data


def _title(book: Book) -> str:
    """Return the project's name. The folder's name is never used, since it differs between clones."""
    for path in filter(book.config.is_answers_file, book.files):
        with suppress(Unreadable):
            answers = load_yaml(book.text(path)).value
            if isinstance(answers, dict) and "book_dir" in answers and answers.get("project_name"):
                return str(answers["project_name"])
    for path in book.files:
        if path.lower() == f"{book.config.root}readme.md".lower():
            with suppress(Unreadable):
                headings = parse_body(book.text(path)).headings
                return (headings[0].text if headings else "") or "Threadbook"
    return "Threadbook"


def render(data: Mapping[str, Any]) -> bytes:
    """Return the HTML page for the data from `page_data` or `person_data`."""
    is_whole_book = "person" not in data
    styles = (*_STYLES, *(_WHOLE_BOOK_STYLES if is_whole_book else ()))
    scripts = (*_FIRST_SCRIPTS, *(_WHOLE_BOOK_SCRIPTS if is_whole_book else ()), *_LAST_SCRIPTS)
    style = "".join(_asset(f"{name}.css") for name in styles)
    script = '"use strict";\n' + "".join(_asset(f"{name}.js") for name in scripts)
    page = Template(_asset("page.html")).substitute(
        title=html.escape(data["title"]),
        audience="author" if is_whole_book else "one person",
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
    """Return the hash by which the page's content security policy allows an inline style or script."""
    return "sha256-" + b64encode(hashlib.sha256(text.encode()).digest()).decode()
