"""The `rename` command: giving a person, a place or a thread a new name, so that old links still resolve."""

import json
import re
from collections.abc import Iterator

from threadbook.base import progress
from threadbook.base.errors import ThreadbookError
from threadbook.base.markdown.names import contains_phrase, key_of
from threadbook.base.markdown.splice import escape_markdown, one_line
from threadbook.base.wording import shell_join
from threadbook.book.contents import Book
from threadbook.book.kinds import fold
from threadbook.book.links import Links, stem
from threadbook.book.outline import field_items
from threadbook.book.snapshot import Overlay
from threadbook.commands.write import relink
from threadbook.commands.write.edits import RecordEdit
from threadbook.commands.write.guard import validate_text, write_checked
from threadbook.commands.write.naming import TakenPaths, slug_of
from threadbook.commands.write.new import MAX_TITLE_BYTES, WriteResult
from threadbook.commands.write.transaction import write_lock
from threadbook.git.workspace import Workspace
from threadbook.ledger.chains import Chains
from threadbook.ledger.lookup import find_record
from threadbook.ledger.people import People

_MAX_LINES_LISTED = 20  # for each file


@progress.step("Renaming")
def rename(workspace: Workspace, given: str, title: str) -> WriteResult:
    """Change a record's title and file name, keep the old ones as aliases, and update the links to it."""
    with write_lock(workspace):
        book = workspace.working_book()
        validate_text("the new name", title, MAX_TITLE_BYTES)
        title = one_line(title)
        links = Links(book)
        old = find_record(workspace, book, given)
        kind, old_title = book.kinds[old], links.title(old)
        if kind.category == "append-only":
            command = shell_join(["threadbook", "new", kind.name, "TITLE", "--supersedes", old])
            hint = f"Make a revision with the new title: `{command}`"
            raise ThreadbookError(f"{old} is append-only, so its title stays", hint)
        folder, _, name = old.rpartition("/")
        date_prefix = re.match(r"\d{4}-\d\d-\d\d-|", name)
        new = f"{folder}/{date_prefix[0] if date_prefix else ''}{slug_of(title)}.md".lstrip("/")
        new = old if fold(new) == fold(old) else new
        if book.config.kind_of(new) is not kind:
            raise ThreadbookError(
                f"a {kind.name} has a fixed file name", f"Change the title in {old} itself."
            )
        same_title = [
            path
            for path in links.titled(title)
            if path != old and book.kinds[path].lineage[-1] == kind.lineage[-1]
        ]
        if same_title or (new != old and fold(new) in TakenPaths(workspace, book.snapshot.paths())):
            message = f"{same_title[0] if same_title else new} has that name already"
            raise ThreadbookError(message, "Choose another name, or merge the two records by hand.")
        if title == old_title and new == old:
            return WriteResult(old, kind.name, notes=["It has that name already."])

        edit = RecordEdit(workspace, book, old)
        if edit.file != old:
            raise ThreadbookError(f"{old} is a symlink", f"Rename {edit.file}, which it links to.")
        relink.rewrite_links(edit, links, new, lambda _, target: new if target == old else None, {})
        edit.set_title(title)
        aliases = {key_of(alias) for alias in book.outline(old).aliases}
        names = {key_of(alias): alias for alias in (stem(old), old_title) if key_of(alias) not in aliases}
        if new == old:
            names.pop(key_of(title), None)
        _add_aliases(edit, list(names.values()))
        others = relink.follow_move(workspace, book, old, new, (old_title, title), aliased=True)
        files = {new: edit.splice.data, **others} | ({} if new == old else {old: None})
        write_checked(workspace, book, files, ("file", "size", "privacy"))
        notes = [] if key_of(old_title) == key_of(title) else [f"“{old_title}” stays as an alias."]
        notes += _old_name_notes(book.at(Overlay(book.snapshot, files)), new, old_title, title)
        return WriteResult(new, kind.name, list(others), notes, None if new == old else old)


def _old_name_notes(book: Book, path: str, old_title: str, title: str) -> Iterator[str]:
    """List the lines of prose that still have the old name or, for a person, a changed word of it."""
    if contains_phrase(key_of(title), key_of(old_title)):  # `Mira` still fits `Mira Osei`
        return
    names = [re.sub(r"(?i)^the ", "", old_title)]
    if book.kinds[path].is_a("person"):
        people = People(book)
        words = (word for word in old_title.split() if word[0].isupper() and word not in title.split())
        names += (word for word in words if people.named(word) == [path])
    choices = "|".join(
        r"\s+".join(map(re.escape, form.split())) for name in names for form in (name, name.upper())
    )
    pattern = re.compile(rf"(?<!\w)(?:{choices})(?!\w)")
    chains, found = Chains(Links(book)), []
    for other, kind in book.records.items():
        if kind.holds_prose and not chains.is_superseded(other) and (record := book.readable(other)):
            quoted = {number for number, line in enumerate(record.document.lines, 1) if line.startswith(">")}
            texts = {line.line: line.text for line in record.document.prose}
            texts |= {heading.line: heading.text for heading in record.document.headings}
            texts |= {number: record.document.lines[number - 1] for number in quoted}
            numbers = [number for number, text in sorted(texts.items()) if pattern.search(text)]
            if numbers:
                listed = ", ".join(map(str, numbers[:_MAX_LINES_LISTED]))
                more = len(numbers) - _MAX_LINES_LISTED
                found.append(f"  {other}:{listed}" + (f" and {more} more" if more > 0 else ""))
    if found:
        yield from ("The prose still has the old name, on these lines:", *found)


def _add_aliases(edit: RecordEdit, names: list[str]) -> None:
    """Add aliases where the record lists them, or else in front matter, where Obsidian reads them."""
    splice, field = edit.splice, edit.record.mention("aliases")
    body_line = edit.record.document.body_line

    def as_yaml(value: str | list[str]) -> str:
        return json.dumps(value, ensure_ascii=False)

    if not names:
        return
    if field is None and body_line == 1:  # there is no front matter
        splice.prepend("---", f"aliases: {as_yaml(names)}", "---")
    elif field is None:  # front matter, in TOML or YAML, without aliases
        lines = edit.record.document.front_lines
        if splice.line(lines.start - 1).strip() == "+++" and "=" in splice.line(lines.start):
            splice.insert(lines.start - 1, f"aliases = {as_yaml(names)}")
        else:
            first = next((line for line in map(splice.line, lines) if ":" in line), "")
            margin = first[: len(first) - len(first.lstrip(" -"))]
            splice.insert(lines.stop - 1, f"{margin}aliases: {as_yaml(names)}")
    elif field.line >= body_line:  # an `Aliases:` line in the text
        more = ", ".join(escape_markdown(re.sub("[,;，、]", " ", name)) for name in names)
        splice.change(field.line, lambda line: f"{line.rstrip()}{', ' if field.value else ' '}{more}")
    else:  # in front matter: a block list, a list in brackets, or a plain value
        lines = edit.lines_of_field(field.line)
        bullets = [found[0] for number in lines if (found := re.match(r"\s*- ", splice.line(number)))]
        if bullets:
            splice.insert(lines[-1], *(bullets[0] + as_yaml(name) for name in names))
        elif isinstance(field.value, list):
            opening = next(number for number in lines if "[" in splice.line(number))
            more = as_yaml(names)[1:-1] + (", " if field.value else "")
            splice.change(opening, lambda line: line.replace("[", "[" + more, 1))
        else:
            listed = field_items(edit.record, "aliases")
            comment = re.search(r"""\s+#[^"'\]]*$""", splice.line(lines[-1]))
            splice.delete(lines)
            every = [*listed, *names]
            splice.replace(field.line, f"{field.name}: {as_yaml(every)}{comment[0] if comment else ''}")
