"""A second name for each file of a folder, from which the files can be brought back.

The names are hard links, so they take no room and follow an edit that is made in place. Where the disk has
no hard links they are copies.
"""

import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path

from threadbook.store.files import draft_beside, writing


def update_mirror(folder: Path, mirror: Path, skipped: Collection[str]) -> None:
    """Make `mirror` hold what `folder` does now, less the names `skipped` at its top."""
    for name in _files_in(folder, skipped):
        with suppress(FileNotFoundError):  # it was deleted just now
            if not _is_same(folder / name, mirror / name):
                _link(folder / name, mirror / name)


def prune_mirror(folder: Path, mirror: Path) -> None:
    """Forget the files that `folder` no longer has."""
    for name in _files_in(mirror, ()):
        if not (folder / name).is_file():
            (mirror / name).unlink(missing_ok=True)
            with suppress(OSError):
                os.removedirs((mirror / name).parent)


def restore_from_mirror(folder: Path, mirror: Path) -> int:
    """How many files came back. One whose name has been taken since comes back as `NAME-restored-1`."""
    restored = 0
    for name in _files_in(mirror, ()):
        source, target = mirror / name, folder / name
        for number in count(1):
            if not os.path.lexists(target) or (
                target.is_file() and target.read_bytes() == source.read_bytes()
            ):
                break
            target = (folder / name).with_stem(f"{name.stem}-restored-{number}")
        if not target.exists():
            with writing(target):
                _link(source, target)
            restored += 1
    return restored


def _files_in(folder: Path, skipped: Collection[str]) -> Iterator[Path]:
    """Without hidden files and folders, which hold locks, drafts, worktrees and editors' settings."""
    for parent, folders, files in os.walk(folder):
        inside = Path(parent).relative_to(folder)
        left_out = () if inside.parts else skipped
        folders[:] = [name for name in folders if name[0] != "." and name not in left_out]
        for name in files:
            if name[0] != "." and name not in left_out and not Path(parent, name).is_symlink():
                yield inside / name


def _is_same(file: Path, other: Path) -> bool:
    if not other.is_file():
        return False
    one, two = file.stat(), other.stat()
    return (one.st_size, one.st_mtime_ns) == (two.st_size, two.st_mtime_ns)


def _link(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = draft_beside(target, os.getpid())
    try:
        try:
            os.link(source, draft)
        except OSError:
            shutil.copy2(source, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
