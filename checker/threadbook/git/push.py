"""What a push would send, and rewriting the commits that no remote has."""

from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from threadbook.base import progress
from threadbook.base.errors import ThreadbookError
from threadbook.base.patterns import lazy_pattern
from threadbook.base.text import to_bytes
from threadbook.book.config import CONFIG_NAME
from threadbook.git.commit import set_entries
from threadbook.git.log import CommitAndParents
from threadbook.git.repository import Repository

_CONFIGS = (f":(glob)**/{CONFIG_NAME}", ":(glob,exclude)**/.*/workflows/*", ":(exclude).gitlab/")

# Headers that would no longer be true of a changed commit, with their continuation lines.
_SIGNATURES = lazy_pattern(rb"\n(?:gpgsig|gpgsig-sha256|mergetag) .*(?:\n .*)*")
_TAG_SIGNATURE = lazy_pattern(rb"(?ms)^-----BEGIN (?:PGP SIGNATURE|SSH SIGNATURE|SIGNED MESSAGE)-----.*")


class RefUpdate(NamedTuple):
    """One line of what git gives a pre-push hook. An id is None for a deleted or a new ref."""

    local_ref: str
    local_id: str | None
    remote_ref: str
    remote_id: str | None


class Outgoing(NamedTuple):
    """The commits that a remote lacks."""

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
    """Parse what git gives a pre-push hook on its standard input."""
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
    """Return the commits at which this clone last saw a remote's branches. None means every remote."""
    prefixes = ["refs/remotes/"]
    if remote is not None:
        names = (repository.try_run("remote") or "").splitlines()
        if remote not in names:  # git gives the URL if the push named one
            names = [name for name in names if repository.try_run("remote", "get-url", name) == remote]
        prefixes = [f"refs/remotes/{name}/" for name in ([remote] if remote in names else names)]
    if not prefixes:
        return []
    return repository.run("for-each-ref", "--format=%(objectname)", *prefixes).decode().split()


def outgoing(repository: Repository, tips: Sequence[str], known: Sequence[str]) -> Outgoing:
    """Return the commits that `tips` reach and `known` do not."""
    revisions = "".join(f"{line}\n" for line in (*tips, *(f"^{commit}" for commit in known)))
    listed = repository.run("rev-list", "--date-order", "--boundary", "--stdin", feed=revisions.encode())
    rows = listed.decode().split()
    return Outgoing([row for row in rows if row[0] != "-"], [row[1:] for row in rows if row[0] == "-"])


def independent(repository: Repository, commits: Collection[str]) -> list[str]:
    """Return those of `commits` that are not an ancestor of another."""
    unique = sorted(set(commits))
    return repository.run("merge-base", "--independent", *unique).decode().split() if unique else []


def is_ancestor(repository: Repository, older: str, newer: str) -> bool:
    return repository.try_run("merge-base", "--is-ancestor", older, newer) is not None


def fetch_commit(repository: Repository, remote: str, commit: str) -> str | None:
    """Fetch a commit without moving a ref, since that would defeat --force-with-lease."""
    options = ("--quiet", "--no-tags", "--no-recurse-submodules", "--refmap=")
    with progress.step("Fetching", may_prompt=lambda: repository.fetch_may_prompt(remote)):
        repository.try_run("fetch", *options, "--", remote, commit)
    return repository.commit_id(commit)


def book_roots(repository: Repository, whole: Sequence[str], changing: Sequence[str]) -> list[str]:
    """Return the folders of the books that the commits `whole` have, or whose config `changing` change."""
    git = repository.with_pathspec_magic()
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


def local_refs(repository: Repository) -> dict[str, str]:
    """Return the commit of each branch and tag, and of a detached HEAD."""
    fields = "--format=%(refname) %(objecttype) %(objectname) %(*objecttype) %(*objectname)"
    listed = repository.try_run("for-each-ref", fields, "refs/heads", "refs/tags") or ""
    rows = [row.rstrip(" ").split(" ") for row in listed.split("\n") if row]
    refs = {row[0]: row[-1] for row in rows if row[-2] == "commit"}
    return refs | ({"HEAD": repository.head} if repository.head and not repository.branch() else {})


def entries_at(repository: Repository, commit: str, paths: Collection[str]) -> dict[str, str]:
    """Return `MODE BLOB` for those of `paths` that the commit has."""
    rows = repository.names("ls-tree", "-z", "--full-tree", commit, "--", *paths) if paths else []
    fields = (row.split("\t", 1) for row in rows)
    return {path: entry.replace(" blob ", " ") for entry, path in fields if " blob " in entry}


def rewrite_commits(
    repository: Repository,
    commits: Sequence[CommitAndParents],
    paths: Collection[str],
    blobs: Mapping[str, str | None],
    reword: Callable[[bytes], bytes],
) -> dict[str, str]:
    """Write new versions of `commits`, which come parents first, and return the new id of each that changed.

    At `paths`, each key of `blobs` is replaced with its value, or for None with the version that the first
    parent has. `reword` is applied to each message. Authors, dates and merges are kept, and no ref is moved.
    """
    new_ids: dict[str, str] = {}
    for commit, old_parents in commits:
        parents = [new_ids.get(parent, parent) for parent in old_parents]
        changes: dict[str, str | None] = {}
        for path, entry in entries_at(repository, commit, paths).items():
            mode, blob = entry.split()
            if blobs.get(blob):
                changes[path] = f"{mode} {blobs[blob]}"
            elif blob in blobs:
                changes[path] = entries_at(repository, parents[0], [path]).get(path) if parents else None
        header, _, message = repository.run("cat-file", "commit", commit).partition(b"\n\n")
        new_message = reword(message)
        if changes or new_message != message or parents != list(old_parents):
            links = [
                f"tree {_tree_with(repository, commit, changes)}",
                *(f"parent {parent}" for parent in parents),
            ]
            rest = _SIGNATURES.sub(b"", header).split(b"\n")[len(links) :]
            text = b"\n".join((*map(str.encode, links), *rest, b"", new_message))
            new_ids[commit] = store(repository, "commit", text)
    return new_ids


def move_refs(repository: Repository, refs: Mapping[str, str], new_ids: Mapping[str, str]) -> None:
    """Move all of `refs` to their rewritten commits, or none if one has moved since `local_refs`."""
    lines = []
    for ref, commit in refs.items():
        old, new = commit, new_ids[commit]
        if repository.try_run("cat-file", "-t", ref) == "tag":
            old = repository.run("rev-parse", ref).decode().strip()
            tag = repository.run("cat-file", "tag", old).partition(b"\n")[2]
            new = store(repository, "tag", f"object {new}\n".encode() + _TAG_SIGNATURE.sub(b"", tag))
        lines.append(f"update {ref} {new} {old}\n")
    repository.run("update-ref", "-m", "threadbook: redact", "--stdin", feed=to_bytes("".join(lines)))


def store(repository: Repository, kind: str, data: bytes) -> str:
    """Write an object of this type, and return its id."""
    return repository.run("hash-object", "-w", "-t", kind, "--stdin", feed=data).decode().strip()


def _tree_with(repository: Repository, commit: str, changes: Mapping[str, str | None]) -> str:
    """Write the commit's tree with some entries changed, and return its id."""
    import tempfile  # slow to import, and every check loads this module

    with tempfile.TemporaryDirectory(prefix="threadbook-") as folder:
        temporary = repository.with_index(Path(folder, "index"))
        temporary.run("read-tree", commit)
        set_entries(temporary, changes)
        return temporary.run("write-tree").decode().strip()
