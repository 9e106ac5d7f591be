"""A proposal beside the book as it now is: all that a person needs in order to decide."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import unified_diff
from typing import Any

from threadbook.base.errors import ThreadbookError
from threadbook.book.contents import Book
from threadbook.extras.inbox import edits
from threadbook.extras.inbox.neighbours import CONTRADICTS, REPEATS, Neighbour, neighbours
from threadbook.extras.inbox.plan import Plan
from threadbook.extras.inbox.privacy import Privacy, privacy_of
from threadbook.extras.inbox.records import destination, plan_statement
from threadbook.extras.inbox.similarity import bears_out
from threadbook.extras.inbox.store import EDIT, Proposal
from threadbook.git.workspace import Place


@dataclass
class Card:
    proposal: Proposal
    privacy: Privacy
    plan: Plan | None = None
    fault: ThreadbookError | None = None  # why there is no plan
    neighbours: list[Neighbour] = field(default_factory=list)
    diff: list[str] = field(default_factory=list)

    @property
    def lasting(self) -> str:
        return "duplicate" if self.near(REPEATS) else self.proposal.lasting

    def near(self, relation: str) -> list[str]:
        return [it.path for it in self.neighbours if it.relation == relation]

    @property
    def doubts(self) -> list[str]:
        """Why it needs a second look."""
        level, reason = self.privacy
        proposal, found = self.proposal, [f"its privacy is {level}: {reason}"] if level != "low" else []
        found += [f"it repeats {path}" for path in self.near(REPEATS)[:1] if path != proposal.supersedes]
        if proposal.quote and not proposal.original:
            if not proposal.quote_checked:
                found.append("its quote could not be checked against a source")
            elif not bears_out(proposal.quote, proposal.text):
                found.append("its quote has little to do with its text")
        return found + (self.plan.doubts if self.plan else [])

    @property
    def contradicted(self) -> list[str]:
        return self.near(CONTRADICTS)

    def as_json(self) -> dict[str, Any]:
        proposal = self.proposal
        said = ("id", "type", "title", "text", "why", "quote", "quote_checked", "source", "by", "date")
        return {name: getattr(proposal, name) for name in said} | {
            "class": self.lasting,
            "privacy": self.privacy.level,
            "second_look": self.doubts,
            "paths": list(self.plan.files) if self.plan else [],
            "supersedes": proposal.supersedes or None,
            "fault": self.fault and self.fault.message,
            "related": [it._asdict() for it in self.neighbours],
            "diff": "\n".join(self.diff),
        }


def card_of(place: Place, book: Book, proposal: Proposal, date: str, seen: Card | None = None) -> Card:
    """With `seen`, an earlier card of this proposal, the book is not searched again."""
    said = "\n".join((proposal.title, proposal.text, proposal.why, proposal.quote))
    why = "it was private before it was edited" if proposal.original and proposal.privacy == "medium" else ""
    card = Card(proposal, privacy_of(book.config, said, proposal.privacy, why))
    target = ""
    try:
        if proposal.type == EDIT:
            card.plan = edits.plan_edit(place, book, proposal)
        else:
            goal = destination(place, book, proposal)
            target = goal if isinstance(goal, str) else ""
            card.plan = plan_statement(place, book, proposal, date)
    except ThreadbookError as error:
        card.fault = error
    if proposal.type != EDIT:
        card.neighbours = seen.neighbours if seen else neighbours(place, book, proposal.text, target)
        return card
    sides = {it.path: (edits.as_bytes(it.old), edits.as_bytes(it.new)) for it in proposal.edits}
    if card.plan:  # what the commit would hold, whatever the proposal says of the old text
        sides = {path: (edits.committed(place, path), data) for path, data in card.plan.files.items()}
    card.diff = [line for path, pair in sides.items() for line in _diff(path, *pair)]
    added = "\n".join([said, *(edits.added_text(*pair) for pair in sides.values())])
    card.privacy = privacy_of(book.config, added, proposal.privacy)
    return card


def _diff(path: str, old: bytes | None, new: bytes | None) -> Iterator[str]:
    names = ["/dev/null" if side is None else path for side in (old, new)]
    lines = unified_diff(edits.lines_in(old), edits.lines_in(new), names[0], names[1], n=2, lineterm="")
    yield from list(lines) or [f"--- {names[0]}", f"+++ {names[1]}"]
