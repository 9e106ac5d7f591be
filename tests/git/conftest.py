"""Fixtures that count what reading from git costs, in processes and in round trips."""

import pytest

from threadbook.git.objects import Objects
from threadbook.git.repository import Repository


@pytest.fixture
def objects(repo):
    objects = Objects(Repository.find(repo.path))
    yield objects
    objects.close()


@pytest.fixture
def git_processes(monkeypatch):
    """Each git process that the product starts, with its subcommand as `command`."""
    processes, start = [], Repository.start

    def spy(repository, *args):
        processes.append(process := start(repository, *args))
        process.command = args[0]
        return process

    monkeypatch.setattr(Repository, "start", spy)
    return processes


@pytest.fixture
def batch_requests(monkeypatch):
    """The names in each round trip to a long-lived process, by its mode."""
    sent, send = {"--batch": [], "--batch-check": []}, Objects._send

    def spy(objects, mode, names):
        sent[mode].append(list(names))
        return send(objects, mode, names)

    monkeypatch.setattr(Objects, "_send", spy)
    return sent
