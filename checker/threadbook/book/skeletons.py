"""Recognising an entry that `new` made and that nobody has written in yet."""

import re

from threadbook.base.markdown.names import key_of
from threadbook.book.links import Links
from threadbook.book.records import Record
from threadbook.book.versions import is_earlier_version, linked_versions

# `new` sets these fields, or an editor adds them, so they are no sign of writing.
_FILLED_FOR_YOU = (
    "title",
    "date",
    "status",
    "supersedes",
    "aliases",
    "tags",
    "created",
    "modified",
    "updated",
)
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\$\{?date\}?")
_LINK_FOLDER = re.compile(r"\]\([^():\s]*/")  # it changes when the text is copied to another folder
_NAME = re.compile(r"\$\{?(?:title|slug)\}?")


def is_unfilled(links: Links, path: str) -> bool:
    """Whether this entry has no words but its skeleton's, or is an unedited copy of what it supersedes."""
    book = links.book
    kind = book.kinds.get(path)
    if kind is None or kind.category != "append-only" or kind.is_a("log") or not kind.holds_record(path):
        return False
    record = book.readable(path)
    if record is None or is_earlier_version(book.config, path) or linked_versions(book, path):
        return False
    predecessors = [links.resolve(path, link) for link in book.outline(path).supersedes]
    originals = [book.readable(other) for other in predecessors if other and other in book.records]
    if not originals:
        return _has_only_skeleton(links, record)
    # An entry that only says `Status: deprecated` of its predecessor is complete.
    if _status(record) != _skeleton_status(record) and _skeleton_status(record):
        return False
    own_lines = _lines(record)
    return _has_only_skeleton(links, record) or any(old and _lines(old) == own_lines for old in originals)


def _has_only_skeleton(links: Links, record: Record) -> bool:
    """A published draft still has the skeleton of the draft."""
    kinds = links.book.config.kinds.values()
    drafts = [kind for kind in kinds if kind.settings.get("publish") == record.kind.name]
    skeleton = "\n".join(kind.settings.get("skeleton") or "" for kind in (record.kind, *drafts))
    named = _NAME.sub(lambda _: record.title or "", skeleton)
    given = {"", *(key_of(_DATE.sub("", line)) for line in named.split("\n"))}
    return all(key_of(_DATE.sub("", line)) in given for line in _lines(record))


def _lines(record: Record) -> list[str]:
    """The lines that are not blank, less the title and the fields that `new` sets."""
    document = record.document
    skipped = {record.title_line}
    skipped.update(heading.line for heading in document.headings[:1] if heading.text == record.title)
    first_section = min((section.line for section in record.sections), default=len(document.lines) + 1)
    for key in _FILLED_FOR_YOU:
        skipped.update(field.line for field in record.fields.get(key, [])[:1] if field.line < first_section)
    skipped.update(field.line for field in record.fields.get("status", []))
    numbered = enumerate(document.lines, 1)
    return [
        _LINK_FOLDER.sub("](", line.strip())
        for number, line in numbered
        if line.strip() and number not in skipped
    ]


def _status(record: Record) -> str:
    mention = record.mention("status")
    return key_of(str(mention.value)) if mention else ""


def _skeleton_status(record: Record) -> str:
    line = re.search(r"(?m)^Status: *(.+)", record.kind.settings.get("skeleton") or "")
    return key_of(line[1]) if line else ""
