"""`check --fix`: bring lost text back without losing the edit, and redact what a merge brought back."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial

from threadbook.base.errors import Unreadable
from threadbook.base.files import Content, replace_file
from threadbook.base.markdown.splice import Splice
from threadbook.base.text import each_line, is_binary, to_bytes
from threadbook.base.wording import pathspecs, some
from threadbook.book.contents import Book
from threadbook.book.line_diff import Lines, lines_of
from threadbook.book.snapshot import File, chunks_from_disk
from threadbook.book.versions import is_named_after
from threadbook.book.waivers import load_waivers
from threadbook.checks.append_only.findings import unaccepted_debts
from threadbook.checks.append_only.texts import Texts
from threadbook.checks.append_only.undone_redactions import joined_tips
from threadbook.checks.context import Subject
from threadbook.checks.engine import open_subject
from threadbook.checks.registry import all_rules
from threadbook.checks.rules.history import came_back_id, came_back_severity, pending_conflicts
from threadbook.commands.fix.redact import with_markers
from threadbook.commands.fix.restore import Restorer, is_copy_of
from threadbook.commands.write.edits import disk_bytes
from threadbook.commands.write.revision import CannotRevise, Reviser
from threadbook.commands.write.streams import (
    Stream,
    checked_out,
    opening,
    same_bytes,
    stream_of,
    within_memory,
)
from threadbook.commands.write.stubs import complete_stubs
from threadbook.commands.write.thread_index import mend_index
from threadbook.commands.write.transaction import agent_at_work, exclusive, write_each
from threadbook.git import commit
from threadbook.git.repository import Repository
from threadbook.git.snapshots import Revision
from threadbook.git.timeline import Scope, Timeline
from threadbook.git.workspace import Place

# A merge can leave one file owing text to each parent, a stub is completed before it is listed, and an item
# can list two threads.
_ROUNDS = 4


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
            said += _unpushed_notice(subject, path)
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


def _unpushed_notice(subject: Subject, path: str) -> list[str]:
    """Warn if the words that came back are in commits that no remote has, since a push would send them."""
    assert subject.custody
    timeline = subject.custody.returns.timeline
    commits, pushed = timeline.unpushed
    if not (commits and pushed):
        return []
    texts = Texts(timeline.objects, None)

    def lines_at(commits: Collection[str]) -> set[bytes]:
        files = (timeline.revision(commit).stat(path) for commit in commits)
        return {line for file in files for line in texts.lines(file, log=False)}

    current = texts.lines(subject.book.snapshot.stat(path), log=False)
    with_words = {current[hit.line - 1] for hit in subject.custody.returns.hits[path]}
    if not with_words & (lines_at(timeline.parents) - lines_at(pushed)):
        return []
    notice = "Commits that no remote has yet still hold the redacted words, and a push would send them."
    if len(pushed) == 1 and len(timeline.parents) == 1:
        notice += f" To keep the words here, run `git reset --soft {pushed[0][:12]}`, `git add -u`, and save."
    return [notice]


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


def fix_book(place: Place, scope: Scope) -> list[str]:
    """Mend the working tree, and say what was done. A file whose edit was staged is staged again."""
    said: list[str] = []
    with exclusive(place):
        said += (redacted := redact_again(place, scope))
        staged = list(unaccepted_debts(open_subject(place, scope))) if scope.staged else _staged_losses(place)
        head = place.repository.head if place.repository else None
        # All that is pending: `git commit -a` and `git commit PATH` show the hook another index.
        on_disk = Scope(base=head) if scope.staged else scope
        written: list[str] = []
        mended = set(staged)
        for _ in range(_ROUNDS):
            book, paths = _round(place, on_disk, mended, said, with_index=not scope.staged)
            if not paths:
                break
            written += paths
        # What git ignores is only back once the index has it.
        ignored = {path for path in mended if book.snapshot.stat(path) is None}
        said += _stage(place, sorted({*staged, *ignored}), book)
        if written:  # what was restored may come from a side that lacked a redaction
            said += redact_again(place, scope)
    if (written or redacted) and not scope.staged and place.repository:
        said.append("Nothing is committed yet: look it over, then run `threadbook save -m WHAT --why WHY`.")
    return list(dict.fromkeys(said))


def _round(
    place: Place, scope: Scope, mended: set[str], said: list[str], *, with_index: bool
) -> tuple[Book, list[str]]:
    """The book as it was found, and the paths that were written."""
    subject = open_subject(place, scope)
    restored: dict[str, Content] = {}
    reviser = None if agent_at_work() else Reviser(place, subject)
    conflicts = pending_conflicts(subject)
    said += [f"Left {path}, which has conflict markers. Settle the conflict first." for path in conflicts]
    for path, owed in unaccepted_debts(subject).items():
        if path in conflicts:
            continue
        restorer = Restorer(place, subject, restored)
        try:
            with within_memory():
                if not (reviser and reviser.accept_edit(path, owed)):
                    restorer.mend(path, owed)
        except (Unreadable, CannotRevise) as error:
            restorer.said = [f"Cannot restore {path}: {error.message}. {error.hint}"]
        mended.add(path)
        said += restorer.said
    if reviser:
        reviser.link_strays()
        restored |= reviser.files
        mended.update(reviser.kept)
        said += [f"Revised {path}: its earlier text is {some(kept)}." for path, kept in reviser.kept.items()]
    files: Mapping[str, Content] = restored
    if not files and with_index:
        files, done = complete_stubs(place, subject.book, subject.book.records)
        said += done
    if not files and with_index:
        files, done = _index_files(place, subject)
        said += done
    if files:
        write_each(place, files)
    return subject.book, list(files)


def _index_files(place: Place, subject: Subject) -> tuple[dict[str, bytes], list[str]]:
    rule = all_rules()["thread-unindexed"]
    if rule.severity(subject.config) == "off":
        return {}, []
    waivers = load_waivers(subject.book.snapshot, subject.config.root)
    findings = [it for it in rule.check(subject) if replace(it, rule=rule.id).id not in waivers]
    return mend_index(place, subject.book, {str(it.about or it.path) for it in findings})


def _staged_losses(place: Place) -> list[str]:
    repository = place.repository
    if repository is None or repository.names("ls-files", "-z", "--unmerged"):
        return []
    return list(unaccepted_debts(open_subject(place, Scope(staged=True))))


def _stage(place: Place, mended: list[str], book: Book) -> Iterator[str]:
    """Stage each mended file with the copies of its edit, unless that would drop lines from the index."""
    repository, objects = place.repository, place.objects
    if not (mended and repository and objects and repository.head):
        return
    head, paths = Revision(objects, repository.head), []
    for path, entry in commit.index_entries(repository, mended).items():
        location = place.disk(path)
        if location.resolve() != location or not location.is_file():
            continue
        # By their names, since a run that was cut off may have written them.
        named = (it for it in book.files if is_copy_of(it, path) or is_named_after(book.config, it, path))
        copies = [copy for copy in named if not head.stat(copy) and place.disk(copy).is_file()]
        elsewhere: list[Stream] = [partial(chunks_from_disk, place.disk(it)) for it in (path, *copies)]
        committed = filter(None, (Revision(objects, it).stat(path) for it in repository.next_parents))
        elsewhere += [partial(objects.chunks, old.blob) for old in committed]
        if entry and _has_more(place, path, entry, elsewhere):
            drop = f"To drop that edit: `git add {pathspecs(path)}`"
            yield f"{path} is staged with an edit that the file on disk lacks. {drop}"
        else:
            paths += [*copies, path]
    commit.stage(repository, paths)
    yield from (f"Staged {path}." for path in dict.fromkeys(paths))


def _has_more(place: Place, path: str, entry: str, elsewhere: Collection[Stream]) -> bool:
    assert place.objects
    mode, blob = entry.split()
    if mode == "120000":
        return False
    staged = checked_out(place.objects, path, blob)
    if any(same_bytes(staged, it) for it in elsewhere):
        return False
    is_large = place.objects.if_small(blob) is None
    if is_binary(opening(staged)) or (
        is_large and Texts(place.objects, None).is_attachment(File("file", blob))
    ):
        return True
    only_staged = set(_bare_lines(staged))
    for stream in elsewhere:
        only_staged.difference_update(() if is_binary(opening(stream)) else _bare_lines(stream))
    return bool(only_staged)


def _bare_lines(stream: Stream) -> Iterator[bytes]:
    return (line.lstrip(b"+> ").rstrip() for line in each_line(stream()) if line.strip())
