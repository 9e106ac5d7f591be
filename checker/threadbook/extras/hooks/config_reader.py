"""Reading a book's config into a brief."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from threadbook.base.errors import ThreadbookError
from threadbook.base.files import replace_file
from threadbook.base.package_data import schemas_dir
from threadbook.book.config import BASELINE_NAME, Config, Policy, load_config
from threadbook.book.config_files import ConfigError
from threadbook.book.kinds import Glob, fold
from threadbook.extras.hooks import log
from threadbook.extras.hooks.protected_settings import watched_paths
from threadbook.git.scratch import find_scratch
from threadbook.git.workspace import Place, standing_book


def learn(folder: str) -> tuple[dict[str, Any], list[str]]:
    """The fields of a `Brief`, and the files on which they depend."""
    with Place(Path(folder)) as place:
        book, tried, fault = standing_book(place), list[str](), ""
        try:
            load_config(book.snapshot, place.root, tried)
        except ConfigError as error:
            fault = f"{error.message}. Until that is mended, the committed settings hold."
        config = book.config
        own = [kind.schema[1:] for kind in config.kinds.values() if kind.schema and kind.schema[0] == "/"]
        globs = [glob for kind in config.kinds.values() for glob in kind.globs]
        globs += [Glob(fold(path), ()) for path in (*config.sources, *own, config.root + BASELINE_NAME)]
        globs += [Glob.parse("", path) for path in watched_paths(place.root)]
        # Files that have no kind, and lie among those that have, are scanned too.
        folders = {glob.fixed for glob in globs if glob.wild} | {fold(config.folder)}
        globs += [Glob(path, ("**",)) for path in sorted(folders) if len(path) > len(config.root)]
        facts = {
            "folder": str(place.folder),
            "top": str(place.top),
            "git_dir": str(place.repository.common_dir) if place.repository else "",
            "log_folder": str(find_scratch(place, config) / log.FOLDER),
            "root": fold(place.root),
            "guarded": [_pattern(glob) for glob in dict.fromkeys(globs)],
            "agents": list(config.owners),
            "policies": [_policy(config, policy) for policy in config.policies],
            "searches": config.settings.get("search") == "on-prompt",
            "error": fault,
        }
        sources = [*map(place.disk, tried), Path(__file__), *(schemas_dir() / "domains").glob("*.yml")]
        sources += [schemas_dir() / "clients", *(schemas_dir() / "clients").glob("*.json")]
        if (link := place.top / ".git").is_file():  # it changes when the first worktree is moved
            sources.append(link)
        return facts, list(map(str, sources))


def keep(file: str, data: bytes) -> None:
    with suppress(ThreadbookError):  # it is only a cache
        replace_file(Path(file), data)


def _pattern(glob: Glob) -> tuple[str, tuple[str, ...], str]:
    plain = [text for part in glob.wild if "[" not in part for text in re.split(r"[*?]", part)]
    return glob.fixed, glob.wild, max(plain, key=len, default="")


def _policy(config: Config, policy: Policy) -> dict[str, Any]:
    """A path names a file, or a folder with all that is in it."""
    forms = [form for path in policy.paths for form in (path, path.rstrip("/") + "/")]
    patterns = [_pattern(config.glob(form)) for form in dict.fromkeys(forms)]
    return policy._asdict() | {"paths": patterns}
