"""Making commits anew with other files or another message, and moving the local refs to them."""

import re
import tempfile
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path

from threadbook.book.snapshot import to_bytes
from threadbook.git.commit import set_entries
from threadbook.git.log import Listed
from threadbook.git.repository import Repository

# Headers that would no longer be true of a changed commit, with their continuation lines.
_SIGNATURES = re.compile(rb"\n(?:gpgsig|gpgsig-sha256|mergetag) .*(?:\n .*)*")
_TAG_SIGNATURE = re.compile(rb"(?ms)^-----BEGIN (?:PGP SIGNATURE|SSH SIGNATURE|SIGNED MESSAGE)-----.*")


def local_refs(repository: Repository) -> dict[str, str]:
    """The commit of each branch and tag, and of a detached HEAD."""
    fields = "--format=%(refname) %(objecttype) %(objectname) %(*objecttype) %(*objectname)"
    listed = repository.ask("for-each-ref", fields, "refs/heads", "refs/tags") or ""
    rows = [row.rstrip(" ").split(" ") for row in listed.split("\n") if row]
    refs = {row[0]: row[-1] for row in rows if row[-2] == "commit"}
    return refs | ({"HEAD": repository.head} if repository.head and not repository.branch() else {})


def entries_at(repository: Repository, commit: str, paths: Collection[str]) -> dict[str, str]:
    """`MODE BLOB` for those of `paths` that the commit has."""
    rows = repository.names("ls-tree", "-z", "--full-tree", commit, "--", *paths) if paths else []
    facts = (row.split("\t", 1) for row in rows)
    return {path: entry.replace(" blob ", " ") for entry, path in facts if " blob " in entry}


def rewrite_commits(
    repository: Repository,
    commits: Sequence[Listed],
    paths: Collection[str],
    blobs: Mapping[str, str | None],
    reword: Callable[[bytes], bytes],
) -> dict[str, str]:
    """The new id of each commit that changes. `commits` come parents first, and no ref is moved.

    At `paths`, each of `blobs` gives way to its value. None means the version that the first parent has.
    Authors, dates and merges stay as they are.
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
            links = [f"tree {_tree_with(repository, commit, changes)}", *(f"parent {it}" for it in parents)]
            rest = _SIGNATURES.sub(b"", header).split(b"\n")[len(links) :]
            text = b"\n".join((*map(str.encode, links), *rest, b"", new_message))
            new_ids[commit] = store(repository, "commit", text)
    return new_ids


def move_refs(repository: Repository, refs: Mapping[str, str], new_ids: Mapping[str, str]) -> None:
    """All or none. `refs` are from `local_refs`, and a branch that has moved since is not overwritten."""
    lines = []
    for ref, commit in refs.items():
        old, new = commit, new_ids[commit]
        if repository.ask("cat-file", "-t", ref) == "tag":
            old = repository.run("rev-parse", ref).decode().strip()
            tag = repository.run("cat-file", "tag", old).partition(b"\n")[2]
            new = store(repository, "tag", f"object {new}\n".encode() + _TAG_SIGNATURE.sub(b"", tag))
        lines.append(f"update {ref} {new} {old}\n")
    repository.run("update-ref", "-m", "threadbook: redact", "--stdin", feed=to_bytes("".join(lines)))


def store(repository: Repository, kind: str, data: bytes) -> str:
    return repository.run("hash-object", "-w", "-t", kind, "--stdin", feed=data).decode().strip()


def _tree_with(repository: Repository, commit: str, changes: Mapping[str, str | None]) -> str:
    with tempfile.TemporaryDirectory(prefix="threadbook-") as folder:
        env = repository.env | {"GIT_INDEX_FILE": str(Path(folder, "index"))}
        aside = Repository(repository.top, repository.git_dir, repository.common_dir, env)
        aside.run("read-tree", commit)
        set_entries(aside, changes)
        return aside.run("write-tree").decode().strip()
