"""Editing a published text: the edit is kept, and the earlier version is kept whole."""

import pytest

from fake_secrets import fake
from repo import WHY
from threadbook.extras.hooks.writes import why_denied
from threadbook.git.workspace import Workspace

ONE, TWO = "entries/chapters/2026-03-01-thaw.md", "entries/chapters/2026-03-02-flood.md"
THAW = """# Thaw

POV: Mira

The ice went out at dawn.

She rowed to 9 Weir Street, and slept.

See [the flood](2026-03-02-flood.md) and [the count](../../raw/count.md).

Nobody spoke.
"""
FLOOD = "# Flood\n\nThe river rose.\n"


@pytest.fixture(scope="module")
def original_novel(original_orchard, tmp_path_factory):
    book = original_orchard.copy(tmp_path_factory.mktemp("novel") / "a book")
    book.write({"threadbook.yml": "extends: fiction\n", ONE: THAW, TWO: FLOOD})
    book.save("Write two chapters")
    book.git("tag", "written")
    return book


@pytest.fixture
def novel(original_novel, tmp_path):
    return original_novel.copy(tmp_path / "a book")


def kept(book):
    return {path: data for path, data in book.files().items() if path.startswith("entries/earlier/")}


def manuscript(book):
    return book.cli("show", "--kind", "chapter").stdout


def is_sound(book, *flags):
    assert book.git("status", "--porcelain") == ""
    assert book.lasting_problems(*flags) == []
    return True


def fix(book, *flags):
    """A second run changes nothing."""
    output, files = book.cli("check", "--fix", *flags).stdout, book.files()
    book.cli("check", "--fix", *flags)
    assert book.files() == files
    return output


def use_trunk(book):
    book.append({"threadbook.yml": "history: {trunk: main}\n"})
    book.save("Work in pull requests")


@pytest.mark.slow
def test_each_save_keeps_one_version_and_the_manuscript_has_only_the_last(novel):
    before, texts = manuscript(novel), []
    for old, new in (("dawn", "dusk"), ("\nNobody spoke.\n", ""), ("# Thaw", "# Melt")):
        texts.append(novel.files()[ONE])
        novel.edit(ONE, old, new)
        before = before.replace(old, new)
        saved = novel.save(f"Rework the opening, pass {len(texts)}")
        assert saved["commits"][0]["subject"].startswith("Revise the chapter")
        assert len(saved["commits"][0]["paths"]) == 2
    assert sorted(kept(novel).values()) == sorted(texts)
    assert manuscript(novel) == before
    assert novel.read(ONE).count("earlier/") == 1
    assert len(novel.cli_json("show", "--kind", "chapter")["entries"][0]["supersedes"]) == 3
    assert all(is_sound(novel, *flags) for flags in ((), ("--base", "written"), ("--before", "written")))


def test_old_names_lead_to_todays_text_and_the_old_text_is_not_offered(novel):
    novel.cli("tell", "Tomas", "The ice is out", "--in", "Thaw")
    novel.append({"threads/frost.md": "\nSee [[Thaw]].\n"})
    novel.write({ONE: THAW.replace("# Thaw", "# Melt").replace("at dawn", "by night")})
    novel.edit(TWO, "rose", "fell")
    novel.save("Rework both chapters")
    assert is_sound(novel)
    assert "Melt" in novel.cli("tell", "Tomas", "The boat leaks", "--in", "Thaw").stdout + novel.read(
        "people/tomas.md"
    )
    assert "The ice is out" in novel.cli("context", "--as", "Tomas", "--until", "Melt").stdout
    output = (
        novel.cli("context", "--about", "ice dawn river").stdout + novel.cli("search", "ice river").stdout
    )
    assert "by night" in output and "at dawn" not in output and "rose" not in output


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("# Ebb\r\n\r\nLow watr.\r\n", "utf-8-sig"),
        ("# Ebb\r\n\r\nLow watr.", "utf-16"),
        ("---\ntitle: Ebb\ntags: [tide]\n---\nLow watr.\n", "utf-8"),
        ('Ebb\n===\n\nMira said: "Low watr."\n', "utf-8"),
    ],
)
@pytest.mark.slow
def test_a_file_keeps_its_form(novel, text, encoding):
    path = "entries/chapters/part 2/ebb (é).md"
    novel.write({path: text.encode(encoding)})
    novel.save("Write the ebb")
    before = manuscript(novel)
    novel.write({path: text.replace("watr", "water").encode(encoding)})
    novel.git("add", "-A")
    novel.save("Fix typo")
    assert list(kept(novel).values()) == [text.encode(encoding)]
    assert ("\r" in text) == (b"\r" in novel.files()[path])
    assert manuscript(novel) == before.replace("watr", "water")
    assert is_sound(novel)


@pytest.mark.parametrize(
    ("config", "path", "is_revised"),
    [
        ("extends: fiction", "entries/scenes/dock.md", True),
        ("extends: research", "entries/papers/yield.md", True),
        ("extends: education", "entries/essays/tides.md", True),
        ("kinds: {song: {like: entry, glob: songs/**}, draft: {publish: song}}", "songs/reel.md", True),
        ("extends: fiction", "entries/synopsis.md", False),
        ("extends: engineering", "entries/decisions/boats.md", False),
        ("extends: fiction", "raw/call.md", False),
    ],
)
def test_the_domain_says_which_kinds_are_revised(configured, config, path, is_revised):
    book = configured(config + "\n")
    book.write({path: "# Boats\n\nAuthor: Mira\n\nTwo boats.\n\nNo oars.\n"})
    book.commit("Write of the boats" + WHY)
    book.edit(path, "Two", "Three")
    assert book.save(status=None)["saved"] == is_revised == bool(kept(book))


def test_an_addition_at_the_end_keeps_no_copy_and_a_dry_run_writes_none(novel):
    novel.append({ONE: "\nThen it snowed.\n"})
    novel.save("Add the snow")
    novel.edit(ONE, "snowed", "rained")
    before = novel.state()
    assert len(novel.save("Make it rain", "--dry-run")["commits"][0]["paths"]) == 2
    assert novel.state() == before and not kept(novel)


def test_a_plain_commit_is_refused_and_one_that_skipped_the_check_is_fixed(novel):
    novel.edit(ONE, "dawn", "noon")
    novel.git("add", "-A")
    (finding,) = (finding for finding in novel.findings("--staged") if finding["severity"] == "error")
    assert "`threadbook save" in finding["hint"]
    novel.commit("Move the thaw to noon" + WHY)
    novel.edit(ONE, "noon", "dusk")
    novel.commit("Move the thaw to dusk" + WHY)
    assert "Revised" in fix(novel)
    novel.save("Keep the earlier thaws")
    assert all(any(hour in text for text in kept(novel).values()) for hour in (b"dawn", b"noon"))
    assert "at dusk" in manuscript(novel) and is_sound(novel) and is_sound(novel, "--base", "written")


def test_save_fix_and_publish_end_in_the_same_files(novel, tmp_path):
    fixed, published = novel.copy(tmp_path / "fixed"), novel.copy(tmp_path / "published")
    novel.edit(TWO, "rose", "fell")
    novel.save()
    fixed.edit(TWO, "rose", "fell")
    fixed.git("add", "-A")
    fix(fixed, "--staged")
    assert fixed.errors("--staged") == []
    draft = published.new("chapter", "Flood", "--supersedes", "Flood")
    published.edit(draft, "rose", "fell")
    assert published.cli_json("publish", draft)["path"] == TWO
    published.save()
    assert is_sound(published)
    assert all((book.read(TWO), kept(book)) == (novel.read(TWO), kept(novel)) for book in (fixed, published))


def test_a_draft_cannot_undo_a_later_edit(novel):
    draft = novel.new("chapter", "Thaw", "--supersedes", "Thaw")
    novel.edit(ONE, "dawn", "dusk")
    novel.save()
    assert is_sound(novel)
    assert ONE in novel.refusal("publish", draft)


@pytest.mark.slow
def test_a_chapter_that_supersedes_another_by_name_still_does(novel):
    path = "entries/chapters/2026-03-05-flood.md"
    novel.write({path: "# Flood\n\nSupersedes: Flood\n\nThe river rose twice.\n"})
    novel.save("Write the flood anew")
    for old, new in (("twice", "thrice"), ("thrice", "again")):
        novel.edit(path, old, new)
        novel.save(f"Let it rise {new}")
    novel.write({path: "# Flood\n\nThe river rose anew.\n"})
    novel.save("Paste the flood over the old text")
    novel.edit(draft := novel.new("chapter", "Flood", "--supersedes", path), "anew", "again")
    novel.cli("publish", draft)
    novel.save("Publish the last flood")
    assert manuscript(novel).endswith("Nobody spoke.\n\n# Flood\n\nThe river rose again.\n")
    assert is_sound(novel)


def test_a_file_that_is_renamed_and_edited_at_once_keeps_its_place(novel):
    novel.git("mv", ONE, path := "entries/chapters/2026-04-01-melt.md")
    novel.edit(path, "# Thaw", "# Melt")
    novel.save("Retitle the first chapter")
    assert manuscript(novel).startswith("# Melt") and "# Thaw" not in manuscript(novel)
    assert list(kept(novel).values()) == [THAW.encode()] and novel.errors() == []


def test_a_line_that_an_open_editor_overwrote_is_put_back(novel):
    novel.edit(ONE, "dawn", "dusk")
    fix(novel)
    novel.write({ONE: THAW.replace("dawn", "noon")})
    novel.save()
    assert novel.outline(ONE).supersedes and len(kept(novel)) == 1 and is_sound(novel)


@pytest.mark.parametrize("harm", ["delete", "empty"])
def test_a_deleted_or_emptied_chapter_is_no_revision(novel, harm):
    (novel.path / ONE).unlink() if harm == "delete" else novel.write({ONE: "\n"})
    assert not novel.save(status=1)["saved"]
    fix(novel)
    assert novel.read(ONE) == THAW and not kept(novel)


def test_an_earlier_version_is_append_only(novel):
    novel.edit(ONE, "dawn", "dusk")
    novel.save()
    (version,) = kept(novel)
    novel.edit(version, "Nobody", "Somebody")
    assert not novel.save("Rework the past", status=1)["saved"]
    fix(novel)
    assert novel.read(version) == THAW


def test_a_redaction_alone_is_no_revision(novel):
    novel.cli("redact", "--text", "9 Weir Street", "--kind", "address")
    novel.save("Hide the address")
    assert not kept(novel) and is_sound(novel)


@pytest.mark.parametrize("edit", [("dawn", "dusk"), ("She rowed", "At last she walked"), ("slept", "woke")])
def test_redacted_words_are_not_kept(novel, edit):
    novel.cli("redact", "--text", "9 Weir Street", "--kind", "address")
    novel.edit(ONE, *edit)
    novel.save("Hide the address")
    assert list(kept(novel).values()) == [THAW.replace("9 Weir Street", "[REDACTED:address]").encode()]
    assert is_sound(novel) and novel.errors("--before", "written") == []


def test_a_key_that_the_edit_cut_is_not_kept(novel):
    novel.append({ONE: f"\nHe typed {fake('github')} in.\n"})
    novel.commit("Add the typing" + WHY)
    novel.edit(ONE, fake("github"), "something")
    novel.save("Take the key out")
    assert b"He typed [REDACTED:github-token] in." in next(iter(kept(novel).values()))
    assert [error.split()[0] for error in novel.errors()] == ["secret-in-history"]


def test_a_waived_false_alarm_stays_whole_and_waived(novel):
    novel.append({ONE: f"\nHe typed {fake('github')} in.\n"})
    (alarm,) = (finding["id"] for finding in novel.findings() if finding["rule"] == "secret-found")
    novel.cli("waive", alarm, "--reason", "It is invented")
    novel.save("Add the typing")
    text = novel.files()[ONE]
    novel.edit(ONE, "dawn", "dusk")
    novel.save()
    assert list(kept(novel).values()) == [text] and is_sound(novel)


def test_an_agent_cannot_revise_in_place(novel, monkeypatch):
    edited = THAW.replace("dawn", "dusk").encode()
    with Workspace(novel.path) as workspace:
        for files in ({ONE: edited}, {"entries/earlier/2026-03-01-thaw.0123abcd.md": THAW.encode()}):
            assert "Only a person" in why_denied(workspace, files, "claude")
        assert why_denied(workspace, {ONE: (THAW + "\nMore.\n").encode()}, "claude") is None
    novel.write({ONE: edited})
    assert not novel.save("Move the thaw", "--agent", "scribe", status=1)["saved"]
    monkeypatch.setenv("GEMINI_CLI", "1")
    assert not novel.save(status=1)["saved"]
    assert "drafts/thaw.md" in fix(novel)
    assert novel.read(ONE) == THAW and "at dusk" in novel.read("drafts/thaw.md") and not kept(novel)


@pytest.mark.parametrize("has_trunk", [False, True])
@pytest.mark.slow
def test_a_revision_merges_with_new_chapters(novel, has_trunk):
    if has_trunk:
        use_trunk(novel)
    novel.git("switch", "-qc", "polish")
    for old, new in (("dawn", "noon"), ("noon", "dusk")):
        novel.edit(ONE, old, new)
        novel.save(f"Move the thaw to {new}")
    assert is_sound(novel, "--base", "main")
    novel.git("switch", "-q", "main")
    novel.write({"entries/chapters/2026-03-03-ebb.md": "# Ebb\n\nLow water.\n"})
    novel.save("Write the ebb")
    novel.git("merge", "-q", "--no-edit", "polish")
    assert "at dusk" in manuscript(novel) and is_sound(novel)


@pytest.mark.parametrize("has_trunk", [False, True])
@pytest.mark.parametrize("join", ["merge", "conflict", "rebase"])
@pytest.mark.slow
def test_two_branches_revise_one_chapter(novel, has_trunk, join):
    if has_trunk:
        use_trunk(novel)
    novel.git("branch", "other")
    novel.edit(ONE, "dawn", "dusk")
    novel.save("Move the thaw to dusk")
    novel.git("switch", "-q", "other")
    novel.edit(ONE, *(("dawn", "noon") if join == "conflict" else ("spoke", "stirred")))
    novel.save("Rework the thaw")
    tip = novel.git("rev-parse", "HEAD")
    if join == "rebase":
        novel.git("rebase", "-q", "main")
        fix(novel, "--before", tip)
    else:
        novel.git("merge", "-q", "--no-commit", "-X", "ours", "main")
        fix(novel, "--staged")
        assert novel.errors("--staged") == []
        novel.git("commit", "-q", "--no-edit")
    novel.save("Join the two revisions")
    novel.git("switch", "-q", "main")
    novel.git("merge", "-q", "--no-ff", "--no-edit", "other")
    text = manuscript(novel)
    assert text.count("# Thaw") == 1 and is_sound(novel)
    assert has_trunk or is_sound(novel, "--before", tip)
    if join == "conflict":
        assert "at noon" in text and any(b"at dusk" in version for version in kept(novel).values())
    else:
        assert "at dusk" in text and "stirred" in text


def test_a_draft_that_joins_two_chapters_takes_the_firsts_name(novel):
    draft = novel.new("chapter", "Spring", "--supersedes", "Thaw", "--supersedes", "Flood")
    novel.append({draft: "\nThe river rose.\n"})
    assert novel.cli_json("publish", draft)["path"] == ONE
    novel.save("Join the two chapters")
    assert [entry["title"] for entry in novel.cli_json("show", "--kind", "chapter")["entries"]] == ["Spring"]
    assert is_sound(novel)


@pytest.mark.slow
def test_a_merge_does_not_bring_redacted_words_back_in_an_earlier_version(novel):
    novel.git("switch", "-qc", "polish")
    novel.edit(ONE, "spoke", "stirred")
    novel.save("Polish the ending")
    novel.git("switch", "-q", "main")
    novel.cli("redact", "--text", "9 Weir Street", "--kind", "address")
    novel.save("Hide the address")
    novel.git("merge", "-q", "--no-commit", "polish")
    fix(novel, "--staged")
    novel.git("commit", "-q", "--no-edit")
    assert not any(b"Weir" in data for data in novel.files().values())
    assert "stirred" in manuscript(novel) and novel.errors() == []


def test_an_edit_of_a_superseded_chapter_names_the_file_in_force(novel):
    newer = "entries/chapters/2026-03-05-flood.md"
    novel.write({newer: f"# Flood\n\nSupersedes: [Flood]({TWO.rpartition('/')[2]})\n\nThe river fell.\n"})
    novel.save("Rewrite the flood")
    novel.edit(TWO, "rose", "roared")
    assert f"not in the manuscript. Make it in {newer}." in novel.save()["notes"][-1]
    novel.edit(newer, "fell", "sank")
    assert "not in the manuscript" not in "".join(novel.save("Let the river sink")["notes"])
