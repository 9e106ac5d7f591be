"""Reading the sources of a harvest, and letting each new statement into the inbox."""

import hashlib
import re
import secrets
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

from threadbook.base.errors import ThreadbookError, Unreadable
from threadbook.base.markdown.names import holds_phrase, key_of
from threadbook.base.markdown.splice import one_line
from threadbook.base.text import decode
from threadbook.book.config import Config
from threadbook.extras.inbox.similarity import likeness, overlap
from threadbook.extras.inbox.store import (
    EDIT,
    MAX_QUOTE,
    MAX_TEXT,
    MAX_TITLE,
    Proposal,
    Shelf,
    State,
    hidden,
    privacy_of,
)
from threadbook.extras.transcripts.reader import format_of, messages
from threadbook.extras.transcripts.streams import Warn
from threadbook.scan.mask import mask

MAX_TEXT_BYTES = 16 << 20
LEAST_QUOTE = 10  # letters and digits; a Chinese or Japanese one counts twice

_DATA = (".jsonl", ".ndjson", ".json", ".zst", ".zip")
_TEXT = (".md", ".markdown", ".txt")
_QUOTED = re.compile(r"(?m)^ {0,3}(?:> ?)+")
_CONTROL = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_UNSAID = frozenset("*_`\\'’‘ʼ\"“”„«»\u00ad\u200b")

Outcome = Literal["proposed", "too long"] | State

_PASSING = re.compile(
    r"(?i)\b(?:for now|right now|for the moment|at the moment|today|tonight|tomorrow|temporar(?:y|ily)"
    r"|this (?:morning|afternoon|evening|week|session))\b"
)


class Passage(NamedTuple):
    speaker: str  # empty in plain text
    text: str  # with no credential in it

    @property
    def mark(self) -> str:
        return hashlib.sha256(ascii(tuple(self)).encode()).hexdigest()[:16]


def files_at(path: Path) -> list[Path]:
    if path.is_dir():
        found = (it for it in path.rglob("*") if it.suffix.lower() in (*_DATA, *_TEXT) and it.is_file())
        return sorted(it for it in found if it.stem.lower() != "readme")
    if not path.is_file():
        raise ThreadbookError(
            f"there is no file {path}", "Name a session, an export, a text, or their folder."
        )
    return [path]


def passages_in(path: Path, warn: Warn) -> Iterator[Passage]:
    """What people and the assistant said. Tools' calls and output are not read."""
    try:
        if path.suffix.lower() in _DATA or (path.suffix.lower() not in _TEXT and format_of(path)):
            for message in messages(path, warn=lambda fault: warn(f"{path.name}: {fault}")):
                if message.role != "tool":
                    yield Passage(message.role, cleaned(message.text))
        else:
            with path.open("rb") as file:
                yield passage_of(file.read(MAX_TEXT_BYTES + 1))
    except Unreadable as error:
        raise ThreadbookError(f"{path}: {error.message}", error.hint) from None


def passage_of(data: bytes) -> Passage:
    """Imported transcripts and chunks of a chat keep each message as a quotation."""
    if len(data) > MAX_TEXT_BYTES:
        raise Unreadable(f"a text may have {MAX_TEXT_BYTES:,} bytes, and this has more", "Split it.")
    return Passage("", _QUOTED.sub("", cleaned(decode(data))))


def cleaned(text: str) -> str:
    return hidden(_CONTROL.sub("", text.replace("\r\n", "\n").replace("\r", "\n")))


def find_quote(quote: str, text: str) -> str | None:
    """The words as `text` has them, whatever their case, spacing, emphasis or style of quotes."""
    sought = "".join(map(_plain, quote.strip().strip(".…")))
    if sum(1 + (letter > "\u2e7f") for letter in sought if letter.isalnum()) < LEAST_QUOTE:
        return None
    letters = list(map(_plain, text))
    if (start := "".join(letters).find(sought)) < 0:
        return None
    offsets = [at for at, plain in enumerate(letters) for _ in plain]
    end = offsets[start + len(sought) - 1] + 1
    return text[offsets[start] : end + (text[end : end + 1] == ".")]


def _plain(letter: str) -> str:
    if letter.isspace() or letter in _UNSAID:
        return ""
    return "-" if letter in "‐‑–—" else unicodedata.normalize("NFKD", letter).casefold()


class Intake:
    def __init__(self, shelf: Shelf, config: Config) -> None:
        self.shelf, self.config = shelf, config
        states: tuple[State, ...] = ("rejected", "waiting", "approved")
        self.known = [(state, it) for state in states for it in shelf.all(state) if it.type != EDIT]

    def admit(self, draft: Proposal) -> tuple[Outcome, Proposal]:
        """With a state, the proposal is the earlier one."""
        if max(len(draft.text), len(draft.why)) > MAX_TEXT:
            return "too long", draft
        proposal = self._finished(draft)
        for state, earlier in self.known:
            if earlier.id == proposal.id or _is_again(proposal, earlier, state):
                return state, earlier
        self.shelf.put(proposal)
        self.known.append(("waiting", proposal))
        return "proposed", proposal

    def _finished(self, draft: Proposal) -> Proposal:
        text, quote, why = (cleaned(it).strip() for it in (draft.text, draft.quote, draft.why))
        is_passing = draft.type == "task" or draft.lasting == "temporary" or _PASSING.search(text)
        proposal = replace(
            draft,
            title=title_of(text),
            text=text,
            quote=clipped(quote, MAX_QUOTE),
            why=why,
            person=clipped(one_line(cleaned(draft.person)), MAX_TITLE) if draft.type == "fact" else "",
            source=clipped(one_line(cleaned(draft.source)), 200),
            by=clipped(one_line(cleaned(draft.by)), 200),
            lasting="skill" if draft.type == "procedure" else "temporary" if is_passing else "durable",
            privacy=privacy_of(self.config, "\n".join((text, quote, why)), draft.privacy).level,
            seed=secrets.token_hex(4),
        )
        return replace(proposal, id=proposal.digest())


def title_of(text: str) -> str:
    """With no mail address or phone number: it becomes a file's name, which no redaction reaches."""
    first = re.split(r"(?<=\w{3})\.\s|[。\n]|,? because ", mask(text.strip()), maxsplit=1)[0]
    title = clipped(one_line(first).rstrip(".:：") or one_line(mask(text)), MAX_TITLE)
    return (
        title[0].upper() + title[1:]
        if re.match(r"[^\W\d_]+\s", title) and title.split()[0].islower()
        else title
    )


def clipped(text: str, most: int) -> str:
    if len(text) <= most:
        return text
    return (text[:most].rpartition(" ")[0] or text[: most - 1]).rstrip(",; ") + "…"


def _is_again(new: Proposal, old: Proposal, state: State) -> bool:
    """After a rejection, less likeness will do, and so will the same words of the source."""
    if new.person and old.person and new.person.casefold() != old.person.casefold():
        return False
    short, long = sorted((key_of(new.quote), key_of(old.quote)), key=len)
    rests_on_same = new.quote_checked and old.quote_checked and holds_phrase(long, short)
    for text in filter(None, (old.text, old.original)):
        like, shared = likeness(new.text, text), overlap(new.text, text)
        if like == "same" or (like == "close" and rests_on_same):
            return True
        if state != "rejected" or (like == "at odds" and not (rests_on_same and short == long)):
            continue
        if rests_on_same and (new.type == old.type or shared >= 0.4):
            return True
        if (like == "close" and shared >= 0.7) or likeness(new.title, title_of(text)) == "same":
            return True
    return False
