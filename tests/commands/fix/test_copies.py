"""Bare copies of a found password, and false alarms that were waived."""

import json
from urllib.parse import quote

import pytest

from repo import WHY

VALUE = "Vr4" + "_kM8&zq" + "2Lw7"
CONTEXT = ["context", "--format", "json"]
LABELLED = f"# Router\n\nThe password is {VALUE}\n"
COPIES = {
    "state.md": f"- Try {VALUE} first\n",
    "session-log.md": f"\n## 2026-03-02 Session 2: {VALUE} fails\n\nIt failed.\n",
    "people/mira.md": f"- The router takes {VALUE}\n",
    "threads/router.md": f"# Replace {VALUE}\n\nStatus: active\n\nSee [{VALUE}](nowhere.md).\n",
    "places/shed.md": "# Shed\n\n" + "x" * 224 + f" {VALUE} [a](nowhere.md)\n",
    "places/forms.md": f"# Forms\n\n{VALUE.replace('_', chr(92) + '_')} and https://a.example/{quote(VALUE)}\n",
}


def shows_it(text):
    return VALUE[4:7] in text or VALUE[-6:] in text


def stored(book):
    return b"".join(book.files(".git/threadbook").values()).decode("latin-1")


@pytest.fixture
def leaky(book):
    """The copies are cached as plain words before the label gives them away."""
    book.append(COPIES)
    book.commit("Note the router" + WHY)
    for command in (["check"], CONTEXT, ["search", "router"]):
        book.cli(*command, status=None)
    book.write({"places/router.md": LABELLED})
    return book


def test_no_output_shows_a_copy(leaky, tmp_path):
    leaky.edit("session-log.md", " fails", " works")
    commands = [
        *(["check", "--format", form] for form in ("text", "json", "sarif", "junit", "github")),
        *([*CONTEXT, *options] for options in ([], ["--at", "HEAD"])),
        ["show", "people/mira.md"],
        ["show", "threads/router.md", "--format", "json"],
        ["show", "--kind", "place"],
        ["search", "router"],
        ["knows", "router takes"],
        ["status"],
        ["status", "--format", "json"],
    ]
    for command in commands * 2:
        result = leaky.cli(*command, status=None)
        status, output = result.status, result.output
        assert status < 2, output
        assert not shows_it(output), (command, output)
    leaky.cli("site", "-o", tmp_path / "page.html")
    assert VALUE[-6:] not in (tmp_path / "page.html").read_text("utf-8")


def test_the_cache_drops_the_copies(leaky):
    assert VALUE in stored(leaky)
    for command in (["check"], CONTEXT, ["search", "router"]):
        leaky.cli(*command, status=None)
    assert VALUE not in stored(leaky)


@pytest.mark.parametrize("targets", [[], ["places/router.md"]])
def test_redact_leaves_no_copy(leaky, targets):
    leaky.write({".gitignore": "scratch/\n", "scratch/wiki/router.md": f"It is {VALUE}\n"})
    leaky.cli("redact", *targets)
    assert [name for name, data in leaky.files().items() if shows_it(data.decode())] == []
    assert not any(error.startswith("history-") for error in leaky.errors())


def test_a_value_whose_label_is_only_in_history_is_still_masked_and_redacted(leaky):
    leaky.commit("Note the access" + WHY)
    leaky.write({"places/router.md": "# Router\n"})
    assert not shows_it(leaky.cli("check", status=None).output)
    leaky.cli("redact")
    assert not shows_it(leaky.read("state.md"))


def test_a_file_that_is_named_after_the_value_is_masked_and_reported(leaky):
    refused = leaky.cli("new", "place", f"Hall {VALUE}", status=2).output
    assert "a copy of a password" in refused and "2lw7" not in refused.lower()
    leaky.write({"places/hall-vr4-km8-zq2lw7.md": "# Hall\n"})
    assert "in the name of places/hall-[password].md" in leaky.cli("redact").output


def test_a_password_that_is_a_plain_word_has_no_copies(book):
    book.write(
        {"places/db.md": "# DB\n\npostgres:" + "//clerk:blossom@db.internal/trees\n\nThe blossom fell.\n"}
    )
    book.cli("redact")
    assert "The blossom fell." in book.read("places/db.md")


def test_an_imported_conversation_loses_copies_before_the_label(book, tmp_path):
    texts = [f"Is {VALUE} right?", f"The password is {VALUE}"]
    messages = [{"uuid": str(n), "sender": "human", "text": text} for n, text in enumerate(texts)]
    export = tmp_path / "conversations.json"
    export.write_text(json.dumps([{"uuid": "c1", "name": f"Router {VALUE}", "chat_messages": messages}]))
    output = book.cli("import", export, "--match", "Router").output
    kept = [name + data.decode() for name, data in book.files().items()]
    assert any("right?" in text for text in kept)
    assert not any(VALUE[-6:].lower() in text.lower() for text in (output, *kept))


@pytest.mark.parametrize(
    ("rule", "text"),
    [
        ("secret-found", f"The password is {VALUE}"),
        ("privacy-personal", "Write to ottoline@quayside-mail.org"),
    ],
)
def test_a_waiver_follows_its_file_but_covers_no_other(book, rule, text):
    book.write({"places/gate.md": f"# Gate\n\n{text}\n"})
    book.follow_hint(book.finding(rule)["hint"], "waive")
    book.write({"places/well.md": f"# Well\n\n{text}\n"})
    assert book.finding(rule)["path"] == "places/well.md"
    (book.path / "places/well.md").unlink()
    book.cli("rename", "places/gate.md", "North gate")
    assert rule not in [finding["rule"] for finding in book.findings()]
    assert "nothing to redact" in book.cli("redact").output


@pytest.mark.parametrize("excuse", ["waiver", "pragma"])
def test_a_false_alarm_is_not_masked(book, tmp_path, excuse):
    pragma = " <!-- pragma: allowlist secret -->" if excuse == "pragma" else ""
    book.append({"state.md": f"- The password is {VALUE}{pragma}\n", "people/mira.md": f"- It is {VALUE}\n"})
    if excuse == "waiver":
        book.follow_hint(book.finding("secret-found")["hint"], "waive")
    for command in [
        CONTEXT,
        ["show", "state.md"],
        ["show", "people/mira.md"],
    ] * 2:
        assert VALUE in book.cli(*command).output
    book.cli("site", "-o", tmp_path / "page.html")
    assert VALUE[-6:] in (tmp_path / "page.html").read_text("utf-8")


def test_a_copy_is_a_finding_until_the_original_is_waived(leaky):
    found = [finding for finding in leaky.findings() if finding["rule"].startswith("secret-")]
    assert {finding["path"] for finding in found if finding["rule"] == "secret-copied"} == set(COPIES)
    leaky.cli("waive", found[0]["id"], "--reason", "It is made up")
    assert [finding for finding in leaky.findings() if finding["rule"].startswith("secret-")] == []


def test_a_copy_stays_a_finding_when_the_label_is_only_in_history(leaky):
    leaky.commit("Note the router's password" + WHY)
    leaky.write({"places/router.md": "# Router\n"})
    assert "secret-copied state.md" in leaky.errors()
    assert not shows_it(leaky.cli("check", status=None).output)
    leaky.cli("redact")
    assert not any(error.startswith("secret-copied") for error in leaky.errors())
