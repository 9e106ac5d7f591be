"""threadbook import"""

from pathlib import Path

import click

from threadbook.cli.options import TEXT, format_option, say

_FORMATS = ("cline", "ctx", "adr", "opencode", "notes")


@click.command("import")
@click.argument("path", type=click.Path(path_type=Path))
@click.option(
    "--from",
    "source_format",
    type=click.Choice(_FORMATS, case_sensitive=False),
    help="The notes' format, where it is not recognised or there are several.",
)
@click.option("--dry-run", is_flag=True, help="Show what would be written, and write nothing.")
@click.option(
    "--exclude", metavar="PATTERN", type=TEXT, multiple=True, help="Leave files out, as .gitignore does."
)
@click.option("--dates", type=click.Choice(["day-first", "month-first"]), help="How to read 03/04/2026.")
@click.option("--name", type=TEXT, help="The source's folder in raw/imports/: tells two sources apart.")
@format_option()
def command(
    path: Path,
    source_format: str | None,
    dry_run: bool,
    exclude: tuple[str, ...],
    dates: str | None,
    name: str | None,
    form: str,
) -> int:
    """Bring notes that were kept another way into the book.

    PATH is a Cline memory bank, a ctx .context/, a folder of decision records, an .opencode/context/, a
    folder of character or session notes, or a project that holds one. It is only read. Every original is
    kept in raw/, and a later run adds only what is new.

    \b
    Examples:
      threadbook import memory-bank --dry-run
      threadbook import ../old-project --from adr
    """
    from threadbook.git.place import Place
    from threadbook.importers import summary
    from threadbook.importers.importing import Request, import_notes
    from threadbook.report.as_json import dumps
    from threadbook.scan.mask import mask

    day_first = dates == "day-first" if dates else None
    with Place(Path.cwd()) as place:
        outcome = import_notes(place, Request(path, source_format, name, exclude, day_first, dry_run))
    if form == "json":
        click.echo(mask(dumps(outcome.as_json()), personal=False))
    else:
        for line in mask("\n".join(summary.lines(outcome)), personal=False).split("\n"):
            say(line)
    return 0
