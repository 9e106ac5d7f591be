"""Records and names as they were at a point in the story."""

import re
from collections.abc import Iterable
from functools import cached_property

from threadbook.book.contents import Book
from threadbook.book.line_diff import is_redaction
from threadbook.book.snapshot import Overlay, to_bytes
from threadbook.book.visibility import is_addendum
from threadbook.git.snapshots import Revision
from threadbook.ledger.story_cutoff import Until, Version


class Past:
    def __init__(self, until: Until) -> None:
        self.until = until
        self.today = until.book

    def gathered(self, versions: dict[str, Version]) -> Book:
        """One book that holds these versions of today's records, so that links between them resolve."""
        files = {version.path: to_bytes(self._text(path, version)) for path, version in versions.items()}
        return self.today.at(Overlay((self.until.earlier or self.until.saved or self.today).snapshot, files))

    def of_record(self, path: str, *, is_placed: bool) -> Version | None:
        """None if it is not known to have existed. `is_placed` says that the author dates it in the story."""
        until = self.until
        if self.today.kinds[path].is_a("entry"):
            return Version(self.today, path)
        if is_placed:
            return until.version_of(path) or (None if until.saved else Version(self.today, path))
        return until.version_in(until.earlier, path) if until.earlier else None

    def renamed(self, text: str) -> str:
        """Words that were written since, with each person and place under the name that it had then."""
        names = self._names
        if not names:
            return text
        choices = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
        return re.sub(rf"(?<!\w)(?:{choices})(?!\w)", lambda name: names[name[0]], text)

    @cached_property
    def _names(self) -> dict[str, str]:
        """After `Dov Harrow` became `Corwin Harrow`, both `Corwin Harrow` and `Corwin` give the old name."""
        paths = (*self.today.paths_of("person"), *self.today.paths_of("place"))
        titles = {
            self.today.outline(path).title: version.book.outline(version.path).title
            for path in paths
            if (version := self.until.version_of(path))
        }
        old_words = {word for title in titles.values() for word in title.split()}
        names: dict[str, str] = {}
        for new, old in titles.items():
            if new and old and new != old:
                words = (word for word in new.split() if word not in old_words and word != "The")
                lost = " ".join(word for word in old.split() if word not in new.split()) or old
                names |= {word: lost for word in words if word.istitle() and len(word) > 2} | {new: old}
        return names

    def _text(self, path: str, version: Version) -> str:
        if self.today.kinds[path].is_a("entry"):
            return self._before_additions(path)
        # What has been redacted since stays redacted.
        redacted = [line for line in self.today.text(path).split("\n") if "[REDACTED:" in line]
        return "\n".join(
            next((new for new in redacted if is_redaction(to_bytes(old), to_bytes(new))), old)
            for old in version.book.text(version.path).split("\n")
        )

    def _before_additions(self, path: str) -> str:
        """An entry without what was added to it later. A revised text stands in the place of the first."""
        text = self.today.text(path)
        for book in self._books_with(path):
            if path in book.records and book.readable(path) and text.startswith(book.text(path)):
                return book.text(path)
        document = self.today.record(path).document
        stop = next((heading.line - 1 for heading in document.headings[1:] if is_addendum(heading)), None)
        return self.renamed("\n".join(document.lines[:stop]))

    def _books_with(self, path: str) -> Iterable[Book]:
        order = self.until.order
        if self.until.earlier:
            yield self.until.earlier
        # It was written later, though it comes earlier in the story. Any addendum is cut off below.
        if order.objects and (arrival := order.arrived.get(path)):
            book = self.today.at(Revision(order.objects, arrival.commit))
            record = book.readable(path) if path in book.records else None
            if record and not any(map(is_addendum, record.document.headings[1:])):
                yield book
