"""Under `authority: human`, turning what an agent would have written into a proposal."""

import posixpath
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from pathlib import Path

from threadbook.base.errors import NeedsApproval, NoRecord, ThreadbookError
from threadbook.base.markdown.document import parse_body
from threadbook.base.markdown.names import key_of
from threadbook.base.markdown.splice import one_line
from threadbook.base.text import canonical, encode_like, is_binary
from threadbook.base.wording import abbreviated_list
from threadbook.book.config import Config
from threadbook.book.contents import Book
from threadbook.commands.write.guard import book_with_files
from threadbook.commands.write.transaction import Files
from threadbook.extras.inbox.intake import clipped
from threadbook.extras.inbox.records import WritePlan
from threadbook.extras.inbox.similarity import compare
from threadbook.extras.inbox.store import (
    EDIT,
    MAX_TEXT,
    MAX_TITLE,
    FileEdit,
    Proposal,
    ProposalStore,
    privacy_of,
    redacted,
)
from threadbook.git.merge import merge_text
from threadbook.git.setup import uncommitted
from threadbook.git.workspace import Workspace, working_book_or_committed_config
from threadbook.ledger.lookup import find_record
from threadbook.scan.secrets import find_secrets

MAX_LINES = 20_000
MAX_BYTES = 8 << 20

_SHORT_TEXT = 400  # characters
_TELL_USER_HINT = "Tell the user what you would change and why."


def propose_pending_write(pending: NeedsApproval) -> tuple[Proposal, str]:
    """Make a proposal of a command's write that needs approval. Return it and a message for the agent."""
    with Workspace(Path(pending.folder)) as workspace:
        return _propose_edit(workspace, pending.files, pending.agent, pending.pending, pending.commit_message)


def propose_instead(workspace: Workspace, config: Config, files: Files, agent: str) -> str | None:
    """Make a proposal of a tool's write, and return the reason that the hook gives for denying the write.

    Returns None if the write does not touch the book.
    """
    if not (book_files := {path: data for path, data in files.items() if _is_book_file(config, path)}):
        return None
    try:
        # What a shell command would write is often unknown. It then arrives as empty or unchanged.
        if unclear := [path for path, data in book_files.items() if data in (b"", on_disk(workspace, path))]:
            return (
                "This book has `authority: human`, and what this would do to "
                f"{abbreviated_list(unclear)} cannot be determined. "
                "Make the change with your tool for editing files, and it becomes a proposal."
            )
        message = _propose_edit(workspace, book_files, agent)[1]
    except ThreadbookError as error:
        return f"Nothing was written: {error.message}. {error.hint}"
    except OSError as error:  # a hook that fails would let the write through
        return f"Nothing was written, and no proposal could be made: {error}. {_TELL_USER_HINT}"
    others = [path for path in files if path not in book_files]
    return f"{message} Change {abbreviated_list(others)} in a call of its own." if others else message


def _propose_edit(
    workspace: Workspace, files: Files, agent: str, pending: Sequence[str] = (), message: str = ""
) -> tuple[Proposal, str]:
    """Store a change to files as a proposal. Return it and a message for the agent.

    `pending` lists files that are already changed on disk, and would have been committed too.
    """
    config = working_book_or_committed_config(workspace).config
    if others := [path for path in (*files, *pending) if not _is_book_file(config, path)]:
        error_message = (
            f"this book has `authority: human`, and {abbreviated_list(others)} cannot be part of a proposal"
        )
        raise ThreadbookError(error_message, "Ask the user to run the command.")
    sides = {path: (committed(workspace, path), on_disk(workspace, path)) for path in pending}
    sides |= {path: (on_disk(workspace, path), data) for path, data in files.items()}
    if sum(len(side or b"") for pair in sides.values() for side in pair) > MAX_BYTES:
        raise ThreadbookError(f"a proposal may have {MAX_BYTES:,} bytes, and this has more", _TELL_USER_HINT)
    for path, pair in sides.items():
        if any(not hit.allowed for side in pair for hit in find_secrets(side or b"")):
            raise ThreadbookError(f"{path} holds a secret, which no proposal may keep", _TELL_USER_HINT)
    edits = tuple(
        FileEdit(path, as_stored_text(old), as_stored_text(new)) for path, (old, new) in sorted(sides.items())
    )
    subject, _, body = redacted(message).partition("\n\n")
    added = "\n".join(added_text(*pair) for pair in sides.values())
    proposal = Proposal(
        EDIT,
        clipped(one_line(subject or _title(sides)), MAX_TITLE),
        why=clipped(body.rpartition("\n\n")[0], MAX_TEXT),
        by=clipped(one_line(redacted(agent)), MAX_TITLE),
        date=date.today().isoformat(),
        privacy=privacy_of(config, added).level,
        edits=edits,
    )
    proposal, store = replace(proposal, id=proposal.digest()), ProposalStore(workspace, config)
    for rejected in store.all("rejected"):
        if _is_repeat(proposal, rejected):
            raise ThreadbookError(f"a person has rejected this change ({rejected.id})", "Go on without it.")
    if not store.has(proposal.id, "waiting"):
        store.put(proposal)
    new_files = [edit.path for edit in edits if edit.old is None]
    for earlier in store.all() if new_files else ():  # replaces an earlier proposal of this file
        changed = [(edit.path, edit.old) for edit in earlier.edits]
        if earlier.id != proposal.id and changed == [(new_files[0], None)]:
            store.withdraw(earlier)
    advice = (
        f" To give {new_files[0]} other text, write the whole file." if new_files and len(edits) < 3 else ""
    )
    return proposal, (
        "This book has `authority: human`, so nothing was written. "
        f"The change to {abbreviated_list(list(sides))} waits as proposal {proposal.id}, "
        f"for the user's `threadbook inbox review`. Do not repeat it.{advice}"
    )


def _title(sides: dict[str, tuple[bytes | None, bytes | None]]) -> str:
    path, (old, new) = min(sides.items(), key=lambda item: item[1][0] is not None)
    added = parse_body(added_text(old, new)[:2000])
    texts = [heading.text for heading in added.headings[:1]] + [line.text for line in added.prose]
    words = texts[0] if texts else ""
    verb = "Remove" if new is None else "Add" if old is None else "Revise"
    return redacted(f"{verb} {path}: {words}" if words else f"{verb} {path}, as an agent proposed")


def _is_repeat(new: Proposal, old: Proposal) -> bool:
    """Compare two edits by the lines they add and remove, so that other changes to the file do not matter."""

    def change(edit: FileEdit) -> tuple[str, str]:
        before, after = as_bytes(edit.old), as_bytes(edit.new)
        return added_text(before, after), added_text(after, before)

    def is_same(one: str, other: str) -> bool:
        is_short = max(len(one), len(other)) <= _SHORT_TEXT  # a long text that loses a sentence is a revision
        return key_of(one) == key_of(other) or (is_short and compare(one, other) == "same")

    return [edit.path for edit in new.edits] == [edit.path for edit in old.edits] and all(
        all(map(is_same, change(one), change(other))) for one, other in zip(new.edits, old.edits, strict=True)
    )


def missing_record_hint(missing: NoRecord) -> str:
    """Return the hint for a missing record, pointing to a waiting proposal if one would create it."""
    with Workspace(Path(missing.folder)) as workspace:
        book = workspace.working_book()
        for proposal in ProposalStore(workspace, book.config).all():
            new = (
                edit for edit in proposal.edits if edit.old is None and _is_book_file(book.config, edit.path)
            )
            if new_files := {edit.path: as_bytes(edit.new) or b"" for edit in new}:
                with suppress(ThreadbookError):
                    path = find_record(
                        workspace, book_with_files(book, new_files), missing.given, *missing.kinds
                    )
                    return (
                        f"{path} waits as proposal {proposal.id}, so do not make it again. "
                        "Repeat this once the user has approved it with `threadbook inbox review`."
                    )
    return missing.hint


def plan_edit(workspace: Workspace, book: Book, proposal: Proposal) -> WritePlan:
    """Return the files to write for a proposed edit, merging in changes that were made since."""
    plan = WritePlan({})
    for edit in proposal.edits:
        if not _is_book_file(book.config, edit.path):
            raise ThreadbookError(f"{edit.path} is not a file of the book", "Reject the proposal.")
        old, new, now = as_bytes(edit.old), as_bytes(edit.new), on_disk(workspace, edit.path)
        if now not in (old, new):
            new = (
                merge_edit(old, now, new) if old is not None and now is not None and new is not None else None
            )
            if new is None:
                message = f"{edit.path} has changed since this was proposed, in the same place"
                raise ThreadbookError(message, "Edit the proposal into the file as it now is, or reject it.")
            plan.concerns.append(f"{edit.path} has changed since, and the two changes are merged")
        kind = book.config.kind_of(edit.path)
        if kind and kind.is_a("config"):
            plan.concerns.append(f"{edit.path} holds the book's settings")
        plan.files[edit.path] = new
    return plan


def merge_edit(old: bytes, now: bytes, new: bytes) -> bytes | None:
    """Apply the change from `old` to `new` to `now`. Return None if both changed the same lines."""
    ours, base, theirs = map(canonical, (now, old, new))
    most_lines = max(text.count(b"\n") for text in (ours, base, theirs))
    if any(map(is_binary, (old, now, new))) or most_lines > MAX_LINES:
        return None
    result = merge_text(ours, base, theirs, "both")
    return None if result.conflicts else encode_like(result.text, now)


def _is_book_file(config: Config, path: str) -> bool:
    """Return whether `path` is a normalised path of one of the book's files."""
    is_normal = path == posixpath.normpath(path) and not path.startswith(("/", "../")) and "\\" not in path
    return is_normal and bool(config.kind_of(path) or path == config.tasks_path([path]))


def on_disk(workspace: Workspace, path: str) -> bytes | None:
    """Return a file's bytes in the working tree, or None. Raise if a symlink leads elsewhere."""
    location = workspace.disk(path)
    if location.is_symlink() or not location.parent.resolve().is_relative_to(workspace.top):
        raise ThreadbookError(f"{path} is behind a symlink", "Change the file that it leads to.")
    return location.read_bytes() if location.is_file() else None


def committed(workspace: Workspace, path: str) -> bytes | None:
    """Return a file's bytes at HEAD, or None."""
    if not (workspace.repository and workspace.repository.head):
        return None
    if not uncommitted(workspace.repository, [path]):
        return on_disk(workspace, path)  # with its own line endings
    head = workspace.book_at("HEAD").snapshot
    return head.read(path) if head.stat(path) else None


def lines_in(data: bytes | None) -> list[str]:
    return canonical(data).decode(errors="replace").removesuffix("\n").split("\n") if data else []


def added_text(old: bytes | None, new: bytes | None) -> str:
    """Return the lines of `new` that are not in `old`."""
    old_lines = set(lines_in(old))
    return "\n".join(line for line in lines_in(new) if line not in old_lines)


def as_stored_text(data: bytes | None) -> str | None:
    """Convert bytes to the text that a proposal stores, losing none of them."""
    return None if data is None else data.decode(errors="surrogateescape")


def as_bytes(stored: str | None) -> bytes | None:
    """Undo `as_stored_text`."""
    return None if stored is None else stored.encode(errors="surrogateescape")
