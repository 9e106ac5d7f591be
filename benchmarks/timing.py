"""Measures the time and memory of whole processes."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil


class Job(NamedTuple):
    argv: Sequence[str | Path]
    folder: Path
    before: Callable[[], object] = lambda: None  # not timed
    statuses: Sequence[int] = (0,)
    stdin: bytes = b""


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # the peak of the process, or of its largest child


def time_once(job: Job) -> Cost:
    job.before()
    start = time.perf_counter()
    null = subprocess.DEVNULL
    process = subprocess.Popen(job.argv, cwd=job.folder, stdin=subprocess.PIPE, stdout=null, stderr=null)
    assert process.stdin
    with process.stdin:
        process.stdin.write(job.stdin)
    _, status, usage = os.wait4(process.pid, 0)
    seconds, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
    if process.returncode not in job.statuses:
        raise SystemExit(f"{' '.join(map(str, job.argv[:6]))} exited {process.returncode} in {job.folder}")
    return Cost(seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024))


def total_megabytes(job: Job) -> float:
    """Return the peak memory of a job and all its child processes together, sampled in a run of its own."""
    job.before()
    peak = 0
    with psutil.Popen(
        job.argv, cwd=job.folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as process:
        while process.poll() is None:
            with suppress(psutil.Error):  # one of them has just ended
                peak = max(
                    peak, sum(one.memory_info().rss for one in (process, *process.children(recursive=True)))
                )
            time.sleep(0.02)
    return peak / 1e6


def side_by_side(jobs: Mapping[str, Job], rounds: int) -> dict[str, Cost]:
    """Return each job's median time and peak memory. Jobs take turns, so other load slows them all alike."""
    costs: dict[str, list[Cost]] = {name: [] for name in jobs}
    for _ in range(rounds):
        for name, job in jobs.items():
            costs[name].append(time_once(job))
    return {
        name: Cost(statistics.median(run.seconds for run in runs), max(run.megabytes for run in runs))
        for name, runs in costs.items()
    }


def print_row(work: str, seconds: float, ratio: str = "") -> None:
    if seconds >= 10:
        duration = f"{seconds:.1f} s"
    elif seconds >= 0.5:
        duration = f"{seconds:.2f} s"
    else:
        duration = f"{seconds * 1000:.0f} ms"
    print(f"| {work} | {duration} | {ratio} |", flush=True)
