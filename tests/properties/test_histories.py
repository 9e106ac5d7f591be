"""Random histories: an honest one passes, a loss is found, and the cache changes nothing."""

import re

import pytest

from histories import LOG, History
from warmth import both, seeds

TRUNK = pytest.mark.parametrize("trunk", [False, True], ids=["no-trunk", "trunk"])


def judged(history, *flags):
    found = both(history.repo.path, "check", "--format", "json", *flags).findings
    found = [it for it in found if it["rule"].startswith("history-") and it["rule"] != "history-redacted"]
    history.last_check = f"check {' '.join(map(str, flags))}: {found}"
    return found


def story(history):
    return "\n".join((str(history.repo.path), *history.diary, history.last_check))


def staged(history, message):
    file = history.repo.path.with_name("message")
    file.write_text(message)
    return judged(history, "--staged", "--message-file", file)


def assert_passes_staged(history, message):
    if history.rng.random() < 0.4:
        assert staged(history, message) == [], story(history)


def assert_lost(history, found):
    assert any(it["severity"] == "error" for it in found), story(history)


@TRUNK
@pytest.mark.parametrize("seed", seeds(1))
def test_an_honest_history_is_never_refused(tmp_path, seed, trunk):
    history = History(tmp_path / "book", seed, trunk=trunk, before_commit=assert_passes_staged)
    first = history.tip()
    pushed = {"main": first}
    for _ in range(16):
        history.move()
        before = pushed.get(history.branch, "0" * 40)
        flags = history.rng.choice([(), (), ("--base", "main"), ("--base", first), ("--before", before)])
        if "git rebase" in history.diary[-1]:
            flags = ("--before", before)
        assert judged(history, *flags) == [], story(history)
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
    pairs = [it.removesuffix(" was").split(":")[:0:-1] for it in listed.splitlines()]
    return {row: path for row, path in pairs if sum(row == it[0] for it in pairs) == 1}


@TRUNK
@pytest.mark.parametrize("seed", seeds(2))
def test_a_planted_loss_is_always_found(tmp_path, seed, trunk):
    history = History(tmp_path / "book", f"loss {seed}", trunk=trunk)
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
        assert_lost(history, judged(history))
    history.before_commit = lambda _, message: assert_lost(history, staged(history, message))
    history.commit("the loss")
    assert_lost(history, judged(history, rng.choice(("--base", "--before")), sound))

    history.before_commit, history.redacts = lambda *_: None, False
    for _ in range(6):
        gone = not repo.git("grep", "-w", row, "HEAD", check=False)
        if gone and history.descends_from(holder):
            assert_lost(history, judged(history))
        history.move()


@TRUNK
@pytest.mark.parametrize("seed", seeds(1))
def test_a_forced_push_that_drops_text_is_found(tmp_path, seed, trunk):
    history = History(tmp_path / "book", f"force {seed}", trunk=trunk)
    for _ in range(8):
        history.move()
    history.git("switch", "main")
    history.branch, history.branches = "main", ["main"]
    history.rng.choice((history.log, history.add, history.append))()
    pushed = history.tip()
    history.git("reset", "--hard", "HEAD~1")
    for _ in range(history.rng.randint(0, 3)):
        history.rng.choice((history.log, history.add, history.append, history.rename, history.redact))()
    assert judged(history) == [], story(history)
    assert_lost(history, judged(history, "--before", pushed))
