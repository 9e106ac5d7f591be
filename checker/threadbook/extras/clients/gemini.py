"""Gemini CLI."""

from __future__ import annotations

import json

from threadbook.extras.clients.adapter import Adapter, HeadlessClient, TranscriptReader
from threadbook.extras.clients.tool_calls import (
    ToolCall,
    other_tool,
    replacing_tool,
    required_text,
    shell_tool,
    text_at,
    writing_tool,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

    from threadbook.extras.backends.programs import HeadlessRun
    from threadbook.extras.backends.turn import Reply, Turn
    from threadbook.extras.clients.adapter import HookAnswer, HookCall
    from threadbook.extras.transcripts.messages import JsonObject, Message

_READING_TOOLS = ("read_file", "list_directory", "glob", "grep_search", "search_file_content")
_BUILT_IN_AGENTS = ("generalist", "codebase_investigator")

# The tools of a headless turn that may read files, and of one that may not. With no tool at all, the
# client declares an empty one, which an API may refuse. Listing the empty folder does no harm.
_TOOLS_TO_READ = ["read_file", "read_many_files", "list_directory", "glob", "grep_search"]
_TOOLS_WITHOUT_FILES = ["list_directory"]

# What the client writes into the user's turns. It is compiled on first use, which a hook never pays for.
_INJECTED = r"(?s)\s*<(session_context|hook_context|state_snapshot)>.*?</\1>\s*"


class Gemini(Adapter, HeadlessClient, TranscriptReader):
    max_context_bytes = None
    injects_after_tool = True
    compaction_marker = b"Got it. Thanks for the additional context!"  # it writes this after its summary

    def parse_tool(self, name: str, fields: dict[str, Any]) -> ToolCall:
        if name == "run_shell_command":
            return shell_tool(name, fields, required_text(name, fields, "command"))
        if name == "write_file":
            return writing_tool(name, fields)
        if name == "replace":
            return replacing_tool(name, fields, [fields], "allow_multiple")
        if name == "read_many_files" and isinstance(paths := fields.get("include"), list):
            return ToolCall(name, fields, "read", paths=[path for path in paths if isinstance(path, str)])
        return (
            other_tool(name, fields, "read") if name in _READING_TOOLS else super().parse_tool(name, fields)
        )

    def subagent_prompt_key(self, call: HookCall) -> str:
        if not (call.tool and call.tool.name == "invoke_agent"):
            return ""
        name = text_at(call.tool.input, "agent_name")
        return "prompt" if name in _BUILT_IN_AGENTS or _is_local_agent(name, call.folder) else ""

    def format_reply(self, call: HookCall, answer: HookAnswer) -> dict[str, Any]:
        reply: dict[str, Any] = {}
        specific: dict[str, Any] = {}
        if answer.decision in ("deny", "remind"):
            reply = {"decision": "deny", "reason": answer.reason}
        if answer.input is not None:
            specific["tool_input"] = answer.input
        if answer.context:  # the client would turn the headings' angle brackets into HTML entities
            specific["additionalContext"] = answer.context.replace("==> ", "=== ").replace(" <==", " ===")
        if specific:
            reply["hookSpecificOutput"] = {"hookEventName": call.name, **specific}
        if answer.error:
            reply["systemMessage"] = answer.error
        return reply

    def send(self, turn: Turn, run: HeadlessRun) -> Reply:
        from threadbook.base.files import replace_file
        from threadbook.extras.backends.turn import last_json, string_at

        command = ["gemini", "--output-format", "json", *run.model_options]
        command += ["--resume" if turn.session else "--session-id", run.session]
        variables = {}
        if turn.files == "write":
            command += ["--approval-mode", "auto_edit"]
        else:
            settings = {
                "hooksConfig": {"enabled": False},
                "skills": {"enabled": False},
                "context": {"fileName": "NO-BOOTSTRAP.md", "includeDirectoryTree": False},
                "tools": {"core": _TOOLS_TO_READ if turn.files == "read" else _TOOLS_WITHOUT_FILES},
            }
            replace_file(run.folder / ".gemini" / "settings.json", json.dumps(settings).encode())
            variables = {"GEMINI_CLI_TRUST_WORKSPACE": "true"}  # with --skip-trust, it ignores those settings
            command += ["--extensions", "none", "--allowed-mcp-server-names", "none"]
            command += ["--include-directories", str(run.book_folder)] if turn.files == "read" else []
        output = run.execute(command, variables)
        result = last_json(output.stdout) or last_json(output.stderr)
        session = string_at(result, "session_id") or run.session
        return run.reply(
            output, string_at(result, "response"), session, string_at(result, "error", "message")
        )

    def recognises(self, line: JsonObject) -> bool:
        is_header = "sessionId" in line and ("projectHash" in line or "startTime" in line)
        return is_header or line.get("type") == "gemini"

    def session_id(self, line: JsonObject) -> object:
        return line.get("sessionId")

    def project(self, line: JsonObject) -> object:
        return line.get("cwd") or line.get("projectHash")

    def messages(self, lines: Iterable[JsonObject]) -> Iterator[Message]:
        """Yield the messages that remain at the end of the session.

        A later line may replace an earlier one (the same `id`), drop the latest ones (`$rewindTo`) or
        replace them all (`$set`). So the messages wait in a temporary file until all lines are read.
        """
        from tempfile import SpooledTemporaryFile

        from threadbook.extras.transcripts.messages import Message, as_object, as_objects, as_string

        with SpooledTemporaryFile(1 << 20) as spool:
            offsets: dict[str, int] = {}  # in the spool, by the id of each item
            for number, line in enumerate(lines):
                history = as_object(line.get("$set")).get("messages")
                if (target := as_string(line.get("$rewindTo"))) in offsets:
                    while offsets.popitem()[0] != target:
                        pass
                # A history with a summary comes from compression, which hides turns only from the model.
                elif isinstance(history, list) and not any(map(_is_summary, as_objects(history))):
                    offsets.clear()
                for index, item in enumerate(
                    as_objects(history) or as_objects(line.get("messages")) or [line]
                ):
                    if item.get("type") in ("user", "gemini", "info", "error", "warning"):
                        offsets[as_string(item.get("id")) or f"{number}.{index}"] = spool.tell()
                        spool.write(json.dumps(list(map(vars, _messages_of(item)))).encode() + b"\n")
            for offset in offsets.values():
                spool.seek(offset)
                yield from (Message(**fields) for fields in json.loads(spool.readline()))


def _is_local_agent(name: str, project: str) -> bool:
    """Return whether an agent is defined in a file, and not as a remote one, which must not get the book."""
    import re
    from pathlib import Path

    files = [file for top in (Path(project), Path.home()) for file in top.glob(".gemini/agents/*.md")]
    texts = [file.read_text("utf-8", "replace") for file in files]
    definitions = [text for text in texts if re.search(rf"(?m)name:\W*{re.escape(name)}\W*$", text)]
    return bool(definitions) and not any("agent_card" in text for text in definitions)


def _is_summary(item: JsonObject) -> bool:
    from threadbook.extras.transcripts.messages import text_of

    return text_of(item.get("content")).lstrip().startswith("<state_snapshot>")


def _messages_of(item: JsonObject) -> Iterator[Message]:
    from threadbook.extras.transcripts.messages import (
        as_objects,
        as_string,
        message_unless_blank,
        strip_injected,
        text_of,
        tool_call,
        utc_time,
    )

    time, id = utc_time(item.get("timestamp")), as_string(item.get("id"))
    content = item.get("displayContent") or item.get("content")
    if item["type"] == "user":
        blocks = map(text_of, content if isinstance(content, list) else [content])
        text = text_of([strip_injected(_INJECTED, block) for block in blocks])
        yield from message_unless_blank("user", text, time, id)
    elif item["type"] == "gemini":
        yield from message_unless_blank("assistant", text_of(content), time, id)
        for call in as_objects(item.get("toolCalls")):
            yield tool_call(call.get("name"), call.get("args"), time, id)


ADAPTER = Gemini
