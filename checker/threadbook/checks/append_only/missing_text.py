"""What the replay records: violations, and the text that is missing because of them.

Restoring a file replaces it, so the restore must keep all that was appended since the violation:

    file      the missing text requires
    A B
    A X       A B at the start
    A X C     A B at the start, and C anywhere after it
    A Y C D   the same and D. A second violation requires A X C at the start, and D.

No file can begin with both `A B` and `A X C`. So restoring the oldest missing text of a file also resolves
the later ones, and `A B C D` resolves both. X and Y were edits and not appends, so they are not required.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from threadbook.book.config import Config
from threadbook.book.line_diff import (
    MARKER,
    LineEdit,
    Lines,
    RequiredText,
    common_prefix_length,
    lines_without,
)
from threadbook.book.snapshot import File
from threadbook.git.timeline import Step


@dataclass(frozen=True, eq=False)
class ReplayStep:
    """One step of the replay: a commit or, with a trunk, a whole branch."""

    step: Step
    redacts: Callable[[str], bool]  # whether a `Redacts:` trailer names this path
    # A squash or a merge onto a trunk may put whole sessions between the log's own.
    merge_kind: Literal["squash", "merge"] | None = None


@dataclass(eq=False)
class FileEvent:
    """Something that happened to one protected file in one step, such as a redaction."""

    path: str
    commit: str | None
    parent_config: Config
    old: File
    new: File | None


@dataclass(eq=False)
class Violation(FileEvent):
    """A step's loss of protected text from one file."""

    edits: tuple[LineEdit, ...] = ()
    lacks_trailer: bool = False  # it is a redaction, and only lacks its `Redacts:` trailer
    moved_to: str | None = None
    forced: bool = False  # the loss is between what was pushed before and what is pushed now
    is_log: bool = False  # the file was compared as the session log, without its blank lines
    other_parents: tuple[File, ...] = ()  # in a merge, their versions that the result does not begin with

    @property
    def removed(self) -> bool:
        """Whether the file was deleted, or replaced with a link."""
        return self.new is None or self.new.mode != self.old.mode


@dataclass(frozen=True)
class MissingText:
    """The text that a file must hold again to make up for a violation."""

    violation: Violation
    required: RequiredText
    origin: str  # a blob that begins with the text that is required at the start
    lines_seen: int  # how many of the file's lines `required` accounts for; later ones were appended since
    appendable: bool  # appending alone could still restore it
    # Blank lines are not counted. It stays set if the config changes, because `required` has lost them.
    is_log: bool
    redacted: bool = False  # the file has had a redaction, which a restore need not undo

    def with_appended(self, lines: Lines) -> "MissingText":
        """Return a copy that also requires those of `lines` that come after the first `lines_seen`."""
        return self.updated_to(lines, lines[self.lines_seen :])

    def updated_to(self, lines: Lines, appended: Iterable[bytes]) -> "MissingText":
        """Return a copy for the file as it is now, `lines`, that also requires the `appended` lines."""
        required = RequiredText(self.required.prefix, (*self.required.anywhere, *lines_without(appended, ())))
        return replace(
            self, required=required, lines_seen=len(lines), appendable=can_grow_into(lines, required)
        )

    def as_log(self, lines: Lines) -> "MissingText":
        """Return a copy without blank lines, for a file that has become the log and holds `lines`."""
        required = self.with_appended(lines).required
        missing = replace(
            self, required=RequiredText(lines_without(required.prefix, ()), required.anywhere), is_log=True
        )
        return missing.updated_to(lines_without(lines, ()), ())

    def is_restored_by(self, lines: Lines, *, redacted: bool = False) -> bool:
        """Whether a file with these lines holds all the required text."""
        return self.required.is_in(lines, redacted=redacted or self.redacted)


def can_grow_into(lines: Lines, required: RequiredText) -> bool:
    """Whether appending to `lines` could make them begin with the required text."""
    return common_prefix_length(lines, required.prefix) == min(len(lines), len(required.prefix))


def new_missing_text(violation: Violation, required: RequiredText, origin: str, lines: Lines) -> MissingText:
    """Start tracking the text that a violation lost from a file that now holds `lines`."""
    return MissingText(
        violation, required, origin, len(lines), can_grow_into(lines, required), violation.is_log
    )


def with_later_lines(missing_texts: Sequence[MissingText], lines: Lines) -> Iterator[MissingText]:
    """Yield each missing text of a merged file, extended with the lines of the later ones and of the file.

    Restoring one replaces the file and resolves the later ones, so it must keep their lines too. Lines that
    an edit put in are not required.
    """
    edited = [line for missing in missing_texts for edit in missing.violation.edits for line in edit.added]
    for index, missing in enumerate(missing_texts, 1):
        for version in (
            *(later.required.prefix + later.required.anywhere for later in missing_texts[index:]),
            lines,
        ):
            known = (*missing.required.prefix, *missing.required.anywhere, *edited)
            extra, unmatched = lines_without(version, known), lines_without(known, version)
            # A line and its redaction are one line.
            extra = RequiredText((), extra).missing_from(unmatched, redacted=True) or ()
            missing = missing.updated_to(lines, (line for line in extra if not _redacts_any(line, unmatched)))
        yield missing


def _redacts_any(line: bytes, lines: Lines) -> bool:
    """Whether `line` is the redacted form of one of `lines`."""
    return bool(MARKER.search(line)) and RequiredText((), lines).missing_from((line,), redacted=True) != lines


# The missing texts of each path, oldest first.
MissingByPath = dict[str, tuple[MissingText, ...]]


def recount_logs(
    missing_texts: MissingByPath, is_session_log: Callable[[str], bool], read_lines: Callable[[str], Lines]
) -> MissingByPath:
    """Drop the blank lines from what is missing in each file that has become the log."""
    new_logs = [path for path, texts in missing_texts.items() if not texts[0].is_log and is_session_log(path)]
    recounted = {
        path: tuple(missing.as_log(read_lines(path)) for missing in missing_texts[path]) for path in new_logs
    }
    return missing_texts | recounted if recounted else missing_texts


@dataclass
class ReplayEvents:
    """The violations, redactions and restores that a replay has found so far."""

    violations: list[Violation] = field(default_factory=list)
    redactions: list[FileEvent] = field(default_factory=list)
    restored_in: dict[Violation, str | None] = field(default_factory=dict)  # the commit that restored each
    # Pairs of a commit and a path. These files look new or longer, but were only restored.
    restores: set[tuple[str | None, str]] = field(default_factory=set)

    @property
    def counts(self) -> tuple[int, ...]:
        """The number of violations, of redactions and of restores."""
        return len(self.violations), len(self.redactions), len(self.restores)

    def record_restore(self, missing_texts: Iterable[MissingText], commit: str | None, path: str) -> None:
        """Record that a commit restored these missing texts at `path`."""
        self.restores.add((commit, path))
        for missing in missing_texts:
            self.restored_in.setdefault(missing.violation, commit)
