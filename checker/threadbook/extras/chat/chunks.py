"""A conversation's earlier history: numbered transcripts in a folder that no other conversation shares."""

import re
from collections.abc import Callable, Iterator
from pathlib import Path

from threadbook.base.text import canonical
from threadbook.commands.context.pieces import safe
from threadbook.extras.chat.journal import Journal
from threadbook.extras.transcripts.messages import Conversation, Message
from threadbook.extras.transcripts.render import messages_in
from threadbook.extras.transcripts.store import Shelf, key_for, key_in, pages_in

_SOURCE = "threadbook chat"


def write_chunk(shelf: Shelf, journal: Journal, title: str) -> str:
    """Its path. After a crash it can be called again, since the shelf adds only what it lacks."""
    number = max(map(_number, _pages(shelf, journal)), default=0) + 1
    chunk = Conversation(
        _SOURCE, journal.id, f"{title}, part {number}", journal.messages[0].time, journal.messages
    )
    page = shelf.add(chunk, f"{number:04}")
    shelf.flush()
    journal.clear()
    return page.path


def earlier(shelf: Shelf, journal: Journal) -> Iterator[Message]:
    """The messages of the chunks, newest first."""
    for page in reversed(_pages(shelf, journal)):
        yield from reversed(messages_in(canonical(page.read_bytes()).decode(errors="replace")))


def recent(shelf: Shelf, journal: Journal, budget: int, count: Callable[[str], int]) -> str:
    """The last messages that fit, or the end of the very last."""
    kept: list[str] = []
    for message in earlier(shelf, journal) if budget else ():
        text, lead = safe(message.text), f"{message.role}: "
        while not kept and text and count(lead + text) > budget:
            text, lead = text[len(text) // 4 + 1 :], f"{message.role}: …"
        budget -= count(lead + text)
        if budget < 0:
            break
        kept.append(lead + text)
    return "\n\n".join(reversed(kept))


def _pages(shelf: Shelf, journal: Journal) -> list[Path]:
    """Wherever the book kept them at the time. Not the journal's own chunk, which a crash may have left."""
    own = key_for(_SOURCE, journal.id)
    pages = [it for folder in shelf.folders for it in pages_in(folder) if key_in(it.name) != own]
    return sorted(pages, key=_number)


def _number(page: Path) -> int:
    found = re.match(r"\d+", page.name)
    return int(found[0]) if found else 0
