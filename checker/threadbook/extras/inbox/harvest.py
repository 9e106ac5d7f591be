"""From transcripts to proposals."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from pathlib import Path

from threadbook.base.errors import ThreadbookError
from threadbook.base.lock import holding
from threadbook.book.config import Config
from threadbook.extras.backends.choice import Backend, Turn
from threadbook.extras.backends.turn import quoted
from threadbook.extras.inbox import asking
from threadbook.extras.inbox.intake import Intake
from threadbook.extras.inbox.marked import marked_in
from threadbook.extras.inbox.shelf import Shelf
from threadbook.extras.inbox.similarity import bears_out
from threadbook.extras.inbox.sources import Passage, cleaned, files_at, find_quote, passages_in
from threadbook.extras.inbox.store import MAX_TEXT, TYPES, Proposal
from threadbook.git.scratch import find_scratch
from threadbook.git.workspace import Place

MOST_PROPOSALS = 200  # of one run
MOST_REQUESTS = 40
LOCK_SECONDS = 3600

Source = tuple[str, Iterable[Passage]]  # its name, and what was said

NO_QUOTE, MALFORMED = "quote not in the source", "malformed"


@dataclass
class Harvest:
    """One run. What it has proposed stays in the inbox if it then fails."""

    place: Place
    config: Config
    date: str
    backend: Backend | None = None
    again: bool = False  # send what the model has read before, too
    timeout: float = 600
    proposals: list[Proposal] = field(default_factory=list)
    dropped: Counter[str] = field(default_factory=Counter)
    warnings: list[str] = field(default_factory=list)
    requests: int = 0
    unanswered: list[str] = field(default_factory=list)  # the answers that held no list

    @property
    def by(self) -> str:
        if self.backend is None:
            return "a marked line"
        return f"the model {getattr(self.backend, 'model', None) or self.backend.name}"

    def sources(self, paths: Iterable[Path]) -> list[Source]:
        """With no path, the transcripts that the hooks have kept."""
        kept = find_scratch(self.place, self.config) / "transcripts"
        paths = list(paths)
        files = [file for path in paths or filter(Path.is_dir, [kept]) for file in files_at(path)]
        if not files:
            hint = "Name a session, an export or a text. The hooks keep a copy of each session that ends."
            raise ThreadbookError(f"there is no transcript in {paths[0] if paths else kept}", hint)
        return [(name_of(self.place, file), passages_in(file, self.warnings.append)) for file in files]

    def run(self, sources: Iterable[Source]) -> None:
        shelf = Shelf(self.place, self.config)
        with _alone(shelf):
            intake = Intake(shelf, self.config)
            for name, passages in sources:
                drafts = self._asked(shelf, passages) if self.backend else _marked(passages)
                for draft in drafts:
                    outcome, proposal = intake.admit(replace(draft, source=name, by=self.by, date=self.date))
                    if outcome == "proposed":
                        self.proposals.append(proposal)
                    else:
                        self.dropped[outcome] += 1
                    if len(self.proposals) >= MOST_PROPOSALS:
                        self.warnings.append(f"Stopped at {MOST_PROPOSALS} proposals. Run it again for more.")
                        return
        self.warnings = list(dict.fromkeys([*self.warnings, *shelf.faults]))
        if self.unanswered:
            fault = f"{len(self.unanswered)} of {self.requests} answers held no list of proposals"
            hint = "Run it again, try a larger model, or take marked lines with --marked."
            if len(self.unanswered) == self.requests:
                raise ThreadbookError(f"{fault}. The last one ends: {quoted(self.unanswered[-1])}", hint)
            self.warnings.append(f"{fault}. {hint}")

    def _asked(self, shelf: Shelf, passages: Iterable[Passage]) -> Iterator[Proposal]:
        assert self.backend
        read = set() if self.again else shelf.marks()
        pieces = (it for passage in passages for it in asking.pieces_of(passage) if it.mark not in read)
        for part in asking.parts_of(pieces):
            if self.requests >= MOST_REQUESTS:
                self.warnings.append(f"Stopped at {MOST_REQUESTS} requests. Run it again for the rest.")
                return
            self.requests += 1
            reply = self.backend.send(Turn(asking.question(part), asking.PROMPT, timeout=self.timeout))
            if reply.is_cut_off:
                self.warnings.append("An answer was cut off. Raise the server's limit, and give --again.")
            if (items := asking.read_answer(reply.text)) is None:
                self.unanswered.append(reply.text)
                continue
            # A quote may run over paragraphs, and may begin with its speaker as the model was shown it.
            texts = ["\n\n".join(it.text for it in part), *(f"{it.speaker}: {it.text}" for it in part)]
            # Of two that say the same, the first is kept.
            for item in sorted(items, key=lambda it: not (it and bears_out(it.quote, it.text))):
                quote = item and next(filter(None, (find_quote(item.quote, it) for it in texts)), None)
                if item and quote:
                    yield replace(item, quote=quote)
                else:
                    self.dropped[NO_QUOTE if item else MALFORMED] += 1
            shelf.add_marks(it.mark for it in part)


def propose(place: Place, draft: Proposal) -> tuple[str, Proposal]:
    """An agent's own proposal. Its quote is looked for in `source`; with none, a person must check it."""
    if draft.type not in TYPES:
        raise ThreadbookError(f"there is no type `{draft.type}`", f"Give one of: {', '.join(TYPES)}.")
    if not (cleaned(draft.text).strip() and cleaned(draft.quote).strip()):
        raise ThreadbookError("a proposal needs a text and a quote", "Quote the words that it rests on.")
    if max(map(len, (draft.text, draft.quote, draft.why, draft.person, draft.source))) > MAX_TEXT:
        raise ThreadbookError(f"each part of a proposal may have {MAX_TEXT:,} characters", "Shorten it.")
    config = place.working_book().config
    if draft.source:
        file, sought = _own_file(place, config, draft.source), cleaned(draft.quote)
        found = (find_quote(sought, it.text) for it in passages_in(file, lambda _: None))
        if (quote := next(filter(None, found), None)) is None:
            raise ThreadbookError(f"the quote is not in {draft.source}", "Copy a whole sentence from it.")
        draft = replace(draft, quote=quote, source=name_of(place, file))
    else:
        draft = replace(draft, source="a conversation", quote_checked=False)
    return Intake(Shelf(place, config), config).admit(draft)


def name_of(place: Place, file: Path) -> str:
    """The folders of a file from elsewhere stay out of the book."""
    whole = file.resolve()
    return whole.relative_to(place.top).as_posix() if whole.is_relative_to(place.top) else file.name


def _own_file(place: Place, config: Config, given: str) -> Path:
    scratch = find_scratch(place, config).resolve()
    for base in (place.folder, place.top, scratch.parent):
        file = (base / given).resolve()
        is_own = file.is_relative_to(place.top) or file.is_relative_to(scratch)
        if is_own and ".git" not in file.parts and file.is_file():
            return file
    raise ThreadbookError(f"the project has no file {given}", "For the conversation, leave `source` out.")


def _marked(passages: Iterable[Passage]) -> Iterator[Proposal]:
    for passage in passages:
        yield from marked_in(passage.text)


def _alone(shelf: Shelf) -> AbstractContextManager[None]:
    """Two harvests at once would pay a model twice for the same passages."""
    message = "another harvest has been running for an hour"
    return holding(shelf.made() / "lock", LOCK_SECONDS, message, "End it, or wait.")
