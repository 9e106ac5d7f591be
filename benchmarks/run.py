"""`make bench`: Threadbook beside its peers, in one run. docs/reference/performance.md has the method."""

import argparse
import compileall
import os
import platform
import runpy
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from importlib import metadata
from itertools import count
from pathlib import Path

import books
import peers
from detection import gitleaks_version
from large_cast import time_large_cast
from large_repository import time_surroundings
from timing import Job, print_row, side_by_side, time_once, total_megabytes

import threadbook

PROJECT = Path(__file__).resolve().parents[1]
THREADBOOK = Path(sys.executable).with_name("threadbook")
PEERS = ("gitlint==0.19.1", "check-jsonschema==0.33.0", "kingfisher-bin==2.14.0")
QUESTION = "why is the exception raised when a class attribute is deleted"
TOOL_CALL = b'{"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "npm test"}}'
EDIT = (
    b'{"hook_event_name": "PreToolUse", "tool_name": "Edit",'
    b' "tool_input": {"file_path": "src/pay.py", "old_string": "1", "new_string": "2"}}'
)

# The least that git must do for a check: list every commit with its changes, then read every commit
# and every blob, except the old versions of the log.
_GIT_ALONE = """git rev-list HEAD | git diff-tree --stdin -r --raw --root --no-renames --no-abbrev |
awk '/^:/ { if ($6 != "session-log.md" || !log_seen++) print $4; next } { print $1 }' |
git cat-file --batch"""


def clear_cache(book: Path) -> None:
    shutil.rmtree(book / ".git/threadbook/cache", ignore_errors=True)


def _kingfisher(programs: Path, book: Path) -> Job:
    """Return a scan of the whole history, with no network: by default it sends its finds to the providers."""
    scan: list[str | Path] = [programs / "kingfisher", "scan", "--no-validate", "--no-update-check", "."]
    return Job(["unshare", "--net", "--map-root-user", *scan], book, statuses=(0, 200))  # 200 means a find


def time_cold(usual: Path, large: Path, programs: Path | None, work: Path) -> None:
    """Time a check with an empty cache, and the peers too if their `programs` are given."""
    jobs = {
        book.name: Job([THREADBOOK, "check", "--strict"], book, partial(clear_cache, book))
        for book in (usual, large)
    }
    jobs["git"] = Job(["sh", "-c", _GIT_ALONE], large)
    if programs and shutil.which("unshare"):
        jobs["kingfisher"] = _kingfisher(programs, large)
    costs = side_by_side(jobs, 5)
    ours, small = costs["large"], costs["usual"]
    print_row("cold `check`, usual book", small.seconds, f"{small.megabytes:.0f} MB")
    print_row(
        "cold `check`, large book",
        ours.seconds,
        f"{ours.seconds / small.seconds:.1f} times the usual; {ours.megabytes:.0f} MB, "
        f"or {total_megabytes(jobs['large']):.0f} MB with its other processes",
    )
    print_row(
        "git reading the same objects",
        costs["git"].seconds,
        f"we take {ours.seconds / costs['git'].seconds:.1f} times that",
    )
    if programs is None:
        return
    if theirs := costs.get("kingfisher"):
        ratio = f"{theirs.seconds / ours.seconds:.2f} times ours; {theirs.megabytes:.0f} MB"
        print_row(f"Kingfisher {PEERS[2].partition('==')[2]}, secrets alone", theirs.seconds, ratio)
    if shutil.which("gitleaks"):
        seconds = time_once(Job(["gitleaks", "detect", "--source=.", "--exit-code=0"], large)).seconds
        print_row(
            f"gitleaks {gitleaks_version()}, secrets alone",
            seconds,
            f"{seconds / ours.seconds:.1f} times ours",
        )
    else:
        print("| gitleaks | not on PATH | |")
    slow = {
        f"detect-secrets {metadata.version('detect-secrets')} (sampled)": peers.detect_secrets(large, work),
        f"{PEERS[0].replace('==', ' ')} (sampled)": peers.gitlint(large, programs),
        PEERS[1].replace("==", " "): peers.check_jsonschema(large, work, programs),
    }
    for name, seconds in slow.items():
        print_row(name, seconds)
    print_row(
        "those three together", sum(slow.values()), f"{sum(slow.values()) / ours.seconds:.0f} times ours"
    )


def time_warm(usual: Path, large: Path, with_code: Path) -> None:
    """Time the everyday commands with a filled cache, and compare each with a bare start of Python."""
    edits = count()

    def stage_an_edit(book: Path, path: str = "threads/thread-3.md") -> None:
        """Stage a new edit each time, so that no run finds its own work in the cache."""
        with (book / path).open("a", encoding="utf-8") as file:
            file.write(f"- 2030-01-01: looked at it again, for the {next(edits)}th time\n")
        subprocess.run(["git", "add", path], cwd=book, check=True)

    bare = {"bare Python start": Job([sys.executable, "-c", "pass"], large)}
    unchanged = {
        "`check` with nothing changed, large book": Job([THREADBOOK, "check"], large),
        "`context` with nothing changed, large book": Job([THREADBOOK, "context"], large),
        "`search` by words, large book": Job([THREADBOOK, "search", "--no-semantic", QUESTION], large),
        "a hook, on an unrelated tool call": Job(
            ["sh", ".threadbook/run", "hook", "claude"], large, stdin=TOOL_CALL
        ),
    }
    for book in (usual, large):
        unchanged[f"`why`, {book.name} book"] = Job([THREADBOOK, "why", "threads/thread-3.md"], book)
        unchanged[f"a hook, on an edit that no record bears on, {book.name} book"] = Job(
            ["sh", ".threadbook/run", "hook", "claude"], book, stdin=EDIT
        )
    edited = {
        f"`check --staged` of one edit, {book.name} book": Job(
            [THREADBOOK, "check", "--staged"], book, partial(stage_an_edit, book)
        )
        for book in (usual, large)
    }
    for command in ("check", "context"):
        for book, name in ((large, "large book"), (with_code, "the same with code that it names")):
            edited[f"`{command}` after an edit, {name}"] = Job(
                [THREADBOOK, command], book, partial(stage_an_edit, book)
            )
    # New text in the context must be counted, so the tokenizer is loaded. The last two jobs time that alone.
    shown = "`context` after an edit of a thread that it shows, large book"
    edited[shown] = Job([THREADBOOK, "context"], large, partial(stage_an_edit, large, "threads/thread-99.md"))
    tokenizer = "from threadbook.scan.tokens import Tokenizer; tokenizer = Tokenizer('o200k_base')"
    edited["without"] = Job([sys.executable, "-c", f"{tokenizer}; import os; os._exit(0)"], large)
    edited["with"] = Job(
        [sys.executable, "-c", f"{tokenizer}; tokenizer.count('a'); import os; os._exit(0)"], large
    )
    for jobs in (unchanged, edited):
        side_by_side(jobs, 2)  # fills the cache
        # A start that follows a heavy job is slower, which would flatter the ratios. The first absorbs that.
        costs = side_by_side({"rest": bare["bare Python start"]} | bare | jobs, 21)
        del costs["rest"]
        start = costs.pop("bare Python start").seconds
        load = costs.pop("with").seconds - costs.pop("without").seconds if "with" in costs else 0
        for name, cost in costs.items():
            ratio = f"{cost.seconds / start:.1f} bare starts of {start * 1000:.0f} ms"
            if name == shown:
                ratio += f"; {(cost.seconds - load) / start:.1f} without the tokenizer's load"
            if (usual_name := name.replace("large", "usual")) != name and usual_name in costs:
                ratio += f"; {cost.seconds / costs[usual_name].seconds:.2f} times the usual"
            print_row(name, cost.seconds, ratio)


def install_peers(folder: Path) -> Path:
    """Install the peers into an environment of their own, since gitlint pins an old click."""
    if not (folder / "bin/kingfisher").exists():
        subprocess.run([sys.executable, "-m", "venv", str(folder)], check=True)
        subprocess.run([folder / "bin/python", "-m", "pip", "install", "-q", *PEERS], check=True)
    return folder / "bin"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--folder", type=Path, default=PROJECT / ".cache/bench", help="keeps the books between runs"
    )
    parser.add_argument("--no-peers", action="store_true", help="time only Threadbook and git")
    arguments = parser.parse_args()
    folder = arguments.folder.resolve()
    os.environ |= {"GIT_CONFIG_GLOBAL": os.devnull, "THREADBOOK": str(THREADBOOK)}
    for role in ("AUTHOR", "COMMITTER"):
        os.environ |= {f"GIT_{role}_NAME": "Sample", f"GIT_{role}_EMAIL": "sample@example.org"}
    runpy.run_path(str(PROJECT / "tools/vocabulary.py"))["provide"](folder / "vocabulary")
    compileall.compile_dir(Path(threadbook.__file__).parent, quiet=1)  # as an install does

    for shape in (books.USUAL, books.LARGE):
        if not (folder / shape.name).exists():
            print(f"Building the {shape.name} book ...", file=sys.stderr)
            shutil.rmtree(folder / "next", ignore_errors=True)
            books.build(shape, folder / "next")
            (folder / "next").rename(folder / shape.name)
        subprocess.run(["git", "reset", "-q", "--hard"], cwd=folder / shape.name, check=True)
    if not (with_code := folder / "large-with-code").exists():
        shutil.rmtree(folder / "next", ignore_errors=True)
        books.add_named_code(shutil.copytree(folder / "large", folder / "next"))
        (folder / "next").rename(with_code)
    subprocess.run(["git", "reset", "-q", "--hard"], cwd=with_code, check=True)
    programs = None if arguments.no_peers else install_peers(folder / "peers")

    git = subprocess.check_output(["git", "version"], text=True).strip()
    machine = f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"
    print(f"{machine}, Python {platform.python_version()}, {git}\n")
    print("| Work | Time | Ratio |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as work:
        time_cold(folder / "usual", folder / "large", programs, Path(work))
    time_warm(folder / "usual", folder / "large", with_code)
    time_surroundings(THREADBOOK, folder / "usual")
    time_large_cast(folder / "cast")


if __name__ == "__main__":
    main()
