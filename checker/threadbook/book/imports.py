"""Expanding a file as an agent's client does, with each `@file` line replaced by that file."""

import posixpath
from contextlib import suppress
from dataclasses import dataclass, field

from threadbook.base.errors import Unreadable
from threadbook.base.markdown.document import MAX_LINES, parse_body
from threadbook.base.patterns import lazy_pattern
from threadbook.book.contents import Book
from threadbook.book.snapshot import chunks_of, follow_symlinks, join, stored_spelling

MAX_DEPTH = 5  # Claude Code's own limit
MAX_BYTES = 16 << 20  # of all that one file imports; past it the file is too large anyway
BLOCK_BEGIN = "<!-- threadbook:begin -->"
BLOCK_END = "<!-- threadbook:end -->"

_IMPORT = lazy_pattern(r"[ \t]*(?:[-*+][ \t]+)?@((?:\\ |\S){1,4096}+)[ \t]*")


@dataclass
class LoadedFile:
    """A file as a client loads it, with its imports expanded."""

    lines: list[str]  # one for each line of the file itself; an imported file replaces its line
    imports: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "\n".join(self.lines)


def load_with_imports(book: Book, path: str) -> LoadedFile:
    """Return a file with its imports expanded, each at most once. Raise `Unreadable` if it cannot be read.

    An import of a file that is not in the repository stays as it is.
    """
    return _ImportLoader(book).load(path, 0)


class _ImportLoader:
    def __init__(self, book: Book) -> None:
        self.book = book
        self.seen: set[str] = set()
        self.bytes_left = MAX_BYTES

    def load(self, path: str, depth: int) -> LoadedFile:
        text = self.book.text(path)
        loaded = LoadedFile(text.split("\n", MAX_LINES))
        if "@" not in text or depth == MAX_DEPTH:
            return loaded
        source = follow_symlinks(self.book.snapshot, path)
        self.seen.update((path, source))
        for index, name in _import_lines(text, loaded.lines):
            target = stored_spelling(self.book.snapshot, join(posixpath.dirname(source), name))
            if target and target not in self.seen and self.bytes_left > 0 and self.book.snapshot.stat(target):
                self.seen.add(target)
                if inner := self._imported(target, depth + 1):
                    loaded.lines[index] = inner.text
                    loaded.imports += [target, *inner.imports]
        return loaded

    def _imported(self, path: str, depth: int) -> LoadedFile | None:
        snapshot = self.book.snapshot
        try:
            source = follow_symlinks(snapshot, path)
        except Unreadable:
            return None
        bytes_left, self.bytes_left = self.bytes_left, self.bytes_left - snapshot.size(source)
        if self.bytes_left >= 0:
            with suppress(Unreadable):
                inner = self.load(path, depth)
                return LoadedFile([inner.text.removesuffix("\n")], inner.imports)
        data = bytearray()  # the client loads a large or invalid file too, so its bytes count
        for chunk in chunks_of(snapshot, source):
            data += chunk
            if len(data) >= bytes_left:
                break
        return LoadedFile([data[:bytes_left].decode("utf-8", "replace")])


def _import_lines(text: str, lines: list[str]) -> list[tuple[int, str]]:
    """Return the index of each line that imports a file, and the name that it gives."""
    matches = [(index, match) for index, line in enumerate(lines) if (match := _IMPORT.fullmatch(line))]
    document = parse_body(text if matches else "")
    return [(i, match[1].replace("\\ ", " ")) for i, match in matches if not document.is_literal(i + 1)]


def marked_block(lines: list[str]) -> range | None:
    """Return the indexes of Threadbook's block in an existing bootstrap file, including its two markers."""
    bare = [line.strip() for line in lines]
    if BLOCK_BEGIN not in bare or BLOCK_END not in bare[bare.index(BLOCK_BEGIN) :]:
        return None
    first = bare.index(BLOCK_BEGIN)
    return range(first, bare.index(BLOCK_END, first) + 1)
