"""A workspace for a new book, and what git thinks of the files that are there."""

import os

import pytest

from repo import WHY, Repo
from threadbook.base.errors import ThreadbookError
from threadbook.git import setup
from threadbook.git.repository import GitError
from threadbook.git.template_repo import remove_tree

posix = pytest.mark.skipif(os.name == "nt", reason="it needs symlinks")


def give_up(folder, work=lambda: None):
    with pytest.raises(KeyboardInterrupt), setup.open_new_workspace(folder):
        work()
        raise KeyboardInterrupt


def test_a_new_workspace_gets_its_folder_and_a_repository(tmp_path):
    with setup.open_new_workspace(tmp_path / "a/b") as site:
        assert site.is_new_repository
        assert site.folder == site.top == tmp_path / "a/b"
        setup.name_first_branch(site.repository, "trunk")
    assert Repo(tmp_path / "a/b").git("branch", "--show-current") == "trunk"


@pytest.mark.parametrize(("folder", "is_new"), [(".", False), ("notes", False), ("private", True)])
def test_a_new_workspace_joins_the_repository_around_it_unless_that_ignores_it(book, folder, is_new):
    book.write({".gitignore": "private/\n"})
    with setup.open_new_workspace(book.path / folder) as site:
        assert site.is_new_repository == is_new
        assert site.folder == book.path / folder
        assert site.top == (site.folder if is_new else book.path)


def test_a_new_workspace_needs_git_and_a_folder(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    with pytest.raises(ThreadbookError, match="is a file"), setup.open_new_workspace(tmp_path / "file"):
        pass
    monkeypatch.setenv("PATH", str(tmp_path))
    with (
        pytest.raises(ThreadbookError, match="git is not installed"),
        setup.open_new_workspace(tmp_path / "new"),
    ):
        pass
    assert [path.name for path in tmp_path.iterdir()] == ["file"]


def test_a_failure_takes_back_the_folders_and_the_repository_that_were_made(tmp_path):
    give_up(tmp_path / "a/b", lambda: (tmp_path / "a/b/c/d").mkdir(parents=True))
    give_up(tmp_path / "c", lambda: remove_tree(tmp_path / "c/.git"))
    assert not list(tmp_path.iterdir())


def test_a_failure_leaves_files_commits_and_all_that_was_there(tmp_path, repo):
    written, committed = Repo(tmp_path / "written"), Repo(tmp_path / "committed")
    give_up(written.path, lambda: written.write({"raw/a": ""}))
    assert [path.name for path in written.path.rglob("*")] == ["raw", "a"]
    give_up(committed.path, lambda: committed.commit("Start"))
    assert committed.git("log", "--format=%s") == "Start"
    (tmp_path / "old/empty").mkdir(parents=True)
    give_up(tmp_path / "old")
    assert [path.name for path in (tmp_path / "old").iterdir()] == ["empty"]
    give_up(repo.path)
    assert (repo.path / ".git/HEAD").exists()


def test_a_damaged_repository_is_not_taken_for_a_new_one(repo):
    (repo.path / ".git/HEAD").unlink()
    repo.write({".git/precious": ""})
    give_up(repo.path)
    assert (repo.path / ".git/precious").exists()


def test_nothing_is_left_where_git_cannot_make_a_repository(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_DEFAULT_HASH", "none")
    with pytest.raises(GitError, match="`git init` failed"), setup.open_new_workspace(tmp_path / "new"):
        pass
    assert not list(tmp_path.iterdir())


def test_the_ignored_paths_are_all_named(repo):
    repo.write({".gitignore": "a*\n"})
    assert setup.ignored(repo.repository, ["a1", "b", "a2"]) == {"a1", "a2"}


def test_planned_ignore_rules_are_checked_with_those_that_stay(repo):
    repo.write({".gitignore": "*.old\n", "book/raw/.gitignore": "*.deep\n", ".git/info/exclude": "*.own\n"})
    paths = [f"book/raw/may/x.{suffix}" for suffix in ("old", "new", "deep", "own", "md")]
    ignored = setup.ignored_under(repo.repository, iter(paths), {".gitignore": b"*.new\n"})
    assert ignored == {"book/raw/may/x.new", "book/raw/may/x.deep", "book/raw/may/x.own"}
    assert repo.read(".gitignore") == "*.old\n"


@posix
def test_a_linked_ignore_file_counts_no_more_than_for_git(repo):
    repo.write({"rules": "*\n"})
    (repo.path / ".gitignore").symlink_to("rules")
    assert setup.ignored_under(repo.repository, ["a"], {}) == set()


def test_the_state_of_each_path_that_was_asked_for(book):
    book.write({".gitignore": "*.log\n", "state.md": "", "rules.md": "", "new/a": "", "a.log": ""})
    states = setup.uncommitted(book.repository, ["state.md", "identity.md", "new/a", "a.log"])
    assert states == {"state.md": " M", "new/a": "??", "a.log": "!!"}
    assert setup.uncommitted(book.repository, []) == {}


def test_the_likely_trunk(book):
    git = book.repository
    book.git("branch", "-m", "start")  # which is also a tag
    assert setup.likely_trunk(git) == "start"
    book.git("switch", "--detach")
    assert setup.likely_trunk(git) == "main"
    book.git("branch", "master", "HEAD")
    assert setup.likely_trunk(git) == "master"
    book.git("update-ref", "refs/remotes/origin/next", "HEAD")
    book.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/next")
    assert setup.likely_trunk(git) == "next"


def test_the_last_commit_that_a_branch_shares_with_the_trunk(book):
    start = book.head
    book.git("switch", "-c", "rows")
    head = book.commit("Walk the rows" + WHY)
    assert setup.last_shared_commit(book.repository) == start
    book.git("update-ref", "refs/remotes/origin/main", start)
    book.git("branch", "-D", "main")
    assert setup.last_shared_commit(book.repository) == start
    book.git("update-ref", "-d", "refs/remotes/origin/main")
    book.git("switch", "--detach")
    assert setup.last_shared_commit(book.repository) == head
