"""Storing transcripts in a book, adding only the messages that it does not have yet."""

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path

from threadbook.base.errors import ThreadbookError
from threadbook.base.files import replace_file
from threadbook.base.text import canonical, encode_like
from threadbook.base.wording import count
from threadbook.book.config import Config
from threadbook.commands.write.transaction import PlannedCommit, write_and_commit
from threadbook.extras.transcripts.messages import Conversation
from threadbook.extras.transcripts.reader import FORMATS
from threadbook.extras.transcripts.render import TranscriptRenderer, markers_in
from threadbook.git import setup
from threadbook.git.scratch import find_scratch, scratch_folder
from threadbook.git.workspace import Workspace

PAGE_BYTES = 1 << 20  # a longer conversation continues in another file
COMMIT_BYTES = 8 << 20
COMMIT_FILES = 1000

# LABEL-KEY.md, then LABEL-KEY.2.md and so on. The key identifies the conversation.
_NAME = re.compile(r"(?P<stem>.*-(?P<key>[0-9a-f]{12}))(?:\.(?P<part>\d+))?\.md")


@dataclass(frozen=True)
class StoredTranscript:
    """What storing one conversation did."""

    path: str  # of the conversation's first file
    format: str
    title: str
    added: int  # messages and tool calls
    is_new: bool


class TranscriptStore:
    """A book's transcripts: in raw/transcripts/ if it commits them, or else in scratch/transcripts/.

    Use it only while holding the book's write lock.
    """

    def __init__(self, workspace: Workspace, config: Config, within: str = "", dry_run: bool = False) -> None:
        self.workspace, self.config, self.dry_run = workspace, config, dry_run
        self._prefix = f"{config.folder}raw/transcripts/{within}{'/' if within else ''}"
        self.why_not_in_git = self._why_not_in_git()
        self.folders = (
            workspace.disk(self._prefix),
            find_scratch(workspace, config) / "transcripts" / within,
        )
        self.folder = self.folders[1 if self.why_not_in_git else 0]
        if self.folder.resolve() != self.folder:
            raise ThreadbookError(f"{self.folder} is behind a symlink", "Replace the symlink with a folder.")
        is_scanned = config.severity("privacy-personal", "warning") != "off"
        self.renderer = TranscriptRenderer(personal=is_scanned and not self.why_not_in_git)
        self.commits: list[str] = []
        self._pending: dict[str, bytes] = {}
        self._sources: dict[str, str] = {}  # of the pending conversations, by key
        self._names: dict[str, list[str]] = {}
        for page in pages_in(self.folder):
            self._names.setdefault(key_in(page.name), []).append(page.name)

    def add(self, conversation: Conversation, label: str) -> StoredTranscript:
        """Add a conversation's new messages. `label` starts a new file's name. Call `flush` at the end."""
        key = key_for(conversation.source, conversation.id)
        names = self._names.setdefault(key, [])
        is_new, added = not names, 0
        known = set[str]().union(*(markers_in(canonical(self._read(name)).split(b"\n")) for name in names))
        text = bytearray()
        for block in self.renderer.blocks(conversation.messages, known):
            if not text and names and self._can_append(names[-1]):
                text += canonical(self._read(names[-1]))
            elif not text or len(text) >= PAGE_BYTES:
                self._queue(names, text, conversation)
                names.append(_next_part_name(names[-1]) if names else f"{label}-{key}.md")
                text = bytearray(self.renderer.head(conversation).encode())
            text += block.encode()
            added += 1
        self._queue(names, text, conversation)
        title = TranscriptRenderer(self.renderer.personal).line(conversation.title, 120)
        return StoredTranscript(self._display_path(names[0]), conversation.source, title, added, is_new)

    def flush(self) -> None:
        """Write the pending files, and commit them if the book commits transcripts."""
        pending, sources = self._pending, list(self._sources.values())
        self._pending, self._sources = {}, {}
        if self.dry_run or not pending:
            return
        if self.why_not_in_git:
            scratch_folder(self.workspace, self.config, "transcripts")
            for name, data in pending.items():
                replace_file(self.folder / name, data)
            return
        files = {self._prefix + name: data for name, data in pending.items()}
        clients = ", ".join(dict.fromkeys(FORMATS.get(source, source) for source in sources))
        message = (
            f"Keep {count(len(sources), 'transcript')} from {clients}\n\n"
            f"Entries can cite what was said, and clients delete their own copies.\n\n"
            f"Imported-From: {clients}\n"
        )
        self.commits += write_and_commit(self.workspace, files, [PlannedCommit(list(files), message)])

    def _why_not_in_git(self) -> str:
        """Return why transcripts go to scratch/, or an empty string if they are committed."""
        probe = self._prefix + "transcript.md"
        kind = self.config.kind_of(probe)
        if self.config.settings["transcripts"] != "keep" or not (kind and kind.is_a("raw")):
            return "this book keeps transcripts out of git"
        if self.workspace.repository is None:
            return "there is no git repository"
        return f"git ignores {self._prefix}" if setup.ignored(self.workspace.repository, [probe]) else ""

    def _queue(self, names: list[str], text: bytearray, conversation: Conversation) -> None:
        if not text:
            return
        self._pending[names[-1]] = encode_like(bytes(text), self._read(names[-1]))
        self._sources[key_in(names[-1])] = conversation.source
        if len(self._pending) >= COMMIT_FILES or sum(map(len, self._pending.values())) >= COMMIT_BYTES:
            self.flush()

    def _read(self, name: str) -> bytes:
        path = self.folder / name
        return self._pending.get(name) or (path.read_bytes() if path.is_file() else b"")

    def _can_append(self, name: str) -> bool:
        """Return whether a file has room and no uncommitted edits, which this commit must not include."""
        if not 0 < len(self._read(name)) < PAGE_BYTES:
            return False
        repository = None if self.why_not_in_git else self.workspace.repository
        return repository is None or not setup.uncommitted(repository, [self._prefix + name])

    def _display_path(self, name: str) -> str:
        path = self.folder / name
        return (
            path.relative_to(self.workspace.top).as_posix()
            if path.is_relative_to(self.workspace.top)
            else str(path)
        )


def key_for(source: str, id: str) -> str:
    """Return the part of a file name that identifies a conversation."""
    return hashlib.sha256(ascii((source, id)).encode()).hexdigest()[:12]


def key_in(name: str) -> str:
    """Return the conversation's key from the name of one of its files."""
    return _parse_name(name)[1]


def is_page(path: Path) -> bool:
    """Return whether this is a stored transcript. A symlink never is, since it could lead to any file."""
    return bool(_NAME.fullmatch(path.name)) and path.is_file() and not path.is_symlink()


def pages_in(folder: Path) -> list[Path]:
    """Return the stored transcripts in a folder, with the parts of each in order."""
    if not folder.is_dir() or folder.resolve() != folder:
        return []
    return sorted(filter(is_page, folder.iterdir()), key=lambda page: _parse_name(page.name))


def _parse_name(name: str) -> tuple[str, str, int]:
    match = _NAME.fullmatch(name)
    assert match
    return match["stem"], match["key"], int(match["part"] or 1)


def _next_part_name(name: str) -> str:
    stem, _, part = _parse_name(name)
    return f"{stem}.{part + 1}.md"
