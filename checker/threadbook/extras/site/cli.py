"""The `threadbook site` command."""

from pathlib import Path

import click

from threadbook.base import progress
from threadbook.cli.options import TEXT, say
from threadbook.git.workspace import Workspace


@click.command("site")
@click.option(
    "-o",
    "--output",
    metavar="FILE",
    type=click.Path(path_type=Path),
    help="Where to write the page. Default: scratch/site.html in the book, or scratch/site-PERSON.html.",
)
@click.option("--as", "person", metavar="PERSON", type=TEXT, help="Only what this person knows.")
@click.option(
    "--until", metavar="ENTRY", type=TEXT, help="With --as: nothing that they learn after this entry."
)
@click.option("--open", "show", is_flag=True, help="Open the page in your browser.")
def command(output: Path | None, person: str | None, until: str | None, show: bool) -> None:
    """Write the book as one offline web page, and print its path.

    The page shows who knows what at each session or chapter, the threads, revisions, budgets and findings,
    and every record. It loads nothing from anywhere. Credentials are masked, but spoilers are not. With --as,
    the file holds only the records that `context --as` gives that person.

    \b
    Examples:
      threadbook site --open
      threadbook site --as Mira --until "Chapter 3" -o mira.html
    """
    if until is not None and person is None:
        raise click.UsageError("--until needs --as: the page of the whole book holds every chapter.")
    # Imported here, to keep `--help` quick.
    import webbrowser

    from threadbook.extras.site.page import write_site

    with Workspace(Path.cwd()) as workspace:
        page = write_site(workspace, output, person, until)
    say(str(page.file))
    for note in page.notes:
        say(note, aside=True)
    with progress.paused():  # the browser may be one that runs in the terminal
        if show and not webbrowser.open(page.file.as_uri()):
            say("No browser could be started. Open that file in one yourself.", aside=True)
