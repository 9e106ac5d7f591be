"""A kind of file, with its globs and all that it inherits through `like`."""

import fnmatch
import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeVar

from threadbook.base.markdown.names import key_of
from threadbook.base.patterns import lazy_pattern
from threadbook.book.dates import locate_date

_WILD = lazy_pattern(r"[*?\[]")

Category = Literal["mutable", "append-only", "static"]
Progress = Literal["active", "paused", "closed"]
Force = Literal["in force", "waiting", "rejected", "retired", "superseded"]

_SKELETON_NAME = lazy_pattern(r"^(?:#{2,6} +([^$\n]+)|(\w[\w ]*):.*)$", re.MULTILINE)
_FORMER_STATUS = lazy_pattern(r"^.*(?:~~|→|⇒|[-=]>)(?=\W*\w)")  # `~~proposed~~ accepted`, `draft -> final`
_BEFORE_DATE = ("", "as_of", "on", "since", "from")
# No kind needs to list these, since a record is in force by default. They are statuses all the same.
_ADOPTED = ["accepted", "approved", "adopted", "agreed", "decided", "final", "reinstated"]
_Meaning = TypeVar("_Meaning", bound=str)


def fold(path: str) -> str:
    """Return the form in which paths are compared: case-folded and in one Unicode normalization."""
    return path.lower() if path.isascii() else unicodedata.normalize("NFC", path).casefold()


class Glob(NamedTuple):
    """A path pattern that ignores case, split into its literal prefix and the rest."""

    fixed: str  # up to the first wildcard's folder, folded: `threads/clues/`, or the whole of `state.md`
    wild: tuple[str, ...]  # the parts of the path from there on

    @classmethod
    def parse(cls, base: str, pattern: str) -> "Glob":
        """Parse a pattern that is relative to `base`, a literal folder that ends in a slash or is empty."""
        pattern = pattern.replace("\\", "/")
        parts = [part for part in fold(pattern).split("/") if part not in ("", ".")]
        if pattern.endswith("/") or not parts:
            parts.append("**")
        count = next((i for i, part in enumerate(parts) if _WILD.search(part)), len(parts))
        fixed = fold(base).split("/")[:-1]
        for part in parts[:count]:
            fixed = fixed[:-1] if part == ".." else [*fixed, part]
        wild = tuple(parts[count:])
        return cls("/".join([*fixed, ""] if wild else fixed), wild)

    @property
    def specificity(self) -> tuple[bool, int, int, int]:
        """A sort key: a literal path beats a pattern, then a deeper folder wins, then more letters."""
        letters = sum(len(part.replace("*", "")) for part in self.wild)
        return (not self.wild, self.fixed.count("/"), letters, -self.wild.count("**"))

    def reaches(self, folder: str) -> bool:
        """Return whether it could match a file directly in `folder` (folded, with no final slash)."""
        return f"{folder}/".startswith(self.fixed) if self.wild else self.fixed.rpartition("/")[0] == folder

    def matches(self, folded: str) -> bool:
        """Return whether it matches a path that `fold` has been applied to."""
        if not self.wild:
            return folded == self.fixed
        if not folded.startswith(self.fixed):
            return False
        if self.wild == ("**",):
            return True
        parts = folded[len(self.fixed) :].split("/")
        reached = {0}  # how many parts the patterns so far can have used up
        for pattern in self.wild:
            if pattern == "**":
                reached = set(range(min(reached), len(parts) + 1))
            else:
                reached = {
                    i + 1 for i in reached if i < len(parts) and fnmatch.fnmatchcase(parts[i], pattern)
                }
            if not reached:
                return False
        return len(parts) in reached


def as_names(value: str | list[str] | None) -> tuple[str, ...]:
    """Return a config value that may be one name, a list of names or null, as a tuple."""
    return (value,) if isinstance(value, str) else tuple(value or ())


@dataclass(frozen=True, eq=False)
class Kind:
    """A kind of file, such as a thread or a chapter."""

    lineage: tuple[str, ...]  # its own name, then each kind that it is like
    globs: tuple[Glob, ...]
    settings: Mapping[str, Any]

    @property
    def name(self) -> str:
        return self.lineage[0]

    def is_a(self, name: str) -> bool:
        """Return whether this is the kind `name`, or inherits from it."""
        return name in self.lineage

    @property
    def patterns(self) -> tuple[str, ...]:
        """Its globs as the config writes them."""
        return as_names(self.settings["glob"])

    @property
    def category(self) -> Category:
        category: Category = self.settings.get("category", "mutable")
        return category

    @property
    def schema(self) -> str | None:
        """A shipped schema's file name or, after a slash, a path in the repository."""
        return self.settings.get("schema")

    @property
    def gives_guidance(self) -> bool:
        """Whether its entries bind later work while they are in force, as decisions do."""
        return bool(self.settings.get("guidance"))

    @property
    def holds_prose(self) -> bool:
        """Whether its text is part of the story."""
        return bool(self.settings.get("prose"))

    def holds_record(self, path: str) -> bool:
        """Return whether this file of the kind is parsed as a Markdown record."""
        return self._has_records and (path.endswith(".md") or path.lower().endswith((".md", ".markdown")))

    @cached_property
    def _has_records(self) -> bool:
        return not (self.is_a("raw") or self.is_a("config"))

    def limit(self, unit: Literal["bytes", "tokens"]) -> int | None:
        limit: int | None = (self.settings.get("limits") or {}).get(unit)
        return limit

    def sections(self, level: Literal["required", "expected"]) -> tuple[str, ...]:
        return as_names((self.settings.get("sections") or {}).get(level))

    @property
    def frozen_sections(self) -> tuple[str, ...]:
        """The sections that can only be added to, once a record has had a status that freezes them."""
        return as_names((self.settings.get("frozen") or {}).get("sections"))

    @cached_property
    def aliases(self) -> dict[str, str]:
        """The key that schemas use for a section or field, by the key of each other name for it."""
        listed = self.settings.get("aliases") or {}
        return {key_of(alias): key_of(name) for name, others in listed.items() for alias in as_names(others)}

    def key(self, name: str) -> str:
        """Return the key of a section's or a field's name, with aliases resolved."""
        return self.aliases.get(key_of(name), key_of(name))

    @cached_property
    def vocabulary(self) -> frozenset[str]:
        """The keys of the sections and fields that its settings mention."""
        outline = [a or b for a, b in _SKELETON_NAME.findall(self.settings.get("skeleton") or "")]
        mentioned = (*outline, *self.sections("required"), *self.sections("expected"), *self.aliases)
        mentioned += self.frozen_sections
        return frozenset(self.key(name) for name in mentioned)

    def progress(self, status: str) -> Progress:
        """Return whether a status means active, paused or closed. An unlisted one means active."""
        if status not in self._progress_by_status:
            listed: dict[Progress, list[str]] = self.settings.get("statuses") or {}
            self._progress_by_status[status] = _meaning_of(status, listed, "active")
        return self._progress_by_status[status]

    @cached_property
    def _progress_by_status(self) -> dict[str, Progress]:
        return {}

    def force(self, status: str) -> Force:
        """Return whether a status puts the record in force, or why not. An unlisted status does."""
        if status not in self._force_by_status:
            listed: dict[Force, list[str]] = {"superseded": ["superseded", "superceded"]}
            listed |= self.settings.get("not_in_force") or {}
            self._force_by_status[status] = _meaning_of(status, listed, "in force")
        return self._force_by_status[status]

    @cached_property
    def _force_by_status(self) -> dict[str, Force]:
        return {}

    def lists_status(self, setting: Literal["frozen", "evidence"], status: str) -> bool:
        """Return whether the status begins with one of the `statuses` of this setting."""
        listed = {"listed": (self.settings.get(setting) or {}).get("statuses")}
        return bool(_meaning_of(status, listed, ""))

    def knows_status(self, status: str) -> bool:
        """Return whether the status begins with a phrase that has a meaning for this kind."""
        listed = {"adopted": _ADOPTED} | (self.settings.get("statuses") or {})
        return bool(_meaning_of(status, listed, "")) or self.force(status) != "in force"


def _meaning_of(status: str, listed: Mapping[_Meaning, Any], default: _Meaning) -> _Meaning:
    """Return the meaning of the longest listed phrase that the status begins with."""
    if not status:
        return default
    status = _FORMER_STATUS.sub("", status)
    if (date := locate_date(status)) and key_of(status[: date.start]) in _BEFORE_DATE:
        status = status[date.end :]  # `2026-03-04 rejected`
    words = key_of(status) + "_"
    matches = [
        (len(phrase), meaning)
        for meaning, phrases in listed.items()
        for phrase in as_names(phrases)
        if words.startswith(key_of(phrase) + "_")
    ]
    return max(matches)[1] if matches else default
