"""The git that sample books and conformance cases are built with."""

import pytest

from threadbook.git.repository import GitError
from threadbook.git.sandbox import Sandbox


def test_a_commit_does_not_depend_on_the_user_or_the_clock(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_AUTHOR_NAME", "The user")
    monkeypatch.setenv("GIT_SSL_CAINFO", "kept")
    sandbox = Sandbox(tmp_path)
    assert sandbox.env["GIT_SSL_CAINFO"] == "kept"
    sandbox.git(tmp_path, "init")
    sandbox.git(tmp_path, "commit", "--allow-empty", "--file=-", feed="Café")
    shown = sandbox.git(tmp_path, "log", "--format=%an, %cn, %as, %cs, %s")
    assert shown == "Sample Writer, Sample Writer, 2026-01-05, 2026-01-05, Café"


def test_a_repository_around_the_sandbox_is_out_of_reach(book):
    (book.path / "room/sample").mkdir(parents=True)
    with pytest.raises(GitError, match=r"`git status` ended with status 128: .+"):
        Sandbox(book.path / "room").git(book.path / "room/sample", "status")


def test_only_the_expected_status_passes(repo, tmp_path):
    sandbox = Sandbox(tmp_path)
    assert sandbox.git(repo.path, "config", "not.set", status=1) == ""
    with pytest.raises(GitError, match="status 0: Sample Writer"):
        sandbox.git(repo.path, "config", "user.name", status=1)


def test_a_missing_git_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(GitError, match="git is not installed"):
        Sandbox(tmp_path).git(tmp_path, "init")
