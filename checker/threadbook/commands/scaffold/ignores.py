"""Finding folders of records that git ignores, where nothing would ever be committed."""

import os
import re

from threadbook.base.text import to_bytes
from threadbook.book.config import Config
from threadbook.book.snapshot import join
from threadbook.commands.scaffold.existing_files import FilePlan, append_paragraph
from threadbook.commands.write.guard import unignore_hint, unignore_rule
from threadbook.git import setup
from threadbook.git.workspace import Workspace

_HEADING = b"# Threadbook: folders of records that other rules would hide"
_PROBE = "a-new-record.md"  # git is asked whether it would ignore a file of this name in each folder


def ignored_folders(workspace: Workspace, config: Config) -> list[str]:
    """Return the outermost folders of records that git ignores, each with a final slash."""
    probes = [folder + _PROBE for folder in _record_folders(workspace, config)]
    folders = sorted(
        path.removesuffix(_PROBE) for path in setup.ignored(workspace.require_repository(), probes)
    )
    return [
        folder
        for folder in folders
        if not any(folder != other and folder.startswith(other) for other in folders)
    ]


def warning(folder: str) -> str:
    """Return what to say after the word "git" about an ignored folder."""
    return f"ignores {folder}, so records there are never committed"


def advice(workspace: Workspace, folder: str) -> str:
    """Say how to stop git from ignoring a folder."""
    return unignore_hint(workspace, folder + _PROBE)


def unignore_folders(plan: FilePlan, config: Config) -> None:
    """Add a `!` rule for each ignored folder of a new book, unless that would expose files of the user's."""
    workspace = plan.workspace
    repository = workspace.require_repository()
    gitignore = workspace.root + ".gitignore"
    file = workspace.disk(gitignore)
    old = plan.files.get(gitignore) or (file.read_bytes() if file.is_file() else b"")
    is_writable = plan.resolve(gitignore) == gitignore and not file.is_dir()
    template_paths = {workspace.root + name for name in plan.rendered.files}
    rules: list[bytes] = []
    for folder in ignored_folders(workspace, config):
        rule = unignore_rule(workspace, folder)
        new = append_paragraph(old, b"\n".join([_HEADING, *rules, to_bytes(rule), b""]))
        statuses = setup.uncommitted(repository, [folder])
        if any(status == "!!" and path not in template_paths for path, status in statuses.items()):
            hint = f"It holds ignored files of yours, so move those first. {advice(workspace, folder)}"
            plan.notes.append(f"Git {warning(folder)}. {hint}")
        elif not is_writable or setup.ignored_under(repository, [folder + _PROBE], {gitignore: new}):
            plan.notes.append(f"Git {warning(folder)}. {advice(workspace, folder)}")
        else:
            rules.append(to_bytes(rule))
            plan.files[gitignore] = new
            plan.notes.append(f"Git ignored {folder}, so {gitignore} now has `{rule}`.")


def _record_folders(workspace: Workspace, config: Config) -> set[str]:
    """Return the folders in which the config expects records.

    That of transcripts is left out: if git ignores it, `import` uses scratch/ instead, and says so.
    """
    folders = {config.folder}
    for kind in config.kinds.values():
        if kind.is_a("config"):
            continue
        for pattern in (*kind.patterns, kind.settings.get("new") or ""):
            # The folder before the first wildcard or placeholder: `entries/$year/*.md` gives `entries`.
            fixed = re.split(r"[*?\[$]", pattern.replace("\\", "/"))[0].rpartition("/")[0]
            folder = join(config.root if pattern.startswith("/") else config.folder, fixed.lstrip("/") or ".")
            folders.add(f"{folder}/" if folder not in (None, ".") else "")
    private = (config.folder + "scratch/", config.folder + "raw/transcripts/")
    return {
        folder
        for folder in folders - {"", workspace.root}
        if folder.startswith(workspace.root)
        and not folder.startswith(private)
        and os.path.realpath(workspace.disk(folder)) == str(workspace.disk(folder))  # git follows no symlink
    }
