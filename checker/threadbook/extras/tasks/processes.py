"""Ending all that a turn started: at its deadline, after each step, and when the heartbeat is killed.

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

# It waits for the end of a pipe that only the heartbeat holds.
_WATCHER = f"import sys; sys.stdin.read(); from {__name__} import end_marked; end_marked(*sys.argv[1:])"
_MOST_ROUNDS = 20


def end_marked(name: str, mark: str) -> None:
    """With their descendants, which may have dropped the mark."""
    import psutil

    spared = {os.getpid(), *(it.pid for it in psutil.Process().parents())}
    for _ in range(_MOST_ROUNDS):  # one may start another before it is ended
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                if process.pid not in spared and process.environ().get(name) == mark:
                    found += [process, *process.children(recursive=True)]
        if not found:
            return
        for process in found:
            with suppress(psutil.Error, OSError):
                if sys.platform != "win32" and os.getsid(process.pid) == process.pid:
                    os.killpg(process.pid, signal.SIGKILL)
                process.kill()


@contextmanager
def bounded(name: str, mark: str, seconds: float, settings: Mapping[str, str]) -> Iterator[threading.Event]:
    """What starts in here has the mark and the settings. The event is set once the time is up."""
    watcher = subprocess.Popen(
        [sys.executable, "-P", "-c", _WATCHER, name, mark],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    late, over = threading.Event(), threading.Event()

    def keep_time() -> None:
        pause = seconds
        while not over.wait(pause):
            late.set()
            end_marked(name, mark)
            pause = 0.5

    timer = threading.Thread(target=keep_time, daemon=True)
    before = dict(os.environ)
    with watcher:
        try:
            os.environ.update({**settings, name: mark})
            timer.start()
            yield late
        finally:
            over.set()
            timer.join()
            os.environ.clear()
            os.environ.update(before)
            end_marked(name, mark)
            watcher.kill()
