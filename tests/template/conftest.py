"""Books made by Copier from a plain copy of the template, which is far quicker than a git source."""

import json
import shutil

import copier
import pytest

from repo import PROJECT, WHY, Repo
from threadbook.base.package_data import domain_names
from threadbook.book.config import load_config
from threadbook.book.contents import Book
from threadbook.book.snapshot import Folder, Overlay
from threadbook.checks.context import RuleContext
from threadbook.checks.registry import all_rules


class ScaffoldedRepo(Repo):
    def open_book(self):
        snapshot = Folder(self.path)
        return Book(snapshot, load_config(snapshot, ""))


@pytest.fixture(scope="session")
def source(tmp_path_factory):
    """A folder with a copy of the template."""
    folder = tmp_path_factory.mktemp("source")
    shutil.copy(PROJECT / "copier.yml", folder)
    for name in ("schemas", "template"):
        shutil.copytree(PROJECT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    return folder


@pytest.fixture(scope="session")
def scaffold(source, tmp_path_factory):
    """`scaffold(**answers)` is a committed book. Tests share it, so one that writes takes a `copy`."""
    books = {}

    def make(schemas=(), **answers):
        answers = {"domain": "general", "example": False, "book_dir": ".", "workflow": "solo"} | answers
        key = json.dumps(answers, sort_keys=True)
        if key not in books:
            book = ScaffoldedRepo.create(tmp_path_factory.mktemp("scaffold") / "a book")
            copier.run_copy(str(source), book.path, answers, defaults=True, quiet=True)
            for schema in schemas:
                shutil.copy(schema, book.path / ".threadbook")
            book.commit("Start the book" + WHY)
            books[key] = book
        return books[key]

    return make


@pytest.fixture(scope="session")
def domains(tmp_path_factory):
    """An empty book of each shipped domain, by the domain's name."""
    empty = Folder(tmp_path_factory.mktemp("empty"))
    snapshots = {
        name: Overlay(empty, {"threadbook.yml": f"extends: {name}".encode()}) for name in domain_names()
    }
    return {name: Book(snapshot, load_config(snapshot, "")) for name, snapshot in snapshots.items()}


@pytest.fixture(scope="session")
def schema_findings():
    """`schema_findings(book, path, text)` is what the schemas find in one more record."""

    def findings(book, path, text):
        proposed = Book(Overlay(book.snapshot, {path: text.encode()}), book.config)
        assert proposed.record(path)
        found = all_rules()["schema-invalid"].check(RuleContext(proposed, only={path}))
        return [f"{finding.ceiling}: {finding.message}" for finding in found]

    return findings
