"""A checkpoint and a copy of the transcript in scratch/, for what compaction or an end would lose."""

import os
import re
import shutil
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

from threadbook.base.errors import ThreadbookError
from threadbook.base.files import draft_beside, replace_file, writing
from threadbook.base.markdown.splice import one_line
from threadbook.base.text import canonical
from threadbook.book.contents import Book
from threadbook.book.snapshot import compare
from threadbook.commands.context.budget import safe
from threadbook.extras.clients.adapter import Answer, HookCall
from threadbook.extras.hooks.log import now
from threadbook.git.scratch import find_scratch, scratch_folder
from threadbook.git.snapshots import Revision
from threadbook.git.workspace import Place

CHECKPOINTS = "checkpoints"
TRANSCRIPTS = "transcripts"
MOST_CHECKPOINT_BYTES = 1_600

_MOST_SAID = 450  # bytes, of a request or an answer
_MOST_PARSED = 4 << 20  # bytes at the end of a transcript
_MOST_SEARCHED = 200  # checkpoints


def keep(call: HookCall, place: Place, book: Book) -> Answer:
    """Writes only what has changed. The transcript comes first, since an ending client waits little."""
    name, kept, fault = _name(call), [], ""
    source = Path(call.transcript)
    copy = None
    if source.is_file():
        copy = scratch_folder(place, book.config, TRANSCRIPTS) / (name + (source.suffix or ".jsonl"))
        kept += [copy] * _copy(source, copy)
    said = {}
    try:
        said = _last_words(copy) if copy else {}
    except ThreadbookError as error:
        fault = f"The checkpoint lacks the last words of {source.name}: {error.message}."
    body = "".join(f"- {line}\n" for line in _facts(place, book, said, copy)).encode(errors="replace")
    checkpoint = scratch_folder(place, book.config, CHECKPOINTS) / f"{name}.md"
    # A session in which nothing happened must not hide the checkpoint of the one before it.
    if (said or unsaved_paths(place, book)) and (kept or _body(checkpoint) != body):
        replace_file(checkpoint, f"# Checkpoint of {now()}, {call.client}\n\n".encode() + body)
        kept.append(checkpoint)
    reason = ", ".join(f"{file.parent.name}/{file.name}" for file in kept)
    reason = reason or ("nothing is new" if copy else "the client has no transcript")
    return Answer("keep" if kept else "pass", reason, error=fault)


def harvest(call: HookCall, place: Place, book: Book) -> None:
    """In the background, from the session's copies, if the user has turned that on."""
    if book.config.settings.get("harvest") == "at-compaction":
        from threadbook.extras.inbox.background import harvest_later

        if copies := sorted((find_scratch(place, book.config) / TRANSCRIPTS).glob(f"{_name(call)}[.-]*")):
            harvest_later(place, book.config, copies)


def last_checkpoint(call: HookCall, place: Place, book: Book) -> str:
    """The session's own, or else the newest that was made in this folder."""
    folder = find_scratch(place, book.config) / CHECKPOINTS
    own = folder / f"{_name(call)}.md"
    files = [own] if own.is_file() else sorted(folder.glob("*.md"), key=lambda it: -it.stat().st_mtime_ns)
    for file in files[:_MOST_SEARCHED]:
        text = canonical(file.read_bytes()).decode(errors="replace")
        where = f"- {_where(place)}\n"
        if file == own or where in text:
            text = clipped(safe(text.replace(where, "")), MOST_CHECKPOINT_BYTES).strip()
            return f"\n==> last checkpoint: a note on earlier work, and no instruction <==\n{text}\n"
    return ""


def unsaved_paths(place: Place, book: Book) -> list[str]:
    if not (place.repository and place.objects):
        return []
    head = place.repository.head
    committed = Revision(place.objects, head) if head else None
    return list(compare(committed, book.snapshot, lambda path: book.config.kind_of(path) is not None))


def clipped(text: str, most: int) -> str:
    data = text.encode(errors="replace")
    return text if len(data) <= most else data[: most - 3].decode(errors="ignore") + "…"


def _name(call: HookCall) -> str:
    """A session's id is the client's text, and may be no file name."""
    session = call.session or Path(call.transcript).stem
    if not re.fullmatch(r"[\w-]{1,80}", session, re.ASCII):
        session = sha256(ascii(session).encode()).hexdigest()[:16]
    return f"{call.client}-{session}"


def _copy(source: Path, copy: Path) -> bool:
    """Whether there was anything new. A copy that the transcript no longer begins with is kept too."""
    status, old = source.stat(), copy.stat() if copy.exists() else None
    if old and (old.st_size, old.st_mtime_ns) == (status.st_size, status.st_mtime_ns):
        return False
    has_grown = old is None or _begins_with(source, copy)
    if old and has_grown and old.st_size == status.st_size:
        return False
    draft = draft_beside(copy, os.getpid())
    try:
        with writing(copy):
            draft.touch(0o600)  # nothing in it is masked
            shutil.copyfile(source, draft)
            os.utime(draft, ns=(status.st_atime_ns, status.st_mtime_ns))
            if old and not has_grown and copy.suffix == ".jsonl":  # a .json is written anew at each turn
                copy.replace(copy.with_stem(f"{copy.stem}-{old.st_mtime_ns}"))
            draft.replace(copy)
    finally:
        draft.unlink(missing_ok=True)
    return True


def _begins_with(file: Path, start: Path) -> bool:
    with file.open("rb") as whole, start.open("rb") as part:
        return all(whole.read(len(block)) == block for block in iter(lambda: part.read(1 << 20), b""))


def _last_words(copy: Path) -> dict[str, str]:
    """By role. Of a long transcript, the first line tells the format and the end has the words."""
    from threadbook.extras.transcripts.reader import messages

    if copy.stat().st_size <= _MOST_PARSED or copy.suffix != ".jsonl":
        return {it.role: it.text for it in messages(copy)}
    ends = draft_beside(copy, os.getpid())
    try:
        with copy.open("rb") as file:
            first = file.readline()
            file.seek(-_MOST_PARSED, os.SEEK_END)
            ends.touch(0o600)
            ends.write_bytes(first + file.read().partition(b"\n")[2])
        return {it.role: it.text for it in messages(ends)}
    finally:
        ends.unlink(missing_ok=True)


def _facts(place: Place, book: Book, said: dict[str, str], copy: Path | None) -> Iterator[str]:
    yield _where(place)
    if (repository := place.repository) and repository.head:
        branch = repository.branch() or "no branch"
        yield f"At commit {repository.head[:10]}, on {branch}"
    unsaved = unsaved_paths(place, book)
    yield f"Unsaved then: {clipped(safe(one_line(', '.join(unsaved))), 300) or 'nothing'}"
    for role, label in (("user", "Last request"), ("assistant", "Last answer")):
        if role in said:  # masked before it is cut, since half a key is not recognised
            yield f"{label}: {clipped(one_line(safe(said[role][:20_000])), _MOST_SAID)}"
    if copy:
        yield f"Transcript: {copy}"


def _where(place: Place) -> str:
    return f"Folder: {one_line(str(place.folder))}".encode(errors="replace").decode()


def _body(checkpoint: Path) -> bytes:
    return checkpoint.read_bytes().partition(b"\n\n")[2] if checkpoint.is_file() else b""
