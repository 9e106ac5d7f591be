"""threadbook inbox"""

import sys
from collections.abc import Sequence
from dataclasses import asdict
from datetime import date as Date
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from threadbook.base.errors import NeedsApproval, ThreadbookError, Unreadable
from threadbook.cli.options import TEXT, date_option, format_option, say, say_json
from threadbook.extras.backends import choice

if TYPE_CHECKING:
    from threadbook.extras.inbox.review import Card, Desk


@click.group("inbox", invoke_without_command=True)
@format_option()
@click.pass_context
def command(ctx: click.Context, form: str) -> None:
    """Harvest proposals for the book, and review them.

    Proposals wait in scratch/inbox/, and only what a person approves is committed. With no command, this
    lists those that wait.

    \b
    Example:
      threadbook inbox harvest meeting.md
      threadbook inbox review
    """
    if ctx.invoked_subcommand is None:
        ctx.invoke(list_, rejected=False, form=form)


@command.command("list")
@click.option("--rejected", is_flag=True, help="List the rejected ones instead.")
@format_option()
def list_(rejected: bool, form: str) -> None:
    """List the proposals that wait, with their type, class and privacy.

    \b
    Example:
      threadbook inbox list --format json
    """
    from threadbook.extras.inbox.review import Desk
    from threadbook.git.workspace import Place

    with Place(Path.cwd()) as place:
        desk = Desk(place, Date.today().isoformat())
        _print(desk, [desk.card(it) for it in desk.shelf.all("rejected" if rejected else "waiting")], form)


@command.command("harvest")
@click.argument("transcripts", metavar="[TRANSCRIPT]...", nargs=-1)
@click.option(
    "--backend", type=click.Choice(choice.NAMES, case_sensitive=False), help="Default: $THREADBOOK_BACKEND."
)
@click.option("--model", type=TEXT, help="Default: $THREADBOOK_MODEL, else the client's own.")
@click.option("--url", type=TEXT, help="For ollama and openai. Default: $THREADBOOK_URL.")
@click.option("--marked", is_flag=True, help="Take marked lines, even if a model is configured.")
@click.option("--again", is_flag=True, help="Send the model what it has read before, too.")
@click.option(
    "--timeout", metavar="SECONDS", type=click.IntRange(1, 86_400), default=600, help="For each answer."
)
@date_option
@format_option()
def harvest(
    transcripts: tuple[str, ...], marked: bool, again: bool, timeout: int, date: str, form: str, **chosen: Any
) -> None:
    """Propose facts, decisions, learnings, tasks and procedures from a transcript.

    TRANSCRIPT is a client's session, an export, any text, a folder of them, or - for standard input. The
    default is the sessions that the hooks have kept. With no model, it takes the lines that are marked
    Decision:, TIL:, TODO:, Fact: or Procedure:.

    \b
    Examples:
      threadbook inbox harvest meeting.md
      threadbook inbox harvest --backend ollama --model llama3.2
    """
    import os

    from threadbook.base.wording import count
    from threadbook.extras.inbox.harvest import Harvest
    from threadbook.extras.inbox.intake import MAX_TEXT_BYTES, passage_of
    from threadbook.extras.inbox.review import Desk
    from threadbook.extras.inbox.terminal import row
    from threadbook.git.workspace import Place

    if marked and any(chosen.values()):
        raise click.UsageError("--marked uses no model.")
    has_model = any(chosen.values()) or (not marked and os.environ.get("THREADBOOK_BACKEND", "").strip())
    backend = choice.choose(chosen["backend"], chosen["model"], chosen["url"]) if has_model else None
    with Place(Path.cwd()) as place:
        desk = Desk(place, date)
        run = Harvest(place, desk.config, date, backend, again, timeout)
        if transcripts == ("-",):
            try:
                run.run([("standard input", [passage_of(sys.stdin.buffer.read(MAX_TEXT_BYTES + 1))])])
            except Unreadable as error:
                raise ThreadbookError(f"standard input: {error.message}", error.hint) from None
        else:
            run.run(run.sources(map(Path, transcripts)))
        cards = list(map(desk.card, run.proposals))
    if form == "json":
        found = {"proposals": [it.as_json() for it in cards], "dropped": dict(run.dropped)}
        return say_json(found | {"by": run.by, "requests": run.requests, "warnings": run.warnings})
    for line in map(row, cards):
        say(line)
    for warning in run.warnings:
        say(f"warning: {warning}", aside=True)
    before = {"waiting": "in the inbox already", "rejected": "rejected before", "approved": "approved before"}
    dropped = ", ".join(
        f"{number} {before.get(why, f'dropped ({why})')}" for why, number in run.dropped.items()
    )
    say(f"{count(len(cards), 'new proposal')}{f'; {dropped}' if dropped else ''}.")
    if cards:
        say("Go through them with `threadbook inbox review`.")
    elif backend is None and not dropped:
        say("No line is marked Decision:, TIL: or TODO:. To have a model read it, give --backend.")
    elif backend and not run.requests:
        say("There is nothing that the model has not read. --again sends it once more.")
    return None


@command.command("review")
@click.argument("ids", metavar="[ID]...", nargs=-1, type=TEXT)
@click.option("--approve", is_flag=True, help="Write the record, and commit it.")
@click.option("--reject", is_flag=True, help="It will not be proposed again.")
@click.option("--edit", "text", metavar="TEXT", type=TEXT, help="Give it these words.")
@click.option("--title", metavar="TEXT", type=TEXT, help="Give it this title.")
@click.option(
    "--redirect", "--to", "to", metavar="WHERE", type=TEXT, help="A kind, a record, task, notepad or wiki."
)
@click.option("--supersedes", metavar="ENTRY", type=TEXT, help="The entry whose place it takes.")
@click.option("--confirm", is_flag=True, help="You have had the second look that it needs.")
@click.option("--restore", is_flag=True, help="Take back a rejection.")
@click.option("--all", "every", is_flag=True, help="All that wait. Those that need a second look are left.")
@date_option
@format_option()
def review(ids: tuple[str, ...], date: str, form: str, **flags: Any) -> None:
    """Approve, edit, redirect or reject proposals.

    On a terminal it shows one at a time and takes one key for each. Elsewhere it prints them, and flags
    decide. Without --approve, an edited or redirected proposal goes on waiting.

    \b
    Examples:
      threadbook inbox review
      threadbook inbox review 3f9a --redirect Mira --approve
    """
    from threadbook.extras.inbox import terminal
    from threadbook.extras.inbox.records import refuse_agents
    from threadbook.extras.inbox.review import Desk, Order, carry_out
    from threadbook.extras.inbox.terminal import verdict_line
    from threadbook.git.workspace import Place

    order = Order(**flags)
    with Place(Path.cwd()) as place:
        desk = Desk(place, date)
        if order != Order():
            refuse_agents(place, "inbox review")
            verdicts = []
            try:
                for verdict in carry_out(desk, ids, order):
                    verdicts.append(asdict(verdict))
                    if form != "json":
                        say(verdict_line(verdict))
            finally:
                if form == "json":
                    say_json({"verdicts": verdicts})
            if not verdicts and form != "json":
                say("There is no proposal.")
            return
        proposals = list(map(desk.shelf.find, ids)) or desk.shelf.all()
        if proposals and form == "text" and sys.stdin.isatty() and sys.stdout.isatty():
            refuse_agents(place, "inbox review")
            _warn(desk)
            terminal.review(desk, proposals)
        else:
            _print(desk, list(map(desk.card, proposals)), form, whole=True)


def say_proposed(held: NeedsApproval, form: str) -> None:
    """What any command prints when an agent's write has become a proposal."""
    from threadbook.extras.inbox.edits import propose_held

    proposal, told = propose_held(held)
    if form == "json":
        say_json({"proposal": proposal.id, "note": told})
    else:
        say(told, aside=True)


def _print(desk: "Desk", cards: Sequence["Card"], form: str, *, whole: bool = False) -> None:
    from threadbook.checks.terminal import Paint
    from threadbook.extras.inbox.terminal import card_lines, row

    _warn(desk)
    if form == "json":
        say_json({"proposals": [it.as_json() for it in cards]})
    elif not cards:
        say("There is no proposal.")
    elif whole:
        click.echo("\n\n".join("\n".join(card_lines(it, Paint(sys.stdout))) for it in cards))
        say("Decide with `threadbook inbox review ID --approve` or `--reject`.", aside=True)
    else:
        click.echo("\n".join(map(row, cards)))


def _warn(desk: "Desk") -> None:
    for fault in dict.fromkeys(desk.shelf.faults):
        say(f"warning: {fault}", aside=True)
