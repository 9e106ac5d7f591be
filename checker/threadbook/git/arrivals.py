"""The commit that first brought each file."""

import re
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from threadbook.base.cache import Cache, digest
from threadbook.book.snapshot import to_bytes
from threadbook.git.log import read_log
from threadbook.git.objects import Objects
from threadbook.scan.secrets import find_secrets


class Arrival(NamedTuple):
    rank: int  # of the commit, from the oldest
    commit: str


def arrivals(objects: Objects, tip: str | None, folder: str) -> dict[str, Arrival]:
    """By path. A file that is renamed unchanged keeps its first arrival."""
    repository, paths = objects.repository, [folder] if folder else []
    if tip is None:
        return {}
    cache, name = Cache(repository.common_dir), f"arrivals-{digest(folder, sorted(repository.shallow_ends))}"
    rows: dict[str, tuple[int, str]]
    known, counted, rows = cache.load(name) or (None, 0, {})
    log = read_log(repository, tip, [known], paths) if known and repository.commit_id(known) else None
    # Only a straight line of commits on top of the known ones leaves their order as it was.
    if log is None or [(known,), *((it.commit,) for it in log)] != [*(it.parents for it in log), (tip,)]:
        log, counted, rows = read_log(repository, tip, [], paths), 0, {}
    for rank, logged in enumerate(log, counted):
        changes = logged.changes[0]
        gone = {old: path for path, (old, new) in changes.items() if new is None}
        for path, (_, new) in changes.items():
            if path not in rows:
                rows[path] = rows.get(gone.get(new, "")) or (rank, logged.commit)
    if log and tip == repository.head and not find_secrets(to_bytes("\n".join(rows))):
        cache.store(name, (tip, counted + len(log), rows))
    return {path: Arrival(*row) for path, row in rows.items()}


def day_of(objects: Objects, commit: str) -> str:
    """The day on which its author wrote it, where they were."""
    stamp = re.search(rb"^author .* (\d{1,11}) ([-+])(\d\d)(\d\d)$", objects.read(commit), re.MULTILINE)
    if stamp is None:
        return ""
    offset = timedelta(hours=int(stamp[3]), minutes=int(stamp[4])) * (1 if stamp[2] == b"+" else -1)
    return (datetime.fromtimestamp(int(stamp[1]), UTC) + offset).date().isoformat()
