import pytest

from in_process import desk, first_book  # noqa: F401
from threadbook.book.config import load_config
from threadbook.book.contents import Book
from threadbook.book.snapshot import Folder, Overlay


@pytest.fixture(scope="session")
def book_of(tmp_path_factory):
    """A book that has just these files, in memory."""
    nothing = Folder(tmp_path_factory.mktemp("nothing"))

    def make(files):
        snapshot = Overlay(nothing, {k: v if isinstance(v, bytes) else v.encode() for k, v in files.items()})
        return Book(snapshot, load_config(snapshot, ""))

    return make
