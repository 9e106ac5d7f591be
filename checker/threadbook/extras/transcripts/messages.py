"""What every format is read into, and the pieces that the formats have in common."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal

JsonObject = Mapping[str, Any]
Role = Literal["user", "assistant", "tool"]

_SUBJECTS = ("command", "cmd", "file_path", "path", "pattern", "query", "url", "code", "description")


@dataclass(frozen=True)
class Message:
    """What one side said, unmasked. For `tool`, the text is the tool's name and what it was called on."""

    role: Role
    text: str
    time: str = ""  # in UTC, as 2026-05-06T09:30:00Z; empty if the source has none
    id: str = ""


@dataclass(frozen=True)
class Conversation:
    """`messages` can be read once, and only until the next conversation is asked for."""

    source: str
    id: str
    title: str
    started: str
    messages: Iterable[Message]
    project: str = ""  # the folder in which a session was held, or what its client calls that
    opening: str = ""  # the text of its first message


def as_object(value: object) -> JsonObject:
    """No format is a stable interface, so a value of another type than expected counts as absent."""
    return value if isinstance(value, dict) else {}


def as_objects(value: object) -> list[JsonObject]:
    return [it for it in value if isinstance(it, dict)] if isinstance(value, list) else []


def as_string(value: object) -> str:
    return value if isinstance(value, str) else ""


def utc_time(value: object) -> str:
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
    """The words of a string or a list of blocks. Reasoning and tools' output are left out."""
    blocks = content if isinstance(content, list) else [content]
    return "\n\n".join(text for block in blocks if (text := _block_text(block)).strip())


def _block_text(block: object) -> str:
    if isinstance(block, str):
        return block
    found = as_object(block)
    kind = as_string(found.get("type") or found.get("content_type")).lower()
    if "image" in kind or "inlineData" in found:
        return "(an image)"
    if kind == "document":
        return "(a document)"
    is_said = kind in ("", "text", "input_text", "output_text", "audio_transcription")
    return as_string(found.get("text")) if is_said and not found.get("thought") else ""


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
    if isinstance(arguments, str) and arguments.startswith("{"):
        try:
            arguments = json.loads(arguments)
        except (ValueError, RecursionError):
            arguments = None
    given = as_object(arguments)
    subject = next((given[key] for key in _SUBJECTS if given.get(key)), as_string(arguments))
    if isinstance(subject, list):
        subject = " ".join(map(as_string, subject))
    return Message("tool", f"{as_string(name) or 'tool'} {as_string(subject)}".strip(), time, id)


def message_and_tool_calls(role: Role, text: str, content: object, time: str, id: str) -> Iterator[Message]:
    """A message in Anthropic's blocks, and then its tool calls."""
    yield from message_unless_blank(role, text, time, id)
    for block in as_objects(content):
        if block.get("type") == "tool_use":
            yield tool_call(block.get("name"), block.get("input"), time, id)
