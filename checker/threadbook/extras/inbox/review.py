"""Reviewing a proposal: what a person is shown, and what they can do with it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from difflib import unified_diff
from typing import Any

from threadbook.base.errors import ThreadbookError
from threadbook.base.markdown.splice import one_line
from threadbook.base.text import encode_like
from threadbook.book.contents import Book
from threadbook.commands.write.guard import validate_text
from threadbook.commands.write.transaction import write_lock
from threadbook.extras.inbox import edits
from threadbook.extras.inbox.intake import cleaned, clipped, title_of
from threadbook.extras.inbox.records import WritePlan, as_markdown, commit_plan, destination, plan_statement
from threadbook.extras.inbox.similarity import (
    CONTRADICTS,
    REPEATS,
    RelatedStatement,
    quote_supports,
    related_statements,
)
from threadbook.extras.inbox.store import (
    EDIT,
    MAX_TITLE,
    FileEdit,
    Privacy,
    Proposal,
    ProposalStore,
    State,
    privacy_of,
)
from threadbook.extras.notes.pages import Notepad, Wiki
from threadbook.git.workspace import Workspace
from threadbook.ledger.lookup import find_record

IN_SCRATCH = ("notepad", "wiki")


@dataclass
class Preview:
    """What a person is shown of a proposal: its privacy, where it would go, and related records."""

    proposal: Proposal
    privacy: Privacy
    plan: WritePlan | None = None
    error: ThreadbookError | None = None  # why there is no plan
    related: list[RelatedStatement] = field(default_factory=list)
    diff: list[str] = field(default_factory=list)

    @property
    def lasting(self) -> str:
        """Its class: durable, temporary, skill or duplicate."""
        return "duplicate" if self._paths_that(REPEATS) else self.proposal.lasting

    def _paths_that(self, relation: str) -> list[str]:
        return [statement.path for statement in self.related if statement.relation == relation]

    @property
    def concerns(self) -> list[str]:
        """The reasons why it needs a second look."""
        level, reason = self.privacy
        proposal = self.proposal
        found = [f"its privacy is {level}: {reason}"] if level != "low" else []
        found += [
            f"it repeats {path}" for path in self._paths_that(REPEATS)[:1] if path != proposal.supersedes
        ]
        if proposal.quote and not proposal.original:
            if not proposal.quote_checked:
                found.append("its quote could not be checked against a source")
            elif not quote_supports(proposal.quote, proposal.text):
                found.append("its quote has little to do with its text")
        return found + (self.plan.concerns if self.plan else [])

    @property
    def contradicted(self) -> list[str]:
        return self._paths_that(CONTRADICTS)

    def as_json(self) -> dict[str, Any]:
        proposal = self.proposal
        keys = ("id", "type", "title", "text", "why", "quote", "quote_checked", "source", "by", "date")
        return {name: getattr(proposal, name) for name in keys} | {
            "class": self.lasting,
            "privacy": self.privacy.level,
            "second_look": self.concerns,
            "paths": list(self.plan.files) if self.plan else [],
            "supersedes": proposal.supersedes or None,
            "fault": self.error and self.error.message,
            "related": [statement._asdict() for statement in self.related],
            "diff": "\n".join(self.diff),
        }


def _make_preview(
    workspace: Workspace, book: Book, proposal: Proposal, date: str, seen: Preview | None = None
) -> Preview:
    """Build a proposal's preview. With `seen`, an earlier preview of it, the book is not searched again."""
    all_text = "\n".join((proposal.title, proposal.text, proposal.why, proposal.quote))
    privacy_reason = (
        "it was private before it was edited" if proposal.original and proposal.privacy == "medium" else ""
    )
    preview = Preview(proposal, privacy_of(book.config, all_text, proposal.privacy, privacy_reason))
    target = ""
    try:
        if proposal.type == EDIT:
            preview.plan = edits.plan_edit(workspace, book, proposal)
        else:
            kind_or_path = destination(workspace, book, proposal)
            target = kind_or_path if isinstance(kind_or_path, str) else ""
            preview.plan = plan_statement(workspace, book, proposal, date)
    except ThreadbookError as error:
        preview.error = error
    if proposal.type != EDIT:
        preview.related = seen.related if seen else related_statements(workspace, book, proposal.text, target)
        return preview
    sides = {edit.path: (edits.as_bytes(edit.old), edits.as_bytes(edit.new)) for edit in proposal.edits}
    if preview.plan:  # what the commit would hold, whatever the proposal says of the old text
        sides = {path: (edits.committed(workspace, path), data) for path, data in preview.plan.files.items()}
    preview.diff = [line for path, pair in sides.items() for line in _diff(path, *pair)]
    added = "\n".join([all_text, *(edits.added_text(*pair) for pair in sides.values())])
    preview.privacy = privacy_of(book.config, added, proposal.privacy)
    return preview


def _diff(path: str, old: bytes | None, new: bytes | None) -> Iterator[str]:
    names = ["/dev/null" if side is None else path for side in (old, new)]
    lines = unified_diff(edits.lines_in(old), edits.lines_in(new), names[0], names[1], n=2, lineterm="")
    yield from list(lines) or [f"--- {names[0]}", f"+++ {names[1]}"]


@dataclass
class ReviewResult:
    """What was done with a proposal. Its fields are the keys of the JSON output."""

    id: str
    outcome: str  # approved, rejected, kept (in scratch/), changed, restored or left
    paths: list[str] = field(default_factory=list)
    commits: list[str] = field(default_factory=list)
    reason: str = ""


class Reviewer:
    """The actions that a person can take on proposals."""

    def __init__(self, workspace: Workspace, date: str) -> None:
        self.workspace, self.date = workspace, date
        self.book = workspace.working_book()
        self.config = self.book.config
        self.store = ProposalStore(workspace, self.config)

    def refresh(self) -> None:
        self.book = self.workspace.working_book()

    def preview(self, proposal: Proposal, seen: Preview | None = None) -> Preview:
        return _make_preview(self.workspace, self.book, proposal, self.date, seen)

    def _refusal(self, preview: Preview, *, confirmed: bool) -> ThreadbookError | None:
        """Return the error that prevents approval, or None."""
        id = preview.proposal.id
        if preview.privacy.level == "high":
            hint = "Edit the private part out, redirect it to the notepad or the wiki, or reject it."
            return ThreadbookError(
                f"{id} stays out of git: its privacy is high, as {preview.privacy.reason}", hint
            )
        if preview.concerns and not (confirmed or preview.error):
            hint = f"Read it with `threadbook inbox review {id}`. If it may go into git, add --confirm."
            return ThreadbookError(f"{id} needs a second look: {'; '.join(preview.concerns)}", hint)
        return preview.error

    def approve(self, seen: Preview, *, confirmed: bool) -> ReviewResult:
        """Commit the proposal that the person saw.

        It is planned again under the lock, and must not differ.
        """
        proposal = seen.proposal
        with write_lock(self.workspace):
            self.store.find(proposal.id)
            self.refresh()
            preview = self.preview(proposal, seen)
            if refusal := self._refusal(preview, confirmed=confirmed):
                raise refusal
            if preview.diff != seen.diff:
                raise ThreadbookError(f"the files of {proposal.id} changed just now", "Look at it again.")
            assert preview.plan
            if proposal.type == EDIT:
                subject, body = proposal.title, [f"A person approved this edit by {proposal.by}."]
            else:
                subject = f"Add the {preview.plan.name.replace('-', ' ')} “{clipped(proposal.title, 56)}”"
                body = [f"A person approved this proposal from {proposal.source}, by {proposal.by}."]
                body += [f"It quotes “{proposal.quote}”"] if proposal.quote else []
            body += [f"The reason given is “{proposal.why}”"] if proposal.why else []
            commits = commit_plan(self.workspace, self.book, preview.plan, subject, body, proposal.id)
            self.store.move(proposal, "waiting", "approved")
        return ReviewResult(proposal.id, "approved", list(preview.plan.files), commits)

    def reject(self, proposal: Proposal) -> ReviewResult:
        self.store.move(proposal, "waiting", "rejected")
        return ReviewResult(proposal.id, "rejected")

    def restore(self, proposal: Proposal) -> ReviewResult:
        self.store.move(proposal, "rejected", "waiting")
        return ReviewResult(proposal.id, "restored")

    def keep(self, proposal: Proposal, where: str) -> ReviewResult:
        """Move a proposal to the notepad or the wiki, which git ignores."""
        self._refuse_edit(proposal)
        if where == "notepad":
            file = Notepad(self.workspace, self.config).add(proposal.text, self.date)
        else:
            wiki, level = Wiki(self.workspace, self.config), self.preview(proposal).privacy.level
            file = wiki.write(proposal.title, as_markdown(proposal.text), [proposal.type], self.date).file
            if level != "low":
                wiki.set_fields(file, {"privacy": level})
        self.store.move(proposal, "waiting", "approved")
        return ReviewResult(proposal.id, "kept", [str(file)])

    def redirected(self, proposal: Proposal, to: str) -> Proposal:
        """Return the proposal with another destination."""
        self._refuse_edit(proposal)
        target = destination(self.workspace, self.book, replace(proposal, to=to))
        is_record = isinstance(target, str) and target in self.book.records
        return replace(proposal, to=str(target) if is_record else to)

    def superseding(self, proposal: Proposal, entry: str) -> Proposal:
        self._refuse_edit(proposal)
        return replace(proposal, supersedes=find_record(self.workspace, self.book, entry, "entry"))

    def edited(self, proposal: Proposal, text: str | None, title: str | None = None) -> Proposal:
        """Return the proposal with a new text or title.

        If it was private, it still needs a second look, and loses the quote and the reason, which may hold
        the private part.
        """
        if proposal.type == EDIT:
            return self._edited_file(proposal, text, title)
        if text is not None:
            validate_text("the text", text)
        if title is not None:
            validate_text("the title", title, 4 * MAX_TITLE)
        text = proposal.text if text is None else cleaned(text).strip()
        if text == proposal.text:
            return replace(proposal, title=one_line(title or proposal.title))
        changed = replace(
            proposal,
            text=text,
            title=one_line(title or title_of(text)),
            original=proposal.original or proposal.text,
        )
        if self.preview(proposal).privacy.level == "low":
            return changed
        level = "medium" if proposal.privacy == "high" else proposal.privacy
        drop_quote = proposal.privacy != "uncertain" or privacy_of(self.config, proposal.quote).level != "low"
        return replace(changed, privacy=level, quote="", why="") if drop_quote else changed

    def _edited_file(self, proposal: Proposal, text: str | None, title: str | None) -> Proposal:
        """Replace a proposed edit. `text` is the whole new file, so the edit starts from the current one."""
        proposal = replace(proposal, title=one_line(title or proposal.title))
        if text is None:
            return proposal
        if len(proposal.edits) > 1:
            raise ThreadbookError(f"{proposal.id} changes several files", "Approve it whole, or reject it.")
        validate_text("the text", text, edits.MAX_BYTES)
        path = proposal.edits[0].path
        now = edits.on_disk(self.workspace, path)
        new = encode_like(text.removesuffix("\n").encode(errors="replace") + b"\n", now or b"")
        return replace(
            proposal,
            privacy="low",
            edits=(FileEdit(path, edits.as_stored_text(now), edits.as_stored_text(new)),),
        )

    def _refuse_edit(self, proposal: Proposal) -> None:
        if proposal.type == EDIT:
            raise ThreadbookError(
                f"{proposal.id} is an edit of particular files", "Approve, edit or reject it."
            )


@dataclass(frozen=True)
class ReviewRequest:
    """The flags of `inbox review`."""

    approve: bool = False
    reject: bool = False
    restore: bool = False
    text: str | None = None
    title: str | None = None
    to: str | None = None
    supersedes: str | None = None
    confirm: bool = False
    everything: bool = False


def apply_request(reviewer: Reviewer, ids: Sequence[str], request: ReviewRequest) -> Iterator[ReviewResult]:
    """Apply a request to each proposal, yielding the results. All ids are looked up before any change."""
    _check_flags(ids, request)
    state: State = "rejected" if request.restore else "waiting"
    named = {proposal.id: proposal for proposal in (reviewer.store.find(id, state) for id in ids)}
    for number, proposal in enumerate(reviewer.store.all(state) if request.everything else named.values()):
        if number and request.approve:
            reviewer.refresh()
        try:
            yield _review_one(reviewer, proposal, request)
        except ThreadbookError as error:
            if not request.everything:
                raise
            yield ReviewResult(proposal.id, "left", reason=error.message.removeprefix(f"{proposal.id} "))


def _review_one(reviewer: Reviewer, proposal: Proposal, request: ReviewRequest) -> ReviewResult:
    """Apply a request to one proposal."""
    if request.reject:
        return reviewer.reject(proposal)
    if request.restore:
        return reviewer.restore(proposal)
    changed = reviewer.edited(proposal, request.text, request.title)
    is_kept = (request.to or "").lower() in IN_SCRATCH
    if request.to is not None and not is_kept:
        changed = reviewer.redirected(changed, request.to)
    if request.supersedes is not None:
        changed = reviewer.superseding(changed, request.supersedes)
    if changed != proposal:
        reviewer.store.put(changed)  # first, so that a refusal below does not lose the person's text
    if is_kept:
        return reviewer.keep(changed, (request.to or "").lower())
    preview = reviewer.preview(changed)
    if request.everything and preview.contradicted and not changed.supersedes:
        raise ThreadbookError(f"it may contradict {preview.contradicted[0]}")
    if request.approve:
        return reviewer.approve(preview, confirmed=request.confirm)
    return ReviewResult(proposal.id, "changed", list(preview.plan.files) if preview.plan else [])


def _check_flags(ids: Sequence[str], request: ReviewRequest) -> None:
    """Raise if the flags contradict each other or do not fit the ids."""
    changes = [
        value for value in (request.text, request.title, request.to, request.supersedes) if value is not None
    ]
    if request.reject + request.restore + bool(request.approve or changes) != 1:
        raise ThreadbookError(
            "give exactly one action", "--approve, --reject, --restore, or a change such as --edit."
        )
    if bool(ids) == request.everything:
        raise ThreadbookError("give either ids or --all", "`threadbook inbox` lists the ids.")
    if request.everything and (request.confirm or changes):
        raise ThreadbookError("--all takes no change and no --confirm", "Name each proposal that needs one.")
    if len(ids) > 1 and (request.text, request.title, request.supersedes) != (None, None, None):
        raise ThreadbookError("--edit, --title and --supersedes are for one proposal", "Give one id.")
    if request.to is not None and not request.to.strip():
        raise ThreadbookError("--redirect is empty", "Name a kind, a record, task, notepad or wiki.")
