"""`threadbook init`: create a book among whatever a folder holds, or finish setting up the one there."""

import os
import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from threadbook.base import progress
from threadbook.base.clients import MAIN_BOOTSTRAP
from threadbook.base.errors import ThreadbookError
from threadbook.base.package_data import data_root
from threadbook.base.text import canonical, to_bytes, to_text
from threadbook.base.wording import abbreviated_list, count
from threadbook.book.config import CONFIG_NAME, WAIVERS_NAME
from threadbook.book.contents import Book
from threadbook.book.waivers import HEADER, Waiver
from threadbook.checks.engine import audit, check_edit, open_context
from threadbook.checks.finding import Finding
from threadbook.commands.scaffold import ci_files, clients, dry_run, ignores
from threadbook.commands.scaffold.answers import Answers, Domain, find_answers, unused_answers_name
from threadbook.commands.scaffold.existing_files import (
    BOOTSTRAPS,
    GIT_RULE_FILES,
    FilePlan,
    append_paragraph,
    with_setting,
)
from threadbook.commands.scaffold.manifest import MANIFEST_NAME, Manifest, absolute_source
from threadbook.commands.scaffold.origin import Origin, local_path
from threadbook.commands.scaffold.render import RenderedTemplate, Template, in_book, installed_origin, render
from threadbook.commands.write.transaction import (
    PlannedCommit,
    try_protect_scratch,
    write_and_commit,
    write_lock,
)
from threadbook.git import commit, hooks, log, setup
from threadbook.git.template_repo import TemplateRepo
from threadbook.git.timeline import Scope
from threadbook.git.workspace import Workspace

_NEVER_WAIVED = ("secret", "history", "layout", "commit", "policy")
_WAIVER_REASON = "It was here before the book"
_NEW_STATUSES = "?!A"  # how `git status` marks a file that is untracked, ignored or newly added

_FIRST_MESSAGE = "Start the book\n\nSessions need a memory that outlasts them.\n"
_SETUP_MESSAGE = "Point the project's files at the book\n\nSessions and git did not know where it is.\n"


@dataclass
class InitResult:
    folder: Path
    is_new: bool  # whether this run made the book's first commit
    committed: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@progress.step("Setting up the book")
def start_book(
    folder: Path, domain: Domain | None, answers: Answers, *, interactive: bool = False
) -> InitResult:
    """Create or set up the book in a folder. `answers` holds only the answers that the user gave."""
    answers = answers | (domain.answers if domain else {})
    with setup.open_new_workspace(folder) as workspace, write_lock(workspace):
        if stored := find_answers(workspace.folder):
            result = _set_up_existing(workspace, *stored, answers)
        elif os.path.lexists(workspace.folder / CONFIG_NAME):  # a book that was written by hand
            _refuse_changes({}, answers, f"Edit {CONFIG_NAME}, or delete it to start from the template.")
            result = InitResult(workspace.folder, False)
        else:
            result = _create(workspace, domain, answers, interactive)
        if workspace.is_new_repository:
            result.notes.insert(0, "Made a git repository.")
        if note := hooks.install(workspace.require_repository()):
            result.notes.append(note)
        try_protect_scratch(workspace)
    return result


def _create(workspace: Workspace, domain: Domain | None, answers: Answers, interactive: bool) -> InitResult:
    _refuse_inside_a_book(workspace)
    commit.refuse_unless_ready(workspace.require_repository())
    template = Template(installed_origin())
    rendered = _render_new(workspace, template, answers, interactive)
    domain_files = domain.files if domain else {}
    rendered.files = ci_files.for_repository(rendered.files, workspace) | domain_files

    plan = FilePlan(workspace, rendered)
    for name in dict.fromkeys([*BOOTSTRAPS, *rendered.files]):
        path = name.startswith(".threadbook/") and plan.existing_path(name)
        if path and workspace.disk(path).read_bytes() != rendered.files[name]:
            raise ThreadbookError(f"{path} is in the way of a new book", "Move it, and try again.")
        is_client_addition = name.endswith("/SKILL.md") or name in clients.PLUGIN_FILES
        if is_client_addition and plan.is_blocked(name):  # people often share these folders by a symlink
            plan.notes.append(f"Left out {name}: a file or a symlink has the name of its folder.")
        elif name in clients.CLIENT_FILES:
            clients.add_entries(plan, name)
        else:
            plan.add(name)
    if not ci_files.is_safe_folder_name(workspace.root):
        plan.notes.append("CI would misread the name of this folder, so there is no job for it.")
    plan.files[workspace.root + MANIFEST_NAME] = Manifest().updated(template.origin.time, plan.generated)
    if rendered.answers.get("keep_rules"):
        plan.notes.append(
            f"Your {rendered.in_book('rules.md')} is used instead of the template's, which tells sessions "
            "how to save. To get that one, rename yours, commit, and run `threadbook update`."
        )
    _prepare_first_commit(plan, rendered.answers)
    # The user may have written their domain file right where the book keeps it.
    already_there = frozenset(filter(None, map(plan.existing_path, domain_files)))
    committed = _InitCommit(plan).write(_FIRST_MESSAGE, also=already_there)
    return InitResult(
        workspace.folder, True, committed, [*plan.notes, *_warnings(template, rendered.answers)]
    )


def _render_new(
    workspace: Workspace, template: Template, answers: Answers, interactive: bool
) -> RenderedTemplate:
    def has_own_rules(known: Answers) -> bool:
        folder = (workspace.folder / in_book(known, "rules.md")).parent
        return folder.is_dir() and any(file.name.lower() == "rules.md" for file in folder.iterdir())

    name = unused_answers_name(workspace.folder)
    suggestions = {
        "project_name": to_text(os.fsencode(workspace.folder.name)),
        "trunk": setup.likely_trunk(workspace.require_repository()),
    }
    if interactive:
        # A variant comes from a file, so it is not asked for.
        rendered = render(
            template, {"variant": {}} | answers, name, suggestions=suggestions, interactive=True
        )
        answers = rendered.answers
        # Only now is it known where the book goes. If a rules.md is there, render again to keep it.
        if not has_own_rules(answers):
            return rendered
    return render(template, answers | {"keep_rules": has_own_rules(answers)}, name, suggestions=suggestions)


def _set_up_existing(workspace: Workspace, answers_name: str, stored: Answers, given: Answers) -> InitResult:
    """Add what is missing in a fresh clone, or in the uncommitted files that plain `copier copy` left."""
    repository, answers_path = workspace.require_repository(), workspace.root + answers_name
    _refuse_changes(stored, given, "To change an answer, see `threadbook update --help`.")
    is_uncommitted = setup.uncommitted(repository, [answers_path]).get(answers_path, "  ")[0] in _NEW_STATUSES
    if is_uncommitted:
        commit.refuse_unless_ready(repository)
    recorded = str(stored.get("_src_path") or "")
    source = absolute_source(workspace, recorded)
    plan = FilePlan(workspace, render(_template_of(stored | {"_src_path": source}), stored, answers_name))
    if source != recorded:
        text = (workspace.folder / answers_name).read_bytes()
        plan.files[answers_path] = with_setting(text, ("_src_path",), source)
        plan.notes.append(f"Stored the template's whole path in {answers_path}: {source}")
    for name in GIT_RULE_FILES:
        plan.add(name)
    for name in clients.CLIENT_FILES:
        if name in plan.rendered.files:
            clients.add_entries(plan, name)
    for name in clients.PLUGIN_FILES:
        if name in plan.rendered.files and not plan.is_blocked(name):
            plan.add(name)
    for name in BOOTSTRAPS:
        path = plan.existing_path(name)
        if path and (is_uncommitted or name in plan.rendered.files):
            predates_book = is_uncommitted and log.read_at(repository, "HEAD", path) is not None
            if predates_book or not plan.points_at_book(name):
                plan.add_bootstrap(name)
    if is_uncommitted:
        return InitResult(workspace.folder, True, _commit_copier_output(plan, stored), plan.notes)
    plan.user_files.clear()
    if plan.files:
        commit.refuse_unless_ready(repository)
    return InitResult(workspace.folder, False, _InitCommit(plan).write(_SETUP_MESSAGE), plan.notes)


def _commit_copier_output(plan: FilePlan, answers: Answers) -> list[str]:
    """Make the book's first commit from the files that plain `copier copy` wrote, and return its paths."""
    workspace, root = plan.workspace, plan.workspace.root
    _prepare_first_commit(plan, answers)
    plan.rendered.files = ci_files.for_repository(plan.rendered.files, workspace)
    # For a book in a subfolder, Copier put the CI and pre-commit files where nothing reads them.
    misplaced = [name for name in ci_files.TOP_LEVEL_FILES if root and name in plan.rendered.files]
    for name in misplaced:
        plan.add(name)
        plan.notes.append(f"Only the top of a repository counts, so you can delete {root}{name}.")
    names = [
        file.relative_to(workspace.folder).as_posix() for file in workspace.folder.glob(".threadbook/**/*")
    ]
    names += [name for name in plan.rendered.files if name not in misplaced]
    statuses = setup.uncommitted(workspace.require_repository(), [root + name for name in names])
    new_paths = frozenset(path for path, status in statuses.items() if status[0] in _NEW_STATUSES)
    return _InitCommit(plan).write(_FIRST_MESSAGE, also=new_paths)


def _template_of(answers: Answers) -> Template:
    """Return the book's own version of the template if it is on this machine, or else the installed one."""
    recorded = str(answers.get("_src_path"))
    source = TemplateRepo.at(folder) if (folder := local_path(recorded)) else None
    if source and (commit_id := source.commit(str(answers.get("_commit")))):
        return Template(Origin(recorded, commit_id), source)
    return Template(installed_origin())


def _prepare_first_commit(plan: FilePlan, answers: Answers) -> None:
    """Make sure that the trunk exists, set where the check of history starts, and unignore the records."""
    workspace, repository = plan.workspace, plan.workspace.require_repository()
    trunk = answers.get("trunk") if answers.get("workflow") == "pull-requests" else None
    if trunk and not repository.head:
        setup.name_first_branch(repository, trunk)
    elif trunk and not setup.has_branch(repository, trunk):
        hint = f"Name the one that pull requests merge into, such as {setup.likely_trunk(repository)}."
        raise ThreadbookError(f"the trunk `{trunk}` is no branch here", hint)
    if repository.head:  # the project's earlier commits were not written for the book's rules
        path = workspace.root + CONFIG_NAME
        config = plan.files.get(path) or workspace.disk(path).read_bytes()
        if not re.search(rb"(?m)^[^#]*\bsince:", canonical(config)):
            plan.files[path] = with_setting(
                config, ("history", "since"), setup.last_shared_commit(repository)
            )
    ignores.unignore_folders(plan, dry_run.as_on_disk(workspace, plan.files).config)
    clients.note_what_was_added(plan)


def _refuse_changes(stored: Answers, given: Answers, hint: str) -> None:
    if differing := [name for name, value in given.items() if stored.get(name) != value]:
        raise ThreadbookError(f"there is a book here already, so `{differing[0]}` cannot be set", hint)


def _refuse_inside_a_book(workspace: Workspace) -> None:
    parents = (folder for folder in workspace.folder.parents if folder.is_relative_to(workspace.top))
    if outer := next((folder for folder in parents if (folder / CONFIG_NAME).is_file()), None):
        with Workspace(outer) as outer_workspace:
            if outer_workspace.working_book().config.claims(workspace.root + "state.md"):
                hint = f"Choose another folder. To set up that book, run `threadbook init` in {outer}."
                raise ThreadbookError(f"{workspace.folder} is a part of the book in {outer}", hint)


def _warnings(template: Template, answers: Answers) -> list[str]:
    """Return notes on what the template's source will make difficult later."""
    origin, notes = template.origin, []
    if (checkout := TemplateRepo.at(data_root())) and checkout.has_uncommitted_changes():
        notes.append("The template has uncommitted changes. An update will take them for your own edits.")
    if answers.get("ci") != "none" and local_path(origin.source):
        notes.append(
            f"The checker comes from a local path, which hosted CI cannot reach: {origin.source}. "
            "Before you push, run `threadbook update --source URL`."
        )
    return notes


class _InitCommit:
    """Writes the planned files, and commits those that hold none of the user's uncommitted work."""

    def __init__(self, plan: FilePlan) -> None:
        self.plan = plan
        self.workspace = plan.workspace
        self.repository = plan.workspace.require_repository()
        self.paths: set[str] = set()  # to commit

    def write(self, message: str, *, also: frozenset[str] = frozenset()) -> list[str]:
        """Return the paths that were committed. `also` names files on disk that belong in the commit too."""
        plan, workspace = self.plan, self.workspace
        self._choose_paths(also)
        if workspace.root + CONFIG_NAME in self.paths:
            book = dry_run.as_on_disk(workspace, plan.files)
            self._note_adopted_files(book)
            self._waive_existing_errors(book)
        self._refuse_secrets()
        paths = sorted(self.paths)
        # The answers file is written last: once it is there, the next `init` assumes that the rest is too.
        answers_path = workspace.root + plan.rendered.answers_name
        files = dict(sorted(plan.files.items(), key=lambda item: item[0] == answers_path))
        commits = [PlannedCommit(paths, message)] if paths else []
        return paths if write_and_commit(workspace, files, commits, executable=plan.executable) else []

    def _choose_paths(self, also: frozenset[str]) -> None:
        """Decide what to commit. Uncommitted work is left out, except from a repository's first commit."""
        plan, workspace, repository = self.plan, self.workspace, self.repository
        candidates = {*plan.files, *plan.user_files, *also}
        statuses = setup.uncommitted(repository, candidates)
        ignored = setup.ignored(repository, candidates)
        if ignored and (gitignore := workspace.root + ".gitignore") in plan.files:
            ignored = setup.ignored_under(repository, ignored, {gitignore: plan.files[gitignore]})
        left_to_user = []
        for path in sorted(candidates):
            status = statuses.get(path)
            if path in ignored:
                is_ours = path in also or not os.path.lexists(workspace.disk(path))
                if is_ours and self._is_essential(path):
                    self.paths.add(path)
                elif path in plan.files:
                    plan.notes.append(f"Git ignores {path}, so it stays out of the commit.")
            elif path in plan.may_hold_secrets and status:
                if path in plan.files:
                    left_to_user.append(path)
            elif path in also or (status == "??" and not repository.head):
                if status and not workspace.disk(path).is_dir():
                    self.paths.add(path)
            elif path in plan.files and status:
                left_to_user.append(path)
            elif path in plan.files:
                self.paths.add(path)
        if left_to_user:
            plan.notes.append(
                f"You had uncommitted work in {abbreviated_list(left_to_user)}. "
                "Commit the book's lines there along with it."
            )

    def _is_essential(self, path: str) -> bool:
        """Return whether the book needs this file in git even if a rule ignores it."""
        rendered = self.plan.rendered
        name = path.removeprefix(self.workspace.root)
        records = map(rendered.in_book, ("state.md", "rules.md", "identity.md", "session-log.md"))
        return name in (CONFIG_NAME, MAIN_BOOTSTRAP, rendered.answers_name, *records) or name.startswith(
            ".threadbook/"
        )

    def _note_adopted_files(self, book: Book) -> None:
        """Tell the user which of their files have become records, counted by top-level folder."""
        plan = self.plan
        adopted: Counter[tuple[str, str]] = Counter()
        for path, kind in book.kinds.items():
            is_ours = path in plan.files or (path in self.paths and path not in plan.user_files)
            if not (is_ours or kind.is_a("bootstrap") or kind.is_a("config")):
                first, slash, _ = path.removeprefix(book.config.folder).partition("/")
                adopted[book.config.folder + first + slash, kind.category] += 1
        for (name, category), number in adopted.items():
            description = f"the {count(number, 'file')} in {name}" if name.endswith("/") else name
            plan.notes.append(f"Kept {description}, now part of the book ({category}).")

    def _waive_existing_errors(self, book: Book) -> None:
        """Waive errors in the user's older notes, which need not look like records. New ones still count."""
        plan, workspace = self.plan, self.workspace
        if all(path in plan.generated or path in plan.files for path in book.kinds):
            return

        def can_waive(finding: Finding) -> bool:
            kind = book.kinds.get(finding.path or "")
            is_ours = finding.path in plan.files or (kind and kind.is_a("bootstrap"))
            return not (is_ours or finding.rule.startswith(_NEVER_WAIVED))

        errors = list(filter(can_waive, audit(open_context(workspace, Scope(), book)).errors))
        if not errors:
            return
        path = workspace.root + WAIVERS_NAME
        waivers = [Waiver(error.id, error.rule, error.path or "", _WAIVER_REASON) for error in errors]
        old = workspace.disk(path).read_bytes() if workspace.disk(path).is_file() else HEADER.encode()
        plan.files[path] = append_paragraph(old, to_bytes("".join(waiver.as_yaml() for waiver in waivers)))
        self.paths.add(path)
        plan.notes += [
            f"Waived {count(len(errors), 'finding')} in your older files. To see one again, delete its line "
            f"from {path}.",
            *map(_one_line, errors[:5]),
        ]

    def _refuse_secrets(self) -> None:
        """Raise if a file of the user's that would be committed for the first time holds a secret."""
        workspace = self.workspace
        on_disk = {path: workspace.disk(path) for path in setup.uncommitted(self.repository, self.paths)}
        files = {
            path: file.read_bytes()
            for path, file in on_disk.items()
            if file.is_file() and not file.is_symlink()
        }
        if not files:
            return
        context = open_context(
            workspace, Scope(staged=True), dry_run.as_committed(workspace, files | self.plan.files)
        )
        if leaks := check_edit(context, rules=("secret-found",), paths=files).errors:
            raise ThreadbookError(
                "\n".join(["the first commit would hold a secret", *map(_one_line, leaks)]),
                "Nothing was written. Take it out, and run the command again. If it is no secret, end its "
                "line with `<!-- pragma: allowlist secret -->`.",
            )


def _one_line(finding: Finding) -> str:
    location = ":".join(str(part) for part in (finding.path, finding.line) if part)
    return f"  {location or 'the book'}: {finding.message} [{finding.rule}]"
