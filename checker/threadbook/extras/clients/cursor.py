"""Cursor."""

from __future__ import annotations

from threadbook.extras.clients.adapter import Guest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from threadbook.extras.clients.adapter import Answer, HookCall


class Cursor(Guest):
    name = "cursor"
    title = "Cursor"
    servers = {".cursor/mcp.json": "mcpServers"}
    takes_comments = True

    def reply(self, call: HookCall, answer: Answer) -> dict[str, Any]:
        if answer.decision == "deny":
            return {"permission": "deny", "user_message": answer.reason, "agent_message": answer.reason}
        if call.name.lower() == "pretooluse":
            return {"permission": "allow"}  # here, silence can block
        return {"additional_context": answer.context} if answer.context else {}


ADAPTER = Cursor()
