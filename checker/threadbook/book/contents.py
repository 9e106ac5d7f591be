"""A book in one snapshot: its files, their kinds, and their text read once."""

from functools import cached_property

from threadbook.book.config import Config
from threadbook.book.kinds import Kind, Progress
from threadbook.book.outline import Outline, outline_of
from threadbook.book.records import Record, read_record
from threadbook.book.schemas import KindSchema
from threadbook.book.snapshot import Snapshot, follow
from threadbook.errors import Unreadable
from threadbook.markdown.document import parse
from threadbook.text import decode

MAX_RECORD_BYTES = 16 << 20


class Book:
    def __init__(self, snapshot: Snapshot, config: Config) -> None:
        self.snapshot = snapshot
        self.config = config
        self._texts: dict[str, str] = {}
        self._records: dict[str, Record] = {}
        self._outlines: dict[str, Outline] = {}
        self._schemas: dict[str, KindSchema] = {}

    @cached_property
    def files(self) -> list[str]:
        """Every file of the book in order, with the READMEs and dotfiles that have no kind."""
        claimed = filter(self.config.claims, self.snapshot.paths())
        return sorted(path for path in claimed if self.snapshot.stat(path))

    @cached_property
    def kinds(self) -> dict[str, Kind]:
        return {path: kind for path in self.files if (kind := self.config.kind_of(path))}

    def paths_of(self, kind_name: str) -> list[str]:
        """The records of a kind, and of every kind that is like it."""
        return [path for path, kind in self.kinds.items() if kind.is_a(kind_name) and kind.holds_record(path)]

    def text(self, path: str) -> str:
        """Raises `Unreadable`."""
        if path not in self._texts:
            source = follow(self.snapshot, path)
            if (size := self.snapshot.size(source)) > MAX_RECORD_BYTES:
                message = f"it has {size:,} bytes, and a record may have {MAX_RECORD_BYTES:,}"
                raise Unreadable(message, "Split it, or keep it in raw/, which has no such limit.")
            self._texts[path] = decode(self.snapshot.read(source))
        return self._texts[path]

    def record(self, path: str) -> Record:
        """Raises `Unreadable`."""
        if path not in self._records:
            kind = self.config.kind_of(path)
            assert kind
            self._records[path] = read_record(
                path, kind, parse(self.text(path)), self.schema(kind).vocabulary
            )
        return self._records[path]

    def readable(self, path: str) -> Record | None:
        try:
            return self.record(path)
        except Unreadable:
            return None

    def outline(self, path: str) -> Outline:
        """Empty for a file that is no record, or cannot be read."""
        if path not in self._outlines:
            kind = self.config.kind_of(path) if self.snapshot.stat(path) else None
            record = self.readable(path) if kind and kind.holds_record(path) else None
            self._outlines[path] = outline_of(record) if record else Outline()
        return self._outlines[path]

    def progress(self, path: str) -> Progress:
        return self.kinds[path].progress(self.outline(path).status)

    def schema(self, kind: Kind) -> KindSchema:
        if kind.name not in self._schemas:
            self._schemas[kind.name] = KindSchema(self.snapshot, kind)
        return self._schemas[kind.name]
