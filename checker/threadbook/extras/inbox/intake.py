"""Letting a statement into the inbox, unless it is there, or was decided before."""

import re
import secrets
from dataclasses import replace
from typing import Literal

from threadbook.base.markdown.names import holds_phrase, key_of
from threadbook.base.markdown.splice import one_line
from threadbook.book.config import Config
from threadbook.extras.inbox.privacy import privacy_of
from threadbook.extras.inbox.shelf import Shelf, State
from threadbook.extras.inbox.similarity import likeness, overlap
from threadbook.extras.inbox.sources import cleaned
from threadbook.extras.inbox.store import EDIT, MAX_QUOTE, MAX_TEXT, MAX_TITLE, Proposal
from threadbook.scan.mask import mask

Outcome = Literal["proposed", "too long"] | State

_PASSING = re.compile(
    r"(?i)\b(?:for now|right now|for the moment|at the moment|today|tonight|tomorrow|temporar(?:y|ily)"
    r"|this (?:morning|afternoon|evening|week|session))\b"
)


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
