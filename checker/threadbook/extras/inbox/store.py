"""A proposal. Any program can write its file, so what is read from one is checked like any other input."""

import hashlib
import json
from dataclasses import asdict, dataclass, fields
from typing import Any

TYPES = ("fact", "decision", "learning", "task", "procedure")
EDIT = "edit"
CLASSES = ("durable", "temporary", "skill")  # and `duplicate`, which depends on the book as it now is
LEVELS = ("low", "uncertain", "medium", "high")

MAX_TEXT = 4_000  # characters
MAX_QUOTE = 2_000
MAX_TITLE = 80


@dataclass(frozen=True)
class Edit:
    """A file's bytes before and after, as text that keeps them all. None: there is no such file."""

    path: str
    old: str | None
    new: str | None


@dataclass(frozen=True)
class Proposal:
    type: str
    title: str
    text: str = ""
    quote: str = ""
    why: str = ""
    person: str = ""  # for a fact: who has learnt it
    source: str = ""
    by: str = ""
    date: str = ""
    lasting: str = "durable"
    privacy: str = "low"  # the least that it has: the scan can only raise it
    quote_checked: bool = True
    to: str = ""  # where a person has redirected it
    supersedes: str = ""
    original: str = ""  # its text before a person edited it
    seed: str = ""  # for the suffix of its file: the same at each look, and another in another clone
    edits: tuple[Edit, ...] = ()
    id: str = ""

    def digest(self) -> str:
        said = ascii((self.type, self.text, self.person, self.edits))
        return hashlib.sha256(said.encode()).hexdigest()[:8]

    def dumps(self) -> bytes:
        data = {key: value for key, value in asdict(self).items() if key != "id" and value not in ("", ())}
        # The escapes are for bytes that are no UTF-8, and JSON reads them back.
        return (json.dumps(data, indent=2, ensure_ascii=False) + "\n").encode(errors="backslashreplace")


def loads(data: bytes, id: str) -> Proposal:
    """Raises ValueError."""
    try:
        given: dict[str, Any] = {**json.loads(data), "id": id}
        edits = tuple(Edit(**edit) for edit in given.pop("edits", ()))
        proposal = Proposal(**given, edits=edits)
    except (TypeError, RecursionError):
        raise ValueError("it has not the fields of a proposal") from None
    texts = [getattr(proposal, it.name) for it in fields(proposal) if it.type is str]
    texts += [edit.path for edit in edits]
    texts += [side for edit in edits for side in (edit.old, edit.new) if side is not None]
    if not all(isinstance(text, str) for text in texts):
        raise ValueError("a field is not text")
    if not isinstance(proposal.quote_checked, bool):
        raise ValueError("`quote_checked` is neither true nor false")
    for side in (it for edit in edits for it in (edit.old, edit.new) if it):
        side.encode(errors="surrogateescape")
    if any("\0" in text for text in (proposal.to, proposal.supersedes, *(it.path for it in edits))):
        raise ValueError("a path holds a NUL character")
    for name, allowed in (("type", (*TYPES, EDIT)), ("lasting", CLASSES), ("privacy", LEVELS)):
        if getattr(proposal, name) not in allowed:
            raise ValueError(f"`{name}` is none of {', '.join(allowed)}")
    if (proposal.type == EDIT) != bool(edits) or not (edits or proposal.text.strip()):
        raise ValueError("it proposes nothing")
    return proposal
