"""Whether each chosen client has its hooks and its MCP server."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from threadbook.base.errors import ThreadbookError, Unreadable
from threadbook.book.config import Config
from threadbook.commands.scaffold import client_settings
from threadbook.extras.clients.adapter import Adapter
from threadbook.extras.clients.adapters import NAMES, adapter_of
from threadbook.git.scratch import logged_hooks
from threadbook.git.workspace import Place

Said = tuple[Literal["ok", "note", "problem"], str, str]  # with a message and a hint

_WIRE = "Run `threadbook init`."


def examine_clients(place: Place, config: Config, clients: Sequence[str]) -> Iterator[Said]:
    for adapter in (adapter_of(name) for name in NAMES if name in clients):
        if problems := list(_problems(place.folder, adapter)):
            yield from problems
        elif not adapter.hooks_file:
            yield "ok", f"{adapter.title} has the MCP server", ""
        else:
            try:
                yield _in_use(place, config, adapter)
            except ThreadbookError as error:
                yield "problem", error.message, error.hint


def file_for(folder: Path, adapter: Adapter, name: str) -> str:
    other = adapter.other_names.get(name)
    return other if other and (folder / other).exists() else name


def _problems(folder: Path, adapter: Adapter) -> Iterator[Said]:
    needed = client_settings.files_of(adapter.name)
    for name in dict.fromkeys([*needed, *adapter.switch_files]):
        path = file_for(folder, adapter, name)
        if not (folder / path).is_file():
            if name in needed:
                yield "problem", f"{adapter.title} is not wired up: {path} is missing", _WIRE
            continue
        data = (folder / path).read_bytes()
        try:
            found = client_settings.parse(name, data)
        except Unreadable as error:
            yield "problem", error.about(path), f"{error.hint} Then run `threadbook init`."
            continue
        if cause := client_settings.why_ignored(adapter, name, data):
            yield "problem", f"{adapter.title} may not read {path}: {cause}", "Save it as plain UTF-8 JSON."
        if adapter.is_switched_off(found):
            yield "problem", f"{path} switches the hooks of {adapter.title} off", "Take that setting out."
        wired = {event for event, _, _ in client_settings.our_hooks(found)}
        if name == adapter.hooks_file and (lacking := [it for it in adapter.events if it not in wired]):
            yield "problem", f"{path} lacks the book's hooks for {', '.join(lacking)}", _WIRE
        if name in adapter.servers and not client_settings.has_server(found, adapter.servers[name]):
            yield "problem", f"{path} lacks the book's MCP server", _WIRE


def _in_use(place: Place, config: Config, adapter: Adapter) -> Said:
    """Settings cannot show whether the client trusts them. The log does."""
    rows = logged_hooks(place, config, {"client": [adapter.name]}, "", 1)
    if rows and rows[0]["decision"] == "fault":
        message = f"the last hook of {adapter.title} had a fault: {rows[0]['reason']}"
        return "note", message, "`threadbook hook log --decision fault` lists them."
    if not rows and adapter.trust:
        return "note", f"{adapter.title} is wired up, and has run no hook yet", adapter.trust
    ran = f"; one last ran at {rows[0]['time']}" if rows else ""
    return "ok", f"{adapter.title} has the MCP server and the hooks{ran}", ""
