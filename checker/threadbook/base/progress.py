"""The progress line: one line on a terminal's stderr that says what a slow command is doing.

The command line runs every command inside `shown`. Code that may be slow names its work with `step` or
`counted`, and code that hands the terminal to the user runs inside `paused`. Outside `shown`, as in the
Python API, all three do nothing. A description is fixed text, and never holds a path or the user's words.

A thread draws the line, so it moves while the command waits for git. The line is erased with spaces, since
older Windows consoles do not know escape codes.
"""

from __future__ import annotations

import os
import sys
import time
from _thread import RLock, start_new_thread
from contextlib import contextmanager, suppress
from functools import cache
from itertools import cycle

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterable, Iterator
    from typing import Any, TextIO, TypeVar

    T = TypeVar("T")

DELAY = 1.0  # seconds without output before the line appears
_INTERVAL = 0.2  # seconds between two updates

_line: _Line | None = None


def is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty() and os.environ.get("TERM") != "dumb"


@contextmanager
def shown() -> Iterator[None]:
    """Show the line while the block runs, if stderr is a terminal."""
    if not is_terminal(sys.stderr):
        yield
        return
    _start([])
    try:
        yield
    finally:
        _stop()


@contextmanager
def paused() -> Iterator[None]:
    """Leave the terminal to a prompt, an editor or another program. The delay starts again afterwards."""
    if _line is None:
        yield
        return
    steps = _line.steps
    _stop()
    try:
        yield
    finally:
        _start(steps)


@contextmanager
def step(description: str, total: int = 0, *, may_prompt: Callable[[], bool] | None = None) -> Iterator[Step]:
    """Name the work of a block or a function. With a `total`, the block updates the step's `done`.

    Give `may_prompt` if the block runs a program that sometimes asks the user, as git does for a passphrase.
    The line stays hidden if it returns true. It is called only once the line is due, so it may be slow.
    """
    current, line = Step(description, total, may_prompt), _line
    if line is None:
        yield current
        return
    with line.lock:
        if may_prompt:
            line.erase()
        line.steps.append(current)
    try:
        yield current
    finally:
        with line.lock:
            line.steps.remove(current)


def counted(description: str, items: Collection[T]) -> Iterable[T]:
    """Return `items` for a loop that is a step with a count, such as "Checking files: 120 of 5,000"."""

    def counting() -> Iterator[T]:
        with step(description, len(items)) as current:
            for item in items:
                yield item
                current.done += 1

    return counting() if _line and len(items) > 1 else items


class Step:
    """A piece of work, and how many of its parts are done."""

    def __init__(self, description: str, total: int, may_prompt: Callable[[], bool] | None) -> None:
        self.description, self.done, self.total = description, 0, total
        self.may_prompt = may_prompt and cache(may_prompt)
        self.started = time.monotonic()

    def __str__(self) -> str:
        return f"{self.description}: {self.done:,} of {self.total:,}" if self.total else self.description


class _Line:
    """The state of the line. Whoever draws it, erases it or prints holds the lock."""

    def __init__(self, steps: list[Step]) -> None:
        self.lock = RLock()
        self.streams = sys.stdout, sys.stderr
        self.steps = steps  # from the outermost to the innermost
        self.is_stopped = False
        self.started = time.monotonic()
        self.due = self.started + DELAY
        self._terminal = sys.stderr.fileno()
        self._spinner = cycle("|/-\\")
        self._width = 0  # of the text that is on the screen

    def update_until_stopped(self) -> None:
        with suppress(OSError):  # the terminal was closed
            while not self.is_stopped:
                time.sleep(_INTERVAL)
                with self.lock:
                    if self.is_stopped or time.monotonic() < self.due:
                        continue
                    if self._is_terminal_in_use():
                        self._width = 0  # erasing would remove another program's text
                    else:
                        self._draw()

    def stop(self) -> None:
        with self.lock:
            self.is_stopped = True
            self.erase()

    def erase(self) -> None:
        if self._width:
            with suppress(OSError):
                self._write(" " * (self._width + len("^C")), end="\r")  # the terminal echoes Ctrl-C
            self._width = 0

    def _is_terminal_in_use(self) -> bool:
        """Return whether a prompt or a pager has the terminal, or the shell has, as for a background job."""
        if any(current.may_prompt and current.may_prompt() for current in self.steps):
            return True
        if sys.platform != "win32":
            import termios

            with suppress(termios.error, OSError):  # closed, or not this process's controlling terminal
                echoes_input = termios.tcgetattr(self._terminal)[3] & termios.ECHO
                return not echoes_input or os.tcgetpgrp(self._terminal) != os.getpgrp()
        return False

    def _draw(self) -> None:
        """Show the innermost step that has lasted a while, since short ones would make the line flicker."""
        now = time.monotonic()
        lasting = [current for current in self.steps if now - current.started > 2 * _INTERVAL]
        work = lasting[-1] if lasting else next(iter(self.steps), "Working")
        text = f"{next(self._spinner)} {work} ({now - self.started:.0f} s)"
        self._width = max(self._width, len(text))
        self._write(text.ljust(self._width))

    def _write(self, text: str, end: str = "") -> None:
        """Overwrite the line. The text is cut so that a "^C" still fits, since a wrapped line would stay."""
        columns = os.get_terminal_size(self._terminal).columns or 80
        os.write(self._terminal, f"\r{text[: columns - (1 if end else 3)]}{end}".encode())


class _ErasingStream:
    """Stands in for stdout or stderr, and erases the line before anything is printed."""

    def __init__(self, stream: TextIO, line: _Line) -> None:
        self._stream, self._line = stream, line

    def write(self, text: str) -> int:
        with self._line.lock:
            self._line.erase()
            written = self._stream.write(text)
            self._stream.flush()
            if text:  # an unfinished line, such as a question, must not be overwritten
                self._line.due = time.monotonic() + DELAY if text.endswith("\n") else float("inf")
            return written

    def __getattr__(self, name: str) -> Any:
        if name == "buffer":  # what is printed through it does not pass `write`
            self._line.stop()
        return getattr(self._stream, name)


def _start(steps: list[Step]) -> None:
    global _line
    _line = _Line(steps)
    sys.stdout, sys.stderr = (stream and _ErasingStream(stream, _line) for stream in _line.streams)
    start_new_thread(_line.update_until_stopped, ())  # `Thread.start` would wait for the thread to run


def _stop() -> None:
    global _line
    if line := _line:
        line.stop()
        _line, (sys.stdout, sys.stderr) = None, line.streams
