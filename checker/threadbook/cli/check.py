"""threadbook check"""

import os
import shlex
import sys
from pathlib import Path

import click

from threadbook.audit import Report, audit, open_subject
from threadbook.cli.options import format_option, range_options, say
from threadbook.errors import ThreadbookError
from threadbook.git.messages import read_message_file
from threadbook.git.place import Place
from threadbook.git.timeline import Scope
from threadbook.report import as_json, text
from threadbook.report.terminal import Paint, is_terminal
from threadbook.rules.registry import Rule


@click.command("check")
@click.option("--staged", is_flag=True, help="Judge the index as the next commit.")
@click.option("--message-file", type=click.Path(path_type=Path), help="With --staged: the commit's message.")
@range_options
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@click.option("--fix", is_flag=True, help="Bring lost text back, keeping every edit, and check again.")
@click.option("--all", "everything", is_flag=True, help="Print every warning, however many there are.")
@click.option("--quiet", "-q", is_flag=True, help="Print nothing if there is nothing new to report.")
@format_option()
def command(
    staged: bool,
    message_file: Path | None,
    base: str | None,
    before: str | None,
    strict: bool,
    fix: bool,
    everything: bool,
    quiet: bool,
    form: str,
) -> int:
    """Check that the book is sound.

    Judges the working tree and the whole history. Exits 0 with no errors, 1 with errors, and 2 if it
    could not check.

    \b
    Examples:
      threadbook check
      threadbook check --base origin/main --strict
    """
    if staged + (base is not None) + (before is not None) > 1:
        raise click.UsageError("Give only one of --staged, --base and --before.")
    if message_file and not staged:
        raise click.UsageError("--message-file goes with --staged.")
    with Place(Path.cwd()) as place:
        if place.repository is None and (base, before) != (None, None):
            raise ThreadbookError(
                "--base and --before need a git repository, and there is none", "Run `git init`."
            )
        message = (
            read_message_file(place.repository, message_file) if message_file and place.repository else None
        )
        scope = Scope(staged, base, before, message)
        if fix:
            from threadbook.write.fix import fix_book

            for line in fix_book(place, scope):
                say(line, aside=form != "text")
        report = _audit(place, scope)

    passes = report.passes(strict=strict)
    if form == "json":
        click.echo(as_json.render(report))
    elif not (quiet and passes and all(finding.standing for finding in report.findings)):
        click.echo("\n".join(text.render(report, Paint(sys.stdout), everything=everything or strict)))
        if place.root and not passes and "GIT_INDEX_FILE" in os.environ:  # a hook, which runs at the top
            say(f"This book is in {place.root}: use `threadbook -C {shlex.quote(place.root)}` from the top.")
    return 0 if passes else 1


def _audit(place: Place, scope: Scope) -> Report:
    if not is_terminal(sys.stderr):
        return audit(open_subject(place, scope))

    def show(rule: Rule | None) -> None:
        sys.stderr.write(f"\r\x1b[K{f'Checking {rule.id} ...' if rule else ''}")
        sys.stderr.flush()

    try:
        return audit(open_subject(place, scope), show)
    finally:
        show(None)
