"""What earlier imports of a source brought, and carrying its later changes over.

It lies beside the originals as JSON Lines and only grows. Later rows overrule earlier ones.
"""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from difflib import SequenceMatcher
from itertools import count

from threadbook.base.errors import ThreadbookError, Unreadable
from threadbook.base.markdown.names import key_of
from threadbook.base.markdown.splice import as_text
from threadbook.base.rows import read_row
from threadbook.base.text import decode, to_bytes, to_text
from threadbook.book.contents import Book
from threadbook.commands.write.session import slug_of
from threadbook.extras.importers.formats import FORMATS
from threadbook.extras.importers.pieces import Piece, split_state
from threadbook.extras.importers.render import body_of, front_of, paragraphs, status_of
from threadbook.extras.importers.source import Source
from threadbook.git.merge import merge_text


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


def match(pieces: list[Piece], receipt: Receipt) -> dict[Piece, tuple[str, Made | None]]:
    """Each piece's id and its earlier row. The same text decides first, since ids may repeat and shift."""
    by_sum, by_key = defaultdict(list), defaultdict(list)
    for row in receipt.made.values():
        by_sum[row.sum].append(row)
    rows = {piece: by_sum[piece.sum].pop(0) for piece in pieces if by_sum[piece.sum]}
    claimed = {row.piece for row in rows.values()}
    for row in receipt.made.values():
        if row.piece not in claimed:
            by_key[row.piece.partition("-")[0]].append(row)
    rows |= {it: by_key[it.key].pop(0) for it in pieces if it not in rows and by_key[it.key]}

    matched: dict[Piece, tuple[str, Made | None]] = {}
    taken = set(receipt.made)
    for piece in pieces:
        if piece in rows:
            matched[piece] = rows[piece].piece, rows[piece]
        else:
            ids = (f"{piece.key}-{n}" if n > 1 else piece.key for n in count(1))
            taken.add(free := next(it for it in ids if it not in taken))
            matched[piece] = free, None
    return matched


class Earlier:
    """The pieces as they were, read again from the originals in raw/."""

    def __init__(self, book: Book, receipt: Receipt, source: Source) -> None:
        self.book = book
        self.receipt = receipt
        self.source = source
        self._by_raw: dict[str, dict[str, Piece]] = {}

    def piece(self, row: Made) -> Piece | None:
        """None if that original has been redacted or removed."""
        raw = self.receipt.folder + row.raw
        if raw not in self._by_raw and self.book.snapshot.stat(raw):
            then = Source(
                self.source.label, {row.file: self.book.snapshot.read(raw)}, {}, self.source.day_first
            )
            pieces = FORMATS[self.receipt.format].read(then).pieces
            parts = [part for piece in pieces if piece.role == "state" for part in split_state(piece)]
            self._by_raw[raw] = {piece.sum: piece for piece in (*pieces, *parts)}
        return self._by_raw.get(raw, {}).get(row.sum)


def find_receipt(book: Book, label: str, form: str, pieces: list[Piece], name: str | None) -> Receipt:
    """That of the same source, known by its label or, after a move, by its text. Otherwise a new one."""
    raw = book.config.kinds.get("raw")
    if raw is None or not raw.globs[0].wild:
        raise ThreadbookError("this book has no folder for originals", "Give it back the kind `raw`.")
    folder = f"{book.config.folder}{raw.patterns[0].partition('*')[0].rstrip('/')}/imports/"
    receipts = list(read_receipts(book, folder))
    sums = {piece.sum for piece in pieces}
    telling = {piece.sum for piece in pieces if piece.day or piece.role in ("person", "log")}

    def has_moved(receipt: Receipt) -> bool:
        """Two projects may well share a tool's stock files, so those prove nothing."""
        known = {row.sum for row in receipt.made.values()}
        return bool(sums) and (sums <= known or 2 * len(known & telling) > min(len(known), len(telling)))

    if name:
        fitting = [it for it in receipts if it.folder == f"{folder}{slug_of(name)}/"]
    else:
        fitting = [it for it in receipts if it.label == label] or list(filter(has_moved, receipts))
    if same := next((it for it in fitting if it.format == form), None):
        return same
    if fitting:
        hint = f"Go on with `--from {fitting[0].format}`, or import it anew with another `--name`."
        raise ThreadbookError(f"{label} was imported as `{fitting[0].format}` before, not `{form}`", hint)
    base = folder + slug_of(name or label.replace("/", " "))
    paths = (f"{base}-{n}/" if n > 1 else f"{base}/" for n in count(1))
    return Receipt(next(it for it in paths if all(it != other.folder for other in receipts)), label, form)


def merge(base: str, theirs: str, ours: str) -> str:
    """Apply the change from `base` to `theirs` to `ours`. Lines that `ours` edited or added always stay."""
    our_data, base_data, their_data = (to_bytes(text.rstrip("\n")) for text in (ours, base, theirs))
    return to_text(merge_text(our_data, base_data, their_data, "both").text) or "\n"


def addendum(old: Piece | None, new: Piece) -> str | None:
    """The new text, if the piece only grew at its end or changed its status. Otherwise None."""
    if old is None or old.title != new.title:
        return None
    before, after = _settled(old), _settled(new)
    if after[: len(before)] != before:
        return None
    status = status_of(new)
    repeats = (key_of(status), key_of(f"status {status}"))
    added = [line for line in added_lines(old, new) if not key_of(line) or key_of(line) not in repeats]
    return paragraphs(
        "\n".join(added), f"Status: {as_text(status)}" if status != status_of(old) and status else ""
    )


def added_lines(old: Piece | None, new: Piece) -> list[str]:
    """Return the lines that the new version of a piece adds or changes."""
    before, after = _lines(old) if old else [], _lines(new)
    # As junk, a blank line extends a match but does not start one.
    matcher = SequenceMatcher(lambda line: not line.strip(), before, after, autojunk=False)
    changes = [after[start:stop] for tag, _, _, start, stop in matcher.get_opcodes() if tag != "equal"]
    return [line for lines in changes for line in lines]


def _lines(piece: Piece) -> list[str]:
    return [*front_of(piece)[1:-1], *body_of(piece, 3).split("\n")]


def _settled(piece: Piece) -> list[str]:
    """Its lines other than those of its status."""
    page = piece.page
    kept = sorted(piece.part.lines.difference(piece.status_lines))
    return [page.lines[n - 1].rstrip() for n in kept if not page.is_blank(n)]
