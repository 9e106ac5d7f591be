"""What the template left in a book: the fingerprints of its files, and the launcher's pin.

With them an update tells the template's text from the user's, even when the old template is out of reach.
"""

import hashlib
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field

from threadbook.base.package_data import data_root
from threadbook.base.text import canonical, to_bytes, to_text
from threadbook.commands.scaffold.render import Origin, copier_address, local_path
from threadbook.git.template_repo import Source
from threadbook.git.workspace import Place

PRINTS_NAME = ".threadbook/made.txt"

_HEADER = "# Fingerprints of files as the template made them. `threadbook update` keeps this list.\n"

LAUNCHER = ".threadbook/run"


def fingerprint(data: bytes) -> str:
    return hashlib.sha256(canonical(data)).hexdigest()[:12]


@dataclass
class Prints:
    time: int = 0  # of the template's commit
    files: dict[str, str] = field(default_factory=dict)

    @classmethod
    def parse(cls, data: bytes) -> "Prints":
        """A line that makes no sense is left out, and its file then counts as the user's."""
        text = to_text(canonical(data))
        time = re.search(r"^template-time ([0-9]{1,12})$", text, re.MULTILINE)
        rows = re.findall(r"^([0-9a-f]{12}) (.+)$", text, re.MULTILINE)
        return cls(int(time[1]) if time else 0, {path: digest for digest, path in rows})

    def matches(self, path: str, data: bytes) -> bool:
        return self.files.get(path) == fingerprint(data)

    def with_files(self, time: int, made: Mapping[str, bytes]) -> bytes:
        files = self.files | {path: fingerprint(data) for path, data in made.items()}
        rows = "".join(f"{files[path]} {path}\n" for path in sorted(files))
        return to_bytes(f"{_HEADER}template-time {time}\n{rows}")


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
