"""Keeps credentials off the page: out of each file first, then out of whatever was made from it."""

from collections.abc import Iterator
from typing import Any

from threadbook.base.errors import Unreadable
from threadbook.book.contents import Book
from threadbook.book.snapshot import Overlay
from threadbook.scan.mask import mask, replace_hits, secrets_to_mask


def masked_text(text: str) -> str:
    """Every line keeps its number, also after a key block."""
    data = text.encode()
    hits = secrets_to_mask(data)
    return replace_hits(
        data, hits, lambda hit: f"[{hit.kind}]".encode() + b"\n" * data.count(b"\n", hit.start, hit.end)
    ).decode(errors="replace")


def masked_book(book: Book) -> Book:
    """Whole files are masked, since a line of a key block cannot be recognised alone."""
    changed = {}
    for path, kind in book.kinds.items():
        try:
            text = book.text(path) if kind.holds_record(path) else ""
        except Unreadable:
            continue
        if (masked := masked_text(text)) != text:
            changed[path] = masked.encode()
    return Book(Overlay(book.snapshot, changed), book.config) if changed else book


def masked_data(value: Any) -> Any:
    """For what no file's text shows: file names, and a key that Markdown's escapes had broken up."""
    if isinstance(value, str):
        return mask(value, personal=False)
    if not secrets_to_mask("\n".join(_strings(value)).encode(errors="replace")):
        return value
    if isinstance(value, dict):
        return {key: masked_data(item) for key, item in value.items()}
    return [masked_data(item) for item in value]


def _strings(value: Any) -> Iterator[str]:
    waiting = [value]
    while waiting:
        item = waiting.pop()
        if isinstance(item, str):
            yield item
        elif isinstance(item, dict | list | tuple):
            waiting.extend(item.values() if isinstance(item, dict) else item)
