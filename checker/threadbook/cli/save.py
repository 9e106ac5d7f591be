"""threadbook save"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from threadbook.checks.finding import count, some
from threadbook.checks.reports import render_finding
from threadbook.checks.terminal import Paint
from threadbook.cli.options import TEXT, agent_option, date_option, format_option, say, say_json
from threadbook.commands.context.overview import held_back_lines
from threadbook.git.workspace import Place

if TYPE_CHECKING:
    from threadbook.commands.write.save import Saved


@click.command("save")
@click.option("-m", "--message", "what", metavar="WHAT", required=True, type=TEXT, help="What happened.")
@click.option("--why", metavar="WHY", required=True, type=TEXT, help="Why, for a later session.")
@click.option("--next", "next_step", metavar="TEXT", type=TEXT, help="What the next session should do.")
@click.option(
    "--include",
    metavar="FILE",
    multiple=True,
    help="Save a file that would be held back.",
)
@click.option("--dry-run", is_flag=True, help="Check, and show the commits, but change nothing.")
@date_option
@agent_option
@format_option()
def command(
    what: str,
    why: str,
    next_step: str | None,
    include: tuple[str, ...],
    dry_run: bool,
    date: str,
    agent: str | None,
    form: str,
) -> int:
    """Check the session's work, log it, and commit it.

    Each entry gets a commit of its own with its sources, then the static files, then the rest with the log.
    All are made, or none. Code, and whatever else you have staged, is left alone. Unfilled
    skeletons and the conflict copies of sync tools are held back, and named.

    \b
    Example:
      threadbook save -m "Choose the hall" --why "Only one has no steps"
    """
    from threadbook.commands.write.save import Request, save

    with Place(Path.cwd()) as place:
        paths = [place.path_of(file) for file in include]
        saved = save(place, Request(what, why, date, next_step, agent, dry_run, paths))
    if form == "json":
        say_json(saved.as_json())
    else:
        _print(saved, dry_run)
    return 0 if saved.report.passes() else 1


def _print(saved: "Saved", dry_run: bool) -> None:
    for finding in saved.report.findings:
        click.echo("\n".join(render_finding(finding, Paint(sys.stdout))) + "\n")
    held_back = list(held_back_lines(saved.as_json()["held_back"]))
    if not saved.report.passes():
        for line in held_back:
            say(line)
        say(f"Nothing was saved or changed, because of {count(saved.report.errors, 'error')}.")
        return
    for row in saved.as_json()["commits"]:
        say(f"{(row['commit'] or 'would commit')[: 12 if dry_run else 8]}  {row['subject']}")
        for path in row["paths"]:
            say(f"    {path}")
    for note in (*saved.notes, *held_back):
        say(note)
    if saved.left:
        say(f"Left to their owners: {some(saved.left)}.")
    if saved.session is None:
        say("There is nothing to save: the log ends with this session, and nothing has changed since.")
    elif dry_run:
        for line in (f"Would log session {saved.session}:", *(f"    {line}" for line in saved.block)):
            say(line)
    else:
        say(f"Saved session {saved.session} in {count(len(saved.ids), 'commit')}.")
