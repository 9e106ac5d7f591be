"""Claude Code's sessions."""

import re
from collections.abc import Iterable, Iterator

from threadbook.extras.transcripts.messages import (
    JsonObject,
    Message,
    as_object,
    as_string,
    message_and_tool_calls,
    message_unless_blank,
    strip_injected,
    text_of,
    utc_time,
)

# The client writes these into the user's turns.
_INJECTED = re.compile(
    r"\s*<(system-reminder|local-command-\w+|bash-std\w+|task-notification|ide_\w+|command-message)>"
    r".*?</\1>\n*",
    re.DOTALL,
)
_COMMAND = re.compile(r"</?command-(?:name|args)>")


def recognises(line: JsonObject) -> bool:
    return line.get("type") in ("user", "assistant") and isinstance(line.get("message"), dict)


def identify(line: JsonObject) -> str:
    return as_string(line.get("sessionId"))


def messages(lines: Iterable[JsonObject]) -> Iterator[Message]:
    seen: set[str] = set()  # a resumed session may repeat lines
    for line in lines:
        if line.get("isMeta") or line.get("isSidechain") or line.get("isCompactSummary"):
            continue
        time, id = utc_time(line.get("timestamp")), as_string(line.get("uuid"))
        if id and id in seen:
            continue
        seen.add(id)
        content, attached = as_object(line.get("message")).get("content"), as_object(line.get("attachment"))
        if line.get("type") == "assistant":
            yield from message_and_tool_calls("assistant", text_of(content), content, time, id)
        elif line.get("type") == "user":
            yield from message_unless_blank("user", _typed(content), time, id)
        elif (attached.get("type"), attached.get("commandMode")) == ("queued_command", "prompt"):
            yield from message_unless_blank(
                "user", _typed(attached.get("prompt")), time, id
            )  # typed while the model worked


def _typed(content: object) -> str:
    kept = []
    for block in content if isinstance(content, list) else [content]:
        text = strip_injected(_INJECTED, text_of(block))
        if text.startswith("<command-name>"):
            name, _, rest = text.partition("</command-name>")
            text = _COMMAND.sub("", f"{name} {rest.partition('<command-args>')[2]}").strip()
        kept.append(text)
    return text_of(kept)
