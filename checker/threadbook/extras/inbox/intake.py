"""Reading the sources of a harvest, and adding each statement to the inbox unless it is a repeat."""

import hashlib
import re
import secrets
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

from threadbook.base.errors import ThreadbookError, Unreadable
from threadbook.base.markdown.names import contains_phrase, key_of
from threadbook.base.markdown.splice import one_line
from threadbook.base.text import decode
from threadbook.book.config import Config
from threadbook.extras.inbox.similarity import compare, overlap
from threadbook.extras.inbox.store import (
    EDIT,
    MAX_QUOTE,
    MAX_TEXT,
    MAX_TITLE,
    Proposal,
    ProposalStore,
    State,
    privacy_of,
    redacted,
)
from threadbook.extras.transcripts.reader import format_of, messages
from threadbook.extras.transcripts.streams import DATA_SUFFIXES, Warn
from threadbook.scan.mask import mask

MAX_TEXT_BYTES = 16 << 20
_MIN_QUOTE = 10  # letters and digits; a Chinese or Japanese one counts twice

_TEXT_SUFFIXES = (".md", ".markdown", ".txt")
_QUOTED = re.compile(r"(?m)^ {0,3}(?:> ?)+")
_CONTROL = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_IGNORED_IN_QUOTES = frozenset("*_`\\'’‘ʼ\"“”„«»\u00ad\u200b")

IntakeOutcome = Literal["proposed", "too long"] | State

_TEMPORARY_WORDS = re.compile(
    r"(?i)\b(?:for now|right now|for the moment|at the moment|today|tonight|tomorrow|temporar(?:y|ily)"
    r"|this (?:morning|afternoon|evening|week|session))\b"
)


class TranscriptPassage(NamedTuple):
    """One message of a transcript, or a paragraph of it."""

    speaker: str  # empty in plain text
    text: str  # with credentials redacted

    @property
    def digest(self) -> str:
        return hashlib.sha256(ascii(tuple(self)).encode()).hexdigest()[:16]


def files_at(path: Path) -> list[Path]:
    """Return the file at `path`, or the transcripts and texts in that folder."""
    if path.is_dir():
        found = (
            file
            for file in path.rglob("*")
            if file.suffix.lower() in (*DATA_SUFFIXES, *_TEXT_SUFFIXES) and file.is_file()
        )
        return sorted(file for file in found if file.stem.lower() != "readme")
    if not path.is_file():
        raise ThreadbookError(
            f"there is no file {path}", "Name a session, an export, a text, or their folder."
        )
    return [path]


def passages_in(path: Path, warn: Warn) -> Iterator[TranscriptPassage]:
    """Yield what people and the assistant said. Tool calls and their output are skipped."""
    try:
        if path.suffix.lower() in DATA_SUFFIXES or (
            path.suffix.lower() not in _TEXT_SUFFIXES and format_of(path)
        ):
            for message in messages(path, warn=lambda warning: warn(f"{path.name}: {warning}")):
                if message.role != "tool":
                    yield TranscriptPassage(message.role, cleaned(message.text))
        else:
            with path.open("rb") as file:
                yield passage_of(file.read(MAX_TEXT_BYTES + 1))
    except Unreadable as error:
        raise ThreadbookError(f"{path}: {error.message}", error.hint) from None


def passage_of(data: bytes) -> TranscriptPassage:
    """Read a text as one passage, without the `>` with which imported transcripts quote each message."""
    if len(data) > MAX_TEXT_BYTES:
        raise Unreadable(f"a text may have {MAX_TEXT_BYTES:,} bytes, and this has more", "Split it.")
    return TranscriptPassage("", _QUOTED.sub("", cleaned(decode(data))))


def cleaned(text: str) -> str:
    """Normalise line endings, remove control characters, and redact credentials."""
    return redacted(_CONTROL.sub("", text.replace("\r\n", "\n").replace("\r", "\n")))


def find_quote(quote: str, text: str) -> str | None:
    """Return the quote as `text` spells it, or None. Case, spacing, emphasis and quote marks are ignored."""
    sought = "".join(map(_comparable, quote.strip().strip(".…")))
    if sum(1 + (letter > "\u2e7f") for letter in sought if letter.isalnum()) < _MIN_QUOTE:
        return None
    letters = list(map(_comparable, text))
    if (start := "".join(letters).find(sought)) < 0:
        return None
    offsets = [offset for offset, plain in enumerate(letters) for _ in plain]
    end = offsets[start + len(sought) - 1] + 1
    return text[offsets[start] : end + (text[end : end + 1] == ".")]


def _comparable(letter: str) -> str:
    if letter.isspace() or letter in _IGNORED_IN_QUOTES:
        return ""
    return "-" if letter in "‐‑–—" else unicodedata.normalize("NFKD", letter).casefold()


class Intake:
    """Adds proposals to the inbox, skipping those that are already waiting, approved or rejected."""

    def __init__(self, store: ProposalStore, config: Config) -> None:
        self.store, self.config = store, config
        states: tuple[State, ...] = ("rejected", "waiting", "approved")
        self.known = [
            (state, proposal) for state in states for proposal in store.all(state) if proposal.type != EDIT
        ]

    def admit(self, draft: Proposal) -> tuple[IntakeOutcome, Proposal]:
        """Add a draft, and return the outcome and the proposal.

        A repeat gives the earlier one and its state.
        """
        if max(len(draft.text), len(draft.why)) > MAX_TEXT:
            return "too long", draft
        proposal = self._completed(draft)
        for state, earlier in self.known:
            if earlier.id == proposal.id or _is_repeat(proposal, earlier, state):
                return state, earlier
        self.store.put(proposal)
        self.known.append(("waiting", proposal))
        return "proposed", proposal

    def _completed(self, draft: Proposal) -> Proposal:
        """Clean a draft, and give it its title, class, privacy and id."""
        text, quote, why = (cleaned(value).strip() for value in (draft.text, draft.quote, draft.why))
        is_temporary = draft.type == "task" or draft.lasting == "temporary" or _TEMPORARY_WORDS.search(text)
        proposal = replace(
            draft,
            title=title_of(text),
            text=text,
            quote=clipped(quote, MAX_QUOTE),
            why=why,
            person=clipped(one_line(cleaned(draft.person)), MAX_TITLE) if draft.type == "fact" else "",
            source=clipped(one_line(cleaned(draft.source)), 200),
            by=clipped(one_line(cleaned(draft.by)), 200),
            lasting="skill" if draft.type == "procedure" else "temporary" if is_temporary else "durable",
            privacy=privacy_of(self.config, "\n".join((text, quote, why)), draft.privacy).level,
            seed=secrets.token_hex(4),
        )
        return replace(proposal, id=proposal.digest())


def title_of(text: str) -> str:
    """Make a title without personal data, since it becomes a file name, which cannot be redacted."""
    first = re.split(r"(?<=\w{3})\.\s|[。\n]|,? because ", mask(text.strip()), maxsplit=1)[0]
    title = clipped(one_line(first).rstrip(".:：") or one_line(mask(text)), MAX_TITLE)
    starts_with_lower_word = re.match(r"[^\W\d_]+\s", title) and title.split()[0].islower()
    return title[0].upper() + title[1:] if starts_with_lower_word else title


def clipped(text: str, limit: int) -> str:
    """Shorten a text to `limit` characters at a word boundary, ending it with an ellipsis."""
    if len(text) <= limit:
        return text
    return (text[:limit].rpartition(" ")[0] or text[: limit - 1]).rstrip(",; ") + "…"


def _is_repeat(new: Proposal, old: Proposal, state: State) -> bool:
    """Return whether `new` repeats `old`.

    If `old` was rejected, a looser match or the same quote is enough.
    """
    if new.person and old.person and new.person.casefold() != old.person.casefold():
        return False
    short, long = sorted((key_of(new.quote), key_of(old.quote)), key=len)
    has_same_quote = new.quote_checked and old.quote_checked and contains_phrase(long, short)
    for text in filter(None, (old.text, old.original)):
        similarity, shared = compare(new.text, text), overlap(new.text, text)
        if similarity == "same" or (similarity == "close" and has_same_quote):
            return True
        if state != "rejected" or (similarity == "conflicting" and not (has_same_quote and short == long)):
            continue
        if has_same_quote and (new.type == old.type or shared >= 0.4):
            return True
        if (similarity == "close" and shared >= 0.7) or compare(new.title, title_of(text)) == "same":
            return True
    return False
