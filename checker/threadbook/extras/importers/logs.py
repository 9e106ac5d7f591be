"""Cutting a file that holds many decisions, learnings or sessions, in whichever order it lists them."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

from threadbook.base.markdown.document import Heading
from threadbook.base.markdown.names import key_of
from threadbook.extras.importers.dates import Stamp, find_date
from threadbook.extras.importers.pages import Page, Part
from threadbook.extras.importers.pieces import Piece, Reading, without_span

_SESSION = re.compile(r"\bsession[\s_-]*(?:#|no\.?\s*)?0*(\d{1,5})(?![\d/-]\d|\d)", re.IGNORECASE)
_FOREIGN_DATE = re.compile(r"^\d\d? (?:[^\W\d]+ ){1,3}\d{4} ")  # 14 März 2026, which stays text
_COUNTED = re.compile(r"s?0*(\d{1,3})(?!\d)", re.IGNORECASE)  # 03 The Cave.md
_SAMPLE = re.compile(
    r"(?:an?_)?(?:example|template|sample)s?(?:_(?:entry|format|session))?|(?:entry|session|decision)_template\w*"
)
_NUMBERED = re.compile(r"(?:adr|dec|d|decision|learning|lesson)(?:[-\s#]*\d+\b|\s*:)", re.IGNORECASE)
_PREFIX = re.compile(r"(?:decision|learning|lesson)\s*:\s*(?=\S)", re.IGNORECASE)
_OWN_SECTIONS = frozenset({"context", "decision", "rationale", "lesson"})


def read_entries(reading: Reading, page: Page, kind: str) -> list[Piece]:
    """A file of decisions or of learnings."""
    whole = page.whole()

    def opens(heading: Heading) -> bool:
        if heading.text.startswith("[") and heading.text.endswith("]") and not _stamp(page, heading):
            return False  # a blank to fill in: `[Decision Title]`
        if _stamp(page, heading) or _NUMBERED.match(heading.text):
            return key_of(heading.text) not in _OWN_SECTIONS
        part = whole.under(heading)
        inner = part.children()
        said = {key for key, _, _ in part.without(inner).labelled()} | {key_of(it.title) for it in inner}
        return len(said & _OWN_SECTIONS) > 1 or kind in said

    title = page.title_heading
    if title and title.level == 1 and opens(title) and not _cut(whole, opens):
        reading.add(Piece("entry", whole, whole.title, (kind,)).dated(whole.title, page.stem).with_status())
        return reading.pieces[-1:]
    pieces = []
    for part in _cut(_with_title(whole, opens), opens):
        piece = Piece("entry", part, part.title, (kind,)).with_status()
        if stamp := find_date(part.title, page.day_first):
            piece.title = without_span(part.title, stamp.start, stamp.end) or part.title
            piece.stamped(stamp, part.title)
        else:
            piece.dated()
        piece.title = _PREFIX.sub("", piece.title, count=1) if _PREFIX.match(piece.title) else piece.title
        pieces.append(piece)
    reading.rest(whole, _oldest_first(pieces))
    return pieces


def read_sessions(reading: Reading, page: Page) -> None:
    """A log of sessions, or the notes of one."""
    whole = page.whole()

    def opens(heading: Heading) -> bool:
        words = _FOREIGN_DATE.sub("", key_of(heading.text).replace("_", " "))
        return bool(_stamp(page, heading) or _SESSION.match(words))

    named = find_date(page.stem) or _SESSION.search(page.stem)
    parts = [] if named else _cut(_with_title(whole, opens), opens)
    is_one = (
        len(parts) == 1 and whole.heading and parts[0].heading is whole.heading and whole.heading.level == 1
    )
    if parts and not is_one:
        reading.rest(whole, _oldest_first([_session(part) for part in parts]))
    elif (piece := _session(whole, page.stem)).day or piece.number or piece.unclear_day:
        reading.add(piece)
    else:
        reading.whole(page)


def holds_sessions(page: Page) -> bool:
    return sum(bool(_SESSION.match(heading.text)) for heading in page.document.headings) > 1


def _session(part: Part, file_name: str = "") -> Piece:
    piece = Piece("log", part, part.title)
    if stamp := find_date(part.title, part.page.day_first):
        piece.stamped(stamp, part.title)
        piece.title = without_span(part.title, stamp.start, stamp.end)
    else:
        piece.dated(file_name)
        if not part.heading and (stamp := find_date(file_name)):
            piece.title = without_span(file_name, stamp.start, stamp.end).replace("-", " ")
    if match := _SESSION.search(piece.title):
        piece.number, piece.title = match[1], without_span(piece.title, *match.span())
    elif match := _SESSION.search(file_name) or (None if find_date(file_name) else _COUNTED.match(file_name)):
        piece.number = match[1]
    return piece


def _stamp(page: Page, heading: Heading) -> Stamp | None:
    """The date that a heading begins or ends with."""
    stamp = find_date(heading.text, page.day_first)
    if stamp and len(heading.text[: stamp.start].split()) > 1 and key_of(heading.text[stamp.end :]):
        return None
    return stamp


def _with_title(whole: Part, opens: Callable[[Heading], bool]) -> Part:
    """In a file with no title, the first heading is the first item."""
    heading = whole.heading
    if (
        heading is None
        or not opens(heading)
        or any(opens(it) and it.level > heading.level for it in whole.headings)
    ):
        return whole
    return replace(whole, heading=None, body=tuple(sorted({*whole.body, heading.line, heading.last_line})))


def _cut(whole: Part, opens: Callable[[Heading], bool]) -> list[Part]:
    """An item runs to the next one, or to the next heading that is as high and is not its own."""
    repeated = Counter(key_of(heading.text) for heading in whole.headings)
    parts: list[Part] = []
    start: Heading | None = None
    sample: Heading | None = None
    is_flat = False  # `### What we did` under `### 2026-01-08`: the item's sections are as high as it is
    for heading in whole.headings:
        if any(above and heading.level > above.level for above in (sample, start)):
            continue
        key = key_of(heading.text)
        sample = heading if _SAMPLE.fullmatch(key) else None
        opening = not sample and opens(heading)
        if start and not opening and not sample and heading.level == start.level:
            is_flat |= repeated[key] > 1 or key in _OWN_SECTIONS or start.level > 2
            if is_flat:
                continue
        if start:
            parts.append(whole.under(start, heading.line))
        start, is_flat = heading if opening else None, False
    return [*parts, whole.under(start, len(whole.page.lines) + 1)] if start else parts


def _oldest_first(pieces: list[Piece]) -> list[Piece]:
    """So that items of one day keep their order in time when they are sorted."""
    marks = [(it.day, it.time, int(it.number or 0)) for it in pieces if it.day or it.number]
    steps = sum((a > b) - (a < b) for a, b in pairwise(marks))
    return pieces[::-1] if steps > 0 else pieces
