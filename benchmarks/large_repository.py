"""What the repository around a book costs: 50,000 unrelated files, and 20,000 unrelated commits."""

import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from itertools import count
from pathlib import Path

import books
from timing import Job, print_row, side_by_side

FILES = 50_000
COMMITS = 20_000

_edits = count()


def time_surroundings(threadbook: Path, usual: Path) -> None:
    """Time `save`, `check` and a commit of code in copies of the usual book, which are kept beside it."""
    alone = _copy(usual, "alone", lambda folder: None)
    crowded = _copy(usual, "crowded", partial(books.add_unrelated_files, count=FILES))
    busy = _copy(usual, "busy", partial(books.add_unrelated_commits, count=COMMITS))
    for book in (alone, crowded, busy):
        subprocess.run([threadbook, "init"], cwd=book, check=True, capture_output=True)

    save: list[str | Path] = [
        threadbook,
        "save",
        "-m",
        "Look at the thread again",
        "--why",
        "It has moved on",
    ]
    commit = ["git", "commit", "-q", "-m", "Tune the limit"]
    jobs = {
        "bare": Job([sys.executable, "-c", "pass"], alone),
        "status": Job(["git", "status"], crowded),
        "check": Job([threadbook, "check"], busy, partial(_commit_code, busy)),
    }
    for book in (alone, crowded):
        jobs[f"save {book.name}"] = Job(save, book, partial(_edit_thread, book))
        jobs[f"hook {book.name}"] = Job(commit, book, partial(_stage_code, book))
        jobs[f"git {book.name}"] = Job([*commit, "--no-verify"], book, partial(_stage_code, book))
        jobs[f"hook rename {book.name}"] = Job(commit, book, partial(_stage_rename, book))
        jobs[f"git rename {book.name}"] = Job([*commit, "--no-verify"], book, partial(_stage_rename, book))
    side_by_side(jobs, 2)  # fills the caches
    seconds = {name: cost.seconds for name, cost in side_by_side(jobs, 9).items()}

    allowed = 1.5 * seconds["save alone"] + 3 * seconds["status"]
    print_row("`save`, usual book", seconds["save alone"])
    print_row(
        f"`save` beside {FILES:,} unrelated files",
        seconds["save crowded"],
        f"{seconds['save crowded'] / seconds['save alone']:.2f} times the book alone; "
        f"1.5 times plus three of `git status` is {allowed:.2f} s",
    )
    print_row(f"`check` after a code commit, with {COMMITS:,} unrelated commits", seconds["check"])
    for book, where in ((alone, "usual book"), (crowded, f"beside {FILES:,} files")):
        for job, what in (("", "of code"), ("rename ", "that renames code")):
            more = seconds[f"hook {job}{book.name}"] - seconds[f"git {job}{book.name}"]
            starts = f"{more / seconds['bare']:.1f} bare starts"
            print_row(f"the commit hook on a commit {what}, {where}", more, starts)


def _copy(usual: Path, name: str, extend: Callable[[Path], None]) -> Path:
    """Return a copy of the usual book that `extend` has added to, as it was when it was made."""
    folder = usual.with_name(name)
    if not folder.exists():
        print(f"Building the {name} book ...", file=sys.stderr)
        unfinished = usual.with_name("next")
        shutil.rmtree(unfinished, ignore_errors=True)
        shutil.copytree(usual, unfinished)
        extend(unfinished)
        subprocess.run(["git", "tag", "start"], cwd=unfinished, check=True)
        unfinished.rename(folder)
    subprocess.run(["git", "reset", "-q", "--hard", "start"], cwd=folder, check=True)
    return folder


def _edit_thread(book: Path) -> None:
    with (book / "threads/thread-3.md").open("a", encoding="utf-8") as file:
        file.write(f"- 2030-01-01: looked at it again, for the {next(_edits)}th time\n")


def _stage_code(book: Path) -> None:
    (book / "src").mkdir(exist_ok=True)
    (book / "src/limit.py").write_text(f"LIMIT = {next(_edits)}\n", "utf-8")
    subprocess.run(["git", "add", "src/limit.py"], cwd=book, check=True)


def _stage_rename(book: Path) -> None:
    """Stage a module of 100 lines under a new name, beside a like one that stays."""
    for old in book.glob("src/rates_*.py"):
        old.unlink()
    text = "".join(f"def rate_{number}(amount):\n    return amount or None\n" for number in range(50))
    (book / f"src/rates_{next(_edits)}.py").write_text(text, "utf-8")
    (book / "src/fees.py").write_text(text.replace("rate", "fee"), "utf-8")
    subprocess.run(["git", "add", "src"], cwd=book, check=True)


def _commit_code(book: Path) -> None:
    _stage_code(book)
    subprocess.run(["git", "commit", "-q", "--no-verify", "-m", "Tune the limit"], cwd=book, check=True)
