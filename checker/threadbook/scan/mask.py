"""Masking credentials and personal data in a text.

A password is recognised by its label, so an unlabelled copy can only be masked by code that knows the book's
values. Opening a book calls `use_known_secrets`, and from then on every output masks those too.
"""

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import Any

from threadbook.base.patterns import lazy_pattern
from threadbook.scan.copies import SecretValues, with_copies
from threadbook.scan.hits import Hit, merge_hits
from threadbook.scan.prefilter import encode_as
from threadbook.scan.privacy import find_personal
from threadbook.scan.secrets import find_secrets

_LINE_END = lazy_pattern(rb"\r?\n[ \t>]*")


class KnownSecrets:
    """The values to mask, and the digests of the false alarms that a person has accepted."""

    def __init__(self, real: Iterable[Hit] = (), false_alarms: Iterable[str] = ()) -> None:
        self.values = SecretValues(real)
        self.false_alarms = set(false_alarms)


_source: ContextVar[Callable[[], KnownSecrets]] = ContextVar("known_secrets", default=KnownSecrets)


def use_known_secrets(source: Callable[[], KnownSecrets]) -> None:
    """Set where the known secrets come from. `source` is not called until something is to be masked."""
    _source.set(source)


def known_secrets() -> KnownSecrets:
    """Return the secrets of the open book, or none if no book is open."""
    return _source.get()()


def secrets_and_copies(data: bytes) -> list[Hit]:
    """Return each credential in `data`, even a false alarm, and each copy of one from there or the book."""
    return with_copies(data, find_secrets(data), known_secrets().values)


def secrets_to_mask(data: bytes) -> list[Hit]:
    """Return `secrets_and_copies` without the false alarms, and with the copies that were cut short."""
    known = known_secrets()
    hits = [hit for hit in find_secrets(data) if hit.digest not in known.false_alarms]
    return merge_hits([*with_copies(data, hits, known.values), *known.values.find_shortened(data)])


def mask(text: str, personal: bool = True) -> str:
    """Replace each credential and, with `personal`, each personal detail by `[kind]`.

    A line from the middle of a key block cannot be recognised alone. To show a line of a file, use
    `replace_hits` on the whole file first.
    """
    data = text.encode(errors="surrogatepass")
    hits = secrets_to_mask(data) + (find_personal(data) if personal else [])
    if not hits:
        return text
    return replace_hits(data, hits, lambda hit: f"[{hit.kind}]".encode()).decode(errors="surrogatepass")


def mask_values(value: Any) -> Any:
    """Mask the credentials in every string of a JSON value."""
    if isinstance(value, dict):
        return {key: mask_values(item) for key, item in value.items()}
    if isinstance(value, list):
        return [mask_values(item) for item in value]
    return mask(value, personal=False) if isinstance(value, str) else value


def replace_hits(data: bytes, hits: Iterable[Hit], marker: Callable[[Hit], bytes]) -> bytes:
    """Replace each hit by its marker. Hits that overlap share the marker of the first."""
    pieces = []
    copied = 0
    for hit in sorted(hits, key=lambda hit: hit.start):
        if hit.start >= copied:
            pieces += [data[copied : hit.start], _in_place_of(data[hit.start : hit.end], hit, marker(hit))]
        copied = max(copied, hit.end)
    return b"".join([*pieces, data[copied:]])


def _in_place_of(text: bytes, hit: Hit, marker: bytes) -> bytes:
    """Return the marker, once for each line of a wrapped key. An append-only file must keep its lines."""
    if hit.kind == "private-key" or b"\0" in text:
        return encode_as(marker, text)
    return marker + b"".join(line_end + marker for line_end in _LINE_END.findall(text))
