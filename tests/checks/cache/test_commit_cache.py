"""A plain check reads only the commits that are new, or that had a finding."""

from unittest import mock

import pytest

from fake_secrets import fake
from repo import WHY
from runner import run_both_ways, run_cli
from threadbook.git.timeline import Timeline

CHECK = ("check", "--format", "json")


def found(book):
    return [(finding["rule"], finding["commit"]) for finding in run_both_ways(book.path, *CHECK).findings]


def diffed(book):
    """The commits whose changes a check goes through."""
    with mock.patch.object(Timeline, "_steps", autospec=True, side_effect=Timeline._steps) as steps:
        run_cli(book.path, *CHECK)
    read = {logged.commit for logged in steps.call_args_list[0].args[1] if logged.changes[0]}
    return read - {book.git("rev-parse", "start")}


def note(book, text="Noted.\n", message="Note the weather" + WHY, path="raw/count.md"):
    book.append({path: text})
    return book.commit(message)


def test_only_new_and_eventful_commits_are_read_again(book):
    passed, curt = note(book), note(book, message="Note the rain")
    assert diffed(book) == {passed, curt}
    new = note(book)
    assert diffed(book) == {curt, new}
    assert diffed(book) == {curt}
    assert found(book) == [("commit-reason", curt)]
    assert '"commits": 4' in run_cli(book.path, *CHECK).stdout


def test_a_loss_not_yet_restored_is_carried_through_skipped_commits(book):
    book.write({"raw/count.md": "user: how many?\n"})
    loss = book.commit("Shorten the count" + WHY)
    note(book), note(book, path="threads/frost.md")
    assert found(book) == [("history-rewritten", loss)]
    assert diffed(book) == {loss}
    run_cli(book.path, "check", "--fix")
    assert book.read("raw/count.md").count("Noted.") == 1
    book.commit("Bring the count back" + WHY)
    assert found(book) == [("history-restored", loss)]


def test_a_trailer_that_comes_late_is_still_heeded(book):
    book.write({"raw/count.md": book.read("raw/count.md").replace("north", "[REDACTED:place]")})
    loss = book.commit("Hide the gate" + WHY)
    note(book, path="threads/frost.md")
    assert found(book) == [("history-rewritten", loss)]
    book.commit("Declare the redaction" + WHY + "\n\nRedacts: raw/count.md")
    assert found(book) == []
    note(book)
    assert found(book) == []


@pytest.mark.parametrize("at_first", ["", "rules: {secret-in-history: off}\n"])
def test_a_key_that_was_still_in_the_book_is_found_in_history_once_it_is_gone(book, at_first):
    book.write({"threadbook.yml": at_first})
    book.commit("Choose the rules" + WHY)
    leak = note(book, f"The token is {fake('github')}\n", path="threads/frost.md")
    assert found(book) == [("secret-found", None)]
    book.git("restore", "--source", "start", "threads/frost.md")
    book.write({"threadbook.yml": ""})
    assert ("secret-in-history", leak) in found(book)


def test_skipped_commits_still_count_as_unlogged_work_and_as_sessions(book):
    book.write({"threadbook.yml": "rules: {thread-stale: {sessions: 2}}\n"})
    book.commit("Choose the rules" + WHY)
    for number in (2, 3):
        note(book, f"\n## 2026-03-02 Session {number}: rows\n\nPruned.\n", path="session-log.md")
    assert found(book) == [("thread-stale", None)]
    for _ in range(32):  # past the first batch
        book.git("commit", "-q", "--allow-empty", "-m", "Wait for spring")
    book.append({"identity.md": "More.\n"})
    assert ("thread-stale", None) in found(book)
    work = note(book, path="state.md")
    book.git("commit", "-q", "--allow-empty", "-m", "Wait for spring")
    assert ("session-unlogged", work) in found(book)


def test_a_branch_that_fixed_its_own_work_is_checked_once_it_is_the_trunk(book):
    book.write({"threadbook.yml": "history: {trunk: main}\n"})
    book.commit("Name the trunk" + WHY)
    book.git("switch", "-qc", "side")
    grown = note(book, "Wrnog.\n")
    book.write({"raw/count.md": book.read("raw/count.md").replace("Wrnog", "Wrong")})
    mended = book.commit("Mend a slip" + WHY)
    assert found(book) == []
    assert diffed(book) >= {grown, mended}
    book.git("switch", "-q", "main")
    book.git("merge", "-q", "--ff-only", "side")
    assert found(book) == [("history-rewritten", mended)]
    assert diffed(book).isdisjoint({grown})


def test_commits_from_before_the_book_are_checked_by_the_config_of_today(repo):
    repo.commit("Begin" + WHY)
    note(repo, path="clues/a.md")
    repo.write({"clues/a.md": "Other.\n", "notes.txt": ""})
    loss = repo.commit("Change the clue" + WHY)
    repo.write({"threadbook.yml": ""})
    assert ("history-rewritten", loss) not in found(repo)
    repo.write({"threadbook.yml": "kinds: {clue: {like: raw, glob: 'clues/*'}}\n"})
    assert ("history-rewritten", loss) in found(repo)


def test_a_change_of_config_in_the_past_keeps_its_force(book):
    for settings in ("", "rules: {commit-reason: off}\n"):
        book.write({"threadbook.yml": settings})
        book.commit("Choose the rules" + WHY)
    assert found(book) == []
    note(book, message="Note the rain")
    assert found(book) == []
