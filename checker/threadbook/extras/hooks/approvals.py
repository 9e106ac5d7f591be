"""Denying an agent's `threadbook mark` where it would decide what only a person may."""

from contextlib import suppress
from pathlib import Path

from threadbook.base.errors import ThreadbookError
from threadbook.book.config import Config
from threadbook.commands.write.mark import record_to_mark
from threadbook.extras.hooks.programs import Program, split_options
from threadbook.git.workspace import Workspace, working_book_or_committed_config
from threadbook.ledger.statuses import needs_acceptance, status_for
from threadbook.scan.mask import mask

_OPTIONS_WITH_VALUE = ("--why", "--date", "--agent", "--format")
_DENIAL = (
    "This `threadbook mark` could put an entry in force or end a decision, and only a person may do that. "
    "Give the user the exact command and your reason, and go on with other work."
)


def why_mark_denied(program: Program) -> str | None:
    """Return why an agent may not run this `threadbook mark`, or None if it may.

    A record or a status that only the shell knows, such as `$NAME`, could be anything, so it is denied.
    """
    options, words = split_options(program, ("-C",))
    arguments, asks_for_help = _arguments(words[1:])
    if asks_for_help:
        return None
    name, typed_status = [*arguments, "", ""][:2]
    folders = [
        options[index + 1] if option == "-C" else option[2:]
        for index, option in enumerate(options)
        if option.startswith("-C")
    ]
    try:
        with Workspace(Path(program.path(folders[-1] if folders else "."))) as workspace:
            book = working_book_or_committed_config(workspace)
            if _is_only_for_threads(book.config, typed_status):
                return None
            path = record_to_mark(workspace, book, name)
            kind = book.kinds[path]
            if not kind.is_a("entry"):
                return None
            was_in_force = kind.force(book.status(path)) == "in force"
            is_in_force = "$" in typed_status or kind.force(status_for(kind, typed_status)) == "in force"
    except ThreadbookError as error:
        return mask(
            f"{_DENIAL} The hook could not tell, because {error.message}. {error.hint}", personal=False
        )
    return _DENIAL if is_in_force or (was_in_force and needs_acceptance(kind)) else None


def _is_only_for_threads(config: Config, typed_status: str) -> bool:
    """Return whether some kind has this status, and no kind of entry does."""
    kinds = []
    for kind in config.kinds.values() if "$" not in typed_status else ():
        with suppress(ThreadbookError):
            status_for(kind, typed_status)
            kinds.append(kind)
    return bool(kinds) and not any(kind.is_a("entry") for kind in kinds)


def _arguments(words: list[str]) -> tuple[list[str], bool]:
    """Return the words that are no options, and whether `--help` is among the options."""
    arguments: list[str] = []
    remaining, asks_for_help = iter(words), False
    for word in remaining:
        if word == "--":
            arguments += remaining
        elif word in _OPTIONS_WITH_VALUE:
            next(remaining, None)
        elif word.startswith("-"):
            asks_for_help = asks_for_help or word in ("--help", "-h")
        else:
            arguments.append(word)
    return arguments, asks_for_help
