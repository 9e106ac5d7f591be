"""Commit messages, the index, and making commits beside the user's staged work."""

import os
import shutil

import pytest

from repo import BOOK, WHY, Repo
from threadbook.base.errors import ThreadbookError
from threadbook.git import commit as committing
from threadbook.git.commit import (
    Author,
    CommitMessage,
    CommitRefused,
    commits_since,
    next_author,
    parse_commit,
    read_message_file,
)
from threadbook.git.repository import GitError, Repository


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


posix = pytest.mark.skipif(os.name == "nt", reason="it needs POSIX names")


@pytest.fixture
def pauses(monkeypatch):
    made = []
    monkeypatch.setattr(committing.time, "sleep", made.append)
    return made


def test_only_the_named_paths_are_staged_and_listed(book):
    book.write({"run": "", "plain": "", "state.md": "Not yet.\n"})
    (book.path / "rules.md").unlink()
    git = book.repository
    committing.stage(git, ["run", "plain", "rules.md"], executable=["run", "state.md"])
    assert book.git("diff", "--cached", "--name-status") == "A\tplain\nD\trules.md\nA\trun"
    empty = book.git("hash-object", "--stdin")
    entries = committing.index_entries(git, ["run", "plain", "rules.md"])
    assert entries == {"run": f"100755 {empty}", "plain": f"100644 {empty}", "rules.md": None}
    assert [committing.blob_of(entry) for entry in entries.values()] == [empty, empty, None]


def test_staged_bytes_keep_the_mode_and_leave_the_disk_alone(repo):
    repo.write({"run": "old"})
    git = repo.repository
    committing.stage(git, ["run"], executable=["run"])
    committing.stage_bytes(git, {"run": b"new", "other": b"new"})
    blob = repo.git("hash-object", "--stdin", input="new")
    assert repo.git("ls-files", "--stage") == f"100644 {blob} 0\tother\n100755 {blob} 0\trun"
    assert repo.read("run") == "old"


@pytest.mark.parametrize("hashing", ["sha1", "sha256"])
def test_an_entry_is_taken_out_and_put_back(tmp_path, hashing):
    repo = Repo(tmp_path)
    repo.git("init", "--template=", f"--object-format={hashing}")
    repo.write({"a": ""})
    git = Repository.find(tmp_path)
    committing.stage(git, ["a"])
    before = committing.index_entries(git, ["a"])
    committing.set_entries(git, {"a": None})
    assert repo.git("ls-files") == ""
    committing.set_entries(git, before)
    assert repo.git("ls-files") == "a"


def test_with_nothing_to_stage_git_is_not_started(repo):
    git = repo.repository
    git.start = lambda *args: pytest.fail(f"git {args}")
    committing.stage(git, [])
    committing.stage_bytes(git, {})
    committing.set_entries(git, {})


@posix
def test_staging_waits_for_a_locked_index(repo, monkeypatch):
    repo.write({"a\tb": "", ".git/index.lock": ""})
    monkeypatch.setattr(committing.time, "sleep", lambda _: (repo.path / ".git/index.lock").unlink())
    committing.stage(repo.repository, ["a\tb"])
    assert committing.index_entries(repo.repository, ["a\tb"])["a\tb"].startswith("100644 ")


def test_a_lock_that_stays_is_named_after_some_seconds(repo, pauses):
    repo.write({"a": "", ".git/index.lock": ""})
    with pytest.raises(GitError, match=r"index\.lock"):
        committing.stage(repo.repository, ["a"])
    assert 1 < sum(pauses) < 10


def test_other_failures_are_not_waited_out(repo, pauses):
    repo.write({"folder/a": ""})
    with pytest.raises(GitError, match="is a directory"):
        committing.stage(repo.repository, ["folder"])
    assert not pauses


@pytest.mark.parametrize(
    ("file", "work"),
    [("MERGE_HEAD", "merge"), ("CHERRY_PICK_HEAD", "cherry-pick"), ("REVERT_HEAD", "revert")],
)
def test_nothing_is_committed_into_the_users_unfinished_work(book, file, work):
    book.write({f".git/{file}": book.head + "\n"})
    with pytest.raises(ThreadbookError, match=f"a {work} is under way") as refusal:
        committing.refuse_unless_ready(book.repository)
    assert f"`git {work} --abort`" in refusal.value.hint


@posix
def test_a_conflict_is_refused_by_its_path(book):
    blob = book.git("rev-parse", "HEAD:state.md")
    book.git("update-index", "--index-info", input=f"100644 {blob} 2\ta\tb\n")
    with pytest.raises(ThreadbookError, match=r"^a\tb has a merge conflict"):
        committing.refuse_unless_ready(book.repository)


@pytest.mark.parametrize("role", ["AUTHOR", "COMMITTER"])
def test_git_must_know_both_author_and_committer(repo, monkeypatch, role):
    committing.refuse_unless_ready(repo.repository)
    monkeypatch.setenv(f"GIT_{role}_NAME", "")
    with pytest.raises(ThreadbookError, match="does not know who you are"):
        committing.refuse_unless_ready(repo.repository)


posix = pytest.mark.skipif(os.name == "nt", reason="it needs POSIX modes")


def commit_a(repo, git=None, message="Add a\n"):
    git = git or repo.repository
    repo.write({"a": "rough\n"})
    committing.stage(git, ["a"])
    return committing.commit_staged(git, ["a"], message, repo.path.parent)


def meanwhile(monkeypatch, work):
    """Between the reading of HEAD and `git commit`."""
    program = committing.git_program
    monkeypatch.setattr(committing, "git_program", lambda path: (work(), program(path))[1])


@pytest.mark.parametrize("kind", ["repo", "book"])
def test_a_commit_takes_its_own_paths_and_leaves_the_rest_staged(request, kind):
    repo = request.getfixturevalue(kind)
    repo.write({"theirs": ""})
    repo.git("add", "theirs")
    git, message = repo.repository, "Add a\n\n# Because\n\nCafé\n"
    commit = commit_a(repo, git, message)
    assert commit == repo.head == git.head
    assert repo.git("show", "--format=", "--name-status") == "A\ta"
    assert repo.git("status", "--porcelain") == "A  theirs"
    assert committing.message_of(git, commit) == message
    assert commit_a(repo, git) is None
    assert repo.head == commit


@posix
def test_a_hook_has_the_users_environment_and_sees_a_sparse_checkout_as_whole(book, monkeypatch):
    book.git("update-index", "--refresh")
    book.git("sparse-checkout", "set", "raw")
    body = '{ echo "$MINE ${GIT_LITERAL_PATHSPECS-no}"; cat "$THREADBOOK_MESSAGE_FILE"; git ls-files -t; }'
    book.write_script(".git/hooks/pre-commit", body + " >../seen")
    monkeypatch.setenv("MINE", "kept")
    commit_a(book)
    seen = book.read("../seen").splitlines()
    assert seen[:2] == ["kept no", "Add a"]
    assert "S people/mira.md" in seen


def test_a_repository_that_only_the_environment_names(book, tmp_path, monkeypatch):
    (book.path / ".git").rename(tmp_path / "apart")
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "apart"))
    monkeypatch.setenv("GIT_WORK_TREE", str(book.path))
    assert commit_a(book) == book.head


@posix
@pytest.mark.parametrize(("body", "output"), [("echo Not today >&2", ":\nNot today"), ("", "")])
def test_what_a_refusing_hook_says_is_on_its_own_line(repo, body, output):
    repo.write_script(".git/hooks/pre-commit", f"{body}\nexit 1")
    with pytest.raises(CommitRefused) as refusal:
        commit_a(repo)
    assert refusal.value.message == f"git would not make the commit “Add a”{output}"


@posix
def test_what_a_formatting_hook_changes_reaches_the_index(book):
    book.write_script(".git/hooks/pre-commit", "echo neat >a; git add a")
    commit_a(book)
    assert book.git("show", "HEAD:a") == "neat"
    assert book.git("status", "--porcelain") == ""


def test_a_commit_that_would_undo_a_simultaneous_one_is_taken_back(book, monkeypatch):
    book.write({"state.md": "Theirs.\n"})
    meanwhile(monkeypatch, lambda: book.git("commit", "-m", "Theirs", "state.md"))
    with pytest.raises(CommitRefused, match="at the same moment"):
        commit_a(book)
    assert book.git("log", "-1", "--format=%s") == "Theirs"


@posix
def test_a_commit_that_came_on_top_is_never_taken_back(book):
    book.write_script(".git/hooks/post-commit", 'rm "$0"; echo >b; git add b; git commit -m Theirs')
    with pytest.raises(CommitRefused, match="at the same moment"):
        commit_a(book)
    assert book.git("log", "-1", "--format=%s") == "Theirs"


def test_a_branch_that_is_deleted_meanwhile_gets_a_refusal(book, monkeypatch):
    meanwhile(monkeypatch, lambda: book.git("update-ref", "-d", "HEAD"))
    with pytest.raises(CommitRefused, match="at the same moment"):
        commit_a(book)


def test_the_line_of_commits_since_one(book):
    git, start = book.repository, book.head
    assert commits_since(git, start) == []
    book.git("mv", "state.md", "now.md")
    last = book.commit("Rename the state" + WHY)
    assert commits_since(git, start) == [(last, {"state.md", "now.md"})]
    assert commits_since(git, None) == [(start, set(BOOK)), (last, {"state.md", "now.md"})]

    book.git("reset", start)
    assert commits_since(git, last) is None
    book.commit("Go another way" + WHY)
    assert commits_since(git, last) is None
    book.git("update-ref", "-d", "HEAD")
    assert commits_since(git, last) is None
    assert commits_since(git, None) == []


def test_a_commit_is_shared_once_another_ref_holds_it(book):
    git, commit = book.repository, book.commit("Walk the rows" + WHY)
    assert not committing.is_shared(git, commit)
    assert committing.is_shared(git, "a" * 40)  # where git cannot tell, nothing may be taken back
    book.git("update-ref", "refs/remotes/origin/main", commit)
    assert committing.is_shared(git, commit)
    book.git("switch", "--detach")
    assert not committing.is_shared(git, book.commit("Walk on no branch" + WHY))


def test_head_moves_back_only_from_where_it_is_expected(book):
    git, start, last = book.repository, book.head, book.commit("Walk the rows" + WHY)
    for target in (start, None):
        with pytest.raises(GitError):
            committing.move_head(git, target, start)
    assert git.next_parents == (last,)
    committing.move_head(git, start, last)
    assert git.next_parents == (start,)
    committing.move_head(git, None, start)
    assert git.head is None


@pytest.mark.parametrize("work", ["cherry-pick", "revert", "merge"])
def test_work_under_way_is_seen_in_a_reftable_repository(repo, monkeypatch, work):
    if folder := os.environ.get("NEW_GIT"):
        monkeypatch.setenv("PATH", folder, prepend=os.pathsep)
    shutil.rmtree(repo.path / ".git")
    if repo.run("git", "init", "--ref-format=reftable", check=False).returncode:
        (pytest.fail if os.environ.get("GATE_PROGRAMS") else pytest.skip)("it needs git 2.45, in NEW_GIT")
    for text in ("pear", "plum", "fig"):
        repo.write({"a": text})
        repo.commit(f"Plant a {text}")
    repo.git("switch", "-qc", "CHERRY_PICK_HEAD", "HEAD~2")  # a branch of that name is no cherry-pick
    assert committing.operation_in_progress(repo.repository) is None
    repo.write({"a": "quince"})
    repo.commit("Plant a quince")
    repo.git(work, "main", check=False)
    repo.git("add", "a")
    assert committing.operation_in_progress(repo.repository) == work


@pytest.mark.parametrize("how", ["rebase --merge side", "rebase --apply side", "am ../side.patch"])
def test_nothing_is_committed_where_an_abort_would_drop_it(book, how):
    book.git("switch", "-qc", "side")
    book.write({"pump.py": "1\n"})
    book.commit("Add the pump")
    book.git("format-patch", "-1", "--output=../side.patch")
    book.git("switch", "-q", "-")
    book.write({"pump.py": "2\n"})
    book.commit("Add another pump")
    book.git(*how.split(), check=False)
    book.git("add", "pump.py")
    with pytest.raises(ThreadbookError, match="is under way") as refusal:
        committing.refuse_unless_ready(book.repository)
    assert f"git {how.split()[0]} --abort" in refusal.value.hint
