"""What a rule reports."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from threadbook.book.config import Severity
from threadbook.book.waivers import finding_id


class Quote(NamedTuple):
    """A source line to show, with its secrets masked. `sign` is `-` or `+` for a removed or added line."""

    line: int | None
    text: str
    sign: str = ""


@dataclass(frozen=True)
class Finding:
    """One problem in a book. A rule gives the first fields, and the engine fills in `rule` and `severity`.

    In `hint`, the engine replaces `{id}` with the finding's id and `{waive}` with the command to waive it.
    """

    path: str | None
    message: str
    hint: str
    # The offending content. It is hashed into the id, which users' waivers name, so it must never change and
    # never hold a line number. It is not masked.
    about: str | bytes = field(default="", repr=False)
    line: int | None = None
    commit: str | None = None
    quotes: tuple[Quote, ...] = field(default=(), repr=False)
    rule: str = ""
    severity: Severity | None = None  # None leaves it to the config
    ceiling: Severity = field(default="error", repr=False)  # the highest severity that it can get
    # False if the hint holds for protected text too, though the rule's other findings need an edit.
    needs_edit: bool = field(default=True, repr=False)
    preexisting: bool = field(default=False, repr=False)  # under --staged: HEAD already has it
    # `threadbook.check` sets these two on the copies that it returns, which have no `about`.
    fixed_id: str = field(default="", repr=False)
    printed: str = field(default="", repr=False, compare=False)

    @property
    def id(self) -> str:
        return self.fixed_id or finding_id(self.rule, self.path, self.about)

    def as_json(self) -> dict[str, Any]:
        keys = ("rule", "severity", "path", "line", "commit", "message", "hint", "id")
        return {key: getattr(self, key) for key in keys}

    def __str__(self) -> str:
        return self.printed or f"{self.severity}[{self.rule}]: {self.message}"
