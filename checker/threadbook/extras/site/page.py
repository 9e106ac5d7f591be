"""Where the page may go, and writing it there."""

import os
from pathlib import Path
from typing import NamedTuple

from threadbook.base.errors import ThreadbookError
from threadbook.base.files import replace_file
from threadbook.book.config import Config
from threadbook.book.globs import fold
from threadbook.book.snapshot import Overlay
from threadbook.checks.engine import open_subject
from threadbook.checks.finding import count
from threadbook.extras.site.content import content
from threadbook.extras.site.site_page import MARK, render
from threadbook.git.setup import ignored
from threadbook.git.timeline import Scope
from threadbook.git.workspace import Place

NAME = "site.html"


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
