"""`authority: human`: who is writing, and whether a person must approve it first."""

import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar

from threadbook.base.errors import NeedsApproval, ThreadbookError
from threadbook.book.config import Config
from threadbook.git.workspace import Place

# What each client sets for the commands that it runs.
CLIENT_VARIABLES = {
    "CLAUDECODE": "claude",
    "CODEX_THREAD_ID": "codex",
    "CODEX_SANDBOX": "codex",
    "GEMINI_CLI": "gemini",
    "CURSOR_AGENT": "cursor",
    "COPILOT_CLI": "copilot",
    "OPENCODE": "opencode",
    "AI_AGENT": "an agent",
}

_acting: ContextVar[str | None] = ContextVar("acting", default=None)


@contextmanager
def acting_as(agent: str) -> Iterator[None]:
    token = _acting.set(agent)
    try:
        yield
    finally:
        _acting.reset(token)


def named_agent() -> str | None:
    return _acting.get() or os.environ.get("THREADBOOK_AGENT") or None


def agent_at_work() -> str | None:
    variables = [name for name in CLIENT_VARIABLES if os.environ.get(name)]
    # Claude Code gives its commands no terminal, so one that has a terminal is a person's.
    if variables == ["CLAUDECODE"] and sys.stdin and sys.stdin.isatty():
        variables = []
    return named_agent() or (CLIENT_VARIABLES[variables[0]] if variables else None)


def _is_reserved(config: Config) -> bool:
    return config.settings.get("authority") == "human"


def needs_approval(place: Place, config: Config | None = None) -> bool:
    """The committed config counts too, so that taking the line out is not enough."""
    with suppress(ThreadbookError):
        if _is_reserved(config or place.working_book().config):
            return True
    with suppress(ThreadbookError):
        return _is_reserved(place.book_at("HEAD").config)
    return False


def hold_for_approval(
    place: Place, files: Mapping[str, bytes | None], pending: Sequence[str] = (), message: str = ""
) -> None:
    if (files or pending) and (agent := agent_at_work()) and needs_approval(place):
        raise NeedsApproval(str(place.folder), agent, dict(files), list(pending), message)


def refuse_unapproved(place: Place) -> None:
    """For mending, whose steps build on each other and so make no proposal."""
    if agent_at_work() and needs_approval(place):
        message = "this book has `authority: human`, so only a person may run this command"
        raise ThreadbookError(message, "Give the user the exact command and your reason.")
