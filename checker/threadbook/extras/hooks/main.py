"""Running one hook: read the client's input, decide, log the decision, and print the reply."""

from __future__ import annotations

import json
import os
import signal
import sys

from threadbook.base.clients import clients_with_hooks
from threadbook.base.errors import ThreadbookError
from threadbook.extras.clients.adapter import (
    MAX_PAYLOAD_BYTES,
    HookAnswer,
    HookCall,
    adapter_of,
    read_payload,
)
from threadbook.extras.hooks import policies
from threadbook.extras.hooks.config_cache import (
    HookConfig,
    as_file_name,
    find_git_dir,
    load_hook_config,
    nearest_config,
)
from threadbook.extras.hooks.log import HookLog, LogError, now, spool_error
from threadbook.extras.hooks.tools import after_tool, before_tool, slips_of_tool

DEADLINE = 20  # seconds. A client kills a hook after 30, and then nothing would reach the log.


def run_hook(client: str) -> None:
    """Answer the hook on standard input, and exit with status 0."""
    data = b"" if sys.stdin is None or sys.stdin.isatty() else sys.stdin.buffer.read(MAX_PAYLOAD_BYTES + 1)
    _set_deadline()
    print(answer_hook(client, data), flush=True)
    sys.stderr.flush()
    os._exit(0)  # everything is closed, and the interpreter's shutdown would add a tenth to the time


def answer_hook(client: str, data: bytes) -> str:
    """Return the JSON reply to a hook's input. An error is reported in the reply, and blocks nothing."""
    run = _HookRun(client)
    try:
        answer = run.decide(data)
    except Exception as error:
        answer = HookAnswer("fault", error=_describe(error))
    try:
        run.record(answer)
    except Exception as error:
        answer.error = f"{answer.error} The hook log cannot be written: {_describe(error)}".lstrip()
        run.spool(answer.error)
    if answer.error:
        answer.error = f"Threadbook: {answer.error}"
        print(answer.error, file=sys.stderr)
    return json.dumps(run.adapter.format_reply(run.call, answer))


def _set_deadline() -> None:
    """Arrange for `TimeoutError` to be raised in the main thread after `DEADLINE` seconds."""

    def give_up(*_: object) -> None:
        raise TimeoutError(f"the hook had no answer after {DEADLINE} seconds")

    if sys.platform != "win32" and hasattr(signal, "alarm"):
        signal.signal(signal.SIGALRM, give_up)
        signal.alarm(DEADLINE)
    else:  # Windows has no alarm, so a timer sends SIGINT instead
        import threading

        signal.signal(signal.SIGINT, give_up)
        timer = threading.Timer(DEADLINE, signal.raise_signal, [signal.SIGINT])
        timer.daemon = True
        timer.start()


class _HookRun:
    """What is known so far about one call, so that an error at any step can still be logged and answered."""

    def __init__(self, client: str) -> None:
        known = clients_with_hooks()
        # A misspelt client gets its error in the format of the first client.
        self.adapter = adapter_of(client if client in known else next(iter(known)))
        self.call = HookCall(client, "", None)
        self.config: HookConfig | None = None
        self.log: HookLog | None = None
        self.has_no_book = False  # opening the book failed, so there is no log
        self.is_duplicate = False  # the client runs another client's hooks, and its own too

    def decide(self, data: bytes) -> HookAnswer:
        if self.call.client not in clients_with_hooks():
            hint = (
                f"The clients are {', '.join(clients_with_hooks())}. To read the log: `threadbook hook log`."
            )
            raise ThreadbookError(f"there are no hooks for `{self.call.client}`", hint)
        if not data and "CURSOR_VERSION" in os.environ:
            data = b'{"cursor_version": ""}'  # its terminal client gives the input to an entry's last command
        payload = read_payload(data)
        self.adapter = adapter_of(self.adapter.sender(payload))
        sender = self.adapter.client
        self.is_duplicate = sender.name != self.call.client and sender.has_own_hooks(os.getcwd())
        if self.is_duplicate:
            return HookAnswer()
        self.call = call = self.adapter.parse_call(payload)
        call.folder = os.path.abspath(as_file_name(call.folder))
        call.is_from_plugin = bool(os.environ.get("CLAUDE_PLUGIN_ROOT"))
        config, log = self._open_book()
        if call.event is None:
            return HookAnswer()
        if call.event == "tool":
            answer = before_tool(self.adapter, call, config, log)
            if answer.decision != "deny" and (key := self.adapter.subagent_prompt_key(call)):
                return self._with_context_in_prompt(answer, key, config, log)
            return answer
        if call.event in ("prompt", "after-tool"):
            return self._add_context(config, log)
        return self._on_session_event(call, config, log)

    def _on_session_event(self, call: HookCall, config: HookConfig, log: HookLog) -> HookAnswer:
        from contextlib import suppress

        from threadbook.extras.hooks.edits import forget_edits, prepare_index
        from threadbook.extras.hooks.sessions import on_session_event

        answer = on_session_event(self.adapter, call, config, log)
        # The session's context matters more than these, and the next edit reports what is wrong.
        with suppress(ThreadbookError, LogError, OSError):
            is_compacting = call.event == "compact" and not self.adapter.compaction_marker
            if is_compacting or (call.event == "start" and call.cause not in ("resume", "subagent")):
                forget_edits(call, log)
            if call.event == "start":
                prepare_index(config)
        return answer

    def _with_context_in_prompt(
        self, answer: HookAnswer, key: str, config: HookConfig, log: HookLog
    ) -> HookAnswer:
        """Put the book's context before the prompt of the subagent that the tool starts."""
        assert self.call.tool
        start = self._start_again("subagent", config, log)
        fields = answer.input or self.call.tool.input
        prompt = f"{start.context}\n==> your task <==\n{fields.get(key, '')}"
        return HookAnswer("inject", start.reason, input=fields | {key: prompt}, error=start.error)

    def _start_again(self, cause: str, config: HookConfig, log: HookLog) -> HookAnswer:
        """Answer as if a session had started, for a client that sends no event for this cause."""
        start = HookCall(self.call.client, self.call.name, "start")
        start.session, start.folder, start.cause = self.call.session, self.call.folder, cause
        return self._on_session_event(start, config, log)

    def record(self, answer: HookAnswer) -> None:
        """Log the decision. Commands and texts are left out, since scanning them for secrets is slow."""
        if self.is_duplicate:
            return
        if self.has_no_book:
            self.spool(answer.error)
            return
        call, log = self.call, self._open_book()[1]
        row = {
            "time": now(),
            "client": call.client,
            "session": call.session,
            "event": call.event or call.name,
            "tool": call.tool.name if call.tool else "",
            "subject": ", ".join(call.tool.paths) if call.tool else call.cause,
        }
        reason = answer.reason.partition(":\n")[0]  # the rest quotes the model's text
        try:
            if answer.decision != "fault":
                log.add(row | {"decision": answer.decision, "reason": reason})
            if answer.error:
                log.add(row | {"decision": "fault", "reason": answer.error})
        finally:
            log.close()

    def spool(self, error: str) -> None:
        """Save an error under .git for the log to pick up later. The reply has it in any case."""
        try:
            found = find_git_dir(os.getcwd())
            if git_dir := self.config.git_dir if self.config else found and found[1]:
                spool_error(git_dir, self.call.client, error)
        except OSError:
            pass

    def _open_book(self) -> tuple[HookConfig, HookLog]:
        """Open the book whose settings ran this hook. The user never trusted another book's policies."""
        if not (self.config and self.log):
            self.has_no_book = True
            cwd = os.getcwd()
            folder = nearest_config(cwd) or nearest_config(os.path.realpath(self.call.folder or cwd))
            self.config = load_hook_config(folder or cwd)
            self.log = HookLog(self.config.log_folder)
            self.has_no_book = False
        return self.config, self.log

    def _add_context(self, config: HookConfig, log: HookLog) -> HookAnswer:
        """At a prompt or after a tool, collect text for the model from policies, search and a compaction."""
        call = self.call
        if call.event == "prompt" and (denying := policies.for_text(config, "prompt", "deny", call.text)):
            return HookAnswer("deny", policies.denial(denying[0]))
        parts = []
        if self._was_compacted(log):
            parts.append(self._start_again("compact", config, log))
        if call.event == "after-tool":
            parts += [after_tool(self.adapter, call, config, log), slips_of_tool(call, config)]
        else:
            injecting = policies.for_text(config, "prompt", "inject", call.text)
            parts.append(
                HookAnswer("inject", policies.names_of(injecting), context=policies.text_of(injecting))
            )
            if config.searches_on_prompt:
                from threadbook.extras.search.search import results_for_prompt

                parts.append(
                    HookAnswer("inject", "search", context=results_for_prompt(config.folder, call.text))
                )
        errors = " ".join(part.error for part in parts if part.error)
        parts = [part for part in parts if part.context]
        return HookAnswer(
            "inject" if parts else "pass",
            "; ".join(part.reason for part in parts),
            context="\n\n".join(part.context for part in parts),
            error=errors,
        )

    def _was_compacted(self, log: HookLog) -> bool:
        """Return whether the transcript has gained the client's compaction marker since the last hook."""
        marker, path = self.adapter.compaction_marker, self.call.transcript
        if not (marker and os.path.isfile(path)):
            return False
        size = os.path.getsize(path)
        previous_size = log.swap_session_value(self.call.session, "read", size)
        if not 0 < previous_size < size:
            return False
        with open(path, "rb") as file:
            file.seek(previous_size)
            return marker in file.read(size - previous_size)


def _describe(error: Exception) -> str:
    """Return an error as text for the user and the log, with any secret in it masked."""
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
    except Exception:  # the installation is broken, so show only what cannot hold a secret
        return text if isinstance(error, ImportError) else f"{type(error).__name__}."
