"""What a book's launcher pins: the checker's source, and a commit in it."""

import re
import shlex

from threadbook.base.package_data import data_root
from threadbook.base.text import canonical
from threadbook.commands.scaffold.manifest import PRINTS_NAME, Prints
from threadbook.commands.scaffold.origin import Origin, copier_address, local_path
from threadbook.git.template_repo import Source
from threadbook.git.workspace import Place

LAUNCHER = ".threadbook/run"


def pinned(place: Place, key: str) -> str:
    text = canonical(_read(place, LAUNCHER)).decode("utf-8", "replace")
    match = re.search(rf"^{key}=(.*)$", text, re.MULTILINE)
    try:
        return next(iter(shlex.split(match[1] if match else "")), "")
    except ValueError:
        return ""


def whole_source(place: Place, recorded: str) -> str:
    """Copier stores a relative path as it was typed. The launcher has where it led, if that is in reach."""
    typed, source = local_path(recorded), pinned(place, "source")
    if not (recorded and source and typed) or typed.is_absolute():
        return recorded
    if (folder := local_path(source)) is None:
        return copier_address(source)
    return folder.as_posix() if folder.is_absolute() and Source.at(folder) else recorded


def is_pin_newer(place: Place, running: Origin) -> bool | None:
    """None where this machine cannot tell."""
    commit, own = pinned(place, "commit"), running.commit
    for folder in (data_root(), local_path(pinned(place, "source"))):
        if own and folder and folder.is_absolute() and (source := Source.at(folder)):
            if source.is_before(own, commit):
                return True
            if source.is_before(commit, own):
                return False
    prints = Prints.parse(_read(place, PRINTS_NAME))
    if 0 < running.time < prints.time:
        return True
    # Plain Copier moves the pin, and leaves the time behind.
    is_current = prints.matches(LAUNCHER, _read(place, LAUNCHER))
    return False if is_current and 0 < prints.time < running.time else None


def _read(place: Place, name: str) -> bytes:
    file = place.disk(place.root + name)
    return file.read_bytes() if file.is_file() else b""
