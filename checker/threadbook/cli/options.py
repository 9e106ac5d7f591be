"""Options and output that several commands share."""

import os
from collections.abc import Callable
from typing import Any, TypeVar

import click

from threadbook.book.snapshot import to_text
from threadbook.report.terminal import printable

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
    return click.option("--format", "form", type=choices, default="text", help="How to print the result.")


def range_options(function: F) -> F:
    before = "As --base, and all protected text that REV held must still be there: a push, perhaps forced."
    base = "Judge only the commits that REV lacks: a pull request."
    function = click.option("--before", metavar="REV", type=TEXT, help=before)(function)
    return click.option("--base", metavar="REV", type=TEXT, help=base)(function)


def say(text: str = "", *, aside: bool = False) -> None:
    """Print a line that may hold users' text. `aside` keeps it out of the data on stdout."""
    click.echo(printable(text), err=aside)
