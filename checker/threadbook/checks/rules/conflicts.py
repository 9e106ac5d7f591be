"""Telling the conflict markers that git wrote into an append-only file from those that the file quotes."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

from threadbook.base.text import canonical_chunks, each_line, is_binary
from threadbook.book.snapshot import File, chunks_of
from threadbook.git.timeline import Step

if TYPE_CHECKING:
    from threadbook.checks.context import Subject

_MARKER = re.compile(rb"^(?:(?:<{7,}|\|{7,}|>{7,}) .*|={7,})\n", re.MULTILINE)


def pending_conflicts(subject: "Subject") -> list[str]:
    """The append-only files whose uncommitted change holds markers that git wrote."""
    steps = [subject.timeline.pending] if subject.timeline else []
    return [path for path, _, _ in written_markers(subject, steps)]


def written_markers(subject: "Subject", steps: Sequence[Step]) -> Iterator[tuple[str, Step, int]]:
    """Each append-only file that still holds markers from one of these steps, with the step and the line."""
    snapshot = subject.book.snapshot
    edits: dict[str, list[Step]] = {}
    for step in steps:
        for path, (old, new) in step.changes[0].items():
            if old and new and subject.config.protects(path) and all(path in side for side in step.changes):
                edits.setdefault(path, []).append(step)
    for path, its_steps in edits.items():
        file = snapshot.stat(path)
        if not (file and file.mode == "file" and _has_marker(subject, path)):
            continue
        current = b"".join(canonical_chunks(chunks_of(snapshot, path))) + b"\n"
        for step in its_steps:
            parents = [_text(subject, side[path].old) for side in step.changes]
            text = _text(subject, step.changes[0][path].new) if step.commit else current
            marker = _written_marker(text, parents)
            if marker and (start := (b"\n" + current).find(b"\n" + marker)) >= 0:
                yield path, step, current.count(b"\n", 0, start) + 1
                break


def _has_marker(subject: "Subject", path: str) -> bool:
    if is_binary(next(iter(chunks_of(subject.book.snapshot, path)), b"")):
        return False
    lines = each_line(chunks_of(subject.book.snapshot, path))
    return any(line.startswith((b"<<<<<<<", b">>>>>>>", b"|||||||")) for line in lines)


def _text(subject: "Subject", file: File | None) -> bytes:
    assert subject.timeline
    if file is None or file.mode != "file":
        return b""
    return b"".join(canonical_chunks(subject.timeline.objects.chunks(file.blob))).removesuffix(b"\n") + b"\n"


def _written_marker(text: bytes, parents: list[bytes]) -> bytes | None:
    """The first marker line that git wrote, if there is one.

    Git puts its opening marker before lines that are committed: the parent's `a b` becomes
    `a <<<<<<< b ======= c >>>>>>>`. A quoted conflict can only be added after all that is committed.
    """
    markers = list(_MARKER.finditer(text))
    if len(parents) > 1:  # a merge brings no text of its own
        for marker in markers:
            if marker[0][:1] != b"=" and not any(marker[0] in parent for parent in parents):
                return marker[0]
    for opening, following in pairwise(markers):
        if opening[0][:1] != b"<":
            continue
        line_above = text[text.rfind(b"\n", 0, max(opening.start() - 1, 0)) + 1 : opening.start()]
        first_side = text[opening.end() : following.start()]
        if any(line_above + opening[0] + first_side in parent for parent in parents):
            continue
        if any(line_above + first_side in parent and not text.startswith(parent) for parent in parents):
            return opening[0]
    return None
