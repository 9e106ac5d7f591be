"""Reading the commit log: what each commit changed, and when each file was first committed."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any, NamedTuple, TypeVar

from threadbook.base import progress
from threadbook.base.cache import Cache, digest
from threadbook.base.text import to_bytes
from threadbook.book.config import Config
from threadbook.book.snapshot import Change, File
from threadbook.git.objects import Objects
from threadbook.git.repository import GitError, Repository
from threadbook.git.snapshots import file_of
from threadbook.scan.secrets import find_secrets

CommitAndParents = tuple[str, tuple[str, ...]]  # a commit and its parents
_Additions = tuple[tuple[str, str], ...]  # each new path, with the one that it was renamed from, if any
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


def first_parent_line(commits: Sequence[CommitAndParents]) -> list[CommitAndParents]:
    """Return the last of the commits, with the ancestors that first parents lead to, oldest first."""
    line: list[CommitAndParents] = []
    for row in reversed(commits):
        if not line or line[-1][1][:1] == (row[0],):
            line.append(row)
    return line[::-1]


def commits_up_to(repository: Repository, tip: str, without: Sequence[str] = ()) -> list[CommitAndParents]:
    """Like `list_commits` for one tip. If that is HEAD, the list is cached."""
    if tip != repository.head:
        return list_commits(repository, [tip], without)
    cache, name = Cache(repository.common_dir), _cache_name(repository, "commits", *without)
    commits: list[CommitAndParents]
    cached_tip, commits = cache.load(name) or (None, [])
    if cached_tip != tip:
        added = []
        with suppress(GitError):  # the cached tip may no longer exist
            added = list_commits(repository, [tip], [cached_tip, *without]) if cached_tip else []
        # Only a straight line of new commits leaves the order of the others as it was.
        line = [cached_tip, *(commit for commit, _ in added)]
        is_straight = all(parents == (before,) for before, (_, parents) in zip(line, added, strict=False))
        commits = commits + added if is_straight and added else list_commits(repository, [tip], without)
        cache.store(name, (tip, commits))
    return commits


def rows_of_history(
    repository: Repository, name: str, tip: str, read: Callable[[list[str]], list[_Row]]
) -> list[_Row]:
    """Return what `read` finds in the history of `tip`, sorted, and cache it under `name`.

    `read` is given the commits to leave out, and returns plain data. If `tip` descends from the tip of the
    last call, it is asked only about the commits since.
    """
    cache, name = Cache(repository.common_dir), _cache_name(repository, name)
    rows: list[Any]
    cached_tip, rows = cache.load(name) or (None, [])
    if cached_tip != tip:
        if cached_tip and repository.try_run("merge-base", "--is-ancestor", cached_tip, tip) is not None:
            rows += read([cached_tip])
        else:
            rows = read([])
        rows.sort()
        cache.store(name, (tip, rows))
    return rows


def _cache_name(repository: Repository, *parts: object) -> str:
    """Return the name of a cached list. Deepening a shallow clone gives its oldest commits parents."""
    return f"history-{digest(*parts, sorted(repository.shallow_ends))}"


def read_log(
    repository: Repository, tip: str, without: Sequence[str], paths: Sequence[str]
) -> list[CommitChanges]:
    """Return the changes under `paths` of each commit that `tip` reaches and `without` do not."""
    return read_changes(repository, list_commits(repository, [tip], without), paths)


@progress.step("Reading the history")
def read_changes(
    repository: Repository,
    commits: Sequence[CommitAndParents],
    paths: Sequence[str],
) -> list[CommitChanges]:
    """Return what each commit changed under `paths`, or anywhere if there are none.

    Paths limit the changes and never the commits, as git's history simplification would hide side branches.
    """
    pairs = "".join(
        f"{commit} {parent}".rstrip() + "\n" for commit, parents in commits for parent in parents or [""]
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
        CommitChanges(commit, parents, tuple([next(in_order) for _ in parents or [""]]))
        for commit, parents in commits
    ]


class FirstCommit(NamedTuple):
    """The commit that first added a file."""

    rank: int  # of the commit, from the oldest
    commit: str


def first_commits(repository: Repository, tip: str | None, config: Config) -> dict[str, FirstCommit]:
    """Return the first commit of each file that the book has had. One that is renamed unchanged keeps it."""
    if tip is None:
        return {}
    cache, name = Cache(repository.common_dir), _cache_name(repository, "first commits", config.layout)
    rows: dict[str, tuple[int, str]]
    cached_tip, rows = cache.load(name) or (None, {})
    if cached_tip != tip:
        commits, rows = commits_up_to(repository, tip), {}
        additions, is_cached = _additions(repository, commits, config.root)
        for rank, (commit, _) in enumerate(commits):
            for path, old_path in additions[commit]:
                rows.setdefault(path, rows.get(old_path) or (rank, commit))
        rows = {path: rows[path] for path in config.claimed(rows)}
        if is_cached and tip == repository.head:
            cache.store(name, (tip, rows))
    return dict(zip(rows, map(partial(tuple.__new__, FirstCommit), rows.values()), strict=True))


def _additions(
    repository: Repository, commits: Sequence[CommitAndParents], folder: str
) -> tuple[dict[str, _Additions], bool]:
    """Return what each commit added under `folder`, and whether it was cached. A credential never is."""
    cache, name = Cache(repository.common_dir), _cache_name(repository, "additions", folder)
    additions: dict[str, _Additions] = cache.load(name) or {}
    unread = [(commit, parents[:1]) for commit, parents in commits if commit not in additions]
    for logged in read_changes(repository, unread, [folder] if folder else []):
        changes = logged.changes[0].items()
        deleted = {old: path for path, (old, new) in changes if new is None}
        additions[logged.commit] = tuple(
            (path, deleted.get(new, "")) for path, (old, new) in changes if not old
        )
    if find_secrets(to_bytes("\n".join(path for commit, _ in unread for path, _ in additions[commit]))):
        return additions, False
    if unread:
        cache.store(name, additions)
    return additions, True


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
