"""The steps of a check: their changes, the configs that judge them, and the trunk."""

from contextlib import ExitStack
from itertools import islice
from unittest import mock

import pytest

from threadbook.base.errors import ThreadbookError
from threadbook.git import timeline as module
from threadbook.git.log import first_parent_line, list_commits, read_changes
from threadbook.git.past_configs import PastConfigs
from threadbook.git.timeline import Scope, Timeline
from threadbook.git.workspace import Workspace

CONFIG, BROKEN = "threadbook.yml", "[broken"
MARKER_FILES = {"AGENTS.md": "", "state.md": ""}
TRUNK = {CONFIG: "history: {trunk: main}"}


def budget(tokens):
    return {CONFIG: f"context: {{budget: {tokens}}}\n"}


def history(repo, *steps):
    """Commits in a row, by one process, and then checked out. None deletes a file."""
    stream = ""
    for files in steps:
        stream += "commit refs/heads/main\ncommitter A <a@example.org> 1 +0000\ndata 0\n"
        for path, text in files.items():
            stream += f"D {path}\n" if text is None else f"M 644 inline {path}\ndata {len(text)}\n{text}\n"
    repo.git("fast-import", "--quiet", input=stream)
    repo.git("reset", "-q", "--hard")
    return repo.git("rev-list", "--reverse", "HEAD").split()


def merging(repo, *parents):
    tree = f"{parents[0]}^{{tree}}"
    return repo.git(
        "commit-tree", "-m", "Join", *(word for parent in parents for word in ("-p", parent)), tree
    )


@pytest.fixture
def timeline(repo):
    def make(folder="", **scope):
        workspace = stack.enter_context(Workspace(repo.path / folder))
        return Timeline(workspace.objects, workspace.working_book(), Scope(**scope))

    with ExitStack() as stack:
        yield make


def test_each_commit_is_compared_with_each_parent(repo, objects, git_processes):
    first, second, third = history(repo, {"a": "1"}, {"b": "1"}, {"a": "2"})
    merge = merging(repo, third, first)
    assert list_commits(objects.repository, [], []) == []
    listed = list_commits(objects.repository, [merge], [])
    assert listed == [(first, ()), (second, (first,)), (third, (second,)), (merge, (third, first))]

    assert read_changes(objects.repository, [], []) == []
    assert [process.command for process in git_processes] == ["rev-list"]
    changed = [list(map("".join, logged.changes)) for logged in read_changes(objects.repository, listed, [])]
    assert changed == [["a"], ["b"], ["a"], ["", "ab"]]


def test_each_step_is_checked_by_the_last_valid_config_before_it(repo, timeline):
    history(repo, {"a": ""}, {"b": ""}, budget(1001), budget(1002), {CONFIG: BROKEN}, {"c": ""})
    repo.write(budget(1003))
    line = timeline()
    steps = [*line.commits, line.pending]
    assert [step.effective_configs[0].budget for step in steps] == [1001, 1001, 1001, 1001, 1002, 1002, 1002]
    assert [step.config.budget for step in steps] == [1001, 1001, 1001, 1002, 1002, 1002, 1003]
    assert [step.creates_book for step in steps] == [False, False, True, False, False, False, False]
    assert line.first_config.budget == 1001
    assert timeline(staged=True).pending.effective_configs[0].budget == 1002


@pytest.mark.parametrize("name", ["AGENTS.md", "agents.md", "Agents.md", "AGENTS.MD"])
def test_a_gap_in_a_book_with_no_config_file_counts_as_its_defaults(repo, timeline, name):
    history(repo, {name: "", "rules.md": ""}, {name: None})
    repo.write({CONFIG: "rules: {history-rewritten: off}"})
    assert (
        timeline(staged=True).pending.effective_configs[0].severity("history-rewritten", "error") == "error"
    )


def test_a_config_that_was_never_valid_makes_a_book_with_no_config(repo, objects):
    (commit,) = history(repo, {CONFIG: BROKEN})
    assert PastConfigs(objects, "").at(commit) == (True, None)


def test_the_last_valid_config_is_sought_along_first_parents(repo, objects):
    _, broken, other, worse = history(repo, budget(1001), {CONFIG: BROKEN}, budget(1002), {CONFIG: "{"})
    merge = repo.git("commit-tree", "-m", "Join", "-p", broken, "-p", other, worse + "^{tree}")
    assert PastConfigs(objects, "").at(merge).config.budget == 1001


def test_each_first_commit_is_checked_by_its_own_config(repo, timeline):
    first, second = history(repo, budget(1001), budget(1002))
    steps = timeline().read([first, repo.git("commit-tree", "-m", "Begin anew", second + "^{tree}")])
    assert [step.effective_configs[0].budget for step in steps] == [1001, 1002]


def test_a_change_to_a_file_that_the_config_extends_is_followed(repo, timeline):
    def layer(tokens):
        return {"shared.yml": budget(tokens)[CONFIG]}

    config = {f"lore/{CONFIG}": "extends: ../shared.yml"}
    history(repo, config | layer(1001), layer(1002) | {"code.py": ""}, {"lore/a.md": ""})
    steps = timeline("lore").commits
    assert [step.config.budget for step in steps] == [1001, 1002, 1002]
    assert list(steps[1].changes[0]) == ["shared.yml"]  # the rest of the repository is not compared


def test_a_commit_that_leaves_the_config_alone_is_not_opened(repo, timeline, batch_requests):
    commits = history(repo, MARKER_FILES, {"state.md": "Frost."}, {"a.md": ""})
    assert [step.creates_book for step in timeline().commits] == [True, False, False]
    assert set(commits) & {name for names in batch_requests["--batch"] for name in names} == {commits[0]}


def test_a_merge_creates_no_book_that_one_parent_has(repo, timeline):
    before, first_with_book = history(repo, {"a": ""}, MARKER_FILES)
    repo.write({".git/MERGE_HEAD": before})
    line = timeline()
    assert not line.pending.creates_book
    assert not line.read([merging(repo, first_with_book, before)])[-1].creates_book


def test_a_file_that_only_the_old_config_claims_is_compared(repo, timeline):
    history(repo, {CONFIG: "kinds: {clue: {like: raw, glob: 'clues/*'}}", "clues/a.md": "One."})
    repo.write({CONFIG: "", "clues/a.md": "Two."})
    assert "clues/a.md" in timeline().pending.changes[0]


@pytest.mark.parametrize(
    ("path", "versions", "lfs", "traced"),
    [
        ("raw/a.md", 5, False, True),
        ("raw/a.md", 2, False, False),
        ("raw/a.md", 2, True, True),
        ("drafts/a.md", 5, False, False),
    ],
)
def test_a_protected_file_with_many_versions_or_under_lfs_is_traced(
    repo, timeline, path, versions, lfs, traced
):
    grown = ({path: "Row.\n" * count} for count in range(2, versions + 1))
    base, *_ = history(repo, MARKER_FILES | {path: "Row.\n"}, *grown)
    if lfs:
        (repo.path / ".git/lfs").mkdir()
    line = timeline(base=base)
    old, new = line.commits[0].changes[0][path]
    assert line.objects.known_to_grow(old.blob, new.blob) == traced


def test_a_repository_among_the_protected_files_is_no_version(repo, timeline):
    history(repo, MARKER_FILES, *({"raw/a.md": "Row.\n" * count} for count in range(1, 6)))
    repo.git("update-index", "--cacheinfo", f"160000,{'a' * 40},raw/a.md")
    repo.git("commit", "-qm", "Nest a repository")
    assert len(timeline().commits) == 7


def test_the_newest_steps_are_read_first_and_a_few_at_a_time(repo, timeline, git_processes):
    commits = history(repo, MARKER_FILES, *({f"{number}.md": ""} for number in range(1, 65)))
    line = timeline()
    line.leave_unread(dict.fromkeys(commits[1:-1], True))
    assert not line.commits[1].changes[0]
    steps = line.newest_first()
    assert next(steps) is line.pending
    git_processes.clear()
    assert next(steps).commit == commits[-1]
    assert len(git_processes) == 1
    assert [list(step.changes[0]) for step in steps] == [
        *([f"{number}.md"] for number in range(63, 0, -1)),
        [*MARKER_FILES],
    ]
    assert len(git_processes) == 1  # the oldest commit was read already


def test_steps_that_were_read_are_not_read_again(repo, timeline, git_processes):
    history(repo, MARKER_FILES)
    assert len(list(timeline().newest_first())) == 2
    assert [process.command for process in git_processes].count("diff-tree") == 1


def test_the_commit_hook_lists_no_history(repo, timeline, git_processes):
    history(repo, MARKER_FILES)
    line = timeline(staged=True)
    git_processes.clear()
    assert (line.commits, line.covers_all_history) == ([], False)
    assert "rev-list" not in [process.command for process in git_processes]


def test_a_change_starts_where_it_left_the_base(repo, timeline):
    fork, head = history(repo, MARKER_FILES, {"a.md": ""})
    base = merging(repo, fork)
    line = timeline(base=base, staged=True)
    assert (line.start, [step.commit for step in line.commits]) == (fork, [head])


def test_before_the_first_commit_there_is_no_trunk_and_no_fork(repo, timeline):
    history(repo, TRUNK)
    repo.git("checkout", "-q", "--orphan", "anew")
    line = timeline(base="main")
    assert (line.trunk, line.forks, line.start) == (None, [], None)


def test_no_branch_is_the_trunk_unless_the_config_names_it(repo, timeline):
    history(repo, MARKER_FILES)
    repo.git("branch", "None")
    assert timeline().trunk is None


def test_a_shallow_clone_need_not_reach_history_since(repo, timeline):
    (head,) = history(repo, {CONFIG: f"history: {{since: {'a' * 40}}}"})
    repo.write({".git/shallow": head + "\n"})
    assert timeline().excluded_commits == []


def test_only_a_push_may_start_from_an_id_of_zeros(repo, timeline):
    history(repo, MARKER_FILES)
    assert timeline(before="0" * 40).covers_all_history
    with pytest.raises(ThreadbookError, match=r"--base names `0+`, which is no commit"):
        timeline(base="0" * 40)


def test_the_base_names_the_trunk_and_the_change_cannot(repo, timeline):
    base, _ = history(repo, TRUNK, {CONFIG: "history: {trunk: side}"})
    repo.git("switch", "-qc", "side")
    repo.git("branch", "-f", "main", base)
    line = timeline(base="main")
    assert (line.trunk, line.is_off_trunk) == (base, True)


def test_a_new_branch_is_off_the_trunk_and_ci_may_know_the_trunks_tip(repo, timeline):
    old, head = history(repo, TRUNK, {"a.md": ""})
    repo.git("switch", "-qc", "side")
    assert timeline().is_off_trunk
    assert timeline(branch_at=("main", old)).trunk == old
    assert timeline(branch_at=("side", old)).trunk == head


def test_with_no_trunk_no_work_is_off_it(repo, timeline):
    history(repo, {"threadbook.yml": ""}, {"a.md": ""})
    assert timeline().is_off_trunk is False


def test_a_tag_of_the_trunks_name_does_not_take_the_work_off_it(repo, timeline):
    history(repo, TRUNK, {"a.md": ""})
    repo.git("tag", "main")
    assert not timeline().is_off_trunk


def test_commits_of_code_are_read_only_once_in_a_search_for_a_kind(repo):
    code = [{"main.py": f"rows = {number}"} for number in range(70)]
    commits = history(repo, MARKER_FILES, {"people/ada.md": "# Ada"}, *code, {"state.md": "Dry."})

    def changing(kind):
        with Workspace(repo.path) as workspace:
            line = Timeline(workspace.objects, workspace.working_book(), Scope())
            with mock.patch.object(module, "read_changes", wraps=read_changes) as read:
                found = [logged.commit for logged in line.commits_changing(line.listing, kind)]
        return found, {commit for call in read.call_args_list for commit, _ in call.args[1]}

    assert changing("person") == ([commits[1]], set(commits))
    found, read = changing("state")
    assert found == [commits[-1], commits[0]]
    assert read <= set(found)
    repo.write({CONFIG: "kinds: {script: {like: person, glob: main.py}}\n"})
    assert changing("person")[0] == commits[-2:0:-1]


def test_a_walk_that_stops_where_the_book_began_seeks_no_older_config(repo, timeline, git_processes):
    older = [{"AGENTS.md": f"Rule {number}"} for number in range(5)]
    spaced = [files for step in older for files in (step, {"main.py": step["AGENTS.md"]})]
    commits = history(repo, *spaced, budget(9), {"state.md": "Dry."})
    steps = timeline().steps_changing_book(commits[-1:])
    assert [(step.commit, step.creates_book) for step in islice(steps, 2)] == [
        (commits[-1], False),
        (commits[-2], True),
    ]
    assert sum("--first-parent" in process.args for process in git_processes) == 1


def test_the_line_of_first_parents_leaves_out_a_merged_branch():
    commits = [("a", ()), ("b", ("a",)), ("c", ("a",)), ("d", ("c",)), ("e", ("b", "d"))]
    assert [commit for commit, _ in first_parent_line(commits)] == ["a", "b", "e"]


def test_the_cached_changes_of_a_shallow_clones_oldest_commit_end_when_it_is_deepened(repo):
    _, last = history(repo, MARKER_FILES, {"state.md": "Dry."})

    def changed():
        with Workspace(repo.path) as workspace:
            line = Timeline(workspace.objects, workspace.working_book(), Scope())
            return list(next(line.steps_changing_book([last])).changes[0])

    repo.write({".git/shallow": last + "\n"})
    assert changed() == [*MARKER_FILES]
    (repo.path / ".git/shallow").unlink()
    assert changed() == ["state.md"]
