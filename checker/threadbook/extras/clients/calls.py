"""What a client asks a hook, and what the hook answers, in no client's dialect."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any, Literal

    Event = Literal["start", "prompt", "tool", "after-tool", "compact", "stop", "end"]
    Action = Literal["put", "append", "replace", "patch", "delete", "copy", "move"]
    Decision = Literal["pass", "deny", "rewrite", "inject", "remind", "keep", "fault"]


class Change:
    """What a tool would do to one file.

    `put` and `append` have a `text`, or None where only running the command would tell. `replace` has
    `parts` of (old, new, everywhere), `patch` has the lines of its hunks there, and `copy` and `move` have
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


class Tool:
    """One use of a tool. `sort` is shell, write, read or other; `input` is as the client gave it."""

    def __init__(
        self,
        name: str,
        input: dict[str, Any],
        sort: str = "other",
        *,
        command: str = "",
        folder: str = "",
        changes: Sequence[Change] = (),
        paths: Sequence[str] = (),
        text_keys: Sequence[str] | None = None,
    ) -> None:
        self.name = name
        self.input = input
        self.sort = sort
        self.command = command
        self.folder = folder  # where the command runs, if not in the session's folder
        self.changes = changes
        self.paths = [*paths, *(path for it in changes for path in (it.path, it.source) if path)]
        self.text_keys = text_keys  # the parts of the input that a policy's pattern sees; None: all

    def with_text(self, convert: Callable[[str], str]) -> dict[str, Any]:
        """The input, with the command or the text to be written passed through `convert`."""

        def walk(value: Any, key: str) -> Any:
            if isinstance(value, dict):
                return {name: walk(item, name) for name, item in value.items()}
            if isinstance(value, list):
                return [walk(item, key) for item in value]
            is_text = isinstance(value, str) and (self.text_keys is None or key in self.text_keys)
            return convert(value) if is_text else value

        converted: dict[str, Any] = walk(self.input, "")
        return converted


class Call:
    """One run of a hook. `event` is None for one that Threadbook has no part in."""

    def __init__(self, client: str, name: str, event: Event | None) -> None:
        self.client = client
        self.name = name  # the client's own, for the event
        self.event = event
        self.session = ""
        self.folder = ""
        self.transcript = ""
        self.cause = ""  # of a start, a compaction or an end
        self.text = ""  # the prompt, or the answer at a stop
        self.subagent = ""
        self.is_repeat = False  # a stop that follows one which a hook turned back
        self.tool: Tool | None = None


class Answer:
    def __init__(
        self,
        decision: Decision = "pass",
        reason: str = "",
        *,
        context: str = "",
        input: dict[str, Any] | None = None,
        fault: str = "",
    ) -> None:
        self.decision = decision
        self.reason = reason  # for the log and, with deny and remind, for the model
        self.context = context  # for the model
        self.input = input  # to use in the place of the tool's
        self.fault = fault  # for the user: what went wrong on the way
