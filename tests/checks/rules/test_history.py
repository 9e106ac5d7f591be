"""The severity, id, message and hint of each `history-*` finding."""

import hashlib

import pytest

from rule_helpers import CONFIG, check_repo, messages_of, severities_of, spy
from threadbook.book.line_diff import LineEdit
from threadbook.checks.append_only import findings
from threadbook.checks.append_only.missing_text import Violation
from threadbook.checks.quotes import QuotableFile
from threadbook.checks.rules import history

REWRITTEN, INCOMPLETE = "history-rewritten", "history-incomplete"
A = "raw/a.md"
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 9\n"


@pytest.fixture
def repo(repo):
    repo.write({CONFIG: ""})
    return repo


def rewrite(repo, old, new, path=A):
    repo.commit_files({path: old})
    repo.write({path: new})
    [finding] = check_repo(repo, REWRITTEN)
    return finding


def test_a_rewrite_and_a_removal_each_have_their_own_severity(repo):
    repo.commit_files({CONFIG: "rules: {history-removed: warning}\n", A: "rain\n", "raw/b.md": "fog\n"})
    repo.write({A: "hail\n", "raw/b.md": None})
    assert severities_of(check_repo(repo, REWRITTEN)) == [f"error {A}"]
    assert severities_of(check_repo(repo, "history-removed")) == ["warning raw/b.md"]


def test_a_base_that_does_not_protect_a_file_has_no_say_in_its_severity(repo):
    base = repo.commit_files({CONFIG: "kinds: {raw: {category: mutable}}\n"})
    repo.commit_files({CONFIG: "rules: {history-rewritten: warning}\n", A: "rain\n"})
    repo.write({A: "hail\n"})
    assert severities_of(check_repo(repo, REWRITTEN, base=base)) == [f"warning {A}"]


def test_a_file_that_only_the_base_knows_is_still_protected(repo):
    base = repo.commit_files(
        {CONFIG: "kinds: {tally: {glob: tally/*, category: append-only}}\n", "tally/a": "1\n"}
    )
    repo.commit_files({CONFIG: ""})
    repo.write({"tally/a": "2\n"})
    assert severities_of(check_repo(repo, REWRITTEN, base=base)) == ["error tally/a"]


def test_the_id_of_a_large_loss_is_made_from_a_digest(monkeypatch):
    def content(lost, put):
        return findings.violation_content(Violation(A, None, None, None, None, (LineEdit(0, lost, put),)))

    monkeypatch.setattr(findings, "LARGE", 4)
    # Users' waivers name the ids, so neither form may change.
    assert content((b"ab",), (b"cd",)) == b"ab\n\ncd"
    assert content((b"ab", b"c"), (b"de",)) == hashlib.sha256(b"[2, 1]ab\nc\nde\n").digest()


@pytest.mark.parametrize(("old", "new"), [("a\nb\nb\nc\n", "a\nb\nc\n"), ("a\nb\nc\nb\nc\n", "a\nb\nb\nc\n")])
def test_of_lines_that_are_alike_the_one_that_went_is_quoted(repo, old, new):
    assert [(quote.line, quote.sign) for quote in rewrite(repo, old, new).quotes] == [(3, "-")]


def test_an_attachment_in_place_of_a_text_is_not_searched_for_a_line_to_quote(repo):
    with spy(QuotableFile, "find") as find:
        assert rewrite(repo, "rain\n", b"\0picture").quotes == ((1, "rain", "-"),)
    assert find.call_count == 1


def test_a_pointer_that_changed_is_not_quoted_as_text(repo):
    finding = rewrite(repo, POINTER, "rain\n")
    assert finding.message.startswith("its Git LFS pointer changed")
    assert (finding.line, finding.quotes) == (None, ())


@pytest.mark.parametrize(("path", "is_entry"), [(A, False), ("entries/a.md", True)])
def test_only_an_entry_is_told_of_superseding(repo, path, is_entry):
    assert ("--supersedes" in rewrite(repo, "# Rain\n", "# Hail\n", path).hint) == is_entry


def test_the_hint_names_a_base_that_reaches_behind_history_since(repo):
    first = repo.commit_files({A: "rain\n"})
    repo.write({CONFIG: f"history: {{since: '{first}'}}\n", A: "hail\n"})
    assert "`threadbook check --fix`" in check_repo(repo, REWRITTEN)[0].hint
    assert f"`threadbook check --base {first} --fix`" in check_repo(repo, REWRITTEN, base=first)[0].hint


def test_a_staged_redaction_is_told_of_the_trailer_that_its_message_lacks(repo):
    repo.commit_files({A: "by Ada\n"})
    repo.stage({A: "by [REDACTED:name]\n"})
    [finding] = check_repo(repo, REWRITTEN, staged=True, message="Hide the name")
    assert finding.hint == f"Add the trailer: `git commit --trailer 'Redacts: {A}'`"


def test_nobody_is_told_to_amend_the_trunk(repo):
    repo.commit_files({CONFIG: "history: {trunk: main}\n"})
    repo.commit_files({A: "rain\n"})
    repo.stage({A: "hail\n"})
    [finding] = check_repo(repo, REWRITTEN, staged=True)
    assert "git reset" not in finding.hint


def test_nobody_is_told_to_amend_during_a_merge(repo):
    repo.commit_files({})
    repo.commit_files({A: "rain\n"})
    side = repo.git("commit-tree", "-m", "Walk", "-p", "HEAD~", "HEAD~^{tree}")
    repo.git("merge", "--no-commit", side)
    repo.stage({A: "hail\n"})
    [finding] = check_repo(repo, REWRITTEN, staged=True)
    assert "git reset" not in finding.hint


def test_the_hint_for_a_forced_push_names_the_old_tip(repo):
    repo.commit_files({A: "rain\n"})
    before = repo.commit_files({A: "rain\nfog\n"})
    repo.git("reset", "--hard", "HEAD~")
    [finding] = check_repo(repo, REWRITTEN, before=before)
    assert finding.hint.startswith(f"`threadbook check --before {before} --fix`")
    assert finding.hint.endswith("If the loss is meant: `{waive}`")


def test_a_restore_that_redacts_what_was_appended_is_shown_and_quotes_nothing_of_it(repo):
    for text in ("rain\nfog\n", "hail\nfog\n", "hail\nfog\nby Ada\n"):
        repo.commit_files({A: text})
    repo.write({A: "rain\nfog\nby [REDACTED:name]\n"})
    [finding] = check_repo(repo, "history-redacted")
    assert finding.message == "protected text was redacted"
    assert "Ada" not in repr(finding)


def test_a_change_cannot_lower_the_severity_of_a_gap(repo):
    repo.commit_files({A: "rain\n"})
    repo.write({CONFIG: "history: {trunk: gone}\nrules: {history-incomplete: warning}\n"})
    assert severities_of(check_repo(repo, INCOMPLETE)) == ["error None"]


def test_before_the_first_commit_no_trunk_is_missed(repo):
    repo.write({CONFIG: "history: {trunk: main}\n"})
    assert check_repo(repo, INCOMPLETE) == []


def test_a_shallow_base_that_shares_no_commit_is_a_gap(repo):
    repo.commit_files({A: "rain\n"})
    base = repo.git("commit-tree", "-m", "Go on", "-p", "HEAD", "HEAD^{tree}")
    repo.write({".git/shallow": base + "\n"})
    [message] = messages_of(check_repo(repo, INCOMPLETE, base=base))
    assert message.startswith("this clone is shallow")


def test_a_plain_check_names_unfetched_files_of_the_snapshot_and_of_its_steps(repo):
    since = repo.commit_files({"raw/old.csv": POINTER})
    repo.commit_files({CONFIG: f"history: {{since: '{since}'}}\n", "raw/gone.csv": POINTER})
    repo.write({"raw/gone.csv": None})
    [message] = messages_of(check_repo(repo, INCOMPLETE))
    assert "of raw/gone.csv and raw/old.csv," in message


def test_a_submodule_is_not_taken_for_a_pointer(repo):
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},raw/module")
    assert check_repo(repo, INCOMPLETE, staged=True) == []


def test_with_the_rule_off_no_pointer_is_looked_for(repo):
    repo.commit_files({CONFIG: "rules: {history-incomplete: 'off'}\n", "raw/a.csv": POINTER})
    with spy(history, "unread_files") as unread_files:
        assert check_repo(repo, INCOMPLETE) == []
    assert not unread_files.called
