"""threadbook site"""

from pathlib import Path

import click


@click.command("site")
@click.option(
    "-o", "--output", metavar="FILE", type=click.Path(path_type=Path), help="Where to write the page."
)
def command(output: Path | None) -> None:
    """Write the book as one offline web page."""
    from threadbook.errors import ThreadbookError

    raise ThreadbookError("this build cannot write the page", "Use `threadbook status`.")
