"""GitHub Copilot, in a terminal and in VS Code."""

from __future__ import annotations

from threadbook.extras.clients.claude import ClaudeCompatible

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from threadbook.extras.clients.adapter import HookAnswer, HookCall


class Copilot(ClaudeCompatible):
    def format_reply(self, call: HookCall, answer: HookAnswer) -> dict[str, Any]:
        """Return both forms: VS Code reads Claude Code's, and the terminal client the same keys unnested."""
        reply = super().format_reply(call, answer)
        specific = reply.get("hookSpecificOutput", {})
        return reply | {key: value for key, value in specific.items() if key != "hookEventName"}


ADAPTER = Copilot
