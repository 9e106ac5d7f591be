"""Choosing a kind and a path for each new piece, from the kinds that the book has."""

from dataclasses import dataclass

from threadbook.base.errors import ThreadbookError
from threadbook.base.markdown.names import key_of
from threadbook.book.contents import Book
from threadbook.book.globs import fold
from threadbook.book.kinds import Kind
from threadbook.book.links import stem
from threadbook.commands.write.naming import free_path, new_path, slug_of
from threadbook.extras.importers.pieces import Piece
from threadbook.extras.importers.render import record_of, section_of
from threadbook.scan.tokens import Tokenizer

_NO_DATE = "0000-00-00"
_HEADROOM = 0.85  # of a limit, since links grow longer and the owner will add to the file


@dataclass
class Spot:
    kind: Kind
    path: str
    is_shared: bool = False  # the piece is one section of the file
    signpost: str = ""  # the single file that had no room for it, and links to it


def single_file(book: Book, name: str) -> str | None:
    """The one file of a kind such as `state` or `tasks`."""
    kind = book.config.kinds.get(name)
    if kind is None or kind.globs[0].wild:
        return None
    present = (path for path in book.paths_of(name) if fold(path) == kind.globs[0].fixed)
    return next(present, book.config.folder + kind.patterns[0])


class Placer:
    def __init__(self, book: Book) -> None:
        self.book = book
        self.config = book.config
        self.taken = {fold(path) for path in book.snapshot.paths()}
        self.tokenizer = Tokenizer(self.config.settings["tokenizer"])
        self.filled: dict[str, str] = {}
        self.people = {
            key_of(book.outline(path).title or stem(path)): path for path in book.paths_of("person")
        }

    def place(self, piece: Piece) -> Spot:
        if piece.role == "person" and (path := self.people.get(key_of(piece.title))):
            return Spot(self.book.kinds[path], path, is_shared=True)
        signpost = ""
        for name in (*piece.kinds, piece.role, "entry"):
            kind = self.config.kinds.get(name)
            if path := single_file(self.book, name):
                assert kind
                if piece.role == "state" or self._has_room(kind, path, piece):
                    return Spot(kind, path, is_shared=True)
                signpost = path
            elif kind and kind.settings.get("new") and record_of(self.book, piece, kind, {"Source": "-"})[1]:
                return Spot(kind, self.new_path(kind, piece, stem(signpost)), signpost=signpost)
        hint = "Give the book an `entry` kind that takes any text, or leave the file out with `--exclude`."
        raise ThreadbookError(f"{piece.where} fits no kind of this book", hint)

    def new_path(self, kind: Kind, piece: Piece, topic: str = "") -> str:
        """An undated piece gets no date in its name."""
        title = piece.title or piece.page.stem
        slug = slug_of(title if topic in title.lower() else f"{topic} {title}")
        path = new_path(self.config, kind, slug, piece.day or _NO_DATE)
        path = free_path(path.replace(f"{_NO_DATE}-", "").replace(_NO_DATE, "undated"), self.taken)
        self.taken.add(fold(path))
        return path

    def _has_room(self, kind: Kind, path: str, piece: Piece) -> bool:
        if path not in self.filled:
            self.filled[path] = (
                self.book.text(path) if path in self.book.kinds and self.book.readable(path) else ""
            )
        text = self.filled[path] + section_of(piece, 3)
        tokens, size = kind.limit("tokens"), kind.limit("bytes")
        if (size and len(text.encode()) > size * _HEADROOM) or (
            tokens and self.tokenizer.count(text) > tokens * _HEADROOM
        ):
            return False
        self.filled[path] = text
        return True
