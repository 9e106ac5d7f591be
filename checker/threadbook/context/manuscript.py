"""A kind's entries as a reader would have them: in order, each in its newest revision."""

import re
from typing import Any

from threadbook.book.complaints import suggest
from threadbook.book.links import Links
from threadbook.book.marks import head_lines
from threadbook.book.records import Record
from threadbook.context.pieces import safe
from threadbook.errors import ThreadbookError, Unreadable
from threadbook.git.place import Place
from threadbook.ledger.order import Order

_OBSIDIAN_COMMENT = re.compile(
    r"(?P<code>^```.*?^```|`[^`\n]+`)|^%%(?:(?!%%).)*+%% *\n+| ?%%.*?%%", re.DOTALL | re.MULTILINE
)


def manuscript(place: Place, kind_name: str) -> list[dict[str, Any]]:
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
    found = []
    for path in order.reading(kind):
        try:
            text = _for_readers(book.record(path), is_prose=is_prose)
        except Unreadable as error:
            raise ThreadbookError(f"{path}: {error.message}", error.hint) from None
        earlier = order.chains.ancestors(path)[1:]
        found.append(
            {"path": path, "title": safe(links.title(path)), "supersedes": earlier, "text": safe(text)}
        )
    return found


def _for_readers(record: Record, *, is_prose: bool) -> str:
    """Without front matter, comments, and the lines under the title that are there for the book's sake."""
    document = record.document
    hidden = head_lines(record, record.kind.vocabulary | {"date"} if is_prose else frozenset())
    hidden.update(line for block in document.comments for line in block)
    lines = [line for n, line in enumerate(document.lines, 1) if n >= document.body_line and n not in hidden]
    if (
        record.title
        and (record.title_line or 0) < document.body_line
        and not any(it.level == 1 for it in document.headings)
    ):
        lines[:0] = [f"# {record.title}", ""]
    text = _OBSIDIAN_COMMENT.sub(lambda found: found["code"] or "", "\n".join(lines))
    return re.sub(r"\A(.*)\n{3,}", r"\1\n\n", text.strip("\n"))
