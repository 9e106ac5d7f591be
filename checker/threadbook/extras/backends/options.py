"""The options by which a command chooses its back end."""

import click

from threadbook.cli.options import TEXT, F
from threadbook.extras.backends.choice import NAMES

_model_option = click.option("--model", type=TEXT, help="Default: $THREADBOOK_MODEL, else the client's own.")
_url_option = click.option("--url", type=TEXT, help="For ollama and openai. Default: $THREADBOOK_URL.")
_backend_option = click.option(
    "--backend", type=click.Choice(NAMES, case_sensitive=False), help="Default: $THREADBOOK_BACKEND."
)


def backend_options(command: F) -> F:
    """Add --backend, --model and --url, which are the arguments of `choose`."""
    return _backend_option(_model_option(_url_option(command)))
