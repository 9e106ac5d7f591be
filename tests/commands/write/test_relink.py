"""What a command that moves a record rewrites, and what it leaves."""

import pytest

from kit import WHY

NO_LINKS = (
    "Late.[^1] $f[Tomas](../people/tomas.md)$ %% [[Tomas]], [he](../people/tomas.md) %%\n\n"
    "$$\ng[i](x)\n$$\n\n<!-- <img src='a.png'> -->\n\n[^1]: Ibid.\n"
)


def test_rename_follows_links_in_footnotes_and_nothing_that_is_no_link(loose):
    loose.write({"places/barn.md": f"# Barn\n\n{NO_LINKS}[^2]: Says [Tomas](../people/tomas.md).\n"})
    loose.tb("rename", "Tomas", "Anselm")
    assert loose.read("places/barn.md") == f"# Barn\n\n{NO_LINKS}[^2]: Says [Anselm](../people/anselm.md).\n"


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
    assert book.read(book.tb("publish", "Chapter 1").out.strip()) == text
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
def test_rename_adds_its_alias_to_mistyped_front_matter(loose, front):
    loose.write({"places/barn.md": f"{front}# Barn\n"})
    loose.tb("rename", "Barn", "Shed")
    shown = loose.tb("show", "places/shed.md").out
    assert "hand" in shown
    assert "['Barn']" in shown
