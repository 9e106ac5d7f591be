"""`threadbook.check`: the `check` command as a Python function."""

import os
from dataclasses import replace
from pathlib import Path

from threadbook.base.errors import ThreadbookError
from threadbook.checks.engine import Report, audit, open_context
from threadbook.checks.finding import Finding
from threadbook.checks.reports import render_finding, render_text
from threadbook.checks.terminal import Paint
from threadbook.git.commit import CommitMessage
from threadbook.git.timeline import Scope
from threadbook.git.workspace import Workspace
from threadbook.scan.mask import mask

__all__ = ["Finding", "Report", "ThreadbookError", "check"]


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
    scope = Scope(staged, base, before, None if message is None else CommitMessage(message))
    try:
        with Workspace(Path(path)) as workspace:
            if workspace.repository is None and (base, before) != (None, None):
                raise ThreadbookError("`base` and `before` need a git repository", "Run `git init`.")
            report = audit(open_context(workspace, scope))
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        raise ThreadbookError(cause, "Fix the cause, and check again.") from error

    printed = "\n".join(render_text(report, Paint(None), everything=True))
    findings = tuple(map(_without_secrets, report.findings))
    return Report(findings, report.files, report.commits, strict=strict, printed=printed)


def _without_secrets(finding: Finding) -> Finding:
    """Return a copy in which no field holds a secret, so that callers can log or store all of it.

    Its text is rendered now, because masking needs the secrets of the book that was just checked.
    """
    return replace(
        finding,
        path=finding.path and mask(finding.path, personal=False),
        about="",
        fixed_id=finding.id,
        printed="\n".join(render_finding(finding, Paint(None))),
    )
