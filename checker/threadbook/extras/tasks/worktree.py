"""A worktree on no branch, for work that must not touch the user's checkout until it is accepted."""

import os
import shutil
import stat
from pathlib import Path

from threadbook.git.repository import GitError, Repository


class SideTree:
    def __init__(self, home: Repository, folder: Path) -> None:
        self.home = home
        self.folder = folder

    def create(self, commit: str) -> None:
        git = Repository.find(self.home.top) or self.home  # hooks and filters get the present environment
        # --force, since git may remember a worktree in this place whose folder was deleted.
        git.run("worktree", "add", "--quiet", "--force", "--force", "--detach", str(self.folder), commit)

    @property
    def git(self) -> Repository:
        """Never the repository around it, which git would find if the worktree lost its `.git`."""
        found = Repository.find(self.folder) if self.folder.is_dir() else None
        if found is None or found.top != self.folder.resolve() or found.git_dir == found.common_dir:
            raise GitError(f"{self.folder} is no longer a worktree", "Tell the client to leave .git alone.")
        return found

    def freeze(self, base: str) -> str:
        """A commit on `base` with all the files as they are, whatever was committed or staged meanwhile."""
        git = self.git
        for lock in ("index.lock", "HEAD.lock"):  # of a git that was ended with the turn
            (git.git_dir / lock).unlink(missing_ok=True)
        git.run("add", "--all")
        tree = git.run("write-tree").decode().strip()
        return git.run("commit-tree", "--no-gpg-sign", "-p", base, "-m", "Edits", tree).decode().strip()

    def lay_out(self, edits: str, base: str) -> None:
        """Make the tree `base`, with what the commit `edits` changed as unsaved work."""
        git = self.git
        git.run("checkout", "--quiet", "--force", "--detach", base)
        git.run("clean", "--quiet", "--force", "-d")
        try:
            git.run("cherry-pick", "--no-commit", edits)
        except GitError:
            clashing = ", ".join(git.names("diff", "-z", "--name-only", "--diff-filter=U"))
            if not clashing:
                raise
            raise GitError(f"its edits conflict with newer commits, in {clashing}") from None
        git.run("reset", "--quiet")

    def leftovers(self) -> list[str]:
        """What no commit can hold: ignored files, and folders of them."""
        return self.git.names("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")

    def remove(self) -> None:
        if self.folder.is_symlink():
            self.folder.unlink()
        elif self.folder.exists():
            _make_writable(self.folder)
            shutil.rmtree(self.folder)
        self.home.ask("worktree", "remove", "--force", "--force", str(self.folder))


def changed_by(repository: Repository, commit: str, since: str | None = None) -> list[str]:
    options = ("-r", "-z", "--name-only", "--no-renames")
    return repository.names("diff-tree", *options, since or f"{commit}^", commit)


def patch_of(repository: Repository, commit: str) -> bytes:
    return repository.run("diff-tree", "--patch", "--binary", f"{commit}^", commit)


def unsaved(repository: Repository) -> set[str]:
    """Every path that is staged, changed or new."""
    rows = repository.names("status", "-z", "--porcelain", "--no-renames", "--untracked-files=all")
    return {row[3:] for row in rows}


def holds(repository: Repository, commit: str) -> bool:
    return repository.ask("merge-base", "--is-ancestor", commit, "HEAD") is not None


def fast_forward(repository: Repository, commit: str) -> None:
    """Git refuses, and changes nothing, where that would overwrite a file that it does not hold."""
    careful = ("--no-autostash", "--no-overwrite-ignore", "--no-squash", "--no-verify-signatures")
    repository.run("merge", "--quiet", "--ff-only", *careful, commit)


def _make_writable(folder: Path) -> None:
    """Builds leave files and folders that are read-only."""
    folder.chmod(stat.S_IRWXU)
    for parent, folders, files in os.walk(folder):
        for name in folders + files if os.name == "nt" else folders:
            if not (entry := Path(parent, name)).is_symlink():
                entry.chmod(stat.S_IRWXU)
