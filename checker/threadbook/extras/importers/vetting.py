"""Checking a plan as the checker would check its result, before anything is written."""

from threadbook.base.errors import ThreadbookError
from threadbook.checks.engine import audit, open_subject
from threadbook.checks.finding import Finding, some
from threadbook.extras.importers.draft import Draft
from threadbook.extras.importers.planner import Planner
from threadbook.git.snapshots import Revision
from threadbook.git.timeline import Scope
from threadbook.git.workspace import Place

_SHOWN = 10


def refuse_uncommitted(place: Place, draft: Draft) -> None:
    """The owner's own edits must not ride along in an import's commits."""
    assert place.repository
    assert place.objects
    if place.repository.head is None:
        raise ThreadbookError("the book has no commit yet", "Commit it as it is, and then import.")
    head, snapshot = Revision(place.objects, place.repository.head), draft.book.snapshot
    if edited := [path for path in draft.files if snapshot.stat(path) != head.stat(path)]:
        message = f"the import would add to {some(edited)}, where changes are not committed"
        raise ThreadbookError(message, "Commit them first, with `threadbook save` or git.")
    if hidden := [path for path in draft.files if not snapshot.stat(path) and place.disk(path).exists()]:
        raise ThreadbookError(
            f"the import would overwrite {some(hidden)}, which git ignores", "Move it away."
        )


def vet(place: Place, draft: Draft, planner: Planner) -> list[Finding]:
    """The warnings that the import would add. An error stops it, since entries cannot be edited later."""
    scope = Scope(base="HEAD")
    after = audit(open_subject(place, scope, draft.result())).findings
    found = [
        it for it in after if it.path in draft.files and it.rule not in ("commit-pending", "session-unlogged")
    ]
    if any(draft.book.snapshot.stat(it.path or "") for it in found):
        standing = {it.id for it in audit(open_subject(place, scope, draft.book)).findings}
        found = [it for it in found if it.id not in standing]
    origins = {
        step.spot.path: piece.where for piece, step in planner.steps.items() if step.spot and step.action
    }
    errors = [
        f"{it.path}{f', from {origins[it.path]}' if it.path in origins else ''}: {it.message} ({it.rule})"
        for it in found
        if it.severity == "error"
    ]
    if errors:
        raise ThreadbookError(
            "\n  ".join(["the book would not pass its check, so nothing was imported:", *errors[:_SHOWN]]),
            "Mend that in the source, or leave the file out with `--exclude PATTERN`.",
        )
    return found
