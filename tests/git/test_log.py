"""What history knows of single files: when they came, and what they held."""

import shutil
from unittest import mock

import pytest

from fake_secrets import fake
from repo import BOOK, WHY
from threadbook.book.config import load_config
from threadbook.book.snapshot import Folder
from threadbook.git import log as git_log
from threadbook.git.workspace import Workspace


def first_commits_of(book, tip, folder="raw/"):
    """The answer for one folder, and the commits whose changes were read for it."""
    with (
        Workspace(book.path) as workspace,
        mock.patch.object(git_log, "read_changes", wraps=git_log.read_changes) as log,
    ):
        found = git_log.first_commits(workspace.repository, tip, load_config(Folder(book.path), ""))
    read = [commit for call in log.call_args_list for commit, _ in call.args[1]]
    return {path: first for path, first in found.items() if path.startswith(folder)}, read


def add(book, name):
    book.write({f"raw/{name}": name})
    return book.commit("Note the weather" + WHY)


def test_a_file_keeps_its_first_commit_and_known_commits_are_not_read_again(book):
    first = book.head
    assert first_commits_of(book, None) == ({}, [])
    assert first_commits_of(book, first) == ({"raw/count.md": (0, first)}, [first])
    book.git("mv", "raw/count.md", "raw/trees.md")
    renaming = book.commit("Rename the count" + WHY)
    book.write({"raw/count.md": "Anew.\n"})
    last = add(book, "hail.md")
    expected = {"raw/count.md": (0, first), "raw/trees.md": (0, first), "raw/hail.md": (2, last)}
    assert first_commits_of(book, last) == (expected, [renaming, last])
    with mock.patch.object(git_log.Cache, "store") as store:
        assert first_commits_of(book, last) == (expected, [])
    store.assert_not_called()


def test_a_book_at_the_top_has_all_files(book):
    assert first_commits_of(book, book.head, "")[0].keys() == BOOK.keys()


def test_a_look_at_an_older_commit_sees_no_later_file_and_is_not_remembered(book):
    first, last = book.head, add(book, "hail.md")
    first_commits_of(book, last)
    assert first_commits_of(book, first)[0] == {"raw/count.md": (0, first)}
    assert first_commits_of(book, last)[1] == []


def test_a_remembered_commit_may_be_gone(book):
    first, lost = book.head, add(book, "hail.md")
    first_commits_of(book, lost)
    book.git("reset", "--hard", first)
    book.git("reflog", "expire", "--expire=now", "--all")
    book.git("prune")
    assert first_commits_of(book, first)[0] == {"raw/count.md": (0, first)}


def test_a_name_that_holds_a_credential_is_not_cached(book):
    assert f"raw/{fake('github')}" in first_commits_of(book, add(book, fake("github")))[0]
    cached = b"".join(file.read_bytes() for file in book.path.glob(".git/threadbook/cache/*"))
    assert fake("github").encode() not in cached


def test_after_a_merge_only_the_new_commits_are_read(book):
    first = book.head
    book.git("switch", "-qc", "side")
    side = add(book, "sleet.md")
    book.git("switch", "-q", "-")
    own = add(book, "hail.md")
    first_commits_of(book, own)
    book.git("merge", "-q", "--no-edit", "side")
    found, read = first_commits_of(book, book.head)
    assert read == [side, book.head]
    assert {path: row.commit for path, row in found.items()} == {
        "raw/count.md": first,
        "raw/hail.md": own,
        "raw/sleet.md": side,
    }
    shutil.rmtree(book.path / ".git/threadbook")
    assert first_commits_of(book, book.head)[0] == found


@pytest.mark.parametrize("clock", ["00:15:00+05:30", "23:45:00+05:30", "00:15:00-03:30", "23:45:00-03:30"])
def test_the_day_of_a_commit_is_its_authors(book, clock):
    book.env["GIT_AUTHOR_DATE"] = f"2026-03-02T{clock}"
    tree = book.git("rev-parse", "HEAD^{tree}")
    commit = book.git("commit-tree", "-m", "Walk the rows", tree)
    with Workspace(book.path) as workspace:
        assert git_log.author_date(workspace.objects, commit) == "2026-03-02"
        assert git_log.author_date(workspace.objects, tree) == ""


def test_the_versions_of_a_file_that_was_emptied_and_deleted(book):
    book.write({"rules.md": ""})
    book.commit("Empty the rules" + WHY)
    book.git("rm", "rules.md")
    book.commit("Delete the rules" + WHY)
    assert list(git_log.versions_of(book.repository, "rules.md")) == [b"", BOOK["rules.md"].encode()]
    assert git_log.ever_committed(book.repository, ["rules.md", "never.md"]) == {"rules.md"}
