"""Comparing the versions of protected files, and finding the kept version of a revised text."""

import hashlib
from collections.abc import Iterator, Mapping
from itertools import chain, repeat

from threadbook.base.text import canonical_chunks, each_line, is_binary
from threadbook.book.config import Config
from threadbook.book.line_diff import Lines, lines_of
from threadbook.book.snapshot import Change, File
from threadbook.git.objects import Objects

# Past either, a text counts as an attachment: it may grow, but its lines are not compared.
MAX_TEXT_BYTES = 128 << 20
MAX_TEXT_LINES = 4 << 20


def is_log(config: Config, path: str) -> bool:
    kind = config.kind_of(path)
    return kind is not None and kind.is_a("log")


class Texts:
    def __init__(self, objects: Objects, base_config: Config | None) -> None:
        self.objects = objects
        self.base_config = base_config
        self._last_large: Lines = ()
        self._attachments: dict[str, bool] = {}

    def guardian(self, judge: Config, path: str) -> Config | None:
        """The config that protects a path: the parent's, or else that of `--base`."""
        return next((c for c in (judge, self.base_config) if c and c.protects(path)), None)

    def lines(self, file: File | None, *, log: bool) -> Lines:
        if file is None or file.mode != "file":
            return ()
        data = self.objects.if_small(file.blob)
        if data is not None and not is_binary(data):
            return lines_of(data, skip_blank=log)
        # Two versions of a large text share the lines that they have alike.
        pairs = zip(self._each_line(file, log), chain(self._last_large, repeat(b"")), strict=False)
        lines = [earlier if earlier == line else line for line, earlier in pairs]
        while lines and not lines[-1].strip():
            lines.pop()
        self._last_large = tuple(lines)
        return self._last_large

    def is_attachment(self, file: File) -> bool:
        if file.blob not in self._attachments:
            size, opening = self.objects.size(file.blob), next(iter(self.objects.chunks(file.blob)), b"")
            self._attachments[file.blob] = (
                is_binary(opening)
                or size > MAX_TEXT_BYTES
                or (size > MAX_TEXT_LINES and self._has_too_many(file))
            )
        return self._attachments[file.blob]

    def _has_too_many(self, file: File) -> bool:
        chunks = canonical_chunks(self.objects.chunks(file.blob))
        return sum(chunk.count(b"\n") for chunk in chunks) > MAX_TEXT_LINES

    def _each_line(self, file: File, log: bool) -> Iterator[bytes]:
        """An attachment is one line: a NUL, and a name for its bytes."""
        if self.is_attachment(file):
            data = self.objects.if_small(file.blob)
            return iter([b"\0" + (file.blob if data is None else hashlib.sha256(data).hexdigest()).encode()])
        lines = each_line(self.objects.chunks(file.blob))
        return filter(bytes.strip, lines) if log else lines

    def grew(self, old: File | None, new: File | None, *, log: bool) -> bool:
        """Whether `new` begins with all of `old`. Only regular files hold text that could be lost."""
        if old is None or old.mode != "file" or old == new:
            return True
        if new is None or new.mode != "file":
            return False
        if self.objects.known_to_grow(old.blob, new.blob):
            return True
        before, after = self.objects.if_small(old.blob), self.objects.if_small(new.blob)
        if before is None or after is None or old.blob in self.objects.unfetched:
            return self._grew_in_chunks(old, new, log)
        if after.startswith(before) and (before.endswith(b"\n") or is_binary(before)):
            return True
        lead = lines_of(before, skip_blank=log)
        return lines_of(after, skip_blank=log)[: len(lead)] == lead

    def _grew_in_chunks(self, old: File, new: File, log: bool) -> bool:
        seam = self.objects.seam(old.blob, self.objects.chunks(new.blob))
        if seam is not None and (b"\n" in seam or b"\r" in seam or self.is_attachment(new)):
            return True
        before, after = self._each_line(old, log), self._each_line(new, log)
        for line in before:
            if line != next(after, None):
                return not (line.strip() or any(map(bytes.strip, before)))
        return True

    @staticmethod
    def arrivals(changes: Mapping[str, Change], config: Config) -> dict[str, File]:
        """The protected files that a step adds: where a renamed one can have gone."""
        added = ((path, change.new) for path, change in changes.items() if change.old is None)
        return {path: new for path, new in added if new and new.mode == "file" and config.protects(path)}

    def longest_first(self, changes: Mapping[str, Change], arrivals: Mapping[str, File]) -> list[str]:
        """The changed paths in the order in which they may claim an arrival as their new name.

        Whatever continues a long text also continues its beginning, so the long one has the first pick.
        """
        if not arrivals:
            return list(changes)
        gone = {
            path: sum(1 for _ in self._each_line(old, True))
            for path, (old, new) in changes.items()
            if old and old.mode == "file" and not new
        }
        return sorted(changes, key=lambda path: -gone.get(path, 0))

    @staticmethod
    def likeliest(path: str, old: File, arrivals: Mapping[str, File]) -> Iterator[tuple[str, File]]:
        """The arrivals, those with the same bytes or the same name first."""
        name = path.rpartition("/")[2]
        return iter(sorted(arrivals.items(), key=lambda it: (it[1] != old, it[0].rpartition("/")[2] != name)))
