"""What a book records about its template: hashes of the generated files, and the launcher's pin.

With the hashes, an update can tell the template's text from the user's even if the old template is gone.
"""

import hashlib
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field

from threadbook.base.package_data import data_root
from threadbook.base.text import canonical, to_bytes, to_text
from threadbook.commands.scaffold.origin import Origin, copier_address, local_path
from threadbook.git.template_repo import TemplateRepo
from threadbook.git.workspace import Workspace

MANIFEST_NAME = ".threadbook/made.txt"
LAUNCHER = ".threadbook/run"

_HEADER = "# Fingerprints of files as the template made them. `threadbook update` keeps this list.\n"


@dataclass
class Manifest:
    """The content of .threadbook/made.txt."""

    time: int = 0  # of the template's commit
    hashes: dict[str, str] = field(default_factory=dict)  # by the template's name for each file

    @classmethod
    def load(cls, workspace: Workspace) -> "Manifest":
        """Read a book's manifest. A malformed line is skipped, and its file then counts as the user's."""
        text = to_text(canonical(_read(workspace, MANIFEST_NAME)))
        time = re.search(r"^template-time ([0-9]{1,12})$", text, re.MULTILINE)
        rows = re.findall(r"^([0-9a-f]{12}) (.+)$", text, re.MULTILINE)
        return cls(int(time[1]) if time else 0, {name: digest for digest, name in rows})

    def matches(self, name: str, data: bytes) -> bool:
        """Return whether `data` is what the template last generated under this name."""
        return self.hashes.get(name) == _hash(data)

    def updated(self, time: int, generated: Mapping[str, bytes]) -> bytes:
        """Return the text of the manifest with a new time, and with these files added or replaced."""
        hashes = self.hashes | {name: _hash(data) for name, data in generated.items()}
        rows = "".join(f"{hashes[name]} {name}\n" for name in sorted(hashes))
        return to_bytes(f"{_HEADER}template-time {time}\n{rows}")


def pinned(workspace: Workspace, variable: str) -> str:
    """Return the value of `source` or `commit` in the book's launcher, or an empty string."""
    text = canonical(_read(workspace, LAUNCHER)).decode("utf-8", "replace")
    match = re.search(rf"^{variable}=(.*)$", text, re.MULTILINE)
    try:
        return next(iter(shlex.split(match[1] if match else "")), "")
    except ValueError:
        return ""


def absolute_source(workspace: Workspace, recorded: str) -> str:
    """Return the template's source from the answers file, made absolute if that is needed and possible.

    Copier stores a relative path as it was typed. The launcher holds the location that it led to.
    """
    typed, source = local_path(recorded), pinned(workspace, "source")
    if not (recorded and source and typed) or typed.is_absolute():
        return recorded
    if (folder := local_path(source)) is None:
        return copier_address(source)
    return folder.as_posix() if folder.is_absolute() and TemplateRepo.at(folder) else recorded


def is_pin_newer(workspace: Workspace, running: Origin) -> bool | None:
    """Return whether the book pins a newer Threadbook than the running one, or None if that is unknown."""
    pin = pinned(workspace, "commit")
    for folder in (data_root(), local_path(pinned(workspace, "source"))):
        if running.commit and folder and folder.is_absolute() and (source := TemplateRepo.at(folder)):
            if source.is_before(running.commit, pin):
                return True
            if source.is_before(pin, running.commit):
                return False
    # No repository here has both commits, so compare their times.
    manifest = Manifest.load(workspace)
    if 0 < running.time < manifest.time:
        return True
    # Plain `copier update` moves the pin without updating the manifest, whose time is then too old.
    is_current = manifest.matches(LAUNCHER, _read(workspace, LAUNCHER))
    return False if is_current and 0 < manifest.time < running.time else None


def _hash(data: bytes) -> str:
    return hashlib.sha256(canonical(data)).hexdigest()[:12]


def _read(workspace: Workspace, name: str) -> bytes:
    file = workspace.disk(workspace.root + name)
    return file.read_bytes() if file.is_file() else b""
