"""Imported sessions as blocks of the session log."""

import re

from threadbook.base.markdown.document import parse_body
from threadbook.base.markdown.splice import as_text
from threadbook.book.contents import Book
from threadbook.book.sessions import sessions_in
from threadbook.extras.importers.pieces import Piece


class SessionIds:
    """A session keeps its number. One that is in use gets a suffix, and one that has none gets none."""

    def __init__(self, book: Book) -> None:
        self.taken = {session.id for session in book.sessions}

    def of(self, piece: Piece) -> str:
        if not piece.number:
            return ""
        ids = (piece.number, *(f"{piece.number}-{piece.sum[:size]}" for size in range(4, 13)))
        self.taken.add(free := next(it for it in ids if it not in self.taken))
        return free


def block(day: str, session: str, title: str, body: str) -> str:
    name = f"Session {session}{':' if title else ''}" if session else ""
    heading = " ".join(filter(None, ("##", day, name, as_text(title))))
    return f"{heading}\n\n{_as_one_session(body)}".rstrip("\n")


def _as_one_session(body: str) -> str:
    """A heading such as `### Session 5 plans` would begin a session, so it is set in bold."""
    document = parse_body(body)
    lines = list(document.lines)
    for session in sessions_in(document):
        if session.id:
            before, hashes, words = lines[session.line - 1].partition("#")
            if hashes:
                words = re.sub(r"(?<![\s#])[\s#]++$", "", words.lstrip("#").lstrip())
                lines[session.line - 1] = f"{before}**{words}**"
    return "\n".join(lines)
