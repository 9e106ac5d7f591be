"""threadbook doctor"""

import sys
from dataclasses import asdict
from pathlib import Path

import click

from threadbook.checks.terminal import Paint, printable
from threadbook.cli.options import format_option, say

_STYLES = {"ok": "good", "note": "warning", "problem": "error"}


@click.command("doctor")
@click.option(
    "--fetch-tokenizer", is_flag=True, help="Only download tiktoken's vocabulary, for exact counts."
)
@format_option()
def command(fetch_tokenizer: bool, form: str) -> int:
    """Say what is not wired up, and how to mend it.

    Looks at git, the hook, the assistants' files, the checker's pin, the template's source, CI and the
    tokenizer. Exits 1 if there is a problem, and 0 if there are only notes.

    \b
    Examples:
      threadbook doctor
      threadbook doctor --fetch-tokenizer
    """
    from threadbook.checks.as_json import dumps
    from threadbook.commands.scaffold import doctor as wiring
    from threadbook.git.workspace import Place
    from threadbook.scan.tokens import fetch_vocabulary

    with Place(Path.cwd()) as place:
        if fetch_tokenizer:
            book = place.working_book()
            if (name := book.config.settings["tokenizer"]) != "estimate":
                fetch_vocabulary(name)
            verdicts = [wiring.tokenizer(book)]
        else:
            verdicts = wiring.examine(place)

    if form == "json":
        rows = [{key: printable(value) for key, value in asdict(it).items()} for it in verdicts]
        click.echo(dumps({"format": 1, "checks": rows}))
    else:
        paint = Paint(sys.stdout)
        for it in verdicts:
            click.echo(f"{paint(_STYLES[it.status], f'{it.status:8}')}{it.topic:10}{printable(it.message)}")
            if it.hint:
                say(f"{'':18}{it.hint}")
    return int(any(verdict.status == "problem" for verdict in verdicts))
