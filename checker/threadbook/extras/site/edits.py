"""How today's people and threads were edited, commit by commit, under whatever names they had."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from threadbook.base.errors import Unreadable
from threadbook.base.markdown.document import parse, parse_body
from threadbook.base.markdown.names import key_of
from threadbook.book.contents import Book
from threadbook.book.links import stem
from threadbook.book.outline import outline_of
from threadbook.book.records import Record, read_record
from threadbook.book.snapshot import Change, File
from threadbook.extras.site.history import Stops
from threadbook.extras.site.masking import masked_text

_ITEM_START = re.compile(r"\n(?=[-*+] |\d+[.)] |#)")
_PLAIN_ITEM = re.compile(r"(?:[-*+]|\d+[.)]) .*\n*")


class Edit(NamedTuple):
    """`old` and `new` lack the list items that both have, which makes a long history quick to read."""

    path: str  # today's
    stops: range
    old: Record | None  # None for a new file
    new: Record
    merges: bool


def edits_of(stops: Stops, kind: str) -> Iterator[Edit]:
    """Oldest first. Without git, each record is one edit that may lie in any session."""
    book = stops.book
    if stops.timeline is None:
        for path in book.paths_of(kind):
            if record := book.readable(path):
                yield Edit(path, range(stops.last + 1), None, record, False)
        return
    for path, among, (old, new), merges in reversed(list(_changes(stops, kind))):
        before, after = _without_shared(_text(stops, old), _text(stops, new))
        yield Edit(path, among, _read(book, path, before) if old else None, _read(book, path, after), merges)


def _changes(stops: Stops, kind: str) -> Iterator[tuple[str, range, Change, bool]]:
    """Newest first, so that each name can be traced back from today."""
    book = stops.book
    today = {path: path for path in book.paths_of(kind)}
    aliases = {key_of(name): path for path in today for name in book.outline(path).aliases}
    for step, among in reversed(stops.placed):
        for changes in step.changes:
            ours = {
                path: change
                for path, change in changes.items()
                if (its := step.config.kind_of(path)) and its.is_a(kind) and its.holds_record(path)
            }
            moved = _moves(stops, ours, today)
            for path, (old, new) in ours.items():
                if new and (now := today.get(path) or aliases.get(key_of(stem(path)))):
                    was = ours[moved[path]].old if path in moved else old
                    if was or len(step.parents) < 2:  # what a merge adds, its branch has added before
                        yield now, among, Change(was, new), len(step.parents) > 1
            today |= {earlier: today[later] for later, earlier in moved.items()}


def _moves(stops: Stops, changes: Mapping[str, Change], today: Mapping[str, str]) -> dict[str, str]:
    """For each new file, the deleted one that it shares a name with, or else most of its list items."""
    gone = [path for path, change in changes.items() if change.new is None]
    come = [path for path, change in changes.items() if change.old is None and path in today]
    if not (gone and come):
        return {}

    def marks(path: str, model: str) -> tuple[set[str], set[str]]:
        record = _read(stops.book, model, _text(stops, changes[path].old or changes[path].new))
        outline = outline_of(record)
        names = {key_of(it) for it in (stem(path), outline.title, *outline.aliases)} - {""}
        return names, {item.text for item in record.document.items}

    earlier, moved = {path: marks(path, today[come[0]]) for path in gone}, {}
    later = {path: marks(path, today[path]) for path in come}
    for by_name in (True, False):
        for path, (names, items) in later.items():
            for old, (old_names, old_items) in earlier.items() if path not in moved else ():
                if names & old_names if by_name else 2 * len(items & old_items) > len(old_items):
                    moved[path] = old
                    del earlier[old]
                    break
    return moved


def _text(stops: Stops, file: File | None) -> str:
    return stops.text(file).decode(errors="replace")


def _read(book: Book, path: str, text: str) -> Record:
    kind, text = book.kinds[path], masked_text(text)
    try:
        document = parse(text)
    except Unreadable:  # the lists below a broken front matter still count
        document = parse_body(text)
    return read_record(path, kind, document, book.schema(kind).vocabulary)


def _without_shared(old: str, new: str) -> tuple[str, str]:
    one, other = _pieces(old), _pieces(new)
    shared = {piece for piece in set(one) & set(other) if piece[0] is not None}
    before, after = ("\n".join(it[1] for it in pieces if it not in shared) for pieces in (one, other))
    return before, after


def _pieces(text: str) -> list[tuple[str | None, str]]:
    """Each one-line item with the text that heads its list, and all other text with None."""
    pieces: list[tuple[str | None, str]] = []
    heading = ""
    for piece in _ITEM_START.split(text):
        if _PLAIN_ITEM.fullmatch(piece):
            pieces.append((heading, piece))
        else:
            pieces.append((None, piece))
            heading = piece
    return pieces
