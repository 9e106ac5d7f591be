"""The sessions that the log holds."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from threadbook.book.dates import find_date
from threadbook.book.facts import session_key
from threadbook.book.snapshot import stem
from threadbook.markdown.document import Document

if TYPE_CHECKING:
    from threadbook.book.contents import Book

_ID = r"(\d+(?:-[a-z0-9]{2,12})?)(?![\w-])"
_WORDS = "session|sitzung|séance|sesión|sessão|sessione|sessie|sesja|сессия|セッション|会话|세션"
_NAMED = re.compile(rf"(?:{_WORDS})\s*(?:no\.?|[#№:])?\s*(?!\d{{4}}-\d\d-\d\d){_ID}", re.IGNORECASE)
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


def sessions_of(book: "Book") -> list[Session]:
    """Oldest first: the log's own blocks as they stand, then the files of single sessions."""
    files = [book.outline(path).sessions for path in book.paths_of("log")]
    single = sorted((it[0] for it in files if len(it) == 1), key=lambda it: (it.number, it.date, it.path))
    several = sorted((it for it in files if len(it) > 1), key=lambda it: (it[0].date, it[0].number))
    return [*(session for sessions in several for session in sessions), *single]


def sessions_in(document: Document, path: str = "") -> Iterator[Session]:
    """A heading that names a session begins one, and so does any dated heading of that level."""
    marked = [(it, _NAMED.search(it.text), find_date(it.text)) for it in document.headings]
    level = min((it.level for it, named, _ in marked if named), default=0)
    level = level or min((it.level for it, _, date in marked if date), default=0)
    starts = [row for row in marked if row[1] or (row[2] and row[0].level == level)]
    end = len(document.lines) + 1
    for (heading, named, date), stop in zip(starts, [*(it[0].line for it in starts[1:]), end], strict=False):
        title = heading.text[named.end() :].lstrip(" :：-–—") if named else heading.text
        yield Session(session_key(named[1]) if named else "", date, title, path, heading.line, stop)
    if not starts and (named := _FILE.match(stem(path))):
        title = document.headings[0].text if document.headings else ""
        yield Session(session_key(named[1]), find_date(stem(path)), title, path, document.body_line, end)
