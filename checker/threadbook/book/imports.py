"""A file as a client loads it, with each `@file` line replaced by that file."""

import posixpath
import re
from dataclasses import dataclass, field

from threadbook.book.contents import Book
from threadbook.book.snapshot import follow, join
from threadbook.errors import Unreadable
from threadbook.markdown.document import parse_body

MAX_DEPTH = 5  # Claude Code's own limit
BLOCK_BEGIN = "<!-- threadbook:begin -->"
BLOCK_END = "<!-- threadbook:end -->"

_IMPORT = re.compile(r"[ \t]*(?:[-*+][ \t]+)?@((?:\\ |\S)+)[ \t]*")


@dataclass
class Loaded:
    lines: list[str]  # one for each line of the file itself; an imported file stands in its line's place
    imports: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "\n".join(self.lines)


def load(book: Book, path: str, seen: set[str] | None = None, depth: int = 0) -> Loaded:
    """Raises `Unreadable`. An import that is not in the repository stays a line, and each file comes once."""
    text = book.text(path)
    loaded = Loaded(text.split("\n"))
    if "@" not in text or depth == MAX_DEPTH:
        return loaded
    seen = set() if seen is None else seen
    source = follow(book.snapshot, path)
    seen.update((path, source))
    document = parse_body(text)
    for index, line in enumerate(loaded.lines):
        match = _IMPORT.fullmatch(line)
        target = join(posixpath.dirname(source), match[1].replace("\\ ", " ")) if match else None
        if (
            target
            and target not in seen
            and book.snapshot.stat(target)
            and not document.is_literal(index + 1)
        ):
            seen.add(target)
            try:
                inner = load(book, target, seen, depth + 1)
                loaded.lines[index] = inner.text.removesuffix("\n")
                loaded.imports += [target, *inner.imports]
            except Unreadable:
                if (file := book.snapshot.stat(target)) and file.mode == "file":  # it is loaded all the same
                    loaded.lines[index] = book.snapshot.read(target).decode("utf-8", "replace")
                    loaded.imports.append(target)
    return loaded


def marked_block(lines: list[str]) -> range | None:
    """Threadbook's own lines in a bootstrap that it adopted, counted from 0, with the two markers."""
    bare = [line.strip() for line in lines]
    if BLOCK_BEGIN not in bare or BLOCK_END not in bare[bare.index(BLOCK_BEGIN) :]:
        return None
    first = bare.index(BLOCK_BEGIN)
    return range(first, bare.index(BLOCK_END, first) + 1)
