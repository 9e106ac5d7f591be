import pytest

from threadbook.book.config import load_config
from threadbook.book.contents import Book
from threadbook.book.snapshot import Folder, Overlay


@pytest.fixture(scope="session")
def book_of(tmp_path_factory):
    """`book_of(files)` is a book in memory that has only these files."""
    empty = Folder(tmp_path_factory.mktemp("empty"))

    def make(files):
        encoded = {path: data if isinstance(data, bytes) else data.encode() for path, data in files.items()}
        snapshot = Overlay(empty, encoded)
        return Book(snapshot, load_config(snapshot, ""))

    return make
