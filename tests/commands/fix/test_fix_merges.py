"""Fixing where branches, redactions and Git LFS meet."""

import hashlib

import pytest

from repo import BOOK, WHY

RAW = "raw/count.md"
HIDDEN = BOOK[RAW].replace("north", "[REDACTED:place]")


def merge_with_a_redaction(book, side):
    book.git("switch", "-qc", "side")
    book.append({RAW: "user: thanks\n"})
    book.commit("Keep the thanks" + WHY)
    book.git("switch", "-q", "main")
    book.cli("redact", "--text", "north", "--kind", "place")
    book.save()
    book.git_error("merge", "side")
    book.git("checkout", side, RAW)
    book.git("add", "-A")


@pytest.mark.parametrize("committed", [False, True])
@pytest.mark.slow
def test_a_merge_that_undid_a_redaction_leaves_no_copy_of_the_words(book, committed):
    merge_with_a_redaction(book, "--theirs")
    if committed:
        book.commit("Merge the thanks" + WHY)
    assert "Redacted again" in book.follow_hint(
        book.cli("check", *["--staged"] * (not committed), status=1).output, "--fix"
    )
    assert book.files("raw") == {"count.md": f"{HIDDEN}user: thanks\n".encode()}
    book.commit("Hide the gate again" + WHY)
    assert book.errors() == []


def test_words_typed_over_a_marker_are_an_edit_and_are_kept(book):
    book.cli("redact", "--text", "north", "--kind", "place")
    book.save()
    book.edit(RAW, "[REDACTED:place]", "other")
    assert "stays redacted" not in book.cli("check", "--fix").output
    assert book.read(RAW) == HIDDEN and "other gate" in book.read("raw/count-edited.md")


def test_in_a_merge_no_hint_goes_back_to_one_parent(book):
    merge_with_a_redaction(book, "--ours")
    assert "git restore" not in book.finding("history-rewritten", "--staged")["hint"]


def test_what_a_rebase_dropped_of_ones_own_comes_back_from_the_old_tip(book):
    book.git("switch", "-qc", "side")
    book.append({RAW: "user: thanks\n"})
    book.commit("Keep the thanks" + WHY)
    book.git("switch", "-q", "main")
    book.append({RAW: "user: and plums?\n"})
    book.commit("Keep the question" + WHY)
    book.git("rebase", "-X", "ours", "main", "side")
    book.cli("check", "--before", "ORIG_HEAD", "--fix")
    assert book.read(RAW) == BOOK[RAW] + "user: and plums?\nuser: thanks\n"


def test_a_file_in_lfs_is_not_rolled_back_unseen(book):
    for data in (b"one\n", b"one\ntwo\n"):
        facts = f"oid sha256:{hashlib.sha256(data).hexdigest()}\nsize {len(data)}\n"
        book.write({"raw/chat.jsonl": f"version https://git-lfs.github.com/spec/v1\n{facts}"})
        book.commit("Keep the chat" + WHY)
    before = book.files()
    assert book.finding("history-rewritten")["hint"].startswith("Run `git lfs fetch --all`")
    assert "Left raw/chat.jsonl" in book.cli("check", "--fix", status=1).output
    assert book.files() == before

    book.git("reset", "-q", "HEAD~1")
    book.write({"raw/chat.jsonl": "Not a pointer.\n"})
    assert "--fix" in book.finding("history-rewritten")["hint"]


def test_only_an_entry_is_fixed_by_one_that_supersedes_it(book):
    book.write({RAW: "Other.\n"})
    assert "--supersedes" not in book.finding("history-rewritten")["hint"]


def test_save_names_attributes_that_it_leaves(book):
    book.write({"raw/a.txt": "Rain.\n"})
    assert ".gitattributes" not in book.cli("save", "-m", "Put the count right", "--why", WHY.strip()).output
    book.write({".gitattributes": "raw/*.bin -text\n", "raw/a.bin": "Hail.\n"})
    assert (
        ".gitattributes has changes"
        in book.cli("save", "-m", "Put the count right", "--why", WHY.strip()).output
    )


def test_redact_names_the_messages_that_hold_the_words(book):
    assert "message" not in book.cli("redact", "--text", "north", "--dry-run").output
    commit = book.commit("Walk to the north gate" + WHY)
    assert f"also in the message of {commit[:10]}" in book.cli("redact", "--text", "north").output
