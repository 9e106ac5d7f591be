"""Random histories: an honest one passes, a loss is found, and the cache changes nothing."""

import re

import pytest

from conflicts import LOG, protected_texts, resolve_conflicts, row_numbers, unmerged
from fuzzing import seeds
from random_history import RandomHistory
from runner import run_both_ways

pytestmark = pytest.mark.slow

TRUNK = pytest.mark.parametrize("trunk", [False, True], ids=["no-trunk", "trunk"])


def start(tmp_path, name, seed, trunk, **options):
    """Even a single seed has one history with the union driver, and one without."""
    return RandomHistory(tmp_path / "book", f"{name} {seed}", trunk=trunk, union=seed % 2 == trunk, **options)


def check_history(history, *flags):
    found = run_both_ways(history.repo.path, "check", "--format", "json", *flags).findings
    history.came_back = {finding["path"] for finding in found if "came back" in finding["message"]}
    found = [
        finding
        for finding in found
        if finding["rule"].startswith("history-") and finding["rule"] != "history-redacted"
    ]
    history.last_check = f"check {' '.join(map(str, flags))}: {found}"
    return found


def story(history):
    return "\n".join((str(history.repo.path), *history.diary, history.last_check))


def staged(history, message):
    file = history.repo.path.with_name("message")
    file.write_text(message)
    return check_history(history, "--staged", "--message-file", file)


def assert_passes_staged(history, message):
    if history.rng.random() < 0.4:
        assert staged(history, message) == [], story(history)


def assert_lost(history, found):
    assert any(finding["severity"] == "error" for finding in found), story(history)


@TRUNK
@pytest.mark.parametrize("seed", seeds(1))
def test_an_honest_history_is_never_refused(tmp_path, seed, trunk):
    history = start(tmp_path, "honest", seed, trunk, before_commit=assert_passes_staged)
    first = history.tip()
    pushed = {"main": first}
    for _ in range(12):
        history.move()
        before = pushed.get(history.branch, "0" * 40)
        flags = history.rng.choice([(), (), ("--base", "main"), ("--base", first), ("--before", before)])
        if "git rebase" in history.diary[-1]:
            flags = ("--before", before)
        assert check_history(history, *flags) == [], story(history)
        returned = history.returned().keys()
        assert history.came_back <= returned if flags else history.came_back == returned, story(history)
        if "--before" in flags or history.branch not in pushed:
            pushed[history.branch] = history.tip()


def lose(history, how, path, row):
    """Damage a file at the line that has the number `row`."""
    repo, text = history.repo, history.repo.read(path)
    line = re.search(rf"Row {row} .*\n", text)[0]
    changed = {
        "edit": text.replace(row, "one"),
        "cut": text.replace(line, ""),
        "truncate": text.partition(line)[0],
        "recode": text.replace(row, "one").replace("\n", "\r\n"),
        "rename": text.replace(line, ""),
        "unnamed redaction": text.replace(row, "[REDACTED:row]"),
    }
    if how in ("rename", "delete"):
        (repo.path / path).unlink()
    if how != "delete":
        repo.write({history.new_name() if how == "rename" else path: changed[how]})
    history.diary.append(f"LOSE {row} of {path}: {how}")


def rows_at(history, revision):
    """The path of each line that the commit has just once."""
    listed = history.repo.git("grep", "-o", r"n[0-9][0-9]* was", revision, "--", LOG, "entries", "raw")
    pairs = [line.removesuffix(" was").split(":")[:0:-1] for line in listed.splitlines()]
    return {row: path for row, path in pairs if sum(row == pair[0] for pair in pairs) == 1}


@TRUNK
@pytest.mark.parametrize("seed", seeds(2))
def test_a_planted_loss_is_always_found(tmp_path, seed, trunk):
    history = start(tmp_path, "loss", seed, trunk)
    rng, repo = history.rng, history.repo
    for _ in range(rng.randint(3, 12)):
        history.move()
    sound = history.tip()
    holder = repo.git("merge-base", "main", "HEAD") if trunk else sound
    in_merge = rng.random() < 0.4 and history.join("--no-ff", "--no-commit")
    if in_merge and (not trunk or in_merge == "main") and rng.random() < 0.7:
        holder = history.tip(in_merge)
    here = rows_at(history, repo.git("write-tree"))
    row = rng.choice(sorted(rows_at(history, holder).keys() & here.keys())[-8:])
    hows = ["edit", "cut", "truncate", "recode", "rename", "delete", "unnamed redaction"]
    how = rng.choice(hows[:4] if here[row] == LOG else hows)
    lose(history, how, here[row], row)

    if how != "unnamed redaction":
        assert_lost(history, check_history(history))
    history.before_commit = lambda _, message: assert_lost(history, staged(history, message))
    history.commit("the loss")
    assert_lost(history, check_history(history, rng.choice(("--base", "--before")), sound))

    history.before_commit, history.redacts = lambda *_: None, False
    for _ in range(6):
        gone = not repo.git("grep", "-w", row, "HEAD", check=False)
        if gone and history.descends_from(holder):
            assert_lost(history, check_history(history))
        history.move()


def cheat(history, how, command, other):
    """Join, and settle each conflict by taking one side or with a row left out."""
    repo = history.repo
    join = {
        "merge": ("merge", "--no-ff", "--no-commit"),
        "squash": ("merge", "--squash"),
        "rebase": ("rebase",),
    }
    options = how.split() if how.startswith(("-X", "-s")) else ()
    done = history.git(*join[command], *options, other)
    while not done or (how == "drop" and command != "rebase"):
        conflicts = unmerged(repo)
        if how in ("--ours", "--theirs"):
            for path in conflicts:
                history.git("checkout", how, "--", path) or history.git("rm", "-f", "--", path)
        else:
            resolve_conflicts(history, ours_first=True)
        if how == "drop":
            now = protected_texts(repo)
            path = history.rng.choice(sorted(now.keys() & conflicts.keys() or now))
            if last := row_numbers(now[path])[-5:]:
                lose(history, "cut", path, history.rng.choice(last))
        repo.git("add", "-A")
        if command != "rebase":
            return
        done = history.git("rebase", "--continue")


@TRUNK
@pytest.mark.parametrize("seed", seeds(1))
def test_a_conflict_that_is_resolved_with_a_loss_is_found(tmp_path, seed, trunk):
    history = start(tmp_path, "cheat", seed, trunk)
    rng, repo = history.rng, history.repo
    for _ in range(rng.randint(0, 5)):
        history.move()

    def all_rows(revision=None):
        return set(row_numbers("".join(protected_texts(repo, revision).values())))

    losses = 0
    while losses < 3:
        history.go_to(rng.choice(history.branches))
        other = history.diverge()
        own, theirs, trunks = history.tip(), history.tip(other), history.tip("main")
        commands = ["merge", "squash"] if history.branch == "main" else ["merge", "rebase"]
        for how in rng.sample(("--ours", "--theirs", "-X ours", "-X theirs", "-s ours", "drop"), 3):
            command = rng.choice(commands)
            if command == "rebase" and not history.can_rebase():
                continue
            cheat(history, how, command, other)
            # Nothing says what a squash was to bring, and only the old tip what a rebased branch had.
            holders = [trunks] if trunk or command != "merge" else [own, theirs]
            if set().union(*map(all_rows, holders)) - all_rows():
                losses += 1
                if command != "rebase":
                    assert_lost(history, staged(history, "Join the rows"))
                    history.commit(f"{command} with {how}")
                assert_lost(
                    history, check_history(history, *rng.choice([(), ("--base", trunks), ("--before", own)]))
                )
            elif command == "rebase" and not trunk and all_rows(own) - all_rows():
                losses += 1
                assert_lost(history, check_history(history, "--before", own))
            history.git("reset", "--hard", own)


@TRUNK
@pytest.mark.parametrize("seed", seeds(1))
def test_a_forced_push_that_drops_text_is_found(tmp_path, seed, trunk):
    history = start(tmp_path, "force", seed, trunk)
    for _ in range(8):
        history.move()
    history.git("switch", "main")
    history.branch, history.branches = "main", ["main"]
    history.rng.choice((history.log, history.add, history.append))()
    pushed = history.tip()
    history.git("reset", "--hard", "HEAD~1")
    for _ in range(history.rng.randint(0, 3)):
        history.rng.choice((history.log, history.add, history.append, history.rename, history.redact))()
    assert check_history(history) == [], story(history)
    assert_lost(history, check_history(history, "--before", pushed))
