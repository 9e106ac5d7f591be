"""What is sent to a back end, and what comes back."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Protocol

from threadbook.base.errors import ThreadbookError
from threadbook.scan.mask import mask

Files = Literal["off", "read", "write"]

MAX_REPLY_BYTES = 32 << 20


@dataclass(frozen=True)
class Turn:
    """With `files` off or read, a client starts in an empty folder, without hooks, bootstrap or MCP servers.

    With `write` it starts in `folder` and obeys the settings there, which can run commands: ask for that
    only on the user's word. A server has no access to files in any case.
    """

    text: str
    system: str = ""  # what the session starts from
    session: str | None = None  # of an earlier reply, for a back end that remembers
    history: Sequence[tuple[str, str]] = ()  # (user or assistant, text), for one that does not
    files: Files = "off"
    folder: Path | None = None  # the book's
    timeout: float = 600


@dataclass(frozen=True)
class Reply:
    text: str
    session: str | None = None
    is_cut_off: bool = False  # by a server's limit on tokens


class Backend(Protocol):
    name: str
    remembers: bool

    def send(self, turn: Turn) -> Reply:
        """Any failure, a timeout or an empty answer too, is a ThreadbookError."""


class NoAnswer(ThreadbookError):
    def __init__(self, who: str, timeout: float) -> None:
        super().__init__(f"{who} gave no answer in {timeout:g} seconds", "Try again, or raise --timeout.")


def parse_json(text: str | bytes) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def last_json(output: str) -> object:
    """Return the JSON value at the end of a program's output, which may begin with notices."""
    starts = [match.start() for match in re.finditer(r"(?m)^[{\[]", output)]
    return next(filter(None, (parse_json(output[start:]) for start in reversed(starts[-5:]))), None)


def string_at(value: Any, *path: str | int) -> str:
    """The string at that place in some JSON, or an empty one. Half of a cut-off emoji becomes `?`."""
    try:
        for step in path:
            value = value[step]
    except (LookupError, TypeError):
        return ""
    return value.encode(errors="replace").decode() if isinstance(value, str) else ""


def quoted(text: str) -> str:
    """The end of what a back end said about a failure, fit to be shown."""
    return " ".join(mask(text[-20_000:], personal=False).split())[-400:] or "it gave no reason"
