"""Gemini CLI's sessions."""

import json
import re
from collections.abc import Iterable, Iterator
from tempfile import SpooledTemporaryFile

from threadbook.extras.transcripts.messages import (
    JsonObject,
    Message,
    as_object,
    as_objects,
    as_string,
    message_unless_blank,
    strip_injected,
    text_of,
    tool_call,
    utc_time,
)
from threadbook.extras.transcripts.streams import Document

_INJECTED = re.compile(r"\s*<(session_context|hook_context|state_snapshot)>.*?</\1>\s*", re.DOTALL)


def recognises(line: JsonObject) -> bool:
    return ("sessionId" in line and ("projectHash" in line or "startTime" in line)) or line.get(
        "type"
    ) == "gemini"


def identify(line: JsonObject) -> str:
    return as_string(line.get("sessionId"))


def as_lines(document: Document) -> Iterator[JsonObject]:
    """An older session, which is one object, as the lines of a newer one."""
    header: dict[str, object] = {}
    for key in document.keys():  # noqa: SIM118
        if key == "messages" and document.peek() == "[":
            yield header
            yield from map(as_object, document.items())
        else:
            header[str(key)] = document.value()
    yield header


def messages(lines: Iterable[JsonObject]) -> Iterator[Message]:
    """A later line may replace or drop an earlier one, so the messages wait in a file until the end."""
    with SpooledTemporaryFile(1 << 20) as spool:
        offsets: dict[str, int] = {}
        for number, line in enumerate(lines):
            history = as_object(line.get("$set")).get("messages")
            if (target := as_string(line.get("$rewindTo"))) in offsets:
                while offsets.popitem()[0] != target:
                    pass
            elif isinstance(history, list) and not any(map(_is_summary, as_objects(history))):
                offsets.clear()  # but compression takes turns only from the model's sight
            for place, item in enumerate(as_objects(history) or as_objects(line.get("messages")) or [line]):
                if item.get("type") in ("user", "gemini", "info", "error", "warning"):
                    offsets[as_string(item.get("id")) or f"{number}.{place}"] = spool.tell()
                    spool.write(json.dumps(list(map(vars, _turn(item)))).encode() + b"\n")
        for offset in offsets.values():
            spool.seek(offset)
            yield from (Message(**fields) for fields in json.loads(spool.readline()))


def _is_summary(item: JsonObject) -> bool:
    return text_of(item.get("content")).lstrip().startswith("<state_snapshot>")


def _turn(item: JsonObject) -> Iterator[Message]:
    time, id = utc_time(item.get("timestamp")), as_string(item.get("id"))
    content = item.get("displayContent") or item.get("content")
    if item["type"] == "user":
        blocks = map(text_of, content if isinstance(content, list) else [content])
        yield from message_unless_blank(
            "user", text_of([strip_injected(_INJECTED, block) for block in blocks]), time, id
        )
    elif item["type"] == "gemini":
        yield from message_unless_blank("assistant", text_of(content), time, id)
        for call in as_objects(item.get("toolCalls")):
            yield tool_call(call.get("name"), call.get("args"), time, id)
