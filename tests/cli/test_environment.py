"""The same book gives the same report, whatever the locale, git's config and the terminal."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from fake_secrets import fake
from repo import BOOK, WHY, Repo

ENTRY = "entries/Zählung 梨.md"
HOSTILE = {
    "core.quotepath": "true",
    "core.commentChar": ";",
    "core.autocrlf": "true",
    "core.safecrlf": "warn",
    "core.abbrev": "5",
    "core.pager": "false",
    "color.ui": "always",
    "commit.verbose": "true",
    "diff.renames": "copies",
    "diff.noprefix": "true",
    "diff.relative": "true",
    "diff.external": "false",
    "diff.autoRefreshIndex": "false",
    "format.pretty": "oneline",
    "log.showSignature": "true",
    "log.showRoot": "false",
    "log.follow": "true",
    "log.decorate": "full",
    "log.diffMerges": "off",
    "i18n.logOutputEncoding": "utf-16",
    "status.showUntrackedFiles": "no",
    "trailer.ifExists": "replace",
    "alias.log": "!false",
    "alias.commit": "!false",
}


def make_hostile(book):
    rows = (f'[{key.split(".")[0]}]\n{key.split(".")[1]} = "{value}"\n' for key, value in HOSTILE.items())
    book.append({".git/config": "".join(rows)})


@pytest.fixture(scope="module")
def broken(tmp_path_factory):
    book = Repo(tmp_path_factory.mktemp("broken"))
    book.env = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2026-03-01T12:00:00Z")
    book.git("init", "-q", "--template=")
    book.write({ENTRY: "# Zählung\n\nNeun Bäume.\n"})
    book.start_book()
    book.edit(ENTRY, "Neun", "Zehn")
    book.commit("update")
    book.append({"people/mira.md": f"\nHer [lease](lease.md) is behind the token {fake('github')}\n"})
    return book


def test_the_report_reads_as_stored(broken):
    stored = Path(__file__).with_name("report.txt").read_text("utf-8")
    assert broken.cli("check", status=1).output == stored


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
@pytest.mark.slow
def test_any_locale_and_config_give_the_same_report(broken, tmp_path, locale):
    book = broken.copy(tmp_path / "Bücher")
    make_hostile(book)
    book.env = {"LC_ALL": locale, "LANGUAGE": "de", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert book.spawn("check", check=False, cwd="people").stdout == broken.cli("check", status=1).output
    book.spawn("check", "--fix", check=False)
    book.spawn("redact", "--text", "Bäume", ENTRY)
    assert book.read(ENTRY).startswith("# Zählung\n\nNeun [REDACTED:text].\n\n## Addendum")


@pytest.mark.slow
def test_the_hook_reads_a_message_as_git_stores_it(book):
    make_hostile(book)
    book.append({"people/mira.md": f"- {fake('npm')}\n"})
    book.git("commit", "-qan", "-m", "Note the token" + WHY)
    book.write({"people/mira.md": BOOK["people/mira.md"]})
    assert "commit-subject" in book.git_error("commit", "-a", "--edit", "-m", "; Take the token out\nwip")
    book.git("commit", "-qa", "--edit", "-m", "#12 Take the token out" + WHY)  # the diff holds the token
    book.append({"entries/count.md": "Ask Mill.\n", "entries/b.md": "# B\n\nAsk Mill.\n"})
    book.save()
    book.follow_hint(book.cli("redact", "--rotated", "--text", "Mill").output, "git commit")
    assert book.errors() == []


@pytest.mark.parametrize("has_repository", [True, False])
def test_the_ways_out_need_no_commit_and_no_repository(tmp_path, has_repository):
    book = Repo(tmp_path)
    book.write(BOOK | {"raw/b.md": f"{fake('npm')}\n{fake('github')}\n", "state.md": "# State\n\nEarly.\n"})
    if has_repository:
        book.git("init", "-q", "--template=")
        book.git("add", "-A")
    output = book.cli("check", "--fix", status=1).output
    assert "- [Frost](threads/frost.md)" in book.read("state.md")
    book.follow_hint(output, "threadbook redact")
    book.follow_hint(book.cli("check", status=1).output, "waive")
    assert book.errors() == ([] if has_repository else ["history-incomplete None"])
    shutil.rmtree(book.path / ".git", ignore_errors=True)
    assert "git init" in book.cli("check", "--staged", "--fix", status=2).output


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(("env", "colour"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_a_terminal_gets_colour(broken, tmp_path, env, colour):
    book = broken.copy(tmp_path / "book")
    screen, terminal = os.openpty()
    argv, shown = [sys.executable, "-m", "threadbook", "check"], b""
    env = os.environ | env | {"TERM": "xterm"}
    with subprocess.Popen(argv, cwd=book.path, env=env, stdout=terminal, stderr=terminal):
        os.close(terminal)
        with suppress(OSError):  # Linux ends a terminal with EIO
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    assert (b"\x1b[1;31merror[" in shown) == colour
