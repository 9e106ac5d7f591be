"""The `.context/` folder of ctx, with its theme files and its archive."""

from bisect import bisect_left
from pathlib import Path

from threadbook.base.markdown.names import key_of
from threadbook.extras.importers.formats.known_pages import read_known_page
from threadbook.extras.importers.formats.notes import read_page
from threadbook.extras.importers.pages import SourcePage
from threadbook.extras.importers.pieces import ParsedSource, read_entries
from threadbook.extras.importers.source import NotesSource

ABOUT = "a ctx .context folder"

_CORE_FILES = {"constitution.md", "tasks.md", "decisions.md", "learnings.md", "conventions.md"}
_LOGS = {"decisions": "decision", "learnings": "learning"}


def fits(folder: Path, names: list[str]) -> bool:
    return len(_CORE_FILES.intersection(names)) > (0 if folder.name.lower() == ".context" else 2)


def read(source: NotesSource) -> ParsedSource:
    parsed = ParsedSource()
    for page in source.pages:
        words = {*page.folders[:1], key_of(page.stem).partition("_")[0]}
        kind = next((kind for word, kind in _LOGS.items() if word in words), None)
        if page.folders[:1] == ["templates"]:
            parsed.raw_only[page.path] = "a template"
        elif page.folders[:1] == ["archive"] and kind:
            _read_archive(parsed, page, kind)
        elif page.folders[:1] == ["archive"]:
            parsed.raw_only[page.path] = "archived in the source"
        elif kind:
            read_entries(parsed, page, kind)
        elif not read_known_page(parsed, page, "ctx"):
            read_page(parsed, page, source)
    return parsed


def _read_archive(parsed: ParsedSource, page: SourcePage, kind: str) -> None:
    """Read archived entries. ctx files the originals of a consolidated entry under `## Group: TITLE`."""
    archived = ParsedSource()
    pieces = read_entries(archived, page, kind)
    group_headings = [
        heading
        for heading in page.document.headings
        if heading.text.lower().startswith(("group:", "archived:"))
    ]
    for piece in pieces:
        above = bisect_left(group_headings, min(piece.part.lines), key=lambda heading: heading.line)
        group = group_headings[above - 1].text.partition(":")[2].strip() if above else ""
        piece.successor = group
        piece.extra["Archived"] = group or "yes"
    parsed.add(*pieces)
    parsed.raw_only[page.path] = "archived in the source"
