"""An `.opencode/context/` folder: standards, project knowledge and working notes."""

from pathlib import Path

from threadbook.extras.importers.formats.notes import read_page
from threadbook.extras.importers.pieces import Reading
from threadbook.extras.importers.source import Source

ABOUT = "an OpenCode context folder"


def fits(folder: Path, names: list[str]) -> bool:
    return (folder.parent.name.lower(), folder.name.lower()) == (".opencode", "context")


def read(source: Source) -> Reading:
    reading = Reading()
    for page in source.pages:
        if page.name == "navigation":
            reading.raw_only[page.path] = "a table of contents for the old layout"
        elif page.name == "livingnotes":
            reading.whole(page, "state")
        elif page.name == "technicaldomain":
            reading.whole(page, "entry", "architecture")
        elif "standards" in page.folders:
            reading.whole(page, "entry", "conventions")
        elif page.folders[:1] == ["core"]:  # guides about sessions and tasks, not records of any
            reading.whole(page)
        else:
            read_page(reading, page)
    return reading
