"""What the current branch's history knows of single files."""

from collections.abc import Collection, Iterator

from threadbook.git.repository import GitError, Repository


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
