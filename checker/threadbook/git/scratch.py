"""A book's `scratch/` folder: where it is, and the backup that survives `git clean`.

All worktrees share one folder, so that removing a worktree loses no note. A placeholder repository protects
it from `git clean -xfd`. `git clean -xffd` deletes even that, so the files are also mirrored in git's own
directory, and are restored from there.

The mirror consists of hard links, which take no room and follow an edit that is made in place. On a disk
without hard links, it consists of copies.
"""

import os
import shutil
import sys
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from weakref import WeakSet

from threadbook.base.cache import digest
from threadbook.base.errors import ThreadbookError
from threadbook.base.files import reporting_write_errors, temp_path_for
from threadbook.book.config import Config
from threadbook.book.snapshot import on_disk
from threadbook.git.placeholder import add_placeholder, ignore_on_every_branch
from threadbook.git.repository import Repository
from threadbook.git.setup import ignored
from threadbook.git.workspace import Workspace

_INTACT = ".intact"  # while this file is there, a missing note was deleted on purpose
_NOT_BACKED_UP = ("hooks", "site.html")  # a live database, and a page that a command makes

_to_back_up: WeakSet[Workspace] = WeakSet()


def update_mirror(folder: Path, mirror: Path, skipped: Collection[str]) -> None:
    """Make `mirror` hold what `folder` does now, except for the top-level names in `skipped`."""
    mirrored = dict(_files_in(mirror))
    for name, version in _files_in(folder, skipped):
        if mirrored.pop(name, None) != version:
            with suppress(FileNotFoundError):  # it was deleted just now
                _link(folder / name, mirror / name)
    for name in mirrored if folder.is_dir() else ():
        (mirror / name).unlink(missing_ok=True)
        with suppress(OSError):
            os.removedirs((mirror / name).parent)


def restore_from_mirror(folder: Path, mirror: Path) -> int:
    """Restore the missing files, and return their number.

    A file whose name has been taken since comes back as `NAME-restored-1`.
    """
    restored = 0
    for name, _ in _files_in(mirror):
        source, target = mirror / name, folder / name
        for number in count(1):
            if not os.path.lexists(target) or (
                target.is_file() and target.read_bytes() == source.read_bytes()
            ):
                break
            target = (folder / name).with_stem(f"{source.stem}-restored-{number}")
        if not target.exists():
            with reporting_write_errors(target):
                _link(source, target)
            restored += 1
    return restored


def _files_in(folder: Path, skipped: Collection[str] = ()) -> Iterator[tuple[str, tuple[int, int]]]:
    """Yield each file's path, size and time. Hidden ones are locks, worktrees and such, and are skipped."""
    for entry in list(os.scandir(folder)) if folder.is_dir() else ():
        if entry.name[0] == "." or entry.name in skipped:
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from ((f"{entry.name}/{name}", version) for name, version in _files_in(folder / entry.name))
        elif entry.is_file(follow_symlinks=False):
            stat = entry.stat()
            yield entry.name, (stat.st_size, stat.st_mtime_ns)


def _link(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary = temp_path_for(target, os.getpid())
    try:
        try:
            os.link(source, temporary)
        except OSError:
            shutil.copy2(source, temporary)
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)


def find_scratch(workspace: Workspace, config: Config) -> Path:
    """Return the folder, which may not exist yet.

    This restores notes that were cleaned away, and has the folder backed up when the workspace closes.
    """
    folder = on_disk(_first_worktree(workspace), config.folder + "scratch")
    repository = workspace.repository
    if repository and not folder.is_relative_to(repository.common_dir):
        mirror = repository.common_dir / "threadbook" / "scratch" / digest(config.folder)[:16]
        if mirror.is_dir() and not (folder / _INTACT).exists():
            if restore_from_mirror(folder, mirror):
                print("scratch/ had been deleted, and its notes are back.", file=sys.stderr)
            if not _protect(repository, config, folder):
                shutil.rmtree(mirror)
        if workspace not in _to_back_up:
            _to_back_up.add(workspace)
            workspace.on_close.callback(_back_up, repository, config, folder, mirror)
    return folder


def protect_scratch(workspace: Workspace, config: Config) -> None:
    """Make the folder before its first note, which an editor may write."""
    folder = find_scratch(workspace, config)
    if workspace.repository is None or folder.is_dir():
        return
    if ignored(workspace.repository, [f"{config.folder}scratch/notepad.md"]):
        with suppress(OSError):
            folder.mkdir(exist_ok=True)


def scratch_folder(workspace: Workspace, config: Config, name: str) -> Path:
    """Make and return a subfolder that git ignores, whatever the book's own .gitignore says."""
    folder = find_scratch(workspace, config) / name
    if not (ignore := folder / ".gitignore").exists():
        with reporting_write_errors(ignore):
            folder.mkdir(parents=True, exist_ok=True)
            ignore.write_bytes(b"*\n")
    return folder


def _back_up(repository: Repository, config: Config, folder: Path, mirror: Path) -> None:
    """Update the mirror. The command must not fail for this, even if the disk is full or read-only."""
    with suppress(OSError, ThreadbookError):
        # With a mirror and no `_INTACT`, the notes were cleaned away while the command ran.
        is_new = folder.is_dir() and not mirror.is_dir()
        if (folder / _INTACT).exists() or (is_new and _protect(repository, config, folder)):
            update_mirror(folder, mirror, _NOT_BACKED_UP)


def _protect(repository: Repository, config: Config, folder: Path) -> bool:
    """Make git ignore the folder, add its placeholder, and return whether that worked.

    A symlink is left alone, and so is a folder that the project uses for files that git sees.
    """
    path = f"{config.folder}scratch/"
    list_visible = ("ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", path)
    if folder.is_symlink() or (
        repository.names(*list_visible) and not ignored(repository, [path + "notepad.md"])
    ):
        return False
    ignore_on_every_branch(repository, path)
    if not ignored(repository, [path + "notepad.md"]):
        return False
    folder.mkdir(parents=True, exist_ok=True)
    add_placeholder(folder)
    (folder / _INTACT).touch()
    return True


def _first_worktree(workspace: Workspace) -> Path:
    """Return the top of the main worktree."""
    repository = workspace.repository
    if repository is None or repository.git_dir == repository.common_dir:
        return workspace.top
    common = repository.common_dir
    # A submodule's config names its working tree.
    if named := repository.try_run("config", "--file", str(common / "config"), "core.worktree"):
        return (common / named).resolve()
    if common.name == ".git" and repository.setting("core.bare") != "true":
        return common.parent
    return common / "shared"  # a bare repository has no first worktree
