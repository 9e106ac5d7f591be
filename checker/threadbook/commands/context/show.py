"""What `show` prints: one record, or a kind's entries as a manuscript."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from threadbook.base.errors import ThreadbookError, Unreadable
from threadbook.base.markdown.comments import comments_in, without_comments
from threadbook.base.markdown.document import closed, parse, parse_body
from threadbook.base.markdown.links import footnotes_cited, with_own_labels, without_footnotes
from threadbook.base.wording import suggest
from threadbook.book.contents import Book
from threadbook.book.links import Links
from threadbook.book.records import Record, read_record
from threadbook.book.visibility import head_lines
from threadbook.commands.context.budget import safe
from threadbook.git.workspace import Place
from threadbook.ledger.order import Order
from threadbook.scan.mask import replace_hits, secrets_to_mask


def manuscript(
    place: Place, kind_name: str, warn: Callable[[str], None] = lambda message: None
) -> list[dict[str, Any]]:
    """`warn` is told of what is left out that its author may miss."""
    book = place.working_book()
    kinds = {name.lower(): name for name, kind in book.config.kinds.items() if kind.holds_record(".md")}
    kind = kinds.get(kind_name.lower()) or kinds.get(kind_name.lower().removesuffix("s"))
    if kind is None:
        raise ThreadbookError(f"this book has no kind `{kind_name}`", suggest(kind_name, kinds))
    links = Links(book)
    order = Order(links, place.objects, place.repository.head if place.repository else None)
    if circle := next((it for it in order.chains.circles() if set(it) & set(book.paths_of(kind))), None):
        message = f"{' and '.join(circle)} supersede one another, so none of them stands"
        raise ThreadbookError(message, "`threadbook explain entry-supersedes` says how to mend it.")
    is_prose = any(it.settings.get("publish") == kind != "entry" for it in book.config.kinds.values())
    forces = {path: order.chains.force(path) for path in book.paths_of(kind)}
    if left_out := [
        f"{path} ({force})" for path, force in forces.items() if force not in ("in force", "superseded")
    ]:
        warn(f"Left out, since they are not in force: {', '.join(left_out)}")
    paths, texts = order.reading(kind), []
    for path in paths:
        try:
            texts.append(_for_readers(_without_notes(book, path, warn), is_prose=is_prose))
        except Unreadable as error:
            raise ThreadbookError(f"{path}: {error.message}", error.hint) from None
    return [
        {
            "path": path,
            "title": safe(without_comments(links.title(path)).strip()),
            "supersedes": order.chains.ancestors(path)[1:],
            "text": safe(text),
        }
        for path, text in zip(paths, with_own_labels(texts), strict=True)
    ]


def _without_notes(book: Book, path: str, warn: Callable[[str], None]) -> Record:
    """The record without its comments, and without the footnotes that only a comment refers to."""
    record = book.record(path)
    first = record.document.body_line
    body = "\n".join(record.document.lines[first - 1 :])
    if not (comments := comments_in(body)):
        return record
    if not comments[-1].closed:
        line = first + body.count("\n", 0, comments[-1].start)
        warn(f"{path}:{line}: this comment is never closed, so the rest of the file is left out.")
    text = without_comments(body)
    text = without_footnotes(text, footnotes_cited(body) - footnotes_cited(text))
    front = "".join(f"{line}\n" for line in record.document.lines[: first - 1])
    document = replace(parse_body(front + text, len(front)), front=record.document.front)
    return read_record(path, record.kind, document, book.schema(record.kind).vocabulary)


def _for_readers(record: Record, *, is_prose: bool) -> str:
    """Without front matter, and the lines under the title that are there for the book's sake."""
    document = record.document
    hidden = head_lines(record, record.kind.vocabulary | {"date"} if is_prose else frozenset())
    lines = [line for n, line in enumerate(document.lines, 1) if n >= document.body_line and n not in hidden]
    if (
        record.title
        and (record.title_line or 0) < document.body_line
        and not any(it.level == 1 for it in document.headings)
    ):
        lines[:0] = [f"# {without_comments(record.title).strip()}", ""]
    return closed(re.sub(r"\A(.*(?:\n[=-]+ *)?)\n{3,}", r"\1\n\n", "\n".join(lines).strip("\n")))


def masked_record(book: Book, path: str) -> Record:
    kind = book.kinds.get(path)
    if kind is None or not kind.holds_record(path):
        hint = "Records are the Markdown files of a kind, outside raw/, that git does not ignore."
        raise ThreadbookError(f"{path} is not a record of this book", hint)
    try:
        record, data = book.record(path), book.text(path).encode()
        if hits := secrets_to_mask(data):
            # Round brackets, since front matter would read square ones as a list.
            masked = replace_hits(data, hits, lambda hit: b"(%s)" % hit.kind.encode())
            return read_record(
                path, kind, parse(masked.decode("utf-8", "replace")), book.schema(kind).vocabulary
            )
        return record
    except Unreadable as error:
        raise ThreadbookError(error.about(path), error.hint) from None
