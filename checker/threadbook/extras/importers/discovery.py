"""Finding the notes in what the user named, and what to call them."""

import os
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from threadbook.base.errors import ThreadbookError
from threadbook.base.markdown.names import key_of
from threadbook.base.text import to_text
from threadbook.book.config import Config
from threadbook.extras.importers.formats import FORMATS
from threadbook.git.scratch import find_scratch
from threadbook.git.workspace import Place

MAX_DEPTH = 4  # of folders below the one that was named
MAX_FOLDERS = 20_000

_HIDDEN_HOMES = (".context", ".opencode", ".memory-bank", ".kilocode", ".roo", ".cline")
_NOT_NOTES = frozenset(
    "node_modules vendor venv site-packages dist build target test tests testdata fixtures templates "  # noqa: SIM905
    "examples assets src lib internal pkg".split()
)


class Found(NamedTuple):
    format: str
    folder: Path
    only: str | None = None  # the one file that was named
    passed_over: tuple[str, ...] = ()  # a command for each other folder that looks like notes


def find_notes(place: Place, config: Config, given: Path, wanted: str | None) -> Found:
    if not given.exists():
        raise ThreadbookError(f"there is no {given}", "Name the folder that holds the notes.")
    start = given.resolve()
    if start.is_file():
        found = Found(wanted or _format_of(start.parent) or "notes", start.parent, start.name)
    elif (name := _format_of(start, wanted)) and name != "notes":
        found = Found(name, start)
    else:
        found = _search(place, config, given, wanted)
    if _is_the_books(place, config, found.folder / (found.only or "x.md")) or (
        not found.only and place.disk(config.folder) == found.folder
    ):
        hint = "Move the notes into a folder of their own, such as old-notes/, and name that."
        raise ThreadbookError(f"{given} is this book, or a part of it", hint)
    return found


def _search(place: Place, config: Config, given: Path, wanted: str | None) -> Found:
    start = given.resolve()
    every = list(_candidates(place, config, start, wanted))
    if wanted == "notes" and not _is_home(place, config, start) and not (start / ".git").exists():
        return Found(wanted, start)
    # Any project has some file that looks like notes, so a tool's own layout comes first.
    found = [it for it in every if it.format != "notes"] or every
    if len(found) == 1:
        others = [_command(given, it, found[0].folder) for it in every if it not in found]
        return found[0]._replace(passed_over=tuple(others[:10]))
    if found:
        hint = "\n  ".join(["Import one at a time:", *(_command(given, it) for it in found[:10])])
        raise ThreadbookError(f"{given} holds {len(found)} sets of notes", hint)
    if wanted:
        return Found(wanted, start)
    hint = f"Name the folder that holds them, and their format: `--from {'|'.join(FORMATS)}`."
    raise ThreadbookError(f"no notes of a known format were found in {given}", hint)


def _command(given: Path, found: Found, without: Path | None = None) -> str:
    words = [str(given / found.folder.relative_to(given.resolve())), "--from", found.format]
    if without and without.is_relative_to(found.folder):
        words += [
            "--exclude",
            f"/{GitIgnoreSpecPattern.escape(without.relative_to(found.folder).as_posix())}/",
        ]
    return shlex.join(["threadbook", "import", *words])


def _candidates(place: Place, config: Config, start: Path, wanted: str | None) -> Iterator[Found]:
    for seen, (top, inner, _) in enumerate(os.walk(start)):
        if seen == MAX_FOLDERS:
            raise ThreadbookError(
                f"there are more than {MAX_FOLDERS:,} folders to search", "Name one further down."
            )
        folder = Path(top)
        name = None if _is_home(place, config, folder) else _format_of(folder, wanted)
        if name:
            yield Found(name, folder)
        is_end = name not in (None, "notes") or len(folder.relative_to(start).parts) == MAX_DEPTH
        inner[:] = [
            it
            for it in sorted([] if is_end else inner)
            if (it in _HIDDEN_HOMES or not (it.startswith(".") or it.lower() in _NOT_NOTES))
            and not _is_the_books(place, config, folder / it / "x.md")
        ]
        if name == "notes":
            for it in inner:
                yield from (f for f in _candidates(place, config, folder / it, wanted) if f.format != "notes")
            inner.clear()


def _format_of(folder: Path, wanted: str | None = None) -> str | None:
    try:
        names = [entry.name.lower() for entry in folder.iterdir() if entry.is_file()]
        return next((n for n, it in FORMATS.items() if wanted in (None, n) and it.fits(folder, names)), None)
    except PermissionError:
        return None


def _is_home(place: Place, config: Config, folder: Path) -> bool:
    """The book's folder or its project's, which would pass for notes by the book's own files."""
    return folder in (place.disk(config.folder), place.folder) or place.top.is_relative_to(folder)


def own_parts(place: Place, config: Config, folder: Path) -> list[str]:
    """What is the book's in a folder that holds it, by paths from there. Folders end in a slash."""
    records = place.disk(config.folder)
    if not records.is_relative_to(folder):
        return []
    beside = [
        it
        for it in sorted(place.folder.iterdir())
        if it.is_relative_to(folder)
        and not it.is_relative_to(records)
        and _is_the_books(place, config, it / "x.md" if it.is_dir() else it)
    ]
    names = (it.relative_to(folder).as_posix() + "/" * it.is_dir() for it in (records, *beside))
    return [to_text(os.fsencode(name)) for name in names]


def shared_path(place: Place, given: Path) -> Path:
    """A path in scratch/ means the same in every worktree, though only the first has the folder."""
    config = place.working_book().config
    here, whole = place.disk(config.folder + "scratch"), given.resolve()
    if (
        whole.is_relative_to(here)
        and (shared := find_scratch(place, config) / whole.relative_to(here)).exists()
    ):
        return shared
    return given


def _is_the_books(place: Place, config: Config, file: Path) -> bool:
    if not file.is_relative_to(place.top):
        return False
    return config.kind_of(to_text(os.fsencode(file.relative_to(place.top).as_posix()))) is not None


def project_of(place: Place, folder: Path) -> Path:
    """The repository that holds the notes or, with none, the folder above them."""
    if folder.is_relative_to(place.top):
        return place.top
    holder = next((it for it in (folder, *folder.parents) if (it / ".git").exists()), None)
    above = folder.parent.parent if folder.parent.name.startswith(".") else folder.parent
    return holder if holder and not Path.home().is_relative_to(holder) else above


def label_of(place: Place, folder: Path) -> str:
    """Its path in this repository or, after the project's name, in another. Never a home folder's name."""
    project = project_of(place, folder)
    is_named = project != place.top and not Path.home().is_relative_to(project)
    parts = (*([project.name] if is_named else []), *folder.relative_to(project).parts) or (folder.name,)
    label = "/".join(" ".join(to_text(os.fsencode(part)).split()) for part in parts)
    return "".join(letter for letter in label if letter.isprintable()) if key_of(label) else "notes"
