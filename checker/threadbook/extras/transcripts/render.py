"""A conversation as Markdown, with secrets masked.

Each message is a quotation, so that nothing in it can pass for a heading or a mark of the page. A page
only grows: a mark closes each message, and tells a later run that the page has it.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator
from dataclasses import replace
from itertools import chain

from threadbook.extras.transcripts.messages import Conversation, Message
from threadbook.extras.transcripts.reader import FORMATS
from threadbook.scan.copies import Values, with_copies
from threadbook.scan.mask import known_secrets, replace_hits
from threadbook.scan.privacy import find_personal
from threadbook.scan.secrets import find_secrets

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_MARK = re.compile(rb"<!-- m:([a-p]{12}) -->\s*")
_LETTERS = str.maketrans("0123456789", "ghijklmnop")  # digits could pass for a card number
_MAY_ACT = re.compile(r"<[A-Za-z/!?]|!\[|\]:")
_BLOCK = re.compile(r"(?m)^## (User|Assistant)(?:, (\S+) (\S+) UTC)?\n\n((?:>.*\n)+)")
_FENCED = re.compile(r"(?s)(`{3,})verbatim\n(.*)\n\1")
_LONGEST_CALL = 160
_READ_AHEAD = 8 << 20  # characters


class Renderer:
    """Masks credentials always, and personal details if `personal`. `masked` counts them by kind."""

    def __init__(self, personal: bool = True) -> None:
        self.personal = personal
        self.masked: Counter[str] = Counter()
        self._found = Values()

    def page(self, conversation: Conversation) -> Iterator[str]:
        yield self.head(conversation)
        yield from self.blocks(conversation.messages)

    def reading_ahead(self, conversation: Conversation) -> Conversation:
        """The same, with its credentials noted early, so that bare copies before them are masked too."""
        messages = iter(conversation.messages)

        def batch() -> list[Message]:
            taken, characters = [], 0
            while characters < _READ_AHEAD and (message := next(messages, None)):
                taken.append(message)
                characters += len(message.text) + 200
                self._found.add(find_secrets(message.text.encode(errors="replace")))
            return taken

        self._found.add(find_secrets(conversation.title.encode(errors="replace")))
        first = batch()
        title = self.clean(conversation.title)
        return replace(conversation, title=title, messages=chain(first, chain.from_iterable(iter(batch, []))))

    def head(self, conversation: Conversation) -> str:
        client = FORMATS.get(conversation.source, conversation.source)
        title = re.sub(r"([\\`*_\[\]<>#&~$])", r"\\\1", self.line(conversation.title, 120))
        facts = [f"Client: {client}", f"Session: {_code(self.line(conversation.id, 100))}"]
        facts += [f"Date: {conversation.started[:10]}"] if conversation.started else []
        return f"# {title or f'{client} session'}\n\n" + "".join(f"- {fact}\n" for fact in facts)

    def blocks(self, messages: Iterable[Message], skip: Container[str] = ()) -> Iterator[str]:
        """One for each message whose mark is not in `skip`."""
        seen: Counter[bytes] = Counter()
        for message in messages:
            # Not from the text: masking may change it, and a hash of it could give a short password away.
            own = hashlib.sha256(ascii((message.role, message.id, message.time, len(message.text))).encode())
            seen[first := own.digest()[:8]] += 1
            own.update(b"%d" % seen[first])
            if (mark := own.hexdigest()[:12].translate(_LETTERS)) not in skip:
                yield f"\n{self._block(message)}\n<!-- m:{mark} -->\n"

    def _block(self, message: Message) -> str:
        if message.role == "tool":
            return f"Tool: {_code(self.line(message.text, _LONGEST_CALL))}"
        text = self.clean(message.text).strip("\n")
        quoted = _quoted(text)
        if _MAY_ACT.search(text) and _would_act(quoted):
            fence = "`" * max(3, _longest_ticks(text) + 1)
            quoted = _quoted(f"{fence}verbatim\n{text}\n{fence}")
        when = f", {message.time[:10]} {message.time[11:16]} UTC" if message.time else ""
        return f"## {message.role.title()}{when}\n\n{self.clean(quoted)}\n"

    def line(self, text: str, most: int) -> str:
        """Masked before it is cut, since half a key is no longer recognised, and again as it then stands."""
        text = " ".join(self.clean(text).split())
        return self.clean(text if len(text) <= most else text[: most - 1] + "…")

    def clean(self, text: str) -> str:
        text = _COLOUR.sub("", text).replace("\r\n", "\n").replace("\r", "\n")
        data = _CONTROL.sub("\ufffd", text).encode()
        hits = with_copies(data, find_secrets(data), known_secrets().values, self._found)
        hits += find_personal(data) if self.personal else []
        self.masked.update(hit.kind for hit in hits)
        return replace_hits(data, hits, lambda hit: f"[REDACTED:{hit.kind}]".encode()).decode(
            errors="replace"
        )


def marks_in(lines: Iterable[bytes]) -> set[str]:
    return {found[1].decode() for line in lines if (found := _MARK.fullmatch(line))}


def messages_in(page: str) -> list[Message]:
    """What both sides said on a page, read back."""
    found = []
    for role, day, time, quoted in _BLOCK.findall(page):
        text = re.sub(r"(?m)^> ?", "", quoted).removesuffix("\n")
        if fenced := _FENCED.fullmatch(text):
            text = fenced[2]
        found.append(Message(role.lower(), text, f"{day}T{time}:00Z" if day else ""))
    return found


def _quoted(text: str) -> str:
    return "\n".join(f"> {line}" if line else ">" for line in text.split("\n"))


def _would_act(text: str) -> bool:
    """Whether a viewer would run HTML, fetch an image, or hide a line as a link's definition."""
    import pyromark

    if re.search(r"(?m)^[ >]*\[[^\]\n]+\]:", text):
        return True
    for event in (*pyromark.events(text), *pyromark.events(text, options=pyromark.Options.ENABLE_TABLES)):
        match event:
            case {"Html": _} | {"InlineHtml": _} | {"Start": {"Image": _}}:
                return True
    return False


def _longest_ticks(text: str) -> int:
    return max(map(len, re.findall("`+", text)), default=0)


def _code(text: str) -> str:
    ticks = "`" * (_longest_ticks(text) + 1)
    return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"
