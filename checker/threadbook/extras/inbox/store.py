"""Proposals, their privacy levels, and their files in `scratch/inbox/`."""

import hashlib
import json
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args

from threadbook.base.errors import ThreadbookError
from threadbook.base.files import move_file, replace_file, reporting_write_errors
from threadbook.base.rows import read_row
from threadbook.book.config import Config
from threadbook.git.scratch import find_scratch, scratch_folder
from threadbook.git.workspace import Workspace
from threadbook.scan.mask import replace_hits
from threadbook.scan.privacy import CONTACT_KINDS, find_personal
from threadbook.scan.secrets import find_secrets

TYPES = ("fact", "decision", "learning", "task", "procedure")
EDIT = "edit"
CLASSES = ("durable", "temporary", "skill")  # and `duplicate`, which is worked out at each review
LEVELS = ("low", "uncertain", "medium", "high")

MAX_TEXT = 4_000  # characters
MAX_QUOTE = 2_000
MAX_TITLE = 80

State = Literal["waiting", "approved", "rejected"]

FOLDER = "inbox"

_ID = re.compile(r"[0-9a-f]{8}")

_REDACTED = re.compile(r"\\?\[REDACTED:([\w -]+)")
_SENSITIVE_WORDS = re.compile(
    r"(?i)\b(?:confidential|off the record|between (?:you and me|us)|do(?:n['’]t| not) (?:tell|share)"
    r"|keep (?:this|it) (?:private|quiet|secret)|salar(?:y|ies)|diagnosed|medication|pregnan(?:t|cy)"
    r"|therapist|divorce|sick leave|disciplinary|home address|date of birth|criminal record)\b"
)


@dataclass(frozen=True)
class FileEdit:
    """A file's content before and after, as text that loses no byte. None means there is no file."""

    path: str
    old: str | None
    new: str | None


@dataclass(frozen=True)
class Proposal:
    """A statement or an edit that waits for a person's review. The fields are the keys of its file."""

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
    privacy: str = "low"  # a minimum: the scan can only raise it
    quote_checked: bool = True
    to: str = ""  # where a person has redirected it
    supersedes: str = ""
    original: str = ""  # its text before a person edited it
    seed: str = ""  # for the suffix of its record's name: stable here, and different in another clone
    edits: tuple[FileEdit, ...] = ()
    id: str = ""

    def digest(self) -> str:
        """Return the id that its content gives it."""
        content = ascii((self.type, self.text, self.person, self.edits))
        return hashlib.sha256(content.encode()).hexdigest()[:8]

    def dumps(self) -> bytes:
        data = {key: value for key, value in asdict(self).items() if key != "id" and value not in ("", ())}
        # The escapes are for bytes that are not UTF-8, and JSON reads them back.
        return (json.dumps(data, indent=2, ensure_ascii=False) + "\n").encode(errors="backslashreplace")


def loads(data: bytes, id: str) -> Proposal:
    """Parse a proposal's file. Raise ValueError if it is not valid."""
    try:
        stored: dict[str, Any] = {**json.loads(data), "id": id}
        edits = tuple(read_row(FileEdit, edit) for edit in stored.pop("edits", ()))
        proposal = replace(read_row(Proposal, stored), edits=edits)
    except (TypeError, RecursionError) as error:
        raise ValueError(f"a field is missing, unknown or of the wrong type ({error})") from None
    for side in (text for edit in edits for text in (edit.old, edit.new) if text):
        side.encode(errors="surrogateescape")  # raises if it cannot be turned back into bytes
    if any("\0" in text for text in (proposal.to, proposal.supersedes, *(edit.path for edit in edits))):
        raise ValueError("a path holds a NUL character")
    for name, allowed in (("type", (*TYPES, EDIT)), ("lasting", CLASSES), ("privacy", LEVELS)):
        if getattr(proposal, name) not in allowed:
            raise ValueError(f"`{name}` is none of {', '.join(allowed)}")
    if (proposal.type == EDIT) != bool(edits) or not (edits or proposal.text.strip()):
        raise ValueError("it proposes nothing")
    return proposal


class ProposalStore:
    """The proposals on disk: waiting ones in scratch/inbox/, and the others in a subfolder per state."""

    def __init__(self, workspace: Workspace, config: Config) -> None:
        self._workspace, self._config = workspace, config
        self.folder = find_scratch(workspace, config) / FOLDER
        self.errors: list[str] = []  # about files that could not be read

    def create_folder(self) -> Path:
        return scratch_folder(self._workspace, self._config, FOLDER)

    def all(self, state: State = "waiting") -> list[Proposal]:
        """Return the proposals in a state, oldest first."""
        found = []
        for file in self._files(state):
            try:
                found.append((file.stat().st_mtime_ns, self._read(file)))
            except FileNotFoundError:
                continue  # it was decided just now
            except ThreadbookError as error:
                self.errors.append(f"{error.message}. {error.hint}")
        return [proposal for _, proposal in sorted(found, key=lambda pair: (pair[0], pair[1].id))]

    def find(self, prefix: str, state: State = "waiting") -> Proposal:
        """Return the one proposal whose id starts with `prefix`. Raise if there are none or several."""

        def matching(state: State) -> list[Path]:
            return [file for file in self._files(state) if prefix and file.stem.startswith(prefix.lower())]

        if len(found := matching(state)) == 1:
            return self._read(found[0])
        if found:
            ids = " or ".join(file.stem for file in found[:5])
            raise ThreadbookError(f"`{prefix}` may mean {ids}", "Give more of the id.")
        hint = (
            "`threadbook inbox` lists those that wait, and `threadbook inbox list --rejected` the rejected."
        )
        for other in get_args(State):
            if matching(other):
                raise ThreadbookError(f"the proposal {prefix} is {other}", hint)
        raise ThreadbookError(f"there is no proposal `{prefix}`", hint)

    def has(self, id: str, state: State) -> bool:
        return self._path(id, state).is_file()

    def put(self, proposal: Proposal) -> None:
        self.create_folder()
        replace_file(self._path(proposal.id, "waiting"), proposal.dumps())

    def move(self, proposal: Proposal, old: State, new: State) -> None:
        file = self._path(proposal.id, old)
        if proposal.type == EDIT and new == "approved":  # git has it now, and it may be needed again
            file.unlink()
        else:
            move_file(file, self._path(proposal.id, new))

    def withdraw(self, proposal: Proposal) -> None:
        self._path(proposal.id, "waiting").unlink(missing_ok=True)

    def read_passages(self) -> set[str]:
        """Return the hashes of the passages that a model has already read."""
        file = self.folder / "read"
        return set(file.read_bytes().decode(errors="replace").split()) if file.is_file() else set()

    def add_read_passages(self, digests: Iterable[str]) -> None:
        with reporting_write_errors(file := self.create_folder() / "read"), file.open("ab") as opened:
            opened.write("".join(f"\n{digest}" for digest in digests).encode())

    def _path(self, id: str, state: State) -> Path:
        return self.folder / ("" if state == "waiting" else state) / f"{id}.json"

    def _files(self, state: State) -> list[Path]:
        return sorted(
            file for file in self._path("", state).parent.glob("*.json") if _ID.fullmatch(file.stem)
        )

    def _read(self, file: Path) -> Proposal:
        try:
            return loads(file.read_bytes(), file.stem)
        except ValueError as error:
            raise ThreadbookError(f"{file} cannot be read: {error}", "Fix it or delete it.") from None


class Privacy(NamedTuple):
    """A privacy level, and the reason for it."""

    level: str
    reason: str = ""


def redacted(text: str) -> str:
    """Redact credentials and card, bank and id numbers, which no model or inbox file may get."""
    data = text.encode(errors="replace")
    hits = find_secrets(data) + [hit for hit in find_personal(data) if hit.kind not in CONTACT_KINDS]
    return replace_hits(data, hits, lambda hit: f"[REDACTED:{hit.kind}]".encode()).decode(errors="replace")


def privacy_of(config: Config, text: str, declared: str = "low", reason: str = "") -> Privacy:
    """Return a text's privacy. `declared` is the level that a model or writer gave; it is never lowered."""
    minimum = Privacy(declared, "" if declared == "low" else reason or "it came with that level")
    return max(_scan_privacy(config, text), minimum, key=lambda privacy: LEVELS.index(privacy.level))


def _scan_privacy(config: Config, text: str) -> Privacy:
    data = text.encode(errors="replace")
    personal = find_personal(data)
    is_strict = config.severity("privacy-personal", "warning") == "error"
    for hit in (*find_secrets(data), *personal):
        if is_strict or hit.kind not in CONTACT_KINDS:
            return Privacy("high", f"it holds {hit.label}")
    if marker := _REDACTED.search(text):
        return Privacy("high", f"something was taken out of it ({marker[1]})")
    if personal:
        return Privacy("medium", f"it holds {personal[0].label}")
    if word := _SENSITIVE_WORDS.search(text):
        return Privacy("medium", f"it says “{word[0]}”")
    return Privacy("low")
