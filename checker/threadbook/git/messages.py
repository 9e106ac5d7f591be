"""Commit messages, as git stores them."""

import os
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from threadbook.base.errors import ThreadbookError
from threadbook.base.text import canonical
from threadbook.git.repository import Repository

_SCISSORS = re.compile(r"^(\S+) -{24} >8 -{24}$", re.MULTILINE)
_TRAILER = re.compile(r"([A-Za-z][\w-]*): *(.*)")
_IDENTITY = re.compile(r"(.*?) *<(.*)>")


@dataclass(frozen=True)
class Message:
    text: str

    @property
    def subject(self) -> str:
        return self.text.partition("\n")[0]

    @cached_property
    def body(self) -> str:
        """What follows the subject, without the closing block of trailers."""
        paragraphs = self.text.partition("\n")[2].strip().split("\n\n")
        while paragraphs and all(_is_trailer(line) for line in paragraphs[-1].splitlines()):
            paragraphs.pop()
        return "\n\n".join(paragraphs)

    def trailers(self, name: str) -> list[str]:
        """Its values on any line but the first, since a squash leaves trailers in the middle, indented."""
        pattern = rf"\n[ \t*]*{re.escape(name)}[ \t]*:[ \t]*(\S.*)"
        return [value.strip() for value in re.findall(pattern, self.text, re.IGNORECASE)]


@dataclass(frozen=True)
class Author:
    name: str
    email: str


def _is_trailer(line: str) -> bool:
    """`Note: the barge was late` is prose. `Session: 12` and `Signed-off-by: A B C` are not."""
    match = _TRAILER.fullmatch(line)
    if not match:
        return line.startswith("(cherry picked from commit")
    if match[1].lower() in ("why", "reason", "because"):
        return not match[2]
    return "-" in match[1] or match[1].lower() in ("agent", "redacts") or len(match[2].split()) < 3


def parse_commit(data: bytes) -> tuple[Message, Author, int]:
    """The message, the author and the number of parents of a commit object."""
    head, _, body = data.partition(b"\n\n")
    declared = re.search(rb"^encoding (.+)$", head, re.MULTILINE)
    encoding = declared[1].decode("ascii", "replace") if declared else "utf-8"
    author = re.search(rb"^author (.*)$", head, re.MULTILINE)
    name = _decoded(author[1] if author else b"", encoding)
    return Message(_tidy(_decoded(body, encoding))), _author(name), head.count(b"\nparent ")


def next_author(repository: Repository) -> Author:
    return _author(repository.ask("var", "GIT_AUTHOR_IDENT") or "")


def read_message_file(repository: Repository, file: Path) -> Message:
    """What git will store of the file that a `commit-msg` hook is given."""
    try:
        data = canonical(file.read_bytes())
    except OSError as error:
        hint = "Give --message-file the path that git passes to a commit-msg hook."
        raise ThreadbookError(f"cannot read the message in {file}: {error.strerror}", hint) from None
    keys = r"^(core\.comment(char|string)|commit\.cleanup|i18n\.commitencoding)$"
    rows = (repository.ask("config", "--get-regexp", keys) or "").splitlines()
    settings = {key: value for key, _, value in (row.partition(" ") for row in rows)}
    text = _decoded(data, settings.get("i18n.commitencoding", "utf-8"))

    sign = settings.get("core.commentstring") or settings.get("core.commentchar") or "#"
    if scissors := _SCISSORS.search(text):
        text, sign = text[: scissors.start()], scissors[1]
    elif sign == "auto":
        last = text.rstrip().rpartition("\n")[2][:1]
        sign = last if last and last in "#;@!$%^&|:" else "#"
    # Git tells a hook that no editor ran, in which case `#12 Mend the pump` is a subject.
    edited = os.environ.get("GIT_EDITOR") != ":"
    cleanup = settings.get("commit.cleanup", "default")
    if cleanup == "strip" or (cleanup == "default" and edited):
        text = "\n".join(line for line in text.split("\n") if not line.startswith(sign))
    return Message(_tidy(text))


def _decoded(data: bytes, encoding: str) -> str:
    try:
        return data.decode(encoding, "replace").encode(errors="replace").decode()  # no half of a pair
    except (LookupError, ValueError):
        return data.decode("utf-8", "replace")


def _tidy(text: str) -> str:
    return re.sub(r"\n{3,}", "\n\n", "\n".join(line.rstrip() for line in text.split("\n"))).strip()


def _author(identity: str) -> Author:
    match = _IDENTITY.match(identity)
    return Author(match[1], match[2]) if match else Author("", "")
