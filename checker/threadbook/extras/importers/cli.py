"""The `threadbook import` command. It imports its modules when it runs, to keep `--help` quick."""

import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from threadbook.base import progress
from threadbook.checks.terminal import printable
from threadbook.cli.options import TEXT, format_option, message_option, say, say_json
from threadbook.extras.transcripts.reader import FORMATS as TRANSCRIPT_FORMATS

if TYPE_CHECKING:
    from threadbook.extras.importers.conversations import Candidate, ConversationChoice

_FORMATS = ("cline", "ctx", "adr", "opencode", "notes", "docx")
_TRANSCRIPTS = tuple(TRANSCRIPT_FORMATS)


@click.command("import")
@click.argument("path", type=click.Path(path_type=Path))
@click.option(
    "--from",
    "source_format",
    type=click.Choice(_FORMATS + _TRANSCRIPTS, case_sensitive=False),
    help="Read only this format. Default: all that are detected.",
)
@click.option("--dry-run", is_flag=True, help="Show what would be written, and write nothing.")
@click.option(
    "--exclude", metavar="PATTERN", type=TEXT, multiple=True, help="Leave files out, as .gitignore does."
)
@click.option(
    "--match", metavar="TEXT", type=TEXT, multiple=True, help="Only conversations with this in their title."
)
@click.option("--all", "everything", is_flag=True, help="Every conversation of an account, however private.")
@click.option("--dates", type=click.Choice(["day-first", "month-first"]), help="How to read 03/04/2026.")
@click.option("--name", type=TEXT, help="The folder in raw/imports/, to tell two sources apart.")
@message_option
@format_option()
def command(
    path: Path,
    source_format: str | None,
    dry_run: bool,
    exclude: tuple[str, ...],
    match: tuple[str, ...],
    everything: bool,
    dates: str | None,
    name: str | None,
    form: str,
) -> int:
    """Import notes, a Word manuscript or transcripts.

    PATH is only read, and a later run adds only what is new. It is one of three things.

    Notes: a folder of notes, chapters or decision records, the memory of Cline, Roo Code, Serena, Claude
    Code, ctx or opencode, or a project that holds some. Every file is imported or named in the report, and
    the originals are kept in raw/.

    A Word file: its chapters become the manuscript. This needs pandoc.

    Transcripts: a session of Claude Code, Codex, Gemini CLI, Copilot or Cursor, a folder of them, or an
    export of ChatGPT or Claude.ai. Each conversation becomes Markdown, with secrets masked. From an export,
    or from the sessions of several projects, you must choose: pick on a terminal, or use --match or --all.

    \b
    Examples:
      threadbook import memory-bank --dry-run
      threadbook import ../old-project --from adr
      threadbook import ~/Documents/novel.docx
      threadbook import ~/Downloads/export.zip --match "Orchard plan"
    """
    from threadbook.checks.reports import dumps
    from threadbook.extras.importers import report
    from threadbook.extras.importers.conversations import ConversationChoice
    from threadbook.extras.importers.discovery import shared_path
    from threadbook.extras.importers.notes import ImportRequest, import_notes
    from threadbook.extras.importers.sessions import holds_transcripts
    from threadbook.git.workspace import Workspace
    from threadbook.scan.mask import mask

    if not path.exists():
        with Workspace(Path.cwd()) as workspace:
            path = shared_path(workspace, path)
    if source_format in _TRANSCRIPTS or (source_format is None and holds_transcripts(path)):
        if dates or name:
            raise click.UsageError("--dates and --name are for notes, and these are transcripts.")
        if (match and everything) or not all(map(str.strip, match)):
            raise click.UsageError("Give either --match with some words of a title, or --all.")
        can_ask = form == "text" and sys.stdin.isatty() and sys.stdout.isatty()
        choice = ConversationChoice(everything, match, _pick if can_ask else None)
        return _import_transcripts(path, source_format, exclude, choice, dry_run, form)
    if match or everything:
        raise click.UsageError("--match and --all are for conversations, and these are notes.")
    day_first = dates == "day-first" if dates else None
    with Workspace(Path.cwd()) as workspace:
        outcome = import_notes(
            workspace, ImportRequest(path, source_format, name, exclude, day_first, dry_run)
        )
    if form == "json":
        click.echo(mask(dumps(outcome.as_json()), personal=False))
    else:
        _say_report(report.lines(outcome))
    return 0


def _say_report(lines: "Iterable[str]") -> None:
    """Print a report, with its credentials masked."""
    from threadbook.scan.mask import mask

    for line in mask("\n".join(lines), personal=False).split("\n"):
        say(line)


@progress.paused()
def _pick(candidates: "Sequence[Candidate]") -> "list[Candidate]":
    import questionary

    picked: list[Candidate] = questionary.checkbox(
        "Which conversations should git keep for good?",
        [questionary.Choice(printable(candidate.label), candidate) for candidate in candidates],
        instruction="(type to filter, Space to choose, Enter to import)",
        use_search_filter=True,
        use_jk_keys=False,
    ).unsafe_ask()
    return picked


def _import_transcripts(
    path: Path,
    source: str | None,
    exclude: tuple[str, ...],
    choice: "ConversationChoice",
    dry_run: bool,
    form: str,
) -> int:
    from threadbook.extras.importers.conversations import import_transcripts
    from threadbook.git.workspace import Workspace
    from threadbook.scan.mask import mask

    with Workspace(Path.cwd()) as workspace:
        imported = import_transcripts(workspace, path, source, exclude, choice, dry_run)
    if form == "json":
        say_json(imported.as_json())
    else:
        _say_report(imported.lines())
    for label, lines in (("warning", imported.warnings), ("error", imported.errors)):
        for line in lines:
            say(f"{label}: {mask(line, personal=False)}", aside=True)
    return 2 if imported.errors else 0
