"""What a person can do with a proposal. Keys and flags both end here."""

from dataclasses import dataclass, field, replace

from threadbook.base.errors import ThreadbookError
from threadbook.base.markdown.splice import one_line
from threadbook.base.text import encode_like
from threadbook.commands.write.guard import accept_words
from threadbook.commands.write.transaction import exclusive
from threadbook.extras.inbox import edits
from threadbook.extras.inbox.card import Card, card_of
from threadbook.extras.inbox.intake import clipped, title_of
from threadbook.extras.inbox.plan import commit_plan
from threadbook.extras.inbox.privacy import privacy_of
from threadbook.extras.inbox.records import as_markdown, destination
from threadbook.extras.inbox.shelf import Shelf
from threadbook.extras.inbox.sources import cleaned
from threadbook.extras.inbox.store import EDIT, MAX_TITLE, Edit, Proposal
from threadbook.extras.notes.notepad import Notepad
from threadbook.extras.notes.pages import Wiki
from threadbook.git.workspace import Place
from threadbook.ledger.lookup import find_record

IN_SCRATCH = ("notepad", "wiki")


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
