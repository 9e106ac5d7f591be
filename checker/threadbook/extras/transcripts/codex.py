"""Codex's rollouts."""

import re
from collections import deque
from collections.abc import Iterable, Iterator

from threadbook.extras.transcripts.messages import (
    JsonObject,
    Message,
    Role,
    as_object,
    as_string,
    message_unless_blank,
    text_of,
    tool_call,
    utc_time,
)

_SPEAKERS: dict[str, Role] = {
    **dict.fromkeys(("user", "user_message", "UserMessage"), "user"),
    **dict.fromkeys(("assistant", "agent_message", "AgentMessage"), "assistant"),
}
_CALLS = ("function_call", "custom_tool_call", "tool_call", "local_shell_call", "web_search_call")
_INJECTED = re.compile(r"\s*(?:<(\w+)[ >].*</\1>\s*\Z|# AGENTS\.md instructions|</?image\b)", re.DOTALL)


def recognises(line: JsonObject) -> bool:
    if line.get("type") in ("session_meta", "event_msg", "response_item"):
        return "payload" in line
    return line.get("role") in ("user", "assistant") and ("created_at" in line or "type" in line)


def identify(line: JsonObject) -> str:
    if line.get("type") == "session_meta":
        return as_string(as_object(line.get("payload")).get("id"))
    return "" if "type" in line else as_string(line.get("id"))


def messages(lines: Iterable[JsonObject]) -> Iterator[Message]:
    """A turn is written as an event and as the model's item, in either order, or as only one of them.

    The first to come is used, so that a rollout which has grown begins with the same messages.
    """
    unpaired: deque[tuple[str, Role, str]] = deque(maxlen=8)
    for line in lines:
        time, body = (
            utc_time(line.get("timestamp") or line.get("created_at")),
            as_object(line.get("payload", line)),
        )
        if line.get("type") == "event_msg":
            stream, body = as_string(body.get("type")), as_object(body.get("item", body))
            role = _SPEAKERS.get(as_string(body.get("type")))
        else:
            stream, role = "item", _SPEAKERS.get(as_string(body.get("role")))
            if body.get("type") in _CALLS:
                name = body.get("name") or as_object(body.get("function")).get("name") or body["type"]
                yield tool_call(
                    name, body.get("arguments") or body.get("input") or body.get("action"), time, ""
                )
        if role is None:
            continue
        content = body.get("content") or body.get("message")
        blocks = list(map(text_of, content if isinstance(content, list) else [content]))
        if (stream, role) == ("item", "user"):
            blocks = [block for block in blocks if not _INJECTED.match(block)]
        words = "".join("".join(block for block in blocks if block != "(an image)").split())
        if twin := next((it for it in unpaired if it[0] != stream and it[1:] == (role, words)), None):
            unpaired.remove(twin)
        elif text := text_of(blocks):
            unpaired.append((stream, role, words))
            yield from message_unless_blank(role, text, time, "")
