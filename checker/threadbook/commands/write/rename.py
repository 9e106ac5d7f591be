"""Giving a person, a place or a thread a new name, so that every old link still resolves."""

import json
import re

from threadbook.base.errors import ThreadbookError
from threadbook.base.markdown.names import key_of
from threadbook.base.markdown.splice import as_text, one_line
from threadbook.book.kinds import fold
from threadbook.book.links import Links, stem
from threadbook.book.outline import words_of
from threadbook.commands.write import relink, revision
from threadbook.commands.write.edits import RecordEdit
from threadbook.commands.write.guard import accept_words, write_checked
from threadbook.commands.write.new import MAX_TITLE_BYTES, Written
from threadbook.commands.write.session import Taken, slug_of
from threadbook.commands.write.transaction import exclusive
from threadbook.git.workspace import Place
from threadbook.ledger.lookup import find_record


def rename(place: Place, given: str, title: str) -> Written:
    accept_words("the new name", title, MAX_TITLE_BYTES)
    title = one_line(title)
    with exclusive(place):
        book = place.working_book()
        links = Links(book)
        old = find_record(place, book, given)
        kind, was = book.kinds[old], links.title(old)
        if kind.category == "append-only":
            hint = (
                f"Make a revision with the new title: `threadbook new {kind.name} TITLE --supersedes {old}`"
            )
            raise ThreadbookError(f"{old} is append-only, so its title stays", hint)
        folder, _, name = old.rpartition("/")
        dated = re.match(r"\d{4}-\d\d-\d\d-|", name)
        new = f"{folder}/{dated[0] if dated else ''}{slug_of(title)}.md".lstrip("/")
        new = old if fold(new) == fold(old) else new
        if book.config.kind_of(new) is not kind:
            raise ThreadbookError(
                f"a {kind.name} has a fixed file name", f"Change the title in {old} itself."
            )
        namesakes = [
            it for it in links.titled(title) if it != old and book.kinds[it].lineage[-1] == kind.lineage[-1]
        ]
        if namesakes or (new != old and fold(new) in Taken(place, book.snapshot.paths())):
            message = f"{namesakes[0] if namesakes else new} has that name already"
            raise ThreadbookError(message, "Choose another name, or merge the two records by hand.")
        if title == was and new == old:
            return Written(old, kind.name, notes=["It has that name already."])

        edit = RecordEdit(place, book, old)
        if edit.file != old:
            raise ThreadbookError(f"{old} is a symlink", f"Rename {edit.file}, which it links to.")
        relink.retarget(edit, links, new, lambda _, target: new if target == old else None, {})
        revision.set_title(edit, title)
        known = {key_of(it) for it in book.outline(old).aliases}
        names = {key_of(it): it for it in (stem(old), was) if key_of(it) not in known}
        if new == old:
            names.pop(key_of(title), None)
        _add_aliases(edit, list(names.values()))
        others = relink.follow_move(place, book, old, new, (was, title), aliased=True)
        files = {new: edit.splice.data, **others} | ({} if new == old else {old: None})
        write_checked(place, book, files, ("file", "size", "privacy"))
        notes = [] if key_of(was) == key_of(title) else [f"“{was}” stays as an alias."]
        return Written(new, kind.name, list(others), notes, None if new == old else old)


def _add_aliases(edit: RecordEdit, names: list[str]) -> None:
    """In front matter, where Obsidian reads them, unless the record lists them elsewhere."""
    splice, mention = edit.splice, edit.record.mention("aliases")
    body_line = edit.record.document.body_line

    def as_yaml(value: str | list[str]) -> str:
        return json.dumps(value, ensure_ascii=False)

    if not names:
        return
    if mention is None and body_line == 1:
        splice.prepend("---", f"aliases: {as_yaml(names)}", "---")
    elif mention is None:
        lines = edit.record.document.front_lines
        if splice.line(lines.start - 1).strip() == "+++" and "=" in splice.line(lines.start):
            splice.insert(lines.start - 1, f"aliases = {as_yaml(names)}")
        else:
            first = next((line for line in map(splice.line, lines) if ":" in line), "")
            margin = first[: len(first) - len(first.lstrip(" -"))]
            splice.insert(lines.stop - 1, f"{margin}aliases: {as_yaml(names)}")
    elif mention.line >= body_line:
        more = ", ".join(as_text(re.sub("[,;，、]", " ", name)) for name in names)
        splice.change(mention.line, lambda line: f"{line.rstrip()}{', ' if mention.value else ' '}{more}")
    else:
        lines = edit.lines_of_field(mention.line)
        bullets = [found[0] for number in lines if (found := re.match(r"\s*- ", splice.line(number)))]
        if bullets:
            splice.insert(lines[-1], *(bullets[0] + as_yaml(name) for name in names))
        elif isinstance(mention.value, list):
            opening = next(number for number in lines if "[" in splice.line(number))
            more = as_yaml(names)[1:-1] + (", " if mention.value else "")
            splice.change(opening, lambda line: line.replace("[", "[" + more, 1))
        else:
            listed = words_of(edit.record, "aliases")
            remark = re.search(r"""\s+#[^"'\]]*$""", splice.line(lines[-1]))
            splice.delete(lines)
            every = [*listed, *names]
            splice.replace(mention.line, f"{mention.name}: {as_yaml(every)}{remark[0] if remark else ''}")
