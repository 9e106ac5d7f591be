"""Which new files are conflict copies, unfilled entries or notes outside the book."""

import pytest

from threadbook.book.links import Links
from threadbook.book.pending_files import (
    is_loose_note,
    is_unfilled,
    original_of,
    personal_notes,
    possible_copies,
)

TEXT = "# Frost\n\nThe frost came early. Mira lit the pots, and nobody slept that night.\n"


@pytest.mark.parametrize(
    "name",
    [
        *("frost-noors-laptop.md", "frost_work.md", "frost.ipad.md", "frost copy 2.md", "frost - Copy.md"),
        *("~syncthing~frost.md.tmp", ".syncthing.frost.md.tmp", "frost.md.!sync", ".frost.md.~3f9c"),
    ],
)
def test_a_copy_is_recognised_whatever_its_suffix(book_of, name):
    copy = f"entries/{name}"
    snapshot = book_of({"entries/frost.md": TEXT, "entries/hail.md": "", copy: TEXT + "Dawn.\n"}).snapshot
    assert possible_copies(snapshot.paths()) == [copy]
    assert original_of(snapshot, copy) == "entries/frost.md"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("frost-again.md", TEXT.replace("# Frost", "# Frost again")),
        ("frost-in-may.md", "# Frost\n\nIt came back in May, and took the blossom.\n"),
        ("frost-revised.md", TEXT + "\nSupersedes: [Frost](frost.md)\n"),
        ("frost-2.md", TEXT),
    ],
)
def test_a_file_that_was_written_on_purpose_is_no_copy(book_of, name, text):
    snapshot = book_of({"entries/frost.md": TEXT, f"entries/{name}": text}).snapshot
    assert original_of(snapshot, f"entries/{name}") is None


def test_a_text_with_no_extension_is_a_note(book_of):
    others = {
        "ops/Dockerfile": "FROM x",
        "ops/deploy": "#!/bin/sh",
        "ops/tool": b"\x7fELF\0",
        "LICENSE": "MIT",
    }
    book = book_of({"ideas/wifi": "Ask Noor.\n", "todo": "Prune.\n", **others})
    notes = [path for path in sorted(book.snapshot.paths()) if is_loose_note(book.config, path)]
    assert personal_notes(book, notes) == ["ideas/wifi", "todo"]


@pytest.mark.parametrize(
    ("added", "unfilled"),
    [
        ("<!-- ask\nNoor -->", True),
        ("%% soon %% #wip/spray", True),
        ("- #later", True),
        ("Copper. #wip", False),
    ],
)
def test_a_comment_or_a_tag_does_not_fill_an_entry(book_of, added, unfilled):
    book = book_of({"entries/spray.md": f"# Spray\n\n{added}\n"})
    assert is_unfilled(Links(book), "entries/spray.md") is unfilled
