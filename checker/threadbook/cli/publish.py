"""threadbook publish"""

from pathlib import Path

import click

from threadbook.cli.options import TEXT, date_option, format_option
from threadbook.cli.written import say_written
from threadbook.git.workspace import Place


@click.command("publish")
@click.argument("draft", type=TEXT)
@click.option("--kind", type=TEXT, help="The kind of entry. Default: the one that the draft is for.")
@date_option
@format_option()
def command(draft: str, kind: str | None, date: str, form: str) -> None:
    """Make a draft an entry, and print its new path.

    Links to the draft follow it. A draft with an error is refused, since an entry cannot be edited once
    `threadbook save` has committed it.

    \b
    Example:
      threadbook publish drafts/chapter-3-the-thaw.md
    """
    from threadbook.commands.write.publish import publish

    with Place(Path.cwd()) as place:
        say_written(place, publish(place, draft, kind, date), form)
