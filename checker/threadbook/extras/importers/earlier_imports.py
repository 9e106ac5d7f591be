"""What earlier imports of a source brought, so that the next one adds only what is new.

It lies beside the originals as JSON Lines and only grows. Later rows overrule earlier ones.
"""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field

from threadbook.base.errors import ThreadbookError, Unreadable
from threadbook.base.rows import read_row
from threadbook.base.text import decode
from threadbook.book.contents import Book


@dataclass(frozen=True)
class _Head:
    source: str
    format: str


@dataclass(frozen=True)
class Original:
    file: str  # in the source
    sum: str
    raw: str  # in the source's folder under raw/


@dataclass(frozen=True)
class Made:
    """A piece, and the record that it became."""

    piece: str
    sum: str
    file: str
    raw: str
    record: str  # from the book's folder
    shared: bool = False  # it is one section of the record
    session: str = ""
    supersedes: list[str] = field(default_factory=list)  # records


@dataclass
class Receipt:
    folder: str  # of the originals, with a final slash
    label: str
    format: str
    text: str = ""
    originals: dict[str, Original] = field(default_factory=dict)
    made: dict[str, Made] = field(default_factory=dict)

    @property
    def path(self) -> str:
        return self.folder.removesuffix("/") + ".jsonl"

    def add(self, row: Original | Made) -> None:
        self.text = self.text or _line(asdict(_Head(self.label, self.format)))
        self.text += _line({name: value for name, value in asdict(row).items() if value})
        self._note(row)

    def _note(self, row: Original | Made) -> None:
        if isinstance(row, Made):
            self.made[row.piece] = row
        else:
            self.originals[row.file] = row


def read_receipts(book: Book, folder: str) -> Iterator[Receipt]:
    for path in book.files:
        if path.startswith(folder) and path.endswith(".jsonl") and "/" not in path[len(folder) :]:
            yield _read(book, path)


def _read(book: Book, path: str) -> Receipt:
    try:
        text = decode(book.snapshot.read(path)).rstrip("\n") + "\n"
        first, *rows = (json.loads(line) for line in text.split("\n") if line.strip())
        head = read_row(_Head, {name: first[name] for name in ("source", "format")})
        receipt = Receipt(path.removesuffix(".jsonl") + "/", head.source, head.format, text)
        for row in rows:
            receipt._note(read_row(Made, row) if "piece" in row else read_row(Original, row))
    except (Unreadable, ValueError, TypeError, KeyError, RecursionError):
        hint = "If it was edited, `threadbook check --fix` brings it back. Any other file belongs elsewhere."
        raise ThreadbookError(f"{path} is not the receipt of an import", hint) from None
    return receipt


def _line(row: dict[str, object]) -> str:
    return json.dumps(row) + "\n"
