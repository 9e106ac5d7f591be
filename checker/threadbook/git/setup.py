"""Making a repository for a new book, and asking git about ignored files, changes and branches."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from threadbook.base.errors import ThreadbookError
from threadbook.base.text import to_bytes, to_text
from threadbook.book.snapshot import on_disk
from threadbook.git.repository import Repository, git_in
from threadbook.git.template_repo import remove_tree
from threadbook.git.workspace import Workspace


class NewWorkspace(Workspace):
    """A workspace whose book is in the very folder that was named, or is about to be made there."""

    is_new_repository = False

    def _nearest_book(self) -> Path:
        return self.start


@contextmanager
def open_new_workspace(folder: Path) -> Iterator[NewWorkspace]:
    """Open a workspace in `folder`. A missing folder or repository is made, and removed on failure."""
    if shutil.which("git") is None:
        raise ThreadbookError("git is not installed, and a book needs it", "Install git, and try again.")
    if folder.exists() and not folder.is_dir():
        raise ThreadbookError(f"{folder} is a file", "Name a folder for the book.")
    folder = folder.resolve()
    new_folders = [path for path in (folder, *folder.parents) if not path.exists()]
    is_new_repository = False
    try:
        folder.mkdir(parents=True, exist_ok=True)
        outer = Repository.find(folder)
        # A folder that the outer repository ignores, as a dotfiles repository does, needs its own.
        if outer is None or (outer.top != folder and ignored(outer, [_inside(outer, folder)])):
            is_new_repository = not (folder / ".git").exists()
            git_in(folder).run("init", "--quiet")
        with NewWorkspace(folder) as workspace:
            workspace.is_new_repository = is_new_repository
            yield workspace
    except BaseException:
        if (
            is_new_repository
            and (folder / ".git").is_dir()
            and not git_in(folder).try_run("rev-list", "-1", "--all")
        ):
            remove_tree(folder / ".git")
        for empty in [*sorted(folder.rglob("*"), reverse=True), *new_folders] if new_folders else ():
            with suppress(OSError):
                empty.rmdir()
        raise


def _inside(repository: Repository, folder: Path) -> str:
    return folder.relative_to(repository.top).as_posix()


def ignored(repository: Repository, paths: Iterable[str]) -> set[str]:
    """Return those of `paths` that git ignores and does not track."""
    with repository.with_pathspec_magic().start(
        "check-ignore", "-z", "--stdin"
    ) as process:  # it refuses literal pathspecs
        output, _ = process.communicate(b"".join(b"./" + to_bytes(path) + b"\0" for path in paths))
    return {path.removeprefix("./") for path in to_text(output).split("\0")[:-1]}


def ignored_under(repository: Repository, paths: Iterable[str], rules: Mapping[str, bytes]) -> set[str]:
    """Return those of `paths` that git would ignore once the .gitignore files in `rules` are written."""
    wanted = list(paths)
    folders = {path[: end + 1] for path in wanted for end, letter in enumerate(path) if letter == "/"}
    present = {
        name: on_disk(repository.top, name) for name in (f"{folder}.gitignore" for folder in ("", *folders))
    }
    files = {
        name: file.read_bytes() for name, file in present.items() if file.is_file() and not file.is_symlink()
    }
    with tempfile.TemporaryDirectory(prefix="threadbook-") as top:
        for name, data in {**files, **rules}.items():
            on_disk(Path(top), name).parent.mkdir(parents=True, exist_ok=True)
            on_disk(Path(top), name).write_bytes(data)
        env = {**repository.env, "GIT_DIR": str(repository.git_dir), "GIT_WORK_TREE": top}
        return ignored(Repository(Path(top), repository.git_dir, repository.common_dir, env), wanted)


def uncommitted(repository: Repository, paths: Iterable[str]) -> dict[str, str]:
    """Return git's two status letters for each of `paths` that differs from HEAD, or is ignored."""
    wanted = list(paths)
    options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignored")
    rows = repository.names("status", *options, "--", *wanted) if wanted else []
    return {row[3:]: row[:2] for row in rows}


def likely_trunk(repository: Repository) -> str:
    """Return the remote's default branch, or else `main` or `master`, or else the current branch."""
    remote = repository.try_run("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD") or ""
    names = (remote.removeprefix("refs/remotes/origin/"), "main", "master")
    current = repository.branch() or "main"
    return next((name for name in names if name and has_branch(repository, name)), current)


def last_shared_commit(repository: Repository) -> str | None:
    """Return the newest commit of this branch that a rebase or a squash onto the trunk leaves in place."""
    trunk = likely_trunk(repository)
    tip = repository.commit_id(f"refs/heads/{trunk}") or repository.commit_id(f"refs/remotes/origin/{trunk}")
    return next(iter(repository.merge_bases(tip, "HEAD") if tip else ()), repository.head)


def has_branch(repository: Repository, name: str) -> bool:
    """Whether the branch exists here or at origin."""
    return any(repository.commit_id(f"refs/{kind}/{name}") for kind in ("heads", "remotes/origin"))


def name_first_branch(repository: Repository, name: str) -> None:
    """Choose the branch on which the first commit will be made."""
    repository.run("symbolic-ref", "HEAD", f"refs/heads/{name}")
