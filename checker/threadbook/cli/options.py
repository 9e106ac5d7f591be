"""Options and output that several commands share."""

import os
from collections.abc import Callable
from typing import Any, TypeVar

import click

from threadbook.base.text import to_text

F = TypeVar("F", bound=Callable[..., Any])


class _Text(click.ParamType[str]):
    """Words from the command line, as UTF-8 even where the locale says ASCII."""

    name = "text"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        text = str(value)
        return text if text.isprintable() else to_text(os.fsencode(text))


TEXT = _Text()


def format_option(*others: str) -> Callable[[F], F]:
    choices = click.Choice(["text", "json", *others], case_sensitive=False)

    def noted(ctx: click.Context, _param: click.Parameter, value: str) -> str:
        ctx.meta["form"] = value
        return value

    told = "How to print the result."
    return click.option("--format", "form", type=choices, default="text", callback=noted, help=told)


def range_options(function: F) -> F:
    before = "As --base, and all protected text that REV held must still be there: a push, perhaps forced."
    base = "Judge only the commits that REV lacks: a pull request."
    function = click.option("--before", metavar="REV", type=TEXT, help=before)(function)
    return click.option("--base", metavar="REV", type=TEXT, help=base)(function)


def certain_day(value: str) -> str:
    from threadbook.book.dates import find_date

    if day := find_date(value):
        return day
    raise click.BadParameter(f"“{value}” is not one certain day. Write it as YYYY-MM-DD.")


def date_option(function: F) -> F:
    def checked(_ctx: click.Context, _param: click.Parameter, value: str | None) -> str:
        from datetime import date

        return date.today().isoformat() if value is None else certain_day(value)

    return click.option("--date", metavar="DATE", type=TEXT, callback=checked, help="Default: today.")(
        function
    )


def agent_option(function: F) -> F:
    told = "The agent at work, as `owners` names it. Default: $THREADBOOK_AGENT."

    def acting(ctx: click.Context, _param: click.Parameter, value: str | None) -> str | None:
        if value:
            from threadbook.commands.write.transaction import acting_as

            ctx.with_resource(acting_as(value))
        return value

    return click.option(
        "--agent", metavar="NAME", type=TEXT, envvar="THREADBOOK_AGENT", callback=acting, help=told
    )(function)


def say_json(value: Any) -> None:
    from threadbook.checks.reports import dumps
    from threadbook.scan.mask import mask_values

    click.echo(dumps(mask_values(value)))


def say(text: str = "", *, aside: bool = False) -> None:
    """Print a line that may hold users' text. `aside` keeps it out of the data on stdout."""
    from threadbook.checks.terminal import printable

    click.echo(printable(text), err=aside)
