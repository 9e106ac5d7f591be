"""Proposals, how private each is, and their files in `scratch/inbox/`."""

import hashlib
import json
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any, Literal, NamedTuple

from threadbook.base.errors import ThreadbookError
from threadbook.base.files import move_over, replace_file, writing
from threadbook.book.config import Config
from threadbook.git.scratch import find_scratch, scratch_folder
from threadbook.git.workspace import Place
from threadbook.scan.mask import replace_hits
from threadbook.scan.privacy import CONTACT_KINDS, find_personal
from threadbook.scan.secrets import find_secrets

TYPES = ("fact", "decision", "learning", "task", "procedure")
EDIT = "edit"
CLASSES = ("durable", "temporary", "skill")  # and `duplicate`, which depends on the book as it now is
LEVELS = ("low", "uncertain", "medium", "high")

MAX_TEXT = 4_000  # characters
MAX_QUOTE = 2_000
MAX_TITLE = 80

State = Literal["waiting", "approved", "rejected"]

FOLDER = "inbox"

_ID = re.compile(r"[0-9a-f]{8}")

_REDACTED = re.compile(r"\\?\[REDACTED:([\w -]+)")
_DELICATE = re.compile(
    r"(?i)\b(?:confidential|off the record|between (?:you and me|us)|do(?:n['’]t| not) (?:tell|share)"
    r"|keep (?:this|it) (?:private|quiet|secret)|salar(?:y|ies)|diagnosed|medication|pregnan(?:t|cy)"
    r"|therapist|divorce|sick leave|disciplinary|home address|date of birth|criminal record)\b"
)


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


class Shelf:
    def __init__(self, place: Place, config: Config) -> None:
        self._place, self._config = place, config
        self.folder = find_scratch(place, config) / FOLDER
        self.faults: list[str] = []  # of the files that could not be read

    def made(self) -> Path:
        return scratch_folder(self._place, self._config, FOLDER)

    def all(self, state: State = "waiting") -> list[Proposal]:
        """The oldest first."""
        found = []
        for file in self._files(state):
            try:
                found.append((file.stat().st_mtime_ns, self._read(file)))
            except FileNotFoundError:
                continue  # it was decided just now
            except ThreadbookError as error:
                self.faults.append(f"{error.message}. {error.hint}")
        return [proposal for _, proposal in sorted(found, key=lambda it: (it[0], it[1].id))]

    def find(self, given: str, state: State = "waiting") -> Proposal:
        """By its id, or a start of it that no other has."""

        def fitting(state: State) -> list[Path]:
            return [it for it in self._files(state) if given and it.stem.startswith(given.lower())]

        if len(found := fitting(state)) == 1:
            return self._read(found[0])
        if found:
            ids = " or ".join(it.stem for it in found[:5])
            raise ThreadbookError(f"`{given}` may mean {ids}", "Give more of the id.")
        hint = (
            "`threadbook inbox` lists those that wait, and `threadbook inbox list --rejected` the rejected."
        )
        if other := next((it for it in ("waiting", "approved", "rejected") if fitting(it)), None):
            raise ThreadbookError(f"the proposal {given} is {other}", hint)
        raise ThreadbookError(f"there is no proposal `{given}`", hint)

    def has(self, id: str, state: State) -> bool:
        return self._path(id, state).is_file()

    def put(self, proposal: Proposal) -> None:
        self.made()
        replace_file(self._path(proposal.id, "waiting"), proposal.dumps())

    def move(self, proposal: Proposal, old: State, new: State) -> None:
        file = self._path(proposal.id, old)
        if proposal.type == EDIT and new == "approved":  # git has it now, and it may be needed again
            file.unlink()
        else:
            move_over(file, self._path(proposal.id, new))

    def withdraw(self, proposal: Proposal) -> None:
        self._path(proposal.id, "waiting").unlink(missing_ok=True)

    def marks(self) -> set[str]:
        """Of the passages that a model has read."""
        file = self.folder / "read"
        return set(file.read_bytes().decode(errors="replace").split()) if file.is_file() else set()

    def add_marks(self, marks: Iterable[str]) -> None:
        with writing(file := self.made() / "read"), file.open("ab") as opened:
            opened.write("".join(f"\n{mark}" for mark in marks).encode())

    def _path(self, id: str, state: State) -> Path:
        return self.folder / ("" if state == "waiting" else state) / f"{id}.json"

    def _files(self, state: State) -> list[Path]:
        return sorted(it for it in self._path("", state).parent.glob("*.json") if _ID.fullmatch(it.stem))

    def _read(self, file: Path) -> Proposal:
        try:
            return loads(file.read_bytes(), file.stem)
        except ValueError as error:
            raise ThreadbookError(f"{file} cannot be read: {error}", "Mend it or delete it.") from None


class Privacy(NamedTuple):
    level: str
    reason: str = ""


def hidden(text: str) -> str:
    """Without credentials and card, bank or id numbers. No model and no file of the inbox gets those."""
    data = text.encode(errors="replace")
    hits = find_secrets(data) + [hit for hit in find_personal(data) if hit.kind not in CONTACT_KINDS]
    return replace_hits(data, hits, lambda hit: f"[REDACTED:{hit.kind}]".encode()).decode(errors="replace")


def privacy_of(config: Config, text: str, least: str = "low", why: str = "") -> Privacy:
    """`least` is what a model or the writer said of it, which can raise the level and never lower it."""
    said = Privacy(least, "" if least == "low" else why or "it came with that level")
    return max(_scanned(config, text), said, key=lambda it: LEVELS.index(it.level))


def _scanned(config: Config, text: str) -> Privacy:
    data = text.encode(errors="replace")
    personal = find_personal(data)
    is_strict = config.severity("privacy-personal", "warning") == "error"
    for hit in (*find_secrets(data), *personal):
        if is_strict or hit.kind not in CONTACT_KINDS:
            return Privacy("high", f"it holds {hit.label}")
    if redacted := _REDACTED.search(text):
        return Privacy("high", f"something was taken out of it ({redacted[1]})")
    if personal:
        return Privacy("medium", f"it holds {personal[0].label}")
    if word := _DELICATE.search(text):
        return Privacy("medium", f"it says “{word[0]}”")
    return Privacy("low")
