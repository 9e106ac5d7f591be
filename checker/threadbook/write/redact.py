"""Replacing secrets and personal details with markers, on disk and in the index."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from threadbook.audit import findings_of, open_subject
from threadbook.book.appending import Owed
from threadbook.book.config import WAIVERS_NAME
from threadbook.book.folder import chunks_from_disk
from threadbook.book.snapshot import Snapshot, chunks_of
from threadbook.book.waivers import load_waivers
from threadbook.errors import ThreadbookError, Unreadable
from threadbook.git import committing
from threadbook.git.place import Place
from threadbook.git.timeline import Scope, Timeline
from threadbook.rules.finding import Finding
from threadbook.rules.subject import Subject
from threadbook.scan.hits import Hit
from threadbook.scan.privacy import find_personal
from threadbook.scan.secrets import find_secrets
from threadbook.scan.windows import windows
from threadbook.text import is_binary
from threadbook.write.guard import proposed
from threadbook.write.hiding import find_words, with_markers
from threadbook.write.streams import Stream, hits_in, lines_in, opening, same_text, stream_of, within_memory
from threadbook.write.transaction import exclusive, write_each
from threadbook.write.waive import with_waivers

_ID = re.compile("[0-9a-fA-F]{12}")
_IN_FILES = ("secret-found", "privacy-personal")
_IN_HISTORY = "secret-in-history"

Finder = Callable[[str, Stream], list[Hit]]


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

        def find(path: str, file: Stream) -> list[Hit]:
            if literal:
                return list(find_words(file, *literal)) if not targets or _under(path, paths) else []
            wanted = {it.about for it in chosen if it.path == path and it.rule in _IN_FILES}
            hits = hits_in(file, find_secrets) if wanted else []
            hits += hits_in(file, find_personal) if wanted and not is_binary(opening(file)) else []
            return [replace(hit, allowed=False) for hit in hits if hit.digest in wanted]

        result = Redaction()
        files = _redacted(subject, result, find, partial(_on_disk, place, subject.book.snapshot))
        in_index = _redacted(staged, result, find, partial(_stored, staged.book.snapshot)) if staged else {}
        in_index = {path: files[path] if files.get(path) == it else it for path, it in in_index.items()}
        if values := {it.about for it in chosen}:
            after = open_subject(place, Scope(), proposed(subject.book, files))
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
    subject: Subject, result: Redaction, find: Finder, read: Callable[[str], Stream]
) -> dict[str, bytes]:
    """The new bytes of each file of one snapshot. What there is to say of them goes into `result`."""
    files, timeline = {}, subject.timeline
    parents = [timeline.revision(commit) for commit in timeline.parents] if timeline else []
    then = timeline.revision(timeline.protected) if timeline and timeline.protected else None
    for path in subject.files():
        file = subject.book.snapshot.stat(path)
        seen = find(path, read(path)) if file and file.mode == "file" else []
        result.doubtful += [f"{path}:{it.line}" for it in seen if it.allowed]
        if not (hits := [it for it in seen if not it.allowed]):
            continue
        data = read(path)
        try:
            with within_memory():
                new = with_markers(data, hits)
                if subject.config.protects(path):
                    _refuse_rewrite(_stored(then, path), _stored(subject.book.snapshot, path), data, new)
        except Unreadable as error:
            result.refused[path] = error
            continue
        files[path] = new
        result.hits.setdefault(path, hits)
        values = _values(data, hits)
        before = (window.data for parent in parents for window in windows(_stored(parent, path)()))
        if path not in result.committed and any(value in text for text in before for value in values):
            result.committed.append(path)
            result.protected += [path] if subject.config.protects(path) else []
    return files


def _values(file: Stream, hits: list[Hit]) -> set[bytes]:
    return {
        window.data[hit.start - window.offset : hit.end - window.offset]
        for window in windows(file())
        for hit in hits
        if hit.start in window.own
    }


def _stored(snapshot: Snapshot | None, path: str) -> Stream:
    file = snapshot.stat(path) if snapshot else None
    return partial(chunks_of, snapshot, path) if snapshot and file and file.mode == "file" else stream_of(b"")


def _on_disk(place: Place, snapshot: Snapshot, path: str) -> Stream:
    """Git may keep it with other line ends."""
    location = place.disk(path)
    is_plain = location.is_file() and not location.is_symlink()
    return partial(chunks_from_disk, location) if is_plain else _stored(snapshot, path)


def _refuse_rewrite(protected: Stream, stored: Stream, data: Stream, new: bytes) -> None:
    if not opening(protected):
        return
    if not same_text(stored, data):
        hint = "Edit it by hand, and waive the change."
        raise Unreadable("a filter such as LFS keeps it, so a redaction would look like a new file", hint)
    owed = Owed(lines_in(protected))

    def is_met(file: Stream) -> bool:
        return owed.met_by(lines_in(file, owed.lead), redacted=True)

    if not is_met(stream_of(new)) and is_met(data):
        hint = "Give only the value itself: a name, a number or a key."
        raise Unreadable("it is append-only, and that would take a whole sentence out of it", hint)
