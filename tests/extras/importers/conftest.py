"""A book to import into."""

import re

import pytest

from repo import Repo


class ImportingRepo(Repo):
    """A book, with a folder beside it that holds the sources."""

    @property
    def old(self):
        return Repo(self.path.parent / "old")

    def import_files(self, files=None, path="../old", *flags):
        self.old.write(files or {})
        return self.cli_json("import", path, *flags)

    def import_refusal(self, *args):
        before = self.head, self.git("status", "--porcelain", "--ignored")
        message = self.refusal("import", *args)
        assert before == (self.head, self.git("status", "--porcelain", "--ignored"))
        return message

    def import_problems(self):
        """Return what a reviewer's check of the import's commits would find."""
        return self.problems("--base", "start", ignore=["policy-loosened"])

    def names(self, folder):
        return sorted(path.name for path in (self.path / folder).iterdir() if path.is_file())

    def headings(self, path):
        return re.findall(r"(?m)^## (.*)", self.read(path))

    def lost_words(self, result, files):
        """Return the source's words that are in no record, except on lines listed as kept only in raw/."""
        written = " ".join(self.read(path) for path in {record["path"] for record in result["records"]})
        kept = {row["file"]: row["lines"] for row in result["raw_only"]}
        words = set()
        for name, text in files.items():
            file = next(row["file"] for row in result["originals"] if name.endswith(row["file"]))
            spans = [[int(n) for n in span.split("-")] for span in kept.get(file, "").split(", ") if span]
            for number, line in enumerate(text.split("\n") if kept.get(file) != "" else (), 1):
                if not any(span[0] <= number <= span[-1] for span in spans):
                    words.update(re.findall(r"[a-z]{4,}", re.sub(r"\]\(.*?\)", "", line).lower()))
        return sorted(word for word in words if word not in written.lower())


@pytest.fixture
def general(original_book, tmp_path):
    """The sample book, of the general domain."""
    return ImportingRepo(original_book.path).copy(tmp_path / "a book")


@pytest.fixture
def engineering(general):
    general.configure("extends: engineering")
    return general
