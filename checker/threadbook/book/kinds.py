"""A kind of file, with all that it inherits through `like`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from threadbook.book.globs import Glob
from threadbook.markdown.names import key_of

Category = Literal["mutable", "append-only", "static"]
Progress = Literal["active", "paused", "closed"]
PROGRESS: tuple[Progress, ...] = ("active", "paused", "closed")

_SKELETON_NAME = re.compile(r"^(?:#{2,6} +([^$\n]+)|(\w[\w ]*):.*)$", re.MULTILINE)


def names(value: str | list[str] | None) -> tuple[str, ...]:
    """A config value that may be one name, a list of them, or null."""
    return (value,) if isinstance(value, str) else tuple(value or ())


@dataclass(frozen=True, eq=False)
class Kind:
    lineage: tuple[str, ...]  # its own name, then each kind that it is like
    globs: tuple[Glob, ...]
    settings: Mapping[str, Any]

    @property
    def name(self) -> str:
        return self.lineage[0]

    def is_a(self, name: str) -> bool:
        return name in self.lineage

    @property
    def patterns(self) -> tuple[str, ...]:
        """Its globs as the config writes them."""
        return names(self.settings["glob"])

    @property
    def category(self) -> Category:
        category: Category = self.settings.get("category", "mutable")
        return category

    @property
    def schema(self) -> str | None:
        """A shipped schema's file name or, after a slash, a path in the repository."""
        return self.settings.get("schema")

    def holds_record(self, path: str) -> bool:
        return self._has_records and (path.endswith(".md") or path.lower().endswith((".md", ".markdown")))

    @cached_property
    def _has_records(self) -> bool:
        return not (self.is_a("raw") or self.is_a("config"))

    def limit(self, unit: Literal["bytes", "tokens"]) -> int | None:
        limit: int | None = (self.settings.get("limits") or {}).get(unit)
        return limit

    def sections(self, demand: Literal["required", "expected"]) -> tuple[str, ...]:
        return names((self.settings.get("sections") or {}).get(demand))

    @cached_property
    def aliases(self) -> dict[str, str]:
        """From the key of each other name to the key that schemas use."""
        listed = self.settings.get("aliases") or {}
        return {key_of(alias): key_of(name) for name, others in listed.items() for alias in names(others)}

    def key(self, name: str) -> str:
        return self.aliases.get(key_of(name), key_of(name))

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        """The keys of the sections and fields that its settings speak of."""
        outline = [a or b for a, b in _SKELETON_NAME.findall(self.settings.get("skeleton") or "")]
        spoken = (*outline, *self.sections("required"), *self.sections("expected"), *self.aliases)
        return frozenset(self.key(name) for name in spoken)

    def progress(self, status: str) -> Progress:
        """What a status means. Its first words decide, and words that are not listed mean active."""
        said = key_of(status) + "_"
        listed = self.settings.get("statuses") or {}
        fitting = [
            (len(word), meaning)
            for meaning in PROGRESS
            for word in names(listed.get(meaning))
            if said.startswith(key_of(word) + "_")
        ]
        return max(fitting)[1] if fitting else "active"
