"""The empty repository in scratch/ protects the notes, and is in nobody's way."""

import pytest

from repo import WHY, Repo


@pytest.fixture
def noted(tmp_path):
    """A book whose only note was written with an editor."""
    book = Repo(tmp_path)
    book.git("init", "-q", "--template=")
    book.start_book()
    book.write({".gitignore": "scratch/\n", ".threadbook/run": 'echo "$PWD $*"\n'})
    book.commit("Keep notes out of git" + WHY)
    book.write({"scratch/wiki/pumps.md": "The north one leaks.\n"})
    return book


def test_git_commits_nothing_from_inside_scratch(noted):
    noted.cli("note", "list")
    for command in (["add", "-A"], ["commit", "--allow-empty", "-m", "Save my work"], ["clean", "-xfd"]):
        assert "work tree" in noted.git_error(*command, cwd="scratch/wiki")
    assert "Pumps" in noted.cli("note", "list", cwd="scratch/wiki").output.title()


def test_a_clients_entry_reaches_the_launcher_from_inside_scratch(noted):
    noted.cli("note", "list")
    entry = "until [ -e .threadbook ] || [ -e .git ]; do cd -P ..; done; sh .threadbook/run hook codex"
    assert noted.run("sh", "-c", entry, cwd="scratch/wiki").stdout == f"{noted.path} hook codex\n"


@pytest.mark.parametrize("command", ["status", "check"])
def test_a_command_that_only_reads_protects_the_notes(noted, command):
    noted.cli(command)
    noted.git("clean", "-xfd")
    assert noted.read("scratch/wiki/pumps.md") == "The north one leaks.\n"
    assert noted.git("status", "--porcelain") == ""


def test_a_scratch_folder_that_git_sees_is_left_alone(noted):
    noted.write({".gitignore": ""})
    noted.cli("status")
    assert [path.name for path in (noted.path / "scratch").iterdir()] == ["wiki"]
