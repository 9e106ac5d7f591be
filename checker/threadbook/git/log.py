"""Commits and what each changed against every parent, from two plumbing commands."""

from collections.abc import Container, Sequence
from typing import NamedTuple

from threadbook.book.snapshot import Change
from threadbook.git.repository import Repository
from threadbook.git.snapshots import file_of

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
