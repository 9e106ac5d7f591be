"""`save` holds back unfilled skeletons and the conflict copies of sync tools, and saves the rest."""

import pytest

from repo import BOOK, PROJECT, WHY
from threadbook.book.pending_files import marked_original
from threadbook.git.workspace import Workspace

COUNT = BOOK["entries/count.md"]


def held(saved):
    return {file["path"]: file["reason"] for file in saved["held_back"]}


def committed(book):
    return book.git("ls-tree", "-r", "-z", "--name-only", "HEAD").split("\0")


@pytest.mark.parametrize("domain", sorted(path.stem for path in PROJECT.glob("schemas/domains/*.yml")))
@pytest.mark.slow
def test_every_skeleton_waits_until_it_is_filled_in(configured, domain):
    book = configured(f"extends: {domain}\n")
    with Workspace(book.path) as workspace:
        kinds = workspace.working_book().config.kinds.values()
    names = [kind.name for kind in kinds if kind.is_a("entry") and kind.settings.get("new")]
    paths = [book.new(name, f"Wasps & *frost*: a {name}") for name in names]
    paths = [book.cli_json("publish", path)["path"] if path.startswith("drafts") else path for path in paths]
    book.write({paths[-1]: "\ufeff" + book.read(paths[-1]).replace("\n", " \r\n")})
    assert held(book.save()) == dict.fromkeys(paths, "skeleton")
    assert set(paths).isdisjoint(committed(book)) and "Wasps" not in book.read("session-log.md")
    book.append(dict.fromkeys(paths, "\nThey nest in the wall.\n"))
    assert held(book.save("Write up the wasps")) == {} and set(paths) < set(committed(book))


def test_a_variants_skeleton_is_filled_by_a_field(configured):
    skeleton = r'"---\ntitle: $title\ngrade: none\n---\n<!-- taste it -->\n\nTasted on $date.\n- [ ]\n"'
    kind = f"{{like: entry, glob: entries/tastings/**, new: entries/tastings/$slug.md, skeleton: {skeleton}}}"
    book = configured(f"kinds: {{tasting: {kind}}}\n")
    path = book.new("tasting", "Comice: first pick")
    assert held(book.save()) == {path: "skeleton"}
    book.edit(path, "grade: none", "grade: A")
    assert held(book.save("Grade the Comice")) == {}


def test_an_unedited_successor_waits_unless_it_is_included(orchard):
    path = orchard.new("entry", "Pear census", "--supersedes", "Tree count")
    assert held(orchard.save()) == {path: "skeleton"}
    again = orchard.cli("save", "-m", "Walk the north rows", "--why", WHY).stdout
    assert "nothing to save" in again and f"--include {path}" in again
    assert held(orchard.save("Retitle the count", "--include", path)) == {} and path in committed(orchard)


def test_a_successor_waits_though_its_status_and_links_were_adjusted(configured):
    book = configured("extends: engineering\n")
    text = "# Spray\n\nStatus: proposed\n\n## Context\n[Canker](../../count.md)\n\n## Decision\nCopper.\n"
    book.write({"entries/decisions/old/spray.md": text + "\n## Addendum\n\nStatus: accepted\n"})
    book.commit("Decide to spray" + WHY)
    path = book.new("decision", "Spray less", "--supersedes", "Spray")
    assert held(book.save()) == {path: "skeleton"}


@pytest.mark.slow
def test_links_to_a_skeleton_do_not_block_the_save_or_its_hook(orchard):
    orchard.cli("init")
    path = orchard.new("entry", "Spray plan")
    orchard.append({"threads/frost.md": f"\n[The plan](../{path})\n"})
    orchard.write({"entries/review.md": "# Review\n\nSee [[Spray plan]].\n", "entries/empty.md": ""})
    orchard.git("add", "-A")
    assert held(orchard.save()) == {path: "skeleton", "entries/empty.md": "skeleton"}
    assert "entries/review.md" in committed(orchard) and path in orchard.cli("status").stdout


def test_a_chapter_that_is_only_renamed_and_retitled_is_saved(configured):
    book = configured("extends: fiction\n")
    text = "\n\nThe frost came early.\n\nMira lit the pots.\n\nNobody slept.\n"
    book.write({"entries/chapters/frost.md": "# Frost" + text})
    book.save()
    (book.path / "entries/chapters/frost.md").unlink()
    book.write({"entries/chapters/rime.md": "# Rime" + text})
    assert held(book.save("Retitle the chapter")) == {} and "entries/chapters/rime.md" in committed(book)


def test_a_committed_skeleton_can_move(orchard):
    path = orchard.new("entry", "Spray plan")
    orchard.commit("Reserve the spray plan" + WHY)
    orchard.git("mv", path, "entries/spray.md")
    assert held(orchard.save()) == {}


@pytest.mark.parametrize(
    "name",
    [
        "a (Noor’s conflicted copy 2026-01-09).md",
        "a (Noor's conflicted copy 2026-01-09 (1)).md",
        "a (conflicted copy 2026-01-09 101500).md",
        "a (Conflicted copy iPad 202601091015).md",
        "a (In Konflikt stehende Kopie von Noor 2026-01-09).md",
        "a (Copie en conflit de Noor 2026-01-09).md",
        "a (Co\u0301pia em conflito de Noor 2026-01-09).md",
        "a (kopia powodująca konflikty Noor 2026-01-09).md",
        "a (Noor の競合コピー 2026-01-09).md",
        "a (Case Conflict 1).md",
        "a (case clash from 2026-01-09 101500).md",
        "a.sync-conflict-20260109-101500-K7QZ2MA.md",
        "a_conflict-20260109-101500.md",
        "a-LAPTOP-9KD2M1QX-2.md",
    ],
)
def test_the_marks_of_sync_tools(name):
    assert marked_original(f"raw/{name}") == "raw/a.md"


@pytest.mark.parametrize(
    "name",
    [
        "Act 2 (the conflict).md",
        "2026-01-09-sync-conflict-notes.md",
        "my-desktop-layouts.md",
        "a (2026-01-09).md",
    ],
)
def test_honest_names_have_no_mark(name):
    assert marked_original(name) is None


def test_copies_are_held_back_and_are_not_canon(orchard):
    knows_more = BOOK["people/mira.md"].replace("The well is dry", "The barn burnt, see [it](gone.md)")
    copies = {
        "entries/count 2.md": COUNT.replace("212", "999"),
        "entries 2/count.md": COUNT,
        "entries/count-Noors-MacBook-Air.md": COUNT + "999\n",
        "people/mira (1).md": knows_more,
        "people (Selective Sync Conflict)/mira.md": knows_more,
        "raw/count-WORKPC.md": BOOK["raw/count.md"] + "user: 999?\n",
        "raw/rows 2.xlsx": b"PK\0b",
        "raw/rows-Noors-iMac.png": b"\x89PNG\0b",
        "raw/gone.sync-conflict-20260109-101500-K7QZ2MA.png": b"\x89PNG\0",
        "session-log-DESKTOP-AB12CD3.md": BOOK["session-log.md"] + "\n## 2026-03-02 Session 999: x\n",
    }
    orchard.write(copies | {"raw/rows.xlsx": b"PK\0a", "raw/rows.png": b"\x89PNG\0a"})
    orchard.append({"state.md": "\nPruning is next.\n"})
    orchard.git("add", "entries")
    for command in (
        ["context"],
        ["show", "--kind", "entry"],
        ["search", "pear"],
        ["knows", "The well is dry"],
    ):
        output = orchard.cli(*command).stdout
        assert "999" not in output and "burnt" not in output and "(1)" not in output
    assert {file["path"] for file in orchard.cli_json("status")["held_back"]} == set(copies)
    saved = orchard.save()
    assert held(saved) == dict.fromkeys(copies, "conflict-copy") and saved["session"] == "2"
    assert set(copies).isdisjoint(committed(orchard)) and set(copies) < set(orchard.files())


def test_a_numbered_file_with_its_own_text_is_saved(orchard):
    orchard.write(
        {
            "entries/count 2.md": "# Second count\n\nThere are 209 pear trees.\n",
            "entries/count-B.md": COUNT.replace("\n\n", "\n\nSupersedes: [it](count.md)\n\n") + "Or ten.\n",
            "raw/count (1).md": "user: when is the frost due?\n",
            "raw/row.png": b"\x89PNG\0a",
            "raw/row 2.png": b"\x89PNG\0b",
        }
    )
    assert held(orchard.save()) == {} and orchard.git("status", "--porcelain") == ""


def test_an_included_file_is_the_books_from_then_on(orchard):
    orchard.write({"entries/count 2.md": COUNT + "Counted again.\n"})
    assert held(orchard.save("Count again", "--include", "count 2.md", cwd="entries")) == {}
    orchard.append({"entries/count 2.md": "And once more.\n"})
    assert held(orchard.save()) == {} and orchard.git("status", "--porcelain") == ""


def test_a_marked_copy_of_an_entry_cannot_be_committed_by_hand(orchard):
    orchard.write({"entries/count (conflicted copy 2026-01-09 101500).md": COUNT + "Or ten.\n"})
    orchard.git("add", "-A")
    first = orchard.findings("--staged")[0]
    assert (first["rule"], first["severity"]) == ("file-conflict", "error")


def test_a_marked_copy_is_not_read_without_git(gitless):
    gitless.write({"people/mira (Case Conflict).md": "Half a [file](gone.md)"})
    assert gitless.lasting_problems() == [] and len(gitless.cli_json("status")["held_back"]) == 1
