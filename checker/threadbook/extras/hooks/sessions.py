"""The start, the stops, the compactions and the end of a session."""

import os
from contextlib import suppress
from pathlib import Path

from threadbook.base.errors import ThreadbookError
from threadbook.base.markdown.splice import one_line
from threadbook.base.wording import count, some
from threadbook.book.contents import Book
from threadbook.commands.context.budget import safe
from threadbook.extras.clients.adapter import Adapter, Answer, HookCall
from threadbook.extras.hooks import checkpoint as keeping
from threadbook.extras.hooks import policies
from threadbook.extras.hooks.config_cache import HookConfig, load_hook_config, nearest_config
from threadbook.extras.hooks.log import HookLog, LogError
from threadbook.extras.tasks.board import TURN_MARK, read_checklist
from threadbook.git.workspace import Place, standing_book

MOST_TASK_BYTES = 1_000

_OPENING = (
    "Threadbook loaded this from the project's book. Of the files that the bootstrap names, read only "
    "those that are missing or cut here, and read the rest of the rules before you save.\n\n"
)
_FALLBACK = "The book could not be loaded for you. Read the files that AGENTS.md names before you answer."
_REMINDER = (
    "The book has unsaved work: {paths}. If it is finished, bring state.md up to date and run "
    '`{run} save -m "WHAT" --why "WHY"`. If it is not, or is not yours, say so and stop. '
    "You will not be reminded again."
)


def at_boundary(adapter: Adapter, call: HookCall, brief: HookConfig, log: HookLog) -> Answer:
    with Place(Path(_folder_at_work(call, brief))) as place:
        book = standing_book(place)
        if call.event == "start":
            with suppress(LogError, OSError):  # writing the log is about to fail too, and to say so
                log.take_spool(brief.git_dir or brief.log_folder)
            if call.cause == "compact" and adapter.compaction_marker:  # its own event comes at every turn
                keeping.harvest(call, place, book)
            return _start(adapter, call, brief, place, book)
        if call.event == "stop":
            return _stop(adapter, call, brief, log, place, book)
        answer = keeping.keep(call, place, book)
        if call.event == "compact" and not adapter.compaction_marker:
            keeping.harvest(call, place, book)
        return answer


def _folder_at_work(call: HookCall, brief: HookConfig) -> str:
    """A session may have moved to another worktree of the same book."""
    folder = nearest_config(os.path.realpath(call.folder))
    is_same_book = (
        folder and folder != brief.folder and load_hook_config(folder).log_folder == brief.log_folder
    )
    return folder if folder and is_same_book else brief.folder


def _start(adapter: Adapter, call: HookCall, brief: HookConfig, place: Place, book: Book) -> Answer:
    from threadbook.commands.context.assemble import Asked, assemble

    def context(*beside: str) -> str:
        room = adapter.max_context_bytes and max(adapter.max_context_bytes - len("".join(beside).encode()), 1)
        text: str = assemble(place, book, Asked(max_bytes=room))["text"]
        return text

    own = policies.words_of(policies.for_text(brief, "start", "inject", call.cause))
    own = own and f"\n==> policies <==\n{safe(own)}\n"
    checkpoint, tasks = keeping.last_checkpoint(call, place, book), _open_tasks(place, book)
    faults = [brief.error]
    try:
        try:
            text = context(_OPENING, *tasks, checkpoint, own)
        except ThreadbookError:  # the constitution comes before all else
            text, tasks, checkpoint = context(_OPENING, own), [], ""
            faults.append("The constitution leaves no room for the open tasks and the last checkpoint.")
        unseen = [line for line in tasks[1:] if line.removeprefix("- ").strip() not in text]
        text = "".join([_OPENING, text, *(tasks[:1] + unseen if unseen else ()), checkpoint, own])
    except ThreadbookError as error:
        cap = (
            f" {adapter.client.title} takes {adapter.max_context_bytes:,} bytes."
            if "--max-bytes" in error.message
            else ""
        )
        faults.append(f"The context was not loaded: {safe(error.message)}.{cap}")
        text = keeping.clipped(_FALLBACK + "\n" + checkpoint + own, adapter.max_context_bytes or 1 << 20)
    reason = f"{count(len(text.encode()), 'byte')} of context"
    return Answer("inject", reason, context=text, error=" ".join(filter(None, faults)))


def _open_tasks(place: Place, book: Book) -> list[str]:
    """A heading, and then a line for each, as far as there is room."""
    lines: list[str] = []
    room = MOST_TASK_BYTES
    try:
        tasks = [task.title for task in read_checklist(place, book).open.values()]
    except ThreadbookError:  # `check` says what is wrong with the file
        return []
    for task in tasks:
        line = f"- {safe(one_line(task))[:200]}\n"
        if (room := room - len(line.encode())) < 0:
            lines.append(f"and {len(tasks) - len(lines):,} more\n")
            break
        lines.append(line)
    return ["\n==> open tasks <==\n", *lines] if lines else []


def _stop(
    adapter: Adapter, call: HookCall, brief: HookConfig, log: HookLog, place: Place, book: Book
) -> Answer:
    unsaved = keeping.unsaved_paths(place, book)
    if not unsaved:
        log.swap_mark(call.session, "reminded", 0)  # later work deserves a reminder of its own
    if call.is_repeat or not adapter.can_remind or os.environ.get(TURN_MARK):  # a heartbeat saves itself
        return Answer()
    reasons = list(map(policies.denial, policies.for_text(brief, "stop", "deny", call.text)))
    if unsaved and not log.swap_mark(call.session, "reminded", 1):
        run = ".threadbook/run" if (place.folder / ".threadbook/run").is_file() else "threadbook"
        reminder = _REMINDER.format(paths=safe(some(unsaved)), run=run)
        return Answer("remind", "\n".join([reminder, *reasons]))
    return Answer("deny", "\n".join(reasons)) if reasons else Answer()
