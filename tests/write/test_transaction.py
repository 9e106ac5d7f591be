import pytest

from threadbook.errors import ThreadbookError
from threadbook.git.place import Place
from threadbook.write.transaction import PlannedCommit, commit_all

FILES = {"entries/new/graft.md": b"# Graft\n", "state.md": b"# State\n\nGrafted.\n", "identity.md": None}
COMMITS = [
    PlannedCommit(["entries/new/graft.md"], "#12 Record the graft\n\nIt took."),
    PlannedCommit(["state.md", "identity.md"], "Note the graft"),
]


def hook(repo, name, script):
    repo.write({f".git/hooks/{name}": f"#!/bin/sh\n{script}\n"})
    (repo.path / ".git/hooks" / name).chmod(0o755)


def apply(repo, files=FILES, commits=COMMITS):
    with Place(repo.path) as place:
        return commit_all(place, files, commits)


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
