"""Books that were made by `threadbook init`, and so have its hooks."""

import pytest

from repo import BOOK, WHY, Repo


def _init_and_work(path, *folder):
    repo = Repo(path)
    repo.git("init", "-q", "--template=")
    repo.cli("init", *folder, "--domain", "general", "--defaults")
    records = ("entries/count.md", "people/mira.md", "threads/frost.md", "state.md")
    repo.write({"/".join((*folder, name)): BOOK[name] for name in records})
    repo.append({"/".join((*folder, "session-log.md")): "\n## 2026-03-01 Session 1: counting\n\nCounted.\n"})
    for pathspec in ("*/count.md", "."):  # an entry needs a commit of its own
        repo.git("add", pathspec)
        repo.git("commit", "-q", "--no-verify", "-m", "Count the trees" + WHY)
    return repo


@pytest.fixture(scope="session")
def initialized_book(tmp_path_factory):
    return _init_and_work(tmp_path_factory.mktemp("initialized"))


@pytest.fixture
def book(initialized_book, tmp_path):
    return initialized_book.copy(tmp_path / "a book")


@pytest.fixture
def monorepo(tmp_path):
    """A repository whose book is in `the notes/`."""
    return _init_and_work(tmp_path, "the notes")
