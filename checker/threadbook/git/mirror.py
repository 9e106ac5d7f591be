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

from threadbook.base.files import draft_beside, writing


def update_mirror(folder: Path, mirror: Path, skipped: Collection[str]) -> None:
    """Make `mirror` hold what `folder` does now, less the names `skipped` at its top."""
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
    """How many files came back. One whose name has been taken since comes back as `NAME-restored-1`."""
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
            with writing(target):
                _link(source, target)
            restored += 1
    return restored


def _files_in(folder: Path, skipped: Collection[str] = ()) -> Iterator[tuple[str, tuple[int, int]]]:
    """Each file's path, with its size and time. Hidden ones are locks, drafts, worktrees and settings."""
    for entry in list(os.scandir(folder)) if folder.is_dir() else ():
        if entry.name[0] == "." or entry.name in skipped:
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from ((f"{entry.name}/{name}", version) for name, version in _files_in(folder / entry.name))
        elif entry.is_file(follow_symlinks=False):
            facts = entry.stat()
            yield entry.name, (facts.st_size, facts.st_mtime_ns)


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
