"""`check --fix`: redact again what a merge, a squash, a rebase or a cherry-pick brought back."""

from contextlib import suppress
from dataclasses import replace

from threadbook.base.errors import Unreadable
from threadbook.base.files import replace_file
from threadbook.base.markdown.splice import Splice
from threadbook.book.line_diff import Lines, lines_of
from threadbook.book.snapshot import to_bytes
from threadbook.book.waivers import load_waivers
from threadbook.checks.append_only.texts import Texts
from threadbook.checks.append_only.undone_redactions import joined_tips
from threadbook.checks.context import Subject
from threadbook.checks.engine import open_subject
from threadbook.checks.rules.history import came_back_id, came_back_severity
from threadbook.commands.fix.hiding import with_markers
from threadbook.commands.write.edits import disk_bytes
from threadbook.commands.write.streams import stream_of, within_memory
from threadbook.commands.write.transaction import write_each
from threadbook.git import commit
from threadbook.git.repository import Repository
from threadbook.git.timeline import Scope, Timeline
from threadbook.git.workspace import Place


def redact_again(place: Place, scope: Scope) -> list[str]:
    """On disk and in the index. Says what it did. Call it inside `exclusive`."""
    repository = place.repository
    if repository is None or repository.head is None:
        return []
    said: list[str] = []
    unmerged = {row.partition("\t")[2] for row in repository.names("ls-files", "-z", "--unmerged")}
    subject = open_subject(
        place, replace(scope, base=repository.head, staged=False) if scope.staged else scope
    )
    on_disk = {}
    for path in _paths(subject):
        if path in unmerged and b"\n<<<<<<< " in b"\n" + subject.book.snapshot.read(path):
            continue  # the conflict comes first
        try:
            with within_memory():
                on_disk[path] = _redacted(subject, path, disk_bytes(place, subject.book, path))
            said.append(f"Redacted again what came back in {path}.")
        except Unreadable as error:
            said.append(f"Cannot redact {path}: {error.message}. {error.hint}")
    in_index = {}
    if not unmerged and (scope.staged or joined_tips(repository)[1:]):
        staged = open_subject(place, Scope(staged=True))
        for path in _paths(staged):
            with suppress(Unreadable):  # said above, for the file on disk
                in_index[path] = _redacted(staged, path, staged.book.snapshot.read(path))
                said.append(f"Redacted again what came back in {path}.")
    _add_trailers(repository, sorted(filter(subject.config.protects, {*on_disk, *in_index})))
    if on_disk:
        write_each(place, on_disk)
    if in_index:
        commit.stage_bytes(repository, in_index)
    return list(dict.fromkeys(said))


def _paths(subject: Subject) -> list[str]:
    """The files to which something came back, unless a person has accepted that."""
    assert subject.custody
    if came_back_severity(subject) == "off":
        return []
    waivers = load_waivers(subject.book.snapshot, subject.config.root)
    return [path for path in subject.custody.returns.hits if came_back_id(subject, path) not in waivers]


def _redacted(subject: Subject, path: str, data: bytes) -> bytes:
    assert subject.custody
    assert subject.timeline
    returns = subject.custody.returns
    data = with_markers(stream_of(data), returns.hits[path])
    lines = lines_of(data)
    numbers = {line.line for line in returns.found.get(path, ())} | {hit.line for hit in returns.hits[path]}
    if doubles := _doubled(subject.timeline, path, lines, numbers):
        with suppress(Unreadable):  # then the line stays twice, which does no harm
            splice = Splice(data)
            for number in sorted(doubles, reverse=True):
                splice.delete(range(number, number + 1))
            return splice.data
    return data


def _doubled(timeline: Timeline, path: str, lines: Lines, redacted: set[int]) -> set[int]:
    """The later copy of each line that a join under way kept in both its forms.

    Two sides `A, Ann` + `S` and `A, [name]` merge to `A, Ann, S, [name]`. The right result is
    `A, [name], S`, which both sides' texts begin with. A line that is committed twice must stay.
    """
    tips = joined_tips(timeline.repository)
    texts = Texts(timeline.objects, None)
    sides = [texts.lines(timeline.revision(tip).stat(path), log=False) for tip in tips] if tips[1:] else []
    before = texts.lines(timeline.book.snapshot.stat(path), log=False)
    doubles: set[int] = set()
    for number in sorted(redacted) if sides else ():
        plain, marked = before[number - 1], lines[number - 1]
        copies = [other for other, line in enumerate(lines, 1) if line == marked and other not in doubles]
        most = max(side.count(plain) + side.count(marked) for side in sides)
        if marked in before and len(copies) > max(most, 1):
            doubles.add(copies[-1])
    return doubles


def _add_trailers(repository: Repository, paths: list[str]) -> None:
    """To the message that git has prepared for the commit under way."""
    for name in ("SQUASH_MSG", "MERGE_MSG"):
        if paths and (file := repository.git_dir / name).is_file():
            message = file.read_bytes()
            trailers = [to_bytes(f"Redacts: {path}\n") for path in paths]
            if missing := [trailer for trailer in trailers if b"\n" + trailer not in message]:
                replace_file(file, message.rstrip() + b"\n\n" + b"".join(missing))
            return
