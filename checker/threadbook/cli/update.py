"""threadbook update"""

import difflib
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from threadbook.base.text import canonical
from threadbook.checks.terminal import Paint, printable
from threadbook.cli.answers import answer_options, given_answers
from threadbook.cli.options import TEXT, say

if TYPE_CHECKING:
    from threadbook.commands.scaffold.update import Update
    from threadbook.commands.scaffold.update_plan import OnConflict
    from threadbook.git.workspace import Place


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
@answer_options
def command(
    dry_run: bool,
    source: str | None,
    ref: str | None,
    installed: bool,
    on_conflict: "OnConflict",
    domain: str | None,
    **options: Any,
) -> int:
    """Bring in a newer template, or change an answer.

    Merges rules.md with your edits, moves the checker's pin, adds missing seeds and renews those that you
    never edited. It checks the result and makes one commit. Exits 1, with the book as it was, if there are
    conflicts or the result has new errors.

    \b
    Examples:
      threadbook update --dry-run
      threadbook update --clients claude,gemini --ci gitlab
    """
    from threadbook.commands.scaffold.update import apply_update, plan_update
    from threadbook.commands.scaffold.upstream import Wish
    from threadbook.commands.scaffold.variant import read_domain
    from threadbook.commands.write.transaction import exclusive
    from threadbook.commands.write.upkeep import guard_clone
    from threadbook.git.workspace import Place

    if installed and (source or ref):
        raise click.UsageError("--installed goes without --source and --ref.")
    chosen = None if domain is None else read_domain(domain)
    with Place(Path.cwd()) as place, exclusive(place):
        update = plan_update(place, chosen, given_answers(options), Wish(source, ref, installed), on_conflict)
        stops = dry_run or update.errors or (update.conflicts and on_conflict == "stop")
        listing = [
            f"  {'removed' if data is None else 'changed' if place.disk(it).exists() else 'added  '} {it}"
            for it, data in update.files.items()
        ]
        if dry_run:
            _print_diff(place, update)
        elif update.files and not stops:
            apply_update(place, update)
            say("Wrote, and did not commit:" if update.conflicts else update.message.partition("\n")[0])
            for line in sorted(listing):
                say(line)
        if not stops:
            guard_clone(place)
    _print_outcome(update, written=not stops, aside=dry_run)
    return 1 if update.conflicts or update.errors else 0


def _print_diff(place: "Place", update: "Update") -> None:
    paint = Paint(sys.stdout)
    for path, data in sorted(update.files.items()):
        file = place.disk(path)
        sides = (file.read_bytes() if file.is_file() else b"", data or b"")
        old, new = ([it.decode("utf-8", "replace") for it in canonical(side).splitlines()] for side in sides)
        before = f"a/{path}" if file.is_file() else "/dev/null"
        after = "/dev/null" if data is None else f"b/{path}"
        for line in difflib.unified_diff(old, new, before, after, lineterm=""):
            click.echo(paint(line[0] if line[0] in "+-" else "", printable(line)))


def _print_outcome(update: "Update", *, written: bool, aside: bool) -> None:
    from threadbook.checks.finding import count
    from threadbook.checks.reports import render_finding

    for finding in update.findings:
        click.echo("\n".join([*render_finding(finding, Paint(sys.stdout)), ""]), err=aside)
    lines = list(update.notes)
    if update.conflicts:
        lines += [f"{count(len(update.conflicts), 'conflict')} with your edits:"]
        lines += "\n".join(update.conflicts).split("\n")
        lines += [
            "Settle the lines between <<<<<<< and >>>>>>>, then commit these files together."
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
        say(line, aside=aside)
