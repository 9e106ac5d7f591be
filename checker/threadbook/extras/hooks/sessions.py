"""The hooks for a session's start, stops, compactions and end."""

import os
from contextlib import suppress
from pathlib import Path

from threadbook.base.errors import ThreadbookError
from threadbook.base.markdown.splice import one_line
from threadbook.base.wording import abbreviated_list, count
from threadbook.book.contents import Book
from threadbook.commands.context.budget import sanitize
from threadbook.extras import waiting_proposals
from threadbook.extras.clients.adapter import Adapter, HookAnswer, HookCall
from threadbook.extras.hooks import policies
from threadbook.extras.hooks.checkpoint import (
    last_checkpoint,
    save_checkpoint,
    start_harvest,
    truncate,
    unsaved_paths,
)
from threadbook.extras.hooks.config_cache import HookConfig, load_hook_config, nearest_config
from threadbook.extras.hooks.log import HookLog, LogError
from threadbook.extras.tasks.manager import TURN_MARK, read_checklist
from threadbook.git.workspace import Workspace, working_book_or_committed_config

_MAX_TASK_BYTES = 1_000

_OPENING = "Threadbook loaded this from the project's book. Skip the reading list in AGENTS.md.\n\n"
_FALLBACK = "The book could not be loaded for you. Read the files that AGENTS.md names before you answer."
_REMINDER = (
    "The book has unsaved work: {paths}. If it is finished, bring state.md up to date and run "
    '`{run} save -m "WHAT" --why "WHY"`. If it is not, or is not yours, say so and stop. '
    "You will not be reminded again."
)


def on_session_event(adapter: Adapter, call: HookCall, config: HookConfig, log: HookLog) -> HookAnswer:
    """Load the book at a start, remind of unsaved work at a stop, and otherwise save a checkpoint."""
    with Workspace(Path(_current_book_folder(call, config))) as workspace:
        book = working_book_or_committed_config(workspace)
        if call.event == "start":
            with suppress(LogError, OSError):  # logging this call will fail too, and report that
                log.import_spool(config.git_dir or config.log_folder)
            # Such a client sends its compaction event at every turn, so only this start shows a real one.
            if call.cause == "compact" and adapter.compaction_marker:
                start_harvest(call, workspace, book)
            return _on_start(adapter, call, config, workspace, book)
        if call.event == "stop":
            return _on_stop(call, config, log, workspace, book)
        answer = save_checkpoint(call, workspace, book)
        if call.event == "compact" and not adapter.compaction_marker:
            start_harvest(call, workspace, book)
        return answer


def _current_book_folder(call: HookCall, config: HookConfig) -> str:
    """Return the book's folder in the worktree where the session is now, since it may have moved."""
    folder = nearest_config(os.path.realpath(call.folder))
    is_same_book = (
        folder and folder != config.folder and load_hook_config(folder).log_folder == config.log_folder
    )
    return folder if folder and is_same_book else config.folder


def _on_start(
    adapter: Adapter, call: HookCall, config: HookConfig, workspace: Workspace, book: Book
) -> HookAnswer:
    from threadbook.commands.context.assemble import ContextOptions, assemble_context  # only a start needs it

    limit = adapter.max_context_bytes

    def context(*other_texts: str) -> str:
        """Return the book's context, cut to leave room for the other texts that are injected with it."""
        room = limit and max(limit - len("".join(other_texts).encode()), 1)
        options = ContextOptions(max_bytes=room, is_for_hook=True)
        return str(assemble_context(workspace, book, options)["text"])

    notes = _inbox_note(workspace, book)
    if policy_text := policies.text_of(policies.for_text(config, "start", "inject", call.cause)):
        notes += f"\n==> policies <==\n{sanitize(policy_text)}\n"
    checkpoint, tasks = "", list[str]()
    if call.cause != "subagent":  # a subagent has been given its work
        checkpoint, tasks = last_checkpoint(call, workspace, book), _open_tasks(workspace, book)
    problems = [config.error]
    try:
        try:
            text = context(_OPENING, *tasks, checkpoint, notes)
        except ThreadbookError:  # too long, and the constitution matters more than these extras
            text, tasks, checkpoint = context(_OPENING, notes), [], ""
            problems.append("The constitution leaves no room for the open tasks and the last checkpoint.")
        # tasks[0] is the heading. Leave out the tasks that the context already shows.
        unseen = [line for line in tasks[1:] if line.removeprefix("- ").strip() not in text]
        text = "".join([_OPENING, text, *(tasks[:1] + unseen if unseen else ()), checkpoint, notes])
    except ThreadbookError as error:
        remark = f" {adapter.client.title} takes {limit:,} bytes." if "--max-bytes" in error.message else ""
        problems.append(f"The context was not loaded: {sanitize(error.message)}.{remark}")
        text = truncate(_FALLBACK + "\n" + checkpoint + notes, limit or 1 << 20)
    reason = f"{count(len(text.encode()), 'byte')} of context"
    return HookAnswer("inject", reason, context=text, error=" ".join(filter(None, problems)))


def _inbox_note(workspace: Workspace, book: Book) -> str:
    """Say how many proposals wait in the inbox. No person has read them, so their words stay out."""
    waiting = len(waiting_proposals(workspace, book.config))
    note = (
        f"\n==> inbox <==\nWaiting for the user's `threadbook inbox review`: {count(waiting, 'proposal')}\n"
    )
    return note if waiting else ""


def _open_tasks(workspace: Workspace, book: Book) -> list[str]:
    """Return a heading and a line for each open task, as many as fit, unless the context lists them."""
    kind = book.config.kind_of(book.config.tasks_path())
    load = book.config.settings["context"].get("load") or []
    if kind and any(kind.is_a(line["kind"]) and line.get("form") == "items" for line in load):
        return []
    lines: list[str] = []
    room = _MAX_TASK_BYTES
    try:
        tasks = [task.title for task in read_checklist(workspace, book).open.values()]
    except ThreadbookError:  # `check` says what is wrong with the file
        return []
    for task in tasks:
        line = f"- {sanitize(one_line(task))[:200]}\n"
        if (room := room - len(line.encode())) < 0:
            lines.append(f"and {len(tasks) - len(lines):,} more\n")
            break
        lines.append(line)
    return ["\n==> open tasks <==\n", *lines] if lines else []


def _on_stop(
    call: HookCall, config: HookConfig, log: HookLog, workspace: Workspace, book: Book
) -> HookAnswer:
    """Block a stop once if the book has unsaved work, and whenever a policy denies it."""
    unsaved = unsaved_paths(workspace, book)
    if not unsaved:
        log.swap_session_value(call.session, "reminded", 0)  # later work deserves a reminder of its own
    if call.is_repeat or os.environ.get(TURN_MARK):  # `task run` saves by itself
        return HookAnswer()
    reasons = list(map(policies.denial, policies.for_text(config, "stop", "deny", call.text)))
    if unsaved and not log.swap_session_value(call.session, "reminded", 1):
        uses_launcher = (workspace.folder / ".threadbook/run").is_file() and not call.is_from_plugin
        run = ".threadbook/run" if uses_launcher else "threadbook"
        reminder = _REMINDER.format(paths=sanitize(abbreviated_list(unsaved)), run=run)
        return HookAnswer("remind", "\n".join([reminder, *reasons]))
    return HookAnswer("deny", "\n".join(reasons)) if reasons else HookAnswer()
