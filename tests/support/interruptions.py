"""Runs a command in a child process that is killed, or finds the disk full, at a chosen step."""

import errno
import gc
import os
import signal
import sys
from contextlib import suppress

_GIT_WRITES = {"update-index", "commit", "update-ref", "write-tree", "read-tree", "-w"}
_NEED_ROOM = ("open", "fsync", "os.mkdir", "subprocess.Popen")
_CRASHED, _TOO_FEW_STEPS = 99, 100  # exit statuses of the child


def _is_step(event, args, top):
    """Say whether an audit event is about to change the book or its repository. Caches do not count."""
    if event == "subprocess.Popen":
        return not _GIT_WRITES.isdisjoint(map(str, args[1])) and str(args[2]).startswith(top)
    if event == "open" and not args[2] & (os.O_WRONLY | os.O_RDWR):
        return False
    if event == "os.mkdir" and os.path.lexists(args[0]):
        return False
    if event in ("open", "os.rename", "os.remove", "os.mkdir", "os.rmdir"):
        path = str(args[0])
        wanted = "/.git/" not in path or "/journal" in path
        return path.startswith(top) and wanted and (event != "os.remove" or os.path.lexists(path))
    return event == "fsync"


def run_interrupted(book, argv, step, fault):
    """Run a command with a `fault`, "kill" or "full", at one of the steps that write.

    Return "killed", the exit status, or None if the command has fewer steps.
    A "full" disk stays full, so from that step on only renames and deletions work.
    """
    child = os.fork()
    if child:
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status != _CRASHED, "it crashed"
        return {-signal.SIGKILL: "killed", _TOO_FEW_STEPS: None}.get(status, status)

    gc.disable()  # a collection would copy all of the parent's pages
    seen, status, top = 0, _CRASHED, str(book.path.resolve())

    def watch(event, args):
        nonlocal seen
        if _is_step(event, args, top) and (fault == "kill" or event in _NEED_ROOM):
            seen += 1
            if seen > step and fault == "kill":
                os.kill(os.getpid(), signal.SIGKILL)
            if seen > step:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with suppress(BaseException):
        os.fsync = lambda _: watch("fsync", ())  # the bytes are written, and the file is not in place
        sys.addaudithook(watch)
        result = book.cli(*argv, status=None)
        assert seen <= step or "No space left" in result.output
        status = result.status if seen > step else _TOO_FEW_STEPS
    os._exit(status)
