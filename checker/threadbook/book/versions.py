"""Which texts are revised in place, and where their earlier versions are kept.

`entries/chapters/frost.md` always holds today's text. What it held before a revision is kept as
`entries/earlier/frost.3f9c2a71.md`, and a `Supersedes:` line links each version to the one before it.
"""

import hashlib
from collections.abc import Sequence

from threadbook.base.markdown.document import Link
from threadbook.base.patterns import lazy_pattern
from threadbook.base.text import to_bytes
from threadbook.book.config import Config
from threadbook.book.contents import Book
from threadbook.book.outline import named_path
from threadbook.book.snapshot import stem

FOLDER = "entries/earlier/"

_NAME = lazy_pattern(r"[^/]+\.[0-9a-f]{8}\.md")
_MAX_STEM_BYTES = 200


def is_earlier_version(config: Config, path: str) -> bool:
    """Return whether the path is that of a kept earlier version."""
    folder = config.folder + FOLDER
    return path.startswith(folder) and bool(_NAME.fullmatch(path, len(folder)))


def earlier_path(config: Config, path: str, lines: Sequence[bytes]) -> str:
    """Return the path for an earlier version. It has a hash of the text, so two branches choose the same."""
    digest = hashlib.sha256(b"\n".join(lines)).hexdigest()[:8]
    return f"{_prefix(config, path)}{digest}.md"


def is_named_after(config: Config, version: str, path: str) -> bool:
    """Return whether `version` is an earlier version whose name was made from that of `path`."""
    return is_earlier_version(config, version) and version.startswith(_prefix(config, path))


def _prefix(config: Config, path: str) -> str:
    name = to_bytes(stem(path))[:_MAX_STEM_BYTES].decode(errors="ignore") or "untitled"
    return f"{config.folder}{FOLDER}{name}."


def is_revisable(config: Config, path: str) -> bool:
    """Return whether the record is revised in place, as kinds published from drafts are, except `entry`."""
    kind = config.kind_of(path)
    if kind is None or not (kind.is_a("entry") and kind.holds_record(path) and config.protects(path)):
        return False
    published = {other.settings.get("publish") for other in config.kinds.values()} - {"entry"}
    return (
        not published.isdisjoint(kind.lineage)
        and not is_earlier_version(config, path)
        and config.protects(earlier_path(config, path, ()))
    )


def linked_version(book: Book, link: Link) -> str | None:
    """Return the earlier version that a link names. Only its file name counts, so records can move."""
    name = named_path(link).rpartition("/")[2]
    path = f"{book.config.folder}{FOLDER}{stem(name)}.md"
    return path if is_earlier_version(book.config, path) and book.snapshot.stat(path) else None


def linked_versions(book: Book, path: str) -> list[str]:
    """Return the earlier versions that a record's `Supersedes` lines name."""
    found = (linked_version(book, link) for link in book.outline(path).supersedes)
    return list(dict.fromkeys(filter(None, found)))


def current_versions(book: Book) -> dict[str, str]:
    """Return, for each earlier version, the file that holds the current text."""
    current: dict[str, str] = {}
    folder = book.config.folder + FOLDER
    if not book.files_under(folder):
        return current
    for path in book.superseding:
        if book.kinds[path].is_a("entry") and not is_earlier_version(book.config, path):
            waiting = linked_versions(book, path)
            for version in waiting:
                if version not in current:
                    current[version] = path
                    waiting += linked_versions(book, version)
    return current
