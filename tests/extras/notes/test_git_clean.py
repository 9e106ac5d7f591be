"""The files in scratch/ survive `git clean` and `git stash --all`."""

import os

import pytest

from repo import WHY


@pytest.fixture
def noted(book):
    book.write({"threadbook.yml": "format: 1\n", ".gitignore": "scratch/\n"})
    book.commit("Keep notes out of git" + WHY)
    book.cli("note", "write", "Pumps", "The north one leaks.")
    book.cli("note", "Ask about the ladder")
    return book


def titles(book):
    return book.cli("note", "list").stdout


@pytest.mark.parametrize("command", ["clean -xfd", "clean -Xfd", "stash --all"])
def test_pages_that_no_command_has_seen_stay_on_disk(noted, command):
    noted.write({"scratch/wiki/by hand.md": "Typed in an editor.\n", "scratch/loose.txt": "Mine.\n"})
    noted.append({"state.md": "\nWindy.\n"})
    noted.git(*command.split())
    assert noted.read("scratch/wiki/by hand.md") == "Typed in an editor.\n"
    assert noted.read("scratch/loose.txt") == "Mine.\n"
    noted.commit("Note the wind" + WHY)
    assert "scratch" not in noted.git("log", "--all", "--name-only", "--format=")


def test_after_a_double_force_they_come_back_with_their_edits(noted):
    noted.write({"talk.txt": "Decision: graft the north rows in March\n", "scratch/chat/a/b.jsonl": "{}\n"})
    noted.cli("inbox", "harvest", "talk.txt")
    noted.append({"scratch/wiki/pumps.md": "\nAnd the south one.\n"})
    for _ in range(2):
        noted.git("clean", "-xffd")
        assert not (noted.path / "scratch").exists()
        _, out, err = noted.cli("note", "show", "Pumps", status=None)
        assert "And the south one." in out
        assert "notes are back" in err
    assert "ladder" in noted.cli("note").stdout
    assert "north rows" in noted.cli("inbox").stdout
    assert noted.read("scratch/chat/a/b.jsonl") == "{}\n"


def test_they_come_back_from_copies_where_the_disk_has_no_hard_links(noted, monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(os, "link", refuse)
    noted.cli("note", "write", "Pumps", "The east one too.")
    noted.git("clean", "-xffd")
    assert "east one" in noted.cli("note", "show", "Pumps").stdout


def test_a_page_that_was_deleted_stays_deleted(noted):
    (noted.path / "scratch/wiki/pumps.md").unlink()
    assert "Pumps" not in titles(noted)
    noted.git("clean", "-xffd")
    assert "Pumps" not in titles(noted)
    assert not list(noted.path.glob(".git/**/pumps.md"))


def test_a_note_written_since_the_cleaning_is_not_overwritten(noted):
    noted.git("clean", "-xffd")
    noted.write({"scratch/notepad.md": "Newer.\n"})
    assert "Newer." in noted.cli("note").stdout
    assert "ladder" in noted.read("scratch/notepad-restored-1.md")


def test_the_notes_of_an_older_book_are_kept_from_its_first_write(book):
    book.write(
        {"threadbook.yml": "format: 1\n", ".gitignore": "scratch/\n", "scratch/wiki/old.md": "# Old\n"}
    )
    book.commit("Keep notes out of git" + WHY)
    book.cli("save", "-m", "Walk the north rows", "--why", "Frost is due", status=None)
    book.git("clean", "-xffd")
    assert "Old" in titles(book)


def test_commands_work_from_inside_scratch_and_from_another_worktree(noted, monkeypatch):
    monkeypatch.chdir(noted.path / "scratch/wiki")
    assert "Pumps" in titles(noted)
    noted.git("worktree", "add", "-q", "../other")
    monkeypatch.chdir(noted.path.parent / "other")
    noted.git("clean", "-xffd")
    assert "Pumps" in titles(noted)


def test_a_branch_that_does_not_ignore_scratch_commits_none_of_it(noted):
    noted.git("switch", "-qc", "older", "start")
    noted.commit("Go on from the start" + WHY)
    assert "scratch" not in noted.git("ls-files")


def test_a_scratch_folder_of_the_projects_own_stays_in_sight_of_git(book):
    book.write({"threadbook.yml": "format: 1\n", "scratch/trial.py": "1\n"})
    book.cli("note", "write", "Pumps", "The north one leaks.")
    assert book.git("status", "--porcelain", "-uall", "scratch") == "?? scratch/trial.py"


def test_redacted_words_stay_in_no_copy(noted):
    noted.cli("redact", "--text", "ladder", status=None)
    assert ["ladder" in file.read_text() for file in noted.path.rglob("notepad.md")] == [False, False]
