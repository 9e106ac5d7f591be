"""An index of what a book's records name, so that an edit which no record bears on imports no checker.

It is kept under .git, and is valid while the records and their folders are unchanged, and every path that
they name is still there, or still missing. It may match a file that no record bears on, but never misses one.
`SentRecords` keeps a session from being given the same record twice.
"""

from __future__ import annotations

import marshal
import os

from threadbook.commands.why.definitions import defined_names, read_source
from threadbook.extras.hooks.config_cache import CLOCK_TICK, HookConfig, cache_file, matches, self_and_parents

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from threadbook.extras.clients.adapter import HookCall
    from threadbook.extras.hooks.config_cache import Pattern
    from threadbook.extras.hooks.log import HookLog

NAME = "hook-edits"
SENT_PREFIX = "edit "  # begins the name of each session value that says what the model was given


class SentRecords:
    """What one model has been given in a session. A subagent has a context, and so a list, of its own."""

    def __init__(self, log: HookLog, call: HookCall) -> None:
        self.log = log
        self.session = call.session
        self.prefix = f"{SENT_PREFIX}{call.subagent_id} "

    def has(self, key: str, version: int = 1) -> bool:
        return self.log.session_value(self.session, self.prefix + key) == version

    def add(self, key: str, version: int = 1) -> None:
        self.log.swap_session_value(self.session, self.prefix + key, version)


class EditIndex:
    """Paths are relative to the top of the repository, and case-folded, unless a comment says otherwise."""

    version: int  # when it was built, in nanoseconds
    config_stamps: dict[str, Any]  # those of the `HookConfig` that it was built under
    sources: str  # the locations of the records and their folders, with NUL between them
    source_times: list[int]
    existed: bytes  # a marshalled map: whether the location of each path that a record names existed
    paths: set[str]  # of files and folders
    endings: set[str]  # the last parts of paths that did not exist
    patterns: list[Pattern]
    names: dict[str, tuple[str, ...]]  # each with the modules or classes that it needs, if it needs one

    def __init__(self, fields: dict[str, Any]) -> None:
        vars(self).update(fields)

    def is_valid(self, config: HookConfig, edited: Iterable[str]) -> bool:
        """Return whether the index is still right for the files at these locations."""
        if self.config_stamps != config.stamps or change_times(self.sources.split("\0")) != self.source_times:
            return False
        # A move changes the folder that it leads into, so only then need the named paths be looked for.
        folders = [one for file in edited for one in self_and_parents(file)[1:] if one.startswith(config.top)]
        if max(change_times(folders), default=0) < self.version - CLOCK_TICK:
            return True
        return all(os.path.lexists(one) == existed for one, existed in marshal.loads(self.existed).items())

    def clues(self, path: str, location: str, new_text: str) -> list[str]:
        """Return the paths, patterns and names by which a record may bear on a file."""
        parts = path.split("/")
        found = sorted(self.paths.intersection("/".join(parts[: end + 1]) for end in range(len(parts))))
        found += sorted(self.endings.intersection("/".join(parts[start:]) for start in range(len(parts))))
        found += [str(pattern) for pattern in self.patterns if matches(pattern, path)]
        if self.names:
            source = read_source(location) + b"\n" + new_text.encode(errors="replace")
            for name in sorted(defined_names(path, source, self.names.keys())):
                owners = self.names[name]
                if not owners or any(owner.lower() in path or owner.encode() in source for owner in owners):
                    found.append(name)
        return found


def load_edit_index(config: HookConfig, edited: Iterable[str] = ()) -> EditIndex | None:
    """Return the stored index, or None if it is missing, damaged or outdated."""
    try:
        with open(cache_file(config.folder, NAME) or "", "rb") as file:
            index = EditIndex(marshal.loads(file.read()))
        return index if index.is_valid(config, edited) else None
    except (OSError, ValueError, EOFError, TypeError, AttributeError):
        return None


def change_times(locations: list[str]) -> list[int]:
    """Return when each file or folder last changed, or 0 if it is missing."""
    times = []
    for location in locations:
        try:
            status = os.stat(location)
            times.append(max(status.st_ctime_ns, status.st_mtime_ns))  # on Windows, ctime is the creation
        except OSError:
            times.append(0)
    return times
