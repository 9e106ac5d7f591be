"""The list of rules."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from importlib import import_module
from pkgutil import iter_modules
from typing import TYPE_CHECKING, Literal

from threadbook.book.config import Severity
from threadbook.checks import rules

if TYPE_CHECKING:
    from threadbook.checks.context import Subject
    from threadbook.checks.finding import Finding

FAMILIES = (
    *("layout", "file", "schema", "size", "history", "policy", "secret", "privacy", "commit"),
    *("session", "link", "thread", "knowledge", "entry"),
)

Check = Callable[["Subject"], Iterable["Finding"]]

# `files`: judges each file of one snapshot alone. `book`: judges the files of one snapshot together.
# `changes`: judges how the snapshot came about. `steps`: the same, at the severity of each step's parent.
Reads = Literal["files", "book", "changes", "steps"]


@dataclass(frozen=True)
class Rule:
    id: str
    default: Severity
    reads: Reads
    check: Check
    options: Mapping[str, int]  # with their defaults

    @property
    def family(self) -> str:
        return self.id.partition("-")[0]

    @property
    def explanation(self) -> str:
        return inspect.getdoc(self.check) or ""

    @property
    def summary(self) -> str:
        return self.explanation.partition("\n")[0]


_RULES: dict[str, Rule] = {}


def rule(id: str, default: Severity, reads: Reads, **options: int) -> Callable[[Check], Check]:
    """Register a rule. Its docstring is what `explain` and the docs print."""

    def register(check: Check) -> Check:
        _RULES[id] = Rule(id, default, reads, check, options)
        return check

    return register


def all_rules() -> dict[str, Rule]:
    for module in iter_modules(rules.__path__):
        import_module(f"{rules.__name__}.{module.name}")
    return dict(sorted(_RULES.items(), key=lambda item: FAMILIES.index(item[1].family)))
