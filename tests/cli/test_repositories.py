"""The commands in a SHA-256 repository, and in one that keeps files in Git LFS."""

import shutil

import pytest

from fake_secrets import fake
from repo import Repo
from runner import run_cli

pytestmark = pytest.mark.slow

WHY = ("--why", "The season depends on it")


@pytest.mark.parametrize("flavour", ["sha256", "lfs"])
def test_a_day_of_work(tmp_path, monkeypatch, flavour):
    def threadbook(*args, status=0):
        result = run_cli(".", *args)
        assert result.status == status, result.output
        return result.output

    book = Repo(tmp_path / "book")
    book.path.mkdir()
    book.git("init", "-q", f"--object-format={'sha256' if flavour == 'sha256' else 'sha1'}")
    if flavour == "lfs":
        if not shutil.which("git-lfs"):
            pytest.skip("Git LFS is not installed")
        book.git("lfs", "install", "--local", "--skip-repo")
        book.git("lfs", "track", "raw/*.txt")
    book.write({"raw/call.txt": "Ask for Anneke at the desk.\n"})
    book.start_book()
    monkeypatch.chdir(book.path)

    threadbook("new", "person", "Tomas")
    threadbook("tell", "Tomas", "The well is dry", "--from", "Mira")
    threadbook("rename", "Tomas", "Tomas Berg")
    book.write({"drafts/plan.md": "# Plan\n\nDig a well.\n"})
    threadbook("publish", "drafts/plan.md")
    book.append({"raw/call.txt": f"The key is {fake('openrouter')}\n"})
    assert "secret-found" in threadbook("check", status=1)
    threadbook("redact", "raw/call.txt")
    threadbook("save", "-m", "Plan the new well", *WHY)
    assert book.git("status", "--porcelain") == ""

    threadbook("redact", "--text", "Anneke", "--kind", "name")
    threadbook("save", "-m", "Hide a name", *WHY)
    kept = book.read("raw/call.txt")
    assert kept == "Ask for [REDACTED:name] at the desk.\nThe key is [REDACTED:openrouter-key]\n"
    (book.path / "raw/call.txt").unlink()
    assert "history-removed" in threadbook("check", status=1)
    threadbook("check", "--fix")
    assert book.read("raw/call.txt") == kept

    assert "history-redacted" in threadbook("check", "--before", "start")
    assert "Tomas Berg" in threadbook("knows", "The well is dry", "--at", "HEAD")
    assert "Frost" in threadbook("status")
    assert "Dig a well" in threadbook("context")
    assert "Grower" in threadbook("show", "people/mira.md", "--format", "json")
    threadbook("site")
