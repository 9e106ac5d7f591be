"""An `.opencode/context/` folder: standards, project knowledge and working notes."""

from pathlib import Path

from threadbook.extras.importers.formats.known_pages import read_known_page
from threadbook.extras.importers.formats.notes import read_page
from threadbook.extras.importers.pieces import ParsedSource
from threadbook.extras.importers.source import NotesSource

ABOUT = "an OpenCode context folder"


def fits(folder: Path, names: list[str]) -> bool:
    return (folder.parent.name.lower(), folder.name.lower()) == (".opencode", "context")


def read(source: NotesSource) -> ParsedSource:
    parsed = ParsedSource()
    for page in source.pages:
        if not read_known_page(parsed, page, "opencode"):
            read_page(parsed, page, source)
    return parsed
