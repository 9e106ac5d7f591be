"""Keeps every test away from the git settings of whoever runs it."""

import gc
import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from kit import Repo

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_collection_finish():
    gc.freeze()  # or each full collection walks thousands of test items


@pytest.fixture(scope="session", autouse=True)
def plain_environment(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("GIT_", "GITHUB_", "THREADBOOK_")) and not name.startswith("GIT_SSL"):
                patch.delenv(name)
        for name in ("NO_COLOR", "FORCE_COLOR", "PYTHONDONTWRITEBYTECODE"):
            patch.delenv(name, raising=False)
        for folder in ("hooks", "info"):  # as git's own template, less the samples that each copy would carry
            (home / "git/template" / folder).mkdir(parents=True)
        (home / "git/config").write_text(
            "[user]\nname = Sample\nemail = sample@example.org\n"
            f"[init]\ndefaultBranch = main\ntemplateDir = {(home / 'git/template').as_posix()}\n"
            "[core]\nfsync = none\n[gc]\nauto = 0\n[maintenance]\nauto = false\n"
            "[threadbook]\ninstallHooks = false\n"  # so that a test can commit a fault after a command
        )
        patch.setenv("GIT_CONFIG_GLOBAL", str(home / "git/config"))
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        patch.setenv("GIT_EDITOR", "true")
        patch.setenv("XDG_CONFIG_HOME", str(home))
        patch.setenv("XDG_CACHE_HOME", str(home / "cache"))
        patch.setenv("TIKTOKEN_CACHE_DIR", str(home / "no-vocabulary"))
        patch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        yield


@pytest.fixture
def repo(tmp_path):
    """A git repository with no commit, in a path with a space."""
    return Repo.create(tmp_path / "a book")


@pytest.fixture
def book(repo):
    """A small sound book with no config, committed and tagged `start`."""
    repo.start_book()
    return repo
