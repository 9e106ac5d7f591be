"""Laying the template's files beside a user's own. Nothing is overwritten, and nothing is written yet."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from threadbook.base.errors import ThreadbookError
from threadbook.base.text import canonical, is_binary
from threadbook.book.snapshot import to_text
from threadbook.commands.scaffold import ci_files, joining
from threadbook.commands.scaffold.render import Rendering
from threadbook.git.workspace import Place

BOOTSTRAPS = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")
RULE_FILES = (".gitignore", ".gitattributes")
BLOCK_NAME = "AGENTS.md#block"  # among the fingerprints

_IMPORT = b"@AGENTS.md\n"
_IMPORTS = re.compile(rb"^@(\./)?AGENTS\.md[ \t]*$", re.MULTILINE)


@dataclass
class Seeding:
    """The files to write, by their paths from the top of the repository, and what to tell the user."""

    place: Place
    rendering: Rendering
    files: dict[str, bytes] = field(default_factory=dict)
    executable: set[str] = field(default_factory=set)
    removed: set[str] = field(default_factory=set)
    made: dict[str, bytes] = field(default_factory=dict)  # the template's own text, by its own names
    found: set[str] = field(default_factory=set)  # the user's files in the template's places
    private: set[str] = field(default_factory=set)  # those of the user's that may hold their keys
    notes: list[str] = field(default_factory=list)

    def existing(self, name: str) -> str | None:
        """The path of the user's file of this name in any letter case, since some disks know no other."""
        path = self.spelt(name)
        return path if os.path.lexists(self.place.disk(path)) else None

    def spelt(self, name: str) -> str:
        if name in ci_files.GATES:
            return ci_files.gate_path(self.place, name)
        path = self.place.root
        for part in name.split("/"):
            folder = self.place.disk(path)
            if os.path.lexists(folder) and not folder.is_dir():
                hint = "Rename that file, or give the book a folder of its own with --book-dir."
                raise ThreadbookError(f"{path[:-1]} is a file, and the book needs a folder there", hint)
            names = [to_text(os.fsencode(it.name)) for it in folder.iterdir()] if folder.is_dir() else []
            twins = (it for it in sorted(names) if it.lower() == part.lower())
            path += (part if part in names or name.startswith(".") else next(twins, part)) + "/"
        return path[:-1]

    def is_blocked(self, name: str) -> bool:
        """Whether a file or a symlink stands where the way to `name` needs a folder."""
        try:
            folder = self.spelt(name).rpartition("/")[0]
        except ThreadbookError:
            return True
        return bool(folder) and self.target(folder) != folder

    def is_plain_file(self, path: str) -> bool:
        return self.place.disk(path).is_file() and self.target(path) == path

    def points_at_book(self, name: str) -> bool:
        text = canonical(self._read(self.target(self.spelt(name))) or b"")
        return b"state.md" in text.lower() or (name != BOOTSTRAPS[0] and bool(_IMPORTS.search(text)))

    def put(self, name: str) -> None:
        path = self.spelt(name)
        if self.target(path) != path:
            hint = "Give the book a folder of its own with --book-dir, or replace the symlink."
            raise ThreadbookError(f"{path} would be written through a symlink", hint)
        if path.endswith(ci_files.GITLAB_ASIDE):
            line = ci_files.include_line(self.place.root)
            self.notes.append(f"Your {ci_files.GITLAB} is unchanged. For the book's job, add to it: {line}")
        self.files[path] = self.made[name] = self.rendering.files[name]
        if name in self.rendering.executable:
            self.executable.add(path)

    def add(self, name: str) -> None:
        """Make the file or, if the user has one, join the two where that can be done."""
        if name in BOOTSTRAPS:
            self.add_bootstrap(name)
        elif (path := self.existing(name)) is None:
            self.put(name)
        elif name in RULE_FILES:
            self._add_rules(name, path)
        elif name not in ci_files.GATES:
            self.found.add(path)
        elif b"threadbook" not in (self._read(self.target(path)) or b"") or self.place.root:
            works = " The commit-msg hook checks the book without it." if name == ci_files.PRE_COMMIT else ""
            self.notes.append(f"Your {path} is unchanged.{works}")

    def add_bootstrap(self, name: str) -> None:
        if (path := self.existing(name)) is None:
            if name in self.rendering.files:
                self.put(name)
            return
        self.found.add(path)
        real, main = self.target(path), self.target(self.spelt(BOOTSTRAPS[0]))
        old = self._read(real)
        if real is None or old is None:
            self.notes.append(f"{path} is no text file in this repository, and is unchanged. {self._advice}")
            return
        made = self.rendering.files[BOOTSTRAPS[0]] if real == main else _IMPORT
        if real in self.files or joining.block_in(old) or canonical(old) == made:
            return
        if real != main and _IMPORTS.search(canonical(old)):
            if joining.block_in(self.files.get(main or "") or self._read(main) or b""):
                return
            made = b"AGENTS.md, which this file imports, says where the project's memory is.\n"
        if real == main:
            self.made[BLOCK_NAME] = joining.block_for(made)
        self.found.add(real)
        self.files[real] = joining.appended(old, joining.block_for(made))
        self.notes.append(f"Added a marked block to {real}.")

    def _add_rules(self, name: str, path: str) -> None:
        self.found.add(path)
        made, old = self.rendering.files[name], self._read(path)
        if old is None or self.place.disk(path).is_symlink() or not joining.suits_git(old):
            lines = ", ".join(line for line in joining.lines_of(made) if line.startswith(("/", '"')))
            ends = " with LF line ends" if old and b"\r" in old and b"\n" not in old else ""
            self.notes.append(
                f"Git cannot read {path}. Save it as a plain UTF-8 file{ends}, and add: {lines}"
            )
        elif (new := joining.with_rules(old, made)) != old:
            self.files[path], self.made[name] = new, made
            self.notes.append(f"Added the book's lines to {path}.")

    @property
    def _advice(self) -> str:
        state, rules = map(self.rendering.in_book, ("state.md", "rules.md"))
        return f"Have it say that a session starts by reading {state} and {rules}."

    def target(self, path: str) -> str | None:
        """Where a path leads, or None if that is outside the repository's files."""
        location = Path(os.path.realpath(self.place.disk(path)))
        if not location.is_relative_to(self.place.top) or location.is_symlink():
            return None
        parts = location.relative_to(self.place.top).parts
        return None if ".git" in parts else "/".join(to_text(os.fsencode(part)) for part in parts)

    def _read(self, path: str | None) -> bytes | None:
        """None for what is no text. A link to a file that is not there yet reads as empty."""
        if path is None or self.place.disk(path).is_dir():
            return None
        data = self.place.disk(path).read_bytes() if self.place.disk(path).exists() else b""
        return None if is_binary(data) else data
