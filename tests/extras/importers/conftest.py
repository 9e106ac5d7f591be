"""A book to import into, and the command called in this process."""

import json
import re
import shutil
from pathlib import Path

import pytest

from kit import WHY, Repo
from threadbook.checks.engine import audit, open_subject
from threadbook.cli.main import run
from threadbook.git.timeline import Scope
from threadbook.git.workspace import Place


class Importing(Repo):
    """A book, with a folder beside it that holds the sources."""

    @property
    def old(self):
        return Repo(self.path.parent / "old")

    def use(self, settings):
        self.write({"threadbook.yml": settings + "\n"})
        self.commit("Choose the book's settings" + WHY)

    def call(self, *args):
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(self.path)
            self.capsys.readouterr()
            status = run(["import", *map(str, args)])
        printed = self.capsys.readouterr()
        return status, printed.out + printed.err

    def bring(self, files=None, path="../old", *flags):
        self.old.write(files or {})
        status, output = self.call(path, "--format", "json", *flags)
        assert status == 0, output
        return json.loads(output)

    def refusal(self, *args):
        before = self.git("rev-parse", "HEAD"), self.git("status", "--porcelain", "--ignored")
        status, output = self.call(*args)
        assert status == 2, output
        assert "unexpected" not in output
        assert before == (self.git("rev-parse", "HEAD"), self.git("status", "--porcelain", "--ignored"))
        return output

    def faults(self):
        """All that a reviewer's check of the import's commits would say."""
        with Place(self.path) as place:
            report = audit(open_subject(place, Scope(base="start")))
        return [f"{it.rule} {it.path}" for it in report.findings if it.rule != "policy-loosened"]

    def outline(self, path):
        with Place(self.path) as place:
            return place.working_book().outline(path)

    def names(self, folder):
        return sorted(it.name for it in (self.path / folder).iterdir() if it.is_file())

    def headings(self, path):
        return re.findall(r"(?m)^## (.*)", self.read(path))

    def lost_words(self, result, files):
        """The source's words that are in no record, on lines not listed as kept only in raw/."""
        written = " ".join(self.read(path) for path in {it["path"] for it in result["records"]})
        kept = {it["file"]: it["lines"] for it in result["raw_only"]}
        words = set()
        for name, text in files.items():
            file = next(it["file"] for it in result["originals"] if name.endswith(it["file"]))
            spans = [[int(n) for n in span.split("-")] for span in kept.get(file, "").split(", ") if span]
            for number, line in enumerate(text.split("\n") if kept.get(file) != "" else (), 1):
                if not any(span[0] <= number <= span[-1] for span in spans):
                    words.update(re.findall(r"[a-z]{4,}", re.sub(r"\]\(.*?\)", "", line).lower()))
        return sorted(word for word in words if word not in written.lower())


@pytest.fixture(scope="session")
def started(tmp_path_factory):
    repo = Repo.create(tmp_path_factory.mktemp("importing") / "book")
    repo.start_book()
    return repo.path


@pytest.fixture
def general(started, tmp_path, capsys):
    book = Importing(shutil.copytree(started, Path(tmp_path, "a book")))
    book.capsys = capsys
    return book


@pytest.fixture
def engineering(general):
    general.use("extends: engineering")
    return general
