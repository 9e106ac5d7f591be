"""Chains of revisions that have no beginning, no end, or two ends."""

from collections.abc import Iterator

from threadbook.checks.context import Subject
from threadbook.checks.finding import Finding, some
from threadbook.checks.registry import rule
from threadbook.checks.rules.link import likely_target
from threadbook.ledger.chains import Chains


@rule("entry-supersedes", "error", "book")
def entry_supersedes(subject: Subject) -> Iterator[Finding]:
    """A `Supersedes` chain has a missing target, or leads round in a circle.

    An entry is never edited, so a revision is a new entry that names the old one: `Supersedes: LINK, …`.
    Which entry stands is worked out from these lines. With a target missing the old text stands beside the
    new, and in a circle none stands.

    To mend it, correct the line before the entry is committed.
    """
    chains, book = Chains(subject.links), subject.book
    for path in book.superseding:
        for link in book.outline(path).supersedes:
            if chains.target(path, link) is None:
                hint = likely_target(subject.links, path, link) + "Link to the entry that this one replaces."
                message = f"this supersedes {link.target}, which is not in the book"
                yield Finding(
                    path, message, hint, link.target, link.line, quotes=subject.quote(path, link.line)
                )
    for circle in chains.circles():
        path = _newest(subject, circle)
        line = next(it.line for it in book.outline(path).supersedes if chains.target(path, it) in circle)
        others = [other for other in circle if other != path]
        message = "this entry supersedes itself" + (f", by way of {some(others)}" if others else "")
        hint = "Only the newer entry names the older one. Take the other line out."
        yield Finding(path, message, hint, "\n".join(circle), line, quotes=subject.quote(path, line))


@rule("entry-forked", "warning", "book")
def entry_forked(subject: Subject) -> Iterator[Finding]:
    """Two entries in force supersede the same one.

    This happens when two branches each revise a decision. A session is then given both, and they may
    contradict each other. An entry that is only proposed, or was rejected, does not count.

    To fix it, append `Status: withdrawn` to one of them, or write an entry that supersedes both. If the
    old entry was split in two on purpose, waive the finding.
    """
    chains, book = Chains(subject.links), subject.book
    for old, heads in chains.forks():
        *others, path = heads
        links = book.outline(path).supersedes
        line = next((it.line for it in links if old in chains.ancestors(chains.target(path, it) or "")), None)
        message = f"this and {some(others)} supersede {old}, and each is in force"
        hint = (
            "Append the line `Status: withdrawn` to the one that should not hold, or replace them with "
            "`threadbook new KIND TITLE --supersedes ONE --supersedes OTHER`. If all are meant: `{waive}`"
        )
        yield Finding(path, message, hint, "\n".join((old, *heads)), line, quotes=subject.quote(path, line))


def _newest(subject: Subject, circle: list[str]) -> str:
    """The one that can still be edited, if there is one."""
    timeline = subject.timeline
    then = timeline.revision(timeline.protected) if timeline and timeline.protected else None
    return max(
        circle, key=lambda path: (not then or then.stat(path) != subject.book.snapshot.stat(path), path)
    )
