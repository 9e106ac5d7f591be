"""An existing `.secrets.baseline`, read so that it excuses only the values that somebody listed."""

import json
import posixpath
import unicodedata
from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

from threadbook.base.errors import Unreadable
from threadbook.base.text import decode
from threadbook.scan.hits import Hit

_REMAKE = "Make it again with `detect-secrets scan --no-verify > .secrets.baseline`, or delete it."


class _Entry(NamedTuple):
    path: str
    hashed_secret: str
    line: int | None
    is_secret: bool


class Baseline:
    """The findings that detect-secrets was told to accept. `Baseline()` accepts none."""

    def __init__(self, listed: Iterable[_Entry] = ()) -> None:
        self._by_path: dict[str, list[_Entry]] = {}
        for entry in listed:
            self._by_path.setdefault(entry.path, []).append(entry)
        self.entries: frozenset[tuple[str, str]] = frozenset(
            (entry.path, entry.hashed_secret)
            for entries in self._by_path.values()
            for entry in entries
            if not entry.is_secret
        )
        """The path and hash of each entry that excuses something."""

    @classmethod
    def parse(cls, data: bytes) -> "Baseline":
        try:
            document = json.loads(decode(data))
        except json.JSONDecodeError as error:
            raise Unreadable("it is not valid JSON", _REMAKE, error.lineno) from None
        except (RecursionError, ValueError):
            raise Unreadable("it is not a baseline of detect-secrets", _REMAKE) from None
        results = document.get("results") if isinstance(document, dict) else None
        if not isinstance(results, dict) or not all(isinstance(items, list) for items in results.values()):
            raise Unreadable("it has no `results` that list findings by file", _REMAKE)
        return cls(_entry(path, item) for path, items in results.items() for item in items)

    def unlisted(
        self, path: str, hits: list[Hit], original: Callable[[], list[Hit]] | None = None
    ) -> list[Hit]:
        """Those of the `hits` in `path` that the baseline does not excuse.

        For some kinds detect-secrets hashes only a part that many keys share. Such an entry excuses
        one value: the one on its line in `original()`, the file's hits when the baseline was last
        committed. Without that, it excuses the first hit that is on its line now.
        """
        entries = self._by_path.get(_normal(path))
        if not entries or not hits:
            return list(hits)
        real = {entry.hashed_secret for entry in entries if entry.is_secret}
        whole = {entry.hashed_secret for entry in entries}
        partial = {hashed for hit in hits for hashed in hit.baseline_hashes[1:]}
        then: Callable[[], list[Hit]] = cache(original or (lambda: hits))
        meant = {
            _meant_by(entry, then())
            for entry in entries
            if entry.hashed_secret in partial and (original or entry.line)
        }
        digests = {hit.digest for hit in meant if hit and original}

        def is_excused(hit: Hit) -> bool:
            if not hit.baseline_hashes or real.intersection(hit.baseline_hashes):
                return False
            return hit.baseline_hashes[0] in whole or (hit.digest in digests if original else hit in meant)

        return [hit for hit in hits if not is_excused(hit)]


def _meant_by(entry: _Entry, hits: list[Hit]) -> Hit | None:
    # A slim baseline has no line numbers. Its entry was made for the file's first such key.
    fitting = (hit for hit in hits if entry.hashed_secret in hit.baseline_hashes)
    return next((hit for hit in fitting if entry.line in (None, hit.line)), None)


def _entry(path: str, item: object) -> _Entry:
    if not isinstance(item, dict) or not isinstance(item.get("hashed_secret"), str):
        raise Unreadable("one of its findings has no `hashed_secret`", _REMAKE)
    line = item.get("line_number")
    return _Entry(
        _normal(path.replace("\\", "/")),
        item["hashed_secret"],
        line if isinstance(line, int) else None,
        bool(item.get("is_secret")),
    )


def _normal(path: str) -> str:
    return posixpath.normpath(unicodedata.normalize("NFC", path))
