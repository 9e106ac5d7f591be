"""The patches with which Codex edits files: sections between `*** Begin Patch` and `*** End Patch`."""

from __future__ import annotations

from threadbook.extras.clients.adapter import FileChange, ToolCall

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

_LOOKALIKES = str.maketrans("‐‑‒–—―−‘’‚‛“”„‟", "-------''''\"\"\"\"")


class PatchCall(ToolCall):
    def __init__(self, name: str, given: dict[str, Any], patch: str) -> None:
        super().__init__(name, given, "write", changes=changes_in(patch))
        self.patch = patch

    def with_text(self, convert: Callable[[str], str]) -> dict[str, Any]:
        """Only the added lines are text to be written."""
        lines = [
            "+" + convert(line[1:]).replace("\n", "\n+") if line.startswith("+") else line
            for line in self.patch.split("\n")
        ]
        return self.input | {"command": "\n".join(lines)}


def changes_in(patch: str) -> list[FileChange]:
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
                FileChange("put", path, "".join(it[1:] + "\n" for it in body if it.startswith("+")))
            )
        elif head == "*** Delete File":
            changes.append(FileChange("delete", path))
        else:
            moves = bool(body) and body[0].startswith("*** Move to: ")
            changes.append(FileChange("patch", path, parts=body[moves:]))
            if moves:
                changes.append(FileChange("move", body[0].partition(": ")[2].strip(), source=path))
    return changes


def patched(text: str, body: Sequence[str]) -> str | None:
    """`text` after the hunks of one section, or None if one of them fits nowhere."""
    lines = text.removesuffix("\n").split("\n") if text else []
    find = _Finder(lines).find
    position = 0
    result: list[str] = []
    appended: list[str] = []
    for landmark, hunk, is_at_end in _hunks(body):
        if landmark:
            if (found := find([landmark], position)) is None:
                return None
            result += lines[position : found + 1]
            position = found + 1
        old = [line[1:] for line in hunk if not line.startswith("+")]
        new = [line[1:] for line in hunk if not line.startswith("-")]
        if not old:
            appended += new
            continue
        start = find(old, position, is_at_end)
        if start is None and not old[-1]:  # a blank line before the next hunk
            old, new = old[:-1], new[:-1] if new[-1:] == [""] else new
            start = find(old, position, is_at_end)
        if start is None:
            return None
        result += lines[position:start] + new
        position = start + len(old)
    return "".join(line + "\n" for line in (*result, *lines[position:], *appended))


def _hunks(body: Sequence[str]) -> list[tuple[str, list[str], bool]]:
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


class _Finder:
    """As Codex looks: for the very lines first, and then with more and more lenience."""

    def __init__(self, lines: list[str]) -> None:
        self.lines = lines
        self.texts: dict[Callable[[str], str], tuple[str, list[int]]] = {}  # each with its line ends

    def find(self, wanted: list[str], start: int, is_at_end: bool = False) -> int | None:
        start = max(start, len(self.lines) - len(wanted)) if is_at_end else start
        forms: tuple[Callable[[str], str], ...] = (str, str.rstrip, str.strip, _plain)
        for form in forms:
            if form not in self.texts:
                among, ends = list(map(form, self.lines)), [0]
                for line in among:
                    ends.append(ends[-1] + len(line) + 1)
                self.texts[form] = "\n".join(["", *among, ""]), ends
            text, ends = self.texts[form]
            if (found := text.find("\n".join(["", *map(form, wanted), ""]), ends[start])) >= 0:
                return start + text.count("\n", ends[start], found)
        return None


def _plain(line: str) -> str:
    return " ".join(line.translate(_LOOKALIKES).split())
