from concurrent.futures import ThreadPoolExecutor

import pytest

from fake_secrets import fake
from threadbook.extras.notes.pages import Notepad
from threadbook.git.workspace import Workspace

DAY = ("--date", "2026-04-02")


def promoted(book, *args):
    return book.read(book.cli_json("note", "promote", *args, *DAY)["paths"][0])


def test_the_notepad(book):
    assert book.cli("note").stdout == "The notepad is empty.\n"
    book.cli("note", "Ask about the ladder", *DAY)
    book.cli("note", "add", "Two\nlines", *DAY)
    book.cli("note", "add", "Later", "on", "--date", "2026-04-03")
    assert book.cli("note").stdout == (
        "# Notepad\n\n## 2026-04-02\n\n- Ask about the ladder\n- Two\n  lines\n\n"
        "## 2026-04-03\n\n- Later on\n"
    )
    assert "No such command" in book.refusal("note", "lsit")
    assert "is empty" in book.refusal("note", "add", " ")
    assert book.git("status", "--porcelain") == ""


def test_jottings_made_at_once_are_all_kept(book):
    with Workspace(book.path) as workspace, ThreadPoolExecutor(8) as pool:
        notepad = Notepad(workspace, workspace.working_book().config)
        list(pool.map(lambda number: notepad.add(f"Row {number}", "2026-04-02"), range(16)))
    assert book.read("scratch/notepad.md").count("- Row") == 16


def test_pages_have_tags_and_links_both_ways(book):
    book.cli("note", "write", 'Fans: "on"', "See [[pumps]], [[Mira]] and [[Hail]]. #cold", "--tag", "#Gear")
    assert book.cli("note", "write", "../Pumps").stdout.strip().replace("\\", "/") == "scratch/wiki/pumps.md"

    page = book.cli_json("note", "show", "fans on")
    assert (page["title"], page["tags"]) == ('Fans: "on"', ["gear", "cold"])
    assert {name: path and path[-7:] for name, path in page["links"].items()} == {
        "pumps": "umps.md",
        "Mira": "mira.md",
        "Hail": None,
    }
    assert book.cli_json("note", "show", "Pumps")["backlinks"] == ['Fans: "on"']
    assert len(book.cli_json("note", "list", "--tag", "COLD")["pages"]) == 1
    assert "Did you mean" in book.refusal("note", "show", "Pumpss")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_page_from_an_editor_keeps_its_form(book, encoding):
    text = "---\r\nTags:\r\n  - gear\r\n# mine\r\naliases: [Blowers]\r\n---\r\n# Fans\r\n\r\nLoud."
    book.write({"scratch/wiki/kit/f.md": text.encode(encoding), "scratch/wiki/bad.md": "---\na: [\n---\n"})
    book.cli("note", "write", "blowers", "Costly.", "--tag", "cold", *DAY)
    assert (book.path / "scratch/wiki/kit/f.md").read_bytes().decode(encoding) == (
        '---\r\ntags: ["gear", "cold"]\r\n# mine\r\naliases: [Blowers]\r\nupdated: "2026-04-02"\r\n---\r\n'
        "# Fans\r\n\r\nLoud.\r\n\r\nCostly.\r\n"
    )
    assert "bad.md" in book.refusal("note", "write", "Bad", "More")
    assert "bad.md" in book.cli("note", "list").stderr


def test_a_page_becomes_a_decision_with_its_sections_and_links(book):
    book.configure("extends: engineering")
    book.cli("note", "write", "Pumps", "Old.")
    book.cli("note", "write", "Costs", "High.")
    assert "## Provenance" in promoted(book, "Costs")
    text = (
        "Buy fans, not [[Pumps|pumps]]: [[Costs]], [[Mira]], [frost](../../threads/frost.md), "
        "`[[Pumps]]`.\n\n## Background\n\nFrost came.\n\n## Doubts\n\nNoise."
    )
    book.cli("note", "write", "Fans", text, "--tag", "decision")

    record = promoted(book, "Fans")

    assert "## Background\n\nFrost came.\n\n## Decision\n\nBuy fans, not pumps: " in record
    assert (
        "[Costs](../2026-04-02-costs.md), [[Mira]], [frost](../../threads/frost.md), `[[Pumps]]`." in record
    )
    assert "## Doubts\n\nNoise." in record
    assert book.problems() == []
    assert "is in the book already" in book.refusal("note", "promote", "Fans")
    assert "Supersedes: [Fans]" in promoted(book, "Fans", "--supersedes", "Fans")


def test_promotion_has_the_scan_of_a_proposal(book, monkeypatch):
    book.cli("note", "write", "Key", f"It is {fake('github')}")
    book.cli("note", "write", "Rent", "This is confidential.")
    book.cli("note", "write", "Blank")
    assert "stays out of git" in book.refusal("note", "promote", "Key", "--confirm")
    assert "needs a second look" in book.refusal("note", "promote", "Rent")
    assert "has no text" in book.refusal("note", "promote", "Blank")
    assert "no kind `poem`" in book.refusal("note", "promote", "Rent", "--confirm", "--to", "poem")
    with monkeypatch.context() as patch:
        patch.setenv("THREADBOOK_AGENT", "scribe")
        assert "only a person" in book.refusal("note", "promote", "Rent", "--confirm")
    assert "confidential" in promoted(book, "Rent", "--confirm", "--to", "decision")
    assert book.problems() == []
