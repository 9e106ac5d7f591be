"""What a tool would run, read or write, in a form that is the same for every client."""

from __future__ import annotations

from threadbook.base.errors import ThreadbookError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any, Literal

    Action = Literal["put", "append", "replace", "patch", "edit", "delete", "copy", "move"]

_PATH_KEYS = ("file_path", "path", "dir_path", "notebook_path", "absolute_path", "filePath")


class FileChange:
    """What a tool would do to one file.

    `put` and `append` have a `text`, which is None if only running the command would reveal it. For
    `replace`, `parts` holds tuples of (old text, new text, whether to replace all). For `patch`, it holds
    the lines of the hunks, and for `edit` a function from the old text to the new one. `copy` and `move` have
    a `source`.
    """

    def __init__(
        self, action: Action, path: str, text: str | None = None, parts: Sequence[Any] = (), source: str = ""
    ) -> None:
        self.action = action
        self.path = path
        self.text = text
        self.parts = parts
        self.source = source


class ToolCall:
    """One call of a tool. `kind` is shell, write, read or other, and `input` is as the client sent it."""

    def __init__(
        self,
        name: str,
        input: dict[str, Any],
        kind: str = "other",
        *,
        command: str = "",
        shell: str = "",
        folder: str = "",
        changes: Sequence[FileChange] = (),
        paths: Sequence[str] = (),
        text_keys: Sequence[str] | None = None,
    ) -> None:
        self.name = name
        self.input = input
        self.kind = kind
        self.command = command
        self.shell = shell  # sh, powershell or cmd, or empty if the tool does not say
        self.folder = folder  # where the command runs, if not in the session's folder
        self.changes = changes
        self.paths = [*paths, *(path for change in changes for path in (change.path, change.source) if path)]
        self.text_keys = text_keys  # the fields that a policy's pattern is matched against; None means all

    def with_text(self, convert: Callable[[str], str]) -> dict[str, Any]:
        """Return the input, with the command or the text to be written passed through `convert`."""

        def walk(value: Any, key: str) -> Any:
            if isinstance(value, dict):
                return {name: walk(item, name) for name, item in value.items()}
            if isinstance(value, list):
                return [walk(item, key) for item in value]
            is_text = isinstance(value, str) and (self.text_keys is None or key in self.text_keys)
            return convert(value) if is_text else value

        converted: dict[str, Any] = walk(self.input, "")
        return converted


def text_at(fields: dict[str, Any], *keys: str) -> str:
    """Return the first non-empty string under one of the keys, or an empty string."""
    for key in keys:
        if isinstance(value := fields.get(key), str) and value:
            return value
    return ""


def required_text(tool: str, fields: object, key: str) -> str:
    """Return a string from a tool's input, or raise, so that the user notices if a client renames a field."""
    value = fields.get(key) if isinstance(fields, dict) else None
    if not isinstance(value, str):
        raise ThreadbookError(f"the input of {tool} has no text in `{key}`, so the call was not checked")
    return value


def shell_tool(name: str, fields: dict[str, Any], command: str, shell: str = "") -> ToolCall:
    """Describe a tool that runs a shell command."""
    folder = text_at(fields, "dir_path", "workdir")
    return ToolCall(
        name, fields, "shell", command=command, shell=shell, folder=folder, text_keys=("command",)
    )


def writing_tool(name: str, fields: dict[str, Any]) -> ToolCall:
    """Describe a tool that writes `content` to `file_path`."""
    change = FileChange(
        "put", required_text(name, fields, "file_path"), required_text(name, fields, "content")
    )
    return ToolCall(name, fields, "write", changes=[change], text_keys=("content",))


def replacing_tool(name: str, fields: dict[str, Any], edits: Any, replace_all_key: str) -> ToolCall:
    """Describe a tool that replaces each edit's `old_string` with its `new_string` in `file_path`."""
    parts = []
    for edit in edits if isinstance(edits, list) else [{}]:  # the empty edit fails, for a missing field
        old, new = required_text(name, edit, "old_string"), required_text(name, edit, "new_string")
        parts.append((old, new, bool(edit.get(replace_all_key))))
    change = FileChange("replace", required_text(name, fields, "file_path"), parts=parts)
    return ToolCall(name, fields, "write", changes=[change], text_keys=("new_string",))


def other_tool(name: str, fields: dict[str, Any], kind: str = "other") -> ToolCall:
    """Describe a tool of which only the paths in its input are known."""
    return ToolCall(name, fields, kind, paths=[path for key in _PATH_KEYS if (path := text_at(fields, key))])
