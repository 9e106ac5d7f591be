"""Finding the messages of a conversation that its transcript leaves out, each with its place and reason."""

from collections.abc import Callable, Iterable, Iterator

from threadbook.extras.transcripts.messages import (
    JsonObject,
    Message,
    Omission,
    Place,
    as_object,
    as_objects,
    as_string,
)

OTHER_BRANCH = "replaced by an edit, a retry or a rewind"
REASONING = "the model's reasoning"
TOOL_OUTPUT = "the output of a tool"
FROM_CLIENT = "written by the client, or a copy of another message"
NO_TEXT = "it has no text in a known form"

_REWOUND = "rewound, or written by the client"
_SPEAKERS = ("user", "assistant", "gemini", "system", "developer", "message", "user_message", "agent_message")
_REASONING_TYPES = ("thinking", "redacted_thinking", "reasoning", "thoughts", "reasoning_recap")


def reason_for_content(content: object) -> str:
    """Return why a message with this content, or these blocks of content, gave no text."""
    blocks = as_objects(content if isinstance(content, list) else [content])
    types = {as_string(block.get("type") or block.get("content_type")) for block in blocks}
    if "tool_result" in types or any("functionResponse" in block for block in blocks):
        return TOOL_OUTPUT
    if types.intersection(_REASONING_TYPES):
        return REASONING
    has_text = as_string(content) or any(as_string(block.get("text")) for block in blocks)
    return FROM_CLIENT if has_text else NO_TEXT


def _reason_for_line(line: JsonObject) -> str:
    """Return why a line of a session gave no message, or "" if it holds none, as a line of settings does."""
    body = as_object(line.get("payload", line))
    kind = as_string(body.get("type")).removeprefix("session.")
    if "." in as_string(line.get("type")):  # an event of Copilot, such as `user.message`
        body = as_object(line.get("data"))
    content = as_object(body.get("message")).get("content") or body.get("content") or body.get("message")
    if kind.endswith(("_output", ".execution_complete")) or body.get("role") == "tool":
        return TOOL_OUTPUT
    if "reasoning" in kind:
        return REASONING
    if line.get("isSidechain") or (line.get("agentId") and kind.endswith(".message")):
        return "a subagent's message"
    if kind in ("info", "error", "warning", "system") or line.get("isMeta") or line.get("isCompactSummary"):
        return FROM_CLIENT
    if kind.removesuffix(".message") in _SPEAKERS or body.get("role"):
        return reason_for_content(content)
    return NO_TEXT if content and kind != "queue-operation" else ""


def place_of(message: JsonObject, number: int) -> Place:
    """Return the place of a message in a list: its id or, if it has none, its number, as in `#3`."""
    return _id_of(message) or f"#{number}"


def _id_of(message: JsonObject) -> str:
    return as_string(message.get("uuid") or message.get("id"))


def noting_omissions(
    read: Callable[[Iterable[JsonObject]], Iterator[Message]],
    lines: Iterable[tuple[Place, JsonObject]],
    left_out: list[Omission],
) -> Iterator[Message]:
    """Yield the messages that `read` finds in a session's lines, and add the others to `left_out`.

    A line with an id is accounted for by a message with that id, whenever it comes. A line without one is
    accounted for by a message that comes before the next line is read.
    """
    waiting: dict[str, Omission] = {}  # by the id of each item that has no message yet
    unnamed: list[Omission] = []  # the items of the current line that have no id

    def watched() -> Iterator[JsonObject]:
        for place, line in lines:
            left_out.extend(unnamed)
            unnamed.clear()
            history = as_objects(as_object(line.get("$set")).get("messages") or line.get("messages"))
            for item in history or [line]:
                reason, id = _reason_for_line(item), _id_of(item)
                # Only Gemini CLI gives its turns an `id` and these types, and drops those that are rewound.
                if reason == FROM_CLIENT and "id" in item and item.get("type") in ("user", "gemini"):
                    reason = _REWOUND
                if reason and id:
                    waiting[id] = Omission(reason, id if history else place)
                elif reason:
                    unnamed.append(Omission(reason, place))
            yield line

    for message in read(watched()):
        if waiting.pop(message.id, None) is None:
            unnamed.clear()
        yield message
    left_out += [*waiting.values(), *unnamed]
