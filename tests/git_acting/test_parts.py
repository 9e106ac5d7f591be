"""The parts of git/ that commands act with, called directly."""

import hashlib
import os
from unittest import mock

import pytest

from kit import WHY, Repo
from threadbook.git import arrivals, committing, founding, hooks, side
from threadbook.git.lfs import Pointer, Store, pointer_in
from threadbook.git.place import Place
from threadbook.git.repository import Repository
from threadbook.git.scratch import find_scratch
from threadbook.git.sources import Source

posix = pytest.mark.skipif(os.name == "nt", reason="it needs POSIX names and modes")


def git_of(repo):
    return Repository.find(repo.path)


def test_a_file_keeps_its_first_arrival_and_known_commits_are_not_read_again(book):
    def arrived(tip):
        with (
            Place(book.path) as place,
            mock.patch.object(arrivals, "read_log", wraps=arrivals.read_log) as log,
        ):
            found = arrivals.arrivals(place.objects, tip, "raw/")
        return found, [call.args[2] for call in log.call_args_list]

    first = book.git("rev-parse", "HEAD")
    assert arrived(None) == ({}, [])
    assert arrived(first) == ({"raw/count.md": (0, first)}, [[]])
    book.git("mv", "raw/count.md", "raw/trees.md")
    book.commit("Rename the count" + WHY)
    book.write({"raw/count.md": "Anew.\n"})
    book.write({"raw/hail.md": "Hail.\n"})
    last = book.commit("Note the hail" + WHY)
    expected = {"raw/count.md": (0, first), "raw/trees.md": (0, first), "raw/hail.md": (2, last)}
    assert arrived(last) == (expected, [[first]])


def test_the_day_of_a_commit_is_its_authors(book):
    book.env["GIT_AUTHOR_DATE"] = "2026-03-02T00:15:00+05:30"
    commit = book.commit("Walk the rows" + WHY)
    with Place(book.path) as place:
        assert arrivals.day_of(place.objects, commit) == "2026-03-02"
        assert arrivals.day_of(place.objects, book.git("rev-parse", "HEAD^{tree}")) == ""


@pytest.mark.parametrize("storage", [None, "elsewhere"])
def test_a_pointer_leads_only_to_a_whole_file(repo, storage):
    name = hashlib.sha256(b"rows").hexdigest()
    pointer = pointer_in(f"version https://git-lfs.github.com/spec/v1\noid sha256:{name}\nsize 4\n".encode())
    assert pointer == Pointer(name, 4)
    if storage:
        repo.git("config", "lfs.storage", storage)
    path = f".git/{storage or 'lfs'}/objects/{name[:2]}/{name[2:4]}/{name}"
    for data, found in (("row", None), ("rows", repo.path / path)):
        repo.write({path: data})
        assert Store(git_of(repo)).file_of(pointer) == found


def test_worktrees_share_the_first_ones_scratch(book, tmp_path):
    book.git("worktree", "add", "../other")
    Repo(tmp_path).write({"loose/threadbook.yml": ""})
    for start, top in (("a book", "a book"), ("other", "a book"), ("loose", "loose")):
        with Place(tmp_path / start) as place:
            assert find_scratch(place, place.working_book().config) == tmp_path / top / "scratch"


@posix
@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("#!/usr/bin/env bash\n", "Added one line"),
        ("# not for sh\n", "now commit-msg."),
        (None, "now commit-msg."),
    ],
)
def test_only_a_shell_script_gets_a_line_and_other_hooks_are_kept(repo, text, said):
    hook = repo.path / ".git/hooks/commit-msg"
    if text:
        hook.write_text(text)
        hook.chmod(0o755)
    else:
        hook.symlink_to("gone")
    assert said in hooks.install(git_of(repo))
    assert (repo.path / ".git" / hooks.PYTHON).is_file()
    hook.chmod(0o645)
    assert not hooks.is_installed(git_of(repo))


def test_the_ignored_paths_are_all_named(repo):
    repo.write({".gitignore": "a*\n"})
    assert founding.ignored(git_of(repo), ["a1", "b", "a2"]) == {"a1", "a2"}


def test_the_remote_names_the_trunk_and_origin_is_the_first_address(book):
    for remote in ("mirror", "origin"):
        book.git("remote", "add", remote, f"../{remote}")
        book.git("update-ref", f"refs/remotes/{remote}/next", "HEAD")
    book.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/next")
    assert founding.likely_trunk(git_of(book)) == "next"
    assert Source(book.path).address_of("HEAD") == "../origin"


def test_a_folder_within_a_templates_repository_is_no_source(book, tmp_path):
    book.write({"copier.yml": ""})
    book.commit("Ask no questions" + WHY)
    assert Source.at(book.path)
    assert Source.at(book.path / "raw") is None
    assert Source(tmp_path).newest() == "HEAD"


def test_what_came_since_a_commit(book):
    start = book.git("rev-parse", "HEAD")
    assert committing.commits_since(git_of(book), start) == []
    for name in "ab":
        book.write({name: name})
        last = book.commit("Add a letter" + WHY)
    assert side.changed_by(git_of(book), last) == ["b"]
    assert side.changed_by(git_of(book), last, start) == ["a", "b"]


@posix
def test_a_side_tree_goes_with_its_read_only_folders(book, tmp_path):
    tree = side.SideTree(git_of(book), tmp_path / "side")
    tree.create("HEAD")
    (tree.folder / ".git").unlink()
    (tree.folder / "raw").chmod(0o500)
    tree.remove()
    assert not tree.folder.exists()


@posix
def test_staging_waits_for_a_locked_index(book, monkeypatch):
    book.write({"a\tb": "", ".git/index.lock": ""})
    monkeypatch.setattr(committing.time, "sleep", lambda _: (book.path / ".git/index.lock").unlink())
    committing.stage(git_of(book), ["a\tb"])
    assert committing.index_entries(git_of(book), ["a\tb"])["a\tb"].startswith("100644 ")


@posix
def test_what_a_refusing_hook_says_stands_on_its_own_line(book, tmp_path):
    book.write({".git/hooks/pre-commit": "#!/bin/sh\necho Not today; exit 1\n", "a": ""})
    (book.path / ".git/hooks/pre-commit").chmod(0o755)
    book.git("add", "a")
    with pytest.raises(committing.CommitRefused, match="“Add a”:\nNot today"):
        committing.commit_staged(git_of(book), ["a"], "Add a\n", tmp_path)
