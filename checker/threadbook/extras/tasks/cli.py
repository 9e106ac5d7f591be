"""threadbook task"""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from threadbook.base.errors import ThreadbookError
from threadbook.cli.options import TEXT, agent_option, format_option, say, say_json

if TYPE_CHECKING:
    from threadbook.extras.tasks.board import Board
    from threadbook.extras.tasks.checklist import Task

_CLIENTS = ("claude", "codex", "gemini")

_task = click.argument("name", metavar="TASK", type=TEXT)
_verify = click.option(
    "--verify", metavar="COMMAND", type=TEXT, help="A shell command that passes once it is done."
)
_force = click.option("--force", is_flag=True, help="Even if somebody else holds it.")


@click.group("task")
def command() -> None:
    """Keep the checklist in tasks.md, and work through it unattended.

    TASK is an id from `task list`, or words of the title that fit only one.

    \b
    Example:
      threadbook task add "Mend the broken links" --verify "make links"
      threadbook task approve "broken links"
      threadbook task run --backend claude
    """


@command.command("add")
@click.argument("text", type=TEXT)
@_verify
@agent_option
@format_option()
def add(text: str, verify: str | None, agent: str | None, form: str) -> None:
    """Add a task to the open ones.

    \b
    Example:
      threadbook task add "Mend the broken links" --verify "make links"
    """
    _change("Added", form, lambda board: board.add(text, verify, agent))


@command.command("list")
@click.option("--all", "everything", is_flag=True, help="Those that are done too.")
@format_option()
def list_(everything: bool, form: str) -> None:
    """List the open tasks, in the order in which they are taken.

    \b
    Example:
      threadbook task list --format json
    """
    with _board() as board:
        rows = [board.describe(it) for it in board.checklist.tasks if everything or not it.done]
    if form == "json":
        say_json({"path": board.checklist.path, "tasks": rows})
        return
    for row in rows:
        say(f"{row['id']:7}  {row['status']:8}  {row['title']}")
        for line in _details(row):
            say(f"{'':19}{line}")
    if not rows:
        say(f"{board.checklist.path} has no open task.")


@command.command("claim")
@click.argument("name", metavar="[TASK]", required=False, type=TEXT)
@agent_option
@format_option()
def claim(name: str | None, agent: str | None, form: str) -> None:
    """Take a task, so that nobody else in this clone can. Default: the first that is free.

    \b
    Example:
      threadbook task claim --agent scribe
    """
    _change("Claimed", form, lambda board: board.claim(name, agent))


@command.command("release")
@_task
@_force
@agent_option
@format_option()
def release(name: str, force: bool, agent: str | None, form: str) -> None:
    """Give up a claim.

    \b
    Example:
      threadbook task release "broken links" --agent scribe
    """
    _change("Released", form, lambda board: board.release(name, agent, force))


@command.command("close")
@_task
@_force
@agent_option
@format_option()
def close(name: str, force: bool, agent: str | None, form: str) -> None:
    """Tick a task, and move it to Done. Its command is not run.

    \b
    Example:
      threadbook task close "broken links" --agent scribe
    """
    _change("Closed", form, lambda board: board.close(name, agent, force))


@command.command("approve")
@_task
@_verify
@click.option("--yes", "-y", is_flag=True, help="Do not ask on a terminal.")
@format_option()
def approve(name: str, verify: str | None, yes: bool, form: str) -> None:
    """Let the heartbeat do a task, or try a parked one again.

    Only a person approves. It holds for the task as it reads now, in this checkout and on this branch.

    \b
    Example:
      threadbook task approve "broken links"
    """
    seen = None
    if not yes and sys.stdin.isatty() and sys.stderr.isatty():
        with _board() as board:
            task = board.find(name)
        for line in task.lines:
            say(line, aside=True)
        runs = verify or task.verify
        say(f"Afterwards this runs, as you: {runs}" if runs else "It has no verifying command.", aside=True)
        click.confirm("Let the heartbeat do this unattended?", abort=True, err=True)
        name, seen = task.id, task.fingerprint
    task = _change("Approved", form, lambda board: board.approve(name, verify, seen))
    for line in task.lines if form == "text" and seen is None else ():
        say(f"    {line}")


@command.command("revoke")
@_task
@format_option()
def revoke(name: str, form: str) -> None:
    """Take an approval back. A turn that is under way then saves nothing.

    \b
    Example:
      threadbook task revoke "broken links"
    """
    _change("Revoked", form, lambda board: board.revoke(name))


@command.command("run")
@click.option(
    "--backend", type=click.Choice(_CLIENTS, case_sensitive=False), help="Default: $THREADBOOK_BACKEND."
)
@click.option("--model", type=TEXT, help="Default: $THREADBOOK_MODEL, else the client's own.")
@click.option("--client", "line", metavar="COMMAND", help="Any other: it gets the task on standard input.")
@click.option(
    "--timeout",
    metavar="SECONDS",
    type=click.IntRange(1, 86_400),
    default=1_800,
    show_default=True,
    help="For the whole turn.",
)
@click.option("--quiet", "-q", is_flag=True, help="Print nothing if there was nothing to do.")
@format_option()
def run(
    backend: str | None, model: str | None, line: str | None, timeout: int, quiet: bool, form: str
) -> int:
    """The heartbeat: do one approved task, and save it if it passes.

    The client works in a worktree of its own. If the task's command or `check` fails, the edits are put
    aside in scratch/heartbeat/ and the exit status is 1.

    \b
    Example, for a crontab:
      17 * * * *  /path/to/threadbook -C /path/to/book task run --backend claude --quiet
    """
    from threadbook.extras.backends.choice import choose
    from threadbook.extras.tasks.runner import beat
    from threadbook.extras.tasks.work import Command
    from threadbook.git.workspace import Place

    if line and (backend or model):
        raise click.UsageError("--client goes with neither --backend nor --model.")
    name = (backend or os.environ.get("THREADBOOK_BACKEND", "")).strip().lower()
    if not line and name not in _CLIENTS:
        hint = f"Give --backend with one of {', '.join(_CLIENTS)}, or --client with an agent's command."
        fault = f"`{name}` is no back end that can edit files" if name else "no back end is chosen"
        raise ThreadbookError(fault, hint)
    client = Command(line) if line else choose(backend, model)
    with Place(Path.cwd()) as place:
        result = beat(place, client, timeout)
    if form == "json":
        say_json(asdict(result))
    else:
        for note in result.notes:
            say(note)
        if result.kept or not quiet:
            about = f" {result.id} “{result.title}”" if result.id else ""
            why = result.reason or f"saved as {result.commits[-1][:8]}"
            say(f"{result.outcome.capitalize()}{about}: {why}")
        if result.kept and result.outcome != "done":
            say(f"Its log and its edits are in {result.kept}")
        if result.outcome == "parked":
            say(f"It is not tried again until you run: threadbook task approve {result.id}")
    return 1 if result.outcome in ("failed", "parked") else 0


@contextmanager
def _board() -> Iterator["Board"]:
    from threadbook.extras.tasks.board import open_board
    from threadbook.git.workspace import Place

    with Place(Path.cwd()) as place, open_board(place) as board:
        yield board


def _change(did: str, form: str, action: Callable[["Board"], "Task"]) -> "Task":
    with _board() as board:
        task = action(board)
        row = board.describe(task)
    if form == "json":
        say_json(row)
    else:
        say(f"{did} {task.id}: {task.title}")
    return task


def _details(row: dict[str, Any]) -> Iterator[str]:
    if row["verify"]:
        yield f"verify: {row['verify']}"
    if claim := row["claim"]:
        yield f"by {claim['agent']} at {claim['since']}, in {claim['checkout']}"
    if row["status"] == "edited":
        yield "it changed after its approval, and needs a new one"
    if row["reason"]:
        yield f"last turn: {row['reason']}"
        yield f"kept in {row['kept']}"
