"""threadbook rename"""

from pathlib import Path

import click

from threadbook.cli.options import TEXT, format_option
from threadbook.cli.written import say_written
from threadbook.git.workspace import Place


@click.command("rename")
@click.argument("record", type=TEXT)
@click.argument("name", type=TEXT)
@format_option()
def command(record: str, name: str, form: str) -> None:
    """Rename a person, a place or a thread, and mend the links.

    The old name stays as an alias, so links and provenance in entries still resolve. Prose is left alone.

    \b
    Example:
      threadbook rename Mira "Mira Osei"
    """
    from threadbook.commands.write.rename import rename

    with Place(Path.cwd()) as place:
        say_written(place, rename(place, record, name), form)
