"""A Cline memory bank, and the banks of the tools that took its layout."""

import re
from pathlib import Path

from threadbook.extras.importers.formats.notes import read_page
from threadbook.extras.importers.pieces import Reading
from threadbook.extras.importers.source import Source

ABOUT = "a Cline memory bank"

_CORE = {"projectbrief", "productcontext", "activecontext", "systempatterns", "techcontext", "progress"}


def fits(folder: Path, names: list[str]) -> bool:
    core = _CORE & {re.sub(r"[-_ ]|\.md$", "", name) for name in names}
    return len(core) > (0 if re.fullmatch(r"\.?memory[-_ ]?bank", folder.name.lower()) else 1)


def read(source: Source) -> Reading:
    reading = Reading()
    for page in source.pages:
        if page.name in ("activecontext", "progress"):
            reading.whole(page, "state")
        elif page.name == "systempatterns":
            reading.whole(page, "entry", "architecture")
        elif page.name == "projectbrief":
            reading.whole(page, "entry", "charter")
        elif page.name == "techcontext":
            reading.whole(page, "place")
        else:
            read_page(reading, page)
    return reading
