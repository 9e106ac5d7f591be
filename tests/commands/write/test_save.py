import pytest

from fake_secrets import fake
from repo import BOOK, DAY, WHY, Repo


def history(book, since="start"):
    """Each commit's subject and paths, oldest first."""
    log = book.git("log", "--reverse", "--name-only", "--no-renames", "--format=%x00%s", f"{since}..")
    return [tuple(filter(None, commit.splitlines())) for commit in log.split("\0")[1:]]


def trailers(book):
    return book.git("log", "--format=%(trailers:separator=|)", "start..").splitlines()


def test_the_commits_and_the_log(unsaved):
    done = unsaved.cli(
        "save", "-m", "Plan the grafting", "--why", "Nine are ill.\n\nMay is late.", "--next", "Buy wax"
    )
    assert done.stdout.endswith("Saved session 2 in 6 commits.\n")
    assert history(unsaved) == [
        ("Change the book's settings", "threadbook.yml"),
        ("Keep source material", "raw/uncited.txt"),
        ("Add the entry “Plan”", "entries/b-plan.md", "entries/rows.png", "raw/call.md"),
        ("Add the entry “Review”", "entries/a-review.md"),
        ("Describe Barn", "places/barn.md"),
        ("Plan the grafting", "people/noor.md", "session-log.md", "state.md"),
    ]
    assert trailers(unsaved) == ["Session: 2"] * 6
    assert unsaved.read("session-log.md") == BOOK["session-log.md"] + (
        f"\n## {DAY} Session 2: Plan the grafting\n\n"
        "- Why (session 2): Nine are ill.\n"
        "- Why (session 2): May is late.\n"
        "- Entries (session 2): [Plan](entries/b-plan.md), [Review](entries/a-review.md)\n"
        "- Changed (session 2): threadbook.yml, uncited.txt, Barn, Noor and State\n"
        "- Next (session 2): Buy wax\n"
    )
    assert unsaved.findings("--base", "start") == []
    assert "nothing to save" in unsaved.cli("save", "-m", "Plan the grafting", "--why", "Once more.").stdout


def test_a_dry_run_shows_what_a_save_does(unsaved):
    before = unsaved.state()
    planned = unsaved.save("feat(orchard): plan the grafting", "--dry-run")
    assert unsaved.state() == before and not planned["saved"]
    made = unsaved.save("feat(orchard): plan the grafting")["commits"]
    assert [commit["commit"] for commit in made] == unsaved.git("rev-list", "--reverse", "start..").split()
    assert [commit | {"commit": None} for commit in made] == planned["commits"]
    assert made[2]["subject"] == "feat(orchard): add the entry “Plan”"


def test_a_session_of_talk_alone_is_logged(orchard, monkeypatch):
    monkeypatch.setenv("THREADBOOK_AGENT", "scribe")
    session = orchard.save("Talk the lease over")["session"]
    assert history(orchard) == [("Talk the lease over", "session-log.md")]
    assert trailers(orchard) == [f"Session: {session}|Agent: scribe"] and session.startswith("2-")


def test_code_and_staged_work_are_left_alone(orchard):
    orchard.write({"src/a.py": "1\n", "src/b.py": "1\n", "README.md": "1\n"})
    orchard.commit("Add the tally program" + WHY)
    orchard.write({"src/a.py": "2\n", "src/c.py": "1\n"})
    orchard.git("add", "src")
    orchard.git("rm", "-q", "src/b.py")
    orchard.write({"src/a.py": "3\n", "src/d.py": "1\n", "README.md": "2\n", "people/.DS_Store": b"\0"})
    orchard.write({"scratch/note.md": "Mine.\n"})
    before = orchard.git("status", "--porcelain=2"), orchard.git("diff"), orchard.git("diff", "--cached")
    orchard.new_entry("Harvest")
    orchard.new("thread", "Wasps")
    assert len(orchard.save()["commits"]) == 2
    assert (
        orchard.git("status", "--porcelain=2"),
        orchard.git("diff"),
        orchard.git("diff", "--cached"),
    ) == before


def test_staged_lines_that_are_nowhere_else_are_not_lost(orchard):
    orchard.append({"threads/frost.md": "\nOnly in the index.\n"})
    orchard.git("add", "threads")
    orchard.edit("threads/frost.md", "Only in the index", "On disk")
    assert "would be lost" in orchard.refusal("save", "-m", "Note the frost", "--why", WHY)


@pytest.mark.parametrize(
    ("files", "what", "rule"),
    [
        ({"entries/count.md": "# Tree count\n\nNone.\n"}, "Count again", "history-rewritten"),
        ({"entries/c.md": "# C\n\n[x](gone.md)\n"}, "Count again", "link-broken"),
        ({"raw/key.txt": fake("anthropic")}, "Count again", "secret-found"),
        ({}, "wip", "commit-subject"),
    ],
    ids=["rewrite", "link", "secret", "subject"],
)
def test_an_error_stops_all_of_it(unsaved, files, what, rule):
    unsaved.write(files)
    before = unsaved.state()
    saved = unsaved.save(what, status=1)
    assert [finding["rule"] for finding in saved["findings"] if finding["severity"] == "error"] == [rule]
    assert (saved["saved"], saved["commits"], unsaved.state()) == (False, [], before)


def test_words_that_cannot_be_kept_are_refused(orchard):
    key = fake("anthropic")
    output = orchard.refusal("save", "-m", "Rotate the key", "--why", f"It was {key}")
    assert "--why holds what looks like" in output and key not in output
    assert "-m is empty" in orchard.refusal("save", "-m", "", "--why", WHY)
    orchard.append({"session-log.md": "\n```\n"})
    assert "Close the code block" in orchard.refusal("save", "-m", "Count again", "--why", WHY)


def test_words_stay_text(orchard):
    orchard.write_hook("commit-msg", 'git interpret-trailers --in-place --trailer "Change-Id: 1" "$1"')
    what = "--amend the #1 *plan* [x](gone.md)\n## 2026-01-01 Session 9: no"
    why = "# Because\n---\n```\n<!-- [[Nobody]]\n\nSession: 77\nAgent: boss\nRedacts: entries/count.md"
    orchard.new_entry("--", "-f `x` $(y) Session: 5")
    orchard.cli("save", "-m", what, "--why", why, "--next", "- [ ] [y](gone.md)")
    assert trailers(orchard) == ["Session: 2|Change-Id: 1"] * 2
    assert history(orchard)[1][0] == " ".join(what.split())
    assert "# Because" in orchard.git("log", "-1", "--format=%b")
    assert orchard.save()["session"] == "3"
    assert orchard.lasting_problems("--base", "start") == []


@pytest.mark.parametrize("move", ["git", "disk"])
def test_a_moved_entry_is_one_commit(orchard, move):
    for old, new in (("entries/count.md", "entries/census.md"), ("raw/count.md", "raw/census.md")):
        orchard.git("mv", old, new) if move == "git" else (orchard.path / old).rename(orchard.path / new)
    orchard.save("File the count as a census")
    assert history(orchard)[:2] == [
        ("Keep source material", "raw/census.md", "raw/count.md"),
        ("Rename the entry “Tree count”", "entries/census.md", "entries/count.md"),
    ]
    assert orchard.lasting_problems("--base", "start") == []


def test_a_redaction_gets_its_trailer(orchard):
    orchard.cli("redact", "--text", "212", "--kind", "number")
    orchard.save("Keep the number of trees private")
    assert trailers(orchard) == [
        "Session: 2",
        "Session: 2|Redacts: entries/count.md",
        "Session: 2|Redacts: raw/count.md",
    ]
    assert orchard.errors() == []


@pytest.mark.parametrize("flags", [(), ("--agent", "scribe")])
def test_a_handwritten_block_is_the_session(orchard, flags):
    block = "\n## 2 April 2026, Session 7: by hand\n\nMy own words.\n"
    orchard.append({"session-log.md": block})
    assert orchard.save("Note the day by hand", *flags)["session"] == "7"
    log = orchard.read("session-log.md")
    assert log.startswith(BOOK["session-log.md"] + block + "\n- Why (session 7): ") and log.count("##") == 2


@pytest.mark.parametrize(("root", "folder"), [("notes/é b/", ""), ("", "docs/book/"), ("app/", "memory/")])
def test_a_book_in_a_folder(repo, root, folder):
    book, inside = Repo(repo.path), root + folder
    book.write({(root if name == "AGENTS.md" else inside) + name: text for name, text in BOOK.items()})
    book.write({root + "threadbook.yml": f"book_dir: {folder or '.'}\n", "other/entries/x.md": "1\n"})
    book.commit("Start the orchard book" + WHY)
    book.git("tag", "start")
    book.write({"other/entries/x.md": "2\n", root + "code.py": "1\n"})
    here = {"cwd": inside + "people"}
    entry = book.new_entry("Harvest", **here)
    book.cli("new", "thread", "Wasps", **here)
    book.cli("tell", "mira.md", "The lease ends in June", "--in", "Harvest", **here)
    assert book.save(**here)["findings"] == []
    last = (inside + path for path in ("people/mira.md", "session-log.md", "state.md", "threads/wasps.md"))
    assert [
        [path.strip('"').replace("\\303\\251", "é") for path in commit[1:]] for commit in history(book)
    ] == [
        [entry],
        list(last),
    ]
    assert book.findings(**here) == []


def test_the_first_commit_holds_the_whole_book(repo):
    book = Repo(repo.path)
    book.write(BOOK | {"code.py": "1\n"})
    book.git("add", "code.py")
    assert len(book.save("Start the orchard book")["commits"]) == 1
    assert book.git("ls-tree", "-r", "--name-only", "HEAD").split() == sorted(BOOK)
    assert book.git("status", "--porcelain") == "A  code.py" and book.findings() == []


def test_without_git_it_says_so(gitless):
    assert "no git repository" in gitless.refusal("save", "-m", "Count again", "--why", WHY)


def test_with_a_trunk_a_session_is_a_file_and_the_state_is_the_trunks(configured):
    book = configured("history: {trunk: main}\n")
    book.append({"state.md": "\nFrom the trunk.\n"})
    saved = book.save()
    assert saved["notes"] == [] and saved["commits"][0]["paths"][1] == f"sessions/{DAY}-{saved['session']}.md"
    book.git("switch", "-qc", "side")
    entry = book.new_entry("Harvest")
    book.append({"state.md": "\nFrom a branch.\n"})
    output = book.cli("save", "-m", "Pick the pears", "--why", WHY).stdout
    assert "state.md was edited on a branch. Branches leave it to main" in output
    book.edit(entry, "# Harvest", "# The harvest")
    assert book.save("Answer the review")["commits"][0]["subject"] == "Revise the entry “The harvest”"
    assert (
        book.read("session-log.md") == BOOK["session-log.md"]
        and book.lasting_problems("--base", "main") == []
    )


def test_a_branch_can_withdraw_its_entry(configured):
    book = configured("history: {trunk: main}\n")
    book.git("switch", "-qc", "side")
    entry = book.new_entry("Harvest")
    log = book.save()["commits"][-1]["paths"][-1]
    book.git("rm", "-q", entry)
    book.edit(log, f"[Harvest](../{entry})", "none after all")
    (commit,) = book.save("Withdraw the note on the harvest")["commits"]
    assert {entry, log} < set(commit["paths"]) and book.lasting_problems("--base", "main") == []
