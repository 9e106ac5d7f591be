"""The part of a book's config that every hook needs, cached under .git so that a hook reads no YAML."""

from __future__ import annotations

import marshal
import os
import re
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    # A glob's fixed prefix, its parts with wildcards, and the longest literal text in those parts.
    Pattern = tuple[str, tuple[str, ...], str]

_CONFIG_NAME = "threadbook.yml"
CLOCK_TICK = 20_000_000  # nanoseconds within which two edits of a file may get the same time


class HookConfig:
    """What a hook knows about a book without opening it.

    A *location* is an absolute path on disk. A *path* is relative to the top of the repository, and is
    case-folded.
    """

    folder: str  # the location of the folder with threadbook.yml
    top: str  # the location of the working tree
    git_dir: str  # the location of git's common directory, or empty
    log_folder: str  # the location of the hook log's folder
    root: str  # the path of `folder`
    guarded: list[Pattern]  # matches every file whose change could be denied, and perhaps others
    prose: list[Pattern]  # matches the files of the kinds that hold prose
    agents: list[str]  # the names in `owners`
    policies: list[dict[str, Any]]
    searches_on_prompt: bool
    error: str  # what is wrong with the config on disk, if the committed one is used instead
    stamps: dict[str, tuple[int, ...] | None]  # for each file that this was derived from

    def __init__(self, fields: dict[str, Any]) -> None:
        vars(self).update(fields)

    def path_of(self, location: str) -> str | None:
        """Return the path for a location without symlinks, or None if it is outside the repository."""
        top, location = _fold(self.top).rstrip("/") + "/", _fold(location) + "/"
        return location[len(top) : -1] if location.startswith(top) else None

    def guards(self, location: str) -> bool:
        """Return whether a change to this file, or to everything in this folder, needs the full check."""
        if (path := self.path_of(location)) is None:
            return False
        name = path[len(self.root) :] if path.startswith(self.root) else "/"
        if "/" not in name and (name.startswith((".", "readme")) or name.endswith(".md")):
            return True  # the checker also looks at such files beside threadbook.yml
        inside = path and path + "/"
        for pattern in self.guarded:
            prefix = pattern[0]
            if prefix.startswith(inside):  # it is, or it contains, what the pattern matches
                return True
            if inside.startswith(prefix) and (matches(pattern, path) or os.path.isdir(location)):
                return True
        return False


def matches(pattern: Pattern, path: str) -> bool:
    """Match a path against a glob, trying the cheap tests before importing the real matcher."""
    fixed, wildcards, literal = pattern
    if not wildcards:
        return path == fixed
    if not (path.startswith(fixed) and literal in path):
        return False
    if wildcards == ("**",):
        return True
    from threadbook.book.kinds import Glob

    return Glob(fixed, wildcards).matches(path)


def as_file_name(text: str) -> str:
    """Replace characters that no file name can hold, since `os` would raise before the call is checked."""
    if text.isascii() and "\0" not in text:
        return text
    # Of the surrogates, only \udc80 to \udcff can be encoded: Python uses them for bytes that are not UTF-8.
    return re.sub("[\0\ud800-\udc7f\udd00-\udfff]", "\ufffd", text)


def resolved_paths(path: str) -> list[str]:
    """Resolve the folders of an absolute path. If it names a symlink, return both the link and its target."""
    folder, name = os.path.split(path.rstrip("/") or path)
    real = os.path.realpath(path)
    return list(dict.fromkeys([os.path.normpath(os.path.join(os.path.realpath(folder), name)), real]))


def nearest_config(location: str) -> str | None:
    """Return the folder of the nearest threadbook.yml at or above `location`, in the same repository."""
    for folder in self_and_parents(location):
        # The book's GitHub workflow is also called threadbook.yml.
        is_workflows = _fold(folder).endswith("/.github/workflows")
        if not is_workflows and os.path.lexists(os.path.join(folder, _CONFIG_NAME)):
            return folder
        if _is_top(folder):
            break
    return None


def _is_top(folder: str) -> bool:
    """Return whether a folder is the top of a working tree.

    An empty `.git` folder does not count, nor does the repository that protects scratch/ from `git clean`.
    """
    entry = os.path.join(folder, ".git")
    if os.path.exists(os.path.join(entry, "HEAD")):
        return not os.path.exists(os.path.join(entry, "threadbook-placeholder"))
    return os.path.isfile(entry)


def load_hook_config(folder: str) -> HookConfig:
    """Return the config of the book that a command would find from this folder, from the cache if valid."""
    file = cache_file(folder, "hook-config")
    try:
        with open(file or "", "rb") as cache:
            cached = HookConfig(marshal.load(cache))
        is_ours = __file__ in cached.stamps and os.path.join(folder, _CONFIG_NAME) in cached.stamps
        if is_ours and all(_stamp(path) == known for path, known in cached.stamps.items()):
            return cached
    except (OSError, ValueError, EOFError, TypeError, AttributeError):
        pass  # a missing or damaged cache is rebuilt
    started = time.time_ns()
    from threadbook.extras.hooks.config_reader import read_fields, write_cache

    fields, sources = read_fields(folder)
    fields["stamps"] = {
        path: _stamp(path) for path in (__file__, os.path.join(folder, _CONFIG_NAME), *sources)
    }
    # A file that changed just now could change again without getting a new stamp, so do not cache it yet.
    if file and all(known is None or known[0] < started - CLOCK_TICK for known in fields["stamps"].values()):
        write_cache(file, marshal.dumps(fields))
    return HookConfig(fields)


def _stamp(path: str) -> tuple[int, ...] | None:
    """Return values that change whenever a file does, or None if it is missing."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ctime_ns, status.st_mtime_ns, status.st_size, status.st_ino


def find_git_dir(location: str) -> tuple[str, str] | None:
    """Return the top of the working tree around `location` and its git directory, without running git."""
    top = next(filter(_is_top, self_and_parents(location)), None)
    if top is None:
        return None
    git_dir = os.path.join(top, ".git")
    if os.path.isfile(git_dir):  # a worktree or a submodule, whose file names its git directory
        with open(git_dir, "rb") as file:
            git_dir = os.path.join(top, os.fsdecode(file.readline().removeprefix(b"gitdir:").strip()))
    return (top, git_dir) if os.path.exists(os.path.join(git_dir, "HEAD")) else None


def cache_file(folder: str, purpose: str) -> str | None:
    """Return where a hook keeps something about the book in `folder`, or None if it can keep nothing."""
    if os.environ.get("THREADBOOK_NO_CACHE") or not (found := find_git_dir(folder)):
        return None
    name = _fold(folder[len(found[0]) :]).replace("/", "+")[-100:]
    return os.path.join(found[1], "threadbook", purpose + name)


def self_and_parents(location: str) -> list[str]:
    folders = [location]
    while (parent := os.path.dirname(folders[-1])) != folders[-1]:
        folders.append(parent)
    return folders


def _fold(location: str) -> str:
    location = location.replace(os.sep, "/")
    if location.isascii():
        return location.lower()
    import unicodedata

    return unicodedata.normalize("NFC", location).casefold()
