"""Rewriting the links in a record when it moves, or when their target does."""

import re
from collections.abc import Callable

from threadbook.book.contents import Book
from threadbook.book.links import Links, address, stem
from threadbook.git.place import Place
from threadbook.git.timeline import Scope, Timeline
from threadbook.markdown.document import Link
from threadbook.markdown.splice import as_inline_text
from threadbook.write.sections import RecordEdit

_TARGET = r"(?P<{0}><[^<>\n]*>|(?:[^\s()\\]|\\.|\([^\s()]*\))+)"
_LINK = re.compile(
    r"(?<!`)(?P<ticks>`+)(?!`).+?(?<!`)(?P=ticks)(?!`)"
    r"|\[\[(?P<name>[^\[\]|#^\\]+)"
    rf"|(?:\[(?P<label>[^\[\]]*))?\]\(\s*{_TARGET.format('inline')}"
    rf"|^ {{0,3}}\[[^\]^]+\]:\s*{_TARGET.format('defined')}"
    r"""|\b(?:src|href)=["'](?P<html>[^"']+)"""
)

# From a link as written and the file that it leads to: that file's new path, or None to leave the link.
Mover = Callable[[Link, str], str | None]


def retarget(edit: RecordEdit, links: Links, home: str, mover: Mover, labels: dict[str, str]) -> None:
    """Rewrite links for a record that will lie at `home`. `labels` gives new words for a link's old ones."""
    record = edit.record

    def rewrite(match: re.Match[str]) -> str:
        part = next((name for name in ("name", "inline", "defined", "html") if match[name]), None)
        if part is None:
            return match[0]
        link = Link(re.sub(r"\\(\W)", r"\1", match[part].strip("<>")), 0, part == "name")
        if link.target[:1] in ("", "#"):
            return match[0]
        # A file that git ignores, or that is still to be written, has a path too.
        target = links.resolve(record.path, link) or next(iter(links.spellings(record.path, link)), None)
        moved = mover(link, target) if target else None
        if moved is None:
            return match[0]
        fragment = re.search(r"[#?].*", link.target)
        new = (
            stem(moved)
            if link.wiki
            else address(home, moved) + (fragment[0].replace(" ", "%20") if fragment else "")
        )
        lead = match.string[match.start() : match.start(part)]
        if match["label"] in labels:
            lead = lead.replace(match["label"], labels[match["label"]], 1)
        return lead + labels.get(link.target, new) if link.wiki else lead + new

    for number in range(record.document.body_line, len(edit.splice.lines) + 1):
        line = edit.splice.line(number)
        if ("[" in line or "]" in line or "=" in line) and not record.document.is_literal(number):
            edit.splice.change(number, lambda text: _LINK.sub(rewrite, text))


def carry(edit: RecordEdit, links: Links, home: str, *, itself: bool = False) -> None:
    """Make a record's relative links hold from another folder. `itself`: it moves, and is not copied."""

    def mover(link: Link, target: str) -> str | None:
        if link.wiki or link.target[0] == "/":
            return None
        return home if itself and target == edit.record.path else target

    if home.rpartition("/")[0] != edit.record.path.rpartition("/")[0]:
        retarget(edit, links, home, mover, {})


def follow_move(
    place: Place, book: Book, old: str, new: str, titles: tuple[str, str], *, aliased: bool = False
) -> dict[str, bytes]:
    """The other records that link to `old`, now linking to `new`. Protected ones stay as they are.

    Where an alias keeps the old links working, a branch also leaves the state to its trunk.
    """
    links = Links(book)
    timeline = Timeline(place.objects, book, Scope()) if place.objects else None
    protected = timeline.revision(timeline.protected) if timeline and timeline.protected else None
    before, after = map(as_inline_text, titles)
    labels = {before: after} if before != after and not re.search(r"[|#^\\/]", after) else {}

    def mover(link: Link, target: str) -> str | None:
        by_title = link.wiki and link.target == before == after
        return new if target == old and not by_title else None

    files: dict[str, bytes] = {}
    for path, kind in book.kinds.items():
        if path == old or (kind.category == "append-only" and protected and protected.stat(path)):
            continue
        if aliased and kind.is_a("state") and timeline and timeline.is_off_trunk:
            continue
        outline = book.outline(path)
        if any(links.resolve(path, link) == old for link in (*outline.links, *outline.supersedes)):
            edit = RecordEdit(place, book, path)
            unchanged = edit.splice.data
            retarget(edit, links, path, mover, labels)
            files |= edit.files if edit.splice.data != unchanged else {}
    return files
