"""Finding a repository, and the git that is run in it."""

import os

import pytest

from threadbook.git.repository import GitError, Repository, git_program


def test_the_users_environment_reaches_git_less_what_would_change_an_answer(repo, monkeypatch):
    monkeypatch.setenv("GIT_AUTHOR_NAME", "Ada")
    monkeypatch.setenv("GIT_GLOB_PATHSPECS", "1")
    repository = Repository.find(repo.path)
    assert repository.try_run("var", "GIT_AUTHOR_IDENT").startswith("Ada <")
    assert repository.names("ls-files", "-z", "--", "*") == []


def test_git_dir_alone_does_not_make_a_subfolder_the_top(repo, monkeypatch):
    (repo.path / "people").mkdir()
    monkeypatch.setenv("GIT_DIR", str(repo.path / ".git"))
    assert Repository.find(repo.path / "people").top == repo.path


def test_a_work_tree_that_the_user_names_holds_from_any_folder(repo, monkeypatch):
    repo.write({".git/tree/people/mira.md": ""})
    monkeypatch.setenv("GIT_DIR", "../..")
    monkeypatch.setenv("GIT_WORK_TREE", "..")
    repository = Repository.find(repo.path / ".git/tree/people")
    assert repository.names("ls-files", "-z", "--others") == ["people/mira.md"]


def test_a_folder_that_poses_as_gits_own_is_refused(repo):
    repo.git("config", "core.worktree", "../posing")
    (repo.path / ".git").rename(repo.path / "posing")
    with pytest.raises(GitError, match="nothing in it is trusted"):
        Repository.find(repo.path / "posing")


def test_a_broken_git_config_is_named(repo):
    repo.append({".git/config": "[broken\n"})
    with pytest.raises(GitError, match="bad config line"):
        Repository.find(repo.path)


def test_a_name_with_a_nul_is_refused(repo):
    with pytest.raises(GitError, match="`git ls-files` cannot take a name that holds a NUL"):
        Repository.find(repo.path).run("ls-files", "a\0b")


def test_a_merge_of_a_commit_that_is_gone_still_names_it(repo):
    head = repo.commit("Begin")
    repo.write({".git/MERGE_HEAD": "a" * 40 + "\n"})
    assert Repository.find(repo.path).next_parents == (head, "a" * 40)


@pytest.mark.skipif(os.name == "nt", reason="there every file can be run")
def test_only_a_program_counts_as_git(tmp_path):
    for name in ("folder/git", "text", "program"):
        (tmp_path / name).mkdir(parents=True)
    (tmp_path / "text/git").touch(0o644)
    (tmp_path / "program/git").touch(0o755)
    path = os.pathsep.join(str(tmp_path / name) for name in ("folder", "text", "program"))
    assert git_program(path) == str(tmp_path / "program/git")
