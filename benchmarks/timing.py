"""Timing whole processes."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple


class Job(NamedTuple):
    argv: Sequence[str | Path]
    folder: Path
    before: Callable[[], object] = lambda: None  # not timed
    statuses: Sequence[int] = (0,)
    feed: bytes = b""


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # the peak of the process, or of its largest child


def once(job: Job) -> Cost:
    job.before()
    start = time.perf_counter()
    quiet = subprocess.DEVNULL
    process = subprocess.Popen(job.argv, cwd=job.folder, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet)
    assert process.stdin
    with process.stdin:
        process.stdin.write(job.feed)
    _, status, usage = os.wait4(process.pid, 0)
    seconds, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
    if process.returncode not in job.statuses:
        raise SystemExit(f"{' '.join(map(str, job.argv[:6]))} exited {process.returncode} in {job.folder}")
    return Cost(seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024))


def side_by_side(jobs: Mapping[str, Job], rounds: int) -> dict[str, Cost]:
    """The median of each. They take turns, so that a busy spell slows them all alike."""
    costs: dict[str, list[Cost]] = {name: [] for name in jobs}
    for _ in range(rounds):
        for name, job in jobs.items():
            costs[name].append(once(job))
    return {
        name: Cost(statistics.median(it.seconds for it in runs), max(it.megabytes for it in runs))
        for name, runs in costs.items()
    }
