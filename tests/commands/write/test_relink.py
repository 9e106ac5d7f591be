"""What a command that moves a record rewrites, and what it leaves."""

import pytest

from repo import WHY

NO_LINKS = (
    "Late.[^1] $f[Tomas](../people/tomas.md)$ %% [[Tomas]], [he](../people/tomas.md) %%\n\n"
    "$$\ng[i](x)\n$$\n\n<!-- <img src='a.png'> -->\n\n[^1]: Ibid.\n"
)


def test_rename_follows_links_in_footnotes_and_nothing_that_is_no_link(gitless):
    gitless.write({"places/barn.md": f"# Barn\n\n{NO_LINKS}[^2]: Says [Tomas](../people/tomas.md).\n"})
    gitless.cli("rename", "Tomas", "Anselm")
    assert (
        gitless.read("places/barn.md") == f"# Barn\n\n{NO_LINKS}[^2]: Says [Anselm](../people/anselm.md).\n"
    )


def test_a_successor_in_another_folder_keeps_them_too(orchard):
    orchard.write({"entries/old/plan.md": f"# Plan\n\n[c](../count.md)\n\n{NO_LINKS}"})
    orchard.commit("Plan the grafting" + WHY)
    assert orchard.read(orchard.new("entry", "Later", "--supersedes", "Plan")).endswith(
        f"[c](count.md)\n\n{NO_LINKS}"
    )


def test_a_draft_with_an_unwritten_note_is_saved_and_published(configured):
    book = configured("extends: fiction\n")
    text = f"# Chapter 1\n\nTo [[The Mill]].\n\n{NO_LINKS}"
    book.write({"drafts/one.md": text})
    book.save()
    assert book.read(book.cli("publish", "Chapter 1").stdout.strip()) == text
    book.save("Publish the first chapter")
    assert book.git("status", "--porcelain") == ""


@pytest.mark.parametrize(
    "front",
    [
        "\n---\nrole: hand\n---\n",
        "---\nrole: hand\n\n",
        "---\n- role: hand\n---\n",
        "+++\nrole = 'hand'\n+++\n",
    ],
)
def test_rename_adds_its_alias_to_mistyped_front_matter(gitless, front):
    gitless.write({"places/barn.md": f"{front}# Barn\n"})
    gitless.cli("rename", "Barn", "Shed")
    shown = gitless.cli("show", "places/shed.md").stdout
    assert "hand" in shown
    assert "['Barn']" in shown


def test_prose_shows_the_same_words_after_a_rename_or_a_publication(configured):
    book = configured("extends: fiction\n")
    text = "[[{0}]], [[{1}|he]], ![[{1}]], [Tomas](../people/{2}.md), [[{3}]]\n\n| Who |\n|-|\n| [[{4}]] |\n"
    book.write({"drafts/The thaw.md": "# Chapter 1\n\nIce.\n"})
    book.write(
        {"drafts/b.md": "# Chapter 2\n\n" + text.format("Tomas", "Tomas", "tomas", "The thaw", "Tomas")}
    )
    book.cli("rename", "Tomas", "Anselm")
    name = book.cli_json("publish", "Chapter 1")["path"].rpartition("/")[2].removesuffix(".md")
    expected = text.format("Anselm|Tomas", "Anselm", "anselm", f"{name}|The thaw", "Anselm\\|Tomas")
    assert book.read("drafts/b.md").endswith(expected)
    assert book.save()["findings"] == []
