"""Threadbook's entries in a client's settings: finding them, adding them, and taking them out.

The template has the entries themselves. Ours are the hooks and the server that call `.threadbook/run`.
"""

import json
import re
import tomllib
from collections.abc import Callable, Iterator
from typing import Any

from threadbook.base.clients import Client, all_clients
from threadbook.base.errors import Unreadable
from threadbook.base.text import decode, encoding_of
from threadbook.commands.scaffold import jsonc

SERVER = "threadbook"
MAX_BYTES = 1 << 20

_OURS = re.compile(r"\.threadbook[/\\]run(\.cmd)?[\"']? hook ")
_TABLE = re.compile(rf"(?m)(?:^\r?\n)?^\[mcp_servers\.{SERVER}(?:\.\w+)?\]\r?\n(?:[\w-]+ *=.*\n?)*")


def readers_of(name: str) -> list[Client]:
    return [client for client in all_clients().values() if name in client.settings_files]


def parse(name: str, data: bytes) -> dict[str, Any]:
    """Raises `Unreadable`."""
    return _value(name, _text(data))


def why_ignored(client: Client, name: str, data: bytes) -> str | None:
    """Why the client would not read a file that `parse` does."""
    if encoding_of(data)[1] != "utf-8":
        return "it is not in UTF-8"
    if not (client.allows_comments or name.endswith(".toml")):
        try:
            json.loads(_text(data).strip() or "{}")
        except ValueError:
            return "it has comments or a last comma"
    return None


def our_hooks(settings: dict[str, Any]) -> Iterator[tuple[str, int, int]]:
    """Each one's event, its group's place there, and its own place in that group."""
    for event, groups in _within(settings, "hooks", dict).items():
        for number, group in enumerate(groups if isinstance(groups, list) else ()):
            for place, handler in enumerate(_within(group, "hooks", list)):
                if _OURS.search(_within(handler, "command", str)):
                    yield event, number, place


def has_server(settings: dict[str, Any], key: str) -> bool:
    return SERVER in _within(settings, key, dict)


def hooks_in_force(client: Client, read: Callable[[str], bytes | None]) -> set[str]:
    """Our hooks that the client would run, each spelt out with all that decides when and how."""
    found = {}
    for name in (client.hooks_file, *client.override_files):
        try:
            data = read(name) or b""
            found[name] = {} if why_ignored(client, name, data) else parse(name, data)
        except Unreadable:
            found[name] = {}
    if any(map(client.hooks_are_disabled, found.values())):
        return set()
    settings = found[client.hooks_file]
    groups = (
        (event, settings["hooks"][event][number], place) for event, number, place in our_hooks(settings)
    )
    return {
        json.dumps([event, it.get("matcher"), it["hooks"][at]], sort_keys=True) for event, it, at in groups
    }


def merged(name: str, old: bytes, made: bytes) -> bytes:
    """`old` with those entries of the template's file that it lacks. Raises `Unreadable`."""
    text, wanted = _text(old), parse(name, made)
    if name.endswith(".toml"):
        return _encoded(_with_table(text, made.decode()), old)
    text = text if text.strip() else "{}\n"
    wired = {event for event, _, _ in our_hooks(_value(name, text))}
    for event, number, _ in our_hooks(wanted):
        if event not in wired:
            text = _with_holder(_with_holder(text, [], "hooks", {}), ["hooks"], event, [])
            text = jsonc.with_member(text, ["hooks", event], None, wanted["hooks"][event][number])
    for key in wanted:
        if has_server(wanted, key) and not has_server(_value(name, text), key):
            text = jsonc.with_member(_with_holder(text, [], key, {}), [key], SERVER, wanted[key][SERVER])
    return _encoded(text, old)


def stripped(name: str, old: bytes) -> bytes | None:
    """`old` without our entries, or None if nothing else is in it. Raises `Unreadable`."""
    text = _text(old)
    settings = _value(name, text)
    keys = [key for key in settings if ".threadbook" in str(_within(settings, key, dict).get(SERVER))]
    if name.endswith(".toml"):
        text = _TABLE.sub("", text) if keys else text
        if keys and not _lacks_only_server(text, settings):
            raise Unreadable(f"the table of `{SERVER}` has a form of your own", "Take it out by hand.")
    else:
        hooks = [("hooks", event, number, "hooks", place) for event, number, place in our_hooks(settings)]
        for trail in (*reversed(hooks), *((key, SERVER) for key in keys)):
            text = _pruned(text, list(trail))
    return None if text != _text(old) and "".join(text.split()) in ("", "{}") else _encoded(text, old)


def _lacks_only_server(text: str, settings: dict[str, Any]) -> bool:
    others = {name: it for name, it in settings["mcp_servers"].items() if name != SERVER}
    try:
        return {"mcp_servers": {}} | tomllib.loads(text) == settings | {"mcp_servers": others}
    except tomllib.TOMLDecodeError:
        return False


def _pruned(text: str, trail: list[Any]) -> str:
    """Without the member at `trail`, and without what held nothing else."""
    while len(trail) > 1:
        holder = jsonc.loads(text)
        for step in trail[:-1]:
            holder = holder[step]
        if len(holder) > 1 and not (len(trail) == 4 and trail[-1] == "hooks"):  # a group is its hooks
            break
        trail.pop()
    return jsonc.without_member(text, trail)


def _with_holder(text: str, trail: list[str], key: str, empty: Any) -> str:
    holder = jsonc.loads(text)
    for step in trail:
        holder = holder[step]
    if key not in holder:
        return jsonc.with_member(text, trail, key, empty)
    if not isinstance(holder[key], type(empty)):
        shape = "an object" if empty == {} else "a list"
        raise Unreadable(f"`{'.'.join([*trail, key])}` in it is not {shape}", "Correct that, or take it out.")
    return text


def _with_table(text: str, table: str) -> str:
    if has_server(_value(".toml", text), "mcp_servers"):
        return text
    gap = "" if not text else "\n" if text.endswith("\n") else "\n\n"
    text += (gap + table).replace("\n", "\r\n" if "\r\n" in text else "\n")
    try:
        tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        hint = "Write each server as a table of its own: `[mcp_servers.NAME]`."
        raise Unreadable("`mcp_servers` in it has a form that cannot be added to", hint) from None
    return text


def _value(name: str, text: str) -> dict[str, Any]:
    if name.endswith(".toml"):
        try:
            return tomllib.loads(text)
        except (ValueError, RecursionError) as error:
            raise Unreadable(f"it is not valid TOML: {error}", "Correct that line.") from None
    value = jsonc.loads(text) if text.strip() else {}
    if not isinstance(value, dict):
        raise Unreadable("it is not a JSON object", "Begin it with `{`.")
    return value


def _within(holder: Any, key: str, sort: type[Any]) -> Any:
    value = holder.get(key) if isinstance(holder, dict) else None
    return value if isinstance(value, sort) else sort()


def _text(data: bytes) -> str:
    """With its own line ends."""
    if len(data) > MAX_BYTES:
        raise Unreadable(f"it is larger than {MAX_BYTES:,} bytes", "Make it smaller.")
    decode(data)
    mark, encoding = encoding_of(data)
    return data[len(mark) :].decode(encoding)


def _encoded(text: str, model: bytes) -> bytes:
    mark, encoding = encoding_of(model)
    return mark + text.encode(encoding)
