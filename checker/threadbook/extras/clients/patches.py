"""Reading and applying the patches and edits of tools. The main form is that of `apply_patch`, in Codex:

*** Begin Patch
*** Update File: state.md
@@ ## Current Situation
-Blossom is early.
+Blossom is over.
*** End Patch

A hunk has no line numbers. It is located by its old lines, after the optional anchor that follows `@@`.
"""

from __future__ import annotations

import re

from threadbook.extras.clients.tool_calls import FileChange, ToolCall

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

_SEARCH_AND_REPLACE = r"(?ms)^[<-]{7} SEARCH\n(.*?)^={7}\n(.*?)^[>+]{7} REPLACE"
_LOOKALIKES = str.maketrans("‐‑‒–—―−‘’‚‛“”„‟", "-------''''\"\"\"\"")


class PatchCall(ToolCall):
    """A call of `apply_patch`."""

    def __init__(self, name: str, fields: dict[str, Any], patch: str) -> None:
        super().__init__(name, fields, "write", changes=changes_in(patch))
        self.patch = patch
        self.key = next((key for key in fields if fields[key] == patch), "command")

    def with_text(self, convert: Callable[[str], str]) -> dict[str, Any]:
        """Convert only the added lines, since they are the text to be written."""
        lines = [
            "+" + convert(line[1:]).replace("\n", "\n+") if line.startswith("+") else line
            for line in self.patch.split("\n")
        ]
        return self.input | {self.key: "\n".join(lines)}


def changes_in(patch: str) -> list[FileChange]:
    """Return the change that a patch makes to each file."""
    sections: list[tuple[str, str, list[str]]] = []
    for line in patch.replace("\r\n", "\n").split("\n"):
        head, _, path = line.strip().partition(": ")
        is_context = line.startswith(" ") and bool(sections) and sections[-1][0] == "*** Update File"
        if head in ("*** Add File", "*** Delete File", "*** Update File") and not is_context:
            sections.append((head, path.strip(), []))
        elif head == "*** End Patch" and not is_context:
            break
        elif sections:
            sections[-1][2].append(line)
    changes = []
    for head, path, body in sections:
        if head == "*** Add File":
            changes.append(
                FileChange("put", path, "".join(line[1:] + "\n" for line in body if line.startswith("+")))
            )
        elif head == "*** Delete File":
            changes.append(FileChange("delete", path))
        else:
            is_move = bool(body) and body[0].startswith("*** Move to: ")
            changes.append(FileChange("patch", path, parts=body[1:] if is_move else body))
            if is_move:
                changes.append(FileChange("move", body[0].partition(": ")[2].strip(), source=path))
    return changes


def changes_in_any_patch(patch: str, path: str = "") -> list[FileChange]:
    """Return the changes of an `apply_patch` patch, a unified diff, or blocks of SEARCH and REPLACE.

    `path` is the file that the tool was given, if any. A patch in another form changes it in an unknown way.
    """
    patch = patch.replace("\r\n", "\n")
    if changes := changes_in(patch) or _changes_in_diff(patch, path):
        return changes
    parts = [(old, new, False) for old, new in re.findall(_SEARCH_AND_REPLACE, patch)]
    return [FileChange("replace" if parts else "put", path, parts=parts)] if path else []


def _changes_in_diff(diff: str, path: str) -> list[FileChange]:
    """Return the changes of a unified diff. Its hunks are located by their text, as in `apply_hunks`."""
    # The text before the first file, and then each file's old name, new name and hunks.
    start, *files = re.split(r"(?m)^--- (?:a/)?([^\t\n]+).*\n\+\+\+ (?:b/)?([^\t\n]+).*\n", diff)
    if not files and path and start.lstrip().startswith("@@"):
        files = [path, path, start]
    changes = []
    for old, new, hunks in zip(files[::3], files[1::3], files[2::3], strict=True):
        lines = hunks.partition("\ndiff --git ")[0].removesuffix("\n").split("\n")
        body = ["@@" if line.startswith("@@") else line for line in lines if not line.startswith("\\")]
        if new == "/dev/null":
            changes.append(FileChange("delete", old))
        elif old == "/dev/null":
            changes.append(FileChange("put", new, apply_hunks("", body)))
        else:
            is_named = path.endswith((new, old)) and len(files) == 3
            changes.append(FileChange("patch", path if is_named else new, parts=body))
    return changes


def line_replacement(start: int, stop: int, new: str) -> Callable[[str], str | None]:
    """Return a function that replaces a slice of a text's lines."""

    def replace(text: str) -> str:
        lines = text.removesuffix("\n").split("\n") if text else []
        lines[start:stop] = new.removesuffix("\n").split("\n") if new else []
        return "".join(line + "\n" for line in lines)

    return replace


def regex_replacement(pattern: str, new: str) -> Callable[[str], str | None]:
    """Return a function that replaces a pattern in a text, or returns None if the pattern matches nowhere.

    The flags are Serena's. In the new text, `$!1`, `$1` and `\\1` all stand for the first group.
    """

    def expand(match: re.Match[str]) -> str:
        groups = {str(number): text for number, text in enumerate([match[0], *match.groups("")])}
        return re.sub(r"(?:\$!?|\\)(\d)", lambda reference: groups.get(reference[1], reference[0]), new)

    def replace(text: str) -> str | None:
        try:
            result, count = re.subn(pattern, expand, text, flags=re.DOTALL | re.MULTILINE)
        except re.error:
            return None
        return result if count else None

    return replace


def apply_hunks(text: str, body: Sequence[str]) -> str | None:
    """Apply the hunks of one file's section to its text. Return None if a hunk matches nowhere."""
    lines = text.removesuffix("\n").split("\n") if text else []
    find = _LineFinder(lines).find
    position = 0
    result: list[str] = []
    appended: list[str] = []
    for anchor, hunk, is_at_end in _hunks(body):
        if anchor:
            if (found := find([anchor], position)) is None:
                return None
            result += lines[position : found + 1]
            position = found + 1
        old = [line[1:] for line in hunk if not line.startswith("+")]
        new = [line[1:] for line in hunk if not line.startswith("-")]
        if not old:
            appended += new
            continue
        start = find(old, position, is_at_end)
        if start is None and not old[-1]:  # the blank line may only separate this hunk from the next
            old, new = old[:-1], new[:-1] if new[-1:] == [""] else new
            start = find(old, position, is_at_end)
        if start is None:
            return None
        result += lines[position:start] + new
        position = start + len(old)
    return "".join(line + "\n" for line in (*result, *lines[position:], *appended))


def _hunks(body: Sequence[str]) -> list[tuple[str, list[str], bool]]:
    """Split a section into hunks: each has its anchor, its lines, and whether it must end the file."""
    hunks: list[tuple[str, list[str], bool]] = []
    for line in body:
        if line.startswith("@@"):
            hunks.append((line[2:].strip(), [], False))
        elif line.strip() == "*** End of File" and hunks:
            hunks[-1] = (*hunks[-1][:2], True)
        elif hunks:
            hunks[-1][1].append(line)
        elif line:
            hunks.append(("", [line], False))
    return hunks


class _LineFinder:
    """Finds lines as Codex does: exactly at first, and then ignoring more and more differences."""

    def __init__(self, lines: list[str]) -> None:
        self.lines = lines
        # For each way to normalize lines: all of them as one string, and the offset of each line in it.
        self.texts: dict[Callable[[str], str], tuple[str, list[int]]] = {}

    def find(self, wanted: list[str], start: int, is_at_end: bool = False) -> int | None:
        """Return the index of the first run of `wanted` lines at or after line `start`."""
        start = max(start, len(self.lines) - len(wanted)) if is_at_end else start
        normalizers: tuple[Callable[[str], str], ...] = (str, str.rstrip, str.strip, _loosely)
        for normalize in normalizers:
            if normalize not in self.texts:
                normalized, offsets = list(map(normalize, self.lines)), [0]
                for line in normalized:
                    offsets.append(offsets[-1] + len(line) + 1)
                self.texts[normalize] = "\n".join(["", *normalized, ""]), offsets
            text, offsets = self.texts[normalize]
            if (found := text.find("\n".join(["", *map(normalize, wanted), ""]), offsets[start])) >= 0:
                return start + text.count("\n", offsets[start], found)
        return None


def _loosely(line: str) -> str:
    return " ".join(line.translate(_LOOKALIKES).split())
