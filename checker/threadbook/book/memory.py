"""What earlier runs worked out about each version of each file, under one config."""

import marshal
from collections.abc import Callable, Container
from typing import Any

from threadbook.base.cache import Cache

Row = tuple[Any, ...]


class Memory:
    """Rows are keyed by blob id and path. Only a file with no credential in it ever gets one."""

    def __init__(self, cache: Cache, unstored: Container[str]) -> None:
        self.cache = cache
        self.unstored = unstored  # on disk only, where a filter such as LFS may stand between id and bytes
        self._tables: dict[str, dict[str, Row]] = {}
        self._changed: set[str] = set()

    def table(self, name: str) -> dict[str, Row]:
        if name not in self._tables:
            loaded = self.cache.load(name)
            self._tables[name] = loaded if isinstance(loaded, dict) else {}
        return self._tables[name]

    def add(self, name: str, key: str, row: Row) -> None:
        self.table(name)[key] = row
        self._changed.add(name)

    def keep(self, name: str, keys: set[str]) -> None:
        """Once old versions outnumber these, they go."""
        table = self.table(name)
        if len(table) > len(keys) * 5 // 4 + 200:
            for key in table.keys() - keys:
                del table[key]

    def drop_rows(self, holds_secret: Callable[[bytes], object]) -> None:
        """A file with only a bare copy of a password looks clean, and its row may quote the copy."""
        for name, table in self._tables.items():
            if holds_secret(marshal.dumps(table)):
                for key in [key for key, row in table.items() if holds_secret(marshal.dumps((key, row)))]:
                    del table[key]
                    self._changed.add(name)

    def save(self) -> None:
        while self._changed:
            name = self._changed.pop()
            self.cache.store(name, self._tables[name])
