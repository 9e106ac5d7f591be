"""Reading the conversations.json that ChatGPT and Claude.ai export.

Edits and retries make a conversation a tree. Only its current branch is read, or else its newest.
"""

from collections.abc import Iterator, Mapping

from threadbook.extras.transcripts.messages import (
    Conversation,
    JsonObject,
    Message,
    Role,
    as_object,
    as_objects,
    as_string,
    message_and_tool_calls,
    message_unless_blank,
    text_of,
    tool_call,
    utc_time,
)


def chatgpt(item: JsonObject) -> Conversation:
    """Read one conversation of a ChatGPT export."""
    id = as_string(item.get("conversation_id") or item.get("id"))
    return Conversation(
        "chatgpt",
        id,
        as_string(item.get("title")),
        utc_time(item.get("create_time")),
        _chatgpt_messages(item),
    )


def claude_ai(item: JsonObject) -> Conversation:
    """Read one conversation of a Claude.ai export."""
    id, started = as_string(item.get("uuid")), utc_time(item.get("created_at"))
    return Conversation("claude-ai", id, as_string(item.get("name")), started, _claude_ai_messages(item))


def _chatgpt_messages(item: JsonObject) -> Iterator[Message]:
    nodes = {id: as_object(node) for id, node in as_object(item.get("mapping")).items()}
    leaf = as_string(item.get("current_node"))
    if leaf not in nodes:
        leaves = [id for id in reversed(nodes) if not nodes[id].get("children")]
        leaf = max(
            leaves,
            key=lambda id: utc_time(as_object(nodes[id].get("message")).get("create_time")),
            default="",
        )
    for id in _branch({id: as_string(node.get("parent")) for id, node in nodes.items()}, leaf):
        message = as_object(nodes[id].get("message"))
        content, metadata = as_object(message.get("content")), as_object(message.get("metadata"))
        role, time = as_object(message.get("author")).get("role"), utc_time(message.get("create_time"))
        if metadata.get("is_visually_hidden_from_conversation") or role not in ("user", "assistant"):
            continue
        text = text_of(content.get("parts"))
        if role == "assistant" and message.get("recipient") not in (None, "all"):
            yield tool_call(message["recipient"], text or content.get("text"), time, id)
            continue
        if content.get("content_type") == "code" and (code := as_string(content.get("text"))):
            text = f"```{as_string(content.get('language'))}\n{code}\n```"
        files = [_attachment_text(file.get("name")) for file in as_objects(metadata.get("attachments"))]
        yield from message_unless_blank(role, text_of([text, *files]), time, id)


def _claude_ai_messages(item: JsonObject) -> Iterator[Message]:
    messages = as_objects(item.get("chat_messages"))
    by_id = {as_string(message.get("uuid")): message for message in messages}
    parents = {id: as_string(message.get("parent_message_uuid")) for id, message in by_id.items()}
    if messages and len(by_id) == len(messages) and any(parents.values()):
        # Messages from before the format had branches name no parent, and simply follow one another.
        parents = {id: parents[id] or before for before, id in zip(["", *by_id], by_id, strict=False)}
        leaf = as_string(item.get("current_leaf_message_uuid"))
        if not leaf or leaf not in by_id:
            leaf = max(reversed(by_id), key=lambda id: utc_time(by_id[id].get("created_at")))
        messages = [by_id[id] for id in _branch(parents, leaf)]
    for message in messages:
        role: Role = "user" if message.get("sender") in ("human", "user") else "assistant"
        content = message.get("content")
        text = text_of(content) or as_string(message.get("text"))
        files = [
            _attachment_text(file.get("file_name"), as_string(file.get("extracted_content")))
            for file in (*as_objects(message.get("attachments")), *as_objects(message.get("files")))
        ]
        time, id = utc_time(message.get("created_at")), as_string(message.get("uuid"))
        yield from message_and_tool_calls(role, text_of([text, *files]), content, time, id)


def _attachment_text(name: object, text: str = "") -> str:
    return f"(attached: {as_string(name) or 'a file'})\n\n{text}".rstrip()


def _branch(parents: Mapping[str, str], leaf: str) -> list[str]:
    """Return the ids from the root down to `leaf`, stopping if the parents form a cycle."""
    path: dict[str, None] = {}
    while leaf in parents and leaf not in path:
        path[leaf] = None
        leaf = parents[leaf]
    return list(reversed(path))
