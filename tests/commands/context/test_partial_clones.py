"""The commands that read a book work in a clone that was made with `--filter`, and fetch nothing."""

import pytest

DECISION = "# Net the rows\n\nStatus: accepted\n\n## Context\n\nBirds.\n\n## Decision\n\nUse `src/net.py`.\n"


@pytest.mark.parametrize("left_out", ["blob:none", "tree:0"])
def test_reading_commands(book_with, tmp_path, left_out):
    book = book_with({"entries/decisions/net.md": DECISION, "src/net.py": "size = 2\n"}, "engineering")
    for number in (8, 9):
        book.append({"state.md": f"\nRow {number} is done.\n", "session-log.md": f"\nRow {number}.\n"})
        book.commit_files({"src/net.py": f"size = {number}\n"})
    clone = book.partial_clone(tmp_path / "clone", f"--filter={left_out}")
    objects = clone.git("count-objects", "-v")
    assert "Net the rows" in clone.cli_json("context")["text"]
    assert len(clone.cli_json("show", "--kind", "decision")["entries"]) == 1
    assert clone.cli_json("status")["stale_references"] == []
    assert clone.cli_json("why", "src/net.py")["total"] == 1
    clone.cli("site", "-o", tmp_path / "page.html")
    assert "Net the rows" in (tmp_path / "page.html").read_text("utf-8")
    assert clone.git("count-objects", "-v") == objects
