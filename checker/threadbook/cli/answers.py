"""The options that answer the template's questions, for `init` and `update`."""

from typing import Any

import click

from threadbook.cli.options import TEXT, F
from threadbook.extras.clients.adapters import NAMES


def _choice(*values: str) -> click.Choice[str]:
    return click.Choice(values, case_sensitive=False)


def _clients(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> list[str] | None:
    names = {name for value in given for name in value.lower().replace(",", " ").split()} - {"none"}
    if unknown := sorted(names.difference(NAMES)):
        raise click.BadParameter(f"'{unknown[0]}' is not one of {', '.join(NAMES)}, none.")
    return [name for name in NAMES if name in names] if given else None


def answer_options(function: F) -> F:
    for option in reversed(
        (
            click.option("--domain", metavar="NAME|FILE", help="A shipped domain, or a file with your own."),
            click.option("--name", "project_name", type=TEXT, help="What the project is called."),
            click.option("--workflow", type=_choice("solo", "pull-requests"), help="How changes arrive."),
            click.option("--trunk", metavar="BRANCH", type=TEXT, help="Where pull requests are merged."),
            click.option(
                "--clients",
                metavar="NAMES",
                multiple=True,
                callback=_clients,
                help=f"The assistants that read the book, with commas between: {', '.join(NAMES)}.",
            ),
            click.option("--ci", type=_choice("github", "gitlab", "none"), help="Where pushes are checked."),
        )
    ):
        function = option(function)
    return function


def given_answers(options: dict[str, Any]) -> dict[str, Any]:
    answers = {name: value for name, value in options.items() if value is not None}
    if "trunk" in answers and answers.setdefault("workflow", "pull-requests") != "pull-requests":
        raise click.UsageError("--trunk goes with --workflow pull-requests.")
    return answers
