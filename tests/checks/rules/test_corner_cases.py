"""Corner cases that the specification leaves open, or that only other commands reach."""

import os

import pytest

from fake_secrets import fake
from repo import BOOK, WHY
from runner import run_uncached
from threadbook.base.errors import ThreadbookError
from threadbook.book.contents import Book
from threadbook.book.snapshot import Overlay
from threadbook.checks.context import RuleContext
from threadbook.checks.engine import check_edit, findings_of
from threadbook.checks.quotes import QuotableFile
from threadbook.checks.rules.commit import says_what
from threadbook.git.commit import CommitMessage
from threadbook.git.repository import GitError, Repository
from threadbook.git.workspace import Workspace


def found(book, *flags, family=""):
    findings = run_uncached(book.path, "check", "--format=json", *flags).findings
    return [
        f"{finding['severity']} {finding['rule']} {finding['path']}"
        for finding in findings
        if finding["rule"].startswith(family)
    ]


def test_switching_a_rule_on_is_not_blocked_by_its_old_findings(book):
    book.write({"threadbook.yml": "rules: {file-conflict: 'off'}\n", "identity.md": "<<<<<<< HEAD\n"})
    book.commit("Leave the conflict for later" + WHY)
    book.write({"threadbook.yml": ""})
    book.git("add", "-A")
    assert found(book, "--staged", family="file") == ["warning file-conflict identity.md"]


def test_a_merge_does_not_end_the_fault_of_a_file_that_became_a_link(book):
    book.write({"raw/a.txt": "Rain.\n"})
    book.commit("Open a page" + WHY)
    book.git("switch", "-c", "side")
    (book.path / "raw/a.txt").unlink()
    (book.path / "raw/a.txt").symlink_to("count.md")
    book.commit("Point the page at the count" + WHY)
    book.git("switch", "main")
    book.git("merge", "--no-ff", "side")
    assert found(book, family="history") == ["error history-removed raw/a.txt"]


def test_of_the_files_that_a_command_names_only_the_books_are_checked(book):
    paths = ["src/gate.py", "raw/gate.txt"]
    book.write(dict.fromkeys(paths, fake("github")))
    with Workspace(book.path) as workspace:
        context = RuleContext(workspace.working_book(), only=paths)
        assert (
            list(context.files())
            == [finding.path for finding in findings_of(context, ["secret-found"])]
            == paths[1:]
        )


def test_a_failure_of_git_names_its_command(repo):
    with pytest.raises(GitError, match="git cat-file"):
        Repository.find(repo.path).run("cat-file", "blob", "missing")


def test_an_edit_is_blamed_for_the_errors_that_it_brings(book):
    with Workspace(book.path) as workspace:
        before = workspace.working_book()
        files = {"identity.md": b"<<<<<<< HEAD\n", "raw/a.png": b"\0"}
        after = Book(Overlay(before.snapshot, files), before.config)
        assert [
            finding.rule for finding in check_edit(RuleContext(after), before, rules=["file"]).errors
        ] == ["file-conflict"]
        assert [path for path, _ in RuleContext(after, only=files).records()] == ["identity.md"]


def test_a_deleted_mutable_file_does_not_take_the_new_name_of_an_entry(book):
    longer = BOOK["entries/count.md"] + "Two fell.\n"
    book.write({"places/rows.md": longer})
    book.commit("Map the rows" + WHY)
    book.git("rm", "entries/count.md", "places/rows.md")
    book.write({"entries/rows.md": longer})
    assert found(book, family="history") == []


def test_a_first_commit_creates_the_book_even_against_an_unrelated_base(book):
    book.git("checkout", "--orphan", "anew")
    book.commit("Start the book anew" + WHY)
    assert found(book, "--base=main", family="commit") == []


def test_a_first_commit_that_leaves_out_the_book_is_checked(repo):
    repo.write(BOOK)
    assert "error layout-missing state.md" in found(repo, "--staged")


def test_a_detached_head_on_the_trunk_is_on_the_trunk(book):
    book.write({"threadbook.yml": "history: {trunk: main}\n"})
    book.commit("Review in pull requests" + WHY)
    book.git("switch", "--detach")
    book.write({"threads/hail.md": "# Hail\n\nStatus: active\n"})
    assert len(found(book, family="thread")) == 1


def test_a_password_is_not_also_a_mail_address(book):
    book.write({"raw/a.txt": f"password = '{fake('github')[4:20]}@orchard.co.uk'\n"})
    assert found(book, family=("secret", "privacy")) == ["error secret-found raw/a.txt"]


@pytest.mark.skipif(os.name == "nt", reason="Windows allows no such name")
def test_a_tab_in_a_name(book):
    book.write({"raw/a\tb": "a\n"})
    book.commit("Keep a note" + WHY)
    book.write({"raw/a\tb": "b\n"})
    assert found(book, family="history") == ["error history-rewritten raw/a\tb"]


def test_a_place_that_is_no_book_is_refused_with_the_cause(book):
    with pytest.raises(ThreadbookError, match="is not a folder"):
        Workspace(book.path / "state.md")
    book.write({"threadbook.yaml": ""})
    with pytest.raises(ThreadbookError, match="yaml is not read"):
        Workspace(book.path)


def test_the_variable_that_a_hook_gets_does_not_move_the_top(book, monkeypatch):
    monkeypatch.setenv("GIT_DIR", str(book.path / ".git"))
    assert Repository.find(book.path / "raw").top == book.path


def test_of_lines_that_read_alike_the_one_at_the_place_is_quoted():
    assert [QuotableFile(b"a\nb\na\nb\n").find(b"a", near) for near in range(4)] == [1, 3, 3, 1]


def test_a_rewrite_has_its_own_severity_and_not_that_of_a_removal(book):
    book.write({"threadbook.yml": "rules: {history-removed: warning}\n"})
    book.commit("Allow removals" + WHY)
    book.write({"raw/count.md": "Nothing.\n"})
    assert found(book, family="history") == ["error history-rewritten raw/count.md"]


def test_an_option_of_another_rule_is_refused(book):
    book.write({"threadbook.yml": "rules: {link-broken: {sessions: 3}}\n"})
    with (
        Workspace(book.path) as workspace,
        pytest.raises(ThreadbookError, match="unknown key `sessions` under"),
    ):
        workspace.working_book()


def test_a_repository_is_called_a_folder_unless_it_has_the_name_of_a_record(book):
    for name in ("places/old.d", "places/old.md"):
        book.git("update-index", "--add", "--cacheinfo", f"160000,{book.git('rev-parse', 'HEAD')},{name}")
    findings = run_uncached(book.path, "check", "--format=json", "--staged").findings
    assert [finding["path"] for finding in findings if "this folder of the book" in finding["message"]] == [
        "places/old.d"
    ]


def test_a_link_may_come_and_go_where_a_merge_dropped_two_files(book):
    for branch in ("one", "two"):
        book.git("switch", "-c", branch, "start")
        book.write({"raw/a": branch})
        book.commit("Keep a note" + WHY)
    book.git("merge", "--no-commit", "-s", "ours", "one")
    (book.path / "raw/a").unlink()
    book.commit("Join the notes" + WHY)
    (book.path / "raw/a").symlink_to("count.md")
    book.commit("Point at the count" + WHY)
    (book.path / "raw/a").unlink()
    assert found(book, family="history") == ["error history-removed raw/a"]


def test_an_older_git_is_also_kept_from_fetching_blobs(repo):
    with Repository.find(repo.path).start("cat-file", "--batch", "--buffer") as process:
        assert "protocol.allow=never" in process.args


def test_chapters_that_start_again_in_each_part_are_not_compared(book):
    knows = "# {}\n\n## Knows\n\n- It froze ({}in Chapter {}, 2026-03-01)\n\n## Doesn't Know\n"
    book.write(
        {"people/a.md": knows.format("Ana", "", 3), "people/b.md": knows.format("Bo", "from Ana, ", 1)}
    )
    book.write({"entries/one.md": "# Chapter 1\n\nSpring.\n"})
    assert found(book, family="knowledge") == ["warning knowledge-source people/b.md"]
    book.write({"entries/two.md": "# Chapter 1\n\nAutumn.\n"})
    assert found(book, family="knowledge") == []


def test_a_policy_is_said_to_be_changed_or_removed(book):
    book.write({"threadbook.yml": "policies: {a: {pattern: x, deny: No.}, b: {pattern: y, deny: No.}}\n"})
    book.commit("Guard the shell" + WHY)
    book.write({"threadbook.yml": "policies: {a: {pattern: z, deny: No.}}\n"})
    words = {finding["message"] for finding in run_uncached(book.path, "check", "--format=json").findings}
    assert words >= {"the policy a is changed", "the policy b is removed"}


def test_only_the_first_prefix_of_a_subject_is_left_out():
    assert says_what(CommitMessage("docs: Mira: update"), [])
    assert not says_what(CommitMessage("docs: update"), [])


def test_a_link_s_own_length_is_no_size(book):
    book.write(
        {"threadbook.yml": "kinds: {raw: {glob: notes/**, limits: {bytes: 8}}}\n", "notes/a.txt": "a\n"}
    )
    (book.path / "notes/b.txt").symlink_to("../notes/../notes/a.txt")
    assert found(book, family="size") == []


def test_a_copy_elsewhere_does_not_settle_a_file_that_came_back_changed(book):
    (book.path / "raw/count.md").unlink()
    book.commit("Drop the talk" + WHY)
    book.write({"raw/count.md": "Other words.\n"})
    book.commit("Note other words" + WHY)
    book.write({"raw/copy.md": BOOK["raw/count.md"]})
    assert found(book, family="history") == ["error history-removed raw/count.md"]


def test_a_line_far_down_a_large_file_is_quoted_whole_and_masked():
    source = QuotableFile(
        b"Pears and more pears.\n" * 150_000 + f"Use {fake('github')} today.\nThe end.\n".encode()
    )
    assert [quote.text for quote in source.quote(150_001)] == ["Use [github-token] today."]
