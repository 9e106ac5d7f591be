"""The policies that users add to the hooks."""

import re
import warnings
from typing import NamedTuple

from threadbook.book.config_files import ConfigError, Settings
from threadbook.book.kinds import names

ACTIONS = ("deny", "rewrite", "inject")

_ALLOWED = {"start": ("inject",), "prompt": ("deny", "inject"), "tool": ACTIONS, "stop": ("deny",)}
_ESCAPE_OR_SET = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]", re.DOTALL)


class Policy(NamedTuple):
    name: str
    event: str
    tools: tuple[str, ...]
    paths: tuple[str, ...]
    pattern: str | None
    needle: str  # plain text that every match holds, so that most calls need no regular expression
    action: str
    text: str


def policies_of(path: str, settings: Settings) -> list[Policy]:
    """In the order in which the config at `path` lists them. Raises `ConfigError`."""
    listed = settings.get("policies") or {}
    return [_policy(path, name, own) for name, own in listed.items() if own is not None]


def _policy(path: str, name: str, own: Settings) -> Policy:
    def fault(message: str, hint: str) -> ConfigError:
        return ConfigError(path, None, f"the policy `{name}` {message}", hint)

    actions = [action for action in ACTIONS if own.get(action) is not None]
    event, pattern = own.get("event") or "tool", own.get("pattern")
    if len(actions) != 1:
        raise fault(f"has {' and '.join(actions) or 'no action'}", "Give it one of deny, rewrite and inject.")
    action, text = actions[0], own[actions[0]]
    if action not in _ALLOWED[event]:
        raise fault(f"cannot {action} at the event {event}", f"There it can {' or '.join(_ALLOWED[event])}.")
    if event != "tool" and (own.get("tool") or own.get("path")):
        raise fault(f"names a tool or a path, and the event {event} has none", "Take that line out.")
    if action == "rewrite" and pattern is None:
        raise fault("has no `pattern` to rewrite", "Add the regular expression whose matches it replaces.")
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(pattern or "").sub(text if action == "rewrite" else "", "")
    except (re.error, IndexError, OverflowError, RecursionError) as error:
        hint = "Write it in Python's syntax, between single quotes."
        raise fault(f"has a faulty regular expression: {error}", hint) from None
    tools, paths = names(own.get("tool")), names(own.get("path"))
    return Policy(name, event, tools, paths, pattern, _needle(pattern or ""), action, text)


def _needle(pattern: str) -> str:
    """The longest run of plain letters outside all groups, or nothing where that is not sure to match."""
    bare = _ESCAPE_OR_SET.sub(".", pattern)
    if re.search(r"\\[xuUN0-9]", pattern) or re.search(r"\(\?[a-zA-Z#-]", bare):
        return ""
    while (flatter := re.sub(r"\([^()]*\)", ".", bare)) != bare:
        bare = flatter
    if "|" in bare:
        return ""
    bare = re.sub(r"(?s).?(?:[*?]|\{[^}]*\}?)", ".", bare)
    return max(re.findall(r"[\w /=:,@-]+", bare), key=len, default="")
