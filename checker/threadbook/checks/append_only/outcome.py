"""What a replay saw."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from threadbook.checks.append_only.missing_text import Debt, Event, Fault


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
