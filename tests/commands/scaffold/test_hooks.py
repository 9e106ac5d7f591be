"""The hook under real commits, beside the hooks that users have."""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from repo import BOOK, WHY

OWN_HOOK = '#!/bin/sh\necho "${0##*/}" >> "$(git rev-parse --git-common-dir)/ran"\nexit 0\n'
PYTHON_HOOK = f"#!{sys.executable}\nopen('.git/ran', 'a').write('commit-msg\\n')\n"


def add_book(project, folder=""):
    project.write({folder + name: text for name, text in (BOOK | {"threadbook.yml": "format: 1\n"}).items()})
    project.commit_without_hooks("Start the orchard book")


@pytest.fixture
def book(project):
    add_book(project)
    return project


def put_hook(file, text=OWN_HOOK):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    file.chmod(0o755)


def assert_guards(book, folder=""):
    book.write({folder + "entries/count.md": "# Tree count\n\nThere are no trees.\n"})
    done = book.run("git", "commit", "-am", "Count the trees again" + WHY, check=False)
    assert done.returncode
    assert "history-rewritten" in done.stdout + done.stderr
    book.git("checkout", "HEAD", "--", ".")


def commit_work(book, folder=""):
    book.append({folder + "threads/frost.md": "\nColder.\n"})
    done = book.run("git", "commit", "-qam", "Note the cold night" + WHY)
    return done.stdout + done.stderr


def assert_is_settled(book):
    def files():
        return {path: data for path, data in book.files(with_git=True).items() if "/cache/" not in path}

    before = files()
    assert "Nothing changed" in book.cli("init").output
    assert files() == before


@pytest.mark.slow
def test_it_works_with_no_threadbook_on_the_path(book):
    book.cli("init")
    book.write({"yaml.py": "raise SystemExit('a module of the project was imported')\n"})
    folders = {Path(shutil.which(name)).parent for name in ("git", "sh", "tr")}
    book.env = {"PATH": os.pathsep.join(map(str, folders))}
    assert_guards(book)
    assert "error" not in commit_work(book)


@pytest.mark.slow
def test_a_ci_job_is_not_taken_for_a_book(book):
    book.cli("init")
    book.write({".github/workflows/threadbook.yml": "name: Threadbook\n"})
    book.commit("Check each push" + WHY)
    assert_guards(book)


def test_a_merge_is_checked(book):
    book.git("switch", "-qc", "side")
    commit_work(book)
    book.git("switch", "-q", "main")
    book.cli("init")
    book.git("merge", "--no-ff", "--no-edit", "side")
    book.git("reset", "-q", "--hard", "HEAD^")
    book.git("merge", "--no-ff", "--no-commit", "side")
    book.git("rm", "-q", "entries/count.md")
    assert "history-removed" in book.run("git", "commit", "--no-edit", check=False).stderr


@pytest.mark.slow
def test_each_book_of_a_repository_is_checked_when_it_is_touched(project):
    project.write({"code.py": "1\n"})
    project.commit_without_hooks("Begin the code")
    project.git("branch", "no-book")
    add_book(project, "a 梨/")
    add_book(project, "-b/deep/")
    project.cli("init", "a 梨")
    assert_guards(project, "a 梨/")
    assert_guards(project, "-b/deep/")
    project.write({"code.py": "2\n", "a 梨/threadbook.yml": "not: [valid"})
    project.git("commit", "-qm", "wip", "code.py")
    project.git("switch", "-qf", "no-book")
    project.git("commit", "-qm", "wip", "--allow-empty")


def test_a_merge_that_drops_the_other_side_is_checked_in_a_subfolder(project):
    add_book(project, "notes/")
    project.git("switch", "-qc", "side")
    project.write({"notes/entries/frost.md": "# Frost\n\nIt took the blossom.\n"})
    project.commit_without_hooks("Report the frost")
    project.git("switch", "-q", "main")
    project.cli("init", "notes")
    done = project.run("git", "merge", "--no-ff", "--no-edit", "-s", "ours", "side", check=False)
    assert done.returncode
    assert "history-removed" in done.stdout + done.stderr


@pytest.mark.slow
def test_a_worktree_is_checked(project):
    add_book(project, "notes/")
    project.git("worktree", "add", "-q", "../other")
    other = type(project)(project.path.parent / "other")
    other.cli("init", "notes")
    assert_guards(other, "notes/")
    assert_guards(project, "notes/")


@pytest.mark.parametrize("kind", ["shell", "python", "both", "link"])
@pytest.mark.slow
def test_an_own_hook_still_runs(book, kind):
    hook = book.path / ".git/hooks/commit-msg"
    both = f"#!/bin/sh\n'''exec' \"{sys.executable}\" \"$0\"\n' '''\n{PYTHON_HOOK}"
    text = {"python": PYTHON_HOOK, "both": both}.get(kind, OWN_HOOK)
    put_hook(book.path.parent / "shared" if kind == "link" else hook, text)
    if kind == "link":
        hook.symlink_to("../../../shared")
    book.cli("init")
    commit_work(book)
    assert book.read(".git/ran").count("commit-msg") == 1
    assert_guards(book)
    assert_is_settled(book)
    assert kind != "link" or book.read("../shared") == OWN_HOOK


@pytest.mark.slow
def test_a_tracked_folder_of_hooks_is_unchanged_and_still_runs(book):
    for name in ("pre-commit", "commit-msg"):
        put_hook(book.path / ".husky" / name)
    book.commit_without_hooks("Share our hooks")
    book.git("config", "core.hooksPath", ".husky")
    (book.path / ".git/ran").unlink(missing_ok=True)
    book.cli("init")
    assert book.git("status", "--porcelain") == ""
    book.git("config", "core.hooksPath", ".husky")  # as husky does on each install
    put_hook(book.path / ".husky/post-commit")
    commit_work(book)
    assert book.read(".git/ran").split() == ["pre-commit", "commit-msg", "post-commit"]
    assert_is_settled(book)
    book.git("worktree", "add", "-q", "../other")
    assert_guards(type(book)(book.path.parent / "other"))
    put_hook(book.path / ".husky/pre-commit", "#!/bin/sh\nexit 1\n")
    assert book.run("git", "commit", "--allow-empty", "-m", "Try it", check=False).returncode


@pytest.mark.slow
def test_global_hooks_are_unchanged_and_outlive_a_move(book, tmp_path, monkeypatch):
    put_hook(tmp_path / "hooks/commit-msg")
    config = Path(shutil.copy(os.environ["GIT_CONFIG_GLOBAL"], tmp_path))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(config))
    book.git("config", "--global", "core.hooksPath", tmp_path / "hooks")
    before = config.read_bytes()
    book.cli("init")
    assert_guards(book)
    assert (config.read_bytes(), (tmp_path / "hooks/commit-msg").read_text()) == (before, OWN_HOOK)

    moved = type(book)(book.path.rename(tmp_path / "moved [1]"))
    commit_work(moved)
    assert moved.read(".git/ran").split() == ["commit-msg"] * 2
    assert_guards(moved)


@pytest.mark.parametrize("first", ["pre-commit", "threadbook"])
@pytest.mark.slow
def test_the_pre_commit_framework_keeps_working(book, tmp_path, first):
    hook = "{id: own, name: Our own check, language: system, entry: 'true', stages: [commit-msg]}"
    book.write({".pre-commit-config.yaml": f"repos: [{{repo: local, hooks: [{hook}]}}]\n"})
    book.commit_without_hooks("Check our messages")
    book.env = {"PRE_COMMIT_HOME": str(tmp_path / "pre-commit")}
    if first == "threadbook":
        book.cli("init")
    book.run(sys.executable, "-m", "pre_commit", "install", "-t", "commit-msg")
    if first == "pre-commit":
        book.cli("init")
    assert "Our own check" in commit_work(book)
    assert_guards(book)
    assert_is_settled(book)


def test_when_its_threadbook_is_gone_the_hook_finds_another_or_says_so(book):
    book.cli("init")
    book.edit(".git/threadbook-check", "python=", "python=/gone")
    book.edit(".git/threadbook/check-push", "python=", "python=/gone")
    assert "is gone" in book.cli("doctor", status=1).output
    assert_guards(book)
    book.edit(".git/threadbook-check", "command -v threadbook", "command -v no-such-threadbook")
    assert "--no-verify" in book.run("git", "commit", "--allow-empty", "-m", "Try it", check=False).stderr
    book.cli("init")
    book.cli("doctor")


@pytest.fixture
def clone(book):
    book.git("clone", "-q", "-c", "threadbook.installHooks=true", ".", "../clone")
    return type(book)(book.path.parent / "clone")


@pytest.mark.parametrize("command", [("new", "thread", "Hail"), ("note", "Ask about the ladder")])
def test_the_first_command_that_writes_guards_a_clone(clone, command):
    assert "Installed git hooks that check commits and pushes" in clone.cli(*command).output
    assert "Installed" not in clone.cli("new", "thread", "Wasps").output
    assert_guards(clone)


@pytest.mark.slow
def test_a_dry_run_installs_nothing_and_json_stays_json(clone):
    save = ("save", "-m", "Walk the north rows", "--why", "Frost is due")
    clone.cli(*save, "--dry-run")
    assert "commits and pushes are not checked" in clone.cli("status").output
    done = clone.spawn(*save, "--format", "json")
    assert json.loads(done.stdout)
    assert "Installed git hooks" in done.stderr
    assert "not checked" not in clone.cli("status").output


@pytest.mark.parametrize("setting", [("threadbook.installHooks", "no"), ("core.hooksPath", os.devnull)])
def test_a_user_who_switched_hooks_off_gets_none(clone, setting):
    clone.git("config", *setting)
    assert "Installed" not in clone.cli("new", "thread", "Hail").output
    assert not clone.exists(".git/threadbook-check")


def test_a_clone_with_only_the_commit_hook_gains_the_other(clone):
    clone.cli("init")
    for name in (".git/hooks/pre-push", ".git/threadbook/check-push"):
        (clone.path / name).unlink()
    assert "pushes are not checked" in clone.cli("doctor", status=1).output
    assert "hooks that check pushes" in clone.cli("new", "thread", "Hail").output


def test_hooks_that_cannot_be_installed_do_not_fail_the_write(clone):
    shutil.rmtree(clone.path / ".git/hooks")
    clone.write({".git/hooks": "no folder"})
    assert "could not be installed" in clone.cli("new", "thread", "Hail").output
    assert clone.exists("threads/hail.md")
