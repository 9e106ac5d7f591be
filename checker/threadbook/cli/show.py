"""threadbook show"""

from collections.abc import Iterator
from pathlib import Path

import click

from threadbook.book.records import Record
from threadbook.checks.as_json import dumps
from threadbook.checks.finding import count
from threadbook.cli.options import TEXT, format_option, say
from threadbook.commands.context.record import masked_record
from threadbook.git.workspace import Place


@click.command("show")
@click.argument("file", required=False, type=TEXT)
@click.option("--kind", type=TEXT, help="Print all entries of this kind, in order: the manuscript.")
@format_option()
def command(file: str | None, kind: str | None, form: str) -> None:
    """Print a record as the checker reads it, or the manuscript.

    The JSON form of a record is what its schema judges. With --kind, each entry comes in its newest
    revision, without comments. Secrets are masked.

    \b
    Examples:
      threadbook show people/mira.md --format json
      threadbook show --kind chapter > manuscript.md
    """
    if (file is None) == (kind is None):
        raise click.UsageError("Give either a FILE or --kind.")
    with Place(Path.cwd()) as place:
        if kind is not None:
            _print_manuscript(place, kind, form)
            return
        record = masked_record(place.working_book(), place.path_of(file or ""))
    if form == "json":
        click.echo(dumps(record.as_json()))
    else:
        for line in _outline(record):
            say(line)


def _print_manuscript(place: Place, kind: str, form: str) -> None:
    from threadbook.commands.context.show import manuscript

    entries = manuscript(place, kind, lambda message: say(message, aside=True))
    if form == "json":
        click.echo(dumps({"kind": kind, "entries": entries}))
    elif entries:
        click.echo("\n\n".join(entry["text"] for entry in entries))
    else:
        say(f"The book has no {kind} yet. A draft becomes one with `threadbook publish`.", aside=True)


def _outline(record: Record) -> Iterator[str]:
    yield f"{record.path}: {record.kind.name} ({record.kind.category})"
    yield f"title: {record.title or '(none)'}"
    for key in record.fields:
        if mention := record.mention(key):
            yield f"field {key} (line {mention.line}): {mention.value}"
    for section in record.sections:
        items = record.items(section.key)
        size = count(len(items), "item") if items else count(len(record.text(section.body).split()), "word")
        yield f"section {section.key} (line {section.line}): {size}"
        yield from (f"  {'  ' * item.depth}- {item.text}" for item in items if item.line in section.body)
