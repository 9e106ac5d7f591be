"""Bringing a book to a newer template or to other answers, in one commit."""

import os
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from threadbook.base.errors import ThreadbookError
from threadbook.base.package_data import data_root
from threadbook.base.text import canonical
from threadbook.base.wording import some
from threadbook.book.config import CONFIG_NAME
from threadbook.book.contents import Book
from threadbook.checks.engine import check_edit, open_subject
from threadbook.checks.finding import Finding
from threadbook.checks.rules.file import conflict_markers
from threadbook.commands.scaffold import ci_files, dry_run, ignores
from threadbook.commands.scaffold.answers import (
    DOMAIN_FILE,
    Answers,
    Domain,
    answers_in_use,
    find_answers,
    mismatch,
)
from threadbook.commands.scaffold.clients import CLIENT_FILES
from threadbook.commands.scaffold.existing_files import Seeding
from threadbook.commands.scaffold.manifest import PRINTS_NAME, pinned, whole_source
from threadbook.commands.scaffold.render import (
    Origin,
    Template,
    copier_address,
    git_address,
    in_book,
    installed_origin,
    local_path,
    render,
)
from threadbook.commands.scaffold.update_plan import OnConflict, Past, Renewal
from threadbook.commands.write.transaction import PlannedCommit, commit_all
from threadbook.git import commit, setup
from threadbook.git.repository import GitError
from threadbook.git.template_repo import Source
from threadbook.git.timeline import Scope
from threadbook.git.workspace import Place

_WORDS = {
    "_src_path": "the template's source",
    "project_name": "the project's name",
    "variant": "the book's own domain",
    "book_dir": "the book's folder",
    "keep_rules": "the choice of own rules",
    "ci": "the CI host",
    "example": "the sample",
}


@dataclass(frozen=True)
class Wish:
    """Where the user wants the template from. By default: the newest version of the book's own source."""

    source: str | None = None
    ref: str | None = None
    installed: bool = False


@dataclass(frozen=True)
class Upstream:
    template: Template
    history: Source | None  # a repository that may hold the book's earlier versions too
    note: str = ""


def find_upstream(place: Place, stored: Answers, wish: Wish, scratch: Path) -> Upstream:
    recorded, old = str(stored.get("_src_path") or ""), str(stored.get("_commit") or "")
    if wish.source:
        folder = local_path(wish.source)
        address = folder.resolve().as_posix() if folder else copier_address(wish.source)
        if (source := _open(folder.resolve()) if folder else _fetch(wish.source, scratch)) is None:
            hint = "Name a clone of Threadbook, or its URL."
            raise ThreadbookError(f"{wish.source} is no git repository with the template", hint)
        return _pick(source, address, old, wish.ref)

    recorded = whole_source(place, recorded)
    folder = local_path(recorded) if recorded else data_root()
    if folder is None:
        if not wish.installed:
            return _pick(_fetch(recorded, scratch), recorded, old, wish.ref)
        return _installed(None, old, wish.ref)
    # A path that is still relative may have moved along with the book.
    for base in (place.folder.parent, place.folder, place.top, place.top.parent, place.start):
        source = _open(found := (base / folder).resolve())
        if source and (folder.is_absolute() or not old or source.commit(old)):
            if wish.installed:
                return _installed(source, old, wish.ref)
            is_whole = recorded and folder.is_absolute()
            return _pick(source, recorded if is_whole else found.as_posix(), old, wish.ref)
    if not (folder.is_absolute() or wish.installed) and (gone := pinned(place, "source")):
        hint = "Name where it is now with --source, or take this Threadbook's own with --installed."
        raise ThreadbookError(f"the book's template was in {gone}, which is no git repository now", hint)
    note = f"{recorded} is no git repository here, so this uses the template that is installed."
    return _installed(None, old, wish.ref, "" if wish.installed else note)


def _open(folder: Path) -> Source | None:
    return Source.at(folder) if folder.is_dir() else None


def _fetch(address: str, scratch: Path) -> Source:
    try:
        return Source.fetched(git_address(address), scratch / "source.git")
    except GitError as error:
        hint = "Check the network and your access, name another with --source, or use --installed."
        said = error.message.partition(": ")[2]
        raise ThreadbookError(
            f"cannot fetch the template from {copier_address(address)}\n{said}", hint
        ) from None


def _pick(source: Source, address: str, old: str, ref: str | None, note: str = "") -> Upstream:
    commit = source.commit(ref or source.newest())
    if commit is None or not source.has_template(commit):
        raise ThreadbookError(f"{address} has no template at `{ref or source.newest()}`", "Check --ref.")
    if old and (current := source.commit(old)) and source.is_before(commit, current):
        if ref:
            raise going_back(f"`{ref}`")
        commit = current
    return Upstream(Template(Origin(address, commit, source.time(commit)), source), source, note)


def _installed(history: Source | None, old: str, ref: str | None, note: str = "") -> Upstream:
    origin = installed_origin()
    if checkout := Source.at(data_root()):
        return _pick(checkout, origin.source, old, ref or "HEAD", note)
    if ref:
        raise ThreadbookError("--ref needs a git repository with the template", "Name one with --source.")
    own = local_path(origin.source)
    return Upstream(Template(origin), history or (_open(own) if own else None), note)


def going_back(what: str) -> ThreadbookError:
    hint = "Updates only go forward. Install a newer Threadbook, or take an update back with `git revert`."
    return ThreadbookError(f"{what} is older than the template that this book has", hint)


@dataclass
class Update:
    """A planned update. Paths start at the top of the repository."""

    files: dict[str, bytes | None] = field(default_factory=dict)
    executable: set[str] = field(default_factory=set)
    message: str = ""
    conflicts: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)  # those that the update would bring
    notes: list[str] = field(default_factory=list)

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]


def plan_update(
    place: Place, domain: Domain | None, given: Answers, wish: Wish, on_conflict: OnConflict
) -> Update:
    name, stored = _committed_answers(place)
    assert place.repository
    book = dry_run.as_committed(place, {})
    if book.config.folder != place.root + in_book(stored, ""):
        hint = f"If you moved the records, set `book_dir` in {name} to match, and commit."
        raise ThreadbookError(f"{CONFIG_NAME} and {name} name different folders as `book_dir`", hint)
    answers = stored | (domain.answers if domain else answers_in_use(book)) | given
    answers.setdefault("trunk", book.config.trunk or setup.likely_trunk(place.repository))
    if answers.get("keep_rules") and not book.paths_of("rules"):
        answers["keep_rules"] = False
    with tempfile.TemporaryDirectory(prefix="threadbook-", ignore_cleanup_errors=True) as scratch:
        upstream = find_upstream(place, stored, wish, Path(scratch))
        template, past = upstream.template, Past(place, name, upstream.history)
        if template.repository is None and 0 < template.origin.time < past.prints.time:
            raise going_back("the template that is installed")
        seeding = _seeding(place, template, answers, name)
        renewal = Renewal(
            seeding, past, book.config, stored, on_conflict, set(given | (domain.answers if domain else {}))
        )
        renewal.plan()
    _take_domain(seeding, domain)
    _refuse_missing_trunk(place, renewal)

    update = Update({}, seeding.executable, conflicts=renewal.conflicts)
    update.notes = [*filter(None, [upstream.note]), *seeding.notes]
    changes = [key for key in {**stored, **renewal.answers} if key != "_commit" and renewal.changed(key)]
    old, new = (str(it.get("_commit") or "") for it in (stored, renewal.answers))
    is_newer = not (old and new.startswith(old.rpartition("-g")[2])) and old != new
    _spare_ignored(seeding, update)
    if seeding.files or seeding.removed or changes or is_newer:
        _record(seeding, name, seeding.rendering.files[name])
        _record(seeding, PRINTS_NAME, past.prints.with_files(template.origin.time, seeding.made))
        update.message = _message(old, new if is_newer else "", changes, renewal.answers)
    update.files = {**seeding.files, **dict.fromkeys(sorted(seeding.removed))}
    after = dry_run.as_committed(place, update.files)
    update.notes += filter(None, [mismatch(after, renewal.answers)])
    if update.files:
        hidden = ignores.hidden_folders(place, after.config)
        update.notes += [f"Git {ignores.warning(it)}. {ignores.advice(place, it)}" for it in hidden]
    if update.files and not update.conflicts:
        _refuse_to_unprotect(book, after)
        update.findings = list(check_edit(open_subject(place, Scope(staged=True), after)).findings)
    return update


def apply_update(place: Place, update: Update) -> None:
    """With conflicts, the files are written with their markers and not committed."""
    assert place.repository
    commit.refuse_unless_ready(place.repository)
    if dirty := sorted(setup.uncommitted(place.repository, update.files)):
        raise ThreadbookError(
            f"the update changes {some(dirty)}, where you have uncommitted work",
            "Commit that, and run the command again. Other files can stay as they are.",
        )
    commits = [] if update.conflicts else [PlannedCommit(sorted(update.files), update.message)]
    commit_all(place, update.files, commits, executable=update.executable)
    for path in (path for path, data in update.files.items() if data is None):
        with suppress(OSError):  # at the first folder that holds something
            for folder in place.disk(path).parents:
                folder.rmdir()


def _committed_answers(place: Place) -> tuple[str, Answers]:
    found = find_answers(place.folder)
    if found is None:
        hint = "Only a book from `threadbook init` or `copier copy` has a template to follow."
        raise ThreadbookError(f"there is no answers file in {place.folder}", hint)
    if not (place.repository and place.repository.head):
        raise ThreadbookError("the book has no commit yet", "`threadbook init` makes the first.")
    book = place.working_book()
    _refuse_open_conflicts(place, book)
    own = [place.root + found[0], *book.config.sources]
    if dirty := sorted(setup.uncommitted(place.repository, own)):
        raise ThreadbookError(f"there are uncommitted changes in {some(dirty)}", "Commit them first.")
    return found


def _refuse_open_conflicts(place: Place, book: Book) -> None:
    assert place.repository
    merged = [*book.paths_of("rules"), *book.paths_of("config")]
    marked = {path: markers[0][0] for path in merged if (markers := conflict_markers(book, path))}
    if left := sorted(setup.uncommitted(place.repository, marked)):
        raise ThreadbookError(
            f"a conflict is left in {some([f'{path}:{marked[path]}' for path in left])}",
            "Settle the lines between <<<<<<< and >>>>>>>, then commit the update's files together.",
        )


def _seeding(place: Place, template: Template, answers: Answers, name: str) -> Seeding:
    rendering = render(template, answers, name)
    if answers.get("example"):  # a book that is in use gets no more of a sample
        plain = render(template, answers | {"example": False}, name)
        rendering.files = plain.files | {name: rendering.files[name]}
    rendering.files = ci_files.for_folder(rendering.files, place.root)
    if answers.get("keep_rules"):
        rendering.files.pop(in_book(answers, "rules.md"), None)
    return Seeding(place, rendering)


def _spare_ignored(seeding: Seeding, update: Update) -> None:
    """Settings that git ignores are this machine's own, and an update is a commit."""
    assert seeding.place.repository
    paths = {seeding.place.root + name for name in CLIENT_FILES} & {*seeding.files, *seeding.removed}
    for path in sorted(setup.ignored(seeding.place.repository, paths) if paths else ()):
        name = path.removeprefix(seeding.place.root)
        is_wanted = name in seeding.rendering.files
        todo = "Run `threadbook init` to wire it up." if is_wanted else "Take the book's entries out by hand."
        update.notes = [note for note in update.notes if path not in note]
        update.notes.append(f"Git ignores {path}, so it is unchanged. {todo}")
        seeding.files.pop(path, None)
        seeding.removed.discard(path)


def _take_domain(seeding: Seeding, domain: Domain | None) -> None:
    files = dict(domain.files) if domain else {}
    if DOMAIN_FILE in seeding.rendering.files and not seeding.existing(DOMAIN_FILE):
        files.setdefault(DOMAIN_FILE, seeding.rendering.files[DOMAIN_FILE])
    for name, data in files.items():
        _record(seeding, name, data)


def _record(seeding: Seeding, name: str, data: bytes) -> None:
    file = seeding.place.disk(path := seeding.place.root + name)
    if not os.path.lexists(file) or canonical(file.read_bytes()) != canonical(data):
        seeding.files[path] = data


def _refuse_missing_trunk(place: Place, renewal: Renewal) -> None:
    assert place.repository
    trunk = renewal.answers.get("trunk")
    if trunk and renewal.changed("trunk") and not setup.has_branch(place.repository, trunk):
        hint = f"Name it, as in `--trunk {setup.likely_trunk(place.repository)}`."
        raise ThreadbookError(f"the trunk `{trunk}` is no branch here", hint)


def _refuse_to_unprotect(before: Book, after: Book) -> None:
    if bare := [it for it in before.files if before.config.protects(it) and not after.config.protects(it)]:
        raise ThreadbookError(
            f"after this update, {some(bare)} would no longer be append-only",
            "Nothing changed. Give those files an append-only kind in threadbook.yml, commit, and try again.",
        )


def _message(old: str, new: str, changes: list[str], answers: Answers) -> str:
    def name(key: str) -> str:
        return _WORDS.get(key) or "the " + key.strip("_").replace("_", " ")

    def said(key: str) -> str:
        value = answers.get(key)
        if key == "variant":
            return "The book's own domain file changed."
        words = ", ".join(value) if isinstance(value, list) else str(value or "")
        return f"The answer for {name(key)} is now {' '.join(words.split()) or 'none'}."

    if new:
        subject = f"Bring the book to template {new[:10]}"
        reasons = [f"The rules and the checker's pin follow the template{old and ', on from ' + old[:10]}."]
    elif changes:
        what = (
            " and ".join(map(name, changes)) if len(changes) < 3 else f"{len(changes)} of the book's answers"
        )
        subject, reasons = f"Change {what}", []
    else:
        subject, reasons = "Bring the seeds in line with the template", ["They were missing or behind."]
    return "\n".join([subject, "", *reasons, *map(said, changes), ""])
