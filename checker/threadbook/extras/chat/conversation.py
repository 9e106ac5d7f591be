"""A lasting conversation with a model about a book.

The latest turns are kept in a *journal* in scratch/. When that grows too long it is *rotated*: its turns
become a transcript, called a *chunk*, and the next turn starts a new session.
"""

import hashlib
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path

from threadbook.base.errors import ThreadbookError
from threadbook.base.markdown.names import key_of
from threadbook.book.contents import Book
from threadbook.book.links import stem
from threadbook.commands.context.assemble import ContextOptions, assemble_context
from threadbook.commands.write.naming import slug_of
from threadbook.commands.write.transaction import write_lock
from threadbook.extras.backends.choice import Backend, Files, Reply, Turn
from threadbook.extras.backends.turn import NoAnswer, TooLong
from threadbook.extras.backends.window import tokens_in
from threadbook.extras.chat.journal import (
    ChatJournal,
    earlier_messages,
    open_journal,
    recent_history,
    write_chunk,
)
from threadbook.extras.transcripts.messages import Message
from threadbook.extras.transcripts.store import TranscriptStore
from threadbook.git.scratch import scratch_folder
from threadbook.git.workspace import Workspace
from threadbook.ledger.lookup import find_record
from threadbook.scan.tokens import Tokenizer

MAX_MESSAGE_BYTES = 1_000_000
_MAX_ATTEMPTS = 6  # to fit a turn into a window whose size the server does not tell

_EARLIER = "# Earlier in this conversation"
_ASSISTANT = "You work on a project whose memory is a book of Markdown files. This is what it says now."
_PERSON = (
    "You are the person described below. Speak as them, in the first person. You know what is written "
    "here and what is said in this conversation, and nothing else about these people and events."
)


def message_too_large() -> ThreadbookError:
    hint = "Put it in a file of the book, and name the file."
    return ThreadbookError(f"the message has over {MAX_MESSAGE_BYTES:,} bytes", hint)


@dataclass(frozen=True)
class ChatSettings:
    """The options of `threadbook chat`."""

    name: str = "main"
    person: str | None = None
    until: str | None = None
    files: Files = "read"
    rotate_at: int = 30_000
    recent: int = 4_000
    timeout: float = 600


@dataclass
class ChatResult:
    """The result of a turn or a rotation. Its fields are the keys of the JSON output."""

    conversation: str
    reply: str | None = None
    tokens: int = 0  # in the turns since the last chunk
    tokenizer: str = ""
    chunk: str | None = None  # the path of the chunk that was just written
    warnings: list[str] = field(default_factory=list)


class Chat:
    """One conversation. It keeps no state in memory, so several front ends can share a conversation."""

    def __init__(self, start: Path, settings: ChatSettings) -> None:
        name = unicodedata.normalize("NFC", settings.name).casefold()
        if not re.fullmatch(r"\w[\w-]*", name) or len(name.encode()) > 64:
            hint = "Use letters, digits, - and _, in at most 64 bytes."
            raise ThreadbookError(f"“{settings.name}” cannot name a conversation", hint)
        with Workspace(start) as workspace:
            book, self.book_folder = workspace.working_book(), workspace.folder
            if settings.person is not None:
                person = find_record(workspace, book, settings.person, "person")
                # Each person and cut-off has its own history, so that no knowledge leaks.
                view = ascii((person.removeprefix(book.config.folder), key_of(settings.until or "")))
                name += f".as-{slug_of(stem(person))[:30]}-{hashlib.sha256(view.encode()).hexdigest()[:8]}"
                settings = replace(settings, person=person, files="off")
            self.name, self.settings = name, settings
            self.tokenizer = Tokenizer(book.config.settings["tokenizer"])
            self.folder = scratch_folder(workspace, book.config, "chat") / f"chat-{name}"

    def send(self, backend: Backend, text: str) -> ChatResult:
        """Send a message and return the answer. It is saved first, so that a failure cannot lose it."""
        if not text.strip():
            raise ThreadbookError("the message is empty", "Type a message.")
        if len(text.encode(errors="replace")) > MAX_MESSAGE_BYTES:
            raise message_too_large()
        with open_journal(self.folder, self.settings.timeout) as journal:
            session, basis = journal.session, journal.basis
            journal.add("user", text)  # this forgets the session, whose state is unknown if the turn fails
            answer = ChatResult(self.name)
            try:
                reply, new_basis = self._fit_and_ask(backend, journal, text, (session, basis), answer)
            except ThreadbookError as error:
                reassurance = "Your message is kept, and goes along with the next. --rotate files it away."
                error.hint = f"{error.hint} {reassurance}".lstrip()
                raise
            journal.usage = reply.usage
            journal.add("assistant", reply.text, reply.session, new_basis)
            answer.reply = journal.messages[-1].text
            if reply.is_cut_off:
                answer.warnings.append("the answer was cut off at the server's limit. Ask it to go on.")
            if self._tokens_in(journal.messages) >= self.settings.rotate_at:
                try:
                    answer.chunk = self._rotate(journal)
                except ThreadbookError as error:
                    answer.warnings.append(
                        f"no chunk was written, and the next turn tries again: {error.message}"
                    )
            return self._with_token_count(answer, journal)

    def rotate(self) -> ChatResult:
        """Turn the journal into a chunk now, if it has any message."""
        with open_journal(self.folder, self.settings.timeout) as journal:
            journal.rooms = {}  # the user may have enlarged a window
            chunk = self._rotate(journal) if journal.messages else None
            return self._with_token_count(ChatResult(self.name, chunk=chunk), journal)

    def history(self) -> list[Message]:
        """Return every message of the conversation, oldest first."""
        with open_journal(self.folder, self.settings.timeout) as journal, self._open_book() as (_, _, store):
            return [*reversed(list(earlier_messages(store, journal))), *journal.messages]

    @contextmanager
    def _open_book(self) -> Iterator[tuple[Workspace, Book, TranscriptStore]]:
        """Open and lock the book. Never hold this while a model answers, since it may run a command."""
        with Workspace(self.book_folder) as workspace, write_lock(workspace):
            book = workspace.working_book()
            yield workspace, book, TranscriptStore(workspace, book.config, self.folder.name)

    def _fit_and_ask(
        self,
        backend: Backend,
        journal: ChatJournal,
        text: str,
        last: tuple[str | None, str],
        answer: ChatResult,
    ) -> tuple[Reply, str]:
        """Ask, and ask again with less if the model's window is too small. Return the reply and its basis.

        `last` is the session and the basis of the turn before. `answer` is told of a chunk or a problem.
        """
        model = f"{backend.name} {backend.model}"
        room, overflow = journal.rooms.get(model), None
        if room and self._tokens_in(journal.unanswered) > room // 2:
            room = None  # before such a message is refused, see whether the window has grown
        for _ in range(_MAX_ATTEMPTS):
            turn = self._build_turn(journal, text, room)
            if room and tokens_in(turn) > room and journal.unanswered != journal.messages:
                answer.chunk = self._rotate(journal, journal.unanswered)
                turn = self._build_turn(journal, text, room)
            basis = self._basis(backend, turn)
            session, usage = (last[0], journal.usage) if basis == last[1] else (None, None)
            try:
                reply = self._ask(backend, replace(turn, earlier_usage=usage), session)
            except TooLong as error:
                # If the server still reports less after a much shorter prompt, its counts are not reliable.
                cannot_fit = self._tokens_in(journal.unanswered) >= error.room
                if error.reply and (cannot_fit or (overflow and overflow.reply)):
                    answer.warnings.append(f"{error.message}. {error.hint}")
                    return error.reply, basis
                if cannot_fit:
                    raise
                room, overflow = error.room, error
                continue
            if room and overflow:
                journal.rooms[model] = room
                shorter = f"It was asked again, and prompts now stay under {room:,} tokens."
                answer.warnings.append(f"the model's context window is full: {overflow.message}. {shorter}")
            return reply, basis
        assert overflow
        raise overflow

    def _build_turn(self, journal: ChatJournal, text: str, room: int | None) -> Turn:
        """Build a turn. Of the `room` that the question leaves, the book gets half and chunks a quarter."""
        settings = self.settings
        role = _PERSON if settings.person else _ASSISTANT
        with self._open_book() as (workspace, book, store):
            options = ContextOptions(person=settings.person, until=settings.until)
            context, recent_tokens = assemble_context(workspace, book, options)["text"], settings.recent
            if room:
                spare = room - self._tokens_in(journal.unanswered) - self.tokenizer.count(role + _EARLIER)
                recent_tokens = min(recent_tokens, spare // 4)
                if self.tokenizer.count(context) > spare // 2:
                    context = _shorter_context(workspace, book, options, spare)
                    recent_tokens = max(min(recent_tokens, spare - self.tokenizer.count(context)), 0)
            recent = recent_history(store, journal, recent_tokens, self.tokenizer.count)
            folder = workspace.folder if settings.files == "write" else workspace.disk(book.config.folder)
        system = [role, context.strip()]
        system += [_EARLIER, recent] if recent else []
        *history, (_, question) = _alternating([*journal.messages[:-1], Message("user", text)])
        return Turn(question, "\n\n".join(system), None, history, settings.files, folder, settings.timeout)

    @staticmethod
    def _basis(backend: Backend, turn: Turn) -> str:
        """Return a digest of what a session starts from. If it changes, a new session is needed.

        A session that may write is not restarted when the book changes, since it may have made the change.
        """
        inputs = (backend.name, turn.files, str(turn.folder), "" if turn.files == "write" else turn.system)
        return hashlib.sha256(ascii(inputs).encode()).hexdigest()[:16]

    @staticmethod
    def _ask(backend: Backend, turn: Turn, session: str | None) -> Reply:
        """Resume the session if there is one. If the client no longer has it, start a new one."""
        if session:
            try:
                return backend.send(replace(turn, session=session))
            except ThreadbookError as error:  # clients delete old sessions
                if isinstance(error, NoAnswer) or turn.files == "write":  # a retry could repeat work
                    raise
        return backend.send(turn)

    def _rotate(self, journal: ChatJournal, kept: Sequence[Message] = ()) -> str:
        with self._open_book() as (_, _, store):
            return write_chunk(store, journal, f"Chat {self.name}", list(kept))

    def _tokens_in(self, messages: Sequence[Message]) -> int:
        return sum(self.tokenizer.count(message.text) for message in messages)

    def _with_token_count(self, answer: ChatResult, journal: ChatJournal) -> ChatResult:
        tokenizer = self.tokenizer.name if self.tokenizer.exact else "estimate"
        return replace(answer, tokens=self._tokens_in(journal.messages), tokenizer=tokenizer)


def _shorter_context(workspace: Workspace, book: Book, options: ContextOptions, spare: int) -> str:
    """Return a context of half the spare tokens, or of all of them if the constitution needs more."""
    for budget in (spare // 2, spare):
        with suppress(ThreadbookError):
            return str(assemble_context(workspace, book, options._replace(budget=max(budget, 1)))["text"])
    raise TooLong("the model's context window cannot hold the constitution and this message", 0)


def _alternating(messages: Sequence[Message]) -> list[tuple[str, str]]:
    """Merge consecutive messages from one side, since many servers refuse two in a row."""
    return [
        (role, "\n\n".join(message.text for message in run))
        for role, run in groupby(messages, lambda message: message.role)
    ]
