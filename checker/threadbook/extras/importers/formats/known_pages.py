"""Reading a page whose meaning another tool fixes, as known_pages.toml lists them."""

import re
import tomllib
from importlib.resources import files

from threadbook.extras.importers.pages import SourcePage
from threadbook.extras.importers.pieces import ParsedSource

_ROWS = tomllib.loads((files(__package__) / "known_pages.toml").read_text("utf-8"))


def read_known_page(parsed: ParsedSource, page: SourcePage, tool: str, name: str = "") -> bool:
    """Read a page as the tool's table says, or return False if no row matches its path or else `name`."""
    name = name or "/".join([*page.folders, page.name])
    row = next((row for row in _ROWS[tool] if re.fullmatch(row["page"], name)), None)
    if row and "raw_only" in row:
        parsed.raw_only[page.path] = row["raw_only"]
    elif row:
        parsed.add_page(page, row.get("role", "note"), *filter(None, [row.get("kind")]))
    return row is not None
