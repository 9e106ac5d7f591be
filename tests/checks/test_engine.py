"""What the engine does with the rules' findings: order, severity, waivers and hints."""

from unittest import mock

import pytest

from fake_secrets import fake
from repo import BOOK, WHY
from threadbook.base.errors import ThreadbookError
from threadbook.book.contents import Book
from threadbook.book.snapshot import Overlay, content_id
from threadbook.checks.context import RuleContext
from threadbook.checks.engine import audit, check_edit, open_context
from threadbook.checks.finding import Finding
from threadbook.checks.registry import all_rules
from threadbook.git.objects import Objects
from threadbook.git.repository import Repository
from threadbook.git.timeline import Scope
from threadbook.git.workspace import Workspace

LINK = "See [the map](map.md).\n"


def findings(book, **scope):
    with Workspace(book.path) as workspace:
        return audit(open_context(workspace, Scope(**scope))).findings


def links(book, **scope):
    return {
        finding.path: finding.severity for finding in findings(book, **scope) if finding.rule == "link-broken"
    }


def commit(book, files):
    book.append(files)
    return book.commit("Note the weather" + WHY)


@pytest.fixture
def only(monkeypatch):
    """Leaves one rule, which finds what it is given."""

    def use(name, *found):
        rule = all_rules()[name]._replace(function=lambda _: found)
        monkeypatch.setattr("threadbook.checks.engine.all_rules", lambda: {name: rule})

    return use


def test_a_rules_findings_are_in_the_order_of_path_and_line(book, only):
    places = [(None, None), ("a.md", 9), ("b.md", None), ("b.md", 1), ("b.md", 2)]
    only("link-broken", *(Finding(path, "", "", str(line), line) for path, line in reversed(places)))
    assert [(finding.path, finding.line) for finding in findings(book)] == places


def test_errors_come_first_even_with_no_repository(tmp_path, only):
    (tmp_path / "threadbook.yml").touch()
    only("link-broken", Finding("a.md", "", "", ceiling="warning"), Finding("b.md", "", ""))
    with Workspace(tmp_path) as workspace:
        report = audit(open_context(workspace, Scope()))
    assert ([finding.path for finding in report.findings], report.commits) == (["b.md", "a.md"], 0)


def test_a_book_with_no_memory_is_checked_too(book, only):
    only("link-broken")
    with Workspace(book.path) as workspace:
        working = workspace.working_book()
        assert audit(open_context(workspace, Scope(), Book(working.snapshot, working.config))).commits == 1


def test_a_findings_words_hide_credentials_and_no_address(book, only):
    token, words = fake("github"), "ada@quill-orchard.org has "
    only("link-broken", Finding("a.md", words + token, words + token))
    (finding,) = findings(book)
    assert all(text.startswith(words) and token not in text for text in (finding.message, finding.hint))


@pytest.mark.parametrize(
    ("rule", "waived", "stays"),
    [
        ("secret-in-history", "secret-found", False),
        ("secret-in-history", "secret-in-history", False),
        ("link-broken", "secret-found", True),
        ("policy-loosened", "policy-loosened", True),
    ],
)
def test_which_findings_a_waiver_covers(book, only, rule, waived, stays):
    finding = Finding("a.md", "", "", rule=waived)
    book.write({".threadbook/waivers.yml": f"- {{id: '{finding.id}', reason: Meant.}}\n"})
    only(rule, finding)
    assert len(findings(book)) == stays


def test_a_broken_baseline_is_refused_even_with_nothing_to_scan(book, only):
    book.write({".secrets.baseline": "{"})
    only("link-broken")
    with pytest.raises(ThreadbookError, match="baseline"):
        findings(book)


def test_a_rule_that_is_off_is_not_run(book, only):
    book.write({"threadbook.yml": "rules: {link-broken: off}\n"})
    only("link-broken", Finding("a.md", "", "", severity="error"))
    assert findings(book) == ()


@pytest.mark.parametrize(
    ("rule", "committed", "since", "scope", "flags"),
    [
        ("commit-reason", False, False, {}, ""),
        ("commit-reason", True, False, {"base": "start"}, ""),
        ("commit-reason", False, False, {"base": "start"}, " --base start"),
        ("commit-reason", True, True, {"base": "start"}, " --base start"),
        ("link-broken", False, False, {"base": "start"}, ""),
    ],
)
def test_the_command_that_waives_has_only_the_flags_that_it_needs(
    book, only, rule, committed, since, scope, flags
):
    head = book.read(".git/refs/heads/main").strip()
    book.write({"threadbook.yml": f"history: {{since: '{head}'}}\n"} if since else {})
    only(rule, Finding("a.md", "", "{waive}", commit=head if committed else None))
    (finding,) = findings(book, **scope)
    assert finding.hint == f"threadbook waive {finding.id}{flags} --reason '…'"


def test_an_old_flaw_is_downgraded_only_where_it_cannot_be_fixed(book):
    commit(book, {"entries/count.md": LINK, "threads/frost.md": LINK})
    book.write({"entries/new.md": "# New\n\n" + LINK})
    assert links(book) == {
        "entries/count.md": "warning",
        "threads/frost.md": "error",
        "entries/new.md": "error",
    }


def test_a_restore_is_not_blocked_by_a_flaw_of_the_text_that_it_brings_back(book):
    commit(book, {"entries/count.md": LINK})
    book.write({"entries/count.md": BOOK["entries/count.md"]})
    book.commit("Drop the link" + WHY)
    book.append({"entries/count.md": LINK})
    assert links(book) == {"entries/count.md": "warning"}


@pytest.mark.parametrize(
    ("committed", "staged"),
    [
        ({}, {"threads/frost.md": "More.\n"}),
        ({"entries/count.md": LINK}, {"entries/count.md": "More.\n"}),
        ({"threadbook.yml": "rules: {link-broken: warning}\n"}, {"entries/count.md": LINK}),
    ],
)
def test_the_commit_hook_reads_no_history_for_what_does_not_block(book, committed, staged):
    commit(book, committed)
    book.append(staged)
    book.git("add", "-A")
    with mock.patch.object(Repository, "run", autospec=True, side_effect=Repository.run) as run:
        assert "error" not in links(book, staged=True).values()
    commands = {call.args[1] for call in run.call_args_list}
    assert commands.isdisjoint({"diff-tree", "ls-tree"})


def test_the_old_versions_of_a_log_are_not_scanned(book):
    for number in range(4):
        commit(book, {"raw/count.md": f"Row {number}.\n"})
    with mock.patch.object(Objects, "chunks", autospec=True, side_effect=Objects.chunks) as chunks:
        assert findings(book) == ()
    assert content_id(BOOK["raw/count.md"].encode()) not in [call.args[1] for call in chunks.call_args_list]


def test_the_commit_that_founds_a_book_is_not_blocked_by_files_that_were_there(repo):
    commit(repo, {"threads/frost.md": "# Frost\n\n" + LINK})
    repo.write({"threadbook.yml": ""})
    repo.git("add", "-A")
    assert links(repo, staged=True) == {"threads/frost.md": "warning"}


def test_an_edit_is_blamed_only_for_errors_of_the_families_asked_and_in_its_files(book):
    edit = {
        "threads/frost.md": f"# Frost\n\n{LINK}\nAsk ada@quill-orchard.org for {fake('github')}\n".encode(),
        "rules.md": None,
    }
    with Workspace(book.path) as workspace:
        before = workspace.working_book()
        after = Book(Overlay(before.snapshot, edit), before.config)
        paths, families = ["threads/frost.md"], ("link", "privacy", "layout", "history")
        errors = check_edit(RuleContext(after, only=paths), before, rules=families, paths=paths).errors
    assert [finding.rule for finding in errors] == ["link-broken"]


def test_the_hint_for_committed_text_says_what_can_be_done_with_it(book):
    config = "kinds: {poem: {like: entry, glob: 'poems/*.md'}, draft: {publish: poem}}\n"
    book.write({"threadbook.yml": config, "entries/plan.md": f"# Plan\n\n{LINK}\nAsk [[Old Tam]].\n"})
    commit(book, {"poems/frost.md": f"# Frost\n\n{LINK}"})
    hints = {(found.path, found.line): found.hint for found in findings(book) if found.rule == "link-broken"}
    assert "append a correction" in hints["entries/plan.md", 3]
    assert "Write that note" in hints["entries/plan.md", 5]
    assert "Correct the link" in hints["poems/frost.md", 3]
    assert "`threadbook save` keeps the earlier version" in hints["poems/frost.md", 3]
