"""Books made by Copier from a plain copy of the template, which is far quicker than a git source."""

import json
import shutil

import copier
import pytest

from kit import PROJECT, WHY, Repo
from threadbook.base.package_data import domain_names
from threadbook.book.config import load_config
from threadbook.book.contents import Book
from threadbook.book.snapshot import Folder, Overlay
from threadbook.checks.context import Subject
from threadbook.checks.engine import audit, open_subject
from threadbook.checks.registry import all_rules
from threadbook.git.timeline import Scope
from threadbook.git.workspace import Place


class Scaffold(Repo):
    def strict_findings(self):
        """All that `check --strict` would fail on."""
        with Place(self.path) as place:
            report = audit(open_subject(place, Scope()))
        return [f"{finding.rule} {finding.path}: {finding.message}" for finding in report.findings]

    def opened(self):
        snapshot = Folder(self.path)
        return Book(snapshot, load_config(snapshot, ""))

    def copy(self, path):
        return Scaffold(shutil.copytree(self.path, path))


@pytest.fixture(scope="session")
def source(tmp_path_factory):
    folder = tmp_path_factory.mktemp("source")
    shutil.copy(PROJECT / "copier.yml", folder)
    for name in ("schemas", "template"):
        shutil.copytree(PROJECT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    return folder


@pytest.fixture(scope="session")
def scaffold(source, tmp_path_factory):
    """The committed book for some answers. Tests share it: one that writes takes a `copy`."""
    made = {}

    def make(schemas=(), **answers):
        answers = {"domain": "general", "example": False, "book_dir": ".", "workflow": "solo"} | answers
        key = json.dumps(answers, sort_keys=True)
        if key not in made:
            book = Scaffold.create(tmp_path_factory.mktemp("scaffold") / "a book")
            copier.run_copy(str(source), book.path, answers, defaults=True, quiet=True)
            for schema in schemas:
                shutil.copy(schema, book.path / ".threadbook")
            book.commit("Start the book" + WHY)
            made[key] = book
        return made[key]

    return make


@pytest.fixture(scope="session")
def domains(tmp_path_factory):
    """An empty book of each shipped domain."""
    nothing = Folder(tmp_path_factory.mktemp("nothing"))
    snapshots = {
        name: Overlay(nothing, {"threadbook.yml": f"extends: {name}".encode()}) for name in domain_names()
    }
    return {name: Book(snapshot, load_config(snapshot, "")) for name, snapshot in snapshots.items()}


@pytest.fixture(scope="session")
def judge():
    """What the schemas say of one more record in a book."""

    def findings(book, path, text):
        proposed = Book(Overlay(book.snapshot, {path: text.encode()}), book.config)
        assert proposed.record(path)
        found = all_rules()["schema-invalid"].check(Subject(proposed, only={path}))
        return [f"{finding.ceiling}: {finding.message}" for finding in found]

    return findings
