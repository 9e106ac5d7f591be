"""The files that `save` leaves out, with advice for each. `status` lists the same ones."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from threadbook.base.wording import shell_quote
from threadbook.book.links import Links
from threadbook.book.pending_files import (
    advice_for_outside_note,
    is_loose_note,
    is_unfilled,
    marked_original,
    original_of,
    personal_notes,
)
from threadbook.checks.context import RuleContext


class HeldBack(NamedTuple):
    path: str
    reason: Literal["skeleton", "conflict-copy", "outside"]
    advice: str


def held_back(context: RuleContext) -> Iterator[HeldBack]:
    """Yield unfilled skeletons, sync tools' conflict copies, and changed notes outside the book."""
    book = context.book
    for path in _unfilled(context):
        is_copy = bool(book.outline(path).supersedes)
        what = "It has no text of its own yet" if is_copy else "It is still an unfilled skeleton"
        advice = f"{what}, and a saved entry can only grow. Fill it in, or delete it. {_to_include(path)}"
        yield HeldBack(path, "skeleton", advice)
    for path, original in book.conflict_copies.items():
        if book.snapshot.stat(original):
            keep = "To keep it, rename it." if marked_original(path) else _to_include(path)
            advice = f"Move what you need into {original}, and delete the copy. {keep}"
        else:
            advice = f"To keep it, rename it to {original}."
        yield HeldBack(path, "conflict-copy", f"It looks like a sync tool's conflict copy. {advice}")
    advice_by_folder: dict[str, str] = {}
    for path in personal_notes(book, context.changed_files(is_loose_note)):
        folder = path.rpartition("/")[0]
        if folder not in advice_by_folder:
            advice_by_folder[folder] = (
                f"It is outside the book's folders. {advice_for_outside_note(book, path)}."
            )
        yield HeldBack(path, "outside", advice_by_folder[folder])


def would_be_held_back(on_disk: Links, path: str) -> bool:
    """Return whether `save` would leave out this uncommitted file.

    A link to such a file must not stop the rest of the work from being committed.
    """
    return is_unfilled(on_disk, path) or original_of(on_disk.book.snapshot, path) is not None


def _unfilled(context: RuleContext) -> list[str]:
    """Return the new entries that have no text of their own yet.

    A moved entry is already protected, and one that another new entry supersedes is needed as its target.
    """
    changes = context.timeline.pending.changes[0] if context.timeline else {}
    committed = {change.old for change in changes.values()}
    added = [path for path, (old, new) in changes.items() if old is None and new not in committed]
    unfilled = [path for path in added if is_unfilled(context.links, path)]
    superseded = {
        context.links.resolve(path, link)
        for path in (added if unfilled else ())
        if path not in unfilled
        for link in context.book.outline(path).supersedes
    }
    return [path for path in unfilled if path not in superseded]


def _to_include(path: str) -> str:
    return f"To save it as it is, add `--include {shell_quote(path)}` to `threadbook save`."
