"""Bare copies of a password that is now only in history."""

import json
import re

import pytest

from fake_secrets import fake
from repo import BOOK, WHY
from runner import run_both_ways
from threadbook.git import hooks, removed_secrets

VALUE = "Hq7" + "_wN3&dx" + "5Tb9"
LABELLED = f"The password is {VALUE}\n"
PLACES = {
    "an editable file": {"places/router.md": f"# Router\n\n{LABELLED}"},
    "CRLF": {"places/router.md": f"\ufeff# Router\n\n{LABELLED}".replace("\n", "\r\n")},
    "a transcript": {"raw/chat.jsonl": json.dumps({"text": LABELLED}).replace("&", "\\u0026") + "\n"},
}


def redact(book, files):
    book.commit_files(files)
    book.cli("redact")


def push_and_install_hooks(repo):
    repo.git("init", "-q", "--bare", "../remote")
    repo.git("remote", "add", "origin", "../remote")
    repo.git("push", "-q", "--no-verify", "origin", "HEAD")
    hooks.install(repo.repository)


def type_a_copy(book):
    book.append({"state.md": f"- Try {VALUE} on the gateway\n"})


def assert_masked(book):
    for command in (["context"], ["show", "state.md"], ["search", "gateway"]):
        output = book.cli(*command).output
        assert re.search(r"Try .password. on the", output), command
    assert VALUE not in run_both_ways(book.path, "show", "state.md").output
    assert not any(VALUE.encode() in data for data in book.files(".git/threadbook").values())


def assert_refused(book):
    head = book.head
    assert "secret-copied" in book.cli("save", "-m", "Note it", "--why", "To find it again.", status=1).output
    assert book.head == head


@pytest.mark.parametrize(
    ("place", "then"),
    [
        ("an editable file", "nothing"),
        ("an editable file", "commit"),
        ("CRLF", "save"),
        ("a transcript", "nothing"),
        ("a transcript", "save"),
    ],
)
def test_a_copy_of_a_redacted_password_is_masked_and_not_saved(book, place, then):
    redact(book, PLACES[place])
    if then == "save":
        book.save()
    elif then == "commit":
        book.commit("Tidy the router's page" + WHY)
    type_a_copy(book)
    assert_masked(book)
    assert_refused(book)
    assert (
        "a copy of a password" in book.cli("save", "-m", f"Try {VALUE}", "--why", "Why not.", status=2).output
    )


def test_a_password_stays_known_after_its_file_is_deleted_and_saved(book):
    book.commit_files(PLACES["an editable file"])
    (book.path / "places/router.md").unlink()
    book.save()
    assert "Redacts: places/router.md" in book.git("log", "-3")
    type_a_copy(book)
    assert_masked(book)


def test_a_revoked_password_is_masked_but_may_be_saved(book):
    redact(book, PLACES["an editable file"])
    book.save()
    book.cli("redact", "--rotated", book.finding("secret-in-history")["id"])
    type_a_copy(book)
    assert_masked(book)
    book.save("Note the gateway")


def test_a_false_alarm_that_was_removed_is_not_masked(book):
    book.commit_files(PLACES["an editable file"])
    book.follow_hint(book.finding("secret-found")["hint"], "waive")
    book.write({"places/router.md": "# Router\n"})
    type_a_copy(book)
    assert VALUE in book.cli("show", "state.md").output
    book.save()


def test_an_old_version_is_scanned_once(book, monkeypatch):
    redact(book, PLACES["an editable file"])
    book.save()
    book.cli("show", "state.md")
    monkeypatch.setattr(removed_secrets, "scan_file", None)
    type_a_copy(book)
    assert "Try (password)" in book.cli("show", "state.md").output


def stored_text(book):
    return b"".join(book.files(".git/threadbook").values()).lower()


def test_a_copy_in_a_commit_message_stops_both_hooks(book):
    book.configure("format: 1")
    redact(book, PLACES["an editable file"])
    book.save()
    push_and_install_hooks(book)
    book.append({"places/router.md": "It is in the shed.\n"})
    commit = ("commit", "-am", "Find the router", "-m", f"It took {VALUE} to get in.")
    refusal = book.git_error(*commit)
    assert "the commit message holds a copy of a password" in refusal and VALUE not in refusal
    book.git(*commit, "--no-verify")
    assert "the commit message holds a copy of a password" in book.git_error("push", "origin", "HEAD")


@pytest.mark.parametrize("is_redacted_here", [True, False])
def test_redacted_words_leave_the_search_index(book, is_redacted_here):
    book.commit_files({"state.md": "# State\n\nWe ask `Zwixbury` about the pump.\n"})
    book.cli("search", "pump")
    assert b"wixbur" in stored_text(book)
    if is_redacted_here:
        book.cli("context")
        book.cli("redact", "--text", "Zwixbury")
        assert b"wixbur" not in stored_text(book)
    else:
        book.write({"state.md": "# State\n\nWe ask `[REDACTED:name]` about the pump.\n"})
    assert "state.md" in book.cli("search", "pump").output
    assert b"wixbur" not in b"".join(book.files(".git/threadbook/search").values()).lower()


def test_a_copy_in_the_message_of_a_code_commit_stops_the_push(repo):
    repo.write({f"book/{name}": text for name, text in (BOOK | {"threadbook.yml": "format: 1\n"}).items()})
    repo.commit_files({"book/places/router.md": f"# Router\n\n{LABELLED}"})
    repo.cli("redact", cwd="book")
    repo.save(cwd="book")
    push_and_install_hooks(repo)
    repo.commit_files({"pump.py": "rate = 1\n"})
    repo.git("push", "-q", "origin", "HEAD")
    repo.env["THREADBOOK_NO_CACHE"] = "1"  # the hook gives the same answer when it skips nothing
    repo.commit_files({"pump.py": "rate = 2\n"}, f"Raise the rate\n\nIt took {VALUE} to get in.")
    assert "the commit message holds a copy of a password" in repo.git_error("push", "origin", "HEAD")


def test_a_new_file_may_not_have_the_password_for_a_name(book):
    redact(book, PLACES["an editable file"])
    book.save()
    book.write({f"places/{VALUE}.md": "# Shed\n"})
    assert (
        book.finding("secret-copied")["message"]
        == "the name of places/[password].md holds a copy of a password"
    )
    assert_refused(book)
    book.commit("Name the shed" + WHY)
    assert "secret-copied None" in book.errors("--base", "HEAD^")


def test_a_key_in_the_name_of_a_file(book):
    key = fake("github")
    book.configure("format: 1")
    book.write({f"places/{key}.md": "# Shed\n"})
    assert "Rename the file" in book.cli("save", "-m", "Add the shed", "--why", "It is new.", status=1).output
    assert book.cli("redact").output.startswith("A name cannot be redacted, and the name of places/")
    added = book.commit("Add the shed" + WHY)
    assert added in book.refusal("redact", "--unpushed")
    book.git("mv", f"places/{key}.md", "places/shed.md")
    book.commit("Name the shed" + WHY)
    for _ in range(2):
        finding = book.finding("secret-in-history")
        assert finding["commit"] == added and key not in json.dumps(finding)
    book.follow_hint(finding["hint"], "waive")
    assert book.errors() == []
    assert not any(
        key.encode() in data for data in (*book.files().values(), *book.files(".git/threadbook").values())
    )


def test_a_copy_in_the_message_of_a_tag_stops_the_push(book):
    book.configure("format: 1")
    redact(book, PLACES["an editable file"])
    book.save()
    push_and_install_hooks(book)
    book.git("tag", "-am", f"It opens with {VALUE}", "v1")
    assert "the tag's message holds a copy of a password" in book.git_error("push", "origin", "v1")
    book.git("tag", "-fam", "It opens", "v1")
    book.git("push", "origin", "v1")


def test_a_password_made_of_words_has_no_copy_inside_a_longer_word(book):
    value = "release" + "-2026"
    redact(book, {"places/router.md": f"# Router\n\nThe staging password: {value}\n"})
    book.save()
    book.append({"state.md": f"- See pre{value}x and {value}1\n"})
    assert "secret-copied state.md" not in book.errors()
    book.append({"state.md": f"- Run `pump -p{value}`\n"})
    assert "secret-copied state.md" in book.errors()
    book.cli("redact")
    assert book.read("state.md").endswith(f"pre{value}x and {value}1\n- Run `pump -p[REDACTED:password]`\n")
