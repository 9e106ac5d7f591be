"""Books that are asked in-process, through the command line's own entry."""

import io
import json
from contextlib import chdir, redirect_stderr, redirect_stdout

import pytest

from kit import BOOK, WHY, Repo
from threadbook.cli.main import run


class Shelf(Repo):
    def call(self, *args, cwd="."):
        """The exit code, the output and the errors."""
        out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", newline="") for _ in range(2))
        with chdir(self.path / cwd), redirect_stdout(out), redirect_stderr(err):
            code = run([str(arg) for arg in args])
        return code, *(stream.detach().getvalue().decode() for stream in (out, err))

    def says(self, *args, **options):
        code, out, err = self.call(*args, **options)
        assert code == 0, out + err
        return out

    def refuses(self, *args):
        code, out, err = self.call(*args)
        assert (code, out) == (2, "") and "unexpected" not in err, out + err
        return err

    def data(self, *args):
        return json.loads(self.says(*args, "--format", "json"))

    def loaded(self, *args):
        """The paths whose text is in the context, in order."""
        rows = self.data("context", *args)["records"]
        return list(dict.fromkeys(row["path"] for row in rows if row["loaded"] in ("whole", "cut")))

    def add(self, files, message="Note what was found"):
        self.write(files)
        return self.commit(message + WHY)

    def save(self, date="2026-03-02"):
        self.says("save", "-m", "Carry the story on", "--why", "The next chapter needs it", "--date", date)


@pytest.fixture(autouse=True)
def tracebacks(monkeypatch):
    monkeypatch.setenv("THREADBOOK_DEBUG", "1")


@pytest.fixture(scope="session")
def shelve(tmp_path_factory):
    """`shelve(files, domain)` is the orchard's book with these files too. None takes one away."""

    def make(files=None, domain="general", *, git=True, config=""):
        path = tmp_path_factory.mktemp("shelf") / "a book"
        book = Shelf.create(path) if git else Shelf(path)
        files = BOOK | {"threadbook.yml": f"extends: {domain}\n{config}"} | (files or {})
        book.write({name: text for name, text in files.items() if text is not None})
        if git:
            book.commit("Start the orchard book" + WHY)
        return book

    return make
