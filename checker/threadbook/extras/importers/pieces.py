"""The pieces that a source is cut into, each of which becomes one record, and which replaces which."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from hashlib import sha256
from itertools import pairwise
from typing import Literal
from urllib.parse import unquote

from threadbook.base.markdown.document import Heading
from threadbook.base.markdown.names import key_of
from threadbook.base.text import to_bytes
from threadbook.book.dates import DateMatch, locate_date
from threadbook.book.kinds import Progress
from threadbook.extras.importers.pages import Page, Part

# The kind of the root domain that a piece falls back on. `state` and `log` are single files.
Role = Literal["entry", "thread", "person", "place", "state", "log"]

_OPENING = 12  # lines in which a date may stand as a field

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

_SESSION = re.compile(r"\bsession[\s_-]*(?:#|no\.?\s*)?0*(\d{1,5})(?![\d/-]\d|\d)", re.IGNORECASE)
_FOREIGN_DATE = re.compile(r"^\d\d? (?:[^\W\d]+ ){1,3}\d{4} ")  # 14 März 2026, which stays text
_COUNTED = re.compile(r"s?0*(\d{1,3})(?!\d)", re.IGNORECASE)  # 03 The Cave.md
_SAMPLE = re.compile(
    r"(?:an?_)?(?:example|template|sample)s?(?:_(?:entry|format|session))?|(?:entry|session|decision)_template\w*"
)
_NUMBERED = re.compile(r"(?:adr|dec|d|decision|learning|lesson)(?:[-\s#]*\d+\b|\s*:)", re.IGNORECASE)
NUMBERED_FILE = re.compile(r"(?:adr[-_ ]?)?0*(\d+)(?:[-_ .]|$)", re.IGNORECASE)
_PREFIX = re.compile(r"(?:decision|learning|lesson)\s*:\s*(?=\S)", re.IGNORECASE)
_OWN_SECTIONS = frozenset({"context", "decision", "rationale", "lesson"})

_CLAIM = re.compile(
    r"(?:^\W*+|[|·;,.:][^\w|·;,.:]*+)"
    r"(?:(?P<old>super[sc]eded|replaced)[\s_-]+by|super[sc]edes|replaces)\b\W*?(?P<whom>[^|·]*)",
    re.IGNORECASE,
)
_PARTLY = re.compile(r"\b(?:in part|parts? of|partly|partially|portions? of|sections? of)\b", re.IGNORECASE)
_TARGET = re.compile(r"\[\[([^\[\]|#]++)[^\[\]]*+\]\]|\]\(<?([^)>#?]+)|(?<![\w.-])([\w.-]+\.md)\b")
_NUMBER = re.compile(
    r"(?:\b(?:adr|decision)[-\s#]*|^\W*|(?<=,)\s*|\band\s+)0*(\d{1,5})(?![\d-]|\.\d)", re.IGNORECASE
)
_QUOTED = re.compile(r"[\"“]([^\"“”]{4,})[\"”]")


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
            if stamp := locate_date(text, self.page.day_first):
                return self.stamped(stamp, text)
        first = next((it.text for it in self.part.prose if it.line in self.part.body[:3]), "")
        stamp = locate_date(first, self.page.day_first)
        return (
            self.stamped(stamp, first) if stamp and not without_span(first, stamp.start, stamp.end) else self
        )

    def stamped(self, stamp: DateMatch, text: str) -> "Piece":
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
        if stamp := locate_date(part.title, page.day_first):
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

    named = locate_date(page.stem) or _SESSION.search(page.stem)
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
    if stamp := locate_date(part.title, part.page.day_first):
        piece.stamped(stamp, part.title)
        piece.title = without_span(part.title, stamp.start, stamp.end)
    else:
        piece.dated(file_name)
        if not part.heading and (stamp := locate_date(file_name)):
            piece.title = without_span(file_name, stamp.start, stamp.end).replace("-", " ")
    if match := _SESSION.search(piece.title):
        piece.number, piece.title = match[1], without_span(piece.title, *match.span())
    elif match := _SESSION.search(file_name) or (
        None if locate_date(file_name) else _COUNTED.match(file_name)
    ):
        piece.number = match[1]
    return piece


def _stamp(page: Page, heading: Heading) -> DateMatch | None:
    """The date that a heading begins or ends with."""
    stamp = locate_date(heading.text, page.day_first)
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


_Index = defaultdict[tuple[str, str], list[Piece]]


def link_successors(pieces: list[Piece]) -> list[str]:
    """Fills in `supersedes`. Returns a remark for each claim that could not be followed."""
    entries = [piece for piece in pieces if piece.role == "entry"]
    by: _Index = defaultdict(list)
    for piece in entries:
        by["title", title_key(piece.title)].append(piece)
        by["day", piece.day].append(piece)
        by["number", _number(piece)].append(piece)
        if piece.part.is_whole:
            by["file", piece.page.stem.lower()].append(piece)
    remarks = []
    for piece in entries:
        pairs = []
        named = [it for it in by["title", title_key(piece.successor)] if it is not piece]
        if piece.successor and len(named := [it for it in named if it.kinds == piece.kinds]) == 1:
            pairs.append((named[0], piece))
        for line, is_old, whom in _claims(piece):
            others = [other for other in _meant(piece, whom, by) if other is not piece]
            pairs += [(other, piece) if is_old else (piece, other) for other in others]
            if not others:
                remarks.append(
                    f"{piece.page.path}:{line}: a supersession names no one record, and stays as text"
                )
        for new, old in pairs:
            if _replaces(old, new):
                remarks.append(f"{piece.where}: a supersession leads round in a circle, and stays as text")
            elif old not in new.supersedes:
                new.supersedes.append(old)
    return remarks


def title_key(title: str) -> str:
    return key_of(title).removesuffix("_consolidated")


def _claims(piece: Piece) -> Iterator[tuple[int, bool, str]]:
    """Only a status, a field or a line of its own claims it. A passing remark does not."""
    page, lines = piece.page, piece.part.lines
    if not piece.kinds and page.name in ("readme", "index"):
        return  # these list the statuses of other records
    for number in sorted(lines):
        text = page.lines[number - 1]
        if not (match := _CLAIM.search(text)) or page.document.is_literal(number) or _PARTLY.search(text):
            continue
        is_field = re.match(r"[\W\d]*(?:super[sc]ede|related|links?\b|status\b)", text, re.IGNORECASE)
        if is_field or number in piece.status_lines:
            whom = match["whom"] if key_of(match["whom"]) else _list_below(piece, number)
            if key_of(whom) not in ("", "none", "n_a", "na", "null", "nothing"):
                yield number, bool(match["old"]), whom.lstrip("*_: ")


def _list_below(piece: Piece, number: int) -> str:
    """What stands under `## Supersedes`, or in a list under `supersedes:`."""
    below = "\n".join(piece.page.lines[number : number + 12]).lstrip("\n")
    is_heading = piece.page.lines[number - 1].startswith("#")
    block = re.match(r"(?:[^#\n].*\n?)*" if is_heading else r"(?:\s*[-*] .*\n?)*", below)
    return ", ".join(line.lstrip(" -*") for line in block[0].splitlines()) if block else ""


def _meant(piece: Piece, whom: str, by: _Index) -> list[Piece]:
    """By link; else by title, date or number, where that fits one piece only."""
    if targets := [unquote("".join(groups)).strip() for groups in _TARGET.findall(whom)]:
        stems = {posixpath.basename(target).lower().removesuffix(".md") for target in targets}
        linked = sorted((it for stem in stems for it in by["file", stem]), key=lambda it: it.page.path)
        beside = [it for it in linked if it.page.folders == piece.page.folders]
        if linked:
            return beside if len(linked) > len(stems) else linked

    def kin(name: str, value: str) -> list[Piece]:
        return [it for it in by[name, value] if it.kinds == piece.kinds and it is not piece]

    choices = [by["title", title_key(title)] for title in _QUOTED.findall(whom) or [whom]]
    if not any(choices) and (stamp := locate_date(whom)):
        that_day = [it for it in kin("day", stamp.day) if stamp.time in ("", it.time)]
        words = set(key_of(whom[stamp.end :]).split("_")) - {""}
        worded = [it for it in that_day if words <= set(key_of(it.title).split("_"))]
        choices = [that_day if stamp.time and len(that_day) == 1 else worded]
    elif not any(choices):
        choices = [kin("number", number) for number in _NUMBER.findall(whom)]
    return [fitting[0] for fitting in choices if len(fitting) == 1]


def _number(piece: Piece) -> str:
    match = re.match(r"(?:adr|dec|decision|d)[-\s#]*0*(\d+)", piece.title, re.IGNORECASE)
    return piece.number or (match[1] if match else "") or (file_number(piece.page) * piece.part.is_whole)


def file_number(page: Page) -> str:
    """Return the number in a file name such as `0007-use-dns.md`, or "". A date is not a number."""
    match = None if locate_date(page.stem) else NUMBERED_FILE.match(page.stem)
    return match[1] if match else ""


def _replaces(new: Piece, old: Piece) -> bool:
    seen, waiting = set(), [new]
    while waiting:
        if (piece := waiting.pop()) is old:
            return True
        if piece not in seen:
            seen.add(piece)
            waiting += piece.supersedes
    return False
