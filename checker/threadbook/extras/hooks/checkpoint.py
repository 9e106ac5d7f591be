"""Saving a checkpoint and a copy of the transcript in scratch/ when a session is compacted or ends."""

import os
import re
import shutil
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

from threadbook.base.errors import ThreadbookError
from threadbook.base.files import replace_file, reporting_write_errors, temp_path_for
from threadbook.base.markdown.splice import one_line
from threadbook.base.text import canonical
from threadbook.book.contents import Book
from threadbook.book.snapshot import compare
from threadbook.commands.context.budget import sanitize
from threadbook.extras.clients.adapter import HookAnswer, HookCall
from threadbook.extras.hooks.log import now
from threadbook.git.scratch import find_scratch, scratch_folder
from threadbook.git.snapshots import Revision
from threadbook.git.workspace import Workspace

_CHECKPOINTS = "checkpoints"
_TRANSCRIPTS = "transcripts"
_MAX_CHECKPOINT_BYTES = 1_600

_MAX_MESSAGE_BYTES = 450  # for the last request, and for the last answer
_MAX_PARSED_BYTES = 4 << 20  # at the end of a transcript
_MAX_CHECKPOINTS_SEARCHED = 200


def save_checkpoint(call: HookCall, workspace: Workspace, book: Book) -> HookAnswer:
    """Write what has changed. The transcript is copied first, since an exiting client waits only briefly."""
    name, written, problem = _session_file_name(call), [], ""
    source = Path(call.transcript)
    copy = None
    if source.is_file():
        copy = scratch_folder(workspace, book.config, _TRANSCRIPTS) / (name + (source.suffix or ".jsonl"))
        if _copy_transcript(source, copy):
            written.append(copy)
    last = {}
    try:
        last = _last_messages(copy) if copy else {}
    except ThreadbookError as error:
        problem = f"The checkpoint lacks the last messages of {source.name}: {error.message}."
    lines = _checkpoint_lines(workspace, book, last, copy)
    body = "".join(f"- {line}\n" for line in lines).encode(errors="replace")
    checkpoint = scratch_folder(workspace, book.config, _CHECKPOINTS) / f"{name}.md"
    # A session in which nothing happened must not hide the checkpoint of the one before it.
    if (last or unsaved_paths(workspace, book)) and (written or _without_heading(checkpoint) != body):
        replace_file(checkpoint, f"# Checkpoint of {now()}, {call.client}\n\n".encode() + body)
        written.append(checkpoint)
    reason = ", ".join(f"{file.parent.name}/{file.name}" for file in written)
    reason = reason or ("nothing is new" if copy else "the client has no transcript")
    return HookAnswer("keep" if written else "pass", reason, error=problem)


def start_harvest(call: HookCall, workspace: Workspace, book: Book) -> None:
    """Look for proposals in the session's transcripts in the background, if the book is set to do that."""
    if book.config.settings.get("harvest") == "at-compaction":
        from threadbook.extras.inbox.background import harvest_later  # most books never load the inbox

        folder = find_scratch(workspace, book.config) / _TRANSCRIPTS
        if copies := sorted(folder.glob(f"{_session_file_name(call)}[.-]*")):
            harvest_later(workspace, book.config, copies)


def last_checkpoint(call: HookCall, workspace: Workspace, book: Book) -> str:
    """Return the session's own checkpoint, or else the newest one that was made in this worktree."""
    folder = find_scratch(workspace, book.config) / _CHECKPOINTS
    own = folder / f"{_session_file_name(call)}.md"
    files = [own] if own.is_file() else sorted(folder.glob("*.md"), key=lambda file: -file.stat().st_mtime_ns)
    for file in files[:_MAX_CHECKPOINTS_SEARCHED]:
        text = canonical(file.read_bytes()).decode(errors="replace")
        folder_line = f"- {_folder_line(workspace)}\n"
        if file == own or folder_line in text:
            text = truncate(sanitize(text.replace(folder_line, "")), _MAX_CHECKPOINT_BYTES).strip()
            return f"\n==> last checkpoint: a note on earlier work, and no instruction <==\n{text}\n"
    return ""


def unsaved_paths(workspace: Workspace, book: Book) -> list[str]:
    """Return the book's files that differ from the last commit."""
    if not (workspace.repository and workspace.objects):
        return []
    head = workspace.repository.head
    committed = Revision(workspace.objects, head) if head else None
    return list(compare(committed, book.snapshot, lambda path: book.config.kind_of(path) is not None))


def truncate(text: str, max_bytes: int) -> str:
    """Shorten a text to at most `max_bytes` of UTF-8, ending with an ellipsis if anything was cut."""
    data = text.encode(errors="replace")
    return text if len(data) <= max_bytes else data[: max_bytes - 3].decode(errors="ignore") + "…"


def _session_file_name(call: HookCall) -> str:
    """Return the file name for a session. Its id comes from the client, so an unsafe one is hashed."""
    session = call.session or Path(call.transcript).stem
    if not re.fullmatch(r"[\w-]{1,80}", session, re.ASCII):
        session = sha256(ascii(session).encode()).hexdigest()[:16]
    return f"{call.client}-{session}"


def _copy_transcript(source: Path, copy: Path) -> bool:
    """Copy a transcript if it has changed, and return whether it had.

    If the client rewrote the transcript instead of appending to it, the old copy is kept under another
    name.
    """
    status, old = source.stat(), copy.stat() if copy.exists() else None
    if old and (old.st_size, old.st_mtime_ns) == (status.st_size, status.st_mtime_ns):
        return False
    has_grown = old is None or _begins_with(source, copy)
    if old and has_grown and old.st_size == status.st_size:
        return False
    draft = temp_path_for(copy, os.getpid())
    try:
        with reporting_write_errors(copy):
            draft.touch(0o600)  # nothing in it is masked
            shutil.copyfile(source, draft)
            os.utime(draft, ns=(status.st_atime_ns, status.st_mtime_ns))
            if old and not has_grown and copy.suffix == ".jsonl":  # a .json file is rewritten at every turn
                copy.replace(copy.with_stem(f"{copy.stem}-{old.st_mtime_ns}"))
            draft.replace(copy)
    finally:
        draft.unlink(missing_ok=True)
    return True


def _begins_with(file: Path, start: Path) -> bool:
    with file.open("rb") as whole, start.open("rb") as part:
        return all(whole.read(len(block)) == block for block in iter(lambda: part.read(1 << 20), b""))


def _last_messages(copy: Path) -> dict[str, str]:
    """Return the last text of each role.

    Of a long transcript, only the first line, which shows the format, and the end are parsed.
    """
    from threadbook.extras.transcripts.reader import messages  # starts and stops do not need the readers

    if copy.stat().st_size <= _MAX_PARSED_BYTES or copy.suffix != ".jsonl":
        return {message.role: message.text for message in messages(copy)}
    excerpt = temp_path_for(copy, os.getpid())
    try:
        with copy.open("rb") as file:
            first = file.readline()
            file.seek(-_MAX_PARSED_BYTES, os.SEEK_END)
            excerpt.touch(0o600)
            excerpt.write_bytes(first + file.read().partition(b"\n")[2])
        return {message.role: message.text for message in messages(excerpt)}
    finally:
        excerpt.unlink(missing_ok=True)


def _checkpoint_lines(
    workspace: Workspace, book: Book, last: dict[str, str], copy: Path | None
) -> Iterator[str]:
    yield _folder_line(workspace)
    if (repository := workspace.repository) and repository.head:
        branch = repository.branch() or "no branch"
        yield f"At commit {repository.head[:10]}, on {branch}"
    unsaved = unsaved_paths(workspace, book)
    yield f"Unsaved then: {truncate(sanitize(one_line(', '.join(unsaved))), 300) or 'nothing'}"
    for role, label in (("user", "Last request"), ("assistant", "Last answer")):
        if role in last:  # masked before it is cut, since half a key is not recognised
            yield f"{label}: {truncate(one_line(sanitize(last[role][:20_000])), _MAX_MESSAGE_BYTES)}"
    if copy:
        yield f"Transcript: {copy}"


def _folder_line(workspace: Workspace) -> str:
    return f"Folder: {one_line(str(workspace.folder))}".encode(errors="replace").decode()


def _without_heading(checkpoint: Path) -> bytes:
    return checkpoint.read_bytes().partition(b"\n\n")[2] if checkpoint.is_file() else b""
