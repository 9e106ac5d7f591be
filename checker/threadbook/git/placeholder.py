"""The empty repository that keeps `git clean -xfd` and `git stash --all` out of `scratch/`.

Both commands skip a folder that holds a repository. This one is marked as bare, so that `git add`,
`git commit` and `git clean` fail when they are run inside scratch/, and cannot act on it by mistake.
"""

import re
from contextlib import suppress
from pathlib import Path

from threadbook.base.errors import ThreadbookError
from threadbook.base.files import replace_file
from threadbook.base.text import to_bytes
from threadbook.book.snapshot import on_disk
from threadbook.git.repository import PLACEHOLDER, Repository

# The entries in clients' settings go up to the nearest `.threadbook` or `.git`, and run the launcher there.
_FORWARDING_LAUNCHER = b"""\
#!/bin/sh
# Runs the book's own launcher, for a client that was started inside scratch/.
cd -P "${0%/*}/../.." || exit
until [ -e .threadbook ] || [ -e .git ] || [ . -ef .. ]; do cd -P .. || break; done
exec sh .threadbook/run "$@"
"""


def add_placeholder(scratch: Path) -> None:
    """Put the empty repository into the folder `scratch`, unless it has a repository already."""
    git_dir = scratch / ".git"
    if git_dir.exists():
        return
    replace_file(scratch / ".threadbook" / "run", _FORWARDING_LAUNCHER)
    for name in ("objects", "refs"):
        (git_dir / name).mkdir(parents=True)
    (git_dir / PLACEHOLDER).write_bytes(b"Threadbook keeps this empty repository against `git clean`.\n")
    (git_dir / "config").write_bytes(b"[core]\nrepositoryformatversion = 0\nbare = true\n")
    (git_dir / "HEAD").write_bytes(b"ref: refs/heads/scratch\n")


def ignore_on_every_branch(repository: Repository, folder: str) -> None:
    """List the folder in `info/exclude`. Where it is not ignored, `git add -A` stops at the placeholder."""
    exclude = repository.common_dir / "info" / "exclude"
    line = to_bytes("/" + re.sub(r"[*?[\\]", r"\\\g<0>", folder))
    lines = exclude.read_bytes().splitlines() if exclude.is_file() else []
    if line not in lines:
        replace_file(exclude, b"\n".join([*lines, line, b""]))


def add_placeholder_if_ignored(repository: Repository, book_folder: str) -> None:
    """Protect a scratch/ that exists and that git ignores, such as one that an editor made in a new clone.

    Commands that only read call this too, so it does not fail on a full or read-only disk.
    """
    path = f"{book_folder}scratch"
    scratch = on_disk(repository.top, path)
    with suppress(OSError, ThreadbookError):
        if not scratch.is_dir() or scratch.resolve() != scratch:
            return
        if not (scratch / ".git").exists():
            git = repository.with_pathspec_magic()
            is_ignored = git.try_run("check-ignore", "--", f"./{path}/notepad.md")
            if is_ignored and not repository.names("ls-files", "-z", "--", path):
                add_placeholder(scratch)
        if (scratch / ".git" / PLACEHOLDER).exists():  # it may have moved here with the book
            ignore_on_every_branch(repository, f"{path}/")
