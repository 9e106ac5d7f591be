"""Collecting proposals: from marked lines, from a model that reads a transcript, or from an agent."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from pathlib import Path

from threadbook.base.errors import ThreadbookError
from threadbook.base.files import file_lock
from threadbook.book.config import Config
from threadbook.extras.backends.choice import Backend, Turn
from threadbook.extras.backends.turn import error_excerpt
from threadbook.extras.inbox.intake import (
    Intake,
    TranscriptPassage,
    cleaned,
    files_at,
    find_quote,
    passages_in,
)
from threadbook.extras.inbox.marks import marked_in
from threadbook.extras.inbox.prompts import (
    PROMPT,
    batches_of,
    pieces_of,
    prompt_for,
    read_answer,
)
from threadbook.extras.inbox.similarity import quote_supports
from threadbook.extras.inbox.store import MAX_TEXT, TYPES, Proposal, ProposalStore
from threadbook.git.scratch import find_scratch
from threadbook.git.workspace import Workspace

MAX_PROPOSALS = 200  # in one run
MAX_REQUESTS = 40
LOCK_SECONDS = 3600

NamedTranscript = tuple[str, Iterable[TranscriptPassage]]  # its name and its passages

NO_QUOTE, MALFORMED = "quote not in the source", "malformed"


@dataclass
class Harvest:
    """One run of `inbox harvest`. If it fails, what it has already proposed stays in the inbox."""

    workspace: Workspace
    config: Config
    date: str
    backend: Backend | None = None
    again: bool = False  # also send what the model has already read
    timeout: float = 600
    proposals: list[Proposal] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)
    warnings: list[str] = field(default_factory=list)
    requests: int = 0
    unanswered: list[str] = field(default_factory=list)  # the answers that held no list

    @property
    def by(self) -> str:
        """Who or what found the proposals, in words."""
        if self.backend is None:
            return "a marked line"
        return f"the model {self.backend.model or self.backend.name}"

    def sources(self, paths: Iterable[Path]) -> list[NamedTranscript]:
        """Return the transcripts at these paths or, with no path, those that the hooks have kept."""
        hook_copies = find_scratch(self.workspace, self.config) / "transcripts"
        paths = list(paths)
        files = [file for path in paths or filter(Path.is_dir, [hook_copies]) for file in files_at(path)]
        if not files:
            hint = "Name a session, an export or a text. The hooks keep a copy of each session that ends."
            raise ThreadbookError(f"there is no transcript in {paths[0] if paths else hook_copies}", hint)
        return [
            (_source_name(self.workspace, file), passages_in(file, self.warnings.append)) for file in files
        ]

    def run(self, sources: Iterable[NamedTranscript]) -> None:
        """Add the proposals of these transcripts to the inbox."""
        store = ProposalStore(self.workspace, self.config)
        with _harvest_lock(store):
            intake = Intake(store, self.config)
            for name, passages in sources:
                drafts = self._ask_model(store, passages) if self.backend else _marked_proposals(passages)
                for draft in drafts:
                    outcome, proposal = intake.admit(replace(draft, source=name, by=self.by, date=self.date))
                    if outcome == "proposed":
                        self.proposals.append(proposal)
                    else:
                        self.dropped[outcome] += 1
                    if len(self.proposals) >= MAX_PROPOSALS:
                        self.warnings.append(f"Stopped at {MAX_PROPOSALS} proposals. Run it again for more.")
                        return
        self.warnings = list(dict.fromkeys([*self.warnings, *store.errors]))
        if self.unanswered:
            message = f"{len(self.unanswered)} of {self.requests} answers held no list of proposals"
            hint = "Run it again, try a larger model, or take marked lines with --marked."
            if len(self.unanswered) == self.requests:
                raise ThreadbookError(
                    f"{message}. The last one ends: {error_excerpt(self.unanswered[-1])}", hint
                )
            self.warnings.append(f"{message}. {hint}")

    def _ask_model(self, store: ProposalStore, passages: Iterable[TranscriptPassage]) -> Iterator[Proposal]:
        """Yield the model's proposals whose quotes are really in the passages."""
        assert self.backend
        already_read = set() if self.again else store.read_passages()
        pieces = (
            piece for passage in passages for piece in pieces_of(passage) if piece.digest not in already_read
        )
        for part in batches_of(pieces):
            if self.requests >= MAX_REQUESTS:
                self.warnings.append(f"Stopped at {MAX_REQUESTS} requests. Run it again for the rest.")
                return
            self.requests += 1
            reply = self.backend.send(Turn(prompt_for(part), PROMPT, timeout=self.timeout))
            if reply.is_cut_off:
                self.warnings.append("An answer was cut off. Raise the server's limit, and give --again.")
            if (items := read_answer(reply.text)) is None:
                self.unanswered.append(reply.text)
                continue
            # A quote may run over paragraphs, and may begin with its speaker as the model was shown it.
            texts = [
                "\n\n".join(piece.text for piece in part),
                *(f"{piece.speaker}: {piece.text}" for piece in part),
            ]
            # Of two items that say the same, the first is kept. So those that their quote supports go first.
            for item in sorted(items, key=lambda item: not (item and quote_supports(item.quote, item.text))):
                quote = item and next(filter(None, (find_quote(item.quote, text) for text in texts)), None)
                if item and quote:
                    yield replace(item, quote=quote)
                else:
                    self.dropped[NO_QUOTE if item else MALFORMED] += 1
            store.add_read_passages(piece.digest for piece in part)


def propose(workspace: Workspace, draft: Proposal) -> tuple[str, Proposal]:
    """Add an agent's own proposal. Its quote must be in its `source`; without one, a person checks it."""
    if draft.type not in TYPES:
        raise ThreadbookError(f"there is no type `{draft.type}`", f"Give one of: {', '.join(TYPES)}.")
    if not (cleaned(draft.text).strip() and cleaned(draft.quote).strip()):
        raise ThreadbookError("a proposal needs a text and a quote", "Quote the words that support it.")
    if max(map(len, (draft.text, draft.quote, draft.why, draft.person, draft.source))) > MAX_TEXT:
        raise ThreadbookError(f"each part of a proposal may have {MAX_TEXT:,} characters", "Shorten it.")
    config = workspace.working_book().config
    if draft.source:
        file, sought = _project_file(workspace, config, draft.source), cleaned(draft.quote)
        found = (find_quote(sought, passage.text) for passage in passages_in(file, lambda _: None))
        if (quote := next(filter(None, found), None)) is None:
            raise ThreadbookError(f"the quote is not in {draft.source}", "Copy a whole sentence from it.")
        draft = replace(draft, quote=quote, source=_source_name(workspace, file))
    else:
        draft = replace(draft, source="a conversation", quote_checked=False)
    return Intake(ProposalStore(workspace, config), config).admit(draft)


def _source_name(workspace: Workspace, file: Path) -> str:
    """Return the name that proposals cite a file by. Folders outside the project are left out."""
    whole = file.resolve()
    return whole.relative_to(workspace.top).as_posix() if whole.is_relative_to(workspace.top) else file.name


def _project_file(workspace: Workspace, config: Config, given: str) -> Path:
    """Resolve a path that an agent gave. Raise unless it is a file of the project."""
    scratch = find_scratch(workspace, config).resolve()
    for base in (workspace.folder, workspace.top, scratch.parent):
        file = (base / given).resolve()
        is_in_project = file.is_relative_to(workspace.top) or file.is_relative_to(scratch)
        if is_in_project and ".git" not in file.parts and file.is_file():
            return file
    raise ThreadbookError(f"the project has no file {given}", "For the conversation, leave `source` out.")


def _marked_proposals(passages: Iterable[TranscriptPassage]) -> Iterator[Proposal]:
    for passage in passages:
        yield from marked_in(passage.text)


def _harvest_lock(store: ProposalStore) -> AbstractContextManager[None]:
    """Return the harvest lock. Two harvests at once would pay a model twice for the same passages."""
    message = "another harvest has been running for an hour"
    return file_lock(store.create_folder() / "lock", LOCK_SECONDS, message, "End it, or wait.")
