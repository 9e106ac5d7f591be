"""The shipped cases, as `schemas/cases.json` describes them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from threadbook.base.errors import ThreadbookError
from threadbook.conformance.expected import Expected

FOLDER = Path(__file__).parent
Step = Mapping[str, Any]


@dataclass(frozen=True)
class Clause:
    number: str
    title: str  # for the clause of a rule, the rule's id

    @property
    def order(self) -> tuple[int, ...]:
        return tuple(map(int, self.number.split(".")))

    def is_named(self, name: str) -> bool:
        """By its number, its section's number, its rule or its rule's family."""
        name = name.strip().lower().rstrip(".")
        return f"{self.number}.".startswith(f"{name}.") or f"{self.title}-".startswith(f"{name}-")


@dataclass(frozen=True, eq=False)
class Case:
    clause: Clause
    title: str
    steps: Sequence[Step]

    @property
    def rules(self) -> set[str]:
        """The rules that it expects a finding of."""
        return {Expected.parse(text).rule for step in self.steps for text in step.get("expect", ())}


def read(path: Path) -> Any:
    return yaml.load(path.read_text("utf-8"), getattr(yaml, "CSafeLoader", yaml.SafeLoader))


@cache
def common() -> Mapping[str, Any]:
    """What all cases share: the book that they start from, and the recipes for secrets."""
    shared: Mapping[str, Any] = read(FOLDER / "common.yml")
    return shared


@cache
def all_cases() -> tuple[Case, ...]:
    cases = [
        Case(Clause(group["clause"], group["title"]), title, steps)
        for path in sorted((FOLDER / "cases").glob("*.yml"))
        for group in read(path)
        for title, steps in group["cases"].items()
    ]
    return tuple(sorted(cases, key=lambda case: case.clause.order))


def select(clauses: Sequence[str] = (), words: Iterable[str] = ()) -> list[Case]:
    """The cases of any of `clauses` whose titles hold all of `words`. Never none."""
    hint = "`threadbook conformance --list` prints the clauses and their cases."
    for name in clauses:
        if not any(case.clause.is_named(name) for case in all_cases()):
            raise ThreadbookError(f"there is no clause or rule `{name}`", hint)
    cases = [case for case in all_cases() if not clauses or any(map(case.clause.is_named, clauses))]
    for word in words:
        cases = [case for case in cases if word.casefold() in case.title.casefold()]
        if not cases:
            raise ThreadbookError(f"no title of a chosen case holds `{word}`", hint)
    return cases
