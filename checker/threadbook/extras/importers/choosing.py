"""Which conversations an import takes. An account's whole history reaches git only by the user's choice."""

import shlex
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from threadbook.base.errors import ThreadbookError, Unreadable
from threadbook.base.markdown.names import key_of
from threadbook.checks.finding import count
from threadbook.extras.transcripts.messages import Conversation
from threadbook.extras.transcripts.reader import EXPORTS, conversations
from threadbook.extras.transcripts.render import Renderer


class Candidate(NamedTuple):
    """A conversation as the user is shown it."""

    format: str
    id: str
    date: str
    title: str  # or, where it has none, its first words
    project: str

    @classmethod
    def of(cls, conversation: Conversation) -> "Candidate":
        title = Renderer().line(conversation.title or conversation.opening[:4000], 120)
        return cls(
            conversation.source, conversation.id, conversation.started[:10], title, conversation.project
        )

    @property
    def label(self) -> str:
        return "  ".join(filter(None, (self.date, self.title, self.project and f"({self.project})")))


Picker = Callable[[Sequence[Candidate]], Collection[Candidate]]


@dataclass(frozen=True)
class Choice:
    """What the user asked for. `picker` is there on a terminal."""

    everything: bool = False
    match: Sequence[str] = ()
    picker: Picker | None = None

    def matches(self, conversation: Conversation) -> bool:
        """Whether its title, or a session's project folder, has a word that begins as one of the texts."""
        project = PureWindowsPath(conversation.project).name  # which takes both kinds of slash
        names = [f"_{_plain(name)}" for name in (Candidate.of(conversation).title, project)]
        # `art` is in "The arts", and not in "My heart". Some scripts have no spaces between words.
        texts = [f"_{text}" if text.isascii() else text for text in map(_plain, self.match)]
        return any(text in name for text in texts for name in names)


def candidates_in(files: Iterable[Path], source: str | None) -> list[Candidate]:
    """Newest first. What cannot be read is reported by the import itself."""
    found: list[Candidate] = []
    for file in files:
        with suppress(Unreadable):
            found += map(Candidate.of, conversations(file, source))
    return sorted(dict.fromkeys(found), key=lambda candidate: candidate.date, reverse=True)


def is_whole_account(candidates: Iterable[Candidate]) -> bool:
    """An account's export is, and so are a client's sessions from several projects."""
    projects: dict[str, set[str]] = defaultdict(set)
    for candidate in candidates:
        if candidate.format in EXPORTS:
            return True
        if candidate.project:
            projects[candidate.format].add(candidate.project)
    return any(len(folders) > 1 for folders in projects.values())


def nothing_chosen(path: Path, candidates: Sequence[Candidate]) -> ThreadbookError:
    """It names no title, since an agent or a CI log may be reading."""
    command = f"threadbook import {shlex.quote(str(path))}"
    return ThreadbookError(
        f"{path} holds {count(len(candidates), 'conversation')}, which may be private, and git would keep "
        "them for good. Nothing was imported.",
        f"Run `{command}` on a terminal to pick some, or add `--match TITLE`, or `--all` for every one. "
        "`--dry-run` lists them.",
    )


def _plain(text: str) -> str:
    """Its words joined by `_`, without case, accents or punctuation."""
    letters = unicodedata.normalize("NFKD", text)
    return key_of("".join(letter for letter in letters if not unicodedata.combining(letter))) or text
