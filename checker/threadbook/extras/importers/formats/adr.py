"""A folder of architecture decision records, as adr-tools, MADR and log4brains write them."""

import re
from pathlib import Path

from threadbook.extras.importers.pages import find_date
from threadbook.extras.importers.pieces import Piece, Reading
from threadbook.extras.importers.source import MARKDOWN, Source

ABOUT = "a folder of decision records"

_FOLDER = re.compile(r"(?:architecture[-_ ]?)?(?:adrs?|decisions|decision[-_ ]?(?:records|log))")
_NUMBERED = re.compile(r"(?:adr[-_ ]?)?0*(\d+)(?:[-_ .]|$)", re.IGNORECASE)
_SECTION = re.compile(rb"(?im)^#[^\w\n]*+(?:decision|decision outcome)\W*$")
_TEMPLATE = re.compile(r"\d*(?:m?adr)?\d*template(?:bare|minimal|short|long)*")
_SAMPLED = 5


def fits(folder: Path, names: list[str]) -> bool:
    pages = [name for name in names if name.endswith(MARKDOWN)]
    if _FOLDER.fullmatch(folder.name.lower()) and any(map(_NUMBERED.match, pages)):
        return True
    if not any(map(_NUMBERED.match, pages)):
        return False
    numbered = sorted(it for it in folder.iterdir() if it.name.lower() in pages and _NUMBERED.match(it.name))
    sample = [it for it in numbered[:_SAMPLED] if it.is_file()]
    return 2 * sum(bool(_SECTION.search(_opening(it))) for it in sample) > len(sample)


def _opening(file: Path) -> bytes:
    with file.open("rb") as opened:
        return opened.read(1 << 16).replace(b"\0", b"")  # enough of UTF-16 to find a heading in


def read(source: Source) -> Reading:
    reading = Reading()
    for page in source.pages:
        part = page.whole()
        number = None if find_date(page.stem) else _NUMBERED.match(page.stem)
        piece = Piece("entry", part, part.title, ("decision",), number=number[1] if number else "")
        piece.dated(page.stem).with_status()
        if _TEMPLATE.fullmatch(page.name) or "templates" in page.folders:
            reading.raw_only[page.path] = "a template"
        elif page.name not in ("readme", "index") and part.has_text and (number or piece.status or piece.day):
            reading.add(piece)
        else:
            reading.whole(page)
    return reading
