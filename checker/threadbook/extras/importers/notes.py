"""One import of notes from start to end: read, plan, check the plan, and commit it."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import takewhile
from pathlib import Path

from threadbook.base.errors import ThreadbookError
from threadbook.base.markdown.names import key_of
from threadbook.base.markdown.splice import Splice, as_text
from threadbook.base.wording import count, some
from threadbook.book.links import Links, link_to
from threadbook.checks.engine import audit, open_subject
from threadbook.checks.finding import Finding
from threadbook.commands.write.edits import RecordEdit
from threadbook.commands.write.thread_index import fits, list_threads
from threadbook.commands.write.transaction import PlannedCommit, commit_all, exclusive
from threadbook.extras.importers import planner as log_blocks
from threadbook.extras.importers.discovery import find_notes, label_of, own_parts, project_of
from threadbook.extras.importers.draft import Draft
from threadbook.extras.importers.earlier_imports import find_receipt
from threadbook.extras.importers.formats import FORMATS
from threadbook.extras.importers.originals import changed_files, keep_originals, refuse_secrets
from threadbook.extras.importers.pieces import Reading
from threadbook.extras.importers.planner import Planner, single_file
from threadbook.extras.importers.report import Outcome, counted, describe
from threadbook.extras.importers.source import Source, add_pictures, read_source
from threadbook.git.snapshots import Revision
from threadbook.git.timeline import Scope
from threadbook.git.workspace import Place
from threadbook.ledger.threads import ThreadIndex

_SHOWN = 10

_ORIGINALS, _ENTRIES, _STATIC, _REST = range(4)
_REASONS = (
    "The imported records cite these files, which are kept as they came.",
    "Finished work keeps its dates and statuses, and is append-only from now on.",
    "Later sessions rely on these, so they have a commit of their own.",
    "The next session starts from the state and the end of the log.",
)

_SITUATION = re.compile("focus|objective|situation")
_SITUATION_BYTES = 300
_NEW_BOOK = "The book is new."  # how the template's state begins, before the guide's opening


def refuse_uncommitted(place: Place, draft: Draft) -> None:
    """The owner's own edits must not ride along in an import's commits."""
    repository = place.require_repository()
    if repository.head is None:
        raise ThreadbookError("the book has no commit yet", "Commit it as it is, and then import.")
    head, snapshot = Revision(place.require_objects(), repository.head), draft.book.snapshot
    if edited := [path for path in draft.files if snapshot.stat(path) != head.stat(path)]:
        message = f"the import would add to {some(edited)}, where changes are not committed"
        raise ThreadbookError(message, "Commit them first, with `threadbook save` or git.")
    if hidden := [path for path in draft.files if not snapshot.stat(path) and place.disk(path).exists()]:
        raise ThreadbookError(
            f"the import would overwrite {some(hidden)}, which git ignores", "Move it away."
        )


def vet(place: Place, draft: Draft, planner: Planner) -> list[Finding]:
    """The warnings that the import would add. An error stops it, since entries cannot be edited later."""
    scope = Scope(base="HEAD")
    after = audit(open_subject(place, scope, draft.result())).findings
    found = [
        it for it in after if it.path in draft.files and it.rule not in ("commit-pending", "session-unlogged")
    ]
    if any(draft.book.snapshot.stat(it.path or "") for it in found):
        standing = {it.id for it in audit(open_subject(place, scope, draft.book)).findings}
        found = [it for it in found if it.id not in standing]
    origins = {
        step.spot.path: piece.where for piece, step in planner.steps.items() if step.spot and step.action
    }
    errors = [
        f"{it.path}{f', from {origins[it.path]}' if it.path in origins else ''}: {it.message} ({it.rule})"
        for it in found
        if it.severity == "error"
    ]
    if errors:
        raise ThreadbookError(
            "\n  ".join(["the book would not pass its check, so nothing was imported:", *errors[:_SHOWN]]),
            "Mend that in the source, or leave the file out with `--exclude PATTERN`.",
        )
    return found


def plan_commits(draft: Draft, planner: Planner, outcome: Outcome) -> list[PlannedCommit]:
    rounds = {path: _round(draft, planner, path) for path in draft.files}
    # A hook checks each commit alone, so what a record links to comes no later than the record.
    waiting = list(rounds)
    while waiting:
        path = waiting.pop()
        for target in planner.targets.used.get(path, ()):
            if rounds.get(target, _ORIGINALS) > rounds[path]:
                rounds[target] = rounds[path]
                waiting.append(target)
    commits = []
    for number, reason in enumerate(_REASONS):
        if paths := [path for path in draft.files if rounds[path] == number]:
            about = f"The source is {FORMATS[outcome.format].ABOUT}."
            body = textwrap.fill(f"{about} {reason}", 72)
            message = f"{_subject(outcome, number, paths)}\n\n{body}\n\nImported-From: {outcome.source}\n"
            commits.append(PlannedCommit(paths, message))
    return commits


def _round(draft: Draft, planner: Planner, path: str) -> int:
    kind = draft.book.config.kind_of(path)
    if kind is None or kind.is_a("log") or path == planner.receipt.path:
        return _REST
    if kind.is_a("raw"):
        return _ORIGINALS
    return {"append-only": _ENTRIES, "static": _STATIC, "mutable": _REST}[kind.category]


def _subject(outcome: Outcome, number: int, paths: list[str]) -> str:
    if number == _ORIGINALS:
        return f"Keep {count(len(paths), 'original')} from {outcome.source}"
    among = set(paths)
    what = counted(record for record in outcome.records if record.path in among)
    return f"Import {what} from {outcome.source}" if what else f"Log the import of {outcome.source}"


def point_from_state(planner: Planner, brought: str) -> list[str]:
    """Lists the active threads and notes the import, as far as the state has room. Returns remarks."""
    draft = planner.draft
    state = single_file(draft.book, "state")
    if state is None or not draft.has(state) or not brought:
        return []
    _replace_opening(planner, state)
    book = draft.result()
    index = ThreadIndex(Links(book))
    edit = _edit(draft, state)
    for path, spans in index.leftover().items():
        for lines in spans if path in draft.files else ():
            # Only a line as an import wrote it: any other may hold the owner's words.
            written = link_to(state, path, Links(draft.book).title(path))
            if len(lines) == 1 and edit.splice.line(lines[0]).endswith(written):
                edit.splice.delete(lines)
    draft.put(state, edit.splice.data)

    missing = set(index.missing())
    titles = {path: index.links.title(path) for path in draft.files if path in missing}
    listed = list(titles.items())
    while listed:
        list_threads(edit := _edit(draft, state), dict(listed))
        if fits(edit):
            draft.put(state, edit.splice.data)
            break
        del listed[min(len(listed) - 1, (edit.record.kind.limit("bytes") or 0) // 20) :]

    edit = _edit(draft, state)
    edit.add_items("timeline", "Timeline", f"{planner.today}: imported {as_text(planner.source.label)}")
    if fits(edit) and not planner.is_repeat and edit.section("timeline"):
        draft.put(state, edit.splice.data)
    if unlisted := len(titles) - len(listed):
        return [f"{state} has no room to list {count(unlisted, 'more active thread')}. Pause or close some."]
    return []


def _replace_opening(planner: Planner, state: str) -> None:
    """The template's first words ask what the work is. That is known now."""
    draft, label = planner.draft, as_text(planner.source.label)
    opening = draft.book.config.settings.get("guide", {}).get("opening") or ""
    splice = Splice(draft.data(state))
    for number, line in enumerate(splice.lines, 1):
        if line.split() == f"{_NEW_BOOK} {opening}".split():
            unsaid = f"The work so far was imported from {label}. Read it, and sum it up here."
            splice.replace(number, _situation(planner) or unsaid)
    draft.put(state, splice.data)


def _situation(planner: Planner) -> str:
    """The first words of a thread such as Current Focus, if they are a short paragraph."""
    for piece in planner.steps:
        if piece.role == "thread" and piece.progress == "active" and _SITUATION.search(key_of(piece.title)):
            prose = {line.line: line for line in piece.page.document.prose if not line.listed}
            start = next((n for n in piece.part.body if not piece.page.is_blank(n)), 0)
            words = " ".join(prose[n].text for n in takewhile(prose.__contains__, range(start, start + 20)))
            if 0 < len(words.encode()) <= _SITUATION_BYTES and not words.endswith(":"):
                return as_text(words)
    return ""


def _edit(draft: Draft, state: str) -> RecordEdit:
    edit = RecordEdit(draft.place, draft.result(), state)
    edit.splice = Splice(draft.data(state))
    return edit


@dataclass(frozen=True)
class Request:
    path: Path
    format: str | None = None
    name: str | None = None
    exclude: Sequence[str] = ()
    day_first: bool | None = None
    dry_run: bool = False


def import_notes(place: Place, request: Request) -> Outcome:
    if place.repository is None:
        raise ThreadbookError("an import makes commits, and there is no git repository", "Run `git init`.")
    with exclusive(place):
        book = place.working_book()
        found = find_notes(place, book.config, request.path, request.format)
        project = project_of(place, found.folder)
        own = own_parts(place, book.config, found.folder)
        source = read_source(found.folder, label_of(place, found.folder), request.exclude, found.only, own)
        source.day_first = request.day_first
        add_pictures(source, found.folder, project)
        reading = _read(source, found.format, request.path)
        receipt = find_receipt(book, source.label, found.format, reading.pieces, request.name)
        changed = changed_files(source.files, receipt)
        outcome = Outcome(source.label, found.format, request.dry_run, left_out=source.left_out)
        outcome.remarks += [
            f"This import leaves out other notes. For them: `{it}`" for it in found.passed_over
        ]
        if not changed:
            return outcome
        refuse_secrets(source.label, changed)
        _refuse_unclear_dates(source.label, reading)

        within = found.folder.relative_to(project).parts
        climb = max(path.count("../") for path in source.files)
        draft = Draft(place, book)
        for path, data in keep_originals(
            book, receipt, changed, "/".join(within[len(within) - climb :])
        ).items():
            draft.put(path, data)
        planner = Planner(draft, source, receipt, date.today().isoformat())
        planner.plan(reading.pieces, "/".join(within), is_here=project == place.top)
        describe(outcome, planner, reading, changed)
        _note_in_book(planner, outcome)
        draft.put(receipt.path, receipt.text.encode())

        refuse_uncommitted(place, draft)
        outcome.warnings = vet(place, draft, planner)
        commits = plan_commits(draft, planner, outcome)
        outcome.commits = [(commit.message.partition("\n")[0], None) for commit in commits]
        if not request.dry_run:
            made = commit_all(place, draft.files, commits)
            outcome.commits = [(it[0], id) for it, id in zip(outcome.commits, made, strict=False)]
        return outcome


def _read(source: Source, name: str, given: Path) -> Reading:
    if not source.pages:
        hint = "Notes are read from .md and .txt files. Convert others first, with pandoc for example."
        raise ThreadbookError(f"there is no Markdown or text to import in {given}", hint)
    return FORMATS[name].read(source)


def _refuse_unclear_dates(label: str, reading: Reading) -> None:
    for piece in reading.pieces:
        if piece.unclear_day:
            hint = "Say which comes first: `--dates day-first` or `--dates month-first`."
            raise ThreadbookError(
                f"{label}/{piece.where}: the date {piece.unclear_day} could mean two days", hint
            )


def _note_in_book(planner: Planner, outcome: Outcome) -> None:
    """The next session reads the state and the end of the log, and should learn of the import there."""
    outcome.remarks += point_from_state(planner, counted(outcome.records))
    if any(record.kind != "session" for record in outcome.records):
        body = f"Brought in {counted(outcome.records)}. The originals are in `{outcome.raw_folder}`."
        planner.draft.append(
            planner.log, log_blocks.block(planner.today, "", f"Imported {outcome.source}", body)
        )
