"""The `threadbook task` commands. Each imports what it needs when it runs, to keep `--help` quick."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from threadbook.base import progress
from threadbook.base.errors import ThreadbookError
from threadbook.cli.options import TEXT, agent_option, format_option, say, say_json
from threadbook.extras.clients.adapter import headless_clients

if TYPE_CHECKING:
    from threadbook.extras.tasks.checklist import Task
    from threadbook.extras.tasks.manager import TaskManager

_CLIENTS = tuple(headless_clients())

_task_argument = click.argument("name", metavar="TASK", type=TEXT)
_verify_option = click.option(
    "--verify", metavar="COMMAND", type=TEXT, help="A shell command that passes once it is done."
)
_force_option = click.option("--force", is_flag=True, help="Even if somebody else holds it.")


@click.group("task")
def command() -> None:
    """Keep a checklist, and have an AI client work through it.

    The list is tasks.md. TASK is an id from `task list`, or words of the title that fit only one.

    \b
    Example:
      threadbook task add "Fix the broken links" --verify "make links"
      threadbook task approve "broken links"
      threadbook task run --backend claude
    """


@command.command("add")
@click.argument("text", type=TEXT)
@_verify_option
@agent_option
@format_option()
def add(text: str, verify: str | None, agent: str | None, form: str) -> None:
    """Add a task to the open ones.

    \b
    Example:
      threadbook task add "Fix the broken links" --verify "make links"
    """
    _apply("Added", form, lambda manager: manager.add(text, verify, agent))


@command.command("list")
@click.option("--all", "everything", is_flag=True, help="Include the tasks that are done.")
@format_option()
def list_(everything: bool, form: str) -> None:
    """List the open tasks, in the order in which they are taken.

    \b
    Example:
      threadbook task list --format json
    """
    with _open_manager() as manager:
        rows = [manager.describe(task) for task in manager.checklist.tasks if everything or not task.done]
    if form == "json":
        say_json({"path": manager.checklist.path, "tasks": rows})
        return
    for row in rows:
        say(f"{row['id']:7}  {row['status']:8}  {row['title']}")
        for line in _details(row):
            say(f"{'':19}{line}")
    if not rows:
        say(f"{manager.checklist.path} has no open task.")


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
    _apply("Claimed", form, lambda manager: manager.claim(name, agent))


@command.command("release")
@_task_argument
@_force_option
@agent_option
@format_option()
def release(name: str, force: bool, agent: str | None, form: str) -> None:
    """Give up a claim.

    \b
    Example:
      threadbook task release "broken links" --agent scribe
    """
    _apply("Released", form, lambda manager: manager.release(name, agent, force))


@command.command("close")
@_task_argument
@_force_option
@agent_option
@format_option()
def close(name: str, force: bool, agent: str | None, form: str) -> None:
    """Tick a task, and move it to Done. Its command is not run.

    \b
    Example:
      threadbook task close "broken links" --agent scribe
    """
    _apply("Closed", form, lambda manager: manager.close(name, agent, force))


@command.command("approve")
@_task_argument
@_verify_option
@click.option("--yes", "-y", is_flag=True, help="Do not ask on a terminal.")
@format_option()
def approve(name: str, verify: str | None, yes: bool, form: str) -> None:
    """Let `task run` do a task, or retry one that kept failing.

    Only a person approves. An approval covers the task's current text, in this checkout and on this branch.

    \b
    Example:
      threadbook task approve "broken links"
    """
    seen = None
    if not yes and sys.stdin.isatty() and sys.stderr.isatty():
        with _open_manager() as manager:
            task = manager.find(name)
        for line in task.lines:
            say(line, aside=True)
        verify_command = verify or task.verify
        say(
            f"Afterwards this runs, as you: {verify_command}"
            if verify_command
            else "It has no verifying command.",
            aside=True,
        )
        with progress.paused():
            click.confirm("Let the heartbeat do this unattended?", abort=True, err=True)
        name, seen = task.id, task.fingerprint
    task = _apply("Approved", form, lambda manager: manager.approve(name, verify, seen))
    for line in task.lines if form == "text" and seen is None else ():
        say(f"    {line}")


@command.command("revoke")
@_task_argument
@format_option()
def revoke(name: str, form: str) -> None:
    """Take an approval back. A run that is under way then saves nothing.

    \b
    Example:
      threadbook task revoke "broken links"
    """
    _apply("Revoked", form, lambda manager: manager.revoke(name))


@command.command("run")
@click.option(
    "--backend", type=click.Choice(_CLIENTS, case_sensitive=False), help="Default: $THREADBOOK_BACKEND."
)
@click.option("--model", type=TEXT, help="Default: $THREADBOOK_MODEL, else the client's own.")
@click.option(
    "--client",
    "client_command",
    metavar="COMMAND",
    help="Any other client. It gets the task on standard input.",
)
@click.option(
    "--timeout",
    metavar="SECONDS",
    type=click.IntRange(1, 86_400),
    default=1_800,
    show_default=True,
    help="For the whole run.",
)
@click.option("--quiet", "-q", is_flag=True, help="Print nothing if there was nothing to do.")
@format_option()
def run(
    backend: str | None, model: str | None, client_command: str | None, timeout: int, quiet: bool, form: str
) -> int:
    """Have a client do one approved task, and save it if it passes.

    The client works in a worktree of its own. If the task's command or `check` fails, the edits are put
    aside in scratch/heartbeat/ and the exit status is 1.

    \b
    Example, for a crontab:
      17 * * * *  /path/to/threadbook -C /path/to/book task run --backend claude --quiet
    """
    from threadbook.extras.backends.choice import choose
    from threadbook.extras.tasks.runner import run_next_task
    from threadbook.extras.tasks.work import ShellClient
    from threadbook.git.workspace import Workspace

    if client_command and (backend or model):
        raise click.UsageError("--client cannot be combined with --backend or --model.")
    name = (backend or os.environ.get("THREADBOOK_BACKEND", "")).strip().lower()
    if not client_command and name not in _CLIENTS:
        hint = f"Give --backend with one of {', '.join(_CLIENTS)}, or --client with an agent's command."
        message = f"`{name}` is not a back end that can edit files" if name else "no back end is chosen"
        raise ThreadbookError(message, hint)
    client = ShellClient(client_command) if client_command else choose(backend, model)
    with Workspace(Path.cwd()) as workspace:
        result = run_next_task(workspace, client, timeout)
    if form == "json":
        say_json(asdict(result))
    else:
        for note in result.notes:
            say(note)
        if result.kept or not quiet:
            task_label = f" {result.id} “{result.title}”" if result.id else ""
            reason = result.reason or f"saved as {result.commits[-1][:8]}"
            say(f"{result.outcome.capitalize()}{task_label}: {reason}")
        if result.kept and result.outcome != "done":
            say(f"Its log and its edits are in {result.kept}")
        if result.outcome == "parked":
            say(f"It is not tried again until you run: threadbook task approve {result.id}")
    return 1 if result.outcome in ("failed", "parked") else 0


@contextmanager
def _open_manager() -> Iterator["TaskManager"]:
    from threadbook.extras.tasks.manager import open_manager
    from threadbook.git.workspace import Workspace

    with Workspace(Path.cwd()) as workspace, open_manager(workspace) as manager:
        yield manager


def _apply(verb: str, form: str, action: Callable[["TaskManager"], "Task"]) -> "Task":
    """Apply one change to a task, and print the result."""
    with _open_manager() as manager:
        task = action(manager)
        row = manager.describe(task)
    if form == "json":
        say_json(row)
    else:
        say(f"{verb} {task.id}: {task.title}")
    return task


def _details(row: dict[str, Any]) -> Iterator[str]:
    """Yield the lines that `task list` prints under a task."""
    if row["verify"]:
        yield f"verify: {row['verify']}"
    if claim := row["claim"]:
        yield f"by {claim['agent']} at {claim['since']}, in {claim['checkout']}"
    if row["status"] == "edited":
        yield "it changed after its approval, and needs a new one"
    if row["reason"]:
        yield f"last turn: {row['reason']}"
        yield f"kept in {row['kept']}"
