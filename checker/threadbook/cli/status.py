"""threadbook status"""

import sys
from pathlib import Path

import click

from threadbook.cli.options import format_option, say_json
from threadbook.git.place import Place
from threadbook.git.timeline import Scope


@click.command("status")
@format_option()
def command(form: str) -> None:
    """Show budgets, threads, open questions and unsaved work.

    \b
    Example:
      threadbook status
    """
    from threadbook.audit import open_subject
    from threadbook.context.overview import overview
    from threadbook.report.overview import render
    from threadbook.report.terminal import Paint

    with Place(Path.cwd()) as place:
        # From HEAD, so that no more history is read than the threads need.
        head = place.repository.head if place.repository else None
        status = overview(open_subject(place, Scope(base=head)))
    if form == "json":
        say_json(status)
    else:
        click.echo("\n".join(render(status, Paint(sys.stdout))))
