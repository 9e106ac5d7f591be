import pytest

from hands import Hands


@pytest.fixture(scope="session")
def started(tmp_path_factory):
    book = Hands(tmp_path_factory.mktemp("mend"))
    book.git("init", "-q", "--template=")
    book.start_book()
    return book


@pytest.fixture
def book(started, tmp_path, monkeypatch):
    monkeypatch.setenv("THREADBOOK_DEBUG", "1")
    return started.copy(tmp_path / "a book")
