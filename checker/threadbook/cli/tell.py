"""threadbook tell"""

from dataclasses import asdict
from pathlib import Path

import click

from threadbook.cli.options import TEXT, agent_option, date_option, format_option, say, say_json
from threadbook.git.workspace import Place


@click.command("tell")
@click.argument("person", type=TEXT)
@click.argument("fact", type=TEXT)
@click.option("--from", "teller", metavar="PERSON", type=TEXT, help="Who told them. Leave out if nobody did.")
@click.option("--in", "entry", metavar="ENTRY", type=TEXT, help="The entry or draft in which they learn it.")
@click.option("--new", "is_new", is_flag=True, help="It is a new fact, however like another it reads.")
@date_option
@agent_option
@format_option()
def command(
    person: str,
    fact: str,
    teller: str | None,
    entry: str | None,
    is_new: bool,
    date: str,
    agent: str | None,
    form: str,
) -> None:
    """Record that a person has learnt a fact.

    Moves it from Doesn't Know to Knows, or adds it, with who told them, when, and in which session. FACT is
    its words, or its block id such as ^lease-ends.

    \b
    Example:
      threadbook tell Mira "The lease ends in June" --from Tomas
    """
    from threadbook.commands.write.tell import Telling, tell

    with Place(Path.cwd()) as place:
        told = tell(place, Telling(person, fact, date, teller, entry, is_new, agent))
    if form == "json":
        say_json(asdict(told))
    elif told.change == "none":
        say(f"{told.person} knows “{told.fact}” already.")
    else:
        how = "moved from Doesn't Know" if told.change == "moved" else "added"
        for line in (f"{told.person} now knows “{told.fact}”: {how} in {told.path}.", *told.notes):
            say(line)
