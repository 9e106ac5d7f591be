"""The conversations.json of ChatGPT and of Claude.ai. Of a tree of edits and retries, one branch is read."""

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
    id = as_string(item.get("conversation_id") or item.get("id"))
    return Conversation(
        "chatgpt", id, as_string(item.get("title")), utc_time(item.get("create_time")), _chatgpt(item)
    )


def claude_ai(item: JsonObject) -> Conversation:
    id, started = as_string(item.get("uuid")), utc_time(item.get("created_at"))
    return Conversation("claude-ai", id, as_string(item.get("name")), started, _claude_ai(item))


def _chatgpt(item: JsonObject) -> Iterator[Message]:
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
        content, about = as_object(message.get("content")), as_object(message.get("metadata"))
        role, time = as_object(message.get("author")).get("role"), utc_time(message.get("create_time"))
        if about.get("is_visually_hidden_from_conversation") or role not in ("user", "assistant"):
            continue
        text = text_of(content.get("parts"))
        if role == "assistant" and message.get("recipient") not in (None, "all"):
            yield tool_call(message["recipient"], text or content.get("text"), time, id)
            continue
        if content.get("content_type") == "code" and (code := as_string(content.get("text"))):
            text = f"```{as_string(content.get('language'))}\n{code}\n```"
        files = [_attached(it.get("name")) for it in as_objects(about.get("attachments"))]
        yield from message_unless_blank(role, text_of([text, *files]), time, id)


def _claude_ai(item: JsonObject) -> Iterator[Message]:
    listed = as_objects(item.get("chat_messages"))
    by_id = {as_string(it.get("uuid")): it for it in listed}
    parents = {id: as_string(it.get("parent_message_uuid")) for id, it in by_id.items()}
    if listed and len(by_id) == len(listed) and any(parents.values()):
        # Messages from before the export had branches follow one another.
        parents = {id: parents[id] or before for before, id in zip(["", *by_id], by_id, strict=False)}
        leaf = as_string(item.get("current_leaf_message_uuid"))
        if not leaf or leaf not in by_id:
            leaf = max(reversed(by_id), key=lambda id: utc_time(by_id[id].get("created_at")))
        listed = [by_id[id] for id in _branch(parents, leaf)]
    for message in listed:
        role: Role = "user" if message.get("sender") in ("human", "user") else "assistant"
        content = message.get("content")
        text = text_of(content) or as_string(message.get("text"))
        files = [
            _attached(it.get("file_name"), as_string(it.get("extracted_content")))
            for it in (*as_objects(message.get("attachments")), *as_objects(message.get("files")))
        ]
        time, id = utc_time(message.get("created_at")), as_string(message.get("uuid"))
        yield from message_and_tool_calls(role, text_of([text, *files]), content, time, id)


def _attached(name: object, text: str = "") -> str:
    return f"(attached: {as_string(name) or 'a file'})\n\n{text}".rstrip()


def _branch(parents: Mapping[str, str], leaf: str) -> list[str]:
    path: dict[str, None] = {}
    while leaf in parents and leaf not in path:
        path[leaf] = None
        leaf = parents[leaf]
    return list(reversed(path))
