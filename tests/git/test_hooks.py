"""Wiring the hooks in beside the user's. tests/commands/scaffold/ runs the check behind it."""

import os
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import threadbook
from threadbook.base.errors import ThreadbookError
from threadbook.git import hooks

pytestmark = pytest.mark.skipif(os.name == "nt", reason="it needs POSIX modes and symlinks")

HOOK, ASIDE, CHECK = ".git/hooks/commit-msg", ".git/hooks/commit-msg.before-threadbook", f".git/{hooks.CHECK}"
MINE = "echo mine >>ran"


def ran(repo, message="Walk the rows"):
    """What a commit runs, with a stand-in for the check."""
    repo.write({CHECK: "echo check >>ran\n", "ran": ""})
    repo.git("commit", "--allow-empty", "-m", message)
    return repo.read("ran").split()


def test_a_first_hook_and_a_second_run_that_writes_nothing(repo):
    git = repo.repository
    assert hooks.unchecked(git)
    assert hooks.install(git) == "Installed git hooks that check commits and pushes."
    package = Path(threadbook.__file__).resolve().parent
    assert repo.read(f".git/{hooks.PYTHON}") == f"{sys.executable}\n{package}\n"
    assert hooks.install(git) is None
    assert ran(repo) == ["check"]
    assert hooks.install(git) == "Pointed the git hooks at this Threadbook."
    (repo.path / CHECK).unlink()
    assert hooks.unchecked(git)


def test_a_hook_that_its_owner_may_not_run_is_fixed(repo):
    git = repo.repository
    hooks.install(git)
    text = repo.read(HOOK)
    (repo.path / HOOK).chmod(0o645)
    assert hooks.unchecked(git)
    assert "executable again" in hooks.install(git)
    assert not hooks.unchecked(git)
    assert repo.read(HOOK) == text


def test_on_windows_a_hook_needs_no_mode(repo, monkeypatch):
    hooks.install(repo.repository)
    (repo.path / HOOK).chmod(0o644)
    monkeypatch.setattr(hooks, "sys", SimpleNamespace(platform="win32"))
    assert not hooks.unchecked(repo.repository)


@pytest.mark.parametrize(
    ("script", "is_found"),
    [("python='{0}'\npackage='{0}'", True), ("python='{0}'\npackage='{0}/gone'", False), ("", False)],
)
def test_the_checker_is_found_while_both_its_paths_exist(repo, script, is_found):
    repo.write({f".git/{hooks.CHECK_PUSH}": script.format(repo.path)})
    assert hooks.finds_checker(repo.repository) == is_found


@pytest.mark.parametrize("first", ["#!/bin/sh", "#!/usr/bin/env sh", "#!/bin/sh -e"])
def test_a_shell_script_gets_one_line(repo, first):
    repo.write_script(HOOK, MINE + "; exit 0", first)
    assert "Added one line" in hooks.install(repo.repository)
    assert ran(repo) == ["check", "mine"]


@pytest.mark.parametrize(
    ("first", "body"),
    [
        ("#!/usr/bin/awk -f", 'BEGIN { print "mine" >>"ran" }'),
        ("# not for sh", MINE),
        ("#!/bin/sh", f"'''true' ''\n{MINE}"),  # the start of a script that is Python too
    ],
)
def test_any_other_hook_stays_in_place_and_runs_first(repo, first, body):
    repo.write_script(HOOK, body, first)
    assert "unchanged" in hooks.install(repo.repository)
    assert repo.read(HOOK) == f"{first}\n{body}\n"
    assert ran(repo) == ["mine", "check"]


def test_a_hook_that_was_switched_off_stays_off(repo):
    repo.write_script(HOOK, MINE).chmod(0o644)
    hooks.install(repo.repository)
    assert ran(repo) == ["check"]


@pytest.mark.parametrize("target", ["running", "off, with our line", "gone"])
def test_a_link_stays_a_link(repo, target):
    repo.write_script("running", MINE)
    repo.write({"off, with our line": f"#!/bin/sh\nsh .git/{hooks.CHECK}\n"})
    (repo.path / HOOK).symlink_to(f"../../{target}")
    hooks.install(repo.repository)
    assert (repo.path / HOOK).readlink() == Path(f"../../{target}")
    assert ran(repo) == (["mine", "check"] if target == "running" else ["check"])


@pytest.mark.parametrize("kind", ["link", "python", "program"])
def test_a_hook_finds_its_work_by_its_own_name_and_folder(repo, kind):
    if kind == "link":
        repo.write_script(".git/hooks/all", 'echo "${0##*/}" "$(cat "$(dirname "$0")/word")" >>ran')
        (repo.path / HOOK).symlink_to("all")
    elif kind == "python":
        body = "import sys, pathlib\nme = pathlib.Path(sys.argv[0])\n"
        body += "print(me.name, me.with_name('word').read_text(), file=open('ran', 'a'))"
        repo.write_script(HOOK, body, f"#!{sys.executable}")
    else:  # a shell that runs the message as its script, and tells the name that it was called by
        shutil.copy(shutil.which("bash"), repo.path / HOOK)
    repo.write({".git/hooks/word": "beside"})
    hooks.install(repo.repository)
    message = 'echo "${BASH##*/}" "$(cat "${BASH%/*}/word")" >>ran'
    assert ran(repo, message) == ["commit-msg", "beside", "check"]


def test_a_hook_that_the_first_release_renamed_gets_its_name_back(repo):
    repo.write_script("dispatch", 'echo "${0##*/}" >>ran')
    (repo.path / ASIDE).symlink_to("../../dispatch")
    wrapper = (
        'yours="$(git rev-parse --git-common-dir)/hooks/commit-msg.before-threadbook"\n'
        '[ ! -x "$yours" ] || "$yours" "$@" || exit\n'
        'threadbook="$(git rev-parse --git-common-dir)/threadbook-check"; '
        '[ ! -f "$threadbook" ] || sh "$threadbook" "$1" || exit  # added by `threadbook init`'
    )
    repo.write_script(HOOK, wrapper)
    assert ran(repo) == ["commit-msg.before-threadbook", "check"]
    assert "its name back" in hooks.install(repo.repository)
    assert ran(repo) == ["commit-msg", "check"]
    assert not os.path.lexists(repo.path / ASIDE)


def test_a_commit_is_checked_once_when_git_is_sent_elsewhere_later(repo):
    hooks.install(repo.repository)
    (repo.path / ".git/hooks/pre-push").unlink()
    repo.write_script(".git/hooks/pre-push", "", "#!/usr/bin/awk -f")
    hooks.install(repo.repository)
    assert ran(repo) == ["check"]


def test_pre_commit_keeps_its_hook_and_runs_ours(repo):
    hook = repo.write_script(HOOK, f'# File generated by pre-commit\n"$0.legacy" "$@"; {MINE}')
    git, text = repo.repository, repo.read(HOOK)
    hooks.install(git)
    assert not hooks.unchecked(git)
    assert repo.read(HOOK) == text
    assert ran(repo) == ["check", "mine"]
    for file in (hook, hook.with_suffix(".legacy")):
        file.chmod(0o644)
        assert hooks.unchecked(git)
        file.chmod(0o755)


@pytest.mark.parametrize("way", ["setting", "link"])
def test_a_folder_of_the_users_hooks_stays_as_it_is_and_still_runs(repo, way):
    repo.path = repo.path.rename(repo.path.with_name("a [book]"))
    for name in ("pre-commit", "commit-msg", "post-index-change"):
        repo.write_script(f"mine/{name}", f"echo {name} >>ran")
    if way == "setting":
        repo.git("config", "core.hooksPath", "mine")
    else:
        (repo.path / ".git/hooks").rmdir()
        (repo.path / ".git/hooks").symlink_to("../mine")
    before = {file: file.read_bytes() for file in repo.path.glob("mine/*")}
    assert "run as before" in hooks.install(repo.repository)
    assert {file: file.read_bytes() for file in repo.path.glob("mine/*")} == before
    run = ran(repo)
    assert "post-index-change" in run  # too frequent to be relayed unless the user has one
    assert [name for name in run if name != "post-index-change"] == ["pre-commit", "commit-msg", "check"]


def test_in_a_moved_repository_the_users_hooks_and_the_check_still_run(repo, tmp_path):
    repo.write_script("mine/commit-msg", MINE)
    repo.git("config", "core.hooksPath", "mine")
    hooks.install(repo.repository)
    repo.path = repo.path.rename(tmp_path / "moved")
    assert ran(repo) == ["mine", "check"]


def test_a_program_called_config_among_the_hooks_is_no_hook(repo):
    repo.write_script("bin/config", MINE)
    repo.git("config", "core.hooksPath", "bin")
    hooks.install(repo.repository)
    assert ran(repo) == ["check"]


def test_a_second_run_gets_ahead_of_a_later_setting(repo):
    repo.git("config", "core.hooksPath", "missing")
    hooks.install(repo.repository)
    repo.append({".git/config": "[core]\nhooksPath = later\n"})
    assert hooks.unchecked(repo.repository)
    hooks.install(repo.repository)
    assert ran(repo) == ["check"]


def test_a_setting_that_cannot_be_overridden_is_refused_with_the_line_to_add(repo, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_PARAMETERS", "'core.hooksPath=mine'")
    with pytest.raises(ThreadbookError, match="cannot override") as refusal:
        hooks.install(repo.repository)
    where, line = refusal.value.hint.splitlines()[:2]
    assert str(repo.path / "mine/commit-msg") in where
    repo.write_script("mine/commit-msg", line)
    assert ran(repo) == ["check"]
