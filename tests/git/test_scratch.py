"""What hooks and notes rely on: the one `scratch/` of all worktrees, and a book whose config is broken."""

from unittest import mock

import pytest

from repo import WHY, Repo
from threadbook.base.errors import ThreadbookError
from threadbook.book.config import ConfigError
from threadbook.extras.hooks.log import HookLog, read_hook_log, spool_error
from threadbook.git.scratch import find_scratch, scratch_folder
from threadbook.git.workspace import Workspace, working_book_or_committed_config

BROKEN = {"threadbook.yml": "history: [\n"}


def ask(function, folder, *args):
    with Workspace(folder) as workspace:
        return function(workspace, workspace.working_book().config, *args)


def logged(folder):
    return [row["reason"] for row in ask(read_hook_log, folder, {}, "", 10)]


def test_worktrees_share_the_first_ones_scratch(book, tmp_path):
    book.git("worktree", "add", "../other")
    Repo(tmp_path).write({"loose/threadbook.yml": ""})
    for start, top in (("a book", "a book"), ("other", "a book"), ("loose", "loose")):
        assert ask(find_scratch, tmp_path / start) == tmp_path / top / "scratch"


@pytest.mark.parametrize("name", ["bare.git", "bare/.git"])
def test_the_worktrees_of_a_bare_repository_share_a_folder_in_it(book, tmp_path, name):
    book.git("clone", "--bare", "--template=", ".", tmp_path / name)
    Repo(tmp_path / name).git("worktree", "add", tmp_path / "other")
    assert ask(find_scratch, tmp_path / "other") == tmp_path / name / "shared/scratch"


def test_a_checkout_that_is_apart_from_its_repository(book, tmp_path):
    book.git("init", "--template=", "--separate-git-dir", "../apart")
    book.git("worktree", "add", "../other")
    assert ask(find_scratch, book.path) == book.path / "scratch"
    assert ask(find_scratch, tmp_path / "other") == tmp_path / "apart/shared/scratch"
    book.git("config", "core.worktree", "../a book")  # as a submodule has it
    assert ask(find_scratch, tmp_path / "other") == book.path / "scratch"


def test_a_scratch_folder_is_made_once_and_git_ignores_it(book):
    assert ask(scratch_folder, book.path, "new") == book.path / "scratch/new"
    book.write({"scratch/new/a": "", "scratch/old/a": ""})
    ask(scratch_folder, book.path, "old")
    assert book.git("status", "--porcelain") == ""
    book.write({"scratch/old/.gitignore": "mine\n"})
    ask(scratch_folder, book.path, "old")
    assert book.read("scratch/old/.gitignore") == "mine\n"


def test_reading_the_hook_log_makes_none(tmp_path):
    Repo(tmp_path).write({"threadbook.yml": ""})
    assert logged(tmp_path) == []
    assert not (tmp_path / "scratch").exists()


def test_errors_that_waited_are_in_the_log_and_it_is_closed_again(book):
    spool_error(str(book.path / ".git"), "claude", "the disk was full")
    with mock.patch.object(HookLog, "close", autospec=True, side_effect=HookLog.close) as close:
        assert logged(book.path) == ["the disk was full"]
    close.assert_called()


def test_a_log_that_cannot_be_opened_is_named(book):
    (book.path / "scratch/hooks/log.sqlite").mkdir(parents=True)
    with pytest.raises(ThreadbookError, match=r"log\.sqlite cannot be used"):
        logged(book.path)


def test_the_committed_config_replaces_a_broken_one(book):
    book.write({"threadbook.yml": "history: {trunk: next}\n"})
    book.commit("Review in pull requests" + WHY)
    book.write(BROKEN | {"state.md": "Now.\n"})
    with Workspace(book.path) as workspace:
        standing = working_book_or_committed_config(workspace)
        assert standing.config.trunk == "next"
        assert standing.snapshot.read("state.md") == b"Now.\n"


def test_with_no_commit_a_broken_config_is_the_error(repo, tmp_path):
    for folder in (repo.path, tmp_path / "loose"):
        Repo(folder).write(BROKEN)
        with Workspace(folder) as workspace, pytest.raises(ConfigError):
            working_book_or_committed_config(workspace)
