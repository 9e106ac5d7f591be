"""Runs Threadbook's real command line in the test's own process, which saves starting Python each time."""

import io
import json
import os
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout
from typing import NamedTuple

from threadbook.cli.main import run


class Result(NamedTuple):
    status: int
    stdout: str
    stderr: str

    @property
    def output(self):
        return self.stdout + self.stderr

    @property
    def findings(self):
        """The findings that `check --format json` printed."""
        assert self.status in (0, 1), self.stderr
        return json.loads(self.stdout)["findings"]


def run_cli(folder, *args, env=None):
    """Run `threadbook ARGS` in a folder. A bug in the command is raised, so pytest shows its traceback.

    `env` adds to the environment, and a value of None removes a variable.
    """
    stdout, stderr = (io.TextIOWrapper(io.BytesIO(), "utf-8", newline="") for _ in range(2))
    with (
        _environment({"THREADBOOK_DEBUG": "1", **(env or {})}),
        chdir(folder),
        redirect_stdout(stdout),
        redirect_stderr(stderr),
    ):
        status = run([str(arg) for arg in args])
    return Result(status, *(stream.detach().getvalue().decode() for stream in (stdout, stderr)))


def run_uncached(folder, *args):
    return run_cli(folder, *args, env={"THREADBOOK_NO_CACHE": "1"})


def run_both_ways(folder, *args):
    """Run a command with the cache and without it, and return the result, which must be the same."""
    cached, uncached = run_cli(folder, *args), run_uncached(folder, *args)
    assert cached == uncached, f"{args}\ncached: {cached}\nuncached: {uncached}"
    return cached


@contextmanager
def _environment(changes):
    before = dict(os.environ)
    _set_variables(changes)
    try:
        yield
    finally:
        # A command may set variables too, which would end with its process.
        after = dict(os.environ)
        changed = {name for name, _ in before.items() ^ after.items()}
        _set_variables({name: before.get(name) for name in changed})


def _set_variables(values):
    for name, value in values.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = str(value)
