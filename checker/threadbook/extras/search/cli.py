"""threadbook search"""

import sys
from pathlib import Path

import click

from threadbook.cli.options import TEXT, certain_day, format_option, say, say_json
from threadbook.extras.search.query import Query, Result


def _day(_ctx: click.Context, _param: click.Parameter, value: str | None) -> str | None:
    return None if value is None else certain_day(value)


@click.command("search")
@click.argument("words", metavar="QUERY", nargs=-1, type=TEXT)
@click.option("--kind", "kinds", type=TEXT, multiple=True, help="Only this kind, and those like it.")
@click.option("--tag", "tags", type=TEXT, multiple=True, help="Only records with this tag.")
@click.option(
    "--since", metavar="DATE", type=TEXT, callback=_day, help="Only records dated this day or later."
)
@click.option(
    "--until", metavar="DATE", type=TEXT, callback=_day, help="Only records dated this day or earlier."
)
@click.option("--scratch", is_flag=True, help="Search scratch/ too.")
@click.option("--limit", "-n", type=click.IntRange(1, 100), default=10, help="How many results. Default: 10.")
@click.option(
    "--semantic/--no-semantic", default=None, help="Search by meaning too. Default: if a model is there."
)
@click.option("--fetch-model", is_flag=True, help="Download the model for search by meaning (90 MB).")
@format_option()
def command(
    words: tuple[str, ...],
    kinds: tuple[str, ...],
    tags: tuple[str, ...],
    since: str | None,
    until: str | None,
    scratch: bool,
    limit: int,
    semantic: bool | None,
    fetch_model: bool,
    form: str,
) -> None:
    """Find what the book knows.

    Any text is a query. It is matched by its words, by who knows what and what links where, and, with the
    extra `semantic`, by its meaning. An entry that is not in force ranks below the one that is.

    \b
    Examples:
      threadbook search why did we drop the queue --kind decision
      threadbook search "who knows about the lease?"
    """
    from threadbook.extras.search.search import search

    if fetch_model:
        from threadbook.extras.search.semantic import fetch_model as fetch

        say(f"The model is in {fetch()}.", aside=bool(words))
    elif not words:
        raise click.UsageError("Give some words to search for.")
    if not words:
        return
    query = Query(" ".join(words), kinds, tags, since, until, scratch or "scratch" in kinds, limit, semantic)
    results = search(Path.cwd(), query, _show_progress)
    if sys.stderr.isatty():
        click.echo("\r\x1b[K", err=True, nl=False)
    if form == "json":
        say_json({"results": [result._asdict() for result in results]})
    elif not results:
        say("Nothing in the book matches.", aside=True)
    for result in results if form == "text" else ():
        say(f"{result.path}:{result.line}  {result.title}  [{', '.join(result.channels)}]{_mark(result)}")
        say(f"    {result.snippet}")


def _mark(result: Result) -> str:
    instead = ", ".join(result.in_force_instead)
    if result.superseded:
        return f"  (superseded{instead and ' by '}{instead})"
    if result.not_in_force:
        return f"  ({result.not_in_force}, not in force{instead and '; in force: '}{instead})"
    return ""


def _show_progress(done: int, total: int) -> None:
    if sys.stderr.isatty():
        click.echo(f"\r\x1b[KReading for meaning: {done:,} of {total:,} passages", err=True, nl=False)
