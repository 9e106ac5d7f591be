"""Choosing the model that Threadbook sends a turn to: `choose().send(Turn("Hello")).text`.

Only the command line and the environment choose a back end. Nothing in a book does, since a book may come
from anyone, and a back end is a program to run or an address that gets the book's text and a key.
"""

import os
import re

from threadbook.base.errors import ThreadbookError
from threadbook.extras.backends.programs import HeadlessRun
from threadbook.extras.backends.turn import Backend, Files, Reply, Turn
from threadbook.extras.clients.adapter import headless_clients

__all__ = ["NAMES", "Backend", "Files", "Reply", "Turn", "choose"]

NAMES = (*headless_clients(), "ollama", "openai")
_MODEL = re.compile(r"\w[\w.:/@+\[\]-]{0,199}")


class ProgramBackend:
    """A client's program as a back end. The client stores the session, so a turn only needs its id."""

    remembers = True

    def __init__(self, name: str, model: str | None = None) -> None:
        self.name = name
        self.model = model

    def send(self, turn: Turn) -> Reply:
        return headless_clients()[self.name].send(turn, HeadlessRun(self.name, self.model, turn))


def choose(name: str | None = None, model: str | None = None, url: str | None = None) -> Backend:
    """Return the back end for --backend, --model and --url, which default to THREADBOOK_BACKEND and so on."""
    default = os.environ.get("THREADBOOK_BACKEND", "").strip().lower()
    name = (name or default).lower()
    if name not in NAMES:
        hint = f"Give --backend, or set THREADBOOK_BACKEND, to one of: {', '.join(NAMES)}."
        raise ThreadbookError(
            f"there is no back end named `{name}`" if name else "no back end is chosen", hint
        )
    # Another back end's model, address and key must not be used for this one.
    is_default = default in ("", name)
    settings = os.environ if is_default else {}
    model = model or settings.get("THREADBOOK_MODEL")
    if model and not _MODEL.fullmatch(model):
        raise ThreadbookError(f"`{model}` is not the name of a model", "Give it as the back end spells it.")
    if name in ("ollama", "openai"):
        from threadbook.extras.backends.servers import Ollama, OpenAI  # httpx is slow to import

        if not model:
            raise ThreadbookError(
                f"the back end `{name}` needs a model", "Give --model, or set THREADBOOK_MODEL."
            )
        server = Ollama if name == "ollama" else OpenAI
        return server(
            model, url or settings.get("THREADBOOK_URL"), settings.get("THREADBOOK_API_KEY", "").strip()
        )
    if url:
        raise ThreadbookError(
            f"--url is for ollama and openai, not {name}", f"Set the address in {name} itself."
        )
    return ProgramBackend(name, model)
