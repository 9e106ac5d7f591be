"""Reviewing a proposal: what a person is shown, and what they can do with it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from difflib import unified_diff
from typing import Any

from threadbook.base.errors import ThreadbookError
from threadbook.base.markdown.splice import one_line
from threadbook.base.text import encode_like
from threadbook.book.contents import Book
from threadbook.commands.write.guard import accept_words
from threadbook.commands.write.transaction import exclusive
from threadbook.extras.inbox import edits
from threadbook.extras.inbox.intake import cleaned, clipped, title_of
from threadbook.extras.inbox.records import Plan, as_markdown, commit_plan, destination, plan_statement
from threadbook.extras.inbox.similarity import CONTRADICTS, REPEATS, Neighbour, bears_out, neighbours
from threadbook.extras.inbox.store import EDIT, MAX_TITLE, Edit, Privacy, Proposal, Shelf, State, privacy_of
from threadbook.extras.notes.pages import Notepad, Wiki
from threadbook.git.workspace import Place
from threadbook.ledger.lookup import find_record

IN_SCRATCH = ("notepad", "wiki")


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


@dataclass
class Verdict:
    id: str
    outcome: str  # approved, rejected, kept (in scratch/), changed, restored or left
    paths: list[str] = field(default_factory=list)
    commits: list[str] = field(default_factory=list)
    reason: str = ""


class Desk:
    def __init__(self, place: Place, date: str) -> None:
        self.place, self.date = place, date
        self.book = place.working_book()
        self.config = self.book.config
        self.shelf = Shelf(place, self.config)

    def refresh(self) -> None:
        self.book = self.place.working_book()

    def card(self, proposal: Proposal, seen: Card | None = None) -> Card:
        return card_of(self.place, self.book, proposal, self.date, seen)

    def why_not(self, card: Card, *, confirmed: bool) -> ThreadbookError | None:
        id = card.proposal.id
        if card.privacy.level == "high":
            hint = "Edit the private part out, redirect it to the notepad or the wiki, or reject it."
            return ThreadbookError(
                f"{id} stays out of git: its privacy is high, as {card.privacy.reason}", hint
            )
        if card.doubts and not (confirmed or card.fault):
            hint = f"Read it with `threadbook inbox review {id}`. If it may go into git, add --confirm."
            return ThreadbookError(f"{id} needs a second look: {'; '.join(card.doubts)}", hint)
        return card.fault

    def approve(self, seen: Card, *, confirmed: bool) -> Verdict:
        """`seen` is what the person looked at. It is planned again under the lock, and must still hold."""
        proposal = seen.proposal
        with exclusive(self.place):
            self.shelf.find(proposal.id)
            self.refresh()
            card = self.card(proposal, seen)
            if refusal := self.why_not(card, confirmed=confirmed):
                raise refusal
            if card.diff != seen.diff:
                raise ThreadbookError(f"the files of {proposal.id} changed just now", "Look at it again.")
            assert card.plan
            if proposal.type == EDIT:
                subject, body = proposal.title, [f"A person approved this edit by {proposal.by}."]
            else:
                subject = f"Add the {card.plan.name.replace('-', ' ')} “{clipped(proposal.title, 56)}”"
                body = [f"A person approved this proposal from {proposal.source}, by {proposal.by}."]
                body += [f"It rests on “{proposal.quote}”"] if proposal.quote else []
            body += [f"The reason given is “{proposal.why}”"] if proposal.why else []
            commits = commit_plan(self.place, self.book, card.plan, subject, body, proposal.id)
            self.shelf.move(proposal, "waiting", "approved")
        return Verdict(proposal.id, "approved", list(card.plan.files), commits)

    def reject(self, proposal: Proposal) -> Verdict:
        self.shelf.move(proposal, "waiting", "rejected")
        return Verdict(proposal.id, "rejected")

    def restore(self, proposal: Proposal) -> Verdict:
        self.shelf.move(proposal, "rejected", "waiting")
        return Verdict(proposal.id, "restored")

    def keep(self, proposal: Proposal, where: str) -> Verdict:
        """In the notepad or the wiki, which git ignores."""
        self._refuse_edit(proposal)
        if where == "notepad":
            file = Notepad(self.place, self.config).add(proposal.text, self.date)
        else:
            wiki, level = Wiki(self.place, self.config), self.card(proposal).privacy.level
            file = wiki.write(proposal.title, as_markdown(proposal.text), [proposal.type], self.date).file
            if level != "low":
                wiki.set_fields(file, {"privacy": level})
        self.shelf.move(proposal, "waiting", "approved")
        return Verdict(proposal.id, "kept", [str(file)])

    def redirected(self, proposal: Proposal, to: str) -> Proposal:
        self._refuse_edit(proposal)
        goal = destination(self.place, self.book, replace(proposal, to=to))
        is_record = isinstance(goal, str) and goal in self.book.records
        return replace(proposal, to=str(goal) if is_record else to)

    def superseding(self, proposal: Proposal, entry: str) -> Proposal:
        self._refuse_edit(proposal)
        return replace(proposal, supersedes=find_record(self.place, self.book, entry, "entry"))

    def edited(self, proposal: Proposal, text: str | None, title: str | None = None) -> Proposal:
        """What was too private needs a second look at least, and loses the quote that held it."""
        if proposal.type == EDIT:
            return self._edited_file(proposal, text, title)
        if text is not None:
            accept_words("the text", text)
        if title is not None:
            accept_words("the title", title, 4 * MAX_TITLE)
        text = proposal.text if text is None else cleaned(text).strip()
        if text == proposal.text:
            return replace(proposal, title=one_line(title or proposal.title))
        changed = replace(
            proposal,
            text=text,
            title=one_line(title or title_of(text)),
            original=proposal.original or proposal.text,
        )
        if self.card(proposal).privacy.level == "low":
            return changed
        least = "medium" if proposal.privacy == "high" else proposal.privacy
        is_told = proposal.privacy != "uncertain" or privacy_of(self.config, proposal.quote).level != "low"
        return replace(changed, privacy=least, quote="", why="") if is_told else changed

    def _edited_file(self, proposal: Proposal, text: str | None, title: str | None) -> Proposal:
        """`text` is the whole file as it should be, so the edit now starts from the file as it is."""
        proposal = replace(proposal, title=one_line(title or proposal.title))
        if text is None:
            return proposal
        if len(proposal.edits) > 1:
            raise ThreadbookError(f"{proposal.id} changes several files", "Approve it whole, or reject it.")
        accept_words("the text", text, edits.MAX_BYTES)
        path = proposal.edits[0].path
        now = edits.on_disk(self.place, path)
        new = encode_like(text.removesuffix("\n").encode(errors="replace") + b"\n", now or b"")
        return replace(proposal, privacy="low", edits=(Edit(path, edits.as_kept(now), edits.as_kept(new)),))

    def _refuse_edit(self, proposal: Proposal) -> None:
        if proposal.type == EDIT:
            raise ThreadbookError(f"{proposal.id} is an edit of its own files", "Approve, edit or reject it.")


@dataclass(frozen=True)
class Order:
    approve: bool = False
    reject: bool = False
    restore: bool = False
    text: str | None = None
    title: str | None = None
    to: str | None = None
    supersedes: str | None = None
    confirm: bool = False
    every: bool = False


def carry_out(desk: Desk, ids: Sequence[str], order: Order) -> Iterator[Verdict]:
    """Every id is looked up before anything is done."""
    _refuse_nonsense(ids, order)
    state: State = "rejected" if order.restore else "waiting"
    named = {it.id: it for it in (desk.shelf.find(id, state) for id in ids)}
    for number, proposal in enumerate(desk.shelf.all(state) if order.every else named.values()):
        if number and order.approve:
            desk.refresh()
        try:
            yield _one(desk, proposal, order)
        except ThreadbookError as error:
            if not order.every:
                raise
            yield Verdict(proposal.id, "left", reason=error.message.removeprefix(f"{proposal.id} "))


def _one(desk: Desk, proposal: Proposal, order: Order) -> Verdict:
    if order.reject:
        return desk.reject(proposal)
    if order.restore:
        return desk.restore(proposal)
    changed = desk.edited(proposal, order.text, order.title)
    is_kept = (order.to or "").lower() in IN_SCRATCH
    if order.to is not None and not is_kept:
        changed = desk.redirected(changed, order.to)
    if order.supersedes is not None:
        changed = desk.superseding(changed, order.supersedes)
    if changed != proposal:
        desk.shelf.put(changed)  # so that a refusal below loses none of the person's words
    if is_kept:
        return desk.keep(changed, (order.to or "").lower())
    card = desk.card(changed)
    if order.every and card.contradicted and not changed.supersedes:
        raise ThreadbookError(f"it may contradict {card.contradicted[0]}")
    if order.approve:
        return desk.approve(card, confirmed=order.confirm)
    return Verdict(proposal.id, "changed", list(card.plan.files) if card.plan else [])


def _refuse_nonsense(ids: Sequence[str], order: Order) -> None:
    changes = [it for it in (order.text, order.title, order.to, order.supersedes) if it is not None]
    if order.reject + order.restore + bool(order.approve or changes) != 1:
        raise ThreadbookError(
            "give one verdict", "--approve, --reject, --restore, or a change such as --edit."
        )
    if bool(ids) == order.every:
        raise ThreadbookError("give either ids or --all", "`threadbook inbox` lists the ids.")
    if order.every and (order.confirm or changes):
        raise ThreadbookError("--all takes no change and no --confirm", "Name each proposal that needs one.")
    if len(ids) > 1 and (order.text, order.title, order.supersedes) != (None, None, None):
        raise ThreadbookError("--edit, --title and --supersedes are for one proposal", "Give one id.")
    if order.to is not None and not order.to.strip():
        raise ThreadbookError("--redirect is empty", "Name a kind, a record, task, notepad or wiki.")
