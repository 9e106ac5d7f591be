"""Adding the title, the fields and the empty sections that an editable record's kind requires."""

import re
from collections.abc import Iterable, Iterator

from threadbook.base.markdown.comments import comments_in
from threadbook.base.wording import abbreviated_list
from threadbook.book.contents import Book
from threadbook.book.snapshot import stem
from threadbook.checks.context import RuleContext
from threadbook.checks.engine import findings_of
from threadbook.checks.rules.schema import missing_parts
from threadbook.commands.write.edits import RecordEdit
from threadbook.commands.write.guard import book_with_files
from threadbook.git.workspace import Workspace


def complete_stubs(
    workspace: Workspace, book: Book, paths: Iterable[str]
) -> tuple[dict[str, bytes], list[str]]:
    """Return the completed files, and a note on each. Append-only records and waived findings are skipped."""
    editable = [
        path
        for path in paths
        if path in book.records
        and not book.config.protects(path)
        and (file := book.snapshot.stat(path))
        and file.mode == "file"
    ]
    findings = findings_of(RuleContext(book, only=editable), ["schema-invalid"])
    stubs = {finding.path for finding in findings if finding.severity == "error" or finding.about == "empty"}
    files: dict[str, bytes] = {}
    notes = []
    for path in (path for path in editable if path in stubs):
        edit = RecordEdit(workspace, book, path)
        added = _complete(edit, book)
        # What is added to a file that ends in an open code block or comment would be swallowed by it.
        result = book_with_files(book, edit.files).readable(path)
        if added and result and not missing_parts(result, book.schema(result.kind)).sections:
            files |= edit.files
            notes.append(f"Added to {path}: {abbreviated_list(added, 8)}.")
    return files, notes


def _complete(edit: RecordEdit, book: Book) -> list[str]:
    """Add what the record lacks, and return the names of those parts."""
    record = edit.record
    missing = missing_parts(record, book.schema(record.kind))
    skeleton = record.kind.settings.get("skeleton") or ""
    # The skeleton's lines that give a field a fixed value, such as `Status: active`.
    defaults = {
        record.kind.key(line[1]): line[0] for line in re.finditer(r"(?m)^(\w[\w ]*): [^$\n]+$", skeleton)
    }
    fields = [defaults[key] for key in missing.fields if key in defaults]
    needs_title = missing.title and record.title_line is None
    if not (needs_title or fields or missing.sections):
        return []

    if needs_title:
        edit.set_title(title_from_name(record.path))
    if fields:
        edit.add_under_title(*fields)
    in_skeleton = [record.kind.key(heading) for heading in re.findall(r"(?m)^#{2,6} +(.+)", skeleton)]
    sections = missing.sections | missing.expected
    keys = sorted(
        sections, key=lambda key: in_skeleton.index(key) if key in in_skeleton else len(in_skeleton)
    )
    for key in keys:
        edit.add_section(sections[key])
    return [
        *(["a title"] if needs_title else []),
        *(f"`{line}`" for line in fields),
        *(sections[key] for key in keys),
    ]


def title_from_name(path: str) -> str:
    """Return a title for a file: `Old Wick` for `old-wick.md`. A name with capitals is kept as it is."""
    name = stem(path)
    return " ".join(word.capitalize() for word in re.split("[-_ ]+", name)) if name.islower() else name


def unclosed_comments(book: Book, paths: Iterable[str]) -> Iterator[str]:
    """Name each comment that is never closed. It hides the sections below it, and any that are added."""
    for path in paths:
        text = book.text(path) if path in book.records and book.readable(path) else ""
        for comment in (comment for comment in comments_in(text) if not comment.closed):
            line = text.count("\n", 0, comment.start) + 1
            yield f"{path}:{line}: this comment is never closed, so nothing below it is read. Close it first."
