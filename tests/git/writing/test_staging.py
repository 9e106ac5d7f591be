"""Reading and changing the index."""

import os

import pytest

from repo import Repo
from threadbook.base.errors import ThreadbookError
from threadbook.git import commit
from threadbook.git.repository import GitError, Repository

posix = pytest.mark.skipif(os.name == "nt", reason="it needs POSIX names")


@pytest.fixture
def pauses(monkeypatch):
    made = []
    monkeypatch.setattr(commit.time, "sleep", made.append)
    return made


def test_only_the_named_paths_are_staged_and_listed(book):
    book.write({"run": "", "plain": "", "state.md": "Not yet.\n"})
    (book.path / "rules.md").unlink()
    git = book.repository
    commit.stage(git, ["run", "plain", "rules.md"], executable=["run", "state.md"])
    assert book.git("diff", "--cached", "--name-status") == "A\tplain\nD\trules.md\nA\trun"
    empty = book.git("hash-object", "--stdin")
    entries = commit.index_entries(git, ["run", "plain", "rules.md"])
    assert entries == {"run": f"100755 {empty}", "plain": f"100644 {empty}", "rules.md": None}
    assert [commit.blob_of(it) for it in entries.values()] == [empty, empty, None]


def test_staged_bytes_keep_the_mode_and_leave_the_disk_alone(repo):
    repo.write({"run": "old"})
    git = repo.repository
    commit.stage(git, ["run"], executable=["run"])
    commit.stage_bytes(git, {"run": b"new", "other": b"new"})
    blob = repo.git("hash-object", "--stdin", input="new")
    assert repo.git("ls-files", "--stage") == f"100644 {blob} 0\tother\n100755 {blob} 0\trun"
    assert repo.read("run") == "old"


@pytest.mark.parametrize("hashing", ["sha1", "sha256"])
def test_an_entry_is_taken_out_and_put_back(tmp_path, hashing):
    repo = Repo(tmp_path)
    repo.git("init", "--template=", f"--object-format={hashing}")
    repo.write({"a": ""})
    git = Repository.find(tmp_path)
    commit.stage(git, ["a"])
    before = commit.index_entries(git, ["a"])
    commit.set_entries(git, {"a": None})
    assert repo.git("ls-files") == ""
    commit.set_entries(git, before)
    assert repo.git("ls-files") == "a"


def test_with_nothing_to_stage_git_is_not_started(repo):
    git = repo.repository
    git.start = lambda *args: pytest.fail(f"git {args}")
    commit.stage(git, [])
    commit.stage_bytes(git, {})
    commit.set_entries(git, {})


@posix
def test_staging_waits_for_a_locked_index(repo, monkeypatch):
    repo.write({"a\tb": "", ".git/index.lock": ""})
    monkeypatch.setattr(commit.time, "sleep", lambda _: (repo.path / ".git/index.lock").unlink())
    commit.stage(repo.repository, ["a\tb"])
    assert commit.index_entries(repo.repository, ["a\tb"])["a\tb"].startswith("100644 ")


def test_a_lock_that_stays_is_named_after_some_seconds(repo, pauses):
    repo.write({"a": "", ".git/index.lock": ""})
    with pytest.raises(GitError, match=r"index\.lock"):
        commit.stage(repo.repository, ["a"])
    assert 1 < sum(pauses) < 10


def test_other_failures_are_not_waited_out(repo, pauses):
    repo.write({"folder/a": ""})
    with pytest.raises(GitError, match="is a directory"):
        commit.stage(repo.repository, ["folder"])
    assert not pauses


@pytest.mark.parametrize(
    ("file", "work"),
    [("MERGE_HEAD", "merge"), ("CHERRY_PICK_HEAD", "cherry-pick"), ("REVERT_HEAD", "revert")],
)
def test_nothing_is_committed_into_the_users_unfinished_work(book, file, work):
    book.write({f".git/{file}": book.head + "\n"})
    with pytest.raises(ThreadbookError, match=f"a {work} is under way") as refusal:
        commit.refuse_unless_ready(book.repository)
    assert f"`git {work} --abort`" in refusal.value.hint


@posix
def test_a_conflict_is_refused_by_its_path(book):
    blob = book.git("rev-parse", "HEAD:state.md")
    book.git("update-index", "--index-info", input=f"100644 {blob} 2\ta\tb\n")
    with pytest.raises(ThreadbookError, match=r"^a\tb has a merge conflict"):
        commit.refuse_unless_ready(book.repository)


@pytest.mark.parametrize("role", ["AUTHOR", "COMMITTER"])
def test_git_must_know_both_author_and_committer(repo, monkeypatch, role):
    commit.refuse_unless_ready(repo.repository)
    monkeypatch.setenv(f"GIT_{role}_NAME", "")
    with pytest.raises(ThreadbookError, match="does not know who you are"):
        commit.refuse_unless_ready(repo.repository)
