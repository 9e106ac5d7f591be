"""Which of the pending changes a save commits, and which it leaves."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from threadbook.book.links import Links
from threadbook.book.snapshot import Change
from threadbook.book.versions import is_earlier_version
from threadbook.checks.append_only.texts import is_log
from threadbook.checks.context import Subject
from threadbook.checks.unsaved import HeldBack, held_back
from threadbook.git.timeline import Timeline


@dataclass(frozen=True)
class Pending:
    changes: dict[str, Change]  # to commit
    left: list[str]  # not this agent's to write
    held_back: list[HeldBack]


def sort_pending(subject: Subject, agent: str | None, include: Collection[str]) -> Pending:
    """`include` names files to commit even if they would be held back."""
    timeline = subject.timeline
    assert timeline
    candidates = list(held_back(subject))
    held = [file for file in candidates if file.path not in include]
    held_paths = {file.path for file in held}
    pending = {
        path: change
        for path, change in timeline.pending.changes[0].items()
        if path not in held_paths and _is_books(timeline, path, change)
    }
    head = timeline.revision(timeline.parents[0]) if timeline.parents else None
    for path in (file.path for file in candidates if file.path in include):
        pending[path] = Change(head.stat(path) if head else None, subject.book.snapshot.stat(path))
    changes = _own(timeline, pending, agent)
    changes |= _pasted(timeline, subject.links, changes)
    left = [path for path in pending if path not in changes]
    return Pending(changes, left, [file for file in held if file.path not in changes])


def _pasted(timeline: Timeline, links: Links, changes: Mapping[str, Change]) -> dict[str, Change]:
    """New files outside the book's folders that a saved record names as `[[picture.png]]`."""
    book = timeline.book
    head = timeline.revision(timeline.parents[0]) if timeline.parents else None
    named = (links.resolve(path, it) for path in changes for it in book.outline(path).links if it.wiki)
    outside = [it for it in named if it and not book.config.claims(it) and not (head and head.stat(it))]
    return {path: Change(None, file) for path in outside if (file := book.snapshot.stat(path))}


def _is_books(timeline: Timeline, path: str, change: Change) -> bool:
    """Not the project's own README or dotfiles, which are only scanned, nor an editor's clutter."""
    config = timeline.book.config
    if config.kind_of(path) or timeline.pending.judges[0].kind_of(path):
        return True
    if path == config.folder + "tasks.md":  # `task add` writes it in every domain
        return True
    if path.startswith(config.folder + "scratch/"):
        return False
    inside = path.removeprefix(config.root)
    if "/" not in inside:
        return timeline.pending.creates_book and config.is_answers_file(path)
    hidden = any(part.startswith(".") and part != ".gitkeep" for part in inside.split("/"))
    return change.old is not None or not hidden


def _own(timeline: Timeline, changes: Mapping[str, Change], agent: str | None) -> dict[str, Change]:
    """An agent that `owners` lists saves its own paths, and leaves the rest to the others."""
    config = timeline.pending.judges[0]
    if not config.owners:
        return dict(changes)
    author = timeline.author(None)
    names = [name.casefold() for name in ([agent] if agent else [author.name, author.email])]
    owner = next((name for name in names if name in config.owners), None)
    return {
        path: change
        for path, change in changes.items()
        if owner is None
        or config.owns(owner, path)
        or is_log(config, path)
        or is_earlier_version(config, path)
    }
