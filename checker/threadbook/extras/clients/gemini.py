"""Gemini CLI."""

from __future__ import annotations

from threadbook.extras.clients.adapter import (
    Adapter,
    ToolCall,
    other_tool,
    replacing_tool,
    required_text,
    shell_tool,
    writing_tool,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from threadbook.extras.clients.adapter import Answer, HookCall

_READERS = ("read_file", "list_directory", "glob", "grep_search", "search_file_content")


class Gemini(Adapter):
    name = "gemini"
    title = "Gemini CLI"
    hooks_file = ".gemini/settings.json"
    servers = {".gemini/settings.json": "mcpServers"}
    takes_comments = True
    trust = "Gemini CLI runs a project's hooks only in a folder that you trust."
    events = {
        "SessionStart": "start",
        "BeforeAgent": "prompt",
        "BeforeTool": "tool",
        "AfterTool": "after-tool",
        "PreCompress": "compact",
        "AfterAgent": "stop",
        "SessionEnd": "end",
    }
    max_context_bytes = None
    injects_after_tool = True
    compaction_marker = b"Got it. Thanks for the additional context!"  # what it puts after its summary

    def is_switched_off(self, settings: dict[str, Any]) -> bool:
        config = settings.get("hooksConfig")
        if not isinstance(config, dict):
            return False
        disabled = config.get("disabled")
        return config.get("enabled") is False or (isinstance(disabled, list) and "threadbook" in disabled)

    def tool(self, name: str, given: dict[str, Any]) -> ToolCall:
        if name == "run_shell_command":
            return shell_tool(name, given, required_text(name, given, "command"))
        if name == "write_file":
            return writing_tool(name, given)
        if name == "replace":
            return replacing_tool(name, given, [given], "allow_multiple")
        if name == "read_many_files" and isinstance(listed := given.get("include"), list):
            return ToolCall(name, given, "read", paths=[path for path in listed if isinstance(path, str)])
        return other_tool(name, given, "read" if name in _READERS else "other")

    def reply(self, call: HookCall, answer: Answer) -> dict[str, Any]:
        reply: dict[str, Any] = {}
        specific: dict[str, Any] = {}
        if answer.decision in ("deny", "remind"):
            reply = {"decision": "deny", "reason": answer.reason}
        if answer.input is not None:
            specific["tool_input"] = answer.input
        if answer.context:  # it would turn the headings' angle brackets into entities
            specific["additionalContext"] = answer.context.replace("==> ", "=== ").replace(" <==", " ===")
        if specific:
            reply["hookSpecificOutput"] = {"hookEventName": call.name, **specific}
        if answer.error:
            reply["systemMessage"] = answer.error
        return reply


ADAPTER = Gemini()
