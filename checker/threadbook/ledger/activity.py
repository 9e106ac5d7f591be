"""How many sessions ago each file was last touched."""

from collections.abc import Collection, Iterator

from threadbook.base.markdown.document import parse_body
from threadbook.base.text import canonical
from threadbook.book.sessions import sessions_in
from threadbook.book.snapshot import File
from threadbook.git.timeline import Step, Timeline


def untouched_for(timeline: Timeline, paths: Collection[str], sessions: int) -> set[str]:
    """Those of `paths` that have not changed since at least so many sessions were logged."""
    left, logged = set(paths), 0
    for step in _newest_first(timeline):
        if logged >= sessions or not left:
            return left
        if len(step.parents) < 2 or step.commit is None:
            left.difference_update(step.changes[0])
            added, message = sessions_logged(timeline, step), timeline.message(step.commit)
            if added and not (message and message.trailers("Imported-From")):  # those lie in the past
                logged += added
    return set()


def sessions_logged(timeline: Timeline, step: Step) -> int:
    added = 0
    for path, (old, new) in step.changes[0].items():
        kind = step.config.kind_of(path)
        if kind and kind.is_a("log"):
            before, after = _text(timeline, old), _text(timeline, new)
            if after.startswith(before):
                before, after = "", after[len(before) :]
            added += _count(after, path) - _count(before, path)
    return max(added, 0)


def _count(text: str, path: str) -> int:
    return len(list(sessions_in(parse_body(text), path))) if text else 0


def _text(timeline: Timeline, file: File | None) -> str:
    data = timeline.objects.read(file.blob) if file and file.mode == "file" else b""
    return canonical(data).decode("utf-8", "replace")


def _newest_first(timeline: Timeline) -> Iterator[Step]:
    """Read in growing batches, since the answer seldom lies far back."""
    if not timeline.cut_off:
        yield from timeline.newest_first()
        return
    yield timeline.pending
    done, limit = 0, 64
    while steps := timeline.read(timeline.parents, limit=limit)[::-1][done:]:
        yield from steps
        done, limit = done + len(steps), limit * 8
