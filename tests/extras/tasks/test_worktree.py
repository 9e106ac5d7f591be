"""The worktree in which a heartbeat's turn works, and how its work reaches the checkout."""

import os
from types import SimpleNamespace
from unittest import mock

import pytest

from repo import WHY, Repo
from threadbook.extras.tasks import worktree
from threadbook.git.repository import GitError

posix = pytest.mark.skipif(os.name == "nt", reason="it needs POSIX modes and symlinks")


@pytest.fixture
def tree(book, tmp_path):
    made = worktree.DetachedWorktree(book.repository, tmp_path / "side")
    made.create("HEAD")
    return made


@posix
def test_the_hooks_of_a_new_tree_get_the_present_environment(book, tmp_path, monkeypatch):
    book.write_script(".git/hooks/post-checkout", 'echo "$MINE" >seen')
    tree = worktree.DetachedWorktree(book.repository, tmp_path / "side")
    monkeypatch.setenv("MINE", "set later")
    tree.create("HEAD")
    assert (tree.folder / "seen").read_text() == "set later\n"


def test_a_repository_that_is_gone_gets_gits_own_message(book, tmp_path):
    tree = worktree.DetachedWorktree(book.repository, tmp_path / "side")
    (book.path / ".git").rename(tmp_path / "moved")
    with pytest.raises(GitError, match="not a git repository"):
        tree.create("HEAD")


def test_only_a_linked_worktree_of_its_own_passes_for_the_tree(book, tree, tmp_path):
    assert tree.git.top == tree.folder
    for folder in (tree.folder / "raw", book.path, tmp_path, tmp_path / "gone", book.path / "state.md"):
        with pytest.raises(GitError, match="no longer a worktree"):
            assert worktree.DetachedWorktree(tree.main_repository, folder).git


def test_all_of_a_turns_work_is_laid_out_as_unsaved_on_a_newer_commit(book, tree):
    base, turn = book.head, Repo(tree.folder)
    turn.write({"rules.md": "Committed.\n", ".gitignore": "build/\n"})
    turn.commit("Change the rules" + WHY)
    turn.write({"new.md": "Loose.\n", "build/a": ""})
    (tree.git.git_dir / "index.lock").touch()
    edits = tree.commit_files(base)
    assert worktree.changed_by(tree.main_repository, edits) == [".gitignore", "new.md", "rules.md"]
    assert b"+Loose.\n" in worktree.patch_of(tree.main_repository, edits)
    assert tree.ignored_paths() == ["build/"]

    book.write({"state.md": "Newer.\n"})
    newer = book.commit("Update the state" + WHY)
    assert worktree.changed_by(tree.main_repository, edits, newer) == [
        ".gitignore",
        "new.md",
        "rules.md",
        "state.md",
    ]
    turn.write({"stray/a": ""})
    tree.apply_edits(edits, newer)
    assert turn.git("rev-parse", "HEAD") == newer
    assert turn.git("diff", "--cached") == ""
    assert worktree.unsaved_paths(tree.git) == {".gitignore", "new.md", "rules.md"}


def test_a_conflict_is_named_and_no_other_failure_is_called_one(book, tree):
    Repo(tree.folder).write({"state.md": "The turn's.\n"})
    edits = tree.commit_files(book.head)
    book.write({"state.md": "The user's.\n"})
    newer = book.commit("Update the state" + WHY)
    with pytest.raises(GitError, match=r"conflict with newer commits, in state\.md"):
        tree.apply_edits(edits, newer)
    with pytest.raises(GitError, match="`git cherry-pick` failed"):
        tree.apply_edits("a" * 40, newer)


def test_the_checkout_moves_on_but_never_over_an_ignored_file(book, tree):
    Repo(tree.folder).write({"new.md": "The turn's.\n"})
    edits = tree.commit_files(book.head)
    book.write({".git/info/exclude": "new.md\n", "new.md": "The user's.\n"})
    with pytest.raises(GitError, match=r"new\.md"):
        worktree.fast_forward(tree.main_repository, edits)
    assert not worktree.is_merged(tree.main_repository, edits)
    (book.path / "new.md").unlink()
    worktree.fast_forward(tree.main_repository, edits)
    assert worktree.is_merged(tree.main_repository, edits)


def test_git_forgets_a_removed_tree(book, tree):
    (tree.folder / ".git").unlink()
    for _ in range(2):
        tree.remove()
        assert not tree.folder.exists()
        assert len(book.git("worktree", "list").splitlines()) == 1


@posix
@pytest.mark.parametrize(("system", "file_mode"), [("posix", 0o500), ("nt", 0o700)])
def test_removal_unlocks_what_is_read_only_but_nothing_behind_a_link(tree, tmp_path, system, file_mode):
    """The modes are looked at, since root could delete it all anyway."""
    (tmp_path / "outside").mkdir()
    (tree.folder / "link").symlink_to(tmp_path / "outside")
    locked = [tree.folder / "raw/count.md", tree.folder / "raw", tree.folder, tmp_path / "outside"]
    for path in locked:
        path.chmod(0o500)
    with mock.patch.multiple(worktree, os=SimpleNamespace(name=system, walk=os.walk), shutil=mock.Mock()):
        tree.main_repository = mock.Mock()  # or git would delete it
        tree.remove()
    assert [path.stat().st_mode & 0o700 for path in locked] == [file_mode, 0o700, 0o700, 0o500]


@posix
def test_a_link_in_the_trees_place_goes_and_its_target_is_untouched(book, tmp_path):
    (book.path / "raw").chmod(0o755)
    (tmp_path / "side").symlink_to(book.path)
    worktree.DetachedWorktree(book.repository, tmp_path / "side").remove()
    assert not (tmp_path / "side").is_symlink()
    assert (book.path / "raw").stat().st_mode & 0o777 == 0o755
