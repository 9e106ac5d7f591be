"""Applying the policies that a user wrote in threadbook.yml."""

from __future__ import annotations

from threadbook.extras.hooks.config_cache import HookConfig, matches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator, Sequence
    from typing import Any

    from threadbook.extras.clients.adapter import ToolCall

    Policy = dict[str, Any]  # the fields of `book.policies.Policy`


def for_text(brief: HookConfig, event: str, action: str, text: str) -> list[Policy]:
    """Those that apply to a start, a prompt or a stop."""
    return [it for it in _listed(brief, event, action) if _finds(it, [text])]


def for_tool(
    brief: HookConfig, action: str, tool: ToolCall, locations: Callable[[], Sequence[str]]
) -> list[Policy]:
    found = []
    for policy in _listed(brief, "tool", action):
        if policy["tools"] and not any(_names(pattern, tool) for pattern in policy["tools"]):
            continue
        if policy["paths"]:
            paths = [path for it in locations() if (path := brief.path_of(it)) is not None]
            if not any(matches(it, form) for it in policy["paths"] for p in paths for form in (p, p + "/")):
                continue
        if _finds(policy, texts_of(tool)):
            found.append(policy)
    return found


def rewritten(policy: Policy, tool: ToolCall) -> dict[str, Any]:
    import re

    return tool.with_text(lambda text: re.sub(policy["pattern"], policy["text"], text, flags=re.MULTILINE))


def texts_of(tool: ToolCall) -> list[str]:
    texts: list[str] = []

    def note(text: str) -> str:
        texts.append(text)
        return text

    tool.with_text(note)
    return texts


def words_of(policies: Sequence[Policy]) -> str:
    return "\n".join(policy["text"].strip() for policy in policies)


def names_of(policies: Sequence[Policy]) -> str:
    return ", ".join(f"policy {policy['name']}" for policy in policies)


def denial(policy: Policy) -> str:
    return f"{policy['text'].strip()} (This is the book's policy `{policy['name']}`.)"


def _listed(brief: HookConfig, event: str, action: str) -> Iterator[Policy]:
    return (it for it in brief.policies if it["event"] == event and it["action"] == action)


def _names(pattern: str, tool: ToolCall) -> bool:
    """`write` is every tool that writes, and `Write` is the one of that name."""
    if pattern in ("shell", "write", "read"):
        return pattern == tool.kind
    if "*" not in pattern:
        return pattern.lower() == tool.name.lower()
    if not tool.name.lower().startswith(pattern.lower().partition("*")[0]):
        return False
    from fnmatch import fnmatchcase

    return fnmatchcase(tool.name.lower(), pattern.lower())


def _finds(policy: Policy, texts: Sequence[str]) -> bool:
    if policy["pattern"] is None:
        return True
    if not (texts := [text for text in texts if policy["needle"] in text]):
        return False
    import re

    return any(re.search(policy["pattern"], text, re.MULTILINE) for text in texts)
