"""The base classes of an adapter, the client-neutral input and answer of a hook, and finding an adapter."""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from functools import cache
from importlib import import_module

from threadbook.base.clients import all_clients
from threadbook.base.errors import ThreadbookError
from threadbook.extras.clients.tool_calls import ToolCall, text_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Mapping
    from typing import Any, Literal

    from threadbook.base.clients import Client, EventKind
    from threadbook.extras.backends.programs import HeadlessRun
    from threadbook.extras.backends.turn import Reply, Turn
    from threadbook.extras.transcripts.messages import JsonObject, Message

    Decision = Literal["pass", "deny", "rewrite", "inject", "remind", "keep", "fault"]

MAX_PAYLOAD_BYTES = 64 << 20


class HookCall:
    """One call of a hook. `event` is None for an event that Threadbook does not handle."""

    def __init__(self, client: str, name: str, event: EventKind | None) -> None:
        self.client = client
        self.name = name  # the client's name for the event
        self.event = event
        self.session = ""
        self.folder = ""
        self.transcript = ""
        self.cause = ""  # why a session started, was compacted or ended; `subagent` at the start of one
        self.text = ""  # the user's prompt or, at a stop, the model's answer
        self.subagent = ""  # its type
        self.subagent_id = ""
        self.is_repeat = False  # whether a hook has already blocked the stop before this one
        # A plugin runs in any book that the user opens, so it must not run what the book chooses.
        self.is_from_plugin = False
        self.tool: ToolCall | None = None


class HookAnswer:
    """What a hook decided, before an adapter puts it into the client's format."""

    def __init__(
        self,
        decision: Decision = "pass",
        reason: str = "",
        *,
        context: str = "",
        input: dict[str, Any] | None = None,
        error: str = "",
    ) -> None:
        self.decision = decision
        self.reason = reason  # goes to the log and, for deny and remind, to the model
        self.context = context  # text to add to the model's context
        self.input = input  # replaces the tool's input
        self.error = error  # tells the user what went wrong in the hook


class Adapter:
    """Translates a client's hook payloads and replies. The defaults follow Claude Code's protocol."""

    # The longest text that can be injected. If there is more, the model sees only a preview.
    max_context_bytes: int | None = 9_500
    # Whether the client accepts text for the model only after a tool has run.
    injects_after_tool = False
    can_rewrite = True
    # What a compaction leaves in the transcript, for a client that sends no start event after one.
    compaction_marker = b""

    def __init__(self, client: Client) -> None:
        self.client = client
        self.events: Mapping[str, EventKind] = client.events

    def sender(self, payload: dict[str, Any]) -> str:
        """Return the name of the client that sent a payload, since some clients run another's hooks."""
        return self.client.name

    def parse_call(self, payload: dict[str, Any]) -> HookCall:
        name = text_at(payload, "hook_event_name")
        if not name:
            raise ThreadbookError("the hook's input has no `hook_event_name`")
        call = HookCall(self.client.name, name, self.events.get(name))
        call.session = text_at(payload, "session_id", "conversation_id", "sessionId")
        call.folder = text_at(payload, "cwd")
        call.transcript = text_at(payload, "transcript_path")
        call.cause = text_at(payload, "source", "trigger", "reason")
        if name.lower() == "subagentstart":
            call.cause = "subagent"
        if call.event == "stop":
            call.text = text_at(payload, "last_assistant_message", "prompt_response")
        else:
            call.text = text_at(payload, "prompt")
        call.subagent = text_at(payload, "agent_type")
        call.subagent_id = text_at(payload, "agent_id")
        call.is_repeat = payload.get("stop_hook_active") is True
        if call.event in ("tool", "after-tool"):
            fields = payload.get("tool_input")
            call.tool = self.parse_tool(
                text_at(payload, "tool_name"), fields if isinstance(fields, dict) else {}
            )
        return call

    def parse_tool(self, name: str, fields: dict[str, Any]) -> ToolCall:
        """Work out from a tool's name and input what it would run, read or write."""
        from threadbook.extras.clients.tool_shapes import parse_tool  # the common tools do not need it

        return parse_tool(name, fields)

    def subagent_prompt_key(self, call: HookCall) -> str:
        """Return the field with the prompt, if this tool starts a subagent and no event will report that."""
        return ""

    def format_reply(self, call: HookCall, answer: HookAnswer) -> dict[str, Any]:
        """Return the JSON for the client. It never says "allow", which would skip the client's own prompt."""
        reply: dict[str, Any] = {}
        specific: dict[str, Any] = {}
        if answer.decision == "deny" and call.event == "tool":
            specific = {"permissionDecision": "deny", "permissionDecisionReason": answer.reason}
        elif answer.decision in ("deny", "remind"):
            reply = {"decision": "block", "reason": answer.reason}
        if answer.input is not None:
            specific["updatedInput"] = answer.input
        if answer.context:
            specific["additionalContext"] = answer.context
        if specific:
            reply["hookSpecificOutput"] = {"hookEventName": call.name, **specific}
        if answer.error:
            reply["systemMessage"] = answer.error
        return reply


class HeadlessClient(ABC):
    """The part of an adapter that runs the client's program for one turn."""

    @abstractmethod
    def send(self, turn: Turn, run: HeadlessRun) -> Reply:
        """Build the command line, pass it to `run.execute`, and pass what it printed to `run.reply`."""


class TranscriptReader(ABC):
    """The part of an adapter that reads the client's session files, one JSON object per line."""

    @abstractmethod
    def recognises(self, line: JsonObject) -> bool:
        """Return whether a line shows that this client wrote the file."""

    @abstractmethod
    def session_id(self, line: JsonObject) -> object:
        """Return the session's id if this line has it. Anything but a string is ignored."""

    def project(self, line: JsonObject) -> object:
        """Return the session's folder, or the client's name for it, if this line has it."""
        return line.get("cwd")

    @abstractmethod
    def messages(self, lines: Iterable[JsonObject]) -> Iterator[Message]:
        """Yield what the user and the model said, and the tool calls, without what the client injected."""


def read_payload(data: bytes) -> dict[str, Any]:
    """Parse the JSON object that a client sends to a hook."""
    if len(data) > MAX_PAYLOAD_BYTES:
        raise ThreadbookError(
            f"the hook's input has more than {MAX_PAYLOAD_BYTES:,} bytes, and was not checked"
        )
    try:
        payload = json.loads(data, strict=False)
    except (ValueError, RecursionError) as error:
        raise ThreadbookError(f"the hook's input is not JSON: {error}") from None
    if not isinstance(payload, dict):
        raise ThreadbookError("the hook's input is not a JSON object")
    return payload


@cache
def adapter_of(name: str) -> Adapter:
    """Return the adapter of a client, or the default one if the client has no module."""
    client, module_name = all_clients()[name], f"{__package__}.{name}"
    try:
        adapter_class: type[Adapter] = import_module(module_name).ADAPTER
    except ModuleNotFoundError as error:
        if error.name != module_name:
            raise
        adapter_class = Adapter
    return adapter_class(client)


def headless_clients() -> dict[str, HeadlessClient]:
    """Return, by name, the clients whose program can be used as a back end."""
    adapters = {name: adapter_of(name) for name in all_clients()}
    return {name: adapter for name, adapter in adapters.items() if isinstance(adapter, HeadlessClient)}


def transcript_readers() -> dict[str, TranscriptReader]:
    """Return, by name, the clients whose sessions can be read."""
    adapters = {name: adapter_of(name) for name in all_clients()}
    return {name: adapter for name, adapter in adapters.items() if isinstance(adapter, TranscriptReader)}
