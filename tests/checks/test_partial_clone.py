"""A check in a clone that was made with `--filter`."""

import pytest

from repo import BOOK


@pytest.mark.parametrize("kept", ["blob:none", "tree:0"])
def test_the_files_are_checked_and_nothing_is_fetched(book, tmp_path, kept):
    book.commit_files({"entries/count.md": BOOK["entries/count.md"] + "See [the map](map.md).\n"})
    clone = book.partial_clone(tmp_path / "clone", f"--filter={kept}")
    objects = clone.git("count-objects", "-v")
    assert clone.problems() == ["history-incomplete None", "link-broken entries/count.md"]
    assert clone.git("count-objects", "-v") == objects


@pytest.mark.parametrize("kept", ["blob:none", "tree:0"])
def test_a_staged_edit_of_protected_text_is_named(book, tmp_path, kept):
    book.commit_files({"raw/count.md": BOOK["raw/count.md"] + "Ten rows.\n"})
    clone = book.partial_clone(tmp_path / "clone", f"--filter={kept}")
    clone.stage({"raw/count.md": BOOK["raw/count.md"] + "Six rows.\n"})
    assert clone.errors("--staged") == ["history-rewritten raw/count.md"]
