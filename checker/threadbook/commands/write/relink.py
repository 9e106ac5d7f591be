"""Rewriting links when a record moves, or when their target does. The parser finds the links."""

import re
from collections.abc import Callable

from threadbook.base.markdown.document import Link
from threadbook.base.markdown.links import WrittenLink, apply_replacements, links_in
from threadbook.base.markdown.splice import escape_inline
from threadbook.book.contents import Book, CachedFile
from threadbook.book.links import Links, address, stem
from threadbook.commands.write.edits import RecordEdit
from threadbook.git.timeline import Scope, Timeline
from threadbook.git.workspace import Workspace

# Takes a link and the file that it leads to. Returns that file's new path, or None to leave the link alone.
Mover = Callable[[Link, str], str | None]


def rewrite_links(
    edit: RecordEdit, links: Links, new_path: str, mover: Mover, labels: dict[str, str]
) -> None:
    """Point each link where `mover` says, for a record that will be stored at `new_path`.

    `labels` maps a link's old words to new ones. In a draft or an entry the reader must see the same words as
    before, so there `[[Stranger]]` becomes `[[Prince Aldric|Stranger]]`.
    """
    record, first = edit.record, edit.record.document.body_line
    lines = edit.splice.lines[first - 1 :]
    body, edits = "\n".join(lines), []
    is_prose = record.kind.is_a("draft") or record.kind.is_a("entry")
    for written in links_in(body):
        start, end = written.address.start, written.address.stop
        link = Link(written.target, 0, written.form == "wiki")
        if link.wiki:
            link = link._replace(target=re.split("[#^]", link.target)[0])
            end = start + len(link.target)
        if written.form == "reference" or link.target[:1] in ("", "#") or "\n" in body[start:end]:
            continue
        # A file that git ignores, or that is still to be written, has a path too.
        target = links.resolve(record.path, link) or next(iter(links.spellings(record.path, link)), None)
        moved = mover(link, target) if target else None
        if moved is None:
            continue
        if link.wiki:
            name = labels.get(link.target, stem(moved))
            edits.append((start, end, name))
            if is_prose and name != link.target:
                edits.append((written.address.stop, written.address.stop, _kept_label(body, written)))
            continue
        fragment = re.search(r"[#?].*", link.target)
        edits.append(
            (start, end, address(new_path, moved) + (fragment[0].replace(" ", "%20") if fragment else ""))
        )
        label = body[written.label.start : written.label.stop]
        if written.form == "inline" and label in labels and not is_prose:
            edits.append((written.label.start, written.label.stop, labels[label]))
    for number, (old, new) in enumerate(
        zip(lines, apply_replacements(body, edits).split("\n"), strict=False), first
    ):
        if new != old:
            edit.splice.replace(number, new)


def _kept_label(body: str, link: WrittenLink) -> str:
    """Return the `|words` that keep a wikilink showing its old target, or nothing if it needs none."""
    start, stop = link.address.start, link.address.stop
    if link.label.start != start or body.endswith("![[", 0, start):
        return ""
    line = body[body.rfind("\n", 0, start) + 1 :].partition("\n")[0]
    is_table_row = "|" in re.sub(r"\[\[.*?\]\]", "", line)
    return ("\\|" if is_table_row else "|") + body[start:stop]


def adjust_relative_links(edit: RecordEdit, links: Links, new_path: str, *, is_moved: bool = False) -> None:
    """Adjust a record's relative links for another folder. If it `is_moved`, links to itself follow it."""

    def mover(link: Link, target: str) -> str | None:
        if link.wiki or link.target[0] == "/":
            return None
        return new_path if is_moved and target == edit.record.path else target

    if new_path.rpartition("/")[0] != edit.record.path.rpartition("/")[0]:
        rewrite_links(edit, links, new_path, mover, {})


def follow_move(
    workspace: Workspace, book: Book, old: str, new: str, titles: tuple[str, str], *, aliased: bool = False
) -> dict[str, bytes]:
    """Return the other records that link to `old`, changed to link to `new`. Protected records are skipped.

    `titles` are the old and the new title. If the record is `aliased`, old links still work, so a branch also
    skips the state, which only the trunk should change.
    """
    links = Links(book)
    timeline = Timeline(workspace.objects, book, Scope()) if workspace.objects else None
    protected = timeline.revision(timeline.protected) if timeline and timeline.protected else None
    before, after = map(escape_inline, titles)
    labels = {before: after} if before != after and not re.search(r"[|#^\\/]", after) else {}

    def mover(link: Link, target: str) -> str | None:
        by_title = link.wiki and link.target == before == after
        return new if target == old and not by_title else None

    files: dict[str, bytes] = {}
    superseding = set(book.superseding)
    for path, kind in book.kinds.items():
        if path == old or (kind.category == "append-only" and protected and protected.stat(path)):
            continue
        if aliased and kind.is_a("state") and timeline and timeline.is_off_trunk:
            continue
        if path not in superseding and _links_only_elsewhere(book, path, old):
            continue
        outline = book.outline(path)
        if any(links.resolve(path, link) == old for link in (*outline.links, *outline.supersedes)):
            edit = RecordEdit(workspace, book, path)
            unchanged = edit.splice.data
            rewrite_links(edit, links, path, mover, labels)
            files |= edit.files if edit.splice.data != unchanged else {}
    return files


def _links_only_elsewhere(book: Book, path: str, target: str) -> bool:
    """Return True if the cache shows that no link of the record leads to `target`."""
    return book.links_only_to_files(path) and target not in (CachedFile(*book.cached_rows[path]).linked or ())
