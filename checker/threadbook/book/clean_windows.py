"""Skipping the parts of a large file in which an earlier scan found nothing.

A file that holds a credential, even a waived one, has no row in the cache, and a transcript that grows gets
a new blob id. Most of their windows stay the same, and hashing one is far faster than scanning it.
"""

from collections.abc import Callable, Iterable
from functools import partial
from hashlib import sha256
from weakref import WeakKeyDictionary

from threadbook.book.file_cache import FileCache
from threadbook.scan.files import FileScan, Window, scan_file
from threadbook.scan.hits import Hit

_TABLE = "clean-windows"
_SMALLEST = 1 << 18  # bytes; less is soon scanned
_MAX_WINDOWS = 10_000  # 10 GiB of text, scanned for both credentials and personal data

# By blob, for as long as a command has its cache open. They hold credentials, and so stay in memory.
_scans_with_hits: WeakKeyDictionary[FileCache, dict[str, FileScan]] = WeakKeyDictionary()


def cached_scan(cache: FileCache | None, blob: str, read: Callable[[], Iterable[bytes]]) -> FileScan:
    """Return `scan_file` of a blob, whose chunks `read` returns."""
    scans = {} if cache is None else _scans_with_hits.setdefault(cache, {})
    scan = scans.get(blob) or scan_file(read(), partial(cached_hits, cache))
    if scan.hits:
        scans[blob] = scan
    return scan


def cached_hits(cache: FileCache | None, window: Window, find: Callable[[bytes], list[Hit]]) -> list[Hit]:
    """Return `window.own_hits(find)`. The cache knows `find` by its name, so it must be a plain function."""
    if cache is None or len(window.data) < _SMALLEST:
        return window.own_hits(find)
    content = sha256(repr((find.__name__, window.own, window.heading)).encode())
    content.update(window.data)
    table, key = cache.table(_TABLE), content.hexdigest()[:32]
    if key in table:
        return []
    if not (hits := window.own_hits(find)):
        if len(table) >= _MAX_WINDOWS:
            table.clear()
        cache.add(_TABLE, key, ())
    return hits
