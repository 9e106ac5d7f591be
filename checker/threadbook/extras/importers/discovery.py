"""Finding the notes among the files under the path that the user named, and choosing a label for them."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from threadbook.base.errors import ThreadbookError
from threadbook.base.markdown.names import key_of
from threadbook.base.text import to_text
from threadbook.book.kinds import Kind
from threadbook.book.snapshot import on_disk
from threadbook.extras.importers.files import FileList, folder_reason, is_code, is_page, relative_path
from threadbook.extras.importers.formats import FORMATS, notes
from threadbook.extras.importers.receipts import Receipt
from threadbook.git.scratch import find_scratch
from threadbook.git.workspace import Workspace

MAX_DEPTH = 4  # of folders below the one that was named

_HIDDEN_NOTE_FOLDERS = frozenset(
    {".context", ".opencode", ".memory-bank", ".kilocode", ".roo", ".cline", ".serena", ".claude"}
)
_MEMORY_FOLDER = re.compile(r"/\.serena/memories$|/\.claude/(?:agent-memory|(?:projects/[^/]+/)?memory)$")
_NOT_NOTES = frozenset(
    {"build", "target", "test", "tests", "testdata", "fixtures", "templates", "examples", "assets"}
    | {"src", "lib", "internal", "pkg"}
)
_MANIFESTS = frozenset(
    {"package.json", "pyproject.toml", "setup.py", "requirements.txt", "cargo.toml", "go.mod", "pom.xml"}
    | {"build.gradle", "build.gradle.kts", "gemfile", "composer.json", "cmakelists.txt"}
)


class FoundNotes(NamedTuple):
    """A folder of notes, and its format."""

    folder: Path
    format: str


def find_notes(listed: FileList, wanted_format: str | None, kinds: Mapping[str, Kind]) -> list[FoundNotes]:
    """Return the folders to import, with the tools' own folders first.

    In a project of code these are only the folders that hold its memory. Anywhere else, every note counts.
    """
    top = listed.folder
    if listed.is_one_file:
        is_word = any(path.lower().endswith(".docx") for path in listed.paths)
        return [FoundNotes(top, wanted_format or ("docx" if is_word else _tool_format(top) or "notes"))]
    everything = [FoundNotes(top, wanted_format or "notes")]
    if wanted_format in ("notes", "docx"):
        return everything
    folders = _folders_to_search(listed)
    tools = _outermost(
        FoundNotes(folder, name) for folder in folders if (name := _tool_format(folder, wanted_format))
    )
    if wanted_format:
        return tools or everything
    visible = [path for path in listed.paths if not folder_reason(path)]
    other_notes = [
        path
        for path in filter(is_page, visible)
        if not notes.is_about_repository(path)
        and not any(on_disk(top, path).is_relative_to(found.folder) for found in tools)
    ]
    has_manifest = any(path.lower() in _MANIFESTS for path in visible)
    if tools and (has_manifest or listed.holds_book):
        return tools
    # A collection of notes may have a few scripts, or the manifest of the generator that publishes it.
    if sum(map(is_code, visible)) * (4 if has_manifest else 1) <= sum(map(is_page, visible)):
        if tools and not other_notes:
            return tools
        # Decision records are read as part of the notes around them, so that links lead both ways.
        return [*(found for found in tools if found.format != "adr"), *everything]
    named = _outermost(FoundNotes(folder, "notes") for folder in folders if notes.holds_notes(folder, kinds))
    if tools or named:
        return tools or named
    if not has_manifest:
        return everything
    hint = "Name the folder that holds them, or add `--from notes` to import every Markdown file."
    raise ThreadbookError(f"{listed.requested} is a project of code, and no notes were found in it", hint)


def _folders_to_search(listed: FileList) -> list[Path]:
    """Return the folders that have notes in or below them and may be a tool's, parents first."""
    parents = {parent for path in filter(is_page, listed.paths) for parent in PurePosixPath(path).parents}
    return [
        on_disk(listed.folder, parent.as_posix())
        for parent in sorted(parents)
        if len(parent.parts) <= MAX_DEPTH
        and all(
            name in _HIDDEN_NOTE_FOLDERS or not (folder_reason(f"{name}/") or name.lower() in _NOT_NOTES)
            for name in parent.parts
        )
    ]


def _outermost(candidates: Iterable[FoundNotes]) -> list[FoundNotes]:
    found: list[FoundNotes] = []
    for candidate in candidates:
        if not any(candidate.folder.is_relative_to(other.folder) for other in found):
            found.append(candidate)
    return found


def _tool_format(folder: Path, wanted_format: str | None = None) -> str | None:
    """Return the format of a folder that has some tool's layout, or None."""
    if not wanted_format and _MEMORY_FOLDER.search(folder.as_posix()):
        return "notes"
    names = [entry.name.lower() for entry in folder.iterdir() if entry.is_file()]
    allowed = (name for name in FORMATS if wanted_format in (None, name))
    return next((name for name in allowed if FORMATS[name].fits(folder, names)), None)


def assign_files(
    workspace: Workspace, listed: FileList, found: list[FoundNotes], receipts: Collection[Receipt]
) -> dict[FoundNotes, list[str]]:
    """Return the files of each source, by their path from its folder. The others are noted as left out.

    A file stays with the source that it was first imported with, even if that is a folder above or below the
    one that is named now. So importing `vault/people` and then `vault` brings in nobody twice.
    """
    by_label = {receipt.label: receipt for receipt in receipts}
    below = {parent for path in filter(is_page, listed.paths) for parent in PurePosixPath(path).parents}
    folders = [*listed.folder.parents, listed.folder]
    folders += [on_disk(listed.folder, parent.as_posix()) for parent in below if parent.parts]
    earlier: dict[Path, FoundNotes] = {}  # by the location of each file that was imported
    for folder in folders if receipts else ():
        if receipt := by_label.get(label_of(workspace, folder)):
            source = FoundNotes(folder, receipt.format)
            earlier |= {on_disk(folder, file): source for file in receipt.originals}
    # New files join an earlier source that already has files of their folder.
    joined = {
        source: next(
            (
                other
                for location, other in earlier.items()
                if source.folder.is_relative_to(other.folder)
                and location.is_relative_to(source.folder)
                and (other.format == "docx") == (source.format == "docx")
            ),
            source,
        )
        for source in found
    }
    innermost_first = sorted(found, key=lambda source: -len(source.folder.parts))
    files: dict[FoundNotes, list[str]] = defaultdict(list, {source: [] for source in joined.values()})
    for path in listed.paths:
        location = on_disk(listed.folder, path)
        around = (joined[source] for source in innermost_first if location.is_relative_to(source.folder))
        owner = next(around, None)
        if location in earlier and (earlier[location].format == "docx") == (found[0].format == "docx"):
            owner = earlier[location]
        if owner:
            files[owner].append(relative_path(location, owner.folder))
        elif is_page(path):
            reason = "a note outside the folders that were recognised: name it or its folder to import it"
            listed.left_out[path] = folder_reason(path) or reason
        else:
            listed.left_out[path] = folder_reason(path) or "not a note, and outside the folders of notes"
    return {source: paths for source, paths in files.items() if paths}


def shared_path(workspace: Workspace, requested: Path) -> Path:
    """Resolve a path in scratch/ to the shared folder, which only the main worktree has."""
    config = workspace.working_book().config
    here, whole = workspace.disk(config.folder + "scratch"), requested.resolve()
    if (
        whole.is_relative_to(here)
        and (shared := find_scratch(workspace, config) / whole.relative_to(here)).exists()
    ):
        return shared
    return requested


def project_of(workspace: Workspace, folder: Path) -> Path:
    """Return the repository that holds the notes or, if there is none, the folder above them."""
    if folder.is_relative_to(workspace.top):
        return workspace.top
    repository = next(filter(_is_repository, (folder, *folder.parents)), None)
    above = folder.parent.parent if folder.parent.name.startswith(".") else folder.parent
    return repository if repository and not Path.home().is_relative_to(repository) else above


def _is_repository(folder: Path) -> bool:
    """Return whether a folder is the top of a working tree. An empty `.git`, as sandboxes leave, is not."""
    return (folder / ".git").is_file() or (folder / ".git" / "HEAD").exists()


def label_of(workspace: Workspace, folder: Path) -> str:
    """Return the name for a source: its path in its project, after the name of any other project.

    The name of the user's home folder is never part of it.
    """
    project = project_of(workspace, folder)
    is_named = project != workspace.top and not Path.home().is_relative_to(project)
    parts = (*([project.name] if is_named else []), *folder.relative_to(project).parts) or (folder.name,)
    # Claude Code names a project's folder after its whole path, with dashes for the slashes.
    home = re.sub(r"[^A-Za-z0-9]", "-", str(Path.home()))
    parts = tuple(part.removeprefix(f"{home}-") for part in parts if part != home)
    label = "/".join(" ".join(to_text(os.fsencode(part)).split()) for part in parts)
    return "".join(letter for letter in label if letter.isprintable()) if key_of(label) else "notes"
