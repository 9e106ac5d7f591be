"""A Cline memory bank, or that of another tool with the same layout."""

import re
from pathlib import Path

from threadbook.extras.importers.formats.notes import read_page
from threadbook.extras.importers.pieces import ParsedSource
from threadbook.extras.importers.source import NotesSource

ABOUT = "a Cline memory bank"

_CORE_FILES = {"projectbrief", "productcontext", "activecontext", "systempatterns", "techcontext", "progress"}


def fits(folder: Path, names: list[str]) -> bool:
    core = _CORE_FILES & {re.sub(r"[-_ ]|\.md$", "", name) for name in names}
    return len(core) > (0 if re.fullmatch(r"\.?memory[-_ ]?bank", folder.name.lower()) else 1)


def read(source: NotesSource) -> ParsedSource:
    parsed = ParsedSource()
    for page in source.pages:
        if page.name in ("activecontext", "progress"):
            parsed.add_page(page, "state")
        elif page.name == "systempatterns":
            parsed.add_page(page, "entry", "architecture")
        elif page.name == "projectbrief":
            parsed.add_page(page, "entry", "charter")
        elif page.name == "techcontext":
            parsed.add_page(page, "place")
        else:
            read_page(parsed, page)
    return parsed
