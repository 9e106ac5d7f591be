"""Reading a template from its repository, and merging its text with the user's."""

import os
from unittest import mock

import pytest

from repo import WHY
from threadbook.base.errors import ThreadbookError
from threadbook.git.repository import git_in
from threadbook.git.template_repo import TemplateRepo, remove_tree

posix = pytest.mark.skipif(os.name == "nt", reason="it needs POSIX modes and symlinks")


def test_only_the_top_of_a_repository_with_a_template_is_a_source(book, tmp_path):
    assert TemplateRepo.at(book.path) is None
    book.write({"copier.yml": ""})
    head = book.commit("Ask no questions" + WHY)
    assert TemplateRepo.at(book.path)
    assert TemplateRepo.at(book.path / "raw") is None
    assert TemplateRepo.fetched(str(book.path), tmp_path / "bare").commit("main") == head
    assert TemplateRepo.at(tmp_path / "bare")


def test_the_repository_of_a_running_hook_is_not_taken_for_the_source(book, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_DIR", str(book.path / ".git"))
    assert git_in(tmp_path).head is None


def test_the_newest_release_is_the_highest_by_number(book, tmp_path):
    assert TemplateRepo(tmp_path).newest() == TemplateRepo(book.path).newest() == "HEAD"
    for tag in ("v1.9", "v1.10", "1.2", "v2.0rc1"):
        book.git("tag", tag)
    assert TemplateRepo(book.path).newest() == "v1.10"


def test_the_names_times_and_order_of_commits(book):
    source, start = TemplateRepo(book.path), book.head
    book.env["GIT_COMMITTER_DATE"] = "1800000000 +0100"
    last = book.commit("Walk the rows" + WHY)
    book.git("update-ref", "refs/remotes/origin/next", start)
    assert [source.commit(name) for name in ("main", "next", "none")] == [last, start, None]
    assert source.time(last) == 1_800_000_000
    assert source.is_before(start, last)
    assert not source.is_before(last, start)
    assert not source.is_before(last, last)


def test_only_the_templates_own_files_make_a_draft(book):
    book.write({"notes.md": ""})
    assert not TemplateRepo(book.path).has_uncommitted_changes()
    book.write({"template/new.md": ""})
    assert TemplateRepo(book.path).has_uncommitted_changes()


def test_the_address_is_origins_or_else_that_of_the_first_remote_with_the_commit(book, tmp_path):
    assert TemplateRepo(tmp_path).remote_url_with("HEAD") is None
    source = TemplateRepo(book.path)
    book.git("remote", "add", "behind", "../behind")
    book.git("update-ref", "refs/remotes/deleted/main", "HEAD")
    assert source.remote_url_with("HEAD") is None
    for remote in ("team/fork", "mirror", "origin"):
        book.git("remote", "add", remote, f"../{remote}")
        book.git("update-ref", f"refs/remotes/{remote}/main", "HEAD")
        assert source.remote_url_with("HEAD") == f"../{remote}"


@posix
def test_an_export_holds_the_template_alone_with_its_modes(book, tmp_path):
    book.write({"copier.yml": "a: b\n"})
    book.write_script("template/bin/run", "")
    into = tmp_path / "out"
    TemplateRepo(book.path).export(book.commit("Add a template" + WHY), into)
    modes = {
        str(file.relative_to(into)): file.stat().st_mode & 0o777 for file in into.rglob("*") if file.is_file()
    }
    assert modes == {"copier.yml": 0o644, "template/bin/run": 0o755}
    assert (into / "copier.yml").read_text() == "a: b\n"


@pytest.mark.parametrize(("mode", "name"), [("120000", "link"), ("100644", "..\\a"), ("040000", "..")])
def test_an_export_refuses_links_and_ways_out_of_its_folder(book, tmp_path, mode, name):
    kind, path = ("tree", "raw") if mode == "040000" else ("blob", "state.md")
    inner = book.git("mktree", input=f"{mode} {kind} {book.git('rev-parse', f'HEAD:{path}')}\t{name}\n")
    tree = book.git("mktree", input=f"040000 tree {inner}\ttemplate\n")
    with pytest.raises(ThreadbookError, match="is no plain file"):
        TemplateRepo(book.path).export(tree, tmp_path / "out")
    assert not (tmp_path / "out").exists()


@posix
def test_a_tree_goes_with_its_read_only_files_and_without_what_it_links_to(repo, tmp_path):
    repo.write({"locked/a": "", "../outside/a": ""})
    (repo.path / "link").symlink_to("../outside")
    (repo.path / "dangling").symlink_to("gone")
    for name in ("locked/a", "locked", "../outside/a"):
        (repo.path / name).chmod(0o500)
    with mock.patch("shutil.rmtree"):  # root could delete it anyway
        remove_tree(repo.path)
    assert (repo.path / "locked/a").stat().st_mode & 0o777 == 0o700
    remove_tree(repo.path)
    assert not repo.path.exists()
    assert (tmp_path / "outside/a").stat().st_mode & 0o777 == 0o500
