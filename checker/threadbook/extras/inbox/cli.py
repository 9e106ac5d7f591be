"""The `threadbook inbox` commands. Each imports what it needs when it runs, to keep `--help` quick."""

import os
import sys
from collections.abc import Sequence
from dataclasses import asdict
from datetime import date as Date
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from threadbook.base import progress
from threadbook.base.errors import NeedsApproval, ThreadbookError, Unreadable
from threadbook.cli.options import TEXT, date_option, format_option, say, say_json
from threadbook.extras.backends import choice
from threadbook.extras.backends.options import backend_options

if TYPE_CHECKING:
    from threadbook.extras.inbox.review import Preview, Reviewer


@click.group("inbox", invoke_without_command=True)
@format_option()
@click.pass_context
def command(ctx: click.Context, form: str) -> None:
    """Collect proposals for the book, and review them.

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
    from threadbook.extras.inbox.review import Reviewer
    from threadbook.git.workspace import Workspace

    with Workspace(Path.cwd()) as workspace:
        reviewer = Reviewer(workspace, Date.today().isoformat())
        proposals = reviewer.store.all("rejected" if rejected else "waiting")
        _print(reviewer, list(map(reviewer.preview, proposals)), form)


@command.command("harvest")
@click.argument("transcripts", metavar="[TRANSCRIPT]...", nargs=-1)
@backend_options
@click.option("--marked", is_flag=True, help="Take marked lines, even if a model is configured.")
@click.option("--again", is_flag=True, help="Also send the model what it has already read.")
@click.option(
    "--timeout", metavar="SECONDS", type=click.IntRange(1, 86_400), default=600, help="For each answer."
)
@date_option
@format_option()
def harvest(
    transcripts: tuple[str, ...],
    backend: str | None,
    model: str | None,
    url: str | None,
    marked: bool,
    again: bool,
    timeout: int,
    date: str,
    form: str,
) -> None:
    """Propose what to remember from a transcript.

    A proposal is a fact, a decision, a learning, a task or a procedure.

    TRANSCRIPT is a client's session, an export, any text, a folder of them, or - for standard input. The
    default is the sessions that the hooks have kept. With no model, it takes the lines that are marked
    Decision:, TIL:, TODO:, Fact: or Procedure:.

    \b
    Examples:
      threadbook inbox harvest meeting.md
      threadbook inbox harvest --backend ollama --model llama3.2
    """
    from threadbook.base.wording import count
    from threadbook.extras.inbox.harvest import Harvest
    from threadbook.extras.inbox.intake import MAX_TEXT_BYTES, passage_of
    from threadbook.extras.inbox.review import Reviewer
    from threadbook.extras.inbox.terminal import row
    from threadbook.git.workspace import Workspace

    if marked and (backend or model or url):
        raise click.UsageError("--marked uses no model.")
    is_configured = not marked and os.environ.get("THREADBOOK_BACKEND", "").strip()
    chosen = choice.choose(backend, model, url) if backend or model or url or is_configured else None
    with Workspace(Path.cwd()) as workspace:
        reviewer = Reviewer(workspace, date)
        run = Harvest(workspace, reviewer.config, date, chosen, again, timeout)
        if transcripts == ("-",):
            with progress.paused():
                data = sys.stdin.buffer.read(MAX_TEXT_BYTES + 1)
            try:
                run.run([("standard input", [passage_of(data)])])
            except Unreadable as error:
                raise ThreadbookError(f"standard input: {error.message}", error.hint) from None
        else:
            run.run(run.sources(map(Path, transcripts)))
        previews = list(map(reviewer.preview, run.proposals))
    if form == "json":
        output = {"proposals": [preview.as_json() for preview in previews], "dropped": dict(run.dropped)}
        return say_json(output | {"by": run.by, "requests": run.requests, "warnings": run.warnings})
    for line in map(row, previews):
        say(line)
    for warning in run.warnings:
        say(f"warning: {warning}", aside=True)
    repeat_labels = {
        "waiting": "in the inbox already",
        "rejected": "rejected before",
        "approved": "approved before",
    }
    dropped = ", ".join(
        f"{number} {repeat_labels.get(reason, f'dropped ({reason})')}"
        for reason, number in run.dropped.items()
    )
    say(f"{count(len(previews), 'new proposal')}{f'; {dropped}' if dropped else ''}.")
    if previews:
        say("Go through them with `threadbook inbox review`.")
    elif chosen is None and not dropped:
        say("No line is marked Decision:, TIL: or TODO:. To have a model read it, give --backend.")
    elif chosen and not run.requests:
        say("There is nothing that the model has not read. --again sends it once more.")
    return None


@command.command("review")
@click.argument("ids", metavar="[ID]...", nargs=-1, type=TEXT)
@click.option("--approve", is_flag=True, help="Write the record, and commit it.")
@click.option("--reject", is_flag=True, help="It will not be proposed again.")
@click.option("--edit", "text", metavar="TEXT", type=TEXT, help="Replace its text.")
@click.option("--title", metavar="TEXT", type=TEXT, help="Replace its title.")
@click.option(
    "--redirect", "--to", "to", metavar="WHERE", type=TEXT, help="A kind, a record, task, notepad or wiki."
)
@click.option("--supersedes", metavar="ENTRY", type=TEXT, help="The entry that it replaces.")
@click.option("--confirm", is_flag=True, help="Confirm that you have taken a second look.")
@click.option("--restore", is_flag=True, help="Undo a rejection.")
@click.option(
    "--all", "everything", is_flag=True, help="All waiting ones, except those that need a second look."
)
@date_option
@format_option()
def review(ids: tuple[str, ...], date: str, form: str, **flags: Any) -> None:
    """Approve, edit, redirect or reject proposals.

    On a terminal it shows one at a time and takes one key for each. Elsewhere it prints them, and flags
    decide. Without --approve, an edited or redirected proposal stays in the inbox.

    \b
    Examples:
      threadbook inbox review
      threadbook inbox review 3f9a --redirect Mira --approve
    """
    from threadbook.extras.inbox import terminal
    from threadbook.extras.inbox.records import refuse_agents
    from threadbook.extras.inbox.review import Reviewer, ReviewRequest, apply_request
    from threadbook.extras.inbox.terminal import result_line
    from threadbook.git.workspace import Workspace

    request = ReviewRequest(**flags)
    with Workspace(Path.cwd()) as workspace:
        reviewer = Reviewer(workspace, date)
        if request != ReviewRequest():
            refuse_agents(workspace, "inbox review")
            results = []
            try:
                for result in apply_request(reviewer, ids, request):
                    results.append(asdict(result))
                    if form != "json":
                        say(result_line(result))
            finally:
                if form == "json":
                    say_json({"verdicts": results})
            if not results and form != "json":
                say("There is no proposal.")
            return
        proposals = list(map(reviewer.store.find, ids)) or reviewer.store.all()
        if proposals and form == "text" and sys.stdin.isatty() and sys.stdout.isatty():
            refuse_agents(workspace, "inbox review")
            _warn(reviewer)
            terminal.review(reviewer, proposals)
        else:
            _print(reviewer, list(map(reviewer.preview, proposals)), form, in_full=True)


def say_proposed(pending: NeedsApproval, form: str) -> None:
    """Turn an agent's write that needs approval into a proposal, and say so."""
    from threadbook.extras.inbox.edits import propose_pending_write

    proposal, message = propose_pending_write(pending)
    if form == "json":
        say_json({"proposal": proposal.id, "note": message})
    else:
        say(message, aside=True)


def _print(reviewer: "Reviewer", previews: Sequence["Preview"], form: str, *, in_full: bool = False) -> None:
    from threadbook.checks.terminal import Paint
    from threadbook.extras.inbox.terminal import preview_lines, row

    _warn(reviewer)
    if form == "json":
        say_json({"proposals": [preview.as_json() for preview in previews]})
    elif not previews:
        say("There is no proposal.")
    elif in_full:
        click.echo("\n\n".join("\n".join(preview_lines(preview, Paint(sys.stdout))) for preview in previews))
        say("Decide with `threadbook inbox review ID --approve` or `--reject`.", aside=True)
    else:
        click.echo("\n".join(map(row, previews)))


def _warn(reviewer: "Reviewer") -> None:
    for error in dict.fromkeys(reviewer.store.errors):
        say(f"warning: {error}", aside=True)
