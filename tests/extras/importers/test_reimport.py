"""ImportTarget a source that has changed since."""

import shutil

import pytest

from repo import WHY

FIRST = (
    "## [2026-02-01] Use threads\n\n**Status**: Accepted\n\n**Context**: Slow.\n\n**Decision**: Threads.\n\n"
)
SECOND = (
    "## [2026-03-01] Use queues\n\n**Status**: Accepted\n\n**Context**: Bursts.\n\n**Decision**: Queue.\n\n"
)
TASKS = "# Tasks\n\n- [ ] Order rollers\n- [ ] Oil the cutter\n- [ ] Sweep\n"
THREADS = "entries/decisions/2026-02-01-use-threads.md"
LONG = "Nobody knows why the cutter sticks in damp weather, or who saw it first. " * 30


def decisions(*items):
    return {".context/DECISIONS.md": "# Decisions\n\n" + "".join(items)}


def done(result):
    return [(record["action"], record["path"]) for record in result["records"]]


@pytest.fixture
def book(engineering):
    engineering.import_files(decisions(FIRST) | {".context/TASKS.md": TASKS})
    return engineering


def test_a_log_that_grew_at_its_top_adds_one_entry_and_a_new_original(book):
    assert done(book.import_files(decisions(SECOND, FIRST))) == [
        ("new", "entries/decisions/2026-03-01-use-queues.md")
    ]
    assert book.names("raw/imports/old-context") == ["DECISIONS.md", "DECISIONS.v2.md", "TASKS.md"]
    assert book.import_problems() == []


def test_an_entry_that_moved_to_another_file_is_not_new(book):
    assert done(book.import_files(decisions() | {".context/decisions/speed.md": f"# speed\n\n{FIRST}"})) == []


def test_a_new_status_is_an_addendum_and_names_its_successor(book):
    before = book.read(THREADS)
    book.import_files(decisions(FIRST.replace("Accepted", "Superseded by [2026-03-01] Use queues"), SECOND))
    assert book.read(THREADS).startswith(before)
    assert book.outline(THREADS).status == "Superseded by [2026-03-01] Use queues"
    (link,) = book.outline("entries/decisions/2026-03-01-use-queues.md").supersedes
    assert THREADS.endswith(link.target)
    assert book.import_problems() == []


def test_an_entry_that_grew_gets_an_addendum_and_an_edited_one_a_successor(book):
    assert done(book.import_files(decisions(FIRST, "Measured since.\n"))) == [("updated", THREADS)]
    assert book.read(THREADS).count("Slow.") == book.read(THREADS).count("Measured since.") == 1
    assert book.names("raw/imports/old-context") == ["DECISIONS.md", "TASKS.md"]

    newer = THREADS.replace(".md", "-2.md")
    assert done(book.import_files(decisions(FIRST.replace("Slow", "Very slow")))) == [("superseded", newer)]
    assert THREADS.endswith(book.outline(newer).supersedes[0].target)
    assert book.import_problems() == []


def test_both_sides_edited_a_list(book):
    book.write({"tasks.md": book.read("tasks.md").replace("Sweep", "Sweep on Fridays")})
    book.commit("Fix a day for sweeping" + WHY)
    book.import_files(
        {".context/TASKS.md": TASKS.replace("[ ] Order rollers", "[x] Order rollers\n- [ ] Fit them")}
    )
    assert book.read("tasks.md").endswith(
        "\n\n- [x] Order rollers\n- [ ] Fit them\n- [ ] Oil the cutter\n- [ ] Sweep on Fridays\n"
    )


def test_a_source_that_moved_is_still_the_same(book):
    moved = shutil.move(book.old.path, book.path.parent / "elsewhere")
    assert book.import_files(None, moved)["commits"] == []


def test_another_project_with_the_same_stock_file_is_another_source(book):
    files = {"other/.context/TASKS.md": TASKS, "other/.context/GLOSSARY.md": "- **jam**: stuck paper\n"}
    assert book.import_files(files, "../old/other")["originals"][0]["path"].startswith(
        "raw/imports/other-context/"
    )


def test_a_name_tells_two_sources_apart(book):
    result = book.import_files(
        {".context/TASKS.md": "# Tasks\n\n- [ ] Other work\n"}, "../old", "--name", "Second"
    )
    assert result["originals"][0]["path"].startswith("raw/imports/second/")
    assert "Order rollers" in book.read("tasks.md")


def test_a_state_outgrows_the_index_and_its_threads_end(general):
    def run_import(*sections):
        general.import_files({"memory-bank/activeContext.md": "# Now\n\n" + "".join(sections)})

    run_import("## Cutter\n\nIt sticks.\n")
    assert "It sticks." in general.read("state.md")
    cutter, rollers = f"## Cutter\n\n{LONG}\n\n", f"## Rollers\n\n{LONG}\n\n"
    run_import(cutter, rollers)
    assert "It sticks." not in general.read("state.md")
    assert "threads/cutter.md" in general.read("state.md")

    general.write({"state.md": general.read("state.md").replace("- [Rollers](threads/rollers.md)\n", "")})
    general.git("rm", "-q", "threads/rollers.md")
    general.commit("Drop the rollers" + WHY)
    run_import(cutter.replace("Cutter", "Cutter ✅"), rollers)
    assert general.names("threads") == ["cutter.md", "frost.md"]
    assert general.outline("threads/cutter.md").status == "done"
    assert "cutter" not in general.read("state.md")
    assert general.import_problems() == []


def test_new_sessions_follow_and_an_edited_one_adds_its_new_lines(general):
    old = "## 2026-05-06 Session 2: inn\n\nSlept.\n\n"
    general.import_files({"sessions.md": old}, "../old/sessions.md")
    general.import_files({"sessions.md": f"## 2026-05-13 Session 3: ford\n\nCrossed.\n\n{old}Snored.\n"})
    log = general.read("session-log.md")
    assert [log.count(word) for word in ("Slept.", "Snored.", "Crossed.")] == [1, 1, 1]
    assert general.headings("session-log.md")[-1] == "2026-05-13 Session 3: ford"
    assert general.import_problems() == []
