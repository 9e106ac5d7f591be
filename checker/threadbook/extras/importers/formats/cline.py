"""A Cline memory bank, or that of another tool with the same layout."""

import re
from pathlib import Path

from threadbook.extras.importers.formats.known_pages import read_known_page
from threadbook.extras.importers.formats.notes import read_page
from threadbook.extras.importers.pieces import ROO_OPENING, ParsedSource
from threadbook.extras.importers.source import NotesSource

ABOUT = "a Cline or Roo Code memory bank"

_CORE_FILES = {"projectbrief", "productcontext", "activecontext", "systempatterns", "techcontext", "progress"}
_CORE_FILES |= {"decisionlog"}


def fits(folder: Path, names: list[str]) -> bool:
    core = _CORE_FILES & {re.sub(r"[-_ ]|\.md$", "", name) for name in names}
    return len(core) > (0 if re.fullmatch(r"\.?memory[-_ ]?bank", folder.name.lower()) else 1)


def read(source: NotesSource) -> ParsedSource:
    parsed = ParsedSource()
    for page in source.pages:
        if not read_known_page(parsed, page, "cline"):
            read_page(parsed, page, source)
        elif page.name in ("activecontext", "progress") and ROO_OPENING.search(page.text):
            parsed.raw_only[page.path] = "the file's opening and its blank form"
    return parsed
