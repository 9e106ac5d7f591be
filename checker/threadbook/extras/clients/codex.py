"""Codex."""

from __future__ import annotations

import os
import re
from collections import deque

from threadbook.base.errors import ThreadbookError
from threadbook.extras.clients.adapter import Adapter, HeadlessClient, TranscriptReader
from threadbook.extras.clients.patches import PatchCall
from threadbook.extras.clients.tool_calls import ToolCall, required_text, shell_tool

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

    from threadbook.extras.backends.programs import HeadlessRun
    from threadbook.extras.backends.turn import Reply, Turn
    from threadbook.extras.transcripts.messages import JsonObject, Message, Role

# The features that are turned off unless a turn may write, and those that also go if it may not read.
_EXTRA_FEATURES = (
    *("hooks", "apps", "plugins", "memories", "multi_agent", "goals"),
    *("browser_use", "computer_use", "image_generation", "tool_suggest"),
)
_FILE_FEATURES = ("shell_tool", "unified_exec", "view_image", "js_repl", "code_mode")

_ROLES: dict[str, Role] = {
    **dict.fromkeys(("user", "user_message", "UserMessage"), "user"),
    **dict.fromkeys(("assistant", "agent_message", "AgentMessage"), "assistant"),
}
_TOOL_CALL_TYPES = ("function_call", "custom_tool_call", "tool_call", "local_shell_call", "web_search_call")
# What the client writes into the user's turns. It is compiled on first use, which a hook never pays for.
_INJECTED = r"(?s)\s*(?:<(\w+)[ >].*</\1>\s*\Z|# AGENTS\.md instructions|</?image\b)"


class Codex(Adapter, HeadlessClient, TranscriptReader):
    can_rewrite = False  # it accepts new input only together with "allow"

    def parse_tool(self, name: str, fields: dict[str, Any]) -> ToolCall:
        if name == "Bash":
            return shell_tool(name, fields, required_text(name, fields, "command"))
        if name == "apply_patch":
            return PatchCall(name, fields, required_text(name, fields, "command"))
        return super().parse_tool(name, fields)

    def send(self, turn: Turn, run: HeadlessRun) -> Reply:
        from threadbook.extras.backends.turn import parse_json, string_at

        output = run.execute(_headless_command(turn, run.model_options), {})
        session, texts, error = turn.session or "", [], ""
        for event in map(parse_json, output.stdout.split("\n")):
            kind = string_at(event, "type")
            if kind == "thread.started":
                session = string_at(event, "thread_id")
            elif kind == "item.completed" and string_at(event, "item", "type") == "agent_message":
                texts.append(string_at(event, "item", "text"))
            elif kind in ("turn.failed", "error", "turn.completed"):
                # It also reports errors that it recovers from, so only the last of these events counts.
                error = string_at(event, "error", "message") or string_at(event, "message")
        if turn.session and session != turn.session:
            error = error or f"it no longer has the session {turn.session}"
        return run.reply(output, "\n\n".join(texts), session, error)

    def recognises(self, line: JsonObject) -> bool:
        if line.get("type") in ("session_meta", "event_msg", "response_item"):
            return "payload" in line
        return line.get("role") in ("user", "assistant") and ("created_at" in line or "type" in line)

    def session_id(self, line: JsonObject) -> object:
        if line.get("type") == "session_meta":
            return _in_payload(line, "id")
        return None if "type" in line else line.get("id")

    def project(self, line: JsonObject) -> object:
        return line.get("cwd") or _in_payload(line, "cwd")

    def messages(self, lines: Iterable[JsonObject]) -> Iterator[Message]:
        """Yield each message once, although Codex may write it twice.

        A message is written as an event and as the model's item, in either order, or as only one of them.
        The first copy is used, so that a session which has grown still begins with the same messages.
        """
        from threadbook.extras.transcripts.messages import (
            as_object,
            as_string,
            message_unless_blank,
            text_of,
            tool_call,
            utc_time,
        )

        # Recent messages whose second copy has not come yet, as (stream, role, text without whitespace).
        unpaired: deque[tuple[str, Role, str]] = deque(maxlen=8)
        for line in lines:
            time = utc_time(line.get("timestamp") or line.get("created_at"))
            body = as_object(line.get("payload", line))
            if line.get("type") == "event_msg":
                stream, body = as_string(body.get("type")), as_object(body.get("item", body))
                role = _ROLES.get(as_string(body.get("type")))
            else:
                stream, role = "item", _ROLES.get(as_string(body.get("role")))
                if body.get("type") in _TOOL_CALL_TYPES:
                    name = body.get("name") or as_object(body.get("function")).get("name") or body["type"]
                    arguments = body.get("arguments") or body.get("input") or body.get("action")
                    yield tool_call(name, arguments, time, "")
            if role is None:
                continue
            content = body.get("content") or body.get("message")
            blocks = list(map(text_of, content if isinstance(content, list) else [content]))
            if (stream, role) == ("item", "user"):
                blocks = [block for block in blocks if not re.match(_INJECTED, block)]
            compact = "".join("".join(block for block in blocks if block != "(an image)").split())
            copies = (entry for entry in unpaired if entry[0] != stream and entry[1:] == (role, compact))
            if first_copy := next(copies, None):
                unpaired.remove(first_copy)
            elif text := text_of(blocks):
                unpaired.append((stream, role, compact))
                yield from message_unless_blank(role, text, time, "")


def _in_payload(line: JsonObject, key: str) -> object:
    payload = line.get("payload")
    return payload.get(key) if isinstance(payload, dict) else None


def _headless_command(turn: Turn, model_options: list[str]) -> list[str]:
    settings = [f"sandbox_mode={'workspace-write' if turn.files == 'write' else 'read-only'}"]
    if turn.files != "write":
        features = _EXTRA_FEATURES + (_FILE_FEATURES if turn.files == "off" else ())
        settings += [f"features.{name}=false" for name in features]
        settings += [f"mcp_servers.{name}.enabled=false" for name in _user_servers()]
        settings += ["project_doc_max_bytes=0", "web_search=disabled"]
    command = ["codex", "exec", *(["resume"] if turn.session else []), "--json", "--skip-git-repo-check"]
    command += [*model_options, *(word for setting in settings for word in ("-c", setting))]
    return [*command, *filter(None, [turn.session]), "-"]


def _user_servers() -> list[str]:
    """Return the names of the user's MCP servers, to disable each.

    --ignore-user-config would be simpler, but it drops the user's model provider too.
    """
    import tomllib
    from pathlib import Path

    path = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex") / "config.toml"
    try:
        return list(tomllib.loads(path.read_text(encoding="utf-8-sig")).get("mcp_servers", ()))
    except FileNotFoundError:
        return []
    except (ValueError, TypeError) as error:
        raise ThreadbookError(
            f"{path} cannot be read: {error}", "Fix it, since Codex needs it too."
        ) from None


ADAPTER = Codex
