"""secret-in-history and privacy-personal, beyond the conformance cases."""

import pytest

from fake_secrets import fake, in_context
from repo import BOOK, WHY
from rule_helpers import CONFIG, check_files, check_repo, memory_context, severities_of, spy
from threadbook.checks.engine import open_context
from threadbook.checks.rules.secret import privacy_personal, secret_in_history
from threadbook.git import objects
from threadbook.git.objects import Objects
from threadbook.git.timeline import Scope
from threadbook.git.workspace import Workspace
from threadbook.scan import files

RULE, GATE, LOG = "secret-in-history", "places/gate.md", "session-log.md"
KEY, OTHER, MAIL = fake("github"), fake("npm"), "ada@orchard.co.uk"
LEAK = f"Connect the pump\n\nUse {KEY}"


def test_a_key_is_reported_once_and_only_if_it_has_left_the_book(book):
    first = book.commit_files({GATE: f"{KEY}\n{OTHER}\n"})
    second = book.commit_files({GATE: f"{KEY}\n{OTHER}\n{fake('gitlab')}\n"})
    book.commit_files({GATE: f"{OTHER}\n"})
    with Workspace(book.path) as place:
        found = secret_in_history(open_context(place, Scope()))
        assert [(finding.commit, finding.line) for finding in found] == [(first, 1), (second, 3)]


def test_a_key_that_came_with_the_kind_of_its_file(book):
    leak = book.commit_files({CONFIG: "kinds: {clue: {glob: clues/*}}\n", "clues/a": KEY})
    book.commit_files({"clues/a": None})
    assert [finding.commit for finding in check_repo(book, RULE)] == [leak]


def test_a_repository_that_was_once_in_the_book_is_not_scanned(book):
    book.git("update-index", "--add", "--cacheinfo", f"160000,{'a' * 40},raw/old")
    book.git("commit", "-m", "Keep the old notes" + WHY)
    book.git("rm", "--cached", "raw/old")
    assert check_repo(book, RULE) == []


def test_the_message_of_a_first_commit_that_leaves_out_the_book_is_not_its_business(repo):
    repo.write(BOOK)
    assert check_repo(repo, RULE, staged=True, message=LEAK) == []


def test_a_rewording_does_not_bring_in_the_messages_of_commits_to_code(book):
    book.commit_files({"src/pump.py": "pass\n"}, LEAK)
    found = check_repo(book, RULE, staged=True, base="start", message=f"Reword\n\n{OTHER}")
    assert [finding.commit for finding in found] == [None]


def grow(book, *parts):
    """Enough versions of the log for the old ones to be proved from the newest, and not read."""
    for part in (*parts, "One.\n", "Two.\n", "Three.\n", "Four.\n"):
        book.append({LOG: part})
        yield book.commit("Note a row" + WHY)


def test_a_key_in_a_log_costs_no_reading_of_each_later_version(book):
    def versions_read():
        with spy(Objects, "chunks") as read:
            return severities_of(check_repo(book, RULE)), len(
                {call.args[1] for call in read.call_args_list} & later
            )

    commits = list(grow(book, f"{KEY}\n"))
    later = set(book.git("rev-parse", *(f"{commit}:{LOG}" for commit in commits[1:-1])).split())
    assert versions_read() == ([], 0)
    book.write({LOG: book.read(LOG).replace(KEY, "[REDACTED:github-token]")})
    assert versions_read() == ([f"error {LOG}"], 0)


def test_each_part_of_a_private_key_is_found_in_the_commit_that_brought_it(book):
    lines = (fake("private-key") + "\n").splitlines(keepends=True)
    commits = list(grow(book, f"{fake('private-key', 1)}\n", "".join(lines[:3]), "".join(lines[3:])))
    book.write({LOG: BOOK[LOG]})
    with spy(files, "find_secrets") as scan:
        assert [finding.commit for finding in check_repo(book, RULE)] == commits[:3]
    assert sum(b"PRIVATE" in call.args[0] for call in scan.call_args_list) <= 3  # and not all seven versions


def test_a_file_that_an_earlier_check_found_clean_is_not_scanned_again(book):
    check_repo(book, "secret-found")
    with spy(files, "find_secrets") as scan:
        assert check_repo(book, RULE) == []
    assert not scan.called


def test_old_files_and_messages_are_asked_of_git_together(book, monkeypatch):
    rows = [f"places/{number}.md" for number in range(6)]
    commits = [book.commit_files({path: f"# {path}\n", "src/pump.py": path + "\n"}) for path in rows]
    old = book.git("rev-parse", *(f"HEAD:{path}" for path in rows)).split()
    book.stage(dict.fromkeys(rows))
    monkeypatch.setattr(objects, "_BATCH", 5)
    with spy(Objects, "_send") as send:
        assert check_repo(book, RULE) == []
    requests = [call.args[2] for call in send.call_args_list if call.args[1] == "--batch"]
    assert old[:5] in requests
    assert any(set(commits[1:4]) <= set(request) for request in requests), requests


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        (f"{KEY}\n{MAIL}\n", [2]),
        (f"{KEY}\npassword = '{KEY[4:20]}@orchard.co.uk'\n{OTHER}\n", []),
        (in_context("azure").removesuffix(";") + MAIL, [1]),
    ],
    ids=["after a key", "within a password", "touching a key"],
)
def test_a_mail_address_is_one_unless_it_is_part_of_a_credential(text, lines):
    assert [finding.line for finding in check_files("privacy-personal", {"raw/a": text})] == lines


def test_an_address_that_comes_again_is_quoted_once():
    assert [finding.line for finding in privacy_personal(memory_context({"raw/a": f"{MAIL}\n" * 3}))] == [1]
