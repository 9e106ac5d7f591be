"""The conversations.json of ChatGPT and of Claude.ai. Of a tree of edits and retries, one branch is read."""

from collections.abc import Iterator, Mapping

from threadbook.extras.transcripts.messages import (
    Conversation,
    Message,
    Record,
    Role,
    moment,
    record,
    records,
    said,
    text_of,
    tool_call,
    with_calls,
    word,
)


def chatgpt(item: Record) -> Conversation:
    id = word(item.get("conversation_id") or item.get("id"))
    return Conversation(
        "chatgpt", id, word(item.get("title")), moment(item.get("create_time")), _chatgpt(item)
    )


def claude_ai(item: Record) -> Conversation:
    id, started = word(item.get("uuid")), moment(item.get("created_at"))
    return Conversation("claude-ai", id, word(item.get("name")), started, _claude_ai(item))


def _chatgpt(item: Record) -> Iterator[Message]:
    nodes = {id: record(node) for id, node in record(item.get("mapping")).items()}
    leaf = word(item.get("current_node"))
    if leaf not in nodes:
        leaves = [id for id in reversed(nodes) if not nodes[id].get("children")]
        leaf = max(
            leaves, key=lambda id: moment(record(nodes[id].get("message")).get("create_time")), default=""
        )
    for id in _branch({id: word(node.get("parent")) for id, node in nodes.items()}, leaf):
        message = record(nodes[id].get("message"))
        content, about = record(message.get("content")), record(message.get("metadata"))
        role, time = record(message.get("author")).get("role"), moment(message.get("create_time"))
        if about.get("is_visually_hidden_from_conversation") or role not in ("user", "assistant"):
            continue
        text = text_of(content.get("parts"))
        if role == "assistant" and message.get("recipient") not in (None, "all"):
            yield tool_call(message["recipient"], text or content.get("text"), time, id)
            continue
        if content.get("content_type") == "code" and (code := word(content.get("text"))):
            text = f"```{word(content.get('language'))}\n{code}\n```"
        files = [_attached(it.get("name")) for it in records(about.get("attachments"))]
        yield from said(role, text_of([text, *files]), time, id)


def _claude_ai(item: Record) -> Iterator[Message]:
    listed = records(item.get("chat_messages"))
    by_id = {word(it.get("uuid")): it for it in listed}
    parents = {id: word(it.get("parent_message_uuid")) for id, it in by_id.items()}
    if listed and len(by_id) == len(listed) and any(parents.values()):
        # Messages from before the export had branches follow one another.
        parents = {id: parents[id] or before for before, id in zip(["", *by_id], by_id, strict=False)}
        leaf = word(item.get("current_leaf_message_uuid"))
        if not leaf or leaf not in by_id:
            leaf = max(reversed(by_id), key=lambda id: moment(by_id[id].get("created_at")))
        listed = [by_id[id] for id in _branch(parents, leaf)]
    for message in listed:
        role: Role = "user" if message.get("sender") in ("human", "user") else "assistant"
        content = message.get("content")
        text = text_of(content) or word(message.get("text"))
        files = [
            _attached(it.get("file_name"), word(it.get("extracted_content")))
            for it in (*records(message.get("attachments")), *records(message.get("files")))
        ]
        time, id = moment(message.get("created_at")), word(message.get("uuid"))
        yield from with_calls(role, text_of([text, *files]), content, time, id)


def _attached(name: object, text: str = "") -> str:
    return f"(attached: {word(name) or 'a file'})\n\n{text}".rstrip()


def _branch(parents: Mapping[str, str], leaf: str) -> list[str]:
    path: dict[str, None] = {}
    while leaf in parents and leaf not in path:
        path[leaf] = None
        leaf = parents[leaf]
    return list(reversed(path))
