"""Each command passes the hook, or the hook's hint leads to a book that passes the check."""

import pytest

from fake_secrets import fake
from repo import BOOK, WHY, Repo

ENTRY, LOG, MIRA = "entries/count.md", "session-log.md", "people/mira.md"
NEW, TEXT = "entries/graft.md", "# Graft\n\nSix took.\n"
COMMIT = ("commit", "-q", "-m", "Record the graft" + WHY)


def work(book, files, subject="Record the graft"):
    """A commit that sets the scene, and need not wait for the hook."""
    book.append(files)
    book.git("add", "-A")
    book.git("commit", "-q", "--no-verify", "-m", subject + WHY)


def session(name, text=None):
    return {LOG: f"\n## 2026-03-02 Session 2-{name}: row {name}\n\n{text or f'Walked row {name}.'}\n"}


def is_sound(book, cwd="."):
    assert book.git("status", "--porcelain") == ""
    assert book.errors(cwd=cwd) == []


@pytest.mark.slow
def test_amending_a_message_passes(book):
    work(book, {NEW: TEXT})
    book.git("commit", "-q", "--amend", "-m", "Record that six grafts took" + WHY)
    is_sound(book)


@pytest.mark.slow
def test_amending_the_text_of_a_new_entry(book):
    work(book, {NEW: TEXT})
    book.edit(NEW, "Six", "Seven")
    book.follow_hint(book.git_error("commit", "-qa", "--amend", "--no-edit"), "git reset")
    book.git(*COMMIT, "-a")
    assert book.git("show", f"HEAD:{NEW}") == "# Graft\n\nSeven took."
    is_sound(book)


@pytest.mark.parametrize(("words", "kept"), [("--fix", True), ("git restore", False)])
@pytest.mark.parametrize("how", ["-a", ENTRY])
@pytest.mark.slow
def test_committing_an_edit_of_an_old_entry(book, how, words, kept):
    book.edit(ENTRY, "212", "221")
    book.follow_hint(book.git_error(*COMMIT, how), words)
    if kept:
        book.git(*COMMIT, how)
    assert ("221" in book.read(ENTRY)) == kept
    is_sound(book)


@pytest.mark.slow
def test_reverting_a_session(book):
    work(book, {NEW: TEXT, MIRA: "- Six took\n", **session("a")})
    book.git("revert", "--no-edit", "HEAD")  # which runs no commit-msg hook
    book.follow_hint(book.cli("check", status=1).output, "--fix")
    assert (book.read(NEW), "Six took" in book.read(MIRA)) == (TEXT, False)
    assert "Session 2-a" in book.read(LOG)
    book.save()
    is_sound(book)


@pytest.mark.slow
def test_reverting_in_two_steps_is_stopped_in_time(book):
    work(book, {MIRA: "- Six took\n", **session("a")})
    book.git("revert", "--no-commit", "HEAD")
    book.follow_hint(book.git_error(*COMMIT), "--fix")
    book.git(*COMMIT)
    assert ("Session 2-a" in book.read(LOG), "Six took" in book.read(MIRA)) == (True, False)
    is_sound(book)


def two_branches(book, ours, theirs):
    book.git("branch", "side")
    work(book, ours, "Walk the north row")
    book.git("switch", "-q", "side")
    work(book, theirs, "Walk the south row")
    book.git("switch", "-q", "main")


@pytest.mark.parametrize(
    "command", [("cherry-pick", "--edit", "side"), ("rebase", "side"), ("merge", "--no-edit", "side")]
)
def test_sessions_of_two_branches_join(book, command):
    two_branches(book, session("a"), session("b") | {NEW: TEXT})
    book.git(*command)
    assert all(f"Session 2-{name}" in book.read(LOG) for name in "ab")
    is_sound(book)


def test_two_sessions_that_end_alike_are_parted_again(book):
    one, other = session("a", "Nothing new."), session("b", "Nothing new.")
    two_branches(book, other, one)
    book.git("rebase", "side")
    book.follow_hint(book.cli("check", status=1).output, "--fix")
    assert book.read(LOG).endswith(one[LOG] + other[LOG])


@pytest.mark.slow
def test_a_conflicted_merge(book):
    work(book, {".gitattributes": f"/{LOG} merge=text\n"}, "Merge the log as a host would")
    two_branches(book, session("a") | {MIRA: "- North\n"}, session("b") | {MIRA: "- South\n"})
    book.git_error("merge", "side")
    book.git("checkout", "--ours", LOG)
    book.git("add", "-A")
    output = book.git_error("commit", "--no-edit")
    assert "file-conflict" in output
    book.write({MIRA: BOOK[MIRA] + "- North\n- South\n"})
    book.git("add", MIRA)
    book.follow_hint(output, "--fix")
    book.git("commit", "-q", "--no-edit")
    assert all(f"Session 2-{name}" in book.read(LOG) for name in "ab")
    is_sound(book)


@pytest.mark.slow
def test_a_conflicted_rebase_that_takes_the_wrong_side(book):
    two_branches(book, {ENTRY: "\nNorth is done.\n"}, {ENTRY: "\nSouth is done.\n"})
    book.git_error("rebase", "side")
    book.git("checkout", "--theirs", ENTRY)
    book.git("add", "-A")
    book.git("rebase", "--continue")  # which runs no hook
    book.follow_hint(book.cli("check", status=1).output, "--fix")
    book.save()
    assert all(f"{side} is done." in book.read(ENTRY) for side in ("North", "South"))
    is_sound(book)


@pytest.mark.parametrize("trunk", [True, False])
@pytest.mark.slow
def test_a_squash(book, trunk):
    if trunk:
        work(book, {"threadbook.yml": "history: {trunk: main}\n"}, "Work in pull requests")
    two_branches(book, session("a"), session("b") | {NEW: TEXT, MIRA: "- Six took\n"})
    book.git("merge", "--squash", "side")
    if not trunk:
        book.follow_hint(book.git_error(*COMMIT), "git restore")
        book.git(*COMMIT)
        book.git("add", "-A")
    book.git(*COMMIT)
    is_sound(book)


def test_a_stashed_session_comes_back_after_another(book):
    book.append(session("a"))
    book.git("stash", "-q")
    work(book, session("b"))
    book.git("stash", "pop", "-q")
    book.git(*COMMIT, "-a")
    is_sound(book)


@pytest.mark.slow
def test_a_worktree_has_the_hook_and_its_own_fix(book, tmp_path):
    book.git("worktree", "add", "-q", tmp_path / "tree")
    tree = Repo(tmp_path / "tree")
    tree.git("rm", "-q", ENTRY)
    tree.append({MIRA: "- Six took\n"})
    tree.follow_hint(tree.git_error(*COMMIT, "-a"), "--fix", cwd="people")
    tree.save()
    is_sound(tree)
    assert book.read(MIRA) == BOOK[MIRA]


@pytest.mark.slow
def test_a_book_in_a_subfolder(monorepo):
    monorepo.edit("the notes/" + ENTRY, "212", "221")
    monorepo.append({"the notes/" + MIRA: "- Six took\n"})
    monorepo.git("add", "-A")
    output = monorepo.git_error(*COMMIT)
    assert "`threadbook -C 'the notes/'`" in output
    monorepo.follow_hint(output, "git restore", cwd="the notes/people")
    monorepo.append({"the notes/" + ENTRY: fake("npm") + "\n"})
    monorepo.git(*COMMIT[:2], "-n", *COMMIT[2:], "-a")
    output = monorepo.cli("-C", "the notes/", "redact", "--rotated", "the notes/" + ENTRY).output
    monorepo.follow_hint(output, "git commit", cwd="the notes")
    is_sound(monorepo, "the notes")


@pytest.mark.slow
def test_an_entry_that_links_to_a_new_person_is_committed_as_the_rules_say(book):
    book.write(
        {NEW: TEXT + "\nBy [Tom](../people/tom.md).\n", "people/tom.md": BOOK[MIRA].replace("Mira", "Tom")}
    )
    book.append(session("a"))
    for paths in ([NEW], ["people/tom.md", LOG]):
        book.git("add", *paths)
        book.git(*COMMIT, "-m", "Session: 2-a", "--", *paths)
    is_sound(book)


@pytest.mark.parametrize("how", [("-a",), ("--", ENTRY)])
@pytest.mark.slow
def test_a_false_alarm_at_the_hook_is_waived(book, how):
    book.append({ENTRY: f"The manual's sample is {fake('npm')}\n"})
    output = book.follow_hint(book.git_error(*COMMIT, *how), "waive")
    if how != ("-a",):
        book.follow_hint(output, "git commit")
    book.git(*COMMIT, *how)
    is_sound(book)


@pytest.mark.slow
def test_a_redaction_that_lacks_its_trailer(book):
    book.cli("redact", "--text", "212")
    output = book.git_error(*COMMIT, "-a")
    book.git(*COMMIT, "-a", "--no-verify")
    book.follow_hint(book.cli("check", status=1).output, "--allow-empty")
    is_sound(book)
    book.git("reset", "-q", "--soft", "HEAD~2")
    book.follow_hint(output, "--trailer", *COMMIT[1:])
    is_sound(book)
