"""The `.context/` folder of ctx, with its theme files and its archive."""

from bisect import bisect_left
from pathlib import Path

from threadbook.base.markdown.names import key_of
from threadbook.extras.importers.formats.notes import read_page
from threadbook.extras.importers.pages import Page
from threadbook.extras.importers.pieces import Reading, read_entries
from threadbook.extras.importers.source import Source

ABOUT = "a ctx .context folder"

_CORE = {"constitution.md", "tasks.md", "decisions.md", "learnings.md", "conventions.md"}
_LOGS = {"decisions": "decision", "learnings": "learning"}


def fits(folder: Path, names: list[str]) -> bool:
    return len(_CORE.intersection(names)) > (0 if folder.name.lower() == ".context" else 2)


def read(source: Source) -> Reading:
    reading = Reading()
    for page in source.pages:
        words = {*page.folders[:1], key_of(page.stem).partition("_")[0]}
        kind = next((kind for word, kind in _LOGS.items() if word in words), None)
        if page.folders[:1] == ["templates"]:
            reading.raw_only[page.path] = "a template"
        elif page.folders[:1] == ["archive"] and kind:
            _read_archive(reading, page, kind)
        elif page.folders[:1] == ["archive"]:
            reading.raw_only[page.path] = "archived in the source"
        elif kind:
            read_entries(reading, page, kind)
        elif page.path.lower() == "constitution.md":
            reading.whole(page, "entry", "rules")
        elif page.folders[:1] == ["conventions"]:
            reading.whole(page, "entry", "conventions")
        else:
            read_page(reading, page)
    return reading


def _read_archive(reading: Reading, page: Page, kind: str) -> None:
    """ctx files the originals of a consolidated entry under `## Group: ITS TITLE`."""
    found = Reading()
    pieces = read_entries(found, page, kind)
    marks = [it for it in page.document.headings if it.text.lower().startswith(("group:", "archived:"))]
    for piece in pieces:
        above = bisect_left(marks, min(piece.part.lines), key=lambda mark: mark.line)
        group = marks[above - 1].text.partition(":")[2].strip() if above else ""
        piece.successor = group
        piece.extra["Archived"] = group or "yes"
    reading.add(*pieces)
    reading.raw_only[page.path] = "archived in the source"
