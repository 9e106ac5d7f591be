"""threadbook context"""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import click

from threadbook.cli.options import TEXT, format_option, say
from threadbook.cli.repeating import answer

_MOST_COUNTED = 20


@click.command("context")
@click.option(
    "--budget", type=click.IntRange(1), metavar="N", help="The most tokens. Default: context.budget."
)
@click.option("--max-bytes", type=click.IntRange(1), metavar="N", help="The most bytes, for a client's cap.")
@click.option("--about", type=TEXT, help="The work at hand, in words or paths: brings in what bears on it.")
@click.option("--at", metavar="REV", type=TEXT, help="The context as it was at this commit.")
@click.option("--as", "person", metavar="PERSON", type=TEXT, help="Only what this person knows.")
@click.option(
    "--until", metavar="ENTRY", type=TEXT, help="With --as: nothing that they learn after this entry."
)
@click.option("--explain", is_flag=True, help="Print what goes in, why, and at what cost, and not the text.")
@format_option()
def command(
    budget: int | None,
    max_bytes: int | None,
    about: str | None,
    at: str | None,
    person: str | None,
    until: str | None,
    explain: bool,
    form: str,
) -> None:
    """Print what a session needs, within a budget.

    The constitution is always whole. The rest comes in the domain's order, cut between sections, and what
    does not fit is named. The same book and options give the same bytes.

    \b
    Examples:
      threadbook context --budget 4000 --about "src/billing/retry.py"
      threadbook context --as Mira --until "Chapter 3"
    """
    if until is not None and person is None:
        raise click.UsageError("--until goes with --as. For the whole book as it was, use --at.")
    if "" in (at, person, until):
        raise click.UsageError("--at, --as and --until each need a name.")
    options = (budget, max_bytes, about, at, person, until)
    account = explain or form == "json"

    def work() -> dict[str, Any]:
        from threadbook.commands.context.assemble import Asked, assemble
        from threadbook.git.workspace import Place

        with Place(Path.cwd()) as place:
            book = place.book_at(at) if at else place.working_book()
            return assemble(place, book, Asked(*options), account=account)

    context = answer(("context", account, *options), [at], work)
    if form == "json":
        from threadbook.checks.as_json import dumps

        click.echo(dumps(context))  # masked as it was made, when the book's waivers were at hand
    elif explain:
        for line in _explained(context):
            say(line)
    else:
        click.echo(context["text"].encode(), nl=False)  # as bytes, since Windows would add to each line


def _explained(context: Mapping[str, Any]) -> Iterator[str]:
    counted = [row for row in context["records"] if row["loaded"] == "counted"]
    rows = [row for row in context["records"] if row["loaded"] != "counted"] + counted[:_MOST_COUNTED]
    width = min(60, max((len(row["path"]) for row in rows), default=0))
    yield f"tokens  loaded   {'record':{width}}  why"
    for row in rows:
        yield f"{row['tokens']:6,}  {row['loaded']:7}  {row['path']:{width}}  {row['why']}"
    if counted[_MOST_COUNTED:]:
        yield f"{'':8}and {len(counted) - _MOST_COUNTED:,} more that are only counted"
    how = "estimated" if context["tokenizer"] == "estimate" else context["tokenizer"]
    yield f"{context['tokens']:6,}  of {context['budget']:,} tokens ({how}), in {context['bytes']:,} bytes"
