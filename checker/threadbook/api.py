"""`threadbook.check`: the command of that name, for Python."""

import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from threadbook.base.errors import ThreadbookError
from threadbook.checks import reports
from threadbook.checks import reports as as_json
from threadbook.checks.engine import REPORT_FORMAT, audit, open_subject
from threadbook.checks.terminal import Paint
from threadbook.git.commit import Message
from threadbook.git.timeline import Scope
from threadbook.git.workspace import Place

__all__ = ["Finding", "Report", "ThreadbookError", "check"]


@dataclass(frozen=True)
class Finding:
    """One finding, with the keys of the JSON report. `str()` gives it as the command prints it."""

    rule: str
    severity: Literal["error", "warning"]
    path: str | None
    line: int | None
    commit: str | None
    message: str
    hint: str
    id: str
    _text: str = field(default="", repr=False, compare=False)

    def __str__(self) -> str:
        return self._text or f"{self.severity}[{self.rule}]: {self.message}"


@dataclass(frozen=True)
class Report:
    """The result of a check. `str()` gives it as the command prints it."""

    findings: tuple[Finding, ...]
    files: int
    commits: int
    ok: bool  # the command would exit 0
    _text: str = field(default="", repr=False, compare=False)

    @property
    def errors(self) -> tuple[Finding, ...]:
        return tuple(it for it in self.findings if it.severity == "error")

    @property
    def warnings(self) -> tuple[Finding, ...]:
        return tuple(it for it in self.findings if it.severity == "warning")

    def as_json(self) -> dict[str, Any]:
        """What `threadbook check --format json` prints."""
        findings = [{k: v for k, v in asdict(it).items() if k != "_text"} for it in self.findings]
        counts = {"errors": len(self.errors), "warnings": len(self.warnings)}
        summary = counts | {"files": self.files, "commits": self.commits}
        return {"format": REPORT_FORMAT, "findings": findings, "summary": summary}

    def __bool__(self) -> bool:
        """So that `assert threadbook.check()` can fail."""
        return self.ok

    def __str__(self) -> str:
        return self._text


def check(
    path: str | os.PathLike[str] = ".",
    *,
    staged: bool = False,
    message: str | None = None,
    base: str | None = None,
    before: str | None = None,
    strict: bool = False,
) -> Report:
    """Check the book at or above the folder `path`. The options are those of `threadbook check`.

    `message` is the text of the staged commit's message. Raises `ThreadbookError` where the command
    would exit 2. Writes nothing to the book, and prints nothing.
    """
    if staged + (base is not None) + (before is not None) > 1:
        raise ThreadbookError("`staged`, `base` and `before` exclude each other", "Give only one of them.")
    if message is not None and not staged:
        raise ThreadbookError("`message` goes with `staged`", "Add `staged=True`.")
    if message is not None:
        message = "\n".join(line.rstrip() for line in message.removeprefix("\ufeff").strip().splitlines())
    scope = Scope(staged, base, before, None if message is None else Message(message))
    try:
        with Place(Path(path)) as place:
            if place.repository is None and (base, before) != (None, None):
                raise ThreadbookError("`base` and `before` need a git repository", "Run `git init`.")
            report = audit(open_subject(place, scope))
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        raise ThreadbookError(cause, "Mend the cause, and check again.") from error

    plain = Paint(None)
    rows = json.loads(as_json.render_json(report))["findings"]
    findings = tuple(
        Finding(**row, _text="\n".join(reports.render_finding(finding, plain)))
        for row, finding in zip(rows, report.findings, strict=True)
    )
    printed = "\n".join(reports.render_text(report, plain, everything=True))
    return Report(findings, report.files, report.commits, report.passes(strict=strict), printed)
