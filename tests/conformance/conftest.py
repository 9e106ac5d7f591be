"""The shipped cases, run against the real command line without a process for each check."""

import contextlib
import io
import os
from unittest import mock

import pytest

from threadbook.cli.main import run
from threadbook.conformance.runner import Runner
from threadbook.conformance.steps import Answer


def in_process(args, folder, env):
    stdout, stderr = io.StringIO(), io.StringIO()
    with (
        mock.patch.dict(os.environ, {**env, "THREADBOOK_DEBUG": "1"}, clear=True),
        contextlib.chdir(folder),
        contextlib.redirect_stdout(stdout),
        contextlib.redirect_stderr(stderr),
    ):
        status = run(list(args))
    return Answer(status, stdout.getvalue().encode(), stderr.getvalue().encode())


@pytest.fixture(scope="session")
def runner(tmp_path_factory, plain_environment):
    return Runner(tmp_path_factory.mktemp("cases"), in_process)
