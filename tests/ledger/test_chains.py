"""Every command agrees on which entry is in force."""

import pytest

OLD, NEW = "entries/2026-01-05-drip.md", "entries/2026-02-05-flood.md"
DRIP = "# Drip lines\n\nStatus: accepted\n\nWater the terraces by drip lines.\n"


def flood(status, old="2026-01-05-drip.md"):
    return f"# Flooding\n\n{status}\nSupersedes: [before]({old})\n\nWater the terraces by flooding them.\n"


def in_force(book):
    """By `show`, after a look that `context` and `search` say the same."""
    shown = [entry["path"] for entry in book.cli_json("show", "--kind", "entry")["entries"]]
    shown = [path for path in shown if path.startswith("entries/2026")]
    results = book.cli_json("search", "water terraces", "--no-semantic")["results"]
    found = [
        row["path"] for row in results if row["path"].startswith("entries/2026") and not row["not_in_force"]
    ]
    loaded = [
        path for path in book.context_paths("--about", "water terraces") if path.startswith("entries/2026")
    ]
    assert sorted(shown) == sorted(found) == sorted(loaded)
    return shown


@pytest.mark.parametrize(
    ("status", "expected"),
    [
        ("Status: proposed", [OLD]),
        ("**Status:** 📝 DRAFT", [OLD]),
        ("Status: Rejected, see the minutes", [OLD]),
        ("Status: not accepted", [OLD]),
        ("Status: ~~accepted~~ withdrawn", [OLD]),
        ("Status: proposed → accepted", [NEW]),
        ("Status: ratified", [NEW]),
        ("", [NEW]),
        ("Status: deprecated", []),
    ],
)
def test_the_successor_s_status_decides(book_with, status, expected):
    assert in_force(book_with({OLD: DRIP, NEW: flood(status)})) == expected


def test_an_addendum_puts_a_proposal_in_force_and_can_withdraw_it(book_with):
    book = book_with({OLD: DRIP, NEW: flood("Status: proposed")})
    text = book.cli("context").stdout
    assert f"- (waiting, not in force) Flooding: {NEW}" in text and "flooding them" not in text
    for status, expected in (("accepted", [NEW]), ("withdrawn", [OLD])):
        book.append({NEW: f"\n## Addendum\n\nStatus: {status}\n"})
        assert in_force(book) == expected
        assert "waiting" not in book.cli("context").stdout


def test_a_proposal_is_named_even_where_the_budget_is_used_up(book_with):
    people = {
        f"people/p{n}.md": f"# P{n}\n\n## Knows\n\n## Doesn't Know\n\n{'Words. ' * 20}" for n in range(60)
    }
    book = book_with({OLD: DRIP, NEW: flood("Status: proposed"), **people})
    assert "(waiting, not in force) Flooding" in book.cli("context", "--budget", 900).stdout


def test_an_accepted_rework_of_a_rejected_entry_replaces_the_first_too(book_with):
    last = "entries/2026-03-05-flood-less.md"
    files = {
        OLD: DRIP,
        NEW: flood("Status: rejected"),
        last: flood("Status: accepted", "2026-02-05-flood.md"),
    }
    assert in_force(book_with(files)) == [last]


def test_search_leads_from_a_rejected_entry_to_the_one_in_force(book_with):
    book = book_with({OLD: DRIP, NEW: flood("Status: rejected")})
    first, _, second = book.cli("search", "flooding", "--no-semantic").stdout.splitlines()[:3]
    assert first.startswith(OLD) and second.endswith(f"(rejected, not in force; in force: {OLD})")


def test_only_an_entry_that_was_replaced_cannot_be_superseded_again(book_with):
    book = book_with({OLD: DRIP, NEW: flood("Status: rejected").replace("# Flooding", "# Drip lines")})
    made = book.cli_json("new", "entry", "Sprinklers", "--supersedes", "Drip lines")["path"]
    assert "2026-01-05-drip.md" in book.read(made)
    assert made in book.refusal("new", "entry", "Buckets", "--supersedes", OLD)


def test_a_successor_does_not_inherit_a_status_that_is_not_in_force(book_with):
    book = book_with({OLD: DRIP.replace("accepted", "deprecated")})
    made = book.cli_json("new", "entry", "Sprinklers", "--supersedes", OLD, "--date", "2026-04-01")["path"]
    assert in_force(book) == [made]


def test_a_chapter_that_still_calls_itself_a_draft_is_in_the_manuscript(book_with):
    book = book_with(
        {"entries/chapters/one.md": "---\nstatus: draft\n---\n# Chapter 1\n\nIt rained.\n"}, "fiction"
    )
    assert "It rained." in book.cli("show", "--kind", "chapter").stdout


def test_the_site_marks_what_is_not_in_force(book_with, tmp_path):
    book_with({OLD: DRIP, NEW: flood("Status: rejected")}).cli("site", "-o", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert page.count('"force":"rejected"') == 2 and '"force":"superseded"' not in page
