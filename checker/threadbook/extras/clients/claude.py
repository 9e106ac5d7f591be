"""Claude Code."""

from __future__ import annotations

from threadbook.extras.clients.adapter import (
    Adapter,
    other_tool,
    replacing_tool,
    required_text,
    shell_tool,
    writing_tool,
)
from threadbook.extras.clients.adapters import adapter_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from threadbook.extras.clients.adapter import ToolCall


class Claude(Adapter):
    name = "claude"
    title = "Claude Code"
    hooks_file = ".claude/settings.json"
    switch_files = (".claude/settings.local.json",)
    servers = {".mcp.json": "mcpServers"}
    events = {
        "SessionStart": "start",
        "UserPromptSubmit": "prompt",
        "PreToolUse": "tool",
        "PreCompact": "compact",
        "Stop": "stop",
        "SessionEnd": "end",
    }

    def is_switched_off(self, settings: dict[str, Any]) -> bool:
        return settings.get("disableAllHooks") is True

    def sender(self, payload: dict[str, Any]) -> Adapter:
        if "cursor_version" in payload or "workspace_roots" in payload:
            return adapter_of("cursor")
        is_copilot = "sessionId" in payload or ("timestamp" in payload and "permission_mode" not in payload)
        # Claude Code's transcripts show whose payload this is, should it ever gain those fields.
        return (
            adapter_of("copilot")
            if is_copilot and ".claude" not in str(payload.get("transcript_path"))
            else self
        )

    def tool(self, name: str, given: dict[str, Any]) -> ToolCall:
        if name == "Bash":
            return shell_tool(name, given, required_text(name, given, "command"))
        if name == "PowerShell":
            return shell_tool(name, given, required_text(name, given, "command").replace("\\", "/"))
        if name == "Write":
            return writing_tool(name, given)
        if name in ("Edit", "MultiEdit"):
            return replacing_tool(name, given, given.get("edits") or [given], "replace_all")
        if name == "NotebookEdit":
            return other_tool(name, given, "write")
        return other_tool(name, given, "read" if name in ("Read", "Grep", "Glob") else "other")


ADAPTER = Claude()
