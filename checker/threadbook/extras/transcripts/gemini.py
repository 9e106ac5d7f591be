"""Gemini CLI's sessions."""

import json
import re
from collections.abc import Iterable, Iterator
from tempfile import SpooledTemporaryFile

from threadbook.extras.transcripts.messages import (
    Message,
    Record,
    moment,
    past,
    record,
    records,
    said,
    text_of,
    tool_call,
    word,
)
from threadbook.extras.transcripts.streams import Document

_INJECTED = re.compile(r"\s*<(session_context|hook_context|state_snapshot)>.*?</\1>\s*", re.DOTALL)


def recognises(line: Record) -> bool:
    return ("sessionId" in line and ("projectHash" in line or "startTime" in line)) or line.get(
        "type"
    ) == "gemini"


def identify(line: Record) -> str:
    return word(line.get("sessionId"))


def as_lines(document: Document) -> Iterator[Record]:
    """An older session, which is one object, as the lines of a newer one."""
    header: dict[str, object] = {}
    for key in document.keys():  # noqa: SIM118
        if key == "messages" and document.peek() == "[":
            yield header
            yield from map(record, document.items())
        else:
            header[str(key)] = document.value()
    yield header


def messages(lines: Iterable[Record]) -> Iterator[Message]:
    """A later line may replace or drop an earlier one, so the messages wait in a file until the end."""
    with SpooledTemporaryFile(1 << 20) as spool:
        offsets: dict[str, int] = {}
        for number, line in enumerate(lines):
            history = record(line.get("$set")).get("messages")
            if (target := word(line.get("$rewindTo"))) in offsets:
                while offsets.popitem()[0] != target:
                    pass
            elif isinstance(history, list) and not any(map(_is_summary, records(history))):
                offsets.clear()  # but compression takes turns only from the model's sight
            for place, item in enumerate(records(history) or records(line.get("messages")) or [line]):
                if item.get("type") in ("user", "gemini", "info", "error", "warning"):
                    offsets[word(item.get("id")) or f"{number}.{place}"] = spool.tell()
                    spool.write(json.dumps(list(map(vars, _turn(item)))).encode() + b"\n")
        for offset in offsets.values():
            spool.seek(offset)
            yield from (Message(**fields) for fields in json.loads(spool.readline()))


def _is_summary(item: Record) -> bool:
    return text_of(item.get("content")).lstrip().startswith("<state_snapshot>")


def _turn(item: Record) -> Iterator[Message]:
    time, id = moment(item.get("timestamp")), word(item.get("id"))
    content = item.get("displayContent") or item.get("content")
    if item["type"] == "user":
        blocks = map(text_of, content if isinstance(content, list) else [content])
        yield from said("user", text_of([past(_INJECTED, block) for block in blocks]), time, id)
    elif item["type"] == "gemini":
        yield from said("assistant", text_of(content), time, id)
        for call in records(item.get("toolCalls")):
            yield tool_call(call.get("name"), call.get("args"), time, id)
