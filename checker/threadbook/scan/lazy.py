"""Patterns that are compiled on first use. Most commits need none of them, and all would take 10 ms."""

import re
from typing import cast


class _Lazy:
    def __init__(self, source: bytes) -> None:
        self._source = source

    def __getattr__(self, name: str) -> object:
        value: object = getattr(re.compile(self._source), name)
        setattr(self, name, value)
        return value


def lazy_pattern(source: bytes) -> re.Pattern[bytes]:
    return cast(re.Pattern[bytes], _Lazy(source))
