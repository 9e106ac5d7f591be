"""Replacing secrets and personal details with markers, on disk and in the index."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace

from threadbook.audit import findings_of, open_subject
from threadbook.book.appending import Owed, lines_of
from threadbook.book.config import WAIVERS_NAME
from threadbook.book.snapshot import Snapshot
from threadbook.book.waivers import load_waivers
from threadbook.errors import ThreadbookError, Unreadable
from threadbook.git import committing
from threadbook.git.place import Place
from threadbook.git.timeline import Scope, Timeline
from threadbook.rules.finding import Finding
from threadbook.rules.subject import Subject
from threadbook.scan.hits import Hit
from threadbook.scan.privacy import find_personal
from threadbook.text import canonical
from threadbook.write.guard import proposed
from threadbook.write.hiding import find_words, with_markers
from threadbook.write.sections import disk_bytes
from threadbook.write.transaction import exclusive, write_each
from threadbook.write.waive import with_waivers

_ID = re.compile("[0-9a-fA-F]{12}")
_IN_FILES = ("secret-found", "privacy-personal")
_IN_HISTORY = "secret-in-history"

Reader = Callable[[str], bytes]


@dataclass
class Redaction:
    hits: dict[str, list[Hit]] = field(default_factory=dict)  # by path
    doubtful: list[str] = field(default_factory=list)  # `path:line` of near matches, which stay
    refused: dict[str, Unreadable] = field(default_factory=dict)
    committed: list[str] = field(default_factory=list)  # history still holds what these files held
    protected: list[str] = field(default_factory=list)  # their commit needs a `Redacts:` trailer
    in_history: list[Finding] = field(default_factory=list)
    waived: list[Finding] = field(default_factory=list)
    written: list[str] = field(default_factory=list)


def redact(
    place: Place, targets: Sequence[str], literal: tuple[str, str] | None, *, rotated: bool, dry_run: bool
) -> Redaction:
    """`targets` are ids of findings, or paths; none means all. `literal` is a text and a kind for it."""
    with exclusive(place):
        subject, staged = open_subject(place, Scope()), _staged(place)
        found = [it for view in (subject, staged) if view for it in findings_of(view, _IN_FILES)]
        ids = {it.lower() for it in targets if _ID.fullmatch(it) and not (place.start / it).exists()}
        paths = [_path(place, subject, it) for it in targets if it.lower() not in ids]
        if literal and ids:
            raise ThreadbookError("--text goes with paths, and not with ids", "Redact the two in turn.")
        past = _in_history(subject, ids) if rotated or ids - {it.id for it in found} else []
        # One value may be in several files, and is no safer for leaving one.
        values = _named(subject, ids, found, past, rotated=rotated)
        chosen = [it for it in (*found, *past) if not targets or it.about in values or _under(it.path, paths)]

        def hits_in(path: str, read: Reader) -> list[Hit]:
            if literal:
                return list(find_words(read(path), *literal)) if not targets or _under(path, paths) else []
            wanted = {it.about for it in chosen if it.path == path and it.rule in _IN_FILES}
            data = canonical(read(path)) if wanted else b""
            hits = (*subject.scanner.in_bytes(data), *find_personal(data)) if wanted else ()
            return [replace(hit, allowed=False) for hit in hits if hit.digest in wanted]

        result = Redaction()
        files = _redacted(subject, result, hits_in, lambda path: disk_bytes(place, subject.book, path))
        in_index = _redacted(staged, result, hits_in, staged.book.snapshot.read) if staged else {}
        after = open_subject(place, Scope(), proposed(subject.book, files))
        values = {it.about for it in chosen}
        result.in_history = [it for it in _in_history(after, ids) if it.about in values]
        if rotated and result.in_history:
            result.waived, result.in_history = result.in_history, []
            files |= with_waivers(place, subject.book, result.waived, "The credential was revoked.")
        if not dry_run:
            write_each(place, files)
            result.written = list(files)
            if place.repository:
                committing.stage_bytes(place.repository, in_index)
                if rotated and place.disk(waivers := place.root + WAIVERS_NAME).is_file():
                    committing.stage(place.repository, [waivers])
        return result


def _staged(place: Place) -> Subject | None:
    """The files that are staged with changes. A hook judges those, and the disk may have moved on."""
    repository = place.repository
    if repository is None or repository.names("ls-files", "-z", "--unmerged"):
        return None
    subject = open_subject(place, Scope(staged=True))
    changed = subject.timeline.pending.changes[0] if subject.timeline else {}
    return Subject(subject.book, subject.timeline, only=changed) if changed else None


def _in_history(subject: Subject, ids: set[str]) -> list[Finding]:
    """An id may come from a check with `--base`, which `history.since` does not narrow."""
    if ids and subject.timeline and subject.config.since:
        timeline = Timeline(subject.timeline.objects, subject.book, Scope())
        timeline.cut_off = []
        subject = Subject(subject.book, timeline)
    return findings_of(subject, [_IN_HISTORY])


def _path(place: Place, subject: Subject, given: str) -> str:
    path = place.path_of(given)
    if not any(_under(it, [path]) for it in subject.book.files) and not place.disk(path).is_dir():
        raise ThreadbookError(f"{path} is no file of this book, or git ignores it", "Edit that one by hand.")
    return path


def _named(
    subject: Subject, ids: set[str], found: list[Finding], past: list[Finding], *, rotated: bool
) -> set[str | bytes]:
    """The values that the ids stand for. The id that a key had in a file still names it in history."""
    present = {it.id: it.about for it in found}
    gone = {name: it.about for it in past for name in (it.id, replace(it, rule="secret-found").id)}
    for name in sorted(ids - present.keys()):
        if name in gone and not rotated:
            hint = f"Revoke it, then record that: `threadbook redact --rotated {name}`"
            raise ThreadbookError(f"{name} is only in history, where it cannot be redacted", hint)
        if name not in gone and name not in load_waivers(subject.book.snapshot, subject.config.root):
            hint = "`threadbook check` lists those that are left, with their ids."
            raise ThreadbookError(f"no secret or personal detail in this book has the id {name}", hint)
    return {about for name, about in (gone | present).items() if name in ids}


def _under(path: str | None, folders: Iterable[str]) -> bool:
    return path is not None and any(it in ("", path) or path.startswith(it + "/") for it in folders)


def _redacted(
    subject: Subject, result: Redaction, hits_in: Callable[[str, Reader], list[Hit]], read: Reader
) -> dict[str, bytes]:
    """The new bytes of each file of one snapshot. What there is to say of them goes into `result`."""
    files, timeline = {}, subject.timeline
    parents = [timeline.revision(commit) for commit in timeline.parents] if timeline else []
    then = timeline.revision(timeline.protected) if timeline and timeline.protected else None
    for path in subject.files():
        file = subject.book.snapshot.stat(path)
        seen = hits_in(path, read) if file and file.mode == "file" else []
        result.doubtful += [f"{path}:{it.line}" for it in seen if it.allowed]
        if not (hits := [it for it in seen if not it.allowed]):
            continue
        data = read(path)
        try:
            new = with_markers(data, hits)
            if subject.config.protects(path):
                _refuse_rewrite(_text(then, path), subject.book.snapshot.read(path), data, new)
        except Unreadable as error:
            result.refused[path] = error
            continue
        files[path] = new
        result.hits.setdefault(path, hits)
        now, before = canonical(data), b"\0".join(_text(parent, path) for parent in parents)
        if path not in result.committed and any(now[hit.start : hit.end] in before for hit in hits):
            result.committed.append(path)
            result.protected += [path] if subject.config.protects(path) else []
    return files


def _text(snapshot: Snapshot | None, path: str) -> bytes:
    file = snapshot.stat(path) if snapshot else None
    return canonical(snapshot.read(path)) if snapshot and file and file.mode == "file" else b""


def _refuse_rewrite(protected: bytes, stored: bytes, data: bytes, new: bytes) -> None:
    if protected and canonical(stored) != canonical(data):
        hint = "Edit it by hand, and waive the change."
        raise Unreadable("a filter such as LFS keeps it, so a redaction would look like a new file", hint)
    owed = Owed(lines_of(protected))
    if owed.met_by(lines_of(data), redacted=True) and not owed.met_by(lines_of(new), redacted=True):
        hint = "Give only the value itself: a name, a number or a key."
        raise Unreadable("it is append-only, and that would take a whole sentence out of it", hint)
