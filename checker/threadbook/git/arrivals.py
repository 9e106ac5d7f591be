"""The commit that first brought each file."""

import re
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from threadbook.git.log import read_log
from threadbook.git.objects import Objects


class Arrival(NamedTuple):
    rank: int  # of the commit, from the oldest
    commit: str


def arrivals(objects: Objects, tip: str | None, folder: str) -> dict[str, Arrival]:
    """By path. A file that is renamed unchanged keeps its first arrival."""
    found: dict[str, Arrival] = {}
    log = read_log(objects.repository, [tip] if tip else [], [], [folder] if folder else [])
    for rank, logged in enumerate(log):
        changes = logged.changes[0]
        gone = {old: path for path, (old, new) in changes.items() if new is None}
        for path, (old, new) in changes.items():
            if old is None and path not in found:
                found[path] = found.get(gone.get(new, "")) or Arrival(rank, logged.commit)
    return found


def day_of(objects: Objects, commit: str) -> str:
    """The day on which its author wrote it, where they were."""
    stamp = re.search(rb"^author .* (\d{1,11}) ([-+])(\d\d)(\d\d)$", objects.read(commit), re.MULTILINE)
    if stamp is None:
        return ""
    offset = timedelta(hours=int(stamp[3]), minutes=int(stamp[4])) * (1 if stamp[2] == b"+" else -1)
    return (datetime.fromtimestamp(int(stamp[1]), UTC) + offset).date().isoformat()
