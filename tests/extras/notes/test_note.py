from concurrent.futures import ThreadPoolExecutor

import pytest

from fake_secrets import fake
from threadbook.extras.notes.pages import Notepad
from threadbook.git.workspace import Place

DAY = ("--date", "2026-04-02")


def promoted(desk, *args):
    return desk.read(desk.data("note", "promote", *args, *DAY)["paths"][0])


def test_the_notepad(desk):
    assert desk.call("note")[1] == "The notepad is empty.\n"
    desk.call("note", "Ask about the ladder", *DAY)
    desk.call("note", "add", "Two\nlines", *DAY)
    desk.call("note", "add", "Later", "on", "--date", "2026-04-03")
    assert desk.call("note")[1] == (
        "# Notepad\n\n## 2026-04-02\n\n- Ask about the ladder\n- Two\n  lines\n\n"
        "## 2026-04-03\n\n- Later on\n"
    )
    assert "No such command" in desk.refusal("note", "lsit")
    assert "is empty" in desk.refusal("note", "add", " ")
    assert desk.git("status", "--porcelain") == ""


def test_jottings_made_at_once_are_all_kept(desk):
    with Place(desk.path) as place, ThreadPoolExecutor(8) as pool:
        notepad = Notepad(place, place.working_book().config)
        list(pool.map(lambda number: notepad.add(f"Row {number}", "2026-04-02"), range(16)))
    assert desk.read("scratch/notepad.md").count("- Row") == 16


def test_pages_have_tags_and_links_both_ways(desk):
    desk.call("note", "write", 'Fans: "on"', "See [[pumps]], [[Mira]] and [[Hail]]. #cold", "--tag", "#Gear")
    assert desk.call("note", "write", "../Pumps")[1].strip().replace("\\", "/") == "scratch/wiki/pumps.md"

    page = desk.data("note", "show", "fans on")
    assert (page["title"], page["tags"]) == ('Fans: "on"', ["gear", "cold"])
    assert {name: path and path[-7:] for name, path in page["links"].items()} == {
        "pumps": "umps.md",
        "Mira": "mira.md",
        "Hail": None,
    }
    assert desk.data("note", "show", "Pumps")["backlinks"] == ['Fans: "on"']
    assert len(desk.data("note", "list", "--tag", "COLD")["pages"]) == 1
    assert "Did you mean" in desk.refusal("note", "show", "Pumpss")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_page_from_an_editor_keeps_its_form(desk, encoding):
    text = "---\r\nTags:\r\n  - gear\r\n# mine\r\naliases: [Blowers]\r\n---\r\n# Fans\r\n\r\nLoud."
    desk.write({"scratch/wiki/kit/f.md": text.encode(encoding), "scratch/wiki/bad.md": "---\na: [\n---\n"})
    desk.call("note", "write", "blowers", "Costly.", "--tag", "cold", *DAY)
    assert (desk.path / "scratch/wiki/kit/f.md").read_bytes().decode(encoding) == (
        '---\r\ntags: ["gear", "cold"]\r\n# mine\r\naliases: [Blowers]\r\nupdated: "2026-04-02"\r\n---\r\n'
        "# Fans\r\n\r\nLoud.\r\n\r\nCostly.\r\n"
    )
    assert "bad.md" in desk.refusal("note", "write", "Bad", "More")
    assert "bad.md" in desk.call("note", "list")[2]


def test_a_page_becomes_a_decision_with_its_sections_and_links(desk):
    desk.use("extends: engineering")
    desk.call("note", "write", "Pumps", "Old.")
    desk.call("note", "write", "Costs", "High.")
    assert "## Provenance" in promoted(desk, "Costs")
    text = (
        "Buy fans, not [[Pumps|pumps]]: [[Costs]], [[Mira]], [frost](../../threads/frost.md), "
        "`[[Pumps]]`.\n\n## Background\n\nFrost came.\n\n## Doubts\n\nNoise."
    )
    desk.call("note", "write", "Fans", text, "--tag", "decision")

    record = promoted(desk, "Fans")

    assert "## Background\n\nFrost came.\n\n## Decision\n\nBuy fans, not pumps: " in record
    assert (
        "[Costs](../2026-04-02-costs.md), [[Mira]], [frost](../../threads/frost.md), `[[Pumps]]`." in record
    )
    assert "## Doubts\n\nNoise." in record
    assert desk.faults() == []
    assert "is in the book already" in desk.refusal("note", "promote", "Fans")
    assert "Supersedes: [Fans]" in promoted(desk, "Fans", "--supersedes", "Fans")


def test_promotion_has_the_scan_of_a_proposal(desk, monkeypatch):
    desk.call("note", "write", "Key", f"It is {fake('github')}")
    desk.call("note", "write", "Rent", "This is confidential.")
    desk.call("note", "write", "Blank")
    assert "stays out of git" in desk.refusal("note", "promote", "Key", "--confirm")
    assert "needs a second look" in desk.refusal("note", "promote", "Rent")
    assert "has no text" in desk.refusal("note", "promote", "Blank")
    assert "no kind `poem`" in desk.refusal("note", "promote", "Rent", "--confirm", "--to", "poem")
    with monkeypatch.context() as patch:
        patch.setenv("THREADBOOK_AGENT", "scribe")
        assert "only a person" in desk.refusal("note", "promote", "Rent", "--confirm")
    assert "confidential" in promoted(desk, "Rent", "--confirm", "--to", "decision")
    assert desk.faults() == []
