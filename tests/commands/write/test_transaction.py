import errno
import shutil
from pathlib import Path

import pytest

from repo import BOOK, Repo
from threadbook.base.errors import ThreadbookError
from threadbook.commands.write.transaction import PlannedCommit, write_and_commit, write_lock
from threadbook.git.workspace import Workspace

FILES = {"entries/new/graft.md": b"# Graft\n", "state.md": b"# State\n\nGrafted.\n", "identity.md": None}
COMMITS = [
    PlannedCommit(["entries/new/graft.md"], "#12 Record the graft\n\nIt took."),
    PlannedCommit(["state.md", "identity.md"], "Note the graft"),
]


def hook(repo, name, script):
    repo.write({f".git/hooks/{name}": f"#!/bin/sh\n{script}\n"})
    (repo.path / ".git/hooks" / name).chmod(0o755)


def apply(repo, files=FILES, commits=COMMITS):
    with Workspace(repo.path) as workspace:
        return write_and_commit(workspace, files, commits)


def test_commits_only_its_paths_and_leaves_staged_work_staged(book):
    book.write({"code.py": "staged\n"})
    book.git("add", "code.py")
    book.write({"code.py": "edited again\n"})
    made = apply(book)
    assert made == book.git("rev-list", "--reverse", "start..").split()
    assert book.git("log", "--format=%s", "start..") == "Note the graft\n#12 Record the graft"
    assert book.git("status", "--porcelain") == "AM code.py"
    assert book.git("show", ":code.py") == "staged"


def test_a_refusal_of_the_last_commit_undoes_everything(book):
    hook(book, "commit-msg", '! grep -q "Note the" "$1" || { echo not today; exit 1; }')
    with pytest.raises(ThreadbookError, match="not today"):
        apply(book)
    assert book.git("rev-parse", "HEAD") == book.git("rev-parse", "start")
    assert book.git("status", "--porcelain") == ""
    assert not (book.path / "entries/new").exists()


def test_a_first_commit_is_made_and_undone(repo):
    repo.write({"threadbook.yml": "format: 1\n"})
    hook(repo, "commit-msg", '! grep -q "Note the" "$1"')
    with pytest.raises(ThreadbookError):
        apply(repo)
    assert repo.git("status", "--porcelain") == "?? threadbook.yml"
    (repo.path / ".git/hooks/commit-msg").unlink()
    assert len(apply(repo)) == 2


def test_what_a_formatting_hook_changes_ends_up_clean(book):
    hook(book, "pre-commit", "echo formatted >> state.md; git add state.md")
    apply(book, {"state.md": b"# State\n"}, [PlannedCommit(["state.md"], "Clear the state")])
    assert book.git("show", "HEAD:state.md") == "# State\nformatted"
    assert book.git("status", "--porcelain") == ""


def test_lines_that_only_the_index_holds_are_not_dropped(book):
    book.append({"state.md": "Only staged.\n"})
    book.git("add", "state.md")
    book.git("restore", "--source", "HEAD", "state.md")
    with pytest.raises(ThreadbookError, match=r"state\.md is staged with lines"):
        apply(book)
    assert "Only staged." in book.git("show", ":state.md")


def test_nothing_is_written_through_a_symlink_out_of_the_project(book, tmp_path):
    (book.path / "entries/new").symlink_to(tmp_path)
    with pytest.raises(ThreadbookError, match="outside"):
        apply(book)
    assert not (tmp_path / "graft.md").exists()


@pytest.fixture
def interrupted(book, monkeypatch):
    """All files are written and the first commit is made, and then nothing could be undone."""

    def fail(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    hook(book, "commit-msg", '! grep -q "Note the" "$1"')
    with monkeypatch.context() as patch, pytest.raises(ThreadbookError) as caught:
        patch.setattr("threadbook.commands.write.transaction.roll_back", fail)
        apply(book)
    assert "the next run does that first" in caught.value.hint
    (book.path / ".git/hooks/commit-msg").unlink()
    return book


def recover(repo):
    with Workspace(repo.path) as workspace, write_lock(workspace):
        return repo.git("log", "--format=%s", "start.."), repo.git("status", "--porcelain")


def test_a_copy_of_the_folder_undoes_only_its_own_work(interrupted, tmp_path):
    before = interrupted.git("status", "--porcelain")
    assert recover(Repo(shutil.copytree(interrupted.path, tmp_path / "copy"))) == ("", "")
    assert interrupted.git("status", "--porcelain") == before


def test_a_version_that_was_staged_since_is_not_dropped(interrupted):
    interrupted.append({"state.md": "Only staged.\n"})
    interrupted.git("add", "state.md")
    interrupted.write({"state.md": FILES["state.md"]})
    assert recover(interrupted)[0] == "#12 Record the graft"
    assert "Only staged." in interrupted.git("show", ":state.md")


def test_new_files_stay_if_an_old_one_cannot_be_put_back(interrupted):
    interrupted.write({"identity.md": "Written anew.\n"})
    recover(interrupted)
    assert (interrupted.read("identity.md"), interrupted.read("entries/new/graft.md")) == (
        "Written anew.\n",
        "# Graft\n",
    )


def test_files_may_be_on_another_disk_than_the_repository(book, monkeypatch):
    def replace(source, target, rename=Path.replace):
        if (".git" in source.parts) != (".git" in target.parts):
            raise OSError(errno.EXDEV, "Invalid cross-device link")
        return rename(source, target)

    monkeypatch.setattr(Path, "replace", replace)
    hook(book, "commit-msg", '! grep -q "Grafted" state.md')
    with pytest.raises(ThreadbookError, match="would not make the commit"):
        apply(book)
    assert (book.read("identity.md"), book.git("status", "--porcelain")) == (BOOK["identity.md"], "")
