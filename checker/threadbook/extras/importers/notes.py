"""One import from start to end: read, plan, check the plan, and only then write."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from threadbook.base.errors import ThreadbookError
from threadbook.commands.write.transaction import commit_all, exclusive
from threadbook.extras.importers import log_blocks
from threadbook.extras.importers.commits import plan_commits
from threadbook.extras.importers.discovery import find_notes, label_of, own_parts, project_of
from threadbook.extras.importers.draft import Draft
from threadbook.extras.importers.formats import FORMATS
from threadbook.extras.importers.matching import find_receipt
from threadbook.extras.importers.originals import changed_files, keep_originals, refuse_secrets
from threadbook.extras.importers.pieces import Reading
from threadbook.extras.importers.planner import Planner
from threadbook.extras.importers.report import Outcome, counted, describe
from threadbook.extras.importers.signposts import point_from_state
from threadbook.extras.importers.source import Source, add_pictures, read_source
from threadbook.extras.importers.vetting import refuse_uncommitted, vet
from threadbook.git.workspace import Place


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
