"""Commits and what each changed against every parent, from two plumbing commands."""

from collections.abc import Sequence
from typing import NamedTuple

from threadbook.book.snapshot import Change
from threadbook.git.repository import Repository
from threadbook.git.snapshots import file_of


class Logged(NamedTuple):
    commit: str
    parents: tuple[str, ...]
    changes: tuple[dict[str, Change], ...]  # one for each parent; a first commit has one too


def read_log(
    repository: Repository, tips: Sequence[str], without: Sequence[str], paths: Sequence[str], limit: int = -1
) -> list[Logged]:
    """What `tips` reach and `without` do not, parents first: the newest `limit`. No `paths` means all.

    Paths limit the changes and never the commits, since git's history simplification hides side branches.
    """
    if not tips:
        return []
    wanted = "".join(f"{line}\n" for line in (*tips, *(f"^{commit}" for commit in without)))
    order = ("--date-order", "--reverse", f"--max-count={limit}")  # by date, but never before a parent
    listed = repository.run("rev-list", *order, "--parents", "--stdin", feed=wanted.encode())
    rows = [line.split() for line in listed.decode().splitlines()]
    pairs = "".join(f"{row[0]} {parent}".rstrip() + "\n" for row in rows for parent in row[1:] or [""])
    options = ("--stdin", "-r", "-z", "--raw", "--root", "--always", "--no-renames", "--no-abbrev")
    output = repository.run("diff-tree", *options, "--", *paths, feed=pairs.encode())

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
    return [Logged(row[0], tuple(row[1:]), tuple(next(in_order) for _ in row[1:] or [""])) for row in rows]
