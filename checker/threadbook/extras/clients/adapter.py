"""What a client asks a hook and what the hook answers, and the adapter that translates both."""

from __future__ import annotations

from threadbook.base.errors import ThreadbookError
from threadbook.extras.clients.adapters import adapter_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any, Literal

    Event = Literal["start", "prompt", "tool", "after-tool", "compact", "stop", "end"]
    Action = Literal["put", "append", "replace", "patch", "delete", "copy", "move"]
    Decision = Literal["pass", "deny", "rewrite", "inject", "remind", "keep", "fault"]
    from collections.abc import Mapping

_PATH_KEYS = ("file_path", "path", "dir_path", "notebook_path", "absolute_path")

MAX_PAYLOAD_BYTES = 64 << 20

_SHELLS = ("shell", "bash", "run_in_terminal")


class FileChange:
    """What a tool would do to one file.

    `put` and `append` have a `text`, or None where only running the command would tell. `replace` has
    `parts` of (old, new, everywhere), `patch` has the lines of its hunks there, and `copy` and `move` have
    a `source`.
    """

    def __init__(
        self, action: Action, path: str, text: str | None = None, parts: Sequence[Any] = (), source: str = ""
    ) -> None:
        self.action = action
        self.path = path
        self.text = text
        self.parts = parts
        self.source = source


class ToolCall:
    """One use of a tool. `sort` is shell, write, read or other; `input` is as the client gave it."""

    def __init__(
        self,
        name: str,
        input: dict[str, Any],
        kind: str = "other",
        *,
        command: str = "",
        folder: str = "",
        changes: Sequence[FileChange] = (),
        paths: Sequence[str] = (),
        text_keys: Sequence[str] | None = None,
    ) -> None:
        self.name = name
        self.input = input
        self.kind = kind
        self.command = command
        self.folder = folder  # where the command runs, if not in the session's folder
        self.changes = changes
        self.paths = [*paths, *(path for it in changes for path in (it.path, it.source) if path)]
        self.text_keys = text_keys  # the parts of the input that a policy's pattern sees; None: all

    def with_text(self, convert: Callable[[str], str]) -> dict[str, Any]:
        """The input, with the command or the text to be written passed through `convert`."""

        def walk(value: Any, key: str) -> Any:
            if isinstance(value, dict):
                return {name: walk(item, name) for name, item in value.items()}
            if isinstance(value, list):
                return [walk(item, key) for item in value]
            is_text = isinstance(value, str) and (self.text_keys is None or key in self.text_keys)
            return convert(value) if is_text else value

        converted: dict[str, Any] = walk(self.input, "")
        return converted


class HookCall:
    """One run of a hook. `event` is None for one that Threadbook has no part in."""

    def __init__(self, client: str, name: str, event: Event | None) -> None:
        self.client = client
        self.name = name  # the client's own, for the event
        self.event = event
        self.session = ""
        self.folder = ""
        self.transcript = ""
        self.cause = ""  # of a start, a compaction or an end
        self.text = ""  # the prompt, or the answer at a stop
        self.subagent = ""
        self.is_repeat = False  # a stop that follows one which a hook turned back
        self.tool: ToolCall | None = None


class Answer:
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
        self.reason = reason  # for the log and, with deny and remind, for the model
        self.context = context  # for the model
        self.input = input  # to use in the place of the tool's
        self.error = error  # for the user: what went wrong on the way


class Adapter:
    name = ""
    title = ""

    # Settings. Paths start at the folder of threadbook.yml.
    hooks_file = ""
    switch_files: tuple[str, ...] = ()  # where else hooks can be turned off
    servers: Mapping[str, str] = {}  # each file that registers MCP servers, with the key that they are under
    other_names: Mapping[str, str] = {}  # a file that the client reads in the place of one of those
    takes_comments = False
    trust = ""  # what a user does once before the client runs a project's hooks

    # Hooks.
    events: Mapping[str, Event] = {}
    max_context_bytes: int | None = 9_500  # of injected text; of more, a model sees only a preview
    injects_after_tool = False  # it takes no text for the model until the tool has run
    can_rewrite = True
    can_remind = True
    compaction_marker = b""  # in the transcript, for a client that starts no session after compaction

    def is_switched_off(self, settings: dict[str, Any]) -> bool:
        return False

    def sender(self, payload: dict[str, Any]) -> Adapter:
        """Who sent this: some clients run another's hooks."""
        return self

    def read(self, payload: dict[str, Any]) -> HookCall:
        name = text_at(payload, "hook_event_name")
        if not name:
            raise ThreadbookError("the hook's input has no `hook_event_name`")
        call = HookCall(self.name, name, self.events.get(name))
        call.session = text_at(payload, "session_id", "conversation_id", "sessionId")
        call.folder = text_at(payload, "cwd")
        call.transcript = text_at(payload, "transcript_path")
        call.cause = text_at(payload, "source", "trigger", "reason")
        answered = ("last_assistant_message", "prompt_response")
        call.text = text_at(payload, *(answered if call.event == "stop" else ("prompt",)))
        call.subagent = text_at(payload, "agent_type")
        call.is_repeat = payload.get("stop_hook_active") is True
        if call.event in ("tool", "after-tool"):
            given = payload.get("tool_input")
            call.tool = self.tool(text_at(payload, "tool_name"), given if isinstance(given, dict) else {})
        return call

    def tool(self, name: str, given: dict[str, Any]) -> ToolCall:
        return other_tool(name, given)

    def reply(self, call: HookCall, answer: Answer) -> dict[str, Any]:
        """Never "allow", which would skip the client's own question to the user."""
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


def text_at(holder: dict[str, Any], *keys: str) -> str:
    for key in keys:
        if isinstance(value := holder.get(key), str) and value:
            return value
    return ""


def required_text(tool: str, given: object, key: str) -> str:
    """If a client changes a tool's fields, its guard must not lapse unseen."""
    if not isinstance(value := given.get(key) if isinstance(given, dict) else None, str):
        raise ThreadbookError(f"the input of {tool} has no text in `{key}`, so the call was not judged")
    return value


def shell_tool(name: str, given: dict[str, Any], command: str) -> ToolCall:
    folder = text_at(given, "dir_path", "workdir")
    return ToolCall(name, given, "shell", command=command, folder=folder, text_keys=("command",))


def writing_tool(name: str, given: dict[str, Any]) -> ToolCall:
    change = FileChange("put", required_text(name, given, "file_path"), required_text(name, given, "content"))
    return ToolCall(name, given, "write", changes=[change], text_keys=("content",))


def replacing_tool(name: str, given: dict[str, Any], edits: Any, everywhere: str) -> ToolCall:
    edits = edits if isinstance(edits, list) else [None]  # which has none of the fields
    parts = [
        (
            required_text(name, edit, "old_string"),
            required_text(name, edit, "new_string"),
            bool(edit.get(everywhere)),
        )
        for edit in edits
    ]
    change = FileChange("replace", required_text(name, given, "file_path"), parts=parts)
    return ToolCall(name, given, "write", changes=[change], text_keys=("new_string",))


def other_tool(name: str, given: dict[str, Any], kind: str = "other") -> ToolCall:
    return ToolCall(name, given, kind, paths=[path for key in _PATH_KEYS if (path := text_at(given, key))])


class _Defaults:
    """What the scanner asks of a `JSONDecoder`."""

    strict = False
    object_hook = object_pairs_hook = None
    parse_int = int
    parse_float = parse_constant = float


def read_payload(data: bytes) -> dict[str, Any]:
    if len(data) > MAX_PAYLOAD_BYTES:
        raise ThreadbookError(
            f"the hook's input has more than {MAX_PAYLOAD_BYTES:,} bytes, and was not judged"
        )
    try:
        from _json import make_scanner

        text = data.decode().strip()
        payload, end = make_scanner(_Defaults())(text, 0)  # type: ignore[arg-type]
        if end < len(text):
            raise ValueError
    except Exception:  # `json` knows byte order marks and UTF-16, and how to word an error
        import json

        try:
            payload = json.loads(data, strict=False)
        except (ValueError, RecursionError) as error:
            raise ThreadbookError(f"the hook's input is not JSON: {error}") from None
    if not isinstance(payload, dict):
        raise ThreadbookError("the hook's input is not a JSON object")
    return payload


def write_reply(reply: dict[str, Any]) -> str:
    """In ASCII, which every console's encoding keeps."""
    if not reply:
        return "{}"
    import json

    return json.dumps(reply)


class Guest(Adapter):
    """What has the shape of Claude Code's tools is judged. All else passes, and is no fault."""

    events = {
        "SessionStart": "start",
        "sessionStart": "start",
        "PreToolUse": "tool",
        "preToolUse": "tool",
    }
    can_rewrite = False
    can_remind = False

    def read(self, payload: dict[str, Any]) -> HookCall:
        name = text_at(payload, "hook_event_name", "hookEventName") or "unnamed"
        return super().read(payload | {"hook_event_name": name})

    def tool(self, name: str, given: dict[str, Any]) -> ToolCall:
        try:
            return adapter_of("claude").tool("Bash" if name.lower() in _SHELLS else name, given)
        except ThreadbookError:
            return other_tool(name, given)
