"""One rule at a time, on a book in memory or in a repository: much cheaper than a whole check."""

from collections import Counter
from unittest import mock

from repo import BOOK
from threadbook.book.config import load_config
from threadbook.book.contents import Book
from threadbook.book.snapshot import Chunked, File, content_id
from threadbook.checks.context import RuleContext
from threadbook.checks.engine import findings_of, open_context
from threadbook.git.commit import CommitMessage
from threadbook.git.timeline import Scope
from threadbook.git.workspace import Workspace

CONFIG = "threadbook.yml"
CHUNK = 8000  # the least that a first chunk may be


class Symlink(str):
    """As a file's content: a symlink to this."""


class MemorySnapshot(Chunked):
    """A snapshot that counts how often each file is read."""

    def __init__(self, files):
        self.files = {path: it for path, it in files.items() if it is not None}
        self.reads = Counter()

    def paths(self):
        return self.files.keys()

    def stat(self, path):
        if path not in self.files:
            return None
        return File(
            "link" if isinstance(self.files[path], Symlink) else "file", content_id(self._bytes(path))
        )

    def size(self, path):
        return len(self._bytes(path))

    def read(self, path):
        self.reads[path] += 1
        return self._bytes(path)

    def chunks(self, path):
        data = self.read(path)
        return [data[start : start + CHUNK] for start in range(0, len(data), CHUNK)]

    def _bytes(self, path):
        content = self.files[path]
        return content if isinstance(content, bytes) else content.encode()


def memory_context(files, only=None):
    """The sample book with these files (None leaves one out), in no repository."""
    snapshot = MemorySnapshot(BOOK | files)
    return RuleContext(Book(snapshot, load_config(snapshot, "")), only=only)


def check_files(rule, files):
    return findings_of(memory_context(files), [rule])


def check_repo(repo, rule, *, message=None, **scope):
    with Workspace(repo.path) as place:
        given = Scope(message=None if message is None else CommitMessage(message), **scope)
        return findings_of(open_context(place, given), [rule])


def messages_of(findings):
    return [it.message for it in findings]


def severities_of(findings):
    return [f"{it.severity} {it.path}" for it in findings]


def spy(owner, name):
    """On a class, each call's first argument is the instance."""
    return mock.patch.object(owner, name, autospec=True, side_effect=getattr(owner, name))
