"""One run of a hook as a process, from the client's input to its reply."""

from __future__ import annotations

import json
import os
import signal
import sys

from threadbook.base.clients import clients_with_hooks
from threadbook.base.errors import ThreadbookError
from threadbook.extras.clients.adapter import MAX_PAYLOAD_BYTES, Answer, HookCall, read_payload
from threadbook.extras.clients.adapters import adapter_of
from threadbook.extras.hooks import policies
from threadbook.extras.hooks.config_cache import (
    HookConfig,
    as_file_name,
    git_dir_of,
    load_hook_config,
    nearest_config,
)
from threadbook.extras.hooks.log import HookLog, now, spool_fault

DEADLINE = 20  # seconds; a client would end the hook after 30, and nothing would reach the log


def answer(client: str) -> None:
    """Does not return."""
    data = b"" if sys.stdin is None or sys.stdin.isatty() else sys.stdin.buffer.read(MAX_PAYLOAD_BYTES + 1)
    _set_deadline()
    print(answer_hook(client, data), flush=True)
    sys.stderr.flush()
    os._exit(0)  # all is closed, and tidying up would take a tenth of the time


def _set_deadline() -> None:
    def give_up(*_: object) -> None:
        raise TimeoutError(f"the hook had no answer after {DEADLINE} seconds")

    if hasattr(signal, "alarm"):
        signal.signal(signal.SIGALRM, give_up)
        signal.alarm(DEADLINE)
    else:  # Windows
        import _thread
        import time

        def wait() -> None:
            time.sleep(DEADLINE)
            _thread.interrupt_main()

        signal.signal(signal.SIGINT, give_up)
        _thread.start_new_thread(wait, ())


def answer_hook(client: str, data: bytes) -> str:
    """The JSON to print."""
    run = _Run(client)
    try:
        answer = run.decide(data)
    except Exception as error:
        answer = Answer("fault", error=_described(error))
    try:
        run.record(answer)
    except Exception as error:
        answer.error = f"{answer.error} The hook log cannot be written: {_described(error)}".lstrip()
        run.spool(answer.error)
    if answer.error:
        answer.error = f"Threadbook: {answer.error}"
        print(answer.error, file=sys.stderr)
    return json.dumps(run.adapter.format_reply(run.call, answer))


class _Run:
    def __init__(self, client: str) -> None:
        known = clients_with_hooks()
        self.adapter = adapter_of(client if client in known else next(iter(known)))
        self.call = HookCall(client, "", None)
        self.config: HookConfig | None = None
        self.log: HookLog | None = None
        self.is_lost = False  # no book was found, so there is no log

    def decide(self, data: bytes) -> Answer:
        if self.call.client not in clients_with_hooks():
            hint = (
                f"The clients are {', '.join(clients_with_hooks())}. To read the log: `threadbook hook log`."
            )
            raise ThreadbookError(f"there are no hooks for `{self.call.client}`", hint)
        payload = read_payload(data)
        self.adapter = adapter = adapter_of(self.adapter.sender(payload))
        self.call = call = adapter.parse_call(payload)
        call.folder = os.path.abspath(as_file_name(call.folder))
        brief, log = self._book()
        if call.event == "tool":
            from threadbook.extras.hooks.tools import before_tool

            return before_tool(adapter, call, brief)
        if call.event in ("prompt", "after-tool"):
            return self._between_turns(brief, log)
        if call.event is None:
            return Answer()
        from threadbook.extras.hooks.sessions import at_boundary

        return at_boundary(adapter, call, brief, log)

    def _between_turns(self, brief: HookConfig, log: HookLog) -> Answer:
        """Each of `parts` may add text for the model."""
        call = self.call
        if call.event == "after-tool":
            from threadbook.extras.hooks.tools import after_tool

            parts = [after_tool(call, brief)]
        elif denying := policies.for_text(brief, "prompt", "deny", call.text):
            return Answer("deny", policies.denial(denying[0]))
        else:
            adding = policies.for_text(brief, "prompt", "inject", call.text)
            parts = [Answer("inject", policies.names_of(adding), context=policies.words_of(adding))]
            if brief.searches:
                from threadbook.extras.search.search import bearing_on_prompt

                parts.append(Answer("inject", "search", context=bearing_on_prompt(brief.folder, call.text)))
        if self._was_compacted(log):
            from threadbook.extras.hooks.sessions import at_boundary

            restart = HookCall(call.client, call.name, "start")
            restart.session, restart.folder, restart.cause = call.session, call.folder, "compact"
            parts.insert(0, at_boundary(self.adapter, restart, brief, log))
        parts = [it for it in parts if it.context]
        return Answer(
            "inject" if parts else "pass",
            "; ".join(it.reason for it in parts),
            context="\n\n".join(it.context for it in parts),
            error=" ".join(it.error for it in parts if it.error),
        )

    def _was_compacted(self, log: HookLog) -> bool:
        """Whether what the transcript has gained since the last look shows a compaction."""
        mark, path = self.adapter.compaction_marker, self.call.transcript
        if not (mark and os.path.isfile(path)):
            return False
        size = os.path.getsize(path)
        seen = log.swap_mark(self.call.session, "read", size)
        if not 0 < seen < size:
            return False
        with open(path, "rb") as file:
            file.seek(seen)
            return mark in file.read(size - seen)

    def _book(self) -> tuple[HookConfig, HookLog]:
        """The book whose settings ran this hook: the policies of another were never trusted."""
        if not (self.config and self.log):
            self.is_lost = True
            here = os.getcwd()
            folder = nearest_config(here) or nearest_config(os.path.realpath(self.call.folder or here))
            self.config = load_hook_config(folder or here)
            self.log = HookLog(self.config.log_folder)
            self.is_lost = False
        return self.config, self.log

    def record(self, answer: Answer) -> None:
        """Commands and texts stay out of the log, since scanning each for secrets would be slow."""
        if self.is_lost:
            return self.spool(answer.error)
        call, log = self.call, self._book()[1]
        row = {
            "time": now(),
            "client": call.client,
            "session": call.session,
            "event": call.event or call.name,
        }
        row["tool"] = call.tool.name if call.tool else ""
        row["subject"] = ", ".join(call.tool.paths) if call.tool else call.cause
        reason = answer.reason.partition(":\n")[0]  # the rest quotes the model's text
        try:
            if answer.decision != "fault":
                log.add(row | {"decision": answer.decision, "reason": reason})
            if answer.error:
                log.add(row | {"decision": "fault", "reason": answer.error})
        finally:
            log.close()
        return None

    def spool(self, fault: str) -> None:
        """The last resort. The user is told in any case."""
        try:
            found = git_dir_of(os.getcwd())
            if git_dir := self.config.git_dir if self.config else found and found[1]:
                spool_fault(git_dir, self.call.client, fault)
        except OSError:
            pass


def _described(error: Exception) -> str:
    if isinstance(error, ThreadbookError):
        text = f"{error.message}. {error.hint}".strip()
    else:
        text = f"{type(error).__name__}: {error}."
        if os.environ.get("THREADBOOK_DEBUG"):
            import traceback

            traceback.print_exception(error)
    try:
        from threadbook.scan.mask import mask

        return mask(text, personal=False)
    except Exception:  # the installation itself is broken
        return text if isinstance(error, ImportError) else f"{type(error).__name__}."
