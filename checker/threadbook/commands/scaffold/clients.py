"""Joining the template's entries to a user's own client settings, and taking them out again."""

from collections.abc import Iterable

from threadbook.base.errors import ThreadbookError, Unreadable
from threadbook.commands.scaffold import client_settings
from threadbook.commands.scaffold.existing_files import Seeding
from threadbook.commands.scaffold.hookup import file_for
from threadbook.extras.clients.adapters import NAMES, adapter_of


def names_for(clients: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(name for it in NAMES if it in clients for name in client_settings.files_of(it)))


CLIENT_FILES = names_for(NAMES)
BOOTSTRAP_OF = {"claude": "CLAUDE.md", "gemini": "GEMINI.md"}


def describe(seeding: Seeding) -> None:
    """Hooks and servers run programs, so a new book says that it has them."""
    clients = seeding.rendering.answers.get("clients") or ()
    said = []
    for adapter in (adapter_of(name) for name in NAMES if name in clients):
        parts = ["hooks"] if adapter.hooks_file in seeding.made else []
        parts += ["an MCP server"] if any(name in seeding.made for name in adapter.servers) else []
        files = ", ".join(name for name in client_settings.files_of(adapter.name) if name in seeding.made)
        said += [f"Wired up {' and '.join(parts)} for {adapter.title} ({files})."] if parts else []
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
        for adapter in client_settings.readers_of(name):
            if cause := client_settings.why_ignored(adapter, name, new):
                seeding.notes.append(f"{adapter.title} may not read {real}: {cause}.")
    if new != old:
        seeding.notes += [
            it.trust for it in client_settings.readers_of(name) if it.trust and it.hooks_file == name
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
