"""Which book a command is about, and which config its snapshots get."""

from pathlib import Path

import pytest

from threadbook.base.errors import ThreadbookError
from threadbook.git.workspace import Workspace

CONFIG = "threadbook.yml"


def budget(tokens):
    return {CONFIG: f"context: {{budget: {tokens}}}\n"}


def test_no_process_outlives_a_workspace_or_its_refusal(repo, git_processes):
    repo.commit("Begin")
    with pytest.raises(ThreadbookError, match="there is no book"):
        Workspace(repo.path)
    repo.write({CONFIG: ""})
    with Workspace(repo.path) as workspace:
        workspace.book_at("HEAD")
    assert {process.command for process in git_processes if process.returncode is not None} >= {"cat-file"}
    assert all(process.returncode is not None for process in git_processes)


def test_the_ci_job_is_not_taken_for_a_config(repo):
    repo.write({CONFIG: "", ".github/workflows/threadbook.yml": "on: push\n"})
    with Workspace(repo.path / ".github/workflows") as workspace:
        assert workspace.folder == repo.path


def test_a_book_whose_config_was_just_deleted_is_still_one(repo):
    repo.write({f"lore/{CONFIG}": ""})
    repo.commit("Begin")
    (repo.path / "lore" / CONFIG).unlink()
    with Workspace(repo.path / "lore") as workspace:
        assert workspace.root == "lore/"


def test_a_typed_path_stays_in_the_repository(repo):
    repo.write({CONFIG: "", "people/mira.md": "", "../outside.md": ""})
    with Workspace(repo.path / "people") as workspace:
        assert workspace.path_of("mira.md") == workspace.path_of(Path("mira.md")) == "people/mira.md"
        with pytest.raises(ThreadbookError, match="in this repository"):
            workspace.path_of("../outside.md")


def test_with_no_repository_there_is_no_index_and_no_commit(tmp_path):
    (tmp_path / CONFIG).touch()
    with Workspace(tmp_path) as workspace:
        with pytest.raises(ThreadbookError, match="--staged needs a git repository"):
            workspace.staged_book()
        with pytest.raises(ThreadbookError, match="there is no commit `HEAD`"):
            workspace.book_at("HEAD")


def test_an_unknown_commit_is_refused(repo):
    repo.write({CONFIG: ""})
    with Workspace(repo.path) as workspace, pytest.raises(ThreadbookError, match="there is no commit `v1`"):
        workspace.book_at("v1")


def test_the_next_commit_has_the_config_on_disk_only_while_git_holds_none(repo):
    def staged():
        with Workspace(repo.path) as workspace:
            return workspace.staged_book().config.budget

    repo.write(budget(1001))
    assert staged() == 1001
    repo.git("add", CONFIG)
    repo.write(budget(1002))
    assert staged() == 1001
    repo.commit("Begin")
    repo.git("rm", "-q", "--cached", CONFIG)
    assert staged() not in (1001, 1002)


def test_the_next_commit_of_a_book_with_no_config_does_not_look_at_the_disk(repo, git_processes):
    repo.write({"state.md": "", "rules.md": ""})
    with Workspace(repo.path) as workspace:
        workspace.staged_book()
    assert "diff-files" not in [process.command for process in git_processes]


def test_changed_files_are_hashed_in_one_process(repo, git_processes):
    files = {"state.md": "a", "rules.md": "b", "people/mira.md": "c"}
    repo.write(files)
    with Workspace(repo.path) as workspace:
        assert all(map(workspace.working_book().snapshot.stat, files))
    assert [process.command for process in git_processes].count("hash-object") == 1


def test_a_config_that_git_ignores_is_still_the_config(repo):
    repo.write({".gitignore": CONFIG, **budget(1001)})
    with Workspace(repo.path) as workspace:
        assert workspace.working_book().config.budget == 1001
