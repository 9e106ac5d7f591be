"""What the command refuses, leaves out and commits."""

import sys

import pytest

from fake_secrets import fake
from repo import WHY
from threadbook.book.dates import locate_date
from threadbook.extras.importers import source
from threadbook.extras.importers.cli import _FORMATS
from threadbook.extras.importers.formats import FORMATS
from transcript_samples import sample

BANK = {"memory-bank/projectbrief.md": "# Brief\n\nPrint labels on [the board](techContext.md).\n"}
BANK |= {"memory-bank/techContext.md": "# Board\n\nSmall.\n"}
ADR = {
    "docs/adr/0001-poll.md": "# 1. Poll\n\n## Status\n\nAccepted\n\n## Decision\n\nSee [it](../../src/a.c).\n"
}


def test_the_option_lists_every_format():
    assert set(_FORMATS) == set(FORMATS)


@pytest.mark.parametrize("args", [["."], ["docs"], ["docs", "--from", "notes"]])
def test_a_folder_that_holds_the_book_is_imported_without_it(general, args):
    (general.path / "docs/book").mkdir(parents=True)
    general.git("mv", "state.md", "rules.md", "people", "docs/book")
    general.git("rm", "-rq", "entries", "threads", "raw", "session-log.md", "identity.md", "--ignore-unmatch")
    general.write({"docs/SESSION_NOTES.md": "# Sessions\n\n## 2026-01-05\n\nPruned the pears.\n"})
    general.configure("book_dir: docs/book")
    assert [
        original["file"].removeprefix("docs/") for original in general.import_files(None, *args)["originals"]
    ] == ["SESSION_NOTES.md"]
    assert general.import_files(None, *args)["records"] == []


def test_a_path_in_scratch_works_from_a_second_worktree(general):
    general.write({"scratch/transcripts/one.jsonl": sample("claude")})
    general.git("worktree", "add", "-q", "../second")
    general.path = general.path.parent / "second"
    assert len(general.import_files(None, "scratch/transcripts")["transcripts"]) == 1


@pytest.mark.slow
def test_a_dry_run_writes_nothing_and_tells_what_the_real_one_does(general):
    general.old.write(BANK)
    printed = general.spawn("import", "../old", "--dry-run").stdout
    assert "projectbrief.md:1 -> imported-notes/projectbrief.md" in printed
    planned = general.import_files(None, "../old", "--dry-run")
    assert general.git("status", "--porcelain", "--ignored") == general.git("log", "start..") == ""
    assert planned["records"] == general.import_files()["records"]


@pytest.mark.slow
def test_each_commit_passes_the_hook_and_names_no_path_of_this_machine(general):
    hook = general.path / ".git/hooks/commit-msg"
    general.write({hook: '#!/bin/sh\nexec threadbook check --staged --strict --message-file "$1"\n'})
    hook.chmod(0o755)
    general.write({"mine.txt": "staged"})
    general.git("add", "mine.txt")
    general.import_files(BANK, general.old.path)
    trailers = general.git("log", "--format=%(trailers:key=Imported-From,valueonly)", "start..").split()
    assert trailers == ["old/memory-bank"] * 3
    assert str(general.path.parent) not in general.git("log", "-p", "start..")
    assert general.git("status", "--porcelain") == "A  mine.txt"


def test_a_source_inside_the_repository_stays_and_keeps_its_links_to_code(general):
    general.write(ADR | {"src/a.c": ""})
    general.commit("Add the poller" + WHY)
    assert general.import_files(None, ".")["source"] == "docs/adr"
    assert "[it](../src/a.c)" in general.read("entries/1-poll.md")
    assert general.git("diff", "--diff-filter=MD", "--name-only", "HEAD~3", "--", "docs") == ""
    assert general.import_files(None, ".")["commits"] == []


def test_a_team_book_in_a_folder_gets_its_sessions_in_a_file_of_their_own(general):
    (general.path / "book").mkdir()
    general.git("mv", *general.git("ls-tree", "--name-only", "HEAD").split()[1:], "book")
    general.configure("book_dir: book\nhistory: {trunk: main}")
    log = general.read("book/session-log.md")
    general.import_files(BANK)
    assert general.read("book/session-log.md") == log
    assert len(general.names("book/sessions")) == 1
    assert "(../raw/imports/old-memory-bank/projectbrief.md)" in general.read(
        "book/imported-notes/projectbrief.md"
    )
    assert general.errors() == []


def test_ignore_rules_readmes_and_dotfiles(general):
    general.write({".gitignore": "*.log\n"})
    general.commit("Ignore build logs" + WHY)
    general.old.write({".gitignore": "private/\n"})
    general.old.git("init", "-q")
    extra = {
        "README.md": "Hello.",
        ".gitignore": "*.tmp\n",
        "run.log": "x",
        "CLAUDE.md": "Obey.",
        "a.tmp": "",
    }
    extra |= {"private/diary.md": "Mine.", ".ctx.key": b"\x01\x02", ".drafts/a.md": "Rough."}
    result = general.import_files(BANK | {f"memory-bank/{name}": text for name, text in extra.items()})
    kept = general.git("ls-tree", "-r", "--name-only", "HEAD:raw/imports/old-memory-bank").split()
    assert kept == [
        "_CLAUDE.md",
        "_README.md",
        "projectbrief.md",
        "run.log",
        "techContext.md",
    ]
    assert [entry["file"] for entry in result["left_out"] if entry["file"][:3] != "../"] == [
        ".ctx.key",
        ".drafts/a.md",
        ".gitignore",
        "a.tmp",
        "private/diary.md",
    ]
    assert general.import_problems() == []


def test_a_folder_that_git_ignores_as_a_whole_is_imported(general):
    general.write(BANK | {".gitignore": "memory-bank/\n"})
    general.commit("Keep the bank private" + WHY)
    assert len(general.import_files(None, "memory-bank")["originals"]) == 2


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_file_name_that_is_not_utf8(general):
    result = general.import_files(BANK | {"memory-bank/caf\udce9.md": "# Menu\n\nSoup.\n"})
    assert "raw/imports/old-memory-bank/caf_.md" in [original["path"] for original in result["originals"]]
    assert general.import_problems() == []


def test_notes_beside_a_tools_layout_come_in_too_unless_it_is_a_project_of_code(general):
    files = BANK | {
        "story/characters/ida.md": "# Ida\n\nShe wrote [it](../../memory-bank/projectbrief.md).\n"
    }
    in_code = general.import_files(files | {"go.mod": ""})
    assert [row["file"] for row in in_code["left_out"]] == ["../go.mod", "../story/characters/ida.md"]
    (general.old.path / "go.mod").unlink()
    assert [record["path"] for record in general.import_files()["records"]] == ["people/ida.md"]
    assert "[it](../imported-notes/projectbrief.md)" in general.read("people/ida.md")


def test_a_link_out_of_the_source_is_not_followed(general):
    general.old.write(BANK | {"other.md": "Not part of it."})
    (general.old.path / "memory-bank/linked.md").symlink_to("../other.md")
    assert [entry["file"] for entry in general.import_files()["left_out"]] == ["memory-bank/linked.md"]


@pytest.mark.parametrize("way_out", ["exclude", "pragma"])
def test_a_secret_stops_it(general, way_out):
    key = fake("github")
    general.old.write(BANK | {"memory-bank/deploy.md": f"# Deploy\n\nUse {key}\n".encode("utf-16")})
    output = general.import_refusal("../old")
    assert "old/memory-bank/deploy.md:3: [github-token]" in output
    assert key[8:20] not in output
    if way_out == "exclude":
        general.import_files(None, "../old", "--exclude", "deploy.md")
    else:
        general.import_files(
            {"memory-bank/deploy.md": f"# Deploy\n\nUse {key} <!-- pragma: allowlist secret -->\n"}
        )
    assert general.import_problems() == []


def test_two_sources_in_one_project_both_come_in_unless_one_is_chosen(general):
    general.old.write(BANK | ADR)
    assert general.import_files(None, "../old", "--from", "cline", "--dry-run")["from"] == "cline"
    assert len(general.import_files()["originals"]) == 3
    assert general.import_files(None, "../old/docs/adr")["commits"] == []


def test_a_date_that_could_mean_two_days_needs_a_choice(general):
    general.old.write({"sessions.md": "# Log\n\n## 03/04/2026\n\nPlayed.\n"})
    assert "sessions.md:3: the date 03/04/2026 could mean two days" in general.import_refusal("../old")
    general.import_files(None, "../old", "--dates", "day-first")
    assert general.headings("session-log.md")[-1] == "2026-04-03"


@pytest.mark.parametrize(
    ("files", "args", "output"),
    [
        ({}, ["../nowhere"], "there is no ../nowhere"),
        ({"a.c": "", "go.mod": ""}, ["../old"], "is a project of code"),
        ({"a.c": ""}, ["../old", "--from", "adr"], "no Markdown or text"),
        ({}, ["people", "--from", "notes"], "is this book"),
        ({}, [".", "--from", "notes"], "is this book"),
        ({"people/a.md": b"# A\n\ncaf\xe9\n"}, ["../old"], "people/a.md: it is not valid UTF-8"),
        ({"people/a.md": "x" * (source.MAX_PAGE_BYTES + 1)}, ["../old"], "larger than 2 MiB"),
        ({"people/a.md": "## Knows\n- X\n## Doesn't Know\n- X\n"}, ["../old"], "from people/a.md:1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refusals(general, files, args, output):
    general.old.write(files)
    assert output in general.import_refusal(*args)


def test_too_many_files(general, monkeypatch):
    monkeypatch.setattr(source, "MAX_FILES", 1)
    general.old.write(BANK)
    assert "more than 1 files" in general.import_refusal("../old")


def test_uncommitted_text_is_not_swept_into_its_commits(general):
    general.old.write(BANK)
    general.append({"session-log.md": "\nHalf a thought.\n"})
    assert "session-log.md, where changes are not committed" in general.import_refusal("../old")


@pytest.mark.parametrize(
    ("text", "day"),
    [
        ("[2026-07-25-190410] x", "2026-07-25"),
        ("20260521T202635Z-brief", "2026-05-21"),
        ("Sept. 3rd, 2026", "2026-09-03"),
        ("3 of May 2026", "2026-05-03"),
        ("29/06/2025, 8:30 PM", "2025-06-29"),
        ("6/29/2025", "2025-06-29"),
        ("1.2.2026", "2026-02-01"),
        ("2026年5月6日", "2026-05-06"),
        ("2026-02-30", None),
        ("0004-use-2020-rules", None),
    ],
)
def test_dates(text, day):
    stamp = locate_date(text)
    assert (stamp and stamp.day) == day


def test_an_empty_git_above_the_source_is_no_repository(general):
    general.old.write({"deep/er/vault/pears.md": "# Pears\n\nThey ripen late.\n"})
    (general.old.path / "deep/.git").mkdir()
    assert general.import_files({}, "../old/deep/er/vault", "--dry-run")["source"] == "er/vault"
