"""The `context` command: from its options to the text that a session is given."""

import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from threadbook.base import progress
from threadbook.base.errors import ThreadbookError, Unreadable
from threadbook.book.contents import Book
from threadbook.book.links import Links
from threadbook.book.records import Record
from threadbook.book.token_counts import cached_count
from threadbook.commands.context.budget import (
    Listing,
    OlderRecords,
    Piece,
    Placed,
    Size,
    constitution_lines,
    file_heading,
    fit,
    sanitize,
)
from threadbook.commands.context.manual import has_hooks
from threadbook.commands.context.marks import ReferenceMarker
from threadbook.commands.context.selection import Selection, relevant_records
from threadbook.git.workspace import Workspace
from threadbook.ledger.order import Order
from threadbook.scan.tokens import Tokenizer

if TYPE_CHECKING:
    from threadbook.commands.context.viewpoint import Viewpoint


class ContextOptions(NamedTuple):
    """The options of `threadbook context`."""

    budget: int | None = None
    max_bytes: int | None = None
    about: str | None = None
    at: str | None = None
    person: str | None = None
    until: str | None = None
    is_for_hook: bool = False


@progress.step("Reading the book")
def assemble_context(
    workspace: Workspace, book: Book, options: ContextOptions, *, with_details: bool = False
) -> dict[str, Any]:
    """Return the context's `text` and, `with_details`, the rest of what `--format json` prints."""
    repository, links = workspace.repository, Links(book)
    tip = (repository.commit_id(options.at) if options.at else repository.head) if repository else None
    # What a person knew, or what came before an entry, must not rest on a guess at the order.
    order = Order(links, workspace.objects, tip, needs_history=bool(options.person or options.until))
    if options.person is None:
        redraft = None
        if options.until:
            from threadbook.commands.context.redraft import Redraft
            from threadbook.ledger.story_cutoff import StoryCutoff, find_entry

            redraft = Redraft(StoryCutoff(links, order, find_entry(workspace, order, options.until)))
            book, order = redraft.book, Order(Links(redraft.book), workspace.objects, tip)
        marker = ReferenceMarker(book, workspace.objects)
        source, constitution = _constitution(
            book, lambda record: marker.mark(record.path, _as_written(record))
        )
        is_manual_short = options.is_for_hook or has_hooks(book)
        pieces = Selection(
            workspace,
            order,
            marker,
            options.about,
            is_past=bool(options.at),
            is_manual_short=is_manual_short,
            is_for_hook=options.is_for_hook,
        ).pieces()
        pieces = redraft.with_chapters(pieces) if redraft else pieces
    else:
        viewpoint, pieces = person_pieces(workspace, order, options.person, options.until, options.about)
        source, constitution = _constitution(book, viewpoint.constitution)

    tokenizer = Tokenizer(book.config.settings["tokenizer"])
    count_tokens = partial(cached_count, tokenizer, book.file_cache)
    budget = options.budget or book.config.budget
    fitted = fit(constitution, pieces, Size(budget, options.max_bytes or sys.maxsize), count_tokens)
    if not with_details:
        return {"text": fitted.text}
    constitution_row = (source, "Constitution", "whole", fitted.constitution_tokens, "always")
    rows = [constitution_row] if constitution else []
    rows += _rows(fitted.placed, links, count_tokens)
    return {
        "text": fitted.text,
        "tokens": fitted.size.tokens,
        "bytes": fitted.size.bytes,
        "budget": budget,
        "tokenizer": tokenizer.name if tokenizer.exact else "estimate",
        "records": [
            {
                "path": sanitize(path),
                "title": sanitize(title),
                "loaded": loaded,
                "tokens": tokens,
                "why": sanitize(reason),
            }
            for path, title, loaded, tokens, reason in rows
        ],
    }


def _rows(
    placed: list[Placed], links: Links, count_tokens: Callable[[str], int]
) -> Iterator[tuple[str, str, str, int, str]]:
    """Yield each record's path and title, how it was loaded, its tokens, and why."""
    in_full = {item.piece.path for item in placed if item.text and not isinstance(item.piece, Listing)}
    for item in placed:
        piece = item.piece
        if isinstance(piece, OlderRecords):
            yield from ((path, links.title(path), "counted", 0, piece.reason) for path in piece.paths)
            continue
        if not isinstance(piece, Listing):
            if item.text or not piece.is_in_list:
                reason = "; ".join(filter(None, (piece.reason, item.cause)))
                yield piece.path, piece.title, item.loaded, item.tokens, reason
            continue
        totals = Counter(line.path for line in piece.lines)
        shown = Counter(line.path for line in piece.lines[: item.shown])
        tokens_per_line = count_tokens(item.text) / max(item.shown, 1)
        for path, reason in {line.path: line.reason for line in piece.lines}.items():
            is_whole = shown[path] == totals[path]
            loaded = "listed" if piece.names_records else "whole" if is_whole else "cut"
            if path not in in_full:
                why = reason if is_whole else f"{reason}; no room"
                tokens = round(tokens_per_line * shown[path])
                yield path, links.title(path), loaded if shown[path] else "counted", tokens, why


def person_pieces(
    workspace: Workspace, order: Order, person: str, until: str | None, about: str | None = None
) -> tuple["Viewpoint", list[Piece]]:
    """Return a person's viewpoint and all that they may see, with their own record first."""
    # These are slow to import, and the context of a whole book needs none of them.
    from threadbook.commands.context.own_record import OwnRecord
    from threadbook.commands.context.viewpoint import Viewpoint
    from threadbook.ledger.lookup import find_record
    from threadbook.ledger.story_cutoff import StoryCutoff, find_entry

    links = order.chains.links
    cutoff = StoryCutoff(links, order, find_entry(workspace, order, until)) if until else None
    viewpoint = Viewpoint(links, order, find_record(workspace, order.book, person, "person"), cutoff)
    relevant = relevant_records(links, order.chains, about) if about else {}
    return viewpoint, [OwnRecord(viewpoint).piece(), *viewpoint.pieces(relevant)]


def _constitution(book: Book, read: Callable[[Record], str]) -> tuple[str, str]:
    """Return the constitution's path and its text.

    An unreadable file is an error, because a session would not notice that its constitution is missing.
    """
    found = {}
    for path in book.paths_of("rules"):
        try:
            record = book.record(path)
        except Unreadable as error:
            raise ThreadbookError(f"{path}: {error.message}", error.hint) from None
        if text := read(record):
            found[path] = file_heading(path) + sanitize(text.strip("\n")) + "\n\n"
    return ", ".join(found), "".join(found.values())


def _as_written(record: Record) -> str:
    """Return the constitution of a record, without the comments that have lines of their own."""
    comments = {line for block in record.document.comments for line in block}
    lines = (record.document.lines[number - 1] for number in sorted(constitution_lines(record) - comments))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines))
