import pytest

from fake_secrets import fake, in_context
from repo import WHY

ENTRY, WAIVERS = "entries/count.md", ".threadbook/waivers.yml"


def test_a_waiver_accepts_one_loss_and_fix_leaves_that_alone(book):
    book.edit(ENTRY, "212", "221")
    book.commit("Correct the count" + WHY)
    found = book.cli("check", status=1).output
    book.follow_hint(book.follow_hint(found, "waive"), "git commit")
    assert "waived already" in book.follow_hint(found, "waive")
    book.cli("check", "--fix")
    assert book.git("status", "--porcelain") == ""
    book.edit(ENTRY, "Nine", "Ten")
    book.cli("check", "--fix")
    assert "There are 221 pear trees.\nNine are cankered." in book.read(ENTRY)


def test_a_false_alarm_is_waived_without_its_value(book):
    value = fake("password")
    book.write({"raw/b.md": in_context("password") + "\n"})
    name = book.finding("secret-found")["id"]
    assert (
        "repeats the value" in book.cli("waive", name, "--reason", f"“{value}” is made up", status=2).output
    )
    assert "says nothing" in book.cli("waive", name, "--reason", "…", status=2).output
    book.cli("waive", name, "--reason", 'Made up: "a sample" # {x}\nfor the 梨 manual')
    assert value not in book.read(WAIVERS)
    assert book.errors() == []
    assert (
        "cannot be waived"
        in book.cli("waive", book.finding("policy-loosened")["id"], "--reason", "Trust me", status=2).output
    )
    assert "no finding has" in book.cli("waive", "0123456789ab", "--reason", "Trust me", status=2).output


@pytest.mark.parametrize("start", ["", "[]\n", "# Ours", "\ufeff  - id: abc\r\n    reason: Old\r\n"])
def test_a_waiver_joins_a_file_written_by_hand(book, start):
    book.write({WAIVERS: start, "raw/b.md": fake("npm") + "\n"})
    book.follow_hint(book.cli("check", status=1).output, "waive")
    assert book.read(WAIVERS).startswith(start.replace("[]\n", ""))
    assert book.errors() == []


@pytest.mark.slow
def test_since_starts_the_audit_later_but_never_narrows_base(book):
    book.edit(ENTRY, "212", "221")
    book.append({"raw/count.md": fake("npm") + "\n"})
    book.commit("Correct the count" + WHY)
    book.cli("redact")
    since = book.commit("Hide the key\n\nIt leaked.\n\nRedacts: raw/count.md")
    book.write({"threadbook.yml": f"history: {{since: {since}}}\n"})
    book.commit("Start the audit here" + WHY)
    book.cli("check", "--fix")
    assert book.git("status", "--porcelain") == ""
    book.git("update-ref", "refs/remotes/origin/main", "HEAD")
    found = book.cli("check", "--base", "start", status=1).output
    book.follow_hint(found, "--rotated")
    book.follow_hint(found, "--fix")
    book.save()
    assert book.errors("--base", "start") == book.errors() == []
