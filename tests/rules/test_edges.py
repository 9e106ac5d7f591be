"""Corners that the convention leaves open, or that only other commands reach."""

import os

import pytest

from fake_secrets import fake
from kit import WHY
from threadbook.audit import findings_of
from threadbook.git import fingerprint
from threadbook.git.place import Place
from threadbook.git.repository import GitError, Repository
from threadbook.rules.subject import Subject
from warmth import cold


def found(book, *flags, family=""):
    findings = cold(book.path, "check", "--format=json", *flags).findings
    return [f"{it['severity']} {it['rule']} {it['path']}" for it in findings if it["rule"].startswith(family)]


def test_switching_a_rule_on_is_not_blocked_by_its_old_findings(book):
    book.write({"threadbook.yml": "rules: {file-conflict: 'off'}\n", "identity.md": "<<<<<<< HEAD\n"})
    book.commit("Leave the conflict for later" + WHY)
    book.write({"threadbook.yml": ""})
    book.git("add", "-A")
    assert found(book, "--staged", family="file") == ["warning file-conflict identity.md"]


def test_a_merge_does_not_end_the_fault_of_an_empty_file_that_became_a_link(book):
    book.write({"raw/a.txt": ""})
    book.commit("Open a page" + WHY)
    book.git("switch", "-c", "side")
    (book.path / "raw/a.txt").unlink()
    (book.path / "raw/a.txt").symlink_to("count.md")
    book.commit("Point the page at the count" + WHY)
    book.git("switch", "main")
    book.git("merge", "--no-ff", "side")
    assert found(book, family="history") == ["error history-removed raw/a.txt"]


def test_of_the_files_that_a_command_names_only_the_books_are_judged(book):
    paths = ["src/gate.py", "raw/gate.txt"]
    book.write(dict.fromkeys(paths, fake("github")))
    with Place(book.path) as place:
        subject = Subject(place.working_book(), only=paths)
        assert (
            list(subject.files()) == [it.path for it in findings_of(subject, ["secret-found"])] == paths[1:]
        )


def test_a_failure_of_git_names_its_command(repo):
    with pytest.raises(GitError, match="git cat-file"):
        Repository.find(repo.path).run("cat-file", "blob", "missing")


def test_a_large_file_that_was_just_given_an_old_date_has_no_fingerprint(tmp_path, monkeypatch):
    monkeypatch.setattr(fingerprint, "_HASHED_BYTES", 1)
    monkeypatch.setattr(fingerprint, "_SETTLED_NS", 10**15)  # days, so that a slow machine changes nothing
    (file := tmp_path / "a").write_text("ab")
    os.utime(file, (0, 0))
    with pytest.raises(fingerprint._Unsettled):
        fingerprint._mark(file)
