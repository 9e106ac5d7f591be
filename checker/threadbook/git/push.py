"""What a push would send, and which commits no remote has."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from threadbook.base.errors import ThreadbookError
from threadbook.book.config import CONFIG_NAME
from threadbook.git.repository import Repository

_CONFIGS = (f":(glob)**/{CONFIG_NAME}", ":(glob,exclude)**/.*/workflows/*", ":(exclude).gitlab/")


class RefUpdate(NamedTuple):
    """One line of what git gives a pre-push hook. An id is None for a deleted or a new ref."""

    local_ref: str
    local_id: str | None
    remote_ref: str
    remote_id: str | None


class Outgoing(NamedTuple):
    commits: list[str]  # newest first
    boundary: list[str]  # their parents that the remote has, newest first


class AtCommit(Repository):
    """The repository as if `commit` were checked out on `branch`, with no merge under way."""

    def __init__(self, repository: Repository, commit: str, branch: str | None) -> None:
        super().__init__(repository.top, repository.git_dir, repository.common_dir, repository.env)
        self.head, self.next_parents, self._branch = commit, (commit,), branch

    def branch(self) -> str | None:
        return self._branch

    @property
    def is_squashing(self) -> bool:
        return False


def parse_updates(lines: str) -> list[RefUpdate]:
    updates = []
    for line in filter(None, lines.split("\n")):
        words = line.rsplit(" ", 3)  # the first is as the user typed it, such as `main@{1 day ago}`
        if len(words) != 4:
            hint = "--push reads what git gives a pre-push hook. By hand, use --base or --before."
            raise ThreadbookError("stdin does not list the refs of a push", hint)
        local_id, remote_id = (name if name.strip("0") else None for name in words[1::2])
        updates.append(RefUpdate(words[0], local_id, words[2], remote_id))
    return updates


def remote_tips(repository: Repository, remote: str | None = None) -> list[str]:
    """The commits at which this clone last saw a remote's branches. None means every remote."""
    prefixes = ["refs/remotes/"]
    if remote is not None:
        names = (repository.ask("remote") or "").splitlines()
        if remote not in names:  # git gives the URL if the push named one
            names = [name for name in names if repository.ask("remote", "get-url", name) == remote]
        prefixes = [f"refs/remotes/{name}/" for name in ([remote] if remote in names else names)]
    if not prefixes:
        return []
    return repository.run("for-each-ref", "--format=%(objectname)", *prefixes).decode().split()


def outgoing(repository: Repository, tips: Sequence[str], known: Sequence[str]) -> Outgoing:
    """What `tips` reach and `known` do not."""
    wanted = "".join(f"{line}\n" for line in (*tips, *(f"^{commit}" for commit in known)))
    listed = repository.run("rev-list", "--date-order", "--boundary", "--stdin", feed=wanted.encode())
    rows = listed.decode().split()
    return Outgoing([row for row in rows if row[0] != "-"], [row[1:] for row in rows if row[0] == "-"])


def independent(repository: Repository, commits: Collection[str]) -> list[str]:
    """Those that are no ancestor of another."""
    unique = sorted(set(commits))
    return repository.run("merge-base", "--independent", *unique).decode().split() if unique else []


def is_ancestor(repository: Repository, older: str, newer: str) -> bool:
    return repository.ask("merge-base", "--is-ancestor", older, newer) is not None


def fetch_commit(repository: Repository, remote: str, commit: str) -> str | None:
    """Get a commit from the remote without moving a ref, which would defeat --force-with-lease."""
    options = ("--quiet", "--no-tags", "--no-recurse-submodules", "--refmap=")
    repository.ask("fetch", *options, "--", remote, commit)
    return repository.commit_id(commit)


def book_roots(repository: Repository, whole: Sequence[str], changing: Sequence[str]) -> list[str]:
    """The folders of the books that the commits `whole` hold, or whose config one of `changing` changes."""
    env = {name: value for name, value in repository.env.items() if name != "GIT_LITERAL_PATHSPECS"}
    git = Repository(repository.top, repository.git_dir, repository.common_dir, env)
    listing = ("diff-tree", "-r", "-z", "--name-only", "--no-renames", "--no-commit-id")
    empty_tree = git.run("hash-object", "-t", "tree", "--stdin").decode().strip()
    paths = [path for commit in whole for path in git.names(*listing, empty_tree, commit, "--", *_CONFIGS)]
    feed = "".join(f"{commit}\n" for commit in changing).encode()
    paths += git.names(*listing, "--root", "--stdin", "--", *_CONFIGS, feed=feed)
    return sorted({path.removesuffix(CONFIG_NAME) for path in paths})


def touches(repository: Repository, folder: str, commits: Sequence[str]) -> bool:
    """Whether one of the commits changes a file under `folder`, against any of its parents."""
    options = ("-r", "-m", "--root", "--name-only", "--no-commit-id", "--stdin")
    feed = "".join(f"{commit}\n" for commit in commits).encode()
    return not folder or bool(repository.run("diff-tree", *options, "--", folder, feed=feed))
