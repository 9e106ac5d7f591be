"""The files that an import will write, as an overlay on the book."""

from threadbook.base.errors import ThreadbookError, Unreadable
from threadbook.base.markdown.splice import Splice
from threadbook.base.text import decode, encode_like
from threadbook.book.contents import Book
from threadbook.book.snapshot import Overlay, follow
from threadbook.commands.write.edits import disk_bytes
from threadbook.commands.write.guard import proposed
from threadbook.git.workspace import Place


class Draft:
    """The book's files with an import's changes. `files` holds those changes; nothing is written to disk."""

    def __init__(self, workspace: Place, book: Book) -> None:
        self.workspace = workspace
        self.book = book
        self.files: dict[str, bytes] = {}
        self._snapshot = Overlay(book.snapshot, self.files)

    def result(self) -> Book:
        """Return the book as it will be after the import."""
        return proposed(self.book, dict(self.files))

    def has(self, path: str) -> bool:
        return self._snapshot.stat(path) is not None

    def data(self, path: str) -> bytes:
        if not self.has(path):
            return b""
        path = self._follow_symlinks(path)
        return self.files[path] if path in self.files else disk_bytes(self.workspace, self.book, path)

    def text(self, path: str) -> str:
        try:
            return decode(self.data(path))
        except Unreadable as error:
            raise ThreadbookError(f"{path}: {error.message}", error.hint) from None

    def put(self, path: str, data: bytes) -> None:
        if not self.has(path) or data != self.data(path):
            self.files[self._follow_symlinks(path)] = data

    def write(self, path: str, text: str) -> None:
        """Replace a file's text. An existing file keeps its encoding and line endings."""
        self.put(path, encode_like(text.encode(), self.data(path)))

    def append(self, path: str, text: str) -> None:
        self.text(path)  # raises if the file is not text
        splice = Splice(self.data(path))
        splice.append_block(*text.strip("\n").split("\n"))
        self.put(path, splice.data)

    def _follow_symlinks(self, path: str) -> str:
        try:
            return follow(self._snapshot, path) if self.has(path) else path
        except Unreadable as error:
            raise ThreadbookError(f"{path}: {error.message}", error.hint) from None
