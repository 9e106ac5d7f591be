"""One record as it may be shown: with its secrets masked."""

from threadbook.base.errors import ThreadbookError, Unreadable
from threadbook.base.markdown.document import parse
from threadbook.book.contents import Book
from threadbook.book.records import Record, read_record
from threadbook.scan.mask import replace_hits, secrets_to_mask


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
