"""Editing JSON that may have comments, so that every other byte of it stays as it is."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from threadbook.base.errors import Unreadable

Trail = Sequence[str | int]

_GAP = re.compile(r"(?:\s|//[^\r\n]*|/\*.*?\*/)*+", re.DOTALL)
_DECODER = json.JSONDecoder()
_MOST_NESTED = 100


@dataclass
class _Node:
    value: Any
    start: int  # of its key, if it has one
    end: int = 0
    comma: int | None = None  # where the one after it is
    members: dict[str | int, "_Node"] = field(default_factory=dict)


def loads(text: str) -> Any:
    """Raises `Unreadable`."""
    return _document(text).value


def with_member(text: str, trail: Trail, key: str | None, value: Any) -> str:
    """With `value` last in the object at `trail` or, with no key, in the array there."""
    holder = _at(text, trail)
    newline = "\r\n" if "\r\n" in text else "\n"
    step = (re.search(r'(?m)^([ \t]+)"', text) or ("", "  "))[1]
    last = next(reversed(holder.members.values()), None)
    closer = holder.end - 1
    end = len(text[:closer].rstrip())  # past any comment
    outer = _indent(text, closer)
    inner = _indent(text, last.start) if last and "\n" in text[holder.start : last.start] else outer + step
    new = ("" if key is None else json.dumps(key) + ": ") + json.dumps(value, indent=step)
    new = "".join(newline + inner + line for line in new.split("\n"))
    new += "," if last and last.comma is not None else ""
    new += "" if "\n" in text[end:closer] else newline + outer
    lead = text[:end] if not last or last.comma is not None else f"{text[: last.end]},{text[last.end : end]}"
    return lead + new + text[end:]


def without_member(text: str, trail: Trail) -> str:
    holder = _at(text, trail[:-1])
    member, members = holder.members[trail[-1]], list(holder.members.values())
    start = len(text[: member.start].rstrip())
    if "//" in text[text.rfind("\n", 0, start) + 1 : start] and not re.match(r",?[\r\n]", text[member.end :]):
        start = member.start  # what follows would become a part of that comment
    cuts = [(start, member.end)]
    comma = member.comma if member.comma is not None or len(members) == 1 else members[-2].comma
    cuts += [] if comma is None else [(comma, comma + 1)]
    for begin, end in sorted(cuts, reverse=True):
        text = text[:begin] + text[end:]
    return text


def _indent(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _at(text: str, trail: Trail) -> _Node:
    node = _document(text)
    for step in trail:
        node = node.members[step]
    return node


def _document(text: str) -> _Node:
    node = _node(text, _skip(text, 0), 0)
    if (end := _skip(text, node.end)) < len(text):
        raise _fault(text, end, "there is more text after the end")
    return node


def _node(text: str, at: int, depth: int) -> _Node:
    closer = {"{": "}", "[": "]"}.get(text[at : at + 1])
    if closer is None:
        try:
            value, end = _DECODER.raw_decode(text, at)
        except ValueError:
            raise _fault(text, at, "a value was expected") from None
        return _Node(value, at, end)
    if depth > _MOST_NESTED:
        raise _fault(text, at, f"it is nested more than {_MOST_NESTED} deep")
    node = _Node(None, at)
    at = _skip(text, at + 1)
    while not text.startswith(closer, at):
        start, key = at, len(node.members)
        if closer == "}":
            name = _node(text, at, depth + 1) if text.startswith('"', at) else None
            if not (name and text.startswith(":", at := _skip(text, name.end))):
                raise _fault(text, at, "a name in double quotes and a colon were expected")
            if (key := name.value) in node.members:
                raise _fault(text, start, f"it has `{key}` twice")
            at = _skip(text, at + 1)
        member = node.members[key] = _node(text, at, depth + 1)
        member.start, at = start, _skip(text, member.end)
        if text.startswith(",", at):
            member.comma, at = at, _skip(text, at + 1)
        elif not text.startswith(closer, at):
            raise _fault(text, at, f"a comma or `{closer}` was expected")
    values = {key: member.value for key, member in node.members.items()}
    node.value, node.end = values if closer == "}" else list(values.values()), at + 1
    return node


def _skip(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    return gap.end() if gap else at


def _fault(text: str, at: int, what: str) -> Unreadable:
    return Unreadable(f"it is not valid JSON: {what}", "Correct that line.", text.count("\n", 0, at) + 1)
