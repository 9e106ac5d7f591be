"""Globs as a config writes them: `*` stays in one folder, `**` crosses them, and case does not count."""

import fnmatch
import re
import unicodedata
from dataclasses import dataclass

_WILD = re.compile(r"[*?\[]")


def fold(path: str) -> str:
    """The form in which paths are compared: one case and one Unicode spelling."""
    return path.lower() if path.isascii() else unicodedata.normalize("NFC", path).casefold()


@dataclass(frozen=True)
class Glob:
    fixed: str  # up to the first wildcard's folder, folded: `threads/clues/`, or the whole of `state.md`
    wild: tuple[str, ...]  # the parts of the path from there on

    @classmethod
    def parse(cls, base: str, pattern: str) -> "Glob":
        """`base` is a folder that ends in a slash, or empty, and is taken literally."""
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
        """A whole name beats a pattern; then the deeper folder wins, then the more letters spelt out."""
        letters = sum(len(part.replace("*", "")) for part in self.wild)
        return (not self.wild, self.fixed.count("/"), letters, -self.wild.count("**"))

    def reaches(self, folder: str) -> bool:
        """Whether it could match a file right in this folder, which is folded and has no final slash."""
        return f"{folder}/".startswith(self.fixed) if self.wild else self.fixed.rpartition("/")[0] == folder

    def matches(self, folded: str) -> bool:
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
