"""What a replay reads and holds, and which commits the next check may leave unread."""

import pytest

from rule_helpers import CONFIG, check_repo, spy
from threadbook.checks.append_only.replay import Replay
from threadbook.checks.append_only.steps import single_step
from threadbook.checks.append_only.texts import TextVersions
from threadbook.checks.engine import open_context
from threadbook.git.timeline import Scope, Timeline
from threadbook.git.workspace import Workspace

A, B, C = "raw/a.md", "raw/b.md", "raw/c.md"
NAMED = f"Hide the name\n\nRedacts: {B}"


@pytest.fixture
def repo(repo):
    repo.write({CONFIG: ""})
    return repo


def replayed(repo):
    with Workspace(repo.path) as workspace:
        timeline = open_context(workspace, Scope()).timeline
        replay = Replay(timeline)
        replay.run(single_step(timeline, step) for step in timeline.commits)
    return replay


def test_a_commit_is_idle_if_an_empty_one_would_have_done_as_well(repo):
    idle = {
        repo.commit_files({A: "rain\n", B: "by Ada\nby Bo\n"}): True,
        repo.commit_files({}): True,
        repo.commit_files({B: "by [REDACTED:name]\nby Bo\n"}, NAMED): False,
        repo.commit_files({A: "hail\n"}): False,
        repo.commit_files({A: "hail\nfog\n"}): True,
        repo.commit_files({A: None, C: "hail\nfog\n"}): False,  # the loss moves
    }
    merge = repo.git("commit-tree", "-m", "Join", "-p", "HEAD", "-p", "HEAD~3", "HEAD^{tree}")
    repo.git("reset", merge)
    idle |= {
        merge: False,  # one parent lacks the loss
        repo.commit_files({B: "by [REDACTED:name]\nby [REDACTED:name]\n"}): False,
        repo.commit_files({"notes.txt": "dew\n"}): False,  # any commit might bring the trailer
    }
    assert replayed(repo).uneventful == idle


def test_commits_that_change_no_loss_share_one_record_of_them(repo):
    repo.commit_files({A: "rain\n"})
    loss, later = repo.commit_files({A: "hail\n"}), repo.commit_files({A: "hail\nfog\n"})
    debts = replayed(repo).missing_at
    assert debts[later] is debts[loss]


def test_a_loss_that_remains_is_not_looked_into_at_every_commit(repo):
    def work():
        with spy(TextVersions, "lines") as lines, spy(Timeline, "message") as messages:
            replayed(repo)
        return lines.call_count, messages.call_count

    repo.commit_files({A: "rain\n"})
    repo.commit_files({A: "hail\n"})
    before = work()
    repo.commit_files({B: "by Ada\n"})
    repo.commit_files({A: "hail\nfog\n", B: "by Ada\nand Bo\n"})
    assert work() == before

    repo.commit_files({B: "by [REDACTED:name]\nand Bo\n"})
    before = work()
    repo.commit_files({})
    assert work()[0] == before[0]


def test_the_versions_of_a_growing_log_are_not_compared(repo):
    for sessions in range(1, 6):
        repo.commit_files({"session-log.md": "## Session\n" * sessions})
    with Workspace(repo.path) as workspace:
        timeline = open_context(workspace, Scope()).timeline
        passages = [single_step(timeline, step) for step in timeline.commits]
        with spy(type(timeline.objects), "read_if_small") as reads:
            Replay(timeline).run(passages)
    assert reads.call_count == 0
    assert check_repo(repo, "history-rewritten") == []
