"""Turning the text of an entry into the start of its successor."""

import json
import re

from threadbook.book.outline import outline_of
from threadbook.markdown.splice import as_inline_text, as_text
from threadbook.write.sections import RecordEdit

_FIELD = re.compile(r"\W*\w[\w ]{0,30}\W{0,3}:")


def name_predecessors(edit: RecordEdit, links: list[str]) -> None:
    """Put a `Supersedes:` line under the title."""
    record, splice = edit.record, edit.splice
    document = record.document
    title = next((it for it in document.headings if it.line == record.title_line), None)
    after = title.last_line if title else document.body_line - 1
    line = f"Supersedes: {', '.join(links)}"
    if title and not splice.line(after + 1).strip() and _FIELD.match(splice.line(after + 2)):
        splice.insert(after + 1, line)
    else:
        splice.insert(
            after, *([""] if title else []), line, *([""] if splice.line(after + 1).strip() else [])
        )


def forget_predecessors(edit: RecordEdit) -> None:
    """Take out the lines that name what the old entry superseded. The chain still leads there."""
    record = edit.record
    for section in record.sections:
        if section.key == "supersedes":
            edit.splice.delete(range(section.line, section.body.stop))
    for mention in record.fields.get("supersedes", []):
        edit.splice.delete(edit.lines_of_field(mention.line))
    for link in outline_of(record).supersedes:  # a list that is wrapped goes on over several lines
        edit.splice.delete(range(link.line, link.line + 1))


def set_title(edit: RecordEdit, title: str) -> None:
    record, splice = edit.record, edit.splice
    document = record.document
    if record.title_line is None:
        splice.insert(document.body_line - 1, f"# {as_inline_text(title)}", "")
        return
    if record.title_line < document.body_line:
        name = splice.line(record.title_line).partition(":")[0]
        splice.delete(edit.lines_of_field(record.title_line))
        splice.replace(record.title_line, f"{name}: {json.dumps(title, ensure_ascii=False)}")
    for heading in document.headings[:1]:
        if heading.line == record.title_line or heading.text == record.title:
            marks = re.match(r"\s*#+\s+", splice.line(heading.line))
            splice.delete(range(heading.line, heading.last_line))  # all but the underline
            splice.replace(heading.line, marks[0] + as_inline_text(title) if marks else as_text(title))
