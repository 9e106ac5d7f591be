"""What an adapter makes of a source: pieces that each become one record, in whatever domain."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from typing import Literal

from threadbook.base.markdown.names import key_of
from threadbook.book.kinds import Progress
from threadbook.book.snapshot import to_bytes
from threadbook.extras.importers.dates import Stamp, find_date
from threadbook.extras.importers.pages import Page, Part

# The kind of the root domain that a piece falls back on. `state` and `log` are single files.
Role = Literal["entry", "thread", "person", "place", "state", "log"]

_OPENING = 12  # lines in which a date may stand as a field


def digest(data: str | bytes) -> str:
    return sha256(to_bytes(data) if isinstance(data, str) else data).hexdigest()[:12]


@dataclass(eq=False)
class Piece:
    role: Role
    part: Part
    title: str
    kinds: tuple[str, ...] = ()  # better kinds than the role's, if the book has them
    day: str = ""  # YYYY-MM-DD
    time: str = ""
    unclear_day: str = ""  # as written, where it could mean two days
    status: str = ""
    status_lines: tuple[int, ...] = ()
    progress: Progress = "active"
    number: str = ""  # of a session or a decision record
    successor: str = ""  # the title of the piece that replaced it, where only the format says so
    extra: dict[str, str] = field(default_factory=dict)  # fields that the format implies
    supersedes: list["Piece"] = field(default_factory=list)

    @property
    def page(self) -> Page:
        return self.part.page

    @property
    def where(self) -> str:
        return f"{self.page.path}:{self.part.heading.line if self.part.heading else 1}"

    @cached_property
    def key(self) -> str:
        """What stays the same when its text is edited. A dated piece may also move to another file."""
        if self.role == "log" and self.number:
            return digest(f"log\0{self.day}\0{self.number}")
        if self.part.is_whole and not (self.role == "log" and self.day):
            return digest(f"{self.role}\0{self.page.path}")
        words = [word for word in key_of(self.title).split("_") if word not in ("complete", "done")]
        return digest("\0".join((self.role, self.day + self.time or self.page.path, *words)))

    @cached_property
    def sum(self) -> str:
        lines = (
            self.page.lines[n - 1].rstrip() for n in sorted(self.part.lines) if not self.page.is_blank(n)
        )
        return digest("\n".join((self.role, self.title, *lines)))

    def dated(self, *texts: str) -> "Piece":
        """Takes its date from a field near its top, else from `texts`, else from a first line that is one."""
        written, lines = self.part.field("date", "created", "decided")
        top = self.part.body[:_OPENING][-1:]
        for text in (written if lines[:1] <= top or not top else "", *texts):
            if stamp := find_date(text, self.page.day_first):
                return self.stamped(stamp, text)
        first = next((it.text for it in self.part.prose if it.line in self.part.body[:3]), "")
        stamp = find_date(first, self.page.day_first)
        return (
            self.stamped(stamp, first) if stamp and not without_span(first, stamp.start, stamp.end) else self
        )

    def stamped(self, stamp: Stamp, text: str) -> "Piece":
        self.day, self.time = stamp.day, stamp.time
        self.unclear_day = "" if stamp.day else text[stamp.start : stamp.end]
        return self

    def with_status(self) -> "Piece":
        self.status, self.status_lines = self.part.field("status")
        return self


@dataclass
class Reading:
    pieces: list[Piece] = field(default_factory=list)
    raw_only: dict[str, str] = field(default_factory=dict)  # why a file, or the rest of it, makes no record

    def add(self, *pieces: Piece) -> None:
        self.pieces += pieces

    def whole(self, page: Page, role: Role = "entry", *kinds: str) -> None:
        """The page as one record."""
        part = page.whole()
        if part.has_text or role == "person":
            self.add(Piece(role, part, part.title, kinds).dated(page.stem))

    def rest(self, part: Part, taken: list[Piece]) -> None:
        """What a file says besides the pieces that were cut from it becomes a note."""
        left = part.without(piece.part for piece in taken)
        self.add(*taken)
        if left.has_text:
            self.add(Piece("entry", left, f"{part.title}: other notes" if taken else part.title))


def without_span(text: str, start: int, end: int) -> str:
    """A heading without its date or its number, and without the brackets and dashes that this leaves."""
    left = re.sub(r"[(\[]\s*+[,:–—-]*+\s*+[)\]]", " ", f"{text[:start]} {text[end:]}")
    left = " ".join(left.split()).strip(" :：|·,.–—-")
    enclosed = re.fullmatch(r"\(((?:[^()]|\([^()]*\))*)\)", left)
    return enclosed[1].strip(" :,–—-") if enclosed else left
