"""Codex."""

from __future__ import annotations

from threadbook.extras.clients.adapter import Adapter, other_tool, required_text, shell_tool
from threadbook.extras.clients.patches import PatchCall

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from threadbook.extras.clients.adapter import ToolCall


class Codex(Adapter):
    name = "codex"
    title = "Codex"
    hooks_file = ".codex/hooks.json"
    switch_files = (".codex/config.toml",)
    servers = {".codex/config.toml": "mcp_servers"}
    trust = "Codex skips a project's hooks until you trust the folder and approve them in /hooks."
    events = {
        "SessionStart": "start",
        "UserPromptSubmit": "prompt",
        "PreToolUse": "tool",
        "PreCompact": "compact",
        "Stop": "stop",
        "SessionEnd": "end",
    }
    can_rewrite = False  # it takes new input only together with "allow"

    def is_switched_off(self, settings: dict[str, Any]) -> bool:
        features = settings.get("features")
        return isinstance(features, dict) and False in (features.get("hooks"), features.get("codex_hooks"))

    def tool(self, name: str, given: dict[str, Any]) -> ToolCall:
        if name == "Bash":
            return shell_tool(name, given, required_text(name, given, "command"))
        if name == "apply_patch":
            return PatchCall(name, given, required_text(name, given, "command"))
        return other_tool(name, given, "read" if name == "view_image" else "other")


ADAPTER = Codex()
