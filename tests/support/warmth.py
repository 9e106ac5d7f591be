"""The real command line in this process, with the cache and without it."""

import contextlib
import io
import json
import os
from typing import NamedTuple
from unittest import mock

from threadbook.cli.main import run

# Read on import, before conftest.py clears the environment.
MORE = int(os.environ.get("THREADBOOK_EXAMPLES", "1"))  # times as many examples for each property
FIRST_SEED = int(os.environ.get("THREADBOOK_SEED", "0"))


class Answer(NamedTuple):
    status: int
    stdout: str
    stderr: str

    @property
    def findings(self):
        assert self.status in (0, 1), self.stderr
        return json.loads(self.stdout)["findings"]


def seeds(count):
    return range(FIRST_SEED, FIRST_SEED + count * MORE)


def warm(folder, *args, **env):
    stdout, stderr = io.TextIOWrapper(io.BytesIO(), "utf-8"), io.StringIO()
    with (
        mock.patch.dict(os.environ, THREADBOOK_DEBUG="1", **env),
        contextlib.chdir(folder),
        contextlib.redirect_stdout(stdout),
        contextlib.redirect_stderr(stderr),
    ):
        status = run(list(map(str, args)))
    stdout.flush()
    return Answer(status, stdout.buffer.getvalue().decode(), stderr.getvalue())


def cold(folder, *args):
    return warm(folder, *args, THREADBOOK_NO_CACHE="1")


def both(folder, *args):
    """The answer, which must be the same either way."""
    answer, truth = warm(folder, *args), cold(folder, *args)
    assert answer == truth, f"{args}\nwarm: {answer}\ncold: {truth}"
    return answer
