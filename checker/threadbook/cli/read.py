"""threadbook status"""

import sys
from pathlib import Path

import click

from threadbook.cli.options import format_option, say_json
from threadbook.git.timeline import Scope
from threadbook.git.workspace import Place


@click.command("status")
@format_option()
def command(form: str) -> None:
    """Show budgets, threads, open questions and unsaved work.

    \b
    Example:
      threadbook status
    """
    from threadbook.checks.engine import open_subject
    from threadbook.checks.terminal import Paint
    from threadbook.commands.context.overview import render
    from threadbook.commands.context.status import overview

    with Place(Path.cwd()) as place:
        # From HEAD, so that no more history is read than the threads need.
        head = place.repository.head if place.repository else None
        status = overview(open_subject(place, Scope(base=head)))
    if form == "json":
        say_json(status)
    else:
        click.echo("\n".join(render(status, Paint(sys.stdout))))
