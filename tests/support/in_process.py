"""A copy of one small book for each test, with commands called in the test's own process."""

import json
import shutil

import pytest

from kit import WHY, Repo
from threadbook.checks.engine import audit, open_subject
from threadbook.cli.main import run
from threadbook.git.timeline import Scope
from threadbook.git.workspace import Place


class Desk(Repo):
    def call(self, *args):
        self.capsys.readouterr()
        status = run(list(map(str, args)))
        out, err = self.capsys.readouterr()
        assert "error: unexpected" not in err, err
        return status, out, err

    def data(self, *args):
        status, out, err = self.call(*args, "--format", "json")
        assert status == 0, err
        return json.loads(out)

    def refusal(self, *args):
        status, out, err = self.call(*args)
        assert (status, out) == (2, ""), err
        return err

    def use(self, settings):
        self.write({"threadbook.yml": settings + "\n"})
        self.commit("Choose the book's settings" + WHY)

    def faults(self):
        with Place(self.path) as place:
            return [f"{it.rule} {it.path}" for it in audit(open_subject(place, Scope())).findings]

    def pages(self, folder="raw"):
        return sorted(self.path.glob(f"{folder}/transcripts/**/*.md"))


@pytest.fixture(scope="session")
def first_book(tmp_path_factory):
    book = Repo.create(tmp_path_factory.mktemp("first") / "a book")
    shutil.rmtree(book.path / ".git/hooks", ignore_errors=True)
    book.start_book()
    return book.path


@pytest.fixture
def desk(first_book, tmp_path, capsys, monkeypatch):
    desk = Desk(shutil.copytree(first_book, tmp_path / "a book"))
    desk.capsys = capsys
    monkeypatch.chdir(desk.path)
    return desk
