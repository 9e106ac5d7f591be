"""One import of notes from start to end: read, plan, check the plan, and commit it."""

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from threadbook.base import progress
from threadbook.base.errors import ThreadbookError
from threadbook.base.wording import abbreviated_list, count
from threadbook.book.contents import Book
from threadbook.book.snapshot import on_disk
from threadbook.checks.engine import check_edit, open_context
from threadbook.checks.finding import Finding
from threadbook.commands.write.transaction import PlannedCommit, write_and_commit, write_lock
from threadbook.extras.importers.chapters import place_notes_chapters
from threadbook.extras.importers.discovery import FoundNotes, assign_files, find_notes, label_of, project_of
from threadbook.extras.importers.files import FileList, is_page, list_files, relative_path
from threadbook.extras.importers.formats import FORMATS, docx
from threadbook.extras.importers.names import kinds_by_name
from threadbook.extras.importers.pieces import ParsedSource
from threadbook.extras.importers.planner import PlannedBook, Planner, session_block
from threadbook.extras.importers.receipts import (
    Receipt,
    changed_files,
    find_receipt,
    keep_originals,
    read_receipts,
    refuse_secrets,
)
from threadbook.extras.importers.report import NotesReport, describe, joined, summarize
from threadbook.extras.importers.source import NotesSource, add_pictures, read_source
from threadbook.extras.importers.state import update_state
from threadbook.git.snapshots import Revision
from threadbook.git.timeline import Scope
from threadbook.git.workspace import Workspace

_MAX_LISTED = 10
_NO_NOTES_HINT = "Notes are read from .md and .txt files. For a folder of Word files, add `--from docx`."

# An import makes up to four commits, in this order and with these reasons.
_ORIGINALS, _ENTRIES, _STATIC, _REST = range(4)
_REASONS = (
    "The imported records cite these files, which are kept as they came.",
    "Finished work keeps its dates and statuses, and is append-only from now on.",
    "Later sessions rely on these, so they have a commit of their own.",
    "The next session starts from the state and the end of the log.",
)


@dataclass(frozen=True)
class ImportRequest:
    """The options of one import of notes."""

    path: Path
    format: str | None = None
    name: str | None = None
    exclude: Sequence[str] = ()
    day_first: bool | None = None
    dry_run: bool = False


@progress.step("Importing notes")
def import_notes(workspace: Workspace, request: ImportRequest) -> NotesReport:
    """Import the notes at a path, and return the report. Either all of it is committed, or none."""
    if workspace.repository is None:
        raise ThreadbookError("an import makes commits, and there is no git repository", "Run `git init`.")
    with write_lock(workspace):
        book = workspace.working_book()
        listed = list_files(workspace, book.config, request.path, request.exclude)
        sources = _read_sources(workspace, book, listed, request)
        first = next(iter(sources))
        is_alone = len(sources) == 1
        report = NotesReport(
            sources[first].label if is_alone else label_of(workspace, listed.folder),
            first.format if is_alone else "notes",
            request.dry_run,
            folder=relative_path(first.folder, listed.folder) if is_alone else ".",
        )
        planned = PlannedBook(workspace, book)
        planners = []
        receipts: dict[Path, Receipt] = {}
        # Inner folders come first, so that the notes around them can link to their records.
        for found, source in sorted(sources.items(), key=lambda item: -len(item[0].folder.parts)):
            prefix = relative_path(found.folder, listed.folder)
            if planner := _plan_source(planned, found, source, request, report, prefix, receipts):
                planners.append(planner)
        report.leave_out(listed.left_out)
        if not planners:
            return report
        _note_in_book(planners, report)

        _refuse_uncommitted(workspace, planned)
        report.warnings = _check_planned_book(workspace, planned, report)
        commits = _plan_commits(planned, planners, report)
        report.commits = [(commit.message.partition("\n")[0], None) for commit in commits]
        if not request.dry_run:
            commit_ids = write_and_commit(workspace, planned.files, commits)
            report.commits = [
                (subject, id) for (subject, _), id in zip(report.commits, commit_ids, strict=False)
            ]
        return report


def _read_sources(
    workspace: Workspace, book: Book, listed: FileList, request: ImportRequest
) -> dict[FoundNotes, NotesSource]:
    """Read each folder of notes among the listed files. All that is not read is noted as left out."""
    kinds = kinds_by_name(book.config)
    receipts = [] if request.name else list(read_receipts(book))
    found_notes = find_notes(listed, request.format, kinds)
    excluded = {on_disk(listed.folder, path) for path in listed.left_out}
    sources = {}
    for found, paths in assign_files(workspace, listed, found_notes, receipts).items():
        label = label_of(workspace, found.folder)
        source = read_source(found.folder, label, paths, is_one_file=listed.is_one_file)
        source.day_first, source.kinds = request.day_first, kinds
        add_pictures(source, found.folder, project_of(workspace, found.folder), excluded)
        prefix = relative_path(found.folder, listed.folder)
        listed.left_out |= {joined(prefix, path): reason for path, reason in source.left_out.items()}
        if source.pages or (found.format == "docx" and source.files):
            sources[found] = source
        else:
            listed.left_out |= {joined(prefix, path): "not a note" for path in source.files}
    if request.name and len(sources) > 1:
        raise ThreadbookError(f"{request.path} holds {len(sources)} sets of notes", "Give --name to one.")
    if sources:
        return sources
    reasons = {path: reason for path, reason in listed.left_out.items() if is_page(path)}
    if listed.holds_book:
        hint = "Move the notes into a folder of their own, such as old-notes/, and name that."
        raise ThreadbookError(f"{request.path} is this book, or a part of it", hint)
    lines = [f"{path}: {reason}" for path, reason in reasons.items()][:_MAX_LISTED]
    raise ThreadbookError(
        "\n  ".join([f"there is no Markdown or text to import in {request.path}", *lines]), _NO_NOTES_HINT
    )


def _plan_source(
    planned: PlannedBook,
    found: FoundNotes,
    source: NotesSource,
    request: ImportRequest,
    report: NotesReport,
    prefix: str,
    receipts: dict[Path, Receipt],
) -> Planner | None:
    """Plan the import of one source, and add it to the report. Return None if nothing in it is new.

    `prefix` is its folder's path in the report. Its receipt is added to `receipts`, by its folder.
    """
    workspace, book = planned.workspace, planned.result()
    parsed = FORMATS[found.format].read(source)
    if not source.pages:
        raise ThreadbookError(f"there is no Word file to import in {request.path}", "Leave out `--from`.")
    if found.format == "docx":
        docx.fit_to_book(parsed, source, book)
    else:
        place_notes_chapters(parsed, book)
    labels = [other.label for other in receipts.values()]
    receipt = find_receipt(book, source.label, found.format, parsed.pieces, request.name, labels)
    # An archived copy of a memory bank repeats the decisions of the one in use.
    elsewhere = {row.sum for other in receipts.values() for row in other.made.values()}
    parsed.pieces = [
        piece for piece in parsed.pieces if piece.role != "entry" or piece.text_hash not in elsewhere
    ]
    others = {
        joined(relative_path(folder, found.folder), file): path
        for folder, other in receipts.items()
        for file, path in other.link_targets(book).items()
    }
    receipts[found.folder] = receipt
    changed = changed_files(source.files, receipt)
    report.unchanged += [joined(prefix, file) for file in source.files if file not in changed]
    if not changed:
        return None
    refuse_secrets(source.label, changed)
    _refuse_unclear_dates(source.label, parsed)

    project = project_of(workspace, found.folder)
    within = found.folder.relative_to(project).parts
    levels_up = max(path.count("../") for path in source.files)
    above = "/".join(within[len(within) - levels_up :])
    planner = Planner(planned, source, receipt, date.today().isoformat())
    for path, data in keep_originals(book, receipt, changed, above).items():
        planned.put(path, data)
    planner.plan(parsed.pieces, "/".join(within), project == workspace.top, others)
    describe(report, planner, parsed, changed, prefix)
    planned.put(receipt.path, receipt.text.encode())
    return planner


def _refuse_unclear_dates(label: str, parsed: ParsedSource) -> None:
    for piece in parsed.pieces:
        if piece.unclear_day and piece.role in ("entry", "log"):
            hint = "Say which comes first: `--dates day-first` or `--dates month-first`."
            raise ThreadbookError(
                f"{label}/{piece.location}: the date {piece.unclear_day} could mean two days", hint
            )


def _note_in_book(planners: list[Planner], report: NotesReport) -> None:
    """Mention the import in the state and the log, which the next session reads first."""
    planner = planners[0]
    report.remarks += update_state(planner, report.source, summarize(report.records))
    if any(record.kind != "session" for record in report.records):
        body = f"Brought in {summarize(report.records)}. The originals are in `{report.raw_folder}`."
        planner.planned.append(
            planner.log, session_block(planner.today, "", f"Imported {report.source}", body)
        )


def _refuse_uncommitted(workspace: Workspace, planned: PlannedBook) -> None:
    """Raise if the import would commit the user's own edits, or overwrite an ignored file."""
    repository = workspace.require_repository()
    if repository.head is None:
        raise ThreadbookError("the book has no commit yet", "Commit it as it is, and then import.")
    head, snapshot = Revision(workspace.require_objects(), repository.head), planned.book.snapshot
    if edited := [path for path in planned.files if snapshot.stat(path) != head.stat(path)]:
        message = f"the import would add to {abbreviated_list(edited)}, where changes are not committed"
        raise ThreadbookError(message, "Commit them first, with `threadbook save` or git.")
    if hidden := [
        path for path in planned.files if not snapshot.stat(path) and workspace.disk(path).exists()
    ]:
        raise ThreadbookError(
            f"the import would overwrite {abbreviated_list(hidden)}, which git ignores", "Move it away."
        )


def _check_planned_book(workspace: Workspace, planned: PlannedBook, report: NotesReport) -> list[Finding]:
    """Return the warnings that the import would add. Raise on an error: entries cannot be edited later."""
    context = open_context(workspace, Scope(base="HEAD"), planned.result())
    added = check_edit(
        context, planned.book, skip=("commit-pending", "session-unlogged"), paths=planned.files
    )
    origins = {record.path: f", from {record.origin}" for record in report.records}
    errors = [
        f"{error.path}{origins.get(error.path or '', '')}: {error.message} ({error.rule})"
        for error in added.errors
    ]
    if errors:
        raise ThreadbookError(
            "\n  ".join(
                ["the book would not pass its check, so nothing was imported:", *errors[:_MAX_LISTED]]
            ),
            "Fix that in the source, or leave the file out with `--exclude PATTERN`.",
        )
    return list(added.findings)


def _plan_commits(planned: PlannedBook, planners: list[Planner], report: NotesReport) -> list[PlannedCommit]:
    """Group the planned files into commits, as the commit rules require."""
    receipts = {planner.receipt.path for planner in planners}
    groups = {path: _REST if path in receipts else _commit_group(planned, path) for path in planned.files}
    # A hook checks each commit alone, so a link's target must be committed no later than the link.
    stack = list(groups)
    while stack:
        path = stack.pop()
        for target in (target for planner in planners for target in planner.link_rewriter.used.get(path, ())):
            if groups.get(target, _ORIGINALS) > groups[path]:
                groups[target] = groups[path]
                stack.append(target)
    commits = []
    for number, reason in enumerate(_REASONS):
        if paths := [path for path in planned.files if groups[path] == number]:
            about = f"The source is {FORMATS[report.format].ABOUT}."
            body = textwrap.fill(f"{about} {reason}", 72)
            message = (
                f"{_commit_subject(report, number, paths)}\n\n{body}\n\nImported-From: {report.source}\n"
            )
            commits.append(PlannedCommit(paths, message))
    return commits


def _commit_group(planned: PlannedBook, path: str) -> int:
    kind = planned.book.config.kind_of(path)
    if kind is None or kind.is_a("log"):
        return _REST
    if kind.is_a("raw"):
        return _ORIGINALS
    return {"append-only": _ENTRIES, "static": _STATIC, "mutable": _REST}[kind.category]


def _commit_subject(report: NotesReport, number: int, paths: list[str]) -> str:
    if number == _ORIGINALS:
        return f"Keep {count(len(paths), 'original')} from {report.source}"
    committed = set(paths)
    summary = summarize(record for record in report.records if record.path in committed)
    return f"Import {summary} from {report.source}" if summary else f"Log the import of {report.source}"
