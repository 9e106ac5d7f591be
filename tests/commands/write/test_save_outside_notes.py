"""Notes outside the book's folders are named, and scanned for secrets."""

import re

import pytest

from fake_secrets import fake
from repo import WHY


@pytest.mark.parametrize("settings", ["format: 1\n", "kinds:\n  notes: {glob: jots/**}\n"])
def test_the_advice_takes_a_folder_in(configured, settings):
    book = configured(settings)
    notes = ["My ideas, [old]/cider.txt", "My ideas, [old]/may/perry.md"]
    book.write(dict.fromkeys(notes, "Press the windfalls.\n"))
    held_back = book.save()["held_back"]
    assert [file["path"] for file in held_back] == notes and notes[0] in book.cli("status").stdout
    (kind,) = re.findall(r"`(notes[^`]*)`", held_back[0]["advice"])
    book.append(
        {"threadbook.yml": ("" if "under `kinds:`" in held_back[0]["advice"] else "kinds:\n") + f"  {kind}\n"}
    )
    assert book.save("Keep the ideas")["held_back"] == [] and book.git("status", "--porcelain") == ""


def test_a_note_at_the_top_is_named_and_a_projects_files_are_not(orchard):
    project = ["README.md", "requirements.txt", "docs/api.md", "src/notes.md", ".github/ISSUE.md"]
    project += ["tally/a.py", "tally/b.py", "tally/design.md", "assets/logo.png"]
    orchard.write(dict.fromkeys([*project, "Untitled.md", "lab/fit.py", "lab/day 1.md"], "1\n"))
    assert [file["path"] for file in orchard.save()["held_back"]] == ["Untitled.md", "lab/day 1.md"]


def test_one_note_can_be_included(orchard):
    for text in ("Cider.\n", "Perry.\n"):
        orchard.write({"ideas/drink.md": text})
        assert orchard.save("Keep an idea", "--include", "ideas/drink.md")["held_back"] == []
        assert orchard.git("status", "--porcelain") == ""


def test_a_book_with_a_folder_of_its_own_looks_no_further(configured):
    book = configured("book_dir: memory\n")
    book.write({"journal/may.md": f"token {fake('github')}\n"})
    assert (
        book.cli_json("status")["held_back"] == []
        and "secret-found journal/may.md" not in book.lasting_problems()
    )


@pytest.mark.slow
def test_the_hook_refuses_a_secret_in_a_note(orchard):
    orchard.cli("init")
    orchard.write({"journal/may.txt": f"token {fake('github')}\n", "journal/june.md": "See [it](gone.md).\n"})
    assert orchard.save()["saved"]
    orchard.git("add", "-A")
    refused = orchard.run("git", "commit", "-m", "Keep the journal" + WHY, check=False)
    assert refused.returncode and "secret-found" in refused.stderr
    (finding,) = orchard.findings()
    orchard.cli("redact", finding["id"])
    orchard.commit("Keep the journal" + WHY)
    assert orchard.cli_json("status")["held_back"] == []


def test_a_secret_in_a_committed_note_is_found_against_a_base(orchard):
    orchard.write({"journal/may.txt": f"token {fake('github')}\n"})
    orchard.commit("Keep the journal" + WHY)
    assert orchard.lasting_problems("--base", "start") == ["secret-in-history journal/may.txt"]
