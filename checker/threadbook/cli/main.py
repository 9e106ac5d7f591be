"""The command group, and the one place where exceptions become messages and exit codes."""

import io
import os
import sys
from collections.abc import Sequence
from contextvars import Context
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, cast

import click

from threadbook.base import progress
from threadbook.base.errors import ThreadbookError

if TYPE_CHECKING:
    from threadbook.book.config import Config
    from threadbook.git.repository import Repository
    from threadbook.git.workspace import Workspace


class Extras(Protocol):
    """All that the core asks of the optional parts. extras/__init__.py provides it."""

    COMMANDS: dict[str, dict[str, str]]

    def handle_error(self, error: ThreadbookError, form: str) -> bool: ...

    def waiting_proposals(self, workspace: "Workspace", config: "Config") -> list[dict[str, str]]: ...

    def last_hook(self, workspace: "Workspace", config: "Config", client: str) -> dict[str, str] | None: ...

    def drop_indexed_words(self, repository: "Repository") -> None: ...

    def similarities(self, facts: Sequence[str], lines: Sequence[str]) -> list[list[float]] | None: ...


def _load_extras() -> Extras | None:
    """Return the optional parts, or None if they were deleted. The core reaches them in no other way."""
    spec = find_spec("threadbook.extras")
    # A folder in which only __pycache__ is left counts as a namespace package, which has no origin.
    return cast(Extras, import_module(spec.name)) if spec and spec.origin else None


EXTRAS = _load_extras()

# For each heading of the help, its commands and their modules. A module is imported when it is needed.
COMMANDS = {
    "Set up": {"init": "cli.setup", "update": "cli.setup", "doctor": "cli.setup"},
    "Write": dict.fromkeys(("new", "mark", "tell", "set", "rename", "publish", "save"), "cli.write"),
    "Read": {
        "status": "cli.read",
        "context": "cli.read",
        "show": "cli.read",
        "why": "cli.why",
        "knows": "cli.read",
        "continuity": "cli.continuity",
    },
    "Check": {
        "check": "cli.check",
        "explain": "cli.check",
        "waive": "cli.fix",
        "redact": "cli.fix",
        "conformance": "cli.conformance",
    },
}
if EXTRAS:
    COMMANDS |= EXTRAS.COMMANDS


class _LazyGroup(click.Group):
    """Lists the commands under headings, and imports each only when it is needed."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in COMMANDS.values() for name in names]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module = next((group[cmd_name] for group in COMMANDS.values() if cmd_name in group), None)
        members = vars(import_module(f"threadbook.{module}")).values() if module else ()
        commands = (member for member in members if isinstance(member, click.Command))
        return next((command for command in commands if command.name == cmd_name), None)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if (
            not args[0].startswith("-")
            and args[0] not in self.list_commands(ctx)
            and not ctx.resilient_parsing
        ):
            from threadbook.base.wording import suggest  # only a typo pays for this import

            ctx.fail(f"There is no command `{args[0]}`. {suggest(args[0], self.list_commands(ctx))}")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except ThreadbookError as error:
            if EXTRAS and EXTRAS.handle_error(error, ctx.meta.get("form", "text")):
                return 0
            raise

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in COMMANDS.items():
            commands = [(name, self.get_command(ctx, name)) for name in names]
            with formatter.section(title):
                rows = [
                    (f"{name:11}", command.get_short_help_str(64)) for name, command in commands if command
                ]
                formatter.write_dl(rows)


@click.group(
    cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.option("-C", "folders", metavar="DIR", multiple=True, help="Run as if started in DIR.")
@click.version_option(package_name="threadbook", prog_name="threadbook", message="%(prog)s %(version)s")
def threadbook(folders: tuple[str, ...]) -> None:
    """Keep a project's memory in a book of Markdown files in git, and check it.

    \b
    Examples:
      threadbook init my-novel --domain fiction
      threadbook -C my-novel check
      threadbook save --help
    """
    for folder in filter(None, folders):
        if not Path(folder).is_dir():
            raise ThreadbookError(
                f"-C names {folder}, which is not a folder", "Check the spelling of the path."
            )
        os.chdir(folder)


def run(argv: list[str]) -> int:
    """Run a command line. Return 0 for success, 1 if the book has errors, or 2 if the command failed."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
            if not stream.isatty():  # a pipe gets the same bytes under every locale, and on Windows
                stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")
    # A fresh context, so that the secrets one command has collected for masking do not outlive it.
    return Context().run(_run, argv)


def _run(argv: list[str]) -> int:
    try:
        with progress.shown():
            status = threadbook.main(argv, prog_name="threadbook", standalone_mode=False)
        sys.stdout.flush()
    except click.ClickException as error:
        error.show()
        return 2
    except (click.Abort, KeyboardInterrupt):
        return 130
    except BrokenPipeError:  # as in `threadbook check | head`; keep the flush at exit from failing too
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except ThreadbookError as error:
        return _fail(error.message, error.hint)
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        return _fail(cause, "Fix the cause, and run the command again.")
    except MemoryError:
        return _fail("there is not enough memory for this book's files", "Run the command again with more.")
    except Exception as error:
        if os.environ.get("THREADBOOK_DEBUG"):
            raise
        hint = "This is a bug in Threadbook. Run it again with THREADBOOK_DEBUG=1, and report what it prints."
        return _fail(f"unexpected {type(error).__name__}: {error}", hint)
    return status if isinstance(status, int) else 0


def _fail(message: str, hint: str) -> int:
    from threadbook.checks.terminal import Paint, printable  # only a failure pays for this import

    paint = Paint(sys.stderr)
    print(f"{paint('error', 'error')}: " + "\n".join(map(printable, message.split("\n"))), file=sys.stderr)
    if hint:
        print(f"  {paint('bold', 'help')}: " + "\n".join(map(printable, hint.split("\n"))), file=sys.stderr)
    return 2
