"""Where a book's `scratch/` lies: one for all worktrees, so that no note goes with a removed one."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from threadbook.book.config import Config
from threadbook.book.snapshot import on_disk
from threadbook.errors import ThreadbookError
from threadbook.git.place import Place
from threadbook.store import hook_log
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


def logged_hooks(
    place: Place, config: Config, wanted: Mapping[str, Sequence[str]], since: str, limit: int
) -> list[dict[str, str]]:
    """Rows of the hook log, with the faults that had to wait for it. Makes no log where there is none."""
    log = hook_log.HookLog(str(find_scratch(place, config) / hook_log.FOLDER))
    try:
        if place.repository:
            log.take_spool(str(place.repository.common_dir))
        return log.rows(wanted, since, limit) if Path(log.path).exists() else []
    except (hook_log.LogError, OSError) as error:
        hint = "Mend its folder's permissions, or delete the file: a new one is made."
        raise ThreadbookError(f"the hook log {log.path} cannot be used: {error}", hint) from None
    finally:
        log.close()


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
