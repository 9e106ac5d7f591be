"""Reading and comparing the versions of protected files."""

import hashlib
from collections.abc import Iterator, Mapping
from itertools import chain, repeat

from threadbook.base.text import canonical_chunks, each_line, is_binary
from threadbook.book.config import Config
from threadbook.book.line_diff import Lines, lines_of
from threadbook.book.snapshot import Change, File
from threadbook.git.objects import Objects

# Above either limit, a text counts as an attachment: it may grow, but its lines are not compared.
MAX_TEXT_BYTES = 128 << 20
MAX_TEXT_LINES = 4 << 20


def is_session_log(config: Config, path: str) -> bool:
    """Whether the path is the session log, in which blank lines do not count."""
    kind = config.kind_of(path)
    return kind is not None and kind.is_a("log")


class TextVersions:
    """Compares files by their blobs, and reads as little of them as it can."""

    def __init__(self, objects: Objects, base_config: Config | None) -> None:
        self.objects = objects
        self.base_config = base_config
        self._last_large: Lines = ()
        self._attachments: dict[str, bool] = {}

    def protecting_config(self, parent_config: Config, path: str) -> Config | None:
        """Return the config that protects a path: the parent's, or else that of `--base`."""
        return next(
            (config for config in (parent_config, self.base_config) if config and config.protects(path)), None
        )

    def lines(self, file: File | None, *, is_log: bool) -> Lines:
        """Return the lines of a file, or none if it is missing or a link. `is_log` leaves blank lines out."""
        if file is None or file.mode != "file":
            return ()
        data = self.objects.read_if_small(file.blob)
        if data is not None and not is_binary(data):
            return lines_of(data, skip_blank=is_log)
        # Two versions of a large text share their equal lines in memory.
        pairs = zip(self._each_line(file, is_log), chain(self._last_large, repeat(b"")), strict=False)
        lines = [earlier if earlier == line else line for line, earlier in pairs]
        while lines and not lines[-1].strip():
            lines.pop()
        self._last_large = tuple(lines)
        return self._last_large

    def is_attachment(self, file: File) -> bool:
        """Whether the file is binary, or too large to compare by lines."""
        if file.blob not in self._attachments:
            size, first_chunk = self.objects.size(file.blob), next(iter(self.objects.chunks(file.blob)), b"")
            self._attachments[file.blob] = (
                is_binary(first_chunk)
                or size > MAX_TEXT_BYTES
                or (size > MAX_TEXT_LINES and self._has_too_many_lines(file))
            )
        return self._attachments[file.blob]

    def _has_too_many_lines(self, file: File) -> bool:
        chunks = canonical_chunks(self.objects.chunks(file.blob))
        return sum(chunk.count(b"\n") for chunk in chunks) > MAX_TEXT_LINES

    def _each_line(self, file: File, is_log: bool) -> Iterator[bytes]:
        """Iterate over a file's lines. An attachment counts as one line: a NUL and a hash of its bytes."""
        if self.is_attachment(file):
            data = self.objects.read_if_small(file.blob)
            return iter([b"\0" + (file.blob if data is None else hashlib.sha256(data).hexdigest()).encode()])
        lines = each_line(self.objects.chunks(file.blob))
        return filter(bytes.strip, lines) if is_log else lines

    def grew(self, old: File | None, new: File | None, *, is_log: bool) -> bool:
        """Whether `new` begins with all of `old`. Only regular files hold text that could be lost."""
        if old is None or old.mode != "file" or old == new:
            return True
        if new is None or new.mode != "file":
            return False
        if self.objects.known_to_grow(old.blob, new.blob):
            return True
        before, after = self.objects.read_if_small(old.blob), self.objects.read_if_small(new.blob)
        if before is None or after is None or old.blob in self.objects.unfetched:
            return self._grew_in_chunks(old, new, is_log)
        if after.startswith(before) and (before.endswith(b"\n") or is_binary(before)):
            return True
        prefix = lines_of(before, skip_blank=is_log)
        return lines_of(after, skip_blank=is_log)[: len(prefix)] == prefix

    def _grew_in_chunks(self, old: File, new: File, is_log: bool) -> bool:
        """Do the same as `grew` for files that are too large to hold in memory."""
        boundary = self.objects.boundary_after(old.blob, self.objects.chunks(new.blob))
        if boundary is not None and (b"\n" in boundary or b"\r" in boundary or self.is_attachment(new)):
            return True
        before, after = self._each_line(old, is_log), self._each_line(new, is_log)
        for line in before:
            if line != next(after, None):
                return not (line.strip() or any(map(bytes.strip, before)))
        return True

    @staticmethod
    def added_files(changes: Mapping[str, Change], config: Config) -> dict[str, File]:
        """Return the protected files that a step adds. A renamed file is one of them."""
        added = ((path, change.new) for path, change in changes.items() if change.old is None)
        return {path: new for path, new in added if new and new.mode == "file" and config.protects(path)}

    def longest_first(self, changes: Mapping[str, Change], added: Mapping[str, File]) -> list[str]:
        """Return the changed paths in the order in which they may claim an added file as their new name.

        A file that begins with a long text also begins with any prefix of it, so the long text chooses first.
        """
        if not added:
            return list(changes)
        deleted_lengths = {
            path: sum(1 for _ in self._each_line(old, True))
            for path, (old, new) in changes.items()
            if old and old.mode == "file" and not new
        }
        return sorted(changes, key=lambda path: -deleted_lengths.get(path, 0))

    @staticmethod
    def rename_candidates(path: str, old: File, added: Mapping[str, File]) -> Iterator[tuple[str, File]]:
        """Return the added files, those with the same bytes or the same name as the old one first."""
        name = path.rpartition("/")[2]
        targets = sorted(added, key=lambda new: (added[new] != old, new.rpartition("/")[2] != name))
        return ((target, added[target]) for target in targets)
