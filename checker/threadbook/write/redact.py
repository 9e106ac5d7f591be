"""Replacing secrets and personal details with markers, and changing no other byte."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from threadbook.audit import findings_of, open_subject
from threadbook.book.appending import Owed, lines_of
from threadbook.book.config import WAIVERS_NAME
from threadbook.book.snapshot import to_bytes
from threadbook.errors import ThreadbookError
from threadbook.git import committing
from threadbook.git.place import Place
from threadbook.git.timeline import Scope
from threadbook.rules.finding import Finding
from threadbook.rules.subject import Subject
from threadbook.scan.hits import Hit
from threadbook.scan.mask import replace_hits
from threadbook.scan.privacy import find_personal
from threadbook.text import canonical, encoding_of, is_binary
from threadbook.write.guard import proposed
from threadbook.write.sections import disk_bytes
from threadbook.write.transaction import commit_all, exclusive
from threadbook.write.waive import with_waivers

_IN_FILES = ("secret-found", "privacy-personal")
_IN_HISTORY = "secret-in-history"


@dataclass
class Redaction:
    hits: dict[str, list[Hit]] = field(default_factory=dict)  # by path
    committed: list[str] = field(default_factory=list)  # history still holds what these files held
    protected: list[str] = field(default_factory=list)  # their commit needs a `Redacts:` trailer
    stale_index: list[str] = field(default_factory=list)  # staged in a version that was not redacted
    in_history: list[Finding] = field(default_factory=list)
    waived: list[Finding] = field(default_factory=list)


def redact(
    place: Place, targets: Sequence[str], literal: tuple[str, str] | None, *, rotated: bool, dry_run: bool
) -> Redaction:
    """`targets` are ids of findings, or paths; none means all. `literal` is a text and a kind for it."""
    with exclusive(place):
        subject = open_subject(place, Scope())
        found = findings_of(subject, [*_IN_FILES, *([_IN_HISTORY] if rotated else [])])
        ids = {it for it in targets if re.fullmatch("[0-9a-f]{12}", it) and not place.disk(it).exists()}
        paths = [place.path_of(it) for it in targets if it not in ids]
        if unknown := ids - {it.id for it in found}:
            raise _unknown(subject, min(unknown))
        # One value may be in several files, and is no safer for leaving one.
        values = {it.about for it in found if it.id in ids}
        chosen = [it for it in found if not targets or it.about in values or _under(it.path or "", paths)]

        result, files = Redaction(), {}
        for path in subject.book.files:
            wanted = {str(it.about) for it in chosen if it.path == path and it.rule in _IN_FILES}
            if (not targets or _under(path, paths)) if literal else wanted:
                data = disk_bytes(place, subject.book, path)
                hits = list(_literal_hits(data, *literal) if literal else _hits(subject, data, wanted))
                if hits and not place.disk(path).is_symlink():
                    result.hits[path], files[path] = hits, _redacted(subject, path, data, hits)

        after = open_subject(place, Scope(), proposed(subject.book, files))
        values = {it.about for it in chosen} | {hit.digest for hits in result.hits.values() for hit in hits}
        result.in_history = [it for it in findings_of(after, [_IN_HISTORY]) if it.about in values]
        result.committed = [path for path, hits in result.hits.items() if _is_committed(subject, path, hits)]
        result.protected = [path for path in result.committed if subject.config.protects(path)]
        if rotated and result.in_history:
            result.waived, result.in_history = result.in_history, []
            files |= with_waivers(place, subject.book, result.waived, "The credential was revoked.")
        if not dry_run:
            commit_all(place, files)
            _restage(place, subject, result)
        return result


def _is_committed(subject: Subject, path: str, hits: list[Hit]) -> bool:
    timeline = subject.timeline
    head = timeline.revision(timeline.parents[0]) if timeline and timeline.parents else None
    if head is None or head.stat(path) is None:
        return False
    then, now = canonical(head.read(path)), canonical(subject.book.snapshot.read(path))
    return any(now[hit.start : hit.end] in then for hit in hits)


def _under(path: str, folders: Iterable[str]) -> bool:
    return any(folder in ("", path) or path.startswith(folder + "/") for folder in folders)


def _unknown(subject: Subject, name: str) -> ThreadbookError:
    if any(it.id == name for it in findings_of(subject, [_IN_HISTORY])):
        hint = f"Revoke it, then record that: `threadbook redact --rotated {name}`"
        return ThreadbookError(f"{name} is only in history, where it cannot be redacted", hint)
    hint = "`threadbook check` lists them. If the file is mended but staged as it was, `git add` it."
    return ThreadbookError(f"no secret or personal detail in the book's files has the id {name}", hint)


def _hits(subject: Subject, data: bytes, digests: set[str]) -> Iterator[Hit]:
    for hit in (*subject.scanner.in_bytes(data), *find_personal(canonical(data))):
        if hit.digest in digests:
            yield hit


def _literal_hits(data: bytes, text: str, kind: str) -> Iterator[Hit]:
    data, line, counted = canonical(data), 1, 0
    for match in re.finditer(re.escape(to_bytes(text)), data):
        line, counted = line + data.count(b"\n", counted, match.start()), match.start()
        yield Hit(kind, "the text", line, match.start(), match.end(), "")


def _redacted(subject: Subject, path: str, data: bytes, hits: list[Hit]) -> bytes:
    """The hits lie in the canonical text, and the file keeps its own encoding and line ends."""
    if is_binary(data):
        hint = "Take it out with the program that made the file, and waive the change if it is committed."
        raise ThreadbookError(f"{path} is not text, and a marker would break it", hint)
    mark, encoding = encoding_of(data)
    body = data[len(mark) :]
    try:
        body = body if encoding == "utf-8" else body.decode(encoding).encode()
    except UnicodeError:
        raise ThreadbookError(f"{path} is not valid {encoding}", "Save it as UTF-8 first.") from None
    folded = [match.start() - i for i, match in enumerate(re.finditer(rb"\r\n", body))]
    moved = [
        replace(it, start=it.start + bisect_left(folded, it.start), end=it.end + bisect_left(folded, it.end))
        for it in hits
    ]
    body = replace_hits(body, moved, lambda hit: f"[REDACTED:{hit.kind}]".encode())
    new = mark + (body if encoding == "utf-8" else body.decode().encode(encoding))

    timeline = subject.timeline
    then = timeline.revision(timeline.protected) if timeline and timeline.protected else None
    if then and then.stat(path) and subject.config.protects(path):
        owed = Owed(lines_of(then.read(path)))
        if owed.met_by(lines_of(data), redacted=True) and not owed.met_by(lines_of(new), redacted=True):
            hint = "Give only the value itself: a name, a number or a key."
            raise ThreadbookError(
                f"that would take a whole sentence out of {path}, which is append-only", hint
            )
    return new


def _restage(place: Place, before: Subject, result: Redaction) -> None:
    """A hook judges the index, so what was staged whole is staged again."""
    repository, timeline = place.repository, before.timeline
    if repository is None or timeline is None:
        return
    head = timeline.revision(repository.head) if repository.head else None
    staged = committing.index_entries(repository, result.hits)
    for path, entry in staged.items():
        old, was = head.stat(path) if head else None, before.book.snapshot.stat(path)
        if entry and not (old and entry.endswith(old.blob)):
            if was and entry.endswith(was.blob):
                committing.stage(repository, [path])
            else:
                result.stale_index.append(path)
    if result.waived:
        committing.stage_beside_others(repository, before.config.root + WAIVERS_NAME)
