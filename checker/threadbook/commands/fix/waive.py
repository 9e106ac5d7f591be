"""Recording that a person accepts a finding."""

import hashlib
import re
from collections.abc import Iterable

from threadbook.base.errors import ThreadbookError
from threadbook.base.markdown.splice import Splice, one_line
from threadbook.base.text import to_bytes
from threadbook.book.config import WAIVERS_NAME
from threadbook.book.contents import Book
from threadbook.book.snapshot import Overlay
from threadbook.book.waivers import HEADER, Waiver, load_waivers
from threadbook.checks.engine import audit, open_context
from threadbook.checks.finding import Finding
from threadbook.checks.registry import all_rules
from threadbook.commands.write.edits import disk_bytes
from threadbook.commands.write.guard import validate_text
from threadbook.commands.write.transaction import write_each, write_lock
from threadbook.git import commit
from threadbook.git.timeline import Scope
from threadbook.git.workspace import Workspace
from threadbook.scan.mask import mask


def waive(workspace: Workspace, finding_id: str, reason: str, scope: Scope) -> tuple[Finding, bool]:
    """Write and stage a waiver. Return the finding, and whether it had no waiver before."""
    if not reason.strip(" .…"):
        raise ThreadbookError("the reason says nothing", "Say why this is fine, for whoever reads it later.")
    with write_lock(workspace):
        book = workspace.working_book()
        finding, is_waived = _find(workspace, finding_id.strip().lower(), scope)
        if all_rules()[finding.rule].mandatory:
            hint = "It is there for a reviewer to see, and ends once the change is committed or merged."
            raise ThreadbookError(f"{finding.rule} cannot be waived", hint)
        if str(finding.about) in map(_digest, re.split(r"[\s\"'`“”]+|[.,;:)]+(?:\s|$)|\(", reason)):
            raise ThreadbookError("the reason repeats the value that was found", "Say it without the value.")
        validate_text("the reason", reason, 1000)
        is_new = not is_waived and finding.id not in load_waivers(book.snapshot, book.config.root)
        if is_new:
            write_each(workspace, with_waivers(workspace, book, [finding], reason))
        if workspace.repository and workspace.disk(path := book.config.root + WAIVERS_NAME).is_file():
            commit.stage(workspace.repository, [path])  # or the hook would not see it
        return finding, is_new


def with_waivers(
    workspace: Workspace, book: Book, findings: Iterable[Finding], reason: str
) -> dict[str, bytes]:
    """Return the waivers file, with one more line for each finding."""
    path = book.config.root + WAIVERS_NAME
    splice = Splice(disk_bytes(workspace, book, path) if book.snapshot.stat(path) else HEADER.encode())
    for number, line in enumerate(splice.lines, 1):
        if line.strip() == "[]":
            splice.delete(range(number, number + 1))
    indent = next((line[: line.index("-")] for line in splice.lines if line.lstrip().startswith("- ")), "")
    for finding in {finding.id: finding for finding in findings}.values():
        waiver = Waiver(finding.id, finding.rule, mask(finding.path or ""), mask(one_line(reason)))
        splice.insert(len(splice.lines), indent + waiver.as_yaml().rstrip("\n"))
    # This raises if the result is not valid.
    load_waivers(Overlay(book.snapshot, {path: splice.data}), book.config.root)
    return {path: splice.data}


def _digest(word: str) -> str:
    return hashlib.sha256(to_bytes(word)).hexdigest()


def _find(workspace: Workspace, finding_id: str, scope: Scope) -> tuple[Finding, bool]:
    """Return the finding and whether it is waived. Those that only a hook reports are searched too."""
    for candidate in (scope, *([Scope(staged=True), Scope(is_push=True)] if workspace.repository else [])):
        try:
            report = audit(open_context(workspace, candidate))
        except ThreadbookError:
            if candidate is scope:
                raise
            continue
        for finding in (*report.findings, *report.waived):
            if finding.id == finding_id:
                return finding, finding in report.waived
    hint = "`threadbook check` prints each id. Give this command the same --base or --before."
    raise ThreadbookError(f"no finding has the id `{finding_id}`", hint)
