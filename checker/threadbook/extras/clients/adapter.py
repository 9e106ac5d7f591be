"""What Threadbook knows of a client. The defaults are the dialect that most of them share."""

from __future__ import annotations

from threadbook.base.errors import ThreadbookError
from threadbook.extras.clients.calls import Answer, Call, Change, Tool

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from threadbook.extras.clients.calls import Event

_PATH_KEYS = ("file_path", "path", "dir_path", "notebook_path", "absolute_path")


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
    most_bytes: int | None = 9_500  # of injected text; of more, a model sees only a preview
    injects_after_tool = False  # it takes no text for the model until the tool has run
    can_rewrite = True
    can_remind = True
    compaction_mark = b""  # in the transcript, for a client that starts no session after compaction

    def is_switched_off(self, settings: dict[str, Any]) -> bool:
        return False

    def speaker(self, payload: dict[str, Any]) -> Adapter:
        """Who sent this: some clients run another's hooks."""
        return self

    def read(self, payload: dict[str, Any]) -> Call:
        name = text_at(payload, "hook_event_name")
        if not name:
            raise ThreadbookError("the hook's input has no `hook_event_name`")
        call = Call(self.name, name, self.events.get(name))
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

    def tool(self, name: str, given: dict[str, Any]) -> Tool:
        return other_tool(name, given)

    def reply(self, call: Call, answer: Answer) -> dict[str, Any]:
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
        if answer.fault:
            reply["systemMessage"] = answer.fault
        return reply


def text_at(holder: dict[str, Any], *keys: str) -> str:
    for key in keys:
        if isinstance(value := holder.get(key), str) and value:
            return value
    return ""


def needed(tool: str, given: object, key: str) -> str:
    """If a client changes a tool's fields, its guard must not lapse unseen."""
    if not isinstance(value := given.get(key) if isinstance(given, dict) else None, str):
        raise ThreadbookError(f"the input of {tool} has no text in `{key}`, so the call was not judged")
    return value


def shell_tool(name: str, given: dict[str, Any], command: str) -> Tool:
    folder = text_at(given, "dir_path", "workdir")
    return Tool(name, given, "shell", command=command, folder=folder, text_keys=("command",))


def writing_tool(name: str, given: dict[str, Any]) -> Tool:
    change = Change("put", needed(name, given, "file_path"), needed(name, given, "content"))
    return Tool(name, given, "write", changes=[change], text_keys=("content",))


def replacing_tool(name: str, given: dict[str, Any], edits: Any, everywhere: str) -> Tool:
    edits = edits if isinstance(edits, list) else [None]  # which has none of the fields
    parts = [
        (needed(name, edit, "old_string"), needed(name, edit, "new_string"), bool(edit.get(everywhere)))
        for edit in edits
    ]
    change = Change("replace", needed(name, given, "file_path"), parts=parts)
    return Tool(name, given, "write", changes=[change], text_keys=("new_string",))


def other_tool(name: str, given: dict[str, Any], sort: str = "other") -> Tool:
    return Tool(name, given, sort, paths=[path for key in _PATH_KEYS if (path := text_at(given, key))])
