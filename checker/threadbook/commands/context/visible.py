"""A record as its reader sees it, and what its author has put out of sight."""

import re
from collections.abc import Iterator

from threadbook.base.markdown.comments import without_comments
from threadbook.base.markdown.document import parse_body
from threadbook.base.markdown.names import key_of
from threadbook.book.contents import Book
from threadbook.book.fact_lists import facts_in, shown_words
from threadbook.book.facts import (
    DOESNT_KNOW,
    Fact,
    is_placeholder,
    read_fact,
)
from threadbook.book.records import Record, read_record
from threadbook.book.restrictions import restrictions_of
from threadbook.book.visibility import marks_of, recorded_edits

_EDIT_NOTE = re.compile(r"(?:Under “.*|At the top), (?:lines? \d|this was put in)")
_QUOTED_EDIT = re.compile(r"Line \d+ was changed to:|This was put in before line \d+:")
_COMMENT_SIGN = re.compile("<!--|-->|%%")


def corrections(record: Record) -> set[int]:
    """What `check --fix` wrote in an addendum. It may quote a section that is kept from them."""
    if record.kind.category != "append-only":
        return set()
    lines, found = record.document.lines, recorded_edits(record)
    has_hidden_parts = any(one.stop for one in restrictions_of(record, marks_of(record)))
    for section in record.sections:
        for number in section.body if key_of(section.heading).startswith("addendum") else ():
            if _EDIT_NOTE.match(lines[number - 1]):
                found.add(number)  # it names the section
            elif has_hidden_parts and _QUOTED_EDIT.match(lines[number - 1]):
                found.update(range(number, section.body.stop))
    return found


def captions(record: Record, fact: Fact) -> str:
    """The subheadings, the line and the items that it stands under."""
    document = record.document
    sections = [section for section in record.sections if fact.line in section.body]
    start = max((section.line for section in sections), default=fact.line)
    lines = [line.text for line in document.prose if start < line.line < fact.line and not line.listed]
    is_item = any(item.line == fact.line for item in document.items)
    parents = (item.text for item in document.items if item.line < fact.line <= item.last_line)
    above = (line for line in reversed(document.lines[start : fact.line - 1]))
    is_quoted = document.lines[fact.line - 1].lstrip().startswith(">")
    title = next((line for line in above if "[!" in line), "") if is_quoted else ""
    return " ".join(
        (*(section.heading for section in sections), *(lines[-1:] if is_item else ()), *parents, title)
    )


def said_not_to_know(record: Record, book: Book) -> Iterator[Fact]:
    """Also what is no fact for the rules: lines beside the list under Doesn't Know, and those in comments."""
    revealed = _reread(book, record, _COMMENT_SIGN.sub("", _body(record)))
    for version in (record, revealed):
        yield from facts_in(version, DOESNT_KNOW)
    for section in (section for section in revealed.sections if section.key == DOESNT_KNOW):
        listed = {
            number for item in revealed.items(DOESNT_KNOW) for number in range(item.line, item.last_line + 1)
        }
        for number in set(section.body) - listed:
            fact = read_fact(shown_words(revealed.document.lines[number - 1].lstrip("> #")))
            if len(fact.text.split()) > 2 and not (fact.text.endswith(":") or is_placeholder(fact.text)):
                yield fact


def visible(book: Book, path: str) -> Record | None:
    """The record without its comments, which may span items and headings. Every line keeps its number."""
    record = book.readable(path)
    if record is None or not _COMMENT_SIGN.search(book.text(path)):
        return record
    return _reread(book, record, without_comments(_body(record), keep_lines=True))


def _body(record: Record) -> str:
    return "\n".join(record.document.lines[record.document.body_line - 1 :])


def _reread(book: Book, record: Record, body: str) -> Record:
    """The record with another body."""
    head = "".join(f"{line}\n" for line in record.document.lines[: record.document.body_line - 1])
    document = parse_body(head + body, len(head))
    document.front = record.document.front
    return read_record(record.path, record.kind, document, book.schema(record.kind).vocabulary)
