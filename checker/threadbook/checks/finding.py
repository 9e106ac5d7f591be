"""What a rule reports."""

import re
import shlex
from dataclasses import dataclass
from typing import Any, NamedTuple

from threadbook.book.config import Severity
from threadbook.book.snapshot import to_bytes
from threadbook.book.waivers import finding_id

_NOT_UTF8 = re.compile("[\udc80-\udcff]")  # such a byte cannot be printed, so the shell makes it


class Quote(NamedTuple):
    """A source line to show, with its secrets masked. `sign` is `-` or `+` for a line lost or put."""

    line: int | None
    text: str
    sign: str = ""


@dataclass(frozen=True)
class Finding:
    """In `hint`, `{id}` stands for the finding's id, and `{waive}` for the command that waives it."""

    path: str | None
    message: str
    hint: str
    about: str | bytes = ""  # the content at fault, for the id: never a line number
    line: int | None = None
    commit: str | None = None
    quotes: tuple[Quote, ...] = ()
    rule: str = ""
    severity: Severity | None = None  # None leaves it to the config of the snapshot being checked
    ceiling: Severity = "error"
    standing: bool = False  # under --staged: HEAD already has it

    @property
    def id(self) -> str:
        return finding_id(self.rule, self.path, self.about)

    def as_json(self) -> dict[str, Any]:
        keys = ("rule", "severity", "path", "line", "commit", "message", "hint", "id")
        return {key: getattr(self, key) for key in keys}


def pathspecs(*paths: str) -> str:
    """Paths for a git command in a hint: quoted, and right from any folder."""
    literal = {True: ":(top,literal)", False: ":/"}
    words = " ".join(
        shlex.quote(literal[any(c in path for c in "*?[\\") or path[0] in ":!^"] + path) for path in paths
    )
    return _NOT_UTF8.sub(lambda byte: f"""'"$(printf '\\{to_bytes(byte[0])[0]:o}')"'""", words)


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def some(names: list[str], most: int = 3) -> str:
    """`a, b, c and 4 more`."""
    if len(names) > most:
        return f"{', '.join(names[:most])} and {len(names) - most:,} more"
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))
