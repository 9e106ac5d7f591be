"""One conversation: its turns, their journal, and the transcripts that earlier turns become."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path
from uuid import uuid4

from threadbook.base.errors import ThreadbookError
from threadbook.base.files import holding, replace_file
from threadbook.base.markdown.names import key_of
from threadbook.base.text import canonical
from threadbook.book.contents import Book
from threadbook.book.links import stem
from threadbook.commands.context.assemble import Asked, assemble
from threadbook.commands.context.budget import safe
from threadbook.commands.write.session import slug_of
from threadbook.commands.write.transaction import exclusive
from threadbook.extras.backends.choice import Backend, Files, Reply, Turn
from threadbook.extras.backends.turn import NoAnswer
from threadbook.extras.transcripts.messages import Conversation, Message, Role, utc_time
from threadbook.extras.transcripts.render import Renderer, messages_in
from threadbook.extras.transcripts.store import Shelf, key_for, key_in, pages_in
from threadbook.git.scratch import scratch_folder
from threadbook.git.workspace import Place
from threadbook.ledger.lookup import find_record
from threadbook.scan.tokens import Tokenizer

_SOURCE = "threadbook chat"

MAX_MESSAGE_BYTES = 1_000_000

_ASSISTANT = "You work on a project whose memory is a book of Markdown files. This is what it says now."
_PERSON = (
    "You are the person described below. Speak as them, in the first person. You know what is written "
    "here and what is said in this conversation, and nothing else about these people and events."
)


def message_too_large() -> ThreadbookError:
    hint = "Put it in a file of the book, and name the file."
    return ThreadbookError(f"the message has over {MAX_MESSAGE_BYTES:,} bytes", hint)


class Journal:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.id = uuid4().hex  # of the chunk that these turns will become
        self.messages: list[Message] = []
        self.session: str | None = None  # a client's, which holds exactly these turns
        self.basis = ""  # a digest of what that session was started with
        try:
            stored = json.loads(path.read_bytes())
            self.id, self.basis = str(stored["id"]), str(stored["basis"])
            self.session = stored["session"] and str(stored["session"])
            self.messages = [_message(**it) for it in stored["messages"]]
        except FileNotFoundError:
            pass
        except (ValueError, LookupError, TypeError, RecursionError):
            hint = "It holds the latest turns. Mend it, or move it away to go on from the last chunk."
            raise ThreadbookError(f"{path} is damaged", hint) from None

    @property
    def unanswered(self) -> list[Message]:
        answered = max((n + 1 for n, it in enumerate(self.messages) if it.role == "assistant"), default=0)
        return self.messages[answered:]

    def add(self, role: Role, text: str, session: str | None = None, basis: str = "") -> None:
        """A question that is asked again, for want of an answer, is kept once."""
        text = Renderer(personal=False).clean(text)
        if not (role == "user" and self.unanswered and self.messages[-1].text == text):
            self.messages.append(Message(role, text, utc_time(datetime.now(UTC).isoformat())))
        self.session, self.basis = session, basis
        self._write()

    def clear(self) -> None:
        self.id, self.messages, self.session = uuid4().hex, [], None
        self._write()

    def _write(self) -> None:
        messages = [{"role": it.role, "text": it.text, "time": it.time} for it in self.messages]
        stored = {"id": self.id, "session": self.session, "basis": self.basis, "messages": messages}
        replace_file(self.path, json.dumps(stored, ensure_ascii=False, indent=1).encode(errors="replace"))


def _message(role: Role, text: str, time: str) -> Message:
    if role not in ("user", "assistant") or not isinstance(text, str):
        raise ValueError(role)
    return Message(role, text.encode(errors="replace").decode(), utc_time(time))


@contextmanager
def opened(folder: Path, seconds: float) -> Iterator[Journal]:
    """One turn at a time in a conversation. Other conversations do not wait."""
    path, lock_path = folder / "turns.json", folder / "lock"
    if any(it.resolve() != it for it in (path, lock_path)):
        raise ThreadbookError(
            f"there is a symlink in or above {folder}", "Replace it with a file or a folder."
        )
    folder.mkdir(exist_ok=True)
    message = f"another turn of this conversation is still under way after {seconds:g} seconds"
    with holding(lock_path, seconds, message, "Nothing was sent. Try again, or use another --name."):
        yield Journal(path)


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


def recent_history(shelf: Shelf, journal: Journal, budget: int, count: Callable[[str], int]) -> str:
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


@dataclass(frozen=True)
class Settings:
    name: str = "main"
    person: str | None = None
    until: str | None = None
    files: Files = "read"
    rotate_at: int = 30_000
    recent: int = 4_000
    timeout: float = 600


@dataclass
class Answer:
    conversation: str
    reply: str | None = None
    tokens: int = 0  # of the turns that are in no chunk
    tokenizer: str = ""
    chunk: str | None = None  # the one just written
    warnings: list[str] = field(default_factory=list)


class Chat:
    """Keeps nothing between calls, so that any number of front ends can share a conversation."""

    def __init__(self, start: Path, settings: Settings) -> None:
        name = unicodedata.normalize("NFC", settings.name).casefold()
        if not re.fullmatch(r"\w[\w-]*", name) or len(name.encode()) > 64:
            hint = "Use letters, digits, - and _, in at most 64 bytes."
            raise ThreadbookError(f"“{settings.name}” cannot name a conversation", hint)
        with Place(start) as place:
            book, self.home = place.working_book(), place.folder
            if settings.person is not None:
                person = find_record(place, book, settings.person, "person")
                view = ascii((person.removeprefix(book.config.folder), key_of(settings.until or "")))
                name += f".as-{slug_of(stem(person))[:30]}-{hashlib.sha256(view.encode()).hexdigest()[:8]}"
                settings = replace(settings, person=person, files="off")
            self.name, self.settings = name, settings
            self.tokenizer = Tokenizer(book.config.settings["tokenizer"])
            self.folder = scratch_folder(place, book.config, "chat") / f"chat-{name}"

    def send(self, backend: Backend, text: str) -> Answer:
        if not text.strip():
            raise ThreadbookError("the message is empty", "Give it some words.")
        if len(text.encode(errors="replace")) > MAX_MESSAGE_BYTES:
            raise message_too_large()
        with opened(self.folder, self.settings.timeout) as journal:
            session, basis = journal.session, journal.basis
            journal.add("user", text)  # and no session: after a failure, what the client holds is unknown
            try:
                turn = self._turn(journal, text)
                now = self._basis(backend, turn)
                reply = self._ask(backend, turn, session if basis == now else None)
            except ThreadbookError as error:
                kept = "Your message is kept, and goes along with the next. --rotate files it away."
                error.hint = f"{error.hint} {kept}".lstrip()
                raise
            journal.add("assistant", reply.text, reply.session, now)
            answer = Answer(self.name, journal.messages[-1].text)
            if reply.is_cut_off:
                answer.warnings.append("the answer was cut off at the server's limit. Ask it to go on.")
            if self._tokens(journal) >= self.settings.rotate_at:
                try:
                    answer.chunk = self._rotate(journal)
                except ThreadbookError as error:
                    answer.warnings.append(
                        f"no chunk was written, and the next turn tries again: {error.message}"
                    )
            return self._counted(answer, journal)

    def rotate(self) -> Answer:
        with opened(self.folder, self.settings.timeout) as journal:
            chunk = self._rotate(journal) if journal.messages else None
            return self._counted(Answer(self.name, chunk=chunk), journal)

    def history(self) -> list[Message]:
        with opened(self.folder, self.settings.timeout) as journal, self._book() as (_, _, shelf):
            return [*reversed(list(earlier(shelf, journal))), *journal.messages]

    @contextmanager
    def _book(self) -> Iterator[tuple[Place, Book, Shelf]]:
        """Never while a model answers, which may itself run a command that writes."""
        with Place(self.home) as place, exclusive(place):
            book = place.working_book()
            yield place, book, Shelf(place, book.config, self.folder.name)

    def _turn(self, journal: Journal, text: str) -> Turn:
        settings = self.settings
        with self._book() as (place, book, shelf):
            context = assemble(place, book, Asked(person=settings.person, until=settings.until))["text"]
            recent = recent_history(shelf, journal, settings.recent, self.tokenizer.count)
            folder = place.folder if settings.files == "write" else place.disk(book.config.folder)
        system = [_PERSON if settings.person else _ASSISTANT, context.strip()]
        system += ["# Earlier in this conversation", recent] if recent else []
        *history, (_, asked) = _alternating([*journal.messages[:-1], Message("user", text)])
        return Turn(asked, "\n\n".join(system), None, history, settings.files, folder, settings.timeout)

    @staticmethod
    def _basis(backend: Backend, turn: Turn) -> str:
        """A session starts again when the book has changed, unless it may be the one that changed it."""
        facts = (backend.name, turn.files, str(turn.folder), "" if turn.files == "write" else turn.system)
        return hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]

    @staticmethod
    def _ask(backend: Backend, turn: Turn, session: str | None) -> Reply:
        if session:
            try:
                return backend.send(replace(turn, session=session))
            except ThreadbookError as error:  # clients delete old sessions
                if isinstance(error, NoAnswer) or turn.files == "write":  # half of its work may be done
                    raise
        return backend.send(turn)

    def _rotate(self, journal: Journal) -> str:
        with self._book() as (_, _, shelf):
            return write_chunk(shelf, journal, f"Chat {self.name}")

    def _tokens(self, journal: Journal) -> int:
        return sum(self.tokenizer.count(it.text) for it in journal.messages)

    def _counted(self, answer: Answer, journal: Journal) -> Answer:
        tokenizer = self.tokenizer.name if self.tokenizer.exact else "estimate"
        return replace(answer, tokens=self._tokens(journal), tokenizer=tokenizer)


def _alternating(messages: Sequence[Message]) -> list[tuple[str, str]]:
    """Many servers refuse two turns in a row from one side."""
    return [(role, "\n\n".join(it.text for it in run)) for role, run in groupby(messages, lambda it: it.role)]
