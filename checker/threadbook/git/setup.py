"""A repository for a book that does not exist yet, and what git thinks of the files that are there."""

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
from threadbook.git.workspace import Place


class Site(Place):
    """A place whose book is in the very folder that was named, or is about to be."""

    is_new_repository = False

    def _nearest_book(self) -> Path:
        return self.start


@contextmanager
def open_site(folder: Path) -> Iterator[Site]:
    """Makes the folder and a repository where they are missing, and takes both back on failure."""
    if shutil.which("git") is None:
        raise ThreadbookError("git is not installed, and a book needs it", "Install git, and try again.")
    if folder.exists() and not folder.is_dir():
        raise ThreadbookError(f"{folder} is a file", "Name a folder for the book.")
    folder = folder.resolve()
    made = [it for it in (folder, *folder.parents) if not it.exists()]
    founded = False
    try:
        folder.mkdir(parents=True, exist_ok=True)
        around = Repository.find(folder)
        # A folder that the repository around it ignores, as one of dotfiles does, is no part of that.
        if around is None or (around.top != folder and ignored(around, [_inside(around, folder)])):
            founded = not (folder / ".git").exists()
            git_in(folder).run("init", "--quiet")
        with Site(folder) as site:
            site.is_new_repository = founded
            yield site
    except BaseException:
        if founded and (folder / ".git").is_dir() and not git_in(folder).ask("rev-list", "-1", "--all"):
            remove_tree(folder / ".git")
        for empty in [*sorted(folder.rglob("*"), reverse=True), *made] if made else ():
            with suppress(OSError):
                empty.rmdir()
        raise


def _inside(repository: Repository, folder: Path) -> str:
    return folder.relative_to(repository.top).as_posix()


def ignored(repository: Repository, paths: Iterable[str]) -> set[str]:
    """Those of `paths` that git ignores and does not track."""
    with repository.with_pathspec_magic().start(
        "check-ignore", "-z", "--stdin"
    ) as process:  # it refuses literal pathspecs
        output, _ = process.communicate(b"".join(b"./" + to_bytes(path) + b"\0" for path in paths))
    return {path.removeprefix("./") for path in to_text(output).split("\0")[:-1]}


def ignored_under(repository: Repository, paths: Iterable[str], rules: Mapping[str, bytes]) -> set[str]:
    """Those that git would ignore once these .gitignore files are written."""
    wanted = list(paths)
    above = {path[: end + 1] for path in wanted for end, letter in enumerate(path) if letter == "/"}
    present = {name: on_disk(repository.top, name) for name in (it + ".gitignore" for it in ("", *above))}
    files = {name: it.read_bytes() for name, it in present.items() if it.is_file() and not it.is_symlink()}
    with tempfile.TemporaryDirectory(prefix="threadbook-") as top:
        for name, data in {**files, **rules}.items():
            on_disk(Path(top), name).parent.mkdir(parents=True, exist_ok=True)
            on_disk(Path(top), name).write_bytes(data)
        env = {**repository.env, "GIT_DIR": str(repository.git_dir), "GIT_WORK_TREE": top}
        return ignored(Repository(Path(top), repository.git_dir, repository.common_dir, env), wanted)


def uncommitted(repository: Repository, paths: Iterable[str]) -> dict[str, str]:
    """For each of `paths` that differs from HEAD, git's two letters: `??` if untracked, `!!` if ignored."""
    wanted = list(paths)
    options = ("--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignored")
    rows = repository.names("status", *options, "--", *wanted) if wanted else []
    return {row[3:]: row[:2] for row in rows}


def likely_trunk(repository: Repository) -> str:
    """The branch that the remote calls its default, else a usual name, else the current branch."""
    remote = repository.ask("symbolic-ref", "--quiet", "refs/remotes/origin/HEAD") or ""
    names = (remote.removeprefix("refs/remotes/origin/"), "main", "master")
    current = repository.branch() or "main"
    return next((name for name in names if name and has_branch(repository, name)), current)


def last_shared(repository: Repository) -> str | None:
    """The newest commit of this branch that a rebase or a squash onto the trunk will leave in place."""
    trunk = likely_trunk(repository)
    tip = repository.commit_id(f"refs/heads/{trunk}") or repository.commit_id(f"refs/remotes/origin/{trunk}")
    return next(iter(repository.merge_bases(tip, "HEAD") if tip else ()), repository.head)


def has_branch(repository: Repository, name: str) -> bool:
    return any(repository.commit_id(f"refs/{kind}/{name}") for kind in ("heads", "remotes/origin"))


def name_first_branch(repository: Repository, name: str) -> None:
    repository.run("symbolic-ref", "HEAD", f"refs/heads/{name}")
