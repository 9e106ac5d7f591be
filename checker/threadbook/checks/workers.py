"""Checking the files of a large book on the other cores, while the main process reads its history.

A worker only fills the cache: it checks batches of files and sends back the rows that it would have stored.
The main process checks whatever has no row, so a slow or failed worker costs time and changes no result.
Workers take their batches from the end of the list, and the main process from its beginning.
"""

import marshal
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import IO, Self

from threadbook.base import progress
from threadbook.book.file_cache import FileCache, Row

MIN_FILES = 400  # for each worker, since starting one takes as long as checking 150 files
MAX_WORKERS = 3

_BATCH = 40  # files
_MAIN = "from threadbook.checks.per_file import work_on_batches; work_on_batches()"

Batch = tuple[str, ...]
Job = tuple[str, bool, list[Batch]]  # the folder of the book, whether to check the index, and the batches
NewRows = list[tuple[str, str, Row]]  # the table, the key and the row


class Workers:
    """The processes that check `paths` of the book in `folder`. Use it as a context manager."""

    def __init__(self, folder: Path, staged: bool, paths: Sequence[str], cache: FileCache) -> None:
        self._cache = cache
        self._batches = [tuple(paths[start : start + _BATCH]) for start in range(0, len(paths), _BATCH)]
        self._results: SimpleQueue[tuple[Batch, NewRows]] = SimpleQueue()
        self._cleanup = ExitStack()
        count = min((os.cpu_count() or 1) - 1, MAX_WORKERS, len(paths) // MIN_FILES)
        for number in range(count):
            with suppress(OSError):
                self._start((str(folder), staged, self._batches[::-1][number::count]))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def unfinished(self) -> Iterator[Batch]:
        """Yield the next batch that no worker has finished. The rows of those that one has join the cache."""
        done: set[Batch] = set()
        with progress.step("Checking files", sum(map(len, self._batches))) as step:
            for batch in self._batches:
                while not self._results.empty():
                    finished, rows = self._results.get()
                    done.add(finished)
                    for row in rows:
                        self._cache.add(*row)
                if batch not in done:
                    step.done = sum(map(len, done))
                    yield batch
                    done.add(batch)
        self._cleanup.close()

    def _start(self, job: Job) -> None:
        pipe, argv = subprocess.PIPE, [sys.executable, "-P", "-c", _MAIN]
        process = subprocess.Popen(argv, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
        reader = Thread(target=self._exchange, args=(process, job), daemon=True)
        reader.start()
        for step in (process.wait, reader.join, process.kill):  # they run in reverse
            self._cleanup.callback(step)

    def _exchange(self, process: "subprocess.Popen[bytes]", job: Job) -> None:
        """Send a worker its job, and queue its results until it ends."""
        assert process.stdin
        assert process.stdout
        with suppress(OSError, EOFError, ValueError), process.stdout:
            with process.stdin:
                marshal.dump(job, process.stdin)
            while True:
                self._results.put(marshal.loads(marshal.load(process.stdout)))


def read_job() -> Job:
    """In a worker, return what the main process asks of it."""
    job: Job = marshal.loads(sys.stdin.buffer.read())
    return job


def send_rows(output: IO[bytes], batch: Batch, rows: NewRows) -> None:
    """In a worker, send the result of a batch. As one string of bytes, it takes a single read."""
    marshal.dump(marshal.dumps((batch, rows)), output)
    output.flush()
