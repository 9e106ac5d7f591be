"""One adapter for each way of keeping notes. Each has `ABOUT`, `fits(folder)` and `read(source)`."""

from pathlib import Path
from typing import Protocol

from threadbook.extras.importers.formats import adr, cline, ctx, notes, opencode
from threadbook.extras.importers.pieces import Reading
from threadbook.extras.importers.source import Source


class Format(Protocol):
    ABOUT: str

    def fits(self, folder: Path, names: list[str]) -> bool:
        """`names` are those of the files in the folder, in lower case."""

    def read(self, source: Source) -> Reading: ...


# Of two that fit one folder, the earlier wins.
FORMATS: dict[str, Format] = {"cline": cline, "opencode": opencode, "ctx": ctx, "adr": adr, "notes": notes}
