"""Commands that are killed, or find the disk full, at each of their steps.

To be quick, what the user does before the next run changes with each new state. KILL_EVERY_WAY=1 tries
every way from every state.
"""

import os
from itertools import count
from types import SimpleNamespace

import pytest

from fake_secrets import fake
from interruptions import run_interrupted
from repo import WHY, Repo
from threadbook.commands.scaffold import init
from threadbook.commands.scaffold import render as origin
from threadbook.commands.scaffold import update as upstream

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")]

EVERY_WAY = bool(os.environ.get("KILL_EVERY_WAY"))
REDACTS = "\n\nRedacts: raw/count.md"
KEY = fake("github")
ADR = "# 1. Graft in March\n\nDate: 2026-03-01\n\n## Status\n\nAccepted\n\n## Decision\n\nWe graft early.\n"


def saving(book):
    book.write({"entries/graft.md": "# Graft\n\nSix took.\n"})
    book.append({"people/mira.md": "- Six took\n"})
    return ["save", "-m", "Record the graft", "--why", "It took."], "session-log.md"


def importing(book):
    book.write({"../adr/0001-graft.md": ADR})
    return ["import", book.path.parent / "adr"], "session-log.md"


def redacting(book):
    book.append({"raw/count.md": f"Use {KEY} for now.\n"})
    book.commit("Keep the call" + WHY)
    book.append({"state.md": f"\nThe key is {KEY} today.\n"})
    book.git("add", "state.md")
    return ["redact", "--rotated"], "raw/count.md"


def fixing(book):
    book.edit("raw/count.md", "north", "south")
    book.edit("state.md", "frost.md)", "frost.md): buy fleece")
    book.edit("threads/frost.md", "active", "done")
    book.git("add", "raw")
    return ["check", "--fix"], "state.md"


def revising(book):
    book.write({"threadbook.yml": "extends: fiction\n"})
    book.commit("Make it a novel" + WHY)
    book.write({"entries/chapters/thaw.md": "# Thaw\n\nThe ice went out.\n"})
    book.commit("Write the thaw" + WHY)
    book.edit("entries/chapters/thaw.md", "went out", "held")
    return ["check", "--fix"], "entries/chapters/thaw.md"


def updating(book):
    book.cli("init", "--defaults")
    (book.path / ".git/hooks/commit-msg").unlink()
    commit = upstream.installed_origin().commit
    return ["update", *(["--ref", commit] if commit else ["--installed"]), "--ci", "gitlab"], "AGENTS.md"


def nothing(book, _):
    return book


def edits(book, path):
    book.append({path: "\nWritten in between.\n"})
    return book


def commits(book, _):
    book.commit("Keep all that is lying about" + WHY + REDACTS)
    return book


def switches(book, _):
    book.git("switch", "-qc", "other")
    return book


def moves(book, _):
    return Repo(book.path.rename(book.path.with_name(book.path.name + " moved")))


WAYS = (nothing, edits, commits, switches, moves)


def lines(files):
    text = b"\n".join(files.values()).decode().replace(KEY, "[REDACTED:github-token]")
    return {line for line in text.splitlines() if line.strip()}


@pytest.fixture(scope="module", params=[saving, importing, redacting, fixing, revising, updating])
def work(request, tmp_path_factory):
    """A book that is ready for the command, and what the command makes of it when nothing goes wrong."""
    book = Repo(tmp_path_factory.mktemp("kill") / "book")
    book.path.mkdir()
    book.git("init", "-q", "--template=")
    book.start_book()
    installed = origin.installed_origin()

    with pytest.MonkeyPatch.context() as patch:
        for module in (init, upstream):
            patch.setattr(module, "installed_origin", lambda: installed)  # the checkout may move on
        patch.setattr("threadbook.commands.write.session.random_suffix", lambda: "k4qz")
        argv, path = request.param(book)
        done = book.copy(book.path.with_name("done"))
        done.cli(*argv)
        after = done.files()
        owed = lines(book.files()) & lines(after)
        yield SimpleNamespace(book=book, argv=argv, path=path, finished=state(done), after=after, owed=owed)


def state(book):
    return book.files(), book.git("log", "--format=%s"), book.git("ls-files", "--stage")


def goes_on(work, book, way):
    book = way(book, work.path)
    output = book.cli(*work.argv, status=None).output
    where = f"{book.path.name}, then the user {way.__name__}: {output}"
    assert not (book.path / ".git/threadbook/journal").exists(), where
    if way in (nothing, moves):
        assert state(book) == work.finished, where
        return
    if "what it wrote stays" in output or "Commit them first" in output:
        book.commit("Keep the rest" + WHY)
        book.cli(*work.argv)
    files = book.files()
    # An edit that was committed in between is protected too, so its text is kept as one more version.
    more = {path for path in files.keys() - work.after.keys() if path.startswith("entries/earlier/")}
    assert files.keys() - more == work.after.keys(), where
    assert work.owed <= lines(files), where
    assert way is not edits or "Written in between." in book.read(work.path), where
    assert book.errors() == [], where


@pytest.mark.parametrize("fault", ["kill", "full"])
def test_no_text_is_lost_and_the_next_run_ends_the_work(work, fault):
    before, seen = state(work.book), []
    for step in count():
        cut = work.book.copy(work.book.path.with_name(f"{fault}-{step}"))
        outcome = run_interrupted(cut, work.argv, step, fault)
        if outcome is None:
            break
        assert outcome == ("killed" if fault == "kill" else 2)
        now, journal = state(cut), cut.files(".git/threadbook/journal")
        assert work.owed <= lines(now[0]), step
        assert not any(KEY.encode() in data for data in cut.files(".git/threadbook").values())
        left = (now, "plan.json" in journal, bool(journal))
        if left not in seen and left != (before, False, False):
            seen.append(left)
            for way in WAYS if EVERY_WAY else [WAYS[len(seen) % len(WAYS)]]:
                goes_on(work, cut.copy(cut.path.with_name(f"{cut.path.name}-{way.__name__}")), way)
    assert step > 5
    assert seen or fault == "full"


@pytest.mark.parametrize("free", [0, 1 << 30])
def test_a_full_disk_is_named_where_git_does_not_name_it(book, monkeypatch, free):
    argv = saving(book)[0]
    book.write(
        {".git/refs/heads/main.lock": ""}
    )  # on a full disk too, git only says that it cannot write this
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=free))
    assert ("The disk is full" in book.cli(*argv, status=2).output) == (not free)
