"""Adding the template's files and lines beside a user's own. Nothing is overwritten."""

import json
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from threadbook.base.clients import all_clients
from threadbook.base.errors import ThreadbookError, Unreadable
from threadbook.base.text import canonical, decode, encode_like, encoding_of, is_binary, to_bytes, to_text
from threadbook.base.yaml_loader import load_yaml
from threadbook.book.config import CONFIG_NAME
from threadbook.book.imports import BLOCK_BEGIN, BLOCK_END, marked_block
from threadbook.commands.scaffold import ci_files
from threadbook.commands.scaffold.render import Rendering
from threadbook.git.workspace import Place

RULES_HEADING = b"# Threadbook"

BOOTSTRAPS = (
    "AGENTS.md",
    *dict.fromkeys(client.bootstrap for client in all_clients().values() if client.bootstrap),
)
RULE_FILES = (".gitignore", ".gitattributes")
BLOCK_NAME = "AGENTS.md#block"  # among the fingerprints

_IMPORT = b"@AGENTS.md\n"
_IMPORTS = re.compile(rb"^@(\./)?AGENTS\.md[ \t]*$", re.MULTILINE)


def appended(old: bytes, text: bytes) -> bytes:
    """`text` as a new paragraph, in the encoding and with the line ends of `old`."""
    ending = canonical(old)[-2:]
    gap = b"" if ending in (b"", b"\n\n") else b"\n" if ending.endswith(b"\n") else b"\n\n"
    return old + encode_like(gap + text, old).removeprefix(encoding_of(old)[0])


def lines_of(data: bytes) -> list[str]:
    return canonical(data).decode("utf-8", "surrogateescape").split("\n")


def replaced(old: bytes, part: bytes, text: bytes) -> bytes:
    """`old` with `text` in the place of `part`, where its line ends are regular enough to find that."""
    mark = encoding_of(old)[0]
    before, after = (encode_like(it, old).removeprefix(mark) for it in (part, text))
    return old.replace(before, after, 1)


def block_in(data: bytes) -> bytes:
    """Threadbook's marked block, or nothing."""
    lines = lines_of(data)
    return to_bytes("".join(lines[index] + "\n" for index in marked_block(lines) or ()))


def block_for(bootstrap: bytes) -> bytes:
    """The template's bootstrap as a part of another, without the project's name."""
    title, _, rest = bootstrap.partition(b"\n")
    body = b"## Project memory\n" + rest if title.startswith(b"# ") else bootstrap
    return b"%s\n\n%s\n%s\n" % (BLOCK_BEGIN.encode(), body, BLOCK_END.encode())


def suits_git(rules: bytes) -> bool:
    """Git knows no UTF-16, and ends no line at a carriage return alone."""
    return encoding_of(rules)[1] == "utf-8" and (b"\n" in rules or b"\r" not in rules)


def with_rules(old: bytes, made: bytes) -> bytes:
    """A .gitignore or .gitattributes with the lines of the template's that it lacks.

    If it has all that name the book's own paths, the user has left the others out on purpose.
    """

    def plain(line: str) -> list[str]:
        return line.strip().lstrip("!/").replace("/ ", " ").rstrip("/").split()

    present = [plain(line) for line in lines_of(old)]
    missing = [line for line in lines_of(made) if line and line[0] != "#" and plain(line) not in present]
    if not any(line.startswith(("/", '"/')) for line in missing):
        return old
    return appended(old, b"\n".join([RULES_HEADING, *(to_bytes(line) for line in missing), b""]))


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
        if real in self.files or block_in(old) or canonical(old) == made:
            return
        if real != main and _IMPORTS.search(canonical(old)):
            if block_in(self.files.get(main or "") or self._read(main) or b""):
                return
            made = b"AGENTS.md, which this file imports, says where the project's memory is.\n"
        if real == main:
            self.made[BLOCK_NAME] = block_for(made)
        self.found.add(real)
        self.files[real] = appended(old, block_for(made))
        self.notes.append(f"Added a marked block to {real}.")

    def _add_rules(self, name: str, path: str) -> None:
        self.found.add(path)
        made, old = self.rendering.files[name], self._read(path)
        if old is None or self.place.disk(path).is_symlink() or not suits_git(old):
            lines = ", ".join(line for line in lines_of(made) if line.startswith(("/", '"')))
            ends = " with LF line ends" if old and b"\r" in old and b"\n" not in old else ""
            self.notes.append(
                f"Git cannot read {path}. Save it as a plain UTF-8 file{ends}, and add: {lines}"
            )
        elif (new := with_rules(old, made)) != old:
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


def with_setting(data: bytes, trail: tuple[str] | tuple[str, str], value: str | None) -> bytes:
    """None removes it."""
    text = decode(data)
    document = load_yaml(text)
    wanted = _settled(document.value or {}, trail, value)
    if wanted == _settled(document.value or {}, (), None):
        return data
    lines = text.removesuffix("\n").split("\n")
    entry = f"{trail[-1]}: {_scalar(value)}" if value else ""
    own, outer = document.lines.get(trail), document.lines.get(trail[:1])
    if len(trail) == 2 and outer and (flow := re.fullmatch(r"(.*?:\s*)\{.*\}(.*)", lines[outer - 1])):
        inner = ", ".join(f"{key}: {_scalar(it)}" for key, it in wanted.get(trail[0], {}).items())
        lines[outer - 1] = f"{flow[1]}{{{inner}}}{flow[2]}"
    elif own and entry:
        indent, comment = re.findall(r"^(\s*).*?(\s+#.*)?$", lines[own - 1])[0]
        lines[own - 1] = indent + entry + comment
    elif own:
        del lines[own - 1]
        if outer and outer != own and trail[0] not in wanted and "#" not in lines[outer - 1]:
            del lines[outer - 1]
    elif outer:
        sibling = next((at for key, at in document.lines.items() if key[:-1] == trail[:1]), None)
        lines.insert(outer, (re.findall(r"^\s*", lines[sibling - 1])[0] if sibling else "  ") + entry)
    else:
        after = document.lines.get(("book_dir",), len(lines))
        lines[after:after] = [f"{trail[0]}:", f"  {entry}"] if len(trail) == 2 else [entry]

    changed = "\n".join([*lines, ""])
    try:
        if _settled(load_yaml(changed).value or {}, (), None) == wanted:
            return encode_like(changed.encode(), data)
    except Unreadable:
        pass
    name = ".".join(trail)
    hint = f"Set `{name}` to {value} there" if value else f"Take `{name}` out"
    raise ThreadbookError(f"{CONFIG_NAME} is too unusual to edit safely", f"{hint}, commit, and try again.")


def _scalar(text: Any) -> str:
    is_plain = isinstance(text, str) and re.fullmatch(r"[\w.][\w./-]*", text)
    return text if is_plain and load_yaml(text).value == text else json.dumps(text, ensure_ascii=False)


def _settled(settings: dict[str, Any], trail: tuple[str, ...], value: str | None) -> dict[str, Any]:
    """A copy with that one change, and without what is empty."""
    copy = dict(settings)
    if trail:
        copy[trail[0]] = _settled(copy.get(trail[0]) or {}, trail[1:], value) if trail[1:] else value
    return {key: it for key, it in copy.items() if it not in (None, {})}
