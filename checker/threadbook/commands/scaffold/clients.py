"""Adding Threadbook's entries to each chosen client's settings, and checking that they are there."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal

from threadbook.base.clients import Client, all_clients, clients_named
from threadbook.base.errors import ThreadbookError, Unreadable
from threadbook.book.config import Config
from threadbook.commands.scaffold import client_settings
from threadbook.commands.scaffold.existing_files import Seeding
from threadbook.git.workspace import Place

Said = tuple[Literal["ok", "note", "problem"], str, str]  # with a message and a hint

_WIRE = "Run `threadbook init`."

# Returns the newest row of the hook log for a client, if any. The log belongs to the optional parts.
LastHook = Callable[[Place, Config, str], dict[str, str] | None]


def examine_clients(
    place: Place, config: Config, clients: Sequence[str], last_hook: LastHook | None
) -> Iterator[Said]:
    for client in clients_named(clients):
        if problems := list(_problems(place.folder, client)):
            yield from problems
        elif last_hook is None:
            message = f"{client.title} is set up, but this Threadbook has no hooks and no MCP server"
            yield "note", message, "It was installed without its optional parts. Install it again."
        elif not client.hooks_file:
            yield "ok", f"{client.title} has the MCP server", ""
        else:
            try:
                yield _in_use(client, last_hook(place, config, client.name))
            except ThreadbookError as error:
                yield "problem", error.message, error.hint


def file_for(folder: Path, client: Client, name: str) -> str:
    other = client.alternative_files.get(name)
    return other if other and (folder / other).exists() else name


def _problems(folder: Path, client: Client) -> Iterator[Said]:
    needed = client.settings_files
    for name in dict.fromkeys([*needed, *client.override_files]):
        path = file_for(folder, client, name)
        if not (folder / path).is_file():
            if name in needed:
                yield "problem", f"{client.title} is not wired up: {path} is missing", _WIRE
            continue
        data = (folder / path).read_bytes()
        try:
            found = client_settings.parse(name, data)
        except Unreadable as error:
            yield "problem", error.about(path), f"{error.hint} Then run `threadbook init`."
            continue
        if cause := client_settings.why_ignored(client, name, data):
            yield "problem", f"{client.title} may not read {path}: {cause}", "Save it as plain UTF-8 JSON."
        if client.hooks_are_disabled(found):
            yield "problem", f"{path} switches the hooks of {client.title} off", "Take that setting out."
        wired = {event for event, _, _ in client_settings.our_hooks(found)}
        if name == client.hooks_file and (lacking := [it for it in client.events if it not in wired]):
            yield "problem", f"{path} lacks the book's hooks for {', '.join(lacking)}", _WIRE
        if name in client.server_keys and not client_settings.has_server(found, client.server_keys[name]):
            yield "problem", f"{path} lacks the book's MCP server", _WIRE


def _in_use(client: Client, row: dict[str, str] | None) -> Said:
    """Settings cannot show whether the client trusts them. The log does."""
    if row and row["decision"] == "fault":
        message = f"the last hook of {client.title} had a fault: {row['reason']}"
        return "note", message, "`threadbook hook log --decision fault` lists them."
    if not row and client.trust_hint:
        return "note", f"{client.title} is wired up, and has run no hook yet", client.trust_hint
    ran = f"; one last ran at {row['time']}" if row else ""
    return "ok", f"{client.title} has the MCP server and the hooks{ran}", ""


def names_for(clients: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(name for it in clients_named(clients) for name in it.settings_files))


CLIENT_FILES = names_for(all_clients())


def describe(seeding: Seeding) -> None:
    """Hooks and servers run programs, so a new book says that it has them."""
    clients = seeding.rendering.answers.get("clients") or ()
    said = []
    for client in clients_named(clients):
        parts = ["hooks"] if client.hooks_file in seeding.made else []
        parts += ["an MCP server"] if any(name in seeding.made for name in client.server_keys) else []
        files = ", ".join(name for name in client.settings_files if name in seeding.made)
        said += [f"Wired up {' and '.join(parts)} for {client.title} ({files})."] if parts else []
    way_out = "`--clients none` leaves those out, and `threadbook update --clients none` takes them out."
    seeding.notes += [*said, way_out] if said else []


def wire(seeding: Seeding, name: str) -> None:
    """A file that cannot be joined stays as it is, and a note says what to do."""
    made = seeding.rendering.files[name]
    try:
        real, old = _located(seeding, name)
        new = made if old is None else client_settings.merged(name, old, made)
    except Unreadable as error:
        seeding.notes.append(f"{_refusal(seeding, name, error)} Then run `threadbook init`.")
        return
    seeding.made[name] = made
    if old not in (None, made):
        seeding.private.add(real)
    if new != old:
        seeding.files[real] = new
    if new != old and old is not None:
        seeding.notes.append(f"Added the book's entries to {real}.")
        for client in client_settings.readers_of(name):
            if cause := client_settings.why_ignored(client, name, new):
                seeding.notes.append(f"{client.title} may not read {real}: {cause}.")
    if new != old:
        seeding.notes += [
            it.trust_hint
            for it in client_settings.readers_of(name)
            if it.trust_hint and it.hooks_file == name
        ]


def unwire(seeding: Seeding, name: str) -> None:
    try:
        real, old = _located(seeding, name)
        new = None if old is None else client_settings.stripped(name, old)
    except Unreadable as error:
        seeding.notes.append(f"{_refusal(seeding, name, error)} It may still call .threadbook/run.")
        return
    if new is None and old is not None and real == seeding.place.root + name:
        seeding.removed.add(real)
    elif new != old:  # an empty file, where a symlink leads to it
        seeding.files[real] = (b"" if name.endswith(".toml") else b"{}\n") if new is None else new


def _located(seeding: Seeding, name: str) -> tuple[str, bytes | None]:
    """The path that the client's file leads to, and its bytes if it is there."""
    try:
        path = seeding.spelt(file_for(seeding.place.folder, client_settings.readers_of(name)[0], name))
    except ThreadbookError:
        raise Unreadable("a file has the name of its folder", "Rename that file.") from None
    if (real := seeding.target(path)) is None:
        raise Unreadable("it is a symlink out of the repository", "Replace the link with a copy.")
    if (file := seeding.place.disk(real)).is_dir():
        raise Unreadable("it is a folder", "Rename it.")
    return real, seeding.files.get(real) or (file.read_bytes() if file.exists() else None)


def _refusal(seeding: Seeding, name: str, error: Unreadable) -> str:
    path = seeding.place.root + file_for(seeding.place.folder, client_settings.readers_of(name)[0], name)
    line = f" (line {error.line})" if error.line else ""
    return f"Your {path} is unchanged, because {error.message}{line}. {error.hint}"
