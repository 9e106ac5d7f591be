"""Cutting a state that has outgrown its index into threads and notes."""

import re

from threadbook.base.markdown.names import key_of
from threadbook.book.kinds import Progress
from threadbook.extras.importers.pages import Part
from threadbook.extras.importers.pieces import Piece

SMALL_SECTION = 160  # bytes: less is not worth a file

_OVER = re.compile(r"complete|completed|done|resolved|closed|fixed|shipped|finished|abandoned|cancell?ed")
_PAUSED = re.compile(r"paused|on_hold|deferred|parked")
_PAST = re.compile(
    r"what_works|recent_(?:changes|fixes|work|updates)\w*|(?:recently_)?completed\w*|done|resolved\w*|archived?\w*"
)
_KNOWLEDGE = re.compile(
    r"(?:^|_)(?:patterns|preferences|learnings|insights|lessons|gotchas|evolution|environment|metrics"
    r"|architecture|constraints|reference|related_files)(?:_|$)"
)
_WORK = re.compile(r"(?:^|_)(?:current|focus|working|work|progress|active_(?:projects|tasks))(?:_|$)")
_OPEN_BOX = re.compile(r"\s*[-*+] *\[ *\](?![(\[])")


def split_state(state: Piece) -> list[Piece]:
    """A thread for each section, and one for what is left. Lasting knowledge becomes notes."""
    whole = state.part
    pieces: list[Piece] = []
    for section in whole.children():
        key = key_of(section.title)
        if section.size < SMALL_SECTION or not section.has_text:
            continue
        if _KNOWLEDGE.search(key):
            pieces.append(Piece("entry", section, f"{whole.title}: {section.title}"))
        elif _PAST.fullmatch(key):
            pieces.append(Piece("thread", section, section.title, progress="closed"))
        else:
            inner = section.children() if _WORK.search(key) and "status" not in key else []
            own = [as_thread(part) for part in inner if part.has_text and _progress(part)]
            left = section.without(piece.part for piece in own)
            pieces += [*([as_thread(left)] if left.has_text else []), *own]
    left = whole.without(piece.part for piece in pieces)
    return [*([as_thread(left)] if left.has_text else []), *pieces]


def as_thread(part: Part) -> Piece:
    return Piece("thread", part, part.title, progress=_progress(part) or "active")


def _progress(part: Part) -> Progress | None:
    """What its heading or its own status line says, if either says anything."""
    status = part.without(part.children()).field("status")[0]
    said, words = key_of(status), key_of(part.title).split("_")
    unticked = any(_OPEN_BOX.match(part.page.lines[line - 1]) for line in part.body)
    if _PAUSED.match(said) or "⏸" in status + part.title:
        return "paused"
    if _OVER.fullmatch(said.partition("_")[0]) or (not said and re.search("[✅✔☑]", status)):
        return "closed"
    if not status and (re.search("[✅✔☑]", part.title) or words[-1] in ("done", "completed", "resolved")):
        return "active" if unticked else "closed"
    return "active" if status or re.search("[🚧🔄⏳]", part.title) else None
