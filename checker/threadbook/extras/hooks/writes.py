"""The write guard: deciding whether an agent may give some files this content."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from threadbook.base.errors import ThreadbookError
from threadbook.base.text import canonical
from threadbook.base.wording import abbreviated_list
from threadbook.book.config import Config, load_config
from threadbook.book.contents import Book
from threadbook.book.line_diff import RequiredText, lines_of
from threadbook.book.snapshot import Overlay, follow_symlinks
from threadbook.book.versions import is_earlier_version, is_revisable
from threadbook.checks.context import RuleContext
from threadbook.checks.engine import check_edit, open_context
from threadbook.checks.rules.policy import loosenings
from threadbook.commands.write.transaction import Files, needs_approval
from threadbook.extras.hooks.protected_settings import disabled_checks
from threadbook.git import setup
from threadbook.git.timeline import Scope, Timeline
from threadbook.git.workspace import Workspace, working_book_or_committed_config
from threadbook.ledger.statuses import changes_for_a_person
from threadbook.scan.mask import mask

_ASK_A_PERSON = "That is for a person to decide: tell the user what you would change and why, and go on."

_MAX_REASONS = 3
_WRITE_A_DRAFT = (
    "Only a person revises a published text in place. Start a draft with "
    "`threadbook new KIND TITLE --supersedes ENTRY`, and make the change there."
)


def why_denied(
    workspace: Workspace, files: Files, agent: str | None = None, book: Book | None = None
) -> str | None:
    """Return why an agent must not make this write and what to do instead, or None if it may.

    `files` has the whole new content for each path from the top of the repository, and None deletes one.
    Only errors that the write adds count, so a book that has errors can still be fixed. `book` is the
    working tree, if the caller has it open.
    """
    if disabled := next(disabled_checks(workspace, files), None):
        return f"{disabled} {_ASK_A_PERSON}"
    before = book or working_book_or_committed_config(workspace)
    if workspace.repository:
        untracked = [path for path in files if not before.snapshot.stat(path)]
        ignored = setup.ignored(workspace.repository, untracked) if untracked else set()
        files = {path: data for path, data in files.items() if path not in ignored}
    if not files:
        return None
    write = _ProposedWrite(workspace, before, files, agent)
    for check in (
        _check_owner,
        _check_settings,
        _check_revisions,
        _check_append_only,
        _check_frozen,
        _check_secrets,
        _check_sizes,
        _check_statuses,
    ):
        if reasons := list(dict.fromkeys(check(write))):
            return mask("\n".join(reasons[:_MAX_REASONS]), personal=False)
    if needs_approval(workspace, before.config):
        from threadbook.extras.inbox.edits import propose_instead  # most books never load the inbox

        return propose_instead(workspace, before.config, files, agent or "an agent")
    return None


@dataclass
class _ProposedWrite:
    """The files that an agent would write, and the book before and after. Each check below takes one."""

    workspace: Workspace
    before: Book
    files: Files
    agent: str | None

    @property
    def config(self) -> Config:
        return self.before.config

    @cached_property
    def after(self) -> Book:
        return Book(Overlay(self.before.snapshot, self.files), self.config)


def _check_owner(write: _ProposedWrite) -> Iterator[str]:
    config, name = write.config, (write.agent or "").casefold()
    for path in write.files if name in config.owners else ():
        if (kind := config.kind_of(path)) and not kind.is_a("log") and not config.owns(name, path):
            owned = abbreviated_list(list(config.owners[name])) or "nothing"
            yield (
                f"{path} is not {write.agent}'s to write: `owners` gives this agent {owned}. "
                "Leave the change to the file's owner, and describe it in your answer or in the session log."
            )


def _check_settings(write: _ProposedWrite) -> Iterator[str]:
    config, snapshot = write.config, write.after.snapshot
    if config.path in write.files and write.files[config.path] is None:
        yield f"Without {config.path} the book loses its settings. {_ASK_A_PERSON}"
    try:
        is_touched = any(path in config.sources or path == config.path for path in write.files)
        has_deleted = None in write.files.values()
        new = load_config(snapshot, config.root) if is_touched or has_deleted else config
        for path, _, message in loosenings(write.before, Book(snapshot, new)):
            yield f"This would weaken {path}: {message}. {_ASK_A_PERSON}"
    except ThreadbookError as error:
        if any(error.message.startswith(path) for path in write.files) or is_touched:
            yield f"This would break the book's settings: {error.message}. {error.hint}"


def _check_revisions(write: _ProposedWrite) -> Iterator[str]:
    """Deny revising a published text in place.

    The checker accepts such an edit if the earlier version is kept, so an agent may write neither of the
    two files.
    """
    workspace, config, before = write.workspace, write.config, write.before.snapshot
    for path, data in write.files.items():
        if data is None or not (is_earlier_version(config, path) or is_revisable(config, path)):
            continue
        if is_earlier_version(config, path):
            if not before.stat(path):
                yield f"{path} would be the earlier version of a published text. {_WRITE_A_DRAFT}"
            continue
        timeline = Timeline(workspace.objects, write.before, Scope()) if workspace.objects else None
        protected = timeline.revision(timeline.protected) if timeline and timeline.protected else None
        if protected and protected.stat(path) and config.severity("history-rewritten", "error") == "error":
            texts = (lines_of(snapshot.read(path)) for snapshot in (protected, before) if snapshot.stat(path))
            if not any(RequiredText(text).is_in(lines_of(data), redacted=True) for text in texts):
                yield f"{path} is append-only, and this would change its committed text. {_WRITE_A_DRAFT}"


def _check_append_only(write: _ProposedWrite) -> Iterator[str]:
    workspace, repository = write.workspace, write.workspace.repository
    if not (repository and repository.head):
        return
    committed = workspace.book_at("HEAD").config if write.config.sources else write.config
    if not any(config.protects(path) for config in (write.config, committed) for path in write.files):
        return

    after = open_context(workspace, Scope(base=repository.head), write.after)
    rules = ("history-rewritten", "history-removed")
    for finding in check_edit(after, write.before, rules=rules, paths=write.files).errors:
        kind = write.config.kind_of(finding.path or "")
        instead = "Leave the committed text as it is, and add a correction at the end of the file."
        if finding.rule == "history-removed":
            instead = "Leave it in place. `git mv` can give the file another name in its folder."
        if kind and kind.is_a("entry"):
            instead += " For a new version, write a new entry with a `Supersedes:` link to this one."
        effect = "remove it" if finding.rule == "history-removed" else "change its committed text"
        yield f"{finding.path} is append-only, and this would {effect}. {instead}"


def _check_frozen(write: _ProposedWrite) -> Iterator[str]:
    repository = write.workspace.repository
    kinds = filter(None, map(write.config.kind_of, write.files))
    if not (repository and repository.head and any(kind.frozen_sections for kind in kinds)):
        return
    after = open_context(write.workspace, Scope(base=repository.head), write.after)
    for finding in check_edit(after, write.before, rules=("history-frozen",), paths=write.files).errors:
        yield (
            f"{finding.path} has text that can only be added to, and this write would fail the check: "
            f"{finding.message}. Keep each of its sentences, and add the correction after them or start a "
            "new record."
        )


def _check_secrets(write: _ProposedWrite) -> Iterator[str]:
    for finding in check_edit(
        RuleContext(write.after, only=write.files), write.before, rules=("secret",), paths=write.files
    ).errors:
        yield (
            f"Line {finding.line} of {finding.path} would hold a secret ({finding.message}), and history "
            "keeps it forever. Leave the value out, and say where it is kept instead."
        )


def _check_sizes(write: _ProposedWrite) -> Iterator[str]:
    def size(book: Book, path: str) -> int:
        return len(canonical(book.snapshot.read(path))) if book.snapshot.stat(path) else 0

    grown = {path for path in write.files if size(write.after, path) > size(write.before, path)}
    errors = check_edit(RuleContext(write.after), rules=("size",)).errors if grown else ()
    added = check_edit(RuleContext(write.after), write.before, rules=("size",)).errors if errors else ()
    for finding in errors:
        if finding in added or follow_symlinks(write.after.snapshot, finding.path or "") in grown:
            yield f"{finding.path} would pass its size limit: {finding.message}. {finding.hint}"


def _check_statuses(write: _ProposedWrite) -> Iterator[str]:
    changes = list(changes_for_a_person(write.before, write.after, write.files))
    # Under `authority: human`, the write becomes a proposal instead.
    for path, effect in changes if changes and not needs_approval(write.workspace, write.config) else ():
        yield (
            f"{path}: this would {effect}, and only a person may do that. Give what you propose "
            "`Status: proposed`, and tell the user the `threadbook mark` command that would decide it."
        )
