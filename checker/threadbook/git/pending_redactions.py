"""Remembering what `redact` took out of a committed text, until that redaction is committed.

Suppose that an author redacts an address in a chapter, and cuts that paragraph before saving. No marker is
left to show that the address must stay hidden, and `save` or `check --fix` would copy it out of the last
commit. So `redact` notes where the words are in the committed text. The note is kept in git's own
directory, is named by that text's hash, and holds offsets and never the words.
"""

import hashlib
import json
from collections.abc import Callable, Iterable
from pathlib import Path

from threadbook.base.errors import ThreadbookError
from threadbook.base.files import replace_file
from threadbook.book.line_diff import Lines, RequiredText
from threadbook.git.repository import Repository
from threadbook.scan.hits import Hit, merge_hits
from threadbook.scan.mask import replace_hits


def remember_redaction(repository: Repository, committed: Lines, find: Callable[[bytes], list[Hit]]) -> None:
    """Note the places that `find` reports in a committed text, unless they amount to a whole sentence."""
    text = b"\n".join(committed)
    if not (found := [hit for hit in find(text) if not hit.allowed]):
        return
    hits = merge_hits([*_load(repository, text), *found])
    if RequiredText(committed).is_in(_with_markers(text, hits), redacted=True):
        rows = [[hit.kind, hit.start, hit.end] for hit in hits]
        replace_file(_note_path(repository, text), json.dumps(rows).encode())


def redacted_forms(repository: Repository, committed: Iterable[Lines], current: Lines) -> list[Lines]:
    """Return the redacted form of each committed text that has a note.

    A line that is in the `current` text again is left as it is, since the user has undone its redaction.
    """
    forms = []
    for lines in committed:
        text = b"\n".join(lines)
        if hits := [hit for hit in _load(repository, text) if _line_at(text, hit.start) not in current]:
            forms.append(_with_markers(text, hits))
    return forms


def _note_path(repository: Repository, text: bytes) -> Path:
    return repository.common_dir / "threadbook" / "redactions" / hashlib.sha256(text).hexdigest()


def _load(repository: Repository, text: bytes) -> list[Hit]:
    path = _note_path(repository, text)
    try:
        return [
            Hit(kind, "the text", 1, start, end, "") for kind, start, end in json.loads(path.read_bytes())
        ]
    except FileNotFoundError:
        return []
    except (ValueError, TypeError):
        hint = "Delete it, and repeat any `threadbook redact` that you have not saved yet."
        raise ThreadbookError(f"{path} is damaged", hint) from None


def _line_at(text: bytes, offset: int) -> bytes:
    return text[text.rfind(b"\n", 0, offset) + 1 :].partition(b"\n")[0]


def _with_markers(text: bytes, hits: list[Hit]) -> Lines:
    return tuple(replace_hits(text, hits, lambda hit: f"[REDACTED:{hit.kind}]".encode()).split(b"\n"))
