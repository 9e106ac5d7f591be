"""Takes what the scanners found out of a text."""

from collections.abc import Callable, Iterable
from typing import Any

from threadbook.scan.hits import Hit
from threadbook.scan.privacy import find_personal
from threadbook.scan.secrets import find_secrets
from threadbook.scan.utf16 import encode_as


def mask(text: str, personal: bool = True) -> str:
    """`text` with `[kind]` for each credential, allowed or not, and for each personal detail.

    A line from the middle of a key block cannot be recognised alone. To show a line of a file, use
    `replace_hits` on the whole file first.
    """
    data = text.encode(errors="surrogatepass")
    hits = find_secrets(data) + (find_personal(data) if personal else [])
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
