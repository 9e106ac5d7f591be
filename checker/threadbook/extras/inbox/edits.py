"""Under `authority: human`, what an agent would have written, kept as a proposal."""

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
from threadbook.base.wording import some
from threadbook.book.config import Config
from threadbook.book.contents import Book
from threadbook.commands.write.guard import proposed
from threadbook.commands.write.transaction import Files
from threadbook.extras.inbox.intake import clipped
from threadbook.extras.inbox.records import Plan
from threadbook.extras.inbox.similarity import likeness
from threadbook.extras.inbox.store import EDIT, MAX_TEXT, MAX_TITLE, Edit, Proposal, Shelf, hidden, privacy_of
from threadbook.git.merge import merge_text
from threadbook.git.setup import uncommitted
from threadbook.git.workspace import Place, standing_book
from threadbook.ledger.lookup import find_record
from threadbook.scan.secrets import find_secrets

MAX_LINES = 20_000
MAX_BYTES = 8 << 20

_SHORT = 400  # characters
_TELL = "Tell the user what you would change and why."


def merged(old: bytes, now: bytes, new: bytes) -> bytes | None:
    """Apply the change from `old` to `new` to `now`. Return None if both changed the same lines."""
    ours, base, theirs = map(canonical, (now, old, new))
    most_lines = max(text.count(b"\n") for text in (ours, base, theirs))
    if any(map(is_binary, (old, now, new))) or most_lines > MAX_LINES:
        return None
    result = merge_text(ours, base, theirs, "both")
    return None if result.conflicts else encode_like(result.text, now)


def is_books(config: Config, path: str) -> bool:
    is_plain = path == posixpath.normpath(path) and not path.startswith(("/", "../")) and "\\" not in path
    return is_plain and bool(config.kind_of(path) or path == config.tasks_path([path]))


def propose_held(held: NeedsApproval) -> tuple[Proposal, str]:
    with Place(Path(held.folder)) as place:
        return propose_edit(place, held.files, held.agent, held.pending, held.commit_message)


def propose_instead(place: Place, config: Config, files: Files, agent: str) -> str | None:
    """For the hooks: why a tool's write does not happen. None if it is not a write to the book."""
    if not (own := {path: data for path, data in files.items() if is_books(config, path)}):
        return None
    try:
        # What a shell command would write is often unknown. It then comes here as no change, or as nothing.
        if unclear := [path for path, data in own.items() if data in (b"", on_disk(place, path))]:
            return (
                f"This book has `authority: human`, and what this would make of {some(unclear)} cannot be "
                "told. Make the change with your tool for editing files, and it becomes a proposal."
            )
        told = propose_edit(place, own, agent)[1]
    except ThreadbookError as error:
        return f"Nothing was written: {error.message}. {error.hint}"
    except OSError as error:  # a hook that fails would let the write through
        return f"Nothing was written, and no proposal could be made: {error}. {_TELL}"
    others = [path for path in files if path not in own]
    return f"{told} Change {some(others)} in a call of its own." if others else told


def propose_edit(
    place: Place, files: Files, agent: str, pending: Sequence[str] = (), message: str = ""
) -> tuple[Proposal, str]:
    """The proposal, and what to tell the agent. `pending` is changed on disk, and would be committed."""
    config = standing_book(place).config
    if others := [path for path in (*files, *pending) if not is_books(config, path)]:
        fault = f"this book has `authority: human`, and {some(others)} cannot be part of a proposal"
        raise ThreadbookError(fault, "Ask the user to run the command.")
    sides = {path: (committed(place, path), on_disk(place, path)) for path in pending}
    sides |= {path: (on_disk(place, path), data) for path, data in files.items()}
    if sum(len(side or b"") for pair in sides.values() for side in pair) > MAX_BYTES:
        raise ThreadbookError(f"a proposal may have {MAX_BYTES:,} bytes, and this has more", _TELL)
    for path, pair in sides.items():
        if any(not hit.allowed for side in pair for hit in find_secrets(side or b"")):
            raise ThreadbookError(f"{path} holds a secret, which no proposal may keep", _TELL)
    edits = tuple(Edit(path, as_kept(old), as_kept(new)) for path, (old, new) in sorted(sides.items()))
    subject, _, body = hidden(message).partition("\n\n")
    added = "\n".join(added_text(*pair) for pair in sides.values())
    proposal = Proposal(
        EDIT,
        clipped(one_line(subject or _title(sides)), MAX_TITLE),
        why=clipped(body.rpartition("\n\n")[0], MAX_TEXT),
        by=clipped(one_line(hidden(agent)), MAX_TITLE),
        date=date.today().isoformat(),
        privacy=privacy_of(config, added).level,
        edits=edits,
    )
    proposal, shelf = replace(proposal, id=proposal.digest()), Shelf(place, config)
    for rejected in shelf.all("rejected"):
        if _is_again(proposal, rejected):
            raise ThreadbookError(f"a person has rejected this change ({rejected.id})", "Go on without it.")
    if not shelf.has(proposal.id, "waiting"):
        shelf.put(proposal)
    made = [it.path for it in edits if it.old is None]
    for earlier in shelf.all() if made else ():  # a file that is written anew, perhaps after `new`
        if earlier.id != proposal.id and [(it.path, it.old) for it in earlier.edits] == [(made[0], None)]:
            shelf.withdraw(earlier)
    more = f" To give {made[0]} other text, write the whole file." if made and len(edits) < 3 else ""
    return proposal, (
        f"This book has `authority: human`, so nothing was written. The change to {some(list(sides))} waits "
        f"as proposal {proposal.id}, for the user's `threadbook inbox review`. Do not repeat it.{more}"
    )


def plan_edit(place: Place, book: Book, proposal: Proposal) -> Plan:
    plan = Plan({})
    for edit in proposal.edits:
        if not is_books(book.config, edit.path):
            raise ThreadbookError(f"{edit.path} is no file of the book", "Reject the proposal.")
        old, new, now = as_bytes(edit.old), as_bytes(edit.new), on_disk(place, edit.path)
        if now not in (old, new):
            new = merged(old, now, new) if old is not None and now is not None and new is not None else None
            if new is None:
                fault = f"{edit.path} has changed since this was proposed, in the same place"
                raise ThreadbookError(fault, "Edit the proposal into the file as it now is, or reject it.")
            plan.doubts.append(f"{edit.path} has changed since, and the two changes are merged")
        kind = book.config.kind_of(edit.path)
        if kind and kind.is_a("config"):
            plan.doubts.append(f"{edit.path} holds the book's settings")
        plan.files[edit.path] = new
    return plan


def on_disk(place: Place, path: str) -> bytes | None:
    location = place.disk(path)
    if location.is_symlink() or not location.parent.resolve().is_relative_to(place.top):
        raise ThreadbookError(f"{path} is behind a symlink", "Change the file that it leads to.")
    return location.read_bytes() if location.is_file() else None


def committed(place: Place, path: str) -> bytes | None:
    if not (place.repository and place.repository.head):
        return None
    if not uncommitted(place.repository, [path]):
        return on_disk(place, path)  # with its own line ends
    head = place.book_at("HEAD").snapshot
    return head.read(path) if head.stat(path) else None


def lines_in(data: bytes | None) -> list[str]:
    return canonical(data).decode(errors="replace").removesuffix("\n").split("\n") if data else []


def added_text(old: bytes | None, new: bytes | None) -> str:
    had = set(lines_in(old))
    return "\n".join(line for line in lines_in(new) if line not in had)


def as_kept(data: bytes | None) -> str | None:
    return None if data is None else data.decode(errors="surrogateescape")


def as_bytes(kept: str | None) -> bytes | None:
    return None if kept is None else kept.encode(errors="surrogateescape")


def _title(sides: dict[str, tuple[bytes | None, bytes | None]]) -> str:
    path, (old, new) = min(sides.items(), key=lambda it: it[1][0] is not None)
    said = parse_body(added_text(old, new)[:2000])
    words = next((it for it in (*(h.text for h in said.headings[:1]), *(p.text for p in said.prose))), "")
    verb = "Remove" if new is None else "Add" if old is None else "Revise"
    return hidden(f"{verb} {path}: {words}" if words else f"{verb} {path}, as an agent proposed")


def _is_again(new: Proposal, old: Proposal) -> bool:
    """By what each adds and takes out, so that it is known after the rest of the file has moved on."""

    def change(edit: Edit) -> tuple[str, str]:
        before, after = as_bytes(edit.old), as_bytes(edit.new)
        return added_text(before, after), added_text(after, before)

    def is_same(one: str, other: str) -> bool:
        is_short = max(len(one), len(other)) <= _SHORT  # a long text that loses a sentence is a revision
        return key_of(one) == key_of(other) or (is_short and likeness(one, other) == "same")

    return [it.path for it in new.edits] == [it.path for it in old.edits] and all(
        all(map(is_same, change(one), change(other))) for one, other in zip(new.edits, old.edits, strict=True)
    )


def hint_for(missing: NoRecord) -> str:
    """Its own hint, unless a waiting proposal would make that record."""
    with Place(Path(missing.folder)) as place:
        book = place.working_book()
        for proposal in Shelf(place, book.config).all():
            new = (it for it in proposal.edits if it.old is None and is_books(book.config, it.path))
            if made := {it.path: as_bytes(it.new) or b"" for it in new}:
                with suppress(ThreadbookError):
                    path = find_record(place, proposed(book, made), missing.given, *missing.kinds)
                    return (
                        f"{path} waits as proposal {proposal.id}, so do not make it again. "
                        "Repeat this once the user has approved it with `threadbook inbox review`."
                    )
    return missing.hint
