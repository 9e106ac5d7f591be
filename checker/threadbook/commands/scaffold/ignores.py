"""Folders of records that git ignores, where nothing would ever be committed."""

import os
import re

from threadbook.base.text import to_bytes
from threadbook.book.config import Config
from threadbook.book.snapshot import join
from threadbook.commands.scaffold import existing_files
from threadbook.commands.scaffold.existing_files import Seeding
from threadbook.commands.write.guard import unignore_hint, unignore_rule
from threadbook.git import setup
from threadbook.git.workspace import Place

_HEADING = b"# Threadbook: folders of records that other rules would hide"
_PROBE = "a-new-record.md"


def hidden_folders(place: Place, config: Config) -> list[str]:
    """From the top of the repository, each with a final slash. One within another is left out."""
    assert place.repository
    hidden = setup.ignored(place.repository, [it + _PROBE for it in _record_folders(place, config)])
    folders = sorted(it.removesuffix(_PROBE) for it in hidden)
    return [it for it in folders if not any(it != other and it.startswith(other) for other in folders)]


def warning(folder: str) -> str:
    return f"ignores {folder}, so records there are never committed"


def advice(place: Place, folder: str) -> str:
    return unignore_hint(place, folder + _PROBE)


def uncover(seeding: Seeding, config: Config) -> None:
    """Negate the rules that hide a new book's folders, unless they also hide files of the user's there."""
    place = seeding.place
    assert place.repository
    rules = place.root + ".gitignore"
    old = seeding.files.get(rules) or _on_disk(place, rules)
    may_write = seeding.target(rules) == rules and not place.disk(rules).is_dir()
    ours = {place.root + name for name in seeding.rendering.files}
    lines: list[bytes] = []
    for folder in hidden_folders(place, config):
        line = to_bytes(unignore_rule(place, folder))
        text = existing_files.appended(old, b"\n".join([_HEADING, *lines, line, b""]))
        states = setup.uncommitted(place.repository, [folder])
        if any(state == "!!" and path not in ours for path, state in states.items()):
            todo = f"It holds ignored files of yours, so move those first. {advice(place, folder)}"
        elif not may_write or setup.ignored_under(place.repository, [folder + _PROBE], {rules: text}):
            todo = advice(place, folder)
        else:
            lines.append(line)
            seeding.files[rules] = text
            seeding.notes.append(
                f"Git ignored {folder}, so {rules} now has `{unignore_rule(place, folder)}`."
            )
            continue
        seeding.notes.append(f"Git {warning(folder)}. {todo}")


def _record_folders(place: Place, config: Config) -> set[str]:
    """Transcripts are not among them: those that git ignores go to scratch/, and `import` says so."""
    found = {config.folder}
    for kind in (it for it in config.kinds.values() if not it.is_a("config")):
        for pattern in (*kind.patterns, kind.settings.get("new") or ""):
            fixed = re.split(r"[*?\[$]", pattern.replace("\\", "/"))[0].rpartition("/")[0]
            folder = join(config.root if pattern.startswith("/") else config.folder, fixed.lstrip("/") or ".")
            found.add(f"{folder}/" if folder not in (None, ".") else "")
    private = (config.folder + "scratch/", config.folder + "raw/transcripts/")
    return {
        folder
        for folder in found - {"", place.root}
        if folder.startswith(place.root)
        and not folder.startswith(private)
        and os.path.realpath(place.disk(folder)) == str(place.disk(folder))  # git follows no symlink
    }


def _on_disk(place: Place, path: str) -> bytes:
    return place.disk(path).read_bytes() if place.disk(path).is_file() else b""
