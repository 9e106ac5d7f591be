"""`init` in an empty folder, and in a book that is there already."""

import os
import shutil
import sys

import copier
import pytest
import yaml

from repo import PROJECT


def test_a_new_folder_becomes_a_sound_book_in_one_commit(outside):
    output = outside.cli("init", "deep/a book").output
    book = type(outside)(outside.path / "deep/a book")
    assert "Made a git repository" in output
    assert book.findings() == []
    assert book.git("log", "--format=%s") == "Start the book"
    assert book.git("status", "--porcelain") == ""
    assert book.git("ls-files", "--stage", ".threadbook/run").startswith("100755")
    answers = yaml.safe_load(book.read(".copier-answers.yml"))
    assert answers["project_name"] == "a book"
    assert f"commit='{answers.get('_commit', '')}'" in book.read(".threadbook/run")


@pytest.mark.slow
def test_flags_answer_every_question(project):
    name = 'Qui: "{{ 7*7 }}" 梨'
    flags = ("--domain", "Fiction", "--book-dir", "docs/my book", "--trunk", "dev", "--ci", "gitlab")
    project.cli("init", *flags, "--name", name, "--clients", "gemini, codex", "--example")
    answers = yaml.safe_load(project.read(".copier-answers.yml"))
    assert (answers["project_name"], answers["clients"]) == (name, ["codex", "gemini"])
    assert project.git("branch", "--show-current") == "dev"
    assert [project.exists(name) for name in ("GEMINI.md", "CLAUDE.md", ".gitlab-ci.yml")] == [
        True,
        False,
        True,
    ]
    assert "Session 1" in project.read("docs/my book/session-log.md")
    assert project.findings() == []


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--domain", "ficton"], "fiction"),
        (["--book-dir", "../out"], "inside the project"),
        (["--clients", "clod"], "not one of"),
        (["--trunk", "main", "--workflow", "solo"], "--trunk goes with"),
    ],
)
def test_a_bad_answer_leaves_nothing_behind(outside, flags, words):
    assert words in outside.cli("init", "new/book", *flags, status=2).output
    assert list(outside.path.iterdir()) == []


def test_a_missing_identity_is_named_and_nothing_is_left(outside, monkeypatch):
    outside.write({"config": "[user]\nuseConfigOnly = true\n", "notes/plan.txt": "Mine."})
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(outside.path / "config"))
    monkeypatch.delenv("EMAIL", raising=False)
    assert "git config --global user.name" in outside.cli("init", "notes", status=2).output
    assert [file.name for file in (outside.path / "notes").iterdir()] == ["plan.txt"]


def test_a_folder_that_the_repository_around_it_ignores_gets_its_own(project):
    project.write({".gitignore": "*\n"})
    project.cli("init", "a book")
    assert project.exists("a book/.git")
    assert project.git("rev-list", "--all") == ""


@pytest.mark.slow
def test_a_second_run_changes_nothing(project):
    project.cli("init")
    before = project.files(with_git=True)
    assert "Nothing changed" in project.cli("init").output
    assert project.files(with_git=True) == before
    assert "threadbook update" in project.cli("init", "--domain", "fiction", status=2).output
    assert "a part of the book" in project.cli("init", "people", status=2).output


def test_a_fresh_clone_gets_only_the_hook(old_book, outside):
    outside.git("clone", "-q", old_book.path, "clone")
    clone = type(outside)(outside.path / "clone")
    before = clone.state()
    assert "Installed git hooks" in clone.cli("init").output
    shutil.rmtree(clone.path / "scratch")
    assert clone.state() == before


@pytest.mark.slow
def test_it_finishes_what_plain_copier_began(project, template):
    project.write({"AGENTS.md": "# Pears\n\n" + "Keep the rows straight.\n" * 300, ".gitignore": "*.o\n"})
    before = project.commit("Plant the orchard")
    copier.run_copy(str(template.path), project.path, defaults=True, quiet=True)
    project.append({"identity.md": "\nSpeaks of pears.\n"})
    project.cli("init")
    assert project.git("status", "--porcelain") == ""
    assert "threadbook:begin" in project.read("AGENTS.md")
    assert "/scratch/" in project.read(".gitignore")
    assert before in project.read("threadbook.yml")
    assert "Speaks of pears" in project.git("show", "HEAD:identity.md")
    assert project.errors() == []


@pytest.mark.slow
def test_after_plain_copier_in_a_subfolder_the_job_goes_to_the_top(project, template):
    copier.run_copy(str(template.path), project.path / "notes", defaults=True, quiet=True)
    project.cli("init", "notes")
    assert 'BOOK: "notes"' in project.git("show", "HEAD:.github/workflows/threadbook-notes.yml")
    project.cli("doctor", cwd="notes")


def test_a_book_with_a_handwritten_config_gets_only_the_hook(project):
    project.write({"threadbook.yml": "extends: general\n"})
    project.cli("init")
    assert list(project.files()) == ["threadbook.yml"]
    assert project.exists(".git/hooks/commit-msg")


@pytest.mark.slow
def test_a_domain_file_comes_along_with_its_comments_and_schemas(project):
    folder = PROJECT / "examples/campaign"
    project.cli("init", "--domain", folder / "domain.yml")
    for name in ("domain.yml", "quest.json"):
        assert project.files()[f".threadbook/{name}"] == (folder / name).read_bytes()
    assert project.findings() == []


def test_a_domain_file_as_windows_saves_it(project, outside):
    text = "extends: Fiction\nrules: {commit-reason: off}\nkinds:\n  person: {aliases: {knows: [No, Weiß]}}\n"
    outside.write({"mine.yml": text.replace("\n", "\r\n").encode("utf-16")})
    project.cli("init", "--domain", outside.path / "mine.yml")
    assert project.exists("entries/chapters/README.md")
    assert project.findings() == []


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("kind: {}\n", "mine.yml:1: unknown key `kind`"),
        ("kinds: {clue: {glob: clues/*.md, schema: ./clue.json}}\n", "clue.json is not there"),
        ("extends: ./other.yml\n", "extends another file"),
    ],
)
def test_an_invalid_domain_file_is_refused(outside, text, words):
    outside.write({"mine.yml": text, "other.yml": "extends: general\n"})
    assert words in outside.cli("init", "book", "--domain", "mine.yml", status=2).output
    assert not outside.exists("book")


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.slow
def test_on_a_terminal_it_asks_what_was_not_given(outside):
    import pty
    import select
    import subprocess

    ours, theirs = pty.openpty()
    flags = ["--domain", "general", "--book-dir", ".", "--workflow", "solo", "--clients", "claude"]
    process = subprocess.Popen(
        [sys.executable, "-m", "threadbook", "init", "orchard", *flags, "--ci", "none"],
        cwd=outside.path,
        env=os.environ | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"},
        **dict.fromkeys(("stdin", "stdout", "stderr"), theirs),
    )
    try:
        for question, reply in ((b"called?", b" east\r"), (b"sample", b"n"), (b"vocabulary", b"n\n")):
            shown = b""
            while question not in shown:
                assert select.select([ours], [], [], 120)[0], shown
                shown += os.read(ours, 4096)
            os.write(ours, reply)
        assert process.wait(120) == 0
    finally:
        process.kill()
        os.close(ours)
        os.close(theirs)
    assert "project_name: orchard east" in outside.read("orchard/.copier-answers.yml")
