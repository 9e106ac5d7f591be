"""What a novelist gets wrong in an ordinary week."""

import pytest

from repo import WHY

KILLER = "The grower did it"


@pytest.fixture
def novel(orchard):
    orchard.write({"threadbook.yml": "extends: fiction\n"})
    orchard.commit("Make it a novel" + WHY)
    return orchard


def chapter(novel, title, text="Words.\n"):
    draft = novel.new("chapter", title)
    novel.append({draft: "\n" + text})
    return novel.cli_json("publish", draft)["path"]


def test_a_rewrite_with_no_supersedes_is_pointed_out_and_keeps_the_order(novel):
    for number in (3, 1, 2):
        old = chapter(novel, f"Chapter {number}")
    novel.cli("tell", "Mira", KILLER, "--in", "Chapter 3")
    novel.save()
    started = novel.cli_json("new", "chapter", "Chapter Two: again")
    assert f"--supersedes {old}" in started["notes"][-1]
    assert "add the line `Supersedes: [Chapter 2]" in novel.cli_json("publish", started["path"])["notes"][-1]
    titles = [entry["title"] for entry in novel.cli_json("show", "--kind", "chapter")["entries"]]
    assert titles == ["Chapter 1", "Chapter 2", "Chapter Two: again", "Chapter 3"]
    assert KILLER not in novel.cli("context", "--as", "Mira", "--until", "Chapter 1").stdout


@pytest.mark.parametrize(
    ("told_in", "problems"), [(1, ["knowledge-source people/tomas.md"]), (3, []), (4, [])]
)
@pytest.mark.slow
def test_a_fact_passed_on_before_the_chapter_in_which_it_is_learnt(novel, told_in, problems):
    for number in (1, 3, 4):
        chapter(novel, f"Chapter {number}")
    novel.cli("tell", "Mira", KILLER, "--in", "Chapter 3")
    novel.cli("tell", "Tomas", KILLER, "--from", "Mira", "--in", f"Chapter {told_in}")
    assert novel.lasting_problems() == problems


def test_a_picture_pasted_at_the_top_is_found_and_saved_before_its_entry(novel):
    novel.write({"Pasted image 1.png": b"\x89PNG\0", "unrelated.png": b"\x89PNG\0"})
    chapter(novel, "Chapter 1", "![[Pasted image 1.png]]\n")
    assert novel.save()["commits"][0]["paths"] == ["Pasted image 1.png"]
    assert (novel.lasting_problems(), novel.git("status", "--porcelain")) == ([], "?? unrelated.png")


def test_a_session_that_was_reverted_and_restored_is_over(novel):
    chapter(novel, "Chapter 1")
    reverted = novel.save()["session"]
    novel.git("revert", "--no-edit", "HEAD", "HEAD~1")
    novel.cli("check", "--fix", status=None)
    assert novel.save("Keep chapter one after all")["session"] != reverted
    assert novel.cli_json("status")["last_session"]["title"] == "Keep chapter one after all"


def test_a_link_to_a_renamed_chapter_is_not_sent_to_another(novel):
    chapter(novel, "Chapter 1: Frost")
    second = chapter(novel, "Chapter 2: Thaw")
    novel.cli("tell", "Mira", KILLER, "--in", "Chapter 2")
    for name, offered in (("Chapter 2 - Thaw.md", "Chapter%202%20-%20Thaw.md"), (None, "")):
        path = novel.path / second
        path.rename(path.with_name(name)) if name else path.with_name("Chapter 2 - Thaw.md").unlink()
        (hint,) = [finding["hint"] for finding in novel.findings() if finding["rule"] == "link-broken"]
        assert offered in hint
        assert "frost" not in hint


def test_obsidian_comments_stay_out_of_the_manuscript(novel):
    chapter(
        novel, "Chapter 1", "She left %% she did it %% early.\n\n%%\nA note.\n%%\n\n`%% code %%` at 5%.\n"
    )
    assert (
        novel.cli("show", "--kind", "chapter").stdout
        == "# Chapter 1\n\nShe left early.\n\n`%% code %%` at 5%.\n"
    )


def test_an_apostrophe_s_style_makes_no_second_person(novel):
    novel.new("character", "Anne O’Hara")
    assert "is there already" in novel.refusal("new", "character", "Anne O'Hara")


def test_facts_under_a_misspelt_heading_are_reported(orchard):
    orchard.append({"people/tomas.md": "\n## Known For\n\n- Cider\n"})
    assert orchard.lasting_problems() == []
    orchard.append({"people/tomas.md": "\n## Dosent Know\n\n- The well is dry\n"})
    assert orchard.lasting_problems() == ["schema-invalid people/tomas.md"]


def test_a_hint_quotes_a_path_with_a_space(orchard):
    orchard.write({"threadbook.yml": "extends: fiction\nbook_dir: my book\n"})
    assert "publish 'my book/drafts/one.md'`" in orchard.cli_json("new", "chapter", "One")["notes"][0]


def test_a_record_that_git_ignores_is_never_left_out_unseen(orchard):
    orchard.write({".gitignore": "places/\n", "places/barn.md": "# Barn\n"})
    assert "git would ignore places/mill.md" in orchard.refusal("new", "place", "Mill")
    assert "Not saved, since git ignores it: places/barn.md. Add `!/places/`" in orchard.save()["notes"][0]
    orchard.append({".gitignore": "!/places/\n"})
    assert orchard.new("place", "Mill") == "places/mill.md"
    assert orchard.save("Describe the mill")["notes"] == []


def test_telling_fixes_a_fact_that_was_copied_and_not_moved(orchard):
    orchard.edit("people/mira.md", "- The well is dry\n", "- The well is dry\n- The lease ends in June\n")
    orchard.cli("tell", "Mira", "The lease ends in June", "--from", "Tomas")
    assert [fact.teller for fact in orchard.outline("people/mira.md").knows] == ["", "Tomas"]
    assert orchard.lasting_problems() == []


def test_a_teller_s_path_must_be_the_real_one(orchard):
    telling = ("tell", "Mira", "The lease ends in June", "--from")
    assert "no person named" in orchard.refusal(*telling, "nowhere/tomas.md")
    assert orchard.cli_json(*telling, "people/tomas.md")["change"] == "moved"


def test_words_with_a_bare_copy_of_a_known_password_are_refused(orchard):
    password = "Kq7" + "vLm2" + "xW9z" + "Tb4"
    orchard.write({"raw/setup.md": f"router password: {password}\n"})
    orchard.commit("Keep the notes on the router" + WHY)
    for arguments in (
        ("save", "-m", "Reset the router", "--why", f"Too many knew {password} by now"),
        ("save", "-m", "Reset the router", "--why", WHY, "--next", f"Retire {password}"),
        ("tell", "Mira", f"The gate opens with {password}"),
        ("new", "entry", f"Retire {password}"),
        ("rename", "Frost", f"Frost {password}"),
    ):
        message = orchard.refusal(*arguments)
        assert "holds what looks like" in message and password not in message
