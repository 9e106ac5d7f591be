"""link-broken and entry-supersedes, beyond the conformance cases."""

import re

import pytest

from fake_secrets import fake
from repo import BOOK
from rule_helpers import CONFIG, check_files, check_repo, severities_of
from runner import run_uncached
from threadbook.book.snapshot import Overlay
from threadbook.checks.engine import findings_of, open_context
from threadbook.checks.rules import link
from threadbook.git.timeline import Scope
from threadbook.git.workspace import Workspace

ENTRY, GATE = "entries/hail.md", "places/gate.md"
TO_GATE = "# Hail\n\n[The gate](../places/gate.md)\n"


def meant(findings):
    return [next(iter(re.findall("Did you mean `(.*)`", finding.hint)), None) for finding in findings]


@pytest.mark.parametrize(
    ("target", "others", "likely"),
    [
        ("drafts/gate.md", {GATE: "# Entrance\n", "entries/a.md": "# Gate\n"}, GATE),
        ("entries/2026-03-01-tree-count.md", {"places/2026-03-01-tree-counts.md": "A\n"}, "entries/count.md"),
        ("places/identity.md", {}, None),
    ],
    ids=["a name before a title", "a title before a likeness", "never the file itself"],
)
def test_which_file_a_link_probably_means(target, others, likely):
    assert meant(check_files("link-broken", others | {"identity.md": f"[a]({target})\n"})) == [likely]


def test_only_the_first_broken_links_get_a_suggestion(monkeypatch):
    monkeypatch.setattr(link, "_MAX_SUGGESTIONS", 2)
    found = check_files("link-broken", {"identity.md": "[[frots]] [[frosst]] [[froost]]\n"})
    assert meant(found) == ["[[frost]]", "[[frost]]", None]


def test_a_cached_wiki_link_is_searched_for_each_time(book):
    book.commit_files({"identity.md": "[[count]]\n", "rules.md": "[[nowhere]]\n"})
    assert [severities_of(check_repo(book, "link-broken")) for _ in range(2)] == [["warning rules.md"]] * 2


# By title: what is staged, what else the working tree has, and the severity.
WAITS = {
    "an entry with its draft": ({ENTRY: TO_GATE, "drafts/hail.md": "# Hail\n"}, {GATE: "A\n"}, "warning"),
    "an entry with the state": ({ENTRY: TO_GATE, "state.md": "# State\n"}, {GATE: "A\n"}, "error"),
    "a target with no kind": ({ENTRY: "[a](../README.md)\n"}, {"README.md": "A\n"}, "error"),
    "a fixed entry could be staged": ({ENTRY: TO_GATE}, {ENTRY: "# Hail\n"}, "error"),
}


@pytest.mark.parametrize("title", WAITS)
def test_whether_a_staged_link_can_wait_for_the_next_commit(book, title):
    staged, unstaged, severity = WAITS[title]
    book.stage(staged)
    book.write(unstaged)
    assert severities_of(check_repo(book, "link-broken", staged=True)) == [f"{severity} {ENTRY}"]


@pytest.fixture
def linked(book):
    book.commit_files({GATE: "# Gate\n", "threads/hail.md": TO_GATE})
    return book


def test_a_place_may_go_first_once_the_thread_has_lost_its_link(linked):
    linked.stage({GATE: None})
    assert severities_of(check_repo(linked, "link-broken", staged=True)) == ["error threads/hail.md"]
    linked.write({"threads/hail.md": "# Hail\n\n[Frost](frost.md)\n"})
    assert severities_of(check_repo(linked, "link-broken", staged=True)) == ["warning threads/hail.md"]


def test_a_proposed_edit_is_not_excused_by_the_working_tree(linked):
    with Workspace(linked.path) as workspace:
        book = workspace.working_book()
        context = open_context(workspace, Scope(), book.at(Overlay(book.snapshot, {GATE: None})))
        assert severities_of(findings_of(context, ["link-broken"])) == ["error threads/hail.md"]


def test_a_staged_config_may_take_the_kind_from_a_file_with_a_broken_link(book):
    book.commit_files({"identity.md": "[[nowhere]]\n", "places/old/a.md": f"[[nowhere]] {fake('github')}\n"})
    book.stage({CONFIG: "kinds: {place: {glob: places/*.md}}\n"})
    found = run_uncached(book.path, "check", "--staged", "--format=json").findings
    assert [
        (finding["severity"], finding["path"]) for finding in found if finding["rule"] == "link-broken"
    ] == [("warning", "identity.md")]


def test_a_cycle_is_reported_at_the_entry_that_can_still_be_edited(repo):
    circle = {"entries/a.md": "# A\nSupersedes: [[z]]\n", "entries/z.md": "# Z\nSupersedes: [[a]]\n"}
    assert severities_of(check_files("entry-supersedes", circle)) == ["error entries/z.md"]
    repo.write(BOOK | circle)
    assert severities_of(check_repo(repo, "entry-supersedes")) == ["error entries/z.md"]
    repo.commit_files({"entries/a.md": None})
    repo.write(circle)
    assert severities_of(check_repo(repo, "entry-supersedes")) == ["error entries/a.md"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Status: Superseded by ADR-7", ""),
        ("Status: superseded by Drip lines.", ""),
        ("## Status\n\nSuperseded by [drip](0007-drip.md)", ""),
        ("---\nstatus: superseded by [[0007-drip]]\n---", ""),
        ("Status: superseded", "Supersedes: [[0006-hose]]"),
    ],
)
def test_a_status_that_names_a_successor_that_is_not_accepted_is_a_warning(old, new):
    files = {
        "entries/0006-hose.md": f"{old}\n# Hoses\n" if old[0] == "-" else f"# Hoses\n\n{old}\n",
        "entries/0007-drip.md": f"# Drip lines\n\nStatus: proposed\n{new}\n",
    }
    assert severities_of(check_files("entry-supersedes", files)) == ["warning entries/0006-hose.md"]
