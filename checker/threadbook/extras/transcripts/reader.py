"""Tells a file's format from its content, and reads its conversations."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from threadbook.base.clients import all_clients
from threadbook.base.errors import Unreadable
from threadbook.extras.clients.adapters import transcript_readers
from threadbook.extras.transcripts import exports
from threadbook.extras.transcripts.messages import Conversation, JsonObject, Message, as_object, as_string
from threadbook.extras.transcripts.streams import (
    Document,
    Warn,
    first_invalid_line,
    lines,
    object_as_lines,
    opened,
    parts_of,
)

_READERS = transcript_readers()
EXPORTS = {"chatgpt": "ChatGPT", "claude-ai": "Claude.ai"}
# The name of each format, as in `import --from`, and its title.
FORMATS = {name: all_clients()[name].title for name in _READERS} | EXPORTS
_LINES_TO_TELL = 1000


def conversations(
    path: Path, source: str | None = None, warn: Warn = lambda _: None
) -> Iterator[Conversation]:
    """Those that have a message. `source` is one of FORMATS, and `warn` hears of all that is left out."""
    count = 0
    doubtful: set[str | None] = set()

    def watched(messages: Iterable[Message], part: str | None) -> Iterator[Message]:
        for message in messages:
            if "\ufffd" in message.text:
                doubtful.add(part)
            yield message

    for part in parts_of(path):
        for conversation in _read(path, part, source, warn):
            messages = watched(conversation.messages, part)
            if (first := next(messages, None)) is None:
                if conversation.source not in _READERS:
                    warn(f"the conversation “{conversation.title or conversation.id}” has no message")
                continue
            count += 1
            id = conversation.id or hashlib.sha256(ascii(first).encode()).hexdigest()[:16]
            started = conversation.started or first.time
            whole = chain([first], messages)
            yield replace(conversation, id=id, started=started, messages=whole, opening=first.text)
        if part in doubtful and (line := first_invalid_line(path, part)):
            warn(f"it is not valid UTF-8, first in line {line}, and each such character became \ufffd")
    if not count and path.stat().st_size:
        warn("no message was found in it: the format may be unknown, or its client may have changed it")


def messages(path: Path, source: str | None = None, warn: Warn = lambda _: None) -> Iterator[Message]:
    for conversation in conversations(path, source, warn):
        yield from conversation.messages


def format_of(path: Path) -> str | None:
    for part in parts_of(path):
        with opened(path, part) as file:
            is_list = (document := Document(file)).peek() == "["
            try:
                first = islice(map(as_object, document.items()), 20) if is_list else ()
                if source := next(filter(None, map(_export_format, first)), None):
                    return source
            except Unreadable:
                return None
        if not is_list:
            return _session(path, part, None)[0]
    return None


def _read(path: Path, part: str | None, source: str | None, warn: Warn) -> Iterator[Conversation]:
    with opened(path, part) as file:
        if (document := Document(file)).peek() == "[":
            for number, item in enumerate(map(as_object, document.items()), 1):
                if found := _export_format(item) or source:
                    yield exports.chatgpt(item) if found == "chatgpt" else exports.claude_ai(item)
                else:
                    warn(f"record {number} has no message")
            return
    source, id = _session(path, part, source)
    if source in _READERS:
        messages = _READERS[source].messages(_lines(path, part, warn))
        yield Conversation(source, id, "", "", messages, _project(path, part, source))


def _project(path: Path, part: str | None, source: str) -> str:
    lines = islice(_lines(path, part, lambda _: None), _LINES_TO_TELL)
    return next(filter(None, (as_string(_READERS[source].project(line)) for line in lines)), "")


def _export_format(item: JsonObject) -> str | None:
    return "chatgpt" if "mapping" in item else "claude-ai" if "chat_messages" in item else None


def _session(path: Path, part: str | None, source: str | None) -> tuple[str | None, str]:
    ids = dict.fromkeys(_READERS, "")
    for line in islice(_lines(path, part, lambda _: None), _LINES_TO_TELL):
        source = source or next((name for name, it in _READERS.items() if it.recognises(line)), None)
        ids = {name: ids[name] or as_string(it.session_id(line)) for name, it in _READERS.items()}
        if source and ids.get(source):
            break
    return source, ids.get(source or "", "")


def _lines(path: Path, part: str | None, warn: Warn) -> Iterator[JsonObject]:
    with opened(path, part) as file:
        start = file.read(4096).lstrip()
    with opened(path, part) as file:
        is_one_object = start.partition("\n")[0].strip() == "{" or (
            path.suffix.lower() == ".json"
            and start.startswith("{")
            and "\n{" not in start
            and '"messages"' in start
        )
        yield from object_as_lines(Document(file)) if is_one_object else lines(file, warn)
