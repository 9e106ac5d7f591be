"""Storing a conversation: its latest turns in a journal, and the earlier ones in chunks."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

from threadbook.base.errors import ThreadbookError
from threadbook.base.files import file_lock, replace_file
from threadbook.base.text import canonical
from threadbook.commands.context.budget import sanitize
from threadbook.extras.backends.turn import Usage
from threadbook.extras.transcripts.messages import Conversation, Message, Role, utc_time
from threadbook.extras.transcripts.render import TranscriptRenderer, messages_in
from threadbook.extras.transcripts.store import TranscriptStore, key_for, key_in, pages_in

_SOURCE = "threadbook chat"


class ChatJournal:
    """The turns since the last chunk, saved in a JSON file after every change."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.id = uuid4().hex  # of the chunk that these turns will become
        self.messages: list[Message] = []
        self.session: str | None = None  # the id of a client's session that holds exactly these turns
        self.basis = ""  # a digest of what that session was started with
        self.usage: Usage | None = None  # what a server reported for the last of these turns
        self.rooms: dict[str, int] = {}  # the longest prompt for each model whose window was once too small
        try:
            stored = json.loads(path.read_bytes())
            self.id, self.basis = str(stored["id"]), str(stored["basis"])
            self.session = stored["session"] and str(stored["session"])
            self.messages = [_stored_message(**fields) for fields in stored["messages"]]
            self.usage = Usage(*map(int, stored["usage"])) if stored.get("usage") else None
            self.rooms = {model: int(room) for model, room in dict(stored.get("rooms", {})).items()}
        except FileNotFoundError:
            pass
        except (ValueError, LookupError, TypeError, OverflowError, RecursionError):
            hint = "It holds the latest turns. Fix it, or move it away to continue from the last chunk."
            raise ThreadbookError(f"{path} is damaged", hint) from None

    @property
    def unanswered(self) -> list[Message]:
        """The user's messages since the model's last answer."""
        answered = max(
            (index + 1 for index, message in enumerate(self.messages) if message.role == "assistant"),
            default=0,
        )
        return self.messages[answered:]

    def add(self, role: Role, text: str, session: str | None = None, basis: str = "") -> None:
        """Append a message. A question that is repeated because it got no answer is kept only once."""
        text = TranscriptRenderer(personal=False).clean(text)
        if not (role == "user" and self.unanswered and self.messages[-1].text == text):
            self.messages.append(Message(role, text, utc_time(datetime.now(UTC).isoformat())))
        self.session, self.basis = session, basis
        self._write()

    def restart(self, kept: list[Message]) -> None:
        self.id, self.messages, self.session, self.usage = uuid4().hex, kept, None, None
        self._write()

    def _write(self) -> None:
        messages = [
            {"role": message.role, "text": message.text, "time": message.time} for message in self.messages
        ]
        stored = {
            "id": self.id,
            "session": self.session,
            "basis": self.basis,
            "messages": messages,
            "usage": self.usage,
            "rooms": self.rooms,
        }
        replace_file(self.path, json.dumps(stored, ensure_ascii=False, indent=1).encode(errors="replace"))


def _stored_message(role: Role, text: str, time: str) -> Message:
    if role not in ("user", "assistant") or not isinstance(text, str):
        raise ValueError(role)
    return Message(role, text.encode(errors="replace").decode(), utc_time(time))


@contextmanager
def open_journal(folder: Path, seconds: float) -> Iterator[ChatJournal]:
    """Lock and load a conversation's journal, waiting for a turn in progress. Other conversations go on."""
    path, lock_path = folder / "turns.json", folder / "lock"
    if any(file.resolve() != file for file in (path, lock_path)):
        raise ThreadbookError(
            f"there is a symlink in or above {folder}", "Replace it with a file or a folder."
        )
    folder.mkdir(exist_ok=True)
    message = f"another turn of this conversation is still under way after {seconds:g} seconds"
    with file_lock(lock_path, seconds, message, "Nothing was sent. Try again, or use another --name."):
        yield ChatJournal(path)


def write_chunk(store: TranscriptStore, journal: ChatJournal, title: str, kept: list[Message]) -> str:
    """Turn the journal, but for its last messages `kept`, into a chunk, and return the path.

    Repeating this after a crash adds nothing twice.
    """
    messages = journal.messages[: len(journal.messages) - len(kept)]
    number = max(map(_chunk_number, _chunks(store, journal)), default=0) + 1
    chunk = Conversation(_SOURCE, journal.id, f"{title}, part {number}", messages[0].time, messages)
    page = store.add(chunk, f"{number:04}")
    store.flush()
    journal.restart(kept)
    return page.path


def earlier_messages(store: TranscriptStore, journal: ChatJournal) -> Iterator[Message]:
    """Yield the messages in the chunks, newest first."""
    for page in reversed(_chunks(store, journal)):
        yield from reversed(messages_in(canonical(page.read_bytes()).decode(errors="replace")))


def recent_history(
    store: TranscriptStore, journal: ChatJournal, budget: int, count: Callable[[str], int]
) -> str:
    """Return the last messages of the chunks that fit in `budget` tokens."""
    kept: list[str] = []
    for message in earlier_messages(store, journal) if budget else ():
        text, prefix = sanitize(message.text), f"{message.role}: "
        while not kept and text and count(prefix + text) > budget:
            # Even the last message is too long, so drop a quarter from its start.
            text, prefix = text[len(text) // 4 + 1 :], f"{message.role}: …"
        budget -= count(prefix + text)
        if budget < 0:
            break
        kept.append(prefix + text)
    return "\n\n".join(reversed(kept))


def _chunks(store: TranscriptStore, journal: ChatJournal) -> list[Path]:
    """Return the chunks from both raw/ and scratch/, except one that a crash left for this journal."""
    own = key_for(_SOURCE, journal.id)
    pages = [page for folder in store.folders for page in pages_in(folder) if key_in(page.name) != own]
    return sorted(pages, key=_chunk_number)


def _chunk_number(page: Path) -> int:
    match = re.match(r"\d+", page.name)
    return int(match[0]) if match else 0
