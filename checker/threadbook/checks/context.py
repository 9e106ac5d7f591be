"""What a rule is given: a book, its history, and shared helpers."""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property, partial
from typing import Any, TypeVar

from threadbook.base.errors import Unreadable
from threadbook.book.config import SEVERITIES, Config, Severity
from threadbook.book.contents import Book
from threadbook.book.kinds import Kind
from threadbook.book.links import Links
from threadbook.book.pending_files import is_outside_note
from threadbook.book.snapshot import chunks_of, files_at, follow_symlinks, paths_to_compare
from threadbook.book.token_counts import cached_count
from threadbook.checks.append_only.result import AppendOnlyResult
from threadbook.checks.finding import Finding, Quote
from threadbook.checks.quotes import QuotableFile
from threadbook.checks.secret_scan import Scanner
from threadbook.git.timeline import Timeline
from threadbook.scan.tokens import Tokenizer

_Result = TypeVar("_Result")


def strictest(*severities: Severity) -> Severity:
    return max(severities, key=SEVERITIES.index)


class RuleContext:
    """A book in one snapshot and, in a git repository, the commits that led to it."""

    def __init__(
        self, book: Book, timeline: Timeline | None = None, only: Collection[str] | None = None
    ) -> None:
        self.book = book
        self.config = book.config
        self.timeline = timeline
        self.only = only  # if set, the rules may skip all other files
        self.append_only = AppendOnlyResult(timeline) if timeline else None
        self.file_findings_by_rule: dict[str, list[Finding]] | None = None
        # Commits that have a finding, or could get one from a later snapshot or another branch. A rule
        # adds those of the second sort itself. See commit_cache.py.
        self.uncacheable_commits: set[str | None] = set()
        self._shared: dict[object, Any] = {}
        self.notes: list[str] = []  # for the user, about what a rule could not check
        self._last_quoted: tuple[str, QuotableFile] | None = None

    @cached_property
    def tokenizer(self) -> Tokenizer:
        return Tokenizer(self.config.settings["tokenizer"])

    def count_tokens(self, text: str) -> int:
        return cached_count(self.tokenizer, self.book.file_cache, text)

    @cached_property
    def scanner(self) -> Scanner:
        return Scanner(self.book, self.timeline)

    @cached_property
    def links(self) -> Links:
        return Links(self.book)

    def shared(self, compute: "Callable[[RuleContext], _Result]") -> _Result:
        """Return the result of `compute`, which runs once however many rules need it."""
        if compute not in self._shared:
            self._shared[compute] = compute(self)
        result: _Result = self._shared[compute]
        return result

    def with_book(self, book: Book) -> "RuleContext":
        """Return the context for the same check of another version of the book."""
        timeline = Timeline(self.timeline.objects, book, self.timeline.scope) if self.timeline else None
        return RuleContext(book, timeline, self.only)

    def files(self) -> Iterator[str]:
        """Yield the path of each file to check."""
        if self.only is None:
            return iter(self.book.files)
        in_scope = (
            path for path in self.only if self.config.claims(path) or is_outside_note(self.config, path)
        )
        return filter(self.book.snapshot.stat, sorted(in_scope))

    def changed_files(self, wanted: Callable[[Config, str], bool]) -> list[str]:
        """Return the `wanted` files that have no kind, and are new or differ from every parent."""
        if self.timeline is None:
            return []
        snapshot = self.book.snapshot
        parents = [self.timeline.revision(commit) for commit in self.timeline.parents]
        paths = [
            path
            for path in paths_to_compare(next(iter(parents), None), snapshot)
            if path not in self.book.kinds and wanted(self.config, path)
        ]
        files = files_at(snapshot, paths)
        return sorted(path for path, file in files.items() if all(old.stat(path) != file for old in parents))

    def prefetch(self, paths: Iterable[str]) -> None:
        """Tell git which files will be read next, so that it can send them in batches."""
        if self.timeline:
            files = filter(None, map(self.book.snapshot.stat, paths))
            self.timeline.objects.prefetch([file.blob for file in files if file.mode == "file"])

    def records(self) -> Iterator[tuple[str, Kind]]:
        """Yield the path and the kind of each record to check."""
        if self.only is None:
            return iter(self.book.records.items())
        kinds = ((path, self.config.kind_of(path)) for path in self.files())
        return ((path, kind) for path, kind in kinds if kind and kind.holds_record(path))

    def quote(self, path: str, line: int | None, around: int | None = None) -> tuple[Quote, ...]:
        """Return a line with its secrets masked. A long line is cut down to the part `around` an offset."""
        if line is None:
            return ()
        snapshot = self.book.snapshot
        try:
            if not self._last_quoted or self._last_quoted[0] != path:
                self._last_quoted = (
                    path,
                    QuotableFile(partial(chunks_of, snapshot, follow_symlinks(snapshot, path))),
                )
            return self._last_quoted[1].quote(line, around=around)
        except Unreadable:
            return ()

    def effective_configs(self, parent_config: Config) -> list[Config]:
        """Return the configs that apply to a commit: its parent's, and that of `--base`."""
        base = self.timeline.base_config if self.timeline else None
        return [parent_config, base] if base and base is not parent_config else [parent_config]
