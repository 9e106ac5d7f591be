"""Editing JSON that may have comments and trailing commas, so that every other byte stays as it is."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from threadbook.base.errors import Unreadable

# The keys and indexes that lead to a value, such as `["hooks", "Stop", 0]`.
KeyPath = Sequence[str | int]

_SPACE_AND_COMMENTS = re.compile(r"(?:\s|//[^\r\n]*|/\*.*?\*/)*+", re.DOTALL)
_DECODER = json.JSONDecoder()
_MAX_DEPTH = 100


@dataclass
class _JsonNode:
    """A value and its offsets in the text."""

    value: Any
    start: int  # of its key, if it has one
    end: int = 0
    comma: int | None = None  # the comma after it, if there is one
    members: dict[str | int, "_JsonNode"] = field(default_factory=dict)


def loads(text: str) -> Any:
    """Parse a document, or raise `Unreadable`."""
    return _parse_document(text).value


def with_member(text: str, path: KeyPath, key: str | None, value: Any) -> str:
    """Append `value` to the object at `path` or, if `key` is None, to the array there.

    The new member copies the file's indentation, line ends and use of trailing commas.
    """
    parent = _node_at(text, path)
    last = next(reversed(parent.members.values()), None)
    bracket = parent.end - 1
    insert_at = len(text[:bracket].rstrip())  # after any comment that follows the last member

    newline = "\r\n" if "\r\n" in text else "\n"
    indent_unit = match[1] if (match := re.search(r'(?m)^([ \t]+)"', text)) else "  "
    outer_indent = _indent_at(text, bracket)
    is_multiline = last and "\n" in text[parent.start : last.start]
    indent = _indent_at(text, last.start) if last and is_multiline else outer_indent + indent_unit

    member = ("" if key is None else json.dumps(key) + ": ") + json.dumps(value, indent=indent_unit)
    member = "".join(newline + indent + line for line in member.split("\n"))
    before = text[:insert_at]
    if last and last.comma is None:
        before = f"{text[: last.end]},{text[last.end : insert_at]}"
    elif last:
        member += ","
    if "\n" not in text[insert_at:bracket]:
        member += newline + outer_indent
    return before + member + text[insert_at:]


def without_member(text: str, path: KeyPath) -> str:
    """Remove the member at `path`, with the space before it and one comma."""
    parent = _node_at(text, path[:-1])
    member, members = parent.members[path[-1]], list(parent.members.values())
    start = len(text[: member.start].rstrip())
    follows_comment = "//" in text[text.rfind("\n", 0, start) + 1 : start]
    if follows_comment and not re.match(r",?[\r\n]", text[member.end :]):
        start = member.start  # keep the line end, or the rest of this line would join the comment
    cuts = [(start, member.end)]
    comma = member.comma if member.comma is not None or len(members) == 1 else members[-2].comma
    if comma is not None:
        cuts.append((comma, comma + 1))
    for begin, end in sorted(cuts, reverse=True):
        text = text[:begin] + text[end:]
    return text


def _indent_at(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _node_at(text: str, path: KeyPath) -> _JsonNode:
    node = _parse_document(text)
    for key in path:
        node = node.members[key]
    return node


def _parse_document(text: str) -> _JsonNode:
    node = _parse_value(text, _skip_space(text, 0), 0)
    if (end := _skip_space(text, node.end)) < len(text):
        raise _syntax_error(text, end, "there is more text after the end")
    return node


def _parse_value(text: str, position: int, depth: int) -> _JsonNode:
    bracket = {"{": "}", "[": "]"}.get(text[position : position + 1])
    if bracket is None:
        try:
            value, end = _DECODER.raw_decode(text, position)
        except ValueError:
            raise _syntax_error(text, position, "a value was expected") from None
        return _JsonNode(value, position, end)
    if depth > _MAX_DEPTH:
        raise _syntax_error(text, position, f"it is nested more than {_MAX_DEPTH} deep")
    node = _JsonNode(None, position)
    position = _skip_space(text, position + 1)
    while not text.startswith(bracket, position):
        start, key = position, len(node.members)
        if bracket == "}":
            name = _parse_value(text, position, depth + 1) if text.startswith('"', position) else None
            if not (name and text.startswith(":", position := _skip_space(text, name.end))):
                raise _syntax_error(text, position, "a name in double quotes and a colon were expected")
            if (key := name.value) in node.members:
                raise _syntax_error(text, start, f"it has `{key}` twice")
            position = _skip_space(text, position + 1)
        member = node.members[key] = _parse_value(text, position, depth + 1)
        member.start, position = start, _skip_space(text, member.end)
        if text.startswith(",", position):
            member.comma, position = position, _skip_space(text, position + 1)
        elif not text.startswith(bracket, position):
            raise _syntax_error(text, position, f"a comma or `{bracket}` was expected")
    values = {key: member.value for key, member in node.members.items()}
    node.value = values if bracket == "}" else list(values.values())
    node.end = position + 1
    return node


def _skip_space(text: str, position: int) -> int:
    match = _SPACE_AND_COMMENTS.match(text, position)
    return match.end() if match else position


def _syntax_error(text: str, position: int, problem: str) -> Unreadable:
    line = text.count("\n", 0, position) + 1
    return Unreadable(f"it is not valid JSON: {problem}", "Correct that line.", line)
