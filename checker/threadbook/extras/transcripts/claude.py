"""Claude Code's sessions."""

import re
from collections.abc import Iterable, Iterator

from threadbook.extras.transcripts.messages import (
    Message,
    Record,
    moment,
    past,
    record,
    said,
    text_of,
    with_calls,
    word,
)

# The client writes these into the user's turns.
_INJECTED = re.compile(
    r"\s*<(system-reminder|local-command-\w+|bash-std\w+|task-notification|ide_\w+|command-message)>"
    r".*?</\1>\n*",
    re.DOTALL,
)
_COMMAND = re.compile(r"</?command-(?:name|args)>")


def recognises(line: Record) -> bool:
    return line.get("type") in ("user", "assistant") and isinstance(line.get("message"), dict)


def identify(line: Record) -> str:
    return word(line.get("sessionId"))


def messages(lines: Iterable[Record]) -> Iterator[Message]:
    seen: set[str] = set()  # a resumed session may repeat lines
    for line in lines:
        if line.get("isMeta") or line.get("isSidechain") or line.get("isCompactSummary"):
            continue
        time, id = moment(line.get("timestamp")), word(line.get("uuid"))
        if id and id in seen:
            continue
        seen.add(id)
        content, attached = record(line.get("message")).get("content"), record(line.get("attachment"))
        if line.get("type") == "assistant":
            yield from with_calls("assistant", text_of(content), content, time, id)
        elif line.get("type") == "user":
            yield from said("user", _typed(content), time, id)
        elif (attached.get("type"), attached.get("commandMode")) == ("queued_command", "prompt"):
            yield from said("user", _typed(attached.get("prompt")), time, id)  # typed while the model worked


def _typed(content: object) -> str:
    kept = []
    for block in content if isinstance(content, list) else [content]:
        text = past(_INJECTED, text_of(block))
        if text.startswith("<command-name>"):
            name, _, rest = text.partition("</command-name>")
            text = _COMMAND.sub("", f"{name} {rest.partition('<command-args>')[2]}").strip()
        kept.append(text)
    return text_of(kept)
