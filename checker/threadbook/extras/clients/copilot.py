"""GitHub Copilot, in a terminal and in VS Code."""

from __future__ import annotations

from threadbook.extras.clients.adapter import Guest

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from threadbook.extras.clients.adapter import Answer, HookCall


class Copilot(Guest):
    name = "copilot"
    title = "GitHub Copilot"
    servers = {".mcp.json": "mcpServers", ".vscode/mcp.json": "servers"}
    takes_comments = True

    def reply(self, call: HookCall, answer: Answer) -> dict[str, Any]:
        """VS Code reads Claude Code's form, and the terminal client the same keys at the top."""
        reply = super().reply(call, answer)
        specific = reply.get("hookSpecificOutput", {})
        return reply | {key: value for key, value in specific.items() if key != "hookEventName"}


ADAPTER = Copilot()
