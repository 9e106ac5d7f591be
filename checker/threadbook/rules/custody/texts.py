"""The versions of protected files, compared with as little reading as will do."""

from collections.abc import Iterator, Mapping

from threadbook.book.appending import Lines, lines_of
from threadbook.book.config import Config
from threadbook.book.snapshot import Change, File
from threadbook.git.objects import Objects
from threadbook.text import is_binary


def is_log(config: Config, path: str) -> bool:
    kind = config.kind_of(path)
    return kind is not None and kind.is_a("log")


class Texts:
    def __init__(self, objects: Objects, base_config: Config | None) -> None:
        self.objects = objects
        self.base_config = base_config

    def guardian(self, judge: Config, path: str) -> Config | None:
        """The config that protects a path: the parent's, or else that of `--base`."""
        return next((c for c in (judge, self.base_config) if c and c.protects(path)), None)

    def lines(self, file: File | None, *, log: bool) -> Lines:
        if file is None or file.mode != "file":
            return ()
        return lines_of(self.objects.read(file.blob), skip_blank=log)

    def grew(self, old: File | None, new: File | None, *, log: bool) -> bool:
        """Whether `new` begins with all of `old`. Only regular files hold text that could be lost."""
        if old is None or old.mode != "file" or old == new:
            return True
        if new is None or new.mode != "file":
            return False
        if self.objects.known_to_grow(old.blob, new.blob):
            return True
        before, after = self.objects.read(old.blob), self.objects.read(new.blob)
        if after.startswith(before) and (before.endswith(b"\n") or is_binary(before)):
            return True
        lead = lines_of(before, skip_blank=log)
        return lines_of(after, skip_blank=log)[: len(lead)] == lead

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
        gone = {path: len(self.lines(old, log=True)) for path, (old, new) in changes.items() if not new}
        return sorted(changes, key=lambda path: -gone.get(path, 0))

    @staticmethod
    def likeliest(path: str, old: File, arrivals: Mapping[str, File]) -> Iterator[tuple[str, File]]:
        """The arrivals, those with the same bytes or the same name first."""
        name = path.rpartition("/")[2]
        return iter(sorted(arrivals.items(), key=lambda it: (it[1] != old, it[0].rpartition("/")[2] != name)))
