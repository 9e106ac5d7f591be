"""The messages that every transcript format is read into, and helpers that the readers share.

No format is a stable interface, so the helpers treat a value of an unexpected type as missing.
"""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

JsonObject = Mapping[str, Any]
Role = Literal["user", "assistant", "tool"]
# Where a message is in its file: the number of its line or, if it has no line of its own, its id.
Place = int | str

# The arguments that best describe a tool call, in order of preference.
_MAIN_ARGUMENTS = ("command", "cmd", "file_path", "path", "pattern", "query", "url", "code", "description")


@dataclass(frozen=True)
class Message:
    """What one side said, unmasked. For the role `tool`, the text is the tool's name and main argument."""

    role: Role
    text: str
    time: str = ""  # in UTC, as 2026-05-06T09:30:00Z; empty if the source has none
    id: str = ""


class Omission(NamedTuple):
    """A message that a transcript leaves out."""

    reason: str
    place: Place


@dataclass(frozen=True)
class Conversation:
    """One session or chat. `messages` can be read once, and only until the next conversation is read."""

    source: str
    id: str
    title: str
    started: str
    messages: Iterable[Message]
    project: str = ""  # the folder that the session ran in, or the client's name for it
    opening: str = ""  # the text of its first message
    left_out: list[Omission] = field(default_factory=list)  # complete once `messages` has been read


def as_object(value: object) -> JsonObject:
    """Return the value if it is a JSON object, or else an empty one."""
    return value if isinstance(value, dict) else {}


def as_objects(value: object) -> list[JsonObject]:
    """Return the JSON objects in a list."""
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def as_string(value: object) -> str:
    return value if isinstance(value, str) else ""


def utc_time(value: object) -> str:
    """Turn an ISO time, or Unix seconds or milliseconds, into `2026-05-06T09:30:00Z`, or an empty string."""
    try:
        if isinstance(value, int | float) and not isinstance(value, bool) and value > 0:
            time = datetime.fromtimestamp(value / 1000 if value > 1e11 else value, UTC)
        else:
            time = datetime.fromisoformat(as_string(value))
        time = time.astimezone(UTC) if time.tzinfo else time
    except (ValueError, OverflowError, OSError):
        return ""
    return time.replace(tzinfo=None).isoformat(timespec="seconds") + "Z"


def text_of(content: object) -> str:
    """Return the text of a string or of a list of blocks, without reasoning or the output of tools."""
    blocks = content if isinstance(content, list) else [content]
    return "\n\n".join(text for block in blocks if (text := _block_text(block)).strip())


def _block_text(block: object) -> str:
    if isinstance(block, str):
        return block
    fields = as_object(block)
    kind = as_string(fields.get("type") or fields.get("content_type")).lower()
    if "image" in kind or "inlineData" in fields:
        return "(an image)"
    if kind == "document":
        return "(a document)"
    is_text = kind in ("", "text", "input_text", "output_text", "audio_transcription")
    return as_string(fields.get("text")) if is_text and not fields.get("thought") else ""


def strip_injected(pattern: str, text: str) -> str:
    """Remove every match of `pattern` from the start of a text, where a client injects its own blocks."""
    injected, start = re.compile(pattern), 0
    while match := injected.match(text, start):
        start = match.end()
    return text[start:]


def message_unless_blank(role: Role, text: str, time: str, id: str) -> Iterator[Message]:
    if text.strip():
        yield Message(role, text, time, id)


def tool_call(name: object, arguments: object, time: str, id: str) -> Message:
    """Summarise a tool call as a message. `arguments` is an object, or a string that may hold one as JSON."""
    if isinstance(arguments, str) and arguments.startswith("{"):
        try:
            arguments = json.loads(arguments)
        except (ValueError, RecursionError):
            arguments = None
    fields = as_object(arguments)
    main_argument = next((fields[key] for key in _MAIN_ARGUMENTS if fields.get(key)), as_string(arguments))
    if isinstance(main_argument, list):
        main_argument = " ".join(map(as_string, main_argument))
    return Message("tool", f"{as_string(name) or 'tool'} {as_string(main_argument)}".strip(), time, id)


def message_and_tool_calls(role: Role, text: str, content: object, time: str, id: str) -> Iterator[Message]:
    """Yield a message, and then the tool calls among its content blocks, which are in Anthropic's format."""
    yield from message_unless_blank(role, text, time, id)
    for block in as_objects(content):
        if block.get("type") == "tool_use":
            yield tool_call(block.get("name"), block.get("input"), time, id)
