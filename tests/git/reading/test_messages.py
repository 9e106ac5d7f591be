"""Commit messages and authors, as git stores them."""

import os

import pytest

from threadbook.git.commit import Author, CommitMessage, next_author, parse_commit, read_message_file
from threadbook.git.repository import Repository


@pytest.mark.parametrize(
    ("paragraph", "is_prose"),
    [
        ("Session: 12\nThe frost came early.", True),
        ("Note: the frost came early", True),
        ("Note: the frost came mid-March", True),
        ("Note: frost-free", False),
        ("Agent: the night clerk", False),
        ("Redacts: raw/a.md, raw/b.md, raw/c.md", False),
        ("Signed-off-by: Ada van Quill <ada@example.org>", False),
    ],
)
def test_the_body_leaves_out_a_closing_block_of_trailers(paragraph, is_prose):
    assert CommitMessage(f"Note the frost\n\n{paragraph}").body == (paragraph if is_prose else "")


def test_a_commit_is_read_in_the_encoding_that_it_declares():
    data = "tree 1\nparent 2\nauthor Zoë <z@example.org> 1 +0000\nencoding ISO-8859-1\n\nCafé\n"
    assert parse_commit(data.encode("latin-1")) == (CommitMessage("Café"), Author("Zoë", "z@example.org"), 1)


def test_an_imported_commit_may_have_no_author():
    assert parse_commit(b"tree 1\n\nFrost\n") == (CommitMessage("Frost"), Author("", ""), 0)


def test_the_next_author_is_whom_git_would_name(repo, monkeypatch):
    assert next_author(Repository.find(repo.path)) == Author("Sample", "sample@example.org")
    repo.git("config", "user.useConfigOnly", "true")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    assert next_author(Repository.find(repo.path)) == Author("", "")


@pytest.mark.parametrize(
    ("settings", "editor", "kept"),
    [
        ("", "vi", "Frost\n// b"),
        ("", ":", "Frost\n# a\n// b"),
        ("[commit]\ncleanup = strip", ":", "Frost\n// b"),
        ("[core]\ncommentString = //", "vi", "Frost\n# a"),
    ],
)
def test_comments_go_where_git_would_take_them_out(repo, monkeypatch, settings, editor, kept):
    repo.append({".git/config": settings + "\n", "message": "Frost\n# a\n// b\n"})
    monkeypatch.setenv("GIT_EDITOR", editor)
    assert read_message_file(Repository.find(repo.path), repo.path / "message").text == kept
