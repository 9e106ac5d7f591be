import pytest

from repo import DAY, WHY

DRAFT, ENTRY = "drafts/chapter-1-thaw.md", f"entries/chapters/{DAY}-chapter-1-thaw.md"


@pytest.fixture
def novel(configured):
    book = configured("extends: fiction\n")
    assert book.new("chapter", "Chapter 1: Thaw") == DRAFT
    book.append({DRAFT: "\nThe ice went out at dawn.\n"})
    return book


def test_a_draft_is_revised_freely_and_then_is_an_entry(novel):
    novel.save("Begin the first chapter")
    novel.edit(DRAFT, "at dawn", "at dusk")
    assert novel.save("Move the thaw to the evening")["findings"] == []
    text = novel.read(DRAFT)
    done = novel.cli("publish", "Chapter 1")
    assert done.stdout == ENTRY + "\n" and done.stderr.startswith(f"Moved from {DRAFT}\nOnce it is saved")
    assert novel.read(ENTRY) == text and DRAFT not in novel.files()
    assert novel.save("Make the first chapter canon")["commits"][0]["paths"] == [ENTRY, DRAFT]
    assert novel.lasting_problems() == []
    novel.edit(ENTRY, "at dusk", "at noon")
    assert novel.errors() == [f"history-rewritten {ENTRY}"]


def test_links_hold_both_ways(novel):
    links = (
        "[a]({0}people/mira.md#role) ![b](<{0}raw/count.md>) [c]({0}scratch/idea.md) [d]({1}#top) [e][f]\n"
        "[[Mira]] [g](#top) [h](https://example.org/x) `[i](../people/mira.md)`\n\n[f]: {0}state.md\n"
    )
    before = novel.read(DRAFT)
    novel.append({DRAFT: links.format("../", "chapter-1-thaw.md")})
    novel.append({"threads/frost.md": f"\n[One](../{DRAFT}), [[chapter-1-thaw|the thaw]]\n"})
    assert novel.cli_json("publish", DRAFT)["also"] == ["threads/frost.md"]
    name = ENTRY.rpartition("/")[2]
    assert novel.read(ENTRY) == before + links.format("../../", name).replace("<", "").replace(">", "")
    assert novel.read("threads/frost.md").endswith(f"[One](../{ENTRY}), [[{name[:-3]}|the thaw]]\n")
    assert novel.lasting_problems() == []


def test_a_protected_link_that_cannot_follow_is_named(novel):
    novel.append({"entries/count.md": f"See [the draft](../{DRAFT}).\n"})
    novel.commit("Point to the draft" + WHY)
    assert "entries/count.md is protected" in novel.cli_json("publish", DRAFT)["notes"][1]


def test_a_draft_with_an_error_stays_a_draft(novel):
    novel.append({DRAFT: "\nSee [her](../people/nobody.md).\n"})
    assert f"{DRAFT}:8: the link to" in novel.refusal("publish", DRAFT)
    novel.write({DRAFT: "\ufeff\r\n"})
    assert f"{DRAFT} is empty" in novel.refusal("publish", DRAFT)


def test_a_revision_takes_the_place_of_its_chapter(novel):
    novel.cli("publish", DRAFT)
    novel.cli("publish", novel.new("chapter", "Flood"))
    novel.save("Write two chapters")
    assert novel.new("chapter", "Chapter 1: Thaw", "--supersedes", "Chapter 1") == DRAFT
    novel.edit(DRAFT, "at dawn", "at dusk")
    rival = novel.new("chapter", "Another thaw", "--supersedes", ENTRY)
    assert "at dawn" in novel.cli("show", "--kind", "chapter").stdout
    novel.cli("publish", "Chapter 1", "--date", "2026-05-01")
    manuscript = novel.cli("show", "--kind", "chapter").stdout
    assert "at dawn" not in manuscript and manuscript.index("at dusk") < manuscript.index("Flood")
    assert "has been superseded since" in novel.refusal("publish", rival)


def test_the_kind_can_be_chosen(novel):
    assert "no kind of entry" in novel.refusal("publish", DRAFT, "--kind", "person")
    assert "is no draft" in novel.refusal("publish", "entries/count.md")
    assert novel.cli_json("publish", DRAFT, "--kind", "scene")["path"].startswith("entries/scenes/")


@pytest.mark.parametrize("front", ["", "---\ntags: [ice]\n---\n"])
def test_a_draft_with_no_heading_takes_its_title_from_its_file_name(novel, front):
    novel.write({"drafts/The Long Night.md": f"{front}[Mira](../people/mira.md) woke.\n"})
    path = novel.cli_json("publish", "The Long Night")["path"]
    assert path == f"entries/chapters/{DAY}-the-long-night.md"
    assert novel.read(path) == f"{front}# The Long Night\n\n[Mira](../../people/mira.md) woke.\n"
