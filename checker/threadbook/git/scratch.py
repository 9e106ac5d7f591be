"""Where a book's `scratch/` lies: one for all worktrees, so that no note goes with a removed one."""

from pathlib import Path

from threadbook.book.config import Config
from threadbook.book.snapshot import on_disk
from threadbook.git.place import Place
from threadbook.store.files import writing


def find_scratch(place: Place, config: Config) -> Path:
    """The folder, which may not exist yet."""
    return on_disk(_first_worktree(place), config.folder + "scratch")


def scratch_folder(place: Place, config: Config, name: str) -> Path:
    """A folder in it that exists, and that git ignores whatever the book's own .gitignore says."""
    folder = find_scratch(place, config) / name
    if not (ignore := folder / ".gitignore").exists():
        with writing(ignore):
            folder.mkdir(parents=True, exist_ok=True)
            ignore.write_bytes(b"*\n")
    return folder


def _first_worktree(place: Place) -> Path:
    repository = place.repository
    if repository is None or repository.git_dir == repository.common_dir:
        return place.top
    common = repository.common_dir
    if named := repository.ask("config", "--file", str(common / "config"), "core.worktree"):  # a submodule
        return (common / named).resolve()
    if common.name == ".git" and repository.setting("core.bare") != "true":
        return common.parent
    return common / "shared"  # a bare repository has no first worktree
