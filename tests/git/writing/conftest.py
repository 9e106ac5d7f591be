"""Repositories that are made once and copied, since these tests are many and small."""

import shutil

import pytest

from kit import Repo
from threadbook.git.repository import Repository


class Checkout(Repo):
    @property
    def found(self):
        """As a command that starts now would see it."""
        return Repository.find(self.path)

    @property
    def head(self):
        return self.git("rev-parse", "HEAD")

    def script(self, name, body, first="#!/bin/sh"):
        self.write({name: f"{first}\n{body}\n"})
        (self.path / name).chmod(0o755)
        return self.path / name


@pytest.fixture(autouse=True)
def ceiling(tmp_path, monkeypatch):
    """Whatever goes wrong, git finds no repository around the test's folder."""
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))


@pytest.fixture(scope="session")
def originals(plain_environment, tmp_path_factory):
    folder = tmp_path_factory.mktemp("originals")
    for name in ("repo", "book"):
        Repo(folder).git("init", "--template=", name)
        (folder / name / ".git/hooks").mkdir()
    Repo(folder / "book").start_book()
    return folder


@pytest.fixture
def repo(originals, tmp_path):
    return Checkout(shutil.copytree(originals / "repo", tmp_path / "a book"))


@pytest.fixture
def book(originals, tmp_path):
    return Checkout(shutil.copytree(originals / "book", tmp_path / "a book"))
