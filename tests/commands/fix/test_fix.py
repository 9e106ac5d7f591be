import json
import shutil
import sys
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fake_secrets import fake
from repo import BOOK, WHY

ENTRY, RAW, LOG = "entries/count.md", "raw/count.md", "session-log.md"
SESSION = "\n## 2026-03-02 Session 2: pruning\n\nPruned row one.\n"


def fix(book, *flags):
    """A second run changes nothing."""
    output, files = book.cli("check", "--fix", *flags).output, book.files()
    assert "Restored" not in book.cli("check", "--fix", *flags).output
    assert book.files() == files
    return output


def saves(book, *flags):
    book.save()
    assert book.git("status", "--porcelain") == ""
    assert book.errors(*flags) == []


def addendum(where, *diff, marks="##"):
    return "\n".join(("", f"{marks} Addendum {date.today()}", "", where, "", "```diff", *diff, "```", ""))


def recount(number):
    where = "Under “Tree count”, line 3 was changed."
    return addendum(where, "- There are 212 pear trees.", f"+ There are {number} pear trees.")


def symlink(book):
    (book.path / ENTRY).rename(book.path / "count.txt")
    (book.path / ENTRY).symlink_to("../count.txt")


@pytest.mark.parametrize("committed", [False, True])
@pytest.mark.parametrize(
    ("harm", "added"),
    [
        (
            lambda book: book.edit(ENTRY, "212", "221"),
            recount(221),
        ),
        (
            lambda book: book.edit(ENTRY, "Nine", "Six are new.\nNine"),
            addendum("Under “Tree count”, this was put in before line 4.", "+ Six are new."),
        ),
        (
            lambda book: book.edit(ENTRY, "# Tree count", "# Pears"),
            addendum("Under “Tree count”, line 1 was changed.", "- # Tree count", "+ # Pears"),
        ),
        (
            lambda book: book.edit(ENTRY, "Nine are cankered.\n", ""),
            addendum("Under “Tree count”, line 4 was cut.", "- Nine are cankered."),
        ),
        (lambda book: book.edit(ENTRY, "trees.", "trees.  "), ""),
        (lambda book: (book.path / ENTRY).unlink(), ""),
        (lambda book: (book.path / ENTRY).rename(book.path / "count.txt"), ""),
        (symlink, ""),
    ],
    ids=["rewritten", "inserted", "retitled", "cut", "spaces", "deleted", "moved-out", "symlinked"],
)
def test_an_entry_comes_back_with_the_edit_at_its_end(book, harm, added, committed):
    harm(book)
    if committed:
        book.commit("Tidy the count" + WHY)
    book.follow_hint(book.cli("check", status=1).output, "--fix")
    assert book.read(ENTRY) == BOOK[ENTRY] + added
    assert not (book.path / ENTRY).is_symlink()
    book.save()
    assert book.errors() == []


def test_what_was_appended_since_stays_in_order_with_its_blank_lines(book):
    book.edit(ENTRY, "Nine", "Ten")
    book.commit("Correct the count" + WHY)
    book.append({ENTRY: "\nFirst note.\n\n```\n# code\nrun\n```\n"})
    book.commit("Note a recount" + WHY)
    book.append({ENTRY: "\nSecond note.\n"})
    fix(book)
    notes = "\nFirst note.\n\n```\n# code\nrun\n```\n\nSecond note.\n"
    assert book.read(ENTRY) == BOOK[ENTRY] + notes + addendum(
        "Under “Tree count”, line 4 was changed.", "- Nine are cankered.", "+ Ten are cankered."
    )
    saves(book)


def test_half_a_restore_is_completed(book):
    book.edit(ENTRY, "212", "221")
    book.commit("Correct the count" + WHY)
    book.append({ENTRY: "\nA later note.\n"})
    book.commit("Note a recount" + WHY)
    book.git("restore", "--source", "start", ENTRY)
    fix(book)
    assert book.read(ENTRY) == BOOK[ENTRY] + "\nA later note.\n"


def test_a_session_after_an_edited_last_line_stays_a_session(book):
    book.write({LOG: BOOK[LOG].replace("the trees", "the pears") + SESSION})
    book.git("add", LOG)
    fix(book)
    where = "Under “2026-03-01 Session 1: counting”, line 5 was changed."
    note = addendum(where, "- Counted the trees.", "+ Counted the pears.", marks="###")
    assert book.read(LOG) == BOOK[LOG] + note + SESSION
    saves(book)


def test_a_session_put_in_at_the_top_moves_to_the_end(book):
    book.edit(LOG, "# Session log\n", "# Session log\n" + SESSION)
    fix(book)
    assert book.read(LOG) == BOOK[LOG] + SESSION


@pytest.mark.parametrize("flags", [(), ("--staged",)])
def test_a_large_edit_supersedes_the_entry(book, flags):
    rows = "".join(f"Row {n} has {n + 9} trees.\n" for n in range(12))
    book.write({ENTRY: "# Tree count\n\n" + rows})
    book.git("add", ENTRY)
    fix(book, *flags)
    assert book.read(ENTRY) == BOOK[ENTRY]
    assert (
        book.read("entries/count-revised.md")
        == "# Tree count\n\nSupersedes: [Tree count](count.md)\n\n" + rows
    )
    assert book.git("status", "--porcelain") == "A  entries/count-revised.md"
    saves(book)


@pytest.mark.parametrize(
    ("path", "old", "new", "copy"),
    [
        ("raw/chat.jsonl", b'{"n": 1}\n{"n": 2}\n', b'{"n": 3}\n{"n": 2}\n', "raw/chat-edited.jsonl"),
        ("raw/map.png", b"\x89PNG\0one", b"\x89PNG\0two", "raw/map-edited.png"),
        ("entries/map.png", b"\x89PNG\0one", b"\x89PNG\0two", "entries/map-edited.png"),
        ("entries/b.md", "# Café\n".encode(), "# Café\n".encode("latin-1"), "entries/b-edited.txt"),
        ("entries/b.md", b"# Cafe\n", "# Cafe\n".encode("utf-16-le"), "entries/b-edited.txt"),
    ],
)
@pytest.mark.slow
def test_what_cannot_take_an_addendum_is_kept_beside(book, path, old, new, copy):
    book.write({path: old})
    book.commit("Keep a source" + WHY)
    book.write({path: new})
    book.git("add", path)
    fix(book)
    assert (book.files()[path], book.files()[copy]) == (old, new)
    saves(book)


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="needs git-lfs")
def test_a_file_in_lfs_comes_back_as_its_content(book):
    book.git("lfs", "install", "--local", "--skip-repo")
    book.write({".gitattributes": "*.csv filter=lfs -text\n", "raw/rows.csv": "1,20\n"})
    book.commit("Keep the rows" + WHY)
    book.write({"raw/rows.csv": "1,21\n"})
    book.git("add", "-A")
    book.cli("check", "--staged", "--fix")
    assert (book.read("raw/rows.csv"), book.read("raw/rows-edited.csv")) == ("1,20\n", "1,21\n")
    assert book.git("show", ":raw/rows-edited.csv").startswith("version ")


@pytest.mark.parametrize(
    ("encoding", "autocrlf"), [("utf-8-sig", "false"), ("utf-16", "false"), ("utf-8", "true")]
)
def test_the_file_keeps_its_encoding_and_line_ends(book, encoding, autocrlf):
    book.git("config", "core.autocrlf", autocrlf)
    book.write({ENTRY: BOOK[ENTRY].replace("212", "二百").replace("\n", "\r\n").encode(encoding)})
    fix(book)
    text = BOOK[ENTRY] + recount("二百")
    assert book.files()[ENTRY] == text.replace("\n", "\r\n").encode(encoding)


@pytest.mark.parametrize("kind", ["github", "private-key"])
@pytest.mark.parametrize("how", ["cut", "committed", "deleted"])
@pytest.mark.slow
def test_a_key_that_was_cut_out_never_comes_back(book, kind, how):
    book.append({RAW: f"Use this:\n{fake(kind)}\nThanks.\n"})
    book.commit("Keep the call" + WHY)
    book.edit(RAW, fake(kind) + "\n", "")
    if how == "deleted":
        (book.path / RAW).unlink()
    if how == "committed":
        book.commit("Take the key out" + WHY)
    book.cli("check", "--fix", status=1)
    marker = "github-token" if kind == "github" else kind
    assert book.read(RAW) == BOOK[RAW] + f"Use this:\n[REDACTED:{marker}]\nThanks.\n"
    assert "raw/count-edited.md" not in book.files()
    book.cli("redact", "--rotated", book.finding("secret-in-history")["id"])
    saves(book)


def test_an_attachment_whose_key_was_cut_out_is_left(book):
    book.write({"raw/dump.bin": f"\0 {fake('github')} \0"})
    book.commit("Keep the dump" + WHY)
    book.write({"raw/dump.bin": "\0\0"})
    assert "Waive the change" in book.cli("check", "--fix", status=1).output
    assert book.read("raw/dump.bin") == "\0\0"


def test_a_redaction_beside_an_edit_stays_and_hides_no_other_line(book):
    book.append({ENTRY: "Owner\nMill Lane\nSold\n"})
    book.commit("Name the owner" + WHY)
    book.edit(ENTRY, "Mill Lane", "[REDACTED:address]")
    book.edit(ENTRY, "212", "221")
    fix(book)
    assert book.read(ENTRY).startswith(BOOK[ENTRY] + "Owner\n[REDACTED:address]\nSold\n\n## Addendum")
    saves(book)


def test_an_ignored_version_is_not_overwritten(book):
    book.git("rm", "-q", "--cached", ENTRY)
    book.write({".gitignore": "entries/\n"})
    book.commit("Stop tracking the entries" + WHY)
    book.edit(ENTRY, "212", "221")
    fix(book)
    assert book.read(ENTRY) == BOOK[ENTRY] + recount(221)


def test_nothing_is_written_through_a_folder_that_became_a_symlink(book):
    book.edit(ENTRY, "212", "221")
    (book.path / "entries").rename(book.path / "elsewhere")
    (book.path / "entries").symlink_to("elsewhere")
    assert "entries is now a symlink" in book.cli("check", "--fix", status=1).output
    assert book.read("elsewhere/count.md") == BOOK[ENTRY].replace("212", "221")


def test_staged_stages_only_what_was_staged_and_drops_no_staged_line(book):
    book.edit(ENTRY, "212", "221")
    book.edit(LOG, "counting", "a count")
    book.git("add", "-A")
    book.git("restore", "--source", "HEAD", ENTRY)
    book.edit(RAW, "north", "south")
    output = book.cli("check", "--staged", "--fix", status=1).output
    assert "221" in book.git("show", ":" + ENTRY)
    assert "+ ## 2026-03-01 Session 1: a count" in book.git("show", ":" + LOG)
    assert "south" in book.read("raw/count-edited.md")
    assert book.git("status", "--porcelain", "raw") == "?? raw/count-edited.md"
    book.follow_hint(output, "git add")
    assert book.errors("--staged") == []


@pytest.mark.slow
def test_with_a_trunk_only_the_trunks_text_comes_back(book):
    book.write({"threadbook.yml": "history: {trunk: main}\n"})
    book.commit("Work in pull requests" + WHY)
    book.git("switch", "-qc", "work")
    book.write({"entries/new.md": "# New\n\nDraft.\n"})
    book.edit(ENTRY, "212", "221")
    book.commit("Recount the rows" + WHY)
    book.write({"entries/new.md": "# New\n\nFinal.\n"})
    fix(book, "--base", "main")
    assert book.read("entries/new.md") == "# New\n\nFinal.\n"
    assert book.read(ENTRY).startswith(BOOK[ENTRY])
    saves(book)


@pytest.mark.parametrize(
    ("pushed", "forced", "after"),
    [
        ({"entries/b.md": "# B\n\nOne.\n"}, {}, {"entries/b.md": "# B\n\nOne.\n"}),
        (
            {"entries/b.md": "# B\n\nOne.\n"},
            {"entries/b.md": "# B\n\nTwo.\n"},
            {"entries/b.md": "# B\n\nTwo.\n", "entries/b-earlier.md": "# B\n\nOne.\n"},
        ),
        ({LOG: SESSION}, {LOG: "\n## Other\n"}, {LOG: BOOK[LOG] + "\n## Other\n" + SESSION}),
    ],
    ids=["dropped", "amended", "log"],
)
@pytest.mark.slow
def test_what_a_forced_push_lost_comes_back(book, pushed, forced, after):
    book.append(pushed)
    tip = book.commit("Record the pruning" + WHY)
    book.git("reset", "-q", "--hard", "start")
    book.append(forced)
    book.commit("Record the grafting" + WHY)
    book.follow_hint(book.cli("check", "--before", tip, status=1).output, "--fix")
    assert {path: book.read(path) for path in after} == after
    saves(book, "--before", tip)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_that_is_not_utf8_gets_a_link_and_a_hint_that_work(book):
    book.write({"threads/caf\udce9.md": "# Cafe\n\nStatus: active\n", "raw/caf\udce9.md": "One\nTwo\n"})
    fix(book)
    assert "- [Cafe](threads/caf%E9.md)" in book.read("state.md")
    saves(book)
    book.write({"raw/caf\udce9.md": "One\n"})
    (hint,) = (finding["hint"] for finding in book.findings() if finding["rule"] == "history-rewritten")
    book.run("sh", "-c", hint.split("`")[-2])
    assert book.findings() == []


def test_the_index_gains_active_threads_and_hands_its_note_to_a_closed_one(book):
    note = ": see [Thaw](threads/thaw.md) and [the forecast](https://example.org/f)"
    book.edit("state.md", "frost.md)", "frost.md)" + note)
    book.write(
        {"threads/frost.md": "# Frost\n\nStatus: done\n", "threads/thaw.md": "# Thaw\n\nStatus: active\n"}
    )
    fix(book)
    assert book.read("state.md").split("## Active Threads")[1].strip() == "- [Thaw](threads/thaw.md)"
    kept = "- Last in the state: see Thaw and the forecast ([Thaw](thaw.md)) (https://example.org/f)\n"
    assert book.read("threads/frost.md").endswith("## Timeline\n\n" + kept)
    assert "thread-unindexed" not in [finding["rule"] for finding in book.findings()]


def test_a_full_state_is_left_as_it_is(book):
    book.edit("state.md", "Blossom", "x" * (2040 - len(BOOK["state.md"])) + "Blossom")
    book.write({"threads/thaw.md": "# Thaw\n\nStatus: active\n"})
    before = book.files()
    output = book.cli("check", "--fix").output
    assert "no room" in output
    assert "Nothing is committed" not in output
    assert book.files() == before


LINES = st.sampled_from(
    ["", "", "```", "## Rows", "- a", "- a", "Status: done", "<!--", "Birnen 梨", *"bcdefg"]
)
SPLICE = st.tuples(st.integers(0, 12), st.integers(0, 3), st.lists(LINES, max_size=10), st.booleans())


@pytest.mark.slow
def test_no_edit_loses_a_line_and_the_check_passes(original_book, tmp_path_factory):
    @settings(max_examples=12)
    @given(
        st.sampled_from([ENTRY, RAW, LOG]),
        st.lists(LINES, max_size=8),
        st.lists(SPLICE, min_size=1, max_size=3),
    )
    def holds(path, grown, splices):
        book = original_book.copy(tmp_path_factory.mktemp("edit") / "book")
        book.append({path: "".join(line + "\n" for line in grown)})
        book.commit("Grow the record" + WHY)
        first = book.read(path).splitlines()
        last = list(first)
        for start, length, put, committed in splices:
            last[start : start + length] = put
            book.write({path: "".join(line + "\n" for line in last)})
            if committed:
                book.commit("Rework the record" + WHY)
        fix(book)
        name = path.removesuffix(".md")
        text = "".join(data.decode() for file, data in book.files().items() if file.startswith(name))
        assert {*first, *last} - {""} <= {line.removeprefix("+ ") for line in text.splitlines()}
        book.commit("Bring the record back" + WHY)
        assert book.errors() == []

    holds()


DECISION = "entries/frost-fans.md"
FANS = """# Frost fans

Status: proposed

## Plan

Buy two fans.
Status: trial only

## Cost

About 900.
Paid from the reserve.
"""


@pytest.fixture
def decided(book):
    book.write({DECISION: FANS})
    book.commit("Propose the fans" + WHY)
    return book


def test_each_edit_is_recorded_with_its_section_and_is_read_as_no_field(decided):
    text = FANS.replace("Status: trial only\n", "").replace("900.", "950.\n\n```\nSee [[Nobody]]")
    decided.write({DECISION: text})
    fix(decided)
    added = decided.read(DECISION).removeprefix(FANS)
    assert "Under “Plan”, line 8 was cut.\n\n```diff\n- Status: trial only\n```\n" in added
    assert "Under “Cost”, line 12 was changed.\n\n```diff\n- About 900.\n+ About 950.\n" in added
    saves(decided)
    assert decided.findings() == []


def test_an_edited_status_takes_effect(decided):
    decided.write({DECISION: FANS.replace("proposed", "accepted").replace("Status: trial only\n", "")})
    fix(decided)
    assert (
        json.loads(decided.cli("show", DECISION, "--format", "json").output)["fields"]["status"] == "accepted"
    )


def test_a_cut_from_a_raw_file_is_kept_beside_it(book):
    book.append({RAW: "A second line.\n"})
    book.commit("Keep more of the call" + WHY)
    book.write({RAW: BOOK[RAW]})
    fix(book)
    assert (book.read(RAW), book.read("raw/count-edited.md")) == (BOOK[RAW] + "A second line.\n", BOOK[RAW])


@pytest.mark.parametrize("edit", [("Log in with", "Sign in with"), ("Log in with KEY today.\n", "")])
def test_an_addendum_never_repeats_a_key(decided, edit):
    decided.append({DECISION: f"Log in with {fake('github')} today.\nThat is all.\n"})
    decided.commit("Note the login" + WHY)
    decided.edit(DECISION, *(words.replace("KEY", fake("github")) for words in edit))
    decided.cli("check", "--fix", status=1)
    added = decided.read(DECISION).partition("## Addendum")[2]
    assert "- Log in with [REDACTED:github-token] today." in added and fake("github") not in added


def test_words_redacted_in_a_line_that_was_also_edited_stay_out(decided):
    decided.edit(DECISION, "Paid from the reserve.", "Lent from the [REDACTED:fund].")
    fix(decided)
    assert "reserve" not in decided.read(DECISION)
    saves(decided)


def test_the_hint_for_a_deleted_chapter_says_how_to_withdraw_it(book):
    chapter = "entries/chapters/2026-03-01-thaw.md"
    book.write({"threadbook.yml": "extends: fiction\n", chapter: "# Thaw\n\nThe ice went out.\n"})
    book.commit("Write a chapter" + WHY)
    (book.path / chapter).unlink()
    assert "`Status: withdrawn`" in book.finding("history-removed")["hint"]
    book.cli("check", "--fix")
    book.edit(chapter, "# Thaw\n", "# Thaw\n\nStatus: withdrawn\n")
    book.save()
    assert "The ice went out" not in book.cli("show", "--kind", "chapter", status=None).output
