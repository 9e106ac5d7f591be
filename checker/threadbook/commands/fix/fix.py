"""`check --fix`: restoring lost text without losing the edit, and redacting what a merge brought back."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial

from threadbook.base.errors import Unreadable
from threadbook.base.files import Content, replace_file
from threadbook.base.markdown.splice import Splice
from threadbook.base.text import each_line, is_binary, to_bytes
from threadbook.base.wording import abbreviated_list, pathspecs
from threadbook.book.contents import Book
from threadbook.book.line_diff import Lines, lines_of
from threadbook.book.snapshot import File, chunks_from_disk
from threadbook.book.versions import is_named_after
from threadbook.book.waivers import load_waivers
from threadbook.checks.append_only.findings import unwaived_missing_text
from threadbook.checks.append_only.texts import TextVersions
from threadbook.checks.append_only.undone_redactions import tips_being_merged
from threadbook.checks.context import RuleContext
from threadbook.checks.engine import open_context
from threadbook.checks.registry import all_rules
from threadbook.checks.rules.history import pending_conflicts, returned_text_id, returned_text_severity
from threadbook.commands.fix.frozen import changed_frozen_sections, restore_frozen
from threadbook.commands.fix.redact import with_markers
from threadbook.commands.fix.references import follow_moves
from threadbook.commands.fix.restore import Restorer, is_copy_of
from threadbook.commands.write.edits import disk_bytes
from threadbook.commands.write.revision import CannotRevise, Reviser
from threadbook.commands.write.streams import (
    Stream,
    checked_out,
    first_chunk,
    reporting_memory_errors,
    same_bytes,
    stream_of,
)
from threadbook.commands.write.stubs import complete_stubs
from threadbook.commands.write.thread_index import fix_thread_index
from threadbook.commands.write.transaction import active_agent, write_each, write_lock
from threadbook.git import commit
from threadbook.git.repository import Repository
from threadbook.git.snapshots import Revision
from threadbook.git.timeline import Scope, Timeline
from threadbook.git.workspace import Workspace

# One fix can make another possible: after a merge, a file may lack text of each parent, a stub is completed
# before it is listed, and one item can list two threads.
_MAX_ROUNDS = 5


def redact_again(workspace: Workspace, scope: Scope) -> list[str]:
    """Redact what came back, on disk and in the index, and return messages. Call it inside `write_lock`."""
    repository = workspace.repository
    if repository is None or repository.head is None:
        return []
    messages: list[str] = []
    unmerged = {row.partition("\t")[2] for row in repository.names("ls-files", "-z", "--unmerged")}
    context = open_context(
        workspace, scope._replace(base=repository.head, staged=False) if scope.staged else scope
    )
    on_disk = {}
    for path in _paths_to_redact(context):
        if path in unmerged and b"\n<<<<<<< " in b"\n" + context.book.snapshot.read(path):
            continue  # the conflict must be resolved first
        try:
            with reporting_memory_errors():
                on_disk[path] = _redacted(context, path, disk_bytes(workspace, context.book, path))
            messages.append(f"Redacted again what came back in {path}.")
            messages += _unpushed_notice(context, path)
        except Unreadable as error:
            messages.append(f"Cannot redact {path}: {error.message}. {error.hint}")
    in_index = {}
    if not unmerged and (scope.staged or tips_being_merged(repository)[1:]):
        staged = open_context(workspace, Scope(staged=True))
        for path in _paths_to_redact(staged):
            with suppress(Unreadable):  # reported above, for the file on disk
                in_index[path] = _redacted(staged, path, staged.book.snapshot.read(path))
                messages.append(f"Redacted again what came back in {path}.")
    _add_trailers(repository, sorted(filter(context.config.protects, {*on_disk, *in_index})))
    if on_disk:
        write_each(workspace, on_disk)
    if in_index:
        commit.stage_bytes(repository, in_index)
    return list(dict.fromkeys(messages))


def _unpushed_notice(context: RuleContext, path: str) -> list[str]:
    """Warn if the words that came back are in commits that no remote has, since a push would send them."""
    assert context.append_only
    timeline = context.append_only.undone_redactions.timeline
    commits, pushed = timeline.unpushed
    if not (commits and pushed):
        return []
    texts = TextVersions(timeline.objects, None)

    def lines_at(commits: Collection[str]) -> set[bytes]:
        files = (timeline.revision(commit).stat(path) for commit in commits)
        return {line for file in files for line in texts.lines(file, is_log=False)}

    current = texts.lines(context.book.snapshot.stat(path), is_log=False)
    with_words = {current[hit.line - 1] for hit in context.append_only.undone_redactions.hits_by_path[path]}
    if not with_words & (lines_at(timeline.parents) - lines_at(pushed)):
        return []
    notice = "Commits that no remote has yet still hold the redacted words, and a push would send them."
    if len(pushed) == 1 and len(timeline.parents) == 1:
        notice += f" To keep the words here, run `git reset --soft {pushed[0][:12]}`, `git add -u`, and save."
    return [notice]


def _paths_to_redact(context: RuleContext) -> list[str]:
    """Return the files to which redacted text came back, unless that is waived."""
    assert context.append_only
    if returned_text_severity(context, context.append_only.timeline) == "off":
        return []
    waivers = load_waivers(context.book.snapshot, context.config.root)
    return [
        path
        for path in context.append_only.undone_redactions.hits_by_path
        if returned_text_id(context, path) not in waivers
    ]


def _redacted(context: RuleContext, path: str, data: bytes) -> bytes:
    """Return the file's bytes with markers, and without the lines that this turns into duplicates."""
    assert context.append_only
    undone = context.append_only.undone_redactions
    data = with_markers(stream_of(data), undone.hits_by_path[path])
    lines = lines_of(data)
    numbers = {line.line for line in undone.lines_by_path.get(path, ())} | {
        hit.line for hit in undone.hits_by_path[path]
    }
    if duplicates := _duplicate_lines(undone.timeline, path, lines, numbers):
        with suppress(Unreadable):  # then the line stays twice, which does no harm
            splice = Splice(data)
            for number in sorted(duplicates, reverse=True):
                splice.delete(range(number, number + 1))
            return splice.data
    return data


def _duplicate_lines(timeline: Timeline, path: str, lines: Lines, redacted: set[int]) -> set[int]:
    """Return the number of the later copy of each line that a merge in progress kept in both its forms.

    The sides `A, Ann, S` and `A, [name]` merge to `A, Ann, S, [name]`. The right result is `A, [name], S`,
    which begins with the text of both. A line that is committed twice must stay twice.
    """
    tips = tips_being_merged(timeline.repository)
    texts = TextVersions(timeline.objects, None)
    sides = [texts.lines(timeline.revision(tip).stat(path), is_log=False) for tip in tips] if tips[1:] else []
    before = texts.lines(timeline.book.snapshot.stat(path), is_log=False)
    duplicates: set[int] = set()
    for number in sorted(redacted) if sides else ():
        plain, marked = before[number - 1], lines[number - 1]
        copies = [other for other, line in enumerate(lines, 1) if line == marked and other not in duplicates]
        most = max(side.count(plain) + side.count(marked) for side in sides)
        if marked in before and len(copies) > max(most, 1):
            duplicates.add(copies[-1])
    return duplicates


def _add_trailers(repository: Repository, paths: list[str]) -> None:
    """Add `Redacts:` trailers to the message that git has prepared for a merge or a squash."""
    for name in ("SQUASH_MSG", "MERGE_MSG"):
        if paths and (file := repository.git_dir / name).is_file():
            message = file.read_bytes()
            trailers = [to_bytes(f"Redacts: {path}\n") for path in paths]
            if missing := [trailer for trailer in trailers if b"\n" + trailer not in message]:
                replace_file(file, message.rstrip() + b"\n\n" + b"".join(missing))
            return


def fix_book(workspace: Workspace, scope: Scope) -> list[str]:
    """Fix the working tree, and return messages. A file whose edit was staged is staged again."""
    messages: list[str] = []
    with write_lock(workspace):
        messages += (redacted := redact_again(workspace, scope))
        staged = _losses(open_context(workspace, scope)) if scope.staged else _staged_losses(workspace)
        head = workspace.repository.head if workspace.repository else None
        # Fix every uncommitted change, since `git commit -a` and `git commit PATH` use another index.
        on_disk = Scope(base=head) if scope.staged else scope
        written: list[str] = []
        fixed = set(staged)
        for _ in range(_MAX_ROUNDS):
            book, paths = _fix_once(workspace, on_disk, fixed, messages, with_index=not scope.staged)
            if not paths:
                break
            written += paths
        # A restored file that git ignores only counts once it is staged.
        ignored = {path for path in fixed if book.snapshot.stat(path) is None}
        messages += _stage(workspace, sorted({*staged, *ignored}), book)
        if written:  # what was restored may come from a side that lacked a redaction
            messages += redact_again(workspace, scope)
    if (written or redacted) and not scope.staged and workspace.repository:
        messages.append(
            "Nothing is committed yet: look it over, then run `threadbook save -m WHAT --why WHY`."
        )
    return list(dict.fromkeys(messages))


def _fix_once(
    workspace: Workspace, scope: Scope, fixed: set[str], messages: list[str], *, with_index: bool
) -> tuple[Book, list[str]]:
    """Apply the first kind of fix that has work to do. Return the book before, and the written paths."""
    context = open_context(workspace, scope)
    restored: dict[str, Content] = {}
    reviser = None if active_agent() else Reviser(workspace, context)
    conflicts = pending_conflicts(context)
    messages += [
        f"Left {path}, which has conflict markers. Resolve the conflict first." for path in conflicts
    ]
    for path, missing_texts in unwaived_missing_text(context).items():
        if path in conflicts:
            continue
        restorer = Restorer(workspace, context, restored)
        try:
            with reporting_memory_errors():
                if not (reviser and reviser.accept_edit(path, missing_texts)):
                    restorer.restore(path, missing_texts)
        except (Unreadable, CannotRevise) as error:
            restorer.messages = [f"Cannot restore {path}: {error.message}. {error.hint}"]
        fixed.add(path)
        messages += restorer.messages
    if reviser:
        reviser.link_orphan_versions()
        restored |= reviser.files
        fixed.update(reviser.kept)
        messages += [
            f"Revised {path}: its earlier text is {abbreviated_list(kept)}."
            for path, kept in reviser.kept.items()
        ]
    files: Mapping[str, Content] = restored
    if not files:
        files, notes = restore_frozen(workspace, context)
        messages += notes
    if not files:
        files, notes = follow_moves(workspace, context)
        messages += notes
    if not files and with_index:
        files, notes = complete_stubs(workspace, context.book, context.book.records)
        messages += notes
    if not files and with_index:
        files, notes = _index_files(workspace, context)
        messages += notes
    if files:
        write_each(workspace, files)
    return context.book, list(files)


def _index_files(workspace: Workspace, context: RuleContext) -> tuple[dict[str, bytes], list[str]]:
    """Return the files that bring the state's list of threads up to date, and messages."""
    rule = all_rules()["thread-unindexed"]
    if rule.severity(context.config) == "off":
        return {}, []
    waivers = load_waivers(context.book.snapshot, context.config.root)
    findings = [
        finding for finding in rule.check(context) if replace(finding, rule=rule.id).id not in waivers
    ]
    return fix_thread_index(
        workspace, context.book, {str(finding.about or finding.path) for finding in findings}
    )


def _staged_losses(workspace: Workspace) -> list[str]:
    """Return the files whose staged version lacks protected text."""
    repository = workspace.repository
    if repository is None or repository.names("ls-files", "-z", "--unmerged"):
        return []
    return _losses(open_context(workspace, Scope(staged=True)))


def _losses(context: RuleContext) -> list[str]:
    """Return the files that lack append-only or frozen text."""
    return [*unwaived_missing_text(context), *changed_frozen_sections(context)]


def _stage(workspace: Workspace, fixed: list[str], book: Book) -> Iterator[str]:
    """Stage each fixed file with the copies of its edit, unless that would drop lines from the index."""
    repository, objects = workspace.repository, workspace.objects
    if not (fixed and repository and objects and repository.head):
        return
    head, paths = Revision(objects, repository.head), []
    for path, entry in commit.index_entries(repository, fixed).items():
        location = workspace.disk(path)
        if location.resolve() != location or not location.is_file():
            continue
        # Find the copies by name, since an interrupted run may have written them.
        named = (
            other
            for other in book.files
            if is_copy_of(other, path) or is_named_after(book.config, other, path)
        )
        copies = [copy for copy in named if not head.stat(copy) and workspace.disk(copy).is_file()]
        elsewhere: list[Stream] = [
            partial(chunks_from_disk, workspace.disk(file)) for file in (path, *copies)
        ]
        committed = filter(None, (Revision(objects, parent).stat(path) for parent in repository.next_parents))
        elsewhere += [partial(objects.chunks, old.blob) for old in committed]
        if entry and _has_unique_text(workspace, path, entry, elsewhere):
            drop = f"To drop that edit: `git add {pathspecs(path)}`"
            yield f"{path} is staged with an edit that the file on disk lacks. {drop}"
        else:
            paths += [*copies, path]
    commit.stage(repository, paths)
    yield from (f"Staged {path}." for path in dict.fromkeys(paths))


def _has_unique_text(workspace: Workspace, path: str, entry: str, elsewhere: Collection[Stream]) -> bool:
    """Whether the staged version has a line that none of the files `elsewhere` has."""
    objects = workspace.require_objects()
    mode, blob = entry.split()
    if mode == "120000":
        return False
    staged = checked_out(objects, path, blob)
    if any(same_bytes(staged, stream) for stream in elsewhere):
        return False
    is_large = objects.read_if_small(blob) is None
    if is_binary(first_chunk(staged)) or (
        is_large and TextVersions(objects, None).is_attachment(File("file", blob))
    ):
        return True
    only_staged = set(_unquoted_lines(staged))
    for stream in elsewhere:
        only_staged.difference_update(() if is_binary(first_chunk(stream)) else _unquoted_lines(stream))
    return bool(only_staged)


def _unquoted_lines(stream: Stream) -> Iterator[bytes]:
    """Yield the lines without the marks with which an addendum quotes them."""
    return (line.lstrip(b"+> ").rstrip() for line in each_line(stream()) if line.strip())
