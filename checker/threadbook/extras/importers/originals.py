"""Keeping an unchanged copy of every source file in raw/."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from itertools import count

from threadbook.base.clients import all_clients
from threadbook.base.errors import ThreadbookError
from threadbook.base.text import canonical, is_binary, to_bytes
from threadbook.book.contents import Book
from threadbook.book.kinds import fold
from threadbook.extras.importers.earlier_imports import Original, Receipt
from threadbook.extras.importers.pieces import digest
from threadbook.scan.files import scan_file
from threadbook.scan.mask import mask
from threadbook.scan.secrets import find_secrets

_MAX_LISTED = 10
_BOOTSTRAP_FILES = {"AGENTS.md", *(client.bootstrap for client in all_clients().values() if client.bootstrap)}
# Under its own name such a file would be unprotected, or would act as configuration or instructions.
_SPECIAL_NAME = re.compile(
    rf"\..*|readme(\..*)?|{'|'.join(map(re.escape, sorted(_BOOTSTRAP_FILES)))}|threadbook\.ya?ml",
    re.IGNORECASE,
)
_NOT_PORTABLE = re.compile(r'[<>:"\\|?*\x00-\x1f\ud800-\udfff]|[. ]$')


def changed_files(files: Mapping[str, bytes], receipt: Receipt) -> dict[str, bytes]:
    """Return the files that are new or changed since the last import. Line endings do not count."""
    known = {path: original.sum for path, original in receipt.originals.items()}
    return {path: data for path, data in files.items() if known.get(path) != digest(canonical(data))}


def refuse_secrets(label: str, files: Mapping[str, bytes]) -> None:
    found = [f"{label}/{line}" for path, data in files.items() for line in _secrets(path, data)]
    if found:
        more = [f"and {len(found) - _MAX_LISTED:,} more"] if len(found) > _MAX_LISTED else []
        raise ThreadbookError(
            "\n  ".join(["the source holds a secret, so nothing was imported:", *found[:_MAX_LISTED], *more]),
            "Take it out of the source and revoke it, or leave the file out with `--exclude PATTERN`.\n"
            "If it is no real secret, end its line with `<!-- pragma: allowlist secret -->`.",
        )


def _secrets(path: str, data: bytes) -> Iterator[str]:
    for hit in find_secrets(to_bytes(path)):
        yield f"{mask(path, personal=False)}: its name holds {hit.label}"
    for hit in scan_file([data]).hits:
        if not hit.allowed:
            location = mask(f"{path}, in {hit.inside}" if hit.inside else path, personal=False)
            yield f"{location}:{hit.line}: [{hit.kind}] looks like {hit.label}"


def keep_originals(book: Book, receipt: Receipt, files: Mapping[str, bytes], above: str) -> dict[str, bytes]:
    """Return the files to write into raw/, and note them in the receipt.

    A file that only grew at its end grows in raw/ too. Any other change makes a new version. `above` is as
    much of the source folder's own path as is needed to keep a picture at `../` in the same relative place.
    """
    written = {}
    taken = {fold(path) for path in book.snapshot.paths()}
    taken |= {fold(receipt.folder + row.raw) for row in receipt.originals.values()}
    for path, data in files.items():
        earlier = receipt.originals.get(path)
        if earlier and _only_grew(book, receipt.folder + earlier.raw, data):
            name = earlier.raw
        else:
            name = next(
                candidate
                for candidate in _names(posixpath.normpath(posixpath.join(above, path)))
                if fold(receipt.folder + candidate) not in taken
            )
        taken.add(fold(receipt.folder + name))
        written[receipt.folder + name] = data
        receipt.add(Original(path, digest(canonical(data)), name))
    return written


def _only_grew(book: Book, raw: str, data: bytes) -> bool:
    if is_binary(data) or not book.snapshot.stat(raw):
        return False
    old = canonical(book.snapshot.read(raw))
    return canonical(data).startswith(old if old.endswith(b"\n") or not old else old + b"\n")


def _names(path: str) -> Iterator[str]:
    """Yield safe names for an original: `notes.md`, then `notes.v2.md`, and so on."""
    parts = (_NOT_PORTABLE.sub("_", part) for part in path.split("/"))
    name = "/".join("_" + part if _SPECIAL_NAME.fullmatch(part) else part for part in parts)
    stem, suffix = posixpath.splitext(name)
    yield name
    yield from (f"{stem}.v{version}{suffix}" for version in count(2))
