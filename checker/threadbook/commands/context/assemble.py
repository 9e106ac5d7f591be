"""The context of one session, from the options to the text."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from threadbook.base.errors import ThreadbookError, Unreadable
from threadbook.book.contents import Book
from threadbook.book.links import Links
from threadbook.book.records import Record
from threadbook.commands.context.budget import Size, constitution_lines, fit, heading, safe
from threadbook.commands.context.own_record import OwnRecord
from threadbook.commands.context.selection import Selection, bearing_on
from threadbook.commands.context.viewpoint import Viewpoint
from threadbook.git.workspace import Place
from threadbook.ledger.lookup import find_record
from threadbook.ledger.order import Order
from threadbook.ledger.story_cutoff import Until
from threadbook.scan.tokens import Tokenizer


@dataclass(frozen=True)
class Asked:
    budget: int | None = None
    max_bytes: int | None = None
    about: str | None = None
    at: str | None = None
    person: str | None = None
    until: str | None = None


def assemble(place: Place, book: Book, asked: Asked, *, account: bool = False) -> dict[str, Any]:
    """The text and, if asked, an account of it, as `--format json` prints them."""
    repository, links = place.repository, Links(book)
    tip = (repository.commit_id(asked.at) if asked.at else repository.head) if repository else None
    order = Order(links, place.objects, tip)
    source, constitution = _constitution(book, _as_written)
    if asked.person is None:
        pieces = Selection(links, order, asked.about).pieces()
    else:
        until = Until(links, order, _entry(place, order, asked.until)) if asked.until else None
        viewpoint = Viewpoint(links, order, find_record(place, book, asked.person, "person"), until)
        source, constitution = _constitution(book, viewpoint.constitution)
        bearing = bearing_on(links, order.chains, asked.about) if asked.about else {}
        pieces = [OwnRecord(viewpoint).piece(), *viewpoint.pieces(bearing)]

    tokenizer = Tokenizer(book.config.settings["tokenizer"])
    budget = asked.budget or book.config.budget
    fitted = fit(constitution, pieces, Size(budget, asked.max_bytes or 1 << 62), tokenizer.count)
    if not account:
        return {"text": fitted.text}
    first = (source, "Constitution", "whole", fitted.constitution_tokens, "always")
    rows = [
        (it.piece.path, it.piece.title, it.how, it.tokens, "; ".join(filter(None, (it.piece.why, it.cause))))
        for it in fitted.placed
    ]
    return {
        "text": fitted.text,
        "tokens": fitted.size.tokens,
        "bytes": fitted.size.bytes,
        "budget": budget,
        "tokenizer": tokenizer.name if tokenizer.exact else "estimate",
        "records": [
            {"path": safe(path), "title": safe(title), "loaded": how, "tokens": tokens, "why": safe(why)}
            for path, title, how, tokens, why in ([first] if constitution else []) + rows
        ],
    }


def _entry(place: Place, order: Order, name: str) -> str:
    try:
        return find_record(place, order.book, name, "entry", "draft")
    except ThreadbookError:
        if len(numbered := order.numbered(name, "entry")) != 1:
            raise
        return numbered[0]


def _constitution(book: Book, read: Callable[[Record], str]) -> tuple[str, str]:
    """Its path and its text. A session that starts without it would not know that it had."""
    found = {}
    for path in book.paths_of("rules"):
        try:
            record = book.record(path)
        except Unreadable as error:
            raise ThreadbookError(f"{path}: {error.message}", error.hint) from None
        if text := read(record):
            found[path] = heading(path) + safe(text.strip("\n")) + "\n\n"
    return ", ".join(found), "".join(found.values())


def _as_written(record: Record) -> str:
    return "\n".join(record.document.lines[number - 1] for number in sorted(constitution_lines(record)))
