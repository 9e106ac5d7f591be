"""Prints the CPU time and the peak memory of commands on a 50 MB transcript and a 500 MB attachment.

python benchmarks/large_files.py FOLDER

This needs Linux, Git LFS, and 3 GB in FOLDER. Each process's heap is capped at 300 MiB.
"""

import argparse
import json
import os
import random
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

THREADBOOK = (sys.executable, "-m", "threadbook")
SAVE = ("save", "-m", "Keep the source", "--why", "Later entries will cite it.")
HEAP_BYTES = 300 << 20
ROWS = (
    "`check` of a new file",
    "`save`, with its commit hook",
    "`check` after an append",
    "`check --fix` of a replaced file",
    "`redact` of a committed key",
)
WORDS = ("the", "build", "failed", "again", "when", "we", "moved", "its", "cache", "to", "another", "disk")

Content = Callable[[random.Random], bytes]


def megabyte_of_transcript(chance: random.Random) -> bytes:
    messages = ({"role": "user", "content": " ".join(chance.choices(WORDS, k=13))} for _ in range(10_300))
    return "".join(json.dumps(message) + "\n" for message in messages).encode()


def megabyte_of_noise(chance: random.Random) -> bytes:
    return chance.randbytes(1_000_000)


def run(book: Path, *argv: str) -> None:
    subprocess.run(argv, cwd=book, check=True, capture_output=True)


def cost(book: Path, *arguments: str, status: int = 0) -> str:
    """Run a command, and return its CPU time with that of its children, and the largest peak of memory."""
    process = subprocess.Popen([*THREADBOOK, *arguments], cwd=book, stdout=subprocess.DEVNULL)
    resource.prlimit(process.pid, resource.RLIMIT_DATA, (HEAP_BYTES, HEAP_BYTES))
    _, ending, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(ending)
    if process.returncode != status:
        return f"exited {process.returncode}"
    return f"{usage.ru_utime + usage.ru_stime:.1f} s, {usage.ru_maxrss * 1024 / 1e6:.0f} MB"


def column(book: Path, content: Content, megabytes: int, *, lfs: bool = False) -> Iterator[str]:
    """Yield the cost of each of ROWS, in a new book."""
    chance, file = random.Random(0), book / "raw" / "large"

    def write(mode: str, count: int) -> None:
        with file.open(mode) as output:
            output.writelines(content(chance) for _ in range(count))

    run(book, "git", "init")
    run(book, *THREADBOOK, "init", "--defaults")
    if lfs:
        run(book, "git", "lfs", "install", "--local", "--skip-repo")
        run(book, "git", "lfs", "track", "raw/large")
        run(book, "git", "add", ".gitattributes")
        run(book, "git", "commit", "--no-verify", "-m", "Use Git LFS", "-m", "The file is large.")
    run(book, *THREADBOOK, "check")
    file.parent.mkdir(exist_ok=True)
    write("wb", megabytes)
    yield cost(book, "check")
    yield cost(book, *SAVE)
    write("ab", 1)
    yield cost(book, "check")
    write("wb", megabytes)
    yield cost(book, "check", "--fix")
    if content is megabyte_of_noise:
        yield "refused"
        return
    run(book, "git", "reset", "--hard")
    run(book, "git", "clean", "-f", "raw")
    with file.open("a") as output:
        output.write(json.dumps({"content": "ghp_" + chance.randbytes(18).hex()}) + "\n")
    run(book, "git", "commit", "--no-verify", "-am", "Add a message", "-m", "It has a key.")
    yield cost(book, "redact")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    columns = []
    cases = (
        (megabyte_of_transcript, 50, False),
        (megabyte_of_noise, 500, False),
        (megabyte_of_noise, 500, True),
    )
    for content, megabytes, lfs in cases:
        with tempfile.TemporaryDirectory(dir=folder) as book:
            columns.append(list(column(Path(book), content, megabytes, lfs=lfs)))
    for cells in zip(ROWS, *columns, strict=True):
        print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
