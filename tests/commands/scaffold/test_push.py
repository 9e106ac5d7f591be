"""The pre-push hook, under real pushes to a bare repository."""

import os
import re
import shlex
import shutil
import sys

import pytest

from fake_secrets import fake
from repo import BOOK, WHY

KEY = fake("github")
LEAK = {"threads/frost.md": f"\nThe sensor's token is {KEY}\n"}
RECORDER = '#!/bin/sh\n{ echo "${0##*/} $*"; cat; } >>.git/given\n'


def add_book(project, folder=""):
    project.write({folder + name: text for name, text in (BOOK | {"threadbook.yml": "format: 1\n"}).items()})
    project.commit_without_hooks("Start the orchard book")


def add_host(project, name="origin"):
    project.git("init", "-q", "--bare", f"../{name}.git")
    project.git("remote", "add", name, f"../{name}.git")


@pytest.fixture
def book(project):
    add_book(project)
    add_host(project)
    project.git("push", "-qu", "origin", "main")
    project.cli("init")
    return project


def work(book, files=None, subject="Note the cold night"):
    book.append(files or {"threads/frost.md": "\nColder.\n"})
    book.commit_without_hooks(subject)


def refused(book, *args):
    done = book.run("git", "push", *args, check=False)
    output = done.stdout + done.stderr
    assert done.returncode, output
    assert KEY not in output
    return output


def follow_hint(book, output):
    return book.cli(*shlex.split(re.search(r"`threadbook (redact --unpushed \w+)`", output)[1])).output


def host_has_key(book):
    return KEY in book.git("-C", "../origin.git", "cat-file", "--batch-all-objects", "--batch")


def put_hook(file, text):
    file.parent.mkdir(exist_ok=True)
    file.write_text(text)
    file.chmod(0o755)


@pytest.mark.slow
def test_a_reverted_entry_is_refused_until_it_is_back(book):
    work(book, {"entries/hail.md": "# Hail\n\nIt took the blossom.\n"}, "Report the hail")
    book.git("push")
    book.git("revert", "--no-edit", "HEAD")
    assert "history-removed" in refused(book)
    book.cli("check", "--fix")
    book.commit("Bring back the report of the hail" + WHY)
    book.git("push")


@pytest.mark.slow
def test_the_working_tree_neither_excuses_nor_blocks(book):
    work(book, LEAK)
    book.cli("waive", re.search(r"waive (\w+)", refused(book))[1], "--reason", "A sample")
    book.write({"threadbook.yml": "rules: {secret-found: off}\n", "threads/frost.md": "# Frost\n"})
    assert "secret-found" in refused(book)
    book.git("commit", "--no-verify", "-m", "Accept the sample key", ".threadbook")
    book.write({"threadbook.yml": "not: [valid", "entries/count.md": fake("github", 1)})
    book.git("push")


@pytest.mark.slow
def test_the_hint_keeps_a_key_here_and_all_else_as_it_was(book):
    work(book, {"entries/sensor.md": f"# Sensor\n\nIts token is {KEY}\n"}, "Report the sensor")
    book.git("switch", "-qc", "side")
    work(book, {"code.py": "1\n"}, "Read the sensor")
    book.git("switch", "-q", "main")
    work(book, subject=f"Try the token {KEY}")
    book.git("merge", "--no-verify", "--no-edit", "side")
    book.git("tag", "-am", "The spring", "spring")
    book.append({"entries/sensor.md": "\nUnsaved.\n", "code.py": "2\n"})
    book.git("add", "code.py")
    history = ("log", "--format=%an %ad %cd %s", "--graph")
    before, status = book.git(*history), book.git("status", "--porcelain")
    assert "redact --unpushed" in book.cli("check", status=1).output
    follow_hint(book, refused(book))
    assert book.git(*history) == before.replace(KEY, "[REDACTED:github-token]")
    assert book.git("status", "--porcelain") == status
    assert book.read("entries/sensor.md").endswith("[REDACTED:github-token]\n\nUnsaved.\n")
    book.git("push", "--tags", "origin", "main", "side")
    assert not host_has_key(book)


def test_a_key_that_came_and_went_on_a_branch_that_is_not_checked_out(book):
    book.git("switch", "-qc", "side")
    work(book, LEAK)
    book.git("checkout", "main", "--", ".")
    book.commit_without_hooks("Take the token out")
    book.git("switch", "-q", "--orphan", "pages")
    work(book, {"index.html": "Pears\n"}, "wip")
    book.git("push", "origin", "pages")
    output = refused(book, "origin", "main", "side:other")
    assert "secret-in-history" in output
    book.git("switch", "-q", "main")
    follow_hint(book, output)
    book.git("push", "origin", "side:other")
    assert not host_has_key(book)


@pytest.mark.slow
def test_a_first_push_of_a_book_in_a_subfolder_with_a_key_in_an_attachment(project):
    project.write({"a 梨/raw/dump.bin": b"\0\1 " + KEY.encode() + b" \0"})
    add_book(project, "a 梨/")
    add_host(project)
    project.cli("init", "a 梨")
    assert "threadbook -C 'a 梨/'" in refused(project, "origin", "main")
    assert "still on disk" in project.cli("redact", "--unpushed", cwd="a 梨").output
    project.git("push", "origin", "main")
    assert KEY in project.read("a 梨/raw/dump.bin")
    assert not host_has_key(project)


@pytest.mark.slow
def test_a_first_push_with_a_false_alarm_in_a_folder_of_the_users_own(project):
    add_book(project)
    work(project, {"notes/sensor.md": f"Its token is {KEY}\n"})
    add_host(project)
    project.cli("init")
    output = refused(project, "origin", "main")
    project.cli(
        *shlex.split(re.search(r"`threadbook (waive .*?) --reason", output)[1]), "--reason", "A sample"
    )
    project.commit_without_hooks("Accept the sample key")
    project.git("push", "origin", "main")


@pytest.mark.slow
def test_tags_and_deletions(book):
    book.git("tag", "-am", f"Token {KEY}", "worded")
    assert "tag's message" in refused(book, "origin", "worded")
    book.git("tag", "file", "HEAD:state.md")
    book.git("push", "origin", "file", "main:spare")
    work(book, LEAK)
    book.git("tag", "leaking")
    assert "secret-found" in refused(book, "origin", "leaking")
    book.git("push", "origin", ":spare")


@pytest.mark.slow
def test_what_the_remote_has_already_blocks_nothing_but_does_not_go_further(book):
    work(book, LEAK | {"state.md": "\n[Gone](threads/gone.md)\n"})
    book.git("rm", "-q", "entries/count.md")
    book.commit_without_hooks("Drop the count")
    book.git("push", "--no-verify")
    work(book, {"threads/frost.md": "\nColder.\n", "state.md": "\nCold.\n"}, "wip")
    assert "--unpushed" not in book.cli("check", status=1).output
    book.git("push", "../origin.git", "main:spare")
    add_host(book, "public")
    output = refused(book, "public", "main")
    assert re.findall(r"error\[(.*)\]", output) == ["secret-found"]


@pytest.mark.slow
def test_a_forced_push_may_reword_but_not_drop_an_entry_even_one_never_fetched(book):
    work(book)
    book.git("push")
    book.git("commit", "--no-verify", "--amend", "-m", "Note the bitter night" + WHY)
    book.git("push", "--force")
    book.git("clone", "-q", "../origin.git", "../other")
    other = type(book)(book.path.parent / "other")
    work(other, {"entries/hail.md": "# Hail\n\nIt took the blossom.\n"}, "Report the hail")
    other.git("push")
    work(book)
    assert "git pull" in refused(book, "--force")
    assert "history-removed" in refused(book, "--force")
    book.git("pull", "--rebase")
    book.git("push")


@pytest.mark.slow
def test_a_branch_beside_the_trunk_may_revise_its_own_entry(book):
    work(book, {"threadbook.yml": "history: {trunk: main}\n"}, "Review in pull requests")
    book.git("push")
    book.git("switch", "-qc", "side")
    work(book, {"entries/hail.md": "# Hail\n\nIt took the blossom.\n"}, "Report the hail")
    book.git("push", "origin", "side")
    book.edit("entries/hail.md", "blossom", "fruit")
    book.git("commit", "-a", "--amend", "--no-edit", "--no-verify")
    book.git("switch", "-q", "main")
    book.git("push", "--force", "origin", "side")
    book.git("switch", "-q", "side")
    book.edit("entries/count.md", "212", "300")
    book.commit_without_hooks("Count the trees again")
    assert "history-rewritten" in refused(book, "origin", "side")


@pytest.mark.parametrize("kind", ["shell", "link", "folder", "pre-commit"])
@pytest.mark.slow
def test_an_own_hook_gets_its_refs_and_arguments_and_only_after_the_check(book, tmp_path, kind):
    hook = book.path / ".git/hooks/pre-push"
    hook.unlink()
    put_hook(hook if kind in ("shell", "pre-commit") else tmp_path / "own/pre-push", RECORDER)
    if kind == "link":
        hook.symlink_to(tmp_path / "own/pre-push")
    elif kind == "folder":
        book.git("config", "core.hooksPath", tmp_path / "own")
    elif kind == "pre-commit":
        book.env = {"PRE_COMMIT_HOME": str(tmp_path / "pre-commit")}
        work(book, {".pre-commit-config.yaml": "repos: []\n"}, "Use pre-commit")
        book.run(sys.executable, "-m", "pre_commit", "install", "-t", "pre-push")
    book.cli("init")
    work(book)
    new, old = book.git("rev-parse", "main", "origin/main").split()
    book.git("push")
    work(book, LEAK)
    assert "secret-found" in refused(book)
    given = book.read(".git/given").replace(".legacy", "")
    assert given == f"pre-push origin ../origin.git\nrefs/heads/main {new} refs/heads/main {old}\n"


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="git-lfs is not installed")
@pytest.mark.parametrize("first", ["lfs", "threadbook"])
@pytest.mark.slow
def test_git_lfs_uploads_its_files_but_none_with_a_key(book, first):
    if first == "lfs":
        (book.path / ".git/hooks/pre-push").unlink()
    book.git("lfs", "install", "--local", *(["--skip-repo"] if first == "threadbook" else []))
    book.cli("init")
    book.git("lfs", "track", "*.log")
    work(book, {"raw/cold.log": "Minus three.\n"})
    book.git("push")
    work(book, {"raw/sensor.log": f"token {KEY}\n"})
    assert "secret-found" in refused(book)
    uploaded = book.path.parent.glob("origin.git/lfs/objects/*/*/*")
    assert [file.read_text() for file in uploaded] == ["Minus three.\n"]


@pytest.mark.slow
def test_an_older_threadbook_does_not_stop_every_push(book, tmp_path):
    book.edit(".git/threadbook/check-push", "python=", "python=/gone")
    work(book, LEAK)
    assert "secret-found" in refused(book)  # the one on the PATH
    put_hook(tmp_path / "old/threadbook", '#!/bin/sh\n[ "$2" = --help ] && echo --staged\n')
    book.env = {"PATH": f"{tmp_path / 'old'}{os.pathsep}{os.environ['PATH']}"}
    assert "is not checked" in book.run("git", "push").stderr


@pytest.mark.slow
def test_a_bare_copy_is_redacted_too_and_one_on_the_remote_is_named(book):
    password = "Vq7" + "xT!k29Lm" + "zR4w"
    work(book, {"raw/call.md": f"Try {password} first.\n"})
    book.git("push")
    work(book, {"raw/env.md": f"db password: {password}\n"})
    book.append({"threads/frost.md": f"\nIt opens with {password}\n"})
    output = book.cli("redact", "--unpushed").output
    assert "A remote already has it, in raw/call.md. Revoke" in output
    assert book.git("grep", password, check=False) == ""
    book.cli("save", "-m", "Hide the password", "--why", "It was copied by mistake")
    book.git("push")
    assert book.git("grep", password, "origin/main", check=False) == ""


@pytest.mark.parametrize("folder", ["", "notes/"])
@pytest.mark.slow
def test_a_key_in_the_message_of_a_commit_that_leaves_the_book_alone(project, folder):
    add_book(project, folder)
    add_host(project)
    project.git("push", "-qu", "origin", "main")
    project.cli("init", folder or ".")
    project.write({"code.py": "1\n"})
    project.git("add", "code.py")
    project.git("commit", "-m", "Call the sensor", "-m", f"Tested with {KEY}")
    assert "commit message holds" in refused(project)
    project.cli("redact", "--unpushed", cwd=folder or ".")
    project.git("push")
    assert not host_has_key(project)
