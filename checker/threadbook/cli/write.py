"""threadbook new"""

from pathlib import Path

import click

from threadbook.cli.options import TEXT, agent_option, date_option, format_option
from threadbook.cli.written import say_written
from threadbook.git.workspace import Place


@click.command("new")
@click.argument("kind", type=TEXT)
@click.argument("title", type=TEXT)
@click.option("--supersedes", metavar="ENTRY", type=TEXT, multiple=True, help="Start from this entry's text.")
@date_option
@agent_option
@format_option()
def command(
    kind: str, title: str, supersedes: tuple[str, ...], date: str, agent: str | None, form: str
) -> None:
    """Make a record from its kind's skeleton, and print its path.

    A new thread joins the state's list. Where the domain has drafts, a chapter or a paper starts as one.
    `threadbook status` lists the kinds.

    \b
    Examples:
      threadbook new person "Mira Osei"
      threadbook new decision "Use SQLite" --supersedes "Use flat files"
    """
    from threadbook.commands.write.new import new_record

    with Place(Path.cwd()) as place:
        say_written(place, new_record(place, kind, title, date, list(supersedes), agent), form)
