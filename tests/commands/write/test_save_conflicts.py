"""Markers that git wrote never become protected text, and a quoted conflict passes."""

import re

import pytest

from repo import WHY

QUOTED = "<<<<<<< HEAD\nx = 1\n=======\nx = 2\n>>>>>>> side\n"


def conflict(book, path, command):
    """Both sides add a line to the file, and `command` brings them together."""
    book.git("switch", "-qc", "side")
    book.append({path: "Ten are cankered.\n"})
    if command == "stash":
        book.git("stash")
    else:
        book.commit("Count on the east side" + WHY)
    book.git("switch", "-q", "main")
    book.append({path: "Eleven are cankered.\n"})
    book.commit("Count on the west side" + WHY)
    assert book.run("git", command, "pop" if command == "stash" else "side", check=False).returncode
    book.git("add", "-A")


def errors(book, *flags):
    return {found["rule"] for found in book.findings(*flags) if found["severity"] == "error"}


@pytest.mark.parametrize(
    ("command", "path", "style", "size"),
    [
        ("merge", "raw/count.md", "merge", 7),
        ("rebase", "raw/count.md", "diff3", 7),
        ("stash", "raw/count.md", "zdiff3", 12),
        ("cherry-pick", "entries/tally.md", "merge", 7),
        ("merge", "entries/count.md", "diff3", 32),
        ("stash", "session-log.md", "merge", 9),
    ],
)
@pytest.mark.slow
def test_markers_block_until_they_are_deleted(orchard, command, path, style, size):
    orchard.write(
        {".gitattributes": f"* conflict-marker-size={size}\n", "entries/tally.md": "# Tally\n\n```\nOne.\n"}
    )
    orchard.commit("Begin the tally" + WHY)
    orchard.git("config", "merge.conflictStyle", style)
    conflict(orchard, path, command)
    assert errors(orchard, "--staged") & {"file-conflict", "history-conflict"}
    marked = orchard.read(path)
    orchard.cli("check", "--fix", status=1)
    assert orchard.cli("save", "-m", "Join the counts", "--why", WHY, status=None).status
    assert orchard.read(path) == marked
    orchard.write({path: re.sub(r"(?m)^[<|=>]{7}.*\n", "", marked)})
    orchard.git("add", "-A")
    assert errors(orchard, "--staged") == set()


def test_one_marker_left_in_a_merge_blocks(orchard):
    conflict(orchard, "raw/count.md", "merge")
    orchard.write({"raw/count.md": re.sub(r"(?m)^[<=]{7}.*\n", "", orchard.read("raw/count.md"))})
    assert "history-conflict" in errors(orchard)


def test_markers_that_a_rebase_committed_are_found_against_a_base(orchard):
    conflict(orchard, "raw/count.md", "rebase")
    orchard.git("-c", "core.editor=true", "rebase", "--continue")
    assert "history-conflict" in errors(orchard, "--base", "start")


def test_quoted_conflicts_pass(orchard):
    orchard.write(
        {"raw/pasted.txt": QUOTED, "entries/how.md": f"# How\n\n```\n{QUOTED}```\n\n>>>>>>>>>> Next\n"}
    )
    orchard.append({"raw/count.md": QUOTED})
    assert orchard.save()["saved"]
    orchard.append({"raw/count.md": QUOTED, "raw/pasted.txt": "x = 1\n" + QUOTED})
    assert orchard.save("Paste it again")["saved"] and errors(orchard, "--base", "start") == set()
