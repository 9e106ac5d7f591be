"""The little that a hook must know of a book, kept under git's directory so that no YAML is read."""

from __future__ import annotations

import marshal
import os
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    # A glob's fixed start, its wild parts, and the longest plain text in those.
    Pattern = tuple[str, tuple[str, ...], str]

_CONFIG_NAME = "threadbook.yml"
_CLOCK_TICK = 20_000_000  # nanoseconds within which two edits of a file may get the same time


class HookConfig:
    """Paths are folded and start at the top of the repository, unless they are folders on disk."""

    folder: str  # on disk: that of threadbook.yml
    top: str  # on disk
    git_dir: str  # on disk: the common one, or empty
    log_folder: str  # on disk
    root: str
    guarded: list[Pattern]  # every file whose change could be denied, and perhaps more
    agents: list[str]  # those in `owners`
    policies: list[dict[str, Any]]
    searches: bool  # on each prompt
    error: str  # why the committed config stands in for the one on disk
    stamps: dict[str, tuple[int, ...] | None]  # of all the files that this was made from

    def __init__(self, facts: dict[str, Any]) -> None:
        vars(self).update(facts)

    def path_of(self, location: str) -> str | None:
        """None for what lies outside the repository. `location` is whole, and has no symlink in it."""
        top, location = _folded(self.top).rstrip("/") + "/", _folded(location) + "/"
        return location[len(top) : -1] if location.startswith(top) else None

    def guards(self, location: str) -> bool:
        """Whether a change to this file, or to all in this folder, needs a closer look."""
        if (path := self.path_of(location)) is None:
            return False
        name = path[len(self.root) :] if path.startswith(self.root) else "/"
        if "/" not in name and (name.startswith((".", "readme")) or name.endswith(".md")):
            return True
        inside = path and path + "/"
        return any(
            matches(it, path)
            or it[0].startswith(inside)
            or (inside.startswith(it[0]) and os.path.isdir(location))
            for it in self.guarded
            if it[0].startswith(inside) or inside.startswith(it[0])
        )


def matches(pattern: Pattern, path: str) -> bool:
    fixed, wild, plain = pattern
    if not wild:
        return path == fixed
    if not (path.startswith(fixed) and plain in path):
        return False
    if wild == ("**",):
        return True
    from threadbook.book.kinds import Glob

    return Glob(fixed, wild).matches(path)


def as_file_name(text: str) -> str:
    """Without what no file's name can hold, which would stop the hook before it has judged the rest."""
    if text.isascii() and "\0" not in text:
        return text
    return "".join(
        "\ufffd" if it == "\0" or "\ud800" <= it < "\udc80" or "\udcff" < it <= "\udfff" else it
        for it in text
    )


def resolved_paths(path: str) -> list[str]:
    """Where a whole path lies and, if that is a symlink, where it leads."""
    folder, name = os.path.split(path.rstrip("/") or path)
    real = os.path.realpath(path)
    return list(dict.fromkeys([os.path.normpath(os.path.join(os.path.realpath(folder), name)), real]))


def nearest_config(location: str) -> str | None:
    """The folder of the nearest threadbook.yml at or above `location`, in the same repository."""
    for folder in _upwards(location):
        is_job = _folded(folder).endswith("/.github/workflows")
        if not is_job and os.path.lexists(os.path.join(folder, _CONFIG_NAME)):
            return folder
        if os.path.lexists(os.path.join(folder, ".git")) and not _is_scratch(folder):
            break
    return None


def _is_scratch(folder: str) -> bool:
    """Its empty repository only keeps `git clean` out: see git/scratch.py, which is slow to import."""
    return os.path.exists(os.path.join(folder, ".git", "threadbook-placeholder"))


def load_hook_config(folder: str) -> HookConfig:
    """Of the book that commands would find from this folder."""
    file = _cache_file(folder)
    try:
        with open(file or "", "rb") as opened:
            brief = HookConfig(marshal.load(opened))
        is_ours = __file__ in brief.stamps and os.path.join(folder, _CONFIG_NAME) in brief.stamps
        if is_ours and all(stamp(path) == known for path, known in brief.stamps.items()):
            return brief
    except (OSError, ValueError, EOFError, TypeError, AttributeError):
        pass
    began = time.time_ns()
    from threadbook.extras.hooks.config_reader import keep, learn

    facts, sources = learn(folder)
    facts["stamps"] = {path: stamp(path) for path in (__file__, os.path.join(folder, _CONFIG_NAME), *sources)}
    if file and all(it is None or it[0] < began - _CLOCK_TICK for it in facts["stamps"].values()):
        keep(file, marshal.dumps(facts))
    return HookConfig(facts)


def stamp(path: str) -> tuple[int, ...] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino


def git_dir_of(location: str) -> tuple[str, str] | None:
    """The top of the working tree, and its own git directory."""
    for folder in _upwards(location):
        if os.path.isdir(entry := os.path.join(folder, ".git")) and not _is_scratch(folder):
            return folder, entry
        if os.path.isfile(entry):
            with open(entry, "rb") as file:
                named = os.fsdecode(file.readline().removeprefix(b"gitdir:").strip())
            return (folder, git_dir) if os.path.isdir(git_dir := os.path.join(folder, named)) else None
    return None


def _cache_file(folder: str) -> str | None:
    if os.environ.get("THREADBOOK_NO_CACHE") or not (found := git_dir_of(folder)):
        return None
    name = _folded(folder[len(found[0]) :]).replace("/", "+")[-100:]
    return os.path.join(found[1], "threadbook", "brief" + name)


def _upwards(location: str) -> list[str]:
    folders = [location]
    while (parent := os.path.dirname(folders[-1])) != folders[-1]:
        folders.append(parent)
    return folders


def _folded(location: str) -> str:
    location = location.replace(os.sep, "/")
    if location.isascii():
        return location.lower()
    import unicodedata

    return unicodedata.normalize("NFC", location).casefold()
