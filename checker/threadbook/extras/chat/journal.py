"""The turns of a conversation that are in no chunk yet. Each is on disk before anything else happens."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

from threadbook.base.errors import ThreadbookError
from threadbook.base.files import replace_file
from threadbook.base.lock import holding
from threadbook.extras.transcripts.messages import Message, Role, moment
from threadbook.extras.transcripts.render import Renderer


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
            self.messages.append(Message(role, text, moment(datetime.now(UTC).isoformat())))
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
    return Message(role, text.encode(errors="replace").decode(), moment(time))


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
