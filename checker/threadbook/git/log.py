"""Reading the commit log: what each commit changed, and when each file first came."""

import re
from collections.abc import Collection, Container, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from threadbook.base.cache import Cache, digest
from threadbook.base.text import to_bytes
from threadbook.book.snapshot import Change
from threadbook.git.objects import Objects
from threadbook.git.repository import GitError, Repository
from threadbook.git.snapshots import file_of
from threadbook.scan.secrets import find_secrets

Listed = tuple[str, tuple[str, ...]]  # a commit and its parents


class Logged(NamedTuple):
    commit: str
    parents: tuple[str, ...]
    changes: tuple[dict[str, Change], ...]  # one for each parent; a first commit has one too


def list_commits(
    repository: Repository, tips: Sequence[str], without: Sequence[str], limit: int = -1
) -> list[Listed]:
    """What `tips` reach and `without` do not, parents first: the newest `limit`."""
    if not tips:
        return []
    wanted = "".join(f"{line}\n" for line in (*tips, *(f"^{commit}" for commit in without)))
    order = ("--date-order", "--reverse", f"--max-count={limit}")  # by date, but never before a parent
    listed = repository.run("rev-list", *order, "--parents", "--stdin", feed=wanted.encode())
    return [(row[0], tuple(row[1:])) for row in map(str.split, listed.decode().splitlines())]


def read_log(repository: Repository, tip: str, without: Sequence[str], paths: Sequence[str]) -> list[Logged]:
    return read_changes(repository, list_commits(repository, [tip], without), paths)


def read_changes(
    repository: Repository, commits: Sequence[Listed], paths: Sequence[str], unread: Container[str] = ()
) -> list[Logged]:
    """No `paths` means all. An `unread` commit seems to change nothing.

    Paths limit the changes and never the commits, since git's history simplification hides side branches.
    """
    pairs = "".join(
        f"{commit} {parent}".rstrip() + "\n"
        for commit, parents in commits
        if commit not in unread
        for parent in parents or [""]
    )
    options = ("--stdin", "-r", "-z", "--raw", "--root", "--always", "--no-renames", "--no-abbrev")
    output = repository.run("diff-tree", *options, "--", *paths, feed=pairs.encode()) if pairs else b""

    diffs: list[dict[str, Change]] = []
    words = iter(output.decode("utf-8", "surrogateescape").split("\0")[:-1])
    for word in words:
        if word[0] != ":":
            diffs.append({})
            continue
        old_mode, new_mode, old, new, _ = word[1:].split()
        change, path = Change(file_of(old_mode, old), file_of(new_mode, new)), next(words)
        if change.old != change.new:
            diffs[-1][path] = change
    in_order = iter(diffs)
    return [
        Logged(commit, parents, tuple([{} if commit in unread else next(in_order) for _ in parents or [""]]))
        for commit, parents in commits
    ]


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


def commits_changing(repository: Repository, path: str) -> list[str]:
    """Newest first."""
    return repository.run("rev-list", "--topo-order", "HEAD", "--", path).decode().split()


def read_at(repository: Repository, commit: str, path: str) -> bytes | None:
    try:
        return repository.run("cat-file", "blob", f"{commit}:{path}")
    except GitError:
        return None


def versions_of(repository: Repository, path: str) -> Iterator[bytes]:
    """Newest first."""
    for commit in commits_changing(repository, path):
        if (data := read_at(repository, commit, path)) is not None:
            yield data


def once_there(repository: Repository, paths: Collection[str]) -> set[str]:
    return {path for path in paths if repository.run("rev-list", "-1", "--full-history", "HEAD", "--", path)}
