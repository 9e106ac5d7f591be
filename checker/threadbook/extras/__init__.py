"""The optional parts, and what they add to the core's commands. The core runs with this folder deleted.

Every hook loads this module, so each function imports what it needs.
"""

from __future__ import annotations

from threadbook.base.errors import NeedsApproval, NoRecord, ThreadbookError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from threadbook.book.config import Config
    from threadbook.git.repository import Repository
    from threadbook.git.workspace import Workspace

# For each heading of the help, its commands and their modules.
COMMANDS = {
    "Import, export and browse (optional)": {
        "import": "extras.importers.cli",
        "export": "extras.export.cli",
        "search": "extras.search.cli",
        "site": "extras.site.cli",
    },
    "Proposals, notes and tasks (optional)": {
        "inbox": "extras.inbox.cli",
        "note": "extras.notes.cli",
        "task": "extras.tasks.cli",
    },
    "AI clients (optional)": {"hook": "extras.hooks.cli", "mcp": "extras.mcp.cli", "chat": "extras.chat.cli"},
}


def handle_error(error: ThreadbookError, form: str) -> bool:
    """Let the inbox act on a command's error, and return whether the command now counts as successful.

    A write that needs a person's approval becomes a proposal. The error for a missing record gets a better
    hint if a waiting proposal would create that record.
    """
    if isinstance(error, NeedsApproval):
        from threadbook.extras.inbox.cli import say_proposed

        say_proposed(error, form)
        return True
    if isinstance(error, NoRecord):
        from threadbook.extras.inbox.edits import missing_record_hint

        error.hint = missing_record_hint(error)
    return False


def waiting_proposals(workspace: Workspace, config: Config) -> list[dict[str, str]]:
    """Return the id and the title of each proposal that waits in the inbox, for `status`."""
    from threadbook.extras.inbox.store import ProposalStore

    return [{"id": found.id, "title": found.title} for found in ProposalStore(workspace, config).all()]


def last_hook(workspace: Workspace, config: Config, client: str) -> dict[str, str] | None:
    """Return the newest row of the hook log for a client, for `doctor`."""
    from threadbook.extras.hooks.log import read_hook_log

    rows = read_hook_log(workspace, config, {"client": [client]}, "", 1)
    return rows[0] if rows else None


def drop_indexed_words(repository: Repository) -> None:
    """Delete the words of every search index, after `redact`. The next search reads the book again."""
    from threadbook.extras.search.search import drop_words

    drop_words(repository)


def similarities(facts: Sequence[str], lines: Sequence[str]) -> list[list[float]] | None:
    """Return how near in meaning each line is to each fact, for `continuity`, or None without the model."""
    from threadbook.extras.search import nearest

    return nearest.similarities(facts, lines)
