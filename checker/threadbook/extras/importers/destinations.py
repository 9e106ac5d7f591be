"""Choosing the kind and the file for each piece of a source, within the book's size limits."""

from dataclasses import dataclass

from threadbook.base.errors import ThreadbookError
from threadbook.base.markdown.names import key_of
from threadbook.book.contents import Book
from threadbook.book.kinds import Kind, fold
from threadbook.book.links import stem
from threadbook.commands.write.naming import free_path, new_path, slug_of
from threadbook.extras.importers.names import NOTE_KIND, bare_name, kinds_by_name
from threadbook.extras.importers.pieces import SourcePiece
from threadbook.extras.importers.render import (
    has_form_of,
    record_of,
    section_of,
)
from threadbook.scan.tokens import Tokenizer

_NO_DATE = "0000-00-00"
_HEADROOM = 0.85  # the share of a size limit to use: links get longer, and the user will add to the file


@dataclass
class Destination:
    """The file that a piece is written to."""

    kind: Kind
    path: str
    is_shared: bool = False  # the piece is one section of the file
    overflow_from: str = ""  # the single file that had no room for it, and links to it instead


def single_file(book: Book, name: str) -> str | None:
    """Return the path of a kind that has only one file, such as `state` or `tasks`, or None."""
    kind = book.config.kinds.get(name)
    if kind is None or kind.globs[0].wild:
        return None
    present = (path for path in book.paths_of(name) if fold(path) == kind.globs[0].fixed)
    return next(present, book.config.folder + kind.patterns[0])


class DestinationChooser:
    """Chooses each piece's kind and path, keeping track of the paths and the room already used."""

    def __init__(self, book: Book) -> None:
        self.book = book
        self.config = book.config
        self.taken = {fold(path) for path in book.snapshot.paths()}
        self.tokenizer = Tokenizer(self.config.settings["tokenizer"])
        self._kinds_by_name = kinds_by_name(self.config)
        self._planned_text: dict[str, str] = {}
        self.people = {
            key_of(book.outline(path).title or stem(path)): path for path in book.paths_of("person")
        }

    def destination_for(self, piece: SourcePiece) -> Destination:
        """Return the file for a piece, in the first of its kinds that the book has and that it fits."""
        if piece.role == "person" and (path := self.people.get(key_of(piece.title))):
            return Destination(self.book.kinds[path], path, is_shared=True)
        overflow_from = ""
        preferred = [self._kind_name(word) for word in piece.kinds]
        for name in (*preferred, *([] if piece.role == "note" else [piece.role]), NOTE_KIND):
            kind = self.config.kinds.get(name)
            if path := single_file(self.book, name):
                assert kind
                if piece.role == "state" or self._has_room(kind, path, piece):
                    return Destination(kind, path, is_shared=True)
                overflow_from = path
            elif kind and kind.settings.get("new"):
                if piece.is_guess and name in preferred and not has_form_of(self.book, piece, kind):
                    continue
                _, meets_schema = record_of(self.book, piece, kind, {"Source": "-"})
                if meets_schema:
                    path = self.new_path(kind, piece, stem(overflow_from))
                    return Destination(kind, path, overflow_from=overflow_from)
        hint = f"Give the book back the kind `{NOTE_KIND}`, or leave the file out with `--exclude`."
        raise ThreadbookError(f"{piece.location} fits no kind of this book", hint)

    def _kind_name(self, word: str) -> str:
        """Return the book's kind for a source's word, such as `decision`, by name or by its `imports`."""
        kind = self.config.kinds.get(word) or self._kinds_by_name.get(bare_name(word))
        return kind.name if kind else word

    def new_path(self, kind: Kind, piece: SourcePiece, topic: str = "") -> str:
        """Reserve a path for a new record. An undated piece gets no date in its name."""
        title = piece.title or piece.page.stem
        slug = slug_of(title if topic in title.lower() else f"{topic} {title}")
        if kind.is_a(NOTE_KIND):  # notes keep their folders and names, by which their owner knows them
            name = slug_of(" ".join(piece.page.words) if piece.page.name != "readme" else "about")
            slug = "/".join((*map(slug_of, piece.page.folders), name if piece.part.is_whole else slug))
        path = new_path(self.config, kind, slug, piece.day or _NO_DATE)
        path = free_path(path.replace(f"{_NO_DATE}-", "").replace(_NO_DATE, "undated"), self.taken)
        self.taken.add(fold(path))
        return path

    def _has_room(self, kind: Kind, path: str, piece: SourcePiece) -> bool:
        """Return whether a piece fits within a shared file's limits, and if so reserve the room."""
        if path not in self._planned_text:
            self._planned_text[path] = (
                self.book.text(path) if path in self.book.kinds and self.book.readable(path) else ""
            )
        heading = (
            f"\n## {piece.title} (imported)\n\nFrom [{piece.page.path}](raw/imports/{piece.page.path}).\n"
        )
        text = self._planned_text[path] + heading + section_of(piece, 3)
        if has_room := self.is_within_limits(kind, text, _HEADROOM):
            self._planned_text[path] = text
        return has_room

    def is_within_limits(self, kind: Kind, text: str, share: float = 1) -> bool:
        """Return whether a file's text uses no more than this share of its kind's limits."""
        tokens, size = kind.limit("tokens"), kind.limit("bytes")
        if kind.is_a("rules") and not tokens:  # every session loads them whole
            tokens = self.config.settings["context"]["budget"] // 2
        if size and len(text.encode()) >= size * share:
            return False
        return not tokens or self.tokenizer.count(text) <= tokens * share
