"""`threadbook update`: move a book to a newer template or to other answers, in one commit."""

import os
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from threadbook.base import progress
from threadbook.base.clients import client_path
from threadbook.base.errors import ThreadbookError
from threadbook.base.package_data import data_root
from threadbook.base.text import canonical
from threadbook.base.wording import abbreviated_list
from threadbook.book.config import CONFIG_NAME
from threadbook.book.contents import Book
from threadbook.checks.engine import check_edit, open_context
from threadbook.checks.finding import Finding
from threadbook.checks.rules.file import conflict_markers
from threadbook.commands.scaffold import ci_files, dry_run, ignores
from threadbook.commands.scaffold.answers import (
    DOMAIN_FILE,
    Answers,
    Domain,
    answers_from_domain_file,
    domain_mismatch,
    find_answers,
)
from threadbook.commands.scaffold.clients import CLIENT_FILES, PLUGIN_FILES
from threadbook.commands.scaffold.existing_files import FilePlan
from threadbook.commands.scaffold.manifest import MANIFEST_NAME, absolute_source, pinned
from threadbook.commands.scaffold.origin import Origin, copier_address, git_address, local_path
from threadbook.commands.scaffold.render import RenderedTemplate, Template, in_book, installed_origin, render
from threadbook.commands.scaffold.update_plan import OnConflict, TemplateHistory, UpdatePlanner
from threadbook.commands.write.transaction import PlannedCommit, write_and_commit
from threadbook.git import commit, setup
from threadbook.git.repository import GitError
from threadbook.git.template_repo import TemplateRepo
from threadbook.git.timeline import Scope
from threadbook.git.workspace import Workspace

# What a commit message calls each answer whose key does not read well.
_ANSWER_TITLES = {
    "_src_path": "the template's source",
    "project_name": "the project's name",
    "variant": "the book's own domain",
    "book_dir": "the book's folder",
    "keep_rules": "the choice of own rules",
    "ci": "the CI host",
    "merges": "the way of merging",
    "example": "the sample",
}


@dataclass(frozen=True)
class TemplateChoice:
    """Where the user wants the template from. The default is the newest version in the book's own source."""

    source: str | None = None
    ref: str | None = None
    installed: bool = False


@dataclass(frozen=True)
class Upstream:
    """The version of the template that an update moves to."""

    template: Template
    history: TemplateRepo | None  # a repository that may hold the book's earlier versions too
    note: str = ""


@dataclass
class Update:
    """A planned update. Paths are relative to the top of the repository, and None deletes a file."""

    files: dict[str, bytes | None] = field(default_factory=dict)
    executable: set[str] = field(default_factory=set)
    message: str = ""
    conflicts: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)  # those that the update would add
    notes: list[str] = field(default_factory=list)

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "error"]


@progress.step("Planning the update")
def plan_update(
    workspace: Workspace,
    domain: Domain | None,
    given: Answers,
    choice: TemplateChoice,
    on_conflict: OnConflict,
) -> Update:
    """Work out and check an update without writing anything. `given` holds the answers to change."""
    answers_name, stored = _committed_answers(workspace)
    book = dry_run.as_committed(workspace, {})
    if book.config.folder != workspace.root + in_book(stored, ""):
        hint = f"If you moved the records, set `book_dir` in {answers_name} to match, and commit."
        raise ThreadbookError(f"{CONFIG_NAME} and {answers_name} name different folders as `book_dir`", hint)
    answers = stored | (domain.answers if domain else answers_from_domain_file(book)) | given
    answers.setdefault("trunk", book.config.trunk or setup.likely_trunk(workspace.require_repository()))
    if book.config.squashes and "merges" not in given:  # it may have been set by hand
        answers["merges"] = "squash"
    elif answers.get("merges") == "squash" and "merges" not in given:  # or taken out
        answers["merges"] = "merge"
    if answers.get("keep_rules") and not book.paths_of("rules"):
        answers["keep_rules"] = False

    with tempfile.TemporaryDirectory(prefix="threadbook-", ignore_cleanup_errors=True) as temporary:
        upstream = find_upstream(workspace, stored, choice, Path(temporary))
        template, history = upstream.template, TemplateHistory(workspace, answers_name, upstream.history)
        if template.repository is None and 0 < template.origin.time < history.manifest.time:
            raise _downgrade_error("the template that is installed")
        plan = FilePlan(workspace, _render_for_update(workspace, template, answers, answers_name))
        given_keys = set(given | (domain.answers if domain else {}))
        planner = UpdatePlanner(plan, history, book.config, stored, on_conflict, given_keys)
        planner.plan_all()
    _add_domain_files(plan, domain)
    _refuse_missing_trunk(workspace, planner)
    _skip_ignored_settings(plan)

    update = Update({}, plan.executable, conflicts=planner.conflicts)
    update.notes = [*filter(None, [upstream.note]), *plan.notes]
    changed_keys = [key for key in stored | planner.answers if key != "_commit" and planner.changed(key)]
    old_commit, new_commit = str(stored.get("_commit") or ""), str(planner.answers.get("_commit") or "")
    # Plain Copier stores the output of `git describe`, such as v1.2-3-gabc1234, which ends in a short id.
    is_same = old_commit == new_commit or (
        old_commit and new_commit.startswith(old_commit.rpartition("-g")[2])
    )
    if plan.files or plan.removed or changed_keys or not is_same:
        _write_if_different(plan, answers_name, plan.rendered.files[answers_name])
        _write_if_different(
            plan, MANIFEST_NAME, history.manifest.updated(template.origin.time, plan.generated)
        )
        update.message = _commit_message(
            old_commit, "" if is_same else new_commit, changed_keys, planner.answers
        )
    update.files = {**plan.files, **dict.fromkeys(sorted(plan.removed))}

    after = dry_run.as_committed(workspace, update.files)
    update.notes += filter(None, [domain_mismatch(after, planner.answers)])
    if (outdated := ci_files.outdated_gitlab_job(workspace)) and outdated not in update.files:
        update.notes.append(
            f"You edited {outdated}, so it is unchanged, and its job can keep your own from running. "
            + ci_files.OUTDATED_JOB_ADVICE
        )
    if update.files:
        for folder in ignores.ignored_folders(workspace, after.config):
            update.notes.append(f"Git {ignores.warning(folder)}. {ignores.advice(workspace, folder)}")
    if update.files and not update.conflicts:
        _refuse_to_unprotect(book, after)
        update.findings = list(check_edit(open_context(workspace, Scope(staged=True), after)).findings)
    return update


def apply_update(workspace: Workspace, update: Update) -> str | None:
    """Write and commit an update, and return its subject. With conflicts, write them and commit nothing."""
    repository = workspace.require_repository()
    commit.refuse_unless_ready(repository)
    if dirty := sorted(setup.uncommitted(repository, update.files)):
        raise ThreadbookError(
            f"the update changes {abbreviated_list(dirty)}, where you have uncommitted work",
            "Commit that, and run the command again. Other files can stay as they are.",
        )
    commits = [] if update.conflicts else [PlannedCommit(sorted(update.files), update.message)]
    made = write_and_commit(workspace, update.files, commits, executable=update.executable)
    for path, data in update.files.items():
        if data is None:
            with suppress(OSError):  # remove empty folders, up to the first that is not empty
                for folder in workspace.disk(path).parents:
                    folder.rmdir()
    return commit.message_of(repository, made[0]).partition("\n")[0] if made else None


def find_upstream(workspace: Workspace, stored: Answers, choice: TemplateChoice, temporary: Path) -> Upstream:
    """Find the template to update to. A remote source is fetched into the folder `temporary`."""
    recorded, current = str(stored.get("_src_path") or ""), str(stored.get("_commit") or "")
    if choice.source:
        folder = local_path(choice.source)
        address = folder.resolve().as_posix() if folder else copier_address(choice.source)
        if (source := _open_local(folder.resolve()) if folder else _fetch(choice.source, temporary)) is None:
            hint = "Name a clone of Threadbook, or its URL."
            raise ThreadbookError(f"{choice.source} is no git repository with the template", hint)
        return _from_repository(source, address, current, choice.ref)

    recorded = absolute_source(workspace, recorded)
    folder = local_path(recorded) if recorded else data_root()
    if folder is None:
        if choice.installed:
            return _from_installation(None, current, choice.ref)
        return _from_repository(_fetch(recorded, temporary), recorded, current, choice.ref)
    # If the path is still relative, try each folder that Copier is likely to have been run in.
    for base in (
        workspace.folder.parent,
        workspace.folder,
        workspace.top,
        workspace.top.parent,
        workspace.start,
    ):
        candidate = (base / folder).resolve()
        source = _open_local(candidate)
        if source and (folder.is_absolute() or not current or source.commit(current)):
            if choice.installed:
                return _from_installation(source, current, choice.ref)
            address = recorded if recorded and folder.is_absolute() else candidate.as_posix()
            return _from_repository(source, address, current, choice.ref)
    if not (folder.is_absolute() or choice.installed) and (former := pinned(workspace, "source")):
        hint = "Name where it is now with --source, or take this Threadbook's own with --installed."
        raise ThreadbookError(f"the book's template was in {former}, which is no git repository now", hint)
    note = f"{recorded} is no git repository here, so this uses the template that is installed."
    return _from_installation(None, current, choice.ref, "" if choice.installed else note)


def _open_local(folder: Path) -> TemplateRepo | None:
    return TemplateRepo.at(folder) if folder.is_dir() else None


def _fetch(address: str, temporary: Path) -> TemplateRepo:
    try:
        return TemplateRepo.fetched(git_address(address), temporary / "source.git")
    except GitError as error:
        hint = "Check the network and your access, name another with --source, or use --installed."
        cause = error.message.partition(": ")[2]
        raise ThreadbookError(
            f"cannot fetch the template from {copier_address(address)}\n{cause}", hint
        ) from None


def _from_repository(
    source: TemplateRepo, address: str, current: str, ref: str | None, note: str = ""
) -> Upstream:
    """Choose `ref` or else the newest version, but never one older than the book's `current` commit."""
    target = source.commit(ref or source.newest())
    if target is None or not source.has_template(target):
        raise ThreadbookError(f"{address} has no template at `{ref or source.newest()}`", "Check --ref.")
    if current and (current_id := source.commit(current)) and source.is_before(target, current_id):
        if ref:
            raise _downgrade_error(f"`{ref}`")
        target = current_id
    return Upstream(Template(Origin(address, target, source.time(target)), source), source, note)


def _from_installation(
    history: TemplateRepo | None, current: str, ref: str | None, note: str = ""
) -> Upstream:
    origin = installed_origin()
    if checkout := TemplateRepo.at(data_root()):
        return _from_repository(checkout, origin.source, current, ref or "HEAD", note)
    if ref:
        raise ThreadbookError("--ref needs a git repository with the template", "Name one with --source.")
    built_from = local_path(origin.source)
    return Upstream(Template(origin), history or (_open_local(built_from) if built_from else None), note)


def _downgrade_error(version: str) -> ThreadbookError:
    hint = "Updates only go forward. Install a newer Threadbook, or take an update back with `git revert`."
    return ThreadbookError(f"{version} is older than the template that this book has", hint)


def _committed_answers(workspace: Workspace) -> tuple[str, Answers]:
    """Return the name and content of the answers file, or raise if the book is not ready for an update."""
    found = find_answers(workspace.folder)
    if found is None:
        hint = "Only a book from `threadbook init` or `copier copy` has a template to follow."
        raise ThreadbookError(f"there is no answers file in {workspace.folder}", hint)
    if not (workspace.repository and workspace.repository.head):
        raise ThreadbookError("the book has no commit yet", "`threadbook init` makes the first.")
    book = workspace.working_book()
    _refuse_unresolved_conflicts(workspace, book)
    settings_paths = [workspace.root + found[0], *book.config.sources]
    if dirty := sorted(setup.uncommitted(workspace.repository, settings_paths)):
        raise ThreadbookError(
            f"there are uncommitted changes in {abbreviated_list(dirty)}", "Commit them first."
        )
    return found


def _refuse_unresolved_conflicts(workspace: Workspace, book: Book) -> None:
    paths = [*book.paths_of("rules"), *book.paths_of("config")]
    first_lines = {path: markers[0][0] for path in paths if (markers := conflict_markers(book, path))}
    if unresolved := sorted(setup.uncommitted(workspace.require_repository(), first_lines)):
        locations = [f"{path}:{first_lines[path]}" for path in unresolved]
        raise ThreadbookError(
            f"a conflict is left in {abbreviated_list(locations)}",
            "Resolve the lines between <<<<<<< and >>>>>>>, then commit the update's files together.",
        )


def _render_for_update(
    workspace: Workspace, template: Template, answers: Answers, answers_name: str
) -> RenderedTemplate:
    rendered = render(template, answers, answers_name)
    if answers.get("example"):  # keep that answer, but add no sample records to a book that is in use
        without_sample = render(template, answers | {"example": False}, answers_name)
        rendered.files = without_sample.files | {answers_name: rendered.files[answers_name]}
    rendered.files = ci_files.for_repository(rendered.files, workspace)
    if answers.get("keep_rules"):
        rendered.files.pop(in_book(answers, "rules.md"), None)
    return rendered


def _skip_ignored_settings(plan: FilePlan) -> None:
    """Leave client settings alone if git ignores them: they belong to this machine, and not in a commit."""
    root = plan.workspace.root
    names = {client_path(name, root): name for name in CLIENT_FILES + PLUGIN_FILES}
    paths = names.keys() & {*plan.files, *plan.removed}
    for path in sorted(setup.ignored(plan.workspace.require_repository(), paths) if paths else ()):
        is_wanted = names[path] in plan.rendered.files
        hint = "Run `threadbook init` to wire it up." if is_wanted else "Take the book's entries out by hand."
        plan.notes = [note for note in plan.notes if path not in note]
        plan.notes.append(f"Git ignores {path}, so it is unchanged. {hint}")
        plan.files.pop(path, None)
        plan.removed.discard(path)


def _add_domain_files(plan: FilePlan, domain: Domain | None) -> None:
    files = dict(domain.files) if domain else {}
    if DOMAIN_FILE in plan.rendered.files and not plan.existing_path(DOMAIN_FILE):
        files.setdefault(DOMAIN_FILE, plan.rendered.files[DOMAIN_FILE])
    for name, data in files.items():
        _write_if_different(plan, name, data)


def _write_if_different(plan: FilePlan, name: str, data: bytes) -> None:
    path = plan.workspace.root + name
    file = plan.workspace.disk(path)
    if not os.path.lexists(file) or canonical(file.read_bytes()) != canonical(data):
        plan.files[path] = data


def _refuse_missing_trunk(workspace: Workspace, planner: UpdatePlanner) -> None:
    repository, trunk = workspace.require_repository(), planner.answers.get("trunk")
    if trunk and planner.changed("trunk") and not setup.has_branch(repository, trunk):
        hint = f"Name it, as in `--trunk {setup.likely_trunk(repository)}`."
        raise ThreadbookError(f"the trunk `{trunk}` is no branch here", hint)


def _refuse_to_unprotect(before: Book, after: Book) -> None:
    unprotected = [
        path for path in before.files if before.config.protects(path) and not after.config.protects(path)
    ]
    if unprotected:
        raise ThreadbookError(
            f"after this update, {abbreviated_list(unprotected)} would no longer be append-only",
            "Nothing changed. Give those files an append-only kind in threadbook.yml, commit, and try again.",
        )


def _commit_message(old_commit: str, new_commit: str, changed_keys: list[str], answers: Answers) -> str:
    """Describe an update. `new_commit` is empty if the template's version stays the same."""

    def title(key: str) -> str:
        return _ANSWER_TITLES.get(key) or "the " + key.strip("_").replace("_", " ")

    def describe(key: str) -> str:
        if key == "variant":
            return "The book's own domain file changed."
        value = answers.get(key)
        text = ", ".join(value) if isinstance(value, list) else str(value or "")
        return f"The answer for {title(key)} is now {' '.join(text.split()) or 'none'}."

    if new_commit:
        subject = f"Bring the book to template {new_commit[:10]}"
        previous = f", on from {old_commit[:10]}" if old_commit else ""
        reasons = [f"The rules and the checker's pin follow the template{previous}."]
    elif len(changed_keys) > 2:
        subject, reasons = f"Change {len(changed_keys)} of the book's answers", []
    elif changed_keys:
        subject, reasons = f"Change {' and '.join(map(title, changed_keys))}", []
    else:
        subject, reasons = (
            "Bring the starter files in line with the template",
            ["They were missing or behind."],
        )
    return "\n".join([subject, "", *reasons, *map(describe, changed_keys), ""])
