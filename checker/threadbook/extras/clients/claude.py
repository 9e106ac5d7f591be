"""Claude Code."""

from __future__ import annotations

import re

from threadbook.extras.clients.adapter import Adapter, HeadlessClient, TranscriptReader
from threadbook.extras.clients.tool_calls import (
    ToolCall,
    other_tool,
    replacing_tool,
    required_text,
    shell_tool,
    writing_tool,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

    from threadbook.extras.backends.programs import HeadlessRun
    from threadbook.extras.backends.turn import Reply, Turn
    from threadbook.extras.transcripts.messages import JsonObject, Message

# What the client writes into the user's turns. It is compiled on first use, which a hook never pays for.
_INJECTED = (
    r"(?s)\s*<(system-reminder|local-command-\w+|bash-std\w+|task-notification|ide_\w+|command-message)>"
    r".*?</\1>\n*"
)


class Claude(Adapter, HeadlessClient, TranscriptReader):
    def sender(self, payload: dict[str, Any]) -> str:
        if "cursor_version" in payload or "workspace_roots" in payload:
            return "cursor"
        is_copilot = "sessionId" in payload or ("timestamp" in payload and "permission_mode" not in payload)
        # Should Claude Code ever send those fields too, the path of its transcript still identifies it.
        if is_copilot and ".claude" not in str(payload.get("transcript_path")):
            return "copilot"
        return self.client.name

    def parse_tool(self, name: str, fields: dict[str, Any]) -> ToolCall:
        if name == "Bash":
            return shell_tool(name, fields, required_text(name, fields, "command"), "sh")
        if name == "PowerShell":
            return shell_tool(name, fields, required_text(name, fields, "command"), "powershell")
        if "path" in fields and name in ("Write", "Edit"):  # Copilot's tools, which have other fields
            return super().parse_tool(name, fields)
        if name == "Write":
            return writing_tool(name, fields)
        if name in ("Edit", "MultiEdit"):
            return replacing_tool(name, fields, fields.get("edits") or [fields], "replace_all")
        if name in ("Read", "Grep", "Glob"):
            return other_tool(name, fields, "read")
        # These only look like a file and a shell script: one is a hosted document, and the other JavaScript.
        if name in ("Projects", "Workflow"):
            return ToolCall(name, fields)
        return super().parse_tool(name, fields)

    def send(self, turn: Turn, run: HeadlessRun) -> Reply:
        from threadbook.extras.backends.turn import last_json, string_at

        command = ["claude", "-p", "--output-format", "json", *run.model_options]
        command += ["--resume" if turn.session else "--session-id", run.session]
        variables = {}
        if turn.files == "write":
            command += ["--permission-mode", "acceptEdits"]
        else:
            # --bare would be shorter, but it ignores a subscription's login.
            command += ["--safe-mode", "--strict-mcp-config", "--disable-slash-commands"]
            command += ["--tools", "Read,Grep,Glob" if turn.files == "read" else ""]
            command += ["--add-dir", str(run.book_folder)] if turn.files == "read" else []
            # With attachments on, `@path` in a message would read that file.
            features = ("ATTACHMENTS", "CLAUDE_MDS", "AUTO_MEMORY")
            variables = {f"CLAUDE_CODE_DISABLE_{name}": "1" for name in features}
        output = run.execute(command, variables)
        result = last_json(output.stdout)
        if isinstance(result, list) and result:  # with `verbose` in its settings, it prints every event
            result = result[-1]
        text, error = string_at(result, "result"), ""
        if isinstance(result, dict) and result.get("is_error"):
            error = text or string_at(result, "errors", 0) or string_at(result, "subtype") or "an error"
        return run.reply(output, text, string_at(result, "session_id") or run.session, error)

    def recognises(self, line: JsonObject) -> bool:
        return line.get("type") in ("user", "assistant") and isinstance(line.get("message"), dict)

    def session_id(self, line: JsonObject) -> object:
        return line.get("sessionId")

    def messages(self, lines: Iterable[JsonObject]) -> Iterator[Message]:
        from threadbook.extras.transcripts.messages import (
            as_object,
            as_string,
            message_and_tool_calls,
            message_unless_blank,
            text_of,
            utc_time,
        )

        seen: set[str] = set()  # a resumed session may repeat lines
        for line in lines:
            if line.get("isMeta") or line.get("isSidechain") or line.get("isCompactSummary"):
                continue
            time, id = utc_time(line.get("timestamp")), as_string(line.get("uuid"))
            if id and id in seen:
                continue
            seen.add(id)
            content = as_object(line.get("message")).get("content")
            attachment = as_object(line.get("attachment"))
            if line.get("type") == "assistant":
                yield from message_and_tool_calls("assistant", text_of(content), content, time, id)
            elif line.get("type") == "user":
                yield from message_unless_blank("user", _typed_text(content), time, id)
            elif (attachment.get("type"), attachment.get("commandMode")) == ("queued_command", "prompt"):
                # The user typed this while the model was working.
                yield from message_unless_blank("user", _typed_text(attachment.get("prompt")), time, id)


def _typed_text(content: object) -> str:
    """Return what the user typed in a turn. A slash command comes back as `/name arguments`."""
    from threadbook.extras.transcripts.messages import strip_injected, text_of

    texts = []
    for block in content if isinstance(content, list) else [content]:
        text = strip_injected(_INJECTED, text_of(block))
        if text.startswith("<command-name>"):
            name, _, rest = text.partition("</command-name>")
            arguments = rest.partition("<command-args>")[2]
            text = re.sub(r"</?command-(?:name|args)>", "", f"{name} {arguments}").strip()
        texts.append(text)
    return text_of(texts)


ADAPTER = Claude
