"""The checks before a write: the user's words, the agent's paths, and the errors that the edit would add."""

import re
from collections.abc import Collection, Iterable

from threadbook.base.errors import ThreadbookError
from threadbook.base.text import to_bytes
from threadbook.base.wording import shell_join, shell_quote
from threadbook.book.config import Config
from threadbook.book.contents import Book
from threadbook.book.snapshot import Overlay
from threadbook.checks.context import RuleContext
from threadbook.checks.engine import check_edit
from threadbook.checks.finding import Finding
from threadbook.commands.write.transaction import Files, active_agent, needs_approval, write_and_commit
from threadbook.git.setup import ignored, ignored_under
from threadbook.git.workspace import Workspace
from threadbook.ledger.statuses import changes_for_a_person
from threadbook.scan.mask import secrets_to_mask
from threadbook.scan.secrets import find_secrets

MAX_TEXT_BYTES = 20_000


def book_with_files(book: Book, files: Files) -> Book:
    """Return the book as it would be with these files written."""
    return Book(Overlay(book.snapshot, files), book.config)


def write_checked(workspace: Workspace, book: Book, files: Files, families: Collection[str]) -> None:
    """Write the files, unless they would add an error from these families of rules or git ignores one."""
    after = RuleContext(book_with_files(book, files), only=files)
    if errors := check_edit(after, book, rules=families, paths=files).errors:
        message = f"nothing was written, because of this:\n{_format_findings(errors)}"
        raise ThreadbookError(message, errors[0].hint)
    new_paths = [path for path in files if book.config.kind_of(path) and not book.snapshot.stat(path)]
    if workspace.repository and new_paths and (hidden := sorted(ignored(workspace.repository, new_paths))):
        message = f"git would ignore {hidden[0]}, so it could never be saved"
        raise ThreadbookError(message, unignore_hint(workspace, hidden[0]))
    write_and_commit(workspace, files)


def unignore_rule(workspace: Workspace, folder: str) -> str:
    """Return the line of the book's .gitignore that stops git from ignoring `folder`."""
    return "!/" + re.sub(r"[*?\[\\]", r"\\\g<0>", folder.removeprefix(workspace.root))


def unignore_hint(workspace: Workspace, path: str) -> str:
    """Say how to stop git from ignoring the file at `path`. A new rule is advised only if it would work."""
    gitignore, rule = workspace.root + ".gitignore", unignore_rule(workspace, path.rpartition("/")[0] + "/")
    old_rules = workspace.disk(gitignore).read_bytes() if workspace.disk(gitignore).is_file() else b""
    if ignored_under(
        workspace.require_repository(), [path], {gitignore: old_rules + to_bytes(f"\n{rule}\n")}
    ):
        return f"Narrow the rule that hides it. `git check-ignore -v {shell_quote(path)}` names it."
    return f"Add `{rule}` to the end of {gitignore}."


def validate_text(name: str, text: str, max_bytes: int = MAX_TEXT_BYTES) -> None:
    """Refuse an argument that is empty, too long, or holds a credential or a copy of one in the book.

    Call this after the book is opened, or else it is opened once more to find those credentials.
    """
    data = text.encode(errors="replace")
    if not text.strip():
        raise ThreadbookError(f"{name} is empty", "Give it some words.")
    if len(data) > max_bytes:
        raise ThreadbookError(f"{name} has {len(data):,} bytes, and may have {max_bytes:,}", "Shorten it.")
    if hits := [hit for hit in (*find_secrets(data), *secrets_to_mask(data)) if not hit.allowed]:
        hint = "History would keep it for ever. Say where it is kept instead."
        raise ThreadbookError(f"{name} holds what looks like {hits[0].label}", hint)


def may_write(config: Config, agent: str | None, path: str) -> bool:
    """Return whether `owners` lets the agent write to the path. An agent that it does not list may."""
    name = (agent or "").casefold()
    return name not in config.owners or config.owns(name, path)


def refuse_unowned(config: Config, agent: str | None, paths: Iterable[str]) -> None:
    """Raise if the agent may not write to one of the paths.

    The agent's `save` would skip such a file, and the owner's would commit it as their own work.
    """
    for path in paths:
        if not may_write(config, agent, path):
            hint = f"Leave it to its owner, or add the path to `owners` in {config.path}."
            raise ThreadbookError(f"{path} is not {agent}'s to write", hint)


def refuse_agents_decision(workspace: Workspace, book: Book, files: Files, command: list[str]) -> None:
    """Raise if an agent's write would put an entry in force, or take a decision out of force.

    `command` holds the arguments with which a person can make the same change. Under `authority: human`
    nothing is raised here, since the write becomes a proposal.
    """
    if active_agent() and not needs_approval(workspace, book.config):
        for entry, effect in changes_for_a_person(book, book_with_files(book, files), files):
            message = f"{entry}: this would {effect}, and only a person may do that"
            hint = f"Give the user this command, to run in a terminal: threadbook {shell_join(command)}"
            raise ThreadbookError(message, hint)


def _format_findings(findings: Iterable[Finding]) -> str:
    lines = []
    for finding in findings:
        location = f"{finding.path}:{finding.line}" if finding.line else finding.path
        lines.append(f"  {location}: {finding.message}")
    return "\n".join(lines)
