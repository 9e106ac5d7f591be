"""Takes what the scanners found out of a text.

A password is recognised by its label, so a bare copy of it can only be masked by someone who knows the
book's values. Opening a book calls `use_known_secrets`, and from then on every output masks those too.
"""

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from threadbook.scan.copies import Values, merged, with_copies
from threadbook.scan.hits import Hit
from threadbook.scan.prefilter import encode_as
from threadbook.scan.privacy import find_personal
from threadbook.scan.secrets import find_secrets


@dataclass
class KnownSecrets:
    values: Values = field(default_factory=Values)
    false_alarms: set[str] = field(default_factory=set)  # digests of the values that a person has accepted


_source: ContextVar[Callable[[], KnownSecrets]] = ContextVar("known_secrets", default=KnownSecrets)


def use_known_secrets(source: Callable[[], KnownSecrets]) -> None:
    """`source` is not called until something is to be masked."""
    _source.set(source)


def known_secrets() -> KnownSecrets:
    return _source.get()()


def secrets_and_copies(data: bytes) -> list[Hit]:
    """Each credential in `data`, false alarm or not, and each copy of one from there or from the book."""
    return with_copies(data, find_secrets(data), known_secrets().values)


def secrets_to_mask(data: bytes) -> list[Hit]:
    """As `secrets_and_copies`, without the false alarms, and with copies that were cut short."""
    known = known_secrets()
    hits = [hit for hit in find_secrets(data) if hit.digest not in known.false_alarms]
    return merged([*with_copies(data, hits, known.values), *known.values.find_shortened(data)])


def mask(text: str, personal: bool = True) -> str:
    """`text` with `[kind]` for each of `secrets_to_mask`, and for each personal detail.

    A line from the middle of a key block cannot be recognised alone. To show a line of a file, use
    `replace_hits` on the whole file first.
    """
    data = text.encode(errors="surrogatepass")
    hits = secrets_to_mask(data) + (find_personal(data) if personal else [])
    if not hits:
        return text
    return replace_hits(data, hits, lambda hit: f"[{hit.kind}]".encode()).decode(errors="surrogatepass")


def mask_values(value: Any) -> Any:
    """Data for JSON, with no credential in any of its strings."""
    if isinstance(value, dict):
        return {key: mask_values(item) for key, item in value.items()}
    if isinstance(value, list):
        return [mask_values(item) for item in value]
    return mask(value, personal=False) if isinstance(value, str) else value


def replace_hits(data: bytes, hits: Iterable[Hit], marker: Callable[[Hit], bytes]) -> bytes:
    """`data` with a marker in place of each hit. Hits that overlap share the marker of the first."""
    pieces = []
    copied = 0
    for hit in sorted(hits, key=lambda hit: hit.start):
        if hit.start >= copied:
            pieces += [data[copied : hit.start], encode_as(marker(hit), data[hit.start : hit.end])]
        copied = max(copied, hit.end)
    return b"".join([*pieces, data[copied:]])
