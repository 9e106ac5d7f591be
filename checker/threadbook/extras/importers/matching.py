"""Telling which pieces an earlier import already brought, and what they were like then."""

from collections import defaultdict
from itertools import count

from threadbook.base.errors import ThreadbookError
from threadbook.book.contents import Book
from threadbook.commands.write.naming import slug_of
from threadbook.extras.importers.earlier_imports import Made, Receipt, read_receipts
from threadbook.extras.importers.formats import FORMATS
from threadbook.extras.importers.pieces import Piece
from threadbook.extras.importers.source import Source
from threadbook.extras.importers.states import split_state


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
