"""threadbook init"""

import shlex
import sys
from pathlib import Path
from typing import Any

import click

from threadbook.base.errors import ThreadbookError
from threadbook.checks.terminal import Paint, is_terminal
from threadbook.cli.answers import answer_options, given_answers
from threadbook.cli.options import TEXT, say


@click.command("init")
@click.argument("folder", metavar="[DIR]", default=".", type=click.Path(path_type=Path))
@answer_options
@click.option("--book-dir", metavar="DIR", type=TEXT, help="The folder for the records, such as docs/book.")
@click.option("--example", is_flag=True, default=None, help="Fill the book with a small worked sample.")
@click.option("--defaults", is_flag=True, help="Ask nothing: take the default for each answer not given.")
def command(folder: Path, domain: str | None, defaults: bool, **options: Any) -> int:
    """Make a book, with git, its first commit and a hook.

    In an existing project it overwrites nothing. In an existing book, such as a fresh clone, it wires up
    what is missing. Exits 1 if the book is made but has errors.

    \b
    Examples:
      threadbook init my-novel --domain fiction
      threadbook init --domain engineering --book-dir docs/book --defaults
      threadbook init campaign --domain ./tabletop.yml
    """
    from threadbook.checks import reports
    from threadbook.checks.engine import audit, open_subject
    from threadbook.checks.finding import count
    from threadbook.commands.scaffold.init import start_book
    from threadbook.commands.scaffold.variant import read_domain
    from threadbook.git.timeline import Scope
    from threadbook.git.workspace import Place

    ask = not defaults and is_terminal(sys.stdin) and is_terminal(sys.stdout)
    chosen = None if domain is None else read_domain(domain)
    started = start_book(folder.expanduser(), chosen, given_answers(options), ask=ask)
    if started.is_new:
        say(f"Made a book in {started.folder}, and committed {count(len(started.committed), 'file')}.")
    elif not started.notes:
        say(f"The book in {started.folder} is wired up already. Nothing changed.")
    for note in started.notes:
        say(note)
    if not started.is_new:
        return 0

    with Place(started.folder) as place:
        subject = open_subject(place, Scope())
        if ask:
            _offer_tokenizer(subject.config.settings["tokenizer"])
        report = audit(subject)
    click.echo("\n".join(["", *reports.render(report, Paint(sys.stdout))]))
    where = "this folder" if started.folder == Path.cwd().resolve() else shlex.quote(str(folder))
    say(f"Next, open {where} with your assistant. It starts from AGENTS.md.")
    return 0 if report.passes() else 1


def _offer_tokenizer(name: str) -> None:
    from threadbook.scan.tokens import fetch_vocabulary, has_vocabulary

    if name == "estimate" or has_vocabulary(name):
        return
    if click.confirm("Token counts are estimates. Download tiktoken's vocabulary (4 MB) for exact ones?"):
        try:
            fetch_vocabulary(name)
        except ThreadbookError as error:
            say(f"{error.message}. Later, try `threadbook doctor --fetch-tokenizer`.")
