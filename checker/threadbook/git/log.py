"""Reading the commit log: what each commit changed, and when each file was first committed."""

import re
from collections.abc import Callable, Collection, Container, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any, NamedTuple, TypeVar

from threadbook.base.cache import Cache, digest
from threadbook.base.text import to_bytes
from threadbook.book.snapshot import Change, File
from threadbook.git.objects import Objects
from threadbook.git.repository import GitError, Repository
from threadbook.git.snapshots import file_of
from threadbook.scan.secrets import find_secrets

CommitAndParents = tuple[str, tuple[str, ...]]  # a commit and its parents
_Row = TypeVar("_Row")


class CommitChanges(NamedTuple):
    """A commit and the files that it changed."""

    commit: str
    parents: tuple[str, ...]
    changes: tuple[dict[str, Change], ...]  # one for each parent; a first commit has one too


def pack_changes(logged: CommitChanges) -> tuple[Any, ...]:
    """Return a commit's changes as plain data, for the cache."""
    return tuple(
        [(path, old and tuple(old), new and tuple(new)) for path, (old, new) in changes.items()]
        for changes in logged.changes
    )


def unpack_changes(commit: str, parents: tuple[str, ...], packed: tuple[Any, ...]) -> CommitChanges:
    """Reverse `pack_changes`."""
    changes = tuple(
        {path: Change(old and File(*old), new and File(*new)) for path, old, new in rows} for rows in packed
    )
    return CommitChanges(commit, parents, changes)


def list_commits(
    repository: Repository, tips: Sequence[str], without: Sequence[str], limit: int = -1
) -> list[CommitAndParents]:
    """Return the newest `limit` commits that `tips` reach and `without` do not, parents first."""
    if not tips:
        return []
    revisions = "".join(f"{line}\n" for line in (*tips, *(f"^{commit}" for commit in without)))
    order = ("--date-order", "--reverse", f"--max-count={limit}")  # by date, but never before a parent
    listed = repository.run("rev-list", *order, "--parents", "--stdin", feed=revisions.encode())
    return [(row[0], tuple(row[1:])) for row in map(str.split, listed.decode().splitlines())]


def rows_of_history(
    repository: Repository, name: str, tip: str, read: Callable[[list[str]], list[_Row]]
) -> list[_Row]:
    """Return what `read` finds in the history of `tip`, and cache it under `name`.

    `read` is given the commits to leave out, and returns plain data, oldest first. If only a straight line of
    commits has been added since the last call, it is asked about those alone.
    """
    cache, name = Cache(repository.common_dir), f"history-{digest(name, sorted(repository.shallow_ends))}"
    rows: list[_Row]
    cached_tip, rows = cache.load(name) or (None, [])
    if cached_tip != tip:
        is_extended = _commits_after(repository, cached_tip, tip)
        rows = [*rows, *read([cached_tip])] if cached_tip and is_extended else read([])
        cache.store(name, (tip, rows))
    return rows


def _commits_after(repository: Repository, start: str | None, tip: str) -> list[CommitAndParents] | None:
    """Return the straight line of commits from `start` to `tip`, or None if there is none.

    Only such commits leave the order of the earlier ones as it was. `start` may no longer exist.
    """
    if start is None or start == tip:
        return [] if start else None
    try:
        commits = list_commits(repository, [tip], [start])
    except GitError:
        return None
    line = [start, *(commit for commit, _ in commits)]
    is_straight = all(parents == (before,) for before, (_, parents) in zip(line, commits, strict=False))
    return commits if is_straight and line[-1] == tip else None


def read_log(
    repository: Repository, tip: str, without: Sequence[str], paths: Sequence[str]
) -> list[CommitChanges]:
    """Return the changes under `paths` of each commit that `tip` reaches and `without` do not."""
    return read_changes(repository, list_commits(repository, [tip], without), paths)


def read_changes(
    repository: Repository,
    commits: Sequence[CommitAndParents],
    paths: Sequence[str],
    unread: Container[str] = (),
) -> list[CommitChanges]:
    """Return what each commit changed under `paths`, or anywhere if there are none.

    An `unread` commit is reported with no changes. Paths limit the changes and never the commits, because
    git's history simplification would hide side branches.
    """
    pairs = "".join(
        f"{commit} {parent}".rstrip() + "\n"
        for commit, parents in commits
        if commit not in unread
        for parent in parents or [""]
    )
    options = ("--stdin", "-r", "-z", "--raw", "--root", "--always", "--no-renames", "--no-abbrev")
    output = repository.run("diff-tree", *options, "--", *paths, feed=pairs.encode()) if pairs else b""

    # Each diff begins with a commit's id. For each file, `:MODE MODE BLOB BLOB STATUS` and its path follow.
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
        CommitChanges(
            commit, parents, tuple([{} if commit in unread else next(in_order) for _ in parents or [""]])
        )
        for commit, parents in commits
    ]


class FirstCommit(NamedTuple):
    """The commit that first added a file."""

    rank: int  # of the commit, from the oldest
    commit: str


def first_commits(objects: Objects, tip: str | None, folder: str) -> dict[str, FirstCommit]:
    """Return the first commit of each path under `folder`. A file that is renamed unchanged keeps it."""
    repository, paths = objects.repository, [folder] if folder else []
    if tip is None:
        return {}
    cache, name = Cache(repository.common_dir), f"arrivals-{digest(folder, sorted(repository.shallow_ends))}"
    rows: dict[str, tuple[int, str]]
    cached_tip, cached_count, rows = cache.load(name) or (None, 0, {})
    commits = _commits_after(repository, cached_tip, tip)
    if commits is None:
        commits, cached_count, rows = list_commits(repository, [tip], []), 0, {}
    log = read_changes(repository, commits, paths)
    for rank, logged in enumerate(log, cached_count):
        changes = logged.changes[0]
        deleted = {old: path for path, (old, new) in changes.items() if new is None}
        for path, (_, new) in changes.items():
            if path not in rows:
                rows[path] = rows.get(deleted.get(new, "")) or (rank, logged.commit)
    if log and tip == repository.head and not find_secrets(to_bytes("\n".join(rows))):
        cache.store(name, (tip, cached_count + len(log), rows))
    return dict(zip(rows, map(partial(tuple.__new__, FirstCommit), rows.values()), strict=True))


def author_date(objects: Objects, commit: str) -> str:
    """Return the day on which the commit was written, in its author's time zone."""
    stamp = re.search(rb"^author .* (\d{1,11}) ([-+])(\d\d)(\d\d)$", objects.read(commit), re.MULTILINE)
    if stamp is None:
        return ""
    offset = timedelta(hours=int(stamp[3]), minutes=int(stamp[4])) * (1 if stamp[2] == b"+" else -1)
    return (datetime.fromtimestamp(int(stamp[1]), UTC) + offset).date().isoformat()


def commits_changing(repository: Repository, path: str) -> list[str]:
    """Return the commits that changed a path, newest first."""
    return repository.run("rev-list", "--topo-order", "HEAD", "--", path).decode().split()


def read_at(repository: Repository, commit: str, path: str) -> bytes | None:
    """Return a file's bytes at a commit, or None if the commit lacks it."""
    try:
        return repository.run("cat-file", "blob", f"{commit}:{path}")
    except GitError:
        return None


def versions_of(repository: Repository, path: str) -> Iterator[bytes]:
    """Yield each committed version of a file, newest first."""
    for commit in commits_changing(repository, path):
        if (data := read_at(repository, commit, path)) is not None:
            yield data


def ever_committed(repository: Repository, paths: Collection[str]) -> set[str]:
    """Return those of `paths` that some commit in HEAD's history has had."""
    return {path for path in paths if repository.run("rev-list", "-1", "--full-history", "HEAD", "--", path)}
