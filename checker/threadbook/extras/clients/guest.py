"""A client that has no hooks from Threadbook, and may run those in Claude Code's settings."""

from __future__ import annotations

from threadbook.base.errors import ThreadbookError
from threadbook.extras.clients.adapter import Adapter, other_tool, text_at
from threadbook.extras.clients.adapters import adapter_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from threadbook.extras.clients.calls import Call, Tool

_SHELLS = ("shell", "bash", "run_in_terminal")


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

    def read(self, payload: dict[str, Any]) -> Call:
        name = text_at(payload, "hook_event_name", "hookEventName") or "unnamed"
        return super().read(payload | {"hook_event_name": name})

    def tool(self, name: str, given: dict[str, Any]) -> Tool:
        try:
            return adapter_of("claude").tool("Bash" if name.lower() in _SHELLS else name, given)
        except ThreadbookError:
            return other_tool(name, given)
