"""Reading conversations: recognising a file's format, and reading the exports of ChatGPT and Claude.ai.

Edits and retries make a conversation a tree. Only its current branch is read, or else its newest.
"""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

from threadbook.base.clients import all_clients
from threadbook.base.errors import Unreadable
from threadbook.extras.clients.adapter import transcript_readers
from threadbook.extras.transcripts import omissions
from threadbook.extras.transcripts.messages import (
    Conversation,
    JsonObject,
    Message,
    Omission,
    Place,
    Role,
    as_object,
    as_objects,
    as_string,
    message_and_tool_calls,
    text_of,
    tool_call,
    utc_time,
)
from threadbook.extras.transcripts.streams import (
    JsonStream,
    Warn,
    archive_members,
    first_invalid_line,
    json_lines,
    object_as_lines,
    open_text,
)

_READERS = transcript_readers()
EXPORTS = {"chatgpt": "ChatGPT", "claude-ai": "Claude.ai"}
# The name of each format, as in `import --from`, and its title.
FORMATS = {name: all_clients()[name].title for name in _READERS} | EXPORTS
_LINES_TO_DETECT = 1000  # how far to look for a session's format, id and project


def chatgpt(item: JsonObject) -> Conversation:
    """Read one conversation of a ChatGPT export."""
    id = as_string(item.get("conversation_id") or item.get("id"))
    left_out: list[Omission] = []
    return Conversation(
        "chatgpt",
        id,
        as_string(item.get("title")),
        utc_time(item.get("create_time")),
        _chatgpt_messages(item, left_out),
        left_out=left_out,
    )


def claude_ai(item: JsonObject) -> Conversation:
    """Read one conversation of a Claude.ai export."""
    id, started = as_string(item.get("uuid")), utc_time(item.get("created_at"))
    left_out: list[Omission] = []
    messages = _claude_ai_messages(item, left_out)
    return Conversation("claude-ai", id, as_string(item.get("name")), started, messages, left_out=left_out)


def _chatgpt_messages(item: JsonObject, left_out: list[Omission]) -> Iterator[Message]:
    nodes = {id: as_object(node) for id, node in as_object(item.get("mapping")).items()}
    leaf = as_string(item.get("current_node"))
    if leaf not in nodes:
        leaves = [id for id in reversed(nodes) if not nodes[id].get("children")]
        leaf = max(
            leaves,
            key=lambda id: utc_time(as_object(nodes[id].get("message")).get("create_time")),
            default="",
        )
    branch = _branch({id: as_string(node.get("parent")) for id, node in nodes.items()}, leaf)
    replaced = sorted(nodes.keys() - branch)
    left_out += [Omission(omissions.OTHER_BRANCH, id) for id in replaced if nodes[id].get("message")]
    for id in (id for id in branch if nodes[id].get("message")):
        message = as_object(nodes[id].get("message"))
        content, metadata = as_object(message.get("content")), as_object(message.get("metadata"))
        role, time = as_object(message.get("author")).get("role"), utc_time(message.get("create_time"))
        if metadata.get("is_visually_hidden_from_conversation") or role not in ("user", "assistant"):
            left_out.append(Omission(omissions.TOOL_OUTPUT if role == "tool" else omissions.FROM_CLIENT, id))
            continue
        text = text_of(content.get("parts"))
        if role == "assistant" and message.get("recipient") not in (None, "all"):
            yield tool_call(message["recipient"], text or content.get("text"), time, id)
            continue
        if content.get("content_type") == "code" and (code := as_string(content.get("text"))):
            text = f"```{as_string(content.get('language'))}\n{code}\n```"
        files = [_attachment_text(file.get("name")) for file in as_objects(metadata.get("attachments"))]
        if text := text_of([text, *files]):
            yield Message(role, text, time, id)
        else:
            is_reasoning = omissions.reason_for_content(content) == omissions.REASONING
            left_out.append(Omission(omissions.REASONING if is_reasoning else omissions.NO_TEXT, id))


def _claude_ai_messages(item: JsonObject, left_out: list[Omission]) -> Iterator[Message]:
    messages = as_objects(item.get("chat_messages"))
    by_id = {as_string(message.get("uuid")): message for message in messages}
    parents = {id: as_string(message.get("parent_message_uuid")) for id, message in by_id.items()}
    if messages and len(by_id) == len(messages) and any(parents.values()):
        # Messages from before the format had branches name no parent, and simply follow one another.
        parents = {id: parents[id] or before for before, id in zip(["", *by_id], by_id, strict=False)}
        leaf = as_string(item.get("current_leaf_message_uuid"))
        if not leaf or leaf not in by_id:
            leaf = max(reversed(by_id), key=lambda id: utc_time(by_id[id].get("created_at")))
        branch = _branch(parents, leaf)
        messages = [by_id[id] for id in branch]
        left_out += [Omission(omissions.OTHER_BRANCH, id) for id in sorted(by_id.keys() - branch)]
    for number, message in enumerate(messages, 1):
        role: Role = "user" if message.get("sender") in ("human", "user") else "assistant"
        content = message.get("content")
        text = text_of(content) or as_string(message.get("text"))
        files = [
            _attachment_text(file.get("file_name"), as_string(file.get("extracted_content")))
            for file in (*as_objects(message.get("attachments")), *as_objects(message.get("files")))
        ]
        time, id = utc_time(message.get("created_at")), as_string(message.get("uuid"))
        found = list(message_and_tool_calls(role, text_of([text, *files]), content, time, id))
        if not found:
            left_out.append(
                Omission(omissions.reason_for_content(content), omissions.place_of(message, number))
            )
        yield from found


def _attachment_text(name: object, text: str = "") -> str:
    return f"(attached: {as_string(name) or 'a file'})\n\n{text}".rstrip()


def _branch(parents: Mapping[str, str], leaf: str) -> list[str]:
    """Return the ids from the root down to `leaf`, stopping if the parents form a cycle."""
    path: dict[str, None] = {}
    while leaf in parents and leaf not in path:
        path[leaf] = None
        leaf = parents[leaf]
    return list(reversed(path))


def conversations(
    path: Path, source: str | None = None, warn: Warn = lambda _: None
) -> Iterator[Conversation]:
    """Yield a file's conversations that have a message.

    `source` is one of `FORMATS`, and is detected if it is None. `warn` is called for anything that is left
    out.
    """
    count = 0
    # The parts with U+FFFD in a message, which may come from a decoding error.
    suspect_parts: set[str | None] = set()

    def watch_for_replacements(messages: Iterable[Message], part: str | None) -> Iterator[Message]:
        for message in messages:
            if "\ufffd" in message.text:
                suspect_parts.add(part)
            yield message

    for part in archive_members(path):
        for conversation in _read_part(path, part, source, warn):
            messages = watch_for_replacements(conversation.messages, part)
            if (first := next(messages, None)) is None:
                if conversation.source not in _READERS:
                    warn(f"the conversation “{conversation.title or conversation.id}” has no message")
                continue
            count += 1
            id = conversation.id or hashlib.sha256(ascii(first).encode()).hexdigest()[:16]
            started = conversation.started or first.time
            all_messages = chain([first], messages)
            yield replace(conversation, id=id, started=started, messages=all_messages, opening=first.text)
        if part in suspect_parts and (line := first_invalid_line(path, part)):
            warn(f"it is not valid UTF-8, first in line {line}, and each such character became \ufffd")
    if not count and path.stat().st_size:
        warn("no message was found in it: the format may be unknown, or its client may have changed it")


def messages(path: Path, source: str | None = None, warn: Warn = lambda _: None) -> Iterator[Message]:
    """Yield the messages of all conversations in a file."""
    for conversation in conversations(path, source, warn):
        yield from conversation.messages


def format_of(path: Path) -> str | None:
    """Return the name of a file's format, or None if it is not a transcript."""
    for part in archive_members(path):
        with open_text(path, part) as file:
            is_list = (document := JsonStream(file)).peek() == "["
            try:
                first = islice(map(as_object, document.items()), 20) if is_list else ()
                if source := next(filter(None, map(_export_format, first)), None):
                    return source
            except Unreadable:
                return None
        if not is_list:
            return _identify_session(path, part, None)[0]
    return None


def _read_part(path: Path, part: str | None, source: str | None, warn: Warn) -> Iterator[Conversation]:
    with open_text(path, part) as file:
        if (document := JsonStream(file)).peek() == "[":
            for number, item in enumerate(map(as_object, document.items()), 1):
                if export := _export_format(item) or source:
                    yield chatgpt(item) if export == "chatgpt" else claude_ai(item)
                else:
                    warn(f"record {number} has no message")
            return
    source, id = _identify_session(path, part, source)
    if source in _READERS:
        left_out: list[Omission] = []
        messages = omissions.noting_omissions(_READERS[source].messages, _lines(path, part, warn), left_out)
        yield Conversation(source, id, "", "", messages, _project(path, part, source), left_out=left_out)


def _project(path: Path, part: str | None, source: str) -> str:
    lines = islice(_lines(path, part, lambda _: None), _LINES_TO_DETECT)
    return next(filter(None, (as_string(_READERS[source].project(line)) for _, line in lines)), "")


def _export_format(item: JsonObject) -> str | None:
    return "chatgpt" if "mapping" in item else "claude-ai" if "chat_messages" in item else None


def _identify_session(path: Path, part: str | None, source: str | None) -> tuple[str | None, str]:
    """Return the client that wrote a session, which is `source` if that is given, and the session's id."""
    ids = dict.fromkeys(_READERS, "")
    for _, line in islice(_lines(path, part, lambda _: None), _LINES_TO_DETECT):
        source = source or next((name for name, reader in _READERS.items() if reader.recognises(line)), None)
        ids = {name: ids[name] or as_string(reader.session_id(line)) for name, reader in _READERS.items()}
        if source and ids.get(source):
            break
    return source, ids.get(source or "", "")


def _lines(path: Path, part: str | None, warn: Warn) -> Iterator[tuple[Place, JsonObject]]:
    """Yield the objects of a session, each with its place in the file."""
    with open_text(path, part) as file:
        start = file.read(4096).lstrip()
    with open_text(path, part) as file:
        # Older sessions are one JSON object, either indented or on a single line.
        is_one_object = start.partition("\n")[0].strip() == "{" or (
            path.suffix.lower() == ".json"
            and start.startswith("{")
            and "\n{" not in start
            and '"messages"' in start
        )
        if is_one_object:
            for number, line in enumerate(object_as_lines(JsonStream(file))):  # the header comes first
                yield omissions.place_of(line, number), line
        else:
            yield from json_lines(file, warn)
