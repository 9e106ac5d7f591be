"""Runs the shipped cases against the real command line, without a process for each check."""

import os

import pytest

from runner import run_cli
from threadbook.conformance.runner import Runner
from threadbook.conformance.steps import CheckerOutput


def _check_in_process(args, folder, env):
    result = run_cli(folder, *args, env=dict.fromkeys(os.environ) | dict(env))
    return CheckerOutput(result.status, result.stdout.encode(), result.stderr.encode())


@pytest.fixture(scope="session")
def runner(tmp_path_factory):
    return Runner(tmp_path_factory.mktemp("cases"), _check_in_process)
