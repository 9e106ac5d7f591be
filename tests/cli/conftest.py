import pytest

from hands import Hands
from kit import BOOK, WHY


def _made(path, *folder):
    """By `threadbook init`, with its hook, and with some work in it."""
    project = Hands(path)
    project.git("init", "-q", "--template=")
    project.do("init", *folder, "--domain", "general", "--defaults")
    work = ("entries/count.md", "people/mira.md", "threads/frost.md", "state.md", "session-log.md")
    project.write({"/".join((*folder, name)): BOOK[name] for name in work[:-1]})
    project.append({"/".join((*folder, work[-1])): "\n## 2026-03-01 Session 1: counting\n\nCounted.\n"})
    for paths in (["*/count.md"], ["."]):
        project.git("add", *paths)
        project.git("commit", "-q", "--no-verify", "-m", "Count the trees" + WHY)
    return project


@pytest.fixture(scope="session")
def made(tmp_path_factory):
    return _made(tmp_path_factory.mktemp("everyday"))


@pytest.fixture
def book(made, tmp_path):
    return made.copy(tmp_path / "a book")


@pytest.fixture
def monorepo(tmp_path):
    """Its book lies in `the notes/`."""
    return _made(tmp_path, "the notes")
