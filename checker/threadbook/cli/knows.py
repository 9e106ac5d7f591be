"""threadbook knows"""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import click

from threadbook.checks.finding import some
from threadbook.cli.options import TEXT, format_option, say, say_json
from threadbook.git.workspace import Place


@click.command("knows")
@click.argument("fact", type=TEXT)
@click.option("--at", metavar="REV", type=TEXT, help="As things stood at this commit.")
@format_option()
def command(fact: str, at: str | None, form: str) -> int:
    """Show who knows a fact, who doesn't, and who told whom.

    FACT is its words, or its block id. If the book does not have it, near matches are offered, and the exit
    code is 1.

    \b
    Example:
      threadbook knows "The lease ends in June" --at HEAD~10
    """
    from threadbook.ledger.knowledge import look_up

    if not fact.strip():
        raise click.UsageError("FACT is empty. Give its words, or some of them.")
    with Place(Path.cwd()) as place:
        answer = look_up(place, fact, at)
    if form == "json":
        say_json(answer)
    else:
        for line in _lines(answer) if answer["fact"] else _offers(fact, answer["near"]):
            say(line)
    return 0 if answer["fact"] else 1


def _offers(fact: str, near: list[str]) -> Iterator[str]:
    yield f"Nobody's record has “{fact}”." + (" Did you mean:" if near else "")
    yield from (f"  {text}" for text in near)


def _lines(answer: Mapping[str, Any]) -> Iterator[str]:
    yield f"“{answer['fact']}”"
    width = max((len(row["person"]) for row in answer["knows"]), default=0)
    yield "Knows:" if answer["knows"] else "Knows: nobody"
    for row in answer["knows"]:
        how = (
            row["from"] and f"from {row['from']}",
            row["date"],
            row["session"] and f"session {row['session']}",
            row["entry"] and f"in {row['entry']}",
            f"commit {row['commit'][:8]}" if row["commit"] else "not committed",
        )
        yield f"  {row['person']:{width}}  {', '.join(filter(None, how))}"
    yield "Doesn't know: " + (", ".join(row["person"] for row in answer["doesnt_know"]) or "nobody is listed")
    if answer["unrecorded"]:
        yield f"Not recorded either way: {some([row['person'] for row in answer['unrecorded']], 15)}"
