"""Joining branches of which only one has a redaction."""

import pytest

from repo import WHY

LOG, ENTRY, PERSON = "session-log.md", "entries/count.md", "people/mira.md"
WORDS, MARK = "Ottoline Varga", "[REDACTED:name]"
SESSION = "\n## 2026-03-02 Session 2: pruning\n\nPruned the east row.\n"
TRUNK = pytest.mark.parametrize("config", ["", "history: {trunk: main}\n"], ids=["no trunk", "trunk"])


def diverge(book, redacting, there, *, config="", shared=None):
    """One branch redacts the words. The other appends `there`."""
    book.write({"threadbook.yml": config, ".gitattributes": f"{LOG} merge=union\n"})
    book.append(shared or {LOG: f"{WORDS} helped.\n"})
    book.commit("Note who helped" + WHY)
    book.git("branch", "side")
    other = "side" if redacting == "main" else "main"
    book.git("switch", "-q", other)
    book.append(there)
    book.env["GIT_AUTHOR_DATE"] = book.env["GIT_COMMITTER_DATE"] = "2026-03-02T10:00Z"
    book.commit("Record the pruning" + WHY)
    book.git("switch", "-q", redacting)
    book.env["GIT_AUTHOR_DATE"] = book.env["GIT_COMMITTER_DATE"] = "2026-03-03T10:00Z"
    book.follow_hint(book.cli("redact", "--text", WORDS, "--kind", "name").output, "git commit")
    book.env.clear()


def assert_clean(book):
    assert book.git("grep", "-E", "Ottoline|Varga", "HEAD", check=False) == ""
    assert book.git("status", "--porcelain") == ""
    assert [finding for finding in book.findings() if finding["rule"].startswith("history-")] == []


def fix_and_commit(book, *options):
    output = book.cli("check", "--staged", status=1).output
    assert "Ottoline" not in output
    book.cli("check", "--staged", "--fix")
    book.git("commit", "-q", *options or ["--no-edit"])
    assert_clean(book)


@TRUNK
@pytest.mark.parametrize("redacting", ["main", "side"])
@pytest.mark.parametrize(("here", "there"), [("main", "side"), ("side", "main")])
@pytest.mark.slow
def test_a_merge_with_an_append_to_the_log_comes_out_with_one_redacted_line(
    book, config, redacting, here, there
):
    diverge(book, redacting, {LOG: SESSION}, config=config)
    book.git("switch", "-q", here)
    book.git("merge", "--no-commit", there)
    fix_and_commit(book)
    assert book.read(LOG).endswith(f"Counted the trees.\n{MARK} helped.\n{SESSION}")


@TRUNK
@pytest.mark.parametrize("redacting", ["main", "side"])
@pytest.mark.parametrize("how", ["--no-commit", "--squash"])
@pytest.mark.slow
def test_the_other_sides_new_text_loses_the_words_too(book, config, redacting, how):
    new = {
        LOG: f"{SESSION}Paid {WORDS}.\n",
        "raw/call.md": "> Ask Ottoline\r\n> Varga first.\r\n",
        "places/barn.md": f"# Barn\n\n{WORDS} has the key.\n",
    }
    diverge(book, redacting, new, config=config)
    book.git("switch", "-q", "main")
    book.git("merge", how, "side")
    fix_and_commit(book, *(("-m", "Merge the pruning") if how == "--no-commit" else ()))
    assert book.read("raw/call.md") == f"> Ask {MARK}\r\n> {MARK} first.\r\n"


@pytest.mark.parametrize("path", [ENTRY, PERSON])
@pytest.mark.parametrize("settle", ["--theirs", "--ours", "both"])
@pytest.mark.slow
def test_however_a_conflict_is_resolved(book, path, settle):
    diverge(book, "main", {path: "- It rained\n"}, shared={path: f"- Counted by {WORDS}\n"})
    book.git_error("merge", "side")
    if settle == "both":
        lines = book.read(path).splitlines(keepends=True)
        book.write({path: "".join(line for line in lines if not line.startswith(("<<<", "===", ">>>")))})
    else:
        book.git("checkout", settle, path)
    book.git("add", path)
    book.cli("check", "--staged", "--fix")
    book.git("commit", "-q", "--no-edit")
    assert_clean(book)
    assert book.read(path).count(MARK) == 1
    assert "It rained" in book.read(path) or (path, settle) == (PERSON, "--ours")


@TRUNK
@pytest.mark.parametrize(
    ("redacting", "command"),
    [
        ("main", ["merge", "--no-edit", "main"]),
        ("main", ["rebase", "main"]),
        ("side", ["rebase", "main"]),
        ("side", ["cherry-pick", "main"]),
    ],
)
@pytest.mark.slow
def test_what_was_committed_unchecked_fails_until_it_is_fixed(book, config, redacting, command):
    new = {LOG: f"{SESSION}Paid {WORDS}.\n"}
    if command[0] != "rebase" or redacting == "main":
        new["raw/call.md"] = f"Ask {WORDS}.\n"
    diverge(book, redacting, new, config=config)
    book.git("switch", "-q", "side")
    book.git(*command)
    assert f"history-redacted {LOG}" in book.errors("--base", "main")
    book.follow_hint(book.cli("check", status=1).output, "--fix")
    book.save()
    assert_clean(book)


def test_words_that_are_written_again_after_the_merge_are_meant(book):
    diverge(book, "main", {"raw/call.md": "Ask the grower.\n"})
    book.git("merge", "--no-edit", "side")
    book.append({"raw/call.md": f"{WORDS} agrees to be named.\n"})
    book.commit("Name the helper" + WHY)
    assert book.errors() == []


def test_a_name_that_left_one_file_only_may_come_into_others(book):
    book.append({ENTRY: f"{WORDS} is ill.\n", PERSON: f"- {WORDS} is her aunt\n"})
    book.commit("Note the aunt" + WHY)
    book.git("switch", "-qc", "side")
    book.write({"raw/call.md": f"Ask {WORDS}.\n"})
    book.commit("Keep the call" + WHY)
    book.git("switch", "-q", "main")
    book.follow_hint(book.cli("redact", "--text", WORDS, ENTRY).output, "git commit")
    book.git("merge", "--no-commit", "side")
    assert book.errors("--staged") == []


def test_a_waiver_lets_the_words_stay(book):
    diverge(book, "main", {"raw/call.md": f"Ask {WORDS}.\n"})
    book.git("merge", "--no-edit", "side")
    book.follow_hint(book.cli("check", status=1).output, "waive")
    book.cli("check", "--fix")
    assert WORDS in book.read("raw/call.md")


@pytest.mark.parametrize("command", [["rebase", "main"], ["cherry-pick", "side"]])
def test_a_redaction_that_is_replayed_covers_the_new_files_below_it(book, command):
    diverge(book, "side", {"raw/call.md": f"Ask {WORDS}.\n"})
    book.git("switch", "-q", "side" if command[0] == "rebase" else "main")
    book.git(*command)
    assert "history-redacted raw/call.md" in book.errors()
    book.cli("check", "--fix")
    book.save()
    assert_clean(book)


def test_a_rebased_redaction_of_one_file_still_leaves_the_others(book):
    book.append({ENTRY: f"{WORDS} is ill.\n", PERSON: f"- {WORDS} is her aunt\n"})
    book.commit("Note the aunt" + WHY)
    book.git("branch", "side")
    book.write({"raw/call.md": f"Ask {WORDS}.\n"})
    book.commit("Keep the call" + WHY)
    book.git("switch", "-q", "side")
    book.follow_hint(book.cli("redact", "--text", WORDS, ENTRY).output, "git commit")
    book.git("rebase", "main")
    assert book.errors() == []


def test_fix_says_how_to_keep_the_words_of_a_rebased_branch_from_being_pushed(book):
    diverge(book, "main", {"raw/call.md": f"Ask {WORDS}.\n"})
    book.git("update-ref", "refs/remotes/origin/main", "main")
    book.git("switch", "-q", "side")
    book.git("rebase", "main")
    output = book.cli("check", "--fix").output
    book.follow_hint(output, "git reset")
    book.follow_hint(output, "git add")
    book.save()
    assert_clean(book)
    assert "Ottoline" not in book.git("log", "-p", "main..side")


@pytest.mark.parametrize("is_committed", [False, True])
def test_a_merge_that_deletes_the_redacted_note_still_knows_its_words(book, is_committed):
    book.commit_files({"places/shed.md": f"# Shed\n\n{WORDS} has the key.\n"})
    book.git("switch", "-qc", "side")
    book.git("rm", "-q", "places/shed.md")
    book.commit_files({"places/barn.md": f"# The old barn\n\nRebuilt in oak, last May.\n\nAsk {WORDS}.\n"})
    book.git("switch", "-q", "main")
    book.cli("redact", "--text", WORDS, "--kind", "name")
    book.commit("Take a name out" + WHY)
    book.git("merge", "side", check=False)
    book.git("rm", "-q", "places/shed.md")
    if is_committed:
        book.git("commit", "-q", "--no-edit")
        assert book.errors() == ["history-redacted places/barn.md"]
    else:
        fix_and_commit(book)
