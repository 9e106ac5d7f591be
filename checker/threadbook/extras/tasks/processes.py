"""Killing every process that a turn starts, when it ends or its time is up.

A process group is not enough, since clients start each shell command in a session of its own. So every
process of a turn carries a random mark in its environment.
"""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

# This process outlives a killed runner: it waits for the runner's pipe to close, and then cleans up.
_WATCHER = f"import sys; sys.stdin.read(); from {__name__} import kill_marked; kill_marked(*sys.argv[1:])"
_MAX_KILL_ROUNDS = 20


def kill_marked(name: str, mark: str) -> None:
    """Kill the processes whose variable `name` is `mark`, and their descendants, which may have unset it."""
    import psutil  # slow to import

    own_processes = {os.getpid(), *(parent.pid for parent in psutil.Process().parents())}
    for _ in range(_MAX_KILL_ROUNDS):  # a process may start another before it is killed
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                if process.pid not in own_processes and process.environ().get(name) == mark:
                    found += [process, *process.children(recursive=True)]
        if not found:
            return
        for process in found:
            with suppress(psutil.Error, OSError):
                if sys.platform != "win32" and os.getsid(process.pid) == process.pid:
                    os.killpg(process.pid, signal.SIGKILL)
                process.kill()


@contextmanager
def supervised(
    name: str, mark: str, seconds: float, settings: Mapping[str, str]
) -> Iterator[threading.Event]:
    """Give processes started in this block the mark and `settings`, and kill them when it ends.

    They are also killed after `seconds`, and the event that is yielded is then set.
    """
    watcher = subprocess.Popen(
        [sys.executable, "-P", "-c", _WATCHER, name, mark],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    timed_out, finished = threading.Event(), threading.Event()

    def enforce_deadline() -> None:
        pause = seconds
        while not finished.wait(pause):
            timed_out.set()
            kill_marked(name, mark)
            pause = 0.5

    timer = threading.Thread(target=enforce_deadline, daemon=True)
    before = dict(os.environ)
    with watcher:
        try:
            os.environ.update({**settings, name: mark})
            timer.start()
            yield timed_out
        finally:
            finished.set()
            timer.join()
            os.environ.clear()
            os.environ.update(before)
            kill_marked(name, mark)
            watcher.kill()
