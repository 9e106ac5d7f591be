"""Cases in which a commit that passed once must be checked again."""

import hashlib
from unittest import mock

from fake_secrets import fake
from repo import WHY
from runner import run_both_ways
from threadbook.base.cache import Cache
from threadbook.checks.commit_cache import skipping_passed_commits
from threadbook.checks.engine import audit, open_context
from threadbook.extras.site.page import page_data
from threadbook.git.log import read_changes
from threadbook.git.timeline import Scope
from threadbook.git.workspace import Workspace

CHECK = ("check", "--format", "json")


def found(book, *flags):
    return [
        (finding["rule"], finding["commit"]) for finding in run_both_ways(book.path, *CHECK, *flags).findings
    ]


def check(book):
    with Workspace(book.path) as workspace:
        audit(open_context(workspace, Scope()))


def commit(book, files):
    book.write(files)
    return book.commit("Note the weather" + WHY)


def test_the_site_sees_what_skipped_commits_changed(book):
    book.append({"session-log.md": "\n## 2026-03-02 Session 2: rows\n\nPruned.\n"})
    commit(book, {"threads/frost.md": "# Frost\n\nStatus: closed\n"})

    def site():
        with Workspace(book.path) as workspace:
            return page_data(open_context(workspace, Scope()))

    assert site() == site()


def test_a_caller_may_have_read_the_commits_before_the_check(book):
    commit(book, {"threads/frost.md": "# Frost\n\nIt came.\n"})
    for _ in range(2):
        with Workspace(book.path) as workspace:
            context = open_context(workspace, Scope())
            commits = context.timeline.commits
            assert audit(context).commits == 2
            assert [step.changes for step in context.timeline.commits] == [
                finding.changes for finding in commits
            ]


def test_a_merge_brings_an_older_first_config(repo):
    """By that one a clue was lost, and a commit that had passed brought it back."""
    commit(repo, {"clues/a.md": "One.\n"})
    loss = commit(repo, {"clues/a.md": "Two.\n"})
    repo.git("branch", "side")
    repo.env["GIT_COMMITTER_DATE"] = "2090-01-01T00:00:00Z"
    commit(repo, {"threadbook.yml": ""})
    commit(repo, {"clues/a.md": "One.\n"})
    found(repo)
    repo.git("switch", "-q", "side")
    repo.env.clear()
    commit(repo, {"threadbook.yml": "kinds: {clue: {like: raw, glob: 'clues/*'}}\n"})
    repo.git("switch", "-q", "main")
    repo.git("merge", "-q", "-s", "ours", "--no-edit", "side")
    assert ("history-restored", loss) in found(repo)
    repo.write({"notes.md": ""})
    assert ("history-restored", loss) in found(repo)


def test_the_trunk_takes_only_the_first_part_of_a_branch(book):
    book.configure("history: {trunk: main}")
    book.git("switch", "-qc", "draft")
    landed = commit(book, {"raw/call.md": "We agreed on ten.\n"})
    commit(book, {"threads/frost.md": "# Frost\n\nIt came.\n"})
    edit = commit(book, {"raw/call.md": "We agreed on six.\n"})
    commit(book, {"threads/frost.md": "# Frost\n\nIt went.\n"})
    assert ("history-rewritten", edit) not in found(book)
    book.git("branch", "-f", "main", landed)
    assert ("history-rewritten", edit) in found(book)


def test_a_squashed_commit_leaves_the_trunks_first_parents(book):
    book.configure("history: {trunk: main, merges: squash}\nowners: {scribe: [people/]}")
    message = "Note the frost (#4)" + WHY + "\n\nAgent: scribe"
    squashed = book.commit_files({"threads/frost.md": "# Frost\n\nIt came.\n"}, message)
    assert ("commit-scope", squashed) not in found(book)
    book.git("reset", "-q", "--hard", "HEAD^")
    commit(book, {"pump.py": "rate = 1\n"})
    book.git("merge", "-q", "--no-edit", squashed)
    assert ("commit-scope", squashed) in found(book)


def test_commits_from_before_the_book_go_unread_too(repo):
    old = commit(repo, {"code.py": ""})
    commit(repo, {"threadbook.yml": ""})
    check(repo)
    with mock.patch("threadbook.git.timeline.read_changes", side_effect=read_changes) as read:
        check(repo)
    asked = [(dict(call.args[1]), call.args[3] if call.args[3:] else ()) for call in read.call_args_list]
    assert asked
    assert not any(old in commits and old not in unread for commits, unread in asked)


def test_lfs_content_goes_from_a_store_in_another_place(book, tmp_path):
    name = hashlib.sha256(b"Rain.\n").hexdigest()
    file = tmp_path / "objects" / name[:2] / name[2:4] / name
    file.parent.mkdir(parents=True)
    file.write_bytes(b"Rain.\n")
    book.git("config", "lfs.storage", tmp_path)
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{name}\nsize 6\n"
    commit(book, {"drafts/rain.txt": pointer})
    commit(book, {"drafts/rain.txt": "Dry.\n"})
    assert found(book) == []
    file.unlink()
    assert found(book) == [("history-incomplete", None)]


def test_an_old_version_was_read_from_the_disk_where_a_filter_changes_it(book):
    leak = commit(book, {"drafts/a.txt": f"The token is {fake('github')}\n"})
    commit(book, {"drafts/a.txt": "Dry.\n"})
    book.git("config", "filter.old.clean", f"cat >/dev/null; git show {leak}:drafts/a.txt")
    book.write({".git/info/attributes": "a.txt filter=old\n", "drafts/a.txt": "Hidden.\n"})
    found(book)
    (book.path / ".git/info/attributes").unlink()
    assert ("secret-in-history", leak) in found(book)


def test_a_key_that_came_in_several_commits(book):
    for number in range(4):
        book.append({"raw/count.md": f"Row {number}.\n"})
        book.commit("Note a row" + WHY)
    lines = fake("private-key").splitlines(keepends=True)
    for part in (lines[:1], lines[1:2], lines[2:]):
        book.append({"raw/count.md": "".join(part) + "\n" * (not part[-1].endswith("\n"))})
        book.commit("Note a row" + WHY)
        found(book)
    commit(book, {"raw/count.md": "Gone.\n"})
    assert "secret-in-history" in dict(found(book))


def test_a_check_against_a_base_marks_no_commit_as_passed(book):
    commit(book, {"threads/frost.md": "# Frost\n\nIt came.\n"})
    found(book, "--base", "start")
    assert not list(book.path.glob(".git/threadbook/cache/commits-*"))


def test_commits_that_are_gone_are_forgotten(book):
    passed = commit(book, {"threads/frost.md": "# Frost\n\nIt came.\n"})
    check(book)
    (name,) = (path.name for path in book.path.glob(".git/threadbook/cache/commits-*"))
    cache = Cache(book.path / ".git")
    rows = cache.load(name)
    cache.store(name, rows | {f"{number:040}": (True, True) for number in range(300)})
    commit(book, {"threads/frost.md": "# Frost\n\nIt went.\n"})
    check(book)
    assert passed in rows.keys() < cache.load(name).keys()
    assert len(cache.load(name)) == len(rows) + 1


def test_a_loss_is_carried_past_the_commits_that_go_unread(book):
    commit(book, {"entries/count.md": "# Count\n\n212 trees.\n"})
    lost = commit(book, {"entries/count.md": "# Count\n\n300 trees.\n"})
    for day in range(4):
        commit(book, {"code.py": f"{day}\n"})
        assert ("history-rewritten", lost) in found(book)
    with Workspace(book.path) as workspace:
        context = open_context(workspace, Scope())
        with skipping_passed_commits(context):
            assert len(context.timeline.commits) < len(context.timeline.listing) - 2


def test_a_valid_shape_does_not_excuse_a_record_of_another(book):
    commit(book, {"threads/frost.md": "# Frost\n\nStatus: closed\n"})
    check(book)
    book.write({"threads/frost.md": "# Frost\n\nIt went.\n"})
    assert ("schema-invalid", None) in found(book)
