"""A violation is a step that lost protected text. Its missing text is what a file must hold again."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from threadbook.book.config import Config
from threadbook.book.line_diff import MARKER, Edit, Lines, Owed, shared_lead, without
from threadbook.book.snapshot import File
from threadbook.git.timeline import Step


@dataclass(frozen=True, eq=False)
class Passage:
    """A step as the append-only rule sees it. With a trunk, one passage stands for a whole branch."""

    step: Step
    redacts: Callable[[str], bool]  # whether a `Redacts:` trailer names this path
    # A squash or a merge onto a trunk may put whole sessions between the log's own.
    joins: Literal["squash", "merge"] | None = None


@dataclass(eq=False)
class Event:
    """Something that happened to one protected file."""

    path: str
    commit: str | None
    judge: Config  # the parent's config
    old: File
    new: File | None


@dataclass(eq=False)
class Fault(Event):
    edits: tuple[Edit, ...] = ()
    unnamed_redaction: bool = False  # a trailer would have made it honest
    moved_to: str | None = None
    forced: bool = False  # the loss lies between what was pushed before and what is pushed now
    log: bool = False  # its lines were counted as in the log, without the blank ones
    other_parents: tuple[File, ...] = ()  # in a merge, their versions that the result does not begin with

    @property
    def removed(self) -> bool:
        return self.new is None or self.new.mode != self.old.mode


@dataclass(frozen=True)
class Debt:
    fault: Fault
    owed: Owed
    origin: str  # a blob that begins with `owed.lead`
    seen: int  # how many of the file's lines `owed` accounts for; later ones were appended since
    appendable: bool  # appending alone could still settle it
    log: bool  # once so, it stays so whatever the config, since `owed` has lost its blank lines
    redacted: bool = False  # the file has had a redaction, which a restore need not undo

    def caught_up(self, lines: Lines) -> "Debt":
        """With all that was appended up to `lines` owed too."""
        return self.moved_on(lines, lines[self.seen :])

    def moved_on(self, lines: Lines, appended: Iterable[bytes]) -> "Debt":
        """After the file became `lines` without settling the debt."""
        owed = Owed(self.owed.lead, (*self.owed.rest, *without(appended, ())))
        return replace(self, owed=owed, seen=len(lines), appendable=can_grow_into(lines, owed))

    def as_log(self, lines: Lines) -> "Debt":
        """For a file that has become the log. `lines` are all that it holds, the blank ones too."""
        owed = self.caught_up(lines).owed
        debt = replace(self, owed=Owed(without(owed.lead, ()), owed.rest), log=True)
        return debt.moved_on(without(lines, ()), ())

    def settled_by(self, lines: Lines, *, redacted: bool = False) -> bool:
        return self.owed.met_by(lines, redacted=redacted or self.redacted)


def can_grow_into(lines: Lines, owed: Owed) -> bool:
    return shared_lead(lines, owed.lead) == min(len(lines), len(owed.lead))


def new_debt(fault: Fault, owed: Owed, origin: str, lines: Lines) -> Debt:
    return Debt(fault, owed, origin, len(lines), can_grow_into(lines, owed), fault.log)


def owing_all(debts: Sequence[Debt], lines: Lines) -> Iterator[Debt]:
    """Settling a debt replaces the file and ends the later debts. So each owes their lines, less edits."""
    edited = [line for debt in debts for edit in debt.fault.edits for line in edit.put]
    for index, debt in enumerate(debts, 1):
        for held in (*(later.owed.lead + later.owed.rest for later in debts[index:]), lines):
            known = (*debt.owed.lead, *debt.owed.rest, *edited)
            others, spare = without(held, known), without(known, held)
            # A line and its redaction are one line.
            others = Owed((), others).lacking(spare, redacted=True) or ()
            debt = debt.moved_on(lines, (it for it in others if not _redacts_any(it, spare)))
        yield debt


def _redacts_any(line: bytes, lines: Lines) -> bool:
    return bool(MARKER.search(line)) and Owed((), lines).lacking((line,), redacted=True) != lines


# By path, oldest first. Settling one debt settles the later ones of its file: they owe text that it replaces.
Debts = dict[str, tuple[Debt, ...]]


def counted_alike(debts: Debts, is_log: Callable[[str], bool], held: Callable[[str], Lines]) -> Debts:
    """With blank lines left out of what is owed to each file that is now compared as the log."""
    turned = [path for path, owed in debts.items() if not owed[0].log and is_log(path)]
    recounted = {path: tuple(debt.as_log(held(path)) for debt in debts[path]) for path in turned}
    return debts | recounted if recounted else debts


@dataclass
class Outcome:
    faults: list[Fault] = field(default_factory=list)
    redactions: list[Event] = field(default_factory=list)
    settled: dict[Fault, str | None] = field(default_factory=dict)  # by which commit
    # By (commit, path): these files look new or grown, and hold no new work.
    restores: set[tuple[str | None, str]] = field(default_factory=set)

    @property
    def events(self) -> tuple[int, ...]:
        """How many there were of each sort."""
        return len(self.faults), len(self.redactions), len(self.restores)

    def settle(self, debts: Iterable[Debt], commit: str | None, path: str) -> None:
        self.restores.add((commit, path))
        for debt in debts:
            self.settled.setdefault(debt.fault, commit)
