"""What the page says of each session."""

import shutil

import pytest

from repo import WHY

LEASE, WELL = "The lease ends in June", "The well is dry"


def person(name, knows=(), doesnt=()):
    lists = ["".join(f"- {fact}\n" for fact in facts) for facts in (knows, doesnt)]
    return f"# {name}\n\n## Knows\n\n{lists[0]}\n## Doesn't Know\n\n{lists[1]}"


def log(book, number, files=None):
    book.write(files or {})
    book.append({"session-log.md": f"\n## 2026-03-{number:02} Session {number}: work\n\nDay {number}.\n"})
    book.commit(f"Record day {number}" + WHY)


@pytest.mark.slow
def test_every_cell_at_every_session_is_as_the_book_had_it(long_book):
    page, known = long_book
    grid = page.data["grid"]
    assert (len(grid["people"]), len(grid["facts"]), page.data["last"]) == (15, 230, 29)
    for name in (column["name"] for column in grid["people"]):
        for fact in (row["text"] for row in grid["facts"]):
            assert [state == "+" for state in page.states(name, fact)] == [
                (name, fact) in state for state in known
            ]


def test_the_commands_tell_a_story_through_a_rename(book, site):
    save = ["save", "--why", "The harvest depends on it.", "-m"]
    for command in (
        ["new", "person", "Jon"],
        ["tell", "Jon", LEASE],
        [*save, "Meet the landlord"],
        ["tell", "Mira", LEASE, "--from", "Jon"],
        [*save, "Break the news"],
        ["rename", "Jon", "Piet"],
        ["rename", "Mira", "Mirabel"],
        [*save, "Choose better names"],
        ["tell", "Piet", WELL, "--from", "Mirabel"],
    ):
        book.cli(*command)
    page = site(book.path)
    assert page.states("Mirabel", LEASE) == "--+++"
    assert page.states("Piet", LEASE) == ".++++"
    assert page.states("Piet", WELL) == "....+"  # the last stop is the unsaved work
    (lease,) = (row for row in page.data["grid"]["facts"] if row["text"] == LEASE)
    assert dict(lease["cells"])[0][-1][2] == 1  # told by Piet, under his old name


def test_a_rename_by_hand_is_followed_and_the_old_name_may_be_used_again(book, site):
    (book.path / "people/mira.md").unlink()
    log(book, 2, {"people/vera.md": person("Vera", [WELL], [LEASE])})
    log(book, 3, {"people/mira.md": person("Mira", [LEASE])})
    page = site(book.path)
    assert (page.states("Vera", LEASE), page.states("Mira", LEASE)) == ("---", "..+")


def test_forgetting_conflicts_and_a_file_that_comes_back(book, site):
    log(book, 2, {"people/mira.md": person("Mira", [WELL, LEASE], [LEASE])})
    log(book, 3, {"people/mira.md": person("Mira", [], [LEASE])})
    (book.path / "people/mira.md").unlink()
    book.commit("Drop Mira for a moment" + WHY)
    log(book, 4, {"people/mira.md": person("Mira", [LEASE, WELL])})
    log(book, 5)
    page = site(book.path)
    assert (page.states("Mira", LEASE), page.states("Mira", WELL)) == ("-!-++", "++.++")


def test_a_cited_session_outweighs_the_commit_and_a_block_id_joins_wordings(book, site):
    log(book, 2, {"people/jon.md": person("Jon", ["Frost is due ^frost"])})
    log(book, 3)
    log(book, 4, {"people/mira.md": person("Mira", [f"{LEASE} (session 3)", "Frost is coming ^frost"])})
    page = site(book.path)
    assert page.states("Mira", LEASE) == "--++"
    assert page.states("Mira", "Frost is due") == "...+"


def test_a_commit_that_names_no_session_counts_towards_the_next(book, site):
    book.write({"people/mira.md": person("Mira", [LEASE])})
    book.commit("Let Mira hear of the lease" + WHY)
    log(book, 2)
    book.write({"code.py": "pass\n"})
    book.commit("Add some code" + WHY)
    assert site(book.path).states("Mira", LEASE) == "-+"


def test_parallel_branches_keep_their_own_sessions(book, site):
    book.write({".gitattributes": "session-log.md merge=union\n", "people/jon.md": person("Jon", [], [WELL])})
    log(book, 2)
    book.git("switch", "-qc", "side")
    log(book, 4, {"people/jon.md": person("Jon", [WELL])})
    book.git("switch", "-q", "main")
    log(book, 3, {"people/mira.md": person("Mira", [WELL, LEASE])})
    book.git("merge", "-q", "side")
    page = site(book.path)
    assert (page.states("Mira", LEASE), page.states("Jon", WELL)) == ("--++", ".--+")


@pytest.mark.parametrize("history", ["none", "shallow"])
def test_without_the_history_provenance_places_the_facts(book, site, tmp_path, history):
    log(book, 2)
    book.write(
        {"threads/frost.md": "# Frost\nStatus: done\n## Timeline\n- 2 March 2026: a\n- 2026-03-03: b\n"}
    )
    log(book, 3, {"people/mira.md": person("Mira", [WELL, f"{LEASE} (session 3)", "Hail fell (2026-03-02)"])})
    book.git("clone", "-q", "--depth=1", book.path.as_uri(), tmp_path / "copy")
    if history == "none":
        shutil.move(tmp_path / "copy/.git", tmp_path / "aside")
    page = site(tmp_path / "copy")
    assert page.data["history"] == history
    assert [page.states("Mira", fact) for fact in (WELL, "Hail fell", LEASE)] == ["+++", ".++", "..+"]
    assert page.data["threads"][0]["phases"] == [[1, "", "active"], [2, "done", "closed"]]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them(book, site, encoding):
    log(book, 2, {"people/mira.md": person("Mira", [WELL, LEASE]).replace("\n", "\r\n").encode(encoding)})
    log(book, 3)
    page = site(book.path)
    assert (page.states("Mira", LEASE), page.states("Mira", WELL)) == ("-++", "+++")


def test_text_that_left_the_book_is_not_on_the_page(book, site):
    log(book, 2, {"people/jon.md": person("Jonquil", ["Mira lives at Quince Row"])})
    (book.path / "people/jon.md").unlink()
    log(book, 3)
    page = site(book.path)
    assert "Quince" not in page.html
    assert "Jonquil" not in page.html


def test_threads_revisions_and_budgets(book, site):
    frost = "# Frost\n\nStatus: {}\n\n## Timeline\n\n- Buds froze\n{}"
    first = len(book.read("state.md"))
    log(book, 2, {"threads/frost.md": frost.format("paused", ""), "state.md": "# State\n\nCold.\n"})
    log(book, 3, {"entries/recount.md": "# Recount\n\nSupersedes: [[count]]\n"})
    log(book, 4, {"threads/frost.md": frost.format("resolved", "- Thaw\n")})
    data = site(book.path).data
    (thread,) = data["threads"]
    assert thread["phases"] == [[0, "active", "active"], [1, "paused", "paused"], [3, "resolved", "closed"]]
    assert (thread["touched"], thread["beats"]) == ([0, 1, 3], [[1, "Buds froze"], [3, "Thaw"]])
    assert data["revisions"]["groups"] == [{"kind": "entry", "heads": [1]}]
    entries = data["revisions"]["entries"]
    assert [(entry["stop"], entry["force"], entry["earlier"]) for entry in entries] == [
        (0, "superseded", []),
        (2, "in force", [0]),
    ]
    (state,) = (budget for budget in data["budgets"] if budget["name"] == "state.md")
    assert state["points"] == [[0, first, 2048], [1, 15, 2048], [2, 15, 2048], [3, 15, 2048]]


def test_a_past_version_that_cannot_be_read_stops_nothing(book, site):
    log(book, 2, {"people/mira.md": "---\nrole: [\n---\n" + person("Mira", [WELL, LEASE])})
    log(book, 3, {"people/mira.md": ">" * 500 + " lost"})
    log(book, 4, {"people/mira.md": person("Mira", [WELL, LEASE])})
    assert site(book.path).states("Mira", LEASE) == "-+.+"
