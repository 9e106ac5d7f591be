"""Matching and applying the policies that a user wrote in threadbook.yml."""

from __future__ import annotations

import re

from threadbook.extras.clients.tool_calls import ToolCall
from threadbook.extras.hooks.config_cache import HookConfig, matches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence
    from typing import Any

    Policy = dict[str, Any]  # the fields of `book.config.Policy`


def for_text(config: HookConfig, event: str, action: str, text: str) -> list[Policy]:
    """Return the policies with this action that match a start, a prompt or a stop."""
    return [policy for policy in _with_action(config, event, action) if _matches_text(policy, [text])]


def for_tool(
    config: HookConfig, action: str, tool: ToolCall, locations: Callable[[], Sequence[str]]
) -> list[Policy]:
    """Return the policies with this action that match a tool call.

    `locations` returns the files that the call names. It touches the disk, so it is called only for a
    policy that has `paths`.
    """
    matching = []
    for policy in _with_action(config, "tool", action):
        if policy["tools"] and not any(_matches_tool(pattern, tool) for pattern in policy["tools"]):
            continue
        if policy["paths"]:
            paths = [path for location in locations() if (path := config.path_of(location)) is not None]
            candidates = [*paths, *(path + "/" for path in paths)]  # each may be a file or a folder
            if not any(matches(pattern, path) for pattern in policy["paths"] for path in candidates):
                continue
        if _matches_text(policy, tool_texts(_as_seen_by(policy, tool))):
            matching.append(policy)
    return matching


def rewritten(policy: Policy, tool: ToolCall) -> dict[str, Any]:
    """Return the tool's input with a `rewrite` policy applied."""
    return _as_seen_by(policy, tool).with_text(
        lambda text: re.sub(policy["pattern"], policy["text"], text, flags=re.MULTILINE)
    )


def _as_seen_by(policy: Policy, tool: ToolCall) -> ToolCall:
    """Return the call with every field open to the pattern, if the policy names this MCP tool."""
    names = [pattern for pattern in policy["tools"] if pattern.lower().startswith("mcp")]
    return ToolCall(tool.name, tool.input) if any(_matches_tool(name, tool) for name in names) else tool


def tool_texts(tool: ToolCall) -> list[str]:
    """Return the parts of a tool's input that a policy's pattern is matched against."""
    texts: list[str] = []

    def collect(text: str) -> str:
        texts.append(text)
        return text

    tool.with_text(collect)
    return texts


def text_of(policies: Sequence[Policy]) -> str:
    """Return the text that these policies add to the model's context."""
    return "\n".join(policy["text"].strip() for policy in policies)


def names_of(policies: Sequence[Policy]) -> str:
    """Name these policies for the log."""
    return ", ".join(f"policy {policy['name']}" for policy in policies)


def denial(policy: Policy) -> str:
    """Return what the model is told when a policy denies something."""
    return f"{policy['text'].strip()} (This is the book's policy `{policy['name']}`.)"


def _with_action(config: HookConfig, event: str, action: str) -> Iterator[Policy]:
    return (policy for policy in config.policies if policy["event"] == event and policy["action"] == action)


def _matches_tool(pattern: str, tool: ToolCall) -> bool:
    """Match an item of a policy's `tools`: `write` is every tool that writes, and `Write` is one tool."""
    if pattern in ("shell", "write", "read"):
        return pattern == tool.kind
    if "*" not in pattern:
        return pattern.lower() == tool.name.lower()
    from fnmatch import fnmatchcase  # few books need it, and every hook imports this module

    # The part before the first star is plain text, even if it has a `?` or a `[`.
    name, pattern = tool.name.lower(), pattern.lower()
    return name.startswith(pattern.partition("*")[0]) and fnmatchcase(name, pattern)


def _matches_text(policy: Policy, texts: Sequence[str]) -> bool:
    if policy["pattern"] is None:
        return True
    # `needle` is plain text that every match contains. Testing it first usually saves compiling the pattern.
    texts = [text for text in texts if policy["needle"] in text]
    return any(re.search(policy["pattern"], text, re.MULTILINE) for text in texts)
