"""Turning a conversation into a Markdown page, with secrets masked.

Each message is a block quote, so that nothing in it can be mistaken for one of the page's own headings or
markers. A marker, `<!-- m:ID -->`, follows each message, and tells a later import to skip that message.
"""

import hashlib
import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator
from dataclasses import replace
from itertools import chain

import pyromark

from threadbook.base.markdown.splice import code_span, longest_backticks
from threadbook.extras.transcripts.messages import Conversation, Message
from threadbook.extras.transcripts.reader import FORMATS
from threadbook.scan.copies import SecretValues, with_copies
from threadbook.scan.mask import known_secrets, replace_hits
from threadbook.scan.privacy import find_personal
from threadbook.scan.secrets import find_secrets

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")
_MARKER = re.compile(rb"<!-- m:([a-p]{12}) -->\s*")
_LETTERS = str.maketrans("0123456789", "ghijklmnop")  # digits could be mistaken for a card number
_MAYBE_ACTIVE = re.compile(r"<[A-Za-z/!?]|!\[|\]:")
_BLOCK = re.compile(r"(?m)^## (User|Assistant)(?:, (\S+) (\S+) UTC)?\n\n((?:>.*\n)+)")
_FENCED = re.compile(r"(?s)(`{3,})verbatim\n(.*)\n\1")
_LONGEST_CALL = 160
_READ_AHEAD = 8 << 20  # characters


class TranscriptRenderer:
    """Renders messages, masking credentials and, if `personal`, personal data. `masked` counts both."""

    def __init__(self, personal: bool = True) -> None:
        self.personal = personal
        self.masked: Counter[str] = Counter()
        self._secrets_seen = SecretValues()

    def reading_ahead(self, conversation: Conversation) -> Conversation:
        """Return the conversation, scanning ahead as it is read.

        A credential is often recognised only by its label. Finding it early lets an earlier copy without
        the label be masked too.
        """
        messages = iter(conversation.messages)

        def batch() -> list[Message]:
            taken, characters = [], 0
            while characters < _READ_AHEAD and (message := next(messages, None)):
                taken.append(message)
                characters += len(message.text) + 200  # an empty message takes memory too
                self._secrets_seen.add(find_secrets(message.text.encode(errors="replace")))
            return taken

        self._secrets_seen.add(find_secrets(conversation.title.encode(errors="replace")))
        first = batch()
        title = self.clean(conversation.title)
        return replace(conversation, title=title, messages=chain(first, chain.from_iterable(iter(batch, []))))

    def head(self, conversation: Conversation) -> str:
        """Return the title and the list of facts that begin a page."""
        client = FORMATS.get(conversation.source, conversation.source)
        title = re.sub(r"([\\`*_\[\]<>#&~$])", r"\\\1", self.line(conversation.title, 120))
        facts = [f"Client: {client}", f"Session: {code_span(self.line(conversation.id, 100))}"]
        facts += [f"Date: {conversation.started[:10]}"] if conversation.started else []
        return f"# {title or f'{client} session'}\n\n" + "".join(f"- {fact}\n" for fact in facts)

    def blocks(self, messages: Iterable[Message], skip: Container[str] = ()) -> Iterator[str]:
        """Yield the Markdown for each message whose marker is not in `skip`."""
        seen: Counter[bytes] = Counter()
        for message in messages:
            # The id does not use the text, which masking may change and whose hash could reveal a password.
            # It includes a count, to tell apart messages that agree in everything else.
            digest = hashlib.sha256(
                ascii((message.role, message.id, message.time, len(message.text))).encode()
            )
            seen[first := digest.digest()[:8]] += 1
            digest.update(b"%d" % seen[first])
            if (marker := digest.hexdigest()[:12].translate(_LETTERS)) not in skip:
                yield f"\n{self._block(message)}\n<!-- m:{marker} -->\n"

    def _block(self, message: Message) -> str:
        if message.role == "tool":
            return f"Tool: {code_span(self.line(message.text, _LONGEST_CALL))}"
        text = self.clean(message.text).strip("\n")
        quoted = _block_quote(text)
        if _MAYBE_ACTIVE.search(text) and _has_active_markup(quoted):
            fence = "`" * max(3, longest_backticks(text) + 1)
            quoted = _block_quote(f"{fence}verbatim\n{text}\n{fence}")
        when = f", {message.time[:10]} {message.time[11:16]} UTC" if message.time else ""
        return f"## {message.role.title()}{when}\n\n{self.clean(quoted)}\n"

    def line(self, text: str, max_length: int) -> str:
        """Return text as one short line. It is masked before the cut, which could split a key, and after."""
        text = " ".join(self.clean(text).split())
        return self.clean(text if len(text) <= max_length else text[: max_length - 1] + "…")

    def clean(self, text: str) -> str:
        """Remove colour codes and control characters, and mask secrets."""
        text = _COLOUR.sub("", text).replace("\r\n", "\n").replace("\r", "\n")
        data = _CONTROL.sub("\ufffd", text).encode()
        hits = with_copies(data, find_secrets(data), known_secrets().values, self._secrets_seen)
        hits += find_personal(data) if self.personal else []
        self.masked.update(hit.kind for hit in hits)
        return replace_hits(data, hits, lambda hit: f"[REDACTED:{hit.kind}]".encode()).decode(
            errors="replace"
        )


def markers_in(lines: Iterable[bytes]) -> set[str]:
    """Return the markers of the messages that a page already has."""
    return {match[1].decode() for line in lines if (match := _MARKER.fullmatch(line))}


def messages_in(page: str) -> list[Message]:
    """Read the user's and the assistant's messages back from a page."""
    messages = []
    for role, day, time, quoted in _BLOCK.findall(page):
        text = re.sub(r"(?m)^> ?", "", quoted).removesuffix("\n")
        if fenced := _FENCED.fullmatch(text):
            text = fenced[2]
        messages.append(Message(role.lower(), text, f"{day}T{time}:00Z" if day else ""))
    return messages


def _block_quote(text: str) -> str:
    return "\n".join(f"> {line}" if line else ">" for line in text.split("\n"))


def _has_active_markup(text: str) -> bool:
    """Return whether a viewer would run HTML, fetch an image, or hide a line as a link definition."""
    if re.search(r"(?m)^[ >]*\[[^\]\n]+\]:", text):
        return True
    for event in (*pyromark.events(text), *pyromark.events(text, options=pyromark.Options.ENABLE_TABLES)):
        match event:
            case {"Html": _} | {"InlineHtml": _} | {"Start": {"Image": _}}:
                return True
    return False
