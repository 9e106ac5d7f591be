"""Marking the stale references in the texts that a context shows."""

import posixpath
from functools import cached_property
from typing import TYPE_CHECKING

from threadbook.base.patterns import lazy_pattern
from threadbook.book.contents import Book
from threadbook.book.references import may_have_references
from threadbook.book.snapshot import join
from threadbook.git.objects import Objects

if TYPE_CHECKING:
    from threadbook.ledger.drift import ReferenceTracker

_LINK_TARGET = lazy_pattern(r"\]\(([^()\s]+)\)")


class ReferenceMarker:
    """Marks references, and asks git only about a text that may have a stale one."""

    def __init__(self, book: Book, objects: Objects | None) -> None:
        self.book = book
        self.objects = objects
        self.expected: list[str] = []  # records that will probably be shown; git is asked about them at once

    @cached_property
    def drift(self) -> "ReferenceTracker":
        from threadbook.ledger.drift import ReferenceTracker  # a book that names no code never needs it

        return ReferenceTracker(self.book, self.objects)

    def mark(self, path: str, text: str, lines: range | None = None) -> str:
        """Return a text from the record at `path`, with a note after each stale reference.

        `lines` says where in a long record the text is, so that the rest need not be looked at.
        """
        folder, stat = posixpath.dirname(path), self.book.snapshot.stat
        without_live_links = _LINK_TARGET.sub(
            lambda link: "" if stat(join(folder, link[1]) or "") else link[0], text
        )
        if not (self.objects and may_have_references(without_live_links)):
            return text
        if lines:
            from threadbook.ledger.drift import marked

            return marked(text, self.drift.stale_in_lines({path: lines}).get(path, ()))
        if path in self.expected:
            self.drift.stale(self.expected)
            self.expected = []
        return self.drift.mark(path, text)
