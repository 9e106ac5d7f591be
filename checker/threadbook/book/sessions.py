"""The sessions that the log holds."""

import heapq
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from threadbook.base.markdown.document import Document, Heading
from threadbook.book.dates import find_date
from threadbook.book.facts import session_key
from threadbook.book.snapshot import stem

_ID = r"(\d+(?:-[a-z0-9]{2,12})?)(?![\w-])"
_WORDS = "session|sitzung|séance|sesión|sessão|sessione|sessie|sesja|сессия|セッション|会话|세션"
_NAMED = re.compile(rf"(?:{_WORDS})\s*+(?:no\.?|[#№:])?\s*+(?!\d{{4}}-\d\d-\d\d){_ID}", re.IGNORECASE)
_REFERS = re.compile(r"\b(?:for|to|of|from|after|before|on|in|since|about)\s+$", re.IGNORECASE)
_FILE = re.compile(rf"\d{{4}}-\d\d-\d\d-{_ID}", re.IGNORECASE)


class Session(NamedTuple):
    id: str  # empty if its heading gives none
    date: str
    title: str
    path: str
    line: int
    stop: int  # the line after its last

    @property
    def number(self) -> int:
        return number_of(self.id)

    def answers_to(self, cited: str) -> bool:
        """`13` may stand for `13-k4qz`."""
        return bool(self.id) and cited in (self.id, self.id.partition("-")[0])


def number_of(session: str) -> int:
    digits = session.partition("-")[0]
    return int(digits) if digits.isdecimal() and len(digits) < 19 else 0


def in_order(files: Sequence[Sequence[Session]]) -> list[Session]:
    """Oldest first: the log's own blocks as they stand, and the files of single sessions by their numbers."""
    single = sorted((it[0] for it in files if len(it) == 1), key=lambda it: (it.number, it.date, it.path))
    several = sorted((it for it in files if len(it) > 1), key=lambda it: (it[0].date, it[0].number))
    blocks = (session for sessions in several for session in _oldest_first(sessions))
    return list(heapq.merge(blocks, single, key=lambda it: it.number))


def _oldest_first(sessions: Sequence[Session]) -> list[Session]:
    """A log may have been kept newest first, until it became append-only."""
    run = 1
    for above, below in pairwise(sessions):
        if not (below.date <= above.date and (0 < below.number < above.number or _is_older(below, above))):
            break
        run += 1
    return [*reversed(sessions[:run]), *sessions[run:]]


def _is_older(session: Session, other: Session) -> bool:
    return not (session.id or other.id) and "" < session.date < other.date


def _named(heading: str) -> re.Match[str] | None:
    """`Notes for session 4` speaks of a session, and is none."""
    named = _NAMED.search(heading)
    return None if named is None or _REFERS.search(heading[: named.start()]) else named


def _title(rest: str) -> str:
    """What follows a session's id, less a date that stands first."""
    dated = re.match(r"[\s,:：–—|-]*(?:\(([^()]*)\)|(\d[\d./-]{7,9})(?!\w))", rest)
    return rest[dated.end() if dated and find_date(dated[0]) else 0 :].lstrip(" ,.|:：-–—")


def sessions_in(document: Document, path: str = "") -> Iterator[Session]:
    """A heading that names a session begins one, and so does any dated heading of that level."""
    marked = [(it, _named(it.text), find_date(it.text)) for it in document.headings]
    level = min((it.level for it, named, _ in marked if named), default=0)
    level = level or min((it.level for it, _, date in marked if date), default=0)
    starts: list[tuple[Heading, re.Match[str] | None, str]] = []
    for heading, named, date in marked:
        above = starts[-1][1] if starts and heading.level > starts[-1][0].level else None
        is_part = above and named and session_key(above[1]) == session_key(named[1])  # `### Session 3 recap`
        if (named and not is_part) or (date and heading.level == level):
            starts.append((heading, named, date))
    end = len(document.lines) + 1
    for (heading, named, date), stop in zip(starts, [*(it[0].line for it in starts[1:]), end], strict=False):
        title = _title(heading.text[named.end() :]) if named else heading.text
        yield Session(session_key(named[1]) if named else "", date, title, path, heading.line, stop)
    if not starts and (named := _FILE.match(stem(path))):
        title = document.headings[0].text if document.headings else ""
        yield Session(session_key(named[1]), find_date(stem(path)), title, path, document.body_line, end)
