"""The shipped cases: their steps, the findings that they expect, and their made-up credentials."""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from threadbook.base.errors import ThreadbookError

_NOTATION = re.compile(r"(error|warning) ([a-z-]+)(?: (?!@)(.+?))??(?::(\d+))?(?: @(\S+))?")

FOLDER = Path(__file__).parent
Step = Mapping[str, Any]

_LEAK_LENGTH = 12  # so many of a secret's random characters in a row do not appear by chance


@dataclass(frozen=True)
class Expected:
    """An expected finding, written `SEVERITY RULE [PATH[:LINE]] [@REVISION]`. Omitted parts match all."""

    text: str
    severity: str
    rule: str
    path: str | None
    line: int | None
    revision: str | None

    @classmethod
    def parse(cls, text: str) -> "Expected":
        match = _NOTATION.fullmatch(text)
        if not match:
            hint = "Write `SEVERITY RULE [PATH[:LINE]]`, as in `error size-bytes state.md`."
            raise ThreadbookError(f"`{text}` is not in the form `SEVERITY RULE [PATH[:LINE]]`", hint)
        return cls(text, match[1], match[2], match[3], int(match[4]) if match[4] else None, match[5])


def mismatches(
    texts: Iterable[str], findings: Iterable[Mapping[str, Any]], commit_id: Callable[[str], str]
) -> Iterator[str]:
    """Pair expected with actual findings, and yield a line for each that is left over on either side."""
    unmatched = list(findings)
    # The most exact first, so that a looser one does not take its finding.
    for expected in sorted(
        map(Expected.parse, texts), key=lambda item: (not item.line, not item.revision, not item.path)
    ):
        commit = commit_id(expected.revision) if expected.revision else None
        wanted = {"path": expected.path, "line": expected.line, "commit": commit}
        wanted |= {"severity": expected.severity, "rule": expected.rule}
        matching = [
            finding
            for finding in unmatched
            if all(value in (None, finding[key]) for key, value in wanted.items())
        ]
        if matching:
            unmatched.remove(matching[0])
        else:
            yield f"missing: {expected.text}"
    for finding in unmatched:
        location = "".join(
            f"{sign}{finding[key]}" for sign, key in ((" ", "path"), (":", "line")) if finding[key]
        )
        location += f" @{finding['commit'][:10]}" if finding["commit"] else ""
        yield f"unexpected: {finding['severity']} {finding['rule']}{location} ({finding['message'][:200]})"


@dataclass(frozen=True)
class Clause:
    number: str
    title: str  # for the clause of a rule, the rule's id

    @property
    def order(self) -> tuple[int, ...]:
        return tuple(map(int, self.number.split(".")))

    def is_named(self, name: str) -> bool:
        """Return whether `name` is its number, its section's number, its rule or its rule's family."""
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
    """Return what all cases share: the book that they start from, and the recipes for secrets."""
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
    """Return the cases of any of `clauses` whose titles hold all of `words`. Raises if there are none."""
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


@cache
def _parts(name: str) -> list[tuple[str, bool]]:
    """Return each part of a secret's recipe, and whether it is pseudo-random."""
    parts = []
    for index, part in enumerate(common()["secrets"][name]):
        if isinstance(part, str):
            parts.append((part, False))
        else:
            alphabet = common()["alphabets"][part["from"]]
            draws = (hashlib.sha256(f"{name} {index} {i}".encode()).digest()[0] for i in range(part["count"]))
            parts.append(("".join(alphabet[draw % len(alphabet)] for draw in draws), True))
    return parts


def secret(name: str) -> str:
    """Return the made-up credential of that name. It is the same in every run."""
    return "".join(text for text, _ in _parts(name))


def leaks(name: str, output: str) -> bool:
    """Return whether `output` holds a recognisable part of that secret's random characters."""
    return any(
        text[start : start + _LEAK_LENGTH] in output
        for text, is_random in _parts(name)
        if is_random
        for start in range(len(text) - _LEAK_LENGTH + 1)
    )
