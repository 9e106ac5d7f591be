"""The book as hooks see it: they must go on guarding while its config is broken."""

from threadbook.book.config import CONFIG_NAME
from threadbook.book.config_files import ConfigError
from threadbook.book.contents import Book
from threadbook.git.snapshots import WorkingTree
from threadbook.git.workspace import Place


def standing_book(place: Place) -> Book:
    """The working tree, under its own config or else under the committed one."""
    try:
        return place.working_book()
    except ConfigError:
        if not (place.objects and place.objects.repository.head):
            raise
        tree = WorkingTree(place.objects, always=[place.root + CONFIG_NAME])
        return Book(tree, place.book_at("HEAD").config)
