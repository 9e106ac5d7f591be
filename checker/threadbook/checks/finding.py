"""What a rule reports."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from threadbook.book.config import Severity
from threadbook.book.waivers import finding_id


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
