"""Finding the version of the template that an update brings."""

from dataclasses import dataclass
from pathlib import Path

from threadbook.base.errors import ThreadbookError
from threadbook.base.package_data import data_root
from threadbook.commands.scaffold.answers import Answers
from threadbook.commands.scaffold.origin import (
    Origin,
    copier_address,
    git_address,
    installed_origin,
    local_path,
)
from threadbook.commands.scaffold.pin import pinned, whole_source
from threadbook.commands.scaffold.render import Template
from threadbook.git.repository import GitError
from threadbook.git.template_repo import Source
from threadbook.git.workspace import Place


@dataclass(frozen=True)
class Wish:
    """Where the user wants the template from. By default: the newest version of the book's own source."""

    source: str | None = None
    ref: str | None = None
    installed: bool = False


@dataclass(frozen=True)
class Upstream:
    template: Template
    history: Source | None  # a repository that may hold the book's earlier versions too
    note: str = ""


def find_upstream(place: Place, stored: Answers, wish: Wish, scratch: Path) -> Upstream:
    recorded, old = str(stored.get("_src_path") or ""), str(stored.get("_commit") or "")
    if wish.source:
        folder = local_path(wish.source)
        address = folder.resolve().as_posix() if folder else copier_address(wish.source)
        if (source := _open(folder.resolve()) if folder else _fetch(wish.source, scratch)) is None:
            hint = "Name a clone of Threadbook, or its URL."
            raise ThreadbookError(f"{wish.source} is no git repository with the template", hint)
        return _pick(source, address, old, wish.ref)

    recorded = whole_source(place, recorded)
    folder = local_path(recorded) if recorded else data_root()
    if folder is None:
        if not wish.installed:
            return _pick(_fetch(recorded, scratch), recorded, old, wish.ref)
        return _installed(None, old, wish.ref)
    # A path that is still relative may have moved along with the book.
    for base in (place.folder.parent, place.folder, place.top, place.top.parent, place.start):
        source = _open(found := (base / folder).resolve())
        if source and (folder.is_absolute() or not old or source.commit(old)):
            if wish.installed:
                return _installed(source, old, wish.ref)
            is_whole = recorded and folder.is_absolute()
            return _pick(source, recorded if is_whole else found.as_posix(), old, wish.ref)
    if not (folder.is_absolute() or wish.installed) and (gone := pinned(place, "source")):
        hint = "Name where it is now with --source, or take this Threadbook's own with --installed."
        raise ThreadbookError(f"the book's template was in {gone}, which is no git repository now", hint)
    note = f"{recorded} is no git repository here, so this uses the template that is installed."
    return _installed(None, old, wish.ref, "" if wish.installed else note)


def _open(folder: Path) -> Source | None:
    return Source.at(folder) if folder.is_dir() else None


def _fetch(address: str, scratch: Path) -> Source:
    try:
        return Source.fetched(git_address(address), scratch / "source.git")
    except GitError as error:
        hint = "Check the network and your access, name another with --source, or use --installed."
        said = error.message.partition(": ")[2]
        raise ThreadbookError(
            f"cannot fetch the template from {copier_address(address)}\n{said}", hint
        ) from None


def _pick(source: Source, address: str, old: str, ref: str | None, note: str = "") -> Upstream:
    commit = source.commit(ref or source.newest())
    if commit is None or not source.has_template(commit):
        raise ThreadbookError(f"{address} has no template at `{ref or source.newest()}`", "Check --ref.")
    if old and (current := source.commit(old)) and source.is_before(commit, current):
        if ref:
            raise going_back(f"`{ref}`")
        commit = current
    return Upstream(Template(Origin(address, commit, source.time(commit)), source), source, note)


def _installed(history: Source | None, old: str, ref: str | None, note: str = "") -> Upstream:
    origin = installed_origin()
    if checkout := Source.at(data_root()):
        return _pick(checkout, origin.source, old, ref or "HEAD", note)
    if ref:
        raise ThreadbookError("--ref needs a git repository with the template", "Name one with --source.")
    own = local_path(origin.source)
    return Upstream(Template(origin), history or (_open(own) if own else None), note)


def going_back(what: str) -> ThreadbookError:
    hint = "Updates only go forward. Install a newer Threadbook, or take an update back with `git revert`."
    return ThreadbookError(f"{what} is older than the template that this book has", hint)
