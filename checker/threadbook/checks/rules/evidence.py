"""The rule for records whose evidence has changed."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from threadbook.checks.context import RuleContext
from threadbook.checks.finding import Finding
from threadbook.checks.registry import rule
from threadbook.ledger.chains import Chains

if TYPE_CHECKING:
    from threadbook.ledger.evidence import EvidenceFiles

_REASONS = {"superseded": "was superseded", "rejected": "is not in force", "retired": "is no longer in force"}


def evidence_files(context: RuleContext) -> "EvidenceFiles | None":
    """Return what compares the files that records rest on, or None if there is no history."""
    from threadbook.ledger.evidence import EvidenceFiles  # most books have no kind with evidence

    return EvidenceFiles(context.links, context.timeline.objects) if context.timeline else None


@rule("reference-changed", "warning", "book", order=249, on_push="skip")
def reference_changed(context: RuleContext) -> Iterator[Finding]:
    """Evidence that a record rests on has changed, or has been superseded.

    A finding may not hold for corrected data, nor a verdict for a reanalysis. The rule applies to records
    in force whose kind has the setting `evidence`.

    There is one finding for each file that differs from its version when the record last named it, and for
    each linked entry that is out of force, unless the record links what replaced it too. A file that only
    moved or got other line ends has not changed.

    To clear it, look at the new evidence. If the record still holds, add a line that says so and names the
    file or links the new entry. If it does not, supersede it or change its status.
    """
    kinds = [kind for kind in context.config.kinds.values() if kind.settings.get("evidence") is not None]
    if not kinds:
        return
    book, chains = context.book, Chains(context.links)
    files = context.shared(evidence_files)
    for path, kind in context.records():
        if kind not in kinds or not chains.in_force(path):
            continue
        statuses = kind.settings["evidence"].get("statuses")
        if statuses and not kind.lists_status("evidence", book.outline(path).status):
            continue
        yield from _replaced_entries(context, chains, path)
        for changed in files.changed(path) if files else ():
            what = "has changed" if changed.now else "was removed"
            otherwise = "supersede this entry" if kind.is_a("entry") else "change its status"
            yield Finding(
                path,
                f"{changed.path} {what} after commit {changed.since[:7]}, the version that this relies on",
                f"If this still holds, add a line that says so and names the file. If not, {otherwise}.",
                f"{changed.path}\0{changed.now.blob if changed.now else ''}",
                changed.line,
                quotes=context.quote(path, changed.line),
            )


def _replaced_entries(context: RuleContext, chains: Chains, path: str) -> Iterator[Finding]:
    from threadbook.ledger.evidence import evidence_lines

    book = context.book
    targets = ((context.links.resolve(path, link), link.line) for link in book.outline(path).links)
    entries = [
        (target, line)
        for target, line in targets
        if target and target in book.records and book.records[target].is_a("entry")
    ]
    if all(chains.force(target) not in _REASONS for target, _ in entries):
        return
    lines = evidence_lines(book, path)
    entries = [(target, line) for target, line in entries if lines is None or line in lines]
    acknowledged = {path, *(target for target, _ in entries)}
    for target, line in entries:
        successors = chains.in_force_instead(target)
        if (reason := _REASONS.get(chains.force(target))) and acknowledged.isdisjoint(successors):
            is_replaced = successors and chains.is_superseded(target)
            hint = f"If this still holds, link {successors[0]} beside it." if successors else ""
            yield Finding(
                path,
                f"this rests on {target}, which {reason}" + (f" by {successors[0]}" if is_replaced else ""),
                f"{hint or 'If this holds without it, run `{waive}`.'} If not, change its status.",
                target,
                line,
                quotes=context.quote(path, line),
            )
