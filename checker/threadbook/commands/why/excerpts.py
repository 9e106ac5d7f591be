"""Choosing the passages of a record that `why` quotes."""

from typing import NamedTuple

from threadbook.base.cache import digest, plain_tuples
from threadbook.base.errors import ThreadbookError
from threadbook.base.markdown.comments import without_comments
from threadbook.base.markdown.splice import one_line
from threadbook.book.contents import Book
from threadbook.book.records import Record
from threadbook.book.visibility import WHEN, directives_of
from threadbook.commands.why.mentions import Mention

_MAX_CHARACTERS = 400  # of one excerpt
_MAX_OF_ENTRY = 2
_MAX_OF_OTHER_RECORD = 5
_TABLE = "excerpts"
_MAX_CACHED = 2_000


class Excerpt(NamedTuple):
    line: int
    last_line: int
    text: str  # on one line


def excerpts_of(book: Book, path: str, mentions: list[Mention]) -> list[Excerpt]:
    """Return what to quote of a record for these mentions in it, from the cache if possible."""
    file, file_cache = book.snapshot.stat(path), book.file_cache
    key = digest(file, path, book.kinds[path].settings, mentions)
    if file_cache and (row := file_cache.table(_TABLE).get(key)) is not None:
        return [Excerpt(*fields) for fields in row]
    from threadbook.commands.context.show import masked_record  # slow to import

    has_no_secret = bool(book.cached_row(path))
    try:
        excerpts = _excerpts(book.record(path) if has_no_secret else masked_record(book, path), mentions)
    except ThreadbookError:  # `check` says why it cannot be read
        return []
    if file_cache and has_no_secret:
        if len(file_cache.table(_TABLE)) > _MAX_CACHED:
            file_cache.keep(_TABLE, set())
        file_cache.add(_TABLE, key, plain_tuples(excerpts))
    return excerpts


def _excerpts(record: Record, mentions: list[Mention]) -> list[Excerpt]:
    """Return an entry's summary section, and the paragraphs and list items that hold the mentions."""
    directives = [directive for directive in directives_of(record) if directive.key == WHEN]
    when_lines = {line for directive in directives for line in directive.lines}
    passages: list[tuple[range, str]] = []  # the lines of each, and the words in it that must not be cut
    for mention in mentions[:50]:
        sections = (one.section for one in directives if mention.line in one.lines and one.section)
        is_in_body = mention.line >= record.document.body_line and mention.line != record.title_line
        if section := next(sections, None):
            passages.append((section, ""))
        elif is_in_body and mention.line not in when_lines:
            passages.append((_block_at(record, mention.line), mention.written))
    summary = _summary_section(record) if record.kind.gives_guidance or not passages else None
    if summary or not passages or not mentions[0].line:
        passages.insert(0, (summary or _opening(record, when_lines), ""))
    excerpts: list[Excerpt] = []
    for lines, words in passages:
        kept = (record.text(range(number, number + 1)) for number in lines if number not in when_lines)
        text = one_line(without_comments("\n".join(kept))).removeprefix("- ").removeprefix("* ")
        overlapping = (one for one in excerpts if one.line < lines.stop and lines.start <= one.last_line)
        if text and not any(words in one.text for one in overlapping):
            excerpts.append(Excerpt(lines.start, lines[-1], _shortened(text, words)))
    return excerpts[: _MAX_OF_ENTRY if record.kind.category == "append-only" else _MAX_OF_OTHER_RECORD]


def _summary_section(record: Record) -> range | None:
    """Return the lines of the section that the domain names as the summary."""
    wanted = record.kind.key(record.kind.settings.get("summary") or "summary")
    for section in record.sections:
        if section.key == wanted and (section.lead or record.text(section.body)):
            return range(section.line if section.lead else section.body.start, section.body.stop)
    return None


def _opening(record: Record, when_lines: set[int]) -> range:
    """Return the lines from the first one that is neither a heading nor a field."""
    fields = {field.line for mentions in record.fields.values() for field in mentions} | when_lines
    first = next((line.line for line in record.document.prose if line.line not in fields), None)
    return range(first, len(record.document.lines) + 1) if first else range(0)


def _block_at(record: Record, number: int) -> range:
    """Return the lines of the innermost list item, the table row or the paragraph that a line is in."""
    document = record.document
    if items := [item for item in document.items if item.line <= number <= item.last_line]:
        return range(items[-1].line, items[-1].last_line + 1)
    edges = {heading.line for heading in document.headings} | {item.line for item in document.items}

    def continues(line: int) -> bool:
        text = document.lines[line - 1].strip() if document.body_line <= line <= len(document.lines) else ""
        return bool(text) and line not in edges and not (text.startswith("|") or document.is_literal(line))

    first = last = number
    if any(heading.line == number for heading in document.headings):  # the text under it is about the file
        following = (heading.line for heading in document.headings if heading.line > number)
        return range(number, next(following, len(document.lines) + 1))
    while continues(number) and continues(first - 1):
        first -= 1
    while continues(number) and continues(last + 1):
        last += 1
    return range(first, last + 1)


def _shortened(text: str, words: str) -> str:
    """Cut a long text at spaces, keeping the part that holds `words`."""
    if len(text) <= _MAX_CHARACTERS:
        return text
    if (position := text.find(words)) + len(words) > _MAX_CHARACTERS * 3 // 4:
        text = "…" + text[text.rfind(" ", 0, max(position - _MAX_CHARACTERS // 3, 0)) + 1 :]
    if len(text) <= _MAX_CHARACTERS:
        return text
    return text[:_MAX_CHARACTERS].rsplit(" ", 1)[0] + "…"
