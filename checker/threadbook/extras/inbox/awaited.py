"""A record that a command did not find, because it is still a proposal."""

from contextlib import suppress
from pathlib import Path

from threadbook.base.errors import NoRecord, ThreadbookError
from threadbook.commands.write.guard import proposed
from threadbook.extras.inbox.edits import as_bytes, is_books
from threadbook.extras.inbox.shelf import Shelf
from threadbook.git.workspace import Place
from threadbook.ledger.lookup import find_record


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
