"""Names for new records and sessions that parallel work will not take too."""

import random
import re
import secrets
import unicodedata
from collections.abc import Container, Iterable
from string import Template

from threadbook.base.errors import ThreadbookError
from threadbook.base.markdown.names import key_of
from threadbook.book.config import Config
from threadbook.book.contents import Book
from threadbook.book.facts import fact_key
from threadbook.book.globs import fold
from threadbook.book.kinds import Kind
from threadbook.book.links import Links
from threadbook.book.snapshot import join
from threadbook.git.workspace import Place

MAX_SLUG_BYTES = 60

_EDIT_THAT = "Edit that file, or choose another title."
_RESERVED = re.compile(r"readme|con|prn|aux|nul|(?:com|lpt)\d")  # no kind; Windows' devices


def slug_of(title: str) -> str:
    """The title as a file name. Latin letters lose their accents, and other scripts stay."""
    letters = (unicodedata.normalize("NFD", letter) for letter in key_of(title))
    bare = "".join(it[0] if it[0].isascii() else it for it in letters)
    slug = unicodedata.normalize("NFC", bare).replace("_", "-")
    if len(slug.encode()) > MAX_SLUG_BYTES:
        slug = slug.encode()[:MAX_SLUG_BYTES].decode(errors="ignore")
        slug = slug.rpartition("-")[0] or slug
    return f"{slug}-1" if _RESERVED.fullmatch(slug) else slug or "untitled"


def random_suffix(seed: str = "") -> str:
    """A letter first, so that it never reads as a number. No vowels, so that it spells no word."""
    letters = "bcdfghjkmnpqrstvwxz"
    choice = random.Random(ascii(seed)).choice if seed else secrets.choice
    return choice(letters) + "".join(choice(letters + "23456789") for _ in range(3))


def is_shared(place: Place, config: Config) -> bool:
    """Whether somebody else may be writing to this book: another agent, branch, worktree or clone."""
    repository = place.repository
    if config.trunk or config.owners:
        return True
    if repository is None:
        return False
    branches = (repository.ask("for-each-ref", "--count=2", "refs/heads") or "").splitlines()
    return (
        len(branches) > 1 or (repository.common_dir / "worktrees").is_dir() or bool(repository.ask("remote"))
    )


def place_for(place: Place, book: Book, kind: Kind, title: str, date: str, seed: str = "") -> str:
    """Two people or threads of one name are the same. Two entries are not, so theirs never collide.

    With one `seed`, a name has the same suffix each time.
    """
    pattern, slug = kind.settings.get("new") or "", slug_of(title)
    repeats = "slug" in pattern and (kind.category == "append-only" or "$date" in pattern)
    stands_for_others = not 0 < len(key_of(title).encode()) <= MAX_SLUG_BYTES  # no letters, or cut short
    if not repeats and (namesake := _namesake(book, kind, title)):
        known_as = "" if book.outline(namesake).title.casefold() == title.casefold() else f", as “{title}”"
        raise ThreadbookError(f"{namesake} is there already{known_as}", _EDIT_THAT)
    if (repeats or stands_for_others) and is_shared(place, book.config):
        slug += f"-{random_suffix(seed)}"
    path = new_path(book.config, kind, slug, date)
    taken = Taken(place, book.snapshot.paths())
    there = next((it for it in book.kinds if fold(it) == fold(path)), path)
    if fold(path) in taken and not repeats and not ("slug" in pattern and book.outline(there).title):
        raise ThreadbookError(f"{there} is there already", _EDIT_THAT)
    return free_path(path, taken)


def _namesake(book: Book, kind: Kind, title: str) -> str | None:
    """A record that answers to this title. With an alias, a new file would take over its old links."""
    for path in Links(book).titled(title):
        other, outline = book.kinds[path], book.outline(path)
        is_kin = other is kind or (other.is_a("person") and kind.is_a("person"))
        aliases = filter(None, map(key_of, outline.aliases))
        if is_kin and (fact_key(outline.title) == fact_key(title) or key_of(title) in aliases):
            return path
    return None


def new_path(config: Config, kind: Kind, slug: str, date: str) -> str:
    """Where the kind's `new` puts a record."""
    pattern = kind.settings.get("new")
    if not pattern:
        hint = f"Write the file yourself, or give `kinds.{kind.name}.new` a path in {config.path}."
        raise ThreadbookError(f"the kind `{kind.name}` has no place for new records", hint)
    path = join(config.folder, Template(pattern).safe_substitute(slug=slug, date=date, title=slug))
    found = config.kind_of(path) if path else None
    if path is None or found is None or not found.is_a(kind.name):
        hint = f"In {config.path}, make `kinds.{kind.name}.new` match that kind's `glob`."
        raise ThreadbookError(f"`{pattern}` is not where a {kind.name} lies", hint)
    return path


def free_path(path: str, taken: Container[str]) -> str:
    """`path`, or else `path` with a number. `taken` holds folded paths."""
    name, dot, ending = path.rpartition(".") if "." in path.rpartition("/")[2] else (path, "", "")
    number = 1
    while fold(path) in taken:
        number += 1
        path = f"{name}-{number}{dot}{ending}"
    return path


class Taken:
    """The paths that are in use, on disk or in git, in any letter case."""

    def __init__(self, place: Place, paths: Iterable[str]) -> None:
        self.place = place
        self.folded = {fold(path) for path in paths}

    def __contains__(self, folded: object) -> bool:
        return folded in self.folded or (isinstance(folded, str) and self.place.disk(folded).exists())
