"""The commands that set a book up: init, update and doctor.

Each imports what it needs when it runs, so that `threadbook --help` stays quick.
"""

import difflib
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from threadbook.base import progress
from threadbook.base.clients import all_clients
from threadbook.base.errors import ThreadbookError
from threadbook.base.text import canonical
from threadbook.base.wording import shell_quote
from threadbook.checks.terminal import Paint, printable
from threadbook.cli.main import EXTRAS
from threadbook.cli.options import TEXT, F, format_option, message_option, say

if TYPE_CHECKING:
    from threadbook.commands.scaffold.update import Update
    from threadbook.commands.scaffold.update_plan import OnConflict
    from threadbook.git.workspace import Workspace

_CLIENT_NAMES = tuple(all_clients())
_STYLES = {"ok": "good", "note": "warning", "problem": "error"}


def _choice(*values: str) -> click.Choice[str]:
    return click.Choice(values, case_sensitive=False)


def _parse_clients(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> list[str] | None:
    """Return the names in all --clients options in their usual order, or None if there is none."""
    names = {name for value in given for name in value.lower().replace(",", " ").split()} - {"none"}
    if unknown := sorted(names.difference(_CLIENT_NAMES)):
        raise click.BadParameter(f"'{unknown[0]}' is not one of {', '.join(_CLIENT_NAMES)}, none.")
    return [name for name in _CLIENT_NAMES if name in names] if given else None


def _answer_options(function: F) -> F:
    """Add the options that answer the template's questions."""
    for option in reversed(
        (
            click.option("--domain", metavar="NAME|FILE", help="A shipped domain, or a file with your own."),
            click.option("--name", "project_name", type=TEXT, help="What the project is called."),
            click.option("--workflow", type=_choice("solo", "pull-requests"), help="How changes arrive."),
            click.option("--trunk", metavar="BRANCH", type=TEXT, help="Where pull requests are merged."),
            click.option(
                "--merges", type=_choice("merge", "rebase", "squash"), help="How pull requests land."
            ),
            click.option(
                "--clients",
                metavar="NAMES",
                multiple=True,
                callback=_parse_clients,
                help=f"The AI clients to set up, separated by commas: {', '.join(_CLIENT_NAMES)}.",
            ),
            click.option("--ci", type=_choice("github", "gitlab", "none"), help="Where pushes are checked."),
        )
    ):
        function = option(function)
    return function


def _given_answers(options: dict[str, Any]) -> dict[str, Any]:
    answers = {name: value for name, value in options.items() if value is not None}
    for name in ("trunk", "merges"):
        if name in answers and answers.setdefault("workflow", "pull-requests") != "pull-requests":
            raise click.UsageError(f"--{name} goes with --workflow pull-requests.")
    return answers


@click.command("init")
@click.argument("folder", metavar="[DIR]", default=".", type=click.Path(path_type=Path))
@_answer_options
@click.option("--book-dir", metavar="DIR", type=TEXT, help="The folder for the records, such as docs/book.")
@click.option("--example", is_flag=True, default=None, help="Fill the book with a small worked sample.")
@click.option("--defaults", is_flag=True, help="Ask nothing: take the default for each answer not given.")
@message_option
def init_command(folder: Path, domain: str | None, defaults: bool, **options: Any) -> int:
    """Make a book, with its first commit and git hooks.

    In an existing project it overwrites nothing. In an existing book, such as a fresh clone, it sets up
    what is missing. Exits 1 if the book is made but has errors.

    \b
    Examples:
      threadbook init my-novel --domain fiction
      threadbook init --domain engineering --book-dir docs/book --defaults
      threadbook init campaign --domain ./tabletop.yml
    """
    from threadbook.base.wording import count
    from threadbook.checks import reports
    from threadbook.checks.engine import audit, open_context
    from threadbook.commands.scaffold.answers import find_answers, read_domain
    from threadbook.commands.scaffold.init import start_book
    from threadbook.git.timeline import Scope
    from threadbook.git.workspace import Workspace

    interactive = not defaults and progress.is_terminal(sys.stdin) and progress.is_terminal(sys.stdout)
    chosen_domain = None if domain is None else read_domain(domain)
    result = start_book(folder.expanduser(), chosen_domain, _given_answers(options), interactive=interactive)
    if result.is_new:
        say(f"Made a book in {result.folder}, and committed {count(len(result.committed), 'file')}.")
    elif not result.notes:
        say(f"The book in {result.folder} is set up already. Nothing changed.")
    for note in result.notes:
        say(note)
    if not EXTRAS and (stored := find_answers(result.folder)) and stored[1].get("clients"):
        say(
            "This Threadbook has no hooks and no MCP server, so the clients' entries do not work yet. "
            "It was installed without its optional parts. Install it again."
        )
    if not result.is_new:
        return 0

    with Workspace(result.folder) as workspace:
        context = open_context(workspace, Scope())
        if interactive:
            _offer_tokenizer(context.config.settings["tokenizer"])
        report = audit(context)
    click.echo("\n".join(["", *reports.render_text(report, Paint(sys.stdout))]))
    location = "this folder" if result.folder == Path.cwd().resolve() else shell_quote(str(folder))
    say(f"Next, open {location} with your assistant. It starts from AGENTS.md.")
    return 0 if report.ok else 1


def _offer_tokenizer(name: str) -> None:
    from threadbook.scan.tokens import can_count_exactly, fetch_vocabulary, has_vocabulary

    if name == "estimate" or not can_count_exactly() or has_vocabulary(name):
        return
    question = "Token counts are estimates. Download tiktoken's vocabulary (4 MB) for exact ones?"
    with progress.paused():
        is_wanted = click.confirm(question)
    if is_wanted:
        try:
            fetch_vocabulary(name)
        except ThreadbookError as error:
            say(f"{error.message}. Later, try `threadbook doctor --fetch-tokenizer`.")


@click.command("update")
@click.option("--dry-run", is_flag=True, help="Print the changes as a diff, and make none.")
@click.option("--source", metavar="URL|DIR", help="Take the template from here, now and later.")
@click.option("--ref", metavar="REV", type=TEXT, help="Take this version, and not the newest.")
@click.option("--installed", is_flag=True, help="Take the template of this Threadbook. Needs no network.")
@click.option(
    "--on-conflict",
    type=click.Choice(["stop", "mine", "template", "mark"], case_sensitive=False),
    default="stop",
    help="Where you and the template changed the same lines: stop, keep one side, or write both.",
)
@_answer_options
@message_option
def update_command(
    dry_run: bool,
    source: str | None,
    ref: str | None,
    installed: bool,
    on_conflict: "OnConflict",
    domain: str | None,
    **options: Any,
) -> int:
    """Bring in a newer template, or change an answer.

    Merges rules.md with your edits, moves the checker's pin, adds missing starter files and replaces those
    that you never edited. It checks the result and makes one commit. Exits 1, with the book as it was, if
    there are conflicts or the result has new errors.

    \b
    Examples:
      threadbook update --dry-run
      threadbook update --clients claude,gemini --ci gitlab
    """
    from threadbook.commands.scaffold.answers import read_domain
    from threadbook.commands.scaffold.update import TemplateChoice, apply_update, plan_update
    from threadbook.commands.write.transaction import ensure_hooks_and_scratch, write_lock
    from threadbook.git.workspace import Workspace

    if installed and (source or ref):
        raise click.UsageError("--installed goes without --source and --ref.")
    chosen_domain = None if domain is None else read_domain(domain)
    with Workspace(Path.cwd()) as workspace, write_lock(workspace):
        choice = TemplateChoice(source, ref, installed)
        update = plan_update(workspace, chosen_domain, _given_answers(options), choice, on_conflict)
        stops = dry_run or update.errors or (update.conflicts and on_conflict == "stop")
        listing = [_describe_change(workspace, path, data) for path, data in update.files.items()]
        if dry_run:
            _print_diff(workspace, update)
        elif update.files and not stops:
            say(apply_update(workspace, update) or "Wrote, and did not commit:")
            for line in sorted(listing):
                say(line)
        if not stops:
            ensure_hooks_and_scratch(workspace)
    _print_outcome(update, written=not stops, to_stderr=dry_run)
    return 1 if update.conflicts or update.errors else 0


def _describe_change(workspace: "Workspace", path: str, data: bytes | None) -> str:
    action = "removed" if data is None else "changed" if workspace.disk(path).exists() else "added"
    return f"  {action:7} {path}"


def _print_diff(workspace: "Workspace", update: "Update") -> None:
    paint = Paint(sys.stdout)
    for path, data in sorted(update.files.items()):
        file = workspace.disk(path)
        sides = (file.read_bytes() if file.is_file() else b"", data or b"")
        old, new = (
            [line.decode("utf-8", "replace") for line in canonical(side).splitlines()] for side in sides
        )
        before = f"a/{path}" if file.is_file() else "/dev/null"
        after = "/dev/null" if data is None else f"b/{path}"
        for line in difflib.unified_diff(old, new, before, after, lineterm=""):
            click.echo(paint(line[0] if line[0] in "+-" else "", printable(line)))


def _print_outcome(update: "Update", *, written: bool, to_stderr: bool) -> None:
    from threadbook.base.wording import count
    from threadbook.checks.reports import render_finding

    for finding in update.findings:
        click.echo("\n".join([*render_finding(finding, Paint(sys.stdout)), ""]), err=to_stderr)
    lines = list(update.notes)
    if update.conflicts:
        lines += [f"{count(len(update.conflicts), 'conflict')} with your edits:"]
        lines += "\n".join(update.conflicts).split("\n")
        lines += [
            "Resolve the lines between <<<<<<< and >>>>>>>, then commit these files together."
            if written
            else "The book is as it was. Run it again with --on-conflict mine, template or mark."
        ]
    elif update.errors:
        lines += [f"The update would bring {count(len(update.errors), 'error')}, so the book is as it was."]
    elif not update.files:
        lines += ["The book is up to date."]
    elif not written:
        lines += [f"{count(len(update.files), 'file')} would change. Nothing was written."]
    for line in lines:
        say(line, aside=to_stderr)


@click.command("doctor")
@click.option(
    "--fetch-tokenizer", is_flag=True, help="Only download tiktoken's vocabulary, for exact counts."
)
@format_option()
def doctor_command(fetch_tokenizer: bool, form: str) -> int:
    """Say what is not set up, and how to fix it.

    Looks at git, its hooks, the clients' settings, the checker's pin, the template's source, CI and the
    tokenizer. Exits 1 if there is a problem, and 0 if there are only notes.

    \b
    Examples:
      threadbook doctor
      threadbook doctor --fetch-tokenizer
    """
    from threadbook.checks.reports import dumps
    from threadbook.commands.scaffold.doctor import check_tokenizer, diagnose
    from threadbook.git.workspace import Workspace
    from threadbook.scan.tokens import fetch_vocabulary

    with Workspace(Path.cwd()) as workspace:
        if fetch_tokenizer:
            book = workspace.working_book()
            if (name := book.config.settings["tokenizer"]) != "estimate":
                fetch_vocabulary(name)
            diagnoses = [check_tokenizer(book)]
        else:
            diagnoses = diagnose(workspace, EXTRAS.last_hook if EXTRAS else None)

    if form == "json":
        rows = [
            {key: printable(value) for key, value in asdict(diagnosis).items()} for diagnosis in diagnoses
        ]
        click.echo(dumps({"format": 1, "checks": rows}))
    else:
        paint = Paint(sys.stdout)
        for diagnosis in diagnoses:
            status = paint(_STYLES[diagnosis.status], f"{diagnosis.status:8}")
            click.echo(f"{status}{diagnosis.topic:10}{printable(diagnosis.message)}")
            if diagnosis.hint:
                say(f"{'':18}{diagnosis.hint}")
    return int(any(diagnosis.status == "problem" for diagnosis in diagnoses))
