"""The `threadbook search` command."""

from pathlib import Path

import click

from threadbook.cli.options import TEXT, format_option, parse_day, say, say_json
from threadbook.extras.search.query import Query, SearchResult


def _parse_date(_ctx: click.Context, _param: click.Parameter, value: str | None) -> str | None:
    return None if value is None else parse_day(value)


@click.command("search")
@click.argument("words", metavar="QUERY", nargs=-1, type=TEXT)
@click.option("--kind", "kinds", type=TEXT, multiple=True, help="Only this kind, and kinds that extend it.")
@click.option("--tag", "tags", type=TEXT, multiple=True, help="Only records with this tag.")
@click.option(
    "--since", metavar="DATE", type=TEXT, callback=_parse_date, help="Only records dated this day or later."
)
@click.option(
    "--until", metavar="DATE", type=TEXT, callback=_parse_date, help="Only records dated this day or earlier."
)
@click.option("--scratch", is_flag=True, help="Search scratch/ too.")
@click.option("--limit", "-n", type=click.IntRange(1, 100), default=10, help="How many results. Default: 10.")
@click.option(
    "--semantic/--no-semantic", default=None, help="Search by meaning too. Default: if a model is installed."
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
    """Search the book.

    Any text is a query. It is matched by its words, by who knows what and what links where, and, with the
    extra `semantic`, by its meaning. An entry that is not in force ranks below the one that is.

    \b
    Examples:
      threadbook search why did we drop the queue --kind decision
      threadbook search "who knows about the lease?"
    """
    from threadbook.extras.search.search import search  # here, to keep `--help` quick

    if fetch_model:
        from threadbook.extras.search.semantic import fetch_model as fetch

        say(f"The model is in {fetch()}.", aside=bool(words))
    elif not words:
        raise click.UsageError("Give some words to search for.")
    if not words:
        return
    query = Query(" ".join(words), kinds, tags, since, until, scratch or "scratch" in kinds, limit, semantic)
    results = search(Path.cwd(), query)
    if form == "json":
        say_json({"results": [result._asdict() for result in results]})
    elif not results:
        say("Nothing in the book matches.", aside=True)
    else:
        for result in results:
            channels = ", ".join(result.channels)
            say(f"{result.path}:{result.line}  {result.title}  [{channels}]{_status_note(result)}")
            say(f"    {result.snippet}")


def _status_note(result: SearchResult) -> str:
    """Return a note on a result that is not in force, naming the records that replace it."""
    replacements = ", ".join(result.in_force_instead)
    if result.superseded:
        return f"  (superseded{replacements and ' by '}{replacements})"
    if result.not_in_force:
        return f"  ({result.not_in_force}, not in force{replacements and '; in force: '}{replacements})"
    return ""
